# Ragged and Sparse objects as plain pointers. The caller keeps the object alive.

from libc.stdint cimport int32_t, int64_t


cdef struct Rows:
    int64_t count
    const int64_t *offsets
    const int32_t *values
    const float *weights  # these two only of a Sparse
    int64_t width


cdef inline Rows ragged_rows(object ragged) except *:
    cdef const int64_t[::1] offsets = ragged.offsets
    cdef const int32_t[::1] values = ragged.values
    return Rows(offsets.shape[0] - 1, &offsets[0], &values[0], NULL, 0)


cdef inline Rows sparse_rows(object sparse) except *:
    cdef Rows rows = ragged_rows(sparse)
    cdef const float[::1] weights = sparse.weights
    rows.weights = &weights[0]
    rows.width = sparse.width
    return rows
