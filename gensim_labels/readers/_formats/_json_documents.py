"""A corpus from JSON Lines or JSON: BioASQ's, Annif's, and what labelling tools export."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _json
from gensim_labels.readers._open import Reread, Source
from gensim_labels.readers._problems import COLUMNS
from gensim_labels.readers._tables import _document_roles, _document_table, _label_studio
from gensim_labels.readers._tables._document_headers import CORPUS
from gensim_labels.readers._tables._layout import Row, named_table

_SAMPLE = 1000
# Annif's and Label Studio's objects, whose keys count as the record's.
_LIFTED = ("metadata", "data")
_HOLDERS = ("_source", "attributes", "metadata")
_INVERTED = "abstract_inverted_index"  # OpenAlex's
_ENVELOPES = 4  # levels of objects round an API's records


def plan(source: Source) -> Iterable[Document]:
    """Take the keys of the first records for a header, or of all if those do not tell."""
    options = source.options
    keys = _keys(islice(_objects(source), _SAMPLE))
    if not keys:
        return ()
    roles = CORPUS.roles(keys)
    if options.columns is not None or "labels" not in roles or not roles.keys() & {"text", "title"}:
        keys = _keys(_objects(source))
    table = named_table(source, CORPUS, Reread(_rows, source, keys))
    if options.columns is None and "text" not in table.roles:
        _refuse_wrapper(source)
    _document_roles.settle_roles(table)
    # Optional fields may first turn up late, so each role needs its place.
    for role in sorted(CORPUS.names - table.roles.keys()) if options.columns is None else ():
        table.roles[role] = [len(keys)]
        table.absent.add(len(keys))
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
    for line, value in start:
        source.check(len(value) if isinstance(value, dict) else 0, COLUMNS, line)
    if len(start) == 1 and _has_columns(start[0][1]):
        line, lone = start[0]
        start = [(line, row) for row in _json.transposed(lone) or [lone]]
    records: Iterable[tuple[int, Any]] = chain(start, values)
    path = _path_to_documents(start[0][1]) if start else ()
    if path:
        records = ((line, x) for line, page in records for x in _inside(source, line, page, path))
    for line, record in records:
        yield line, _flattened(source, line, record)


def _flattened(source: Source, line: int, record: Any) -> dict[str, Any]:
    """Return a record with the fields that some tools nest inside it at its top."""
    if not isinstance(record, dict):
        raise source.error(f"expected an object for each document, not {record!r:.60}", line)
    if not record.keys().isdisjoint(_HOLDERS):
        record = _opened(record)
    if isinstance(record.get(_INVERTED), dict):
        record["abstract"] = _from_positions(source, line, record.pop(_INVERTED))
    for name in _LIFTED:
        if isinstance(record.get(name), dict):
            _lift(record, name)
    if source.options.columns and _label_studio.are_annotations(record.get("annotations")):
        _lift_questions(record)
    return record


def _opened(record: dict[str, Any]) -> dict[str, Any]:
    """Elasticsearch, JSON:API and Zenodo keep all of a record but its id in one object."""
    for name in _HOLDERS:
        if isinstance(record.get(name), dict) and not _body_roles(record):
            return {key: value for key, value in record.items() if key != name} | record[name]
    return record


def _from_positions(source: Source, line: int, positions: dict[str, Any]) -> str:
    """Put a text together from the positions of each of its words."""
    try:
        placed = sorted((int(at), word) for word, own in positions.items() for at in own)
    except (TypeError, ValueError):
        raise source.error(f"{_INVERTED!r} must map each word to its positions", line) from None
    return " ".join(word for _, word in placed)


def _body_roles(record: dict[str, Any]) -> set[str]:
    """Return the roles that only a document has. An envelope's "message" is no text."""
    names = [name for name, value in record.items() if not isinstance(value, dict)]
    return CORPUS.roles(names).keys() & {"title", "text", "labels"}


def _path_to_documents(value: Any) -> tuple[str, ...]:
    """Find the keys that lead through an API's envelope, as Crossref's "message" and "items"."""
    if not isinstance(value, dict) or _body_roles(value):
        return ()
    found: list[tuple[str, ...]] = []
    pending: list[tuple[tuple[str, ...], dict[str, Any]]] = [((), value)]
    for path, envelope in pending:
        for name, inner in envelope.items():
            if isinstance(inner, list) and inner and isinstance(inner[0], dict):
                if _body_roles(_opened(inner[0])) & {"title", "text"}:
                    found.append((*path, name))
            elif isinstance(inner, dict) and len(path) < _ENVELOPES:
                is_own_part = name in _LIFTED or name in _HOLDERS
                if not is_own_part and len(_body_roles(inner)) > 1:  # the answer has one record
                    found.append((*path, name))
                elif not _body_roles(inner):
                    pending.append(((*path, name), inner))
    # Beside text of its own, such as a title in several languages, an object is a document.
    own = CORPUS.roles([name for name in value if not found or name != found[0][0]])
    return found[0] if len(found) == 1 and not own.keys() & {"title", "text", "labels"} else ()


def _inside(source: Source, line: int, page: Any, path: tuple[str, ...]) -> list[Any]:
    for name in path:
        if not isinstance(page, dict) or name not in page:
            raise source.error(f"unlike the first page, this one has no {'.'.join(path)!r}", line)
        page = page[name]
    return page if isinstance(page, list) else [page]


def _lift_questions(record: dict[str, Any]) -> None:
    """Make each of Label Studio's questions a key, which `columns` can name."""
    by_question: dict[str, list[Any]] = {}
    for result in _label_studio.results(record["annotations"]):
        by_question.setdefault(str(result.get("from_name", "")), []).append(result)
    for question, results in by_question.items():
        record.setdefault(question, [{"result": results}])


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
    for key, value in () if more or "DOI" in first else first.items():  # a work lists references
        inner = value[0] if isinstance(value, list) and value else None
        if isinstance(inner, dict) and CORPUS.roles(list(inner)).keys() & {"text", "title"}:
            raise source.error(f'if {key!r} holds the documents, rename it "documents"', line)


def _keys(records: Iterable[tuple[int, dict[str, Any]]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(record for _, record in records)))
