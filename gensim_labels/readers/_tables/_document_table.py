"""A corpus from a table, with a row for each document or for each of its labels."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import not_a_corpus
from gensim_labels.readers._tables._headers import CORPUS, key
from gensim_labels.readers._tables._kinds import holds_documents
from gensim_labels.readers._tables._label_cells import LabelCells, Survey
from gensim_labels.readers._tables._table import Record, Table
from gensim_labels.readers._values import as_id, as_text, as_year, is_many

_NO_ABSTRACT = "[No abstract available]"  # Scopus's placeholder


@dataclass
class Rows:
    """One document for each row."""

    table: Table
    cells: LabelCells

    def __iter__(self) -> Iterator[Document]:
        for number, record in self.table.records():
            try:
                document = to_document(record, self.cells)
            except InputError as error:
                raise self.table.error(error, number) from None
            yield document


@dataclass
class JoinedRows:
    """One document for all the rows that share an id."""

    rows: Rows
    # For ids whose rows lie apart: the labels that later runs of rows add to the first one.
    additions: dict[int, list[str]] = field(default_factory=dict)
    absorbed: set[int] = field(default_factory=set)

    def __iter__(self) -> Iterator[Document]:
        for at, document in enumerate(self._runs()):
            if at in self.additions:
                yield self._with(document, self.additions[at])
            elif at not in self.absorbed:
                yield document

    def gather(self, scattered: set[int]) -> None:
        first: dict[str, dict[int, int]] = {}
        labels: dict[str, str] = {}  # one copy of each
        for at, document in enumerate(self._runs()):
            if document.id is not None and hash(document.id) in scattered:
                texts = first.setdefault(document.id, {})
                text = (
                    hash(document.full_text)
                    if document.full_text or not texts
                    else next(iter(texts))
                )
                if (home := texts.setdefault(text, at)) != at:
                    added = [labels.setdefault(label, label) for label in document.labels]
                    self.additions.setdefault(home, []).extend(added)
                    self.absorbed.add(at)
        if shared := [id for id, texts in first.items() if len(texts) > 1]:
            warn(
                f"{self.rows.table.grid.name}: rows with one id and different texts were kept as "
                f"separate documents ({len(shared):,}: {examples(shared)})"
            )

    def _runs(self) -> Iterator[Document]:
        """Join neighbouring rows. Those after the first may leave the id and text empty."""
        first = None
        added: dict[str, None] = {}
        for row in self.rows:
            if first is not None and first.id is not None and _continues(first, row):
                added |= dict.fromkeys(row.labels)
                if len(added) > MAX_LABELS_PER_DOCUMENT:
                    self._with(first, list(added))
                continue
            if first is not None:
                yield self._with(first, list(added))
            first, added = row, {}
        if first is not None:
            yield self._with(first, list(added))

    def _with(self, document: Document, labels: list[str]) -> Document:
        try:
            return replace(document, labels=(*document.labels, *labels)) if labels else document
        except InputError as error:
            raise self.rows.table.error(f"id {document.id!r}: {error}") from None


def _continues(first: Document, row: Document) -> bool:
    if not row.text and not row.title:
        return row.id in (None, first.id)
    return (row.id, row.title, row.text) == (first.id, first.title, first.text)


def to_document(record: Record, cells: LabelCells) -> Document:
    id = next(filter(None, map(as_id, record.get("id", ()))), None)
    return Document(
        _body(record.get("text", [])),
        cells(record.get("labels", [])),
        id=id,
        title=" ".join(filter(None, map(as_text, record.get("title", ())))),
        year=next(filter(None, map(as_year, record.get("year", ()))), None),
    )


def _body(cells: list[Any]) -> str | list[str]:
    if len(cells) == 1 and is_many(cells[0]):
        tokens = [as_text(token) for token in cells[0]]
        if not any(" " in token for token in tokens):
            return tokens
    return "\n".join(text for text in map(as_text, cells) if text and text != _NO_ABSTRACT)


def check_roles(table: Table, options: Options) -> None:
    """Refuse what is ambiguous, and warn of columns that look left out."""
    if isinstance(options.columns, list | tuple) or not table.layout.header:
        return
    given = {CORPUS.role(role) for role in options.columns or ()}
    roles, name = table.layout.roles, table.grid.name
    if options.columns is None and holds_documents(table.layout.header) is False:
        raise not_a_corpus(name, by_header=True)
    headers = table.headers("labels")
    if "labels" not in given and len({re.sub(r"\d", "", key(header)) for header in headers}) > 1:
        raise table.error(
            f"the labels are ambiguous, as they may be in {examples(headers)}. Choose with "
            f"columns={{'labels': {headers[0]!r}}}, or give a list to join several."
        )
    unused = [header for header in table.unused().values() if not header.startswith("Unnamed: ")]
    missing = [] if "labels" in roles or "labels" in given else ["labels"]
    missing += [] if roles.keys() & {"text", "title"} or "text" in given else ["text"]
    for role in missing if unused else ():
        warn(
            f"{name}: none of {examples(unused, 12)} is known as the {role}, so there will be "
            f"none. Pass columns={{{role!r}: …}} with a header, or with None if that is right."
        )


def plan(table: Table, options: Options, *, typed: bool = False) -> Rows | JoinedRows:
    """Go through the table once, to see how labels are written and whether ids repeat."""
    check_roles(table, options)
    table.warn_of_remark()
    survey = Survey(table.grid.name, table.headers("labels"))
    runs, continued, copies, first = array("q"), 0, 0, None
    for number, record in table.records():
        try:
            survey.add(record.pop("labels", []))
            row = to_document(record, LabelCells())
        except InputError as error:
            raise table.error(error, number) from None
        if first is not None and first.id is not None and _continues(first, row):
            continued += 1
        else:
            copies += row.id is None and row == first and bool(row.full_text)
            first = row
            runs.extend(() if row.id is None else [hash(row.id)])
    if copies > survey.rows / 10 and "labels" in table.layout.roles and not survey.several:
        warn(
            f"{table.grid.name}: {copies:,} rows repeat the text above and were kept apart. If "
            "each row holds one label of a document, name a column of ids: columns={'id': …}."
        )
    hashes, uses = np.unique(np.asarray(runs, dtype=np.int64), return_counts=True)
    scattered = set(hashes[uses > 1].tolist())
    # A few repeats are duplicates, which say nothing about the cells.
    one_per_row = continued + len(runs) - len(hashes) > len(hashes) / 10
    rows = Rows(
        table, survey.decide(separator=options.separator, one_per_row=one_per_row, typed=typed)
    )
    if not continued and not scattered:
        return rows
    joined = JoinedRows(rows)
    if scattered:
        joined.gather(scattered)
    return joined
