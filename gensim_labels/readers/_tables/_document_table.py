"""A corpus from a table, with a row for each document or for each of its labels."""

import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._open import Reread
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._tables._headers import CORPUS, holds_documents, key
from gensim_labels.readers._tables._label_cells import FLAGS, LabelCells, Survey
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._values import as_id, as_text, as_year, is_blank, is_many, real_text

_SAMPLE = 1000  # rows that show what a column holds
# Where an id's rows lie apart: by position, the labels that its first run gains, and None for the
# later runs.
Moved = dict[int, Any]


class _Row(NamedTuple):
    """A row as the survey needs it, which is quicker to make than a `Document`."""

    number: int
    id: str | None
    title: str
    text: str | tuple[str, ...]
    year: int | None
    labels: list[str]


def settle_roles(table: Table) -> None:
    """Let the cells decide what the header leaves open, and refuse what stays ambiguous."""
    columns = table.source.options.columns
    if isinstance(columns, list | tuple) or not table.header:
        return
    given = {CORPUS.role(role) for role in columns or ()}
    if columns is None and holds_documents(table.header) is False:
        raise wrong_kind(table.source.name, is_corpus=False, by_header=True)
    headers = table.headers("labels")
    kinds = {re.sub(r"^(?:dc(?:terms)?subject|(emtree)).*|\d", r"\1", key(x)) for x in headers}
    if "labels" not in given and len(kinds - {"accept"}) > 1:
        raise table.source.error(
            f"the labels are ambiguous, as they may be in {examples(headers)}. Choose with "
            f"columns={{'labels': {headers[0]!r}}}, or give a list to join several."
        )
    if "id" in table.roles and "id" not in given:
        _choose_id(table)
    if "labels" not in table.roles and "labels" not in given:
        _find_flags(table)
    unused = table.unused().values()
    known = table.roles.keys() | given | ({"text"} if "title" in table.roles else set())
    for role in sorted({"labels", "text"} - known) if unused else ():
        table.source.warn(
            f"none of {examples(unused, 12)} is known as the {role}, so there will be none. "
            f"Pass columns={{{role!r}: …}} with a header, or with None if that is right."
        )


def _choose_id(table: Table) -> None:
    """Prefer a full column of ids to one with gaps, as Scopus's EID to its PubMed ID."""
    others = [at for at, name in table.unused().items() if "id" in CORPUS.roles([name])]
    if others and "PT" not in table.header:  # in Web of Science, "ID" holds keywords
        body = table.roles.get("text", []) + table.roles.get("title", [])
        rows = [cells for _, cells in islice(table.rows(), _SAMPLE)]
        rows = [cells for cells in rows if not all(is_blank(cells[at]) for at in body)]
        ids = table.roles["id"] + others
        table.roles["id"] = [min(ids, key=lambda at: sum(is_blank(x[at]) for x in rows))]


def _find_flags(table: Table) -> None:
    """Take two or more columns of yes and no for labels."""
    spare = table.unused()
    rows = [cells for _, cells in islice(table.rows(), _SAMPLE)] if len(spare) > 1 else []
    values = {at: {str(x[at]).strip().lower() for x in rows if not is_blank(x[at])} for at in spare}
    flags = [at for at in spare if values[at] <= FLAGS]
    if sum(bool(values[at]) for at in flags) > 1:
        table.roles["labels"] = flags
        if len(flags) < len(spare):
            taken = examples(table.headers("labels"))
            table.source.warn(f"took columns of yes and no for the labels ({taken}); see columns=")


def plan(table: Table, *, typed: bool = False) -> Iterable[Document]:
    """Go through the table once, to see how labels are written and whether ids repeat."""
    source, columns = table.source, table.roles.get("labels", ())
    table.wanted.update(*table.roles.values())
    # There is no need where the first rows show JSON's own lists, or Annif's URIs without ids.
    is_annif = table.is_annif or table.header == ["text", "subject_uris"]
    rows = islice(table.rows(), _SAMPLE) if typed or is_annif else ()
    sample = (row[at] for _, row in rows for at in columns)
    if any(isinstance(x, list) if typed else str(x).startswith("<") for x in sample):
        return Reread(_documents, table, LabelCells(source.options.separator or ""), None)
    labels = Survey(source, table.headers("labels"))
    ids, runs, copies, above = array("q"), 0, 0, None
    for row in _runs(_rows(table, labels.add)):
        if row.id is not None:
            ids.append(hash(row.id))
        elif row.text or row.title:
            copies += row[1:] == above
        runs, above = runs + 1, row[1:]
    if copies > labels.rows / 10 and "labels" in table.roles and not labels.several:
        source.warn(
            f"{copies:,} rows repeat the text above and were kept apart. If each row "
            "holds one label of a document, name a column of ids: columns={'id': …}."
        )
    hashes, uses = np.unique(ids, return_counts=True)
    # A few repeats are duplicates, which say nothing about the cells.
    one_per_row = labels.rows - runs + len(ids) - len(hashes) > len(hashes) / 10
    cells = _known_cells(table) if source.options.separator is None else None
    cells = cells or labels.decide(one_per_row, typed)
    scattered = set(hashes[uses > 1].tolist())
    return Reread(_documents, table, cells, _gather(table, cells, scattered) if scattered else {})


def _known_cells(table: Table) -> LabelCells | None:
    """Give the way of an export that shows by its header."""
    first = next(iter(table.headers("labels")), "")
    if re.match(r"(?i)dc(terms)?\.subject", first):  # DSpace, where an authority's key may follow
        return LabelCells("||", suffix="::.*")
    if key(first).startswith("emtree"):
        return LabelCells(",")
    return LabelCells("#") if first == "label" and table.header[-1] == "Comments" else None


def _documents(table: Table, cells: LabelCells, moved: Moved | None) -> Iterator[Document]:
    """Yield a document for all the rows that share an id, or with `moved=None` for each row."""
    rows = _rows(table, cells)
    for at, row in enumerate(rows if moved is None else _runs(rows)):
        if (added := moved.get(at, ()) if moved else ()) is not None:
            number, id, title, text, year, own = row
            yield table.source.document(number, text, [*own, *added], id=id, title=title, year=year)


def _rows(table: Table, read_labels: Any) -> Iterator[_Row]:
    roles = ("id", "title", "text", "year", "labels", "answer")
    ids, titles, texts, years, labels, answers = (table.roles.get(role, ()) for role in roles)
    for number, cells in table.rows():
        cell = cells.__getitem__
        try:
            is_undone = answers and str(cell(answers[0])).strip().lower() in ("reject", "ignore")
            found = read_labels(list(map(cell, labels)))
            row = _Row(
                number,
                next(filter(None, map(as_id, map(cell, ids))), None) if ids else None,
                " ".join(filter(None, map(as_text, map(cell, titles)))) if titles else "",
                _body(list(map(cell, texts))),
                next(filter(None, map(as_year, map(cell, years))), None) if years else None,
                found if found and not is_undone else [],
            )
        except InputError as error:
            raise table.source.error(error, number) from None
        yield row


def _body(cells: Sequence[Any]) -> str | tuple[str, ...]:
    if len(cells) == 1 and is_many(cells[0]):
        tokens = tuple(map(as_text, cells[0]))
        if not any(" " in token for token in tokens):
            return tokens
    return "\n".join(filter(real_text, map(as_text, cells)))


def _runs(rows: Iterator[_Row]) -> Iterator[_Row]:
    """Join a document's neighbouring rows. After the first, the id and the text may be empty."""
    if (first := next(rows, None)) is None:
        return
    for row in rows:
        is_same = row[1:4] == first[1:4] if row.text or row.title else row.id in (None, first.id)
        if is_same and first.id is not None and len(first.labels) <= MAX_LABELS_PER_DOCUMENT:
            first.labels.extend([label for label in row.labels if label not in first.labels])
        else:
            yield first
            first = row
    yield first


def _gather(table: Table, cells: LabelCells, scattered: set[int]) -> Moved:
    moved: Moved = {}
    homes: dict[str, dict[int, int]] = {}  # by id and text
    for at, row in enumerate(_runs(_rows(table, cells))):
        if row.id is not None and hash(row.id) in scattered:
            texts = homes.setdefault(row.id, {})
            text = hash(row[2:4]) if row.text or row.title else next(iter(texts), 0)
            if (home := texts.setdefault(text, at)) != at:
                moved.setdefault(home, []).extend(map(sys.intern, row.labels))
                moved[at] = None
    if shared := [id for id, texts in homes.items() if len(texts) > 1]:
        table.source.warn(
            "rows with one id and different texts were kept as separate documents "
            f"({len(shared):,}: {examples(shared)})"
        )
    return moved
