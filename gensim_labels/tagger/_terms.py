"""From text to terms: tokens, their stems and the parts of compounds, and TF-IDF weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf
from gensim_labels.corpus import Document
from gensim_labels.errors import ModelFileError
from gensim_labels.tagger import _stemming
from gensim_labels.tagger._settings import TermSettings
from gensim_labels.text import token_spans, tokenize

TERMS_PER_WORD = 5  # its stem and four parts
MIN_PART_DOCUMENTS = 5  # rarer strings are mostly accidents, unless a label's text has them
MAX_TERMS = 300_000  # from documents; each costs a vector
RARE_WORD = ""  # stands for the words that a corpus has too many of, and has no term
SMALL_CORPUS = 1000  # below this, even a word of a single document is worth a vector
STEMS_CHECKED = 2000  # on loading under the PyStemmer that the model was trained with

Span = tuple[str, int, int]


@dataclass(frozen=True)
class Tokenizer:
    """`spans` gives the same tokens as `tokens`, each with its start and end in the text."""

    tokens: Callable[[str], list[str]]
    spans: Callable[[str], list[Span]]

    def document_tokens(self, document: Document) -> tuple[list[str], list[str]]:
        """Tokenize the title and the text. Given tokens are cut again, as the labels' names are."""
        return self.tokens(document.title), self.tokens(plain_text(document))


# A model keeps its version for good, since it holds its documents as tokens.
TOKENIZERS = {1: Tokenizer(tokenize, lambda text: list(token_spans(text)))}


def plain_text(document: Document) -> str:
    return document.text if isinstance(document.text, str) else " ".join(document.text)


@dataclass(frozen=True)
class TokenBatch:
    """Tokenized texts.

    `words` has -1 for an unknown word, whose stem or parts may still be known: `terms`
    (tokens, TERMS_PER_WORD) has for every token what `TermIndex.word_terms` has for a word.
    """

    words: Ragged
    terms: np.ndarray
    title_lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.words)

    def readable(self) -> np.ndarray:
        """Mark the texts with a known word. One known part may be chance; two make a compound."""
        known = self.terms >= 0
        places = np.flatnonzero(known[:, 0] | (known[:, 1] & known[:, 2]))
        return np.diff(np.searchsorted(places, self.words.offsets)) > 0


@dataclass(frozen=True)
class TermIndex:
    """Words, and the terms that they count for. It only grows, so numbers and weights stay valid.

    Attributes
    ----------
    word_terms : (words, TERMS_PER_WORD) int32
        The term of each word's stem and those of its parts, or -1.
    idf, is_part : (terms,)
    """

    settings: TermSettings
    words: list[str]
    word_terms: np.ndarray
    terms: list[str]
    idf: np.ndarray
    is_part: np.ndarray

    @classmethod
    def empty(cls, settings: TermSettings) -> "TermIndex":
        word_terms = np.empty((0, TERMS_PER_WORD), np.int32)
        return cls(settings, [], word_terms, [], np.empty(0, np.float32), np.empty(0, bool))

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def tokenizer(self) -> Tokenizer:
        return TOKENIZERS[self.settings.tokenizer_version]

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def term_numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    @cached_property
    def _parts(self) -> dict[str, int]:
        return {self.terms[term]: term for term in np.flatnonzero(self.is_part).tolist()}

    def read(self, documents: Sequence[Document]) -> TokenBatch:
        tokens, ends, title_lengths = [], [0], []
        for title, text in map(self.tokenizer.document_tokens, documents):
            tokens += title + text
            ends.append(len(tokens))
            title_lengths.append(len(title))
        numbers = np.fromiter(map(self.word_numbers.get, tokens, repeat(-1)), np.int32, len(tokens))
        terms = np.empty((len(tokens), TERMS_PER_WORD), np.int32)
        if self.words:
            self.word_terms.take(numbers, axis=0, out=terms, mode="clip")
        unknown = np.flatnonzero(numbers < 0)
        stems = self._stems([tokens[at] for at in unknown.tolist()])
        terms[unknown] = self._terms_of(stems)
        words = Ragged(np.array(ends), numbers)
        return TokenBatch(words, terms, np.array(title_lengths, np.int32))

    def batch(self, words: Ragged, title_lengths: np.ndarray) -> TokenBatch:
        """Make a batch of texts that are already numbered."""
        return TokenBatch(words, self.word_terms.take(words.values, axis=0), title_lengths)

    def tfidf(self, words: Ragged, title_lengths: np.ndarray | None = None) -> Sparse:
        """Weigh numbered texts: (texts, terms)."""
        return self._tfidf(words, self.word_terms, title_lengths)

    def batch_tfidf(self, tokens: TokenBatch) -> Sparse:
        """Weigh texts that may have unknown words: (texts, terms)."""
        positions = Ragged(tokens.words.offsets, np.arange(len(tokens.terms)))
        return self._tfidf(positions, tokens.terms, tokens.title_lengths)

    def with_words(self, words: list[str]) -> tuple["TermIndex", np.ndarray]:
        """Add words, without terms so far, and give the number of each."""
        numbers = dict(self.word_numbers)
        found = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
        padding = (0, len(numbers) - len(self.words)), (0, 0)
        word_terms = np.pad(self.word_terms, padding, constant_values=-1)
        return replace(self, words=list(numbers), word_terms=word_terms), found

    def without_terms(self) -> "TermIndex":
        """Keep only the words and their numbers."""
        return self.empty(self.settings).with_words(self.words)[0]

    def with_terms(self, documents: Ragged, labels: Ragged, workers: int) -> "TermIndex":
        """Make terms of the stems that these texts use enough. Every word of a label gets one."""
        waiting = np.flatnonzero(self.word_terms[:, 0] < 0)
        numbers = dict(self.term_numbers)
        stems = self._stems([self.words[word] for word in waiting.tolist()])
        stem_of = self.word_terms[:, :1].copy()
        stem_of[waiting, 0] = [numbers.setdefault(stem, len(numbers)) for stem in stems]
        in_documents, in_labels = (
            document_frequencies(texts, len(numbers), word_terms=stem_of, workers=workers)
            for texts in (documents, labels)
        )
        if RARE_WORD in numbers:
            in_documents[numbers[RARE_WORD]] = 0
        chosen = _worth_a_term(in_documents, in_labels, len(self), len(documents))
        is_part = (in_documents[chosen] >= MIN_PART_DOCUMENTS) | (in_labels[chosen] > 0)
        names = list(numbers)
        grown = replace(
            self,
            word_terms=self.word_terms.copy(),
            terms=self.terms + [names[stem] for stem in chosen.tolist()],
            is_part=np.concatenate([self.is_part, is_part]),
        )
        distinct, places = np.unique(stem_of[waiting, 0], return_inverse=True)
        found = grown._terms_of([names[stem] for stem in distinct.tolist()])
        grown.word_terms[waiting] = found[places]
        new_idf = grown._idf(documents, labels, workers)[len(self) :]
        return replace(grown, idf=np.concatenate([self.idf, new_idf]))

    def checked(self) -> "TermIndex":
        """Make sure that a loaded model's text is still read as it was in training."""
        settings = self.settings
        if settings.tokenizer_version not in TOKENIZERS:
            raise ModelFileError("This Tagger's tokenizer is from a newer gensim_labels; upgrade")
        if settings.language is None:
            return self
        words = np.flatnonzero(self.word_terms[:, 0] >= 0)
        if settings.stemmer_version == _stemming.version():
            words = words[:: len(words) // STEMS_CHECKED + 1]
        terms = self.word_terms[words, 0].tolist()
        stems = {self.words[w]: self.terms[t] for w, t in zip(words.tolist(), terms, strict=True)}
        if not _stemming.agrees(stems, settings.language, settings.stemmer_version):
            return self
        return replace(self, settings=replace(settings, stemmer_version=_stemming.version()))

    def _tfidf(self, texts: Ragged, terms: np.ndarray, title_lengths: np.ndarray | None) -> Sparse:
        return tfidf(
            texts,
            self.idf,
            word_terms=terms,
            term_weights=self.settings.part_weights,
            title_lengths=title_lengths,
            title_weight=self.settings.title_weight,
        )

    def _idf(self, documents: Ragged, labels: Ragged, workers: int) -> np.ndarray:
        """Weigh terms by both kinds of text, so that it works without documents too."""
        in_documents, in_labels = (
            document_frequencies(texts, len(self), word_terms=self.word_terms, workers=workers)
            for texts in (documents, labels)
        )
        label_weight = min(1.0, max(SMALL_CORPUS, len(documents) / 4) / max(len(labels), 1))
        total = len(documents) + label_weight * len(labels)
        idf = inverse_document_frequencies(in_documents + label_weight * in_labels, total)
        if len(documents) >= SMALL_CORPUS:
            idf[in_documents > 0.8 * len(documents)] = 0  # stop words
        return idf

    def _stems(self, words: list[str]) -> list[str]:
        return _stemming.stems(words, self.settings.language)

    def _terms_of(self, stems: list[str]) -> np.ndarray:
        """Give the terms that each stem counts for, of shape (stems, TERMS_PER_WORD)."""
        term, part = self.term_numbers.get, self._parts.get
        flat: list[int] = []
        for stem in stems:
            suffix, prefix = self._longest_suffix(stem), self._longest_prefix(stem)
            flat += term(stem, -1), part(suffix, -1), part(prefix, -1)
            flat += part(self._longest_suffix(suffix), -1), part(self._longest_prefix(prefix), -1)
        return np.array(flat, np.int32).reshape(-1, TERMS_PER_WORD)

    def _longest_suffix(self, stem: str) -> str:
        parts = self._parts
        if len(stem) <= self.settings.longest_compound:
            for cut in range(3, len(stem) - self.settings.shortest_part + 1):
                if stem[cut:] in parts:
                    return stem[cut:]
        return ""

    def _longest_prefix(self, stem: str) -> str:
        parts = self._parts
        if len(stem) <= self.settings.longest_compound and not stem.isdigit():
            for cut in range(len(stem) - 2, self.settings.shortest_part - 1, -1):
                if stem[:cut] in parts:
                    return stem[:cut]
        return ""


def _worth_a_term(
    in_documents: np.ndarray, in_labels: np.ndarray, known: int, documents: int
) -> np.ndarray:
    """Choose among the stems from number `known` on, by their frequencies (stems,)."""
    uses = in_documents[known:]
    min_uses = 1 if documents < SMALL_CORPUS else 2
    if len(uses) > MAX_TERMS:
        min_uses = max(min_uses, int(np.partition(uses, -MAX_TERMS)[-MAX_TERMS]) + 1)
    return known + np.flatnonzero((uses >= min_uses) | (in_labels[known:] > 0))
