/* Estimate dot products from the rows' signs alone, which take one bit for each dimension.
 *
 * The signs lie in tiles of 32 rows. A tile has a line of 32 bytes, one for each row, for every 8
 * dimensions. A query becomes a table for every 4 dimensions, with its dot product with each of their
 * 16 patterns of signs, rounded to 0..14. One shuffle then looks up a whole line. The sums are
 * integers, so every path gives the same estimates. */
#ifndef GENSIM_LABELS_SIGNS_H
#define GENSIM_LABELS_SIGNS_H

#include "codes.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#define TILE_OF_SIGNS 32
#define LINES_PER_BYTE_SUM 8 /* their 16 look-ups, of at most 14 each, add up in one byte */
#define BUCKETS 2048

/* Write a row's signs into its tile. Return the factor by which they best stand for its codes. */
static inline float write_signs(const int8_t *code, int size, uint8_t *out) {
    int32_t magnitudes = 0, squares = 0;
    for (int i = 0; i < size; i++) {
        int16_t value = code[i];
        magnitudes += value < 0 ? -value : value, squares += value * value;
    }
    for (int line = 0; line < size / 8; line++) {
        uint64_t eight;
        memcpy(&eight, code + 8 * line, 8);
        /* The product gathers the top bit of each byte in its own top byte. */
        out[line * TILE_OF_SIGNS] = ((eight & 0x8080808080808080ULL) * 0x0002040810204081ULL) >> 56;
    }
    return magnitudes ? (float)squares / magnitudes : 0;
}

/* Fill the `tables` (size / 4, 16). Return the step of their values, and their sum for a product
 * of 0 in `zero`. A set bit stands for a negative code. */
static inline float query_tables(const int16_t *query, int size, uint8_t *tables, int *zero) {
    int widest = 1;
    for (int i = 0; i < size; i += 4) {
        int width = abs(query[i]) + abs(query[i + 1]) + abs(query[i + 2]) + abs(query[i + 3]);
        widest = width > widest ? width : widest;
    }
    const float per_step = 7.0f / widest;
    for (int i = 0; i < size; i += 4)
        for (int bits = 0; bits < 16; bits++) {
            int dot = (bits & 1 ? -query[i] : query[i]) + (bits & 2 ? -query[i + 1] : query[i + 1]) +
                      (bits & 4 ? -query[i + 2] : query[i + 2]) + (bits & 8 ? -query[i + 3] : query[i + 3]);
            tables[4 * i + bits] = (uint8_t)(int)(dot * per_step + 7.5f);
        }
    *zero = 7 * size / 4;
    return 1 / per_step;
}

#if HAVE_AVX2
__attribute__((target("avx2"))) static inline void tile_sums_avx2(const uint8_t *tile, const uint8_t *tables,
                                                                  int lines, uint16_t *sums) {
    const __m256i nibble = _mm256_set1_epi8(15);
    __m256i first = _mm256_setzero_si256(), second = first;
    for (int start = 0; start < lines; start += LINES_PER_BYTE_SUM) {
        __m256i bytes = _mm256_setzero_si256();
        _Pragma("GCC unroll 8") for (int i = 0; i < LINES_PER_BYTE_SUM; i++, tile += 32, tables += 32) {
            __m256i signs = _mm256_loadu_si256((const __m256i *)tile);
            __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)tables));
            __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(tables + 16)));
            low = _mm256_shuffle_epi8(low, _mm256_and_si256(signs, nibble));
            high = _mm256_shuffle_epi8(high, _mm256_and_si256(_mm256_srli_epi16(signs, 4), nibble));
            bytes = _mm256_add_epi8(bytes, _mm256_add_epi8(low, high));
        }
        first = _mm256_add_epi16(first, _mm256_cvtepu8_epi16(_mm256_castsi256_si128(bytes)));
        second = _mm256_add_epi16(second, _mm256_cvtepu8_epi16(_mm256_extracti128_si256(bytes, 1)));
    }
    _mm256_storeu_si256((__m256i *)sums, first);
    _mm256_storeu_si256((__m256i *)(sums + 16), second);
}
#endif

static inline void tile_sums(const uint8_t *tile, const uint8_t *tables, int lines, uint16_t *sums) {
#if defined(__aarch64__)
    for (int half = 0; half < TILE_OF_SIGNS; half += 16) {
        uint16x8_t first = vdupq_n_u16(0), second = first;
        for (int line = 0; line < lines; line++) {
            uint8x16_t signs = vld1q_u8(tile + 32 * line + half);
            uint8x16_t low = vqtbl1q_u8(vld1q_u8(tables + 32 * line), vandq_u8(signs, vdupq_n_u8(15)));
            uint8x16_t both = vaddq_u8(low, vqtbl1q_u8(vld1q_u8(tables + 32 * line + 16), vshrq_n_u8(signs, 4)));
            first = vaddw_u8(first, vget_low_u8(both)), second = vaddw_high_u8(second, both);
        }
        vst1q_u16(sums + half, first), vst1q_u16(sums + half + 8, second);
    }
#else
    memset(sums, 0, TILE_OF_SIGNS * sizeof(uint16_t));
    for (int line = 0; line < lines; line++, tile += 32, tables += 32)
        for (int row = 0; row < TILE_OF_SIGNS; row++) sums[row] += tables[tile[row] & 15] + tables[16 + (tile[row] >> 4)];
#endif
}

/* A table of signs. `factors` and `bias` are padded to whole tiles. */
typedef struct {
    const uint8_t *tiles;
    const float *factors, *bias;
    int64_t count;
    int lines;
} Signs;

/* Write each row's estimate, and the largest of those that share a bucket: row modulo BUCKETS. */
#define DEFINE_ESTIMATES(name, target, sums_of)                                                            \
    target static void name(const Signs *signs, const uint8_t *tables, int zero, float step,               \
                            float *__restrict estimates, float *__restrict maxima) {                       \
        const float *__restrict factors = signs->factors, *__restrict bias = signs->bias;                  \
        uint16_t sums[TILE_OF_SIGNS];                                                                      \
        for (int i = 0; i < BUCKETS; i++) maxima[i] = -INFINITY;                                           \
        for (int64_t first = 0; first < signs->count; first += TILE_OF_SIGNS) {                            \
            float *__restrict best = maxima + first % BUCKETS;                                             \
            sums_of(signs->tiles + first * signs->lines, tables, signs->lines, sums);                      \
            _Pragma("GCC unroll 1") for (int i = 0; i < TILE_OF_SIGNS; i++) {                              \
                float estimate = (float)(sums[i] - zero) * step * factors[first + i] + bias[first + i];    \
                estimates[first + i] = estimate;                                                           \
                best[i] = estimate > best[i] ? estimate : best[i];                                         \
            }                                                                                              \
        }                                                                                                  \
    }

DEFINE_ESTIMATES(estimates_portable, , tile_sums)
#if HAVE_AVX2
/* Without FMA, so that it rounds as the portable path does. */
DEFINE_ESTIMATES(estimates_avx2, __attribute__((target("avx2"))), tile_sums_avx2)
#endif

static inline void estimate_all(const Signs *signs, const uint8_t *tables, int zero, float step,
                                float *estimates, float *maxima) {
#if HAVE_AVX2
    if (use_avx2) {
        estimates_avx2(signs, tables, zero, step, estimates, maxima);
        return;
    }
#endif
    estimates_portable(signs, tables, zero, step, estimates, maxima);
}

/* Return a value that at least `count` of the buckets' maxima exceed, and not many more. */
static inline float floor_of(const float *maxima, int count) {
    float low = maxima[0], high = maxima[0];
    for (int i = 0; i < BUCKETS; i++) {
        low = maxima[i] < low ? maxima[i] : low;
        high = maxima[i] > high ? maxima[i] : high;
    }
    low = nextafterf(low, -INFINITY);
    for (int halving = 0; halving < 10; halving++) {
        const float middle = (low + high) / 2;
        int higher = 0;
        for (int i = 0; i < BUCKETS; i++) higher += maxima[i] > middle;
        if (higher >= count) low = middle;
        else high = middle;
    }
    return low;
}

#endif
