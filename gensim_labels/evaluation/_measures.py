"""The formulas. docs/evaluation.md says what each means for a band."""

import math

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.ragged import blocks
from gensim_labels.evaluation._outcomes import Gold, Suggestions, share_within
from gensim_labels.evaluation._scores import Scorer

# The general-purpose values of "Extreme Multi-label Loss Functions for Recommendation, Tagging,
# Ranking & Other Missing Label Applications".
_PROPENSITY_A, _PROPENSITY_B = 0.55, 1.5


def ratio(part: float, whole: float | np.integer) -> float:
    """Divide, with NaN for a measure that is undefined."""
    return float(part / whole) if whole else math.nan


def _mean_of_documents(gold: Gold, values: np.ndarray) -> float:
    """Average over each document's gold labels, then over the documents that have any."""
    sizes = np.bincount(gold.document)
    return ratio((values / sizes[gold.document]).sum(), np.count_nonzero(sizes))


def rank_loss(gold: Gold) -> float:
    """Return the share of wrong labels that score at least as high as a gold label."""
    beaten_by = (gold.through - gold.gold_through) / np.maximum(gold.wrong, 1)
    return _mean_of_documents(gold, np.where(gold.through > 0, beaten_by, 1.0))


def average_precision(gold: Gold) -> float:
    """Return the mean precision of each list down to each of its gold labels."""
    return _mean_of_documents(gold, gold.gold_through / np.maximum(gold.through, 1))


def hits(gold: Gold, k: int) -> np.ndarray:
    """Return for each gold label 1 if it is among the first `k`, or a fraction for a tie."""
    return share_within(k, gold.above, gold.through)


def recall(gold: Gold, k: int) -> float:
    return _mean_of_documents(gold, hits(gold, k))


def f1_at(gold: Gold, k: int, list_lengths: np.ndarray, documents: int) -> float:
    """Return the mean over `documents` of the F1 of each list's first `k` labels."""
    sizes = np.bincount(gold.document)[gold.document]
    shown = np.minimum(list_lengths[gold.document], k)
    return ratio((2 * hits(gold, k) / (shown + sizes)).sum(), documents)


def ndcg(gold: Gold, k: int) -> float:
    """Return the normalised discounted cumulative gain."""
    return ratio(gains(gold, k).sum(), len(np.unique(gold.document)))


def gains(gold: Gold, k: int) -> np.ndarray:
    """Return each gold label's part of its document's nDCG. Tied labels share their discounts."""
    sizes = np.bincount(gold.document)[gold.document]
    deepest_place = max(sizes.max(initial=0), gold.through.max(initial=0))
    k = min(k, deepest_place)  # a huge k must not cost memory
    ranks = np.arange(1, k + 1)
    dcg_of_first = np.concatenate([[0], np.cumsum(1 / np.log2(ranks + 1))])
    shared = dcg_of_first[np.minimum(gold.through, k)] - dcg_of_first[np.minimum(gold.above, k)]
    discounts = shared / np.maximum(gold.through - gold.above, 1)
    ideal_dcg = dcg_of_first[np.minimum(sizes, k)]
    return discounts / ideal_dcg


def propensity_scored_precision(gold: Gold, k: int, scorer: Scorer) -> float:
    """Weigh hits by inverse propensity, as a share of what a perfect ranking would get."""
    if scorer.counts is None:
        return math.nan
    counts = np.append(scorer.counts, 0).take(gold.row, mode="clip")
    scale = math.log(max(scorer.training_documents, math.e)) - 1
    weights = 1 + scale * ((_PROPENSITY_B + 1) / (counts + _PROPENSITY_B)) ** _PROPENSITY_A
    heaviest_first = weights[np.lexsort((-weights, gold.document))]
    place = np.arange(len(weights)) - np.searchsorted(gold.document, gold.document)
    return ratio((weights * hits(gold, k)).sum(), heaviest_first[place < k].sum())


def threshold_curve(suggestions: Suggestions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each distinct score, falling, with how many suggestions and how many hits reach it."""
    scores, uses = np.unique(suggestions.score, return_counts=True)
    right = np.sort(suggestions.score[suggestions.right])
    return scores[::-1], np.cumsum(uses[::-1]), len(right) - right.searchsorted(scores[::-1])


def best_threshold(gold: Gold, suggestions: Suggestions) -> float:
    """Return the score that gives the best micro F1 as a threshold."""
    scores, taken, right = threshold_curve(suggestions)
    if not len(scores) or not len(gold.row):
        return math.nan
    f1 = 2 * right / (taken + len(gold.row))
    return float(scores[np.argmax(f1)])


def micro_f1(gold: Gold, taken: Suggestions) -> float:
    return ratio(2 * taken.right.sum(), len(taken.row) + len(gold.row))


def macro_f1(gold: Gold, taken: Suggestions) -> float:
    """Return the mean F1 of the labels that are gold or suggested at least once."""
    uses = np.bincount(np.concatenate([gold.row, taken.row]))
    right = np.bincount(taken.row[taken.right], minlength=len(uses))
    return ratio((2 * right / np.maximum(uses, 1)).sum(), np.count_nonzero(uses))


def lineage(scorer: Scorer) -> sp.csr_array | None:
    """Return the matrix from each label to itself and its ancestors, or None without a taxonomy."""
    index = scorer.numbering.taxonomy.index
    size = len(scorer.numbering)
    if not len(index):
        return None
    ancestors = index.ancestors.to_csr(size)
    ancestors.resize((size, size))
    return sp.csr_array(ancestors + sp.eye_array(size, dtype=np.float32))


def hierarchical_f1(gold: Gold, taken: Suggestions, lineages: sp.csr_array | None) -> float:
    """Return the micro F1 after adding every ancestor to both the gold and the suggested labels."""
    if lineages is None:
        return math.nan
    documents = 1 + max(gold.document.max(initial=0), taken.document.max(initial=0))
    shape = (documents, lineages.shape[0])
    truth, guess = (
        sp.csr_array((np.ones(len(x.row), np.float32), (x.document, x.row)), shape=shape)
        for x in (gold, taken)
    )
    both = total = 0
    for block in blocks(documents, 10_000):
        first, second = truth[block] @ lineages, guess[block] @ lineages
        both += first.multiply(second).count_nonzero()
        total += first.nnz + second.nnz
    return ratio(2 * both, total)
