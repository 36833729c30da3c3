# Sums the co-occurrence weights of label sets, one label's row at a time.


def count_rows(
    sets,
    sets_by_label,
    *,
    const uint64_t[::1] set_weights,
    int32_t first_row,
    int64_t[::1] lengths,
    int32_t[::1] targets,
    uint64_t[::1] weights,
):
    """Fill the rows from `first_row` on with their later labels, in rising order.

    `sets` and `sets_by_label` are Ragged, and each set's labels rise. Gives the pairs written.
    """
    cdef const int64_t[::1] set_offsets = sets.offsets
    cdef const int32_t[::1] labels = sets.values
    cdef const int64_t[::1] use_offsets = sets_by_label.offsets
    cdef const int32_t[::1] uses = sets_by_label.values
    cdef int64_t stretches = (use_offsets.shape[0] >> 6) + 1
    cdef uint64_t[::1] sums = np.zeros(stretches << 6, dtype=np.uint64)
    cdef uint8_t[::1] touched = np.zeros(stretches, dtype=np.uint8)
    cdef int64_t row, use, at, stretch, target, before, written = 0
    cdef uint64_t weight
    with nogil:
        for row in range(first_row, first_row + lengths.shape[0]):
            for use in range(use_offsets[row], use_offsets[row + 1]):
                weight = set_weights[uses[use]]
                at = set_offsets[uses[use] + 1] - 1
                while labels[at] > row:  # the set holds `row`, which ends this
                    sums[labels[at]] += weight
                    touched[labels[at] >> 6] = 1
                    at -= 1
            before = written
            if use_offsets[row + 1] > use_offsets[row]:
                for stretch in range(row >> 6, stretches):
                    if not touched[stretch]:
                        continue
                    touched[stretch] = 0
                    for target in range(stretch << 6, (stretch + 1) << 6):
                        if sums[target]:
                            targets[written], weights[written] = <int32_t>target, sums[target]
                            sums[target] = 0
                            written += 1
            lengths[row - first_row] = written - before
    return written
