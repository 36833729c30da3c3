"""Label vectors in two dimensions."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from threadpoolctl import threadpool_limits

from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import (
    Within,
    branch_mask,
    label_rows,
    label_vectors,
    snapshot_with_vectors,
)
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels.errors import InputError, require
from gensim_labels.plots._labels import Labels, display_name, label_ids
from gensim_labels.plots._names import Names
from gensim_labels.plots._style import COLOURS, FONT_SIZE, GREY, INK, PLAIN_TEXT, axes, wrapped
from gensim_labels.taxonomy import top_categories

_MOST_NAMES = 200
_NAMED_WITHOUT_CATEGORIES = 30


def label_map(
    model: Any,
    labels: Labels | None = None,
    *,
    within: Within = None,
    topn: int = 3000,
    categories: Labels | None = None,
    names: Labels | None = None,
    legend: bool = True,
    seed: int = 1,
    ax: Axes | None = None,
) -> Axes:
    """Map labels with t-SNE, coloured by top category.

    A label is grey if it is in several categories, or in none of the 20 largest.

    Parameters
    ----------
    model : Label2Vec, AiTextML or Tagger
    labels : list of str, optional
        The labels to map. By default, the `topn` most used ones `within` the given branches.
    within : str or list of str, optional
    topn : int
    categories : list of str, optional
        The branches to colour by. By default MeSH's top categories, or else the roots, with any
        root that holds over half of the labels replaced by its children.
    names : list of str, optional
        Labels to mark and name. A map without categories names its 30 most used labels.
    legend : bool
        Name the categories to the right of the axes. Maps of the same labels share their colours.
    seed : int
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = snapshot_with_vectors(model)
    vectors, taxonomy = label_vectors(model), model.taxonomy
    seed = checks.integer("seed", seed, low=0, high=2**32 - 1)
    if labels is None:
        ids = _most_used(model, within, checks.integer("topn", topn), seed)
    elif within is None:
        ids = label_ids(taxonomy, labels)
    else:
        raise InputError("Give labels or within, not both")
    named = [] if names is None else label_ids(taxonomy, names)
    ids = list(dict.fromkeys(ids + named))
    if len(ids) < 4:
        raise InputError(f"A map needs 4 labels or more, not {len(ids)}; try label_pca")
    groups = _sole_members(top_categories(taxonomy, ids, categories))
    if names is None and not groups:
        named = ids[:_NAMED_WITHOUT_CATEGORIES]
    _check_names(named)
    points = _tsne(unit_rows(vectors[label_rows(taxonomy, ids)]), seed, model.workers)
    places = dict(zip(ids, points, strict=True))

    ax = axes(ax, (9.0, 6.0))
    handles = _draw_categories(ax, places, groups)
    if legend and groups:
        _add_legend(ax, handles)
    if named:
        marks = np.array([places[id] for id in named])
        ax.scatter(marks[:, 0], marks[:, 1], s=26, facecolors="none", edgecolors=INK, zorder=3)
    for id in named:
        Names.of(ax).add(display_name(taxonomy, id), places[id])
    ax.set_axis_off()
    return ax


def label_pca(
    model: Any,
    labels: Labels = (),
    *,
    arrows: Iterable[tuple[str, str]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Show a few labels by name on their first two principal components.

    Vectors are scaled to length 1 first, as for `analogy`, and both axes have one scale. So
    where an analogy holds, its arrows are parallel and equally long.

    Parameters
    ----------
    model : Label2Vec, AiTextML or Tagger
    labels : list of str
        Ids, names or synonyms.
    arrows : list of (str, str)
        Pairs of labels to join. They need not be among `labels`. Tails are blue, heads orange.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = snapshot_with_vectors(model)
    vectors, taxonomy = label_vectors(model), model.taxonomy
    pairs = [[taxonomy[label].id for label in _pair(arrow)] for arrow in arrows]
    ids = list(dict.fromkeys(label_ids(taxonomy, labels) + [id for pair in pairs for id in pair]))
    if len(ids) < 2:
        raise InputError(f"Give at least 2 different labels, not {len(ids)}")
    _check_names(ids)
    points, shares = _pca(unit_rows(vectors[label_rows(taxonomy, ids)]))
    places = dict(zip(ids, points, strict=True))

    ax = axes(ax, (6.0, 4.5) if len(ids) <= 15 else (10.0, 7.5))
    names = Names.of(ax)
    colours = {id: colour for pair in pairs for id, colour in zip(pair, COLOURS, strict=False)}
    ax.scatter(points[:, 0], points[:, 1], s=28, c=[colours.get(id, INK) for id in ids], zorder=3)
    for tail, head in pairs:
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "color": "#777777"}
        ax.add_patch(FancyArrowPatch(places[tail], places[head], shrinkA=4, shrinkB=4, **style))
        names.avoid(places[tail], places[head])
    for id in ids:
        names.add(display_name(taxonomy, id), places[id])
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


def _check_names(ids: list[str]) -> None:
    if len(ids) > _MOST_NAMES:
        raise InputError(
            f"A picture cannot name {len(ids):,} labels readably; choose up to {_MOST_NAMES}, or "
            "browse them all with export_projector"
        )


def _most_used(model: Any, within: Within, topn: int, seed: int) -> list[str]:
    # Ids often follow the hierarchy, so equally used labels are drawn at random.
    allowed = np.flatnonzero(branch_mask(model.taxonomy, within))
    rows = np.random.default_rng(seed).permutation(allowed)
    most_used = rows[best_first(label_count_array(model)[rows], topn)]
    return [model.taxonomy.index.ids[row] for row in most_used]


def _sole_members(categories: dict[str, set[str]]) -> dict[str, list[str]]:
    """Keep the labels that are in one category only, and as many categories as have a colour."""
    memberships = Counter(id for members in categories.values() for id in members)
    sole = {name: sorted(x for x in ids if memberships[x] == 1) for name, ids in categories.items()}
    return dict([(name, ids) for name, ids in sole.items() if ids][: len(COLOURS)])


def _tsne(vectors: np.ndarray, seed: int, workers: int) -> np.ndarray:
    tsne = require("sklearn.manifold", "plot").TSNE(
        perplexity=min(30.0, (len(vectors) - 1) / 3),
        init="pca" if vectors.shape[1] > 1 and np.ptp(vectors, axis=0).any() else "random",
        max_iter=600,
        random_state=seed,
    )
    with threadpool_limits(workers):
        return tsne.fit_transform(vectors)


def _pca(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the points, and each axis's share of the variance."""
    centred = vectors.astype(float) - vectors.mean(axis=0, dtype=float)
    # The extra column gives vectors of one dimension a second component.
    left, values, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    # The first label goes to the upper left, so that pictures of several models face one way.
    points = left[:, :2] * values[:2] * np.where(left[0, :2] > 0, 1, -1) * [-1, 1]
    return points, values[:2] ** 2 / ((values**2).sum() or 1)


def _draw_categories(
    ax: Axes, places: dict[str, np.ndarray], groups: dict[str, list[str]]
) -> list[Artist]:
    dots: dict[str, Any] = {"s": float(np.clip(24_000 / len(places), 2, 36)), "linewidths": 0}
    rest, earlier = dict(places), len(ax.collections)
    for (name, ids), colour in zip(groups.items(), COLOURS, strict=False):
        x, y = np.array([rest.pop(id) for id in ids]).T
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
