"""Tagger's two kinds of matrix, and the searches over them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_search as search
from gensim_labels._ext import tagger_space
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, Spool, blocks, offsets_of


def owners(offsets: np.ndarray) -> np.ndarray:
    """Give the row of each entry."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def floats(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


@dataclass
class Sparse:
    """A CSR matrix in the kernels' types, which SciPy would narrow or widen as it sees fit."""

    offsets: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    width: int

    def __post_init__(self) -> None:
        self.offsets = np.ascontiguousarray(self.offsets, np.int64)
        self.columns = np.ascontiguousarray(self.columns, np.int32)
        self.weights = np.ascontiguousarray(self.weights, np.float32)

    @classmethod
    def of(cls, matrix: sp.sparray) -> "Sparse":
        rows = sp.csr_array(matrix)
        return cls(rows.indptr, rows.indices, rows.data, int(rows.shape[1]))

    @classmethod
    def ones(cls, rows: Ragged, width: int) -> "Sparse":
        return cls(rows.offsets, rows.values, np.ones(len(rows.values), np.float32), width)

    @classmethod
    def empty(cls, rows: int, width: int) -> "Sparse":
        return cls(np.zeros(rows + 1), np.empty(0), np.empty(0), width)

    @classmethod
    def found(cls, ids: np.ndarray, weights: np.ndarray, width: int) -> "Sparse":
        """Pack a search's result, in which -1 marks an unfilled place."""
        filled = ids >= 0
        return cls(offsets_of(filled.sum(axis=1)), ids[filled], weights[filled], width)

    @classmethod
    def stacked(cls, parts: Iterable["Sparse"], width: int) -> "Sparse":
        """Join blocks of rows, on disk when they are many."""
        columns, weights, lengths = Spool("i"), Spool("f"), [np.empty(0, np.int64)]
        for part in parts:
            columns.extend(part.columns)
            weights.extend(part.weights)
            lengths.append(np.diff(part.offsets))
        return cls(offsets_of(np.concatenate(lengths)), columns.finish(), weights.finish(), width)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.offsets, self.columns, self.weights

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.columns[span], self.weights[span]

    def csr(self) -> sp.csr_array:
        """Copy to SciPy, which may sort the entries in place."""
        narrow = np.int32 if self.offsets[-1] < 2**31 else np.int64
        parts = self.weights, self.columns, self.offsets.astype(narrow)
        return sp.csr_array(parts, shape=(len(self), self.width), copy=True)

    def take(self, rows: np.ndarray) -> "Sparse":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_of(lengths)
        places = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Sparse(offsets, self.columns[places], self.weights[places], self.width)

    def where(self, keep: np.ndarray) -> "Sparse":
        """Keep the marked entries."""
        kept = np.flatnonzero(keep)
        offsets = np.searchsorted(kept, self.offsets)
        return Sparse(offsets, self.columns[kept], self.weights[kept], self.width)

    def largest(self, count: int) -> "Sparse":
        """Keep each row's `count` entries of the greatest magnitude."""
        keep = np.ones(len(self.columns), bool)
        for row in np.flatnonzero(np.diff(self.offsets) > count).tolist():
            sizes = np.abs(self.row(row)[1])
            keep[self.offsets[row] + np.argpartition(sizes, -count)[:-count]] = False
        return self.where(keep)

    def transposed(self) -> "Sparse":
        return Sparse.of(self.csr().T)

    def grown(self, rows: int) -> "Sparse":
        """Add empty rows."""
        offsets = np.pad(self.offsets, (0, rows - len(self)), mode="edge")
        return Sparse(offsets, self.columns, self.weights, self.width)

    def product_top(self, lists: "Sparse", topn: int) -> "Sparse":
        """Give the largest entries in each row of `self @ lists`."""
        best = search.product_top(*self.arrays, *lists.arrays, lists.width, topn)
        return Sparse.found(*best, lists.width)

    def product_at(self, lists: "Sparse", at: Ragged, *, largest: bool = False) -> np.ndarray:
        """Give some entries of `self @ lists`, or their largest single product."""
        out = floats(len(at.values))
        search.product_at(
            *self.arrays, *lists.arrays, lists.width, at.offsets, at.values, largest, out
        )
        return out

    def dots_at(self, rows: "Sparse", at: Ragged) -> np.ndarray:
        """Give some entries of `self @ rows.T`."""
        out = floats(len(at.values))
        search.sparse_at(*self.arrays, *rows.arrays, self.width, at.offsets, at.values, out)
        return out

    def relatives_at(self, parents: Ragged, at: Ragged) -> np.ndarray:
        """From values by label, give some labels' best parent, children's sum and siblings' sum."""
        out = floats(3, len(at.values))
        search.relatives_at(
            *self.arrays, parents.offsets, parents.values, at.offsets, at.values, out
        )
        return out


def unit_sparse(matrix: sp.sparray) -> sp.csr_array:
    """Scale each row to length 1."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sp.csr_array(sp.diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix, dtype=np.float32)


@dataclass
class Quantized:
    """Dense rows as small integers times a scale per row.

    That is a quarter of the size, twice as fast to search, and exact whatever the batch.
    """

    codes: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Quantized":
        return cls._rounded(vectors, 127, np.int8)

    @classmethod
    def queries(cls, vectors: np.ndarray) -> "Quantized":
        """Round finely. With 4,096 dimensions a dot product still fits in 32 bits."""
        return cls._rounded(vectors, 2047, np.int16)

    @classmethod
    def _rounded(cls, vectors: np.ndarray, top: int, dtype: type) -> "Quantized":
        result = cls(np.empty(vectors.shape, dtype), floats(len(vectors)))
        for block in blocks(len(vectors), 1024):
            scales = result.scales[block] = np.abs(vectors[block]).max(axis=1) / top
            result.codes[block] = np.rint(vectors[block] / np.maximum(scales, 1e-30)[:, None])
        return result

    @classmethod
    def stacked(cls, parts: Iterable["Quantized"]) -> "Quantized":
        codes, scales = zip(*((part.codes, part.scales) for part in parts), strict=True)
        return cls(np.concatenate(codes), np.concatenate(scales))

    def __len__(self) -> int:
        return len(self.scales)

    def take(self, rows: np.ndarray | slice) -> "Quantized":
        return Quantized(self.codes[rows], self.scales[rows])

    def vectors(self) -> np.ndarray:
        return self.codes * self.scales[:, None]

    @cached_property
    def unit(self) -> "Quantized":
        """The same rows, scaled to length 1."""
        squares = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.int32)
        return Quantized(self.codes, (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32))

    def unit_sums(self, weights: Sparse) -> np.ndarray:
        """Give the rows of `weights @ self`, scaled to length 1."""
        vectors = floats(len(weights), self.codes.shape[1])
        tagger_space.embed_quantized(*weights.arrays, self.codes, self.scales, vectors)
        return vectors

    @cached_property
    def _sums(self) -> np.ndarray:
        return self.codes.sum(axis=1, dtype=np.int32)

    def top(self, rows: "Quantized", topn: int, bias: np.ndarray | None = None) -> Sparse:
        """Give the rows with the largest dot product plus bias, for each of these queries.

        The search rounds queries to 4 bits, which moves a cosine by about 0.01 and so can swap
        rows at the end of the list. The scores given are exact.
        """
        bias = floats(len(rows)) if bias is None else bias
        squares = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.int64)
        steps = 0.35 * np.sqrt(np.maximum(squares, 1) / self.codes.shape[1])
        rough = np.clip(np.rint(self.codes / steps[:, None]) + 8, 0, 15).astype(np.uint8)
        steps = (steps * self.scales).astype(np.float32)
        topn = min(topn, len(rows))
        found = search.rough_top(rough, steps, rows.codes, rows.scales, rows._sums, bias, topn)
        at = Ragged(np.arange(len(self) + 1) * topn, found.ravel())
        return Sparse(at.offsets, at.values, self.dots_at(rows, at) + bias[at.values], len(rows))

    def dots_at(self, rows: "Quantized", at: Ragged) -> np.ndarray:
        out = floats(len(at.values))
        search.dense_at(
            self.codes, self.scales, rows.codes, rows.scales, at.offsets, at.values, out
        )
        return out
