# Strings packed into one array of UTF-8, with an open-addressing hash index beside it.
#
# A table may hold a digest in place of a string that nobody is to read. A look-up still finds it.

cpdef enum:
    DIGEST_MARK = 0x1F  # a digest's first byte, which no word has
    DIGEST_SIZE = 11


cdef struct Table:
    const int64_t *offsets
    const uint8_t *data
    # A slot is 0 if free, and at most half are taken. Within the `mask` it has a string's number
    # plus 1, and above that the rest of its hash, so that few other strings need be compared.
    uint32_t *slots
    uint64_t mask
    bint has_digests


cdef Table table_of(arrays) except *:
    """View (offsets, data, slots, has_digests), which the caller keeps alive."""
    offsets, data, slots, has_digests = arrays
    return Table(
        <const int64_t *>data_of(offsets, 8), <const uint8_t *>data_of(data, 1),
        <uint32_t *>data_of(slots, 4), len(slots) - 1, has_digests,
    )


cdef inline uint64_t hash_of(const uint8_t *string, int64_t size) noexcept nogil:
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef int64_t i
    for i in range(size):
        value = (value ^ string[i]) * 0x100000001B3ULL  # FNV-1a
    return (value * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline uint32_t *slot_of(
    const Table *table, const uint8_t *string, int64_t size, uint64_t hash
) noexcept nogil:
    """Return the string's slot, or the free one where it belongs."""
    cdef uint64_t at = hash & table.mask
    cdef int64_t start, number
    while table.slots[at]:
        if (table.slots[at] ^ hash) <= table.mask:
            number = number_in(table, table.slots + at)
            start = table.offsets[number]
            if table.offsets[number + 1] - start == size:
                if memcmp(table.data + start, string, size) == 0:
                    break
        at = (at + 1) & table.mask
    return table.slots + at


cdef inline int32_t number_in(const Table *table, const uint32_t *slot) noexcept nogil:
    return <int32_t>(slot[0] & table.mask) - 1


cdef inline int32_t enter(Table *table, const uint8_t *string, int64_t size, int32_t number) noexcept nogil:
    """Index a string under this `number` unless an equal one is there, and return the one it has."""
    cdef uint64_t hash = hash_of(string, size)
    cdef uint32_t *slot = slot_of(table, string, size, hash)
    if not slot[0]:
        slot[0] = (hash & ~table.mask) | (number + 1)
    return number_in(table, slot)


cdef inline int32_t number_of(const Table *table, const uint8_t *string, int64_t size) noexcept nogil:
    cdef uint8_t digest[DIGEST_SIZE]
    cdef int32_t number = number_in(table, slot_of(table, string, size, hash_of(string, size)))
    if number >= 0 or not table.has_digests:
        return number
    write_digest(string, size, digest)
    return number_in(table, slot_of(table, digest, DIGEST_SIZE, hash_of(digest, DIGEST_SIZE)))


cdef inline void write_digest(const uint8_t *string, int64_t size, uint8_t *out) noexcept nogil:
    """Write the mark, and 60 bits of the string's hash as ASCII."""
    cdef uint64_t value = siphash(string, size)
    cdef int i
    out[0] = DIGEST_MARK
    for i in range(1, DIGEST_SIZE):
        out[i] = c'0' + (value & 0x3F)
        value >>= 6


cdef inline void index_all(Table *table, int64_t first, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(first, count):
        enter(table, table.data + table.offsets[i], table.offsets[i + 1] - table.offsets[i], i)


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
