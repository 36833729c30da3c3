"""The texts whose labels a person has settled. They hold for good, and need no kept document."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.fingerprints import NearCopyIndex
from gensim_labels._utils.ragged import Ragged, offsets_of, stacked
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._text._tokens import TokenBatch


class CorrectedTexts(NamedTuple):
    """The correction of each text of a batch. A text that has none has the position -1."""

    positions: np.ndarray
    scores: Sparse
    mentioned: Ragged
    is_near_copy: np.ndarray


@dataclass(frozen=True)
class Corrections:
    """A row for each corrected text, oldest first.

    Attributes
    ----------
    positions : (corrections,) int64
        Each one's place in the `DocumentLog`. Labels that were added later are not corrected.
    fingerprints : (corrections,) uint64
    scores : Sparse (corrections, labels)
        1 for a label that was given, and its score at the time for one that was left undecided.
    mentioned : Ragged
        The labels whose names the text has. A near copy may name others.
    """

    positions: np.ndarray
    fingerprints: np.ndarray
    near_copies: NearCopyIndex
    scores: Sparse
    mentioned: Ragged

    @classmethod
    def empty(cls) -> "Corrections":
        nothing = Ragged.from_lists([])
        positions, fingerprints = np.empty(0, np.int64), np.empty(0, np.uint64)
        index = NearCopyIndex.of(nothing, fingerprints)
        return cls(positions, fingerprints, index, Sparse.empty(0, 0), nothing)

    def __len__(self) -> int:
        return len(self.positions)

    def followed_by(self, later: "Corrections") -> "Corrections":
        """Add corrections. Of several for one text, the last holds."""
        if not len(later):
            return self
        numbers = len(self) + np.arange(len(later))
        both = Corrections(
            np.append(self.positions, later.positions),
            np.append(self.fingerprints, later.fingerprints),
            self.near_copies.joined(later.near_copies.renumbered(numbers)),
            Sparse.stacked([self.scores, later.scores], later.scores.width),
            stacked([self.mentioned, later.mentioned]),
        )
        _, from_the_end = np.unique(both.fingerprints[::-1], return_index=True)
        return both._take(np.sort(len(both) - 1 - from_the_end))

    def without(self, fingerprints: np.ndarray) -> "Corrections":
        return self._take(np.flatnonzero(~np.isin(self.fingerprints, fingerprints)))

    def relabelled(self, new_rows: np.ndarray, size: int) -> "Corrections":
        """Give label `i` the row `new_rows[i]`, or drop it for -1."""
        scores, mentioned = (
            self.scores.merged(new_rows, size),
            self.mentioned.mapped(new_rows, size),
        )
        return replace(self, scores=scores, mentioned=mentioned)

    def find(self, tokens: TokenBatch) -> CorrectedTexts | None:
        """Find each text's own correction, or else its nearest copy's. None if no text has one."""
        if not len(self):
            return None
        rows = np.full(len(tokens), -1)
        near = self.near_copies.near_copies(tokens.near_copy_index())
        best_last = np.lexsort((near.text, near.votes))
        rows[near.query[best_last]] = near.text[best_last]

        fingerprints = tokens.fingerprints()
        order, rising = self._by_fingerprint
        places = np.minimum(rising.searchsorted(fingerprints), len(self) - 1)
        is_exact = rising[places] == fingerprints
        rows[is_exact] = order[places[is_exact]]
        is_found = rows >= 0
        if not is_found.any():
            return None
        scores, mentioned = self.scores.take(rows[is_found]), self.mentioned.take(rows[is_found])
        spread = offsets_of(is_found)  # leaves an empty row for each other text
        return CorrectedTexts(
            positions=np.where(is_found, self.positions[rows], -1),
            scores=Sparse(scores.offsets[spread], scores.columns, scores.weights, scores.width),
            mentioned=Ragged(mentioned.offsets[spread], mentioned.values),
            is_near_copy=~is_exact,
        )

    @cached_property
    def _by_fingerprint(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.fingerprints)
        return order, self.fingerprints[order]

    def _take(self, rows: np.ndarray) -> "Corrections":
        if len(rows) == len(self):
            return self
        numbers = np.full(len(self), -1)
        numbers[rows] = np.arange(len(rows))
        return Corrections(
            self.positions[rows],
            self.fingerprints[rows],
            self.near_copies.renumbered(numbers),
            self.scores.take(rows),
            self.mentioned.take(rows),
        )
