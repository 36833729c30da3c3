"""One epoch of the words mode: WARP on sums of words, by Adagrad, beside the word loss."""

from typing import cast

import numpy as np

from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.sparse import Sparse
from gensim_labels.aitextml._hyperparameters import EQUAL_WEIGHT, Hyperparameters
from gensim_labels.aitextml._mode import TrainingData
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.aitextml._words_mode._word_loss import WordLoss

WORD_DROPOUT = 0.25

# Adagrad's rates, as shares of `alpha`, which is the rate of a document's words.
DESCRIPTION_RATE = 0.4
OWN_RATE = 0.3  # times the log of the label's count, so that a rare label stays near its text
BIAS_RATE = 0.08

NEGATIVE_SLOTS_PER_LABEL = 8  # on average, in the table that negatives are drawn from


class WordsEpoch:
    """The tables that an epoch's threads share. Its methods are those of `Steps`."""

    def __init__(
        self,
        options: Hyperparameters,
        scoring: WordScoring,
        space: Space,
        locks: Locks,
        data: TrainingData,
        seed: int,
    ) -> None:
        self._options, self._space, self._locks = options, space, locks
        self._data, self._seed = data, seed
        counts = space.label_counts

        # A partly locked label follows its words only that far.
        descriptions = cast(Sparse, data.descriptions)
        label_locks = locks.lv[descriptions.row_indices()]
        self._descriptions = descriptions.with_weights(descriptions.weights * label_locks)
        self._own_vectors = _own_vectors(space, self._descriptions)
        self._own_rates = (OWN_RATE * np.log1p(counts)).astype(np.float32)

        self._prior = scoring.prior_weight * scoring.log_counts(counts)
        self._bias = self._prior + space.label_extras["bias"]
        self._negatives = _negative_table(counts, options.ns_exponent)
        self._seen_count = int(np.count_nonzero(counts))
        self._word_loss = WordLoss.of(options, space, data)

    def train(self, positions: np.ndarray, alpha: float) -> np.ndarray:
        """Train on some documents, and return the losses' sums and their numbers of terms."""
        return kernels.train_bags(
            self._bag_layer(alpha),
            self._rank_layer(),
            self._word_loss.layer(alpha),
            documents=self._space.dv,
            document_locks=self._locks.dv,
            rows=self._data.document_rows,
            texts=cast(Sparse, self._data.texts),
            label_sets=self._data.labels,
            positions=positions,
            dropout=WORD_DROPOUT,
            seed=self._seed,
        )

    def finish(self) -> None:
        """Store the biases, and bring the trained labels' vectors up to date with their words."""
        space = self._space
        space.label_extras["bias"][:] = self._bias - self._prior
        moved = np.flatnonzero((space.label_counts > 0) & (self._locks.lv != 0))
        sums = self._own_vectors[moved] + weighted_sums(self._descriptions.take(moved), space.wv)
        space.label_extras["length"][moved] = np.linalg.norm(sums, axis=1)
        space.lv[moved] = unit_rows(sums)

    def _bag_layer(self, alpha: float) -> kernels.BagLayer:
        space = self._space
        return kernels.BagLayer(
            words=space.wv,
            word_locks=self._locks.wv,
            word_squares=space.word_extras["squares"],
            descriptions=self._descriptions,
            own=self._own_vectors,
            own_rates=self._own_rates,
            own_squares=space.label_extras["own_squares"],
            bias_squares=space.label_extras["bias_squares"],
            word_rate=alpha,
            description_rate=alpha * DESCRIPTION_RATE,
            bias_rate=alpha * BIAS_RATE,
            rank_weight=self._options.rank_weight / EQUAL_WEIGHT,
        )

    def _rank_layer(self) -> kernels.RankLayer:
        return kernels.RankLayer(
            labels=self._space.lv,
            locks=self._locks.lv,
            bilinear=self._space.bilinear,
            table=self._negatives,
            seen_count=self._seen_count,
            margin=self._options.margin,
            max_draws=self._options.max_draws or self._seen_count,
            bias=self._bias,
        )


def weighted_sums(weights: Sparse, vectors: np.ndarray) -> np.ndarray:
    """Multiply `weights` (texts, words) by `vectors` (words, size).

    Each row is summed on its own, so a text's result does not depend on its batch.
    """
    return weights.to_scipy() @ vectors


def _own_vectors(space: Space, descriptions: Sparse) -> np.ndarray:
    """Return what each label's sum holds beyond its words: (labels, size).

    Working this out from `lv` lets merged, reworded and user-set labels go on from where they are.
    """
    from_words = weighted_sums(descriptions, space.wv)
    trained_lengths = space.label_extras["length"]
    first_lengths = np.maximum(np.linalg.norm(from_words, axis=1), 1)
    lengths = np.where(trained_lengths > 0, trained_lengths, first_lengths)
    return lengths[:, None] * space.lv - from_words


def _negative_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """List the rows of the labels that have examples, each as often as its count to this power."""
    seen = np.flatnonzero(counts)
    if not len(seen):
        return np.empty(0, np.int32)
    weights = counts[seen] ** exponent
    slots = np.rint(NEGATIVE_SLOTS_PER_LABEL * weights / weights.mean()).astype(np.int64)
    return np.repeat(seen, np.maximum(slots, 1)).astype(np.int32)
