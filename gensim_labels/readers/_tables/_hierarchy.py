"""Hierarchies that a table states by position: paths, a column for each level, or depths."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Vocabulary
from gensim_labels.readers._options import Options
from gensim_labels.readers._paths import Path
from gensim_labels.readers._tables._headers import RANKS, key
from gensim_labels.readers._tables._label_rows import LabelRow
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._values import as_id, as_list, as_text, is_blank

_DEPTHS = {"level", "depth", "lvl", "ebene", "niveau", "hierarchylevel", "treelevel", "indent"}
_NAME_WORDS = "name|label|title|preferredterm|term|description|desc"


def find_ranks(table: Table) -> None:
    """Take pairs such as "Segment, Segment Title, Family, Family Title" for levels."""
    if table.roles.keys() & {"parent", "child", "children", "path"}:
        return
    keys = [key(header) for header in table.header]
    ranked = re.compile(rf"((?:sub)?({'|'.join(RANKS)}))(?:{_NAME_WORDS})")
    named = {
        at: (RANKS.index(found[2]), len(found[1]))
        for at, name in enumerate(keys)
        if (found := ranked.fullmatch(name)) and _id_column(table, at) is not None
    }
    if len(set(named.values())) == len(named) > max(1, len(table.roles.get("level", ()))):
        own = {*named, *(_id_column(table, at) for at in named)}
        for role, columns in list(table.roles.items()):
            if not own.isdisjoint(columns):
                del table.roles[role]
        table.roles["level"] = sorted(named, key=named.__getitem__)


def from_paths(table: Table, rows: list[LabelRow], options: Options) -> Vocabulary | None:
    """Give None for a table without paths or levels."""
    is_levels = "level" in table.roles
    paths = _level_paths(table, rows) if is_levels else _written_paths(table, rows, options)
    if not paths:
        return None
    if _stop_at_parents(paths, rows):
        if options.columns is None and "path" in table.roles and not is_levels:
            _refuse_file_paths(table, paths, rows)
        own_steps = [((row.entry.name, ""),) if row.entry.name else () for row in rows]
        paths = [path + step for path, step in zip(paths, own_steps, strict=True)]
    gone, live = Vocabulary(), []
    for path, row in zip(paths, rows, strict=True):
        if not path and not row.entry.name:
            raise table.error("this row has no path", row.number)
        if not (row.entry.id and row.retire(gone)):
            live.append((path or ((row.entry.name, ""),), row.entry))
    vocabulary = _paths.from_paths(table.grid.name, live)
    vocabulary.retired = gone.retired
    return vocabulary


def _written_paths(table: Table, rows: list[LabelRow], options: Options) -> list[Path]:
    if "path" in table.roles:
        cells = [row.first("path") for row in rows]
    elif not table.is_annif and _paths.looks_like_paths(cells := [row.entry.name for row in rows]):
        for row in rows:
            row.entry.name = ""
    else:
        return []
    texts = [as_text(cell) if isinstance(cell, str) else "" for cell in cells]
    dotted = any(text.endswith(f".{row.entry.id}") for text, row in zip(texts, rows, strict=True))
    separator = options.separator or _paths.find_separator(texts, known_paths=True)
    separator = separator or ("." if dotted else None)
    return [
        _paths.split(text, separator) if text else _paths.without_ids(as_list(cell))
        for cell, text in zip(cells, texts, strict=True)
    ]


def _level_paths(table: Table, rows: list[LabelRow]) -> list[Path]:
    id_columns = [_id_column(table, at) for at in table.roles["level"]]
    if not set(table.roles.get("id", ())).isdisjoint(id_columns):
        for row in rows:  # "category_id" is the id of that level, not of the row
            row.entry.id = ""
    paths = list(_level_steps(rows, id_columns))
    names = {(id, name) for path in paths for name, id in path if id}
    if len(names) > len(dict(names)):
        table.warn("the levels' ids were left out, as different labels share them")
        return [_paths.without_ids(name for name, _ in path) for path in paths]
    return paths


def _level_steps(rows: list[LabelRow], id_columns: list[int | None]) -> Iterator[Path]:
    """Empty cells on the left repeat the row above, as in an outline or with merged cells."""
    above: list[tuple[str, str]] = []
    tops = {str(row.all("level")[0]).strip() for row in rows}
    known: dict[tuple[int, str], str] = {}  # a repeated name may leave its id out
    for row in rows:
        with row:
            names = [as_text(cell) for cell in row.all("level")]
            ids = ["" if at is None else as_id(row.cells[at]) for at in id_columns]
        for depth, id in enumerate(ids):
            id = re.sub(r"^(\d+)\.0$", r"\1", id) or known.get((depth, names[depth]), "")
            ids[depth] = known[depth, names[depth]] = id
        is_root = not row.entry.name or row.entry.name in tops
        indent = next((at for at, name in enumerate(names) if name), 0 if is_root else len(names))
        above = above[:indent] + list(zip(names, ids, strict=True))[indent:]
        yield tuple(step for step in above if step[0])


def _id_column(table: Table, level: int) -> int | None:
    """Give a column such as "Level 1 ID" that stands beside "Level 1 Name"."""
    places = {key(name): at for at, name in enumerate(table.header) if at != level}
    stem = re.sub(_NAME_WORDS, "", key(table.header[level])) if table.header else ""
    spellings = (f"{stem}id", f"{stem}uri", f"{stem}code", f"id{stem}", stem)
    return next((places[x] for x in spellings if stem and x in places), None)


def _stop_at_parents(paths: list[Path], rows: list[LabelRow]) -> bool:
    """Tell whether the paths lead only to each label's parent, and not to the label itself."""
    named = [(path, row.entry) for path, row in zip(paths, rows, strict=True) if row.entry.name]
    own = sum(bool(path) and key(path[-1][0]) in (key(x.name), key(x.id)) for path, x in named)
    distinct = set(filter(None, paths))
    # Steps may be slugs or codes that match no name, but then each row has a path of its own.
    is_tree = len(distinct) == len(paths) and any(path[:-1] in distinct for path in paths)
    return own < len(named) / 2 and not is_tree


def _refuse_file_paths(table: Table, paths: list[Path], rows: list[LabelRow]) -> None:
    names = {row.entry.name for row in rows}
    has_arrows = _paths.find_separator((str(x.first("path")) for x in rows), known_paths=False)
    if any(paths) and not has_arrows and names.isdisjoint(x for path in paths for x, _ in path):
        header = table.headers("path")[0]
        raise table.error(
            f"the column {header!r} is ambiguous. If it holds the hierarchy, pass "
            f"columns={{'path': {header!r}}}; if not, {{'path': None}}."
        )


def link_outline(table: Table, rows: list[LabelRow]) -> None:
    """Make each row a child of the nearest one above it that is less deep."""
    for at in (at for at, header in table.unused().items() if key(header) in _DEPTHS):
        if "depth" not in table.roles and _is_outline([_depth(row.cells[at]) for row in rows]):
            table.roles["depth"] = [at]
    if "depth" not in table.roles:
        return
    stack: list[tuple[int, int]] = []  # the depth and position of each open row
    parents: list[int | None] = []
    places = defaultdict(set)
    for at, row in enumerate(rows):
        if (depth := _depth(row.first("depth"))) < 0:
            raise table.error("this row's depth is not a whole number", row.number)
        while stack and stack[-1][0] >= depth:
            stack.pop()
        parents.append(stack[-1][1] if stack else None)
        places[row.entry.name].add(parents[-1])
        stack.append((depth, at))
    for at, (row, parent) in enumerate(zip(rows, parents, strict=True)):
        entry = row.entry
        if not entry.id and entry.name:  # its name, or its path where the name is shared
            steps, step = [entry.name], parents[at] if len(places[entry.name]) > 1 else None
            while step is not None and len(steps) < 256:
                steps.append(rows[step].entry.name)
                step = parents[step]
            entry.id = " > ".join(reversed(steps))
        entry.parents += [] if parent is None else [rows[parent].entry.id]


def _depth(cell: object) -> int:
    found = re.fullmatch(r"\s*(\d{1,9})(\.0)?\s*", str(cell))
    return int(found[1]) if found else -1


def _is_outline(depths: list[int]) -> bool:
    """An outline starts at the top and goes down a step at a time. It is not sorted by depth."""
    rank = {depth: at for at, depth in enumerate(sorted(set(depths)))}
    ranks = [rank[depth] for depth in depths]
    if len(rank) < 2 or -1 in rank or ranks[0] != 0:
        return False
    is_sorted = ranks == sorted(ranks) and ranks.index(ranks[-1]) > ranks[-1]
    return not is_sorted and all(below <= above + 1 for above, below in pairwise(ranks))


def warn_if_unread(table: Table, rows: list[LabelRow]) -> None:
    """Say so where a flat list shows signs of a hierarchy that cannot be told for sure."""
    known = {text: x.entry.id for x in rows for text in (x.entry.name, x.entry.id) if text}
    for at, header in table.unused().items():
        pairs = [(x.entry.id, str(x.cells[at]).strip()) for x in rows if not is_blank(x.cells[at])]
        values = [value for _, value in pairs]
        if key(header) in _DEPTHS:
            role = "depth" if len(set(values)) > 1 else ""
        elif sum(known.get(value, id) != id for id, value in pairs) > len(pairs) / 2:
            role = "parent"
        else:
            is_path = key(header) in ("category", "ancestors", *RANKS[2:6], "group", "family")
            role = "path" if is_path or _paths.looks_like_paths(values) else ""
        if role:
            table.warn(
                f"it was read without a hierarchy. If the column {header!r} holds it, pass "
                f"columns={{{role!r}: {header!r}}}"
                + ", with each row below its parent"
                * (role == "depth")
            )
    names = [name for row in rows if isinstance(name := row.first("name"), str)]
    if len(names) / 3 < sum(name.startswith(("  ", "\t")) for name in names) < len(names):
        table.warn("the indentation was not read as a hierarchy; add a column of depths or parents")
