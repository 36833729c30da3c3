"""The words of labels as vectors: what they say, how they are spelled, and whom they mention."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice, pairwise

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.stemming import stems
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf
from gensim_labels.audit._findings import listed
from gensim_labels.taxonomy import Label
from gensim_labels.text import tokenize

NGRAM = 4
OPENING_WORDS = 12  # a definition names the broader kind first
MAX_WORDS = 200  # of a name or description
KEY_WORD_SHARE = 0.04  # a stem in more of the labels than this is no reason for anything


class LabelTexts:
    """Matrices with a row for each label. Only the first `counted` labels count towards the IDF.

    Attributes
    ----------
    names, descriptions : Ragged
        Each label's stems, in their order.
    variants : Ragged
        The distinct sets of stems of all names and synonyms, so "Pain, Chronic" is "Chronic Pain".
    variants_of : Ragged
        Each label's rows in `variants`, its name's first.
    """

    def __init__(self, labels: Sequence[Label], counted: int, language: str | None) -> None:
        self.labels, self._counted = labels, counted
        self._word_numbers = numbering()
        names = self._numbered(label.name for label in labels)
        descriptions = self._numbered(label.description for label in labels)
        spellings = [dict.fromkeys([x.name, *x.synonyms, *x.names.values()]) for x in labels]
        all_names = self._numbered(chain.from_iterable(spellings))

        numbers = numbering()
        found = stems(list(self._word_numbers), language)
        self._stem_of = np.array([numbers[stem] for stem in found], np.int32)
        self.stems = list(numbers)
        self.width = len(numbers) + 1  # so that no matrix is without columns
        self._words = list(self._word_numbers)
        self._unstemmed = names, descriptions
        self.names, self.descriptions, all_names = (
            Ragged(rows.offsets, self._stem_of[rows.values])
            for rows in (names, descriptions, all_names)
        )

        variants = numbering()
        sets = (variants[tuple(sorted(set(name)))] for name in all_names.tolist())
        self.variants_of = Ragged.from_lists(
            dict.fromkeys(islice(sets, len(own))) for own in spellings
        )
        self.variants = Ragged.from_lists(variants)

    def _numbered(self, texts: Iterable[str]) -> Ragged:
        number = self._word_numbers.__getitem__
        return Ragged.from_lists(map(number, tokenize(text)[:MAX_WORDS]) for text in texts)

    def shared_words(self, label: int, other: int) -> str:
        """Quote the rarest words that both labels' name or description have, if any is rare."""
        own, others = (
            [word for rows in self._unstemmed for word in rows[x].tolist()] for x in (label, other)
        )
        spelled = dict(zip(self._stem_of[own].tolist(), own, strict=True))
        shared = [x for x in spelled.keys() & self._stem_of[others].tolist() if self._is_key[x]]
        rarest = sorted(shared, key=lambda stem: (-self.idf[stem], stem))[:2]
        return listed([f"'{self._words[spelled[stem]]}'" for stem in rarest])

    @cached_property
    def _is_key(self) -> np.ndarray:
        return self._frequencies <= max(KEY_WORD_SHARE * self._counted, 4)

    @cached_property
    def _frequencies(self) -> np.ndarray:
        used = (self.in_synonyms + self.in_description)[: self._counted]
        return np.bincount(used.indices, minlength=self.width)

    @cached_property
    def in_name(self) -> sp.csr_array:
        """Mark the stems of each label's name: (labels, stems)."""
        return _marks(self.names.to_csr(self.width))

    @cached_property
    def in_synonyms(self) -> sp.csr_array:
        """Mark the stems of each label's name and synonyms."""
        owned = self.variants_of.to_csr(len(self.variants))
        return _marks(owned @ self.variants.to_csr(self.width))

    @cached_property
    def in_description(self) -> sp.csr_array:
        return _marks(self.descriptions.to_csr(self.width))

    @cached_property
    def early_in_description(self) -> sp.csr_array:
        """Weigh each stem by where the description first has it: 1 at the start, then less."""
        words = self.descriptions
        _, first = np.unique(words.keys(self.width), return_index=True)
        rows = words.row_indices()[first]
        weights = 1 / (1 + (first - words.offsets[rows]) / OPENING_WORDS)
        entries = weights.astype(np.float32), (rows, words.values[first])
        return sp.csr_array(entries, shape=(len(words), self.width))

    @cached_property
    def idf(self) -> np.ndarray:
        return inverse_document_frequencies(self._frequencies, self._counted)

    @cached_property
    def variant_shares(self) -> Sparse:
        """Each stem's share of its variant's IDF: (variants, stems)."""
        marks = Sparse.ones(self.variants, self.width)
        return marks.with_weights(self.idf[marks.columns]).row_shares()

    @cached_property
    def name_shares(self) -> Sparse:
        """The same for each label's preferred name: (labels, stems)."""
        return self.variant_shares.take(self.variants_of.values[self.variants_of.offsets[:-1]])

    @cached_property
    def heads(self) -> np.ndarray:
        """Each name's last stem before a comma or bracket, which is mostly its noun; else -1."""
        starts = (label.name.partition(",")[0].partition("(")[0] for label in self.labels)
        lengths = np.minimum([len(tokenize(start)) for start in starts], self.names.lengths)
        padded = np.append(self.names.values, -1)
        return padded[np.where(lengths > 0, self.names.offsets[:-1] + lengths - 1, -1)]

    @cached_property
    def words(self) -> sp.csr_array:
        """Unit TF-IDF vectors of name, synonyms and description."""
        parts = (
            (1.0, self.in_name),
            (0.7, self.in_synonyms),
            (1.2, self.in_description + self.early_in_description),
        )
        idf = sp.diags_array(self.idf)
        return unit_sparse(sum(weight * unit_sparse(part @ idf) for weight, part in parts))

    @cached_property
    def spelling(self) -> sp.csr_array:
        """Unit TF-IDF vectors of the names' character n-grams, which link compounds and affixes."""
        return self._weighed(character_ngrams(label.name) for label in self.labels)

    @cached_property
    def openings(self) -> sp.csr_array:
        """Unit TF-IDF vectors of the descriptions' first words and pairs of words."""
        starts = (words[:OPENING_WORDS] for words in self.descriptions.tolist())
        return self._weighed(chain(start, pairwise(start)) for start in starts)

    def _weighed(self, rows: Iterable[Iterable[Hashable]]) -> sp.csr_array:
        numbers = numbering()
        terms = Ragged.from_lists(map(numbers.__getitem__, row) for row in rows)
        counted = terms.take(np.arange(self._counted))
        frequencies = document_frequencies(counted, len(numbers) + 1)
        return tfidf(terms, inverse_document_frequencies(frequencies, self._counted)).to_scipy()


def character_ngrams(name: str) -> list[str]:
    padded = [f"<{word}>" for word in tokenize(name)]
    return [w[at : at + NGRAM] for w in padded for at in range(max(len(w) - NGRAM, 0) + 1)]


def _marks(counts: sp.csr_array) -> sp.csr_array:
    counts.sum_duplicates()
    counts.data[:] = 1
    return counts
