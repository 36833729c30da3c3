"""From text to terms: tokens, their stems and the parts of compounds, and TF-IDF weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_words
from gensim_labels._ext.tagger_words import ACRONYM, CAPITALS, COLUMNS, END, STEM, VARIANT
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, gathered, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.errors import ModelFileError
from gensim_labels.tagger._settings import (
    MAX_TERMS,
    MIN_TO_BE_A_PART,
    MIN_TO_BE_READABLE,
    MIN_TO_PRUNE_TERMS,
    TermConstants,
)
from gensim_labels.tagger._text import _stemming, _word_forms
from gensim_labels.tagger._text._legacy._tokenizers import TOKENIZERS
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import DocumentReader, Tokenizer
from gensim_labels.tagger._text._tokens import TokenBatch
from gensim_labels.tagger._text._word_forms import WordForms

PUBLIC = 1 << 30  # as a word's count: a label or a list has it, so it tells nothing of a document
MIN_LABEL_WEIGHT = 1000  # all labels' texts together weigh as much as so many documents in the IDF
STEMS_CHECKED = 2000  # on loading under the PyStemmer that the model was trained with
FUNCTION_WORD_SHARE = 0.2  # its least frequency in the IDF, as labels' names seldom have one

_NO_WORDS = np.empty(0, np.int32)


class Background(NamedTuple):
    """How many texts have each word's stem, in a mostly unlabelled sample of size `documents`."""

    words: np.ndarray
    frequencies: np.ndarray
    documents: int


@dataclass(frozen=True)
class TermIndex:
    """Words, and the terms that they count for. It only grows, so numbers and weights stay valid.

    Attributes
    ----------
    words : StringTable
        The tokenizer's markers, the language's function words, and from `first_content_word` on
        those of the labels and documents.
    word_counts : (words,) int32
        The number of distinct training texts that have each word, or about `PUBLIC`.
    word_terms : (words, COLUMNS) int32
        The terms of each word's stem, parts, variant and acronym, or -1.
    idf, is_part : (terms,)
    """

    settings: TermConstants
    words: StringTable
    first_content_word: int
    word_counts: np.ndarray
    word_terms: np.ndarray
    terms: StringTable
    idf: np.ndarray
    is_part: np.ndarray

    @classmethod
    def empty(cls, settings: TermConstants) -> "TermIndex":
        tokenizer = tokenizer_for(settings)
        _, markers = tokenizer.tokens([])
        words = markers + StringTable.of(tokenizer.function_words())
        return cls(
            settings=settings,
            words=words,
            first_content_word=len(words),
            word_counts=np.full(len(words), PUBLIC, np.int32),
            word_terms=_no_terms(len(words)),
            terms=StringTable.of([]),
            idf=np.empty(0, np.float32),
            is_part=np.empty(0, bool),
        )

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_for(self.settings)

    def read(self, documents: Sequence[Document]) -> TokenBatch:
        reader = DocumentReader(self.tokenizer)
        for document in documents:
            reader.append(document)
        return self._with_terms_of(*reader.finish())

    def read_with_spans(self, document: Document) -> tuple[TokenBatch, np.ndarray]:
        """Return a batch of one text, and its tokens' places (tokens, 2) in the `full_text`."""
        parts, words, spans = self.tokenizer.tokens_and_spans(document)
        text, title_length = Ragged(parts.offsets[::2], parts.values), parts.offsets[1:2]
        return self._with_terms_of(text, title_length.astype(np.int32), words), spans

    def _with_terms_of(
        self, texts: Ragged, title_lengths: np.ndarray, words: StringTable
    ) -> TokenBatch:
        numbers = self.words.find(words)
        terms = _no_terms(len(words))
        known = numbers >= 0
        terms[known] = self.word_terms[numbers[known]]
        # A word that was too rare for a term may have a stem that has got one since.
        waiting = (terms[:, STEM] < 0) & (~known | (numbers >= self.tokenizer.markers))
        unknown = np.flatnonzero(waiting & ~words.is_short_han())  # those are their own stems
        terms[unknown] = self._terms_of(self.forms_of(words.take(unknown)))
        found = tagger_words.resolve(texts, title_lengths, words, numbers, terms, self)
        return self._batch(found, texts, words)

    def batch(self, texts: Ragged, title_lengths: np.ndarray | None = None) -> TokenBatch:
        """Make a batch of texts that are already numbered."""
        titles = np.zeros(len(texts), np.int32) if title_lengths is None else title_lengths
        found = tagger_words.resolve(texts, titles, self.words, None, self.word_terms, self)
        return self._batch(found, texts, self.words)

    def tfidf(self, texts: Ragged, title_lengths: np.ndarray | None = None) -> Sparse:
        """Weigh numbered texts: (texts, terms)."""
        return self.batch_tfidf(self.batch(texts, title_lengths))

    def batch_tfidf(self, tokens: TokenBatch, first: np.ndarray | None = None) -> Sparse:
        """Weigh texts that may have unknown words, or their `first` (texts,) tokens."""
        return tfidf(
            tokens.positions(first),
            self.idf,
            word_terms=tokens.terms,
            term_weights=self.settings.part_weights,
            title_lengths=tokens.title_lengths,
            title_weight=self.settings.title_weight,
        )

    def with_words(
        self, words: StringTable, *, public: bool = False
    ) -> tuple["TermIndex", np.ndarray]:
        """Add words, without terms so far, and return the number of each."""
        grown, numbers = self.words.including(words)
        if grown.indexed.has_digests:  # a concealed word has come again, and may need its letters
            again = np.flatnonzero(grown.is_concealed()[numbers])
            grown = grown.replaced(numbers[again], words.take(again))
        added = len(grown) - len(self.words)
        counts = np.pad(self.word_counts, (0, added))
        if public:
            counts[numbers] = PUBLIC
        word_terms = np.concatenate([self.word_terms, _no_terms(added)])
        return replace(self, words=grown, word_counts=counts, word_terms=word_terms), numbers

    def count_words(self, texts: Ragged) -> np.ndarray:
        """Return the number of these texts that have each word, of shape (words,)."""
        return document_frequencies(texts, len(self.words)).astype(np.int32)

    def is_rare(self, words: np.ndarray | slice = slice(None), *, less: int = 0) -> np.ndarray:
        """Mark the words that could point to a document. `less` is first taken off each count."""
        return self.word_counts[words] - less < MIN_TO_BE_READABLE

    def without_terms(self) -> "TermIndex":
        """Keep only the words, with their numbers and counts."""
        return replace(
            self,
            word_terms=_no_terms(len(self.words)),
            terms=StringTable.of([]),
            idf=self.idf[:0],
            is_part=self.is_part[:0],
        )

    def with_terms(
        self,
        documents: Ragged,
        labels: Ragged,
        workers: int,
        acronyms: np.ndarray = _NO_WORDS,
        *,
        min_uses: int = MIN_TO_BE_READABLE,
        only: np.ndarray | None = None,
        label_count: int | None = None,
        background: Background | None = None,
    ) -> "TermIndex":
        """Make terms of the stems that at least `min_uses` of these documents have.

        Every word of a label gets one, and each word in `acronyms` another for that meaning.
        An update looks `only` at the words that it brings, and its `labels` are some of
        `label_count`. A `background` counts in the terms' weights too.
        """
        markers = self.tokenizer.markers
        is_waiting = self.word_terms[:, STEM] < 0
        is_waiting[:markers] = False
        sizes = len(documents), label_count or len(labels)
        if only is not None:
            is_brought = np.zeros(len(self.words), bool)
            is_brought[only] = True
            is_waiting &= is_brought
            is_wanted = is_waiting.copy()
            is_wanted[acronyms] = True
            if not is_wanted.any():
                return self
            documents = gathered((documents, documents.rows_with(is_wanted)))
        waiting = np.flatnonzero(is_waiting)
        forms = self.forms_of(self.words.take(waiting))
        names, numbers = self.terms.including(forms.stems + forms.variants)
        stem_of = np.ascontiguousarray(self.word_terms[:, [STEM, VARIANT]])
        stem_of[waiting, 0] = numbers[: len(waiting)]
        stem_of[waiting[forms.varied], 1] = numbers[len(waiting) :]
        count = partial(document_frequencies, terms=len(names), word_terms=stem_of, workers=workers)
        in_documents, in_labels = count(documents)[len(self) :], count(labels)[len(self) :]
        new = names.take(np.arange(len(self), len(names)))
        chosen = _worth_a_term(new, in_documents, in_labels, min_uses)
        is_part = (in_documents[chosen] >= MIN_TO_BE_A_PART) | (in_labels[chosen] > 0)
        grown = replace(
            self,
            word_terms=self.word_terms.copy(),
            terms=self.terms + new.take(chosen),
            is_part=np.concatenate([self.is_part, is_part]),
        )
        grown.word_terms[waiting] = grown._terms_of(forms)
        grown = grown._with_acronyms(acronyms, documents, trained_terms=len(self))
        if len(grown) == len(self):
            return grown
        new_idf = grown._idf(documents, labels, sizes, background, workers)[len(self) :]
        return replace(grown, idf=np.concatenate([self.idf, new_idf]))

    def checked(self) -> "TermIndex":
        """Make sure that a loaded model's text is still read as it was in training."""
        settings = self.settings
        if settings.tokenizer_version not in TOKENIZERS:
            raise ModelFileError("This Tagger's tokenizer is from a newer gensim_labels; upgrade")
        if settings.language is None:
            return self
        _stemming.require(settings.language, settings.stemmer_version)
        rows = np.flatnonzero((self.word_terms[:, STEM] >= 0) & ~self.words.is_concealed())
        if settings.stemmer_version == _stemming.version():
            rows = rows[:: len(rows) // STEMS_CHECKED + 1]
        words = self.words.take(rows)
        differs = self.terms.find(self.forms_of(words).stems) != self.word_terms[rows, STEM]
        changed = words.take(np.flatnonzero(differs)).tolist()
        if not _stemming.agrees(changed, settings.stemmer_version):
            return self
        return replace(self, settings=replace(settings, stemmer_version=_stemming.version()))

    def _batch(
        self, resolved: tuple[np.ndarray, ...], written: Ragged, spellings: StringTable
    ) -> TokenBatch:
        offsets, title_lengths, numbers, stems, terms, flags, spelled = resolved
        return TokenBatch(
            words=Ragged(offsets, numbers),
            stems=stems,
            terms=terms,
            flags=flags,
            title_lengths=title_lengths,
            written=written,
            spelled=spelled,
            spellings=spellings,
            markers=self.tokenizer.markers,
            first_content_word=self.first_content_word,
        )

    def _with_acronyms(
        self, words: np.ndarray, documents: Ragged, trained_terms: int
    ) -> "TermIndex":
        """Fill the ACRONYM column of an index that is still being built."""
        words = words[self.word_terms[words, ACRONYM] < 0]
        words = words[np.argsort(self.words.take(words).hashes())]  # not in a document's order
        stems = self.word_terms[words, STEM]
        # What training learned of a word that is mostly in capitals was learned of the acronym.
        shares = stems < trained_terms
        if shares.any():
            tokens = documents.values
            in_capitals = np.bincount(
                tokens[1:][tokens[:-1] == CAPITALS], minlength=len(self.words)
            )
            shares &= 2 * in_capitals[words] > documents.counts(len(self.words))[words]
        names = StringTable.from_text(self.words.take(words[~shares]).to_text().upper())
        terms, stems[~shares] = self.terms.including(names)
        self.word_terms[words, ACRONYM] = stems
        return replace(self, terms=terms, is_part=np.pad(self.is_part, (0, len(terms) - len(self))))

    def _idf(
        self,
        documents: Ragged,
        labels: Ragged,
        sizes: tuple[int, int],
        background: Background | None,
        workers: int,
    ) -> np.ndarray:
        """Weigh terms by both kinds of text, so that it works without documents too."""
        in_documents, in_labels = (self._frequencies(x, workers) for x in (documents, labels))
        document_count, label_count = sizes
        if background is not None and background.documents > document_count:
            stems = self.word_terms[background.words, STEM]
            np.maximum.at(in_documents, stems[stems >= 0], background.frequencies[stems >= 0])
            document_count = background.documents
        label_weight = min(1.0, max(MIN_LABEL_WEIGHT, document_count / 4) / max(label_count, 1))
        total = document_count + label_weight * label_count
        frequencies = in_documents + label_weight * in_labels
        functions = self.word_terms[: self.first_content_word, STEM]
        np.maximum.at(frequencies, functions[functions >= 0], FUNCTION_WORD_SHARE * total)
        idf = inverse_document_frequencies(frequencies, total)
        if document_count >= MIN_TO_PRUNE_TERMS:
            idf[in_documents > 0.8 * document_count] = 0  # stop words
        return idf

    def _frequencies(self, texts: Ragged, workers: int) -> np.ndarray:
        def count(rows: np.ndarray) -> np.ndarray:
            tokens = self.batch(texts.take(rows))
            return document_frequencies(tokens.positions(), len(self), word_terms=tokens.terms)

        counts = thread_map(count, row_blocks(len(texts)), workers)
        return sum(counts, np.zeros(len(self), np.int64))

    @cached_property
    def _function_terms(self) -> dict[str, str]:
        rows = np.arange(self.tokenizer.markers, self.first_content_word)
        return _word_forms.function_terms(self.words.take(rows).tolist())

    def forms_of(self, table: StringTable) -> WordForms:
        return self.tokenizer.word_forms(table, self._function_terms)

    def _terms_of(self, forms: WordForms) -> np.ndarray:
        """Return the terms that the words count for, of shape (words, COLUMNS)."""
        settings, stems = self.settings, forms.stems
        terms = _no_terms(len(stems))
        terms[:, STEM] = self.terms.find(stems)
        terms[forms.varied, VARIANT] = self.terms.find(forms.variants)
        limits = settings.shortest_part, settings.shortest_hangul_part, settings.longest_compound
        is_part = self.is_part.view(np.uint8)
        tagger_words.parts(self.terms.indexed, is_part, stems.offsets, stems.data, *limits, terms)
        # CD4+ has a little to do with CD4, but C++ nothing with vitamin C.
        for place, stem in forms.unsigned.items():
            terms[place, END:VARIANT] = -1
            if len(stem) > 1:
                terms[place, VARIANT - 1] = self.terms.find(StringTable.of([stem]))[0]
        return terms


def tokenizer_for(settings: TermConstants) -> Tokenizer:
    return TOKENIZERS[settings.tokenizer_version](settings.language)


def _no_terms(words: int) -> np.ndarray:
    return np.full((words, COLUMNS), -1, np.int32)


def _worth_a_term(
    stems: StringTable, in_documents: np.ndarray, in_labels: np.ndarray, min_uses: int
) -> np.ndarray:
    """Choose among the stems by their frequencies (stems,), and return the commonest first."""
    uses = in_documents * (np.diff(stems.offsets) > 0)  # a word that is not kept is empty
    if len(uses) > MAX_TERMS:
        min_uses = max(min_uses, int(np.partition(uses, -MAX_TERMS)[-MAX_TERMS]) + 1)
    # A digest would not hide a telephone number, as all numbers are soon tried.
    is_rare_number = stems.is_number() & (uses < MIN_TO_BE_READABLE)
    chosen = np.flatnonzero(((uses >= min_uses) & ~is_rare_number) | (in_labels > 0))
    # In the order of their first use, the terms would spell out the first documents.
    return chosen[np.lexsort((stems.take(chosen).hashes(), -uses[chosen]))]
