"""A corpus from JSON Lines or JSON: BioASQ's, Annif's, and what labelling tools export."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _json
from gensim_labels.readers._open import Reread, Source
from gensim_labels.readers._tables import _document_table
from gensim_labels.readers._tables._headers import CORPUS
from gensim_labels.readers._tables._layout import Row, named_table

_SAMPLE = 1000


def plan(source: Source) -> Iterable[Document]:
    """Take the keys of the first records for a header, or of all if those do not tell."""
    options = source.options
    if not (keys := _keys(islice(_objects(source), _SAMPLE))):
        return ()
    roles = CORPUS.roles(keys)
    if options.columns is not None or "labels" not in roles or not roles.keys() & {"text", "title"}:
        keys = _keys(_objects(source))
    table = named_table(source, CORPUS, Reread(_rows, source, keys))
    if options.columns is None and "text" not in table.roles:
        _refuse_wrapper(source)
    _document_table.settle_roles(table)
    # Optional fields may first turn up late, so each role needs its place.
    for role in sorted(CORPUS.names - table.roles.keys()) if options.columns is None else ():
        table.roles[role] = [len(keys)]
        table.header.append(role)
        keys.append(role)
    return _document_table.plan(table, typed=True)


def _rows(source: Source, keys: list[str]) -> Iterator[Row]:
    yield 0, keys
    known = set(keys)
    for line, record in _objects(source):
        cells = [record.get(key) for key in keys]
        if not record.keys() <= known:
            # Put a key that the first records lack, or spell otherwise, in its role's place.
            names = list(record)
            for role, (first, *_) in CORPUS.roles(names).items():
                for at in CORPUS.roles(keys).get(role, [])[:1] if names[first] not in known else ():
                    cells[at] = record[names[first]] if cells[at] is None else cells[at]
        yield line, cells


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    values = _json.values(source, unwrap=True)
    start = list(islice(values, 2))
    if len(start) == 1 and _has_columns(lone := start[0][1]):
        start = [(start[0][0], row) for row in _json.transposed(lone) or [lone]]
    for line, record in chain(start, values):
        if not isinstance(record, dict):
            raise source.error(f"expected an object for each document, not {record!r:.60}", line)
        for name in ("metadata", "data"):  # Annif's and Label Studio's
            if isinstance(record.get(name), dict):
                _lift(record, name)
        yield line, record


def _lift(record: dict[str, Any], name: str) -> None:
    inner = record[name]
    for key, value in inner.items():
        if not record.get(key) and not CORPUS.roles([key]).keys() & {"id", "labels"}:
            record[key] = value
    if "description" in inner and not (record.get("text") or record.get("abstract")):
        record["text"] = inner["description"]
    if name == "data" and len(inner) == 1:  # whatever the project calls its text
        (record[name],) = inner.values()


def _has_columns(value: Any) -> bool:
    """Tell an object of columns from one document with its tokens or its translations."""
    return isinstance(value, dict) and any(
        all(map(str.isdigit, column))
        if isinstance(column, dict)
        else isinstance(column, list) and any(" " in str(cell) for cell in column)
        for name, column in value.items()
        if CORPUS.roles([name]).keys() != {"labels"}
    )


def _refuse_wrapper(source: Source) -> None:
    """An object with a title and a list of documents must not pass for one document."""
    (line, first), *more = islice(_objects(source), 2)
    for key, value in () if more else first.items():
        inner = value[0] if isinstance(value, list) and value else None
        if isinstance(inner, dict) and CORPUS.roles(list(inner)).keys() & {"text", "title"}:
            raise source.error(f'if {key!r} holds the documents, rename it "documents"', line)


def _keys(records: Iterable[tuple[int, dict[str, Any]]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(record for _, record in records)))
