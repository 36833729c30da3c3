"""The measures in plain Python. A ranking is a dict from label to score."""

import math
from functools import cache
from itertools import pairwise, permutations
from statistics import fmean


@cache
def orders(scored):
    """Every order of the labels that these (label, score) allow."""
    ranking = dict(scored)
    return [
        order
        for order in permutations(ranking)
        if all(ranking[a] >= ranking[b] for a, b in pairwise(order))
    ]


def expected(ranking, function):
    return fmean(function(order) for order in orders(frozenset(ranking.items())))


def mean(values):
    values = list(values)
    return fmean(values) if values else math.nan


def ratio(part, whole):
    return part / whole if whole else math.nan


def rank_loss(ranking, gold, label):
    if label not in ranking:
        return 1.0
    wrong = [score for other, score in ranking.items() if other not in gold]
    return fmean(score >= ranking[label] for score in wrong) if wrong else 0.0


def precision_at_label(ranking, gold, label):
    if label not in ranking:
        return 0.0
    return fmean(other in gold for other, score in ranking.items() if score >= ranking[label])


def gain(ranking, weights, k, discount=lambda place: 1):
    def total(order):
        return sum(weights.get(x, 0) * discount(place) for place, x in enumerate(order[:k], 1))

    return expected(ranking, total)


def hits(ranking, labels, k):
    return gain(ranking, dict.fromkeys(labels, 1), k)


def ndcg(ranking, labels, k):
    def discount(place):
        return 1 / math.log2(place + 1)

    ideal = sum(map(discount, range(1, min(k, len(labels)) + 1)))
    return gain(ranking, dict.fromkeys(labels, 1), k, discount) / ideal


def inverse_propensity(count, documents):
    c = (math.log(documents) - 1) * 2.5**0.55
    return 1 + c * math.exp(-0.55 * math.log(count + 1.5))


def f1(guesses, truths):
    both = sum(len(guess & truth) for guess, truth in zip(guesses, truths, strict=True))
    return ratio(2 * both, sum(map(len, guesses)) + sum(map(len, truths)))


def band_row(rankings, golds, band, *, k, threshold, counts, documents, ancestors, whole_list):
    """One row of `evaluate`."""
    cases = [(r, g, g & band) for r, g in zip(rankings, golds, strict=True) if g & band]
    found = sum(hits(r, wanted, k) for r, _, wanted in cases)
    places = k * len(cases) if whole_list else sum(hits(r, band, k) for r in rankings)
    weights = [
        {x: inverse_propensity(counts.get(x, 0), documents) for x in wanted} for *_, wanted in cases
    ]
    truths = [gold & band for gold in golds]
    guesses = [{x for x in band & r.keys() if r[x] >= threshold} for r in rankings]

    def with_ancestors(sets):
        return [labels.union(*map(ancestors, labels)) for labels in sets]

    return {
        "documents": len(cases),
        "labels": len(set().union(*truths)),
        "rank_loss": mean(mean(rank_loss(r, g, x) for x in w) for r, g, w in cases),
        "average_precision": mean(
            mean(precision_at_label(r, g, x) for x in w) for r, g, w in cases
        ),
        f"P@{k}": ratio(found, places),
        f"R@{k}": mean(hits(r, w, k) / len(w) for r, _, w in cases),
        f"nDCG@{k}": mean(ndcg(r, w, k) for r, _, w in cases),
        f"PSP@{k}": ratio(
            sum(gain(r, w, k) for (r, _, _), w in zip(cases, weights, strict=True)),
            sum(sum(sorted(w.values())[-k:]) for w in weights),
        ),
        "micro_F1": f1(guesses, truths),
        "macro_F1": mean(
            f1([x & {label} for x in guesses], [x & {label} for x in truths])
            for label in set().union(*guesses, *truths)
        ),
        "hierarchical_F1": f1(with_ancestors(guesses), with_ancestors(truths)),
    }
