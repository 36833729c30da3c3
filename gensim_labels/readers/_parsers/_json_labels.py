"""A vocabulary from JSON or JSON Lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Vocabulary
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers import _json, _nesting
from gensim_labels.readers._parsers._nesting import Node, Object, is_record
from gensim_labels.readers._problems import not_a_vocabulary
from gensim_labels.readers._tables import _frames, _label_table
from gensim_labels.readers._tables._headers import VOCABULARY
from gensim_labels.readers._tables._kinds import holds_documents
from gensim_labels.readers._tables._table import Row, Table

_CODE = re.compile(r"[^\s\d]*\d\S*")
_OWN_ID, _OUTER_ID = "(id of the node)", "(id of the node around it)"


@dataclass
class _Nodes:
    name: str
    nodes: list[Node]
    keys: list[str]
    unit = "line"

    def __iter__(self) -> Iterator[Row]:
        yield 0, self.keys
        yield from ((node.line, [*map(node.fields.get, self.keys)]) for node in self.nodes)


def read(source: Source) -> Vocabulary:
    values = list(_values(source))
    if len(values) == 1 and isinstance(values[0][1], dict):
        line, outermost = values[0]
        if (records := _records_in(source, outermost)) is None:
            return _paths.from_paths(source.path, _nesting.keyed_tree(source, outermost))
        values = [(line, record) for record in records]
    if all(isinstance(value, str) for _, value in values):
        values = [(line, {"name": value}) for line, value in values]
    for line, value in values:
        if not isinstance(value, dict):
            raise source.error(f"expected an object for each label, not {value!r:.60}", line)
    if not values:
        return Vocabulary()
    return _label_table.read(
        _table(source, list(_nesting.flattened(source, values))), source.options
    )


def _values(source: Source) -> Iterator[tuple[int, Any]]:
    """Check the first record, so as not to load a corpus only to refuse it."""
    _, first = next(_json.values(source, unwrap=True), (0, None))
    keys = list(first) if isinstance(first, dict) and not _nesting.branches(first) else []
    if source.options.columns is None and holds_documents(keys) and not _is_keyed(first):
        raise not_a_vocabulary(source.path, by_header=True)
    return _json.values(source, unwrap=False)


def _is_keyed(value: Any) -> bool:
    """Tell whether the keys are names or ids, which may happen to be "text" or "labels"."""
    return all(isinstance(x, dict) for x in value.values()) and any(map(is_record, value.values()))


def _records_in(source: Source, value: Object) -> list[Any] | None:
    """Give the records that the outermost object is or holds. None means a tree of names."""
    if value.keys() & {"@context", "graphs"} or (
        "nodes" in value and value.keys() & {"edges", "links"}
    ):
        raise source.error("JSON-LD and JSON graphs are not read; use the Turtle or OBO file")
    # With columns=, records may have keys that nobody knows.
    told = source.options.columns is not None
    lists = {
        name: items
        for name, items in value.items()
        if isinstance(items, list)
        and any(isinstance(x, dict) if told else is_record(x) for x in items)
    }
    wraps = any(_is_wrapper(source, name) for name in lists) and not _has_fields(value, "id")
    if (is_record(value) or (told and len(value) > 1)) and not wraps:
        return [value]
    if len(lists) > 1:
        raise source.error(f"it holds several lists of records: {examples(lists)}. Keep one.")
    return next(iter(lists.values())) if lists else _keyed_records(source, value)


def _is_wrapper(source: Source, name: str) -> bool:
    return not _nesting.means_children(name) and name != _nesting.children_key(source)


def _keyed_records(source: Source, value: Object) -> list[Any] | None:
    has_columns = len(VOCABULARY.roles(list(value))) >= 2 and not _is_keyed(value)
    if has_columns and (rows := _json.transposed(value)) is not None:
        return rows
    if _maps_ids_to_names(value):
        return [{"id": id, "name": name} for id, name in value.items()]
    inner = list(value.values())
    if len(inner) == 1 and is_record(inner[0]) and _nesting.branches(inner[0]):
        return inner
    fields = ("parent", "children", "description", "synonyms")
    if all(isinstance(x, dict) for x in inner) and any(
        is_record(x) or _has_fields(x, *fields) for x in inner
    ):
        return [_nesting.with_id(id, record) for id, record in value.items()]
    return None


def _maps_ids_to_names(value: Object) -> bool:
    """Tell {"0": "Saws", …} from a map of children to parents, whose values are codes or repeat."""
    names = {name for name in value.values() if isinstance(name, str)}
    distinct = len(names) == len(value) and names.isdisjoint(value)
    coded = sum(bool(_CODE.fullmatch(name)) for name in names)
    return distinct and all(map(_CODE.fullmatch, value)) and coded < len(names) / 2


def _has_fields(value: Object, *roles: str) -> bool:
    return bool(VOCABULARY.roles(list(value)).keys() & roles)


def _table(source: Source, nodes: list[Node]) -> Table:
    keys = list(dict.fromkeys(name for node in nodes for name in node.fields))
    table = _frames.open_table(_Nodes(source.path, nodes, keys), VOCABULARY, source.options)
    roles = table.layout.roles
    if any(node.parent is not None for node in nodes):
        if "name" not in roles and "text" in keys:  # as tree widgets write it
            roles["name"] = [keys.index("text")]
        id_keys, name_keys = ([keys[at] for at in roles.get(role, ())] for role in ("id", "name"))
        try:
            ids = _nesting.node_ids(nodes, id_keys, name_keys, source.options.language)
        except InputError as error:
            raise source.error(error) from None
        for node, id in zip(nodes, ids, strict=True):
            node.fields |= {
                _OWN_ID: id,
                _OUTER_ID: [] if node.parent is None else [ids[node.parent]],
            }
        roles |= {"id": [len(keys)], "parent": [len(keys) + 1, *roles.get("parent", ())]}
        roles.pop("child", None)
        keys += [_OWN_ID, _OUTER_ID]
        table.layout.header += [_OWN_ID, _OUTER_ID]
    if source.options.columns is None:
        _refuse_lost_records(table, nodes)
    return table


def _refuse_lost_records(table: Table, nodes: list[Node]) -> None:
    """A tree under a key that is not known for children must not pass for its top level."""
    if table.layout.roles.keys() & {"parent", "children"}:
        return
    for node in nodes:
        for name in table.unused().values():
            inner = node.fields.get(name)
            records = filter(is_record, inner) if isinstance(inner, list) else ()
            if any(record.keys() <= node.fields.keys() for record in records):
                raise table.error(
                    f"{name!r} holds records. If they are children, pass "
                    f"columns={{'children': {name!r}}}; if not, {{'children': None}}.",
                    node.line,
                )
