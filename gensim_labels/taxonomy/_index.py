"""A taxonomy's graph as arrays, in which each label is a row number."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.taxonomy._label_list import LabelList
from gensim_labels.taxonomy._names import NameTables, display_names

if TYPE_CHECKING:
    import scipy.sparse as sp

# Without a bound, the ancestors of all labels grow with the square of the depth. MeSH is 13 deep.
MAX_ANCESTOR_STEPS = 100


class LabelIndex:
    """Numbers the labels in the order of their ids, so a file's order never changes a result.

    Attributes
    ----------
    ids : list of str
    labels : sequence of Label
    parents : Ragged
        Each label's parents, as rising rows.
    """

    def __init__(self, ids: list[str], labels: LabelList, parents: Ragged) -> None:
        self.ids = ids
        self.labels = labels
        self.parents = parents

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.row.__getitem__, ids), np.int32)

    @cached_property
    def row(self) -> Mapping[str, int]:
        return _SortedIds(self.ids)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each id's name, as `Name (id)` where several labels share it."""
        return display_names(self.ids, self.labels.column("name"))

    @cached_property
    def name_tables(self) -> NameTables:
        return NameTables(self.ids, self.labels)

    @cached_property
    def children(self) -> Ragged:
        return self.parents.transposed(len(self))

    @cached_property
    def order(self) -> list[int]:
        """The rows, each after its parents."""
        return list(TopologicalSorter(dict(enumerate(self.parents.tolist()))).static_order())

    @cached_property
    def depths(self) -> np.ndarray:
        """Each label's level on its longest path, with 1 for a root and 0 in or below a cycle."""
        depths = np.zeros(len(self), np.int32)
        parents_left = self.parents.lengths
        level = np.flatnonzero(parents_left == 0)
        depth = 1
        while len(level):
            depths[level] = depth
            below, edges = np.unique(self.children.take(level).values, return_counts=True)
            parents_left[below] -= edges
            level = below[parents_left[below] == 0]
            depth += 1
        return depths

    @property
    def has_cycle(self) -> bool:
        return not self.depths.all()

    @cached_property
    def ancestors(self) -> Ragged:
        """Each label's ancestors up to `MAX_ANCESTOR_STEPS` above it, as rising rows."""
        parents = self.parents.to_csr(len(self)).astype(bool)
        return _with_ancestors(parents, parents)

    @cached_property
    def direct_parents(self) -> Ragged:
        """The transitive reduction: the parents that are not above another of a label's parents."""
        has_several = self.parents.lengths > 1
        if not has_several.any():
            return self.parents
        parents = self.parents.to_csr(len(self)).astype(bool)
        doubtful = self.parents.where(has_several[self.parents.row_indices()])
        grandparents = doubtful.to_csr(len(self)).astype(bool) @ parents
        implied = _with_ancestors(grandparents, parents)
        return self.parents.where(~np.isin(self.parents.keys(len(self)), implied.keys(len(self))))

    @cached_property
    def direct_children(self) -> Ragged:
        return self.direct_parents.transposed(len(self))

    def above(self, row: int) -> set[int]:
        """Return all of one label's ancestors."""
        return _reachable(self.parents, [row])

    def below(self, rows: Iterable[int]) -> set[int]:
        """Return all descendants of these labels."""
        return _reachable(self.children, rows)


class _SortedIds(Mapping[str, int]):
    """Finds rows by bisection. Making a dict would cost more than an edit or a load does."""

    def __init__(self, ids: list[str]) -> None:
        self._ids = ids

    def __getitem__(self, id: str) -> int:
        row = bisect_left(self._ids, id) if isinstance(id, str) else len(self._ids)
        if row == len(self._ids) or self._ids[row] != id:
            raise KeyError(id)
        return row

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


def _with_ancestors(labels: "sp.csr_array", parents: "sp.csr_array") -> Ragged:
    """Add to each row of `labels` the ancestors of those that it marks. Both are boolean."""
    found = frontier = labels
    for _ in range(MAX_ANCESTOR_STEPS - 1):
        frontier = (frontier @ parents) > found
        if not frontier.nnz:
            break
        found = found + frontier
    found.sort_indices()
    return Ragged(found.indptr, found.indices)


def _reachable(edges: Ragged, starts: Iterable[int]) -> set[int]:
    # A memoryview gives single numbers several times faster than its array.
    offsets, targets = edges.offsets.data, edges.values.data
    found: set[int] = set()
    pending = list(starts)
    while pending:
        row = pending.pop()
        for target in targets[offsets[row] : offsets[row + 1]]:
            if target not in found:
                found.add(target)
                pending.append(target)
    return found
