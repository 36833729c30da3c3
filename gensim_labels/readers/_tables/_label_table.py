"""A vocabulary from a table: rows that name their parents or children, or an edge list."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import not_a_vocabulary
from gensim_labels.readers._tables import _path_table
from gensim_labels.readers._tables._headers import VOCABULARY, key
from gensim_labels.readers._tables._kinds import holds_documents
from gensim_labels.readers._tables._label_rows import LabelRow, label_rows, retire
from gensim_labels.readers._tables._references import References
from gensim_labels.readers._tables._table import Table
from gensim_labels.readers._values import as_id, as_list, as_text, is_blank

_GROUPS = {"category", "group", "section", "chapter"}
_RANKS = {"level", "depth", "ancestors", "segment", "family", "division"}
_MAYBE_NULLS = {"NA", "N/A", "#N/A", "None", "null", "nan", "NaN", "-", "-1"}
_NULLS = {"NULL", "\\N"}  # as databases export a missing parent


def read(table: Table, options: Options) -> Vocabulary:
    if options.columns is None and holds_documents(table.layout.header):
        raise not_a_vocabulary(table.grid.name, by_header=True)
    rows, roles = label_rows(table, options), table.layout.roles
    if "child" in roles:
        return _from_edges(table, rows, options)
    if "parent" in roles or "children" in roles:
        return _from_rows(table, rows, options)
    if (vocabulary := _path_table.read(table, rows, options)) is not None:
        return vocabulary
    vocabulary = _from_rows(table, rows, options)
    if any(key(header).startswith("treenumber") for header in table.headers("notations")):
        vocabulary.link_tree_numbers()
    elif options.columns is None:
        _warn_of_unused_parents(table, vocabulary)
        _warn_of_outline(table, rows)
    return vocabulary


def _from_rows(table: Table, rows: list[LabelRow], options: Options) -> Vocabulary:
    vocabulary = Vocabulary()
    live = [row for row in _identified(table, rows) if not retire(vocabulary, row)]
    first: dict[str, LabelRow] = {}
    for row in live:
        _check_agrees(table, first.setdefault(row.entry.id, row), row)
        if first[row.entry.id] is not row and str(first[row.entry.id].cells) == str(row.cells):
            vocabulary.repeated.append(row.entry.id)
        vocabulary.add(row.entry)
    named = References(vocabulary.entries.values(), vocabulary.retired, options.separator)
    parents = _parent_references(table, live, named, options)
    for row in live:
        with table.at(row.number):
            entry = vocabulary.entries[row.entry.id]
            entry.parents += [id for cell in row.cells.get("parent", ()) for id in parents(cell)]
            for id in (id for cell in row.cells.get("children", ()) for id in named(cell)):
                if id not in vocabulary.retired:
                    vocabulary.add(Entry(id, parents=[entry.id]))
    for old, heir in vocabulary.retired.items():
        with table.at(None):
            vocabulary.retired[old] = next(iter(named(heir)), None)
    return vocabulary


def _parent_references(
    table: Table, rows: list[LabelRow], named: References, options: Options
) -> Callable[[Any], list[str]]:
    """Let parents refer to a second key, as "parent_code" does in a table with "id" and "code"."""
    heading = key("".join(table.headers("parent")))
    spare = {at: key(header) for at, header in table.unused().items() if key(header)}
    told = [at for at, header in spare.items() if heading == f"parent{header}"]
    keys = told or [at for at, header in spare.items() if "id" in VOCABULARY.roles([header])]
    if not heading or not keys:
        return named
    cells = dict(table.rows())
    mentions = [cell for row in rows for cell in row.cells["parent"] if not is_blank(cell)]
    for at in keys:
        with suppress(InputError):  # the column holds something other than keys
            pairs = {(as_id(cells[row.number][at]), row.entry.id) for row in rows}
            ids = {other: id for other, id in pairs if other}
            if len(ids) < sum(bool(other) for other, _ in pairs):
                continue
            by_key = References(map(Entry, ids), (), options.separator)
            if by_key.count(mentions) > (0 if told else 2 * named.count(mentions)):
                return lambda cell: [ids.get(other, other) for other in by_key(cell)]
    return named


def _identified(table: Table, rows: list[LabelRow]) -> list[LabelRow]:
    has_ids = any(row.entry.id for row in rows)
    for row in rows:
        if not has_ids:
            row.entry.id = as_id(row.entry.name)
        if not row.entry.id:
            raise table.error(f"this row has no {'id' if has_ids else 'name'}", row.number)
    return rows


def _check_agrees(table: Table, earlier: LabelRow, row: LabelRow) -> None:
    for field in ("name", "description"):
        old, new = getattr(earlier.entry, field), getattr(row.entry, field)
        if old and new and old != new:
            raise table.error(
                f"{row.entry.id!r} has the {field} {new!r:.80}, but {old!r:.80} in "
                f"{table.grid.unit} {earlier.number}. Each label needs its own id; see columns=.",
                row.number,
            )


def _from_edges(table: Table, rows: list[LabelRow], options: Options) -> Vocabulary:
    vocabulary = Vocabulary()
    children = {row.entry.id for row in rows}
    whole = all(id.isdigit() for id in children if id)
    named = References((Entry(id) for id in children), (), options.separator)
    for row in rows:
        with table.at(row.number):
            parents = [
                id
                for cell in row.cells["parent"]
                for id in _edge_ends(cell, children, named, whole)
            ]
            parent_name = as_text(row.first("parent_name")) if len(parents) == 1 else ""
        for parent in parents:
            vocabulary.add(Entry(parent, parent_name))
        if row.entry.id:
            row.entry.parents = parents
            vocabulary.add(row.entry)
    if doubtful := sorted(_MAYBE_NULLS & (vocabulary.entries.keys() - children)):
        warn(
            f"{table.grid.name}: {examples(doubtful)} became a label. If it means that there is "
            "no parent, leave those cells empty."
        )
    return vocabulary


def _edge_ends(cell: Any, children: set[str], named: References, whole_numbers: bool) -> list[str]:
    """An edge list defines whatever it mentions, so a cell is one label unless it is a list."""
    if not isinstance(cell, str):
        return as_list(cell)
    text = as_id(cell)
    if not text or (text in _NULLS and text not in children):
        return []
    if text in children:
        return [text]
    if re.fullmatch(r"\d+\.0", text) and whole_numbers:  # as pandas writes a column with a gap
        return [text[:-2]]
    return named(text) if re.search(r"[|;\[]", text) else [text]


def _warn_of_unused_parents(table: Table, vocabulary: Vocabulary) -> None:
    known = {text: x.id for x in vocabulary.entries.values() for text in (x.name, x.id) if text}
    unused = table.unused()
    own = (table.layout.roles.get("id") or table.layout.roles.get("name", [0]))[0]
    rows = [cells for _, cells in table.rows()] if unused else []
    for at, header in unused.items():
        pairs = [(str(c[own]).strip(), str(c[at]).strip()) for c in rows if not is_blank(c[at])]
        others = sum(known.get(value, id) != id for id, value in pairs)
        is_path = key(header) in _GROUPS or _paths.looks_like_paths([value for _, value in pairs])
        if others > len(pairs) / 2 or is_path:
            role = "parent" if others > len(pairs) / 2 else "path"
            warn(
                f"{table.grid.name} was read without a hierarchy. If the column {header!r} holds "
                f"it, pass columns={{{role!r}: {header!r}}}."
            )


def _warn_of_outline(table: Table, rows: list[LabelRow]) -> None:
    """These forms leave it open which label is whose parent, so they are not guessed at."""
    signs = [f"the column {x!r}" for x in table.unused().values() if key(x) in _RANKS]
    ids = {row.entry.id for row in rows}
    if sum(id.rpartition(".")[0] in ids for id in ids) > len(ids) / 2:
        signs.append("the numbering")
    names = [name for row in rows if isinstance(name := row.first("name"), str)]
    if len(names) / 3 < sum(name.startswith(("  ", "\t")) for name in names) < len(names):
        signs.append("the indentation")
    if signs:
        warn(
            f"{table.grid.name} was read without a hierarchy, though {signs[0]} suggests one. "
            "Add a column of parents, or list a column for each level in columns={'level': […]}."
        )
