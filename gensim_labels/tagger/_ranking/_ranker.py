"""Turn the candidates' features into probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gensim_labels._utils.perceptron import Perceptron, RankerData
from gensim_labels._utils.ragged import Ragged, offsets_of, stacked
from gensim_labels.tagger._evidence import Batch, Candidates, Features
from gensim_labels.tagger._ranking._rule import rule_logits, rule_scores
from gensim_labels.tagger._ranking._validation import Validation
from gensim_labels.tagger._settings import MIN_FOR_ONE_NET, MIN_TO_THIN_NEGATIVES, ScoringConstants

VALIDATE_EVERY = 8  # one held-out document in this many only says when to stop training
# Fitted on few documents, the mean of several perceptrons does better than one. It is slower to
# run, which shows only where there is an encoder to wait for anyway.
AVERAGED_NETS = 4
JUDGE_EFFORT = 0.5  # of the epochs, for the perceptrons that only measure the thresholds


class SingleDocuments(NamedTuple):
    """Held-out documents as they are, and not paired or masked.

    `typical` (candidates,) marks those that `predict` would meet: nominated, judged, not hidden.
    `labels` has the right ones that were not hidden.
    """

    candidates: Ragged
    typical: np.ndarray
    labels: Ragged
    traits: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True)
class HeldOutBatch:
    """The candidates of documents that the sources had not learned from.

    Attributes
    ----------
    document : (candidates,)
        The number of each one's document.
    right, judged : (candidates,) bool
        `judged` leaves out the labels whose truth is not known.
    singles : SingleDocuments or None
        What the thresholds are measured on.
    trained_on : int
        The number of documents that the sources had learned from.
    """

    features: Mapping[str, np.ndarray]
    document: np.ndarray
    right: np.ndarray
    judged: np.ndarray
    singles: SingleDocuments | None
    trained_on: int


@dataclass(frozen=True)
class Ranker:
    """The features' names are saved, so that a ranker always gets the inputs it was fitted on.

    `documents` and `tokens` are the size of the corpus at that time. `lengths` has the median and
    the 98th percentile of its texts' numbers of words.
    """

    names: list[str]
    net: Perceptron
    documents: int
    tokens: int
    lengths: list[int]

    @classmethod
    def fit(
        cls,
        batches: list[HeldOutBatch],
        lengths: np.ndarray,
        tokens: int,
        settings: ScoringConstants,
        rng: np.random.Generator,
        *,
        has_encoder: bool = False,
    ) -> tuple["Ranker", Validation]:
        """Fit the ranker, and measure what precision and recall to expect of it.

        `tokens` is the size of the corpus, and `lengths` has each document's number of words.
        """
        documents = len(lengths)
        # A source that needs some number of documents may be missing from the smaller folds.
        names = [name for name in batches[0].features if all(name in x.features for x in batches)]
        data, document = _subsamples(batches, names, settings, rng)
        turn = document % VALIDATE_EVERY
        is_noisy = has_encoder and documents < MIN_FOR_ONE_NET
        nets = [
            Perceptron.fit(
                data, np.flatnonzero(turn != k), np.flatnonzero(turn == k), documents, rng
            )
            for k in range(AVERAGED_NETS if is_noisy else 1)
        ]

        # On its own documents a ranker seems some points more precise than it is. So each half of
        # them is scored by one that was fitted on the other half.
        stops = document // 2 % VALIDATE_EVERY == 0
        judges = []
        for half in (0, 1):
            is_other = document % 2 != half
            rows = np.flatnonzero(is_other & ~stops), np.flatnonzero(is_other & stops)
            judges.append(Perceptron.fit(data, *rows, documents, rng, effort=JUDGE_EFFORT))
        del data  # the validation needs its memory
        usual_lengths = np.percentile(lengths, [50, 98]).astype(int).tolist()
        ranker = cls(names, Perceptron.averaged(nets), documents, tokens, usual_lengths)
        return ranker, _validation(batches, ranker, judges, settings)

    def adjustments(
        self, features: Features, recently_added: np.ndarray, settings: ScoringConstants
    ) -> np.ndarray:
        """Return what to add to each candidate's `rule_logits`.

        A recently added label is judged both as rare and as new, and gets the better. Its few
        examples say nothing of how common it is, and must not leave it worse off than none.
        """
        change = self.net.from_columns([features[name] for name in self.names])
        if recently_added.any():
            rows = _table(features, self.names, np.flatnonzero(recently_added))
            for name, value in settings.new_label_features.items():
                rows[:, self.names.index(name)] = value
            change[recently_added] = np.maximum(change[recently_added], self.net(rows))
        return change


def _validation(
    batches: list[HeldOutBatch],
    ranker: Ranker,
    judges: list[Perceptron],
    settings: ScoringConstants,
) -> Validation:
    """Score the single documents, the even ones by the first of the `judges`."""
    parts, by_ranker, by_judges = [], [], []
    for batch in batches:
        if batch.singles is not None:
            typical = batch.singles.typical
            table = _table(batch.features, ranker.names, np.flatnonzero(typical))
            by_rule = rule_logits(batch.features, settings)[typical]
            is_odd = batch.document[typical] % 2
            by_ranker.append(by_rule + ranker.net(table))
            by_judges.append(by_rule + np.choose(is_odd, [judge(table) for judge in judges]))
            parts.append(batch.singles)

    # Thresholds are applied to the ranker's scores, but only the judges' ranking is unbiased. So
    # the judges' n-th best candidate gets the ranker's n-th best score.
    logits = np.empty(sum(map(len, by_ranker)))
    logits[np.argsort(np.concatenate(by_judges), kind="stable")] = np.sort(
        np.concatenate(by_ranker)
    )
    positions = np.concatenate([part.positions for part in parts])
    return Validation.measure(
        stacked([part.candidates.where(part.typical) for part in parts]),
        expit(logits),
        stacked([part.labels for part in parts]),
        unmet=np.zeros(len(positions), np.int64),
        traits=np.concatenate([part.traits for part in parts]),
        positions=positions,
    )


def probabilities(
    ranker: Ranker | None, batch: Batch, candidates: Candidates, features: Features
) -> np.ndarray:
    """Return each candidate's probability, or without a ranker a score between 0 and 1."""
    settings = batch.evidence.settings
    if ranker is None:
        return rule_scores(batch, features)
    recently_added = batch.evidence.stats.recently_added(candidates.label)
    logits = rule_logits(features, settings)
    logits += ranker.adjustments(features, recently_added, settings)
    return expit(logits.astype(float))  # in float32 the surest labels would all tie at 1


def _table(
    features: Mapping[str, np.ndarray], names: Sequence[str], places: np.ndarray
) -> np.ndarray:
    """Return the features of the candidates at these `places`, of shape (places, names)."""
    return np.array([features[name].take(places) for name in names], np.float32).T


def _subsamples(
    batches: list[HeldOutBatch],
    names: list[str],
    settings: ScoringConstants,
    rng: np.random.Generator,
) -> tuple[RankerData, np.ndarray]:
    """Return the candidates to learn from, and the number of each one's document."""
    samples = [_subsample(batch, settings, rng) for batch in batches]
    kept, logits, weights = zip(*samples, strict=True)
    # Filled in place, as joining the batches' tables would be the peak of a fit's memory.
    starts = offsets_of([len(places) for places in kept])
    rows = np.empty((starts[-1], len(names)), np.float32)
    right, documents = [], []
    for batch, places, start in zip(batches, kept, starts[:-1], strict=True):
        rows[start : start + len(places)] = _table(batch.features, names, places)
        right.append(batch.right[places].astype(np.float32))
        documents.append(batch.document[places])
    data = RankerData(rows, *map(np.concatenate, (logits, right, weights)))
    return data, np.concatenate(documents)


def _subsample(
    batch: HeldOutBatch, settings: ScoringConstants, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Thin out the easy negatives. Return the places, logits and weights of the candidates kept."""
    logits = rule_logits(batch.features, settings)
    min_share = 0.5 if batch.trained_on < MIN_TO_THIN_NEGATIVES else 0.12
    p_keep = np.where(batch.right, 1, np.clip(5 * expit(logits), min_share, 1)).astype(np.float32)
    kept = np.flatnonzero(batch.judged & (rng.random(len(p_keep)) < p_keep))
    return kept, logits[kept], 1 / p_keep[kept]
