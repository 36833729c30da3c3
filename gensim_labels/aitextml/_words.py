"""Choose the words, and turn text into their rows, with the paper's NUM and UNK."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.text import NUM, UNK, fold, tokenize

logger = logging.getLogger(__name__)

PADDING = "\0"  # gensim's null word, which fills the window beyond a text's ends
PAPER_MIN_COUNT = 11
_MAX_UNKNOWN_SHARE = 1 / 3  # of a corpus's tokens, before the default min_count gives way


def tokens_of(document: Document) -> list[str]:
    """Give the title's and the text's tokens. Of ready tokens, only the numbers change."""
    if isinstance(document.text, str):
        return tokenize(document.full_text, replace_numbers=True)
    body = [NUM if token.isdecimal() else token for token in document.text]
    return tokenize(document.title, replace_numbers=True) + body


@dataclass(frozen=True)
class Vocabulary:
    """The words by row, and how often each has occurred (words,)."""

    words: list[str]
    counts: np.ndarray

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls([], np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def rows(self, tokens: Iterable[str]) -> list[int]:
        """Look each token up as it is, then case-folded, then take it as UNK."""
        row_of, unknown = self.row_of, self.row_of[UNK]
        return [row_of[t] if t in row_of else row_of.get(fold(t), unknown) for t in tokens]

    def encode_documents(self, documents: Iterable[Document]) -> Ragged:
        return self._encode(map(tokens_of, documents))

    def encode_texts(self, texts: Iterable[str]) -> Ragged:
        return self._encode(tokenize(text, replace_numbers=True) for text in texts)

    def _encode(self, texts: Iterable[Sequence[str]]) -> Ragged:
        """Give each text's word rows, or none if it has only numbers and unknown words."""
        blank = {self.row_of.get(word) for word in (NUM, UNK, PADDING)}
        encoded = map(self.rows, texts)
        return Ragged.from_lists([] if blank.issuperset(rows) else rows for rows in encoded)

    def including(
        self, corpus: EncodedCorpus, min_count: int, max_words: int | None
    ) -> "Vocabulary":
        """Add a corpus's counts, and its frequent words after those that are known."""
        corpus_counts = corpus.tokens.counts(len(corpus.words))
        frequent = _frequent_words(corpus.words, corpus_counts, min_count)
        if self.words:
            room = max_words and max(max_words + 2 - len(self), 0)  # UNK and PADDING are extra
            added = [word for word in frequent if word not in self.row_of][:room]
        else:
            added = [*frequent[:max_words], UNK, PADDING]
        words = self.words + added
        if not set(words) - {NUM, UNK, PADDING}:
            raise InputError(
                f"No word occurs min_count={min_count} times in the corpus, numbers aside. "
                "Lower min_count, or add documents."
            )
        grown = Vocabulary(words, np.pad(self.counts, (0, len(added))))
        np.add.at(grown.counts, grown.rows(corpus.words), corpus_counts)
        logger.info("kept %i of %i distinct words", len(words) - 2, len(corpus.words))
        return grown


def lowered_min_count(corpus: EncodedCorpus, min_count: int) -> int:
    """Lower `min_count` as far as a small corpus needs to keep most of its tokens."""
    counts = corpus.tokens.counts(len(corpus.words))
    allowed = _MAX_UNKNOWN_SHARE * counts.sum()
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


def noise_guide(cum_table: np.ndarray) -> np.ndarray:
    """Cut the range of gensim's `cum_table` (words,) into 2**n slices; give each one's first word.

    A draw then looks at a word or two, where bisection would look at log2(words).
    """
    bits = min(len(cum_table).bit_length() + 1, 24)
    starts = np.arange(1 << bits, dtype=np.uint32) << (31 - bits)
    return np.searchsorted(cum_table, starts, side="right").astype(np.int32)
