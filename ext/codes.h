/* The rows of a `Quantized`, as 8-bit codes. */
#ifndef GENSIM_LABELS_CODES_H
#define GENSIM_LABELS_CODES_H

#include <math.h>

#include "simd.h"

/* If `packed`, byte i of a row has the 4-bit codes of dimension i and, above, of i + size / 2.
 * `places`, unless NULL, says where each row is stored. */
typedef struct {
    int64_t count;
    int size, packed;
    const int8_t *codes;
    const float *scales;
    const int32_t *places;
} Codes;

/* What the 4-bit codes stand for: the levels of least error for normal values of this deviation.
 * They are part of the file format. */
static const int8_t LEVELS[16] = {-127, -96, -75, -58, -44, -30, -18, -6, 6, 18, 30, 44, 58, 75, 96, 127};
#define DEVIATION 46.4f

static inline const int8_t *stored_row(const Codes *table, int64_t row) {
    return table->codes + (table->places ? table->places[row] : row) * (int64_t)(table->size >> table->packed);
}

static inline void prefetch_row(const Codes *table, int64_t row) {
    for (int i = 0; i < table->size >> table->packed; i += 64) prefetch(stored_row(table, row) + i);
    prefetch(table->scales + row);
}

#if HAVE_AVX2
AVX2_TARGET static inline void unpack_avx2(const int8_t *stored, int half, int8_t *out) {
    const __m256i levels = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)LEVELS));
    const __m256i nibble = _mm256_set1_epi8(15);
    for (int i = 0; i < half; i += 32) {
        __m256i both = _mm256_loadu_si256((const __m256i *)(stored + i));
        __m256i low = _mm256_and_si256(both, nibble), high = _mm256_and_si256(_mm256_srli_epi16(both, 4), nibble);
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_shuffle_epi8(levels, low));
        _mm256_storeu_si256((__m256i *)(out + half + i), _mm256_shuffle_epi8(levels, high));
    }
}
#endif

/* Give a row's codes, which may be unpacked into `room`. */
static inline const int8_t *row_codes(const Codes *table, int64_t row, int8_t *room) {
    const int8_t *stored = stored_row(table, row);
    const int half = table->size / 2;
    if (!table->packed) return stored;
#if HAVE_AVX2
    if (use_avx2 && half % 32 == 0) {
        unpack_avx2(stored, half, room);
        return room;
    }
#endif
    for (int i = 0; i < half; i++) room[i] = LEVELS[stored[i] & 15], room[half + i] = LEVELS[(uint8_t)stored[i] >> 4];
    return room;
}

/* Give the codes of `count` rows one after another, which may be gathered in `room`. */
static inline const int8_t *block_codes(const Codes *table, int64_t first, int count, int8_t *room) {
    if (!table->packed && !table->places) return stored_row(table, first);
    for (int i = 0; i < count; i++) {
        int8_t *out = room + (int64_t)i * table->size;
        if (first + i + 12 < table->count) prefetch_row(table, first + i + 12);
        if (row_codes(table, first + i, out) != out) memcpy(out, stored_row(table, first + i), table->size);
    }
    return room;
}

static inline void row_moments(const int8_t *code, int size, int32_t *sum, int32_t *squares) {
    int32_t a = 0, b = 0;
    for (int i = 0; i < size; i++) a += code[i], b += (int16_t)code[i] * (int16_t)code[i];
    *sum = a, *squares = b;
}

/* Round a vector to codes of up to `largest`, and give their step. */
static inline float round_row(const float *vector, int size, float largest, int16_t *out) {
    float widest = 0;
    for (int i = 0; i < size; i++) widest = fabsf(vector[i]) > widest ? fabsf(vector[i]) : widest;
    const float step = widest / largest, divisor = step > 1e-30f ? step : 1e-30f;
    for (int i = 0; i < size; i++) out[i] = (int16_t)lrintf(vector[i] / divisor);
    return step;
}

/* Round 8-bit codes to 4 bits, and give the factor for the row's scale that keeps its length.
 * `nearest` has the 4-bit code for each value from -128 to 127. */
static inline float pack_row(const int8_t *code, int size, const uint8_t *nearest, uint8_t *out) {
    int32_t sum, before, after = 0;
    row_moments(code, size, &sum, &before);
    const float stretch = before ? DEVIATION * sqrtf((float)size / before) : 0;
    for (int i = 0; i < size; i++) {
        int value = (int)(code[i] * stretch + 128.5f);
        uint8_t level = nearest[value < 0 ? 0 : value > 255 ? 255 : value];
        after += LEVELS[level] * LEVELS[level];
        if (i < size / 2) out[i] = level;
        else out[i - size / 2] |= level << 4;
    }
    return sqrtf((float)before / after);
}

static inline void nearest_levels(uint8_t *nearest) {
    for (int value = -128, level = 0; value < 128; value++) {
        level += level < 15 && 2 * value > LEVELS[level] + LEVELS[level + 1];
        nearest[value + 128] = level;
    }
}

#endif
