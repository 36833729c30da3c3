"""One label's linear support vector machine (squared hinge loss), by dual coordinate descent."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from rng cimport random_below
from simd cimport simd_init, vec_prefetch

import numpy as np

include "arrays.pxi"

USES_AVX2 = bool(simd_init())


def fit(
    tfidf, const int32_t[::1] documents, const uint8_t[::1] positive, float[::1] weights, *,
    float cost, int passes, uint64_t seed,
):
    """Fit `weights`, which starts at zero, and return the intercept. Documents have length 1."""
    cdef Rows texts = sparse_rows(tfidf)
    cdef const int64_t *offsets = texts.offsets
    cdef const int32_t *terms = texts.values
    cdef const float *values = texts.weights
    cdef int32_t[::1] order = np.arange(documents.shape[0], dtype=np.int32)
    cdef float[::1] duals = np.zeros(documents.shape[0], np.float32)
    cdef float ridge = 0.5 / cost, intercept = 0, sign, score, other, step
    cdef int64_t place, at, start, end, active = documents.shape[0]
    cdef int32_t example, following
    cdef int sweep
    with nogil:
        for sweep in range(passes):
            for place in range(active - 1, 0, -1):
                at = random_below(&seed, place + 1)
                order[place], order[at] = order[at], order[place]
            place = 0
            while place < active:
                example = order[place]
                if place + 2 < active:  # documents come in random order, from far apart in memory
                    vec_prefetch(<const float *>(offsets + documents[order[place + 2]]), 1)
                    following = documents[order[place + 1]]
                    start, end = offsets[following], offsets[following + 1]
                    vec_prefetch(<const float *>(terms + start), end - start)
                    vec_prefetch(values + start, end - start)
                start, end = offsets[documents[example]], offsets[documents[example] + 1]
                score, other = intercept, 0  # two sums, as one would wait on each addition
                for at in range(start, end - 1, 2):
                    score += weights[terms[at]] * values[at]
                    other += weights[terms[at + 1]] * values[at + 1]
                if (end - start) % 2:
                    other += weights[terms[end - 1]] * values[end - 1]
                sign = 1 if positive[example] else -1
                score = sign * (score + other)
                if sweep and duals[example] == 0 and score > 1.2:
                    active -= 1  # well outside the margin, so unlikely to matter again
                    order[place] = order[active]
                    continue
                step = max((1 - score - ridge * duals[example]) / (2 + ridge), -duals[example])
                if step != 0:
                    duals[example] += step
                    step *= sign
                    intercept += step
                    for at in range(start, end):
                        weights[terms[at]] += step * values[at]
                place += 1
    return intercept
