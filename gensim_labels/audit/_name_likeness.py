"""Compare the names and synonyms of two labels, as evidence that they are duplicates."""

from collections import defaultdict
from difflib import SequenceMatcher
from itertools import chain

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import fitted_tfidf
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._rows import entries_at, one_each, places_in_rows, row_maxima
from gensim_labels.audit._texts import LabelTexts, character_ngrams
from gensim_labels.audit._vectors import SparseVectors
from gensim_labels.text import tokenize

NEIGHBOURS = 10
MIN_COSINE_TO_NOMINATE = 0.4
MIN_COSINE_TO_COMPARE_WORDS = 0.25
MAX_VARIANTS = 20  # of a label's names; comparing two labels costs the product of their numbers
MAX_NAMESAKES = 8  # a name that many labels share, such as "Other", pairs each with only a few
DIFFERENCES = ("respelled", "another number", "another order", "one more word", "another word")


class NameLikeness:
    """Finds labels with similar names, and describes how two labels' names differ.

    A *variant* is a name or synonym, as in `LabelTexts.variants`.
    """

    def __init__(self, texts: LabelTexts) -> None:
        self._texts = texts
        stem_ngrams = list(map(character_ngrams, texts.stems))
        variant_ngrams = (
            chain.from_iterable(stem_ngrams[stem] for stem in variant)
            for variant in texts.variants.tolist()
        )
        self._spellings = SparseVectors(fitted_tfidf(variant_ngrams).to_scipy())
        self._variants_of = Sparse.ones(texts.variants_of, len(texts.variants))
        self._compared_variants = _first_of_each_row(texts.variants_of, MAX_VARIANTS)
        self._owners = texts.variants_of.transposed(len(texts.variants))
        # A name that many labels have says little about any two of them.
        has_words = texts.variants.lengths > 0
        self._rarity = has_words / np.maximum(self._owners.lengths - 1, 1)

        names = [label.name for label in texts.labels]
        self._acronyms = list(map(_as_acronym, names))
        self._initials = list(map(_initials, names))
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row, initials in enumerate(self._initials):
            self._by_initials[initials].append(row)
        self._unspaced = ["".join(tokenize(name)) for name in names]
        self._by_unspaced = {letters: row for row, letters in enumerate(self._unspaced) if letters}

    def nominate(self, labels: np.ndarray) -> Ragged:
        """Return for each label those with a similar name, a shared synonym or its initials."""
        texts, size = self._texts, len(self._texts.labels)
        names = self._spellings.matrix[texts.preferred_variants[labels]]
        similar = self._spellings.nearest(names, NEIGHBOURS)
        similar = similar.where(similar.weights > MIN_COSINE_TO_NOMINATE)
        keys = []
        for variants in (similar, texts.variants_of.take(labels)):
            owners = _first_of_each_row(self._owners.take(variants.values), MAX_NAMESAKES)
            places = variants.row_indices()[owners.row_indices()]
            keys.append(places * size + owners.values)
        by_letters = Ragged.from_lists(map(self._with_same_letters, labels.tolist()))
        keys.append(by_letters.keys(size))
        return Ragged.from_keys(np.concatenate(keys), len(labels), size)

    def features(self, labels: np.ndarray, others: np.ndarray) -> Features:
        """Describe each pair of a label and the other in the same place."""
        names = self._texts.preferred_variants[labels]
        other_names = self._texts.preferred_variants[others]
        is_same_name = names == other_names
        spelling = self._spellings.pair_dots(names, other_names)
        as_synonym = np.maximum(
            self._as_synonym(names, others), self._as_synonym(other_names, labels)
        )
        best_spelling = np.maximum(
            self._best_spelling(names, others), self._best_spelling(other_names, labels)
        )
        own = self._variants_of.take(labels)
        own = own.with_weights(self._rarity[own.columns])
        shared_synonyms = own.dots_at(self._variants_of, one_each(others))

        pairs = list(zip(labels.tolist(), others.tolist(), strict=True))
        are_close = spelling > MIN_COSINE_TO_COMPARE_WORDS
        differences = [
            self._difference(label, other, is_close)
            for (label, other), is_close in zip(pairs, are_close, strict=True)
        ]
        features = {
            "same name": is_same_name * self._rarity[names],
            "name is a synonym": as_synonym * ~is_same_name,
            "shared synonym": np.minimum(shared_synonyms, 1),
            "acronym": np.array([self._acronym_share(*pair) for pair in pairs]),
            "names' spelling": spelling,
            "synonyms' spelling": best_spelling,
        }
        for kind in DIFFERENCES:
            features[kind] = np.array([found == kind for found in differences], bool)
        return features

    def _with_same_letters(self, label: int) -> list[int]:
        """Return a label whose name differs only in spacing, and those that spell its acronym."""
        respaced = self._by_unspaced.get(self._unspaced[label], label)
        acronym = self._acronyms[label]
        spelled_out = self._by_initials.get(acronym, []) if acronym else []
        return [respaced, *spelled_out[:MAX_NAMESAKES]]

    def _as_synonym(self, variants: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return each variant's rarity if its label has it as a name or synonym, and else 0."""
        has_variant = entries_at(self._variants_of.take(labels), one_each(variants))
        return has_variant * self._rarity[variants]

    def _best_spelling(self, variants: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return each variant's highest cosine to a name or synonym of its label."""
        compared = self._compared_variants.take(labels)
        cosines = self._spellings.dots(self._spellings.matrix[variants], compared)
        return row_maxima(compared, cosines)

    def _acronym_share(self, label: int, other: int) -> float:
        """If one name is the other's initials, return 1 / the number of labels with those."""
        for short, long in ((label, other), (other, label)):
            acronym = self._acronyms[short]
            if acronym and acronym == self._initials[long]:
                return 1 / len(self._by_initials[acronym])
        return 0.0

    def _difference(self, label: int, other: int, is_close: bool) -> str:
        """Return which of the `DIFFERENCES` tells two preferred names apart, or ""."""
        texts = self._texts
        own, others = texts.names[label].tolist(), texts.names[other].tolist()
        only_own = [texts.stems[stem] for stem in own if stem not in others]
        only_others = [texts.stems[stem] for stem in others if stem not in own]
        if not only_own and not only_others:
            # "Pain, Chronic" is "Chronic Pain", but "left to right" is not "right to left".
            is_inverted = any("," in texts.labels[row].name for row in (label, other))
            is_rotated = any(own[n:] + own[:n] == others for n in range(len(own) + 1))
            return "" if is_inverted or is_rotated else "another order"
        has_number = any(map(_is_number, only_own + only_others))
        if self._unspaced[label] == self._unspaced[other] and not has_number:
            return "respelled"
        if not is_close:
            return ""
        if has_number:
            return "another number"
        if not only_own or not only_others:
            return "one more word"
        is_respelled = _is_respelled("".join(only_own), "".join(only_others))
        return "respelled" if is_respelled else "another word"


def _first_of_each_row(rows: Ragged, count: int) -> Ragged:
    return rows.where(places_in_rows(rows) < count)


def _is_number(word: str) -> bool:
    """Tell whether a word numbers the labels of a series, as in "type 2", "type II" or "type B"."""
    is_roman = len(word) < 5 and not word.strip("ivx")
    return len(word) == 1 or is_roman or any(map(str.isdigit, word))


def _is_respelled(a: str, b: str) -> bool:
    """Allow one letter, not at the start: "tumor" and "tumour", but not "hypo-" and "hyper-"."""
    longest = max(len(a), len(b))
    if longest < 6 or abs(len(a) - len(b)) > 1 or a[:2] != b[:2]:
        return False
    matched = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
    return longest - matched <= 1


def _initials(name: str) -> str:
    """Return the first letters of a name's words, without short ones such as "of" and "the"."""
    return "".join(word[0] for word in tokenize(name) if len(word) > 3)


def _as_acronym(name: str) -> str:
    """Return "mri" for "MRI" or "M.R.I.", and "" for a name that is no acronym."""
    letters = name.replace(".", "")
    is_acronym = letters.isupper() and letters.isalpha() and len(letters) > 1
    return letters.casefold() if is_acronym else ""
