"""The labels' own words, as terms and as phrases to look for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_text
from gensim_labels._ext.tagger_words import AS_ACRONYM, STEM
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.fingerprints import fingerprints, mixed, set_fingerprints
from gensim_labels._utils.ragged import Ragged, entries_of, offsets_of
from gensim_labels._utils.sparse import CompactSparse, Sparse, unit_sparse
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._text._ambiguity import acronyms_in
from gensim_labels.tagger._text._spellings import spellings
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch
from gensim_labels.taxonomy import Label


@dataclass(frozen=True)
class LabelWords:
    """The labels' text as word numbers.

    Attributes
    ----------
    strings : Ragged
        Each label's spellings in turn, and then its description.
    starts, name_counts : (labels + 1,), (labels,)
        Where each label's strings start, and how many of the first are its name in some language.
    preferred, respelled, capitals : (strings,) bool
        `respelled` marks those that only the text may have, such as "IL6" for "IL-6".
    acronyms : ndarray
        The words that some name has as an acronym.
    """

    strings: Ragged
    starts: np.ndarray
    name_counts: np.ndarray
    preferred: np.ndarray
    respelled: np.ndarray
    capitals: np.ndarray
    acronyms: np.ndarray

    @classmethod
    def read(
        cls,
        labels: Sequence[Label],
        former_names: Mapping[str, list[str]],
        terms: TermIndex,
        vocabulary: Sequence[Label] | None = None,
    ) -> tuple["LabelWords", TermIndex]:
        """Number the labels' words, and return a term index that has them all.

        `vocabulary` has all labels, where these are only some.
        """
        strings: list[str] = []
        starts, name_counts, preferred = [0], [], []
        for label in labels:
            names = [label.name]
            if label.names:
                names = list(dict.fromkeys([label.name, *sorted(label.names.values())]))
            name_counts.append(len(names))
            names += [other for name in names for other in spellings(name)]
            others = [*sorted(label.synonyms), *former_names.get(label.id, ())]
            others = [spelling for name in others for spelling in (name, *spellings(name))]
            strings += [*names, *others, label.description]
            preferred += [True] * len(names) + [False] * (len(others) + 1)
            starts.append(len(strings))

        is_name = np.ones(len(strings), bool)
        is_name[np.array(starts[1:], np.int64) - 1] = False
        sources, extra = terms.tokenizer.respellings(strings, is_name)
        # Each goes before its label's description.
        origins = np.append(np.arange(len(strings)), sources).astype(np.int64)
        label_of = np.repeat(np.arange(len(labels)), np.diff(starts))[origins]
        order = np.lexsort((~is_name[origins], label_of))
        found, words = terms.tokenizer.tokens(strings + extra, names=True)
        terms, numbers = terms.with_words(words, public=True)
        found.renumber(numbers)
        capitals = np.array([text.isupper() for text in strings], bool)
        text = cls(
            strings=found.take(order),
            starts=offsets_of(np.bincount(label_of, minlength=len(labels))),
            name_counts=np.array(name_counts, np.int64),
            preferred=np.array(preferred, bool)[origins[order]],
            respelled=order >= len(strings),
            capitals=capitals[origins[order]],
            acronyms=acronyms_in(found.take(np.flatnonzero(is_name)), terms, vocabulary or labels),
        )
        return text, terms

    @property
    def names(self) -> Ragged:
        """The words of each label's name, in all its languages."""
        firsts = self.starts[:-1]
        bounds = np.stack([firsts, firsts + self.name_counts], axis=1).ravel()
        offsets = np.append(self.strings.offsets[bounds], len(self.strings.values))
        return Ragged(offsets, self.strings.values).take(2 * np.arange(len(firsts)))

    @property
    def by_label(self) -> Ragged:
        """All the words of each label."""
        return Ragged(self.strings.offsets[self.starts], self.strings.values)

    @cached_property
    def labels(self) -> np.ndarray:
        """The label of each string."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class Matches(NamedTuple):
    """Occurrences of phrases. `start` and `length` count tokens.

    An entry stands for `repeats` occurrences that differ only in their start, and has the first.

    `inside` marks a match within a longer one. `exactness` is 2 for the very words, 1 if they had
    an HTML entity, and 0 for the stems alone. `doubtful` marks a single word that is probably no
    mention: a function word, "aids" for AIDS, or "AIDS" for Aids where both are labels.
    """

    text: np.ndarray
    phrase: np.ndarray
    start: np.ndarray
    length: np.ndarray
    inside: np.ndarray
    exactness: np.ndarray
    doubtful: np.ndarray
    repeats: np.ndarray

    def where(self, keep: np.ndarray) -> "Matches":
        return Matches(*(column[keep] for column in self))

    def certain(self) -> "Matches":
        return self.where(self.doubtful == 0)


@dataclass(frozen=True)
class Phrases:
    """Every distinct spelling of every label, sorted by its first two terms for the matcher.

    `words` lies beside `terms.values`, with -2 in a respelling, which is never an exact match.
    The phrases that start with term `t` begin at `by_first[t]`. The other arrays have a value
    per phrase.
    """

    terms: Ragged
    words: np.ndarray
    labels: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray
    is_acronym: np.ndarray
    rarity: np.ndarray
    by_first: np.ndarray
    seconds: np.ndarray

    @classmethod
    def build(
        cls, text: LabelWords, tokens: TokenBatch, rows: np.ndarray, terms: TermIndex
    ) -> "Phrases":
        """Make phrases of some of the strings, which have these `tokens`."""
        stems = np.append(tokens.stems, np.int32(-1))
        starts, lengths = tokens.words.offsets[rows], tokens.words.lengths[rows]
        is_acronym = (lengths == 1) & (tokens.flags[starts] & AS_ACRONYM > 0)
        firsts = stems[starts]
        seconds = np.where(lengths > 1, stems[starts + 1], np.int32(-1))
        order = np.lexsort((seconds, firsts))
        rows = rows[order]
        places = tokens.positions().take(rows)
        phrases = Ragged(places.offsets, stems[places.values])
        respelled = text.respelled[rows][places.row_indices()]
        weights = terms.idf[tokens.terms[places.values, STEM]]
        rarity = np.bincount(phrases.row_indices(), weights, len(phrases))
        return cls(
            terms=phrases,
            words=np.where(respelled, np.int32(-2), tokens.words.values[places.values]),
            labels=text.labels[rows].astype(np.int32),
            preferred=text.preferred[rows],
            capitals=text.capitals[rows],
            is_acronym=is_acronym[order],
            rarity=rarity.astype(np.float32),
            by_first=offsets_of(np.bincount(firsts, minlength=len(terms))),
            seconds=seconds[order],
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.terms.lengths

    @cached_property
    def _label_count(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    def joined(self, other: "Phrases") -> "Phrases":
        """Sort in more phrases, which may start with further terms, and drop those of label -1.

        Both kinds keep their order.
        """
        count = len(other.by_first) - 1
        lengths = np.concatenate([self.lengths, other.lengths])
        both = Ragged(offsets_of(lengths), np.concatenate([self.terms.values, other.terms.values]))
        firsts = both.values[both.offsets[:-1]].astype(np.int64)
        sort_keys = firsts * (count + 1) + np.append(self.seconds, other.seconds)
        order = np.argsort(sort_keys, kind="stable")
        order = order[np.append(self.labels, other.labels)[order] >= 0]

        def merged(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([mine, theirs])[order]

        offsets, entries = entries_of(both.offsets, order)
        return Phrases(
            terms=Ragged(offsets, both.values[entries]),
            words=np.concatenate([self.words, other.words])[entries],
            labels=merged(self.labels, other.labels),
            preferred=merged(self.preferred, other.preferred),
            capitals=merged(self.capitals, other.capitals),
            is_acronym=merged(self.is_acronym, other.is_acronym),
            rarity=merged(self.rarity, other.rarity),
            by_first=offsets_of(np.bincount(firsts[order], minlength=count)),
            seconds=merged(self.seconds, other.seconds),
        )

    def find(self, tokens: TokenBatch, label: int = -1) -> Matches:
        """Return all labels' matches, or one `label`'s with an entry for every occurrence."""
        room = len(tokens.terms)
        while True:
            out = np.empty((room, len(Matches._fields)), np.int32)
            found = tagger_text.Matcher(tokens, self, self._label_count).find(out, label)
            if found <= room:
                return Matches(*out[:found].T.astype(np.int64))
            room = 4 * found


@dataclass(frozen=True)
class Lexicon:
    """The labels' text as terms. The joint space and the lexical evidence both read it.

    Attributes
    ----------
    names, descriptions : (labels, terms)
        TF-IDF weights.
    name_terms : Sparse (spellings, terms)
        Each term's share of a spelling's IDF. Label `i` has the rows `name_starts[i]` to
        `name_starts[i + 1]`.
    """

    phrases: Phrases
    names: Sparse
    descriptions: CompactSparse
    name_terms: Sparse
    name_starts: np.ndarray

    @classmethod
    def build(cls, text: LabelWords, terms: TermIndex, settings: ScoringConstants) -> "Lexicon":
        description_rows = text.starts[1:] - 1
        is_spelling = text.strings.lengths > 0
        is_spelling[description_rows] = False
        tokens = terms.batch(text.strings)
        stems = Ragged(tokens.words.offsets, tokens.terms[:, STEM])
        in_order = fingerprints(stems, mixed(np.arange(len(terms))))
        phrase_rows = _distinct(in_order, text.labels, is_spelling)
        unordered_rows = _distinct(set_fingerprints(stems), text.labels, is_spelling)
        name_starts = np.searchsorted(unordered_rows, text.starts)
        distinct = text.strings.take(unordered_rows)
        preferred = terms.tfidf(text.names).to_scipy()
        all_names = terms.tfidf(Ragged(distinct.offsets[name_starts], distinct.values)).to_scipy()
        return cls(
            phrases=Phrases.build(text, tokens, phrase_rows, terms),
            names=Sparse.from_scipy(unit_sparse(preferred + settings.synonym_weight * all_names)),
            descriptions=CompactSparse.of(terms.tfidf(text.strings.take(description_rows))),
            name_terms=_idf_shares(stems.take(unordered_rows), terms.idf),
            name_starts=name_starts,
        )

    def joined(self, other: "Lexicon", rows: np.ndarray, other_rows: np.ndarray) -> "Lexicon":
        """Take in further labels. These get the `rows`, and those of `other` the `other_rows`.

        A label whose row is -1 is dropped.
        """
        all_rows = np.concatenate([rows, other_rows])
        order = np.argsort(all_rows, kind="stable")[np.count_nonzero(all_rows < 0) :]

        def both(mine: Sparse, theirs: Sparse, order: np.ndarray) -> Sparse:
            return Sparse.stacked([mine, theirs], theirs.width).take(order)

        starts = np.append(self.name_starts, other.name_starts[1:] + len(self.name_terms))
        spellings = Ragged(starts, np.arange(starts[-1])).take(order)
        phrases = replace(self.phrases, labels=rows[self.phrases.labels].astype(np.int32))
        more = replace(other.phrases, labels=other_rows[other.phrases.labels].astype(np.int32))
        descriptions = both(self.descriptions.expanded(), other.descriptions.expanded(), order)
        return Lexicon(
            phrases=phrases.joined(more),
            names=both(self.names, other.names, order),
            descriptions=CompactSparse.of(descriptions),
            name_terms=both(self.name_terms, other.name_terms, spellings.values),
            name_starts=spellings.offsets,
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
    """Return the wanted rows, keeping the first where a label has several with the same hash."""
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
