"""Choose thresholds by how the held-out documents fared."""

from dataclasses import dataclass

import numpy as np

from gensim_labels.errors import InputError

CURVE_POINTS = 2000


@dataclass(frozen=True)
class PrecisionRecallCurve:
    """Held-out precision and recall at falling thresholds."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def measure(cls, scores: np.ndarray, right: np.ndarray, wanted: int) -> "PrecisionRecallCurve":
        """`scores` and `right` have a value per candidate. `wanted` counts all right labels."""
        order = np.argsort(-scores)
        scores, hits = scores[order], np.cumsum(right[order])
        ends = np.flatnonzero(np.diff(scores, append=-1))  # a threshold cannot part equal scores
        points = np.geomspace(1, len(ends), CURVE_POINTS).round().astype(int)
        ends = ends[np.unique(points) - 1]
        return cls(scores[ends], hits[ends] / (ends + 1), hits[ends] / max(wanted, 1))

    def best_f1(self) -> float:
        f1 = self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)
        # Any threshold on a plateau does as well here; its middle has the most room for error.
        return float(self._middles[f1 >= f1.max() - 1e-9].mean())

    def for_precision(self, precision: float) -> float:
        return float(self._reaching("precision", self.precision, precision)[-1])

    def for_recall(self, recall: float) -> float:
        return float(self._reaching("recall", self.recall, recall)[0])

    def _reaching(self, name: str, measured: np.ndarray, wanted: float) -> np.ndarray:
        if measured.max() < wanted:
            raise InputError(
                f"No threshold gave a {name} of {wanted} on the held-out documents; "
                f"the best was {measured.max():.3f}"
            )
        return self.thresholds[measured >= wanted]

    @property
    def _middles(self) -> np.ndarray:
        return (self.thresholds + np.append(self.thresholds[1:], 0)) / 2
