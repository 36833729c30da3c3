"""Documents from MARC 21's bibliographic records."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from copy import copy
from dataclasses import replace
from itertools import count

import numpy as np

from gensim_labels.corpus import Document
from gensim_labels.errors import warn
from gensim_labels.readers._formats import _fields, _marc_records
from gensim_labels.readers._formats._catalogues import Catalogue
from gensim_labels.readers._formats._marc_records import Field, Record
from gensim_labels.readers._formats._marc_subjects import Choice, Usage
from gensim_labels.readers._formats._oai import Item
from gensim_labels.readers._open import Source

MARC = {
    "id": "001",
    "title": "245",
    "text": "520",
    "labels": "600+610+611+630+647+648+650+651+689 653",
    "year": "008 264 260",
}
_SUBFIELDS = {"245": "abnp", "520": "ab", "264": "c", "260": "c"}
_IDENTITY = ("001", "003", "005")
_OTHER_SCRIPT = "880"
# Positions in the leader.
_STATUS, _TYPE = slice(5, 6), slice(6, 7)
_HOLDINGS = {"u", "v", "x", "y"}


class MarcFile(Catalogue):
    """The first pass also counts each thesaurus's headings, from which the `choice` is made."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.is_xml = not re.match(rb"(\xef\xbb\xbf)?\s*\d{5}", source.head())
        self.usage, self.choice = Usage(), Choice()
        self.new_keys = array("q")  # of the records that do not say that they revise another
        if not self.is_xml:
            _marc_records.check_marc_8(source)
        subjects = _fields.named_in(_fields.chosen_tags(source, MARC)["labels"])
        for item in self._items(subjects, skims=True):
            self.note_item(item)
            for record in item.records:
                if item.id and record.leader[_STATUS] == "n" and not self.page.is_harvest:
                    self.new_keys.append(self.keys[-1])
                for field in _in_all_scripts(record):
                    if field.tag in subjects:
                        self.usage.add(field)

    def __iter__(self) -> Iterator[Document]:
        return _fields.documents(self._records, MARC, "", self.source)

    def choosing(self, choice: Choice) -> "MarcFile":
        chosen = copy(self)
        chosen.choice = choice
        return chosen

    def all_records(self, tags: Set[str]) -> Iterator[tuple[Record, bool]]:
        """Yield each record, and whether it becomes a document. This follows `_items`.

        A harvest gives only its current records, as nothing in the others says that they are not.
        """
        is_current = (self.is_current(at) for at in count())
        for harvested_as, records in self._envelopes(tags):
            own = [list(self._own_item(record)) for record in records]
            if not harvested_as:
                for record, items in zip(records, own, strict=True):
                    yield record, bool(items) and next(is_current)
            elif (any(own) or not records) and next(is_current):
                for record, items in zip(records, own, strict=True):
                    yield record, any(item.records for item in items)

    def _envelopes(self, tags: Set[str]) -> Iterator[tuple[str, list[Record]]]:
        if self.is_xml:
            for item in self.page.items("MARC", _marc_records.XML_FIELDS):
                yield item.id, [_marc_records.from_xml(element, tags) for element in item.records]
        else:
            yield from (("", [record]) for record in _marc_records.from_binary(self.source, tags))

    def _items(self, tags: Set[str], skims: bool = False) -> Iterator[Item]:
        tags = {*tags, _OTHER_SCRIPT}
        if not self.is_xml:
            for record in _marc_records.from_binary(self.source, tags):
                yield from self._own_item(record)
            return
        for item in self.page.items("MARC", _marc_records.XML_FIELDS, skims=skims):
            records = [_marc_records.from_xml(element, tags) for element in item.records]
            own = [found for record in records for found in self._own_item(record)]
            if not item.id:
                yield from own
            elif own or not records:  # the envelope's id is the one that its deletions name
                yield item._replace(records=[record for found in own for record in found.records])

    def _own_item(self, record: Record) -> Iterator[Item]:
        """Yield the record under its own id, unless it describes a library's holdings."""
        if record.leader[_TYPE] == "z":
            cause = "MARC authority records are not read; use the SKOS file"
            raise self.source.error(cause, record.place)
        if record.leader[_TYPE] not in _HOLDINGS:
            number, owner, changed = (record.controls.get(tag, "").strip() for tag in _IDENTITY)
            id = number and f"({owner}){number}"
            is_deleted = record.leader[_STATUS] == "d"
            yield Item(id, changed, [] if is_deleted else [record])

    def _records(self, source: Source, tags: _fields.Tags) -> _fields.Records:
        for item in self.current_among(self._items(_fields.named_in(*tags.values()))):
            for record in item.records:
                texts: dict[str, list[str]] = defaultdict(list)
                for tag, text in record.controls.items():
                    texts[tag].append(text[7:11] if tag == "008" else text)
                for field in _in_all_scripts(record):
                    texts[field.tag] += self._texts(field)
                yield record.place, texts

    def _texts(self, field: Field) -> list[str]:
        if _is_subject(field.tag):
            return self.choice.labels(field)
        codes = _SUBFIELDS.get(field.tag, "a")
        text = " ".join(text.strip() for code, text in field.subfields if code in codes)
        # Marks enclose an article that is skipped in sorting.
        return [re.sub("[\x98\x9c]|<<|>>", "", text).rstrip(" /:;=")]


def warn_if_numbers_repeat(files: Sequence[MarcFile]) -> None:
    """Two catalogues may both count from 1, and then one's records would pass for revisions."""
    keys = np.frombuffer(b"".join(file.new_keys for file in files), dtype=np.int64)
    repeats = len(keys) - len(np.unique(keys))
    if repeats:
        warn(
            f"Left out {repeats:,} MARC records whose number (001 and 003) another record has too, "
            "though both are marked as new. If they are from two catalogues, read each on its own."
        )
    for file in files:
        del file.new_keys


def _is_subject(tag: str) -> bool:
    return tag.startswith(("6", "08"))


def _in_all_scripts(record: Record) -> Iterator[Field]:
    """Yield the fields, with each 880 under the tag that its $6 names, as in "245-01/(N"."""
    for field in record.fields:
        if field.tag != _OTHER_SCRIPT:
            yield field
            continue
        tag, _, occurrence = "".join(field.all("6")).partition("/")[0].partition("-")
        # A subject that repeats a linked field in another script is no further label.
        if not (_is_subject(tag) and _has_link(record, tag, occurrence)):
            yield replace(field, tag=tag)


def _has_link(record: Record, tag: str, occurrence: str) -> bool:
    links = (link for field in record.fields if field.tag == tag for link in field.all("6"))
    return f"{_OTHER_SCRIPT}-{occurrence}" in (link.partition("/")[0] for link in links)
