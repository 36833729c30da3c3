# Eq. 3 to 5: a text's vector and the words around a place predict the word at that place.

ctypedef unsigned long long (*dmc_neg_t)(
    int negative, uint32_t *cum_table, unsigned long long cum_table_len,
    unsigned long long next_random, float *neu1, float *syn1neg, int word, float alpha,
    float *work, int layer1_size, int vector_size, int learn_hidden,
) noexcept nogil

cdef dmc_neg_t gensim_dmc_neg = <dmc_neg_t>gensim_kernel(
    "gensim.models.doc2vec_inner",
    "fast_document_dmc_neg",
    "unsigned PY_LONG_LONG (int const, uint32_t *, unsigned PY_LONG_LONG, unsigned PY_LONG_LONG,"
    "float *, float *, int const, float const, float *, int const, int const, int)",
)

cdef enum:
    GENSIM_SCORE_LIMIT = 6  # its table of sigmoids ends here, and it skips what lies beyond


cdef struct Words:
    float *inputs  # U, a row of `size` per word
    const float *locks  # a factor on each input row's steps
    float *outputs  # U', a row of `width` per word
    const uint32_t *cumulative  # the noise distribution, summed up to 2**31 - 1
    const int32_t *guide  # the first word of each slice of that range
    int guide_shift, size, width, window, negative, padding
    # The rest belongs to one thread.
    float *context
    float *error
    int32_t *targets  # the word to predict, then its noise words
    int32_t *upcoming  # the same for the next place, drawn early so that their rows can be fetched
    uint64_t random


cdef inline void limit_norm(float *vector, int size) noexcept nogil:
    cdef float square = vec_dot(vector, vector, size)
    if square > 1:
        vec_scale(1 / sqrtf(square), vector, size)


cdef inline void step_within_norm(
    float *vector, float lock, float step, const float *direction, int size
) noexcept nogil:
    if lock:  # a locked vector also keeps a length above 1
        vec_axpy(lock * step, direction, vector, size)
        limit_norm(vector, size)


cdef inline void draw_upcoming(Words *w, int32_t word) noexcept nogil:
    cdef uint32_t point
    cdef int32_t found
    cdef int j
    w.upcoming[0] = word
    for j in range(1, w.negative + 1):
        point = random_below(&w.random, 0x7FFFFFFF)
        found = w.guide[point >> w.guide_shift]
        while w.cumulative[found] <= point:
            found += 1
        w.upcoming[j] = found


cdef inline float *output_row(Words *w, int32_t word) noexcept nogil:
    return w.outputs + <int64_t>word * w.width


cdef inline float *input_row(Words *w, int32_t word) noexcept nogil:
    return w.inputs + <int64_t>word * w.size


cdef inline int32_t neighbour(
    Words *w, const int32_t *tokens, int64_t length, int64_t place, int slot
) noexcept nogil:
    """Return the word in one of the 2 * window slots around `place`."""
    cdef int64_t at = place - w.window + slot + (slot >= w.window)
    return tokens[at] if 0 <= at < length else w.padding


cdef inline void move_to(
    Words *w, const float *vector, const int32_t *tokens, int64_t length, int64_t place
) noexcept nogil:
    """Set the targets and Eq. 2's context for `place`. Places must come in order."""
    cdef size_t row_bytes = w.size * sizeof(float)
    cdef int slot
    cdef int32_t word
    if place == 0:
        draw_upcoming(w, tokens[0])
    w.targets, w.upcoming = w.upcoming, w.targets
    draw_upcoming(w, tokens[min(place + 1, length - 1)])
    word = neighbour(w, tokens, length, place + 1, 2 * w.window - 1)
    vec_prefetch(input_row(w, word), w.size)
    memcpy(w.context, vector, row_bytes)
    for slot in range(2 * w.window):
        word = neighbour(w, tokens, length, place, slot)
        memcpy(w.context + (slot + 1) * w.size, input_row(w, word), row_bytes)


cdef inline double predict_word(Words *w, float rate) noexcept nogil:
    """Update the targets' output rows, leave minus the inputs' step in `error`, return the loss.

    gensim's kernel gets one target at a time. Left to draw the noise words itself, it would wait
    for each row to come from memory, and would not tell their scores, which the loss needs.
    A noise word is a word to predict from the negated context.
    """
    cdef double loss = 0, inverse_likelihood = 1
    cdef float score
    cdef int j
    memset(w.error, 0, w.width * sizeof(float))
    for j in range(w.negative + 1):
        if j == 1:
            vec_scale(-1, w.context, w.width)
            vec_scale(-1, w.error, w.width)
        if j and w.targets[j] == w.targets[0]:
            continue
        score = vec_dot(w.context, output_row(w, w.targets[j]), w.width)
        vec_prefetch(output_row(w, w.upcoming[j]), w.width)
        if fabsf(score) < GENSIM_SCORE_LIMIT:  # false for NaN too, which would crash gensim
            gensim_dmc_neg(
                0, NULL, 0, 0, w.context, w.outputs, w.targets[j], rate, w.error, w.width, w.size, 1
            )
        # Each factor is at most 2, so one logarithm serves them all.
        inverse_likelihood *= 1 + expf(-fabsf(score))
        loss += max(-score, 0)
    return loss + log(inverse_likelihood)


cdef double train_text(
    Words *w, float *vector, float lock, const int32_t *tokens, int64_t length, float rate
) noexcept nogil:
    """Take a step for each token of a document or a description, and return their summed loss."""
    cdef double loss = 0
    cdef int64_t place
    cdef int slot
    cdef int32_t word
    for place in range(length):
        move_to(w, vector, tokens, length, place)
        loss += predict_word(w, rate)
        step_within_norm(vector, lock, -1, w.error, w.size)
        for slot in range(2 * w.window):
            word = neighbour(w, tokens, length, place, slot)
            step_within_norm(
                input_row(w, word), w.locks[word], -1, w.error + (slot + 1) * w.size, w.size
            )
    return loss


cdef void infer_text(
    Words *w, float *vector, const int32_t *tokens, int64_t length, float rate
) noexcept nogil:
    """Take the same steps on `vector` alone.

    This leaves gensim's kernel out: that would also work out the frozen words' share of the step,
    and its BLAS sums may change with a buffer's alignment.
    """
    cdef int64_t place
    cdef int j
    cdef float score
    cdef float *row
    for place in range(length):
        move_to(w, vector, tokens, length, place)
        for j in range(w.negative + 1):
            vec_prefetch(output_row(w, w.upcoming[j]), w.width)
            if j and w.targets[j] == w.targets[0]:
                continue
            row = output_row(w, w.targets[j])
            score = vec_dot(w.context, row, w.width)
            vec_axpy(rate * ((j == 0) - 1 / (1 + expf(-score))), row, vector, w.size)
        limit_norm(vector, w.size)
