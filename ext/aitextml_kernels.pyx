"""The loops of "All-in Text". Callers check shapes and indices; these only compute."""

import numpy as np
from gensim.matutils import zeros_aligned

from libc.math cimport expf, fabsf, log, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from gensim_kernels cimport gensim_kernel
from rng cimport random_below, random_bits
from simd cimport simd_init, vec_axpy, vec_dot, vec_prefetch, vec_scale

USES_AVX2 = bool(simd_init())

include "aitextml_words.pxi"
include "aitextml_warp.pxi"


cdef scratch(int rows, int width):
    """Give rows that each start a cache line, so that no load from them straddles two."""
    return zeros_aligned((rows, (width + 15) // 16 * 16), np.float32)


cdef class WordLayer:
    """The word arrays, with scratch space for one thread."""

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
    ):
        cdef int size = inputs.shape[1], width = outputs.shape[1]
        cdef float[:, ::1] floats = scratch(2, width)
        cdef int32_t[:, ::1] targets = np.empty((2, negative + 1), np.int32)
        self.arrays = inputs, outputs, cumulative, guide, floats, targets
        self.state = Words(
            inputs=<float *>&inputs[0, 0], outputs=<float *>&outputs[0, 0],
            cumulative=&cumulative[0], guide=&guide[0],
            guide_shift=31 - (len(guide) - 1).bit_length(),
            size=size, width=width, window=width // size // 2, negative=negative, padding=padding,
            context=&floats[0, 0], error=&floats[1, 0],
            targets=&targets[0, 0], upcoming=&targets[1, 0], random=0,
        )


cdef class RankLayer:
    """The label arrays, with scratch space for one thread."""

    cdef Ranker state
    cdef object arrays

    def __init__(
        self,
        float[:, ::1] labels,
        float[:, ::1] bilinear,
        const int32_t[::1] seen,
        float margin,
        int max_draws,
    ):
        cdef float[:, ::1] floats = scratch(2, labels.shape[1])
        cdef uint8_t[::1] relevant = np.zeros(labels.shape[0], np.uint8)
        self.arrays = labels, bilinear, seen, floats, relevant
        self.state.labels, self.state.bilinear = &labels[0, 0], &bilinear[0, 0]
        self.state.seen, self.state.seen_count = &seen[0], seen.shape[0]
        self.state.size, self.state.margin, self.state.max_draws = labels.shape[1], margin, max_draws
        self.state.query, self.state.difference = &floats[0, 0], &floats[1, 0]
        self.state.relevant = &relevant[0]


def train(
    WordLayer words,
    RankLayer ranker,
    float[:, ::1] documents,
    const int64_t[::1] rows,
    texts,
    label_sets,
    descriptions,
    const int64_t[::1] positions,
    *,
    float rank_rate,
    float doc_rate,
    float label_rate,
    uint64_t seed,
):
    """Run Algorithm 1 on some of a corpus's documents, whose vectors are `documents[rows]`.

    Gives the summed rank, document and label losses, and below them the number of terms of each.
    """
    cdef const int64_t[::1] text_at = texts.offsets, set_at = label_sets.offsets
    cdef const int64_t[::1] description_at = descriptions.offsets
    cdef const int32_t[::1] tokens = texts.values, labels = label_sets.values
    cdef const int32_t[::1] described = descriptions.values
    cdef Words *w = &words.state
    cdef Ranker *r = &ranker.state
    cdef int32_t[::1] touched = np.empty(r.seen_count, np.int32)
    result = np.zeros((2, 3))
    cdef double[:, ::1] sums = result
    cdef int64_t i, n, length
    cdef int j, label, count, moved
    cdef uint64_t random
    cdef float *vector
    with nogil:
        for i in range(positions.shape[0]):
            n = positions[i]
            vector = &documents[rows[n], 0]
            # Seeding each document keeps a result apart from how the work is cut into jobs.
            random = seed + n
            w.random = random_bits(&random)
            count, moved = set_at[n + 1] - set_at[n], 0
            if count:
                restart_draws(r, random_bits(&random))
                moved = rank_labels(
                    r, vector, &labels[set_at[n]], count, rank_rate, &touched[0], &sums[0, 0]
                )
                sums[1, 0] += 1
            length = text_at[n + 1] - text_at[n]
            sums[0, 1] += train_text(w, vector, &tokens[text_at[n]], length, doc_rate)
            sums[1, 1] += length
            for j in range(moved if label_rate > 0 else 0):
                label = touched[j]
                length = description_at[label + 1] - description_at[label]
                sums[0, 2] += train_text(
                    w, label_row(r, label), &described[description_at[label]], length, label_rate
                )
                sums[1, 2] += length
    return result


def infer(WordLayer words, texts, const float[::1] rates, uint64_t seed):
    """Fit a vector to each text, in one pass per rate. Its tokens and `seed` decide the draws."""
    cdef const int64_t[::1] text_at = texts.offsets
    cdef const int32_t[::1] tokens = texts.values
    cdef Words *w = &words.state
    result = np.zeros((len(texts), w.size), np.float32)
    cdef float[:, ::1] vectors = result
    cdef int64_t n, i
    with nogil:
        for n in range(vectors.shape[0]):
            w.random = seed
            for i in range(text_at[n], text_at[n + 1]):
                w.random = random_bits(&w.random) + tokens[i]
            for i in range(rates.shape[0]):
                infer_text(
                    w, &vectors[n, 0], &tokens[text_at[n]], text_at[n + 1] - text_at[n], rates[i]
                )
    return result


def score(
    const float[:, ::1] documents,
    const float[:, ::1] bilinear,
    const float[:, ::1] labels,
    const int32_t[::1] rows,
):
    """Give x'Wy for each document and each of `labels[rows]`.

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
