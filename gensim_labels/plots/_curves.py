"""Curves of training and of quality, for one model or several."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from gensim_labels import evaluation
from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.plots._style import axes

if TYPE_CHECKING:
    import pandas as pd

_SIZE = (5.5, 3.8)
_MEASURES = {
    "average_rank": "average rank (lower is better)",
    "median_rank": "median rank (lower is better)",
    "recall": "recall",
}
_COVERAGES = {
    "coverage": "coverage: documents that get a label",
    "recall": "recall: gold labels found",
    "labels_per_document": "labels per document",
}


def training_curves(
    model: Any, *, losses: str | Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot a model's `losses` by epoch.

    Parameters
    ----------
    model : a trained model, a list with a dict of figures for each epoch, or a dict of either
        The keys of a dict name its models in the legend.
    losses : str or list of str, optional
        The keys to plot, such as AiTextML's "rank". By default, all.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> ax = training_curves(Label2Vec([["tea", "cup"]], epochs=4))
    >>> ax.lines[0].get_xdata().tolist()
    [1, 2, 3, 4]
    """
    curves = {name: _history(one, losses) for name, one in _named(model).items()}
    keys = list(dict.fromkeys(key for history in curves.values() for key in history))
    styles = dict(zip(keys, cycle(["-", "--", ":", "-."])))
    ax = axes(ax, _SIZE)
    for name, history in curves.items():
        look: dict[str, Any] = {}
        for key, values in history.items():
            if name:  # colour tells the models apart, and the dashes their losses
                look["linestyle"] = styles[key]
            loss_name = key if len(keys) > 1 else ""
            label = ": ".join(filter(None, [name, loss_name]))
            epochs = np.arange(1, len(values) + 1)
            [line] = ax.plot(epochs, values, marker=".", label=label, **look)
            if name:
                look["color"] = line.get_color()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _finish(ax, "epoch", keys[0] if len(keys) == 1 else "loss")


def rank_by_frequency(
    model: Any,
    corpus: Iterable[Any] | None = None,
    *,
    measure: str = "average_rank",
    ax: Axes | None = None,
) -> Axes:
    """Plot how well gold labels are ranked against their number of training documents.

    Parameters
    ----------
    model : a model, a table from `evaluation.rank_by_frequency`, or a dict of either
        The keys of a dict name its models in the legend.
    corpus : iterable of Document, optional
        The test documents, which a model needs and a table does not.
    measure : {"average_rank", "median_rank", "recall"}
        Recall is in the first 10, or at the table's own `k`.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"min_count": [1, 2, 4], "average_rank": [90, 40, 12]})
    >>> rank_by_frequency(table).get_ylabel()
    'average rank (lower is better)'
    """
    checks.choice("measure", measure, list(_MEASURES))
    tables = _tables(model, corpus, evaluation.rank_by_frequency, ["min_count", measure])
    ax = axes(ax, _SIZE)
    for name, table in tables.items():
        ax.plot(table["min_count"], table[measure], marker="o", markersize=4, label=name)
    # Each doubling is one step, as is the step from 0 to 1.
    ax.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    ax.xaxis.set_major_formatter(FuncFormatter(_plain_number))
    ax.xaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
    if measure == "recall":
        _as_percentages(ax, "y")
    else:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(FuncFormatter(_plain_number))
        low, high = ax.get_ylim()
        has_few_major_ticks = high < 5 * low
        ax.yaxis.set_minor_formatter(
            FuncFormatter(_plain_number) if has_few_major_ticks else NullFormatter()
        )
    return _finish(ax, "training documents of the label (at least)", _MEASURES[measure])


def calibration(model: Any, corpus: Iterable[Any] | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot how often suggestions are right against their score. The diagonal is perfect.

    Parameters
    ----------
    model : a Tagger, a table from `evaluation.calibration`, or a dict of either
        The keys of a dict name its models in the legend.
    corpus, ax
        As in `rank_by_frequency`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"mean_score": [0.1, 0.9], "precision": [0.2, 0.8]})
    >>> calibration(table).get_xlabel()
    'score'
    """
    tables = _tables(model, corpus, evaluation.calibration, ["mean_score", "precision"])
    ax = axes(ax, (4.4, 4.2))
    for name, table in tables.items():
        ax.plot(table["mean_score"], table["precision"], marker="o", markersize=4, label=name)
    ax.plot([0, 1], [0, 1], color="#999999", linestyle="--", linewidth=0.8, zorder=1)
    ax.set_xlim(0, 1.02)
    _as_percentages(ax, "y")
    return _finish(ax, "score", "suggestions that are right")


def precision_coverage(
    model: Any, corpus: Iterable[Any] | None = None, *, x: str = "coverage", ax: Axes | None = None
) -> Axes:
    """Plot precision against how much is accepted, as the threshold falls.

    Parameters
    ----------
    model : a model, a table from `evaluation.precision_coverage`, or a dict of either
        The keys of a dict name its models in the legend.
    corpus, ax
        As in `rank_by_frequency`.
    x : {"coverage", "recall", "labels_per_document"}
        Coverage is the share of documents that get at least one label.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"coverage": [0.2, 1.0], "precision": [0.9, 0.5]})
    >>> precision_coverage(table).get_ylabel()
    'precision'
    """
    checks.choice("x", x, list(_COVERAGES))
    tables = _tables(model, corpus, evaluation.precision_coverage, [x, "precision"])
    ax = axes(ax, _SIZE)
    for name, table in tables.items():
        # Once every document has a label, lower thresholds only drop precision straight down.
        rows = table[table[x].diff().ne(0)]
        ax.plot(rows[x], rows["precision"], marker="o" if len(rows) == 1 else "", label=name)
    if x != "labels_per_document":
        _as_percentages(ax, "x")
    _as_percentages(ax, "y")
    return _finish(ax, _COVERAGES[x], "precision")


def _named(given: Any) -> dict[str, Any]:
    """Return the things to plot by their names in the legend. A single one has no name."""
    if not isinstance(given, Mapping):
        return {"": given}
    if not given:
        raise InputError("The dict holds nothing to plot")
    return {str(name): one for name, one in given.items()}


def _history(model: Any, keys: str | Sequence[str] | None) -> dict[str, list[float]]:
    epochs = getattr(model, "losses", model)
    if not isinstance(epochs, list) or not all(isinstance(epoch, Mapping) for epoch in epochs):
        raise InputError(f"Expected a model or its losses, not {type(model).__name__}")
    if not epochs:
        raise InputError("There are no losses yet; train the model first")
    known = list(dict.fromkeys(key for epoch in epochs for key in epoch))
    asked = () if keys is None else checks.identifiers("losses", keys)
    wanted = [checks.choice("losses", key, known) for key in asked] or known
    return {key: [epoch.get(key, np.nan) for epoch in epochs] for key in wanted}


def _tables(
    given: Any,
    corpus: Iterable[Any] | None,
    compute: Callable[[Any, Iterable[Any]], "pd.DataFrame"],
    columns: list[str],
) -> dict[str, "pd.DataFrame"]:
    """Return a table with these columns for each name: the one given, or a model's."""
    named = _named(given)
    if len(named) > 1 and isinstance(corpus, Iterator):
        corpus = list(corpus)
    tables = {}
    for name, one in named.items():
        is_table = set(columns) <= set(getattr(one, "columns", ()))
        if is_table:
            tables[name] = one
        elif corpus is not None:
            tables[name] = compute(one, corpus)
        else:
            raise InputError(
                f"Pass a model and test documents, or a table from evaluation.{compute.__name__}"
            )
    return tables


def _plain_number(value: float, _position: int) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:g}"


def _as_percentages(ax: Axes, side: str) -> None:
    ax.set(**{f"{side}lim": (0, 1.02)})
    getattr(ax, f"{side}axis").set_major_formatter(PercentFormatter(1, decimals=0))


def _finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e8e8e8", linewidth=0.7)
    ax.set_axisbelow(True)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    return ax
