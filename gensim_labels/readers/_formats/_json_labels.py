"""A vocabulary from JSON or JSON Lines: records, perhaps nested, or a tree of names."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats import _json, _skos
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import (
    MAX_LABELS,
    MAX_NESTING,
    NESTED_TOO_DEEP,
    TOO_MANY_LABELS,
    wrong_kind,
)
from gensim_labels.readers._tables import _label_table
from gensim_labels.readers._tables._headers import VOCABULARY, holds_documents, key
from gensim_labels.readers._tables._layout import Grid, Row, Table, named_table
from gensim_labels.readers._values import clean

Object = dict[str, Any]

_CODE = re.compile(r"[^\s\d]*\d\S*")
_CHILDREN = {*VOCABULARY.tiers["children"][0].split(), "child", "nodes", "subs"}
# These hold children inside a tree, but at the top they may just wrap the list of labels.
_MEMBERS = {"categories", "terms", "topics", "concepts", "labels", "subjects", "classes", "items"}


def read(source: Source) -> Vocabulary:
    # The first record is checked apart, so as not to load a corpus only to refuse it.
    _, first = next(_json.values(source, unwrap=True), (0, None))
    keys = list(first) if isinstance(first, dict) and not _branches(first) else []
    if source.options.columns is None and holds_documents(keys) and not _is_keyed(first):
        raise wrong_kind(source.name, is_corpus=True, by_header=True)
    values = list(islice(_json.values(source, unwrap=False), MAX_LABELS + 1))
    if len(values) > MAX_LABELS:
        raise source.error(TOO_MANY_LABELS)
    if len(values) == 1 and isinstance(outermost := values[0][1], dict):
        if "@context" in outermost and source.options.format is None:
            return _skos.read(source)
        if (records := _records_in(source, outermost)) is None:
            return _paths.from_paths(source.name, _keyed_tree(source, outermost))
        values = [(values[0][0], record) for record in records]
    if all(isinstance(value, str) for _, value in values):
        values = [(line, {"name": value}) for line, value in values]
    for line, value in values:
        if not isinstance(value, dict):
            raise source.error(f"expected an object for each label, not {value!r:.60}", line)
    return _label_table.read(_table(source, values), source.options) if values else Vocabulary()


def _records_in(source: Source, value: Object) -> list[Any] | None:
    """Give the records that the outermost object is or holds. None means a tree of names."""
    if "nodes" in value and value.keys() & {"edges", "links"}:
        raise source.error("JSON graphs other than OBO's are not read; pass a networkx graph")
    # With columns=, records may have keys that nobody knows.
    told = source.options.columns is not None
    lists = {
        name: items
        for name, items in value.items()
        if isinstance(items, list)
        and any(isinstance(x, dict) if told else _is_record(x) for x in items)
    }
    wraps = any(not _means_children(name) and name != _children_key(source) for name in lists)
    if (_is_record(value) or (told and len(value) > 1)) and (not wraps or _has(value, "id")):
        return [value]
    if len(lists) > 1:
        raise source.error(f"it holds several lists of records: {examples(lists)}. Keep one.")
    return next(iter(lists.values())) if lists else _keyed_records(value)


def _keyed_records(value: Object) -> list[Any] | None:
    has_columns = len(VOCABULARY.roles(list(value))) >= 2 and not _is_keyed(value)
    if has_columns and (rows := _json.transposed(value)) is not None:
        return rows
    # {"0": "Saws", …} is no map of children to parents, whose values are codes or repeat.
    names = {name for name in value.values() if isinstance(name, str)}
    are_names = len(names) == len(value) > 2 * sum(bool(_CODE.fullmatch(x)) for x in names)
    if are_names and names.isdisjoint(value) and all(map(_CODE.fullmatch, value)):
        return [{"id": id, "name": name} for id, name in value.items()]
    inner = list(value.values())
    if len(inner) == 1 and _is_record(inner[0]) and _branches(inner[0]):
        return inner
    if all(isinstance(x, dict) for x in inner) and any(
        _is_record(x) or _has(x, "parent", "children", "description", "synonyms") for x in inner
    ):
        return _with_ids(value)
    return None


def _table(source: Source, roots: list[tuple[int, Object]]) -> Table:
    """Lay nested records out as an outline, with their depths in a last column."""
    nodes = list(_flattened(source, roots))
    keys = list(dict.fromkeys(name for _, _, fields in nodes for name in fields))
    rows: list[Row] = [(line, [*map(fields.get, keys), depth]) for line, depth, fields in nodes]
    table = named_table(Grid(source.name, "line", [(0, keys), *rows]), VOCABULARY, source.options)
    if any(depth > 1 for _, depth, _ in nodes):
        if "name" not in table.roles and "text" in keys:  # as tree widgets write it
            table.roles["name"] = [keys.index("text")]
        table.roles.pop("child", None)
        table.roles["depth"] = [len(keys)]
        table.header.append("(depth)")
    elif source.options.columns is None and not table.roles.keys() & {"parent", "children"}:
        _refuse_lost_records(table, nodes)
    return table


def _flattened(
    source: Source, roots: list[tuple[int, Object]]
) -> Iterator[tuple[int, int, Object]]:
    """Yield each record's line, depth and own fields, before those of the records inside it."""
    told = _children_key(source)
    pending = [(line, 1, record) for line, record in reversed(roots)]
    while pending:
        line, depth, fields = pending.pop()
        if depth > MAX_NESTING:
            raise source.error(NESTED_TOO_DEEP, line)
        for name in [told] if told and fields.get(told) else _branches(fields):
            below = _listed(fields[name])
            fields[name] = [x for x in below if not isinstance(x, dict)]
            pending += [(line, depth + 1, x) for x in reversed(below) if isinstance(x, dict)]
        yield line, depth, fields


def _refuse_lost_records(table: Table, nodes: list[tuple[int, int, Object]]) -> None:
    """A tree under a key that is not known for children must not pass for its top level."""
    for name in table.unused().values():
        for line, _, fields in nodes:
            inner = fields[name] if isinstance(fields.get(name), list) else ()
            if any(_is_record(x) and x.keys() <= fields.keys() for x in inner):
                raise table.error(
                    f"{name!r} holds records. If they are children, pass "
                    f"columns={{'children': {name!r}}}; if not, {{'children': None}}.",
                    line,
                )


def _keyed_tree(source: Source, tree: Object) -> Iterator[tuple[_paths.Path, Entry]]:
    """Walk {"Tools": {"Saws": {}, "Clamps": ["G-clamp"]}}."""
    listed = (x for below in tree.values() if isinstance(below, list) for x in below)
    if any(isinstance(name, str) and name in tree for name in listed):
        raise source.error(
            "the JSON is ambiguous, as its lists may hold parents or children. "
            'Write records such as {"id": …, "parents": […]}.'
        )
    pending: list[tuple[tuple[str, ...], Any]] = [((), tree)]
    while pending:
        names, below = pending.pop()
        if len(names) > MAX_NESTING:
            raise source.error(NESTED_TOO_DEEP)
        if _is_record(below) or (below and isinstance(below, str)):
            raise source.error(
                f"the JSON is ambiguous at {' > '.join(names)!r}, which may or may not be a label. "
                'Write records such as {"id": …, "name": …}, or name the keys with columns=.'
            )
        if isinstance(below, dict):
            pending += [((*names, clean(name)), x) for name, x in reversed(below.items())]
        for x in reversed(below) if isinstance(below, list) else ():
            pending.append(((*names, clean(x)), None) if isinstance(x, str) else (names, x))
        if names:
            yield _paths.without_ids(names), Entry("")


def _is_record(value: Any) -> bool:
    """Tell a label's record from an object whose keys are themselves names."""
    if not isinstance(value, dict):
        return False
    cells, roles = list(value.values()), VOCABULARY.roles(list(value))
    named = (cells[at] for role in ("id", "name", "path", "child") for at in roles.get(role, ()))
    return any(isinstance(cell, str) for cell in named)


def _is_keyed(value: Any) -> bool:
    """Tell whether the keys are names or ids, which may happen to be "text" or "labels"."""
    return all(isinstance(x, dict) for x in value.values()) and any(map(_is_record, value.values()))


def _has(value: Object, *roles: str) -> bool:
    return bool(VOCABULARY.roles(list(value)).keys() & roles)


def _branches(record: Object) -> list[str]:
    """Give the keys under which a record holds other records."""
    return [
        name
        for name, value in record.items()
        if isinstance(value, list | dict)
        and (_means_children(name) or key(name) in _MEMBERS)
        and any(_is_record(x) or (isinstance(x, dict) and "text" in x) for x in _listed(value))
    ]


def _children_key(source: Source) -> str:
    columns = source.options.columns
    return str(columns.get("children") or "") if isinstance(columns, Mapping) else ""


def _means_children(name: str) -> bool:
    return key(name) in _CHILDREN or bool(re.fullmatch(r"sub(?!ject).*(?<!of)", key(name)))


def _listed(value: Any) -> list[Any]:
    """Give the nodes of a list, of an object keyed by id, or a lone node."""
    if isinstance(value, dict) and value and all(map(_is_record, value.values())):
        return _with_ids(value)
    return value if isinstance(value, list) else [value]


def _with_ids(records: Object) -> list[Object]:
    return [x if _has(x, "id") else {"id": id, **x} for id, x in records.items()]
