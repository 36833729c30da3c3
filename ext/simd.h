/* Vector arithmetic with an AVX2 path chosen at run time, and a portable one.
 *
 * Each module calls simd_init() on import. GENSIM_LABELS_SIMD=0 keeps to the portable path.
 * A kernel adds its own AVX2 code as an AVX2_TARGET function inside #if HAVE_AVX2, and calls it
 * when use_avx2 is set. Sums run in a fixed order, so a result never depends on its batch.
 */
#ifndef GENSIM_LABELS_SIMD_H
#define GENSIM_LABELS_SIMD_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "prefetch.h"

#if defined(__GNUC__) && defined(__x86_64__)
#define HAVE_AVX2 1
#define AVX2_TARGET __attribute__((target("avx2,fma")))
#include <immintrin.h>
#else
#define HAVE_AVX2 0
#endif

static int use_avx2 = 0;

static inline int simd_init(void) {
#if HAVE_AVX2
    const char *setting = getenv("GENSIM_LABELS_SIMD");
    use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               !(setting && strcmp(setting, "0") == 0);
#endif
    return use_avx2;
}

#if HAVE_AVX2
AVX2_TARGET static inline float sum_lanes(__m256 v) {
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

AVX2_TARGET static inline float dot_avx2(const float *x, const float *y, int n) {
    __m256 a = _mm256_setzero_ps(), b = a, c = a, d = a;
    int i = 0;
    for (; i + 32 <= n; i += 32) {
        a = _mm256_fmadd_ps(_mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i), a);
        b = _mm256_fmadd_ps(_mm256_loadu_ps(x + i + 8), _mm256_loadu_ps(y + i + 8), b);
        c = _mm256_fmadd_ps(_mm256_loadu_ps(x + i + 16), _mm256_loadu_ps(y + i + 16), c);
        d = _mm256_fmadd_ps(_mm256_loadu_ps(x + i + 24), _mm256_loadu_ps(y + i + 24), d);
    }
    for (; i + 8 <= n; i += 8) a = _mm256_fmadd_ps(_mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i), a);
    float total = sum_lanes(_mm256_add_ps(_mm256_add_ps(a, b), _mm256_add_ps(c, d)));
    for (; i < n; i++) total += x[i] * y[i];
    return total;
}

AVX2_TARGET static inline void axpy_avx2(float scale, const float *x, float *y, int n) {
    __m256 s = _mm256_set1_ps(scale);
    int i = 0;
#pragma GCC unroll 4
    for (; i + 8 <= n; i += 8)
        _mm256_storeu_ps(y + i, _mm256_fmadd_ps(s, _mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i)));
    for (; i < n; i++) y[i] += scale * x[i];
}

/* A quarter of the stores of four calls of axpy_avx2, and the same bits. */
AVX2_TARGET static inline void axpy4_avx2(const float *scales, const float *const *xs, float *y, int n) {
    const float *a = xs[0], *b = xs[1], *c = xs[2], *d = xs[3];
    const __m256 sa = _mm256_set1_ps(scales[0]), sb = _mm256_set1_ps(scales[1]);
    const __m256 sc = _mm256_set1_ps(scales[2]), sd = _mm256_set1_ps(scales[3]);
    for (int i = 0; i < n; i += 8) {
        __m256 sum = _mm256_fmadd_ps(sa, _mm256_loadu_ps(a + i), _mm256_loadu_ps(y + i));
        sum = _mm256_fmadd_ps(sb, _mm256_loadu_ps(b + i), sum);
        sum = _mm256_fmadd_ps(sc, _mm256_loadu_ps(c + i), sum);
        _mm256_storeu_ps(y + i, _mm256_fmadd_ps(sd, _mm256_loadu_ps(d + i), sum));
    }
}
#endif

static inline float vec_dot(const float *x, const float *y, int n) {
#if HAVE_AVX2
    if (use_avx2) return dot_avx2(x, y, n);
#endif
    float lanes[8] = {0}, total = 0; /* separate sums let the compiler use SSE or NEON */
    int i = 0;
    for (; i + 8 <= n; i += 8)
        for (int j = 0; j < 8; j++) lanes[j] += x[i + j] * y[i + j];
    for (; i < n; i++) total += x[i] * y[i];
    for (int j = 0; j < 8; j++) total += lanes[j];
    return total;
}

/* y += scale * x */
static inline void vec_axpy(float scale, const float *x, float *y, int n) {
#if HAVE_AVX2
    if (use_avx2) {
        axpy_avx2(scale, x, y, n);
        return;
    }
#endif
    for (int i = 0; i < n; i++) y[i] += scale * x[i];
}

/* y += scales[k] * xs[k], for k from 0 to 3 */
static inline void vec_axpy4(const float *scales, const float *const *xs, float *y, int n) {
#if HAVE_AVX2
    if (use_avx2 && n % 8 == 0) {
        axpy4_avx2(scales, xs, y, n);
        return;
    }
#endif
    for (int k = 0; k < 4; k++) vec_axpy(scales[k], xs[k], y, n);
}

static inline void vec_scale(float scale, float *x, int n) {
    for (int i = 0; i < n; i++) x[i] *= scale;
}

static inline void vec_prefetch(const float *x, int n) {
    for (int i = 0; i < n; i += 16) prefetch(x + i);
}

#endif
