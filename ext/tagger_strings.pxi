# Strings packed into one array of UTF-8, with an open-addressing hash index beside it.

cdef struct Table:
    const int64_t *offsets
    const uint8_t *data
    int32_t *slots  # a string's number plus 1, or 0 where free. At most half are taken.
    uint64_t mask


cdef Table table_of(tuple arrays) except *:
    """View (offsets, data, slots), which the caller keeps alive."""
    cdef const int64_t[::1] offsets = arrays[0]
    cdef const uint8_t[::1] data = arrays[1]
    cdef const int32_t[::1] slots = arrays[2]
    return Table(&offsets[0], &data[0], <int32_t *>&slots[0], slots.shape[0] - 1)


cdef inline uint64_t hash_of(const uint8_t *string, int64_t size) noexcept nogil:
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef int64_t i
    for i in range(size):
        value = (value ^ string[i]) * 0x100000001B3ULL  # FNV-1a
    return (value * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline int32_t *slot_of(const Table *table, const uint8_t *string, int64_t size) noexcept nogil:
    """Give the string's slot, or the free one where it belongs."""
    cdef uint64_t at = hash_of(string, size) & table.mask
    cdef int64_t start
    while table.slots[at]:
        start = table.offsets[table.slots[at] - 1]
        if table.offsets[table.slots[at]] - start == size:
            if memcmp(table.data + start, string, size) == 0:
                break
        at = (at + 1) & table.mask
    return table.slots + at


cdef inline int32_t number_of(const Table *table, const uint8_t *string, int64_t size) noexcept nogil:
    return slot_of(table, string, size)[0] - 1


cdef void index_all(Table *table, int64_t first, int64_t count) noexcept nogil:
    cdef int64_t i, start
    cdef int32_t *slot
    for i in range(first, count):
        start = table.offsets[i]
        slot = slot_of(table, table.data + start, table.offsets[i + 1] - start)
        if not slot[0]:  # of equal strings, the first is found
            slot[0] = i + 1


def index(const int64_t[::1] offsets, const uint8_t[::1] data, earlier=None, int64_t indexed=0):
    """Give the slots by which `find` looks these strings up.

    `earlier` has those of the first `indexed` strings, if they are known.
    """
    size = 1 << int(2 * offsets.shape[0]).bit_length()
    if earlier is None or len(earlier) != size:
        earlier, indexed = np.zeros(size, np.int32), 0
    slots = earlier.copy()
    cdef Table table = table_of((offsets, data, slots))
    with nogil:
        index_all(&table, indexed, offsets.shape[0] - 1)
    return slots


def find(tuple known, const int64_t[::1] offsets, const uint8_t[::1] data):
    """Give each string's number among the `known` (offsets, data, slots), or -1."""
    result = np.empty(offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] numbers = result
    cdef Table table = table_of(known)
    cdef int64_t i
    with nogil:
        for i in range(numbers.shape[0]):
            numbers[i] = number_of(&table, &data[offsets[i]], offsets[i + 1] - offsets[i])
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


cdef struct Buffer:
    uint8_t *data
    int64_t size
    int64_t capacity


cdef int enlarge(Buffer *buffer, int64_t capacity) except -1 nogil:
    cdef void *data = realloc(buffer.data, capacity)
    if data == NULL:
        raise MemoryError()
    buffer.data, buffer.capacity = <uint8_t *>data, capacity
    return 0


cdef inline uint8_t *extend(Buffer *buffer, int64_t size) except NULL nogil:
    """Add room for `size` bytes, and give their place."""
    if buffer.size + size >= buffer.capacity:
        enlarge(buffer, 2 * (buffer.size + size) + 1024)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef array_of(Buffer *buffer, dtype):
    result = np.empty(buffer.size, np.uint8)
    cdef uint8_t[::1] target = result
    if buffer.size:
        memcpy(&target[0], buffer.data, buffer.size)
    return result.view(dtype)
