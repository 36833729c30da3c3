# SipHash-2-4, after "SipHash: a fast short-input PRF", with that paper's example key.
#
# Saved models hold its values, so it must never change. The tables' own hash is faster, but a
# short word could be worked out from it.

cdef struct SipState:
    uint64_t v0, v1, v2, v3


cdef inline uint64_t rotated(uint64_t value, int bits) noexcept nogil:
    return value << bits | value >> (64 - bits)


cdef inline void sip_rounds(SipState *s, int count) noexcept nogil:
    for _ in range(count):
        s.v0 += s.v1
        s.v2 += s.v3
        s.v1 = rotated(s.v1, 13) ^ s.v0
        s.v3 = rotated(s.v3, 16) ^ s.v2
        s.v0 = rotated(s.v0, 32)
        s.v2 += s.v1
        s.v0 += s.v3
        s.v1 = rotated(s.v1, 17) ^ s.v2
        s.v3 = rotated(s.v3, 21) ^ s.v0
        s.v2 = rotated(s.v2, 32)


cdef inline void sip_absorb(SipState *s, uint64_t block) noexcept nogil:
    s.v3 ^= block
    sip_rounds(s, 2)
    s.v0 ^= block


cdef uint64_t siphash(const uint8_t *string, int64_t size) noexcept nogil:
    cdef uint64_t k0 = 0x0706050403020100ULL, k1 = 0x0F0E0D0C0B0A0908ULL, block = 0
    cdef SipState s = SipState(
        k0 ^ 0x736F6D6570736575ULL,
        k1 ^ 0x646F72616E646F6DULL,
        k0 ^ 0x6C7967656E657261ULL,
        k1 ^ 0x7465646279746573ULL,
    )
    cdef int64_t i
    for i in range(size):
        block |= <uint64_t>string[i] << (8 * (i % 8))
        if i % 8 == 7:
            sip_absorb(&s, block)
            block = 0
    sip_absorb(&s, block | <uint64_t>size << 56)
    s.v2 ^= 0xFF
    sip_rounds(&s, 4)
    return s.v0 ^ s.v1 ^ s.v2 ^ s.v3
