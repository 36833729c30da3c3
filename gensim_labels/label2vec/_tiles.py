"""The pair matrix, cut into tiles that threads work on without sharing a row."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext.label2vec_kernels import fold_tile, multiply_tile
from gensim_labels._utils.ragged import Ragged, blocks, offsets_of
from gensim_labels._utils.threads import thread_map
from gensim_labels.label2vec._data import Totals, require_pairs
from gensim_labels.label2vec._linalg import aligned_zeros
from gensim_labels.label2vec._matrix import PairMatrix
from gensim_labels.label2vec._tree import HuffmanTree

Result = TypeVar("Result")

BLOCK_ROWS = 256  # their vectors and gradients fit a core's second-level cache
BANDS = 8  # so many threads can work at once
SMALL = 100_000  # up to this many pairs, threads would cost more than they save
STRIP = 64  # the kernel's rows are a multiple of this long


class Tile(NamedTuple):
    """Some columns of a block of rows. Column `leaves[k]` has the entries from `offsets[k]` on."""

    rows: slice
    leaves: np.ndarray
    offsets: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class LeafPaths(NamedTuple):
    """The tree's paths from the leftmost leaf to the rightmost, through `PairTiles.nodes`."""

    offsets: np.ndarray
    nodes: np.ndarray
    codes: np.ndarray
    depth: int


class Evaluation(NamedTuple):
    loss: float  # per unit of pair weight
    terms: int


class PairTiles:
    """Eq. 1's pair weights, in bands of rows and bands of leaves.

    Each round gives every band of rows another band of leaves, as in a Latin square. The order of
    every sum is thus fixed by the data alone, whatever the number of threads.

    Attributes
    ----------
    rows : ndarray
        The labels that have pairs. Arrays "by label" are in this order.
    leaf_rows : ndarray
        The label of each column. Columns are the tree's leaves from left to right.
    nodes : ndarray
        The tree's inner nodes, then again those that several bands of leaves share.
    label_weights, leaf_weights : ndarray
        The matrix's row and column sums.
    """

    def __init__(
        self, totals: Totals, tree: HuffmanTree, hierarchy_weight: float, workers: int
    ) -> None:
        matrix = PairMatrix(totals, hierarchy_weight)
        require_pairs(matrix.sizes.sum(), totals.report)
        bands = BANDS if matrix.sizes.sum() > SMALL else 1
        self._workers = min(workers, bands)
        self.leaf_rows = tree.leaf_order
        self.rows, spans = _deal_rows(matrix.sizes, bands)
        columns = np.argsort(tree.leaf_order).astype(np.int32)

        def row_block(span: tuple[int, slice]) -> Tile:
            _, rows = span
            return _as_tile(rows, matrix.block(self.rows[rows], columns))

        row_blocks = list(thread_map(row_block, spans, self._workers))
        self._sum_up(row_blocks, len(tree))
        require_pairs(self.pairs, totals.report)
        cuts = _balanced_cuts(row_blocks, len(tree), bands)
        # By the band of rows, and then by the band of leaves.
        self._grid: list[list[list[Tile]]] = [[[] for _ in range(bands)] for _ in range(bands)]
        for (band, _), block in zip(spans, row_blocks, strict=True):
            for tiles, tile in zip(self._grid[band], _split(block, cuts), strict=True):
                if len(tile.leaves):
                    tiles.append(tile)
        self._lay_out_paths(tree, cuts)

    def evaluate(
        self,
        inputs: np.ndarray,
        outputs: np.ndarray,
        input_gradient: np.ndarray | None = None,
        output_gradient: np.ndarray | None = None,
    ) -> Evaluation:
        """Return the loss, and fill in the gradients of its sum. Arrays come from `padded`.

        `inputs` is by label, and `outputs` has a row for each of `nodes`. A shared node's whole
        gradient ends in its first row.
        """

        def fold(tile: Tile) -> tuple[float, int]:
            return fold_tile(
                tile,
                self._paths,
                inputs=inputs[tile.rows],
                outputs=outputs,
                input_gradient=None if input_gradient is None else input_gradient[tile.rows],
                output_gradient=output_gradient,
            )

        if input_gradient is not None and output_gradient is not None:
            input_gradient[:], output_gradient[:] = 0, 0
        loss, terms = np.sum(list(self._each(fold)), axis=0)
        if output_gradient is not None:
            copies = slice(len(self.leaf_weights) - 1, None)  # these rows follow the tree's nodes
            np.add.at(output_gradient, self.nodes[copies], output_gradient[copies])
        return Evaluation(float(loss / self.label_weights.sum()), int(terms))

    def loss(self, vectors: np.ndarray, syn1: np.ndarray) -> float:
        """Return the loss per unit of pair weight, for the arrays as the model holds them."""
        return self.evaluate(padded(vectors[self.rows]), padded(syn1[self.nodes])).loss

    def with_values(
        self, values: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    ) -> "PairTiles":
        """Return the same pairs with `values(labels, leaves, weights)`, for use in `multiply`."""

        def revalue(tile: Tile) -> Tile:
            labels = tile.labels + np.intp(tile.rows.start)
            leaves = np.repeat(tile.leaves, np.diff(tile.offsets))
            return tile._replace(weights=values(labels, leaves, tile.weights))

        def revalue_band(band: list[list[Tile]]) -> list[list[Tile]]:
            return [list(map(revalue, tiles)) for tiles in band]

        other = copy(self)
        other._grid = list(thread_map(revalue_band, self._grid, self._workers))
        return other

    def multiply(self, dense: np.ndarray, *, transposed: bool = False) -> np.ndarray:
        """Multiply the matrix (rows, leaves), or its transpose, by `dense`."""
        product = aligned_zeros(len(self.leaf_rows if transposed else self.rows), dense.shape[1])
        by_label, by_leaf = (dense, product) if transposed else (product, dense)

        def add(tile: Tile) -> None:
            rows = by_label[tile.rows]
            multiply_tile(tile, by_label=rows, by_leaf=by_leaf, transposed=transposed)

        list(self._each(add))
        return product

    def _each(self, work: Callable[[Tile], Result]) -> Iterator[Result]:
        """Run `work` on every tile, round by round of the Latin square."""
        bands = len(self._grid)
        for turn in range(bands):
            tasks = [self._grid[band][(band + turn) % bands] for band in range(bands)]
            for results in thread_map(lambda tiles: list(map(work, tiles)), tasks, self._workers):
                yield from results

    def _sum_up(self, row_blocks: list[Tile], leaves: int) -> None:
        self.label_weights = np.zeros(len(self.rows))
        self.leaf_weights = np.zeros(leaves)
        self.pairs = sum(len(block.weights) for block in row_blocks)
        for block in row_blocks:
            sums = self.label_weights[block.rows]
            sums += np.bincount(block.labels, block.weights, minlength=len(sums))
            self.leaf_weights[block.leaves] += np.add.reduceat(block.weights, block.offsets[:-1])

    def _lay_out_paths(self, tree: HuffmanTree, cuts: np.ndarray) -> None:
        """Copy the few nodes that several bands of leaves share, so each band has its own."""
        offsets, count = tree.paths.offsets, len(tree) - 1
        steps = Ragged(offsets, np.arange(offsets[-1])).take(tree.leaf_order)
        self._paths = LeafPaths(
            offsets=steps.offsets,
            nodes=tree.paths.values[steps.values],
            codes=tree.codes[steps.values],
            depth=int(steps.lengths.max()),
        )
        self.nodes = np.arange(count)
        taken = np.zeros(count, dtype=bool)
        for band in np.split(self._paths.nodes, steps.offsets[cuts[1:-1]]):
            again = taken[band]
            taken[band] = True
            shared, copies = np.unique(band[again], return_inverse=True)
            band[again] = len(self.nodes) + copies
            self.nodes = np.append(self.nodes, shared)


def padded(array: np.ndarray) -> np.ndarray:
    """Copy vectors into rows of the length and alignment that the kernel wants."""
    size = array.shape[1]
    padding = -size % STRIP
    result = aligned_zeros(len(array), size + padding)
    result[:, :size] = array
    return result


def _deal_rows(sizes: np.ndarray, bands: int) -> tuple[np.ndarray, list[tuple[int, slice]]]:
    """Deal out the labels that have pairs, the largest first, so that the bands get equal work.

    Return their rows, band after band, and the band and the slice of each block of rows.
    """
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    by_band = [largest_first[band::bands] for band in range(bands)]
    starts = offsets_of([len(rows) for rows in by_band])
    spans = [
        (band, slice(starts[band] + block.start, starts[band] + block.stop))
        for band, rows in enumerate(by_band)
        for block in blocks(len(rows), BLOCK_ROWS)
    ]
    return np.concatenate(by_band), spans


def _as_tile(rows: slice, block: sp.csc_array) -> Tile:
    leaves = np.flatnonzero(np.diff(block.indptr)).astype(np.int32)
    offsets = np.append(block.indptr[leaves].astype(np.int64), block.nnz)
    return Tile(rows, leaves, offsets, block.indices.astype(np.uint16), block.data)


def _balanced_cuts(row_blocks: list[Tile], leaves: int, bands: int) -> np.ndarray:
    """Return the bounds (bands + 1,) of bands of leaves that hold about equally many pairs."""
    load = np.zeros(leaves, dtype=np.int64)
    for block in row_blocks:
        load[block.leaves] += np.diff(block.offsets)
    inner = np.searchsorted(np.cumsum(load), load.sum() * np.arange(1, bands) / bands)
    return np.array([0, *inner, leaves])


def _split(block: Tile, cuts: np.ndarray) -> Iterator[Tile]:
    ends = np.searchsorted(block.leaves, cuts)
    for first, end in pairwise(ends):
        offsets = block.offsets[first : end + 1]
        span = slice(offsets[0], offsets[-1])
        yield Tile(
            rows=block.rows,
            leaves=block.leaves[first:end],
            offsets=offsets - offsets[0],
            labels=block.labels[span],
            weights=block.weights[span],
        )
