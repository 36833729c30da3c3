"""Documents that a person has judged, perhaps only in part."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gensim_labels._utils.ragged import offsets_of
from gensim_labels._utils.sparse import Sparse
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import LabelIndex


class Reviewed(Document):
    """A document whose labels `predict` is to answer for this very text.

    `undecided` maps the ids that nobody judged to their present scores. Training takes them for
    neither right nor wrong, and they keep those scores.
    """

    __slots__ = ("undecided",)
    undecided: Mapping[str, float]

    def __init__(self, document: Document, undecided: Mapping[str, float] | None = None) -> None:
        super().__init__(document.text, document.labels, id=document.id, title=document.title)
        object.__setattr__(self, "undecided", undecided or {})


class ReviewNotes:
    """What the `Reviewed` of a corpus carry, noted while it is read."""

    def __init__(self) -> None:
        self._undecided: dict[int, Mapping[str, float]] = {}  # by position
        self._length = 0

    def append(self, document: Any) -> None:
        if isinstance(document, Reviewed):
            self._undecided[self._length] = document.undecided
        self._length += 1

    def is_reviewed(self) -> np.ndarray:
        """Give a mask of shape (documents,)."""
        return np.isin(np.arange(self._length), list(self._undecided))

    def undecided(self, index: LabelIndex) -> Sparse:
        """Give the scores of shape (documents, labels)."""
        noted: Iterable[Mapping[str, float]] = self._undecided.values()
        lengths = np.zeros(self._length, np.int64)
        lengths[list(self._undecided)] = [len(scores) for scores in noted]
        labels = index.rows(id for scores in noted for id in scores)
        scores = np.array([score for scores in noted for score in scores.values()], np.float32)
        return Sparse(offsets_of(lengths), labels, scores, len(index))
