# A search in two steps: a shortlist by the rows' signs, and exact scores for that.

cdef extern from "signs.h" nogil:
    ctypedef struct Signs:
        const uint8_t *tiles
        const float *factors
        const float *bias
        int64_t count
        int lines

    ctypedef struct Lookup:
        uint8_t *tables
        float step
        float *estimates
        float *maxima

    enum: TILE_OF_SIGNS
    enum: BUCKETS
    enum: TOGETHER
    float write_signs(const int8_t *code, int size, uint8_t *out)
    void write_tables(const int16_t *query, float scale, int size, Lookup *lookup)
    void estimate(const Signs *signs, const Lookup *lookups, int queries)
    int64_t list_best(const Lookup *lookup, int64_t rows, int shortlist, int *listed)

MAX_SHORTLIST = BUCKETS // 2


def signs(quantized):
    """Return the tiles of signs, and each row's factor. Both are padded to a multiple of BLOCK rows."""
    cdef Codes table = quantized_rows(quantized)
    cdef int64_t row, lane, lines = table.size // 8, padded = (table.count + BLOCK - 1) // BLOCK * BLOCK
    result = np.zeros(padded * lines, np.uint8), np.zeros(padded, np.float32)
    cdef uint8_t[::1] tiles = result[0]
    cdef float[::1] factors = result[1]
    cdef int8_t[::1] room = np.empty(table.size, np.int8)
    cdef const int8_t *code
    with nogil:
        for row in range(table.count):
            if row + 4 * AHEAD < table.count:
                prefetch_row(&table, row + 4 * AHEAD)
            code, lane = row_codes(&table, row, &room[0]), row % TILE_OF_SIGNS
            factors[row] = table.scales[row] * write_signs(code, table.size, &tiles[(row - lane) * lines + lane])
    return result


def shortlisted_top(quantized_queries, quantized, const float[::1] row_bias, int shortlist, int topn):
    """Return each query's best rows and their scores, both (queries, topn).

    `topn` <= `shortlist` <= MAX_SHORTLIST, there are at least BUCKETS rows, and their size is a
    multiple of 64. `row_bias` may be None.
    """
    cdef const int16_t[:, ::1] queries = quantized_queries.codes
    cdef const float[::1] query_scales = quantized_queries.scales
    cdef Codes rows = quantized_rows(quantized)
    cdef const uint8_t[::1] tiles = quantized.signs[0]
    cdef const float[::1] factors = quantized.signs[1]
    cdef float[::1] bias = np.zeros(factors.shape[0], np.float32)
    if row_bias is not None:
        bias[: rows.count] = row_bias
    bias[rows.count :] = -INFINITY  # the padding is never listed
    cdef Signs signs = Signs(&tiles[0], &factors[0], &bias[0], factors.shape[0], rows.size // 8)
    shape = queries.shape[0], topn
    result = np.zeros(shape, np.int32), np.empty(shape, np.float32)
    cdef int32_t[:, ::1] ids = result[0]
    cdef float[:, ::1] scores = result[1]
    scores[:] = -INFINITY
    cdef int lane, lanes = max(min(queries.shape[0], <int>TOGETHER), 1)
    cdef float[:, ::1] estimates = np.empty((lanes, signs.count + BUCKETS), np.float32)
    cdef uint8_t[:, ::1] tables = np.empty((lanes, 4 * rows.size), np.uint8)
    cdef int[::1] listed = np.empty(signs.count, np.intc)
    cdef int8_t[::1] room = np.empty(rows.size, np.int8)
    cdef Lookup lookups[TOGETHER]
    cdef int64_t query, at, count, row
    cdef float score
    for lane in range(lanes):
        lookups[lane] = Lookup(&tables[lane, 0], 0, &estimates[lane, 0], &estimates[lane, signs.count])
    with nogil:
        for query in range(queries.shape[0]):
            if query % TOGETHER == 0:
                lanes = min(queries.shape[0] - query, <int>TOGETHER)
                for lane in range(lanes):
                    write_tables(&queries[query + lane, 0], query_scales[query + lane], rows.size, lookups + lane)
                estimate(&signs, lookups, lanes)
            count = list_best(lookups + query % TOGETHER, signs.count, shortlist, &listed[0])
            for at in range(count):
                if rows.places and at + 6 * AHEAD < count:
                    prefetch(rows.places + listed[at + 6 * AHEAD])
                if at + 3 * AHEAD < count:
                    prefetch_row(&rows, listed[at + 3 * AHEAD])
                row = listed[at]
                score = fine_dot(&queries[query, 0], row_codes(&rows, row, &room[0]), rows.size)
                score = score * rows.scales[row] * query_scales[query] + bias[row]
                if score > scores[query, 0]:
                    replace_worst(&scores[query, 0], &ids[query, 0], topn, score, row)
    return result
