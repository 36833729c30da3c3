"""Learn from the data under audit, without letting any example judge itself."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.perceptron import Perceptron, RankerData
from gensim_labels._utils.threads import thread_map
from gensim_labels.audit._options import AuditOptions

MIN_GROUPS = 30  # with examples of each class; below this the fixed rule decides alone
MAX_EXAMPLES = 200_000
MAX_VALIDATION_EXAMPLES = 10_000
FOLDS = 3
SMALL_DATA = 20_000  # fewer examples than this take more folds, so each fold learns from more
SMALL_DATA_FOLDS = 5

Features = dict[str, np.ndarray]


@dataclass
class FeatureRows:
    """Examples for a perceptron.

    Attributes
    ----------
    rows : ndarray of shape (examples, features)
    rule : ndarray of shape (examples,)
        The logit of the fixed rule.
    groups : ndarray of shape (examples,)
        The label or record that each is about. A group is never split between folds.
    """

    rows: np.ndarray
    rule: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, features: Features, rule: np.ndarray, groups: np.ndarray) -> "FeatureRows":
        rows = np.stack(list(features.values()), axis=1, dtype=np.float32)
        return cls(rows, rule.astype(np.float32), groups)

    def take(self, chosen: np.ndarray) -> "FeatureRows":
        return FeatureRows(self.rows[chosen], self.rule[chosen], self.groups[chosen])


class CrossFitted:
    """Perceptrons that correct a fixed rule. Each group is scored by one that never saw it.

    `is_positive` (n,) has the classes, and `weights` (n,) the number of examples that each stands
    for. With `ratio`, the rule and the result are log likelihood ratios, which do not depend on
    the classes' shares.
    """

    def __init__(
        self,
        examples: FeatureRows,
        is_positive: np.ndarray,
        weights: np.ndarray,
        options: AuditOptions,
        *,
        ratio: bool = False,
    ) -> None:
        self._members: list[Perceptron] = []
        self._seen = np.unique(examples.groups)
        positive_groups = np.unique(examples.groups[is_positive])
        negative_groups = np.unique(examples.groups[~is_positive])
        if min(len(positive_groups), len(negative_groups)) < MIN_GROUPS:
            return
        count = SMALL_DATA_FOLDS if len(is_positive) < SMALL_DATA else FOLDS
        self._folds = options.rng("folds").permutation(len(self._seen)) % count
        chosen, weights = _balanced_sample(is_positive, weights, options.rng("examples"))
        examples = examples.take(chosen)
        is_positive = is_positive[chosen]
        logits = examples.rule
        if ratio:  # the perceptron fits probabilities, so the ratio needs the classes' log odds
            logits = logits + np.log(weights[is_positive].sum() / weights[~is_positive].sum())
        data = RankerData(examples.rows, logits, is_positive.astype(np.float32), weights)
        folds = self._folds_of(examples.groups)

        def fit(fold: int) -> Perceptron:
            training = np.flatnonzero(folds != fold)
            held_out = np.flatnonzero(folds == fold)
            stride = len(held_out) // MAX_VALIDATION_EXAMPLES + 1
            validation = held_out[::stride]
            rng = options.rng("fit", fold)
            return Perceptron.fit(data, training, validation, len(self._seen), rng)

        self._members = list(thread_map(fit, range(count), options.workers))

    @property
    def has_learned(self) -> bool:
        """False where the fixed rule decides alone."""
        return bool(self._members)

    def logits(self, examples: FeatureRows) -> np.ndarray:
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
        """Return each group's fold, or -1 for one that took no part in the fit."""
        places = np.searchsorted(self._seen, groups).clip(max=len(self._seen) - 1)
        return np.where(self._seen[places] == groups, self._folds[places], -1)


def _balanced_sample(
    is_positive: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep at most half of `MAX_EXAMPLES` of each class, reweighted to stand for all."""
    class_sizes = np.where(is_positive, is_positive.sum(), (~is_positive).sum())
    p_keep = np.minimum(MAX_EXAMPLES / 2 / class_sizes, 1)
    chosen = np.flatnonzero(rng.random(len(is_positive)) < p_keep)
    weights = (weights / p_keep)[chosen]
    return chosen, (weights / weights.mean()).astype(np.float32)
