# Eq. 1 and its gradient on one tile of the pair matrix: a block of labels and a run of leaves.
#
# The tile's columns are folded up the Huffman tree as it is walked, so memory follows the pairs.
# A stack holds a list of (label, weight) for each finished subtree. An inner node merges the top
# two, which gives each label's weight for its two branches, and so its terms of the loss.

cdef extern from "label2vec_tile.h" nogil:
    ctypedef struct Terms:
        const float *inputs
        const float *outputs
        float *input_gradient
        float *output_gradient
        int width, length
        double loss
    void add_terms(Terms *, int64_t node, const uint16_t *, const float *, const float *, int)
    void flush_terms(Terms *)


cdef struct Stack:
    uint16_t *labels
    float *weights
    float *left  # of the list being merged, the part of each weight from the left branch
    int64_t *places  # where each label last stood in a left list, counted over all merges
    int64_t merged
    int top


cdef inline void merge(Stack *s, int start, int middle) noexcept nogil:
    """Merge the lists at start..middle and middle..top in place."""
    cdef uint16_t *labels = s.labels + start
    cdef float *weights = s.weights + start
    cdef float *left = s.left
    cdef int64_t *places = s.places
    cdef int64_t known = middle - start, end = s.top - start, merged = s.merged
    cdef int64_t length = known, k, place, new
    for k in range(known):
        places[labels[k]] = merged + k
        left[k] = weights[k]
    for k in range(known, end):  # without branches, as they could not be predicted
        left[length] = 0
        place = places[labels[k]] - merged
        new = place < 0
        place += (length - place) & -new
        labels[length], weights[place] = labels[k], left[place] + weights[k]
        length += new
    s.top, s.merged = start + <int>length, merged + known


def fold_tile(
    tile,
    paths,
    *,
    const float[:, ::1] inputs,
    const float[:, ::1] outputs,
    float[:, ::1] input_gradient,
    float[:, ::1] output_gradient,
):
    """Add to the gradients, unless they are None. Give the loss and the number of terms.

    `tile` is a `Tile`, and `paths` a `LeafPaths`. `inputs` has a row for each of the tile's.
    """
    cdef const int32_t[::1] leaves = tile.leaves
    cdef const int64_t[::1] offsets = tile.offsets
    cdef const uint16_t[::1] labels = tile.labels
    cdef const float[::1] weights = tile.weights
    cdef const int64_t[::1] path_offsets = paths.offsets
    cdef const int32_t[::1] nodes = paths.nodes
    cdef const uint8_t[::1] codes = paths.codes
    cdef int depth = paths.depth
    cdef int rows = inputs.shape[0]
    cdef uint16_t[::1] stacked = np.zeros((depth + 2) * rows, dtype=np.uint16)
    cdef int64_t[::1] places = np.full(rows, -1, dtype=np.int64)
    cdef float[::1] sums = np.empty((depth + 4) * rows, dtype=np.float32)
    # Where the lists of each open node begin; -1 until the walk enters its right branch.
    cdef int[:, ::1] marks = np.empty((depth, 2), dtype=np.intc)
    cdef Stack s = Stack(&stacked[0], &sums[2 * rows], &sums[0], &places[0], 0, 0)
    cdef Terms t
    t.inputs, t.outputs, t.width = &inputs[0, 0], &outputs[0, 0], inputs.shape[1]
    t.input_gradient = t.output_gradient = NULL
    t.length, t.loss = 0, 0
    if input_gradient is not None:
        t.input_gradient, t.output_gradient = &input_gradient[0, 0], &output_gradient[0, 0]

    cdef int64_t k, path = 0, last_path = 0, terms = 0
    cdef int level, opened = 0, kept, start, count
    with nogil:
        for k in range(leaves.shape[0] + 1):
            kept = 0
            if k < leaves.shape[0]:
                last_path, path = path, path_offsets[leaves[k]]
                if k:
                    while codes[path + kept] == codes[last_path + kept]:
                        kept += 1
                    kept += 1
            else:
                last_path = path
            for level in range(opened - 1, kept - 1, -1):
                start = marks[level, 0]
                merge(&s, start, s.top if marks[level, 1] < 0 else marks[level, 1])
                count = s.top - start
                add_terms(
                    &t, nodes[last_path + level], s.labels + start, s.left, s.weights + start, count
                )
                terms += count
            if k == leaves.shape[0]:
                break
            if kept:
                marks[kept - 1, 1] = s.top
            opened = <int>(path_offsets[leaves[k] + 1] - path)
            for level in range(kept, opened):
                marks[level, 0] = s.top
                marks[level, 1] = s.top if codes[path + level] else -1
                vec_prefetch(t.outputs + <int64_t>nodes[path + level] * t.width, t.width)
                if t.output_gradient:
                    vec_prefetch(t.output_gradient + <int64_t>nodes[path + level] * t.width, t.width)
            count = <int>(offsets[k + 1] - offsets[k])
            memcpy(s.labels + s.top, &labels[offsets[k]], count * sizeof(uint16_t))
            memcpy(s.weights + s.top, &weights[offsets[k]], count * sizeof(float))
            s.top += count
        flush_terms(&t)
    return t.loss, terms


def multiply_tile(tile, *, float[:, ::1] by_label, float[:, ::1] by_leaf, bint transposed):
    """Add tile @ by_leaf to by_label, or if `transposed`, tile.T @ by_label to by_leaf."""
    cdef const int32_t[::1] leaves = tile.leaves
    cdef const int64_t[::1] offsets = tile.offsets
    cdef const uint16_t[::1] labels = tile.labels
    cdef const float[::1] weights = tile.weights
    cdef int64_t k, at
    cdef int width = by_label.shape[1]
    with nogil:
        for k in range(leaves.shape[0]):
            for at in range(offsets[k], offsets[k + 1]):
                if weights[at] == 0:
                    continue
                if transposed:
                    vec_axpy(weights[at], &by_label[labels[at], 0], &by_leaf[leaves[k], 0], width)
                else:
                    vec_axpy(weights[at], &by_leaf[leaves[k], 0], &by_label[labels[at], 0], width)
