"""Hierarchies written as paths, such as `A > B > C`."""

import re
from collections import Counter
from collections.abc import Iterable

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_NESTING, NESTED_TOO_DEEP, problem
from gensim_labels.readers._values import clean, unquoted
from gensim_labels.taxonomy import MAX_DEPTH

Path = tuple[tuple[str, str], ...]  # each step's name, and its id or ""

_ARROWS = (" -> ", " => ", " >> ", " > ", "»", "›", "→", "::", ">")
_OTHERS = (" / ", "|", "\\", "/")  # these count only in a column that is known to hold paths
# Google's product taxonomy has "7 - A > B", and Shopify's "gid://… : A > B".
_WITH_ID = re.compile(r"(\d+) - (.+)|(\S+://\S+) +: (.+)")


def find_separator(texts: Iterable[str], *, known_paths: bool) -> str | None:
    joined = "\n".join(texts).replace("\u00a0", " ")
    return next((mark for mark in _ARROWS + _OTHERS * known_paths if mark in joined), None)


def split(text: str, separator: str | None) -> Path:
    if separator and separator.strip() not in ("", separator):
        steps = re.split(rf"(?<=\s){re.escape(separator.strip())}(?=\s|$)", text)
    else:
        steps = text.split(separator) if separator else [text]
    return without_ids(filter(None, map(str.strip, steps)))


def without_ids(names: Iterable[str]) -> Path:
    return tuple([(name, "") for name in names])


def looks_like_paths(texts: list[str]) -> bool:
    """Tell paths from names such as "Age > 65": paths share their first steps."""
    if (separator := find_separator(texts, known_paths=False)) is None:
        return False
    texts = [re.sub(r"</?\w+/?>", "", text) for text in texts]  # as in "<i>E. coli</i>"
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
    return from_paths(source.name, zip(paths, map(Entry, ids), strict=True))


def kind_of_list(source: Source) -> str:
    """Give "paths" or "terms" if each line is one, and "" for prose or rows of several cells."""
    lines = _meaningful(source.preview().split("\n")[:2000])
    if not lines or any("\t" in line for line in lines):
        return ""
    lines = [found[2] or found[4] if (found := _WITH_ID.fullmatch(x)) else x for x in lines]
    separator = find_separator(lines, known_paths=False)
    paths = {split(line, separator) for line in lines}
    steps_recur = any(path[:-1] in paths for path in paths)
    if looks_like_paths(lines) or all(" > " in line for line in lines):
        has_cells = any(all(mark in line for line in lines) for mark in ",;|")
        return "" if has_cells and not steps_recur else "paths"
    # A term may hold a comma, but not most terms, and it is no sentence.
    odd = [re.search(r"[;|=]|,(?! )|, .*,|\w{3}[.!?]$|^.{150}", line) for line in lines]
    has_commas = all("," in line for line in lines[len(lines) // 4 :])
    are_pairs = all(re.fullmatch(r"\S*[\d_:.]\S* +\S*[\d_:.]\S*", line) for line in lines)
    if all(len(line.split()) == 2 for line in lines):  # "dog animal", "animal thing"
        are_pairs |= not {x.split()[0] for x in lines}.isdisjoint(x.split()[1] for x in lines)
    return "" if has_commas or are_pairs or sum(map(bool, odd)) > len(lines) / 3 else "terms"


def _meaningful(lines: Iterable[str]) -> list[str]:
    return [unquoted(text) for text in map(clean, lines) if text and not text.startswith("# ")]


def from_paths(file: str, rows: Iterable[tuple[Path, Entry]]) -> Vocabulary:
    """Define every step. One without an id gets its name, or its path if the name is shared."""
    nodes: dict[tuple[int, str, str], int] = {}  # by parent and step, so depth costs no more
    stated: dict[int, list[Entry]] = {}
    for path, entry in rows:
        if not 0 < len(path) <= MAX_DEPTH:
            raise problem(file, f"a path is empty, or longer than the limit of {MAX_DEPTH:,} steps")
        node = -1
        for name, id in path:
            node = nodes.setdefault((node, name, id), len(nodes))
        stated.setdefault(node, []).append(entry)
    steps = list(nodes)
    uses = Counter(name for _, name, _ in steps)
    given_ids = {entry.id for entries in stated.values() for entry in entries}
    vocabulary = Vocabulary()
    ids: list[str] = []
    for node, (parent, name, id) in enumerate(steps):
        entries = stated.get(node, [Entry("")])
        id = next((entry.id for entry in entries if entry.id), id)
        if not id:
            id = name if uses[name] == 1 and name not in given_ids else _written(file, steps, node)
        ids.append(id)
        for entry in entries:
            entry.id, entry.name = entry.id or id, entry.name or name
            entry.parents += [ids[parent]] if parent >= 0 else []
            vocabulary.add(entry)
    return vocabulary


def _written(file: str, steps: list[tuple[int, str, str]], node: int) -> str:
    names = []
    while node >= 0:
        node, name, _ = steps[node]
        names.append(name)
        if len(names) > MAX_NESTING:  # such ids grow with the square of the depth
            raise problem(file, f"among labels that share a name, {NESTED_TOO_DEEP}")
    return " > ".join(reversed(names))
