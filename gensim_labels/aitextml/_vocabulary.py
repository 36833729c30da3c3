"""Choose the words, and turn text into their rows, with the paper's NUM and UNK."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies
from gensim_labels.errors import InputError
from gensim_labels.text import NUM, UNK, fold

logger = logging.getLogger(__name__)

PADDING = "\0"  # gensim's null word, which fills the window beyond a text's ends
STAND_INS = (NUM, UNK, PADDING)


@dataclass(frozen=True)
class Vocabulary:
    """The words by row, and their counts in the corpora that `build_vocab` has read."""

    words: list[str]
    counts: np.ndarray  # (words,) tokens
    document_counts: np.ndarray  # (words,) documents that hold the word
    documents: int

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls([], np.empty(0, np.int64), np.empty(0, np.int64), 0)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def rows(self, tokens: Iterable[str]) -> list[int]:
        """Look each token up as it is, then case-folded, then take it as UNK."""
        row_of, unknown = self.row_of, self.row_of[UNK]
        return [row_of[t] if t in row_of else row_of.get(fold(t), unknown) for t in tokens]

    def encode(self, texts: Iterable[Sequence[str]]) -> Ragged:
        """Return each text's word rows, or none if it has only numbers and unknown words."""
        blank = {self.row_of.get(word) for word in STAND_INS}
        encoded = map(self.rows, texts)
        return Ragged.from_lists([] if blank.issuperset(rows) else rows for rows in encoded)

    def encode_open(self, texts: Iterable[Sequence[str]]) -> tuple[Ragged, list[str]]:
        """Return each text's word rows, and the unknown words, whose rows follow the known ones."""
        row_of, unknown = self.row_of, dict[str, int]()

        def other_row(token: str) -> int:
            word = fold(token)
            if token == NUM:  # it may have been too rare for a row
                return row_of[UNK]
            if word in row_of:
                return row_of[word]
            return unknown.setdefault(word, len(self) + len(unknown))

        rows = ([row_of[t] if t in row_of else other_row(t) for t in text] for text in texts)
        return Ragged.from_lists(rows), list(unknown)

    @cached_property
    def idf(self) -> np.ndarray:
        """Each word's inverse document frequency (words,). NUM and UNK weigh nothing."""
        # A word's spellings in two cases may both have counted one document.
        frequencies = np.minimum(self.document_counts, self.documents)
        idf = inverse_document_frequencies(frequencies, self.documents)
        idf[self.rows(word for word in STAND_INS if word in self.row_of)] = 0
        return idf

    def idf_with_unknown(self, unknown: int) -> np.ndarray:
        """Return the IDF for the rows of `encode_open`. An unknown word counts as seen once."""
        return np.append(self.idf, inverse_document_frequencies(np.ones(unknown), self.documents))

    def including(
        self,
        corpus: EncodedCorpus,
        min_count: int,
        max_words: int | None,
        further: Sequence[str] = (),
    ) -> "Vocabulary":
        """Add a corpus's counts, and its frequent words after those that are known.

        The first call may name `further` words, which follow those whatever their counts.
        """
        corpus_counts = corpus.tokens.counts(len(corpus.words))
        frequent = _frequent_words(corpus.words, corpus_counts, min_count)
        if self.words:
            known = len(self) - 2  # UNK and PADDING do not count
            room = None if max_words is None else max(max_words - known, 0)
            added = [word for word in frequent if word not in self.row_of][:room]
        else:
            added = [*[*frequent, *further][:max_words], UNK, PADDING]
        words = self.words + added
        if not set(self.words).union(frequent).difference(STAND_INS):
            raise InputError(
                f"No word occurs min_count={min_count} times in the corpus, numbers aside. "
                "Lower min_count, or add documents."
            )
        grown = Vocabulary(
            words,
            counts=np.pad(self.counts, (0, len(added))),
            document_counts=np.pad(self.document_counts, (0, len(added))),
            documents=self.documents + len(corpus),
        )
        rows = grown.rows(corpus.words)
        np.add.at(grown.counts, rows, corpus_counts)
        np.add.at(grown.document_counts, rows, document_frequencies(corpus.tokens, len(rows)))
        logger.info("kept %i of %i distinct words", len(words) - 2, len(corpus.words))
        return grown


def lowered_min_count(corpus: EncodedCorpus, min_count: int, max_unknown_share: float) -> int:
    """Lower `min_count` as far as a small corpus needs to keep most of its tokens."""
    counts = corpus.tokens.counts(len(corpus.words))
    allowed = max_unknown_share * counts.sum()
    lowered = max(min_count, 1)
    while counts[counts < lowered].sum() > allowed:
        lowered -= 1
    if lowered < min_count:
        logger.info("the corpus is small, so min_count is %i instead of %i", lowered, min_count)
    return lowered


def _frequent_words(words: Sequence[str], counts: np.ndarray, min_count: int) -> list[str]:
    """List the words that occur often enough, the commonest first."""
    kept = [(-counts[n], words[n]) for n in np.flatnonzero(counts >= min_count).tolist()]
    return [word for _, word in sorted(kept) if word not in (UNK, PADDING)]


class NoiseTable(NamedTuple):
    """gensim's `cum_table` (words,), and the first word of each of 2**n slices of its range.

    With that guide a draw looks at a word or two, where bisection would look at log2(words).
    """

    cumulative: np.ndarray
    guide: np.ndarray

    @classmethod
    def of_weights(cls, weights: np.ndarray) -> "NoiseTable":
        """Make the table that draws each word in proportion to its weight (words,)."""
        sums = np.cumsum(weights)
        return cls.of(np.rint(sums / sums[-1] * (2**31 - 1)).astype(np.uint32))

    @classmethod
    def of(cls, cumulative: np.ndarray) -> "NoiseTable":
        bits = min(len(cumulative).bit_length() + 1, 24)
        starts = np.arange(1 << bits, dtype=np.uint32) << (31 - bits)
        return cls(cumulative, np.searchsorted(cumulative, starts, side="right").astype(np.int32))
