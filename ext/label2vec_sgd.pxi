# Stochastic gradient ascent on Eq. 1: the pairs of a label set go through gensim's kernel.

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


# Nearly every pair writes to the nodes near the root, and cores that take turns at a row spend
# their time passing it back and forth. So each job trains its own copy of these busy nodes, and
# adds what it has learnt to the shared row after every few visits.
cdef struct Copies:
    const int32_t *places  # for each step of each path, the node's place here, or -1
    const int32_t *nodes
    float *rows
    float *shared  # each row as it was when last shared
    int32_t *visits
    int share_after


cdef struct Pair:
    int32_t label, target
    double weight  # a sampled pair also weighs for those that were left out
    double rate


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
    Copies busy
    Pair waiting  # its label is -1 if there is none


cdef void share(Descent *d, int32_t place) noexcept nogil:
    cdef float *common = d.outputs + <int64_t>d.busy.nodes[place] * d.size
    cdef float *row = d.busy.rows + place * d.size
    cdef float *shared = d.busy.shared + place * d.size
    vec_axpy(-1, shared, row, d.size)
    vec_axpy(1, row, common, d.size)
    memcpy(row, common, d.size * sizeof(float))
    memcpy(shared, row, d.size * sizeof(float))
    d.busy.visits[place] = 0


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


cdef inline void train_pair(Descent *d, Pair pair) noexcept nogil:
    cdef int32_t label = pair.label, target = pair.target
    cdef int64_t start = d.path_offsets[target], end = d.path_offsets[target + 1], rest = start, at
    cdef float step = <float>min(pair.rate * pair.weight, d.max_step), unused = 0
    if random_below(&d.random, d.measure_one_in) == 0:
        d.loss += pair.weight * pair_loss(d, label, target)
        d.weight += pair.weight
    if d.rate == 0:
        return
    while rest < end and d.busy.places[rest] >= 0:  # a path's busy nodes come first
        rest += 1
    if rest > start:
        update_path(
            <const uint32_t *>d.busy.places + start, d.codes + start, <int>(rest - start), d.inputs,
            d.busy.rows, d.size, label, step, d.work, d.locks, d.lock_count, 0, &unused,
        )
        for at in range(start, rest):
            d.busy.visits[d.busy.places[at]] += 1
            if d.busy.visits[d.busy.places[at]] == d.busy.share_after:
                share(d, d.busy.places[at])
    if rest < end:
        update_path(
            <const uint32_t *>d.nodes + rest, d.codes + rest, <int>(end - rest), d.inputs,
            d.outputs, d.size, label, step, d.work, d.locks, d.lock_count, 0, &unused,
        )


cdef inline void prefetch_path(Descent *d, int32_t target) noexcept nogil:
    """Fetch the nodes nearest to the leaf, which are seldom in a cache."""
    cdef int64_t at, end = d.path_offsets[target + 1]
    for at in range(max(d.path_offsets[target], end - 6), end):
        if d.busy.places[at] < 0:
            vec_prefetch(d.outputs + <int64_t>d.nodes[at] * d.size, d.size)


cdef inline void queue_pair(Descent *d, Pair pair) noexcept nogil:
    """Fetch this pair's rows from memory while the one before it is trained."""
    vec_prefetch(d.inputs + <int64_t>pair.label * d.size, d.size)
    prefetch_path(d, pair.target)
    if d.waiting.label >= 0:
        train_pair(d, d.waiting)
    d.waiting = pair


cdef inline void queue_targets(
    Descent *d, Pair pair, const int32_t *targets, int64_t count, int64_t skipped, double wanted
) noexcept nogil:
    """Queue `pair` with `wanted` of the `count` targets on average, which all have the same chance.

    They lie evenly spaced from a random start. `targets[skipped]` is passed over, and not counted.
    """
    cdef double stride = count / wanted
    cdef double place = stride * random_unit(&d.random) if wanted < count else 0
    while place < count:
        pair.target = targets[<int64_t>place + (place >= skipped)]
        queue_pair(d, pair)
        place += stride


cdef class SgdJob:
    """One thread's steps at one rate. `loss` and `weight` sum the pairs that were measured.

    `weights` is a `Weights`, and `busy` a `BusyNodes`. At a rate of 0 nothing is written, so the
    weights may then be read-only.
    """

    cdef Descent d
    cdef int64_t busy_count
    cdef object arrays  # keeps alive what `d` points into

    def __init__(
        self, weights, busy, *, double rate, double max_step, uint32_t measure_one_in, uint64_t seed
    ):
        cdef const float[:, ::1] inputs = weights.vectors
        cdef const float[:, ::1] outputs = weights.syn1
        cdef const float[::1] locks = weights.locks
        cdef const int64_t[::1] path_offsets = weights.tree.paths.offsets
        cdef const int32_t[::1] nodes = weights.tree.paths.values
        cdef const uint8_t[::1] codes = weights.tree.codes
        cdef const int32_t[::1] busy_nodes = busy.nodes
        cdef const int32_t[::1] busy_places = busy.places
        cdef float[:, ::1] rows = weights.syn1[busy.nodes]
        cdef float[:, ::1] shared = weights.syn1[busy.nodes]
        cdef int32_t[::1] visits = np.zeros(len(busy.nodes), dtype=np.int32)
        cdef float[::1] work = np.empty(inputs.shape[1] + 16, dtype=np.float32)
        self.arrays = inputs, outputs, locks, weights.tree, busy, rows, shared, visits, work
        self.busy_count = busy_nodes.shape[0]
        self.d = Descent(
            inputs=<float *>&inputs[0, 0],
            outputs=<float *>&outputs[0, 0],
            size=inputs.shape[1],
            path_offsets=&path_offsets[0],
            nodes=&nodes[0],
            codes=&codes[0],
            locks=<float *>&locks[0],
            lock_count=locks.shape[0],
            work=&work[(-<size_t>&work[0]) % 64 // sizeof(float)],  # starts on a cache line
            rate=rate,
            max_step=max_step,
            loss=0,
            weight=0,
            measure_one_in=measure_one_in,
            random=seed,
            busy=Copies(
                places=&busy_places[0],
                nodes=&busy_nodes[0],
                rows=&rows[0, 0],
                shared=&shared[0, 0],
                visits=&visits[0],
                share_after=busy.share_after,
            ),
            waiting=Pair(label=-1, target=-1, weight=0, rate=0),
        )

    @property
    def loss(self):
        return self.d.loss

    @property
    def weight(self):
        return self.d.weight

    def train_sets(
        self,
        sets,
        const int64_t[::1] positions,
        *,
        ancestors,
        double hierarchy_weight,
        sampling,
        stopped,
    ):
        """Step through the pairs of the sets at `positions`.

        `sets` and `ancestors` are Ragged, and `sampling` is a `Sampling`.
        """
        cdef const int64_t[::1] set_offsets = sets.offsets
        cdef const int32_t[::1] labels = sets.values
        cdef const int64_t[::1] ancestor_offsets = ancestors.offsets
        cdef const int32_t[::1] ancestor_rows = ancestors.values
        cdef const double[::1] most_ancestors = sampling.ancestors
        cdef const double[::1] most_partners = sampling.partners
        cdef const double[::1] shares = sampling.shares
        cdef Descent *d = &self.d
        cdef int64_t n, i, first, size, above, count
        cdef double wanted
        cdef Pair pair
        with nogil:
            for n in range(positions.shape[0]):
                first = set_offsets[positions[n]]
                size = set_offsets[positions[n] + 1] - first
                for i in range(size):
                    if size > 500:  # one such set can take seconds, and Ctrl-C should not wait
                        with gil:
                            if stopped():
                                break
                    pair.label = labels[first + i]
                    # At the full rate, the few heavy pairs of a common label would make it jump.
                    pair.rate = d.rate * sqrt(shares[pair.label])

                    above = ancestor_offsets[pair.label]
                    count = ancestor_offsets[pair.label + 1] - above
                    wanted = shares[pair.label] * min(<double>count, most_ancestors[size])
                    if wanted > 0:
                        pair.weight = hierarchy_weight / (size * wanted)
                        queue_targets(d, pair, &ancestor_rows[above], count, count, wanted)

                    wanted = shares[pair.label] * most_partners[size]
                    if wanted > 0:
                        pair.weight = 1 / (size * wanted)
                        queue_targets(d, pair, &labels[first], size - 1, i, wanted)
            self.finish()

    def train_pairs(
        self, const int32_t[::1] labels, const int32_t[::1] targets, const float[::1] weights
    ):
        cdef int64_t n
        cdef Pair pair
        pair.rate = self.d.rate
        with nogil:
            for n in range(labels.shape[0]):
                pair.label, pair.target, pair.weight = labels[n], targets[n], weights[n]
                queue_pair(&self.d, pair)
            self.finish()

    cdef void finish(self) noexcept nogil:
        """Train the waiting pair, and share what the busy nodes have learnt."""
        cdef int32_t place
        if self.d.waiting.label >= 0:
            train_pair(&self.d, self.d.waiting)
            self.d.waiting.label = -1
        for place in range(self.busy_count):
            if self.d.busy.visits[place]:
                share(&self.d, place)
