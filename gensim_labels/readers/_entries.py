"""A vocabulary as a file states it, before it is checked and becomes a `Taxonomy`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gensim_labels.taxonomy import Label, Taxonomy


@dataclass(slots=True)
class Entry:
    id: str
    name: str = ""
    description: str = ""
    synonyms: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    notations: list[str] = field(default_factory=list)


@dataclass
class Vocabulary:
    entries: dict[str, Entry] = field(default_factory=dict)
    retired: dict[str, str | None] = field(default_factory=dict)
    repeated: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> "Vocabulary":
        vocabulary = cls(retired=dict(taxonomy.retired))
        for x in taxonomy:
            lists = map(list, (x.synonyms, x.parents, x.notations))
            vocabulary.add(Entry(x.id, x.name, x.description, *lists))
        for parent, child in taxonomy.report.undefined_parents:  # another part may define them
            vocabulary.entries[child].parents.append(parent)
        return vocabulary

    def add(self, entry: Entry) -> Entry:
        """Add an entry, or fill the gaps of the one that has its id."""
        known = self.entries.setdefault(entry.id, entry)
        if known is not entry:
            if known.name in ("", known.id):
                known.name = entry.name or known.name
            known.description = known.description or entry.description
            known.synonyms += entry.synonyms
            known.parents += entry.parents
            known.notations += entry.notations
        return known

    def link_tree_numbers(self) -> None:
        """Make each label a child of the owner of the tree number one level above its own."""
        owners = {number: x.id for x in self.entries.values() for number in x.notations}
        for entry in self.entries.values():
            above = (number.rpartition(".")[0] for number in entry.notations)
            entry.parents += [owners[n] for n in above if owners.get(n, entry.id) != entry.id]

    def taxonomy(self) -> Taxonomy:
        entries = [*self.entries.values(), *(self.entries[id] for id in self.repeated)]
        return Taxonomy(map(_label, entries), retired=self.retired)


def _label(x: Entry) -> Label:
    return Label(
        x.id, x.name, x.description, synonyms=x.synonyms, parents=x.parents, notations=x.notations
    )


def ids_by_name(entries: Iterable[Entry]) -> dict[str, list[str]]:
    ids: dict[str, dict[str, None]] = {}
    for entry in entries:
        if entry.name:
            ids.setdefault(entry.name, {})[entry.id] = None
    return {name: list(found) for name, found in ids.items()}


def combine(parts: list[Vocabulary]) -> Vocabulary:
    """Join parts by id. A part without ids, such as mtrees, joins the others by name."""
    if len(parts) == 1:
        return parts[0]
    named = [x for part in parts for x in part.entries.values() if x.name not in ("", x.id)]
    real_ids = {entry.id for entry in named}
    id_of = {
        name: ids[0]
        for name, ids in ids_by_name(named).items()
        if len(ids) == 1 and name not in real_ids
    }
    whole = Vocabulary()
    for part in parts:
        whole.retired |= {old: new or whole.retired.get(old) for old, new in part.retired.items()}
        for entry in part.entries.values():
            entry.id = id_of.get(entry.id, entry.id)
            entry.parents = [id_of.get(parent, parent) for parent in entry.parents]
            whole.add(entry)
    for old in whole.retired:  # a mere mention in an edge list does not revive an id
        if old in whole.entries and not whole.entries[old].name:
            del whole.entries[old]
    return whole
