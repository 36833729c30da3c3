"""The labels' own words, and where a text has them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_text
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.tagger._examples import fingerprints, from_keys
from gensim_labels.tagger._matrices import Sparse, floats, owners, unit_sparse
from gensim_labels.tagger._vocabulary import Texts, Vocabulary
from gensim_labels.taxonomy import Label
from gensim_labels.text import tokenize

SYNONYM_WEIGHT = 0.5
DESCRIPTION_WEIGHT = 0.6
LABELS_PER_TERM = 300  # a term that more names share nominates only those where it weighs most
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")


@dataclass
class LabelWords:
    """The labels' text as word numbers.

    `strings` holds each label's spellings in turn, the name first, and then its description.
    Label `i` has the strings `starts[i]` to `starts[i + 1]`.
    """

    strings: Ragged
    starts: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray

    @classmethod
    def read(
        cls, labels: Sequence[Label], former_names: Mapping[str, list[str]], vocabulary: Vocabulary
    ) -> tuple["LabelWords", Vocabulary]:
        """Number the labels' words, and give a vocabulary that has them all."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        strings, starts, preferred = [], [0], []
        for label in labels:
            names = list(_spellings(label.name))
            others = [*sorted(label.synonyms), *former_names.get(label.id, ())]
            others = [spelling for name in others for spelling in _spellings(name)]
            strings += [*names, *others, label.description]
            preferred += [True] * len(names) + [False] * (len(others) + 1)
            starts.append(len(strings))
        tokens = list(map(tokenize, strings))
        flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tokens)), np.int32)
        words = Ragged(offsets_of(list(map(len, tokens))), flat)
        vocabulary, table = vocabulary.with_words(list(numbers))
        words.renumber(table)
        capitals = np.array([text.isupper() for text in strings], bool)
        return cls(words, np.array(starts), np.array(preferred, bool), capitals), vocabulary

    @property
    def whole(self) -> Ragged:
        """All the words of each label."""
        return Ragged(self.strings.offsets[self.starts], self.strings.values)


def _spellings(name: str) -> Iterator[str]:
    """Yield a name, also without "(a qualifier)", and with "Pain, Chronic" turned round."""
    yield name
    if name.endswith(")") and (bare := _QUALIFIER.sub("", name)) != name:
        yield (name := bare)
    if ", " in name:
        yield " ".join(reversed(name.split(", ")))


class Matches(NamedTuple):
    """One entry per occurrence of a phrase. `start` counts tokens."""

    text: np.ndarray
    phrase: np.ndarray
    start: np.ndarray
    inside: np.ndarray
    exact: np.ndarray


@dataclass
class Phrases:
    """Every distinct spelling of every label, sorted by its first two terms for the matcher."""

    terms: Ragged
    words: np.ndarray
    labels: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray
    rarity: np.ndarray
    by_first: np.ndarray
    seconds: np.ndarray

    @classmethod
    def build(cls, text: LabelWords, rows: np.ndarray, vocabulary: Vocabulary) -> "Phrases":
        """Make phrases of some of the strings."""
        stems = np.append(vocabulary.entries[text.strings.values, 0], np.int32(-1))
        starts, lengths = text.strings.offsets[rows], text.strings.lengths[rows]
        firsts, seconds = stems[starts], np.where(lengths > 1, stems[starts + 1], np.int32(-1))
        order = np.lexsort((seconds, firsts))
        words = text.strings.take(rows[order])
        terms = Ragged(words.offsets, vocabulary.entries[words.values, 0])
        rarity = np.bincount(owners(terms.offsets), vocabulary.idf[terms.values], len(terms))
        return cls(
            terms=terms,
            words=words.values,
            labels=owners(text.starts)[rows[order]].astype(np.int32),
            preferred=text.preferred[rows[order]],
            capitals=text.capitals[rows[order]],
            rarity=rarity.astype(np.float32),
            by_first=offsets_of(np.bincount(firsts, minlength=len(vocabulary.terms))),
            seconds=seconds[order],
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.terms.lengths

    def find(self, texts: Texts) -> Matches:
        stems = np.ascontiguousarray(texts.entries[:, 0])
        room = len(stems)
        while True:
            out = np.empty((room, len(Matches._fields)), np.int32)
            found = tagger_text.find_phrases(
                *(texts.words.offsets, stems, texts.words.values, texts.title_lengths),
                *(self.terms.offsets, self.terms.values, self.words, self.by_first, self.seconds),
                out,
            )
            if found <= room:
                return Matches(*out[:found].T.astype(np.int64))
            room = found


@dataclass
class Lexicon:
    """`names` and `descriptions` are TF-IDF rows by label. `bags` holds the spellings without
    their word order, label `i` having the rows `bag_starts[i]` to `bag_starts[i + 1]`."""

    phrases: Phrases
    names: Sparse
    descriptions: Sparse
    bags: Sparse
    bag_starts: np.ndarray

    @classmethod
    def build(cls, text: LabelWords, vocabulary: Vocabulary) -> "Lexicon":
        def weighed(words: Ragged) -> sp.csr_array:
            return vocabulary.texts(words).weighed(vocabulary.idf).csr()

        label_of = owners(text.starts)
        spelled = text.strings.lengths > 0
        spelled[text.starts[1:] - 1] = False
        stems = Ragged(text.strings.offsets, vocabulary.entries[text.strings.values, 0])
        phrase_rows = _distinct(fingerprints(stems, in_order=True), label_of, spelled)
        bag_rows = _distinct(fingerprints(stems), label_of, spelled)
        bag_starts = np.searchsorted(bag_rows, text.starts)
        bags = text.strings.take(bag_rows)
        names = weighed(text.strings.take(text.starts[:-1]))
        all_names = weighed(Ragged(bags.offsets[bag_starts], bags.values))
        return cls(
            phrases=Phrases.build(text, phrase_rows, vocabulary),
            names=Sparse.of(unit_sparse(names + 2 * SYNONYM_WEIGHT * all_names)),
            descriptions=Sparse.of(weighed(text.strings.take(text.starts[1:] - 1))),
            bags=_shares(stems.take(bag_rows), vocabulary.idf),
            bag_starts=bag_starts,
        )

    def grown(self, terms: int) -> "Lexicon":
        """Make room for terms that no label has."""
        by_first = self.phrases.by_first
        by_first = np.pad(by_first, (0, terms + 1 - len(by_first)), mode="edge")
        matrices = (replace(m, width=terms) for m in (self.names, self.descriptions, self.bags))
        names, descriptions, bags = matrices
        phrases = replace(self.phrases, by_first=by_first)
        return Lexicon(phrases, names, descriptions, bags, self.bag_starts)

    @cached_property
    def labels_by_term(self) -> Sparse:
        return self.names.transposed().largest(LABELS_PER_TERM)

    def text_weights(self) -> sp.csr_array:
        """Give the terms that make up each label's vector. The faintest would only cost time."""
        both = Sparse.of(
            unit_sparse(self.names.csr() + DESCRIPTION_WEIGHT * self.descriptions.csr())
        )
        return both.where(both.weights >= 0.04).csr()

    def coverage_at(self, texts: Texts, at: Ragged) -> np.ndarray:
        out = floats(4, len(at.values))
        tagger_text.coverage_at(
            *(texts.words.offsets, texts.entries, texts.title_lengths),
            *(self.bag_starts, *self.bags.arrays),
            self.bags.width,
            *(at.offsets, at.values, out),
        )
        return out


def _distinct(hashes: np.ndarray, label_of: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Give the wanted rows, keeping the first where a label has several with the same hash."""
    rows = np.flatnonzero(wanted)
    keys = hashes[rows] + label_of[rows].astype(np.uint64)
    return rows[np.sort(np.unique(keys, return_index=True)[1])]


def _shares(stems: Ragged, idf: np.ndarray) -> Sparse:
    """Give each distinct term its share of its row's IDF."""
    width = max(len(idf), 1)
    terms = from_keys(owners(stems.offsets) * width + stems.values, len(stems), width)
    rows, weights = owners(terms.offsets), idf[terms.values] + 1e-3
    return Sparse(terms.offsets, terms.values, weights / np.bincount(rows, weights)[rows], len(idf))
