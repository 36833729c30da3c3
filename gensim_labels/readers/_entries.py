"""A vocabulary as a file states it, before it is checked and becomes a `Taxonomy`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gensim_labels.errors import InputError
from gensim_labels.readers._problems import LABELS
from gensim_labels.taxonomy import Label, Taxonomy


@dataclass(slots=True)
class Entry:
    id: str
    name: str = ""
    description: str = ""
    synonyms: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    notations: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # by language tag


@dataclass
class Vocabulary:
    entries: dict[str, Entry] = field(default_factory=dict)
    retired: dict[str, str | None] = field(default_factory=dict)
    # Each retired id's possible replacements, of which `settle_heirs` needs there to be one.
    heirs: dict[str, list[str]] = field(default_factory=dict)
    merged_into: dict[str, list[str]] = field(default_factory=dict)
    repeated: list[str] = field(default_factory=list)
    languages: tuple[str, ...] = ()  # those to keep, unless the caller names others

    @classmethod
    def of(cls, given: object) -> "Vocabulary":
        taxonomy = given if isinstance(given, Taxonomy) else Taxonomy.from_networkx(given)
        vocabulary = cls(retired=dict(taxonomy.retired), languages=taxonomy.languages)
        for x in taxonomy:
            lists = list(x.synonyms), list(x.parents), list(x.notations)
            names = dict.fromkeys(taxonomy.languages[:1], x.name) | dict(x.names)
            vocabulary.add(Entry(x.id, x.name, x.description, *lists, names))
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
            known.names = entry.names | known.names
        elif len(self.entries) > LABELS.most:
            raise InputError(LABELS)
        return known

    def retire(self, old: str, heirs: Iterable[str]) -> None:
        """Note that an id is retired, and the replacements that its own record names."""
        self.retired.setdefault(old, None)
        self.heirs.setdefault(old, []).extend(heirs)

    def merge(self, old: str, heir: str) -> None:
        """Note that a label claims an old id, which counts if that id names no replacement."""
        self.retired.setdefault(old, None)
        self.merged_into.setdefault(old, []).append(heir)

    def settle_heirs(self) -> list[str]:
        """Give each retired id its replacement, and return the ids that were split among several.

        Those get none, as only a person can tell which one a document means.
        """
        split = []
        for old in dict.fromkeys([*self.heirs, *self.merged_into]):
            heirs = set(self.heirs.get(old) or self.merged_into.get(old, [])) - {old}
            known = {id for id in heirs if id in self.entries or id in self.retired}
            heirs = known or heirs
            if len(heirs) > 1:
                split.append(old)
            if heirs:
                self.retired[old] = heirs.pop() if len(heirs) == 1 else None
        return split

    def link_tree_numbers(self) -> None:
        """Make each label a child of the owner of the tree number one level above its own."""
        owners = {number: x.id for x in self.entries.values() for number in x.notations}
        for entry in self.entries.values():
            above = (number.rpartition(".")[0] for number in entry.notations)
            entry.parents += [owners[n] for n in above if owners.get(n, entry.id) != entry.id]

    def taxonomy(self) -> Taxonomy:
        entries = [*self.entries.values(), *(self.entries[id] for id in self.repeated)]
        return Taxonomy(map(_label, entries), retired=self.retired, languages=self.languages)


def _label(x: Entry) -> Label:
    lists = {"synonyms": x.synonyms, "parents": x.parents, "notations": x.notations}
    return Label(x.id, x.name, x.description, names=x.names, **lists)


def ids_by(entries: Iterable[Entry], keys: Callable[[Entry], list[str]]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for text, id in dict.fromkeys((text, x.id) for x in entries for text in keys(x) if text):
        ids.setdefault(text, []).append(id)
    return ids


def combine(parts: list[Vocabulary]) -> Vocabulary:
    """Join parts by id. A part without ids, such as mtrees, joins the others by name."""
    if len(parts) == 1:
        return parts[0]
    named = [x for part in parts for x in part.entries.values() if x.name not in ("", x.id)]
    real_ids = {entry.id for entry in named}
    by_name = ids_by(named, lambda entry: [entry.name])
    id_of = {x: ids[0] for x, ids in by_name.items() if len(ids) == 1 and x not in real_ids}
    whole = Vocabulary()
    for part in parts:
        whole.languages = whole.languages or part.languages
        whole.retired |= {old: new or whole.retired.get(old) for old, new in part.retired.items()}
        for entry in part.entries.values():
            entry.id = id_of.get(entry.id, entry.id)
            entry.parents = [id_of.get(parent, parent) for parent in entry.parents]
            whole.add(entry)
    for old in whole.retired:  # a mere mention in an edge list does not revive an id
        if old in whole.entries and not whole.entries[old].name:
            del whole.entries[old]
    return whole
