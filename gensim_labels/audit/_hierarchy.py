"""A taxonomy's edges as sparse matrices, for questions about many pairs of labels at once."""

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._rows import one_each
from gensim_labels.taxonomy import LabelIndex


class Hierarchy:
    """Matrices of shape (labels, labels). The methods take pairs as two arrays of rows.

    Attributes
    ----------
    parents : Sparse
        Each label's parents.
    lineage : Sparse
        Each label and its ancestors. `lineage_matrix` is the same for SciPy.
    branches : Sparse
        Each label and its descendants.
    """

    def __init__(self, index: LabelIndex) -> None:
        self.index = index
        size = len(index)
        self.identity = sp.eye_array(size, dtype=np.float32, format="csr")
        self.parents = Sparse.ones(index.parents, size)
        self.lineage_matrix = index.ancestors.to_csr(size) + self.identity
        self.lineage = Sparse.from_scipy(self.lineage_matrix)
        self.branches = self.lineage.transpose()
        self._lineage_keys = np.sort(self.lineage.keys(size))

    def __len__(self) -> int:
        return len(self.index)

    def is_within(self, labels: np.ndarray, tops: np.ndarray) -> np.ndarray:
        """Tell whether the label is the top itself or lies below it."""
        keys = labels.astype(np.int64) * len(self) + tops
        places = np.searchsorted(self._lineage_keys, keys)
        return self._lineage_keys.take(places, mode="clip") == keys

    def are_on_one_path(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Tell whether the two are the same label, or one lies below the other."""
        return self.is_within(labels, others) | self.is_within(others, labels)

    def are_siblings(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Tell whether the two have a parent in common."""
        return self.parents.take(labels).dots_at(self.parents, one_each(others)) > 0

    def shared_lineage(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Count the labels that are in the lineage of both."""
        return self.lineage.take(labels).dots_at(self.lineage, one_each(others))
