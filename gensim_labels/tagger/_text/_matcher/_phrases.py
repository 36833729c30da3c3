"""Every spelling of every label, as the matcher's kernel takes them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_names as kernel
from gensim_labels._ext.tagger_words import AFTER_PAUSE, AFTER_STOP, AS_ACRONYM, STEM, WITH_CAPITAL
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._settings import MatchScores
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._matcher._matches import Matches
from gensim_labels.tagger._text._matcher._name_words import NameWords
from gensim_labels.tagger._text._matcher._related import related_terms
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch


class Anchors(NamedTuple):
    """Each phrase is looked for only round its rarest word.

    `phrases` lists them by that word's term, and `places` (phrases,) has the word's place. Beside
    each listed phrase, `partners` has its second rarest term, without which a text cannot have it.
    """

    phrases: Ragged
    places: np.ndarray
    partners: np.ndarray


@dataclass(frozen=True)
class Phrases:
    """`entry_words` and `entry_roles` lie beside `terms.values`. The other arrays go by phrase.

    Attributes
    ----------
    related : (pairs, 2) int32
        A text's term, and a name's term for which it may stand.
    term_count : int
        The size of the term index when the last phrase was added.
    """

    scores: MatchScores
    words: NameWords
    related: np.ndarray
    term_count: int
    terms: Ragged
    entry_words: np.ndarray
    entry_roles: np.ndarray
    labels: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray
    is_acronym: np.ndarray
    is_respelled: np.ndarray
    rarity: np.ndarray

    @classmethod
    def build(
        cls,
        text: LabelWords,
        tokens: TokenBatch,
        rows: np.ndarray,
        term_index: TermIndex,
        scores: MatchScores,
        earlier: NameWords | None,
    ) -> "Phrases":
        """Make phrases of some `rows` of the strings, which have these `tokens`.

        Their words are added to the `earlier` ones, where these labels are to join others.
        """
        places = tokens.positions().take(rows)
        entries, starts = places.values, tokens.words.offsets[rows]
        terms = Ragged(places.offsets, tokens.stems[entries])
        numbers, firsts, distinct = np.unique(
            tokens.words.values[entries], return_index=True, return_inverse=True
        )
        known = earlier or NameWords.of_language(term_index.settings.language)
        words, word_rows = known.with_words(
            numbers, terms.values[firsts], term_index, use_dictionary=not text.is_small_change
        )
        entry_words = word_rows[distinct]
        entry_roles = _roles_in_place(words.roles[entry_words], tokens.flags[entries], terms)

        labels = text.labels[rows].astype(np.int32)
        is_content = entry_roles & kernel.LINKING == 0
        width = len(term_index)
        content = Ragged.from_keys(terms.keys(width)[is_content], len(rows), width)
        fixed = terms.values[entry_roles & (kernel.CODE | kernel.CONTRARY) > 0]
        spelled_out = np.flatnonzero(~text.respelled[rows])
        weights = term_index.idf[tokens.terms[entries, STEM]]
        return cls(
            scores=scores,
            words=words,
            related=related_terms(content.take(spelled_out), labels[spelled_out], fixed),
            term_count=len(term_index),
            terms=terms,
            entry_words=entry_words,
            entry_roles=entry_roles,
            labels=labels,
            preferred=text.preferred[rows],
            capitals=text.capitals[rows],
            is_acronym=(terms.lengths == 1) & (tokens.flags[starts] & AS_ACRONYM > 0),
            is_respelled=text.respelled[rows],
            rarity=np.bincount(terms.row_indices(), weights, len(rows)).astype(np.float32),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.terms.lengths

    def joined(self, other: "Phrases") -> "Phrases":
        """Append phrases that were built on these words, and drop those of label -1."""
        kept = np.append(self.labels, other.labels) >= 0
        lengths = np.append(self.lengths, other.lengths)
        offsets, entries = offsets_of(lengths[kept]), np.repeat(kept, lengths)

        def both(name: str, keep: np.ndarray) -> np.ndarray:
            return np.append(getattr(self, name), getattr(other, name))[keep]

        return replace(
            other,
            related=np.concatenate([self.related, other.related]),
            terms=Ragged(offsets, np.append(self.terms.values, other.terms.values)[entries]),
            entry_words=both("entry_words", entries),
            entry_roles=both("entry_roles", entries),
            labels=both("labels", kept),
            preferred=both("preferred", kept),
            capitals=both("capitals", kept),
            is_acronym=both("is_acronym", kept),
            is_respelled=both("is_respelled", kept),
            rarity=both("rarity", kept),
        )

    def resized(self, terms: int) -> "Phrases":
        """The kernel passes over terms that came later."""
        return self

    def find(self, tokens: TokenBatch, ancestors: Ragged, names: Sparse) -> Matches:
        """Return all labels' matches. `ancestors` and `names` have a row for each label."""
        return self._matches(kernel.Matcher(tokens, self, ancestors, names).find(False, -1))

    def occurrences(
        self, tokens: TokenBatch, ancestors: Ragged, names: Sparse, label: int = -1
    ) -> Matches:
        """Return the matches of one `label`, or of all, with an entry for each occurrence."""
        return self._matches(kernel.Matcher(tokens, self, ancestors, names).find(True, label))

    def _matches(self, rows: np.ndarray) -> Matches:
        columns = np.ascontiguousarray(rows.T, np.int64)
        text, phrase, start, length, grade, arrangement, context, negated, permille, repeats = (
            columns
        )
        wording = permille / 1000
        is_loose = (arrangement > kernel.INVERTED) | (grade == kernel.RELATED)
        return Matches(
            text=text,
            phrase=phrase,
            start=start,
            length=length,
            repeats=repeats,
            exactness=(grade == kernel.EXACT).astype(int) + (grade <= kernel.LIKELY),
            inside=(context == kernel.IN_NARROWER) | (context == kernel.IN_OTHER),
            doubtful=is_loose | (context == kernel.DOUBTFUL) | (negated > 0),
            negated=negated > 0,
            wording=wording,
            score=wording * np.take(self.scores.by_context, context),
        )

    @cached_property
    def related_terms(self) -> Ragged:
        keys = self.related[:, 0].astype(np.int64) * self.term_count + self.related[:, 1]
        return Ragged.from_keys(keys, self.term_count, self.term_count)

    @cached_property
    def anchors(self) -> Anchors:
        terms, starts = self.terms.values, self.terms.offsets[:-1]
        if not len(self):
            nothing = np.empty(0, np.int32)
            return Anchors(Ragged(np.zeros(self.term_count + 1), nothing), nothing, nothing)

        # The least of a phrase's keys has its rarest entry in the low bits.
        never = np.iinfo(np.int32).max
        is_linking = self.entry_roles & kernel.LINKING > 0
        uses = np.where(is_linking, never - 1, np.bincount(terms)[terms])
        keys = uses << 32 | np.arange(len(terms))
        rarest = np.minimum.reduceat(keys, starts) & 0xFFFFFFFF
        keys[rarest] = never << 32
        second = np.minimum.reduceat(keys, starts)
        partners = np.where(second >> 32 < never - 1, second & 0xFFFFFFFF, rarest)

        has_stop = np.add.reduceat(self.entry_roles & kernel.STOPPED > 0, starts) > 0
        partners[has_stop] = rarest[has_stop]  # its other words may count for another sentence

        by_term = Ragged(np.arange(len(self) + 1), terms[rarest]).transposed(self.term_count)
        places = (rarest - starts).astype(np.int32)
        return Anchors(by_term, places, terms[partners][by_term.values])


def _roles_in_place(roles: np.ndarray, flags: np.ndarray, phrases: Ragged) -> np.ndarray:
    """Return the roles that words have where they stand. The A of "Vitamin A" is no article."""
    places = np.arange(len(roles)) - phrases.offsets[phrases.row_indices()]
    is_last = places + 1 == phrases.lengths[phrases.row_indices()]
    is_letter = (roles & kernel.CODE > 0) & (flags & WITH_CAPITAL > 0) & (places > 0)
    is_link = (roles & kernel.LINKING > 0) & ~is_letter & ~is_last
    link_roles = kernel.LINKING | kernel.ARTICLE | kernel.CONJUNCTION
    roles = np.where(is_link, roles & ~np.uint8(kernel.CODE), roles & ~np.uint8(link_roles))
    is_punctuated = flags & (AFTER_PAUSE | AFTER_STOP) > 0
    is_stopped = flags & AFTER_STOP > 0
    return (roles | kernel.PUNCTUATED * is_punctuated | kernel.STOPPED * is_stopped).astype(
        np.uint8
    )
