"""The steps that train Tagger's joint space. Each call does a range of rows, so threads can share
one step out and still give the same result."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from rng cimport random_unit
from simd cimport simd_init, vec_axpy, vec_axpy4, vec_dot, vec_prefetch, vec_scale

import numpy as np

include "arrays.pxi"

USES_AVX2 = bool(simd_init())

cdef enum:
    AHEAD = 4  # rows fetched before they are needed: the table is far larger than the cache
    PREFETCHED = 32  # floats of such a row. The processor fetches the rest by itself.


cdef inline void sum_row(
    const Rows *sums, int64_t row, const float *table, int64_t size, float *out
) noexcept nogil:
    """Set `out` to one row of `sums @ table`."""
    cdef int64_t at, stop = sums.offsets[row + 1], end = sums.offsets[sums.count]
    cdef const float *four[4]
    cdef int waiting = 0
    memset(out, 0, size * sizeof(float))
    for at in range(sums.offsets[row], stop):
        if at + AHEAD < end:
            vec_prefetch(table + size * sums.values[at + AHEAD], PREFETCHED)
        four[waiting] = table + size * sums.values[at]
        waiting = (waiting + 1) % 4
        if not waiting:
            vec_axpy4(sums.weights + at - 3, four, out, size)
    for at in range(waiting):
        vec_axpy(sums.weights[stop - waiting + at], four[at], out, size)


def embed(
    sparse, const float[:, ::1] table, float[:, ::1] vectors, float[::1] lengths,
    int64_t first, int64_t last,
):
    """Set rows of `vectors` to those of `sparse @ table`, scaled to length 1 from `lengths`."""
    cdef Rows sums = sparse_rows(sparse)
    cdef int size = table.shape[1]
    cdef int64_t row
    cdef float *vector
    with nogil:
        for row in range(first, last):
            vector = &vectors[row, 0]
            sum_row(&sums, row, &table[0, 0], size, vector)
            lengths[row] = sqrtf(vec_dot(vector, vector, size)) + 1e-6
            vec_scale(1 / lengths[row], vector, size)


def draw_rows(
    tfidf, const int64_t[::1] documents, composition, const int64_t[::1] labels, *,
    float word_dropout, int32_t first_own, float own_dropout, uint64_t seed,
):
    """Stack some documents' rows and some labels' rows, with dropout: (offsets, columns, weights).

    A label loses only its own vector, whose column is `first_own` or later.
    """
    cdef Rows texts = sparse_rows(tfidf), parts = sparse_rows(composition)
    cdef int64_t row, at, start, end, filled = 0, room = 0, count = documents.shape[0]
    for row in range(count):
        room += texts.offsets[documents[row] + 1] - texts.offsets[documents[row]]
    for row in range(labels.shape[0]):
        room += parts.offsets[labels[row] + 1] - parts.offsets[labels[row]]
    result = (
        np.zeros(count + labels.shape[0] + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.float32),
    )
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] columns = result[1]
    cdef float[::1] weights = result[2]
    with nogil:
        for row in range(count):
            start, end = texts.offsets[documents[row]], texts.offsets[documents[row] + 1]
            for at in range(start, end):
                columns[filled], weights[filled] = texts.values[at], texts.weights[at]
                filled += random_unit(&seed) >= word_dropout
            if filled == ends[row] and end > start:
                filled += 1  # keep the last word: an empty sum has no direction
            ends[row + 1] = filled
        for row in range(labels.shape[0]):
            for at in range(parts.offsets[labels[row]], parts.offsets[labels[row] + 1]):
                columns[filled], weights[filled] = parts.values[at], parts.weights[at]
                filled += parts.values[at] < first_own or random_unit(&seed) >= own_dropout
            ends[count + row + 1] = filled
    return result[0], result[1][:filled], result[2][:filled]


def transpose(sparse):
    """Return (offsets, columns, weights) as SciPy would, but without holding the GIL."""
    cdef Rows matrix = sparse_rows(sparse)
    cdef int64_t row, at, place, entries = matrix.offsets[matrix.count]
    result = (
        np.zeros(matrix.width + 2, np.int64),
        np.empty(entries, np.int32),
        np.empty(entries, np.float32),
    )
    cdef int64_t[::1] starts = result[0]
    cdef int32_t[::1] rows = result[1]
    cdef float[::1] weights = result[2]
    with nogil:
        for at in range(entries):
            starts[matrix.values[at] + 2] += 1
        for at in range(matrix.width):
            starts[at + 2] += starts[at + 1]
        for row in range(matrix.count):
            for at in range(matrix.offsets[row], matrix.offsets[row + 1]):
                place = starts[matrix.values[at] + 1]
                starts[matrix.values[at] + 1] += 1
                rows[place], weights[place] = row, matrix.weights[at]
    return result[0][: matrix.width + 1], result[1], result[2]


def through_norm(
    const float[:, ::1] vectors, const float[::1] lengths, float[:, ::1] gradients
):
    """Turn gradients of unit vectors into gradients of the sums that they were scaled from."""
    cdef int size = vectors.shape[1]
    cdef int64_t row
    cdef float along
    with nogil:
        for row in range(vectors.shape[0]):
            along = vec_dot(&vectors[row, 0], &gradients[row, 0], size)
            vec_axpy(-along, &vectors[row, 0], &gradients[row, 0], size)
            # A sum near zero would give a gradient so large that Adagrad never moved again.
            vec_scale(1 / max(lengths[row], <float>0.1), &gradients[row, 0], size)


def adagrad(
    sparse, const float[:, ::1] gradients, float[:, ::1] table, float[::1] squares, float rate,
    int64_t first, int64_t last,
):
    """Step rows of `table` against those of `sparse @ gradients`.

    `squares` holds one running sum of squared gradients per row.
    """
    cdef Rows uses = sparse_rows(sparse)
    cdef int size = table.shape[1]
    cdef float[::1] total = np.empty(size, np.float32)
    cdef int32_t[::1] used = np.empty(last - first + 1, np.int32)
    cdef int64_t row, at, count = 0
    with nogil:
        for row in range(first, last):
            used[count] = row
            count += uses.offsets[row] < uses.offsets[row + 1]
        for at in range(count):
            if at + 1 < count:
                vec_prefetch(&table[used[at + 1], 0], size)
            row = used[at]
            sum_row(&uses, row, &gradients[0, 0], size, &total[0])
            squares[row] += vec_dot(&total[0], &total[0], size)
            vec_axpy(-rate / sqrtf(squares[row]), &total[0], &table[row, 0], size)
