"""Turn a text's scores into the list that `predict` returns."""

from cpython.list cimport PyList_GET_ITEM
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef extern from "prefetch.h" nogil:
    void prefetch(const void *address)


def pairs(list ids, all_rows, all_scores, const int64_t[::1] order):
    """Return `(ids[all_rows[i]], all_scores[i])` for each `i` in `order`."""
    cdef const int32_t[::1] rows = np.ascontiguousarray(all_rows, np.int32)
    cdef const double[::1] scores = np.ascontiguousarray(all_scores, np.float64)
    cdef int64_t at
    for at in range(order.shape[0]):  # the ids of a large vocabulary lie far apart
        prefetch(PyList_GET_ITEM(ids, rows[order[at]]))
    return [(ids[rows[order[at]]], scores[order[at]]) for at in range(order.shape[0])]
