"""A vocabulary from JSON or JSON Lines: records, perhaps nested, or a tree of names."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers._entries import Vocabulary
from gensim_labels.readers._formats import _json, _rdf
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import LABELS, NESTING, wrong_kind
from gensim_labels.readers._tables import _label_table
from gensim_labels.readers._tables._kind import holds_documents
from gensim_labels.readers._tables._label_headers import CHILDREN, VOCABULARY
from gensim_labels.readers._tables._layout import Table, named_table
from gensim_labels.readers._tables._schema import key

Object = dict[str, Any]
Node = tuple[int, int, Object]  # a record's line, depth and own fields

_ADVICE = 'Write records like {"id": …, "name": …, "parents": […]}, or name the keys with columns=.'
_CODE = re.compile(r"[^\s\d]*\d\S*")
_CHILDREN = re.compile(f"{CHILDREN}|child|nodes|sub(?!ject).*(?<!of)")
# These hold children inside a tree, but at the top they may just wrap the list of labels.
_MEMBERS = re.compile("categories|terms|topics|concepts?|labels|subjects|classes|items")


def read(source: Source) -> Vocabulary:
    # The first record is checked apart, so as not to load a corpus only to refuse it.
    _, first = next(_json.values(source, unwrap=True), (0, None))
    keys = list(first) if isinstance(first, dict) and not _branches(first) else []
    if source.options.columns is None and holds_documents(keys) and not _is_keyed(first):
        raise wrong_kind(source.name, is_corpus=True, by_header=True)
    values = list(islice(_json.values(source, unwrap=False), LABELS.most + 1))
    source.check(len(values), LABELS)
    if len(values) == 1 and isinstance(values[0][1], dict):
        line, outermost = values[0]
        if "@context" in outermost and source.options.format is None:
            return _rdf.read(source)
        values = [(line, record) for record in _records_in(source, outermost)]
        values = [(line, x) for line, x in values if not _is_scheme(x) or _branches(x)]
    if all(isinstance(value, str) for _, value in values):
        values = [(line, {"name": value}) for line, value in values]
    nodes = [node for line, value in values for node in _flattened(source, line, value)]
    return _label_table.read(_table(source, nodes)) if nodes else Vocabulary()


def _records_in(source: Source, value: Object) -> list[Any]:
    """Return the records that the outermost object is or holds."""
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
    wraps = any(not _CHILDREN.fullmatch(key(x)) and x != _children_key(source) for x in lists)
    members = [name for name in lists if _are_members(source, value, name)]
    if len(members) == 1:
        return value[members[0]]
    if (_is_record(value) or (told and len(value) > 1)) and (not wraps or _has(value, "id")):
        return [value]
    if len(lists) > 1:
        raise source.error(f"it holds several lists of records: {examples(lists)}. Keep one.")
    return next(iter(lists.values())) if lists else _keyed_records(source, value)


def _are_members(source: Source, outer: Object, name: str) -> bool:
    """Tell a scheme's list of labels from a label's children: a scheme has an id and a name too."""
    records = [x for x in outer[name] if isinstance(x, dict)]
    if not all(_has(x, "id") and _has(x, "name") for x in records):
        return False
    if _is_scheme(outer):
        return True
    if VOCABULARY.knows(name) or name == _children_key(source):
        return False
    if not _has(outer, "parent") and any(_has(x, "parent") for x in records):
        return True
    # The root of a tree has all the keys that its children have.
    return name not in _branches(outer) and not records[0].keys() <= outer.keys()


def _is_scheme(value: Any) -> bool:
    """Tell SKOS's concept scheme, and FHIR's code system."""
    kinds = map(value.get, ("type", "@type", "resourceType")) if isinstance(value, dict) else ()
    return any(kind and re.search("ConceptScheme|CodeSystem", str(kind)) for kind in kinds)


def _keyed_records(source: Source, value: Object) -> list[Any]:
    has_columns = len(VOCABULARY.roles(list(value))) >= 2 and not _is_keyed(value)
    rows = _json.transposed(value) if has_columns else None
    if rows is not None:
        return rows
    # {"0": "Saws", …} is no map of children to parents, whose values are codes or repeat.
    names = {name for name in value.values() if isinstance(name, str)}
    are_names = len(names) == len(value) > 2 * sum(bool(_CODE.fullmatch(x)) for x in names)
    if are_names and names.isdisjoint(value) and all(map(_CODE.fullmatch, value)):
        return [{"id": id, "name": name} for id, name in value.items()]
    inner = list(value.values())
    if len(inner) == 1 and _is_record(inner[0]) and _branches(inner[0]):
        return inner
    roles = "parent", "children", "description", "synonyms"
    if {*map(type, inner)} == {dict} and any(_is_record(x) or _has(x, *roles) for x in inner):
        return _with_ids(value)
    if any(isinstance(x, str) and x in value for y in inner if isinstance(y, list) for x in y):
        raise source.error(
            f"its lists are ambiguous: parents or children? {_ADVICE}", option="columns"
        )
    return _named_tree(source, value, ())


def _named_tree(source: Source, tree: Any, above: tuple[str, ...]) -> list[Object]:
    """Return nested records for {"Tools": {"Saws": {}, "Clamps": ["G-clamp"]}}."""
    source.check(len(above), NESTING)
    if not tree:
        return []
    records = []
    for x in tree if isinstance(tree, list) else [tree]:
        if isinstance(tree, list) and isinstance(x, str):
            x = {x: None}
        if _is_record(x) or not isinstance(x, dict):
            raise source.error(
                f"{' > '.join(above)!r} is ambiguous: a label or not? {_ADVICE}", option="columns"
            )
        for name, below in x.items():
            records.append({"name": name, "children": _named_tree(source, below, (*above, name))})
    return records


def _flattened(source: Source, line: int, fields: Any, depth: int = 1) -> Iterator[Node]:
    """Yield a record, and then those inside it."""
    source.check(depth, NESTING, line)
    if not isinstance(fields, dict):
        raise source.error(f"expected an object for each label, not {fields!r:.60}", line)
    yield line, depth, fields
    told = _children_key(source)
    for name in [told] if told and fields.get(told) else _branches(fields):
        below = _listed(fields[name])
        fields[name] = [x for x in below if not isinstance(x, dict)]
        for record in (x for x in below if isinstance(x, dict)):
            yield from _flattened(source, line, record, depth + 1)


def _table(source: Source, nodes: list[Node]) -> Table:
    """Lay nested records out as an outline, with their depths in a last column."""
    keys = list(dict.fromkeys(name for _, _, fields in nodes for name in fields))
    rows = [(line, [*map(fields.get, keys), depth]) for line, depth, fields in nodes]
    table = named_table(source, VOCABULARY, [(0, keys), *rows])
    if any(depth > 1 for _, depth, _ in nodes):
        if "name" not in table.roles and "text" in keys:  # as tree widgets write it
            table.roles["name"] = [keys.index("text")]
        table.roles.pop("child", None)
        table.roles["depth"] = [len(keys)]
        table.header.append("(depth)")
    elif source.options.columns is None and not table.roles.keys() & {"parent", "children"}:
        # A tree under a key that is not known for children must not pass for its top level.
        for name, (line, _, fields) in product(table.unused().values(), nodes):
            inner = fields[name] if isinstance(fields.get(name), list) else ()
            if any(_may_be_child(x, fields, is_only_record=len(nodes) == 1) for x in inner):
                named, none = {"children": name}, {"children": None}
                raise source.error(
                    f"{name!r} holds records. If they are children, pass columns={named}; if not, "
                    f"columns={none}.",
                    line,
                    option="columns",
                    values=[named, none],
                )
    return table


def _may_be_child(inner: Any, outer: Object, is_only_record: bool) -> bool:
    """A child has its parent's keys. But a lone label is seldom a whole vocabulary."""
    return _is_record(inner) and (is_only_record or inner.keys() <= outer.keys())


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
    """Return the keys under which a record holds other records."""
    return [
        name
        for name, value in record.items()
        if isinstance(value, list | dict)
        and (_CHILDREN.fullmatch(key(name)) or _MEMBERS.fullmatch(key(name)))
        and any(_is_record(x) or (isinstance(x, dict) and "text" in x) for x in _listed(value))
    ]


def _children_key(source: Source) -> str:
    columns = source.options.columns
    return str(columns.get("children") or "") if isinstance(columns, Mapping) else ""


def _listed(value: Any) -> list[Any]:
    """Return the nodes of a list, of an object keyed by id, or a lone node."""
    if isinstance(value, dict) and value and all(map(_is_record, value.values())):
        return _with_ids(value)
    return value if isinstance(value, list) else [value]


def _with_ids(records: Object) -> list[Object]:
    return [x if _has(x, "id") else {"id": id, **x} for id, x in records.items()]
