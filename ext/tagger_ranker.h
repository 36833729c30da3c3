/* A dense layer, row by row. BLAS would round a row differently in another batch. */
#ifndef GENSIM_LABELS_TAGGER_RANKER_H
#define GENSIM_LABELS_TAGGER_RANKER_H

#include "simd.h"

#if HAVE_AVX2
#define STEP(k)                                                      \
    w = _mm256_loadu_ps(weights + (int64_t)i * outputs + o + 8 * k); \
    a##k = _mm256_fmadd_ps(x, w, a##k), b##k = _mm256_fmadd_ps(y, w, b##k)
#define STORE(k)                                                                 \
    _mm256_storeu_ps(out + o + 8 * k, _mm256_max_ps(a##k, _mm256_setzero_ps())); \
    _mm256_storeu_ps(out + outputs + o + 8 * k, _mm256_max_ps(b##k, _mm256_setzero_ps()))

AVX2_TARGET static void layer_avx2(const float *first, const float *second, int inputs,
                                   const float *weights, const float *bias, int outputs,
                                   float *out) {
    for (int o = 0; o < outputs; o += 32) {
        __m256 a0 = _mm256_loadu_ps(bias + o), a1 = _mm256_loadu_ps(bias + o + 8);
        __m256 a2 = _mm256_loadu_ps(bias + o + 16), a3 = _mm256_loadu_ps(bias + o + 24);
        __m256 b0 = a0, b1 = a1, b2 = a2, b3 = a3, w;
        for (int i = 0; i < inputs; i++) {
            __m256 x = _mm256_set1_ps(first[i]), y = _mm256_set1_ps(second[i]);
            STEP(0); STEP(1); STEP(2); STEP(3);
        }
        STORE(0); STORE(1); STORE(2); STORE(3);
    }
}
#endif

/* relu(row × weights + bias) for two rows, one after the other in `out`.
 * `outputs` is a multiple of 32. */
static inline void layer(const float *first, const float *second, int inputs, const float *weights,
                         const float *bias, int outputs, float *out) {
#if HAVE_AVX2
    if (use_avx2) {
        layer_avx2(first, second, inputs, weights, bias, outputs, out);
        return;
    }
#endif
    for (int row = 0; row < 2; row++, first = second, out += outputs) {
        memcpy(out, bias, outputs * sizeof(float));
        for (int i = 0; i < inputs; i++) vec_axpy(first[i], weights + i * outputs, out, outputs);
        for (int o = 0; o < outputs; o++) out[o] = out[o] > 0 ? out[o] : 0;
    }
}

#endif
