"""Small pieces of linear algebra that the start, the solver and the smoothing share."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

CACHE_LINE = 64  # bytes
FLOAT_BYTES = 4


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Return float32 zeros that start on a cache line, since a load across two costs double."""
    room = np.zeros(rows * width + CACHE_LINE // FLOAT_BYTES, dtype=np.float32)
    bytes_to_next_line = -room.ctypes.data % CACHE_LINE
    start = bytes_to_next_line // FLOAT_BYTES
    return room[start : start + rows * width].reshape(rows, width)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(*array.shape)
    copy[:] = array
    return copy


def row_map(new_rows: np.ndarray, size: int, dtype: DTypeLike) -> sp.csr_array:
    """Return the matrix (size, old) that adds row `i` to row `new_rows[i]`, or drops it for -1."""
    kept = np.flatnonzero(new_rows >= 0).astype(np.int32)
    entries = np.ones(len(kept), dtype), (new_rows[kept], kept)
    return sp.csr_array(entries, shape=(size, len(new_rows)))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays."""
    return vectors / np.maximum(lengths(vectors), 1e-20)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the rows' lengths, of shape (rows, 1)."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def whitening(vectors: np.ndarray, floor: float, power: float = 0.5) -> np.ndarray:
    """Return a symmetric matrix that evens out the directions in which the rows point.

    `floor`, a share of the mean variance, keeps the weakest directions from being blown up.
    A `power` below one half evens them out only in part.
    """
    directions = unit(vectors)
    variances, axes = np.linalg.eigh((directions.T @ directions).astype(np.float64))
    relative = np.maximum(variances, 0) / max(variances.sum() / min(vectors.shape), 1e-20)
    return ((axes * (relative + floor) ** -power) @ axes.T).astype(np.float32)


def unused_directions(vectors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` unit vectors, mostly from the directions that `vectors` use least.

    With fewer vectors than dimensions, those are at right angles to them all.
    """
    noise = rng.standard_normal((count, vectors.shape[1]), dtype=np.float32)
    return unit(noise @ whitening(vectors, floor=0.01, power=1))


def principal(tall: np.ndarray, power: float) -> np.ndarray:
    """Return U·Σ^power of a tall matrix, largest first, by way of its small Gram matrix."""
    squares, axes = np.linalg.eigh((tall.T @ tall).astype(np.float64))
    is_nonzero = squares > 1e-6 * max(squares[-1], 1e-20)
    # tall · V = U·Σ, so each column lacks a factor of σ^(power − 1).
    scales = np.where(is_nonzero, squares, 1) ** ((power - 1) / 2) * is_nonzero
    return tall @ np.ascontiguousarray((axes * scales)[:, ::-1], dtype=np.float32)
