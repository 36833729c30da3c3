"""The tables of measures, by band and by label."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.evaluation import _measures as measures
from gensim_labels.evaluation._bands import Band, Bands, choose_bands, named_band
from gensim_labels.evaluation._outcomes import Outcomes, Tally, collect, collect_tops
from gensim_labels.evaluation._scores import Scorer, as_scorer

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
    unlabelled: str | None = None,
) -> "pd.DataFrame":
    """Measure how well a model ranks the labels of test documents.

    All labels compete in one list, as they do in `predict`, and a band's row says how that band's
    labels fare in it. A gold label that the model lacks counts as a miss.

    Parameters
    ----------
    model : Tagger, AiTextML, Scores, or one ranking per document
    corpus : iterable of Document
        The test documents with their gold labels. It is read once. Beside another tool's scores
        it may be label lists, or a matrix of 0 and 1.
    k : int or list of int
        The cut-offs of P@k, R@k, nDCG@k, PSP@k and F1@k.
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
    unlabelled : {"skip", "negative"}, optional
        Leave out a document without labels, or take it that none applies, so that whatever is
        suggested for it is wrong. The default is the model's own option, or else "skip".

    Returns
    -------
    DataFrame
        A row for each band and a column for each measure. A measure is NaN where it is undefined,
        as in a band without gold labels.

    Examples
    --------
    >>> from gensim_labels.evaluation import evaluate
    >>> rankings = [[("asthma", 0.9), ("diet", 0.4)], [("asthma", 0.6), ("diet", 0.3)]]
    >>> gold = [["asthma"], ["diet"]]
    >>> float(evaluate(rankings, gold).loc["all", "P@1"])
    0.5
    """
    import pandas as pd

    cutoffs = k if isinstance(k, Iterable) else [k]
    ks = sorted({checks.integer("k", cutoff) for cutoff in cutoffs})
    if topn is not None and checks.integer("topn", topn) < max(ks, default=1):
        raise InputError(
            f"topn={topn} is too short a list for the cut-off {max(ks)}",
            option="topn",
            values=[topn],
        )
    if threshold is not None:
        threshold = checks.number("threshold", threshold, low=-math.inf)
    scorer = as_scorer(model)
    chosen = choose_bands(scorer, bands, rare)
    ranked_together = list(chosen.values()) if alone else [named_band(scorer, "all")]
    rounded = None if threshold is None else float(scorer.rounded(threshold))
    tallies = [Tally(band, topn, [1, *ks], rounded) for band in ranked_together]
    results = collect(scorer, corpus, tallies, unlabelled)
    if rounded is None:
        cuts = [measures.best_threshold(x.gold, x.suggestions) for x in results]
    else:
        cuts = [rounded] * len(results)
    if not alone:  # every band is judged on the one shared list
        results, cuts = results * len(chosen), cuts * len(chosen)
    lineages = measures.lineage(scorer)
    rows = []
    for band, outcomes, cut in zip(chosen.values(), results, cuts, strict=True):
        is_whole_list = alone or bool(band.members.all())
        row = _ranking_measures(outcomes, band, ks, scorer, is_whole_list)
        row |= _decision_measures(outcomes, band, cut, lineages)
        row["threshold"] = cut if threshold is None else threshold
        rows.append(row)
    return pd.DataFrame(rows, index=pd.Index(list(chosen), name="band"))


def per_label(
    model: Any,
    corpus: Iterable[Any],
    *,
    threshold: float | None = None,
    unlabelled: str | None = None,
) -> "pd.DataFrame":
    """Count each label's right, wrong and missed suggestions.

    Parameters
    ----------
    model, corpus, threshold, unlabelled
        As in `evaluate`.

    Returns
    -------
    DataFrame
        A row for each label that is gold or suggested, by id, most often gold first. The columns
        are name, training_documents, support (test documents), true_positives, false_positives,
        false_negatives, precision, recall, F1 and threshold.

    Examples
    --------
    >>> from gensim_labels.evaluation import per_label
    >>> rankings = [[("asthma", 0.9), ("diet", 0.4)], [("asthma", 0.6), ("diet", 0.3)]]
    >>> gold = [["asthma"], ["diet"]]
    >>> per_label(rankings, gold, threshold=0.5)["recall"].to_dict()
    {'asthma': 1.0, 'diet': 0.0}
    """
    import pandas as pd

    scorer = as_scorer(model)
    if threshold is None:
        outcomes = collect_tops(scorer, corpus, unlabelled)
        threshold = measures.best_threshold(outcomes.gold, outcomes.suggestions)
    else:
        threshold = checks.number("threshold", threshold, low=-math.inf)
        tally = Tally(named_band(scorer, "all"), None, threshold=float(scorer.rounded(threshold)))
        [outcomes] = collect(scorer, corpus, [tally], unlabelled)
    gold, suggestions = outcomes.gold, outcomes.suggestions
    taken = suggestions[suggestions.score >= scorer.rounded(threshold)]
    ids, taxonomy = scorer.numbering.ids, scorer.numbering.taxonomy
    support, suggested, right = (
        pd.Series(np.bincount(rows, minlength=len(ids)))
        for rows in (gold.row, taken.row, taken.row[taken.right])
    )
    names = [label.name for label in taxonomy.index.labels] + ids[len(taxonomy) :]
    counts = np.full(len(ids), math.nan)
    if scorer.counts is not None:
        counts = np.pad(scorer.counts, (0, len(ids) - len(scorer.counts)))
    columns = {
        "label": ids,
        "name": names,
        "training_documents": counts,
        "support": support,
        "true_positives": right,
        "false_positives": suggested - right,
        "false_negatives": support - right,
        "precision": right / suggested,
        "recall": right / support,
        "F1": 2 * right / (suggested + support),
        "threshold": threshold,
    }
    table = pd.DataFrame(columns)[support + suggested > 0]
    return table.sort_values(["support", "label"], ascending=[False, True]).set_index("label")


def _ranking_measures(
    outcomes: Outcomes, band: Band, ks: Sequence[int], scorer: Scorer, whole_list: bool
) -> dict[str, float]:
    gold = outcomes.gold[band.holds(outcomes.gold.row)]
    documents = len(np.unique(gold.document))
    if whole_list:
        documents += int((~outcomes.is_labelled).sum())

    def f1(k: int) -> float:
        return measures.f1_at(gold, k, outcomes.list_lengths, documents) if whole_list else math.nan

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
        **{f"PSP@{k}": measures.propensity_scored_precision(gold, k, scorer) for k in ks},
        **{f"F1@{k}": f1(k) for k in ks},
    }


def _decision_measures(
    outcomes: Outcomes, band: Band, threshold: float, lineages: Any
) -> dict[str, float]:
    gold = outcomes.gold[band.holds(outcomes.gold.row)]
    suggestions = outcomes.suggestions
    taken = suggestions[band.holds(suggestions.row) & (suggestions.score >= threshold)]
    return {
        "micro_F1": measures.micro_f1(gold, taken),
        "macro_F1": measures.macro_f1(gold, taken),
        "hierarchical_F1": measures.hierarchical_f1(gold, taken, lineages),
    }
