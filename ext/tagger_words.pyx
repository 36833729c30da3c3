"""From texts to words, and from words to terms, without the GIL.

A table of strings is passed as (offsets, data, slots, has_digests). `entries` has a row of terms per word or
token, with -1 for none.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "arrays.pxi"
include "siphash.pxi"
include "tagger_table.pxi"
include "tagger_strings.pxi"
include "tagger_scanner.pxi"
include "tagger_tokens.pxi"


def parts(
    terms, const uint8_t[::1] is_part, const int64_t[::1] offsets, const uint8_t[::1] data,
    int shortest_part, int shortest_hangul_part, int longest_compound, int32_t[:, ::1] entries,
):
    """Write the longest terms that end and begin each stem, and those that end and begin these."""
    cdef Table table = table_of(terms)
    cdef int64_t[::1] room = np.empty(longest_compound + 1, np.int64)
    cdef int64_t *cuts = &room[0]  # where each character starts
    cdef int64_t row, at
    cdef int size, shortest, cut
    with nogil:
        for row in range(entries.shape[0]):
            size = 0
            for at in range(offsets[row], offsets[row + 1]):
                if data[at] & 0xC0 != 0x80:
                    cuts[size] = at
                    size += 1
                    if size > longest_compound:
                        break
            if size == 0 or size > longest_compound:
                continue
            cuts[size] = offsets[row + 1]
            shortest = shortest_hangul_part if 0xEA <= data[cuts[0]] <= 0xED else shortest_part
            cut = ending(&table, is_part, &data[0], cuts, size, shortest, &entries[row, END])
            if cut:
                ending(&table, is_part, &data[0], cuts + cut, size - cut, shortest,
                       &entries[row, END_OF_END])
            if all_digits(&data[0], cuts, size):
                continue
            cut = beginning(&table, is_part, &data[0], cuts, size, shortest, &entries[row, START])
            if cut and not all_digits(&data[0], cuts, cut):
                beginning(&table, is_part, &data[0], cuts, cut, shortest,
                          &entries[row, START_OF_START])


cdef inline bint all_digits(const uint8_t *data, const int64_t *cuts, int size) noexcept nogil:
    cdef int64_t at
    for at in range(cuts[0], cuts[size]):
        if not c'0' <= data[at] <= c'9':
            return False
    return True


cdef inline int ending(
    const Table *terms, const uint8_t[::1] is_part, const uint8_t *data, const int64_t *cuts,
    int size, int shortest, int32_t *out,
) noexcept nogil:
    cdef int cut
    cdef int32_t term
    for cut in range(shortest - 1, size - shortest + 1):
        term = number_of(terms, data + cuts[cut], cuts[size] - cuts[cut])
        if term >= 0 and is_part[term]:
            out[0] = term
            return cut
    return 0


cdef inline int beginning(
    const Table *terms, const uint8_t[::1] is_part, const uint8_t *data, const int64_t *cuts,
    int size, int shortest, int32_t *out,
) noexcept nogil:
    cdef int cut
    cdef int32_t term
    for cut in range(size - shortest // 2, shortest - 1, -1):
        term = number_of(terms, data + cuts[0], cuts[cut] - cuts[0])
        if term >= 0 and is_part[term]:
            out[0] = term
            return cut
    return 0


def resolve(texts, const int32_t[::1] title_lengths, words_found, const int32_t[::1] numbers,
            const int32_t[:, ::1] word_entries, index):
    """Take the markers out of texts, and return each other token its terms.

    `texts` has rows of the table `words_found`, which has these `word_entries`. Its words have
    these `numbers` in the `TermIndex`; None says that it is the index's own table.

    Returns
    -------
    offsets, title_lengths : of the texts without markers
    words, stems : (tokens,) int32, each token's number, and its stem even where it is an acronym
    entries : (tokens, COLUMNS) int32
    flags : (tokens,) uint16
    spelled : (tokens,) int32, each token's row in `words_found`
    """
    cdef const int64_t[::1] offsets = texts.offsets, word_offsets = words_found.offsets
    cdef const int32_t[::1] tokens = texts.values
    cdef const uint8_t[::1] word_data = words_found.data
    cdef const int32_t[:, ::1] known_entries = index.word_terms
    cdef int markers = index.tokenizer.markers, first_content_word = index.first_content_word
    cdef bint renumbered = numbers is not None
    known = index.words.indexed
    result = (
        np.zeros(offsets.shape[0], np.int64),
        np.zeros(title_lengths.shape[0], np.int32),
        np.empty(tokens.shape[0], np.int32),
        np.empty(tokens.shape[0], np.int32),
        np.empty((tokens.shape[0], COLUMNS), np.int32),
        np.empty(tokens.shape[0], np.uint16),
        np.empty(tokens.shape[0], np.int32),
    )
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] titles = result[1], words = result[2], stems = result[3]
    cdef int32_t[:, ::1] entries = result[4]
    cdef uint16_t[::1] flags = result[5]
    cdef int32_t[::1] spelled = result[6]
    cdef Table table = table_of(known)
    cdef int64_t text, at, filled = 0
    cdef int32_t word, before = 0, solid
    cdef int32_t *row
    cdef int marked, first_byte
    with nogil:
        for text in range(offsets.shape[0] - 1):
            marked = 0
            for at in range(offsets[text], offsets[text + 1]):
                if at - offsets[text] == title_lengths[text]:
                    marked = 0
                word = tokens[at]
                if word < markers:
                    marked |= 1 << word
                    continue
                row = &entries[filled, 0]
                memcpy(row, &word_entries[word, 0], COLUMNS * sizeof(int32_t))
                words[filled] = numbers[word] if renumbered else word
                stems[filled] = row[STEM]
                spelled[filled] = word
                flags[filled] = flags_of(marked) if marked else 0
                if renumbered:
                    first_byte = word_data[word_offsets[word]]
                    flags[filled] |= NUMERIC if c'0' <= first_byte <= c'9' else 0
                    flags[filled] |= CJK if 0xE3 <= first_byte <= 0xE9 else 0
                if row[ACRONYM] >= 0:
                    flags[filled] |= settle_acronym(row, marked, words[filled] < first_content_word)
                if marked & 1 << JOINED and filled > ends[text]:
                    solid = joined(&table, &word_offsets[0], &word_data[0], before, word)
                    if solid >= first_content_word and known_entries[solid, STEM] >= 0:
                        row[ACRONYM] = known_entries[solid, STEM]
                        flags[filled] |= HYPHENATED
                before = word
                marked &= 1 << ALL_UPPER | 1 << ALL_LOWER
                titles[text] += at - offsets[text] < title_lengths[text]
                filled += 1
            ends[text + 1] = filled
    return *result[:2], *[array[:filled] for array in result[2:]]


cdef inline uint16_t flags_of(int marked) noexcept nogil:
    """`marked` has a bit for each marker before a token."""
    return (
        FROM_ENTITY * (marked >> DECODED & 1)
        | AFTER_HYPHEN * (marked >> JOINED & 1)
        | AFTER_PAUSE * (marked >> PAUSE & 1)
        | AFTER_STOP * (marked >> STOP & 1)
        | WITH_CAPITAL * (marked >> CAPITALIZED & 1)
        | IS_BOUND * (marked >> BOUND & 1)
        | IN_ADDRESS * (marked >> ADDRESS & 1)
        | CASELESS * ((marked >> ALL_UPPER | marked >> ALL_LOWER) & 1)
    )


cdef inline uint8_t settle_acronym(int32_t *row, int marked, bint is_function_word) noexcept nogil:
    """Let a word that some label has as an acronym count for that, for its stem, or for both."""
    cdef int32_t acronym = row[ACRONYM]
    if marked & 1 << CAPITALS:
        memset(row, 0xFF, COLUMNS * sizeof(int32_t))
        row[STEM] = acronym
        return AS_ACRONYM
    if marked & 1 << ALL_UPPER or (marked & 1 << ALL_LOWER and not is_function_word):
        return AS_ACRONYM
    row[ACRONYM] = -1
    return 0


cdef inline int32_t joined(
    const Table *known, const int64_t *offsets, const uint8_t *data, int32_t first, int32_t second
) noexcept nogil:
    cdef uint8_t both[256]
    cdef int64_t one = offsets[first + 1] - offsets[first], two = offsets[second + 1] - offsets[second]
    if one == 0 or two == 0 or one + two > 256:
        return -1
    memcpy(both, data + offsets[first], one)
    memcpy(both + one, data + offsets[second], two)
    return number_of(known, both, one + two)
