"""The kernels behind `Sparse`, `Quantized` and `tfidf`, which say what each one gives."""

from libc.math cimport INFINITY, logf, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

from simd cimport simd_init, vec_dot, vec_scale

import numpy as np

include "arrays.pxi"
include "scratch.pxi"

cdef extern from "search.h" nogil:
    ctypedef struct Codes:
        int64_t count
        int size
        int packed
        const int8_t *codes
        const float *scales
        const int32_t *places

    ctypedef struct Search:
        Codes rows
        const int32_t *sums
        const float *bias
        int topn
        float *scores
        int32_t *ids
        int8_t *room

    void prefetch(const void *address)
    void prefetch_row(const Codes *table, int64_t row)
    const int8_t *row_codes(const Codes *table, int64_t row, int8_t *room)
    const int8_t *block_codes(const Codes *table, int64_t first, int count, int8_t *room)
    void nearest_levels(uint8_t *nearest)
    float pack_row(const int8_t *code, int size, const uint8_t *nearest, uint8_t *out)
    float round_row(const float *vector, int size, float largest, int16_t *out)
    int avx512_init()
    void add_codes(float weight, const int8_t *code, float *vector, int size)
    void row_moments(const int8_t *code, int size, int32_t *sum, int32_t *squares)
    void replace_worst(float *scores, int32_t *ids, int size, float score, int32_t id)
    void scan_groups(Search search, const uint8_t *queries, const float *steps, int64_t groups)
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

USES_AVX2 = bool(simd_init())
USES_AVX512 = bool(avx512_init())

cdef enum:
    GROUP = 16  # queries in one AVX-512 register
    BLOCK = 64  # rows that stay in the fastest cache while all queries pass over them
    AHEAD = 3  # rows fetched before they are needed: a table is far larger than the cache


cdef Codes quantized_rows(object quantized) except *:
    scales, places = quantized.scales, quantized.places
    cdef Codes table = Codes(
        len(scales), quantized.size, quantized.is_packed,
        <const int8_t *>data_of(quantized.codes, 1), <const float *>data_of(scales, 4), NULL,
    )
    if places is not None:
        table.places = <const int32_t *>data_of(places, 4)
    return table


cdef inline void offer(
    const float *block, int32_t start, int count, float *scores, int32_t *ids, int size
) noexcept nogil:
    """Offer up to BLOCK scores to the heap."""
    cdef int places[BLOCK]
    cdef int at
    for at in range(above(block, count, scores[0], places)):
        if block[places[at]] > scores[0]:
            replace_worst(scores, ids, size, block[places[at]], start + places[at])


cdef wide_top(queries, steps, quantized, const float[::1] bias, int topn):
    """As `rough_top`, with the queries interleaved 4 dimensions at a time."""
    cdef Codes rows = quantized_rows(quantized)
    cdef const int32_t[::1] sums = quantized.code_sums
    count, size = queries.shape
    cdef int64_t groups = (count + GROUP - 1) // GROUP
    padded = np.zeros((groups * GROUP, size), np.uint8)
    padded[:count] = queries
    room = np.empty(padded.size + 64, np.uint8)
    aligned = room[-room.ctypes.data % 64 :][: padded.size]
    aligned[:] = padded.view(np.uint32).reshape(groups, GROUP, -1).transpose(0, 2, 1).ravel().view(np.uint8)
    cdef const uint8_t[::1] interleaved = aligned
    cdef const float[::1] padded_steps = np.resize(steps, groups * GROUP)
    best = np.full((groups * GROUP, topn), -INFINITY, np.float32)
    best[count:] = INFINITY  # the padding finds nothing
    found = np.zeros(best.shape, np.int32)
    cdef float[:, ::1] scores = best
    cdef int32_t[:, ::1] ids = found
    cdef int8_t[::1] tile = np.empty(4 * size, np.int8)
    cdef Search search = Search(
        rows=rows, sums=&sums[0], bias=&bias[0], topn=topn, scores=&scores[0, 0], ids=&ids[0, 0],
        room=&tile[0],
    )
    with nogil:
        scan_groups(search, &interleaved[0], &padded_steps[0], groups)
    return found[:count]


def rough_top(
    const uint8_t[:, ::1] queries, const float[::1] steps, quantized, const float[::1] bias, int topn
):
    """Give each query's best rows, in no order. A query is `(queries - 8) * steps`, in 0 to 15.

    `topn` is at most the number of rows.
    """
    if USES_AVX512 and topn and queries.shape[0] > 4 and queries.shape[1] % 32 == 0:
        return wide_top(np.asarray(queries), np.asarray(steps), quantized, bias, topn)
    cdef Codes rows = quantized_rows(quantized)
    cdef const int32_t[::1] sums = quantized.code_sums
    found = np.zeros((queries.shape[0], topn), np.int32)
    cdef int32_t[:, ::1] ids = found
    cdef float[:, ::1] scores = np.full((queries.shape[0], topn), -INFINITY, np.float32)
    cdef int8_t[::1] room = np.empty(BLOCK * rows.size, np.int8)
    cdef const int8_t *codes
    cdef int32_t dots[2][BLOCK]
    cdef float values[BLOCK]
    cdef int64_t block, start, pair, query, last = queries.shape[0] - 1
    cdef int count
    with nogil:
        for block in range((rows.count + BLOCK - 1) // BLOCK if topn else 0):
            start = block * BLOCK
            count = min(<int64_t>BLOCK, rows.count - start)
            codes = block_codes(&rows, start, count, &room[0])
            for pair in range(0, last + 1, 2):
                rough_dots(
                    &queries[pair, 0], &queries[min(pair + 1, last), 0],
                    codes, count, rows.size, dots[0], dots[1],
                )
                for query in range(pair, min(pair + 1, last) + 1):
                    rough_scores(
                        dots[query - pair], &sums[start], rows.scales + start, &bias[start],
                        steps[query], count, values,
                    )
                    offer(values, start, count, &scores[query, 0], &ids[query, 0], topn)
    return found


def dense_at(quantized_queries, quantized, ragged_at):
    cdef const int16_t[:, ::1] queries = quantized_queries.codes
    cdef const float[::1] query_scales = quantized_queries.scales
    cdef Codes rows = quantized_rows(quantized)
    cdef Rows at = ragged_rows(ragged_at)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef int64_t query, place, row, end = at.offsets[at.count]
    cdef int8_t[::1] room = np.empty(rows.size, np.int8)
    cdef int32_t dot
    with nogil:
        for query in range(at.count):
            for place in range(at.offsets[query], at.offsets[query + 1]):
                if place + 2 * AHEAD < end:
                    prefetch_row(&rows, at.values[place + 2 * AHEAD])
                row = at.values[place]
                dot = fine_dot(&queries[query, 0], row_codes(&rows, row, &room[0]), rows.size)
                out[place] = dot * rows.scales[row] * query_scales[query]
    return result


def sums(sparse, quantized, bint unit):
    cdef Rows weights = sparse_rows(sparse)
    cdef Codes table = quantized_rows(quantized)
    result = np.zeros((weights.count, table.size), np.float32)
    cdef float[:, ::1] vectors = result
    cdef int size = table.size
    cdef int64_t row, at, end = weights.offsets[weights.count]
    cdef int8_t[::1] room = np.empty(size, np.int8)
    cdef const int8_t *code
    cdef float *vector
    cdef float weight
    with nogil:
        for row in range(weights.count):
            vector = &vectors[row, 0]
            for at in range(weights.offsets[row], weights.offsets[row + 1]):
                if at + AHEAD < end:
                    prefetch_row(&table, weights.values[at + AHEAD])
                code = row_codes(&table, weights.values[at], &room[0])
                weight = weights.weights[at] * table.scales[weights.values[at]]
                add_codes(weight, code, vector, size)
            if unit:
                vec_scale(1 / (sqrtf(vec_dot(vector, vector, size)) + 1e-6), vector, size)
    return result


def rounded(const float[:, ::1] vectors, float largest):
    """Give each row as int16 codes of up to `largest`, and its step."""
    result = np.empty((vectors.shape[0], vectors.shape[1]), np.int16), np.empty(vectors.shape[0], np.float32)
    cdef int16_t[:, ::1] codes = result[0]
    cdef float[::1] steps = result[1]
    cdef int64_t row
    with nogil:
        for row in range(vectors.shape[0]):
            steps[row] = round_row(&vectors[row, 0], vectors.shape[1], largest, &codes[row, 0])
    return result


def moments(quantized):
    """Give the sum of each row's codes and of their squares, of shape (2, rows)."""
    cdef Codes table = quantized_rows(quantized)
    result = np.empty((2, table.count), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef int8_t[::1] room = np.empty(table.size, np.int8)
    cdef int64_t row
    with nogil:
        for row in range(table.count):
            row_moments(row_codes(&table, row, &room[0]), table.size, &out[0, row], &out[1, row])
    return result


def unpacked(quantized):
    """Give the rows' 8-bit codes, of shape (rows, size)."""
    cdef Codes table = quantized_rows(quantized)
    result = np.empty((table.count, table.size), np.int8)
    cdef int8_t[:, ::1] out = result
    with nogil:
        block_codes(&table, 0, table.count, &out[0, 0])
    return result


def packed(const int8_t[:, ::1] codes):
    """Give 4-bit codes (rows, size / 2), and a factor for each row's scale."""
    result = np.empty((codes.shape[0], codes.shape[1] // 2), np.uint8), np.empty(codes.shape[0], np.float32)
    cdef uint8_t[:, ::1] out = result[0]
    cdef float[::1] factors = result[1]
    cdef uint8_t nearest[256]
    cdef int64_t row
    with nogil:
        nearest_levels(nearest)
        for row in range(codes.shape[0]):
            factors[row] = pack_row(&codes[row, 0], codes.shape[1], nearest, &out[row, 0])
    return result


include "search_sparse.pxi"
include "search_signs.pxi"
