"""Passes over all values of a `Ragged`, for which NumPy would make large copies."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

import numpy as np

include "arrays.pxi"


def look_up(const int32_t[::1] table, const int32_t[::1] values, result):
    """Set `result` to `table[values]`. It may be `values` itself."""
    cdef int32_t[::1] out = result
    cdef int64_t at
    with nogil:
        for at in range(values.shape[0]):
            if not 0 <= values[at] < table.shape[0]:
                with gil:
                    raise IndexError(values[at])
            out[at] = table[values[at]]
    return result


def has_marked(ragged, const uint8_t[::1] marked):
    """Tell for each row whether one of its values is marked."""
    cdef Rows rows = ragged_rows(ragged)
    result = np.zeros(rows.count, np.uint8)
    cdef uint8_t[::1] out = result
    cdef int64_t row, at
    cdef uint8_t found
    with nogil:
        for row in range(rows.count):
            found = 0
            for at in range(rows.offsets[row], rows.offsets[row + 1]):
                found |= marked[rows.values[at]]
            out[row] = found
    return result


def copy_rows(ragged, const int64_t[::1] chosen, int32_t[::1] out):
    """Copy these rows' values to the start of `out`, and give their number."""
    cdef Rows rows = ragged_rows(ragged)
    cdef int64_t at, start, length, filled = 0
    with nogil:
        for at in range(chosen.shape[0]):
            start = rows.offsets[chosen[at]]
            length = rows.offsets[chosen[at] + 1] - start
            memcpy(&out[filled], rows.values + start, length * sizeof(int32_t))
            filled += length
    return filled
