"""Compare the names and synonyms of two labels, as evidence that they are duplicates."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import chain, groupby, product

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.tfidf import fitted_tfidf
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._rows import places_in_rows, row_maxima
from gensim_labels.audit._texts import LabelTexts, character_ngrams
from gensim_labels.audit._vectors import SparseVectors
from gensim_labels.audit._wordings import Name, Wordings, Words
from gensim_labels.taxonomy import loose
from gensim_labels.text import tokenize

NEIGHBOURS = 10
MIN_COSINE_TO_NOMINATE = 0.4
MIN_COSINE_TO_COMPARE_WORDS = 0.25
MAX_VARIANTS = 20  # of a label's names; comparing two labels costs the product of their numbers
MAX_NAMESAKES = 8  # a name that many labels share, such as "Other", pairs each with only a few
MIN_LETTERS_TO_MISSPELL = 6
ENDING_LETTERS = 4  # another letter among these makes another word: manganites, manganates
MIN_STEM_LETTERS = 5
DIFFERENCES = (
    "misspelled",
    "one letter",
    "another number",
    "another order",
    "only the stems",
    "denied",
    "one more word",
    "another word",
)


class NameLikeness:
    """Finds labels with similar names, and describes how two labels' names differ.

    A *variant* is the stems of a name or synonym, as in `LabelTexts.variants`. Variants measure
    likeness, and `wordings` decide whether two names are the same.
    """

    def __init__(self, texts: LabelTexts, wordings: Wordings) -> None:
        self._texts, self._wordings = texts, wordings
        stem_ngrams = list(map(character_ngrams, texts.stems))
        variant_ngrams = (
            chain.from_iterable(stem_ngrams[stem] for stem in variant)
            for variant in texts.variants.tolist()
        )
        self._spellings = SparseVectors(fitted_tfidf(variant_ngrams).to_scipy())
        self._compared_variants = _first_of_each_row(texts.variants_of, MAX_VARIANTS)
        self._owners = texts.variants_of.transposed(len(texts.variants))
        self._preferred = texts.preferred_variants.tolist()
        self._has_synonyms = np.array([bool(label.synonyms) for label in texts.labels], bool)
        self._nouns = np.array([wordings.noun(row) for row in range(len(texts.labels))], object)
        self._stem_counts = Counter(texts.in_synonyms.indices.tolist())

        self._readings = [set().union(*(x.readings for x in own)) for own in wordings.names]
        self._by_reading: dict[str, list[int]] = defaultdict(list)
        for row, readings in enumerate(self._readings):
            for reading in readings:
                self._by_reading[reading].append(row)

        names = [label.name for label in texts.labels]
        self._acronyms = list(map(_as_acronym, names))
        self._initials = list(map(_initials, names))
        self._by_initials: dict[str, list[int]] = defaultdict(list)
        for row, initials in enumerate(self._initials):
            self._by_initials[initials].append(row)

    def nominate(self, labels: np.ndarray) -> Ragged:
        """Return for each label those with a similar name, a shared synonym or its initials."""
        texts, size = self._texts, len(self._texts.labels)
        names = self._spellings.matrix[texts.preferred_variants[labels]]
        similar = self._spellings.nearest(names, NEIGHBOURS)
        similar = similar.where(similar.weights > MIN_COSINE_TO_NOMINATE)
        owners = _first_of_each_row(self._owners.take(similar.values), MAX_NAMESAKES)
        places = similar.row_indices()[owners.row_indices()]
        namesakes = Ragged.from_lists(map(self._namesakes, labels.tolist()))
        keys = np.append(places * size + owners.values, namesakes.keys(size))
        return Ragged.from_keys(keys, len(labels), size)

    def features(self, labels: np.ndarray, others: np.ndarray) -> Features:
        """Describe each pair of a label and the other in the same place."""
        names = self._texts.preferred_variants[labels]
        other_names = self._texts.preferred_variants[others]
        spelling = self._spellings.pair_dots(names, other_names)
        best_spelling = np.maximum(
            self._best_spelling(names, others), self._best_spelling(other_names, labels)
        )
        pairs = list(zip(labels.tolist(), others.tolist(), strict=True))
        in_common = np.array([self._names_in_common(*pair) for pair in pairs]).reshape(-1, 3)
        same_name, as_synonym, shared_synonyms = in_common.T
        is_same_name = same_name > 0
        are_close = (spelling > MIN_COSINE_TO_COMPARE_WORDS) & ~is_same_name
        differences = np.full(len(pairs), "", object)
        differences[are_close] = [self._difference(*pairs[n]) for n in np.flatnonzero(are_close)]
        have_synonyms = self._has_synonyms[labels] & self._has_synonyms[others]
        features = {
            "same name": same_name,
            "name is a synonym": as_synonym * ~is_same_name,
            "shared synonym": np.minimum(shared_synonyms, 1),
            "other synonyms": have_synonyms & (shared_synonyms == 0),
            "acronym": np.array([self._acronym_share(*pair) for pair in pairs]),
            "names' spelling": np.maximum(spelling, is_same_name),
            "synonyms' spelling": np.maximum(best_spelling, is_same_name | (as_synonym > 0)),
        }
        has_other_noun = self._nouns[labels] != self._nouns[others]
        features["another noun"] = has_other_noun & (differences == "one more word")
        return features | {kind: differences == kind for kind in DIFFERENCES}

    def reason(self, label: int, other: int, evidence: dict[str, float]) -> str:
        """Say what the two labels' names have in common, given their `features`."""
        same_names = self._same_names(label, other)
        if same_names:
            return self._how_same(label, other, *same_names[0])
        if evidence["acronym"]:
            return "one name is the initials of the other"
        if evidence["misspelled"] or evidence["one letter"]:
            return "the names differ by one letter"
        if evidence["another order"]:
            return "the names have the same words, in another order"
        if evidence["only the stems"]:
            return "the names have different words with the same stems"
        if evidence["one more word"]:
            own, others = (self._wordings.names[row][0].words for row in (label, other))
            added = " ".join(word.text for word in _without(own, others) + _without(others, own))
            return f"one name has the other's words, and '{added}'"
        words = self._wordings.shared_words(label, other)
        return f"both have {words}" if words else ""

    def _how_same(self, label: int, other: int, own: Name, theirs: Name) -> str:
        one, another = self._texts.labels[label], self._texts.labels[other]
        sides = (one, own.text), (another, theirs.text)
        if any(text != x.name and text not in x.synonyms for x, text in sides):
            return f"'{own.text}' names both, counting their names in other languages"
        is_preferred = [text == x.name for x, text in sides]
        if not any(is_preferred):
            return f"both have the synonym '{own.text}'"
        if not all(is_preferred):
            return "the name of one is a synonym of the other"
        if loose(own.text) == loose(theirs.text):
            return "the same name"
        if own.key != theirs.key:
            return "the names have the same words, in another order"
        if _spelling(own.words) == _spelling(theirs.words):
            return "the names differ only in spelling"
        return "the names differ only in the form of a word"

    def _namesakes(self, label: int) -> list[int]:
        """Return the labels with one of this label's names, and those that spell its acronym."""
        groups = [self._by_reading[reading] for reading in self._readings[label]]
        if self._acronyms[label]:
            groups.append(self._by_initials.get(self._acronyms[label], []))
        return [other for group in groups for other in group[:MAX_NAMESAKES]]

    def _same_names(self, label: int, other: int) -> list[tuple[Name, Name]]:
        """Return the pairs of names that are the same, those with a preferred name first."""
        shared = self._readings[label] & self._readings[other]
        if not shared:
            return []
        own, others = self._wordings.names[label], self._wordings.names[other]
        candidates = product(
            *([x for x in names if x.readings & shared] for names in (own, others))
        )
        pairs = [(a, b) for a, b in candidates if a.is_same(b)]
        return sorted(pairs, key=lambda pair: (pair[0] is not own[0]) + (pair[1] is not others[0]))

    def _names_in_common(self, label: int, other: int) -> list[float]:
        """Weigh what is the name of both, the name of one, and any name of both.

        A name that many labels have says little about any two of them.
        """
        name, other_name = self._wordings.names[label][0], self._wordings.names[other][0]
        of_both, of_one, rarities = 0.0, 0.0, {}
        for own, theirs in self._same_names(label, other):
            key = min(own.readings & theirs.readings)
            rarities[key] = 1 / max(len(self._by_reading[key]) - 1, 1)
            if own is name and theirs is other_name:
                of_both = rarities[key]
            elif own is name or theirs is other_name:
                of_one = max(of_one, rarities[key])
        return [of_both, of_one, sum(rarities.values())]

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

    def _difference(self, label: int, other: int) -> str:
        """Return which of the `DIFFERENCES` tells two preferred names apart."""
        own, others = (self._wordings.names[row][0].words for row in (label, other))
        only_own, only_others = _without(own, others), _without(others, own)
        if not only_own and not only_others:
            return "another order"
        if any(word.is_code or _has_digit(word.text) for word in only_own + only_others):
            return "another number"
        if any(word.is_negation for word in only_own + only_others):
            return "denied"
        if self._preferred[label] == self._preferred[other]:
            return "only the stems"
        if not only_own or not only_others:
            is_longer_by_these = abs(len(own) - len(others)) == len(only_own + only_others)
            return "one more word" if is_longer_by_these else "another word"
        sides = (label, other, only_own), (other, label, only_others)
        a, b = _spelling(only_own), _spelling(only_others)
        if not any(self._may_be_slip(*side) for side in sides) or not _one_letter_apart(a, b):
            return "only the stems" if _differ_in_endings(only_own, only_others) else "another word"
        is_doubled_or_swapped = _undoubled(a) == _undoubled(b) or sorted(a) == sorted(b)
        if is_doubled_or_swapped:
            return "misspelled"
        return "only the stems" if _differ_in_endings(only_own, only_others) else "one letter"

    def _may_be_slip(self, label: int, other: int, words: Words) -> bool:
        """Tell whether this is one unknown word. Nitrite is a word, and so no slip for nitrate."""
        if len(words) > 1 or words[0].in_dictionary:
            return False
        own_stems = set(self._texts.names[label].tolist()) - set(self._texts.names[other].tolist())
        return all(self._stem_counts[stem] == 1 for stem in own_stems)


def _first_of_each_row(rows: Ragged, count: int) -> Ragged:
    return rows.where(places_in_rows(rows) < count)


def _without(words: Words, others: Words) -> Words:
    lemmas = {word.lemma for word in others}
    return tuple(word for word in words if word.lemma not in lemmas)


def _spelling(words: Words) -> str:
    return "".join(word.spelling for word in words)


def _differ_in_endings(words: Words, others: Words) -> bool:
    """Find the shared stems that a stemmer misses, as in "pericarditis" and "pericardial"."""
    if len(words) != len(others):
        return False
    for a, b in zip(*(sorted(x.spelling for x in side) for side in (words, others)), strict=True):
        stem = max(max(len(a), len(b)) - ENDING_LETTERS, MIN_STEM_LETTERS)
        if a[:stem] != b[:stem]:
            return False
    return True


def _undoubled(word: str) -> list[str]:
    return [letter for letter, _ in groupby(word)]


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _one_letter_apart(a: str, b: str) -> bool:
    """Allow one letter, not at the start: "diabetis" and "diabetes", not "hypo-" and "hyper-"."""
    longest = max(len(a), len(b))
    if longest < MIN_LETTERS_TO_MISSPELL or abs(len(a) - len(b)) > 1 or a[:2] != b[:2]:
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
