"""A corpus from a table, with a row for each document or for each of its labels."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._open import Reread
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._tables._headers import CORPUS, holds_documents, key
from gensim_labels.readers._tables._label_cells import FLAGS, LabelCells, Survey
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._values import as_id, as_text, as_year, is_blank, is_many, real_text

_SAMPLE = 1000  # rows that show what a column holds


class _Draft(NamedTuple):
    """A row as the survey needs it, which is quicker to make than a `Document`."""

    text: Any
    labels: Any
    id: str | None
    title: str
    year: int | None


def settle_roles(table: Table, options: Options) -> None:
    """Let the cells decide what the header leaves open, and refuse what stays ambiguous."""
    if isinstance(options.columns, list | tuple) or not table.header:
        return
    given = {CORPUS.role(role) for role in options.columns or ()}
    if options.columns is None and holds_documents(table.header) is False:
        raise wrong_kind(table.grid.name, is_corpus=False, by_header=True)
    headers = table.headers("labels")
    kinds = {re.sub(r"\d|(?<=^dcsubject).*|(?<=^emtree).*", "", key(x)) for x in headers}
    if "labels" not in given and len(kinds - {"accept"}) > 1:
        raise table.error(
            f"the labels are ambiguous, as they may be in {examples(headers)}. Choose with "
            f"columns={{'labels': {headers[0]!r}}}, or give a list to join several."
        )
    if "id" in table.roles and "id" not in given:
        _choose_id(table)
    if "labels" not in table.roles and "labels" not in given:
        _find_flags(table)
    unused = [x for x in table.unused().values() if not x.startswith("Unnamed: ")]
    known = table.roles.keys() | given | ({"text"} if "title" in table.roles else set())
    for role in sorted({"labels", "text"} - known) if unused else ():
        table.warn(
            f"none of {examples(unused, 12)} is known as the {role}, so there will be none. "
            f"Pass columns={{{role!r}: …}} with a header, or with None if that is right."
        )


def _choose_id(table: Table) -> None:
    """Prefer a full column of ids to one with gaps, as Scopus's EID to its PubMed ID."""
    others = [at for at, name in table.unused().items() if "id" in CORPUS.roles([name])]
    if others and "PT" not in table.header:  # in Web of Science, "ID" holds keywords
        body = table.roles.get("text", []) + table.roles.get("title", [])
        rows = [
            x for _, x in islice(table.rows(), _SAMPLE) if not all(is_blank(x[at]) for at in body)
        ]
        gaps = {at: sum(is_blank(x[at]) for x in rows) for at in table.roles["id"] + others}
        if gaps[best := min(gaps, key=gaps.__getitem__)] < gaps[table.roles["id"][0]]:
            table.roles["id"] = [best]


def _find_flags(table: Table) -> None:
    """Take two or more columns of yes and no for labels."""
    spare = {at: name for at, name in table.unused().items() if not name.startswith("Unnamed: ")}
    rows = [cells for _, cells in islice(table.rows(), _SAMPLE)] if len(spare) > 1 else []
    values = {at: {str(x[at]).strip().lower() for x in rows if not is_blank(x[at])} for at in spare}
    flags = [at for at in spare if values[at] <= FLAGS]
    if sum(bool(values[at]) for at in flags) > 1:
        table.roles["labels"] = flags
        if len(flags) < len(spare):
            taken = examples(table.headers("labels"))
            table.warn(f"took the columns of yes and no for the labels ({taken}); see columns=")


def plan(
    table: Table, options: Options, *, typed: bool = False, survey: bool = True
) -> Iterable[Document]:
    """Go through the table once, to see how labels are written and whether ids repeat."""
    table.warn_of_remark()
    table.grid.wanted.update(*table.roles.values())
    if not survey:
        return Reread(_documents, table, LabelCells(options.separator or ""))
    labels = Survey(table.headers("labels"))
    ids, counts, first = array("q"), Counter[str](), None
    for row in _documents(table, labels.add, _Draft):
        if first is not None and _continues(first, row):
            counts["continued"] += 1
        else:
            counts["copies"] += row.id is None and row == first and bool(row.text or row.title)
            first = row
            ids.extend(() if row.id is None else [hash(row.id)])
        counts["rows"] += 1
    if counts["copies"] > counts["rows"] / 10 and "labels" in table.roles and not labels.several:
        table.warn(
            f"{counts['copies']:,} rows repeat the text above and were kept apart. If each row "
            "holds one label of a document, name a column of ids: columns={'id': …}."
        )
    hashes, uses = np.unique(np.asarray(ids, dtype=np.int64), return_counts=True)
    # A few repeats are duplicates, which say nothing about the cells.
    one_per_row = counts["continued"] + len(ids) - len(hashes) > len(hashes) / 10
    cells = _known_cells(table) if options.separator is None else None
    cells = cells or labels.decide(table.grid.name, options.separator, one_per_row, typed)
    if not counts["continued"] and len(ids) == len(hashes):
        return Reread(_documents, table, cells)
    joined = _JoinedRows(table, cells)
    if scattered := set(hashes[uses > 1].tolist()):
        joined.gather(scattered)
    return joined


def _known_cells(table: Table) -> LabelCells | None:
    """Give the way of an export that shows by its header."""
    first = next(iter(table.headers("labels")), "")
    if first.startswith("dc.subject"):  # DSpace, where an authority's key may follow
        return LabelCells("||", suffix="::.*")
    if key(first).startswith("emtree"):
        return LabelCells(",")
    return LabelCells("#") if first == "label" and table.header[-1] == "Comments" else None


def _documents(table: Table, read_labels: Any, make: Any = Document) -> Iterator[Document]:
    """Yield a document for each row."""
    roles = ("id", "title", "text", "labels", "year", "answer")
    columns = [table.roles.get(role, []) for role in roles]
    for number, row in table.rows():
        ids, titles, texts, labels, years, answers = [x and [row[at] for at in x] for x in columns]
        try:
            labels = read_labels(labels)
            document = make(
                _body(texts),
                () if answers and str(answers[0]) in ("reject", "ignore") else labels or (),
                id=next(filter(None, map(as_id, ids)), None),
                title=" ".join(filter(None, map(as_text, titles))),
                year=next(filter(None, map(as_year, years)), None),
            )
        except InputError as error:
            raise table.error(error, number) from None
        yield document


def _body(cells: Sequence[Any]) -> str | list[str]:
    if len(cells) == 1 and is_many(cells[0]):
        tokens = [as_text(token) for token in cells[0]]
        if not any(" " in token for token in tokens):
            return tokens
    return "\n".join(filter(real_text, map(as_text, cells)))


def _continues(first: Document, row: Document) -> bool:
    """Rows after a document's first may leave the id and the text empty."""
    if first.id is None:
        return False
    if not row.text and not row.title:
        return row.id in (None, first.id)
    return (row.id, row.title, row.text) == (first.id, first.title, first.text)


@dataclass
class _JoinedRows:
    """One document for all the rows that share an id."""

    table: Table
    cells: LabelCells
    # For ids whose rows lie apart: the labels that later runs of rows add to the first one.
    additions: dict[int, list[str]] = field(default_factory=dict)
    absorbed: set[int] = field(default_factory=set)

    def __iter__(self) -> Iterator[Document]:
        for at, document in enumerate(self._runs()):
            if at not in self.absorbed:
                yield self._with(document, self.additions.get(at, ()))

    def gather(self, scattered: set[int]) -> None:
        first: dict[str, dict[int, int]] = {}
        labels: dict[str, str] = {}  # one copy of each
        for at, document in enumerate(self._runs()):
            if document.id is not None and hash(document.id) in scattered:
                texts = first.setdefault(document.id, {})
                text = hash(document.full_text) if document.full_text else next(iter(texts), 0)
                if (home := texts.setdefault(text, at)) != at:
                    added = [labels.setdefault(label, label) for label in document.labels]
                    self.additions.setdefault(home, []).extend(added)
                    self.absorbed.add(at)
        if shared := [id for id, texts in first.items() if len(texts) > 1]:
            self.table.warn(
                "rows with one id and different texts were kept as separate documents "
                f"({len(shared):,}: {examples(shared)})"
            )

    def _runs(self) -> Iterator[Document]:
        """Join neighbouring rows."""
        first = None
        added: dict[str, None] = {}
        for row in _documents(self.table, self.cells):
            if first is not None and _continues(first, row):
                added |= dict.fromkeys(row.labels)
                if len(added) > MAX_LABELS_PER_DOCUMENT:
                    self._with(first, list(added))
                continue
            if first is not None:
                yield self._with(first, list(added))
            first, added = row, {}
        if first is not None:
            yield self._with(first, list(added))

    def _with(self, document: Document, labels: Sequence[str]) -> Document:
        try:
            return replace(document, labels=(*document.labels, *labels)) if labels else document
        except InputError as error:
            raise self.table.error(f"id {document.id!r}: {error}") from None
