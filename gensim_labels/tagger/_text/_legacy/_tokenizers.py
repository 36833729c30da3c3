"""The earlier tokenizers, behind the interface of the present one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count

import numpy as np

from gensim_labels._base import stemming
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.corpus import Document
from gensim_labels.tagger._text import _spellings
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import TextReader, Tokenizer, plain_text
from gensim_labels.tagger._text._word_forms import WordForms
from gensim_labels.text import token_spans, tokenize


class Tokenizer2(Tokenizer):
    """It marks no punctuation, reads markup as text, and keeps British spellings apart."""

    version = 2
    markers = 5

    def americanized(self, words: list[str]) -> list[str]:
        return words

    def without_layout(self, text: str) -> str:
        return text

    def spellings(self, name: str) -> Iterator[str]:
        return _spellings.spellings(name)


class Tokenizer1(Tokenizer2):
    """The public `tokenize` and plain stems, without markers, function words or respellings."""

    version = 1
    markers = 0

    def reader(self, *, names: bool = False) -> TextReader:
        return _Reader1()

    def tokens_and_spans(self, document: Document) -> tuple[Ragged, StringTable, np.ndarray]:
        text = plain_text(document)
        shift = len(document.full_text) - len(text)
        spans = [(start, end) for _, start, end in token_spans(document.title)]
        spans += [(start + shift, end + shift) for _, start, end in token_spans(text)]
        return *self.tokens([document.title, text]), np.array(spans, np.int64).reshape(-1, 2)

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
TOKENIZERS = {kind.version: kind for kind in (Tokenizer1, Tokenizer2, Tokenizer)}
