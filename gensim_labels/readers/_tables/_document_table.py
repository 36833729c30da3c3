"""A corpus from a table, with a row for each document or for each of its labels."""

import html
import re
import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._formats._mesh_headings import bare_heading
from gensim_labels.readers._tables import _label_studio
from gensim_labels.readers._tables._label_cells import LabelCells, Survey
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._tables._schema import key
from gensim_labels.readers._values import as_id, as_text, clean, is_many, real_text, year_in_cell

_SAMPLE = 1000  # rows that show what a column holds
# DSpace may add an authority's key and a confidence. Other "::" part the levels of a subject.
_DSPACE_AUTHORITY = r"::(?:(?!::).)*::(?:-1|0|[1-6]00)$"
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


@dataclass
class Documents:
    """A document for all the rows that share an id, or with `moved=None` for each row."""

    table: Table
    cells: LabelCells
    moved: Moved | None

    def __iter__(self) -> Iterator[Document]:
        return (document for _, document in self.numbered())

    def numbered(self) -> Iterator[tuple[int, Document]]:
        """Yield each document with the number of its first row."""
        table, moved = self.table, self.moved
        has_ids = not _joins_by_text(table)
        rows = _rows(table, self.cells)
        for at, row in enumerate(rows if moved is None else _runs(rows)):
            added = moved.get(at, ()) if moved else ()
            if added is not None:
                number, id, title, text, year, own = row
                id = id if has_ids else None
                labels = [*own, *added]
                document = table.source.document(
                    number, text, labels, id=id, title=title, year=year
                )
                yield number, document


def _joins_by_text(table: Table) -> bool:
    """Prodigy saves a row for each question about a text, and needs no id."""

    def has(role: str) -> bool:
        return not table.absent.issuperset(table.roles.get(role, ()))

    return has("answer") and not has("id")


def plan(table: Table, *, typed: bool = False) -> Documents:
    """Go through the table once, to see how labels are written and whether ids repeat."""
    source = table.source
    table.wanted.update(*table.roles.values())
    if _needs_no_survey(table, typed):
        return Documents(table, LabelCells(source.options.separator or ""), None)
    labels = Survey(source, table.headers("labels"))
    ids, runs, copies, above = array("q"), 0, 0, None
    for row in _runs(_rows(table, labels.add)):
        if row.id is not None:
            ids.append(hash(row.id))
        elif row.text or row.title:
            copies += row[1:] == above
        runs, above = runs + 1, row[1:]
    if copies > labels.rows / 10 and "labels" in table.roles and not labels.several:
        advice = {"id": "HEADER"}
        source.warn(
            f"{copies:,} rows repeat the text above and were kept apart. If each row "
            f"holds one label of a document, name a column of ids: columns={advice}.",
            option="columns",
            values=[advice],
        )
    hashes, uses = np.unique(ids, return_counts=True)
    # A few repeats are duplicates, which say nothing about the cells.
    one_per_row = labels.rows - runs + len(ids) - len(hashes) > len(hashes) / 10
    cells = _known_cells(table) or labels.decide(one_per_row, typed)
    cells = replace(cells, spellings=labels.long_spellings())
    scattered = set(hashes[uses > 1].tolist())
    return Documents(table, cells, _gather(table, cells, scattered) if scattered else {})


def _needs_no_survey(table: Table, typed: bool) -> bool:
    """Tell whether the first rows show JSON's own lists of labels, or Annif's URIs without ids."""
    is_annif = table.is_annif or table.header == ["text", "subject_uris"]
    if not (typed or is_annif) or _joins_by_text(table):
        return False
    columns = table.roles.get("labels", ())
    sample = (row[at] for _, row in islice(table.rows(), _SAMPLE) for at in columns)
    if not typed:
        return any(str(cell).startswith("<") for cell in sample)
    lists = (cell for cell in sample if isinstance(cell, list))
    first = next(lists, None)
    if first is None:
        return False
    return not _label_studio.are_annotations(first or next(filter(None, lists), None))


def _known_cells(table: Table) -> LabelCells | None:
    """Return how to read the label cells, if the header is that of a known export."""
    first, told = next(iter(table.headers("labels")), ""), table.source.options.separator
    if re.match(r"(?i)dc(terms)?\.subject", first):
        return LabelCells("||" if told is None else told, suffix=_DSPACE_AUTHORITY)
    if told is not None:
        return None
    if key(first).startswith("emtree"):
        return LabelCells(",")
    return LabelCells("#") if first == "label" and table.header[-1] == "Comments" else None


def _rows(table: Table, read_labels: Any) -> Iterator[_Row]:
    roles = ("id", "title", "text", "year", "labels", "answer")
    ids, titles, texts, years, labels, answers = (table.roles.get(role, ()) for role in roles)
    has_mesh = any("mesh" in key(x) for x in table.headers("labels"))
    by_text, first_date = _joins_by_text(table), next(iter(years), None)
    for number, cells in table.rows():
        cell = cells.__getitem__
        try:
            is_undone = answers and str(cell(answers[0])).strip().lower() in ("reject", "ignore")
            found = read_labels(list(map(cell, labels)))
            if has_mesh and found:
                found = list(filter(None, map(bare_heading, found)))
            row = _Row(
                number,
                next(filter(None, map(as_id, map(cell, ids))), None) if ids else None,
                " ".join(filter(None, map(as_text, map(cell, titles)))) if titles else "",
                _body(list(map(cell, texts))),
                next(filter(None, map(year_in_cell, map(cell, years))), None) if years else None,
                found if found and not is_undone else [],
            )
        except InputError as error:
            raise table.source.error(error, number) from None
        date = cells[first_date] if first_date is not None and row.year is None else None
        if date is not None and re.search(r"[1-9]", str(date)):
            table.source.warn(f"dates such as {str(date)!r:.40} give no year", number)
            first_date = None  # once is enough
        yield row._replace(id=f"{row.title}\n{row.text}") if by_text else row


def _body(cells: Sequence[Any]) -> str | tuple[str, ...]:
    if len(cells) == 1 and type(cells[0]) is str and "<jats:" not in cells[0]:  # the usual case
        return real_text(clean(cells[0]))
    if len(cells) == 1 and is_many(cells[0]):
        tokens = tuple(map(as_text, cells[0]))
        if not any(" " in token for token in tokens):
            return tokens
    text = "\n".join(filter(real_text, map(as_text, cells)))
    return _without_jats(text) if "<jats:" in text else text


def _without_jats(text: str) -> str:
    """Drop the markup of Crossref's abstracts."""
    parted = re.sub(r"</jats:(p|title)>", " ", text)
    return " ".join(html.unescape(re.sub(r"</?jats:[^<>]*>", "", parted)).split())


def _runs(rows: Iterator[_Row]) -> Iterator[_Row]:
    """Join a document's neighbouring rows. After the first, the id and the text may be empty."""
    first = next(rows, None)
    if first is None:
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
            home = texts.setdefault(text, at)
            if home != at:
                moved.setdefault(home, []).extend(map(sys.intern, row.labels))
                moved[at] = None
    shared = [id for id, texts in homes.items() if len(texts) > 1]
    if shared:
        table.source.warn(
            "rows with one id and different texts were kept as separate documents "
            f"({len(shared):,}: {examples(shared)})"
        )
    return moved


# A pickled `Corpus` of format 2 has this name. `Corpus.__setstate__` drops what uses it.
_documents = object
