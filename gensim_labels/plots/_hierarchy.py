"""A part of a hierarchy, drawn from left to right."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from gensim_labels._utils import checks
from gensim_labels.errors import InputError, warn
from gensim_labels.plots._labels import LabelsLike, label_ids
from gensim_labels.plots._style import (
    COLOURS,
    FONT_SIZE,
    INK,
    PLAIN_TEXT,
    SMALLEST_FONT,
    axes,
    pixels_per_point,
    wrapped,
)
from gensim_labels.taxonomy import Taxonomy

_MOST_BOXES = 300
# The layout is in points at the full font size.
_ROW_GAP = 10.0
_COLUMN_GAP = 26.0
_MARGIN = 6.0
_LOOKS = {
    "chosen": {"fc": "#dcebf8", "ec": COLOURS[0]},
    "relative": {"fc": "#f4f4f4", "ec": "#b0b0b0"},
    "omitted": {"fc": "white", "ec": "#b0b0b0", "linestyle": ":"},
}


@dataclass(eq=False)
class _Box:
    text: str
    look: str | None  # None for a stretch of an edge that passes a column
    parents: list["_Box"]
    children: list["_Box"] = field(default_factory=list)  # those that are laid out beside it
    column: int = 0
    width: float = 0.0
    height: float = 0.0
    rows: float = 0.0  # the height of the box with everything laid out beside it
    top: float = 0.0

    @property
    def y(self) -> float:
        return self.top + self.rows / 2


def hierarchy(
    taxonomy: Taxonomy,
    labels: LabelsLike | None = None,
    *,
    depth: int = 1,
    max_children: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw some labels with all their ancestors and some of their descendants.

    Edges that a longer path implies are left out, as in `Taxonomy.transitive_reduction`.

    Parameters
    ----------
    taxonomy : Taxonomy, or a model that has one
        The hierarchy to draw from.
    labels : str or list of str, optional
        Ids, names or synonyms, which are highlighted. By default, the roots.
    depth : int
        The levels to show below them.
    max_children : int
        The children to show of each label, largest branch first. One more box counts the others.
    ax : Axes, optional
        By default the figure is as large as the names need. On smaller axes the names shrink.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gensim_labels import Label
    >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
    >>> [text.get_text() for text in hierarchy(pets, "dog").texts]
    ['dog', 'animal']
    """
    taxonomy = getattr(taxonomy, "taxonomy", taxonomy)
    if not isinstance(taxonomy, Taxonomy):
        raise InputError(f"Expected a Taxonomy or a model, not {type(taxonomy).__name__}")
    taxonomy = taxonomy.transitive_reduction()
    depth = checks.integer("depth", depth, low=0)
    max_children = checks.integer("max_children", max_children)
    if labels is None:
        chosen = _largest(taxonomy, taxonomy.roots)[:max_children]
    else:
        chosen = label_ids(taxonomy, labels)
    if not chosen:
        raise InputError("There are no labels to draw")
    boxes = _boxes(taxonomy, _shown(taxonomy, chosen, depth, max_children), chosen)
    if labels is None and len(taxonomy.roots) > len(chosen):
        boxes.append(_Box(f"{len(taxonomy.roots) - len(chosen):,} more", "omitted", []))
    boxes += _waypoints(boxes)
    lefts, height = _lay_out(boxes)
    size = np.array([lefts[-1] - _COLUMN_GAP + 2 * _MARGIN, height])

    ax = axes(ax, (size[0] / 72 + 0.2, size[1] / 72 + 0.5))
    ax.set(xlim=(-_MARGIN, size[0] - _MARGIN), ylim=(height, 0))
    ax.set_axis_off()
    for box in boxes:
        for parent in box.parents:
            ax.add_artist(_edge(parent, box, lefts))
    texts = [_write(ax, box, box.look, lefts[box.column]) for box in boxes if box.look]
    ax.add_artist(_Fit(ax, texts, size))
    return ax


def _largest(taxonomy: Taxonomy, ids: list[str]) -> list[str]:
    return sorted(ids, key=lambda id: (-len(taxonomy.descendants(id)), taxonomy[id].name))


def _shown(taxonomy: Taxonomy, chosen: list[str], depth: int, most: int) -> dict[str, bool]:
    """Return the ids to draw, and for each whether its children were asked for."""
    above = sorted(set().union(*map(taxonomy.ancestors, chosen)))
    shown = dict.fromkeys(chosen + above, False)
    level = chosen
    while level and depth and len(shown) <= _MOST_BOXES:
        shown.update(dict.fromkeys(level, True))
        below = [x for id in level for x in _largest(taxonomy, taxonomy.children(id))[:most]]
        for id in below:
            shown.setdefault(id, False)
        level = [id for id in dict.fromkeys(below) if not shown[id]]
        depth -= 1
    if len(shown) > _MOST_BOXES:
        raise InputError(
            f"That is more than {_MOST_BOXES} labels, too many to read. Choose fewer, or lower "
            "depth or max_children."
        )
    return shown


def _boxes(taxonomy: Taxonomy, shown: dict[str, bool], chosen: list[str]) -> list[_Box]:
    boxes = {
        id: _Box(wrapped(taxonomy.index.names[id]), "chosen" if id in chosen else "relative", [])
        for id in shown
    }
    omitted = []
    for id, box in boxes.items():
        box.parents = [boxes[parent] for parent in taxonomy[id].parents if parent in boxes]
        others = set(taxonomy.children(id)) - shown.keys()
        if shown[id] and others:
            omitted.append(_Box(f"{len(others):,} more", "omitted", [box]))
    index = taxonomy.index
    parents_first = [index.ids[row] for row in index.order]
    for box in (boxes[id] for id in parents_first if id in boxes):
        box.column = max((parent.column + 1 for parent in box.parents), default=0)
    for box in omitted:
        box.column = box.parents[0].column + 1
    return [*boxes.values(), *omitted]


def _waypoints(boxes: list[_Box]) -> list[_Box]:
    """Give an edge a row of its own in each column that it passes, so it runs behind no name."""
    added = []
    for box in boxes:
        box.parents.sort(key=lambda parent: -parent.column)
        for n, parent in enumerate(box.parents):
            for column in range(parent.column + 1, box.column):
                box.parents[n] = _Box("", None, [box.parents[n]], column=column)
                added.append(box.parents[n])
    return added


def _lay_out(boxes: list[_Box]) -> tuple[np.ndarray, float]:
    """Put each box beside its first parent. Return the columns' left edges, and the height."""
    ruler = Figure(dpi=288)
    FigureCanvasAgg(ruler)
    page = _Box("", None, [])
    widths = np.zeros(max(box.column for box in boxes) + 1)
    for box in boxes:
        text = ruler.text(0, 0, box.text, fontsize=FONT_SIZE, **PLAIN_TEXT)
        box.width, box.height = np.array(text.get_window_extent().size) * 72 / ruler.dpi
        widths[box.column] = max(widths[box.column], box.width)
        beside = box.parents[0] if box.parents else page
        beside.children.append(box)
    downwards = [page, *sorted(boxes, key=lambda box: box.column)]
    for box in reversed(downwards):
        box.rows = max(box.height + _ROW_GAP, sum(child.rows for child in box.children))
    _stack(downwards)
    _untangle(downwards)
    _stack(downwards)
    return np.append(0, np.cumsum(widths + _COLUMN_GAP)), page.rows


def _stack(downwards: list[_Box]) -> None:
    """Centre each box's children beside it, one above the other."""
    for box in downwards:
        top = box.y - sum(child.rows for child in box.children) / 2
        for child in box.children:
            child.top = top
            top += child.rows


def _untangle(downwards: list[_Box]) -> None:
    """Move each branch to the side of its siblings towards which its further edges lead."""
    pull = dict.fromkeys(downwards, 0.0)
    for box in reversed(downwards):
        for parent in box.parents[1:]:
            pull[parent] += box.y - parent.y
        pull[box] += sum(pull[child] for child in box.children)
    for box in downwards[1:]:
        box.children.sort(key=lambda child: (child.look == "omitted", np.sign(round(pull[child]))))


def _edge(parent: _Box, child: _Box, lefts: np.ndarray) -> PathPatch:
    """Run from behind the parent's box to the end of its column, then curve to the child."""
    start, end = lefts[parent.column + 1] - _COLUMN_GAP + 3, lefts[child.column] - 3
    middle = (start + end) / 2
    path = Path(
        [
            *[(x, parent.y) for x in (lefts[parent.column], start, middle)],
            *[(x, child.y) for x in (middle, end, lefts[child.column])],
        ],
        [Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO],
    )
    return PathPatch(path, fill=False, edgecolor="#8a8a8a", linewidth=0.8)


def _write(ax: Axes, box: _Box, look: str, x: float) -> Text:
    plate: dict[str, Any] = {"boxstyle": "round,pad=0.3", "linewidth": 0.8, **_LOOKS[look]}
    return ax.text(
        x, box.y, box.text, color=INK, va="center", bbox=plate, in_layout=False, **PLAIN_TEXT
    )


class _Fit(Artist):
    """Shrinks the names, just before they are drawn, when the axes are smaller than the layout."""

    zorder = -np.inf

    def __init__(self, ax: Axes, texts: list[Text], size: np.ndarray) -> None:
        super().__init__()
        self._ax = ax
        self._texts = texts
        self._size = size
        self._warned = False
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        pixels_per_unit = np.abs(np.divide(self._ax.bbox.size, self._ax.viewLim.size))
        room = pixels_per_unit / pixels_per_point(renderer)
        font_size = FONT_SIZE * min(1.0, *room)
        for text in self._texts:
            text.set_fontsize(max(font_size, 1.0))
        if font_size < SMALLEST_FONT and not self._warned:
            self._warned = True
            width, height = self._size / 72
            warn(
                f"The names are too small to read. This hierarchy needs axes of {width:.1f} by "
                f"{height:.1f} inches."
            )
