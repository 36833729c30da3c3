"""Passes over all values of a `Ragged`, for which NumPy would make large copies or many calls."""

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


def keys(ragged, int64_t width, bint with_values):
    """Give each entry's row times `width`, plus its value if that is asked for."""
    cdef Rows rows = ragged_rows(ragged)
    result = np.empty(rows.offsets[rows.count] - rows.offsets[0], np.int64)
    cdef int64_t[::1] out = result
    cdef int64_t row, at
    for row in range(rows.count):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            out[at - rows.offsets[0]] = row * width + (rows.values[at] if with_values else 0)
    return result


def from_sorted_keys(const int64_t[::1] keys, int64_t rows, int64_t width):
    """Undo `keys`, and drop repeats: (offsets, values)."""
    result = np.empty(rows + 1, np.int64), np.empty(keys.shape[0], np.int32)
    cdef int64_t[::1] offsets = result[0]
    cdef int32_t[::1] values = result[1]
    cdef int64_t row, at = 0, filled = 0, last = -1
    for row in range(rows):
        offsets[row] = filled
        while at < keys.shape[0] and keys[at] < (row + 1) * width:
            values[filled] = keys[at] - row * width
            filled += keys[at] > last
            last = max(last, keys[at])
            at += 1
    offsets[rows] = filled
    return result[0], result[1][:filled]


def count_marked(ragged, const uint8_t[::1] marked):
    """Count each row's entries that are marked."""
    cdef Rows rows = ragged_rows(ragged)
    result = np.empty(rows.count, np.int64)
    cdef int64_t[::1] out = result
    cdef int64_t row, at, count
    for row in range(rows.count):
        count = 0
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            count += marked[at]
        out[row] = count
    return result


def row_maxima(sparse):
    cdef Rows rows = sparse_rows(sparse)
    result = np.zeros(rows.count, np.float32)
    cdef float[::1] out = result
    cdef int64_t row, at
    for row in range(rows.count):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            if at == rows.offsets[row] or rows.weights[at] > out[row]:
                out[row] = rows.weights[at]
    return result


def row_shares(sparse):
    cdef Rows rows = sparse_rows(sparse)
    result = np.empty(rows.offsets[rows.count], np.float32)
    cdef float[::1] out = result
    cdef int64_t row, at
    cdef double total
    for row in range(rows.count):
        total = 0
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            total += rows.weights[at]
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            out[at] = rows.weights[at] / total
    return result


def transposed(ragged, const int64_t[::1] offsets):
    """Give the rows that hold each value. `offsets` says where each value's rows are to start."""
    cdef Rows rows = ragged_rows(ragged)
    result = np.empty(rows.offsets[rows.count], np.int32)
    cdef int32_t[::1] out = result
    cdef int64_t[::1] places = np.array(offsets)
    cdef int64_t row, at
    with nogil:
        for row in range(rows.count):
            for at in range(rows.offsets[row], rows.offsets[row + 1]):
                out[places[rows.values[at]]] = row
                places[rows.values[at]] += 1
    return result


def places_in(sorted_ragged, ragged):
    """Give each entry's place in the same row of `sorted_ragged`, or one past all its entries."""
    cdef Rows known = ragged_rows(sorted_ragged), wanted = ragged_rows(ragged)
    result = np.empty(wanted.offsets[wanted.count], np.int64)
    cdef int64_t[::1] out = result
    cdef int64_t row, at, place, length, half
    with nogil:
        for row in range(wanted.count):
            for at in range(wanted.offsets[row], wanted.offsets[row + 1]):
                place, length = known.offsets[row], known.offsets[row + 1] - known.offsets[row]
                while length > 1:  # a search without a branch to guess
                    half = length // 2
                    place += half * (known.values[place + half] <= wanted.values[at])
                    length -= half
                if not length or known.values[place] != wanted.values[at]:
                    place = known.offsets[known.count]
                out[at] = place
    return result


def maxima_at(const float[:, ::1] values, const int64_t[::1] places, int64_t count):
    """Give for each row of `values` its largest, or 0, at each of `count` places: (rows, count)."""
    result = np.zeros((values.shape[0], count), np.float32)
    cdef float[:, ::1] out = result
    cdef int64_t row, at
    with nogil:
        for row in range(values.shape[0]):
            for at in range(places.shape[0]):
                out[row, places[at]] = max(out[row, places[at]], values[row, at])
    return result
