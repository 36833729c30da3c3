"""The forward pass of Tagger's perceptron."""

from libc.stdint cimport int64_t, uintptr_t

from simd cimport simd_init, vec_axpy

import numpy as np

include "arrays.pxi"

cdef extern from "tagger_ranker.h" nogil:
    enum: TILE
    int avx512_init()
    void clip(const float *values, int count, float low, float high, float *out)
    void layer(
        const float *tile, int inputs, const float *weights, const float *bias, int outputs,
        float *out,
    )

USES_AVX2 = bool(simd_init())
avx512_init()


def forward(columns, const float[::1] low, const float[::1] high, layers):
    """Return the outputs before the last bias, from an array of n values for each feature.

    Inputs are clipped to `low` and `high`. Columns of float32 are read where they lie.
    """
    float32 = np.dtype(np.float32)
    columns = [np.ascontiguousarray(column, float32) for column in columns]
    cdef int64_t block, first, count = len(columns[0])
    cdef uintptr_t[::1] features = np.empty(len(columns), np.uintp)
    cdef const float[:, ::1] weights1 = layers.weights1, weights2 = layers.weights2
    cdef const float[::1] bias1 = layers.bias1, bias2 = layers.bias2, weights3 = layers.weights3
    cdef int inputs = features.shape[0], wide = bias1.shape[0], narrow = bias2.shape[0], i, filled
    for i in range(inputs):
        if len(columns[i]) != count:
            raise ValueError(f"Feature {i} has {len(columns[i])} values, and the first has {count}")
        features[i] = <uintptr_t>data_of(columns[i], 4)
    result = np.zeros(count + TILE, np.float32)
    cdef float[::1] out = result
    cdef float[:, ::1] tile = np.zeros((inputs, TILE), np.float32)
    cdef float[:, ::1] one = np.empty((wide, TILE), np.float32)
    cdef float[:, ::1] two = np.empty((narrow, TILE), np.float32)
    with nogil:
        for block in range((count + TILE - 1) // TILE):
            first = block * TILE
            filled = min(<int64_t>TILE, count - first)
            for i in range(inputs):
                clip(<const float *>features[i] + first, filled, low[i], high[i], &tile[i, 0])
            layer(&tile[0, 0], inputs, &weights1[0, 0], &bias1[0], wide, &one[0, 0])
            layer(&one[0, 0], wide, &weights2[0, 0], &bias2[0], narrow, &two[0, 0])
            for i in range(narrow):
                vec_axpy(weights3[i], &two[i, 0], &out[first], TILE)
    return result[:count]
