"""Measure how much of the labels' names a `TokenBatch` has."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

import numpy as np

include "arrays.pxi"
include "scratch.pxi"
include "tagger_tokens.pxi"
include "tagger_legacy_matcher.pxi"

cdef extern from "prefetch.h" nogil:
    void prefetch(const void *address)

cdef enum:
    AHEAD = 4  # candidates, for each step from a label to its names' terms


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
    # By term: a bit for each window that has it; and 1 if the text has it, 2 if the title does.
    cdef int64_t *windows = <int64_t *>borrowed_zeros(names.width * (sizeof(int64_t) + 1))
    cdef uint8_t *where = <uint8_t *>(windows + names.width)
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
                if place + 3 * AHEAD < at.offsets[at.count]:
                    prefetch(&label_offsets[at.values[place + 3 * AHEAD]])
                    prefetch(names.offsets + label_offsets[at.values[place + 2 * AHEAD]])
                    at_term = names.offsets[label_offsets[at.values[place + AHEAD]]]
                    prefetch(names.values + at_term)
                    prefetch(names.weights + at_term)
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
