"""MARC 21's fields for a subject: its heading (650), class number (08X) and provenance (883)."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple

from gensim_labels._version import VERSION
from gensim_labels.errors import InputError
from gensim_labels.records._subjects import Entry, is_mesh, is_uri, plain
from gensim_labels.taxonomy import Taxonomy

PROCESS = "gensim_labels"
LOCAL = "local"  # the source code for a term of the library's own
FULLY_MACHINE, PARTLY_MACHINE = "0", "1"  # 883's first indicator
# These sources have a second indicator. Any other has 7, and its code in $2.
_INDICATORS = {"lcsh": "0", "lcshac": "1", "mesh": "2", "nal": "3", "cash": "5", "rvm": "6"}
_BY_URI = {
    "id.loc.gov/authorities/subjects/": "lcsh",
    "id.loc.gov/authorities/childrensSubjects/": "lcshac",
    "id.worldcat.org/fast/": "fast",
    "d-nb.info/gnd/": "gnd",
    "yso.fi/onto/yso/": "yso",
    "/aos/agrovoc": "agrovoc",
    "zbw.eu/stw/": "stw",
    "vocab.getty.edu/aat/": "aat",
    "dewey.info/": "ddc",
    "udcdata.info/": "udc",
}
_ORGANIZATIONS = {"mesh": "DNLM", "lcsh": "DLC", "gnd": "DE-588", "fast": "OCoLC"}  # for $0
_SUBDIVIDED = ("lcsh", "lcshac", "cash", "rvm", "fast")  # as in "Saws--History"
_CLASS_FIELDS = {"udc": ("080", "  "), "ddc": ("082", "04")}  # any other scheme goes into 084
_SAMPLE = 2000  # labels, or records
_KNOWN_SHARE = 0.8  # of a source's headings, for the vocabulary to be that source


class Field(NamedTuple):
    """A data field, or with `indicators=None` a control field, whose text is its one subfield."""

    tag: str
    indicators: str | None
    subfields: list[tuple[str, str]]

    def all(self, wanted: str) -> list[str]:
        return [text for code, text in self.subfields if code == wanted]


@dataclass(frozen=True)
class FieldMaker:
    source: str  # as in $2
    agency: str | None

    @property
    def code(self) -> str:
        return source_code(self.source)

    def __str__(self) -> str:
        if self.code in _INDICATORS:
            return f"in 650 with the second indicator {_INDICATORS[self.code]} ({self.code})"
        return f"in 650 with $2 {self.source}"

    def fields(self, entries: Iterable[Entry], existing: Sequence[Field]) -> list[Field]:
        """Return the fields to add. $8 links each subject's fields to its 883."""
        tags = {field.tag for field in existing}
        if "200" in tags and "245" not in tags:
            raise InputError("it is UNIMARC, and subjects are written only as MARC 21")
        numbers = count(1 + max(link_numbers(existing), default=0))
        made: list[Field] = []
        for entry in entries:
            link = [] if entry.score is None else [("8", f"{next(numbers)}\\p")]
            own = [self._heading(entry), *self._class_fields(entry, [*existing, *made])]
            if link:
                own.append(self._provenance(entry))
            made += [field._replace(subfields=link + field.subfields) for field in own]
        return made

    def _heading(self, entry: Entry) -> Field:
        term, *subdivisions = entry.name.split("--") if self.code in _SUBDIVIDED else [entry.name]
        subfields = [("a", term), *(("x", text) for text in subdivisions), *self._authority(entry)]
        if self.code in _INDICATORS:
            return Field("650", f" {_INDICATORS[self.code]}", subfields)
        return Field("650", " 7", [*subfields, ("2", self.source)])

    def _authority(self, entry: Entry) -> list[tuple[str, str]]:
        """Return $0: a URI as it is, or a number after its source in brackets."""
        id = plain(entry.id)
        if is_uri(id) or re.match(r"\([\w-]+\)\S", id):
            return [("0", id)]
        if id == entry.name:  # the vocabulary has no ids
            return []
        is_own = self.code == LOCAL and self.agency
        return [
            ("0", f"({self.agency if is_own else _ORGANIZATIONS.get(self.code, self.code)}){id}")
        ]

    def _class_fields(self, entry: Entry, existing: Sequence[Field]) -> Iterator[Field]:
        tag, indicators = _CLASS_FIELDS.get(self.code, ("084", "  "))
        scheme = "z" if self.code == LOCAL else self.code  # z is "other" among the schemes' codes
        stated = [("2", scheme)] if tag == "084" else []
        same_scheme = [x for x in existing if x.tag == tag and set(stated) <= set(x.subfields)]
        present = {number.strip() for field in same_scheme for number in field.all("a")}
        for number in entry.notations:
            if number not in present:
                yield Field(tag, indicators, [("a", number), *stated])

    def _provenance(self, entry: Entry) -> Field:
        subfields = [("a", f"{PROCESS} {VERSION}")]
        if entry.score is not None and 0 <= entry.score <= 1:  # $c allows no other value
            subfields.append(("c", f"{entry.score:.5f}"))
        subfields.append(("d", f"{datetime.date.today():%Y%m%d}"))
        if self.agency:
            subfields.append(("q", self.agency))
        return Field("883", f"{PARTLY_MACHINE if entry.reviewed else FULLY_MACHINE} ", subfields)


def source_code(source: str) -> str:
    return source.lower().partition("/")[0]  # "yso/fin" also states a language


def link_numbers(fields: Iterable[Field]) -> set[int]:
    links = (re.match(r"\s*([0-9]{1,9})", text) for field in fields for text in field.all("8"))
    return {int(link[1]) for link in links if link}


def place_of(tag: str, tags: Sequence[str]) -> int:
    """Return where a new field goes: after the last with its tag, or else in the tags' order."""
    if tag in tags:
        return len(tags) - tags[::-1].index(tag)
    later = (at for at, other in enumerate(tags) if other.isdigit() and other > tag)
    return next(later, len(tags))


def find_source(taxonomy: Taxonomy, records: Iterable[Any]) -> str:
    """Return the vocabulary's source code, as its ids or the records' own headings show it."""
    codes = Counter(_code_of(label.id) for label in islice(taxonomy, _SAMPLE))
    by_ids = codes.most_common(1)[0][0] if codes else None
    uses: Counter[str] = Counter()
    known: Counter[str] = Counter()
    for record in islice(records, _SAMPLE):
        for source, spellings in record.headings():
            uses[source] += 1
            known[source] += any(text in taxonomy for text in spellings if not text.isdigit())
    del uses[""]
    for source, total in uses.most_common():
        if source_code(source) == by_ids or (not by_ids and known[source] >= _KNOWN_SHARE * total):
            return source
    return by_ids or LOCAL


def _code_of(id: str) -> str | None:
    if is_mesh(id):
        return "mesh"
    return next((code for part, code in _BY_URI.items() if part in id), None)
