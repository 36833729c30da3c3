"""Search sparse and dense vectors in the same way, without a matrix of all pairs."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.sparse import Sparse

# A term in more rows than this finds no neighbours, which keeps a search linear in the rows.
LONGEST_POSTINGS = 3000

Matrix = Any  # a float32 ndarray or CSR array, with a row for each label or document


class SparseSpace:
    """Rows of positive weights, such as TF-IDF."""

    def __init__(self, vectors: sp.csr_array) -> None:
        self.vectors = vectors
        self._rows = Sparse.from_scipy(vectors)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.sqrt(self.vectors.multiply(self.vectors).sum(axis=1))

    def nearest(self, queries: sp.csr_array, topn: int) -> Sparse:
        """Give each query's rows with the largest positive dot products, in no order."""
        found = Sparse.from_scipy(queries).product_top(self._rare_postings, topn)
        return found.with_weights(self.dots(queries, found))

    def dots(self, queries: sp.csr_array, at: Ragged) -> np.ndarray:
        """Give each query's dot products with the rows that `at` lists for it."""
        asked = Sparse.from_scipy(queries)
        # Walk the rows or the postings, whichever is shorter: sums over a branch are long rows.
        by_rows = self._row_sizes[at.values].sum()
        if by_rows <= self._posting_sizes[asked.columns].sum():
            return asked.dots_at(self._rows, at)
        return asked.product_at(self._postings, at)

    @cached_property
    def _row_sizes(self) -> np.ndarray:
        return self._rows.lengths

    @cached_property
    def _posting_sizes(self) -> np.ndarray:
        return self._rows.counts(self._rows.width)

    @cached_property
    def _postings(self) -> Sparse:
        return self._rows.transpose()

    @cached_property
    def _rare_postings(self) -> Sparse:
        is_rare = self._posting_sizes <= LONGEST_POSTINGS
        return self._rows.where(is_rare[self._rows.columns]).transpose()


class DenseSpace:
    """Rows of a model's or an encoder's vectors. A row of zeros stands for no vector."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors = np.ascontiguousarray(vectors, np.float32)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(self.vectors, axis=1)

    def nearest(self, queries: np.ndarray, topn: int) -> Sparse:
        present = np.flatnonzero(self.lengths)
        if not len(present):
            return Sparse.empty(len(queries), len(self.vectors))
        found = Quantized.queries(queries).top(self._quantized, topn)
        found = Sparse(found.offsets, present[found.columns], found.weights, len(self.vectors))
        return found.where(found.weights > 0)

    def dots(self, queries: np.ndarray, at: Ragged) -> np.ndarray:
        asking, dots = at.row_indices(), np.empty(len(at.values), np.float32)
        for block in blocks(len(dots), 2048):
            pairs = queries[asking[block]], self.vectors[at.values[block]]
            dots[block] = np.einsum("ij,ij->i", *pairs)
        return dots

    @cached_property
    def _quantized(self) -> Quantized:
        return Quantized.of(self.vectors[self.lengths > 0])


Space = SparseSpace | DenseSpace


def space_of(vectors: Matrix) -> Space:
    return SparseSpace(sp.csr_array(vectors)) if sp.issparse(vectors) else DenseSpace(vectors)


def scaled_rows(vectors: Matrix, factors: np.ndarray) -> Matrix:
    """Multiply each row by its factor. False empties a row."""
    return sp.diags_array(factors.astype(np.float32)) @ vectors


def one_each(values: np.ndarray) -> Ragged:
    """Give rows of one entry each, to ask a space about single pairs."""
    return Ragged(np.arange(len(values) + 1), values)


def row_maxima(rows: Ragged, values: np.ndarray) -> np.ndarray:
    """Give the largest of `values` (entries,) in each row, or 0 in an empty one."""
    return Sparse(rows.offsets, rows.values, values, 0).row_maxima()


def ranks_in_rows(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rank `scores` (entries,) from 0 within each of the rising `rows` (entries,), best first."""
    ranks = np.empty(len(rows), np.int64)
    ranks[np.lexsort((-scores, rows))] = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return ranks


def entries_at(matrix: Sparse, at: Ragged) -> np.ndarray:
    """Give the entries of `matrix` that `at` lists for each row, with 0 for an absent one."""
    places = np.arange(matrix.width + 1)
    identity = Sparse.ones(Ragged(places, places[:-1]), matrix.width)
    return matrix.product_at(identity, at)


def row_sums(rows: Ragged, values: np.ndarray) -> np.ndarray:
    """Sum `values` (entries,) over each row."""
    return np.bincount(rows.row_indices(), values, len(rows))


def one_of_each(lists: Ragged, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw an entry from each of these rows, of which none is empty."""
    return lists.values[rng.integers(lists.offsets[rows], lists.offsets[rows + 1])]
