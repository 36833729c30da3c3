"""The steps that train Tagger's joint space. Each call does a range of rows, so threads can share
one step out and still give the same result."""

from libc.math cimport sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libc.string cimport memset

from rng cimport random_unit
from simd cimport simd_init, vec_axpy, vec_dot, vec_prefetch, vec_scale

import numpy as np

simd_init()

cdef enum:
    AHEAD = 3  # rows fetched before they are needed: the table is far larger than the cache


def embed(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const float[:, ::1] table, float[:, ::1] vectors, float[::1] lengths,
    int64_t first, int64_t last,
):
    """Set each row of `vectors` to its weighted sum of `table` rows, scaled to length 1."""
    cdef int size = table.shape[1]
    cdef int64_t row, at, end = offsets[last]
    cdef float *vector
    with nogil:
        for row in range(first, last):
            vector = &vectors[row, 0]
            memset(vector, 0, size * sizeof(float))
            for at in range(offsets[row], offsets[row + 1]):
                if at + AHEAD < end:
                    vec_prefetch(&table[columns[at + AHEAD], 0], size)
                vec_axpy(weights[at], &table[columns[at], 0], vector, size)
            lengths[row] = sqrtf(vec_dot(vector, vector, size)) + 1e-6
            vec_scale(1 / lengths[row], vector, size)


def embed_quantized(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const int8_t[:, ::1] codes, const float[::1] scales, float[:, ::1] vectors,
):
    """As `embed`, from a table of `codes` times `scales`, into `vectors` that start at zero."""
    cdef int i, size = codes.shape[1]
    cdef int64_t row, at
    cdef const int8_t *code
    cdef float *vector
    cdef float weight
    with nogil:
        for row in range(vectors.shape[0]):
            vector = &vectors[row, 0]
            for at in range(offsets[row], offsets[row + 1]):
                if at + AHEAD < columns.shape[0]:
                    vec_prefetch(<const float *>&codes[columns[at + AHEAD], 0], size // 4)
                code, weight = &codes[columns[at], 0], weights[at] * scales[columns[at]]
                for i in range(size):
                    vector[i] += weight * code[i]
            vec_scale(1 / (sqrtf(vec_dot(vector, vector, size)) + 1e-6), vector, size)


def draw_rows(
    const int64_t[::1] bag_offsets, const int32_t[::1] bag_columns, const float[::1] bag_weights,
    const int64_t[::1] documents, float word_dropout,
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const int64_t[::1] labels, int32_t first_own, float own_dropout, uint64_t seed,
):
    """Stack some documents' rows and some labels' rows, with dropout, as one sparse matrix."""
    cdef int64_t row, at, filled = 0, room = 0, count = documents.shape[0]
    for row in range(count):
        room += bag_offsets[documents[row] + 1] - bag_offsets[documents[row]]
    for row in range(labels.shape[0]):
        room += offsets[labels[row] + 1] - offsets[labels[row]]
    result = (
        np.zeros(count + labels.shape[0] + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.float32),
    )
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] out_columns = result[1]
    cdef float[::1] out_weights = result[2]
    with nogil:
        for row in range(count):
            for at in range(bag_offsets[documents[row]], bag_offsets[documents[row] + 1]):
                out_columns[filled], out_weights[filled] = bag_columns[at], bag_weights[at]
                filled += random_unit(&seed) >= word_dropout
            if filled == ends[row] and bag_offsets[documents[row] + 1] > bag_offsets[documents[row]]:
                filled += 1  # keep the last word: an empty sum has no direction
            ends[row + 1] = filled
        for row in range(labels.shape[0]):
            for at in range(offsets[labels[row]], offsets[labels[row] + 1]):
                out_columns[filled], out_weights[filled] = columns[at], weights[at]
                filled += columns[at] < first_own or random_unit(&seed) >= own_dropout
            ends[count + row + 1] = filled
    return result[0], result[1][:filled], result[2][:filled]


def transpose(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights, int64_t width
):
    """As SciPy would, but without holding the GIL."""
    result = (
        np.zeros(width + 2, np.int64),
        np.empty(columns.shape[0], np.int32),
        np.empty(columns.shape[0], np.float32),
    )
    cdef int64_t[::1] starts = result[0]
    cdef int32_t[::1] out_rows = result[1]
    cdef float[::1] out_weights = result[2]
    cdef int64_t row, at, place
    with nogil:
        for at in range(columns.shape[0]):
            starts[columns[at] + 2] += 1
        for at in range(width):
            starts[at + 2] += starts[at + 1]
        for row in range(offsets.shape[0] - 1):
            for at in range(offsets[row], offsets[row + 1]):
                place = starts[columns[at] + 1]
                starts[columns[at] + 1] += 1
                out_rows[place], out_weights[place] = row, weights[at]
    return result[0][: width + 1], result[1], result[2]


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
    const int64_t[::1] offsets, const int32_t[::1] users, const float[::1] weights,
    const float[:, ::1] gradients, float[:, ::1] table, float[::1] squares, float rate,
    int64_t first, int64_t last,
):
    """Step each `table` row against the weighted sum of its users' gradients.

    `squares` holds one running sum of squared gradients per row.
    """
    cdef int size = table.shape[1]
    cdef float[::1] total = np.empty(size, np.float32)
    cdef int64_t row, at, end = offsets[last]
    with nogil:
        for row in range(first, last):
            if offsets[row] == offsets[row + 1]:
                continue
            vec_prefetch(&table[row, 0], size)
            memset(&total[0], 0, size * sizeof(float))
            for at in range(offsets[row], offsets[row + 1]):
                if at + AHEAD < end:
                    vec_prefetch(&gradients[users[at + AHEAD], 0], size)
                vec_axpy(weights[at], &gradients[users[at], 0], &total[0], size)
            squares[row] += vec_dot(&total[0], &total[0], size)
            vec_axpy(-rate / sqrtf(squares[row]), &total[0], &table[row, 0], size)
