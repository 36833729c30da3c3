"""Pass votes along the edges of the hierarchy."""

from libc.stdint cimport int32_t, int64_t

import numpy as np

include "arrays.pxi"
include "scratch.pxi"


def relatives_at(sparse_votes, ragged_parents, ragged_at):
    """From each text's votes for some labels, give an array (3, candidates): the best parent's
    votes, the sum of the children's, and the sum of the siblings' in the best family."""
    cdef Rows votes = sparse_rows(sparse_votes)
    cdef Rows parents = ragged_rows(ragged_parents), at = ragged_rows(ragged_at)
    result = np.empty((3, at.offsets[at.count]), np.float32)
    cdef float[:, ::1] out = result
    cdef float *own = <float *>borrowed_zeros(2 * parents.count * sizeof(float))
    cdef float *below = own + parents.count
    cdef int64_t text, entry, edge, place
    cdef int32_t label
    cdef float parent, siblings
    with nogil:
        for text in range(votes.count):
            for entry in range(votes.offsets[text], votes.offsets[text + 1]):
                label = votes.values[entry]
                own[label] += votes.weights[entry]
                for edge in range(parents.offsets[label], parents.offsets[label + 1]):
                    below[parents.values[edge]] += votes.weights[entry]
            for place in range(at.offsets[text], at.offsets[text + 1]):
                label, parent, siblings = at.values[place], 0, 0
                for edge in range(parents.offsets[label], parents.offsets[label + 1]):
                    parent = max(parent, own[parents.values[edge]])
                    siblings = max(siblings, below[parents.values[edge]] - own[label])
                out[0, place], out[1, place], out[2, place] = parent, below[label], siblings
            for entry in range(votes.offsets[text], votes.offsets[text + 1]):
                label = votes.values[entry]
                own[label] = 0
                for edge in range(parents.offsets[label], parents.offsets[label + 1]):
                    below[parents.values[edge]] = 0
    return result
