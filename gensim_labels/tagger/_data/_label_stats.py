"""How often each label was used, and since when it could have been."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._settings import (
    MIN_GROWTH_TO_BE_RARE,
    MIN_LATER_DOCUMENTS,
    MIN_TO_BE_ESTABLISHED,
    MIN_TO_BE_ESTABLISHED_EARLY,
)


@dataclass(frozen=True)
class LabelStats:
    """What training has shown of each label. `documents` counts all examples, kept or not.

    Attributes
    ----------
    counts : (labels,) int64
    since : (labels,) int64
        The position of the first document that could have had the label. An earlier document is
        never a negative example of it.
    added : (labels,) bool
        Marks the labels that came too late for their count to say how common they are.
    """

    counts: np.ndarray
    since: np.ndarray
    added: np.ndarray
    documents: int

    @classmethod
    def unused(cls, labels: int) -> "LabelStats":
        zeros = np.zeros(labels, np.int64)
        return cls(zeros, zeros, np.zeros(labels, bool), 0)

    def changed(self, withdrawn: TrainingSet, fresh: TrainingSet, read: int) -> "LabelStats":
        """Subtract the `withdrawn` documents and add the `fresh`. `read` is the log's length."""
        size = len(self.counts)
        counts = self.counts - withdrawn.labels.counts(size) + fresh.labels.counts(size)
        added = self.added & ~_is_established(counts, earlier=self.since, later=read - self.since)
        return LabelStats(counts, self.since, added, self.documents - len(withdrawn) + len(fresh))

    @cached_property
    def log_counts(self) -> np.ndarray:
        return np.log(self.counts + 0.5).astype(np.float32)

    def take(self, labels: np.ndarray) -> "LabelStats":
        return LabelStats(
            self.counts[labels], self.since[labels], self.added[labels], self.documents
        )

    def recently_added(self, labels: np.ndarray) -> np.ndarray:
        """Mark those of `labels` that came after training and have their first examples."""
        return self.added[labels] & (self.counts[labels] > 0)

    def existed(self, labels: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Mark the `labels` that the documents at these `positions` could have had."""
        return positions >= self.since[labels]


def _is_established(counts: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Mark the labels whose counts say how common they are, given the documents before and after.

    A label's first examples are picked for having it. Until enough other documents have come that
    could have had it too, its count says nothing.
    """
    is_large_sample = later >= MIN_LATER_DOCUMENTS
    needed = np.where(is_large_sample, MIN_TO_BE_ESTABLISHED, MIN_TO_BE_ESTABLISHED_EARLY)
    is_known_as_common = (counts >= needed) & (later >= earlier / 2)
    is_known_as_rare = (counts > 0) & is_large_sample & (later >= MIN_GROWTH_TO_BE_RARE * earlier)
    return is_known_as_common | is_known_as_rare
