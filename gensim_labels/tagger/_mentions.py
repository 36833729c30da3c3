"""List the places where a text names the vocabulary's concepts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._evidence._protocol import cached
from gensim_labels.tagger._settings import ScoringConstants, TermConstants
from gensim_labels.tagger._text import _stemming
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._lexicon import Lexicon, spans_of
from gensim_labels.tagger._text._terms import TermIndex


class Mention(NamedTuple):
    """A label's name, as a text writes it.

    Attributes
    ----------
    label : str
        The label's id.
    phrase : str
        The words as they stand in the text.
    start, end : int
        Their place: `text[start:end]`. For a `Document` they count in its `full_text`.
    score : float
        How sure it is that these words name the label, from 0.5 to 1.
    negated : bool
        Whether the text denies it, as in "no fever".

    Examples
    --------
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> [mention] = Tagger(taxonomy=Taxonomy([Label("Women")])).mentions("The first woman to vote")
    >>> mention.label, mention.phrase, mention.start
    ('Women', 'woman', 10)
    """

    label: str
    phrase: str
    start: int
    end: int
    score: float
    negated: bool


def mentions(evidence: Evidence, document: Document, rows: np.ndarray | None) -> list[Mention]:
    """Return the mentions of the labels in these `rows`, or of all, in the order of the text."""
    terms, lexicon = _terms_and_lexicon(evidence)
    tokens, token_spans = terms.read_with_spans(document)
    found = lexicon.occurrences(tokens, evidence.index)
    labels = lexicon.matcher.labels[found.phrase]
    if rows is not None:
        is_wanted = np.isin(labels, rows)
        found, labels = found.where(is_wanted), labels[is_wanted]
    starts, ends = spans_of(found, token_spans)
    order = np.lexsort((labels, -found.score, -ends, starts))

    text, ids = document.full_text, evidence.index.ids
    columns: Sequence[np.ndarray] = labels, starts, ends, found.score.round(3), found.negated
    return [
        Mention(ids[label], text[start:end], start, end, score, negated)
        for label, start, end, score, negated in zip(
            *(x[order].tolist() for x in columns), strict=True
        )
    ]


@cached
def _terms_and_lexicon(evidence: Evidence) -> tuple[TermIndex, Lexicon]:
    """A model of format 1 or 2 scores by its own matcher, so its labels are read again for this."""
    if evidence.lexicon.legacy_phrases is None:
        return evidence.terms, evidence.lexicon
    terms = TermIndex.empty(TermConstants(evidence.terms.settings.language, _stemming.version()))
    text, terms = LabelWords.read(evidence.index.labels, {}, terms)
    terms = terms.with_terms(Ragged.from_lists([]), text.by_label, 1, text.acronyms)
    return terms, Lexicon.build(text, terms, ScoringConstants())
