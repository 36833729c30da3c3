"""The Huffman tree of the hierarchical softmax."""

import heapq
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.taxonomy import LabelIndex


@dataclass(frozen=True, eq=False)
class HuffmanTree:
    """A binary tree with one leaf per label.

    `branches[node]` holds an inner node's left and right child: another node, or `~row` for a
    label. Node 0 is the root. As in gensim, code 0 is the left branch, with probability σ(u·v).
    """

    branches: np.ndarray  # (labels - 1, 2)

    def __len__(self) -> int:
        return len(self.branches) + 1

    @classmethod
    def build(cls, weights: np.ndarray, places: np.ndarray) -> "HuffmanTree":
        """Code two or more labels. Of equal weights, those with neighbouring `places` pair up."""
        heap = list(
            zip(weights.tolist(), places.tolist(), range(-1, ~len(weights), -1), strict=True)
        )
        heapq.heapify(heap)
        branches = []
        for node in reversed(range(len(weights) - 1)):
            left, right = heapq.heappop(heap), heap[0]
            heapq.heapreplace(heap, (left[0] + right[0], min(left[1], right[1]), node))
            branches.append((left[2], right[2]))
        return cls(np.array(branches[::-1], dtype=np.int32))

    def grown(self, moved: np.ndarray, uses: np.ndarray) -> "HuffmanTree":
        """Make room for more labels. Old row `r` becomes `moved[r]`; `uses` covers the new rows.

        A new label shares the place of a shallow, little-used leaf. All old nodes keep their
        numbers and their subtrees, so their weights stay right.
        """
        branches = np.array(self.branches)
        branches[branches < 0] = ~moved[~branches[branches < 0]]
        waiting = np.setdiff1d(np.arange(len(uses)), moved)
        while len(waiting):
            slots = np.flatnonzero(branches < 0)
            order = np.lexsort((uses[~branches.flat[slots]], _node_depths(branches)[slots // 2]))
            slots = slots[order[: len(waiting)]]
            forks = np.column_stack([branches.flat[slots], ~waiting[: len(slots)]])
            branches.flat[slots] = len(branches) + np.arange(len(slots))
            branches, waiting = np.vstack([branches, forks]), waiting[len(slots) :]
        return HuffmanTree(branches.astype(np.int32))

    @property
    def paths(self) -> Ragged:
        """The inner nodes from the root to each label."""
        return self._walk[0]

    @property
    def codes(self) -> np.ndarray:
        """The branch taken at each of `paths.values`."""
        return self._walk[1]

    @cached_property
    def leaf_order(self) -> np.ndarray:
        """The labels' rows from the leftmost leaf to the rightmost."""
        codes, offsets = self.codes.tobytes(), self.paths.offsets.tolist()
        return np.array(sorted(range(len(self)), key=lambda r: codes[offsets[r] : offsets[r + 1]]))

    @cached_property
    def gensim_paths(self) -> dict[str, np.ndarray]:
        """Each label's nodes and codes, as the attributes that gensim keeps in `wv`."""
        spans = [slice(start, end) for start, end in pairwise(self.paths.offsets.tolist())]
        steps = {"point": self.paths.values.astype(np.uint32), "code": self.codes}
        return {
            name: np.fromiter((values[span] for span in spans), dtype=object, count=len(spans))
            for name, values in steps.items()
        }

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Give Eq. 3 for every label, from one input's score at each inner node."""
        steps = np.logaddexp(0, np.column_stack([-scores, scores]), dtype=np.float64)
        return -np.add.reduceat(steps[self.paths.values, self.codes], self.paths.offsets[:-1])

    @cached_property
    def _walk(self) -> tuple[Ragged, np.ndarray]:
        above = _slots_above(self.branches)
        slots = above[~np.arange(len(self))]
        offsets = offsets_of(_node_depths(self.branches)[slots // 2] + 1)
        steps, ends = np.empty(offsets[-1], dtype=np.int64), offsets[1:] - 1
        while len(slots):
            steps[ends] = slots
            climbing = slots >= 2
            slots, ends = above[slots[climbing] // 2], ends[climbing] - 1
        return Ragged(offsets, steps // 2), (steps % 2).astype(np.uint8)


def _slots_above(branches: np.ndarray) -> np.ndarray:
    """Give 2 · parent + code for each node, and from the end, for each `~row`."""
    above = np.zeros(branches.size + 1, dtype=np.int64)
    above[branches.ravel()] = np.arange(branches.size)
    return above


def _node_depths(branches: np.ndarray) -> np.ndarray:
    depths = np.zeros(len(branches), dtype=np.int64)
    level = np.array([0])
    while len(level):
        depth, below = depths[level[0]], branches[level].ravel()
        level = below[below >= 0]
        depths[level] = depth + 1
    return depths


def tree_by_descendants(index: LabelIndex, *, keep_relatives_close: bool) -> HuffmanTree:
    """Weigh each label by its descendants, plus one: zeros would make a chain of the leaves.

    Most labels then tie, and the paper leaves their order open. Pairing them in the hierarchy's
    own order gives the inner nodes a meaning.
    """
    places = _depth_first_places(index) if keep_relatives_close else np.arange(len(index))
    return HuffmanTree.build(index.ancestors.counts(len(index)) + 1, places)


def _depth_first_places(index: LabelIndex) -> np.ndarray:
    children = index.children.tolist()
    places: dict[int, int] = {}
    pending = np.flatnonzero(index.parents.lengths == 0).tolist()
    while pending:
        if (row := pending.pop()) not in places:
            places[row] = len(places)
            pending += children[row]
    return np.array([places[row] for row in range(len(index))])
