"""Tables that follow quality along label frequency or along the score."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.evaluation._bands import named_band
from gensim_labels.evaluation._measures import hits, ratio, threshold_curve
from gensim_labels.evaluation._outcomes import Tally, collect, collect_tops
from gensim_labels.evaluation._scores import as_scorer

if TYPE_CHECKING:
    import pandas as pd


def rank_by_frequency(
    model: Any, corpus: Iterable[Any], *, band: str = "all", k: int = 10
) -> "pd.DataFrame":
    """Find how high gold labels are ranked, by their number of training documents.

    This is Figure 2 of "All-in Text", with the frequencies grouped as 0, 1, 2–3, 4–7 and so on.
    Tied labels share their mean rank, and a label that is not in the list comes after the last.

    Parameters
    ----------
    model, corpus
        As in `evaluate`.
    band : str
        Rank only these labels. The paper has "seen".
    k : int
        The cut-off for `recall`.

    Returns
    -------
    DataFrame
        A row for each group that has gold labels. The columns are min_count and max_count
        (training documents), labels (in the vocabulary), uses (in the test documents),
        average_rank, median_rank and recall (in the first `k`).

    Examples
    --------
    >>> from gensim_labels.evaluation import Scores, rank_by_frequency
    >>> rankings = [[("asthma", 0.9), ("diet", 0.4)], [("asthma", 0.6), ("diet", 0.3)]]
    >>> scores = Scores(rankings, train=[["asthma"], ["asthma", "diet"]])
    >>> rank_by_frequency(scores, [["asthma"], ["diet"]])["average_rank"].tolist()
    [2.0, 1.0]
    """
    import pandas as pd

    k = checks.integer("k", k)
    scorer = as_scorer(model)
    if scorer.counts is None:
        raise InputError("Frequencies need the training labels: Scores(…, train=corpus)")
    chosen = named_band(scorer, band)
    [outcomes] = collect(scorer, corpus, [Tally(chosen, None, threshold=np.inf)])
    gold = outcomes.gold
    groups = np.frexp(np.append(scorer.counts, 0))[1].astype(np.int64)  # a count's binary digits
    mean_of_tied_ranks = (gold.above + 1 + gold.through) / 2
    ranks = np.where(gold.through > 0, mean_of_tied_ranks, outcomes.ranked + 1)
    uses = pd.DataFrame({"rank": ranks, "hit": hits(gold, k)})
    table = uses.groupby(groups.take(gold.row, mode="clip")).agg(
        uses=("rank", "size"),
        average_rank=("rank", "mean"),
        median_rank=("rank", "median"),
        recall=("hit", "mean"),
    )
    present = table.index.to_numpy()
    sizes = np.bincount(groups[:-1][chosen.members[:-1]], minlength=groups.max() + 1)
    table.insert(0, "min_count", 2**present // 2)
    table.insert(1, "max_count", 2**present - 1)
    table.insert(2, "labels", sizes[present])
    return table.reset_index(drop=True)


def calibration(
    model: Any,
    corpus: Iterable[Any],
    *,
    min_score: float = 0.1,
    bins: int = 9,
    unlabelled: str | None = None,
) -> "pd.DataFrame":
    """Compare scores that claim to be probabilities with how often they are right.

    Parameters
    ----------
    model, corpus, unlabelled
        As in `evaluate`. The first 100 labels of each list are looked at.
    min_score : float
        Lower scores are left out: they are nearly all, and would hide any error in the rest.
    bins : int
        The number of equal steps from `min_score` to 1.

    Returns
    -------
    DataFrame
        A row for each step that has suggestions. The columns are low, high, suggestions,
        mean_score and precision.

    Examples
    --------
    >>> from gensim_labels.evaluation import calibration
    >>> rankings = [[("asthma", 0.9), ("diet", 0.4)], [("asthma", 0.6), ("diet", 0.3)]]
    >>> gold = [["asthma"], ["diet"]]
    >>> calibration(rankings, gold, bins=2)["precision"].tolist()
    [0.5, 0.5]
    """
    import pandas as pd

    min_score = checks.number("min_score", min_score, high=1.0)
    bins = checks.integer("bins", bins, high=10_000)
    edges = np.linspace(min_score, 1, bins + 1).round(12)
    scorer = as_scorer(model)
    outcomes = collect_tops(scorer, corpus, unlabelled)
    found = outcomes.suggestions
    if ((found.score < 0) | (found.score > 1)).any():
        raise InputError(
            f"These scores run from {found.score.min():.3g} to {found.score.max():.3g}, "
            "so they are not probabilities"
        )
    found = found[found.score >= scorer.rounded(min_score)]
    table = (
        pd.DataFrame({"score": found.score, "right": found.right})
        .groupby(scorer.rounded(edges[1:-1]).searchsorted(found.score, "right"))
        .agg(
            suggestions=("score", "size"), mean_score=("score", "mean"), precision=("right", "mean")
        )
    )
    table.insert(0, "low", edges[table.index])
    table.insert(1, "high", edges[table.index + 1])
    return table.reset_index(drop=True)


def calibration_error(table: "pd.DataFrame") -> float:
    """Return the mean gap between score and precision, over all suggestions.

    Parameters
    ----------
    table : DataFrame
        The result of `calibration`.

    Returns
    -------
    float
        The expected calibration error; 0 is perfect.

    Examples
    --------
    >>> from gensim_labels.evaluation import calibration, calibration_error
    >>> table = calibration([[("asthma", 0.75)]], [["asthma"]])
    >>> float(calibration_error(table))
    0.25
    """
    if not {"suggestions", "mean_score", "precision"} <= set(getattr(table, "columns", ())):
        raise InputError("Expected the table that calibration(model, corpus) gives")
    gaps = (table["mean_score"] - table["precision"]).abs()
    return ratio((gaps * table["suggestions"]).sum(), table["suggestions"].sum())


def precision_coverage(
    model: Any, corpus: Iterable[Any], *, points: int = 200, unlabelled: str | None = None
) -> "pd.DataFrame":
    """Show what each threshold would accept, and how much of that would be right.

    Parameters
    ----------
    model, corpus, unlabelled
        As in `evaluate`. The first 100 labels of each list are looked at.
    points : int
        The most rows to return. They are spread evenly over recall.

    Returns
    -------
    DataFrame
        By falling threshold. The columns are threshold, precision, recall (the share of gold
        labels found), coverage (the share of documents that get a label) and labels_per_document.

    Examples
    --------
    >>> from gensim_labels.evaluation import precision_coverage
    >>> rankings = [[("asthma", 0.9), ("diet", 0.4)], [("asthma", 0.6), ("diet", 0.3)]]
    >>> gold = [["asthma"], ["diet"]]
    >>> precision_coverage(rankings, gold)["coverage"].tolist()
    [0.5, 1.0, 1.0, 1.0]
    """
    import pandas as pd

    points = checks.integer("points", points)
    scorer = as_scorer(model)
    outcomes = collect_tops(scorer, corpus, unlabelled)
    found = outcomes.suggestions
    scores, taken, right = threshold_curve(found)
    if len(scores) > points:
        even_steps = np.linspace(0, right[-1], points + 1)[1:]
        kept = np.unique(right.searchsorted(even_steps))
        scores, taken, right = scores[kept], taken[kept], right[kept]
    _, first_of_each_list = np.unique(found.document, return_index=True)
    best_scores = np.sort(found.score[first_of_each_list])
    columns = {
        "threshold": scores,
        "precision": right / taken,
        "recall": right / max(len(outcomes.gold.row), 1),
        "coverage": (len(best_scores) - best_scores.searchsorted(scores)) / outcomes.documents,
        "labels_per_document": taken / outcomes.documents,
    }
    return pd.DataFrame(columns)
