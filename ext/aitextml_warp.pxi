# Eq. 9 to 13: sample labels until one outranks a relevant label, then part the two.

cdef enum:
    DRAWS_AHEAD = 16  # a power of two


cdef struct Ranker:
    float *labels  # Y, a row of `size` per label
    float *bilinear  # W
    const int32_t *seen  # the rows of the labels that have examples
    int seen_count, size, max_draws
    float margin
    # The rest belongs to one thread.
    float *query  # x'W for the document at hand
    float *difference
    uint8_t *relevant  # marks that document's label rows
    int32_t drawn[DRAWS_AHEAD]  # draws wait here while their rows are fetched
    unsigned int turn
    uint64_t random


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
    r.drawn[slot] = r.seen[random_below(&r.random, r.seen_count)]
    vec_prefetch(label_row(r, r.drawn[slot]), r.size)
    r.turn += 1
    return label


cdef inline void restart_draws(Ranker *r, uint64_t seed) noexcept nogil:
    r.random = seed
    for _ in range(DRAWS_AHEAD):
        next_label(r)


cdef inline Violation find_violator(Ranker *r, int32_t positive, int others) noexcept nogil:
    """Draw from the `others` irrelevant labels until one scores within the margin."""
    cdef float bar = vec_dot(r.query, label_row(r, positive), r.size) - r.margin
    cdef float hinge
    cdef int32_t label
    cdef int draws = 0
    while draws < min(others, r.max_draws):
        label = next_label(r)
        if r.relevant[label]:
            continue
        draws += 1
        hinge = vec_dot(r.query, label_row(r, label), r.size) - bar
        if hinge >= 0:
            return Violation(label, draws, hinge)
    return Violation(-1, draws, 0)


cdef inline double harmonic(int n) noexcept nogil:
    cdef double total = 0
    cdef int i
    if n > 32:  # the series is then closer than float32 can tell
        return log(n) + 0.5772156649015329 + 0.5 / n - 1 / (12.0 * n * n)
    for i in range(1, n + 1):
        total += 1.0 / i
    return total


cdef void part(
    Ranker *r, float *document, int32_t positive, int32_t violator, float step
) noexcept nogil:
    """Step x, W and both labels, each along its gradient at the old values; then renew `query`."""
    cdef float *up = label_row(r, positive)
    cdef float *down = label_row(r, violator)
    cdef float *row
    cdef float slope
    cdef int i
    for i in range(r.size):
        r.difference[i] = up[i] - down[i]
    vec_axpy(step, r.query, up, r.size)
    vec_axpy(-step, r.query, down, r.size)
    for i in range(r.size):
        row = r.bilinear + <int64_t>i * r.size
        slope = vec_dot(row, r.difference, r.size)
        vec_axpy(step * document[i], r.difference, row, r.size)
        document[i] += step * slope
    limit_norm(up, r.size)
    limit_norm(down, r.size)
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
    Ranker *r, float *document, const int32_t *positives, int count, float rate,
    int32_t *touched, double *loss,
) noexcept nogil:
    """Take Eq. 13's steps for a document. List the labels that moved, and give their number."""
    cdef int i, moved = 0, others = r.seen_count - count
    cdef Violation found
    cdef double weight
    project(document, r.bilinear, r.query, r.size)
    for i in range(count):
        r.relevant[positives[i]] = True
    for i in range(count):
        found = find_violator(r, positives[i], others)
        if found.label < 0:
            continue
        weight = harmonic(others // found.draws) / count
        loss[0] += weight * found.hinge
        part(r, document, positives[i], found.label, rate * weight)
        moved = add_once(touched, moved, positives[i])
        moved = add_once(touched, moved, found.label)
    for i in range(count):
        r.relevant[positives[i]] = False
    return moved
