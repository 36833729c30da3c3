"""Weigh rows of token numbers by TF-IDF."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from gensim_labels._ext import search as kernels
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map


def tfidf(
    texts: Ragged,
    idf: np.ndarray,
    *,
    word_terms: np.ndarray | None = None,
    term_weights: Sequence[float] = (1.0,),
    title_lengths: np.ndarray | None = None,
    title_weight: float = 1.0,
) -> Sparse:
    """Return each text's weights, (1 + log count) · IDF, scaled to length 1: (texts, terms).

    Parameters
    ----------
    texts : Ragged
        Each token's term, or with `word_terms` its row there. Negative numbers are skipped.
    idf : (terms,) float32
        A term whose IDF is 0 is left out.
    word_terms : (words, k) int32, optional
        The terms that each word counts for, or -1. Its j-th counts `term_weights[j]` times.
    title_lengths : (texts,) int32, optional
        So many of each text's first tokens count `title_weight` times.
    """
    if title_lengths is None:
        title_lengths = np.zeros(len(texts), np.int32)
    weights = np.asarray(term_weights, np.float32)
    offsets, terms, values = kernels.tfidf(
        texts, idf, word_terms, weights, title_lengths, title_weight
    )
    return Sparse(offsets, terms, values, len(idf))


def fitted_tfidf(
    texts: Iterable[Iterable[Hashable]],
    *,
    counted: int | None = None,
    title_lengths: np.ndarray | None = None,
    title_weight: float = 1.0,
) -> Sparse:
    """Number the terms of these texts, fit the IDF, and return `tfidf` of the same texts.

    Only the first `counted` texts count towards the IDF, or by default all.
    """
    numbers = numbering()
    terms = Ragged.from_lists(map(numbers.__getitem__, text) for text in texts)
    sample = terms if counted is None else terms.take(np.arange(counted))
    width = len(numbers) + 1  # a matrix needs a column, even if there is no term
    idf = inverse_document_frequencies(document_frequencies(sample, width), len(sample))
    return tfidf(terms, idf, title_lengths=title_lengths, title_weight=title_weight)


def document_frequencies(
    texts: Ragged, terms: int, *, word_terms: np.ndarray | None = None, workers: int = 1
) -> np.ndarray:
    """Count the texts in which each term occurs, of shape (terms,). The rest is as in `tfidf`."""
    idf = np.ones(terms, np.float32)
    weights = [1.0] * (1 if word_terms is None else word_terms.shape[1])

    def count(rows: np.ndarray) -> np.ndarray:
        found = tfidf(texts.take(rows), idf, word_terms=word_terms, term_weights=weights)
        return found.counts(terms)

    return sum(thread_map(count, row_blocks(len(texts)), workers), np.zeros(terms, np.int64))


def inverse_document_frequencies(frequencies: np.ndarray, documents: float) -> np.ndarray:
    """Return the smoothed IDF of `frequencies` (terms,). It is above 0 for every term."""
    return (np.log((documents + 1) / (frequencies + 1)) + 0.1).astype(np.float32)
