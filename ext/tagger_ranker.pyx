"""The forward pass of Tagger's perceptron."""

from libc.stdint cimport int64_t

from simd cimport simd_init, vec_dot

import numpy as np

USES_AVX2 = bool(simd_init())

cdef extern from "tagger_ranker.h" nogil:
    void layer(
        const float *first, const float *second, int inputs, const float *weights,
        const float *bias, int outputs, float *out,
    )


def forward(const float[:, :] rows, const float[::1] low, const float[::1] high, layers):
    """Give each row's output, before the last bias. Inputs are clipped to `low` and `high`."""
    cdef const float[:, ::1] weights1 = layers.weights1, weights2 = layers.weights2
    cdef const float[::1] bias1 = layers.bias1, bias2 = layers.bias2, weights3 = layers.weights3
    result = np.empty(rows.shape[0], np.float32)
    cdef float[::1] out = result
    cdef int inputs = rows.shape[1], wide = bias1.shape[0], narrow = bias2.shape[0], i
    cdef float[:, ::1] pair = np.empty((2, inputs), np.float32)
    cdef float[:, ::1] one = np.empty((2, wide), np.float32)
    cdef float[:, ::1] two = np.empty((2, narrow), np.float32)
    cdef int64_t row, other
    with nogil:
        for row in range(0, rows.shape[0], 2):
            other = min(row + 1, rows.shape[0] - 1)
            for i in range(inputs):
                pair[0, i] = min(max(rows[row, i], low[i]), high[i])
                pair[1, i] = min(max(rows[other, i], low[i]), high[i])
            layer(&pair[0, 0], &pair[1, 0], inputs, &weights1[0, 0], &bias1[0], wide, &one[0, 0])
            layer(&one[0, 0], &one[1, 0], wide, &weights2[0, 0], &bias2[0], narrow, &two[0, 0])
            out[other] = vec_dot(&two[1, 0], &weights3[0], narrow)
            out[row] = vec_dot(&two[0, 0], &weights3[0], narrow)
    return result
