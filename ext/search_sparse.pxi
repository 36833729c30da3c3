# Products of sparse matrices, and TF-IDF.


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
    cdef const int64_t[::1] offsets = matrix.offsets
    cdef const uint16_t[::1] short_columns
    cdef const int32_t[::1] columns
    cdef const int8_t[::1] codes
    cdef const float[::1] weights
    cdef Postings lists = Postings(&offsets[0], NULL, NULL, NULL, NULL, matrix.scale, matrix.width)
    if matrix.columns.itemsize == 2:
        short_columns = matrix.columns
        lists.short_columns = &short_columns[0]
    else:
        columns = matrix.columns
        lists.columns = &columns[0]
    if matrix.weights is None:
        return lists
    if matrix.weights.itemsize == 1:
        codes = matrix.weights
        lists.codes = &codes[0]
    else:
        weights = matrix.weights
        lists.weights = &weights[0]
    return lists


cdef inline int32_t column_at(const Postings *lists, int64_t entry) noexcept nogil:
    return lists.columns[entry] if lists.columns else lists.short_columns[entry]


cdef inline float weight_at(const Postings *lists, int64_t entry) noexcept nogil:
    """Give an entry's weight, before the scale."""
    if lists.codes:
        return lists.codes[entry]
    return lists.weights[entry] if lists.weights else 1


cdef inline void prefetch_list(const Postings *lists, int64_t row) noexcept nogil:
    cdef int64_t entry = lists.offsets[row]
    if lists.columns:
        prefetch(lists.columns + entry)
    else:
        prefetch(lists.short_columns + entry)
    if lists.codes:
        prefetch(lists.codes + entry)
    elif lists.weights:
        prefetch(lists.weights + entry)


cdef inline void prefetch_ahead(
    const Postings *lists, const int32_t *rows, int64_t at, int64_t end
) noexcept nogil:
    """Fetch what the next of `rows` will need: first where a list starts, and later its start."""
    if at + 4 * AHEAD < end:
        prefetch(lists.offsets + rows[at + 4 * AHEAD])
        prefetch_list(lists, rows[at + 2 * AHEAD])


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
        else:
            for entry in range(start, end):
                sums[column_at(&lists, entry)] += weight * weight_at(&lists, entry)
    return products


def product_top(left, right, int topn):
    """Give columns and weights of shape (rows, topn). -1 marks an unfilled place."""
    cdef Rows queries = sparse_rows(left)
    cdef Postings lists = postings_of(right)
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
            touched = add_rows(&queries, query, lists, &sums[0], False)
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
                    column = column_at(&lists, entry)
                    weight = sums[column]
                    sums[column] = 0
                    if weight > scores[query, 0]:
                        replace_worst(&scores[query, 0], &ids[query, 0], topn, weight, column)
    return found, best


def product_at(left, right, ragged_at, bint largest):
    cdef Rows queries = sparse_rows(left), at = ragged_rows(ragged_at)
    cdef Postings lists = postings_of(right)
    result = np.empty(at.offsets[at.count], np.float32)
    cdef float[::1] out = result
    cdef float[::1] sums = np.zeros(lists.width, np.float32)
    cdef int64_t query, place
    with nogil:
        for query in range(queries.count):
            for place in range(at.offsets[query], at.offsets[query + 1]):
                sums[at.values[place]] = 0  # the other sums are never read, so they may stay dirty
            add_rows(&queries, query, lists, &sums[0], largest)
            for place in range(at.offsets[query], at.offsets[query + 1]):
                out[place] = sums[at.values[place]]
    return result


def sparse_at(left, right, ragged_at):
    cdef Rows queries = sparse_rows(left), at = ragged_rows(ragged_at)
    cdef Postings rows = postings_of(right)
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
