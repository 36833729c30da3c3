"""Turn evidence into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gensim_labels.errors import InputError
from gensim_labels.tagger._evidence import AS_NEW, Evidence, Features
from gensim_labels.tagger._perceptron import Cases, Perceptron

# A rule of thumb that serves until there are documents to learn from, and is the ranker's start.
RULE = {
    "matches": 0.8,
    "match_in_title": 0.4,
    "any_name_covered": 1.5,
    "name_cosine": 3.0,
    "description_cosine": 3.0,
    "cosine": 3.0,
    "meaning_votes": 2.0,
    "wording_votes": 2.0,
}
RULE_BIAS = -5.0
CHECK_EVERY = 8  # one held-out document in this many only says when to stop training
CURVE_POINTS = 2000


def rule_of_thumb(features: Features) -> np.ndarray:
    logits = sum(weight * features[name] for name, weight in RULE.items())
    return np.asarray(logits + RULE_BIAS, np.float32)


def table(features: Features, names: Sequence[str]) -> np.ndarray:
    return np.stack([features[name] for name in names], dtype=np.float32).T


@dataclass
class Trial:
    """A batch of held-out documents, as the model saw it before it had learned from them.

    `counted` leaves out the labels whose truth is not known. `as_trained` marks the usual
    candidates that were not hidden, and `wanted` is the number of right labels that were not.
    """

    evidence: Evidence
    features: Features
    right: np.ndarray
    counted: np.ndarray
    as_trained: np.ndarray
    wanted: int
    first_document: int


@dataclass
class Curve:
    """Held-out precision and recall at falling thresholds."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def measure(cls, chances: np.ndarray, right: np.ndarray, wanted: int) -> "Curve":
        order = np.argsort(-chances)
        chances, hits = chances[order], np.cumsum(right[order])
        ends = np.flatnonzero(np.diff(chances, append=-1))  # a threshold cannot part equal scores
        ends = ends[np.unique(np.geomspace(1, len(ends), CURVE_POINTS).round().astype(int)) - 1]
        return cls(chances[ends], hits[ends] / (ends + 1), hits[ends] / max(wanted, 1))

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


@dataclass
class Ranker:
    """The features' names are saved, so that a ranker always gets the inputs it was fitted on."""

    names: list[str]
    net: Perceptron
    curve: Curve
    documents: int

    @classmethod
    def fit(cls, trials: list[Trial], documents: int, rng: np.random.Generator) -> "Ranker":
        names = list(trials[0].features)
        samples = [_sample(trial, names, rng) for trial in trials]
        *columns, checking = (np.concatenate(column) for column in zip(*samples, strict=True))
        cases = Cases(*columns)
        net = Perceptron.fit(cases.take(~checking), cases.take(checking), rng)
        logits = [rule_of_thumb(x.features) + net(table(x.features, names)) for x in trials]
        plain = np.concatenate([trial.as_trained for trial in trials])
        right = np.concatenate([trial.right for trial in trials])
        wanted = sum(trial.wanted for trial in trials)
        curve = Curve.measure(
            expit(np.concatenate(logits, dtype=float))[plain], right[plain], wanted
        )
        return cls(names, net, curve, documents)


def chances(ranker: Ranker | None, evidence: Evidence) -> np.ndarray:
    """Give each candidate's probability, or without a ranker a score between 0 and 1."""
    features = evidence.features()
    logits = rule_of_thumb(features)
    if ranker is not None:
        logits += _correction(ranker.net, ranker.names, features, evidence.young)
    return expit(logits.astype(float))  # in float32 the surest labels would all tie at 1


def _correction(
    net: Perceptron, names: list[str], features: Features, young: np.ndarray
) -> np.ndarray:
    """Judge a young label both as rare and as new, and take the better.

    Its few examples say nothing of how common it is, and must not leave it worse off than none.
    """
    rows = table(features, names)
    change = net(rows)
    if young.any():
        rows = rows[young]
        rows[:, [names.index(name) for name in AS_NEW]] = list(AS_NEW.values())
        change[young] = np.maximum(change[young], net(rows))
    return change


def _sample(trial: Trial, names: list[str], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Thin out the plainly wrong candidates, and weigh up those that stay to make up for it."""
    logits = rule_of_thumb(trial.features)
    chance = np.where(trial.right, 1, np.clip(5 * expit(logits), 0.12, 1)).astype(np.float32)
    if trial.evidence.knowledge.usage.documents < 500:
        chance = np.maximum(chance, np.float32(0.5))
    kept = np.flatnonzero(trial.counted & (rng.random(len(chance)) < chance))
    rows = np.stack([trial.features[name][kept] for name in names], axis=1, dtype=np.float32)
    checking = (trial.first_document + trial.evidence.text[kept]) % CHECK_EVERY == 0
    return rows, logits[kept], trial.right[kept].astype(np.float32), 1 / chance[kept], checking
