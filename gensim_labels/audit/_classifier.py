"""Learn from the data under audit, without letting any example judge itself."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.perceptron import Perceptron, RankerData
from gensim_labels._utils.threads import thread_map
from gensim_labels.audit._settings import Settings

MIN_GROUPS = 30  # with examples of each class; below this the fixed rule decides alone
MAX_EXAMPLES = 200_000
MAX_VALIDATION_EXAMPLES = 10_000
FOLDS = 3
SMALL_DATA = 20_000  # fewer examples than this take more folds, so each fold learns from more
SMALL_DATA_FOLDS = 5

Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class Rule:
    """A fixed linear model over named features."""

    weights: dict[str, float]
    bias: float

    def logits(self, features: Features) -> np.ndarray:
        """A feature that the data does not support, such as an encoder's, is left out."""
        terms = [
            weight * features[name] for name, weight in self.weights.items() if name in features
        ]
        return np.sum(terms, axis=0) + self.bias


@dataclass
class Examples:
    """`rows` (n, features), a fixed rule's logit for each, and the group that each belongs to."""

    rows: np.ndarray
    rule: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, features: Features, rule: np.ndarray, groups: np.ndarray) -> "Examples":
        rows = np.stack(list(features.values()), axis=1, dtype=np.float32)
        return cls(rows, rule.astype(np.float32), groups)

    def take(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.rows[chosen], self.rule[chosen], self.groups[chosen])


class CrossFitted:
    """Perceptrons that correct a fixed rule. Each group is scored by one that never saw it.

    `right` (n,) marks the positive examples, and `weights` (n,) says how many each stands for.
    With `ratio`, the rule and the result are log likelihood ratios, free of the classes' shares.
    """

    def __init__(
        self,
        examples: Examples,
        right: np.ndarray,
        weights: np.ndarray,
        settings: Settings,
        *,
        ratio: bool = False,
    ) -> None:
        self._members: list[Perceptron] = []
        self._seen = np.unique(examples.groups)
        groups_by_class = [len(np.unique(examples.groups[side])) for side in (right, ~right)]
        if min(groups_by_class) < MIN_GROUPS:
            return
        count = SMALL_DATA_FOLDS if len(right) < SMALL_DATA else FOLDS
        self._folds = settings.rng("folds").permutation(len(self._seen)) % count
        chosen, weights = _balanced_sample(right, weights, settings.rng("examples"))
        examples = examples.take(chosen)
        right = right[chosen]
        prior = np.log(weights[right].sum() / weights[~right].sum()) if ratio else np.float32(0)
        data = RankerData(examples.rows, examples.rule + prior, right.astype(np.float32), weights)
        folds = self._folds_of(examples.groups)

        def fit(fold: int) -> Perceptron:
            training = np.flatnonzero(folds != fold)
            held_out = np.flatnonzero(folds == fold)
            stride = len(held_out) // MAX_VALIDATION_EXAMPLES + 1
            validation = data.take(held_out[::stride])
            rng = settings.rng("fit", fold)
            return Perceptron.fit(data.take(training), validation, len(self._seen), rng)

        self._members = list(thread_map(fit, range(count), settings.workers))

    def logits(self, examples: Examples) -> np.ndarray:
        """Score examples. A group that took no part in the fit gets the mean of all members."""
        logits = examples.rule.copy()
        if self._members:
            folds = self._folds_of(examples.groups)
            shares = np.where(folds < 0, 1 / len(self._members), 1)
            for fold, member in enumerate(self._members):
                mine = (folds == fold) | (folds < 0)
                logits[mine] += shares[mine] * member(examples.rows[mine])
        return logits

    def _folds_of(self, groups: np.ndarray) -> np.ndarray:
        """Give each group's fold, or -1 for one that took no part in the fit."""
        places = np.searchsorted(self._seen, groups).clip(max=len(self._seen) - 1)
        return np.where(self._seen[places] == groups, self._folds[places], -1)


def _balanced_sample(
    right: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep at most half of `MAX_EXAMPLES` of each class, reweighted to stand for all."""
    class_sizes = np.where(right, right.sum(), (~right).sum())
    p_keep = np.minimum(MAX_EXAMPLES / 2 / class_sizes, 1)
    chosen = np.flatnonzero(rng.random(len(right)) < p_keep)
    weights = (weights / p_keep)[chosen]
    return chosen, (weights / weights.mean()).astype(np.float32)
