"""The labels' own words, as terms and as phrases to look for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gensim_labels._ext.tagger_words import STEM
from gensim_labels._utils.fingerprints import fingerprints, mixed, set_fingerprints
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import CompactSparse, Sparse, unit_sparse
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._legacy._phrases import LegacyPhrases
from gensim_labels.tagger._text._matcher._matches import Matches
from gensim_labels.tagger._text._matcher._phrases import Phrases
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokenizer import Tokenizer
from gensim_labels.tagger._text._tokens import TokenBatch
from gensim_labels.taxonomy import LabelIndex

MIN_MENTION_SCORE = 0.5


@dataclass(frozen=True)
class Lexicon:
    """The labels' text as terms. The joint space and the lexical evidence both read it.

    Attributes
    ----------
    phrases, legacy_phrases
        The names to look for. A model of format 1 or 2 has the second, and all others the first.
    names, descriptions : (labels, terms)
        TF-IDF weights.
    name_terms : Sparse (spellings, terms)
        Each term's share of a spelling's IDF. Label `i` has the rows `name_starts[i]` to
        `name_starts[i + 1]`.
    """

    phrases: Phrases | None
    legacy_phrases: LegacyPhrases | None
    names: Sparse
    descriptions: CompactSparse
    name_terms: Sparse
    name_starts: np.ndarray

    @classmethod
    def build(
        cls,
        text: LabelWords,
        terms: TermIndex,
        settings: ScoringConstants,
        earlier: "Lexicon | None" = None,
    ) -> "Lexicon":
        """Index some labels' text. They may be meant to join an `earlier` lexicon."""
        description_rows = text.starts[1:] - 1
        is_spelling = text.strings.lengths > 0
        is_spelling[description_rows] = False
        tokens = terms.batch(text.strings)
        stems = Ragged(tokens.words.offsets, tokens.terms[:, STEM])
        # The present matcher grades the very words, so names with the same stems all count.
        is_legacy = terms.tokenizer.version < Tokenizer.version
        spelled = stems if is_legacy else tokens.words
        in_order = fingerprints(spelled, mixed(np.arange(spelled.values.max(initial=0) + 1)))
        phrase_rows = _distinct(in_order, text.labels, is_spelling)
        unordered_rows = _distinct(set_fingerprints(stems), text.labels, is_spelling)
        name_starts = np.searchsorted(unordered_rows, text.starts)
        distinct = text.strings.take(unordered_rows)
        preferred = terms.tfidf(text.names).to_scipy()
        all_names = terms.tfidf(Ragged(distinct.offsets[name_starts], distinct.values)).to_scipy()
        phrases, legacy_phrases = None, None
        if is_legacy:
            legacy_phrases = LegacyPhrases.build(text, tokens, phrase_rows, terms)
        else:
            words = earlier.phrases.words if earlier and earlier.phrases is not None else None
            phrases = Phrases.build(text, tokens, phrase_rows, terms, settings.match_scores, words)
        return cls(
            phrases=phrases,
            legacy_phrases=legacy_phrases,
            names=Sparse.from_scipy(unit_sparse(preferred + settings.synonym_weight * all_names)),
            descriptions=CompactSparse.of(terms.tfidf(text.strings.take(description_rows))),
            name_terms=_idf_shares(stems.take(unordered_rows), terms.idf),
            name_starts=name_starts,
        )

    @property
    def matcher(self) -> Phrases | LegacyPhrases:
        matcher = self.legacy_phrases if self.phrases is None else self.phrases
        assert matcher is not None
        return matcher

    def find(self, tokens: TokenBatch, index: LabelIndex) -> Matches:
        """Return all matches, the doubtful ones too."""
        return self.matcher.find(tokens, index.ancestors, self.names)

    def occurrences(self, tokens: TokenBatch, index: LabelIndex, label: int = -1) -> Matches:
        """Return every mention of one `label`, or of all."""
        found = self.matcher.occurrences(tokens, index.ancestors, self.names, label)
        return found.where(found.score >= MIN_MENTION_SCORE)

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
        mine = replace(self.matcher, labels=rows[self.matcher.labels].astype(np.int32))
        theirs: Any = replace(
            other.matcher, labels=other_rows[other.matcher.labels].astype(np.int32)
        )
        descriptions = both(self.descriptions.expanded(), other.descriptions.expanded(), order)
        return replace(
            self._with_matcher(mine.joined(theirs)),
            names=both(self.names, other.names, order),
            descriptions=CompactSparse.of(descriptions),
            name_terms=both(self.name_terms, other.name_terms, spellings.values),
            name_starts=spellings.offsets,
        )

    def resized(self, terms: int) -> "Lexicon":
        """Make room for terms that no label has."""
        return replace(
            self._with_matcher(self.matcher.resized(terms)),
            names=self.names.resized(width=terms),
            descriptions=self.descriptions.resized(width=terms),
            name_terms=self.name_terms.resized(width=terms),
        )

    def _with_matcher(self, matcher: Phrases | LegacyPhrases) -> "Lexicon":
        if isinstance(matcher, Phrases):
            return replace(self, phrases=matcher)
        return replace(self, legacy_phrases=matcher)


def spans_of(matches: Matches, token_spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where one text's matches start and end, given its tokens' spans (tokens, 2)."""
    return token_spans[matches.start, 0], token_spans[matches.start + matches.length - 1, 1]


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
