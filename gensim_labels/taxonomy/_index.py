"""A taxonomy as rows and arrays, for the models."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._names import Names


class LabelIndex:
    """Numbers the labels in the order of their ids, so a file's order never changes a result."""

    def __init__(self, labels: Mapping[str, Label]) -> None:
        self.ids = sorted(labels)
        self.labels = [labels[id] for id in self.ids]
        self.row = {id: row for row, id in enumerate(self.ids)}

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Iterable[str]) -> np.ndarray:
        return np.array([self.row[id] for id in ids], dtype=np.int32)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each id's name, as `Name (id)` where several labels share it."""
        return Names(self.labels).keys

    @cached_property
    def parents(self) -> Ragged:
        return Ragged.from_lists(sorted(self.row[p] for p in x.parents) for x in self.labels)

    @cached_property
    def children(self) -> Ragged:
        return self.parents.transposed(len(self))

    @cached_property
    def order(self) -> list[int]:
        """The rows, each after its parents."""
        return list(TopologicalSorter(dict(enumerate(self.parents.tolist()))).static_order())

    @cached_property
    def ancestors(self) -> Ragged:
        """Each label's ancestors, in rising order."""
        found = [np.empty(0, dtype=np.int32)] * len(self)
        for row in self.order:
            if len(parents := self.parents[row]):
                above = np.concatenate([parents, *(found[p] for p in parents)])
                if len(parents) > 1:  # np.unique is several times slower on so few values
                    above = np.array(list(set(above.tolist())), np.int32)
                found[row] = np.sort(above)
        return Ragged.from_arrays(found)
