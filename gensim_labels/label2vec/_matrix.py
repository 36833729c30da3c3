"""Eq. 1's summed pair weights, from counts, a hierarchy and a caller's own pairs."""

import numpy as np
import scipy.sparse as sp

from gensim_labels.label2vec._counts import UNIT, square_matrix
from gensim_labels.label2vec._data import Totals
from gensim_labels.label2vec._linalg import row_map


class PairMatrix:
    """The label × target matrix of Eq. 1, given out a few rows at a time to spare memory.

    Attributes
    ----------
    sizes : ndarray of shape (labels,)
        The targets of each row. Spellings of one label, and ancestors that co-occur, count twice.
    """

    def __init__(self, data: Totals, hierarchy_weight: float) -> None:
        index = data.taxonomy.index
        upper = data.counts._pairs
        lower = square_matrix(_as_weights(upper.data), upper.indices, upper.indptr).T.tocsr()
        self._triangles = upper, lower
        self._row_of_spelling = data.rows
        self._spellings = row_map(data.rows, len(index), np.float32)

        totals = data.by_row(data.counts._shares / UNIT) * hierarchy_weight
        per_ancestor = (totals / np.maximum(index.ancestors.lengths, 1)).astype(np.float32)
        ancestors = sp.diags_array(per_ancestor) @ index.ancestors.to_csr(len(index))
        self._directed = sp.csr_array(ancestors)
        if data.pair_sums:
            self._directed += data.pair_sums.weights.to_scipy()

        partners = np.diff(upper.indptr) + np.diff(lower.indptr)
        self.sizes = data.by_row(partners) + np.diff(self._directed.indptr)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> sp.csc_array:
        """Return some rows, of shape (rows, labels), with target `t` in the column `columns[t]`."""
        spellings = self._spellings[rows]
        row_indices = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(spellings.indptr))
        directed = self._directed[rows].tocoo()
        parts = [(directed.data, directed.row, directed.col)]
        for triangle in self._triangles:
            part = triangle[spellings.indices].tocoo()
            targets = self._row_of_spelling[part.col]
            parts.append((_as_weights(part.data), row_indices[part.row], targets))
        weights, labels, targets = map(np.concatenate, zip(*parts, strict=True))
        kept = (targets >= 0) & (targets != rows[labels]) & (weights > 0)
        entries = weights[kept], (labels[kept], columns[targets[kept]])
        return sp.csc_array(entries, shape=(len(rows), len(columns)))


def _as_weights(values: np.ndarray) -> np.ndarray:
    return values if values.dtype == np.float32 else np.divide(values, UNIT, dtype=np.float32)
