# What `StringTable` asks of a table of strings.

def index(const int64_t[::1] offsets, const uint8_t[::1] data, earlier=None, int64_t indexed=0):
    """Return the slots by which `find` looks these strings up.

    `earlier` has those of the first `indexed` strings, if they are known.
    """
    size = 1 << int(2 * offsets.shape[0]).bit_length()
    if earlier is None or len(earlier) != size:
        earlier, indexed = np.zeros(size, np.uint32), 0
    slots = earlier.copy()
    cdef Table table = table_of((offsets, data, slots, False))
    with nogil:
        index_all(&table, indexed, offsets.shape[0] - 1)
    return slots


def find(known, const int64_t[::1] offsets, const uint8_t[::1] data):
    """Return each string's number in the `known` table, or -1."""
    result = np.empty(offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] numbers = result
    cdef Table table = table_of(known)
    cdef int64_t i
    with nogil:
        for i in range(numbers.shape[0]):
            numbers[i] = number_of(&table, &data[offsets[i]], offsets[i + 1] - offsets[i])
    return result


def hashes(const int64_t[::1] offsets, const uint8_t[::1] data):
    """Return each string's SipHash."""
    result = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] out = result
    cdef int64_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = siphash(&data[offsets[i]], offsets[i + 1] - offsets[i])
    return result


def digests(const int64_t[::1] offsets, const uint8_t[::1] data):
    """Return each string's digest, of shape (strings, DIGEST_SIZE)."""
    result = np.empty((offsets.shape[0] - 1, DIGEST_SIZE), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef int64_t i
    with nogil:
        for i in range(out.shape[0]):
            write_digest(&data[offsets[i]], offsets[i + 1] - offsets[i], &out[i, 0])
    return result


def gather(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] offsets):
    """Copy the strings that begin at `starts` to their `offsets` in a new array."""
    result = np.empty(offsets[starts.shape[0]], np.uint8)
    cdef uint8_t[::1] out = result
    cdef int64_t i
    with nogil:
        for i in range(starts.shape[0]):
            memcpy(&out[offsets[i]], &data[starts[i]], offsets[i + 1] - offsets[i])
    return result


def is_ascii(const int64_t[::1] offsets, const uint8_t[::1] data):
    result = np.ones(offsets.shape[0] - 1, np.uint8)
    cdef uint8_t[::1] out = result
    cdef int64_t i, at
    with nogil:
        for i in range(out.shape[0]):
            for at in range(offsets[i], offsets[i + 1]):
                out[i] &= data[at] < 0x80
    return result.view(bool)


def split(const uint8_t[::1] text):
    """Return the (offsets, data) of strings that each end in a null byte."""
    cdef int64_t at, count = 0
    for at in range(text.shape[0]):
        count += text[at] == 0
    result = np.zeros(count + 1, np.int64), np.empty(text.shape[0] - count, np.uint8)
    cdef int64_t[::1] offsets = result[0]
    cdef uint8_t[::1] data = result[1]
    count = 0
    with nogil:
        for at in range(text.shape[0]):
            if text[at]:
                data[at - count] = text[at]
            else:
                offsets[count + 1] = at - count
                count += 1
    return result


def join(const int64_t[::1] offsets, const uint8_t[::1] data):
    """Undo `split`."""
    result = bytearray(data.shape[0] + offsets.shape[0] - 1)
    cdef uint8_t *text = result
    cdef int64_t i
    for i in range(offsets.shape[0] - 1):
        memcpy(text + offsets[i] + i, &data[offsets[i]], offsets[i + 1] - offsets[i])
    return result
