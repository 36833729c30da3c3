/* A dense layer, on a tile of rows. BLAS would round a row differently in another batch.
 *
 * A tile has a line of TILE values for each input or output, so each lane of a register is one row,
 * and adds up its inputs in their order. */
#ifndef GENSIM_LABELS_TAGGER_RANKER_H
#define GENSIM_LABELS_TAGGER_RANKER_H

#include "avx512.h"
#include "prefetch.h"

#define TILE 48 /* three registers of rows give enough sums to hide the latency of a product */

#if HAVE_AVX2
#define DEFINE_LAYER(name, target, vector, op, LANES, OUTPUTS)                                    \
    target static void name(const float *in, int inputs, const float *weights, const float *bias, \
                            int outputs, float *out) {                                            \
        for (int row = 0; row < TILE; row += 3 * LANES)                                           \
            for (int o = 0; o < outputs; o += OUTPUTS) {                                          \
                vector a[OUTPUTS], b[OUTPUTS], c[OUTPUTS];                                        \
                _Pragma("GCC unroll 8") for (int k = 0; k < OUTPUTS; k++)                         \
                    a[k] = b[k] = c[k] = op##set1_ps(bias[o + k]);                                \
                for (int i = 0; i < inputs; i++) {                                                \
                    vector x = op##loadu_ps(in + i * TILE + row);                                 \
                    vector y = op##loadu_ps(in + i * TILE + row + LANES);                         \
                    vector z = op##loadu_ps(in + i * TILE + row + 2 * LANES);                     \
                    const float *own = weights + (size_t)i * outputs + o;                         \
                    _Pragma("GCC unroll 8") for (int k = 0; k < OUTPUTS; k++) {                   \
                        vector w = op##set1_ps(own[k]);                                           \
                        a[k] = op##fmadd_ps(x, w, a[k]), b[k] = op##fmadd_ps(y, w, b[k]);         \
                        c[k] = op##fmadd_ps(z, w, c[k]);                                          \
                    }                                                                             \
                }                                                                                 \
                _Pragma("GCC unroll 8") for (int k = 0; k < OUTPUTS; k++) {                       \
                    float *line = out + (o + k) * TILE + row;                                     \
                    op##storeu_ps(line, op##max_ps(a[k], op##setzero_ps()));                      \
                    op##storeu_ps(line + LANES, op##max_ps(b[k], op##setzero_ps()));              \
                    op##storeu_ps(line + 2 * LANES, op##max_ps(c[k], op##setzero_ps()));          \
                }                                                                                 \
            }                                                                                     \
    }

DEFINE_LAYER(layer_avx2, AVX2_TARGET, __m256, _mm256_, 8, 4)
DEFINE_LAYER(layer_avx512, AVX512_TARGET, __m512, _mm512_, 16, 8)
#endif

/* relu(in × weights + bias). `outputs` is a multiple of 8. */
static inline void layer(const float *in, int inputs, const float *weights, const float *bias,
                         int outputs, float *__restrict out) {
#if HAVE_AVX2
    if (use_avx2) {
        (use_avx512 ? layer_avx512 : layer_avx2)(in, inputs, weights, bias, outputs, out);
        return;
    }
#endif
    for (int o = 0; o < outputs; o++, out += TILE) {
        for (int row = 0; row < TILE; row++) out[row] = bias[o];
        for (int i = 0; i < inputs; i++) vec_axpy(weights[i * outputs + o], in + i * TILE, out, TILE);
        for (int row = 0; row < TILE; row++) out[row] = out[row] > 0 ? out[row] : 0;
    }
}

static inline void clip(const float *values, int count, float low, float high, float *__restrict out) {
    /* There are more features than streams that the processor follows by itself. */
    for (int i = 0; i < TILE; i += 16) prefetch(values + 2 * TILE + i);
    for (int i = 0; i < count; i++) {
        float raised = values[i] > low ? values[i] : low;
        out[i] = raised < high ? raised : high;
    }
}

#endif
