"""Find the labels of which a text has every word of the name, or of a synonym."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.sparse import Sparse


@dataclass(frozen=True)
class LabelNames:
    """Names and synonyms as sets of words.

    Attributes
    ----------
    words : Sparse (names, words)
        Ones. No row is empty.
    labels : ndarray, shape (names,)
        The row of each name's label.
    """

    words: Sparse
    labels: np.ndarray

    @classmethod
    def empty(cls) -> "LabelNames":
        return cls(Sparse.empty(0, 0), np.empty(0, np.int64))

    @classmethod
    def of(cls, weights: Sparse, labels: np.ndarray) -> "LabelNames":
        """Keep the names that have a word in `weights` (names, words), unless the label is -1."""
        kept = np.flatnonzero((weights.lengths > 0) & (labels >= 0))
        return cls(Sparse.ones(weights.take(kept), weights.width), labels[kept])

    @classmethod
    def stacked(cls, parts: Sequence["LabelNames"], width: int) -> "LabelNames":
        words = Sparse.stacked((part.words for part in parts), width)
        return cls(words, np.concatenate([part.labels for part in parts]))

    @cached_property
    def _by_rarest_word(self) -> sp.csr_array:
        """An inverted index (words, names) that lists each name once, to keep a search short."""
        # The commonest words have the first columns.
        rarest = np.maximum.reduceat(self.words.columns, self.words.offsets[:-1])
        names = np.arange(len(rarest))
        ones = np.ones(len(rarest), np.float32)
        return sp.csr_array((ones, (rarest, names)), shape=(self.words.width, len(names)))

    def found_in(self, texts: Sparse, label_count: int) -> np.ndarray:
        """Mark the labels that each text (texts, words) names, in any order: (texts, labels)."""
        found = np.zeros((len(texts), label_count), bool)
        present = Sparse.ones(texts, texts.width)
        candidates = Sparse.from_scipy(present.to_scipy() @ self._by_rarest_word)
        shared_words = present.dots_at(self.words, candidates)
        whole = candidates.where(shared_words == self.words.lengths[candidates.columns])
        found[whole.row_indices(), self.labels[whole.columns]] = True
        return found
