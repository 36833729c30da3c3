"""Label vectors in two dimensions."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from gensim_labels._base.queries import Within
from gensim_labels._utils import checks
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.tsne import tsne
from gensim_labels.errors import InputError
from gensim_labels.plots._labels import CategoriesLike, LabelsLike, PlainVectors, vectors_to_plot
from gensim_labels.plots._names import NameLayer
from gensim_labels.plots._style import COLOURS, FONT_SIZE, GREY, INK, PLAIN_TEXT, axes, wrapped
from gensim_labels.taxonomy import Taxonomy

_MOST_NAMES = 200
_NAMED_WITHOUT_CATEGORIES = 30


def label_map(
    model: Any,
    labels: LabelsLike | None = None,
    *,
    taxonomy: Taxonomy | None = None,
    within: Within = None,
    topn: int = 3000,
    categories: CategoriesLike = None,
    names: LabelsLike | None = None,
    legend: bool = True,
    seed: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """Map labels with t-SNE, coloured by top category or by clusters of your own.

    A label is grey if it is in several categories, or in none of the 20 largest.

    Parameters
    ----------
    model : Label2Vec, AiTextML, Tagger or KeyedVectors
        The vectors to map.
    labels : list of str, optional
        The labels to map. By default, the `topn` most used ones `within` the given branches.
    taxonomy : Taxonomy, optional
        Gives plain `KeyedVectors` their names and branches. Keys that are no label are left out.
    within : str or list of str, optional
        Keep to these branches; see `Taxonomy.branch`.
    topn : int
        The most labels to map, unless `labels` lists them.
    categories : list of str or dict, optional
        The branches to colour by, or your own clusters as `{label: cluster}` or
        `{cluster: [labels]}`. By default MeSH's top categories, or else the roots, with any root
        that holds over half of the labels replaced by its children.
    names : list of str, optional
        Labels to mark and name. A map without categories names its 30 most used labels.
    legend : bool
        Name the categories to the right of the axes. Maps of the same labels share their colours.
    seed : int
        For t-SNE, and for choosing among equally used labels.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> vectors = Label2Vec([["tea", "cup"], ["beer", "glass"]]).lv
    >>> ax = label_map(vectors, categories={"hot": ["tea", "cup"], "cold": ["beer", "glass"]})
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['cold', 'hot']
    """
    plotted = vectors_to_plot(model, taxonomy)
    seed = checks.integer("seed", seed, low=0, high=2**32 - 1)
    if labels is None:
        rows = _most_used(plotted, within, checks.integer("topn", topn), seed)
    elif within is None:
        rows = plotted.rows(labels)
    else:
        raise InputError("Give labels or within, not both")
    named = [] if names is None else plotted.rows(names)
    rows = list(dict.fromkeys(rows + named))
    if len(rows) < 4:
        raise InputError(f"A map needs 4 labels or more, not {len(rows)}; try label_pca")
    groups = _sole_members(plotted.categories(rows, categories))
    if names is None and not groups:
        named = rows[:_NAMED_WITHOUT_CATEGORIES]
    _check_names(named)
    points = tsne(_directions(plotted, rows), seed, plotted.workers)
    places = dict(zip(rows, points, strict=True))

    ax = axes(ax, (9.0, 6.0))
    dot_size = float(np.clip(24_000 / len(places), 2, 36))
    handles = _draw_categories(ax, places, groups, dot_size)
    if legend and groups:
        _add_legend(ax, handles)
    if named:
        marks = np.array([places[row] for row in named])
        ax.scatter(marks[:, 0], marks[:, 1], s=26, facecolors="none", edgecolors=INK, zorder=3)
    for row in named:
        NameLayer.of(ax).add(plotted.name(row), places[row])
    ax.set_axis_off()
    return ax


def label_pca(
    model: Any,
    labels: LabelsLike = (),
    *,
    taxonomy: Taxonomy | None = None,
    arrows: Iterable[tuple[str, str]] = (),
    categories: CategoriesLike = None,
    ax: Axes | None = None,
) -> Axes:
    """Show a few labels by name on their first two principal components.

    Vectors are scaled to length 1 first, as for `analogy`, and both axes have one scale. So
    where an analogy holds, its arrows are parallel and equally long.

    Parameters
    ----------
    model : Label2Vec, AiTextML, Tagger or KeyedVectors
        The vectors to show.
    labels : list of str
        Ids, names or synonyms.
    taxonomy : Taxonomy, optional
        Gives plain `KeyedVectors` their names and branches.
    arrows : list of (str, str)
        Pairs of labels to join. They need not be among `labels`. Tails are blue, heads orange.
    categories : list of str or dict, optional
        Colour by these branches or clusters instead, as in `label_map`.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]])
    >>> ax = label_pca(model, arrows=[("tea", "cup"), ("beer", "glass")])
    >>> [text.get_text() for text in ax.texts]
    ['tea', 'cup', 'beer', 'glass']
    """
    plotted = vectors_to_plot(model, taxonomy)
    pairs = [[plotted.row(label) for label in _pair(arrow)] for arrow in arrows]
    rows = list(dict.fromkeys(plotted.rows(labels) + [row for pair in pairs for row in pair]))
    if len(rows) < 2:
        raise InputError(f"Give at least 2 different labels, not {len(rows)}")
    _check_names(rows)
    groups = {} if categories is None else _sole_members(plotted.categories(rows, categories))
    points, shares = _pca(_directions(plotted, rows))
    places = dict(zip(rows, points, strict=True))

    ax = axes(ax, (6.0, 4.5) if len(rows) <= 15 else (10.0, 7.5))
    names = NameLayer.of(ax)
    if groups:
        _add_legend(ax, _draw_categories(ax, places, groups, dot_size=36))
    else:
        ends = {row: colour for pair in pairs for row, colour in zip(pair, COLOURS, strict=False)}
        colours = [ends.get(row, INK) for row in rows]
        ax.scatter(points[:, 0], points[:, 1], s=28, c=colours, zorder=3)
    for tail, head in pairs:
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "color": "#777777"}
        ax.add_patch(FancyArrowPatch(places[tail], places[head], shrinkA=4, shrinkB=4, **style))
        names.avoid(places[tail], places[head])
    for row in rows:
        names.add(plotted.name(row), places[row])
    ax.margins(0.22)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xticks=[], yticks=[])
    ax.set_xlabel(f"PC 1 ({shares[0]:.0%} of the variance)", color="#666666")
    ax.set_ylabel(f"PC 2 ({shares[1]:.0%})", color="#666666")
    ax.spines[:].set_color(GREY)
    return ax


def _pair(arrow: Any) -> list[str]:
    ends = list(arrow) if isinstance(arrow, Iterable) and not isinstance(arrow, str) else []
    if len(ends) != 2:
        raise InputError(f"arrows must be a list of (from, to) pairs, but it holds {arrow!r}")
    return ends


def _check_names(rows: list[int]) -> None:
    if len(rows) > _MOST_NAMES:
        raise InputError(
            f"A picture cannot name {len(rows):,} labels readably; choose up to {_MOST_NAMES}, or "
            "browse them all with export_projector"
        )


def _most_used(plotted: PlainVectors, within: Within, topn: int, seed: int) -> list[int]:
    # Ids often follow the hierarchy, so equally used labels are drawn at random.
    shuffled = np.random.default_rng(seed).permutation(plotted.rows_within(within))
    return plotted.commonest(shuffled, topn)


def _sole_members(categories: dict[str, set[int]]) -> dict[str, list[int]]:
    """Keep the labels that are in one category only, and as many categories as have a colour."""
    memberships = Counter(row for members in categories.values() for row in members)
    all_fit = len(categories) <= len(COLOURS)
    groups = []
    for name, members in categories.items():
        sole = sorted(row for row in members if memberships[row] == 1)
        if sole or (all_fit and not members):  # a cluster that is not shown keeps its colour free
            groups.append((name, sole))
    if not any(sole for _, sole in groups):
        return {}
    return dict(groups[: len(COLOURS)])


def _directions(plotted: PlainVectors, rows: list[int]) -> np.ndarray:
    vectors = plotted.vectors[rows]
    if not np.isfinite(vectors).all():
        raise InputError("Some of the vectors are not finite")
    return unit_rows(vectors)


def _pca(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points, and each axis's share of the variance."""
    centred = vectors.astype(float) - vectors.mean(axis=0, dtype=float)
    # The extra column gives vectors of one dimension a second component.
    left, values, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    # The first label goes to the upper left, so that pictures of several models face one way.
    signs = np.where(left[0, :2] > 0, 1, -1) * [-1, 1]
    points = left[:, :2] * values[:2] * signs
    variances = values**2
    return points, variances[:2] / (variances.sum() or 1)


def _draw_categories(
    ax: Axes, places: dict[int, np.ndarray], groups: dict[str, list[int]], dot_size: float
) -> list[Artist]:
    """Draw each group in its colour and the other labels in grey. Return the legend's handles."""
    dots: dict[str, Any] = {"s": dot_size, "linewidths": 0}
    rest = dict(places)
    earlier = len(ax.collections)
    for (name, rows), colour in zip(groups.items(), COLOURS, strict=False):
        if rows:
            x, y = np.array([rest.pop(row) for row in rows]).T
            ax.scatter(x, y, color=colour, label=name, **dots)
    if rest:
        x, y = np.array(list(rest.values())).T
        colour = GREY if groups else COLOURS[0]
        ax.scatter(x, y, color=colour, label="several, or another", zorder=0, **dots)
    return list(ax.collections[earlier:])


def _add_legend(ax: Axes, handles: list[Artist]) -> None:
    legend = ax.legend(
        handles,
        ["name"] * len(handles),  # filled in below: matplotlib may skip a name that starts with "_"
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize=FONT_SIZE,
        handletextpad=0.2,
    )
    for marker in filter(None, legend.legend_handles):
        marker.set(sizes=[45])
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=wrapped(str(handle.get_label()), 34), **PLAIN_TEXT)
    figure: Any = ax.figure
    if figure.get_layout_engine() is None:
        # Nothing else will make room, so take it from the axes as a colour bar does.
        left, bottom, width, height = ax.get_position().bounds
        needed = legend.get_window_extent().width / figure.bbox.width
        ax.set_position((left, bottom, max(width - needed, width / 3), height))
        ax.set_in_layout(True)
