/* Dot products of 16-bit queries with 8-bit rows. Integer sums are exact, so the result is the
 * same on every path and in every batch. */
#ifndef GENSIM_LABELS_TAGGER_SEARCH_H
#define GENSIM_LABELS_TAGGER_SEARCH_H

#include "simd.h"

static inline int32_t int_dot(const int16_t *query, const int8_t *row, int size) {
    int32_t total = 0;
    for (int i = 0; i < size; i++) total += query[i] * (int16_t)row[i];
    return total;
}

#if HAVE_AVX2
#define WIDEN(row) _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)(row)))
#define ADD_PRODUCT(sum, a, b) sum = _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))

/* Two queries against four rows: eight sums in registers, each row widened once for both. */
AVX2_TARGET static void int_dots_avx2(const int16_t *first, const int16_t *second,
                                      const int8_t *rows, int count, int size, int32_t *out_first,
                                      int32_t *out_second) {
    for (int r = 0; r < count; r += 4, rows += 4 * size) {
        __m256i a0 = _mm256_setzero_si256(), a1 = a0, a2 = a0, a3 = a0;
        __m256i b0 = a0, b1 = a0, b2 = a0, b3 = a0;
        for (int i = 0; i < size; i += 16) {
            __m256i a = _mm256_loadu_si256((const __m256i *)(first + i));
            __m256i b = _mm256_loadu_si256((const __m256i *)(second + i));
            __m256i row = WIDEN(rows + i);
            ADD_PRODUCT(a0, a, row), ADD_PRODUCT(b0, b, row);
            row = WIDEN(rows + size + i);
            ADD_PRODUCT(a1, a, row), ADD_PRODUCT(b1, b, row);
            row = WIDEN(rows + 2 * size + i);
            ADD_PRODUCT(a2, a, row), ADD_PRODUCT(b2, b, row);
            row = WIDEN(rows + 3 * size + i);
            ADD_PRODUCT(a3, a, row), ADD_PRODUCT(b3, b, row);
        }
        __m256i a = _mm256_hadd_epi32(_mm256_hadd_epi32(a0, a1), _mm256_hadd_epi32(a2, a3));
        __m256i b = _mm256_hadd_epi32(_mm256_hadd_epi32(b0, b1), _mm256_hadd_epi32(b2, b3));
        __m256i both = _mm256_add_epi32(_mm256_permute2x128_si256(a, b, 0x20),
                                        _mm256_permute2x128_si256(a, b, 0x31));
        _mm_storeu_si128((__m128i *)(out_first + r), _mm256_castsi256_si128(both));
        _mm_storeu_si128((__m128i *)(out_second + r), _mm256_extracti128_si256(both, 1));
    }
}
#endif

static inline void int_dots(const int16_t *first, const int16_t *second, const int8_t *rows,
                            int count, int size, int32_t *out_first, int32_t *out_second) {
    int r = 0;
#if HAVE_AVX2
    if (use_avx2 && size % 16 == 0) {
        r = count - count % 4;
        int_dots_avx2(first, second, rows, r, size, out_first, out_second);
    }
#endif
    for (; r < count; r++) {
        out_first[r] = int_dot(first, rows + (int64_t)r * size, size);
        out_second[r] = int_dot(second, rows + (int64_t)r * size, size);
    }
}

#endif
