"""A label among its family and its nearest labels, to judge whether it sits in the right place."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels.errors import InputError
from gensim_labels.plots._labels import TaxonomyVectors, vectors_to_plot
from gensim_labels.plots._style import COLOURS, FONT_SIZE, GREY, INK, PLAIN_TEXT, axes, wrapped
from gensim_labels.taxonomy import LabelIndex, Taxonomy

_PRESENT, _BETTER, _NEAREST = COLOURS[1], COLOURS[2], COLOURS[0]
_ROW_HEIGHT = 0.24  # inches
_NAME_WIDTH = 48


class _Group(NamedTuple):
    """A heading and the labels under it. Labels are rows of the taxonomy's index."""

    heading: str
    parent: int | None
    members: list[int]
    colour: str

    @property
    def height(self) -> float:
        return len(self.members) + 1.5  # the heading, and half a row of space


def label_family(
    model: Any,
    label: str,
    better_parent: str | None = None,
    *,
    taxonomy: Taxonomy | None = None,
    topn: int = 6,
    ax: Axes | None = None,
) -> Axes:
    """Draw how near a label is to its parents and siblings, and to the labels nearest to it.

    A label that is far from its family, and near to another, may be misplaced. Labels that no
    document uses are left out if others are used, since their vectors only echo the vocabulary.

    Parameters
    ----------
    model : Label2Vec, AiTextML, Tagger or KeyedVectors
        Vectors that were taught the hierarchy agree with it, so take a `Label2Vec` with
        `hierarchy_weight=0`.
    label : str
        An id, name or synonym.
    better_parent : str, optional
        Also draw this label and its children, such as the one that `audit.misplaced` proposes.
    taxonomy : Taxonomy, optional
        The hierarchy, which plain `KeyedVectors` need.
    topn : int
        The most labels to show under each parent, and of the nearest.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gensim_labels import Label, Label2Vec
    >>> drinks = [Label("drink"), Label("tea", parents="drink"), Label("beer", parents="drink")]
    >>> ax = label_family(Label2Vec(Taxonomy(drinks)), "tea")
    >>> [text.get_text() for text in ax.get_yticklabels()][:2]
    ['Now under drink', 'beer']
    """
    plotted = vectors_to_plot(model, taxonomy)
    if not isinstance(plotted, TaxonomyVectors):
        raise InputError("A family is part of a hierarchy, so plain KeyedVectors need taxonomy=")
    topn = checks.integer("topn", topn, high=50)
    index = plotted.taxonomy.index
    own_row = plotted.row(label)
    row = index.row[plotted.id(own_row)]
    cosines = _cosines_to(plotted, own_row)

    def nearest(rows: np.ndarray) -> list[int]:
        rows = rows[(rows != row) & ~np.isnan(cosines[rows])]
        return rows[best_first(cosines[rows], topn)].tolist()

    def family(prefix: str, parent: int, colour: str) -> _Group:
        children = nearest(index.direct_children[parent])
        return _Group(f"{prefix} {_name(index, parent)}", parent, children, colour)

    groups = [family("Now under", parent, _PRESENT) for parent in index.direct_parents[row]]
    if better_parent is not None:
        proposed = index.row[plotted.taxonomy[better_parent].id]
        groups.append(family("Proposed:", proposed, _BETTER))
    groups.append(_Group("Nearest labels", None, nearest(np.arange(len(index))), _NEAREST))

    height = sum(group.height for group in groups)
    ax = axes(ax, (8.5, _ROW_HEIGHT * height + 1.3))
    _draw_groups(ax, groups, cosines, index)
    _finish(ax, _name(index, row, 70), height)
    return ax


def _cosines_to(plotted: TaxonomyVectors, row: int) -> np.ndarray:
    """Return each label's cosine to the vector in `row`, or NaN for a label that is not drawn."""
    ids = plotted.taxonomy.index.ids
    rows = plotted.rows_of(ids)
    found = unit_rows(plotted.vectors[rows]) @ unit_rows(plotted.vectors[row])
    if plotted.counts is not None and plotted.counts.any():
        found[plotted.counts[rows] == 0] = np.nan
    has_vector = np.array([id in plotted.row_of_id for id in ids])
    cosines = np.full(len(ids), np.nan)
    cosines[has_vector] = found
    return cosines


def _draw_groups(ax: Axes, groups: list[_Group], cosines: np.ndarray, index: LabelIndex) -> None:
    names: dict[float, str] = {}  # by height
    heading_colours: dict[float, str] = {}
    top = 0.0
    for group in groups:
        names[top] = group.heading
        heading_colours[top] = group.colour
        if group.parent is not None and not np.isnan(cosines[group.parent]):
            _mark(ax, cosines[group.parent], top, group.colour, "D")
        for place, member in enumerate(group.members, 1):
            y = top + place
            names[y] = _name(index, member)
            _mark(ax, cosines[member], y, group.colour, "o")
            parents = index.direct_parents[member]
            if group.parent is None and len(parents):
                _note(ax, cosines[member], y, f"under {_name(index, parents[0], 30)}")
        top += group.height

    ax.set_yticks(list(names), list(names.values()), fontsize=FONT_SIZE, color=INK, **PLAIN_TEXT)
    for y, tick in zip(names, ax.get_yticklabels(), strict=True):
        if y in heading_colours:
            tick.set(color=heading_colours[y], fontweight="bold")


def _name(index: LabelIndex, row: int, width: int = _NAME_WIDTH) -> str:
    first, _, rest = wrapped(index.names[index.ids[row]], width).partition("\n")
    return f"{first}…" if rest else first


def _mark(ax: Axes, cosine: float, y: float, colour: str, marker: str) -> None:
    ax.plot([0, cosine], [y, y], color=colour, linewidth=1, marker=marker, markevery=[1])


def _note(ax: Axes, cosine: float, y: float, text: str) -> None:
    ax.annotate(
        text,
        (max(cosine, 0), y),
        (7, 0),
        textcoords="offset points",
        va="center",
        fontsize=FONT_SIZE - 1,
        color="#666666",
        **PLAIN_TEXT,
    )


def _finish(ax: Axes, name: str, height: float) -> None:
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xlim=(min(ax.get_xlim()[0], 0), 1.03), ylim=(height - 0.8, -0.8))
    ax.set_title(name, loc="left", **PLAIN_TEXT)
    ax.set_xlabel("cosine to this label")
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    kinds = {"the parent itself": "D", "another label": "o"}
    handles = [Line2D([], [], color=INK, marker=marker, linestyle="") for marker in kinds.values()]
    ax.legend(handles, list(kinds), loc="best", fontsize=FONT_SIZE - 1, frameon=False)
