"""Learn how far to lift the labels without examples, from a small trial that hides some labels."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.seeds import generator
from gensim_labels.aitextml._mode import TrainingData
from gensim_labels.aitextml._space import Offsets

logger = logging.getLogger(__name__)

MAX_TRIAL_DOCUMENTS = 5000  # so that the trial's cost does not grow with the corpus
HELD_OUT_SHARE = 0.2
HIDDEN_SHARE = 0.15  # of the labels
MAX_HIDDEN_USE = 0.05  # a label on a larger share of the documents is unlike a new one
MIN_HIDDEN_USES = 20  # in the held-out documents; fewer say too little
CANDIDATES = np.linspace(-0.5, 0.7, 61)
_BLOCK = 64  # documents scored at a time
_LEADERS = 50  # of each kind of label, for each document

# From documents' tokens and title lengths to their scores (documents, labels).
Scorer = Callable[[Ragged, np.ndarray], np.ndarray]


class _Leaders(NamedTuple):
    """The best labels of one kind, for each held-out document."""

    scores: np.ndarray  # (documents, leaders)
    right: np.ndarray  # (documents, leaders) whether the document has the label

    @classmethod
    def among(cls, rows: np.ndarray, scores: np.ndarray, right: np.ndarray) -> "_Leaders":
        """Pick the best of these label `rows`, from two arrays (documents, labels)."""
        count = min(_LEADERS, len(rows))
        best = rows[np.argpartition(scores[:, rows], -count)[:, -count:]]
        return cls(np.take_along_axis(scores, best, 1), np.take_along_axis(right, best, 1))

    @classmethod
    def stacked(cls, parts: Sequence["_Leaders"]) -> "_Leaders":
        return cls(np.vstack([x.scores for x in parts]), np.vstack([x.right for x in parts]))


class _Places(NamedTuple):
    """How many of the documents' first places go to new labels, and how many to right ones."""

    new: int
    right: int


@dataclass(frozen=True)
class Trial:
    """A sample of a corpus, split for training without some labels.

    Attributes
    ----------
    data : TrainingData
        The documents to train on, without the hidden labels.
    label_counts : ndarray, shape (labels,)
        The whole corpus's, but 0 for a label that `data` lacks.
    hidden : ndarray of bool, shape (labels,)
    tokens, title_lengths, labels
        Those of the held-out documents, with all their labels.
    """

    data: TrainingData
    label_counts: np.ndarray
    hidden: np.ndarray
    tokens: Ragged
    title_lengths: np.ndarray
    labels: Ragged

    @classmethod
    def draw(cls, data: TrainingData, label_counts: np.ndarray, seed: int) -> "Trial | None":
        """Draw a trial, or return None if the corpus is too small or has only common labels."""
        random = generator(seed, "trial")
        usable = np.flatnonzero((data.labels.lengths > 0) & (data.texts.lengths > 0))
        sample = random.permutation(usable)[:MAX_TRIAL_DOCUMENTS]
        held_out, kept = np.split(sample, [int(HELD_OUT_SHARE * len(sample))])
        hidden = random.random(len(label_counts)) < HIDDEN_SHARE
        hidden &= label_counts <= MAX_HIDDEN_USE * len(usable)
        gold = data.labels.take(held_out)
        labels = data.labels.take(kept)
        labels = labels.where(~hidden[labels.values])
        if hidden[gold.values].sum() < MIN_HIDDEN_USES or not len(labels.values):
            return None
        seen = labels.counts(len(label_counts)) > 0
        described = data.description_tokens
        trained = replace(
            data,
            sizes=data.sizes[kept],
            texts=data.texts.take(kept),
            tokens=data.tokens.take(kept),
            title_lengths=data.title_lengths[kept],
            labels=labels,
            document_rows=np.arange(len(kept)),
            description_tokens=described.where(seen[described.row_indices()]),
        )
        tokens, title_lengths = data.tokens.take(held_out), data.title_lengths[held_out]
        return cls(trained, label_counts * seen, hidden, tokens, title_lengths, gold)

    def offsets(self, score: Scorer) -> Offsets:
        """Fit the offsets. `score` must add none of its own."""
        seen = self.label_counts > 0
        kinds = np.flatnonzero(seen), np.flatnonzero(self.hidden), np.flatnonzero(~seen)
        trained, hidden, untrained = self._leaders(score, kinds)

        # A label that people add is there to be used, so such labels get their due share of the
        # first places: as many as they have uses.
        due = self.hidden[self.labels.values].sum()
        places = np.array([self._first_places(trained, hidden, x).new for x in CANDIDATES])
        added = CANDIDATES[np.argmin(np.abs(places - due))]

        # Labels that a whole corpus did not use may be thousands, and are mostly wrong. They are
        # lifted only as long as no right label loses its place.
        hits = np.array([self._first_places(trained, untrained, x).right for x in CANDIDATES])
        unused = min(CANDIDATES[hits == hits.max()].max(), added)
        logger.info("labels without examples get %+.2f if added later, else %+.2f", added, unused)
        return Offsets(added=float(added), unused=float(unused))

    def _leaders(self, score: Scorer, kinds: Sequence[np.ndarray]) -> list[_Leaders]:
        """Find each held-out document's best labels of each kind, which is given as rows."""
        found: list[list[_Leaders]] = [[] for _ in kinds]
        for block in row_blocks(len(self.tokens), _BLOCK):
            scores = score(self.tokens.take(block), self.title_lengths[block])
            right = self.labels.take(block).to_csr(scores.shape[1]).toarray() > 0
            for parts, rows in zip(found, kinds, strict=True):
                parts.append(_Leaders.among(rows, scores, right))
        return [_Leaders.stacked(parts) for parts in found]

    def _first_places(self, trained: _Leaders, new: _Leaders, offset: float) -> _Places:
        """Count the new labels, and the right ones, among each document's first.

        A document has as many first places as it has labels.
        """
        order = np.argsort(-np.hstack([trained.scores, new.scores + offset]), axis=1)
        is_first = np.arange(order.shape[1]) < self.labels.lengths[:, None]
        is_new = order >= trained.scores.shape[1]
        is_right = np.take_along_axis(np.hstack([trained.right, new.right]), order, axis=1)
        return _Places(new=int((is_first & is_new).sum()), right=int((is_first & is_right).sum()))
