"""A corpus from JSON Lines or JSON, BioASQ's included."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers import _json
from gensim_labels.readers._tables import _document_table, _frames
from gensim_labels.readers._tables._headers import CORPUS
from gensim_labels.readers._tables._label_cells import LabelCells
from gensim_labels.readers._tables._table import Row

_SAMPLE = 1000


@dataclass
class _Records:
    source: Source
    keys: list[str]
    unit = "line"

    @property
    def name(self) -> str:
        return self.source.path

    def __iter__(self) -> Iterator[Row]:
        yield 0, self.keys
        known = set(self.keys)
        for line, record in _objects(self.source):
            cells = [record.get(key) for key in self.keys]
            if not record.keys() <= known:
                self._place_late_keys(record, cells)
            yield line, cells

    def _place_late_keys(self, record: dict[str, Any], cells: list[Any]) -> None:
        """Put a key that the first records lack, or spell otherwise, in its role's place."""
        names = list(record)
        for role, columns in CORPUS.roles(names).items():
            if names[columns[0]] not in self.keys:
                at = CORPUS.roles(self.keys)[role][0]
                cells[at] = record[names[columns[0]]] if cells[at] is None else cells[at]


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    values = _json.values(source, unwrap=True)
    start = list(islice(values, 2))
    if len(start) == 1 and _has_columns(lone := start[0][1]):
        start = [(start[0][0], row) for row in _json.transposed(lone) or [lone]]
    for line, value in chain(start, values):
        if not isinstance(value, dict):
            raise source.error(f"expected an object for each document, not {value!r:.60}", line)
        yield line, value


def _has_columns(value: Any) -> bool:
    """Tell an object of columns from one document with its tokens or its translations."""
    return isinstance(value, dict) and any(
        all(map(str.isdigit, column))
        if isinstance(column, dict)
        else isinstance(column, list) and any(" " in str(cell) for cell in column)
        for name, column in value.items()
        if CORPUS.roles([name]).keys() != {"labels"}
    )


def plan(source: Source) -> Iterable[Document]:
    """Skip the survey where the first records show that labels come as lists."""
    options = source.options
    keys, with_lists = _keys(islice(_objects(source), _SAMPLE))
    if not keys:
        return ()
    roles = CORPUS.roles(keys)
    if options.columns is not None or "labels" not in roles or not roles.keys() & {"text", "title"}:
        keys, with_lists = _keys(_objects(source))
    table = _frames.open_table(_Records(source, keys), CORPUS, options)
    if options.columns is None and "text" not in table.layout.roles:
        _refuse_wrapper(source)
    _document_table.check_roles(table, options)
    # Optional fields may first turn up late, so each role needs its place.
    if options.columns is None:
        for role in CORPUS.tiers.keys() - table.layout.roles.keys():
            table.layout.roles[role] = [len(keys)]
            table.layout.header.append(role)
            keys.append(role)
    if with_lists & set(table.headers("labels")):
        return _document_table.Rows(table, LabelCells(options.separator or ""))
    return _document_table.plan(table, options, typed=True)


def _refuse_wrapper(source: Source) -> None:
    """An object with a title and a list of documents must not pass for one document."""
    (line, first), *more = islice(_objects(source), 2)
    for key, value in () if more else first.items():
        inner = value[0] if isinstance(value, list) and value else None
        if isinstance(inner, dict) and CORPUS.roles(list(inner)).keys() & {"text", "title"}:
            raise source.error(f'if {key!r} holds the documents, rename it "documents"', line)


def _keys(records: Iterable[tuple[int, dict[str, Any]]]) -> tuple[list[str], set[str]]:
    """Give all keys in order, and those that hold a list."""
    keys: dict[str, None] = {}
    with_lists = set()
    for _, record in records:
        keys |= dict.fromkeys(record)
        with_lists |= {key for key, value in record.items() if isinstance(value, list)}
    return list(keys), with_lists
