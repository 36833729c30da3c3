"""Refit scores and thresholds to documents that are like those to come."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from gensim_labels._base.prediction import Scored
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import RaggedBuilder, Spool
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._ranking._validation import MAX_LOGIT, Validation, text_traits
from gensim_labels.tagger._settings import MIN_TO_CALIBRATE

CANDIDATES = 100  # of each document
_BATCH = 256


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, which keeps the order of all scores.

    `unexplained_share` of the sample had no label and was left out, though nobody said why.
    """

    slope: float
    intercept: float
    unexplained_share: float

    def scaled(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.slope * _logits(scores) + self.intercept)


class ValidationSample:
    """Reads a corpus once, and notes the labels of the documents that can be judged."""

    def __init__(self, resolver: LabelResolver, evidence: Evidence, unlabelled: str | None) -> None:
        self._resolver, self._evidence, self._policy = resolver, evidence, unlabelled
        self._labels = RaggedBuilder()
        self._unmet: list[int] = []
        self._traits: list[np.ndarray] = []
        self._seen = self._unlabelled = 0

    def documents(self, corpus: Iterator[Document]) -> Iterator[Document]:
        """Yield the documents that are to be scored."""
        terms, row = self._evidence.terms, self._evidence.index.row
        numbered = enumerate(corpus)
        while batch := list(islice(numbered, _BATCH)):
            tokens = terms.read([document for _, document in batch])
            is_seen = self._evidence.log.has(tokens.fingerprints())
            traits = text_traits(tokens, terms, were_counted=False)
            for place, (position, document) in enumerate(batch):
                ids = self._resolver.resolve(document, position)
                if is_seen[place]:
                    self._seen += 1
                elif ids or self._policy == "negative":
                    self._labels.append(row[id] for id in ids if id in row)
                    self._unmet.append(sum(id not in row for id in ids))
                    self._traits.append(traits[place])
                    yield document
                else:
                    self._unlabelled += 1

    def calibrate(self, scored: Iterable[Scored]) -> tuple[Calibration, Validation]:
        """Fit and measure the scaling. `scored` has the unscaled scores of `documents`."""
        rows, spool = RaggedBuilder(), Spool("d")
        for found, values in scored:
            best = best_first(values, CANDIDATES)
            rows.append(found[best].tolist())
            spool.extend(values[best])
        candidates, scores, labels = rows.finish(), spool.finish(), self._labels.finish()
        self._report(len(labels))
        width = len(self._evidence.index)
        is_right = np.isin(candidates.keys(width), labels.keys(width))
        if not is_right.any():
            raise InputError("The tagger suggests none of these documents' labels")

        unexplained = self._unlabelled if self._policy is None else 0
        slope, intercept = _platt(_logits(scores), is_right)
        calibration = Calibration(slope, intercept, unexplained / (len(labels) + self._unlabelled))
        validation = Validation.measure(
            candidates,
            calibration.scaled(scores),
            labels,
            unmet=np.array(self._unmet, np.int64),
            traits=np.array(self._traits),
            positions=np.full(len(labels), -1),
        )
        return calibration, validation

    def _report(self, usable: int) -> None:
        self._resolver.warn()
        if self._seen:
            warn(f"Left out {self._seen:,} documents that the tagger was trained on")
        if self._unlabelled:
            warn(
                f"Left out {self._unlabelled:,} documents without a known label. If no label "
                "applies to them, pass unlabelled='negative'.",
                option="unlabelled",
                values=["negative"],
            )
        if usable < MIN_TO_CALIBRATE:
            raise InputError(
                f"Calibrating takes at least {MIN_TO_CALIBRATE} labelled documents that the tagger "
                f"was not trained on, and there are {usable}"
            )


def _logits(scores: np.ndarray) -> np.ndarray:
    return np.clip(logit(scores), -10 * MAX_LOGIT, MAX_LOGIT)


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
