"""Part what a Tagger saves into a model that may be shared, and its private examples."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._storage.fields import State, to_state
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._data._documents import DocumentLog
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import SavedState, TaggerState
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._privacy import concealed, shuffled
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import TermIndex


@dataclass(frozen=True)
class Examples:
    """All that a `shareable` state lacks, and that its owner's model has.

    Attributes
    ----------
    terms : TermIndex
        The model's, in which the kept documents' rare words can be read.
    phrase_words : ndarray or None
        The words of the `LegacyPhrases`, as `terms` numbers them.
    words, title_lengths
        Those of the kept documents.
    sources : dict
        By name, the states of those that hold more than they share.
    unknown_labels : dict
        Of the last corpus. They may be ids that were given as tags.
    """

    log: DocumentLog
    terms: TermIndex
    phrase_words: np.ndarray | None
    words: Ragged
    title_lengths: np.ndarray
    sources: State
    unknown_labels: dict[str, int]
    word_start: WordStart | None

    @classmethod
    def of(
        cls, state: TaggerState, unknown_labels: dict[str, int], word_start: WordStart | None
    ) -> "Examples":
        evidence = state.evidence
        terms, documents = evidence.terms, evidence.documents
        # A document that is not kept must not leave its words behind.
        is_needed = documents.words.counts(len(terms.words)) > 0
        if word_start is not None:
            pretrained = terms.words.find(StringTable.of(word_start.words))
            is_needed[pretrained[pretrained >= 0]] = True
        private = (x for x in evidence.sources.values() if x.shareable() is not x)
        return cls(
            log=evidence.log,
            terms=concealed(terms, terms.is_rare() & ~is_needed),
            phrase_words=_phrase_words(evidence.lexicon),
            words=documents.words,
            title_lengths=documents.title_lengths,
            sources={source.name: to_state(source) for source in private},
            unknown_labels=unknown_labels,
            word_start=word_start,
        )

    def restored_to(self, saved: SavedState) -> SavedState:
        """Undo `shareable`."""
        return replace(
            saved,
            log=self.log,
            terms=self.terms,
            lexicon=_with_phrase_words(saved.lexicon, self.phrase_words),
            documents=replace(saved.documents, words=self.words, title_lengths=self.title_lengths),
            sources=saved.sources | self.sources,
        )


def shareable(state: TaggerState) -> SavedState:
    """Return a state that gives the same scores, without any text, id or readable rare word."""
    evidence = state.evidence
    terms, numbers = shuffled(concealed(evidence.terms, evidence.terms.is_rare()))
    words = _phrase_words(evidence.lexicon)
    renumbered = (
        None if words is None else np.where(words >= 0, numbers[np.maximum(words, 0)], words)
    )
    evidence = replace(
        evidence,
        log=evidence.log.without_ids(),
        terms=terms,
        lexicon=_with_phrase_words(evidence.lexicon, renumbered),
        documents=evidence.documents.without_text(),
        sources={name: source.shareable() for name, source in evidence.sources.items()},
    )
    return SavedState.of(replace(state, evidence=evidence))


def _phrase_words(lexicon: Lexicon) -> np.ndarray | None:
    return None if lexicon.legacy_phrases is None else lexicon.legacy_phrases.words


def _with_phrase_words(lexicon: Lexicon, words: np.ndarray | None) -> Lexicon:
    if lexicon.legacy_phrases is None or words is None:
        return lexicon
    return replace(lexicon, legacy_phrases=replace(lexicon.legacy_phrases, words=words))
