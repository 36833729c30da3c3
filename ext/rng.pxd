# SplitMix64. Each job keeps its own state, so threads share nothing and a seed repeats a run.
from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t random_bits(uint64_t *state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = state[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint32_t random_below(uint64_t *state, uint32_t limit) noexcept nogil:
    return <uint32_t>(((random_bits(state) >> 32) * limit) >> 32)


cdef inline float random_unit(uint64_t *state) noexcept nogil:
    return <float>(random_bits(state) >> 40) / <float>16777216
