"""One interface to sparse and dense vectors, so that a feature is written once for both.

The searches are those of `_utils`: `Sparse.product_top` and `Quantized.top`.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._rows import one_each

Matrix = Any  # a float32 ndarray or CSR array, with a row for each label or document


class Vectors:
    """The rows of `matrix`, which can be searched by dot product."""

    matrix: Matrix

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.sqrt((self.matrix * self.matrix).sum(axis=1))

    def nearest(self, queries: Matrix, topn: int) -> Sparse:
        """Return each query's largest positive dot products with the rows, in no order."""
        raise NotImplementedError

    def dots(self, queries: Matrix, at: Ragged) -> np.ndarray:
        """Return each query's dot products with the rows that `at` lists for it."""
        raise NotImplementedError

    def neighbours(self, rows: np.ndarray, topn: int) -> Sparse:
        """Search with some of these vectors, and leave each out of its own result."""
        found = self.nearest(self.matrix[rows], topn + 1)
        return found.where(found.columns != rows[found.row_indices()])

    def pair_dots(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the dot product of each of `rows` with the one of `others` in the same place."""
        return self.dots(self.matrix[rows], one_each(others))


class SparseVectors(Vectors):
    """Rows of positive weights, such as TF-IDF."""

    def __init__(self, matrix: sp.sparray) -> None:
        self.matrix = sp.csr_array(matrix)
        self._rows = Sparse.from_scipy(matrix)

    def nearest(self, queries: sp.csr_array, topn: int) -> Sparse:
        return Sparse.from_scipy(queries).product_top(self._inverted_index, topn)

    def dots(self, queries: sp.csr_array, at: Ragged) -> np.ndarray:
        return Sparse.from_scipy(queries).dots_at(self._rows, at)

    @cached_property
    def _inverted_index(self) -> Sparse:
        return self._rows.transpose()


class DenseVectors(Vectors):
    """A model's or an encoder's vectors. A row of zeros stands for no vector."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = np.ascontiguousarray(matrix, np.float32)

    def nearest(self, queries: np.ndarray, topn: int) -> Sparse:
        present = np.flatnonzero(self.lengths)
        if not len(present):
            return Sparse.empty(len(queries), len(self.matrix))
        found = Quantized.queries(queries).top(self._quantized, topn)
        found = found.renumbered(present, len(self.matrix))
        return found.where(found.weights > 0)

    def dots(self, queries: np.ndarray, at: Ragged) -> np.ndarray:
        # Not quantised: the features subtract a label's own part from these, which must cancel.
        query_rows = at.row_indices()
        dots = np.empty(len(at.values), np.float32)
        for block in blocks(len(dots), 2048):
            pairs = queries[query_rows[block]], self.matrix[at.values[block]]
            dots[block] = np.einsum("ij,ij->i", *pairs)
        return dots

    @cached_property
    def _quantized(self) -> Quantized:
        return Quantized.of(self.matrix[self.lengths > 0])


def as_vectors(matrix: Matrix) -> Vectors:
    return SparseVectors(matrix) if sp.issparse(matrix) else DenseVectors(matrix)


def scaled_rows(matrix: Matrix, factors: np.ndarray) -> Matrix:
    """Multiply each row by its factor. False empties a row."""
    return sp.diags_array(factors.astype(np.float32)) @ matrix


def centred(vectors: np.ndarray) -> np.ndarray:
    """Subtract the direction that all `vectors` (n, size) share, and return unit rows.

    Rows of zeros stay. The mean is shrunk, as that of a few rows is mostly their own.
    """
    vectors = unit_rows(np.asarray(vectors, np.float32))
    is_present = np.count_nonzero(vectors, axis=1) > 0
    mean = vectors.sum(axis=0) / np.float32(is_present.sum() + 10)
    return unit_rows(vectors - mean) * is_present[:, None]
