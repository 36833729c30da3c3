"""Choose thresholds by how the held-out documents fared."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from gensim_labels.errors import InputError

CURVE_POINTS = 2000


class OperatingPoint(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class SampleSizes:
    """How many independent trials each precision and recall is worth, shape (thresholds,).

    One document's suggestions tend to be right or wrong together, so they count for fewer.
    """

    documents: int
    precision: np.ndarray
    recall: np.ndarray


@dataclass(frozen=True)
class PrecisionRecallCurve:
    """Held-out precision and recall at falling thresholds. Format 1 did not record `sizes`."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    sizes: SampleSizes | None

    @classmethod
    def measure(
        cls, scores: np.ndarray, right: np.ndarray, document: np.ndarray, wanted: np.ndarray
    ) -> "PrecisionRecallCurve":
        """The first three have shape (candidates,). `wanted` (documents,) counts right labels."""
        order = np.argsort(-scores)
        scores, right, document = scores[order], right[order].astype(np.int64), document[order]
        ends = np.flatnonzero(np.diff(scores, append=-1))  # a threshold cannot part equal scores
        points = np.geomspace(1, len(ends), CURVE_POINTS).round().astype(int)
        ends = ends[np.unique(points) - 1]
        hits = np.cumsum(right)[ends]
        precision, recall = hits / (ends + 1), hits / max(wanted.sum(), 1)
        sizes = _sample_sizes(right, document, wanted, ends)
        return cls(scores[ends], precision, recall, sizes)

    def at(self, threshold: float) -> OperatingPoint:
        place = int((self.thresholds >= threshold).sum()) - 1
        if place < 0:
            return OperatingPoint(1.0, 0.0, 0.0)
        return OperatingPoint(*(float(x[place]) for x in (self.precision, self.recall, self._f1)))

    def best_f1(self) -> float:
        # Any threshold on a plateau does as well here; its middle has the most room for error.
        return float(self._middles[self._f1 >= self._f1.max() - 1e-9].mean())

    def for_precision(self, precision: float, confidence: float | None = None) -> float:
        if confidence is None:
            return float(self.thresholds[_reaching("precision", self.precision, precision)][-1])
        bounds = _lower_bounds(self.precision, self._known_sizes().precision, confidence)
        reached = _reaching("precision", bounds, precision, confidence)
        # Stop at the first failure. Trying on would give luck many chances to pass.
        surest = bounds.argmax()
        first_failure = surest + np.append(reached[surest:], False).argmin()
        return float(self.thresholds[first_failure - 1])

    def for_recall(self, recall: float, confidence: float | None = None) -> float:
        measured = self.recall
        if confidence is not None:
            measured = _lower_bounds(measured, self._known_sizes().recall, confidence)
        return float(self.thresholds[_reaching("recall", measured, recall, confidence)][0])

    def _known_sizes(self) -> SampleSizes:
        if self.sizes is None:
            raise InputError(
                "This tagger was saved without the counts that a confidence needs. Give it some "
                "labelled documents, and use calibrate."
            )
        return self.sizes

    @property
    def _f1(self) -> np.ndarray:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)

    @property
    def _middles(self) -> np.ndarray:
        return (self.thresholds + np.append(self.thresholds[1:], 0)) / 2


def _reaching(
    name: str, measured: np.ndarray, wanted: float, confidence: float | None = None
) -> np.ndarray:
    if measured.max() >= wanted:
        return measured >= wanted
    sure = "" if confidence is None else f" with a confidence of {confidence}"
    advice = "" if confidence is None else ". Ask for less, or calibrate on more documents."
    raise InputError(
        f"No threshold gave a {name} of {wanted}{sure} on the held-out documents; "
        f"the best was {measured.max():.3f}{advice}"
    )


def _lower_bounds(shares: np.ndarray, trials: np.ndarray, confidence: float) -> np.ndarray:
    """Return the lower ends of the two-sided Clopper-Pearson intervals."""
    successes = shares * trials
    bounds = betaincinv(np.maximum(successes, 1e-9), trials - successes + 1, (1 - confidence) / 2)
    return np.where(successes > 0, bounds, 0)


def _sample_sizes(
    right: np.ndarray, document: np.ndarray, wanted: np.ndarray, ends: np.ndarray
) -> SampleSizes:
    """Measure the first `ends + 1` candidates. `right` and `document` go by falling score."""

    def total(steps: np.ndarray) -> np.ndarray:
        return np.cumsum(steps)[ends].astype(float)

    # Each candidate raises its document's counts of suggestions and hits, and with them the sums
    # over documents of their squares and products: (n + 1)² = n² + 2n + 1.
    suggested_before = _so_far(np.ones_like(right), document)
    hits_before = _so_far(right, document)
    hits, hits_squared = total(right), total(right * (2 * hits_before + 1))
    for_precision = _effective_trials(
        hits,
        hits_squared,
        trials=ends + 1.0,
        trials_squared=total(2 * suggested_before + 1),
        products=total(hits_before + right * (suggested_before + 1)),
        documents=total(suggested_before == 0),
    )
    for_recall = _effective_trials(
        hits,
        hits_squared,
        trials=float(max(wanted.sum(), 1)),
        trials_squared=float(wanted @ wanted),
        products=total(right * wanted[document]),
        documents=max(int(np.count_nonzero(wanted)), 1),
    )
    return SampleSizes(len(wanted), for_precision, for_recall)


def _so_far(values: np.ndarray, document: np.ndarray) -> np.ndarray:
    """Return for each item the sum of its document's earlier values."""
    order = np.argsort(document, kind="stable")
    before = np.cumsum(values[order]) - values[order]
    firsts = document[order].searchsorted(document[order])
    sums = np.empty_like(before)
    sums[order] = before - before[firsts]
    return sums


def _effective_trials(
    hits: np.ndarray,
    hits_squared: np.ndarray,
    *,
    trials: np.ndarray | float,
    trials_squared: np.ndarray | float,
    products: np.ndarray,
    documents: np.ndarray | int,
) -> np.ndarray:
    """Divide the trials by the design effect of sampling whole documents.

    The arguments are sums over documents. Where all or none were hits, nothing shows how a
    document's trials go together, so each document counts once.
    """
    share = hits / trials
    clustered = hits_squared - 2 * share * products + share**2 * trials_squared
    binomial = trials * share * (1 - share)
    design_effect = np.maximum(clustered / np.maximum(binomial, 1e-12), 1)
    return np.where(binomial > 0, trials / design_effect, documents)
