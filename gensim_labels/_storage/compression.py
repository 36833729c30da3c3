"""Compress flat arrays."""

import zlib

import numpy as np


def deflated(array: np.ndarray) -> np.ndarray:
    """Return the bytes of a compressed array.

    The first bytes of all values come first, and so on, as bytes at one place are much alike.
    """
    values = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    planes = values.view(np.uint8).reshape(len(values), values.itemsize).T
    return np.frombuffer(zlib.compress(planes.tobytes(), 1), np.uint8)


def inflated(data: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Undo `deflated`."""
    planes = np.frombuffer(zlib.decompress(data.data), np.uint8).reshape(dtype.itemsize, -1)
    return np.stack(list(planes), axis=1).view(dtype).ravel()
