/* The arithmetic of the counts solver, on a queue of (label, tree node) terms.
 *
 * A term with the score s = u·v, of whose weight `total` the part `left` takes the left branch,
 * has the loss total·log(1 + e^s) − left·s. Rows are padded to a multiple of STRIP floats.
 */
#ifndef GENSIM_LABELS_LABEL2VEC_TILE_H
#define GENSIM_LABELS_LABEL2VEC_TILE_H

#include <math.h>

#include "simd.h"

#define STRIP 64
#define QUEUE 32 /* the rows that scoring reads are still in the first-level cache for the update */

typedef struct {
    const float *inputs, *outputs;
    float *input_gradient, *output_gradient; /* NULL to measure the loss alone */
    int width, length;
    double loss;
    int64_t label[QUEUE], node[QUEUE]; /* where their rows begin */
    float left[QUEUE], total[QUEUE], slope[QUEUE];
} Terms;

static void flush_portable(Terms *t) {
    for (int k = 0; k < t->length; k++) {
        const float *u = t->inputs + t->label[k], *v = t->outputs + t->node[k];
        float score = vec_dot(u, v, t->width), small = expf(-fabsf(score));
        float against = score > 0 ? t->total[k] - t->left[k] : t->left[k];
        t->loss += t->total[k] * log1pf(small) + against * fabsf(score);
        if (!t->input_gradient) continue;
        float slope = t->total[k] * (score > 0 ? 1 : small) / (1 + small) - t->left[k];
        vec_axpy(slope, v, t->input_gradient + t->label[k], t->width);
        vec_axpy(slope, u, t->output_gradient + t->node[k], t->width);
    }
}

#if HAVE_AVX2
#define ALL(x) _mm256_set1_ps(x)
#define LOAD(address) _mm256_loadu_ps(address)
#define STORE(address, x) _mm256_storeu_ps(address, x)
#define FMA(a, b, c) _mm256_fmadd_ps(a, b, c)

/* e^x for x <= 0, as 2^n times a Taylor series in the remainder */
AVX2_TARGET static inline __m256 exp_lanes(__m256 x) {
    x = _mm256_max_ps(x, ALL(-40)); /* lower still would bring slow subnormal numbers */
    __m256i n = _mm256_cvtps_epi32(_mm256_mul_ps(x, ALL(1.44269504f)));
    __m256 r = FMA(_mm256_cvtepi32_ps(n), ALL(-0.69314718f), x);
    __m256 sum = FMA(r, ALL(1.f / 720), ALL(1.f / 120));
    sum = FMA(r, FMA(r, sum, ALL(1.f / 24)), ALL(1.f / 6));
    sum = FMA(r, FMA(r, FMA(r, sum, ALL(0.5f)), ALL(1)), ALL(1));
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sum), _mm256_slli_epi32(n, 23)));
}

/* log(1 + x) for 0 <= x <= 1, as the series of 2·atanh(x / (2 + x)) */
AVX2_TARGET static inline __m256 log1p_lanes(__m256 x) {
    __m256 z = _mm256_div_ps(x, _mm256_add_ps(x, ALL(2))), q = _mm256_mul_ps(z, z);
    __m256 sum = FMA(q, FMA(q, ALL(2.f / 11), ALL(2.f / 9)), ALL(2.f / 7));
    return _mm256_mul_ps(z, FMA(q, FMA(q, FMA(q, sum, ALL(2.f / 5)), ALL(2.f / 3)), ALL(2)));
}

/* Spelled out with macros, as compilers keep arrays of vectors in memory. */
#define FOUR(step) step(0) step(1) step(2) step(3)

/* The scores of the four terms from k on. Most often they share their node, and so its loads. */
AVX2_TARGET static inline __m128 four_scores(const Terms *t, int k) {
#define BEGIN(j)                                                                       \
    const float *u##j = t->inputs + t->label[k + j], *v##j = t->outputs + t->node[k + j]; \
    __m256 even##j = _mm256_setzero_ps(), odd##j = even##j;
#define ADD(j, v)                                       \
    even##j = FMA(LOAD(u##j + i), LOAD(v + i), even##j); \
    odd##j = FMA(LOAD(u##j + i + 8), LOAD(v + i + 8), odd##j);
#define ADD_SHARED(j) ADD(j, v0)
#define ADD_OWN(j) ADD(j, v##j)
#define JOIN(j) even##j = _mm256_add_ps(even##j, odd##j);
    FOUR(BEGIN)
    if (v0 == v3)
        for (int64_t i = 0; i < t->width; i += 16) { FOUR(ADD_SHARED) }
    else
        for (int64_t i = 0; i < t->width; i += 16) { FOUR(ADD_OWN) }
    FOUR(JOIN)
    __m256 sums = _mm256_hadd_ps(_mm256_hadd_ps(even0, even1), _mm256_hadd_ps(even2, even3));
    return _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps(sums, 1));
}

/* Add the terms first..end to the gradient of their one node, a strip at a time in registers. */
AVX2_TARGET static inline void add_to_node(const Terms *t, int first, int end) {
#define TAKE(j) __m256 low##j = LOAD(dv + i + 8 * j), high##j = LOAD(dv + i + 8 * j + 32);
#define GATHER(j) \
    low##j = FMA(slope, LOAD(u + 8 * j), low##j), high##j = FMA(slope, LOAD(u + 8 * j + 32), high##j);
#define PUT(j) STORE(dv + i + 8 * j, low##j), STORE(dv + i + 8 * j + 32, high##j);
    float *dv = t->output_gradient + t->node[first];
    for (int64_t i = 0; i < t->width; i += STRIP) {
        FOUR(TAKE)
        for (int k = first; k < end; k++) {
            const float *u = t->inputs + t->label[k] + i;
            __m256 slope = ALL(t->slope[k]);
            FOUR(GATHER)
        }
        FOUR(PUT)
    }
}

AVX2_TARGET static inline void add_to_labels(const Terms *t) {
#define SCATTER(j)                                                          \
    STORE(du + 8 * j, FMA(slope, LOAD(v + 8 * j), LOAD(du + 8 * j)));       \
    STORE(du + 8 * j + 32, FMA(slope, LOAD(v + 8 * j + 32), LOAD(du + 8 * j + 32)));
    for (int k = 0, length = t->length, width = t->width; k < length; k++) {
        const float *v = t->outputs + t->node[k], *end = v + width;
        float *du = t->input_gradient + t->label[k];
        for (__m256 slope = ALL(t->slope[k]); v < end; v += STRIP, du += STRIP) { FOUR(SCATTER) }
    }
}

AVX2_TARGET static void flush_avx2(Terms *t) {
    int length = t->length;
    for (int k = length; k % 8; k++) { /* fill the last lanes with terms that weigh nothing */
        t->label[k] = t->label[k - 1], t->node[k] = t->node[k - 1];
        t->left[k] = t->total[k] = 0;
    }
    for (int k = 0; k < length; k += 8) {
        _mm_storeu_ps(t->slope + k, four_scores(t, k));
        _mm_storeu_ps(t->slope + k + 4, four_scores(t, k + 4));
    }
    __m256 loss = _mm256_setzero_ps();
    for (int k = 0; k < length; k += 8) {
        __m256 score = LOAD(t->slope + k), left = LOAD(t->left + k), total = LOAD(t->total + k);
        __m256 minus_size = _mm256_or_ps(score, ALL(-0.f)), small = exp_lanes(minus_size);
        __m256 against = _mm256_blendv_ps(_mm256_sub_ps(total, left), left, score);
        loss = _mm256_fnmadd_ps(against, minus_size, FMA(total, log1p_lanes(small), loss));
        __m256 sigmoid =
            _mm256_div_ps(_mm256_blendv_ps(ALL(1), small, score), _mm256_add_ps(small, ALL(1)));
        _mm256_storeu_ps(t->slope + k, _mm256_fmsub_ps(total, sigmoid, left));
    }
    t->loss += sum_lanes(loss);
    if (!t->input_gradient) return;
    for (int first = 0, end = 0; first < length; first = end) {
        while (end < length && t->node[end] == t->node[first]) end++;
        add_to_node(t, first, end);
    }
    add_to_labels(t);
}
#endif

static inline void flush_terms(Terms *t) {
#if HAVE_AVX2
    if (use_avx2) flush_avx2(t);
    else
#endif
        flush_portable(t);
    t->length = 0;
}

/* Queue one node's terms. */
static inline void add_terms(Terms *t, int64_t node, const uint16_t *labels, const float *left,
                             const float *total, int count) {
    while (count) {
        int at = t->length, taken = count < QUEUE - at ? count : QUEUE - at;
        int64_t width = t->width;
        for (int k = 0; k < taken; k++) {
            t->label[at + k] = labels[k] * width, t->node[at + k] = node * width;
            t->left[at + k] = left[k], t->total[at + k] = total[k];
        }
        labels += taken, left += taken, total += taken, count -= taken;
        if ((t->length += taken) == QUEUE) flush_terms(t);
    }
}

#endif
