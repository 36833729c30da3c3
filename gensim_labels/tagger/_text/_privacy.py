"""Keep the words of training documents from being read in a term index."""

from dataclasses import replace

import numpy as np

from gensim_labels._ext.tagger_words import ACRONYM, STEM, VARIANT
from gensim_labels.tagger._text._terms import TermIndex


def concealed(terms: TermIndex, is_secret: np.ndarray) -> TermIndex:
    """Return an index that reads texts just as `terms` does, without the secret words' letters.

    A secret word with a term becomes a digest, and so does a term that only such words have. The
    other secret words are emptied, as an unknown word is read in the same way.
    """
    has_term = terms.word_terms[:, STEM] >= 0
    unneeded = np.flatnonzero(is_secret & ~has_term)
    word_terms = np.array(terms.word_terms)
    word_terms[unneeded] = -1
    word_counts = np.array(terms.word_counts)
    word_counts[unneeded] = 0
    return replace(
        terms,
        words=terms.words.concealed(is_secret & has_term).emptied(unneeded),
        word_counts=word_counts,
        word_terms=word_terms,
        terms=terms.terms.concealed(~_terms_of(terms, ~is_secret)),
    )


def shuffled(terms: TermIndex) -> tuple[TermIndex, np.ndarray]:
    """Drop the words without a term, and sort the others by their hash. Return their new numbers.

    In the order of their first use, the words would spell out the first documents.
    """
    first = terms.first_content_word
    content = first + np.flatnonzero(terms.word_terms[first:, STEM] >= 0)
    content = content[np.argsort(terms.words.take(content).hashes())]
    rows = np.append(np.arange(first), content)
    numbers = np.full(len(terms.words), -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    reordered = replace(
        terms,
        words=terms.words.take(rows),
        word_counts=terms.word_counts[rows],
        word_terms=terms.word_terms[rows],
    )
    return reordered, numbers


def erased(terms: TermIndex, is_erased: np.ndarray) -> TermIndex:
    """Remove words, and the terms that no word still in use has. Not even a digest stays."""
    in_use = ~is_erased & (terms.word_counts > 0)
    is_gone = _terms_of(terms, is_erased) & ~_terms_of(terms, in_use)
    is_gone = np.append(is_gone, False)  # the last place is for -1, "no term"
    word_terms = np.where(is_gone[terms.word_terms], np.int32(-1), terms.word_terms)
    lost_its_term = is_gone[terms.word_terms[:, STEM]]
    words = np.flatnonzero(is_erased | lost_its_term)
    word_terms[words] = -1
    gone = np.flatnonzero(is_gone)
    return replace(
        terms,
        words=terms.words.emptied(words),
        word_terms=word_terms,
        terms=terms.terms.obliterated(gone),
    )


def _terms_of(terms: TermIndex, words: np.ndarray) -> np.ndarray:
    """Mark the terms that spell one of the marked `words` (words,), or its stem."""
    marked = np.zeros(len(terms) + 1, bool)  # the last place is for -1, "no term"
    marked[terms.word_terms[words][:, [STEM, VARIANT, ACRONYM]]] = True
    return marked[:-1]
