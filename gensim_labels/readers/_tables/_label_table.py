"""A vocabulary from a table: rows that name their parents or children, or an edge list."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._entries import Entry, Vocabulary, ids_by
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._tables import _hierarchy, _label_roles
from gensim_labels.readers._tables._content import SAMPLE
from gensim_labels.readers._tables._kind import holds_documents
from gensim_labels.readers._tables._label_headers import VOCABULARY
from gensim_labels.readers._tables._label_rows import LabelRow, label_rows
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._tables._reporting import report_columns
from gensim_labels.readers._tables._schema import key
from gensim_labels.readers._values import as_id, as_list, as_text, is_blank, printed
from gensim_labels.taxonomy import loose

# Ways to say "no parent". They are labels all the same where a row defines them.
_NOTHING = re.compile(
    r"(?i)0|0\.0|-1|-1\.0|-+|–|—|#|\\N|null|none|nil|nan|n/?a|root|top|.*owl[#:]Thing"
)
_MAYBE_NULLS = {"NA", "N/A", "#N/A", "None", "null", "nan", "NaN", "-", "-1"}
_NULLS = {"NULL", "\\N"}  # as databases export a missing parent


def read(table: Table) -> Vocabulary:
    options = table.source.options
    if options.columns is None and holds_documents(table.header):
        raise wrong_kind(table.source.name, is_corpus=True, by_header=True)
    rows = label_rows(table)
    vocabulary = _linked(table, rows)
    _label_roles.warn_of_left_out(table, [(row.number, row.cells) for row in rows[:SAMPLE]])
    report_columns(table)
    return vocabulary


def _linked(table: Table, rows: list[LabelRow]) -> Vocabulary:
    options = table.source.options
    if "child" in table.roles:
        return _from_edges(table, rows)
    is_linked = bool(table.roles.keys() & {"parent", "children", "depth"})
    vocabulary = None if is_linked else _hierarchy.from_paths(table, rows)
    if vocabulary:
        return vocabulary
    if "depth" in table.roles or not (is_linked or options.hierarchy):
        _hierarchy.link_outline(table, rows)
    vocabulary = _from_rows(table, rows)
    if not is_linked and any(key(x).startswith("treenumber") for x in table.headers("notations")):
        vocabulary.link_tree_numbers()
    elif not (is_linked or options.columns or options.hierarchy or "depth" in table.roles):
        _hierarchy.warn_if_unread(table, rows)
    if table.is_own:
        vocabulary.languages = tuple(filter(None, VOCABULARY.languages(table.header)))
    return vocabulary


class _References:
    """Works out which labels a cell of parents or children names."""

    def __init__(self, table: Table, entries: list[Entry], retired: Iterable[str] = ()):
        self._ids = {entry.id for entry in entries} | set(retired)
        self._entries, self._separator = entries, table.source.options.separator

    def __call__(self, cell: Any) -> list[str]:
        ids = []
        for item in self._items(cell):
            found = self._candidates(item)
            if len(found) > 1:
                raise InputError(f"{item!r} is ambiguous: it names {examples(found)}. Use an id.")
            ids += found or ([] if _NOTHING.fullmatch(item) else [item])
        return ids

    def count(self, cells: Iterable[Any]) -> int:
        """Count the mentions that name a label."""
        return sum(bool(self._candidates(item)) for cell in cells for item in self._items(cell))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return ids_by(self._entries, lambda entry: [entry.name])

    @cached_property
    def _by_code(self) -> dict[str, list[str]]:
        return ids_by(self._entries, lambda entry: [*entry.notations, loose(entry.name)])

    def _items(self, cell: Any) -> list[str]:
        if not isinstance(cell, str):
            return as_list(cell)
        text = as_id(cell)
        if not text or self._candidates(text):
            return [text] if text else []
        items = printed(text)
        if items is not None:
            return as_list(items)
        if self._separator is not None:
            return as_list(text.split(self._separator) if self._separator else text)
        for mark in (mark for mark in "|\n;, /" if mark in text):
            items = as_list(text.split(mark))
            known = [bool(self._candidates(item)) for item in items]
            # Names hold commas and spaces, so those part only what is plainly a list.
            plain = mark in "|\n;" or (mark != "/" and all(re.search(r"\d|://", x) for x in items))
            if all(known) or (plain and (any(known) or mark == "|")):
                return items
        return [text]

    def _candidates(self, text: str) -> list[str]:
        # pandas writes a column of whole numbers with a gap as 12.0.
        for id in (text, text.removesuffix(".0"), f"{text}.0"):
            if id in self._ids and (id == text or id.removesuffix(".0").isdigit()):
                return [id]
        if text in self._by_name or _NOTHING.fullmatch(text):
            return self._by_name.get(text, [])
        return self._by_code.get(text) or self._by_code.get(loose(text), [])


def _from_rows(table: Table, rows: list[LabelRow]) -> Vocabulary:
    vocabulary = Vocabulary()
    has_ids = any(row.id for row in rows)
    for row in rows:
        row.id = row.id if has_ids else as_id(row.name)
        if not row.id:
            raise table.source.error(f"this row has no {'id' if has_ids else 'name'}", row.number)
    live = [row for row in rows if not row.retire(vocabulary)]
    first: dict[str, LabelRow] = {}
    for row in live:
        earlier = first.setdefault(row.id, row)
        if earlier is not row:
            _check_agrees(earlier, row)
            is_copy = all(str(earlier.all(role)) == str(row.all(role)) for role in table.roles)
            if is_copy and earlier.parents == row.parents:
                vocabulary.repeated.append(row.id)
        vocabulary.add(row)
    named = _References(table, list(vocabulary.entries.values()), vocabulary.retired)
    parents = _by_second_key(table, rows, named, "parent")
    children_in = _by_second_key(table, rows, named, "children")
    for row in live:
        with row:
            entry = vocabulary.entries[row.id]
            entry.parents += [id for cell in row.all("parent") for id in parents(cell)]
            children = [id for cell in row.all("children") for id in children_in(cell)]
        for id in (id for id in children if id not in vocabulary.retired):
            vocabulary.add(Entry(id, parents=[entry.id]))
    retiring = [row for row in rows if row.id in vocabulary.retired and row.first("replaced_by")]
    vocabulary.retired |= dict.fromkeys(row.id for row in retiring)  # until the cells are resolved
    for row in retiring:
        with row:
            cells = row.all("replaced_by")
            vocabulary.retire(row.id, [id for cell in cells for id in named(cell)])
    return vocabulary


def _by_second_key(table: Table, rows: list[LabelRow], named: _References, role: str) -> Callable:
    """Let links refer to another key, as "parent_code" does in a table with "id" and "code"."""
    heading = key("".join(table.headers(role)))
    spare = {at: key(header) for at, header in table.unused().items() if key(header) and heading}
    told = [at for at, header in spare.items() if heading == f"parent{header}"]
    keys = [at for at, header in spare.items() if re.search("(id|uri|iri|code|key)$", header)]
    keys += [at for at, header in spare.items() if VOCABULARY.knows(header) == "id"]
    for at in told or [*table.helpers.get("second key", ()), *dict.fromkeys(keys)][:20]:
        mentions = [cell for row in rows for cell in row.all(role) if not is_blank(cell)]
        with suppress(InputError):  # the column holds something other than keys
            pairs = {(as_id(row.cells[at]), row.id) for row in rows}
            ids = {other: id for other, id in pairs if other}
            by_key = _References(table, list(map(Entry, ids)))
            is_key = len(ids) == sum(bool(other) for other, _ in pairs)
            if is_key and by_key.count(mentions) > (0 if told else 2 * named.count(mentions)):
                table.helpers["second key"] = [at]
                return lambda cell: [ids.get(other, other) for other in by_key(cell)]
    return named


def _check_agrees(earlier: LabelRow, row: LabelRow) -> None:
    for field in ("name", "description"):
        old, new = getattr(earlier, field), getattr(row, field)
        if old and new and old != new:
            raise row.table.source.error(
                f"{row.id!r} has the {field} {new!r:.80}, but {old!r:.80} in "
                f"{row.table.source.unit} {earlier.number}. Each label needs its own id; "
                "see columns=.",
                row.number,
                option="columns",
            )


def _from_edges(table: Table, rows: list[LabelRow]) -> Vocabulary:
    vocabulary = Vocabulary()
    children = {row.id for row in rows}
    are_numbers = all(id.isdigit() for id in children if id)
    named = _References(table, list(map(Entry, children)))

    def ends(cell: Any) -> list[str]:
        """An edge list defines whatever it mentions, so a cell is one label unless it is a list."""
        if not isinstance(cell, str) or as_id(cell) in children:
            return as_list(cell)
        text = as_id(cell)
        if are_numbers and re.fullmatch(r"\d+\.0", text):  # as pandas writes a column with a gap
            return [text[:-2]]
        return named(text) if not text or text in _NULLS or re.search(r"[|;\[]", text) else [text]

    for row in rows:
        with row:
            row.parents = [id for cell in row.all("parent") for id in ends(cell)]
            name = as_text(row.first("parent_name")) if len(row.parents) == 1 else ""
        for parent in row.parents:
            vocabulary.add(Entry(parent, name))
        if row.id:
            vocabulary.add(row)
    doubtful = sorted(_MAYBE_NULLS & (vocabulary.entries.keys() - children))
    if doubtful:
        table.source.warn(f"{examples(doubtful)} became a label. For no parent, leave a gap.")
    return vocabulary
