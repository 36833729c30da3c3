"""The table of measures by band."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.evaluation import _measures as measures
from gensim_labels.evaluation._bands import Band, Bands, choose_bands, named_band
from gensim_labels.evaluation._outcomes import Outcomes, Tally, collect
from gensim_labels.evaluation._sources import Source, as_source

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    model: Any,
    corpus: Iterable[Any],
    *,
    k: int | Iterable[int] = (1, 5, 10),
    topn: int | None = None,
    threshold: float | None = None,
    bands: Bands = None,
    alone: bool = False,
    rare: int = 10,
) -> "pd.DataFrame":
    """Measure how well a model ranks the labels of test documents.

    All labels compete in one list, as they do in `predict`, and a band's row says how that band's
    labels fare in it. A gold label that the model lacks counts as a miss.

    Parameters
    ----------
    model : Tagger, AiTextML, Scores, or one ranking per document
    corpus : iterable of Document
        The test documents with their gold labels. It is read once.
    k : int or list of int
        The cut-offs of P@k, R@k, nDCG@k and PSP@k.
    topn : int, optional
        Look only at the top of each list, which is much faster for a Tagger with a large
        vocabulary. Labels further down count as misses, and the rank loss is NaN.
    threshold : float, optional
        The score from which a label counts as suggested, for the F1 measures. By default it is
        the one with the best micro F1 on these very documents, which flatters a little.
    bands : list of str, or dict, optional
        Any of "all", "seen", "frequent", "rare" and "new", or a dict from a name of your own to
        its labels. The default is all, frequent, rare and new.
    alone : bool
        Rank each band's labels only against each other. The tables of "All-in Text" have
        ``bands=["seen", "new"], alone=True``.
    rare : int
        The most training documents that a rare label has. A new label has none.

    Returns
    -------
    DataFrame with a row for each band and a column for each measure
        A measure is NaN where it is undefined, as in a band without gold labels.
    """
    import pandas as pd

    ks = sorted({checks.integer("k", one) for one in (k if isinstance(k, Iterable) else [k])})
    if topn is not None and checks.integer("topn", topn) < max(ks, default=1):
        raise InputError(f"topn={topn} is too short a list for k={max(ks)}; lower k or raise topn")
    if threshold is not None:
        threshold = checks.number("threshold", threshold, low=-math.inf)
    source = as_source(model)
    chosen = choose_bands(source, bands, rare)
    contests = list(chosen.values()) if alone else [named_band(source, "all")]
    found = collect(source, corpus, [Tally(band, topn, [1, *ks], threshold) for band in contests])
    thresholds = [
        measures.best_threshold(x.gold, x.suggestions) if threshold is None else threshold
        for x in found
    ]
    lineages = measures.lineage(source)
    rows = []
    for place, band in enumerate(chosen.values()):
        at = place if alone else 0
        whole_list = alone or bool(band.members.all())
        ranking = _ranking_measures(found[at], band, ks, source, whole_list)
        rows.append(ranking | _decision_measures(found[at], band, thresholds[at], lineages))
    return pd.DataFrame(rows, index=pd.Index(list(chosen), name="band"))


def _ranking_measures(
    outcomes: Outcomes, band: Band, ks: Sequence[int], source: Source, whole_list: bool
) -> dict[str, float]:
    gold = outcomes.gold[band.holds(outcomes.gold.row)]
    documents = len(np.unique(gold.document))

    def precision(k: int) -> float:
        places = k * documents if whole_list else outcomes.shown[k][band.members].sum()
        return measures.ratio(measures.hits(gold, k).sum(), places)

    return {
        "documents": documents,
        "labels": len(np.unique(gold.row)),
        "rank_loss": measures.rank_loss(gold) if outcomes.complete else math.nan,
        "average_precision": measures.average_precision(gold),
        "one_error": 1 - precision(1),
        **{f"P@{k}": precision(k) for k in ks},
        **{f"R@{k}": measures.recall(gold, k) for k in ks},
        **{f"nDCG@{k}": measures.ndcg(gold, k) for k in ks if k > 1},  # at 1 it repeats P@1
        **{f"PSP@{k}": measures.propensity_scored_precision(gold, k, source) for k in ks},
    }


def _decision_measures(
    outcomes: Outcomes, band: Band, threshold: float, lineages: Any
) -> dict[str, float]:
    gold, suggestions = outcomes.gold[band.holds(outcomes.gold.row)], outcomes.suggestions
    taken = suggestions[band.holds(suggestions.row) & (suggestions.score >= threshold)]
    return {
        "micro_F1": measures.micro_f1(gold, taken),
        "macro_F1": measures.macro_f1(gold, taken),
        "hierarchical_F1": measures.hierarchical_f1(gold, taken, lineages),
        "threshold": threshold,
    }
