"""A label among its family and its nearest labels, to judge whether it sits in the right place."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels.errors import InputError
from gensim_labels.plots._labels import TaxonomySpace, as_space
from gensim_labels.plots._style import COLOURS, FONT_SIZE, GREY, INK, PLAIN_TEXT, axes, wrapped
from gensim_labels.taxonomy import LabelIndex, Taxonomy

_PRESENT, _BETTER, _NEAREST = COLOURS[1], COLOURS[2], COLOURS[0]
_ROW_HEIGHT = 0.24  # inches
_NAME_WIDTH = 48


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

    A label that is far from its family, and near to another, may be misplaced.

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
    space = as_space(model, taxonomy)
    if not isinstance(space, TaxonomySpace):
        raise InputError("A family is part of a hierarchy, so plain KeyedVectors need taxonomy=")
    topn = checks.integer("topn", topn, high=50)
    index, own = space.taxonomy.index, space.row(label)
    row = index.row[space.id(own)]
    has_vector = np.array([id in space.row_of_id for id in index.ids])
    cosines = np.zeros(len(index))
    vectors = space.vectors[space.rows_of(index.ids)]
    cosines[has_vector] = unit_rows(vectors) @ unit_rows(space.vectors[own])

    def nearest(rows: np.ndarray) -> list[int]:
        rows = rows[(rows != row) & has_vector[rows]]
        return rows[best_first(cosines[rows], topn)].tolist()

    families = [("Now under", parent, _PRESENT) for parent in index.direct_parents[row].tolist()]
    if better_parent is not None:
        families.append(("Proposed:", index.row[space.taxonomy[better_parent].id], _BETTER))
    groups = [
        (
            f"{heading} {_name(index, parent)}",
            parent,
            nearest(index.direct_children[parent]),
            colour,
        )
        for heading, parent, colour in families
    ]
    groups.append(("Nearest labels", None, nearest(np.arange(len(index))), _NEAREST))

    height = sum(len(members) + 1.5 for _, _, members, _ in groups)
    ax = axes(ax, (8.5, _ROW_HEIGHT * height + 1.3))
    names: list[str] = []
    y, places, headings = 0.0, [], {}
    for heading, parent, members, colour in groups:
        headings[len(names)] = colour
        places += (y + np.arange(len(members) + 1)).tolist()
        names += [heading, *(_name(index, member) for member in members)]
        if parent is not None and has_vector[parent]:
            _mark(ax, cosines[parent], y, colour, "D")
        for y_member, member in enumerate(members, 1):
            _mark(ax, cosines[member], y + y_member, colour, "o")
            if parent is None and len(above := index.direct_parents[member]):
                _note(ax, cosines[member], y + y_member, f"under {_name(index, above[0], 30)}")
        y += len(members) + 1.5

    ax.set_yticks(places, names, fontsize=FONT_SIZE, color=INK, **PLAIN_TEXT)
    for place, colour in headings.items():
        ax.get_yticklabels()[place].set(color=colour, fontweight="bold")
    _finish(ax, _name(index, row, 70), height)
    return ax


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
