"""The subjects that are to be added, on their way to a format's writer."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from gensim_labels._base.display import Names
from gensim_labels._utils import checks
from gensim_labels._utils.terminal import one_line
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Label

_MESH_TREE_NUMBER = re.compile(r"[A-Z]\d\d(\.\d+)*")
_MESH_ID = re.compile(r"[CD](\d{6}|\d{9})")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Subject:
    """A label for a record, and who chose it.

    Parameters
    ----------
    label : str
        An id or a name.
    score : float, optional
        The model's score. A subject without one is a person's own.
    reviewed : bool
        Whether a person has accepted the model's suggestion.

    Examples
    --------
    >>> from gensim_labels.records import Subject
    >>> Subject("Asthma", 0.93, reviewed=True).label
    'Asthma'
    """

    label: str
    score: float | None = None
    reviewed: bool = False


@dataclass
class Written:
    """What `write_records` has done.

    Attributes
    ----------
    records : int
        The records of the corpus.
    changed : int
        Those that gained a subject.
    added : int
        The subjects that were added.
    present : int
        The subjects that were not added, as their record already had them.
    where : str
        The MARC field and source code, or the table's column, that took the subjects.

    Examples
    --------
    >>> from gensim_labels.records import Written
    >>> print(Written(records=12, changed=10, added=31, present=2))
    31 subjects added to 10 of 12 records; 2 were there already
    """

    records: int = 0
    changed: int = 0
    added: int = 0
    present: int = 0
    where: str = ""

    def __str__(self) -> str:
        text = f"{self.added:,} subjects added to {self.changed:,} of {self.records:,} records"
        if self.where:
            text += f", {self.where}"
        return f"{text}; {self.present:,} were there already" if self.present else text


class Entry(NamedTuple):
    """A subject with all that is written of it."""

    id: str
    name: str
    notations: tuple[str, ...]
    score: float | None
    reviewed: bool


class Feed:
    """Hands out each record's subjects in the corpus's order, and counts what becomes of them."""

    def __init__(self, subjects: Iterable[Iterable[Any]], names: Names) -> None:
        self.names, self.taxonomy, self.written = names, names.taxonomy, Written()
        self._lists = iter(subjects)

    def take(self) -> list[Entry]:
        """Return the next record's distinct subjects."""
        items = next(self._lists, None)
        if items is None:
            raise InputError(
                f"There are subjects for {self.written.records:,} documents, but more records"
            )
        self.written.records += 1
        entries: dict[str, Entry] = {}
        for subject in as_subjects(items):
            entry = self._entry(subject)
            entries.setdefault(entry.id, entry)
        return list(entries.values())

    def without(self, entries: list[Entry], present: Container[str]) -> list[Entry]:
        """Return the entries whose ids the record lacks, and count them as added."""
        new = [entry for entry in entries if entry.id not in present]
        self.written.present += len(entries) - len(new)
        self.written.added += len(new)
        self.written.changed += bool(new)
        return new

    def named_by(self, spellings: Iterable[str], entries: list[Entry]) -> set[str]:
        """Return the ids that a record's labels stand for. An ambiguous name fits any entry."""
        spellings = list(spellings)
        known = {label.id for label in map(self.taxonomy.get, spellings) if label}
        unknown = {text.casefold() for text in spellings if text not in self.taxonomy}
        return known | {entry.id for entry in entries if entry.name.casefold() in unknown}

    def finish(self) -> None:
        if next(self._lists, None) is not None:
            raise InputError(
                f"There are {self.written.records:,} records, but subjects for more documents"
            )

    def _entry(self, subject: Subject) -> Entry:
        label = self.taxonomy[subject.label]
        notations = tuple(map(plain, class_numbers(label)))
        name = plain(self.names[label.id])
        return Entry(label.id, name, notations, subject.score, subject.reviewed)


def as_subjects(items: Iterable[Any]) -> list[Subject]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"Expected a list of subjects for each document, not {items!r:.60}")
    return list(map(_as_subject, items))


def _as_subject(item: Any) -> Subject:
    if isinstance(item, Subject):
        return item
    if not isinstance(item, tuple | list):
        return Subject(checks.identifier("A label", item))
    if len(item) != 2 or not isinstance(item[1], Real):
        raise InputError(f"Expected a label, (label, score) or a Subject, not {item!r:.60}")
    return Subject(item[0], float(item[1]))


def class_numbers(label: Label) -> tuple[str, ...]:
    """Return a label's notations. MeSH's tree numbers place a heading, and class no document."""
    if is_mesh(label.id):
        return tuple(x for x in label.notations if not _MESH_TREE_NUMBER.fullmatch(x))
    return label.notations


def is_mesh(id: str) -> bool:
    return bool(_MESH_ID.fullmatch(id)) or "id.nlm.nih.gov/mesh/" in id


def is_uri(id: str) -> bool:
    return bool(re.fullmatch(r"(https?://|urn:|info:)\S+", id))


def plain(text: str) -> str:
    """Keep a text to one line without controls, which are MARC's delimiters and invalid in XML."""
    return _NOT_IN_XML.sub("\ufffd", one_line(text)).strip()
