"""Dense vectors as small integers, and the search for the best of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gensim_labels._ext import search as kernels
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, blocks, row_blocks
from gensim_labels._utils.sparse import Sparse


@dataclass(frozen=True)
class Quantized:
    """Rows of `codes` (rows, size) times `scales` (rows,).

    That is a quarter of float32's size, faster to search, and exact whatever the batch.
    """

    codes: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Quantized":
        """Round rows to 8 bits, to be kept and searched."""
        return cls._rounded(vectors, 127, np.int8)

    @classmethod
    def queries(cls, vectors: np.ndarray) -> "Quantized":
        """Round rows to 12 bits, to search with. At 4,096 dimensions a dot product fits in 32."""
        return cls._rounded(vectors, 2047, np.int16)

    @classmethod
    def _rounded(cls, vectors: np.ndarray, largest: int, dtype: type) -> "Quantized":
        codes: np.ndarray = np.empty(vectors.shape, dtype)
        scales = np.empty(len(vectors), np.float32)
        for block in blocks(len(vectors), 1024):
            steps = np.abs(vectors[block]).max(axis=1) / largest
            codes[block] = np.rint(vectors[block] / np.maximum(steps, 1e-30)[:, None])
            scales[block] = steps
        return cls(codes, scales)

    @classmethod
    def stacked(cls, parts: Iterable["Quantized"]) -> "Quantized":
        parts = list(parts)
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

    def gathered(self, sources: np.ndarray, rows: np.ndarray, new: "Quantized") -> "Quantized":
        """Give `self.take(sources)`, but with `new` at the result's `rows`."""
        codes = self.codes.take(sources, axis=0, mode="clip")
        scales = self.scales.take(sources, mode="clip")
        codes[rows], scales[rows] = new.codes, new.scales
        return Quantized(np.asarray(codes), np.asarray(scales))

    def replaced(self, rows: np.ndarray, new: "Quantized") -> "Quantized":
        codes, scales = np.array(self.codes), np.array(self.scales)
        codes[rows], scales[rows] = new.codes, new.scales
        return Quantized(codes, scales)

    def __len__(self) -> int:
        return len(self.scales)

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    def take(self, rows: np.ndarray | slice) -> "Quantized":
        return Quantized(self.codes[rows], self.scales[rows])

    def vectors(self) -> np.ndarray:
        """Unpack to float32, of shape (rows, size)."""
        return self.codes * self.scales[:, None]

    @cached_property
    def unit(self) -> "Quantized":
        """The same rows, scaled to length 1."""
        sums, squares = kernels.moments(self.codes)
        unit = Quantized(self.codes, (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32))
        vars(unit)["code_sums"] = sums
        return unit

    @cached_property
    def code_sums(self) -> np.ndarray:
        return kernels.moments(self.codes)[0]

    def sums(self, weights: Sparse) -> np.ndarray:
        """Give `weights @ self`, of shape (len(weights), size)."""
        return kernels.sums(weights, self, unit=False)

    def unit_sums(self, weights: Sparse) -> np.ndarray:
        """Give the rows of `weights @ self`, scaled to length 1: (len(weights), size)."""
        return kernels.sums(weights, self, unit=True)

    def top(self, rows: "Quantized", topn: int, bias: np.ndarray | None = None) -> Sparse:
        """Give, for each of these queries, the `rows` with the largest dot product plus `bias`.

        The search rounds queries to 4 bits, which moves a cosine by about 0.01 and so can swap
        rows at the end of the list. The scores given are exact, and in no order.
        """
        if bias is None:
            bias = np.zeros(len(rows), np.float32)
        squares = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.int64)
        steps = 0.35 * np.sqrt(np.maximum(squares, 1) / self.size)
        rough = np.clip(np.rint(self.codes / steps[:, None]) + 8, 0, 15).astype(np.uint8)
        steps = (steps * self.scales).astype(np.float32)
        topn = min(topn, len(rows))
        found = kernels.rough_top(rough, steps, rows, bias, topn)
        at = Ragged(np.arange(len(self) + 1) * topn, found.ravel())
        scores = self.dots_at(rows, at) + bias[at.values]
        return Sparse(at.offsets, at.values, scores, len(rows))

    def dots_at(self, rows: "Quantized", at: Ragged) -> np.ndarray:
        """Give each of these queries' dot products with the `rows` that `at` lists for it."""
        return kernels.dense_at(self, rows, at)
