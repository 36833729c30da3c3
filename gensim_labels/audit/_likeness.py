"""Measure how alike two labels are: in their names, their descriptions and their use."""

from collections import defaultdict
from difflib import SequenceMatcher

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import inverse_document_frequencies
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._spaces import (
    Matrix,
    SparseSpace,
    entries_at,
    one_each,
    ranks_in_rows,
    row_maxima,
    space_of,
)
from gensim_labels.audit._texts import LabelTexts, character_ngrams
from gensim_labels.audit._usage import Usage, strongest
from gensim_labels.text import tokenize

NEIGHBOURS = 5
MAX_VARIANTS = 20  # of a label's names; comparing two labels costs the product of their numbers
MAX_NAMESAKES = 8  # a name that many labels share, such as "Other", pairs each with only a few
MIN_USES = 3
PROFILE_TERMS = 20
MIN_PROFILE = 6  # with fewer companions and words than this, equal use may be chance
COMPANY_SHARE = 0.5  # of a document's vector, against its words


class Neighbourhood:
    """Each label's few nearest labels in one space, and how near the nearest of them are."""

    def __init__(self, vectors: Matrix, searched: Matrix | None = None) -> None:
        self.space = space_of(vectors)
        self._searched = self.space if searched is None else space_of(searched)

    def nearest(self, labels: np.ndarray) -> Sparse:
        near = self._searched.nearest(self._searched.vectors[labels], NEIGHBOURS + 1)
        return near.where(near.columns != labels[near.row_indices()])

    def cosines(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        return self.space.dots(self.space.vectors[labels], one_each(others))


def second_nearest(near: Sparse) -> np.ndarray:
    """Give each row's second largest weight. It is high in a series, such as that of the years."""
    return row_maxima(near, near.weights * (ranks_in_rows(near.row_indices(), near.weights) == 1))


class NameLikeness:
    """Compares every name and synonym of one label with those of another."""

    def __init__(self, texts: LabelTexts) -> None:
        self._texts = texts
        numbers = numbering()
        spelled = [*map(character_ngrams, texts.stems), []]
        ngrams = Ragged.from_lists(map(numbers.__getitem__, row) for row in spelled)
        counts = texts.variants.to_csr(texts.width) @ ngrams.to_csr(len(numbers) + 1)
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = inverse_document_frequencies(frequencies, counts.shape[0])
        self._space = SparseSpace(unit_sparse(counts @ sp.diags_array(idf)))
        owned = texts.variants_of
        self._owners = owned.transposed(len(texts.variants))
        self._compared = _first_of_each_row(owned, MAX_VARIANTS)
        self._preferred = owned.values[owned.offsets[:-1]]
        self._initials = [_initials(label.name) for label in texts.labels]
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row, initials in enumerate(self._initials):
            self._by_initials[initials].append(row)
        self._unspaced = ["".join(tokenize(label.name)) for label in texts.labels]
        self._by_letters = {letters: row for row, letters in enumerate(self._unspaced) if letters}
        self._short_names = [_acronym(label.name) for label in texts.labels]

    def nominate(self, labels: np.ndarray) -> Ragged:
        """Give the labels that have a name like the preferred one, or share a synonym with it."""
        texts, size = self._texts, len(self._preferred)
        alike = self._space.nearest(self._space.vectors[self._preferred[labels]], 2 * NEIGHBOURS)
        own = texts.variants_of.take(labels)
        keys = []
        for variants in (alike.where(alike.weights > 0.4), own):
            owners = _first_of_each_row(self._owners.take(variants.values), MAX_NAMESAKES)
            asking = variants.row_indices()[owners.row_indices()]
            keys.append(asking * size + owners.values)
        respaced = [self._by_letters.get(self._unspaced[row], row) for row in labels.tolist()]
        keys.append(one_each(np.array(respaced)).keys(size))
        spelled_out = [
            place * size + other
            for place, label in enumerate(labels.tolist())
            if (short := self._short_names[label])
            for other in self._by_initials.get(short, [])[:MAX_NAMESAKES]
        ]
        keys.append(np.array(spelled_out, int))
        return Ragged.from_keys(np.concatenate(keys), len(labels), size)

    def features(self, labels: np.ndarray, others: np.ndarray) -> Features:
        texts, space = self._texts, self._space
        names, other_names = self._preferred[labels], self._preferred[others]
        to_any = []
        for one, another in ((names, others), (other_names, labels)):
            variants = self._compared.take(another)
            to_any.append(row_maxima(variants, space.dots(space.vectors[one], variants)))

        has_words = texts.variants.lengths > 0
        owned = Sparse.ones(texts.variants_of, len(has_words))
        # A name of many labels says little about any two of them.
        rarity = has_words / np.maximum(self._owners.lengths - 1, 1)
        own = owned.take(labels)
        shared = own.with_weights(rarity[own.columns]).dots_at(owned, one_each(others))
        as_synonym = [
            Sparse.ones(one_each(one), owned.width).dots_at(owned, one_each(another)) * rarity[one]
            for one, another in ((names, others), (other_names, labels))
        ]
        pairs = list(zip(labels.tolist(), others.tolist(), strict=True))
        spelling = space.dots(space.vectors[names], one_each(other_names))
        differences = [
            self._difference(*pair, is_close)
            for pair, is_close in zip(pairs, spelling > 0.25, strict=True)
        ]
        return {
            "same name": (names == other_names) * rarity[names],
            "name is a synonym": np.maximum(*as_synonym) * (names != other_names),
            "shared synonym": np.minimum(shared, 1),
            "acronym": np.array([self._acronym_share(*pair) for pair in pairs]),
            "names' spelling": spelling,
            "synonyms' spelling": np.maximum(*to_any),
            **{kind: np.array([x == kind for x in differences], bool) for kind in DIFFERENCES},
        }

    def _acronym_share(self, label: int, other: int) -> float:
        for short, long in ((label, other), (other, label)):
            if (letters := self._short_names[short]) and letters == self._initials[long]:
                return 1 / len(self._by_initials[letters])
        return 0.0

    def _difference(self, label: int, other: int, is_close: bool) -> str:
        """Name what tells two preferred names apart."""
        texts = self._texts
        own, others = (texts.names[row].tolist() for row in (label, other))
        only_own = [texts.stems[stem] for stem in own if stem not in others]
        only_others = [texts.stems[stem] for stem in others if stem not in own]
        if not only_own and not only_others:
            # "Pain, Chronic" is "Chronic Pain", but "left to right" is not "right to left".
            is_inverted = any("," in texts.labels[row].name for row in (label, other))
            is_turned = any(own[n:] + own[:n] == others for n in range(len(own) + 1))
            return "" if is_inverted or is_turned else "another order"
        has_number = any(len(x) == 1 or _is_number(x) for x in only_own + only_others)
        if self._unspaced[label] == self._unspaced[other] and not has_number:
            return "respelled"
        if not is_close:
            return ""
        a, b = "".join(only_own), "".join(only_others)
        if has_number:
            return "another number"
        if not a or not b:
            return "one more word"
        return "respelled" if _is_respelled(a, b) else "another word"


DIFFERENCES = ("respelled", "another number", "another order", "one more word", "another word")


def _first_of_each_row(rows: Ragged, count: int) -> Ragged:
    places = np.arange(len(rows.values)) - rows.offsets[rows.row_indices()]
    return rows.where(places < count)


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word)) or (len(word) < 5 and not word.strip("ivx"))


def _is_respelled(a: str, b: str) -> bool:
    """Allow one letter, not at the start: "tumor" and "tumour", but not "hypo-" and "hyper-"."""
    longest = max(len(a), len(b))
    if longest < 6 or abs(len(a) - len(b)) > 1 or a[:2] != b[:2]:
        return False
    matched = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
    return longest - matched <= 1


def _initials(name: str) -> str:
    return "".join(word[0] for word in tokenize(name) if len(word) > 3)


def _acronym(name: str) -> str:
    letters = name.replace(".", "")
    is_acronym = letters.isupper() and letters.isalpha() and len(letters) > 1
    return letters.casefold() if is_acronym else ""


class UsageLikeness:
    """Tests whether two labels' documents could come from one distribution.

    If so, a document of one is as like a document of the other as it is like another of its own.
    Both means follow from the sums of the documents' vectors, and neither depends on the counts.
    """

    def __init__(self, usage: Usage) -> None:
        self.usage, counts = usage, usage.counts
        documents = len(usage.label_sets)
        idf = inverse_document_frequencies(counts, documents)
        marks = usage.label_sets.to_csr(len(counts))
        # One scale for all documents, as a document's own length depends on the label in question.
        scale = COMPANY_SHARE / max(float((counts * idf**2).sum() / documents), 1e-9)
        company = usage.together @ sp.diags_array(idf * np.float32(np.sqrt(scale)))
        self._together = Sparse.from_scipy(usage.together)
        # A document's vector is its other labels and its words. These are the sums by label.
        sums = sp.hstack([company, usage.term_sums], format="csr")
        self._sums = SparseSpace(sums)
        squares_by_document = scale * (marks @ idf**2) + (usage.terms.lengths > 0)
        self._own_squares = usage.documents_of @ squares_by_document
        self._own_squares -= scale * counts * idf**2
        # The mean dot product of two different documents of a label.
        pairs = np.maximum(counts * (counts - 1), 1)
        self._within = (self._sums.lengths**2 - self._own_squares) / pairs
        self.is_known = (counts >= MIN_USES) & (self._within > 1e-6)
        parts = [strongest(part, PROFILE_TERMS) for part in (company, usage.term_sums)]
        profiles = sp.diags_array(self.is_known.astype(np.float32)) @ sp.hstack(parts, format="csr")
        self.neighbourhood = Neighbourhood(unit_sparse(profiles))
        self._richness = np.minimum(np.diff(sums.indptr) / MIN_PROFILE, 1)

    def features(self, labels: np.ndarray, others: np.ndarray) -> Features:
        counts, at = self.usage.counts, one_each(others)
        a, b = counts[labels].astype(float), counts[others].astype(float)
        both = entries_at(self._together.take(labels), at)
        dots = self._sums.dots(self._sums.vectors[labels], at)
        # A document with both labels is not evidence that it is like itself.
        own = np.minimum(
            self._own_squares[labels] / np.maximum(a, 1),
            self._own_squares[others] / np.maximum(b, 1),
        )
        across = (dots - both * own).clip(0) / np.maximum(a * b - both, 1)
        is_known = self.is_known[labels] & self.is_known[others]
        within = np.sqrt((self._within[labels] * self._within[others]).clip(1e-12))
        ratio = np.where(is_known, across / within, 0).clip(0, 1)
        # For duplicates, 1 − ratio is exponential noise that shrinks with the counts.
        scatter = np.sqrt(own / within).clip(1, 30)
        noise = 0.02 + scatter * 0.12 * (1 / np.maximum(a, 1) + 1 / np.maximum(b, 1)) ** 0.75
        likelihood_ratio = 0.02 + 0.3 / noise * np.exp(-(1 - ratio) / noise)
        evidence = np.log(likelihood_ratio) * is_known
        evidence *= np.minimum(self._richness[labels], self._richness[others])
        overlap = both / np.sqrt(np.maximum(a * b, 1))
        return {
            "same use": evidence.clip(0),
            "other use": (-evidence).clip(0),
            "likeness of use": ratio * np.minimum(a, b) / (np.minimum(a, b) + 10),
            "used together": np.sqrt(overlap) * is_known * (overlap < 0.9),
            "always together": (overlap >= 0.9) * np.log1p(both).clip(0, 4) * is_known,
        }
