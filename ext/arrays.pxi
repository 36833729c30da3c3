# Ragged and Sparse objects as plain pointers. The caller keeps the object alive.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t


cdef struct Rows:
    int64_t count
    const int64_t *offsets
    const int32_t *values
    const float *weights  # these two only of a Sparse
    int64_t width


cdef inline const void *data_of(object array, int itemsize) except? NULL:
    """Point at an array's values. One text takes hundreds of these, and a memoryview costs more."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef const void *data = view.buf
    cdef bint fits = view.itemsize == itemsize
    PyBuffer_Release(&view)
    if not fits:
        raise TypeError(f"Expected values of {itemsize} bytes, not {array.dtype}")
    return data


cdef inline Rows ragged_rows(object ragged) except *:
    offsets = ragged.offsets
    return Rows(
        len(offsets) - 1, <const int64_t *>data_of(offsets, 8), <const int32_t *>data_of(ragged.values, 4),
        NULL, 0,
    )


cdef inline Rows sparse_rows(object sparse) except *:
    cdef Rows rows = ragged_rows(sparse)
    rows.weights = <const float *>data_of(sparse.weights, 4)
    rows.width = sparse.width
    return rows
