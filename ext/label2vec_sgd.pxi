# Stochastic gradient ascent on Eq. 1: each pair of a label set goes through gensim's kernel.

ctypedef void (*PathUpdate)(
    const uint32_t *, const uint8_t *, int, float *, float *, int, uint32_t, float, float *,
    float *, uint32_t, int, float *,
) noexcept nogil

cdef PathUpdate update_path = <PathUpdate>gensim_kernel(
    "gensim.models.word2vec_inner",
    "w2v_fast_sentence_sg_hs",
    "void (uint32_t const *, uint8_t const *, int const, float *, float *, int const,"
    " uint32_t const, float const, float *, float *, uint32_t const, int const, float *)",
)


cdef struct Descent:
    float *inputs
    float *outputs
    int size
    const int64_t *path_offsets
    const int32_t *nodes
    const uint8_t *codes
    float *locks
    uint32_t lock_count
    float *work
    double rate, max_step, loss, weight
    uint32_t measure_one_in
    uint64_t random


cdef double pair_loss(Descent *d, int32_t label, int32_t target) noexcept nogil:
    """gensim's own total leaves out the scores beyond ±6, which are the worst ones."""
    cdef double loss = 0, score
    cdef int64_t at
    for at in range(d.path_offsets[target], d.path_offsets[target + 1]):
        score = vec_dot(
            d.inputs + <int64_t>label * d.size, d.outputs + <int64_t>d.nodes[at] * d.size, d.size
        )
        loss += log1p(exp(-fabs(score))) + max(score if d.codes[at] else -score, 0)
    return loss


cdef inline void train_pair(Descent *d, int32_t label, int32_t target, double weight) noexcept nogil:
    cdef int64_t start = d.path_offsets[target]
    cdef float unused = 0
    if random_below(&d.random, d.measure_one_in) == 0:
        d.loss += weight * pair_loss(d, label, target)
        d.weight += weight
    if d.rate > 0:
        update_path(
            <const uint32_t *>d.nodes + start, d.codes + start,
            <int>(d.path_offsets[target + 1] - start), d.inputs, d.outputs, d.size, label,
            <float>min(d.rate * weight, d.max_step), d.work, d.locks, d.lock_count, 0, &unused,
        )


def train_sets(
    const float[:, ::1] inputs,
    const float[:, ::1] outputs,
    const float[::1] locks,
    const int64_t[::1] path_offsets,
    const int32_t[::1] nodes,
    const uint8_t[::1] codes,
    const int64_t[::1] ancestor_offsets,
    const int32_t[::1] ancestors,
    double hierarchy_weight,
    const int64_t[::1] set_offsets,
    const int32_t[::1] labels,
    const int64_t[::1] positions,
    double rate,
    double max_step,
    uint32_t measure_one_in,
    uint64_t seed,
    stopped,
):
    """Train on the sets at `positions`. Give the loss and the weight of the pairs measured.

    At a rate of 0 nothing is written, so the weights may then be read-only.
    """
    cdef float[::1] work = np.empty(inputs.shape[1], dtype=np.float32)
    cdef Descent d = Descent(
        <float *>&inputs[0, 0], <float *>&outputs[0, 0], inputs.shape[1], &path_offsets[0],
        &nodes[0], &codes[0], <float *>&locks[0], locks.shape[0], &work[0], rate, max_step, 0, 0,
        measure_one_in, seed,
    )
    cdef int64_t n, i, j, first, end, above
    cdef int32_t label
    cdef double size
    with nogil:
        for n in range(positions.shape[0]):
            first, end = set_offsets[positions[n]], set_offsets[positions[n] + 1]
            size = end - first
            for i in range(first, end):
                if size > 500:  # one such set can take minutes, and Ctrl-C should not wait
                    with gil:
                        if stopped():
                            break
                label = labels[i]
                above = ancestor_offsets[label + 1] - ancestor_offsets[label]
                if hierarchy_weight > 0:
                    for j in range(ancestor_offsets[label], ancestor_offsets[label + 1]):
                        train_pair(&d, label, ancestors[j], hierarchy_weight / (size * above))
                for j in range(first, end):
                    if j != i:
                        train_pair(&d, label, labels[j], 1 / (size * (size - 1)))
    return d.loss, d.weight
