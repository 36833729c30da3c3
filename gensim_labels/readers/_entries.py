"""A vocabulary as a file states it, before it is checked and becomes a `Taxonomy`."""

import re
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

    def link_tree_numbers(self) -> None:
        """Make each label a child of the owner of the tree number one level above its own."""
        owners = {number: x.id for x in self.entries.values() for number in x.notations}
        for entry in self.entries.values():
            above = (number.rpartition(".")[0] for number in entry.notations)
            entry.parents += [owners[n] for n in above if owners.get(n, entry.id) != entry.id]

    def parents_by_code(self) -> dict[str, str]:
        """Give each label the one with the longest code that is a prefix of its own."""
        codes = {x.id: next(iter(x.notations), x.id) for x in self.entries.values()}
        owners = {code: id for id, code in codes.items()}
        for id, code in codes.items():
            if span := re.fullmatch(r"(\d\d)-(\d\d)", code):  # NAICS has the sector 31-33
                for sector in range(int(span[1]), int(span[2]) + 1):
                    owners.setdefault(f"{sector:02}", id)
        lengths = sorted({len(code) for code in owners}, reverse=True)
        parents = {}
        for id, code in codes.items():
            above = (owners.get(code[:length], id) for length in lengths if length < len(code))
            if parent := next((other for other in above if other != id), None):
                parents[id] = parent
        return parents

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
