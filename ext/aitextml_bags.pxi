# mode="words": documents and labels are sums of word vectors, scaled to length 1, and WARP's
# gradient flows through those sums into the words. Each row has one Adagrad sum.

cdef enum:
    WORDS_AHEAD = 3  # rows fetched before they are needed: the words are larger than the cache
    DOCUMENTS_PER_POOL = 16  # so many draw the same negatives, whose rows then stay in the cache

cdef float FIRST_SQUARE = 1e-3  # keeps Adagrad's first steps finite
cdef float MIN_LENGTH = 0.1  # a shorter sum's gradient would be so large that Adagrad stalled


cdef struct Bags:
    float *words  # a row of `size` per word
    const float *word_locks
    float *word_squares
    Rows descriptions  # each label's weights on the words
    float *own  # what each label adds to the sum of its words
    const float *own_rates
    float *own_squares
    float *bias_squares
    float word_rate, description_rate, bias_rate, rank_weight
    int size
    # The rest belongs to one thread. Gradients point uphill in score, so steps add them.
    float *text_gradient
    float *label_gradient


cdef inline float *word_row(Bags *b, int32_t word) noexcept nogil:
    return b.words + <int64_t>word * b.size


cdef inline float *own_row(Bags *b, int32_t label) noexcept nogil:
    return b.own + <int64_t>label * b.size


cdef inline float adagrad(float *squares, float square) noexcept nogil:
    """Add a squared gradient to a row's sum, and return the factor on its step."""
    squares[0] += square
    return 1 / sqrtf(squares[0] + FIRST_SQUARE)


cdef inline Row drop_words(
    Row text, float dropout, uint64_t *random, int32_t *words, float *weights
) noexcept nogil:
    """Copy the words that survive dropout, or return the whole text if none does."""
    cdef int64_t i, kept = 0
    for i in range(text.length):
        words[kept] = text.values[i]
        weights[kept] = text.weights[i]
        kept += random_unit(random) >= dropout
    return Row(words, weights, kept) if kept else text


cdef inline float add_words_and_normalize(Bags *b, Row text, float *vector) noexcept nogil:
    """Add the weighted words to `vector`, scale it to length 1, and return its former length."""
    cdef int64_t i
    for i in range(min(text.length, WORDS_AHEAD)):
        vec_prefetch(word_row(b, text.values[i]), b.size)
    for i in range(text.length):
        if i + WORDS_AHEAD < text.length:
            vec_prefetch(word_row(b, text.values[i + WORDS_AHEAD]), b.size)
        vec_axpy(text.weights[i], word_row(b, text.values[i]), vector, b.size)
    cdef float length = sqrtf(vec_dot(vector, vector, b.size))
    if length > 0:
        vec_scale(1 / length, vector, b.size)
    return length


cdef inline void through_norm(
    const float *unit, float length, float *gradient, int size
) noexcept nogil:
    """Turn the gradient at a unit vector into that at the sum which it was scaled from."""
    vec_axpy(-vec_dot(unit, gradient, size), unit, gradient, size)
    vec_scale(1 / max(length, MIN_LENGTH), gradient, size)


cdef inline void step_words(Bags *b, Row text, const float *gradient, float rate) noexcept nogil:
    """Pass the gradient at a sum on to its words."""
    cdef float weight, step, square = vec_dot(gradient, gradient, b.size)
    cdef int32_t word
    cdef int64_t i
    for i in range(text.length if square > 0 else 0):
        word, weight = text.values[i], text.weights[i]
        step = rate * weight * adagrad(&b.word_squares[word], weight * weight * square)
        vec_axpy(b.word_locks[word] * step, gradient, word_row(b, word), b.size)


cdef inline float begin_text(Bags *b, Row text, float *vector) noexcept nogil:
    """Sum a text to the unit `vector`, clear its gradient, and return the length of the sum."""
    memset(b.text_gradient, 0, b.size * sizeof(float))
    memset(vector, 0, b.size * sizeof(float))
    return add_words_and_normalize(b, text, vector)


cdef inline void finish_text(Bags *b, Row text, const float *vector, float length) noexcept nogil:
    """Pass the gradient that the losses have left at a text's vector on to its words."""
    through_norm(vector, length, b.text_gradient, b.size)
    step_words(b, text, b.text_gradient, b.word_rate)


cdef inline float compose_label(Bags *b, Ranker *r, int32_t label) noexcept nogil:
    """Bring a label's row up to date with its words, and return the length of its sum."""
    if not r.locks[label]:
        return 1
    # Other threads score against the row, so it must never hold a partial sum.
    memcpy(r.difference, own_row(b, label), b.size * sizeof(float))
    cdef float length = add_words_and_normalize(b, row_at(&b.descriptions, label), r.difference)
    memcpy(label_row(r, label), r.difference, b.size * sizeof(float))
    return length


cdef inline void step_label(
    Bags *b, Ranker *r, int32_t label, float length, float weight
) noexcept nogil:
    """Raise a label's score for the query, or with a negative `weight` lower it."""
    cdef float *gradient = b.label_gradient
    vec_axpy(weight, label_row(r, label), b.text_gradient, b.size)
    r.bias[label] += b.bias_rate * weight * adagrad(&b.bias_squares[label], weight * weight)
    if not r.locks[label]:
        return
    memcpy(gradient, r.query, b.size * sizeof(float))
    vec_scale(weight, gradient, b.size)
    through_norm(label_row(r, label), length, gradient, b.size)
    cdef float step = adagrad(&b.own_squares[label], vec_dot(gradient, gradient, b.size))
    step *= r.locks[label] * b.word_rate * b.own_rates[label]
    vec_axpy(step, gradient, own_row(b, label), b.size)
    step_words(b, row_at(&b.descriptions, label), gradient, b.description_rate)
    compose_label(b, r, label)


cdef double rank_composed_labels(Bags *b, Ranker *r, Row positives) noexcept nogil:
    """Step each relevant label and its violator. Add to the text's gradient; return the loss."""
    cdef int i, count = positives.length, others = r.seen_count - count
    cdef float weight, length
    cdef double loss = 0
    cdef Violation found
    mark_relevant(r, positives.values, count, True)
    empty_pool(r)
    for i in range(count):
        length = compose_label(b, r, positives.values[i])
        found = find_violator(r, positives.values[i], others)
        if found.label < 0:
            continue
        weight = rank_weight(found, others, count)
        loss += weight * found.hinge
        weight *= b.rank_weight
        step_label(b, r, positives.values[i], length, weight)
        length = compose_label(b, r, found.label)
        step_label(b, r, found.label, length, -weight)
    mark_relevant(r, positives.values, count, False)
    return loss
