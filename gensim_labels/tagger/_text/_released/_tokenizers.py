"""The earlier tokenizers, behind the interface of the present one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np

from gensim_labels._base import stemming
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import TextReader, Tokenizer
from gensim_labels.tagger._text._word_forms import WordForms
from gensim_labels.text import token_spans, tokenize


class Tokenizer1(Tokenizer):
    """The public `tokenize` and plain stems, without markers, function words or respellings."""

    version = 1
    markers = 0

    def reader(self, *, names: bool = False) -> TextReader:
        return _Reader1()

    def spans(self, text: str) -> np.ndarray:
        return np.array([span for _, *span in token_spans(text)], np.int64).reshape(-1, 2)

    def function_words(self) -> Sequence[str]:
        return ()

    def word_forms(self, words: StringTable, function_terms: Mapping[str, str]) -> WordForms:
        stems = StringTable.of(stemming.stems(words.tolist(), self.language))
        return WordForms(stems, np.empty(0, np.int32), StringTable.of([]), {})

    def respellings(self, strings: list[str], is_name: np.ndarray) -> tuple[list[int], list[str]]:
        return [], []


class _Reader1:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def scan(self, texts: Sequence[str]) -> Ragged:
        tokens = list(map(tokenize, texts))
        numbers = np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(tokens)), np.int32)
        return Ragged(offsets_of(list(map(len, tokens))), numbers)

    def words(self) -> StringTable:
        return StringTable.of(list(self._numbers))


# By the version that a saved model names.
TOKENIZERS = {kind.version: kind for kind in (Tokenizer1, Tokenizer)}
