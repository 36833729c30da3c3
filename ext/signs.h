/* Estimate dot products from the rows' signs alone, which take one bit for each dimension.
 *
 * The signs lie in tiles of 32 rows. A tile has a line of 32 bytes, one for each row, for every 8
 * dimensions. A query becomes a table for every 4 dimensions, with its dot product with each of their
 * 16 patterns of signs, rounded to 0..14. One shuffle then looks up a whole line. The sums are
 * integers, so every path gives the same estimates. */
#ifndef GENSIM_LABELS_SIGNS_H
#define GENSIM_LABELS_SIGNS_H

#include "search.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__GNUC__) /* gcc would unroll a short loop, and then no longer vectorise it */
#define NOT_UNROLLED _Pragma("GCC unroll 1")
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define NOT_UNROLLED
#define ALWAYS_INLINE inline
#endif

#define TILE_OF_SIGNS 32
#define LINES_PER_BYTE_SUM 8 /* their 16 look-ups, of at most 14 each, add up in one byte */
#define BUCKETS 2048
#define TOGETHER 4 /* queries that share one pass over the signs */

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

/* What a query adds up to, and where its results go. */
typedef struct {
    uint8_t *tables;  /* (size / 4, 16) */
    float step;       /* of the tables' values */
    float *estimates; /* for each row */
    float *maxima;    /* the largest estimate in each bucket: row modulo BUCKETS */
} Lookup;

/* Fill in the tables and the step. A set bit stands for a negative code, and 7 for a product of 0. */
static inline void write_tables(const int16_t *query, float scale, int size, Lookup *lookup) {
    static const float SIGNS[4][16] = {{1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1},
                                       {1, 1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1},
                                       {1, 1, 1, 1, -1, -1, -1, -1, 1, 1, 1, 1, -1, -1, -1, -1},
                                       {1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1, -1}};
    uint8_t *__restrict tables = lookup->tables;
    int widest = 1;
    for (int i = 0; i < size; i += 4) {
        int width = abs(query[i]) + abs(query[i + 1]) + abs(query[i + 2]) + abs(query[i + 3]);
        widest = width > widest ? width : widest;
    }
    const float per_step = 7.0f / widest;
    for (int i = 0; i < size; i += 4) {
        const float a = query[i], b = query[i + 1], c = query[i + 2], d = query[i + 3];
        NOT_UNROLLED for (int bits = 0; bits < 16; bits++) {
            float dot = a * SIGNS[0][bits] + b * SIGNS[1][bits] + c * SIGNS[2][bits] + d * SIGNS[3][bits];
            tables[4 * i + bits] = (uint8_t)(int)(dot * per_step + 7.5f);
        }
    }
    lookup->step = scale / per_step;
}

typedef uint16_t TileSums[TILE_OF_SIGNS];

#if HAVE_AVX2
/* Without FMA, so that it rounds as the portable path does. */
#define PLAIN_AVX2 __attribute__((target("avx2")))
#define LOOK_UP(table, nibbles) \
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(table))), nibbles)

PLAIN_AVX2 static ALWAYS_INLINE void tile_sums_avx2(
    const uint8_t *tile, int lines, const Lookup *lookups, const int queries, TileSums *sums) {
    const __m256i nibble = _mm256_set1_epi8(15), zero = _mm256_setzero_si256();
    __m256i first[TOGETHER], second[TOGETHER], bytes[TOGETHER];
    _Pragma("GCC unroll 4") for (int q = 0; q < queries; q++) first[q] = second[q] = zero;
    for (int start = 0; start < 32 * lines; start += 32 * LINES_PER_BYTE_SUM) {
        _Pragma("GCC unroll 4") for (int q = 0; q < queries; q++) bytes[q] = zero;
        _Pragma("GCC unroll 8") for (int line = 0; line < LINES_PER_BYTE_SUM; line++) {
            const int at = start + 32 * line;
            const __m256i signs = _mm256_loadu_si256((const __m256i *)(tile + at));
            const __m256i low = _mm256_and_si256(signs, nibble);
            const __m256i high = _mm256_and_si256(_mm256_srli_epi16(signs, 4), nibble);
            _Pragma("GCC unroll 4") for (int q = 0; q < queries; q++) {
                const uint8_t *table = lookups[q].tables + at;
                bytes[q] = _mm256_add_epi8(bytes[q], _mm256_add_epi8(LOOK_UP(table, low), LOOK_UP(table + 16, high)));
                __asm__("" : "+x"(bytes[q])); /* or gcc reorders the sums, and spills */
            }
        }
        _Pragma("GCC unroll 4") for (int q = 0; q < queries; q++) {
            first[q] = _mm256_add_epi16(first[q], _mm256_unpacklo_epi8(bytes[q], zero));
            second[q] = _mm256_add_epi16(second[q], _mm256_unpackhi_epi8(bytes[q], zero));
        }
    }
    _Pragma("GCC unroll 4") for (int q = 0; q < queries; q++) {
        _mm256_storeu_si256((__m256i *)sums[q], _mm256_permute2x128_si256(first[q], second[q], 0x20));
        _mm256_storeu_si256((__m256i *)(sums[q] + 16), _mm256_permute2x128_si256(first[q], second[q], 0x31));
    }
}
#endif

static inline void tile_sums(const uint8_t *tile, int lines, const Lookup *lookups, int queries, TileSums *sums) {
    for (int q = 0; q < queries; q++) {
        const uint8_t *tables = lookups[q].tables;
#if defined(__aarch64__)
        for (int half = 0; half < TILE_OF_SIGNS; half += 16) {
            uint16x8_t first = vdupq_n_u16(0), second = first;
            for (int at = 0; at < 32 * lines; at += 32) {
                uint8x16_t signs = vld1q_u8(tile + at + half);
                uint8x16_t low = vqtbl1q_u8(vld1q_u8(tables + at), vandq_u8(signs, vdupq_n_u8(15)));
                uint8x16_t both = vaddq_u8(low, vqtbl1q_u8(vld1q_u8(tables + at + 16), vshrq_n_u8(signs, 4)));
                first = vaddw_u8(first, vget_low_u8(both)), second = vaddw_high_u8(second, both);
            }
            vst1q_u16(sums[q] + half, first), vst1q_u16(sums[q] + half + 8, second);
        }
#else
        for (int row = 0; row < TILE_OF_SIGNS; row++) {
            int sum = 0;
            for (int at = 0; at < 32 * lines; at += 32)
                sum += tables[at + (tile[at + row] & 15)] + tables[at + 16 + (tile[at + row] >> 4)];
            sums[q][row] = (uint16_t)sum;
        }
#endif
    }
}

/* A table of signs. `factors` and `bias` are padded to whole tiles. */
typedef struct {
    const uint8_t *tiles;
    const float *factors, *bias;
    int64_t count;
    int lines;
} Signs;

static inline void write_estimates(const uint16_t *sums, int zero, float step, const float *__restrict factors,
                                   const float *__restrict bias, float *__restrict estimates, float *__restrict maxima) {
    NOT_UNROLLED for (int i = 0; i < TILE_OF_SIGNS; i++) {
        float estimate = (float)(sums[i] - zero) * step * factors[i] + bias[i];
        estimates[i] = estimate;
        maxima[i] = estimate > maxima[i] ? estimate : maxima[i];
    }
}

#define DEFINE_ESTIMATES(name, target, sums_of, queries)                                                  \
    target static void name(const Signs *signs, const Lookup *lookups) {                                  \
        TileSums sums[TOGETHER];                                                                          \
        for (int q = 0; q < queries; q++)                                                                 \
            for (int i = 0; i < BUCKETS; i++) lookups[q].maxima[i] = -INFINITY;                           \
        for (int64_t first = 0; first < signs->count; first += TILE_OF_SIGNS) {                           \
            sums_of(signs->tiles + first * signs->lines, signs->lines, lookups, queries, sums);           \
            for (int q = 0; q < queries; q++)                                                             \
                write_estimates(sums[q], 14 * signs->lines, lookups[q].step, signs->factors + first,      \
                                signs->bias + first, lookups[q].estimates + first,                        \
                                lookups[q].maxima + first % BUCKETS);                                     \
        }                                                                                                 \
    }

DEFINE_ESTIMATES(estimate_one, , tile_sums, 1)
#if HAVE_AVX2
DEFINE_ESTIMATES(estimate_one_avx2, PLAIN_AVX2, tile_sums_avx2, 1)
DEFINE_ESTIMATES(estimate_together_avx2, PLAIN_AVX2, tile_sums_avx2, TOGETHER)
#endif

/* Write the estimates and maxima of up to TOGETHER queries. */
static inline void estimate(const Signs *signs, const Lookup *lookups, int queries) {
#if HAVE_AVX2
    if (use_avx2) {
        if (queries == TOGETHER) estimate_together_avx2(signs, lookups);
        else
            for (int q = 0; q < queries; q++) estimate_one_avx2(signs, lookups + q);
        return;
    }
#endif
    for (int q = 0; q < queries; q++) estimate_one(signs, lookups + q);
}

/* Return a value that at least `count` of the buckets' maxima exceed, and not many more. */
static ALWAYS_INLINE float floor_of(const float *maxima, int count) {
    float lows[16], highs[16]; /* separate lanes let the compiler use SSE or NEON */
    for (int j = 0; j < 16; j++) lows[j] = highs[j] = maxima[j];
    for (int i = 16; i < BUCKETS; i += 16)
        NOT_UNROLLED for (int j = 0; j < 16; j++) {
            lows[j] = maxima[i + j] < lows[j] ? maxima[i + j] : lows[j];
            highs[j] = maxima[i + j] > highs[j] ? maxima[i + j] : highs[j];
        }
    float low = lows[0], high = highs[0];
    for (int j = 1; j < 16; j++) low = lows[j] < low ? lows[j] : low, high = highs[j] > high ? highs[j] : high;
    low = nextafterf(low, -INFINITY);
    for (int halving = 0; halving < 9; halving++) {
        const float middle = (low + high) / 2;
        int higher = 0;
        for (int i = 0; i < BUCKETS; i++) higher += maxima[i] > middle;
        if (higher >= count) low = middle;
        else high = middle;
    }
    return low;
}

#if HAVE_AVX2
AVX2_TARGET static int64_t list_best_avx2(const Lookup *lookup, int64_t rows, int shortlist, int *listed) {
    const float floor = floor_of(lookup->maxima, shortlist);
    int64_t count = 0;
    for (int64_t first = 0; first < rows; first += 64) {
        uint64_t mask = above_avx2(lookup->estimates + first, floor);
        /* Most blocks have no row or one. Writing one in any case leaves no branch to guess. */
        do {
            listed[count] = (int)first + __builtin_ctzll(mask | 1ULL << 63);
            count += mask != 0;
        } while (mask &= mask - 1);
    }
    return count;
}
#endif

/* List at least `shortlist` rows with the highest estimates, and return their number. */
static inline int64_t list_best(const Lookup *lookup, int64_t rows, int shortlist, int *listed) {
#if HAVE_AVX2
    if (use_avx2) return list_best_avx2(lookup, rows, shortlist, listed);
#endif
    const float floor = floor_of(lookup->maxima, shortlist);
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        if (lookup->estimates[row] > floor) listed[count++] = (int)row;
    return count;
}

#endif
