"""Hierarchies written as paths, such as `A > B > C`."""

import re
from collections import Counter
from collections.abc import Iterable

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_NESTING, NESTED_TOO_DEEP
from gensim_labels.readers._problems import problem
from gensim_labels.readers._values import clean
from gensim_labels.taxonomy import MAX_DEPTH

Path = tuple[str, ...]

_ARROWS = (" -> ", " => ", " >> ", " > ", "»", "›", "→", "::", ">")
_OTHERS = (" / ", "|", "\\", "/")  # these count only in a column that is known to hold paths
# Google's product taxonomy has "7 - A > B", and Shopify's "gid://… : A > B".
_WITH_ID = re.compile(r"(\d+) - (.+)|(\S+://\S+) +: (.+)")


def find_separator(texts: Iterable[str], *, known_paths: bool) -> str | None:
    joined = "\n".join(texts).replace("\u00a0", " ")
    return next((mark for mark in _ARROWS + _OTHERS * known_paths if mark in joined), None)


def split(text: str, separator: str | None) -> Path:
    if separator is None:
        return (text,) if text else ()
    if separator.strip() and separator != separator.strip():
        steps = re.split(rf"(?<=\s){re.escape(separator.strip())}(?=\s|$)", text)
    else:
        steps = text.split(separator)
    return tuple(filter(None, map(str.strip, steps)))


def looks_like_paths(texts: list[str]) -> bool:
    """Tell paths from names such as "Age > 65": paths share their first steps."""
    separator = find_separator(texts, known_paths=False)
    paths = [split(text, separator) for text in texts if text]
    firsts = Counter(path[0] for path in paths if path)
    long = [path for path in paths if len(path) > 1]
    shared = sum(firsts[path[0]] > 1 or len(path) > 2 for path in long)
    return bool(long) and len(long) >= len(paths) / 3 and shared >= len(long) / 2


def read(source: Source) -> Vocabulary:
    lines = _meaningful(line for _, line in source.lines())
    numbered = [found for line in lines if (found := _WITH_ID.fullmatch(line))]
    ids = [found[1] or found[3] for found in numbered]
    if len(set(ids)) == len(lines):
        lines = [found[2] or found[4] for found in numbered]
    else:
        ids = [""] * len(lines)
    separator = source.options.separator or find_separator(lines, known_paths=True)
    paths = (split(line, separator) for line in lines)
    return from_paths(source.path, zip(paths, map(Entry, ids), strict=True))


def is_list_of_paths(source: Source) -> bool:
    """Tell whether each line is one path, and not a row with other cells beside it."""
    lines = _meaningful(source.preview().split("\n")[:2000])
    if not lines:
        return False
    lines = [found[2] or found[4] if (found := _WITH_ID.fullmatch(x)) else x for x in lines]
    has_cells = any("\t" in line for line in lines) or any(
        all(mark in line for line in lines) and not _steps_recur(lines) for mark in ",;|"
    )
    return not has_cells and (looks_like_paths(lines) or all(" > " in line for line in lines))


def _steps_recur(lines: list[str]) -> bool:
    separator = find_separator(lines, known_paths=False)
    paths = {split(line, separator) for line in lines}
    return any(path[:-1] in paths for path in paths)


def _meaningful(lines: Iterable[str]) -> list[str]:
    texts = [text for text in map(clean, lines) if text and not text.startswith("# ")]
    # A spreadsheet that saves one column puts quotation marks round the lines with commas.
    return [t[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*+"', t) else t for t in texts]


def from_paths(file: str, rows: Iterable[tuple[Path, Entry]]) -> Vocabulary:
    """Define every step. One without an id gets its name, or its path if the name is shared."""
    nodes: dict[tuple[int, str], int] = {}  # from (parent, name), so deep paths cost no more
    stated: dict[int, list[Entry]] = {}
    for path, entry in rows:
        if not 0 < len(path) <= MAX_DEPTH:
            raise problem(file, f"a path is empty, or longer than the limit of {MAX_DEPTH:,} steps")
        node = -1
        for step in path:
            node = nodes.setdefault((node, step), len(nodes))
        stated.setdefault(node, []).append(entry)
    steps = list(nodes)
    uses = Counter(name for _, name in steps)
    given_ids = {entry.id for entries in stated.values() for entry in entries}
    vocabulary = Vocabulary()
    ids: list[str] = []
    for node, (parent, name) in enumerate(steps):
        entries = stated.get(node, [Entry("")])
        id = next((entry.id for entry in entries if entry.id), "")
        if not id:
            id = name if uses[name] == 1 and name not in given_ids else _written(file, steps, node)
        ids.append(id)
        for entry in entries:
            entry.id, entry.name = entry.id or id, entry.name or name
            entry.parents += [ids[parent]] if parent >= 0 else []
            vocabulary.add(entry)
    return vocabulary


def _written(file: str, steps: list[tuple[int, str]], node: int) -> str:
    names = []
    while node >= 0:
        node, name = steps[node]
        names.append(name)
        if len(names) > MAX_NESTING:  # such ids grow with the square of the depth
            raise problem(file, f"among labels that share a name, {NESTED_TOO_DEEP}")
    return " > ".join(reversed(names))
