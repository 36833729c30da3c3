"""Choose the words of a text that are worth a vector of their own."""

import re
from collections.abc import Sequence

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.corpus import Document
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import TermIndex

MAX_WORDS = 100  # of a text
_MEANINGFUL = re.compile(r"[^\W\d_][^\d+#*-]{2,39}")  # no number, initial or formula


def text_words(documents: Sequence[Document], terms: TermIndex) -> list[list[str]]:
    """Return the first distinct words of each text that mean something on their own."""
    tokens, words = content_words([document.full_text for document in documents], terms)
    spelled = words.tolist()
    tokens = tokens.where(
        are_meaningful(spelled)[tokens.values] & (tokens.values >= terms.tokenizer.markers)
    )
    by_text = (dict.fromkeys(spelled[word] for word in text) for text in tokens.tolist())
    return [list(distinct)[:MAX_WORDS] for distinct in by_text]


def are_meaningful(words: list[str]) -> np.ndarray:
    return np.array([bool(_MEANINGFUL.fullmatch(word)) for word in words], bool)


def content_words(texts: list[str], terms: TermIndex) -> tuple[Ragged, StringTable]:
    """Tokenize, and leave out the function words. The tokenizer's markers stay."""
    tokens, words = terms.tokenizer.tokens(texts, names=True)
    tokens.renumber(words.find(words))
    numbers = terms.words.find(words)
    is_function = (terms.tokenizer.markers <= numbers) & (numbers < terms.first_content_word)
    return tokens.where(~is_function[tokens.values]), words
