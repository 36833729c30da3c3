/* Dot products with 8-bit rows. Integer sums are exact, so the result is the same on every path
 * and in every batch. */
#ifndef GENSIM_LABELS_SEARCH_H
#define GENSIM_LABELS_SEARCH_H

#include "avx512.h"
#include "codes.h"

#if HAVE_AVX2
/* Without FMA, so that it rounds as the portable path does. */
__attribute__((target("avx2"))) static void add_codes_avx2(float weight, const int8_t *__restrict code,
                                                           float *__restrict vector, int size) {
    for (int i = 0; i < size; i++) vector[i] += weight * code[i];
}
#endif

static inline void add_codes(float weight, const int8_t *__restrict code, float *__restrict vector, int size) {
#if HAVE_AVX2
    if (use_avx2) {
        add_codes_avx2(weight, code, vector, size);
        return;
    }
#endif
    for (int i = 0; i < size; i++) vector[i] += weight * code[i];
}

/* `scores` is a heap with the worst at its top. */
static inline void replace_worst(float *scores, int32_t *ids, int size, float score, int32_t id) {
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * child + 1) {
        child += scores[child + (child + 1 < size)] < scores[child];
        if (scores[child] >= score) break;
        scores[at] = scores[child], ids[at] = ids[child];
    }
    scores[at] = score, ids[at] = id;
}

/* A search for each query's `topn` rows, which `scores` and `ids` hold as heaps. */
typedef struct {
    Codes rows;
    const int32_t *sums;
    const float *bias;
    int topn;
    float *scores;
    int32_t *ids;
    int8_t *room; /* for the codes of a tile of rows */
} Search;

#if HAVE_AVX2
#define TILE_ROWS 3
#define UNROLLED _Pragma("GCC unroll 4")

/* With VNNI one instruction multiplies and adds. It is given as text, so that the same function
 * serves processors without it. */
#define ADD_DOTS_VNNI(sums, query, row) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(query), "v"(row))

/* Search for `groups` times 16 queries. A register holds 4 dimensions of 16 queries, and meets 4
 * dimensions of one row, so that no sum runs across a register. */
AVX512_TARGET static inline __attribute__((always_inline)) void scan_avx512(
    const Search *search, const uint8_t *queries, const float *steps, const int groups, const int vnni) {
    const Codes *table = &search->rows;
    const int size = table->size, topn = search->topn;
    float floors[64];
    for (int q = 0; q < 16 * groups; q++) floors[q] = search->scores[(int64_t)q * topn];
    for (int64_t first = 0; first < table->count; first += TILE_ROWS) {
        const int8_t *rows[TILE_ROWS];
        __m512i dots[TILE_ROWS][4], parts[TILE_ROWS][4];
        UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
            int64_t row = first + r < table->count ? first + r : first;
            if (row + 4 * TILE_ROWS < table->count) prefetch_row(table, row + 4 * TILE_ROWS);
            rows[r] = row_codes(table, row, search->room + r * size);
            UNROLLED for (int g = 0; g < groups; g++)
                dots[r][g] = _mm512_set1_epi32(-8 * search->sums[row]);
        }
        for (int start = 0; start < size; start += 32) { /* so many products fit in 16 bits */
            UNROLLED for (int r = 0; r < TILE_ROWS; r++)
                UNROLLED for (int g = 0; g < groups; g++) parts[r][g] = _mm512_setzero_si512();
            _Pragma("GCC unroll 8") for (int step = 0; step < 8; step++) {
                int i = start + 4 * step;
                __m512i row[TILE_ROWS];
                UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
                    int32_t four;
                    memcpy(&four, rows[r] + i, 4);
                    row[r] = _mm512_set1_epi32(four);
                }
                UNROLLED for (int g = 0; g < groups; g++) {
                    __m512i query = _mm512_load_si512(queries + 16 * (g * size + i));
                    __asm__("" : "+v"(query));
                    UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
                        if (vnni) {
                            ADD_DOTS_VNNI(dots[r][g], query, row[r]);
                            continue;
                        }
                        parts[r][g] = _mm512_add_epi16(parts[r][g], _mm512_maddubs_epi16(query, row[r]));
                        __asm__("" : "+v"(parts[r][g])); /* or gcc reorders the sums, and spills */
                    }
                }
            }
            if (vnni) continue;
            UNROLLED for (int r = 0; r < TILE_ROWS; r++)
                UNROLLED for (int g = 0; g < groups; g++)
                    dots[r][g] = _mm512_add_epi32(
                        dots[r][g], _mm512_madd_epi16(parts[r][g], _mm512_set1_epi16(1)));
        }
        UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
            int64_t row = first + r;
            if (row >= table->count) break;
            float values[64];
            uint64_t mask = 0;
            UNROLLED for (int g = 0; g < groups; g++) {
                __m512 x = _mm512_mul_ps(_mm512_cvtepi32_ps(dots[r][g]), _mm512_set1_ps(table->scales[row]));
                x = _mm512_mul_ps(x, _mm512_loadu_ps(steps + 16 * g));
                __asm__("" : "+v"(x)); /* a fused add would round otherwise than rough_scores */
                x = _mm512_add_ps(x, _mm512_set1_ps(search->bias[row]));
                _mm512_storeu_ps(values + 16 * g, x);
                mask |= (uint64_t)_mm512_cmp_ps_mask(x, _mm512_loadu_ps(floors + 16 * g), _CMP_GT_OQ) << 16 * g;
            }
            for (; mask; mask &= mask - 1) {
                int64_t q = __builtin_ctzll(mask);
                replace_worst(search->scores + q * topn, search->ids + q * topn, topn, values[q], (int32_t)row);
                floors[q] = search->scores[q * topn];
            }
        }
    }
}

AVX512_TARGET static void scan_groups(Search search, const uint8_t *queries, const float *steps, int64_t groups) {
    while (groups) {
        int taken = groups >= 4 ? 4 : groups >= 2 ? 2 : 1;
        if (taken == 4 && use_vnni) scan_avx512(&search, queries, steps, 4, 1);
        else if (taken == 4) scan_avx512(&search, queries, steps, 4, 0);
        else if (taken == 2) scan_avx512(&search, queries, steps, 2, 0);
        else scan_avx512(&search, queries, steps, 1, 0);
        int64_t done = 16 * taken;
        groups -= taken, queries += done * search.rows.size, steps += done;
        search.scores += done * search.topn, search.ids += done * search.topn;
    }
}
#else
static void scan_groups(Search search, const uint8_t *queries, const float *steps, int64_t groups) {}
#endif

#if HAVE_AVX2
#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define ADD_PRODUCTS(k)                                          \
    row = LOAD(rows + k * size + i);                             \
    a##k = _mm256_add_epi16(a##k, _mm256_maddubs_epi16(a, row)); \
    b##k = _mm256_add_epi16(b##k, _mm256_maddubs_epi16(b, row)); \
    __asm__("" : "+x"(a##k), "+x"(b##k)) /* or gcc keeps two copies of each sum, and spills */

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
