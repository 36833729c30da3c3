"""Thesauri with a row for each relation, such as "Saws, BT, Tools" or "Bucksaws, USE, Saws"."""

from itertools import islice
from typing import Any

from gensim_labels.readers._tables._content import Content, given_roles, roles_without
from gensim_labels.readers._tables._label_headers import VOCABULARY
from gensim_labels.readers._tables._layout import Row, Table

# The tags of ISO 25964, each with a header that has its role. A label keeps no related terms.
_HEADERS = {"use": "USE", "uf": "UF", "bt": "BT", "nt": "NT", "sn": "Scope note"}
_TAGS = {*_HEADERS, "rt", "tt"}


def spread(table: Table, rows: list[Row]) -> list[Row]:
    """Replace a column of tags, and the column of targets after it, with a column for each tag."""
    at = _column_of_tags(table, rows)
    if at is None:
        return rows
    used = {_tag(cells[at]) for _, cells in rows}
    tags = [tag for tag in _HEADERS if tag in used]
    width = len(table.header)
    table.header = [*table.header, *(_HEADERS[tag] for tag in tags)]
    table.header[at : at + 2] = "", ""
    table.roles = roles_without(table, VOCABULARY, ())
    table.has_relations = True
    spread_rows: list[Row] = []
    for number, cells in rows:
        targets = [cells[at + 1] if _tag(cells[at]) == tag else None for tag in tags]
        spread_rows.append((number, [*cells[:width], *targets]))
    return spread_rows


def _column_of_tags(table: Table, rows: list[Row]) -> int | None:
    if not table.header or table.is_own or isinstance(table.source.options.columns, list | tuple):
        return None
    content = Content(table, rows)
    given = {at for role in given_roles(table, VOCABULARY) for at in table.roles.get(role, ())}
    for at in islice(table.unused(), 1000):
        found = set(map(_tag, content.texts(at)))
        has_targets = at + 1 < len(table.header) and at + 1 not in given
        # A lone "NT" or "BT" may be a territory or a firm.
        is_telling = "use" in found or len(found) > 1
        if has_targets and is_telling and found <= _TAGS:
            return at
    return None


def _tag(cell: Any) -> str:
    return str(cell).strip().lower()
