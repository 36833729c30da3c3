"""Notice texts that are in another language than the model's, or garbled."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gensim_labels._base.prediction import Scored
from gensim_labels._ext.tagger_words import CJK, NUMERIC
from gensim_labels.errors import examples, warn
from gensim_labels.tagger._text._tokens import TokenBatch

MIN_TOKENS = 6
# By the number of training documents, the share of its words that a text must have known.
# Without documents a model knows only function words and the labels' words.
DOCUMENTS = (0, 20, 300, 5000)
KNOWN_SHARES = (0.01, 0.1, 0.2, 0.45)


class UnknownText(NamedTuple):
    """The `Scored` of a text that is mostly unknown to the model."""

    labels: np.ndarray
    scores: np.ndarray


def mostly_unknown(tokens: TokenBatch, documents: int) -> np.ndarray:
    """Mark the texts of which a model with so many `documents` knows too little: (texts,)."""
    is_word = tokens.flags & NUMERIC == 0
    is_known = tokens.known | (tokens.words.values >= 0)
    share = np.interp(documents, DOCUMENTS, KNOWN_SHARES)
    words = tokens.count(is_word)
    unknown = tokens.count(is_word & is_known) < share * words
    if not unknown.any():
        return unknown
    # A table or a list of standards is in no language.
    unknown &= words >= np.maximum(2 * tokens.count(~is_word), MIN_TOKENS)
    # Chinese has many tokens to a word, and would drown the other half of a bilingual text.
    spaced = is_word & (tokens.flags & CJK == 0)
    enough = np.maximum(share * tokens.count(spaced), MIN_TOKENS)
    return unknown & (tokens.count(spaced & is_known) < enough)


def warning_of_unknown_texts(scored: Iterable[Scored], language: str | None) -> Iterator[Scored]:
    """Pass the scores on, and at the end warn once."""
    unknown, total = [], 0
    for total, one in enumerate(scored, 1):
        if isinstance(one, UnknownText):
            unknown.append(total - 1)
        yield one
    if unknown:
        which = f"{len(unknown):,} of {total:,} texts (at {examples(unknown)})"
        warn(
            f"Most words of {which if total > 1 else 'the text'} are unknown to the model, so the "
            f"suggestions rest on little. Is the language the model's ({language or 'not set'})?"
        )
