"""Score a batch of queries against dense or sparse rows: either find the best, or look at some.

Sparse matrices come as (offsets, columns, weights). `at_offsets` and `at` list, for each query,
the rows to look at, and `out` has one value for each of them.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memset

from simd cimport simd_init

import numpy as np

simd_init()

cdef extern from "search.h" nogil:
    int32_t fine_dot(const int16_t *query, const int8_t *row, int size)
    int above(const float *values, int count, float floor, int *places)
    void rough_scores(
        const int32_t *dots, const int32_t *sums, const float *scales, const float *bias,
        float step, int count, float *out,
    )
    void rough_dots(
        const uint8_t *first, const uint8_t *second, const int8_t *rows, int count, int size,
        int32_t *out_first, int32_t *out_second,
    )

cdef enum:
    BLOCK = 64  # rows that stay in the fastest cache while all queries pass over them


cdef inline void replace_worst(
    float *scores, int32_t *ids, int size, float score, int32_t id
) noexcept nogil:
    """`scores` is a heap with the worst at its top."""
    cdef int at = 0, child = 1
    while child < size:
        child += child + 1 < size and scores[child + 1] < scores[child]
        if scores[child] >= score:
            break
        scores[at], ids[at] = scores[child], ids[child]
        at, child = child, 2 * child + 1
    scores[at], ids[at] = score, id


cdef inline void offer(
    const float *block, int32_t start, int count, float *scores, int32_t *ids, int size
) noexcept nogil:
    """Offer up to BLOCK scores to the heap."""
    cdef int places[BLOCK]
    cdef int at
    for at in range(above(block, count, scores[0], places)):
        if block[places[at]] > scores[0]:
            replace_worst(scores, ids, size, block[places[at]], start + places[at])


def rough_top(
    const uint8_t[:, ::1] queries, const float[::1] steps, const int8_t[:, ::1] rows,
    const float[::1] scales, const int32_t[::1] sums, const float[::1] bias, int topn,
):
    """Give each query's best rows, in no order. A query is `(queries - 8) * steps`, in 0 to 15.

    `sums` has the sum of each row, and `topn` is at most their number.
    """
    found = np.zeros((queries.shape[0], topn), np.int32)
    cdef int32_t[:, ::1] ids = found
    cdef float[:, ::1] scores = np.full((queries.shape[0], topn), -INFINITY, np.float32)
    cdef int32_t dots[2][BLOCK]
    cdef float values[BLOCK]
    cdef int64_t block, start, pair, query, last = queries.shape[0] - 1
    cdef int count
    with nogil:
        for block in range((rows.shape[0] + BLOCK - 1) // BLOCK if topn else 0):
            start = block * BLOCK
            count = min(<int64_t>BLOCK, rows.shape[0] - start)
            for pair in range(0, last + 1, 2):
                rough_dots(
                    &queries[pair, 0], &queries[min(pair + 1, last), 0], &rows[start, 0], count,
                    rows.shape[1], dots[0], dots[1],
                )
                for query in range(pair, min(pair + 1, last) + 1):
                    rough_scores(
                        dots[query - pair], &sums[start], &scales[start], &bias[start],
                        steps[query], count, values,
                    )
                    offer(values, start, count, &scores[query, 0], &ids[query, 0], topn)
    return found


def dense_at(
    const int16_t[:, ::1] queries, const float[::1] query_scales, const int8_t[:, ::1] rows,
    const float[::1] scales, const int64_t[::1] at_offsets, const int32_t[::1] at, float[::1] out,
):
    cdef int64_t query, place
    with nogil:
        for query in range(queries.shape[0]):
            for place in range(at_offsets[query], at_offsets[query + 1]):
                out[place] = (
                    fine_dot(&queries[query, 0], &rows[at[place], 0], rows.shape[1])
                    * scales[at[place]] * query_scales[query]
                )


def product_top(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const int64_t[::1] list_offsets, const int32_t[::1] listed, const float[::1] list_weights,
    int64_t width, int topn,
):
    """Give the largest entries in each row of queries × lists. All weights are above 0."""
    found = np.full((offsets.shape[0] - 1, topn), -1, np.int32)
    best = np.zeros((offsets.shape[0] - 1, topn), np.float32)
    cdef int32_t[:, ::1] ids = found
    cdef float[:, ::1] scores = best
    cdef float[::1] sums = np.zeros(width, np.float32)
    cdef int64_t query, term, entry, touched, count
    cdef float weight
    with nogil:
        for query in range(ids.shape[0]):
            touched = 0
            for term in range(offsets[query], offsets[query + 1]):
                weight = weights[term]
                touched += list_offsets[columns[term] + 1] - list_offsets[columns[term]]
                for entry in range(list_offsets[columns[term]], list_offsets[columns[term] + 1]):
                    sums[listed[entry]] += weight * list_weights[entry]
            if 16 * touched > width:  # then one sweep over all sums beats going back to each
                for entry in range(0, width, 64):
                    count = min(<int64_t>BLOCK, width - entry)
                    offer(&sums[entry], entry, count, &scores[query, 0], &ids[query, 0], topn)
                memset(&sums[0], 0, width * sizeof(float))
                continue
            for term in range(offsets[query], offsets[query + 1]):
                for entry in range(list_offsets[columns[term]], list_offsets[columns[term] + 1]):
                    weight = sums[listed[entry]]
                    sums[listed[entry]] = 0
                    if weight > scores[query, 0]:
                        replace_worst(&scores[query, 0], &ids[query, 0], topn, weight, listed[entry])
    return found, best


def product_at(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const int64_t[::1] list_offsets, const int32_t[::1] listed, const float[::1] list_weights,
    int64_t width, const int64_t[::1] at_offsets, const int32_t[::1] at, bint largest,
    float[::1] out,
):
    """Look at entries of queries × lists. With `largest`, take the largest product, not the sum."""
    cdef float[::1] sums = np.zeros(width, np.float32)
    cdef int64_t query, term, entry, place, start, end
    cdef float weight
    with nogil:
        for query in range(offsets.shape[0] - 1):
            for place in range(at_offsets[query], at_offsets[query + 1]):
                sums[at[place]] = 0  # the other sums are never read, so they may stay dirty
            for term in range(offsets[query], offsets[query + 1]):
                weight = weights[term]
                start, end = list_offsets[columns[term]], list_offsets[columns[term] + 1]
                if largest:
                    for entry in range(start, end):
                        sums[listed[entry]] = max(sums[listed[entry]], weight * list_weights[entry])
                else:
                    for entry in range(start, end):
                        sums[listed[entry]] += weight * list_weights[entry]
            for place in range(at_offsets[query], at_offsets[query + 1]):
                out[place] = sums[at[place]]


def sparse_at(
    const int64_t[::1] offsets, const int32_t[::1] columns, const float[::1] weights,
    const int64_t[::1] row_offsets, const int32_t[::1] row_columns, const float[::1] row_weights,
    int64_t width, const int64_t[::1] at_offsets, const int32_t[::1] at, float[::1] out,
):
    """Look at the dot products of sparse queries with sparse rows."""
    cdef float[::1] spread = np.zeros(width, np.float32)
    cdef int64_t query, term, place
    cdef float total
    with nogil:
        for query in range(offsets.shape[0] - 1):
            for term in range(offsets[query], offsets[query + 1]):
                spread[columns[term]] = weights[term]
            for place in range(at_offsets[query], at_offsets[query + 1]):
                total = 0
                for term in range(row_offsets[at[place]], row_offsets[at[place] + 1]):
                    total += spread[row_columns[term]] * row_weights[term]
                out[place] = total
            for term in range(offsets[query], offsets[query + 1]):
                spread[columns[term]] = 0


def relatives_at(
    const int64_t[::1] offsets, const int32_t[::1] labels, const float[::1] values,
    const int64_t[::1] parent_offsets, const int32_t[::1] parents,
    const int64_t[::1] at_offsets, const int32_t[::1] at, float[:, ::1] out,
):
    """From each query's values for some labels, look at the best parent's (`out[0]`), the
    children's sum (`out[1]`) and the sum over the siblings in the best family (`out[2]`)."""
    cdef float[::1] own = np.zeros(parent_offsets.shape[0], np.float32)
    cdef float[::1] below = np.zeros(parent_offsets.shape[0], np.float32)
    cdef int64_t query, entry, edge, place
    cdef int32_t label
    cdef float parent, siblings
    with nogil:
        for query in range(offsets.shape[0] - 1):
            for entry in range(offsets[query], offsets[query + 1]):
                own[labels[entry]] += values[entry]
                for edge in range(parent_offsets[labels[entry]], parent_offsets[labels[entry] + 1]):
                    below[parents[edge]] += values[entry]
            for place in range(at_offsets[query], at_offsets[query + 1]):
                label, parent, siblings = at[place], 0, 0
                for edge in range(parent_offsets[label], parent_offsets[label + 1]):
                    parent = max(parent, own[parents[edge]])
                    siblings = max(siblings, below[parents[edge]] - own[label])
                out[0, place], out[1, place], out[2, place] = parent, below[label], siblings
            for entry in range(offsets[query], offsets[query + 1]):
                own[labels[entry]] = 0
                for edge in range(parent_offsets[labels[entry]], parent_offsets[labels[entry] + 1]):
                    below[parents[edge]] = 0
