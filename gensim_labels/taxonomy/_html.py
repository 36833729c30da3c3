"""A taxonomy as a notebook shows it: a tree that unfolds on a click, without any script."""

from collections import deque

import numpy as np

from gensim_labels._utils.markup import Markup, card, element, muted
from gensim_labels.taxonomy._index import LabelIndex

# These bound the display, which a notebook saves, to some tens of kilobytes.
MAX_ENTRIES = 400
MAX_SIBLINGS = 30
MAX_LEVELS = 8


def taxonomy_html(index: LabelIndex, summary: str) -> str:
    """Return the top of the hierarchy, without its redundant edges."""
    children = index.direct_children
    roots = np.flatnonzero(index.parents.lengths == 0)

    # Breadth first, so that the entries go to the upper levels.
    unfolded = set()
    room = MAX_ENTRIES
    pending: deque[tuple[int, ...]] = deque((row,) for row in roots[:MAX_SIBLINGS].tolist())
    while pending:
        path = pending.popleft()
        below = children[path[-1]][:MAX_SIBLINGS].tolist()
        if 0 < len(below) <= room and len(path) < MAX_LEVELS:
            room -= len(below)
            unfolded.add(path)
            pending += [(*path, row) for row in below]

    def entry(path: tuple[int, ...]) -> Markup:
        label, below = index.labels[path[-1]], children[path[-1]]
        notes = [] if label.id == label.name else [label.id]
        if len(below):
            notes.append(f"({len(below):,} narrower)")
        text = label.name, " ", muted(" ".join(notes))
        if path not in unfolded:
            return element("div", *text)
        heading = element("summary", *text, attributes='style="display:list-item;cursor:pointer"')
        is_only_root = len(path) == len(roots) == 1
        attributes = "open" if is_only_root else ""
        return element("details", heading, entries(path, below), attributes=attributes)

    def entries(path: tuple[int, ...], rows: np.ndarray) -> Markup:
        shown = [entry((*path, row)) for row in rows[:MAX_SIBLINGS].tolist()]
        if len(rows) > MAX_SIBLINGS:
            shown.append(muted(f"and {len(rows) - MAX_SIBLINGS:,} more"))
        return element("div", *shown, attributes='style="margin-left:1.2em"')

    return card("Taxonomy", summary, entries((), roots))
