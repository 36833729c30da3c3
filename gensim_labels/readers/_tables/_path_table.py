"""A vocabulary from a table that has a column of paths, or a column for each level."""

import re
from collections.abc import Iterator

from gensim_labels.errors import warn
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._options import Options
from gensim_labels.readers._paths import Path
from gensim_labels.readers._tables._headers import key
from gensim_labels.readers._tables._label_rows import LabelRow, retire
from gensim_labels.readers._tables._table import Table
from gensim_labels.readers._values import as_id, as_list, as_text


def read(table: Table, rows: list[LabelRow], options: Options) -> Vocabulary | None:
    """Give None for a table without paths."""
    if not (paths := _paths_of(table, rows, options)):
        return None
    if _stop_at_parents(paths, rows):
        if options.columns is None and "path" in table.layout.roles:
            _refuse_file_paths(table, paths, rows)
        paths = [
            (*path, row.entry.name) if row.entry.name else path
            for path, row in zip(paths, rows, strict=True)
        ]
    id_columns = _level_id_columns(table)
    if set(table.layout.roles.get("id", ())) & set(id_columns.values()):
        for row in rows:  # "category_id" is the id of that level, not of the row
            row.entry.id = ""
    gone, live = Vocabulary(), []
    for path, row in zip(paths, rows, strict=True):
        if not path and not row.entry.name:
            raise table.error("this row has no path", row.number)
        if not (row.entry.id and retire(gone, row)):
            live.append((path or (row.entry.name,), row.entry))
    settled = {path for path, row in zip(paths, rows, strict=True) if row.entry.id}
    live += [step for step in _level_ids(table, rows, id_columns) if step[0] not in settled]
    vocabulary = _paths.from_paths(table.grid.name, live)
    vocabulary.retired = gone.retired
    return vocabulary


def _paths_of(table: Table, rows: list[LabelRow], options: Options) -> list[Path]:
    if "level" in table.layout.roles:
        return [tuple(filter(None, steps)) for steps in _level_steps(table, rows)]
    if "path" in table.layout.roles:
        cells = [row.first("path") for row in rows]
    elif _paths.looks_like_paths(cells := [row.entry.name for row in rows]):
        for row in rows:
            row.entry.name = ""
    else:
        return []
    texts = [as_text(cell) if isinstance(cell, str) else "" for cell in cells]
    dotted = any(text.endswith(f".{row.entry.id}") for text, row in zip(texts, rows, strict=True))
    separator = options.separator or _paths.find_separator(texts, known_paths=True)
    return [
        _paths.split(text, separator or ("." if dotted else None)) if text else tuple(as_list(cell))
        for cell, text in zip(cells, texts, strict=True)
    ]


def _level_steps(table: Table, rows: list[LabelRow]) -> Iterator[list[str]]:
    """Empty cells on the left repeat the row above, as in an outline or with merged cells."""
    above: list[str] = []
    tops = {str(row.cells["level"][0]).strip() for row in rows}
    for row in rows:
        with table.at(row.number):
            steps = [as_text(cell) for cell in row.cells["level"]]
        filled = [at for at, step in enumerate(steps) if step]
        is_root = not row.entry.name or row.entry.name in tops
        indent = filled[0] if filled else 0 if is_root else len(steps)
        above = above[:indent] + steps[indent:]
        yield above


def _level_id_columns(table: Table) -> dict[int, int]:
    """Give, by depth, a column such as "Level 1 ID" that stands beside "Level 1 Name"."""
    header, levels = table.layout.header, table.layout.roles.get("level", [])
    places = {key(name): at for at, name in enumerate(header) if at not in levels}
    columns = {}
    for depth, name in enumerate(table.headers("level")):
        stem = re.sub("name|label|title", "", key(name))
        if found := [places[x] for x in (f"{stem}id", f"{stem}code", f"id{stem}") if x in places]:
            columns[depth] = found[0]
    return columns


def _level_ids(
    table: Table, rows: list[LabelRow], columns: dict[int, int]
) -> list[tuple[Path, Entry]]:
    if not columns:
        return []
    cells = dict(table.rows())
    stated: dict[tuple[str, Path], None] = {}
    for row, steps in zip(rows, _level_steps(table, rows), strict=True):
        for depth, at in columns.items():
            with table.at(row.number):
                id = re.sub(r"^(\d+)\.0$", r"\1", as_id(cells[row.number][at]))
            if id and depth < len(steps) and steps[depth]:
                stated[id, tuple(filter(None, steps[: depth + 1]))] = None
    names = {(id, path[-1]) for id, path in stated}
    if len(names) > len(dict(names)):
        warn(f"{table.grid.name}: the levels' ids were left out, as different labels share them")
        return []
    return [(path, Entry(id)) for id, path in stated]


def _stop_at_parents(paths: list[Path], rows: list[LabelRow]) -> bool:
    """Tell whether the paths lead only to each label's parent, and not to the label itself."""
    named = [(path, row.entry) for path, row in zip(paths, rows, strict=True) if row.entry.name]
    own = sum(bool(path) and key(path[-1]) in (key(x.name), key(x.id)) for path, x in named)
    distinct = set(filter(None, paths))
    # Steps may be slugs or codes that match no name, but then each row has a path of its own.
    is_tree = len(distinct) == len(paths) and any(path[:-1] in distinct for path in paths)
    return own < len(named) / 2 and not is_tree


def _refuse_file_paths(table: Table, paths: list[Path], rows: list[LabelRow]) -> None:
    names = {row.entry.name for row in rows}
    texts = [as_text(row.first("path")) for row in rows]
    has_arrows = _paths.find_separator(texts, known_paths=False)
    if any(paths) and not has_arrows and names.isdisjoint(step for path in paths for step in path):
        header = table.headers("path")[0]
        raise table.error(
            f"the column {header!r} is ambiguous. If it holds the hierarchy, pass "
            f"columns={{'path': {header!r}}}; if not, {{'path': None}}."
        )
