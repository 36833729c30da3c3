# Eq. 9 to 13: sample labels until one outranks a relevant label, then part the two.

cdef enum:
    DRAWS_AHEAD = 16  # a power of two


cdef struct Ranker:
    float *labels  # Y, a row of `size` per label
    const float *locks  # a factor on each label's steps
    float *bias  # added to each label's score; NULL for none
    float *bilinear  # W
    const int32_t *table  # the label rows that negatives are drawn from; a row may recur
    int table_size, seen_count, size, max_draws
    float margin
    # The rest belongs to one thread.
    float *query  # what the labels are scored against: x'W for the document at hand
    float *difference
    uint8_t *relevant  # marks that document's label rows
    int32_t drawn[DRAWS_AHEAD]  # draws wait here while their rows are fetched
    unsigned int turn
    uint64_t seed, random
    bint repeating  # the draws are those of the last document, so their rows are in the cache
    # The negatives scored so far. While `query` stays, the next search goes on through them.
    int32_t *pool
    float *pool_scores
    int pooled, cursor


cdef struct Violation:
    int32_t label  # -1 for none
    int draws
    float hinge


cdef inline float *label_row(Ranker *r, int32_t label) noexcept nogil:
    return r.labels + <int64_t>label * r.size


cdef inline void project(
    const float *vector, const float *bilinear, float *query, int size
) noexcept nogil:
    cdef int i
    memset(query, 0, size * sizeof(float))
    for i in range(size):
        vec_axpy(vector[i], bilinear + <int64_t>i * size, query, size)


cdef inline int32_t next_label(Ranker *r) noexcept nogil:
    cdef unsigned int slot = r.turn % DRAWS_AHEAD
    cdef int32_t label = r.drawn[slot]
    r.drawn[slot] = r.table[random_below(&r.random, r.table_size)]
    if not r.repeating:
        vec_prefetch(label_row(r, r.drawn[slot]), r.size)
    r.turn += 1
    return label


cdef inline void restart_draws(Ranker *r, uint64_t seed) noexcept nogil:
    r.repeating = seed == r.seed
    r.seed = r.random = seed
    for _ in range(DRAWS_AHEAD):
        next_label(r)


cdef inline void mark_relevant(Ranker *r, const int32_t *labels, int count, bint on) noexcept nogil:
    cdef int i
    for i in range(count):
        r.relevant[labels[i]] = on


cdef inline void empty_pool(Ranker *r) noexcept nogil:
    r.pooled = r.cursor = 0


cdef inline float label_score(Ranker *r, int32_t label) noexcept nogil:
    cdef float score = vec_dot(r.query, label_row(r, label), r.size)
    return score + r.bias[label] if r.bias else score


cdef inline void add_to_pool(Ranker *r) noexcept nogil:
    cdef int32_t label = next_label(r)
    while r.relevant[label]:
        label = next_label(r)
    r.pool[r.pooled] = label
    r.pool_scores[r.pooled] = label_score(r, label)
    r.pooled += 1


cdef inline Violation find_violator(Ranker *r, int32_t positive, int others) noexcept nogil:
    """Draw from the `others` irrelevant labels until one scores within the margin."""
    cdef float bar = label_score(r, positive) - r.margin
    cdef int draws, slot, limit = min(others, r.max_draws)
    for draws in range(1, limit + 1):
        slot = r.cursor
        r.cursor = slot + 1 if slot + 1 < limit else 0
        if slot == r.pooled:
            add_to_pool(r)
        if r.pool_scores[slot] >= bar:
            return Violation(r.pool[slot], draws, r.pool_scores[slot] - bar)
    return Violation(-1, limit, 0)


cdef inline double harmonic(int n) noexcept nogil:
    cdef double total = 0
    cdef int i
    if n > 32:  # the series is then closer than float32 can tell
        return log(n) + 0.5772156649015329 + 0.5 / n - 1 / (12.0 * n * n)
    for i in range(1, n + 1):
        total += 1.0 / i
    return total


cdef inline double rank_weight(Violation found, int others, int positives) noexcept nogil:
    """Return Eq. 11's weight for the rank that Eq. 12 estimates, shared by a document's labels."""
    return harmonic(others // found.draws) / positives


cdef void warp_step(
    Ranker *r, float *document, float document_lock, int32_t positive, int32_t violator, float step
) noexcept nogil:
    """Step x, W and both labels, each along its gradient at the old values; then renew `query`."""
    cdef float *up = label_row(r, positive)
    cdef float *down = label_row(r, violator)
    cdef float *row
    cdef float slope
    cdef int i
    for i in range(r.size):
        r.difference[i] = up[i] - down[i]
    step_within_norm(up, r.locks[positive], step, r.query, r.size)
    step_within_norm(down, r.locks[violator], -step, r.query, r.size)
    for i in range(r.size):
        row = r.bilinear + <int64_t>i * r.size
        slope = vec_dot(row, r.difference, r.size)
        vec_axpy(step * document[i], r.difference, row, r.size)
        document[i] += document_lock * step * slope
    if document_lock:
        limit_norm(document, r.size)
    project(document, r.bilinear, r.query, r.size)


cdef inline int add_once(int32_t *items, int count, int32_t item) noexcept nogil:
    cdef int i
    for i in range(count):
        if items[i] == item:
            return count
    items[count] = item
    return count + 1


cdef int rank_labels(
    Ranker *r, float *document, float document_lock, const int32_t *positives, int count,
    float rate, int32_t *touched, double *loss,
) noexcept nogil:
    """Take Eq. 13's steps for a document. List the labels that moved, and return their number."""
    cdef int i, moved = 0, others = r.seen_count - count
    cdef Violation found
    cdef double weight
    project(document, r.bilinear, r.query, r.size)
    mark_relevant(r, positives, count, True)
    for i in range(count):
        empty_pool(r)  # each step moves the query, and Algorithm 1 draws afresh
        found = find_violator(r, positives[i], others)
        if found.label < 0:
            continue
        weight = rank_weight(found, others, count)
        loss[0] += weight * found.hinge
        warp_step(r, document, document_lock, positives[i], found.label, rate * weight)
        moved = add_once(touched, moved, positives[i])
        moved = add_once(touched, moved, found.label)
    mark_relevant(r, positives, count, False)
    return moved
