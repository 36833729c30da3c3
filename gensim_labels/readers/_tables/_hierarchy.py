"""Hierarchies that a table states by position: paths, a column for each level, or depths."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, repeat

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import NESTING
from gensim_labels.readers._tables._content import is_code
from gensim_labels.readers._tables._label_headers import id_column, is_depth
from gensim_labels.readers._tables._label_rows import LabelRow
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._tables._schema import key
from gensim_labels.readers._values import as_id, as_list, as_text, clean, is_blank, unquoted
from gensim_labels.taxonomy import MAX_DEPTH

Path = tuple[tuple[str, str], ...]  # each step's name, and its id or ""
Step = tuple[int, str, str]  # the position of its parent or -1, its name, and its id or ""

_GROUPS = {"category", "ancestors", "segment", "section", "chapter", "division", "group", "family"}
_ARROWS = (" -> ", " => ", " >> ", " > ", "»", "›", "→", "::", ">")
_OTHERS = (" / ", "|", "\\", "/")  # these count only in a column that is known to hold paths
# Google's product taxonomy has "7 - A > B", and Shopify's "gid://… : A > B".
_WITH_ID = re.compile(r"(\d+(?= - )|\S+://\S+(?= +: )) +[-:] (.+)")


def _find_separator(texts: Iterable[str], *, known_paths: bool) -> str | None:
    joined = "\n".join(texts).replace("\u00a0", " ")
    return next((mark for mark in _ARROWS + _OTHERS * known_paths if mark in joined), None)


def _split(text: str, separator: str | None) -> Path:
    most = 2 * MAX_DEPTH  # enough to see that a path is too long
    if separator and separator.strip() not in ("", separator):
        mark = re.escape(separator.strip())
        steps = re.split(rf"{mark}(?<=\s{mark})(?!\S)", text, maxsplit=most)
    else:
        steps = text.split(separator, most) if separator else [text]
    return _without_ids(filter(None, map(str.strip, steps)))


def _without_ids(names: Iterable[str]) -> Path:
    return tuple([(name, "") for name in names])


def _looks_like_paths(texts: list[str]) -> bool:
    """Tell paths from names such as "Age > 65": paths share their first steps."""
    separator = _find_separator(texts, known_paths=False)
    if separator is None:
        return False
    texts = [re.sub(r"</?\w+/?>", "", text) for text in texts]  # as in "<i>E. coli</i>"
    paths = [_split(text, separator) for text in texts if text]
    firsts = Counter(path[0] for path in paths if path)
    long = [path for path in paths if len(path) > 1]
    shared = sum(firsts[path[0]] > 1 or len(path) > 2 for path in long)
    return bool(long) and len(long) >= len(paths) / 3 and shared >= len(long) / 2


def read_paths(source: Source) -> Vocabulary:
    lines = _meaningful(line for _, line in source.lines())
    by_id = {found[1]: found[2] for found in map(_WITH_ID.fullmatch, lines) if found}
    rows = by_id.items() if len(by_id) == len(lines) else [("", line) for line in lines]
    mark = source.options.separator or _find_separator((x for _, x in rows), known_paths=True)
    return _define(source, ((_split(text, mark), Entry(id)) for id, text in rows), Vocabulary())


def kind_of_list(source: Source) -> str:
    """Return "paths" or "terms" if each line is one, and "" for prose or rows of several cells."""
    lines = _meaningful(source.preview().split("\n")[:2000])
    if not lines or any("\t" in line for line in lines):
        return ""
    lines = list(map(_without_id, lines))
    if _looks_like_paths(lines) or all(" > " in line for line in lines):
        if not any(all(mark in line for line in lines) for mark in ",;|"):
            return "paths"
        paths = set(map(_split, lines, repeat(_find_separator(lines, known_paths=False))))
        return "paths" if any(path[:-1] in paths for path in paths) else ""
    # A term may hold a comma, but not most terms, and it is no sentence.
    odd = [re.search(r"[;|=]|,(?! )|, .*,|\w{3}[.!?]$|^.{150}", line) for line in lines]
    has_commas = all("," in line for line in lines[len(lines) // 4 :])
    are_pairs = all(re.fullmatch(r"\S*[\d_:.]\S* +\S*[\d_:.]\S*", line) for line in lines)
    if all(len(line.split()) == 2 for line in lines):  # "dog animal", "animal thing"
        are_pairs |= not {x.split()[0] for x in lines}.isdisjoint(x.split()[1] for x in lines)
    return "" if has_commas or are_pairs or sum(map(bool, odd)) > len(lines) / 3 else "terms"


def _without_id(line: str) -> str:
    found = _WITH_ID.fullmatch(line)
    return found[2] if found else line


def _meaningful(lines: Iterable[str]) -> list[str]:
    return [unquoted(text) for text in map(clean, lines) if text and not text.startswith("# ")]


def _define(source: Source, rows: Iterable[tuple[Path, Entry]], into: Vocabulary) -> Vocabulary:
    """Define every step. A row's entry is that of its path's last step."""
    places: dict[Step, int] = {}
    stated: dict[int, list[Entry]] = {}
    for path, entry in rows:
        if not 0 < len(path) <= MAX_DEPTH:
            raise source.error(f"a path is empty, or longer than the limit of {MAX_DEPTH:,} steps")
        at = -1
        for name, id in path:
            at = places.setdefault((at, name, id), len(places))
        stated.setdefault(at, []).append(entry)
    steps = [
        (parent, name, next((x.id for x in stated.get(at, ()) if x.id), id))
        for (parent, name, id), at in places.items()
    ]
    ids = _step_ids(source, steps)
    for at, (parent, name, _) in enumerate(steps):
        for entry in stated.get(at, [Entry("")]):
            entry.id, entry.name = entry.id or ids[at], entry.name or name
            entry.parents += [ids[parent]] if parent >= 0 else []
            into.add(entry)
    return into


def _step_ids(source: Source, steps: list[Step]) -> list[str]:
    """Give a step without an id its name, or its path where another step has that name or id."""
    uses = Counter(text for _, name, id in set(steps) for text in {name, id})
    ids = []
    for parent, name, id in steps:
        names = [id or name]
        while name and not id and uses[name] > 1 and parent >= 0:
            parent, above, _ = steps[parent]
            names.append(above)
            source.check(len(names), NESTING)  # such ids grow with the square of the depth
        ids.append(" > ".join(reversed(names)))
    return ids


def from_paths(table: Table, rows: list[LabelRow]) -> Vocabulary | None:
    """Return None for a table without paths or levels."""
    is_levels = "level" in table.roles
    paths = _level_paths(table, rows) if is_levels else _written_paths(table, rows)
    if not paths:
        return None
    if _stop_at_parents(paths, rows):
        if table.source.options.columns is None and "path" in table.roles and not is_levels:
            _refuse_file_paths(table, paths, rows)
        own_steps = [((row.name, ""),) if row.name else () for row in rows]
        paths = [path + step for path, step in zip(paths, own_steps, strict=True)]
    vocabulary, live = Vocabulary(), []
    for path, row in zip(paths, rows, strict=True):
        if not path and not row.name:
            raise table.source.error("this row has no path", row.number)
        if not (row.id and row.retire(vocabulary)):
            live.append((path or ((row.name, ""),), row))
    return _define(table.source, live, vocabulary)


def _written_paths(table: Table, rows: list[LabelRow]) -> list[Path]:
    names = [row.name for row in rows]
    if "path" in table.roles:
        cells = [row.first("path") for row in rows]
    elif not table.is_annif and _looks_like_paths(names):
        cells = names
        for row in rows:
            row.name = ""
    else:
        return []
    texts = [as_text(cell) if isinstance(cell, str) else "" for cell in cells]
    dotted = any(text.endswith(f".{row.id}") for text, row in zip(texts, rows, strict=True))
    separator = table.source.options.separator or _find_separator(texts, known_paths=True)
    separator = separator or ("." if dotted else None)
    return [
        _split(text, separator) if text else _without_ids(as_list(cell))
        for cell, text in zip(cells, texts, strict=True)
    ]


def _level_paths(table: Table, rows: list[LabelRow]) -> list[Path]:
    places = {key(name): at for at, name in enumerate(table.header)}
    id_columns = [id_column(places, key(name)) for name in table.headers("level")]
    if not set(table.roles.get("id", ())).isdisjoint(id_columns):
        for row in rows:  # "category_id" is the id of that level, not of the row
            row.id = ""
    table.helpers["level ids"] = [at for at in id_columns if at is not None]
    paths = list(_level_steps(rows, id_columns))
    names = {(id, name) for path in paths for name, id in path if id}
    if len(names) > len(dict(names)):
        table.source.warn("the levels' ids were left out, as different labels share them")
        return [_without_ids(name for name, _ in path) for path in paths]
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
        is_root = not row.name or row.name in tops
        indent = next((at for at, name in enumerate(names) if name), 0 if is_root else len(names))
        above = above[:indent] + list(zip(names, ids, strict=True))[indent:]
        yield tuple(step for step in above if step[0])


def _stop_at_parents(paths: list[Path], rows: list[LabelRow]) -> bool:
    """Tell whether the paths lead only to each label's parent, and not to the label itself."""
    named = [(path, row) for path, row in zip(paths, rows, strict=True) if row.name]
    own = sum(bool(path) and key(path[-1][0]) in (key(x.name), key(x.id)) for path, x in named)
    distinct = set(filter(None, paths))
    # Steps may be slugs or codes that match no name, but then each row has a path of its own.
    if own >= len(named) / 2 or len(distinct) < len(paths):
        return own < len(named) / 2
    is_tree = any(path[:-1] in distinct for path in paths)
    ends_in_id = not any(row.id for row in rows) and all(is_code(x[-1][0]) for x in paths)
    return not (is_tree or ends_in_id)


def _refuse_file_paths(table: Table, paths: list[Path], rows: list[LabelRow]) -> None:
    names = {row.name for row in rows}
    has_arrows = _find_separator((str(x.first("path")) for x in rows), known_paths=False)
    if any(paths) and not has_arrows and names.isdisjoint(x for path in paths for x, _ in path):
        header = table.headers("path")[0]
        named, none = {"path": header}, {"path": None}
        raise table.source.error(
            f"the column {header!r} is ambiguous. If it holds the hierarchy, pass "
            f"columns={named}; if not, columns={none}.",
            option="columns",
            values=[named, none],
        )


def link_outline(table: Table, rows: list[LabelRow]) -> None:
    """Make each row a child of the nearest one above it that is less deep."""
    for at in (at for at, header in table.unused().items() if is_depth(header)):
        if "depth" not in table.roles and _is_outline([_depth(row.cells[at]) for row in rows]):
            table.roles["depth"] = [at]
    if "depth" not in table.roles:
        return
    stack, steps = [(-1, -1)], []  # the stack has the depth and position of each open row
    for at, row in enumerate(rows):
        depth = _depth(row.first("depth"))
        if depth < 0:
            raise table.source.error("this row's depth is not a whole number", row.number)
        while stack[-1][0] >= depth:
            stack.pop()
        steps.append((stack[-1][1], row.name, row.id))
        stack.append((depth, at))
    ids = _step_ids(table.source, steps)
    for row, id, (parent, _, _) in zip(rows, ids, steps, strict=True):
        row.id = id
        row.parents += [ids[parent]] if parent >= 0 else []


def _depth(cell: object) -> int:
    found = re.fullmatch(r"\s*(?:[^\W\d]+\s*)?(\d{1,9})(\.0)?\s*", str(cell))  # also "Tier 2"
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
    known = {text: x.id for x in rows for text in (x.name, x.id) if text}
    for at, header in islice(table.unused().items(), 1000):
        pairs = [(x.id, str(x.cells[at]).strip()) for x in rows if not is_blank(x.cells[at])]
        values = [value for _, value in pairs]
        if is_depth(header):
            role = "depth" if len(set(values)) > 1 else ""
        elif sum(known.get(value, id) != id for id, value in pairs) > len(pairs) / 2:
            role = "parent"
        else:
            role = "path" if key(header) in _GROUPS or _looks_like_paths(values) else ""
        if role:
            order = ", with each row below its parent" if role == "depth" else ""
            named = {role: header}
            advice = f"If the column {header!r} holds it, pass columns={named}{order}"
            cause = f"it was read without a hierarchy. {advice}"
            table.source.warn(cause, option="columns", values=[named])
    cells = (row.first("name") for row in rows)
    names = [cell for cell in cells if isinstance(cell, str)]
    indented = sum(name.startswith(("  ", "\t")) for name in names)
    if len(names) / 3 < indented < len(names):
        table.source.warn("indentation is no hierarchy here; add a column of depths or parents")
