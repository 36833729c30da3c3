"""Training documents as arrays: a whole corpus, or the part of it that the model keeps."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, Spool, gathered, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import RARE_WORD, TermIndex, TokenBatch
from gensim_labels.tagger._text._tokenizer import Tokenizer, plain_text
from gensim_labels.tagger._training._review import ReviewNotes

MAX_WORDS = 1_000_000  # from one corpus; the rarest others become RARE_WORD


@dataclass(frozen=True)
class TrainingSet:
    """A document that came without an id has its position for one.

    `is_correction` marks those that were given to a trained model, whose labels then stand for
    that very text. `undecided` (documents, labels) has the scores of those that a reviewer left
    open, which count as neither right nor wrong.
    """

    ids: list[str]
    words: Ragged
    title_lengths: np.ndarray
    labels: Ragged
    is_correction: np.ndarray
    undecided: Sparse

    @classmethod
    def empty(cls) -> "TrainingSet":
        nothing = Ragged.from_lists([])
        return cls(
            [], nothing, np.empty(0, np.int32), nothing, np.empty(0, bool), Sparse.empty(0, 0)
        )

    @classmethod
    def read(
        cls, corpus: EncodedCorpus, terms: TermIndex, first_position: int, notes: ReviewNotes
    ) -> tuple["TrainingSet", TermIndex]:
        """Take over a corpus's arrays, and give a term index that has its words."""
        words = corpus.words
        if len(words) > MAX_WORDS:
            uses = corpus.tokens.counts(len(words))
            common = uses > np.partition(uses, -MAX_WORDS)[-MAX_WORDS]
            common[: terms.tokenizer.markers] = True
            words = [word if keep else RARE_WORD for word, keep in zip(words, common, strict=True)]
        terms, numbers = terms.with_words(StringTable.of(words))
        corpus.tokens.renumber(numbers)
        ids = [id or str(position) for position, id in enumerate(corpus.ids, first_position)]
        reviewed = notes.is_reviewed(), notes.undecided(corpus.taxonomy.index)
        return cls(ids, corpus.tokens, corpus.title_lengths, corpus.labels, *reviewed), terms

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """Give some rows. All of them must come in order."""
        if len(rows) == len(self):
            return self
        return TrainingSet(
            [self.ids[row] for row in rows.tolist()],
            gathered((self.words, rows)),
            self.title_lengths[rows],
            gathered((self.labels, rows)),
            self.is_correction[rows],
            self.undecided.take(rows),
        )

    def joined(self, other: "TrainingSet") -> "TrainingSet":
        if not len(self):
            return other
        mine, theirs = np.arange(len(self)), np.arange(len(other))
        return TrainingSet(
            self.ids + other.ids,
            gathered((self.words, mine), (other.words, theirs)),
            np.concatenate([self.title_lengths, other.title_lengths]),
            gathered((self.labels, mine), (other.labels, theirs)),
            np.concatenate([self.is_correction, other.is_correction]),
            Sparse.stacked([self.undecided, other.undecided], other.undecided.width),
        )

    def paired(self) -> "TrainingSet":
        """Join each two of an even number into one, with both's labels and the first's title."""
        undecided = self.undecided
        return TrainingSet(
            self.ids[::2],
            Ragged(self.words.offsets[::2], self.words.values),
            self.title_lengths[::2],
            Ragged(self.labels.offsets[::2], self.labels.values),
            self.is_correction[::2],
            Sparse(undecided.offsets[::2], undecided.columns, undecided.weights, undecided.width),
        )

    def relabelled(self, new_rows: np.ndarray) -> "TrainingSet":
        """Give label `i` the row `new_rows[i]`, or drop it for -1."""
        width = int(new_rows.max(initial=0)) + 1
        moved = Ragged(self.labels.offsets, new_rows[self.labels.values])
        keys = moved.keys(width)[moved.values >= 0]
        # A label that has merged with a right one is undecided no longer.
        old = self.undecided
        undecided = Sparse(old.offsets, new_rows[old.columns], old.weights, width)
        rivals = keys[undecided.lengths[keys // width] > 0]
        stays = (undecided.columns >= 0) & ~np.isin(undecided.keys(width), rivals)
        labels = Ragged.from_keys(keys, len(self), width)
        return replace(self, labels=labels, undecided=undecided.where(stays))

    def soft_labels(self, width: int) -> Sparse:
        """Give (documents, labels): 1 for a right label, and its score for an undecided one."""
        ones = Sparse.ones(self.labels, width)
        if not len(self.undecided.columns):
            return ones
        return Sparse.from_scipy(ones.to_scipy() + self.undecided.resized(width=width).to_scipy())

    def tokens(self, terms: TermIndex, rows: np.ndarray) -> TokenBatch:
        return terms.batch(self.words.take(rows), self.title_lengths[rows])

    def tfidf(self, terms: TermIndex, workers: int) -> Sparse:
        """Give the weights of shape (documents, terms)."""

        def weigh(rows: np.ndarray) -> Sparse:
            return terms.tfidf(self.words.take(rows), self.title_lengths[rows])

        return Sparse.stacked(thread_map(weigh, row_blocks(len(self)), workers), len(terms))

    def spelled_out(self, terms: TermIndex, row: int) -> Document:
        """Give the nearest thing to a document's raw text: its tokens, with spaces between."""
        parts = np.split(self.words[row], [self.title_lengths[row]])
        title, text = (terms.tokenizer.spelled_out(part, terms.words) for part in parts)
        return Document(text, title=title)

    def sample(
        self, rows: np.ndarray, size: int, labels: int, rng: np.random.Generator, last: int = 0
    ) -> np.ndarray:
        """Choose at most `size` of these rows, the `last` ones for sure.

        The draw favours rare labels, as the common ones have plenty.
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

    def holds(self, texts: Ragged, tokenizer: Tokenizer) -> np.ndarray:
        """Mark the texts that are among these documents, shape (texts,)."""
        if tokenizer not in self._hashes:
            self._hashes[tokenizer] = frozenset(text_hashes(self.words, tokenizer).tolist())
        known = self._hashes[tokenizer]
        return np.array([x in known for x in text_hashes(texts, tokenizer).tolist()], bool)

    @cached_property
    def _hashes(self) -> dict[Tokenizer, frozenset[int]]:
        return {}

    def corrections_of(
        self, tokens: TokenBatch, tokenizer: Tokenizer
    ) -> dict[int, dict[int, float]]:
        """Give the scores by label of those texts in a batch that a correction has settled."""
        if not self.is_correction.any():  # and the texts of a loaded model can stay compressed
            return {}
        if tokenizer not in self._corrections:
            rows = np.flatnonzero(self.is_correction)
            hashes = text_hashes(self.words.take(rows), tokenizer).tolist()
            self._corrections[tokenizer] = dict(zip(hashes, rows.tolist(), strict=True))
        known = self._corrections[tokenizer]
        found = map(known.get, text_hashes(tokens.written, tokenizer).tolist())
        return {text: self._scores(row) for text, row in enumerate(found) if row is not None}

    def _scores(self, row: int) -> dict[int, float]:
        labels, scores = self.undecided.row(row)
        undecided = dict(zip(labels.tolist(), scores.tolist(), strict=True))
        return undecided | dict.fromkeys(self.labels[row].tolist(), 1.0)

    @cached_property
    def _corrections(self) -> dict[Tokenizer, dict[int, int]]:
        """The corrections' rows by the hash of their text, filled on first use."""
        return {}


@dataclass(frozen=True)
class LabelStats:
    """What training has shown of each label.

    A label that `documents` documents passed over is rare. One that was `added` after them may be
    common, so the two are told apart, and still are after its first few examples.
    """

    counts: np.ndarray
    added: np.ndarray
    documents: int

    @cached_property
    def log_counts(self) -> np.ndarray:
        return np.log(self.counts + 0.5).astype(np.float32)

    def recently_added(self, labels: np.ndarray) -> np.ndarray:
        """Mark those of `labels` that came after training and have their first examples."""
        return self.added[labels] & (self.counts[labels] > 0)


class RawTexts:
    """The titles and texts of a corpus, noted while it is read, on disk when they are many."""

    def __init__(self) -> None:
        self._bytes = Spool("B")
        self._ends = [0]

    def append(self, document: Document) -> None:
        for text in (document.title, plain_text(document)):
            self._bytes.extend(np.frombuffer(text.encode(errors="surrogatepass"), np.uint8))
            self._ends.append(len(self._bytes))

    def __getitem__(self, position: int) -> Document:
        """Give a document back. No more can be appended after that."""
        return Document(self._string(2 * position + 1), title=self._string(2 * position))

    def _string(self, number: int) -> str:
        encoded = self._finished[self._ends[number] : self._ends[number + 1]]
        return encoded.tobytes().decode(errors="surrogatepass")

    @cached_property
    def _finished(self) -> np.ndarray:
        return self._bytes.finish()


def text_hashes(texts: Ragged, tokenizer: Tokenizer) -> np.ndarray:
    """Hash stored texts, so that those with the same words are equal whatever their punctuation."""
    parts = (tokenizer.essentials(texts.take(rows)) for rows in row_blocks(len(texts)))
    return np.concatenate([np.empty(0, np.uint64), *(row_hashes(x, in_order=True) for x in parts)])


def row_hashes(rows: Ragged, *, in_order: bool = False) -> np.ndarray:
    """Hash each row to a uint64. The order of its values counts only with `in_order`."""
    hashes = np.empty(len(rows), np.uint64)
    for block in row_blocks(len(rows)):
        part = rows.take(block)
        values = part.values.astype(np.int64) + 2
        if in_order:
            positions = np.arange(len(values)) - part.offsets[part.row_indices()]
            values += positions << 32
        mixed = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed ^= mixed >> np.uint64(29)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
        hashes[block] = np.diff(sums[part.offsets])
    return hashes
