"""A vocabulary from a table: rows with parents, an edge list, paths or a column for each level."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._headers import VOCABULARY, key
from gensim_labels.readers._kinds import holds_documents
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import not_a_vocabulary
from gensim_labels.readers._references import References
from gensim_labels.readers._spreadsheet import plain_cell
from gensim_labels.readers._table import Record, Table
from gensim_labels.readers._values import (
    as_id,
    as_list,
    as_text,
    by_preference,
    is_blank,
    is_true,
    same_language,
    written_list,
)

# The header that write_taxonomy writes.
OWN_HEADER = [
    "id",
    "name",
    "description",
    "synonyms",
    "parents",
    "notations",
    "obsolete",
    "replaced_by",
]
_RETIRED = {"obsolete", "deprecated", "retired", "deleted", "withdrawn", "inactive"}
_NULLS = {"NULL", "\\N"}  # as databases export a missing parent


@dataclass
class _Row:
    number: int
    cells: Record
    entry: Entry

    def first(self, role: str) -> Any:
        return next((cell for cell in self.cells.get(role, ()) if not is_blank(cell)), None)


def read(table: Table, options: Options) -> Vocabulary:
    if options.columns is None and holds_documents(table.layout.header):
        raise not_a_vocabulary(table.grid.name, ", or say what its columns are with columns=")
    _settle_roles(table, options)
    roles = table.layout.roles
    rows = list(_rows(table, options))
    if "child" in roles:
        return _from_edges(table, rows, options)
    if (
        "parent" not in roles
        and "children" not in roles
        and (paths := _paths_of(table, rows, options))
    ):
        return _from_paths(table, rows, paths)
    vocabulary = _from_rows(table, rows, options)
    if "parent" not in roles and "children" not in roles:
        if any(key(header).startswith("treenumber") for header in table.headers("notations")):
            vocabulary.link_tree_numbers()
        elif options.columns is None:
            _warn_of_unused_parents(table, vocabulary)
    return vocabulary


def split_values(cell: Any, separator: str | None = None, language: str | None = None) -> list[str]:
    """Give the synonyms or codes in a cell. A comma belongs to its name."""
    if not isinstance(cell, str):
        return as_list(cell, language)
    if (items := written_list(cell.strip())) is not None:
        return items
    if separator is None:
        separator = next((mark for mark in "|\n;" if mark in cell.strip()), "")
    return as_list(cell.split(separator) if separator else cell)


@contextmanager
def _at(table: Table, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise table.error(error, number) from None


def _settle_roles(table: Table, options: Options) -> None:
    roles = table.layout.roles
    if "child" in roles and "parent" not in roles and ("id" in roles or "name" in roles):
        roles["children"] = roles.pop("child")
    elif "child" in roles and "parent" not in roles:
        raise table.error("it has a column of children and none of parents; see columns=")
    if "child" in roles and ("id" in roles or "name" in roles) and "id" in roles:
        del roles["id"]  # it numbers the edges
    if "child" in roles:
        spare = {key(header): at for at, header in table.unused().items()}
        for role, start in (("name", "child"), ("parent_name", "parent")):
            found = [spare[start + end] for end in ("name", "label", "") if start + end in spare]
            roles.update({role: found[:1]} if found and role not in roles else {})
    if (
        "id" not in roles
        and "name" in roles
        and key(table.headers("notations")[0] if "notations" in roles else "") == "notation"
        and options.columns is None
    ):
        roles["id"] = roles["notations"]
    if len(roles.get("id", ())) > 1 and options.columns is None:
        raise table.error(
            f'{examples(table.headers("id"))} could each be the id. Choose with columns={{"id": …}}.'
        )
    if roles.keys() <= {"id", "obsolete"} and table.unused() and options.columns is None:
        raise table.error(
            f"none of {examples(table.unused().values(), 12)} is known as a name. Say which with "
            'columns={"name": …}.'
        )
    _order_languages(table, options.language)


def _order_languages(table: Table, wanted: str | None) -> None:
    """Put the wanted language's column first. The others stand in where it is empty."""
    header, roles = table.layout.header, table.layout.roles
    chosen = wanted or "en"
    for role in VOCABULARY.translated if header else ():
        tags = {at: VOCABULARY.language(header[at]) for at in roles.get(role, ())}
        if not any(tags.values()):
            continue
        order = by_preference(list(dict.fromkeys(tags.values())), chosen)
        roles[role] = sorted(tags, key=lambda at: order.index(tags[at]))
        if role == "name" and order[0] and not same_language(order[0], chosen):
            if wanted:
                raise table.error(f"no name is in language={wanted!r}. It has {examples(order)}.")
            if len(order) > 1:
                warn(f"{table.grid.name} has {examples(order)}. The first was read; see language=.")
            chosen = order[0]
        if role == "synonyms":
            roles[role] = [at for at in tags if not tags[at] or same_language(tags[at], chosen)]


def _rows(table: Table, options: Options) -> Iterator[_Row]:
    guarded = table.layout.header == OWN_HEADER and table.layout.start > 0
    language = options.language
    # With paths, the separator is the one between their steps.
    separator = None if "path" in table.layout.roles else options.separator
    for number, cells in table.records():
        if all(is_blank(cell) for role in cells for cell in cells[role]):
            continue
        if guarded:
            cells = {
                role: [plain_cell(x) if isinstance(x, str) else x for x in cells[role]]
                for role in cells
            }
        row = _Row(number, cells, Entry(""))
        with _at(table, number):
            entry = row.entry
            entry.id = as_id(row.first("id") if "id" in cells else row.first("child"))
            entry.name = as_text(row.first("name"), language)
            entry.description = as_text(row.first("description"), language)
            for cell in cells.get("synonyms", ()):
                entry.synonyms += split_values(cell, separator, language)
            for cell in cells.get("notations", ()):
                entry.notations += split_values(cell, separator)
        yield row


def _from_rows(table: Table, rows: list[_Row], options: Options) -> Vocabulary:
    vocabulary = Vocabulary()
    live = [row for row in _identified(table, rows) if not _retire(vocabulary, row)]
    first: dict[str, _Row] = {}
    for row in live:
        _check_agrees(table, first.setdefault(row.entry.id, row), row)
        if first[row.entry.id] is not row and str(first[row.entry.id].cells) == str(row.cells):
            vocabulary.repeated.append(row.entry.id)
        vocabulary.add(row.entry)
    named = References(vocabulary.entries.values(), vocabulary.retired, options.separator)
    for row in live:
        with _at(table, row.number):
            entry = vocabulary.entries[row.entry.id]
            entry.parents += [id for cell in row.cells.get("parent", ()) for id in named(cell)]
            for id in (id for cell in row.cells.get("children", ()) for id in named(cell)):
                if id not in vocabulary.retired:
                    vocabulary.add(Entry(id, parents=[entry.id]))
    for old, heir in vocabulary.retired.items():
        vocabulary.retired[old] = next(iter(named(heir)), None)
    return vocabulary


def _identified(table: Table, rows: list[_Row]) -> list[_Row]:
    has_ids = any(row.entry.id for row in rows)
    for row in rows:
        if not has_ids:
            row.entry.id = as_id(row.entry.name)
        if not row.entry.id:
            raise table.error(f"this row has no {'id' if has_ids else 'name'}", row.number)
    return rows


def _retire(vocabulary: Vocabulary, row: _Row) -> bool:
    """Note the ids that a row retires, and tell whether its own is among them."""
    for old in split_values(row.first("old_ids")):
        vocabulary.retired[old] = vocabulary.retired.get(old) or row.entry.id
    flag, heir = row.first("obsolete"), as_id(row.first("replaced_by"))
    retired = is_true(flag) or as_text(flag).lower() in _RETIRED
    if retired := retired or (flag is None and heir not in ("", row.entry.id)):
        vocabulary.retired[row.entry.id] = heir or vocabulary.retired.get(row.entry.id)
    return retired


def _check_agrees(table: Table, earlier: _Row, row: _Row) -> None:
    for field in ("name", "description"):
        old, new = getattr(earlier.entry, field), getattr(row.entry, field)
        if old and new and old != new:
            raise table.error(
                f"{row.entry.id!r} has the {field} {new!r:.80}, but {old!r:.80} in "
                f"{table.grid.unit} {earlier.number}. Each label needs its own id; see columns=.",
                row.number,
            )


def _from_edges(table: Table, rows: list[_Row], options: Options) -> Vocabulary:
    vocabulary = Vocabulary()
    children = {row.entry.id for row in rows}
    named = References((Entry(id) for id in children), (), options.separator)
    for row in rows:
        with _at(table, row.number):
            parents = [
                id for cell in row.cells["parent"] for id in _edge_ends(cell, children, named)
            ]
            parent_name = as_text(row.first("parent_name")) if len(parents) == 1 else ""
        for parent in parents:
            vocabulary.add(Entry(parent, parent_name))
        if row.entry.id:
            row.entry.parents = parents
            vocabulary.add(row.entry)
    return vocabulary


def _edge_ends(cell: Any, children: set[str], named: References) -> list[str]:
    """An edge list defines whatever it mentions, so a cell is one label unless it is a list."""
    if not isinstance(cell, str):
        return as_list(cell)
    text = as_id(cell)
    if text in children or not text or text in _NULLS:
        return [text] if text in children and text else []
    if re.fullmatch(r"\d+\.0", text) and not any("." in id for id in children if id[:1].isdigit()):
        return [text[:-2]]
    return named(text) if re.search(r"[|;\[]", text) else [text]


def _paths_of(table: Table, rows: list[_Row], options: Options) -> list[_paths.Path]:
    roles = table.layout.roles
    if "level" in roles:
        return list(_level_paths(table, rows))
    if "path" in roles:
        cells = [row.first("path") for row in rows]
    elif _paths.looks_like_paths(cells := [row.entry.name for row in rows]):
        for row in rows:
            row.entry.name = ""
    else:
        return []
    texts = [as_text(cell) if isinstance(cell, str) else "" for cell in cells]
    separator = options.separator or _paths.find_separator(texts, known_paths=True)
    if separator is None and any(
        text.endswith(f".{r.entry.id}") for text, r in zip(texts, rows, strict=True)
    ):
        separator = "."
    return [
        _paths.split(text, separator) if text else tuple(as_list(cell))
        for cell, text in zip(cells, texts, strict=True)
    ]


def _level_paths(table: Table, rows: list[_Row]) -> Iterator[_paths.Path]:
    """Empty cells on the left repeat the row above, as in an outline or with merged cells."""
    above: list[str] = []
    for row in rows:
        with _at(table, row.number):
            steps = [as_text(cell) for cell in row.cells["level"]]
        indent = next(
            (at for at, step in enumerate(steps) if step), len(steps) * bool(row.entry.name)
        )
        above = above[:indent] + steps[indent:]
        yield tuple(filter(None, above))


def _from_paths(table: Table, rows: list[_Row], paths: list[_paths.Path]) -> Vocabulary:
    pairs = list(zip(paths, rows, strict=True))
    named = [(path, row.entry) for path, row in pairs if row.entry.name]
    # A path may lead to the label, or only to its parent.
    own = sum(bool(path) and key(path[-1]) in (key(x.name), key(x.id)) for path, x in named)
    distinct = len({path for path, _ in named}) == len(named) and all(path for path, _ in named)
    if own < len(named) / 2 and not (
        distinct and any(path[:-1] in set(paths) for path in paths[:50])
    ):
        pairs = [((*path, row.entry.name) if row.entry.name else path, row) for path, row in pairs]
    retired = Vocabulary()
    live = []
    for path, row in pairs:
        if not path and not row.entry.name:
            raise table.error("this row has no path", row.number)
        if not (row.entry.id and _retire(retired, row)):
            live.append((path or (row.entry.name,), row.entry))
    vocabulary = _paths.from_paths(live)
    vocabulary.retired = retired.retired
    return vocabulary


def _warn_of_unused_parents(table: Table, vocabulary: Vocabulary) -> None:
    known = {text: x.id for x in vocabulary.entries.values() for text in (x.name, x.id) if text}
    unused = table.unused()
    own = (table.layout.roles.get("id") or table.layout.roles["name"])[0]
    rows = [cells for _, cells in table.rows()] if unused else []
    for at, header in unused.items():
        pairs = [(str(c[own]).strip(), str(c[at]).strip()) for c in rows if not is_blank(c[at])]
        others = sum(known.get(value, id) != id for id, value in pairs)
        if others > len(pairs) / 2 or _paths.looks_like_paths([value for _, value in pairs]):
            role = "parent" if others else "path"
            warn(
                f"{table.grid.name} was read without a hierarchy. If the column {header!r} holds "
                f"it, pass columns={{{role!r}: {header!r}}}."
            )
