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
    A slot is a place in the flattened `branches`: 2 · node + code.
    """

    branches: np.ndarray  # (labels - 1, 2) int32

    def __len__(self) -> int:
        return len(self.branches) + 1

    @classmethod
    def build(cls, weights: np.ndarray, places: np.ndarray) -> "HuffmanTree":
        """Build the tree of two or more labels. Ties pair up by neighbouring `places`."""
        leaves = ~np.arange(len(weights))
        heap = list(zip(weights.tolist(), places.tolist(), leaves.tolist(), strict=True))
        heapq.heapify(heap)
        branches = []
        for node in reversed(range(len(weights) - 1)):
            left_weight, left_place, left = heapq.heappop(heap)
            right_weight, right_place, right = heap[0]
            heapq.heapreplace(
                heap, (left_weight + right_weight, min(left_place, right_place), node)
            )
            branches.append((left, right))
        return cls(np.array(branches[::-1], dtype=np.int32))

    def pruned(self, new_rows: np.ndarray) -> tuple["HuffmanTree", np.ndarray]:
        """Make old row `i` the row `new_rows[i]`, or drop its leaf for -1. Two must stay.

        A node that loses a branch is replaced by its other branch. Return the tree, and the old
        number of each of its nodes.
        """
        # What stands in for each old node, and from the end, for each `~row`.
        stand_in: list[int | None] = [None] * len(self.branches)
        stand_in += [None if row < 0 else ~row for row in new_rows[::-1].tolist()]
        branches: list[tuple[int, int]] = []
        old_nodes = []
        children = self.branches.tolist()
        last = int(np.count_nonzero(new_rows >= 0)) - 2
        for node in np.argsort(-_node_depths(self.branches), kind="stable").tolist():
            left, right = (stand_in[child] for child in children[node])
            if left is None or right is None:
                stand_in[node] = right if left is None else left
            else:
                stand_in[node] = last - len(branches)  # the root comes last, and gets 0
                branches.append((left, right))
                old_nodes.append(node)
        return HuffmanTree(np.array(branches[::-1], np.int32)), np.array(old_nodes[::-1])

    def with_leaves(self, rows: np.ndarray, hosts: np.ndarray) -> "HuffmanTree":
        """Let each new row share the place of the row `hosts[i]`, under new nodes at the end.

        All old nodes keep their numbers and their subtrees, so their weights stay right.
        """
        branches = self.branches.tolist()
        slot_of = {~child: slot for slot, child in enumerate(self.branches.ravel().tolist())}

        def subtree(leaves: list[int]) -> int:
            if len(leaves) == 1:
                return ~leaves[0]
            half = len(leaves) // 2
            branches.append([subtree(leaves[:half]), subtree(leaves[half:])])
            return len(branches) - 1

        guests: dict[int, list[int]] = {}
        for row, host in zip(rows.tolist(), hosts.tolist(), strict=True):
            guests.setdefault(host, []).append(row)
        for host, new in guests.items():
            node, code = divmod(slot_of[host], 2)
            branches.append([~host, subtree(new)])
            branches[node][code] = len(branches) - 1
        return HuffmanTree(np.array(branches, np.int32))

    def grown(self, new_rows: np.ndarray, uses: np.ndarray) -> "HuffmanTree":
        """Make room for flat labels. Old row `i` becomes `new_rows[i]`; `uses` covers all rows.

        Each new label shares the place of a shallow, little-used leaf, as in `with_leaves`.
        """
        branches = np.array(self.branches)
        is_leaf = branches < 0
        branches[is_leaf] = ~new_rows[~branches[is_leaf]]
        tree = HuffmanTree(branches)
        waiting = np.setdiff1d(np.arange(len(uses)), new_rows)
        while len(waiting):
            slots = np.flatnonzero(tree.branches < 0)
            leaves = ~tree.branches.flat[slots]
            depths = _node_depths(tree.branches)[slots // 2]
            hosts = leaves[np.lexsort((uses[leaves], depths))][: len(waiting)]
            tree = tree.with_leaves(waiting[: len(hosts)], hosts)
            waiting = waiting[len(hosts) :]
        return tree

    @property
    def paths(self) -> Ragged:
        """The inner nodes from the root to each label."""
        return self._paths_and_codes[0]

    @property
    def codes(self) -> np.ndarray:
        """The branch taken at each of `paths.values`."""
        return self._paths_and_codes[1]

    @cached_property
    def leaf_order(self) -> np.ndarray:
        """The labels' rows from the leftmost leaf to the rightmost."""
        codes = self.codes.tobytes()
        words = [codes[start:end] for start, end in pairwise(self.paths.offsets.tolist())]
        return np.array(sorted(range(len(self)), key=words.__getitem__))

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
        """Return Eq. 3 for every label (labels,), from one input's `scores` (nodes,)."""
        losses = np.logaddexp(0, np.column_stack([-scores, scores]), dtype=np.float64)
        return -np.add.reduceat(losses[self.paths.values, self.codes], self.paths.offsets[:-1])

    def path(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the inner nodes from the root to one label, and the branch taken at each."""
        span = slice(self.paths.offsets[row], self.paths.offsets[row + 1])
        return self.paths.values[span], self.codes[span]

    @cached_property
    def _paths_and_codes(self) -> tuple[Ragged, np.ndarray]:
        """Climb from all leaves at once, and fill each path from its end."""
        slot_of = np.zeros(self.branches.size + 1, dtype=np.int64)  # each node's and each `~row`'s
        slot_of[self.branches.ravel()] = np.arange(self.branches.size)
        slots = slot_of[~np.arange(len(self))]
        offsets = offsets_of(_node_depths(self.branches)[slots // 2] + 1)
        steps = np.empty(offsets[-1], dtype=np.int64)
        ends = offsets[1:] - 1
        while len(slots):
            steps[ends] = slots
            below_root = slots >= 2
            slots = slot_of[slots[below_root] // 2]
            ends = ends[below_root] - 1
        return Ragged(offsets, steps // 2), (steps % 2).astype(np.uint8)


def _node_depths(branches: np.ndarray) -> np.ndarray:
    depths = np.zeros(len(branches), dtype=np.int64)
    level = np.array([0])
    while len(level):
        depth = depths[level[0]]
        below = branches[level].ravel()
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
    children = index.direct_children.tolist()
    places: dict[int, int] = {}
    pending = np.flatnonzero(index.parents.lengths == 0).tolist()
    while pending:
        row = pending.pop()
        if row not in places:
            places[row] = len(places)
            pending += children[row]
    return np.array([places[row] for row in range(len(index))])
