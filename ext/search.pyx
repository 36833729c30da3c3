"""The kernels behind `Sparse`, `Quantized` and `tfidf`, which say what each one gives."""

from libc.math cimport INFINITY, logf, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memset

from simd cimport simd_init, vec_dot, vec_prefetch, vec_scale

import numpy as np

include "arrays.pxi"

cdef extern from "search.h" nogil:
    ctypedef struct Search:
        const int8_t *rows
        const int32_t *sums
        const float *scales
        const float *bias
        int64_t count
        int size
        int topn
        float *scores
        int32_t *ids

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
    cdef Search search = Search(
        rows=rows.codes, sums=&sums[0], scales=rows.scales, bias=&bias[0], count=rows.count,
        size=rows.size, topn=topn, scores=&scores[0, 0], ids=&ids[0, 0],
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
    cdef int32_t dots[2][BLOCK]
    cdef float values[BLOCK]
    cdef int64_t block, start, pair, query, last = queries.shape[0] - 1
    cdef int count
    with nogil:
        for block in range((rows.count + BLOCK - 1) // BLOCK if topn else 0):
            start = block * BLOCK
            count = min(<int64_t>BLOCK, rows.count - start)
            for pair in range(0, last + 1, 2):
                rough_dots(
                    &queries[pair, 0], &queries[min(pair + 1, last), 0],
                    rows.codes + start * rows.size, count, rows.size, dots[0], dots[1],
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
    cdef int32_t dot
    with nogil:
        for query in range(at.count):
            for place in range(at.offsets[query], at.offsets[query + 1]):
                if place + 2 * AHEAD < end:
                    row = at.values[place + 2 * AHEAD]
                    vec_prefetch(<const float *>(rows.codes + row * rows.size), rows.size // 4)
                    vec_prefetch(rows.scales + row, 1)
                row = at.values[place]
                dot = fine_dot(&queries[query, 0], rows.codes + row * rows.size, rows.size)
                out[place] = dot * rows.scales[row] * query_scales[query]
    return result


def sums(sparse, quantized, bint unit):
    cdef Rows weights = sparse_rows(sparse)
    cdef Codes table = quantized_rows(quantized)
    result = np.zeros((weights.count, table.size), np.float32)
    cdef float[:, ::1] vectors = result
    cdef int size = table.size
    cdef int64_t row, at, end = weights.offsets[weights.count]
    cdef const int8_t *code
    cdef float *vector
    cdef float weight
    with nogil:
        for row in range(weights.count):
            vector = &vectors[row, 0]
            for at in range(weights.offsets[row], weights.offsets[row + 1]):
                if at + AHEAD < end:
                    code = table.codes + <int64_t>weights.values[at + AHEAD] * size
                    vec_prefetch(<const float *>code, size // 4)
                code = table.codes + <int64_t>weights.values[at] * size
                weight = weights.weights[at] * table.scales[weights.values[at]]
                add_codes(weight, code, vector, size)
            if unit:
                vec_scale(1 / (sqrtf(vec_dot(vector, vector, size)) + 1e-6), vector, size)
    return result


def moments(const int8_t[:, ::1] codes):
    """Give the sum of each row and of its squares, of shape (2, rows)."""
    result = np.empty((2, codes.shape[0]), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef int64_t row
    with nogil:
        for row in range(codes.shape[0]):
            row_moments(&codes[row, 0], codes.shape[1], &out[0, row], &out[1, row])
    return result


def product_top(left, right, int topn):
    """Give columns and weights of shape (rows, topn). -1 marks an unfilled place."""
    cdef Rows queries = sparse_rows(left), lists = sparse_rows(right)
    found = np.full((queries.count, topn), -1, np.int32)
    best = np.zeros((queries.count, topn), np.float32)
    cdef int32_t[:, ::1] ids = found
    cdef float[:, ::1] scores = best
    cdef float[::1] sums = np.zeros(lists.width, np.float32)
    cdef int64_t query, term, entry, touched, count, start, end
    cdef int32_t column
    cdef float weight
    with nogil:
        for query in range(queries.count):
            touched = 0
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                weight = queries.weights[term]
                start = lists.offsets[queries.values[term]]
                end = lists.offsets[queries.values[term] + 1]
                touched += end - start
                for entry in range(start, end):
                    sums[lists.values[entry]] += weight * lists.weights[entry]
            if 16 * touched > lists.width:  # then one sweep over all sums beats going back to each
                for entry in range(0, lists.width, 64):
                    count = min(<int64_t>BLOCK, lists.width - entry)
                    offer(&sums[entry], entry, count, &scores[query, 0], &ids[query, 0], topn)
                memset(&sums[0], 0, lists.width * sizeof(float))
                continue
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                start = lists.offsets[queries.values[term]]
                end = lists.offsets[queries.values[term] + 1]
                for entry in range(start, end):
                    column = lists.values[entry]
                    weight = sums[column]
                    sums[column] = 0
                    if weight > scores[query, 0]:
                        replace_worst(&scores[query, 0], &ids[query, 0], topn, weight, column)
    return found, best


def product_at(left, right, ragged_at, bint largest):
    cdef Rows queries = sparse_rows(left), lists = sparse_rows(right), at = ragged_rows(ragged_at)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef float[::1] sums = np.zeros(lists.width, np.float32)
    cdef int64_t query, term, entry, place, start, end
    cdef int32_t column
    cdef float weight
    with nogil:
        for query in range(queries.count):
            for place in range(at.offsets[query], at.offsets[query + 1]):
                sums[at.values[place]] = 0  # the other sums are never read, so they may stay dirty
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                weight = queries.weights[term]
                start = lists.offsets[queries.values[term]]
                end = lists.offsets[queries.values[term] + 1]
                if largest:
                    for entry in range(start, end):
                        column = lists.values[entry]
                        sums[column] = max(sums[column], weight * lists.weights[entry])
                else:
                    for entry in range(start, end):
                        sums[lists.values[entry]] += weight * lists.weights[entry]
            for place in range(at.offsets[query], at.offsets[query + 1]):
                out[place] = sums[at.values[place]]
    return result


def sparse_at(left, right, ragged_at):
    cdef Rows queries = sparse_rows(left), rows = sparse_rows(right), at = ragged_rows(ragged_at)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef float[::1] spread = np.zeros(queries.width, np.float32)
    cdef int64_t query, term, place, row
    cdef float total
    with nogil:
        for query in range(queries.count):
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                spread[queries.values[term]] = queries.weights[term]
            for place in range(at.offsets[query], at.offsets[query + 1]):
                row, total = at.values[place], 0
                for term in range(rows.offsets[row], rows.offsets[row + 1]):
                    total += spread[rows.values[term]] * rows.weights[term]
                out[place] = total
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                spread[queries.values[term]] = 0
    return result


def tfidf(
    ragged, const float[::1] idf, const int32_t[:, ::1] word_terms, const float[::1] term_weights,
    const int32_t[::1] title_lengths, float title_weight,
):
    """Give (offsets, terms, weights). `word_terms` may be None."""
    cdef Rows texts = ragged_rows(ragged)
    cdef bint direct = word_terms is None
    cdef int slot, slots = 1 if direct else word_terms.shape[1]
    room = min(texts.offsets[texts.count] * slots, texts.count * idf.shape[0])
    result = np.zeros(texts.count + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] terms = result[1]
    cdef float[::1] weights = result[2]
    cdef float[::1] counts = np.zeros(idf.shape[0], np.float32)
    cdef int64_t text, token, at, filled = 0
    cdef int32_t word, term
    cdef float count, squares
    with nogil:
        for text in range(texts.count):
            for token in range(texts.offsets[text], texts.offsets[text + 1]):
                word = texts.values[token]
                count = title_weight if token - texts.offsets[text] < title_lengths[text] else 1
                for slot in range(slots if word >= 0 else 0):
                    term = word if direct else word_terms[word, slot]
                    if term < 0 or idf[term] == 0 or count * term_weights[slot] == 0:
                        continue
                    if counts[term] == 0:
                        terms[filled] = term
                        filled += 1
                    counts[term] += count * term_weights[slot]
            squares = 0
            for at in range(ends[text], filled):
                count = counts[terms[at]]
                counts[terms[at]] = 0
                weights[at] = (1 + logf(count) if count > 1 else count) * idf[terms[at]]
                squares += weights[at] * weights[at]
            for at in range(ends[text], filled):
                weights[at] /= sqrtf(squares)
            ends[text + 1] = filled
    return result[0], result[1][:filled].copy(), result[2][:filled].copy()
