"""Training documents as arrays: a whole corpus, or the part of it that the model keeps."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.ragged import Ragged, Spool, blocks, offsets_of
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._matrices import Sparse, owners
from gensim_labels.tagger._vocabulary import MAX_WORDS, RARE_WORD, Texts, Vocabulary, in_blocks


@dataclass
class Examples:
    """A document that came without an id has its position for one. `settled` marks those that
    were given to a trained model, whose labels then stand for that very text."""

    ids: list[str]
    words: Ragged
    title_lengths: np.ndarray
    labels: Ragged
    settled: np.ndarray

    @classmethod
    def empty(cls) -> "Examples":
        nothing = Ragged.from_lists([])
        return cls([], nothing, np.empty(0, np.int32), nothing, np.empty(0, bool))

    @classmethod
    def read(
        cls, corpus: EncodedCorpus, vocabulary: Vocabulary, first_position: int
    ) -> tuple["Examples", Vocabulary]:
        """Take over the usable documents of a corpus, and give a vocabulary with their words."""
        words = corpus.words
        if len(words) > MAX_WORDS:
            uses = corpus.tokens.counts(len(words))
            common = (uses > np.partition(uses, -MAX_WORDS)[-MAX_WORDS]).tolist()
            words = [word if keep else RARE_WORD for word, keep in zip(words, common, strict=True)]
        vocabulary, numbers = vocabulary.with_words(words)
        corpus.tokens.renumber(numbers)
        ids = [id or str(position) for position, id in enumerate(corpus.ids, first_position)]
        usable = np.flatnonzero((corpus.labels.lengths > 0) & (corpus.tokens.lengths > 0))
        whole = cls(
            ids, corpus.tokens, corpus.title_lengths, corpus.labels, np.zeros(len(ids), bool)
        )
        return whole.take(usable), vocabulary

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Examples":
        if len(rows) == len(self):
            return self
        return Examples(
            [self.ids[row] for row in rows.tolist()],
            _gathered((self.words, rows)),
            self.title_lengths[rows],
            _gathered((self.labels, rows)),
            self.settled[rows],
        )

    def joined(self, other: "Examples") -> "Examples":
        if not len(self):
            return other
        mine, theirs = np.arange(len(self)), np.arange(len(other))
        return Examples(
            self.ids + other.ids,
            _gathered((self.words, mine), (other.words, theirs)),
            np.concatenate([self.title_lengths, other.title_lengths]),
            _gathered((self.labels, mine), (other.labels, theirs)),
            np.concatenate([self.settled, other.settled]),
        )

    def paired(self) -> "Examples":
        """Join each two documents into one, with the labels of both and the title of the first."""
        whole = self.take(np.arange(len(self) - len(self) % 2))
        words, labels = (Ragged(x.offsets[::2], x.values) for x in (whole.words, whole.labels))
        return Examples(whole.ids[::2], words, whole.title_lengths[::2], labels, whole.settled[::2])

    def relabelled(self, to: np.ndarray) -> "Examples":
        """Give label `i` the row `to[i]`, or drop it for -1."""
        rows, width = to[self.labels.values], int(to.max(initial=0)) + 1
        keys = (owners(self.labels.offsets) * width + rows)[rows >= 0]
        return replace(self, labels=from_keys(keys, len(self), width))

    def texts(self, vocabulary: Vocabulary, rows: np.ndarray) -> Texts:
        return vocabulary.texts(self.words.take(rows), self.title_lengths[rows])

    def bags(self, vocabulary: Vocabulary, workers: int) -> Sparse:
        """Give each document's TF-IDF weights."""

        def weigh(rows: np.ndarray) -> Sparse:
            return self.texts(vocabulary, rows).weighed(vocabulary.idf)

        parts = thread_map(weigh, in_blocks(len(self)), workers)
        return Sparse.stacked(parts, len(vocabulary.terms))

    def sample(
        self, rows: np.ndarray, size: int, labels: int, rng: np.random.Generator, last: int = 0
    ) -> np.ndarray:
        """Choose at most `size` of these rows, the `last` ones for sure. The draw favours rare
        labels, as the common ones have plenty."""
        if len(rows) <= size:
            return rows
        rarity = 1 / np.sqrt(np.maximum(self.labels.counts(labels), 1))
        weights = np.full(len(rows), 1e-9)
        for places in in_blocks(len(rows)):
            block = self.labels.take(rows[places])
            np.maximum.at(weights, places[owners(block.offsets)], rarity[block.values])
        weights[len(rows) - last :] = np.inf
        draws = rng.exponential(size=len(rows)) / weights
        return rows[np.sort(np.argpartition(draws, size)[:size])]


def from_keys(keys: np.ndarray, rows: int, width: int) -> Ragged:
    """Unpack keys of the form row · width + value into sorted rows without repeats."""
    keys = np.sort(keys)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return Ragged(np.searchsorted(keys, np.arange(rows + 1) * width), keys % width)


def fingerprints(rows: Ragged, *, in_order: bool = False) -> np.ndarray:
    """Hash each row to 64 bits. The order of its values counts only with `in_order`."""
    result = np.empty(len(rows), np.uint64)
    for block in in_blocks(len(rows)):
        part = rows.take(block)
        values = part.values.astype(np.int64) + 2
        if in_order:
            values += (np.arange(len(values)) - part.offsets[owners(part.offsets)]) << 32
        mixed = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed ^ (mixed >> np.uint64(29)))])
        result[block] = np.diff(sums[part.offsets])
    return result


def _gathered(*sources: tuple[Ragged, np.ndarray]) -> Ragged:
    """Copy chosen rows one after another, on disk when they are many."""
    values = Spool("i")
    for ragged, rows in sources:
        for block in blocks(len(rows), 4096):
            values.extend(ragged.take(rows[block]).values)
    lengths = np.concatenate([ragged.lengths[rows] for ragged, rows in sources])
    return Ragged(offsets_of(lengths), values.finish())
