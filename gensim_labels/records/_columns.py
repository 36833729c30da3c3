"""Choose a table's column for the subjects, and write them as its cells already do."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.errors import InputError
from gensim_labels.readers import TableRecords
from gensim_labels.records._subjects import Entry, Feed, class_numbers, is_uri, plain
from gensim_labels.taxonomy import Taxonomy

_SAMPLE = 1000  # filled cells that show a column's conventions
_MOST_REPEATED = 0.1  # the share of rows that may repeat a record, as duplicates do
_DSPACE_HEADER = re.compile(r"dc(terms)?\.\w+")
_DSPACE_AUTHORITY = re.compile(r"::(?:-1|0|[1-6]00)(\|\||$)")
_DSPACE_ACCEPTED, _DSPACE_UNCERTAIN = 600, 500  # its confidence values
_PRINTED_LIST = re.compile(
    r"""\[\s*(?:(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\d++)(?:,\s*|\s*(?=\])))*+\]"""
)
_OTHER_NOTATION = re.compile(r"\s*(\[.*\]|\{.*\}|c?\(['\"].*\))\s*", re.S)  # an object, an R vector
_OBJECT_KEYS = {"uri": "id", "id": "id", "label": "name", "name": "name"}


@dataclass(frozen=True)
class Column:
    """A column that takes subjects. A new one comes after the table's own."""

    at: int
    header: str
    is_new: bool
    spelling: str = "name"  # or "id" or "notation"; "notations" beside the column of subjects
    separator: str = "|"
    template: str = "{}"
    quote: str = ""  # of the items of a printed list
    keys: tuple[str, ...] = ()  # of the objects in a list
    has_authorities: bool = False  # as DSpace's "name::id::600"
    ambiguous: Container[str] = ()  # the ids of labels that their names do not identify

    def extended(self, cell: Any, entries: Sequence[Entry], *, as_list: bool = False) -> Any:
        """Return the cell with the entries at its end. An empty one becomes a list if `as_list`."""
        if isinstance(cell, list) or (as_list and cell is None):
            own = cell or []
            return [*own, *(x for x in self._items(entries, "") if x not in own)]
        text = "" if cell is None else str(cell)
        if self.quote:
            items = [self._quoted(item) for item in self._items(entries, "")]
            inside = text.strip()[1:-1].strip().rstrip(",")
            return f"[{', '.join(filter(None, [inside, *items]))}]"
        mark = self.separator.strip() or self.separator
        own = [item.strip() for item in text.split(mark)]
        items = [self.template.format(x) for x in self._items(entries, mark) if x not in own]
        start = text.rstrip().removesuffix(mark)
        return self.separator.join(filter(None, [start, *items])) if items else text

    def _items(self, entries: Sequence[Entry], mark: str) -> list[Any]:
        if self.keys:
            return [{key: getattr(x, _OBJECT_KEYS[key]) for key in self.keys} for x in entries]
        return list(dict.fromkeys(text for entry in entries for text in self._spelled(entry, mark)))

    def _spelled(self, entry: Entry, mark: str) -> Sequence[str]:
        id = plain(entry.id)
        if self.spelling == "notations":
            return entry.notations
        if self.has_authorities:
            is_a_persons = entry.reviewed or entry.score is None
            return [
                f"{entry.name}::{id}::{_DSPACE_ACCEPTED if is_a_persons else _DSPACE_UNCERTAIN}"
            ]
        preferred = {"name": [entry.name], "notation": entry.notations[:1], "id": []}[self.spelling]
        if self.spelling == "name" and entry.id in self.ambiguous:
            preferred = []
        for text in (*preferred, id):
            if not mark or mark not in text:
                return [text]
        raise InputError(f"the label {id!r} holds {mark!r}, which parts the column's labels")

    def _quoted(self, item: str) -> str:
        return json.dumps(item, ensure_ascii=False) if self.quote == '"' else repr(item)


class _AmbiguousNames:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __contains__(self, id: object) -> bool:
        found = self._feed.taxonomy.get(self._feed.names[str(id)])
        return found is None or found.id != id


@dataclass
class Change:
    """A row of data, and what is to be added to it."""

    number: int
    cells: list[Any]
    entries: list[Entry]


class TablePlan:
    """The columns that take the subjects, and each row's additions.

    A format leaves `unfit` the columns whose type cannot hold more labels.
    """

    def __init__(self, table: TableRecords, feed: Feed, unfit: Container[int] = ()) -> None:
        self.table, self._feed = table, feed
        self.width = len(table.header)
        self._is_dspace = any(map(_DSPACE_HEADER.match, table.header))
        samples = self._survey()
        columns = [self._conventions(at, samples[at]) for at in samples if at not in unfit]
        own = max(filter(None, columns), key=lambda x: self._known(samples[x.at]), default=None)
        self.columns = [replace(own or self._for_subjects(), ambiguous=_AmbiguousNames(feed))]
        has_notations = any(class_numbers(label) for label in feed.taxonomy)
        if has_notations and table.header and self.columns[0].spelling != "notation":
            header = "dc.subject.classification" if self._is_dspace else "notations"
            self.columns.append(replace(self._named(header), spelling="notations"))
        if table.header:
            feed.written.where = f"in the column {self.columns[0].header!r}"

    @property
    def new_columns(self) -> list[Column]:
        return [column for column in self.columns if column.is_new]

    def changes(self) -> Iterator[Change]:
        """Yield every row. A record that several rows repeat gets its subjects in the first."""
        documents = self.table.documents()
        upcoming = next(documents, None)
        for number, cells in self.table.rows():
            entries: list[Entry] = []
            if upcoming is not None and upcoming[0] == number:
                document, upcoming = upcoming[1], next(documents, None)
                if document is not None:
                    entries = self._feed.take()
                    own = [*document.labels, *self._added_earlier(cells)]
                    present = self._feed.named_by(map(plain_cell, own), entries)
                    entries = self._feed.without(entries, present)
            yield Change(number, cells, entries)

    def new_cells(self, change: Change) -> dict[int, str]:
        """Return the text of each cell that changes, by its column."""
        cells = {}
        for column in self.columns if change.entries else ():
            old = None if column.is_new else change.cells[column.at]
            new = self.extended(column, old, change)
            if new != (old or ""):
                cells[column.at] = new
        return cells

    def extended(self, column: Column, cell: Any, change: Change, *, as_list: bool = False) -> Any:
        try:
            return column.extended(cell, change.entries, as_list=as_list)
        except InputError as error:
            raise self.table.source.error(error, change.number) from None

    def _added_earlier(self, cells: list[Any]) -> list[str]:
        """Return the labels in a column of ours that the reader does not take for labels."""
        column = self.columns[0]
        if column.is_new or column.at in self.table.label_columns:
            return []
        cell = cells[column.at] or ""
        return cell if isinstance(cell, list) else str(cell).split(column.separator)

    def _survey(self) -> dict[int, list[Any]]:
        """Return filled cells of each column of labels, and refuse rows that are no records."""
        table = self.table
        samples: dict[int, list[Any]] = {at: [] for at in table.label_columns}
        self.rows = 0
        for _, cells in table.rows():
            self.rows += 1
            if not table.header:
                self.width = max(self.width, len(cells))
            for at, sample in samples.items():
                if len(sample) < _SAMPLE and cells[at] not in (None, "", []):
                    sample.append(cells[at])
        self.records = sum(1 for _ in table.documents())
        if self.rows - self.records > max(1, _MOST_REPEATED * self.rows):
            raise table.source.error(
                f"its {self.rows:,} rows hold {self.records:,} records. Subjects can be added only "
                "to a table with one row for each record."
            )
        is_numbered = len(samples) > 1 and not self._is_dspace  # as "label 1" and "label 2"
        return {} if table.has_flags or is_numbered else samples

    def _known(self, sample: list[Any]) -> int:
        labels = (label for cell in sample for label in self.table.labels_in(cell))
        return sum(label in self._feed.taxonomy for label in labels)

    def _conventions(self, at: int, sample: list[Any]) -> Column | None:
        """Return how a column writes its labels, or None if more cannot be added in that way."""
        header = self.table.header[at] if self.table.header else ""
        labels = [label for cell in sample for label in self.table.labels_in(cell)]
        column = Column(at, header, False, _spelling(labels, header, self._feed.taxonomy))
        items = [item for cell in sample if isinstance(cell, list) for item in cell]
        if items and all(isinstance(item, dict) for item in items):
            fits = set(items[0]) <= set(_OBJECT_KEYS)
            return replace(column, keys=tuple(items[0])) if fits else None
        if any(isinstance(cell, dict) for cell in sample):
            return None
        texts = [cell.strip() for cell in sample if isinstance(cell, str)]
        if texts and all(map(_PRINTED_LIST.fullmatch, texts)):
            return replace(column, quote="'" if any(x.startswith("['") for x in texts) else '"')
        if any(map(_OTHER_NOTATION.fullmatch, texts)):
            return None
        return self._with_separator(column, texts)

    def _with_separator(self, column: Column, texts: list[str]) -> Column:
        if self.table.is_annif or any(re.match(r"<\w+:", text) for text in texts):
            return replace(column, spelling="id", separator=" ", template="<{}>")
        if any(text.startswith("__label__") for text in texts):
            return replace(column, spelling="id", separator=" ", template="__label__{}")
        if self._is_dspace:
            has_authorities = any(map(_DSPACE_AUTHORITY.search, texts))
            return replace(column, separator="||", has_authorities=has_authorities)
        spaced = [text for text in texts if " " in text and all(map(is_uri, text.split()))]
        mark = self.table.separator or (" " if spaced else "|")
        has_space = mark != " " and any(f"{mark} " in text for text in texts)
        return replace(column, separator=f"{mark} " if has_space else mark)

    def _for_subjects(self) -> Column:
        if self._is_dspace:
            return self._named("dc.subject")
        return self._named("added subjects" if self.table.label_columns else "subjects")

    def _named(self, header: str) -> Column:
        separator = "||" if self._is_dspace else "|"
        if header in self.table.header:
            return Column(self.table.header.index(header), header, False, separator=separator)
        self.width += 1
        return Column(self.width - 1, header, True, separator=separator)


def _spelling(labels: list[str], header: str, taxonomy: Taxonomy) -> str:
    """Tell whether a column has its labels by "name", "id" or "notation"."""
    votes: Counter[str] = Counter()
    for text in labels:
        label = taxonomy.get(text)
        if label is not None and label.id != label.name:
            is_notation = text in label.notations
            votes["id" if text == label.id else "notation" if is_notation else "name"] += 1
    if votes:
        return votes.most_common(1)[0][0]
    return "id" if re.search(r"(?i)(^|[\W_])(id|ur[il]|ui|code)s?$", header) else "name"
