"""Turn text into rows of the word vectors, with the paper's NUM and UNK."""

import logging
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.corpus import Document
from gensim_labels.text import NUM, UNK, fold, tokenize

logger = logging.getLogger(__name__)

PADDING = "\0"  # gensim's null word, which fills the window beyond a text's ends
PAPER_MIN_COUNT = 11
_MOST_UNKNOWN = 1 / 3  # of a corpus's tokens, before the default min_count gives way


def tokens_of(document: Document) -> list[str]:
    """Give the title's and the text's tokens. Of ready tokens, only the numbers change."""
    if isinstance(document.text, str):
        return tokenize(document.full_text, replace_numbers=True)
    body = [NUM if token.isdecimal() else token for token in document.text]
    return tokenize(document.title, replace_numbers=True) + body


def word_rows(tokens: Iterable[str], row_of: Mapping[str, int]) -> list[int]:
    """Look each token up as it is, then case-folded, then take it as UNK."""
    unknown = row_of[UNK]
    return [row_of[t] if t in row_of else row_of.get(fold(t), unknown) for t in tokens]


def encode_texts(texts: Iterable[Sequence[str]], row_of: Mapping[str, int]) -> Ragged:
    """Give each text's word rows, or none if it has only numbers and unknown words."""
    blank = {row_of.get(NUM), row_of[UNK], row_of[PADDING]}
    encoded = (word_rows(tokens, row_of) for tokens in texts)
    return Ragged.from_lists([] if blank.issuperset(rows) else rows for rows in encoded)


def lowered_min_count(counts: np.ndarray, min_count: int) -> int:
    """Lower `min_count` as far as a small corpus needs to keep most of its tokens."""
    allowed = _MOST_UNKNOWN * counts.sum()
    lowered = next(
        n for n in range(max(min_count, 1), 0, -1) if counts[counts < n].sum() <= allowed
    )
    if lowered < min_count:
        logger.info("the corpus is small, so min_count is %i instead of %i", lowered, min_count)
    return lowered


def frequent_words(words: Sequence[str], counts: np.ndarray, min_count: int) -> list[str]:
    """List the words that occur often enough, the commonest first."""
    kept = [(-counts[n], words[n]) for n in np.flatnonzero(counts >= min_count).tolist()]
    return [word for _, word in sorted(kept) if word not in (UNK, PADDING)]


def noise_guide(cumulative: np.ndarray) -> np.ndarray:
    """Cut the range of gensim's `cum_table` into 2**n slices, and give each one's first word.

    A draw then looks at a word or two, where bisection would look at log2(words).
    """
    bits = min(len(cumulative).bit_length() + 1, 24)
    starts = np.arange(1 << bits, dtype=np.uint32) << (31 - bits)
    return np.searchsorted(cumulative, starts, side="right").astype(np.int32)
