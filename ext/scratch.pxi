# Zeros that a kernel may write to, and must leave as zeros. A new array for each call would cost a
# single text more than the work itself, as it has a place for each term or label.

from libc.stdint cimport int64_t, uint8_t

import threading

cdef object _scratch = threading.local()


cdef void *borrowed_zeros(int64_t size) except NULL:
    """Return `size` bytes of zeros, which are this thread's until its next call."""
    array = getattr(_scratch, "array", None)
    if array is None or len(array) <= size:
        array = _scratch.array = np.zeros(size + 1, np.uint8)
    return <void *>data_of(array, 1)
