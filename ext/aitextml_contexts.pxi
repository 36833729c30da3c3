# The word loss of mode="words": a text's vector, plus the mean of the words around a place,
# predicts the word at that place. The step on the output rows is the paper's, on gensim's kernel.

cdef enum:
    PASSAGE_LENGTH = 1024  # a longer text is predicted so many kept tokens at a time


cdef struct Contexts:
    Words *words  # its output rows have one more column than a word vector: the word's bias
    Rows documents, descriptions  # their tokens
    const int32_t *described  # the labels whose descriptions are trained
    int described_count
    const float *keep  # the chance that a word's token survives subsampling
    const float *damping  # a factor on a word's steps in a window
    int window
    float input_scale, bias_input
    float output_rate, window_rate
    float sum_weight  # of the gradient at a text's vector, beside that of the ranking loss
    float document_weight, description_weight
    int32_t *passage  # belongs to one thread


cdef struct Loss:
    double total
    int64_t terms


cdef inline double predict_place(
    Bags *b, Contexts *c, const float *vector, int length, int place, float weight
) noexcept nogil:
    """Step the output rows and the window's words, and add to the text's gradient."""
    cdef Words *w = c.words
    cdef int reach = 1 + random_below(&w.random, c.window)  # near words count more, as in word2vec
    cdef int at, first = max(place - reach, 0), stop = min(place + reach + 1, length)
    cdef float share = 1.0 / max(stop - first - 1, 1)
    cdef int32_t word
    memcpy(w.context, vector, b.size * sizeof(float))
    for at in range(first, stop):
        if at != place:
            vec_axpy(share, word_row(b, c.passage[at]), w.context, b.size)
    vec_scale(c.input_scale, w.context, b.size)
    w.context[b.size] = c.bias_input
    cdef double loss = predict_word(w, c.output_rate)
    cdef float to_gradient = -weight / c.output_rate  # `error` holds minus a step at that rate
    vec_axpy(to_gradient * c.sum_weight, w.error, b.text_gradient, b.size)
    for at in range(first, stop):  # as in gensim, each gets the whole gradient at their mean
        if at != place:
            word = c.passage[at]
            vec_axpy(
                to_gradient * c.window_rate * c.damping[word] * b.word_locks[word],
                w.error, word_row(b, word), b.size,
            )
    return loss


cdef Loss predict_text(
    Bags *b, Contexts *c, const float *vector, Row tokens, float weight
) noexcept nogil:
    """Predict each token that survives subsampling."""
    cdef Words *w = c.words
    cdef Loss loss = Loss(0, 0)
    cdef int64_t read = 0
    cdef int length, place
    while read < tokens.length and c.output_rate > 0:
        length = 0
        while read < tokens.length and length < PASSAGE_LENGTH:
            c.passage[length] = tokens.values[read]
            length += random_unit(&w.random) < c.keep[tokens.values[read]]
            read += 1
        if length:
            draw_upcoming(w, c.passage[0])
        for place in range(length):
            w.targets, w.upcoming = w.upcoming, w.targets
            draw_upcoming(w, c.passage[min(place + 1, length - 1)])
            loss.total += predict_place(b, c, vector, length, place, weight)
        loss.terms += length
    return loss


cdef Loss predict_description(Bags *b, Contexts *c, int32_t label, float *vector) noexcept nogil:
    """Train a label's text as a document without labels. `vector` is scratch space."""
    cdef Row text = row_at(&b.descriptions, label)
    cdef float length = begin_text(b, text, vector)
    cdef Loss loss = predict_text(
        b, c, vector, row_at(&c.descriptions, label), c.description_weight
    )
    finish_text(b, text, vector, length)
    return loss
