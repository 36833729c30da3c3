"""Hierarchies that JSON states by putting one label inside another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gensim_labels.readers._entries import Entry
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_NESTING, NESTED_TOO_DEEP
from gensim_labels.readers._paths import Path
from gensim_labels.readers._tables._headers import VOCABULARY, key
from gensim_labels.readers._values import as_id, as_text, clean

Object = dict[str, Any]

_CHILDREN = {*VOCABULARY.tiers["children"][0].split(), "child", "nodes", "subs"}
# These hold children inside a tree, but at the top they may just wrap the list of labels.
_MEMBERS = {"categories", "terms", "topics", "concepts", "labels", "subjects", "classes", "items"}


@dataclass
class Node:
    line: int
    fields: Object  # without the nodes below it
    parent: int | None  # its position among the nodes


def is_record(value: Any) -> bool:
    """Tell a label's record from an object whose keys are themselves names."""
    if not isinstance(value, dict):
        return False
    cells = list(value.values())
    roles = VOCABULARY.roles(list(value))
    named = (cells[at] for role in ("id", "name", "path", "child") for at in roles.get(role, ()))
    return any(isinstance(cell, str) for cell in named)


def branches(record: Object) -> list[str]:
    """Give the keys under which a record holds other records."""
    return [
        name
        for name, value in record.items()
        if isinstance(value, list | dict)
        and (means_children(name) or key(name) in _MEMBERS)
        and any(is_record(x) or (isinstance(x, dict) and "text" in x) for x in _listed(value))
    ]


def children_key(source: Source) -> str | None:
    columns = source.options.columns
    return str(columns.get("children") or "") if isinstance(columns, Mapping) else None


def flattened(source: Source, roots: list[tuple[int, Object]]) -> Iterator[Node]:
    told = children_key(source)
    pending: list[tuple[Node, int]] = [(Node(line, x, None), 1) for line, x in reversed(roots)]
    position = 0
    while pending:
        node, depth = pending.pop()
        if depth > MAX_NESTING:
            raise source.error(NESTED_TOO_DEEP, node.line)
        fields = node.fields
        for name in [told] if told and fields.get(told) else branches(fields):
            below = _listed(fields[name])
            fields[name] = [x for x in below if not isinstance(x, dict)]
            inner = [Node(node.line, x, position) for x in reversed(below) if isinstance(x, dict)]
            pending += [(child, depth + 1) for child in inner]
        yield node
        position += 1


def node_ids(
    nodes: list[Node], id_keys: list[str], name_keys: list[str], language: str | None
) -> list[str]:
    """Give each node its id, or else its name, or its path where the name is shared."""
    names = [
        next(filter(None, (as_text(node.fields.get(k), language) for k in name_keys)), "")
        for node in nodes
    ]
    places = defaultdict(set)
    for name, node in zip(names, nodes, strict=True):
        places[name].add(node.parent)
    ids: list[str] = []
    paths: list[str] = []
    for name, node in zip(names, nodes, strict=True):
        paths.append(name if node.parent is None else f"{paths[node.parent]} > {name}")
        own = as_id(node.fields.get(id_keys[0])) if id_keys else ""
        ids.append(own or (paths[-1] if name and len(places[name]) > 1 else name))
    return ids


def keyed_tree(source: Source, tree: Object) -> Iterator[tuple[Path, Entry]]:
    """Walk {"Tools": {"Saws": {}, "Clamps": ["G-clamp"]}}."""
    listed = (x for below in tree.values() if isinstance(below, list) for x in below)
    if any(isinstance(name, str) and name in tree for name in listed):
        raise source.error(
            "the JSON is ambiguous, as its lists may hold parents or children. "
            'Write records such as {"id": …, "parents": […]}.'
        )
    pending: list[tuple[Path, Any]] = [((), tree)]
    while pending:
        path, below = pending.pop()
        if len(path) > MAX_NESTING:
            raise source.error(NESTED_TOO_DEEP)
        if is_record(below) or (below and isinstance(below, str)):
            raise source.error(
                f"the JSON is ambiguous at {' > '.join(path)!r}, which may or may not be a label. "
                'Write records such as {"id": …, "name": …}, or name the keys with columns=.'
            )
        if isinstance(below, dict):
            pending += [((*path, clean(name)), x) for name, x in reversed(below.items())]
        elif isinstance(below, list):
            for x in reversed(below):
                pending.append(((*path, clean(x)), None) if isinstance(x, str) else (path, x))
        if path:
            yield path, Entry("")


def means_children(name: str) -> bool:
    return key(name) in _CHILDREN or bool(re.fullmatch(r"sub(?!ject).*(?<!of)", key(name)))


def _listed(value: Any) -> list[Any]:
    """Give the nodes of a list, of an object keyed by id, or a lone node."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and value and all(map(is_record, value.values())):
        return [with_id(id, record) for id, record in value.items()]
    return [value]


def with_id(id: str, record: Object) -> Object:
    return record if "id" in VOCABULARY.roles(list(record)) else {"id": id, **record}
