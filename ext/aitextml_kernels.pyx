"""The loops of "All-in Text". Callers check shapes and indices; these only compute."""

import numpy as np
from gensim.matutils import zeros_aligned

from libc.math cimport expf, fabsf, log, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from gensim_kernels cimport gensim_kernel
from rng cimport random_below, random_bits, random_unit
from simd cimport simd_init, vec_axpy, vec_dot, vec_prefetch, vec_scale

USES_AVX2 = bool(simd_init())

include "arrays.pxi"


cdef struct Row:
    const int32_t *values
    const float *weights  # only of a Sparse
    int64_t length


cdef inline Row row_at(Rows *rows, int64_t row) noexcept nogil:
    cdef int64_t start = rows.offsets[row]
    cdef const float *weights = rows.weights + start if rows.weights else NULL
    return Row(rows.values + start, weights, rows.offsets[row + 1] - start)


include "aitextml_words.pxi"
include "aitextml_warp.pxi"
include "aitextml_bags.pxi"
include "aitextml_contexts.pxi"


cdef scratch(int rows, int width):
    """Return rows that each start a cache line, so that no load from them straddles two."""
    return zeros_aligned((rows, (width + 15) // 16 * 16), np.float32)


cdef class WordLayer:
    """The word arrays, with scratch space for one thread. Only training needs `locks`."""

    cdef Words state
    cdef object arrays  # keeps alive what `state` points into

    def __init__(
        self,
        const float[:, ::1] inputs,
        const float[:, ::1] outputs,
        const uint32_t[::1] cumulative,
        const int32_t[::1] guide,
        int padding,
        int negative,
        const float[::1] locks=None,
    ):
        cdef int size = inputs.shape[1], width = outputs.shape[1]
        cdef float[:, ::1] floats = scratch(2, width)
        cdef int32_t[:, ::1] targets = np.empty((2, negative + 1), np.int32)
        self.arrays = inputs, outputs, cumulative, guide, locks, floats, targets
        self.state = Words(
            inputs=<float *>&inputs[0, 0], outputs=<float *>&outputs[0, 0],
            locks=NULL,
            cumulative=&cumulative[0], guide=&guide[0],
            guide_shift=31 - (len(guide) - 1).bit_length(),
            size=size, width=width, window=width // size // 2, negative=negative, padding=padding,
            context=&floats[0, 0], error=&floats[1, 0],
            targets=&targets[0, 0], upcoming=&targets[1, 0], random=0,
        )
        if locks is not None:
            self.state.locks = &locks[0]


cdef class RankLayer:
    """The label arrays, with scratch space for one thread."""

    cdef Ranker state
    cdef object arrays

    def __init__(
        self,
        *,
        float[:, ::1] labels,
        const float[::1] locks,
        float[:, ::1] bilinear,
        const int32_t[::1] table,
        int seen_count,
        float margin,
        int max_draws,
        float[::1] bias=None,
    ):
        cdef float[:, ::1] floats = scratch(2, labels.shape[1])
        cdef uint8_t[::1] relevant = np.zeros(labels.shape[0], np.uint8)
        cdef int32_t[::1] pool = np.empty(min(max_draws, seen_count), np.int32)
        cdef float[::1] pool_scores = np.empty(len(pool), np.float32)
        cdef Ranker *r = &self.state
        self.arrays = labels, locks, bilinear, table, bias, floats, relevant, pool, pool_scores
        r.labels, r.locks, r.size = &labels[0, 0], &locks[0], labels.shape[1]
        r.bilinear = &bilinear[0, 0]
        r.bias = NULL if bias is None else &bias[0]
        r.table, r.table_size, r.seen_count = &table[0], table.shape[0], seen_count
        r.margin, r.max_draws = margin, max_draws
        r.query, r.difference, r.relevant = &floats[0, 0], &floats[1, 0], &relevant[0]
        r.pool, r.pool_scores = &pool[0], &pool_scores[0]


cdef class BagLayer:
    """The arrays of a model whose texts are sums of word vectors, with scratch for one thread."""

    cdef Bags state
    cdef object arrays

    def __init__(
        self,
        *,
        float[:, ::1] words,
        const float[::1] word_locks,
        float[::1] word_squares,
        descriptions,
        float[:, ::1] own,
        const float[::1] own_rates,
        float[::1] own_squares,
        float[::1] bias_squares,
        float word_rate,
        float description_rate,
        float bias_rate,
        float rank_weight,
    ):
        cdef float[:, ::1] floats = scratch(2, words.shape[1])
        self.arrays = (
            words, word_locks, word_squares, descriptions, own, own_rates, own_squares,
            bias_squares, floats,
        )
        self.state = Bags(
            words=&words[0, 0], word_locks=&word_locks[0], word_squares=&word_squares[0],
            descriptions=sparse_rows(descriptions),
            own=&own[0, 0], own_rates=&own_rates[0], own_squares=&own_squares[0],
            bias_squares=&bias_squares[0],
            word_rate=word_rate, description_rate=description_rate, bias_rate=bias_rate,
            rank_weight=rank_weight,
            size=words.shape[1], text_gradient=&floats[0, 0], label_gradient=&floats[1, 0],
        )


cdef class ContextLayer:
    """What the word loss needs in that model, with scratch for one thread."""

    cdef Contexts state
    cdef object arrays

    def __init__(
        self,
        WordLayer words,
        *,
        documents,
        descriptions,
        const int32_t[::1] described,
        const float[::1] keep,
        const float[::1] damping,
        int window,
        float input_scale,
        float bias_input,
        float output_rate,
        float window_rate,
        float sum_weight,
        float document_weight,
        float description_weight,
    ):
        cdef int32_t[::1] passage = np.empty(PASSAGE_LENGTH, np.int32)
        self.arrays = words, documents, descriptions, described, keep, damping, passage
        self.state = Contexts(
            words=&words.state,
            documents=ragged_rows(documents), descriptions=ragged_rows(descriptions),
            described=&described[0], described_count=described.shape[0],
            keep=&keep[0], damping=&damping[0], window=window,
            input_scale=input_scale, bias_input=bias_input,
            output_rate=output_rate, window_rate=window_rate, sum_weight=sum_weight,
            document_weight=document_weight, description_weight=description_weight,
            passage=&passage[0],
        )


def train(
    WordLayer words,
    RankLayer ranker,
    *,
    float[:, ::1] documents,
    const float[::1] document_locks,
    const int64_t[::1] rows,
    texts,
    label_sets,
    descriptions,
    const int64_t[::1] positions,
    float rank_rate,
    float doc_rate,
    float label_rate,
    uint64_t seed,
):
    """Run Algorithm 1 on some of a corpus's documents, whose vectors are `documents[rows]`.

    Returns the summed rank, document and label losses, and below them the number of terms of each.
    """
    cdef Rows all_texts = ragged_rows(texts), all_labels = ragged_rows(label_sets)
    cdef Rows all_descriptions = ragged_rows(descriptions)
    cdef Words *w = &words.state
    cdef Ranker *r = &ranker.state
    cdef int32_t[::1] touched = np.empty(r.seen_count, np.int32)
    result = np.zeros((2, 3))
    cdef double[:, ::1] sums = result
    cdef Row text, labels
    cdef int64_t i, n
    cdef int j, label, moved
    cdef uint64_t random
    cdef float *vector
    cdef float lock
    with nogil:
        for i in range(positions.shape[0]):
            n = positions[i]
            vector, lock = &documents[rows[n], 0], document_locks[rows[n]]
            text, labels = row_at(&all_texts, n), row_at(&all_labels, n)
            # Seeding each document keeps a result apart from how the work is cut into jobs.
            random = seed + n
            w.random = random_bits(&random)
            moved = 0
            if labels.length:
                restart_draws(r, random_bits(&random))
                moved = rank_labels(
                    r, vector, lock, labels.values, labels.length, rank_rate,
                    &touched[0], &sums[0, 0],
                )
                sums[1, 0] += 1
            sums[0, 1] += train_text(w, vector, lock, text.values, text.length, doc_rate)
            sums[1, 1] += text.length
            for j in range(moved if label_rate > 0 else 0):
                label = touched[j]
                text = row_at(&all_descriptions, label)
                sums[0, 2] += train_text(
                    w, label_row(r, label), r.locks[label], text.values, text.length, label_rate
                )
                sums[1, 2] += text.length
    return result


def train_bags(
    BagLayer layer,
    RankLayer ranker,
    ContextLayer contexts,
    *,
    float[:, ::1] documents,
    const float[::1] document_locks,
    const int64_t[::1] rows,
    texts,
    label_sets,
    const int64_t[::1] positions,
    float dropout,
    uint64_t seed,
):
    """Rank some documents' labels and predict their words, and those of a description for each.

    A document is the sum of its words by the weights in `texts`. The sums, less the words dropped,
    go to `documents[rows]`. The result is as that of `train`.
    """
    cdef Rows all_texts = sparse_rows(texts), all_labels = ragged_rows(label_sets)
    cdef Bags *b = &layer.state
    cdef Ranker *r = &ranker.state
    cdef Contexts *c = &contexts.state
    cdef int32_t[::1] kept_words = np.empty(all_texts.width, np.int32)
    cdef float[::1] kept_weights = np.empty(all_texts.width, np.float32)
    result = np.zeros((2, 3))
    cdef double[:, ::1] sums = result
    cdef Row text, labels
    cdef Loss loss
    cdef int64_t i, n
    cdef int32_t label
    cdef uint64_t random, negatives_seed = 0
    cdef float length
    with nogil:
        for i in range(positions.shape[0]):
            n = positions[i]
            random = seed + n
            random = random_bits(&random)
            c.words.random = random_bits(&random)
            if i % DOCUMENTS_PER_POOL == 0:
                negatives_seed = random_bits(&random)
            text, labels = row_at(&all_texts, n), row_at(&all_labels, n)
            text = drop_words(text, dropout, &random, &kept_words[0], &kept_weights[0])
            length = begin_text(b, text, r.query)
            if document_locks[rows[n]]:
                memcpy(&documents[rows[n], 0], r.query, b.size * sizeof(float))
            if not text.length:
                continue
            if labels.length:
                restart_draws(r, negatives_seed)
                sums[0, 0] += rank_composed_labels(b, r, labels)
                sums[1, 0] += 1
            if c.document_weight:
                loss = predict_text(b, c, r.query, row_at(&c.documents, n), c.document_weight)
                sums[0, 1] += loss.total
                sums[1, 1] += loss.terms
            finish_text(b, text, r.query, length)
            if c.description_weight and c.described_count:
                label = c.described[random_below(&random, c.described_count)]
                loss = predict_description(b, c, label, r.query)
                sums[0, 2] += loss.total
                sums[1, 2] += loss.terms
    return result


def infer(WordLayer words, texts, const float[::1] rates, uint64_t seed):
    """Fit a vector to each text, in one pass per rate. Its tokens and `seed` decide the draws."""
    cdef Rows all_texts = ragged_rows(texts)
    cdef Words *w = &words.state
    result = np.zeros((len(texts), w.size), np.float32)
    cdef float[:, ::1] vectors = result
    cdef Row text
    cdef int64_t n, i
    with nogil:
        for n in range(vectors.shape[0]):
            text = row_at(&all_texts, n)
            w.random = seed
            for i in range(text.length):
                w.random = random_bits(&w.random) + text.values[i]
            for i in range(rates.shape[0]):
                infer_text(w, &vectors[n, 0], text.values, text.length, rates[i])
    return result


def score(
    const float[:, ::1] documents,
    const float[:, ::1] bilinear,
    const float[:, ::1] labels,
    const int32_t[::1] rows,
):
    """Return x'Wy for each document and each of `labels[rows]`.

    A BLAS product would sum in an order that depends on the batch.
    """
    cdef int size = documents.shape[1]
    cdef float[:, ::1] queries = scratch(documents.shape[0], size)
    result = np.empty((documents.shape[0], rows.shape[0]), np.float32)
    cdef float[:, ::1] scores = result
    cdef int64_t n, j
    with nogil:
        for n in range(documents.shape[0]):
            project(&documents[n, 0], &bilinear[0, 0], &queries[n, 0], size)
        for j in range(rows.shape[0]):
            for n in range(documents.shape[0]):
                scores[n, j] = vec_dot(&queries[n, 0], &labels[rows[j], 0], size)
    return result
