"""A corpus's records as its files hold them, for `gensim_labels.records` to write back."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gensim_labels.corpus import Document
from gensim_labels.readers._corpus import Part, corpus_format
from gensim_labels.readers._formats import _documents, _marc, _marc_records, _marc_subjects
from gensim_labels.readers._open import Source
from gensim_labels.readers._sniffing import DOCUMENTS
from gensim_labels.readers._tables import Documents, _excel
from gensim_labels.readers._tables._delimited import Delimited

FILE_FORMATS = (*DOCUMENTS, "folder")  # whose documents are files of their own
# Free keywords (653) and genres (655) are no subject headings.
_SUBJECT_TAGS = {str(tag) for tag in range(600, 700)} - {"653", "655"}
_LINK_TAG = "856"


class Heading(NamedTuple):
    """A subject field of a MARC record."""

    source: str  # as the field states it, such as "lcsh" or "yso/fin", or ""
    spellings: list[str]  # by which a vocabulary may know it


@dataclass
class MarcRecord:
    """A record of a MARC file. It has no `document` if the corpus leaves it out."""

    original: Any  # an XML element, or the bytes without the record terminator
    document: Document | None
    _record: _marc_records.Record
    _source: Source

    @property
    def place(self) -> int:
        return self._record.place

    def headings(self) -> list[Heading]:
        found = []
        for field in self._record.fields:
            if field.tag in _SUBJECT_TAGS:
                code = _marc_subjects.thesaurus_of(field)
                stated = next((x for x in field.all("2") if x.lower().startswith(code)), code)
                found.append(Heading(stated.rstrip("."), _marc_subjects.spellings(field, code)))
        return found

    def links(self) -> list[str]:
        """Return the addresses and names of the files that the record points to."""
        fields = [field for field in self._record.fields if field.tag == _LINK_TAG]
        return [text for field in fields for code in "uf" for text in field.all(code)]

    def binary_fields(self) -> list[tuple[str, bytes]]:
        """Return the tag and content of each field of a binary record."""
        return list(_marc_records.contents(self._source, self._record.place, self.original))

    def encoding(self) -> str | None:
        """Return a binary record's encoding, or None for MARC-8."""
        return _marc_records.encoding_of(self.original, self._source.options.encoding)

    def decoded(self, content: bytes, encoding: str | None) -> str:
        return _marc_records.decoded_text(self._source, self._record.place, encoding, content)


def part_format(part: Part) -> str:
    """Return a part's format by its name in docs/formats.md, with "marcxml" apart from "marc"."""
    plan = part.documents
    if isinstance(plan, _documents.Files):
        return "folder" if isinstance(plan, _documents.Folder) else plan.files[0].format
    if isinstance(plan, _marc.MarcFile):
        return "marcxml" if plan.is_xml else "marc"
    format = corpus_format(part.source)
    return format if format != "csv" or _delimited(plan).delimiter != "\t" else "tsv"


def marc_records(part: Part) -> Iterator[MarcRecord]:
    """Yield all records of a MARC file, also those that are deleted, revised or holdings."""
    plan = part.documents
    assert isinstance(plan, _marc.MarcFile)
    documents = iter(plan)
    for record, is_document in plan.all_records({*_SUBJECT_TAGS, _LINK_TAG}):
        document = _if_kept(part, next(documents)) if is_document else None
        yield MarcRecord(record.original, document, record, part.source)


def document_files(part: Part) -> list[tuple[str | None, Path, Path | None]]:
    """Return the id, path and key file of each document that is a file, without reading it."""
    assert isinstance(part.documents, _documents.Files)
    paths = [(file.id, Path(file.source.path)) for file in part.documents.files]
    return [(id, path, _documents.key_file(path)) for id, path in paths]


class TableRecords:
    """The rows of a table, and where its labels are."""

    def __init__(self, part: Part) -> None:
        assert isinstance(part.documents, Documents)
        self._part, self._plan, self._table = part, part.documents, part.documents.table
        table, cells = self._table, self._plan.cells
        self.source = part.source
        self.header = [name for at, name in enumerate(table.header) if at not in table.absent]
        self.label_columns = [x for x in table.roles.get("labels", ()) if x not in table.absent]
        self.has_flags = bool(cells.flags)  # a column of yes and no for each label
        self.separator = cells.separator
        self.is_annif = table.is_annif

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield the number and the cells of each row of data."""
        return ((number, list(cells)) for number, cells in self._table.rows())

    def documents(self) -> Iterator[tuple[int, Document | None]]:
        """Yield each document with the number of its first row. None is one that is left out."""
        for number, document in self._plan.numbered():
            yield number, _if_kept(self._part, document)

    def labels_in(self, cell: Any) -> list[str]:
        return [] if self.has_flags else self._plan.cells([cell])

    def header_row(self) -> int | None:
        """Return the number of the header's row in a text file or a sheet."""
        if not self.header:
            return None
        numbers = []
        for number, cells in self._table.cells:
            if number > self._table.start:
                break
            if [str(cell or "").strip() for cell in cells][: len(self.header)] == self.header:
                numbers.append(number)
        return numbers[-1] if numbers else self._table.start

    def dialect(self) -> tuple[str, bool]:
        """Return a text file's delimiter, or "" for one column, and whether it has quoting."""
        text = _delimited(self._plan)
        return text.delimiter.replace("\0", ""), text.quoted

    def raw_rows(self) -> Iterator[tuple[int | None, str]]:
        """Yield all of a text file as it is: rows with their numbers, and other lines with None."""
        with self.source.open() as stream:
            lines = io.TextIOWrapper(stream, self.source.encoding, newline="")
            position = 1
            for number, _, own in _delimited(self._plan).parsed():
                yield from ((None, next(lines)) for _ in range(position, number))
                yield number, "".join(next(lines, "") for _ in own)
                position = number + len(own)
            yield from ((None, line) for line in lines)

    def sheet_path(self, archive: Any) -> str:
        """Return the name of the member of a workbook that holds the table."""
        _, title, _ = self._table.cells.args  # type: ignore[attr-defined]
        return _excel._sheet_path(archive, title)


def _delimited(plan: Any) -> Delimited:
    return plan.table.cells


def _if_kept(part: Part, document: Document) -> Document | None:
    return document if part.years is None or document.year in part.years else None
