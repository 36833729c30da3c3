"""The labels' own words, as terms and as phrases to look for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_text
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels.tagger._documents import row_hashes
from gensim_labels.tagger._settings import Settings
from gensim_labels.tagger._terms import TermIndex, TokenBatch
from gensim_labels.taxonomy import Label

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")


@dataclass(frozen=True)
class LabelWords:
    """The labels' text as word numbers.

    `strings` holds each label's spellings in turn, the name first, and then its description.
    Label `i` has the strings `starts[i]` to `starts[i + 1]`. `preferred` and `capitals` have a
    value per string.
    """

    strings: Ragged
    starts: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray

    @classmethod
    def read(
        cls, labels: Sequence[Label], former_names: Mapping[str, list[str]], terms: TermIndex
    ) -> tuple["LabelWords", TermIndex]:
        """Number the labels' words, and give a term index that has them all."""
        strings, starts, preferred = [], [0], []
        for label in labels:
            names = list(_spellings(label.name))
            synonyms = [*sorted(label.synonyms), *former_names.get(label.id, ())]
            others = [spelling for name in synonyms for spelling in _spellings(name)]
            strings += [*names, *others, label.description]
            preferred += [True] * len(names) + [False] * (len(others) + 1)
            starts.append(len(strings))
        tokens = list(map(terms.tokenizer.tokens, strings))
        numbers: dict[str, int] = defaultdict(count().__next__)
        flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tokens)), np.int32)
        terms, renumbered = terms.with_words(list(numbers))
        words = Ragged(offsets_of(list(map(len, tokens))), renumbered[flat])
        capitals = np.array([text.isupper() for text in strings], bool)
        return cls(words, np.array(starts), np.array(preferred, bool), capitals), terms

    @property
    def by_label(self) -> Ragged:
        """All the words of each label."""
        return Ragged(self.strings.offsets[self.starts], self.strings.values)

    @cached_property
    def labels(self) -> np.ndarray:
        """The label of each string."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def _spellings(name: str) -> Iterator[str]:
    """Yield a name, also without "(a qualifier)", and with "Pain, Chronic" turned round."""
    yield name
    if name.endswith(")") and (bare := _QUALIFIER.sub("", name)) != name:
        yield (name := bare)
    if ", " in name:
        yield " ".join(reversed(name.split(", ")))


class Matches(NamedTuple):
    """One entry per occurrence of a phrase. `start` counts tokens.

    `inside` marks a match within a longer one, and `exact` one of the words and not only the stems.
    """

    text: np.ndarray
    phrase: np.ndarray
    start: np.ndarray
    inside: np.ndarray
    exact: np.ndarray


@dataclass(frozen=True)
class Phrases:
    """Every distinct spelling of every label, sorted by its first two terms for the matcher.

    `words` lies beside `terms.values`. The phrases that start with term `t` begin at `by_first[t]`.
    The other arrays have a value per phrase.
    """

    terms: Ragged
    words: np.ndarray
    labels: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray
    rarity: np.ndarray
    by_first: np.ndarray
    seconds: np.ndarray

    @classmethod
    def build(cls, text: LabelWords, rows: np.ndarray, terms: TermIndex) -> "Phrases":
        """Make phrases of some of the strings."""
        stems = np.append(terms.word_terms[text.strings.values, 0], np.int32(-1))
        starts, lengths = text.strings.offsets[rows], text.strings.lengths[rows]
        firsts = stems[starts]
        seconds = np.where(lengths > 1, stems[starts + 1], np.int32(-1))
        order = np.lexsort((seconds, firsts))
        rows = rows[order]
        words = text.strings.take(rows)
        phrases = Ragged(words.offsets, terms.word_terms[words.values, 0])
        rarity = np.bincount(phrases.row_indices(), terms.idf[phrases.values], len(phrases))
        return cls(
            terms=phrases,
            words=words.values,
            labels=text.labels[rows].astype(np.int32),
            preferred=text.preferred[rows],
            capitals=text.capitals[rows],
            rarity=rarity.astype(np.float32),
            by_first=offsets_of(np.bincount(firsts, minlength=len(terms))),
            seconds=seconds[order],
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.terms.lengths

    def find(self, tokens: TokenBatch) -> Matches:
        room = len(tokens.terms)
        while True:
            out = np.empty((room, len(Matches._fields)), np.int32)
            found = tagger_text.find_phrases(tokens, self, out)
            if found <= room:
                return Matches(*out[:found].T.astype(np.int64))
            room = found


@dataclass(frozen=True)
class Lexicon:
    """The labels' text as terms. The joint space and the lexical evidence both read it.

    Attributes
    ----------
    names, descriptions : Sparse (labels, terms)
        TF-IDF weights.
    name_terms : Sparse (spellings, terms)
        Each term's share of a spelling's IDF. Label `i` has the rows `name_starts[i]` to
        `name_starts[i + 1]`.
    """

    phrases: Phrases
    names: Sparse
    descriptions: Sparse
    name_terms: Sparse
    name_starts: np.ndarray

    @classmethod
    def build(cls, text: LabelWords, terms: TermIndex, settings: Settings) -> "Lexicon":
        name_rows, description_rows = text.starts[:-1], text.starts[1:] - 1
        is_spelling = text.strings.lengths > 0
        is_spelling[description_rows] = False
        stems = Ragged(text.strings.offsets, terms.word_terms[text.strings.values, 0])
        phrase_rows = _distinct(row_hashes(stems, in_order=True), text.labels, is_spelling)
        unordered_rows = _distinct(row_hashes(stems), text.labels, is_spelling)
        name_starts = np.searchsorted(unordered_rows, text.starts)
        spellings = text.strings.take(unordered_rows)
        preferred = terms.tfidf(text.strings.take(name_rows)).to_scipy()
        all_names = terms.tfidf(Ragged(spellings.offsets[name_starts], spellings.values)).to_scipy()
        return cls(
            phrases=Phrases.build(text, phrase_rows, terms),
            names=Sparse.from_scipy(unit_sparse(preferred + settings.synonym_weight * all_names)),
            descriptions=terms.tfidf(text.strings.take(description_rows)),
            name_terms=_idf_shares(stems.take(unordered_rows), terms.idf),
            name_starts=name_starts,
        )

    def resized(self, terms: int) -> "Lexicon":
        """Make room for terms that no label has."""
        by_first = self.phrases.by_first
        by_first = np.pad(by_first, (0, terms + 1 - len(by_first)), mode="edge")
        return replace(
            self,
            phrases=replace(self.phrases, by_first=by_first),
            names=self.names.resized(width=terms),
            descriptions=self.descriptions.resized(width=terms),
            name_terms=self.name_terms.resized(width=terms),
        )


def _distinct(hashes: np.ndarray, labels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Give the wanted rows, keeping the first where a label has several with the same hash."""
    rows = np.flatnonzero(wanted)
    keys = hashes[rows] + labels[rows].astype(np.uint64)
    firsts = np.unique(keys, return_index=True)[1]
    return rows[np.sort(firsts)]


def _idf_shares(stems: Ragged, idf: np.ndarray) -> Sparse:
    """Give each distinct term its share of its row's IDF."""
    width = max(len(idf), 1)
    distinct = Ragged.from_keys(stems.keys(width), len(stems), width)
    weights = idf[distinct.values] + 1e-3
    return Sparse(distinct.offsets, distinct.values, weights, len(idf)).row_shares()
