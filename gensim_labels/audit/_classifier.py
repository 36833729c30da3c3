"""Learn from the data under audit, without letting any example judge itself."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.perceptron import Perceptron, RankerData
from gensim_labels._utils.threads import thread_map
from gensim_labels.audit._settings import Settings

MIN_GROUPS = 30  # with examples of each class; below this the fixed rule decides alone
MAX_EXAMPLES = 200_000
FOLDS = 3
SMALL_DATA = 20_000  # fewer examples than this take more folds, so each fold learns from more
SMALL_DATA_FOLDS = 5

Features = dict[str, np.ndarray]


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

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.rows[chosen], self.rule[chosen], self.groups[chosen])


class CrossFitted:
    """Perceptrons that correct a fixed rule. Each group is scored by one that never saw it.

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
        if min(len(np.unique(examples.groups[side])) for side in (right, ~right)) < MIN_GROUPS:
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
            training, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            validation = data.take(held_out[:: len(held_out) // 10_000 + 1])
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
        places = np.searchsorted(self._seen, groups).clip(max=len(self._seen) - 1)
        return np.where(self._seen[places] == groups, self._folds[places], -1)


def rule_logits(features: Features, weights: dict[str, float], bias: float) -> np.ndarray:
    """Give the weighted sum of those features that the data supports."""
    terms = [weight * features[name] for name, weight in weights.items() if name in features]
    return np.sum(terms, axis=0) + bias


def _balanced_sample(
    right: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep at most half of `MAX_EXAMPLES` of each class, reweighted to stand for all."""
    kept = np.minimum(MAX_EXAMPLES / 2 / np.where(right, right.sum(), (~right).sum()), 1)
    chosen = np.flatnonzero(rng.random(len(right)) < kept)
    weights = (weights / kept)[chosen]
    return chosen, (weights / weights.mean()).astype(np.float32)
