"""The stems of the labels' names, synonyms and descriptions, as matrices."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice, pairwise

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.stemming import stems
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import fitted_tfidf, inverse_document_frequencies
from gensim_labels.audit._rows import places_in_rows
from gensim_labels.taxonomy import Label
from gensim_labels.text import tokenize

NGRAM = 4
NAME_WEIGHT = 3  # against a word of the synonyms or the description
OPENING_WORDS = 12  # a definition names the broader kind first
MAX_WORDS = 200  # of a name or description


class LabelTexts:
    """Matrices with a row for each label. Only the first `counted` labels count towards the IDF.

    Attributes
    ----------
    stems : list of str
        The columns of the matrices. `width` is one more, so that no matrix is without columns.
    names, descriptions : Ragged
        Each label's stems, in their order.
    variants : Ragged
        The distinct sets of stems of all names and synonyms, so "Pain, Chronic" is "Chronic Pain".
    variants_of : Ragged
        Each label's rows in `variants`, its name's first.
    """

    def __init__(self, labels: Sequence[Label], counted: int, language: str | None) -> None:
        self.labels = labels
        self._counted = counted
        self._word_numbers = numbering()
        spellings = [dict.fromkeys([x.name, *x.synonyms, *x.names.values()]) for x in labels]
        name_words = self._numbered(label.name for label in labels)
        description_words = self._numbered(label.description for label in labels)
        spelling_words = self._numbered(chain.from_iterable(spellings))

        words = list(self._word_numbers)
        stem_numbers = numbering()
        self._stem_of = np.array([stem_numbers[x] for x in stems(words, language)], np.int32)
        self.stems = list(stem_numbers)
        self.width = len(self.stems) + 1
        self.names = self._stemmed(name_words)
        self.descriptions = self._stemmed(description_words)

        variant_numbers = numbering()
        stem_sets = (tuple(sorted(set(row))) for row in self._stemmed(spelling_words).tolist())
        found = map(variant_numbers.__getitem__, stem_sets)
        by_label = (dict.fromkeys(islice(found, len(own))) for own in spellings)
        self.variants_of = Ragged.from_lists(by_label)
        self.variants = Ragged.from_lists(variant_numbers)

    # Where each stem occurs, of shape (labels, stems)

    @cached_property
    def in_name(self) -> sp.csr_array:
        return _as_ones(self.names.to_csr(self.width))

    @cached_property
    def in_synonyms(self) -> sp.csr_array:
        """The stems of each label's name and synonyms."""
        owned = self.variants_of.to_csr(len(self.variants))
        return _as_ones(owned @ self.variants.to_csr(self.width))

    @cached_property
    def in_description(self) -> sp.csr_array:
        return _as_ones(self.descriptions.to_csr(self.width))

    @cached_property
    def early_in_description(self) -> sp.csr_array:
        """Each stem's weight by where the description first has it: 1 at the start, then less."""
        texts = self.descriptions
        _, first_uses = np.unique(texts.keys(self.width), return_index=True)
        weights = 1 / (1 + places_in_rows(texts)[first_uses] / OPENING_WORDS)
        rows, columns = texts.row_indices()[first_uses], texts.values[first_uses]
        shape = len(texts), self.width
        return sp.csr_array((weights.astype(np.float32), (rows, columns)), shape=shape)

    # The weights of the stems in a name

    @cached_property
    def idf(self) -> np.ndarray:
        return inverse_document_frequencies(self._frequencies, self._counted)

    @cached_property
    def preferred_variants(self) -> np.ndarray:
        """The row in `variants` of each label's name."""
        return self.variants_of.values[self.variants_of.offsets[:-1]]

    @cached_property
    def variant_shares(self) -> Sparse:
        """Each stem's share of its variant's IDF, of shape (variants, stems)."""
        ones = Sparse.ones(self.variants, self.width)
        return ones.with_weights(self.idf[ones.columns]).row_shares()

    @cached_property
    def name_shares(self) -> Sparse:
        """Each stem's share of the IDF of a label's name, of shape (labels, stems)."""
        return self.variant_shares.take(self.preferred_variants)

    @cached_property
    def heads(self) -> np.ndarray:
        """Each name's last stem before a comma or bracket, which is mostly its noun; else -1."""
        heads = np.full(len(self.labels), -1)
        for row, label in enumerate(self.labels):
            main_part = label.name.partition(",")[0].partition("(")[0]
            main_stems = self.names[row][: len(tokenize(main_part))]
            if len(main_stems):
                heads[row] = main_stems[-1]
        return heads

    # TF-IDF vectors of length 1

    @cached_property
    def word_vectors(self) -> sp.csr_array:
        """Of the name, the synonyms and the description."""
        synonyms = Sparse.from_scipy(self.in_synonyms)
        parts = zip(self.names.tolist(), synonyms.tolist(), self.descriptions.tolist(), strict=True)
        return self._tfidf(NAME_WEIGHT * name + others + text for name, others, text in parts)

    @cached_property
    def description_vectors(self) -> sp.csr_array:
        """Of the distinct stems of the description."""
        return self._tfidf(map(dict.fromkeys, self.descriptions.tolist()))

    @cached_property
    def spelling_vectors(self) -> sp.csr_array:
        """Of the name's character n-grams, which link compounds and affixes."""
        return self._tfidf(character_ngrams(label.name) for label in self.labels)

    @cached_property
    def opening_vectors(self) -> sp.csr_array:
        """Of the description's first words and pairs of words."""
        openings = (text[:OPENING_WORDS] for text in self.descriptions.tolist())
        return self._tfidf(chain(opening, pairwise(opening)) for opening in openings)

    def _tfidf(self, texts: Iterable[Iterable[Hashable]]) -> sp.csr_array:
        return fitted_tfidf(texts, counted=self._counted).to_scipy()

    def _numbered(self, texts: Iterable[str]) -> Ragged:
        number = self._word_numbers.__getitem__
        return Ragged.from_lists(map(number, tokenize(text)[:MAX_WORDS]) for text in texts)

    def _stemmed(self, texts: Ragged) -> Ragged:
        return Ragged(texts.offsets, self._stem_of[texts.values])

    @cached_property
    def _frequencies(self) -> np.ndarray:
        anywhere = (self.in_synonyms + self.in_description)[: self._counted]
        return np.bincount(anywhere.indices, minlength=self.width)


def character_ngrams(name: str) -> list[str]:
    """Return the n-grams of each word, with marks at its ends. A shorter word stays whole."""
    ngrams = []
    for word in tokenize(name):
        marked = f"<{word}>"
        last_start = max(len(marked) - NGRAM, 0)
        ngrams += [marked[start : start + NGRAM] for start in range(last_start + 1)]
    return ngrams


def _as_ones(counts: sp.csr_array) -> sp.csr_array:
    counts.sum_duplicates()
    counts.data[:] = 1
    return counts
