# Products of sparse matrices, and TF-IDF.


cdef enum:
    PREFETCHED_BYTES = 512


# A Sparse or a CompactSparse. Of each pair of pointers, one at most is set.
cdef struct Postings:
    const int64_t *offsets
    const uint16_t *short_columns
    const int32_t *columns
    const int8_t *codes
    const float *weights
    float scale
    int64_t width


cdef Postings postings_of(object matrix) except *:
    cdef const int64_t *offsets = <const int64_t *>data_of(matrix.offsets, 8)
    cdef Postings lists = Postings(offsets, NULL, NULL, NULL, NULL, matrix.scale, matrix.width)
    columns, weights = matrix.columns, matrix.weights
    if columns.itemsize == 2:
        lists.short_columns = <const uint16_t *>data_of(columns, 2)
    else:
        lists.columns = <const int32_t *>data_of(columns, 4)
    if weights is None:
        return lists
    if weights.itemsize == 1:
        lists.codes = <const int8_t *>data_of(weights, 1)
    else:
        lists.weights = <const float *>data_of(weights, 4)
    return lists


cdef inline int32_t column_at(const Postings *lists, int64_t entry) noexcept nogil:
    return lists.columns[entry] if lists.columns else lists.short_columns[entry]


cdef inline float weight_at(const Postings *lists, int64_t entry) noexcept nogil:
    """Give an entry's weight, before the scale."""
    if lists.codes:
        return lists.codes[entry]
    return lists.weights[entry] if lists.weights else 1


cdef inline void prefetch_span(const void *values, int64_t start, int64_t end, int size) noexcept nogil:
    """Fetch the first lines of these values. The processor follows a longer list by itself."""
    cdef int64_t at = start * size, stop = min(end * size, at + PREFETCHED_BYTES)
    while at < stop:
        prefetch(<const char *>values + at)
        at += 64


cdef inline void prefetch_list(const Postings *lists, int64_t row) noexcept nogil:
    cdef int64_t start = lists.offsets[row], end = lists.offsets[row + 1]
    if lists.columns:
        prefetch_span(lists.columns, start, end, 4)
    else:
        prefetch_span(lists.short_columns, start, end, 2)
    if lists.codes:
        prefetch_span(lists.codes, start, end, 1)
    elif lists.weights:
        prefetch_span(lists.weights, start, end, 4)


cdef inline void prefetch_ahead(
    const Postings *lists, const int32_t *rows, int64_t at, int64_t end
) noexcept nogil:
    """Fetch what the next of `rows` will need: first where a list starts, and later its start."""
    if at + 4 * AHEAD < end:
        prefetch(lists.offsets + rows[at + 4 * AHEAD])
        prefetch_list(lists, rows[at + 2 * AHEAD])


ctypedef fused Column:
    uint16_t
    int32_t


cdef inline void add_list(
    const Postings *lists, const Column *columns, int64_t start, int64_t end, float weight, float *sums
) noexcept nogil:
    """Add a list times `weight`. There is a loop for each type, so that none tests it."""
    cdef const int8_t *codes = lists.codes
    cdef const float *weights = lists.weights
    cdef int64_t entry
    if codes:
        for entry in range(start, end):
            sums[columns[entry]] += weight * codes[entry]
    elif weights:
        for entry in range(start, end):
            sums[columns[entry]] += weight * weights[entry]
    else:
        for entry in range(start, end):
            sums[columns[entry]] += weight


cdef inline int64_t add_rows(
    const Rows *queries, int64_t query, Postings lists, float *sums, bint largest
) noexcept nogil:
    """Add one row of `queries @ lists` to `sums`, and give the number of products."""
    cdef int64_t term, entry, start, end, products = 0
    cdef int32_t column
    cdef float weight
    for term in range(queries.offsets[query], queries.offsets[query + 1]):
        prefetch_ahead(&lists, queries.values, term, queries.offsets[queries.count])
        weight = queries.weights[term] * lists.scale
        start = lists.offsets[queries.values[term]]
        end = lists.offsets[queries.values[term] + 1]
        products += end - start
        if largest:
            for entry in range(start, end):
                column = column_at(&lists, entry)
                sums[column] = max(sums[column], weight * weight_at(&lists, entry))
        elif lists.columns:
            add_list[int32_t](&lists, lists.columns, start, end, weight, sums)
        else:
            add_list[uint16_t](&lists, lists.short_columns, start, end, weight, sums)
    return products


def product_top(left, right, int topn):
    """Give (offsets, columns, weights), with up to `topn` entries in each row."""
    cdef Rows queries = sparse_rows(left)
    cdef Postings lists = postings_of(right)
    room = queries.count * topn
    result = np.zeros(queries.count + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] columns = result[1]
    cdef float[::1] weights = result[2]
    cdef float *sums = <float *>borrowed_zeros(lists.width * sizeof(float))
    cdef int64_t query, term, entry, touched, count, start, end, filled = 0
    cdef int32_t column
    cdef int32_t *ids
    cdef float *scores
    cdef float weight
    with nogil:
        for query in range(queries.count if topn else 0):
            ids, scores = &columns[filled], &weights[filled]
            memset(scores, 0, topn * sizeof(float))
            touched = add_rows(&queries, query, lists, sums, False)
            if 16 * touched > lists.width:  # then one sweep over all sums beats going back to each
                for entry in range(0, lists.width, 64):
                    count = min(<int64_t>BLOCK, lists.width - entry)
                    offer(sums + entry, entry, count, scores, ids, topn)
                memset(sums, 0, lists.width * sizeof(float))
            else:
                for term in range(queries.offsets[query], queries.offsets[query + 1]):
                    start = lists.offsets[queries.values[term]]
                    end = lists.offsets[queries.values[term] + 1]
                    for entry in range(start, end):
                        column = column_at(&lists, entry)
                        weight = sums[column]
                        sums[column] = 0
                        if weight > scores[0]:
                            replace_worst(scores, ids, topn, weight, column)
            for entry in range(topn):
                if scores[entry] > 0:
                    columns[filled], weights[filled] = ids[entry], scores[entry]
                    filled += 1
            ends[query + 1] = filled
    return result[0], result[1][:filled], result[2][:filled]


def product_at(left, right, ragged_at, bint largest):
    cdef Rows queries = sparse_rows(left), at = ragged_rows(ragged_at)
    cdef Postings lists = postings_of(right)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef float *sums = <float *>borrowed_zeros(lists.width * sizeof(float))
    cdef int64_t query, place, touched = 0
    with nogil:
        for query in range(queries.count):
            for place in range(at.offsets[query], at.offsets[query + 1]):
                sums[at.values[place]] = 0  # the other sums are never read, so they may stay dirty
            touched += add_rows(&queries, query, lists, sums, largest)
            for place in range(at.offsets[query], at.offsets[query + 1]):
                out[place] = sums[at.values[place]]
        if 16 * touched > lists.width:
            memset(sums, 0, lists.width * sizeof(float))
        else:
            clear_columns(&queries, &lists, sums)
    return result


cdef inline void clear_columns(const Rows *queries, const Postings *lists, float *sums) noexcept nogil:
    cdef int64_t term, entry
    for term in range(queries.offsets[0], queries.offsets[queries.count]):
        for entry in range(lists.offsets[queries.values[term]], lists.offsets[queries.values[term] + 1]):
            sums[column_at(lists, entry)] = 0


def sparse_at(left, right, ragged_at):
    cdef Rows queries = sparse_rows(left), at = ragged_rows(ragged_at)
    cdef Postings rows = postings_of(right)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef float *spread = <float *>borrowed_zeros(max(queries.width, rows.width) * sizeof(float))
    cdef int64_t query, term, place, row
    cdef float total
    with nogil:
        for query in range(queries.count):
            for term in range(queries.offsets[query], queries.offsets[query + 1]):
                spread[queries.values[term]] = queries.weights[term]
            for place in range(at.offsets[query], at.offsets[query + 1]):
                prefetch_ahead(&rows, at.values, place, at.offsets[at.count])
                row, total = at.values[place], 0
                for term in range(rows.offsets[row], rows.offsets[row + 1]):
                    total += spread[column_at(&rows, term)] * weight_at(&rows, term)
                out[place] = total * rows.scale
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
    cdef float *counts = <float *>borrowed_zeros(idf.shape[0] * sizeof(float))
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
