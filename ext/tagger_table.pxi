# Strings packed into one array of UTF-8, with an open-addressing hash index beside it.
#
# A table may hold a digest in place of a string that nobody is to read. A look-up still finds it.

cpdef enum:
    DIGEST_MARK = 0x1F  # a digest's first byte, which no word has
    DIGEST_SIZE = 11


cdef struct Table:
    const int64_t *offsets
    const uint8_t *data
    int32_t *slots  # a string's number plus 1, or 0 where free. At most half are taken.
    uint64_t mask
    bint has_digests


cdef Table table_of(arrays) except *:
    """View (offsets, data, slots, has_digests), which the caller keeps alive."""
    cdef const int64_t[::1] offsets = arrays[0]
    cdef const uint8_t[::1] data = arrays[1]
    cdef const int32_t[::1] slots = arrays[2]
    return Table(&offsets[0], &data[0], <int32_t *>&slots[0], slots.shape[0] - 1, arrays[3])


cdef inline uint64_t hash_of(const uint8_t *string, int64_t size) noexcept nogil:
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef int64_t i
    for i in range(size):
        value = (value ^ string[i]) * 0x100000001B3ULL  # FNV-1a
    return (value * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline int32_t *slot_of(const Table *table, const uint8_t *string, int64_t size) noexcept nogil:
    """Return the string's slot, or the free one where it belongs."""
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
    cdef uint8_t digest[DIGEST_SIZE]
    cdef int32_t number = slot_of(table, string, size)[0] - 1
    if number >= 0 or not table.has_digests:
        return number
    write_digest(string, size, digest)
    return slot_of(table, digest, DIGEST_SIZE)[0] - 1


cdef inline void write_digest(const uint8_t *string, int64_t size, uint8_t *out) noexcept nogil:
    """Write the mark, and 60 bits of the string's hash as ASCII."""
    cdef uint64_t value = siphash(string, size)
    cdef int i
    out[0] = DIGEST_MARK
    for i in range(1, DIGEST_SIZE):
        out[i] = c'0' + (value & 0x3F)
        value >>= 6


cdef inline void index_all(Table *table, int64_t first, int64_t count) noexcept nogil:
    cdef int64_t i, start
    cdef int32_t *slot
    for i in range(first, count):
        start = table.offsets[i]
        slot = slot_of(table, table.data + start, table.offsets[i + 1] - start)
        if not slot[0]:  # of equal strings, the first is found
            slot[0] = i + 1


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
    """Add room for `size` bytes, and return their place."""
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
