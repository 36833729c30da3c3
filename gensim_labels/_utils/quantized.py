"""Dense vectors as small integers, and the search for the best of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gensim_labels._ext import search as kernels
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse

# 4 bits move a cosine by about 0.007 at 256 dimensions. A small table saves too little for that.
MIN_PACKED_ROWS = 16_384
MIN_PACKED_SIZE = 128
MIN_ROWS_TO_SHORTLIST = 2048  # the kernel needs so many, and a smaller table is soon scanned
MAX_STORED_PER_USED = 1.2  # rows of codes


@dataclass(frozen=True)
class Quantized:
    """Rows of `codes` (rows, size) times `scales` (rows,).

    That is a quarter of float32's size, faster to search, and exact whatever the batch.

    A `compact` table may have two codes in each byte, of type uint8, as ext/codes.h lays them out.
    Rows may also share their codes: row `i` then has `codes[places[i]]`.
    """

    codes: np.ndarray
    scales: np.ndarray
    places: np.ndarray | None = None

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Quantized":
        """Round rows to 8 bits, to be kept and searched."""
        codes, scales = kernels.rounded(np.ascontiguousarray(vectors, np.float32), 127)
        return cls(codes.astype(np.int8), scales)

    @classmethod
    def queries(cls, vectors: np.ndarray) -> "Quantized":
        """Round rows to 12 bits, to search with. At 4,096 dimensions a dot product fits in 32."""
        return cls(*kernels.rounded(np.ascontiguousarray(vectors, np.float32), 2047))

    @classmethod
    def stacked(cls, parts: Iterable["Quantized"]) -> "Quantized":
        """Join tables, in the precision of the first."""
        first, *others = parts
        parts = [part._like(first) for part in (first, *others)]
        codes = np.concatenate([part.codes for part in parts])
        return cls(codes, np.concatenate([part.scales for part in parts]))

    @classmethod
    def computed(
        cls, count: int, size: int, vectors: Callable[[np.ndarray], np.ndarray]
    ) -> "Quantized":
        """Round `vectors(rows)` a block of rows at a time, to bound the memory of the floats."""
        result = cls(np.empty((count, size), np.int8), np.empty(count, np.float32))
        for rows in row_blocks(count):
            part = cls.of(vectors(rows))
            result.codes[rows], result.scales[rows] = part.codes, part.scales
        return result

    def compact(self) -> "Quantized":
        """Give a large table 4 bits, and store its rows of zeros as one."""
        if len(self) < MIN_PACKED_ROWS:
            return self
        table, places = self, None
        is_stored = self.scales != 0
        if is_stored.mean() < 0.9:
            is_stored[0] = True  # any row will do for those whose scale is 0
            table = self.take(np.flatnonzero(is_stored))
            places = np.cumsum(is_stored, dtype=np.int32) - 1
        if self.size >= MIN_PACKED_SIZE and self.size % 2 == 0:
            table = table._packed()
        if places is None:
            return table
        return Quantized(table.codes, table.scales[places] * is_stored, places)

    def gathered(self, sources: np.ndarray, rows: np.ndarray, new: "Quantized") -> "Quantized":
        """Return `self.take(sources)`, but with `new` at the result's `rows`."""
        new = new._like(self)
        scales = np.asarray(self.scales).take(sources, mode="clip")
        scales[rows] = new.scales
        if self.places is None:
            codes = np.asarray(self.codes).take(sources, axis=0, mode="clip")
            codes[rows] = new.codes
            return Quantized(codes, scales)
        places = np.asarray(self.places).take(sources, mode="clip")
        is_stored = new.scales != 0
        places[rows[is_stored]] = len(self.codes) + np.arange(is_stored.sum())
        grown = Quantized(np.concatenate([self.codes, new.codes[is_stored]]), scales, places)
        # Replaced rows leave their codes behind, which must not pile up over years of updates.
        if len(grown.codes) > MAX_STORED_PER_USED * np.count_nonzero(scales) + 1:
            used, places = np.unique(places * (scales != 0), return_inverse=True)
            return Quantized(grown.codes[used], scales, places.astype(np.int32))
        return grown

    def replaced(self, rows: np.ndarray, new: "Quantized") -> "Quantized":
        return self.gathered(np.arange(len(self)), rows, new)

    def __len__(self) -> int:
        return len(self.scales)

    @cached_property
    def size(self) -> int:
        return int(self.codes.shape[1]) * (2 if self.is_packed else 1)

    @cached_property
    def is_packed(self) -> bool:
        return bool(self.codes.dtype == np.uint8)

    def take(self, rows: np.ndarray | slice) -> "Quantized":
        places = rows if self.places is None else self.places[rows]
        return Quantized(self.codes[places], self.scales[rows])

    def subset(self, rows: np.ndarray) -> "Quantized":
        """As `take`, but without a copy of the codes."""
        places = rows.astype(np.int32) if self.places is None else self.places[rows]
        subset = Quantized(self.codes, self.scales[rows], places)
        vars(subset)["code_sums"] = self.code_sums[rows]
        return subset

    def vectors(self) -> np.ndarray:
        """Unpack to float32, of shape (rows, size)."""
        return self._wide_codes() * self.scales[:, None]

    @cached_property
    def unit(self) -> "Quantized":
        """The same rows, scaled to length 1."""
        sums, squares = kernels.moments(self)
        scales = (self.scales != 0) / np.sqrt(np.maximum(squares, 1))
        unit = Quantized(self.codes, scales.astype(np.float32), self.places)
        vars(unit)["code_sums"] = sums
        return unit

    @cached_property
    def code_sums(self) -> np.ndarray:
        return kernels.moments(self)[0]

    def sums(self, weights: Sparse) -> np.ndarray:
        """Return `weights @ self`, of shape (len(weights), size)."""
        return kernels.sums(weights, self, unit=False)

    def unit_sums(self, weights: Sparse) -> np.ndarray:
        """Return the rows of `weights @ self`, scaled to length 1: (len(weights), size)."""
        return kernels.sums(weights, self, unit=True)

    def top(
        self,
        rows: "Quantized",
        topn: int,
        bias: np.ndarray | None = None,
        *,
        spare: int | None = None,
    ) -> Sparse:
        """Return, for each of these queries, the `rows` with the largest dot product plus `bias`.

        The scores given are exact, and in no order. The scan rounds queries to 4 bits, which moves
        a cosine by about 0.01 and so can swap rows at the end of the list.

        With `spare`, a large table is scanned by its rows' signs, which is several times as fast
        once they are worked out. That moves a cosine by about 0.05, so the shortlist has half
        as many rows again as `topn`, and `spare` more. Then their exact scores decide.
        """
        topn = min(topn, len(rows))
        offsets = np.arange(len(self) + 1) * topn
        shortlist = 3 * topn // 2 + (spare or 0)
        if spare is not None and topn and rows._can_shortlist(shortlist):
            found, scores = kernels.shortlisted_top(self, rows, bias, shortlist, topn)
            return Sparse(offsets, found.ravel(), scores.ravel(), len(rows))
        if bias is None:
            bias = np.zeros(len(rows), np.float32)
        at = Ragged(offsets, kernels.rough_top(*self._rough, rows, bias, topn).ravel())
        return Sparse(offsets, at.values, self.dots_at(rows, at) + bias[at.values], len(rows))

    @cached_property
    def signs(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows' signs as ext/signs.h lays them out, and a factor for each row."""
        return kernels.signs(self)

    def _can_shortlist(self, count: int) -> bool:
        is_large = len(self) >= max(MIN_ROWS_TO_SHORTLIST, 10 * count)
        return is_large and count <= kernels.MAX_SHORTLIST and self.size % 64 == 0

    @cached_property
    def _rough(self) -> tuple[np.ndarray, np.ndarray]:
        """These queries in 4 bits: codes from 0 to 15, of which 8 means 0, and their steps."""
        squares = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.int64)
        steps = 0.35 * np.sqrt(np.maximum(squares, 1) / self.size)
        codes = np.clip(np.rint(self.codes / steps[:, None]) + 8, 0, 15).astype(np.uint8)
        return codes, (steps * self.scales).astype(np.float32)

    def dots_at(self, rows: "Quantized", at: Ragged) -> np.ndarray:
        """Return each of these queries' dot products with the `rows` that `at` lists for it."""
        return kernels.dense_at(self, rows, at)

    def _wide_codes(self) -> np.ndarray:
        """Return a code for each row and dimension."""
        return kernels.unpacked(self) if self.is_packed or self.places is not None else self.codes

    def _packed(self) -> "Quantized":
        if self.is_packed:
            return self.take(slice(None))
        codes, factors = kernels.packed(self._wide_codes())
        return Quantized(codes, self.scales * factors)

    def _like(self, other: "Quantized") -> "Quantized":
        """Return these rows in the precision of `other`, and without `places`."""
        return self._packed() if other.is_packed else Quantized(self._wide_codes(), self.scales)
