"""Refit scores and thresholds to documents that are like those to come."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from gensim_labels._base.prediction import Scored
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import Ragged, RaggedBuilder, Spool
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve

MIN_TO_CALIBRATE = 20  # distinct texts
CANDIDATES = 100  # of each document
_BATCH = 256
_MAX_LOGIT = 36.0  # beyond it a float64 probability is 1


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, which keeps the order of all scores, and the curve of the scaled ones."""

    slope: float
    intercept: float
    curve: PrecisionRecallCurve

    def scaled(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.slope * _logits(scores) + self.intercept)

    @classmethod
    def fit(cls, scored: Iterable[Scored], sample: "ValidationSample") -> "Calibration":
        """`scored` has the unscaled scores of `sample.documents()`."""
        rows, scores = RaggedBuilder(), Spool("d")
        for labels, values in scored:
            best = best_first(values, CANDIDATES)
            rows.append(labels[best].tolist())
            scores.extend(values[best])
        candidates, gold = rows.finish(), sample.finish()
        width = 1 + int(max(candidates.values.max(initial=0), gold.values.max(initial=0)))
        right = np.isin(candidates.keys(width), gold.keys(width))
        if not right.any():
            raise InputError("The tagger suggests none of these documents' labels")
        logits = _logits(scores.finish())
        slope, intercept = _platt(logits, right)
        scaled = expit(slope * logits + intercept)
        curve = PrecisionRecallCurve.measure(scaled, right, candidates.row_indices(), gold.lengths)
        return cls(slope, intercept, curve)


class ValidationSample:
    """Reads a corpus once, and notes the labels of the documents that can be judged."""

    def __init__(
        self,
        resolver: LabelResolver,
        trained_on: Callable[[list[Document]], np.ndarray],
        unlabelled: str,
    ) -> None:
        self._resolver, self._trained_on = resolver, trained_on
        self._keeps_unlabelled = unlabelled == "negative"
        self._gold = RaggedBuilder()
        self._seen = self._unlabelled = 0

    def documents(self, corpus: Iterator[Document]) -> Iterator[Document]:
        row = self._resolver.taxonomy.index.row
        numbered = enumerate(corpus)
        while batch := list(islice(numbered, _BATCH)):
            seen = self._trained_on([document for _, document in batch])
            for (position, document), is_seen in zip(batch, seen, strict=True):
                ids = self._resolver.resolve(document, position)
                if is_seen:
                    self._seen += 1
                elif ids or self._keeps_unlabelled:
                    # A flat label that the model has never met is one more to miss.
                    self._gold.append(row.get(id, len(row)) for id in ids)
                    yield document
                else:
                    self._unlabelled += 1

    def finish(self) -> Ragged:
        """Report what was left out, and give the others' labels."""
        gold = self._gold.finish()
        self._resolver.warn()
        if self._seen:
            warn(f"Left out {self._seen:,} documents that the tagger was trained on")
        if self._unlabelled:
            warn(
                f"Left out {self._unlabelled:,} documents without a known label. If no label "
                'applies to them, pass unlabelled="negative".'
            )
        if len(gold) < MIN_TO_CALIBRATE:
            raise InputError(
                f"Calibrating takes at least {MIN_TO_CALIBRATE} labelled documents that the tagger "
                f"was not trained on, and there are {len(gold)}"
            )
        return gold


def _logits(scores: np.ndarray) -> np.ndarray:
    return np.clip(logit(scores), -10 * _MAX_LOGIT, _MAX_LOGIT)


def _platt(logits: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Fit a slope and an intercept. A weak pull towards no change keeps both finite."""

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = parameters[0] * logits + parameters[1]
        errors, change = expit(scaled) - right, parameters - (1, 0)
        loss = (np.logaddexp(0, scaled) - right * scaled).sum() + change @ change / 2
        return loss, np.array([errors @ logits, errors.sum()]) + change

    bounds = [(0.05, None), (None, None)]
    slope, intercept = minimize(loss_and_gradient, [1.0, 0.0], jac=True, bounds=bounds).x
    return float(slope), float(intercept)
