"""Sparse matrices in the kernels' types, and the products that a search needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import ragged as ragged_kernels
from gensim_labels._ext import search as kernels
from gensim_labels._utils.ragged import (
    Ragged,
    Spool,
    copied_rows,
    entries_of,
    looked_up,
    offsets_of,
)

MIN_ROUNDED_ENTRIES = 250_000  # a smaller matrix saves too little to give up its precision


class Sparse(Ragged):
    """A CSR matrix: a `Ragged` of column numbers below `width`, with a float32 weight for each.

    SciPy would narrow or widen the arrays as it sees fit. Methods named `*_at` compute only the
    entries that `at` lists, which has a row of column numbers for each row of the result. They
    give one value for each entry of `at`.
    """

    __slots__ = ("weights", "width")

    scale = 1.0  # the kernels take a `CompactSparse` too

    def __init__(
        self, offsets: np.ndarray, columns: np.ndarray, weights: np.ndarray, width: int
    ) -> None:
        super().__init__(offsets, columns)
        self.weights = np.ascontiguousarray(weights, np.float32)
        self.width = width

    @classmethod
    def from_scipy(cls, matrix: sp.sparray) -> Self:
        rows = sp.csr_array(matrix)
        return cls(rows.indptr, rows.indices, rows.data, int(rows.shape[1]))

    @classmethod
    def ones(cls, rows: Ragged, width: int) -> Self:
        return cls(rows.offsets, rows.values, np.ones(len(rows.values), np.float32), width)

    @classmethod
    def empty(cls, rows: int, width: int) -> Self:
        return cls(np.zeros(rows + 1), np.empty(0), np.empty(0), width)

    @classmethod
    def stacked(cls, parts: Iterable["Sparse"], width: int) -> Self:
        """Join blocks of rows, on disk when they are many."""
        columns, weights = Spool("i"), Spool("f")
        lengths = [np.empty(0, np.int64)]
        for part in parts:
            columns.extend(part.columns)
            weights.extend(part.weights)
            lengths.append(part.lengths)
        return cls(offsets_of(np.concatenate(lengths)), columns.finish(), weights.finish(), width)

    @property
    def columns(self) -> np.ndarray:
        return self.values

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return one row's columns and weights."""
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.columns[span], self.weights[span]

    def take(self, rows: np.ndarray) -> Self:
        offsets, columns = copied_rows(self.offsets, self.columns, rows)
        _, weights = copied_rows(self.offsets, self.weights, rows)
        return type(self)(offsets, columns, weights, self.width)

    def to_scipy(self) -> sp.csr_array:
        """Copy to SciPy, which may sort the entries in place."""
        index_type = np.int32 if self.offsets[-1] < 2**31 else np.int64
        parts = self.weights, self.columns, self.offsets.astype(index_type)
        return sp.csr_array(parts, shape=(len(self), self.width), copy=True)

    def with_weights(self, weights: np.ndarray) -> "Sparse":
        return Sparse(self.offsets, self.columns, weights, self.width)

    def resized(self, *, rows: int | None = None, width: int | None = None) -> "Sparse":
        """Add empty rows or columns at the end."""
        offsets = self.offsets
        if rows is not None and rows > len(self):
            offsets = np.pad(offsets, (0, rows - len(self)), mode="edge")
        return Sparse(offsets, self.columns, self.weights, self.width if width is None else width)

    def plus(self, other: "Sparse") -> "Sparse":
        """Add a few entries in places that are empty so far."""
        rows = other.row_indices()
        joined = self.appended(rows, other.columns)
        weights = np.insert(self.weights, self.offsets[rows + 1], other.weights)
        return Sparse(joined.offsets, joined.values, weights, other.width)

    def renumbered(self, columns: np.ndarray, width: int) -> "Sparse":
        """Move column `i` to `columns[i]`, or drop it for -1."""
        moved = Sparse(self.offsets, looked_up(columns, self.columns), self.weights, width)
        keep = moved.columns >= 0
        return moved if keep.all() else moved.where(keep)

    def merged(self, columns: np.ndarray, width: int) -> "Sparse":
        """As `renumbered`, but where columns meet the largest entry stays. Rows are sorted."""
        return self.renumbered(columns, width).deduplicated()

    def deduplicated(self) -> "Sparse":
        """Keep the largest of a row's entries in one column, and sort each row."""
        pattern = Ragged.from_keys(self.keys(self.width), len(self), self.width)
        weights = np.full(len(pattern.values), -np.inf, np.float32)
        np.maximum.at(weights, ragged_kernels.places_in(pattern, self), self.weights)
        return Sparse(pattern.offsets, pattern.values, weights, self.width)

    def column_range(self, first: int, stop: int) -> "Sparse":
        part = self.where((first <= self.columns) & (self.columns < stop))
        return Sparse(part.offsets, part.columns - first, part.weights, stop - first)

    def transpose(self) -> "Sparse":
        return Sparse.from_scipy(self.to_scipy().T)

    def largest(self, count: int) -> "Sparse":
        """Keep each row's `count` entries of the greatest magnitude."""
        long_rows = np.flatnonzero(self.lengths > count)
        if not len(long_rows):
            return self
        sizes, keep = np.abs(self.weights), np.ones(len(self.columns), bool)
        starts, ends = self.offsets[long_rows].tolist(), self.offsets[long_rows + 1].tolist()
        for start, end in zip(starts, ends, strict=True):
            smaller = sizes[start:end].argpartition(-count)[:-count]
            keep[start:end][smaller] = False
        return self.where(keep)

    def row_maxima(self) -> np.ndarray:
        """Return each row's largest entry, or 0 for an empty row, of shape (rows,)."""
        return ragged_kernels.row_maxima(self)

    def row_shares(self) -> "Sparse":
        """Scale each row to sum to 1."""
        return self.with_weights(ragged_kernels.row_shares(self))

    def product_top(self, other: "Operand", topn: int) -> "Sparse":
        """Return the largest entries in each row of `self @ other`. All weights must be above 0."""
        return Sparse(*kernels.product_top(self, other, topn), other.width)

    def product_at(self, other: "Operand", at: Ragged, *, largest: bool = False) -> np.ndarray:
        """Return entries of `self @ other`, or in place of each sum its largest term."""
        return kernels.product_at(self, other, at, largest)

    def dots_at(self, other: "Operand", at: Ragged) -> np.ndarray:
        """Return entries of `self @ other.T`."""
        return kernels.sparse_at(self, other, at)

    def _with_entries(self, offsets: np.ndarray, places: np.ndarray) -> Self:
        return type(self)(offsets, self.columns[places], self.weights[places], self.width)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("offsets", "columns", "weights", "width")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Sparse.__init__(self, **state)


@dataclass(frozen=True)
class CompactSparse:
    """A matrix that is kept to be multiplied with, in 2 to 5 bytes an entry where it is large.

    Attributes
    ----------
    columns : (entries,) uint16 or int32
    weights : (entries,) int8 or float32, or None
        Times `scale`. None stands for ones.
    """

    offsets: np.ndarray
    columns: np.ndarray
    weights: np.ndarray | None
    scale: float
    width: int

    @classmethod
    def of(cls, matrix: Sparse) -> "CompactSparse":
        weights, scale = matrix.weights, 1.0
        if len(weights) >= MIN_ROUNDED_ENTRIES:
            # A power of two seldom changes, so rounding a matrix again leaves its entries alone.
            scale = 2.0 ** np.ceil(np.log2(np.abs(weights).max())).item() / 127
            weights = np.rint(weights / np.float32(scale)).astype(np.int8)
        return replace(cls.ones(matrix, matrix.width), weights=weights, scale=scale)

    @classmethod
    def ones(cls, rows: Ragged, width: int) -> "CompactSparse":
        columns = rows.values.astype(np.uint16) if width <= 2**16 else rows.values
        return cls(rows.offsets, columns, None, 1.0, width)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def pattern(self) -> Ragged:
        """Return each row's columns."""
        return Ragged(self.offsets, self.columns)

    def expanded(self) -> Sparse:
        return self._sparse(self.offsets, slice(None))

    def take(self, rows: np.ndarray) -> Sparse:
        return self._sparse(*entries_of(self.offsets, rows))

    def resized(self, *, rows: int = 0, width: int | None = None) -> "CompactSparse":
        """Add empty rows or columns at the end."""
        offsets = np.pad(self.offsets, (0, max(rows - len(self), 0)), mode="edge")
        return replace(self, offsets=offsets, width=self.width if width is None else width)

    def _sparse(self, offsets: np.ndarray, places: np.ndarray | slice) -> Sparse:
        columns = self.columns[places]
        weights = np.ones(len(columns), np.int8) if self.weights is None else self.weights[places]
        return Sparse(offsets, columns, weights * np.float32(self.scale), self.width)


Operand = Sparse | CompactSparse


def unit_sparse(matrix: sp.sparray) -> sp.csr_array:
    """Scale each row to length 1."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    scales = sp.diags_array(1 / np.maximum(lengths, 1e-9))
    return sp.csr_array(scales @ matrix, dtype=np.float32)
