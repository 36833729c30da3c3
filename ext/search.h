/* Dot products with 8-bit rows. Integer sums are exact, so the result is the same on every path
 * and in every batch. */
#ifndef GENSIM_LABELS_SEARCH_H
#define GENSIM_LABELS_SEARCH_H

#include "simd.h"

#if HAVE_AVX2
#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define ADD_PRODUCTS(k)                                          \
    row = LOAD(rows + k * size + i);                             \
    a##k = _mm256_add_epi16(a##k, _mm256_maddubs_epi16(a, row)); \
    b##k = _mm256_add_epi16(b##k, _mm256_maddubs_epi16(b, row))

AVX2_TARGET static inline __m256i four_sums(__m256i s0, __m256i s1, __m256i s2, __m256i s3) {
    __m256i one = _mm256_set1_epi16(1);
    return _mm256_hadd_epi32(
        _mm256_hadd_epi32(_mm256_madd_epi16(s0, one), _mm256_madd_epi16(s1, one)),
        _mm256_hadd_epi32(_mm256_madd_epi16(s2, one), _mm256_madd_epi16(s3, one)));
}

/* Two queries against four rows. With queries below 16, the products of 256 dimensions add up in
 * 16 bits, so each instruction does 32 of them. */
AVX2_TARGET static void rough_dots_avx2(const uint8_t *first, const uint8_t *second,
                                        const int8_t *rows, int count, int size,
                                        int32_t *out_first, int32_t *out_second) {
    for (int r = 0; r < count; r += 4, rows += 4 * size) {
        __m256i both = _mm256_setzero_si256();
        for (int start = 0; start < size; start += 256) {
            __m256i a0 = _mm256_setzero_si256(), a1 = a0, a2 = a0, a3 = a0;
            __m256i b0 = a0, b1 = a0, b2 = a0, b3 = a0;
            int end = size < start + 256 ? size : start + 256;
            for (int i = start; i < end; i += 32) {
                __m256i a = LOAD(first + i), b = LOAD(second + i), row;
                ADD_PRODUCTS(0); ADD_PRODUCTS(1); ADD_PRODUCTS(2); ADD_PRODUCTS(3);
            }
            __m256i a = four_sums(a0, a1, a2, a3), b = four_sums(b0, b1, b2, b3);
            both = _mm256_add_epi32(both, _mm256_permute2x128_si256(a, b, 0x20));
            both = _mm256_add_epi32(both, _mm256_permute2x128_si256(a, b, 0x31));
        }
        _mm_storeu_si128((__m128i *)(out_first + r), _mm256_castsi256_si128(both));
        _mm_storeu_si128((__m128i *)(out_second + r), _mm256_extracti128_si256(both, 1));
    }
}

AVX2_TARGET static int32_t fine_dot_avx2(const int16_t *query, const int8_t *row, int size) {
    int32_t total = 0;
    for (int i = 0; i < size; i++) total += query[i] * (int16_t)row[i];
    return total;
}
#endif

static inline int32_t fine_dot(const int16_t *query, const int8_t *row, int size) {
#if HAVE_AVX2
    if (use_avx2) return fine_dot_avx2(query, row, size);
#endif
    int32_t total = 0;
    for (int i = 0; i < size; i++) total += query[i] * (int16_t)row[i];
    return total;
}

#if HAVE_AVX2
AVX2_TARGET static uint64_t above_avx2(const float *values, float floor) {
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 8) {
        __m256 higher = _mm256_cmp_ps(_mm256_loadu_ps(values + i), _mm256_set1_ps(floor), _CMP_GT_OQ);
        mask |= (uint64_t)_mm256_movemask_ps(higher) << i;
    }
    return mask;
}
#endif

/* List the places of the values above `floor`, among at most 64, and give their number. */
static inline int above(const float *values, int count, float floor, int *places) {
    int found = 0;
#if HAVE_AVX2
    if (use_avx2 && count == 64) {
        for (uint64_t mask = above_avx2(values, floor); mask; mask &= mask - 1)
            places[found++] = __builtin_ctzll(mask);
        return found;
    }
#endif
    for (int i = 0; i < count; i++)
        if (values[i] > floor) places[found++] = i;
    return found;
}

/* Undo the queries' shift by 8 and both scales. */
static inline void rough_scores(const int32_t *dots, const int32_t *sums, const float *scales,
                                const float *bias, float step, int count, float *__restrict out) {
    for (int i = 0; i < count; i++) out[i] = (dots[i] - 8 * sums[i]) * scales[i] * step + bias[i];
}

static inline void rough_dots(const uint8_t *first, const uint8_t *second, const int8_t *rows,
                              int count, int size, int32_t *out_first, int32_t *out_second) {
    int r = 0;
#if HAVE_AVX2
    if (use_avx2 && size % 32 == 0) {
        r = count - count % 4;
        rough_dots_avx2(first, second, rows, r, size, out_first, out_second);
    }
#endif
    for (; r < count; r++) {
        const int8_t *row = rows + (int64_t)r * size;
        int32_t a = 0, b = 0;
        for (int i = 0; i < size; i++) {
            a += (int16_t)first[i] * (int16_t)row[i];
            b += (int16_t)second[i] * (int16_t)row[i];
        }
        out_first[r] = a, out_second[r] = b;
    }
}

#endif
