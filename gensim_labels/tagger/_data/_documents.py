"""Training documents as arrays, and the log of all that were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, gathered, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch


@dataclass(frozen=True)
class DocumentLog:
    """Every document that a model has read, in order. Its place here is a document's *position*.

    A document that came without an id gets its position as its id. One that was left out, or only
    taught words, has the fingerprint 0. A forgotten one has that and an empty id. `withheld` counts
    the oldest documents, whose ids and texts are missing because the examples file was.
    """

    ids: list[str]
    fingerprints: np.ndarray
    withheld: int

    @classmethod
    def empty(cls) -> "DocumentLog":
        return cls([], np.empty(0, np.uint64), 0)

    def __len__(self) -> int:
        return len(self.fingerprints)

    def extended(self, ids: Sequence[str | None], fingerprints: np.ndarray) -> "DocumentLog":
        named = [id or str(position) for position, id in enumerate(ids, len(self))]
        all_fingerprints = np.append(self.fingerprints, fingerprints)
        return replace(self, ids=self.ids + named, fingerprints=all_fingerprints)

    def without(self, positions: np.ndarray) -> "DocumentLog":
        ids, fingerprints = list(self.ids), np.array(self.fingerprints)
        for position in positions.tolist():
            ids[position] = ""
        fingerprints[positions] = 0
        return replace(self, ids=ids, fingerprints=fingerprints)

    def without_ids(self) -> "DocumentLog":
        return DocumentLog([""] * len(self), self.fingerprints, withheld=len(self))

    def has(self, fingerprints: np.ndarray) -> np.ndarray:
        """Mark the texts that the model has learned from."""
        places = self._sorted.searchsorted(fingerprints, side="right") - 1
        return (self._sorted[places] == fingerprints) & (fingerprints != 0)

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(np.append(self.fingerprints, np.uint64(0)))


@dataclass(frozen=True)
class TrainingSet:
    """A whole corpus, or the part of it that the model keeps.

    Attributes
    ----------
    positions : (documents,) int64
        Each document's place in the `DocumentLog`. They rise.
    words : Ragged
        A model that was loaded without its examples has empty rows for the documents that it had.
    undecided : Sparse (documents, labels)
        The scores of the labels that a reviewer left open, which are neither right nor wrong.
    """

    positions: np.ndarray
    words: Ragged
    title_lengths: np.ndarray
    labels: Ragged
    undecided: Sparse

    @classmethod
    def empty(cls) -> "TrainingSet":
        nothing = Ragged.from_lists([])
        positions, title_lengths = np.empty(0, np.int64), np.empty(0, np.int32)
        return cls(positions, nothing, title_lengths, nothing, Sparse.empty(0, 0))

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def first_with_text(self) -> int:
        """The first row that has its text. Those before it were loaded without the examples."""
        return int(self.words.offsets.searchsorted(0, side="right")) - 1

    def lengths_in_words(self, markers: int) -> np.ndarray:
        """Return each document's number of words. Tokens below `markers` are not words."""
        blocks = (self.words.take(rows) for rows in row_blocks(len(self)))
        lengths = [block.where(block.values >= markers).lengths for block in blocks]
        return np.concatenate([np.empty(0, np.int64), *lengths])

    def without_text(self) -> "TrainingSet":
        no_words = Ragged(np.zeros(len(self) + 1), np.empty(0))
        return replace(self, words=no_words, title_lengths=np.zeros(len(self), np.int32))

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """Return these rows. If they are all rows, their order is ignored."""
        if len(rows) == len(self):
            return self
        return TrainingSet(
            self.positions[rows],
            gathered((self.words, rows)),
            self.title_lengths[rows],
            gathered((self.labels, rows)),
            self.undecided.take(rows),
        )

    def followed_by(self, rows: np.ndarray, later: "TrainingSet") -> "TrainingSet":
        """Return these `rows`, and then all the `later` documents."""
        if not len(rows):
            return later
        theirs = np.arange(len(later))
        width = max(self.undecided.width, later.undecided.width)
        return TrainingSet(
            np.concatenate([self.positions[rows], later.positions]),
            gathered((self.words, rows), (later.words, theirs)),
            np.concatenate([self.title_lengths[rows], later.title_lengths]),
            gathered((self.labels, rows), (later.labels, theirs)),
            Sparse.stacked([self.undecided.take(rows), later.undecided], width),
        )

    def paired(self) -> "TrainingSet":
        """Join rows 0 and 1, 2 and 3, and so on. A pair has all labels, and the first title."""
        undecided = self.undecided
        return TrainingSet(
            np.minimum(self.positions[::2], self.positions[1::2]),
            Ragged(self.words.offsets[::2], self.words.values),
            self.title_lengths[::2],
            Ragged(self.labels.offsets[::2], self.labels.values),
            Sparse(undecided.offsets[::2], undecided.columns, undecided.weights, undecided.width),
        )

    def relabelled(self, new_rows: np.ndarray) -> "TrainingSet":
        """Give label `i` the row `new_rows[i]`, or drop it for -1."""
        width = int(new_rows.max(initial=0)) + 1
        labels = self.labels.mapped(new_rows, width)
        undecided = self.undecided.merged(new_rows, width)
        if len(undecided.columns):  # a label that has merged with a right one is decided
            undecided = undecided.where(~np.isin(undecided.keys(width), labels.keys(width)))
        return replace(self, labels=labels, undecided=undecided)

    def soft_labels(self, width: int) -> Sparse:
        """Return (documents, labels): 1 for a right label, and its score for an undecided one."""
        ones = Sparse.ones(self.labels, width)
        if not len(self.undecided.columns):
            return ones
        return Sparse.from_scipy(ones.to_scipy() + self.undecided.resized(width=width).to_scipy())

    def tokens(self, terms: TermIndex, rows: np.ndarray) -> TokenBatch:
        return terms.batch(self.words.take(rows), self.title_lengths[rows])

    def tfidf(self, terms: TermIndex, workers: int) -> Sparse:
        """Return the weights of shape (documents, terms)."""

        def weigh(rows: np.ndarray) -> Sparse:
            return terms.tfidf(self.words.take(rows), self.title_lengths[rows])

        return Sparse.stacked(thread_map(weigh, row_blocks(len(self)), workers), len(terms))

    def spelled_out(self, terms: TermIndex, row: int) -> Document:
        """Return the nearest thing to a document's raw text: its tokens, with spaces between."""
        parts = np.split(self.words[row], [self.title_lengths[row]])
        title, text = (terms.tokenizer.spelled_out(part, terms.words) for part in parts)
        return Document(text, title=title)

    def sample(
        self, rows: np.ndarray, size: int, labels: int, rng: np.random.Generator, last: int = 0
    ) -> np.ndarray:
        """Choose at most `size` of these rows, always with the `last` few.

        `labels` is the number of labels. The draw favours rare ones, as the others have plenty.
        """
        if len(rows) <= size:
            return rows
        rarity = 1 / np.sqrt(np.maximum(self.labels.counts(labels), 1))
        unlabelled = self.labels.lengths[rows] == 0  # "none applies" is drawn like a label
        weights = np.maximum(unlabelled / np.sqrt(max(unlabelled.sum(), 1)), 1e-9)
        for places in row_blocks(len(rows)):
            block = self.labels.take(rows[places])
            np.maximum.at(weights, places[block.row_indices()], rarity[block.values])
        weights[len(rows) - last :] = np.inf
        draws = rng.exponential(size=len(rows)) / weights
        return rows[np.sort(np.argpartition(draws, size)[:size])]
