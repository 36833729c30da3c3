"""Weigh the terms of tokenized texts, and find phrases in them.

`entries` has a row per token: its term, then the terms of its parts, with -1 for none.
"""

from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


def weigh(
    const int64_t[::1] offsets, const int32_t[:, ::1] entries, const int32_t[::1] title_lengths,
    const float[::1] entry_weights, float title_weight, const float[::1] idf,
):
    """Give each text's sublinear TF-IDF weights, of length 1, as (offsets, terms, weights)."""
    result = (
        np.zeros(offsets.shape[0], np.int64),
        np.empty(entries.shape[0] * entries.shape[1], np.int32),
        np.empty(entries.shape[0] * entries.shape[1], np.float32),
    )
    cdef int64_t[::1] ends = result[0]
    cdef int32_t[::1] terms = result[1]
    cdef float[::1] weights = result[2]
    cdef float[::1] counts = np.zeros(idf.shape[0], np.float32)
    cdef int64_t text, token, at, filled = 0
    cdef int32_t term
    cdef int entry
    cdef float count, squares
    with nogil:
        for text in range(offsets.shape[0] - 1):
            for token in range(offsets[text], offsets[text + 1]):
                count = title_weight if token - offsets[text] < title_lengths[text] else 1
                for entry in range(entries.shape[1]):
                    term = entries[token, entry]
                    if term < 0 or idf[term] == 0:
                        continue
                    if counts[term] == 0:
                        terms[filled] = term
                        filled += 1
                    counts[term] += count * entry_weights[entry]
            squares = 0
            for at in range(ends[text], filled):
                count = counts[terms[at]]
                counts[terms[at]] = 0
                weights[at] = (1 + logf(count) if count > 1 else count) * idf[terms[at]]
                squares += weights[at] * weights[at]
            for at in range(ends[text], filled):
                weights[at] /= sqrtf(squares)
            ends[text + 1] = filled
    return result[0], result[1][:filled].copy(), result[2][:filled].copy()


cdef inline int64_t first_at_least(
    const int32_t *values, int64_t low, int64_t high, int32_t wanted
) noexcept nogil:
    cdef int64_t middle
    while low < high:
        middle = (low + high) // 2
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def find_phrases(
    const int64_t[::1] offsets, const int32_t[::1] terms, const int32_t[::1] words,
    const int32_t[::1] title_lengths, const int64_t[::1] phrase_offsets,
    const int32_t[::1] phrase_terms, const int32_t[::1] phrase_words,
    const int64_t[::1] by_first, const int32_t[::1] seconds, int32_t[:, ::1] out,
):
    """Write a row (text, phrase, start, inside, exact) for each match, and give their number.

    If that exceeds the rows of `out`, call again with more. Phrases are sorted by their first two
    terms: `by_first[t]` is where those that start with `t` begin, and `seconds` holds each one's
    second term or -1. `inside` marks a match within a longer one, `exact` one of the same words.
    """
    cdef int64_t text, token, stop, phrase, last, start, length, i, found = 0, first_here
    cdef int64_t reach, longest
    cdef int32_t second
    cdef bint exact
    with nogil:
        for text in range(offsets.shape[0] - 1):
            reach = 0
            for token in range(offsets[text], offsets[text + 1]):
                if terms[token] < 0:
                    continue
                stop = offsets[text] + title_lengths[text]  # no phrase runs on past the title
                if token >= stop:
                    stop = offsets[text + 1]
                second = terms[token + 1] if token + 1 < stop else -1
                phrase, last = by_first[terms[token]], by_first[terms[token] + 1]
                first_here, longest = found, 0
                while phrase < last:
                    if 0 <= seconds[phrase] < second:
                        phrase = first_at_least(&seconds[0], phrase, last, second)
                        continue
                    if seconds[phrase] > second:
                        break
                    start = phrase_offsets[phrase]
                    length = phrase_offsets[phrase + 1] - start
                    i, exact = 0, True
                    while i < length and token + i < stop and terms[token + i] == phrase_terms[start + i]:
                        exact &= words[token + i] == phrase_words[start + i]
                        i += 1
                    if i == length:
                        longest = max(longest, length)
                        if found < out.shape[0]:
                            out[found, 0], out[found, 1] = text, phrase
                            out[found, 2], out[found, 3] = token - offsets[text], length
                            out[found, 4] = exact
                        found += 1
                    phrase += 1
                for i in range(first_here, min(found, out.shape[0])):
                    out[i, 3] = out[i, 3] < longest or token + out[i, 3] <= reach
                reach = max(reach, token + longest)
    return found


def coverage_at(
    const int64_t[::1] offsets, const int32_t[:, ::1] entries, const int32_t[::1] title_lengths,
    const int64_t[::1] label_offsets, const int64_t[::1] bag_offsets, const int32_t[::1] bag_terms,
    const float[::1] shares, int64_t width, const int64_t[::1] at_offsets, const int32_t[::1] at,
    float[:, ::1] out,
):
    """Look at how much of a label's names is in the text, in any order.

    A label has the bags `label_offsets[l]` to `label_offsets[l + 1]`, its preferred name's first,
    and each bag's shares add up to 1. `out` gets the share of the preferred name, of the best
    name, of the best name in the title, and of the best name within one short window.
    """
    cdef uint8_t[::1] where = np.zeros(width, np.uint8)  # 1 in the text, 2 in the title too
    cdef int64_t[::1] windows = np.zeros(width, np.int64)  # a bit for each window with the term
    cdef int64_t text, token, place, bag, at_term, together, window
    cdef int32_t term
    cdef int entry
    cdef float anywhere, titled, close
    with nogil:
        for text in range(offsets.shape[0] - 1):
            for token in range(offsets[text], offsets[text + 1]):
                window = (token - offsets[text]) // 5 % 62
                for entry in range(entries.shape[1]):
                    term = entries[token, entry]
                    if term >= 0:
                        where[term] |= 3 if token - offsets[text] < title_lengths[text] else 1
                        windows[term] |= (<int64_t>3) << window
            for place in range(at_offsets[text], at_offsets[text + 1]):
                out[0, place] = out[1, place] = out[2, place] = out[3, place] = 0
                for bag in range(label_offsets[at[place]], label_offsets[at[place] + 1]):
                    anywhere, titled, close, together = 0, 0, 0, -1
                    for at_term in range(bag_offsets[bag], bag_offsets[bag + 1]):
                        term = bag_terms[at_term]
                        if where[term]:
                            anywhere += shares[at_term]
                            titled += shares[at_term] * (where[term] >> 1)
                            if together & windows[term]:
                                together &= windows[term]
                                close += shares[at_term]
                    if bag == label_offsets[at[place]]:
                        out[0, place] = anywhere
                    out[1, place] = max(out[1, place], anywhere)
                    out[2, place] = max(out[2, place], titled)
                    out[3, place] = max(out[3, place], close)
            for token in range(offsets[text], offsets[text + 1]):
                for entry in range(entries.shape[1]):
                    term = entries[token, entry]
                    if term >= 0:
                        where[term], windows[term] = 0, 0
