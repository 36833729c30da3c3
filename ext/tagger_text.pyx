"""Find the labels' names in a `TokenBatch`."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

include "arrays.pxi"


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


def find_phrases(tokens, phrases, int32_t[:, ::1] out):
    """Write a row (text, phrase, start, inside, exact) for each match, and give their number.

    If that exceeds the rows of `out`, call again with more. Phrases are sorted by their first two
    terms: `by_first[t]` is where those that start with `t` begin, and `seconds` holds each one's
    second term or -1. `inside` marks a match within a longer one, `exact` one of the same words.
    """
    cdef const int64_t[::1] offsets = tokens.words.offsets
    cdef const int32_t[::1] words = tokens.words.values
    cdef const int32_t[::1] terms = np.ascontiguousarray(tokens.terms[:, 0])
    cdef const int32_t[::1] title_lengths = tokens.title_lengths
    cdef const int64_t[::1] phrase_offsets = phrases.terms.offsets
    cdef const int32_t[::1] phrase_terms = phrases.terms.values
    cdef const int32_t[::1] phrase_words = phrases.words
    cdef const int64_t[::1] by_first = phrases.by_first
    cdef const int32_t[::1] seconds = phrases.seconds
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


def coverage_at(tokens, name_terms, const int64_t[::1] label_offsets, ragged_at):
    """Measure how much of a label's names is in the text, in any order: (4, candidates).

    A label has the rows `label_offsets[l]` to `label_offsets[l + 1]` of `name_terms`, its preferred
    name's first, and each row adds up to 1. The result has the share of the preferred name, of the
    best name, of the best name in the title, and of the best name within one short window.
    """
    cdef const int64_t[::1] offsets = tokens.words.offsets
    cdef const int32_t[:, ::1] entries = tokens.terms
    cdef const int32_t[::1] title_lengths = tokens.title_lengths
    cdef Rows names = sparse_rows(name_terms), at = ragged_rows(ragged_at)
    result = np.zeros((4, at.offsets[at.count]), np.float32)
    cdef float[:, ::1] out = result
    cdef uint8_t[::1] where = np.zeros(names.width, np.uint8)  # 1 in the text, 2 in the title too
    cdef int64_t[::1] windows = np.zeros(names.width, np.int64)  # a bit for each window with the term
    cdef int64_t text, token, place, name, at_term, together, window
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
            for place in range(at.offsets[text], at.offsets[text + 1]):
                for name in range(label_offsets[at.values[place]], label_offsets[at.values[place] + 1]):
                    anywhere, titled, close, together = 0, 0, 0, -1
                    for at_term in range(names.offsets[name], names.offsets[name + 1]):
                        term = names.values[at_term]
                        if where[term]:
                            anywhere += names.weights[at_term]
                            titled += names.weights[at_term] * (where[term] >> 1)
                            if together & windows[term]:
                                together &= windows[term]
                                close += names.weights[at_term]
                    if name == label_offsets[at.values[place]]:
                        out[0, place] = anywhere
                    out[1, place] = max(out[1, place], anywhere)
                    out[2, place] = max(out[2, place], titled)
                    out[3, place] = max(out[3, place], close)
            for token in range(offsets[text], offsets[text + 1]):
                for entry in range(entries.shape[1]):
                    term = entries[token, entry]
                    if term >= 0:
                        where[term], windows[term] = 0, 0
    return result
