"""Label2Vec's arrays: how they begin and grow, and what the kernels need them to be."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.seeds import random_vectors
from gensim_labels.errors import InputError
from gensim_labels.label2vec._linalg import aligned_copy, aligned_zeros
from gensim_labels.label2vec._tree import HuffmanTree, tree_by_descendants
from gensim_labels.taxonomy import LabelIndex

_LARGEST = 1e12  # beyond this a dot product may overflow, and gensim's kernel crashes on NaN


@dataclass(frozen=True)
class Weights:
    """The arrays that a Label2Vec has learned. Their rows are those of the taxonomy's index."""

    vectors: np.ndarray  # (labels, vector_size) the inputs
    syn1: np.ndarray  # (labels - 1, vector_size) the outputs, one for each inner node of the tree
    tree: HuffmanTree
    uses: np.ndarray  # (labels,) documents, or a caller's own pairs
    trained: np.ndarray  # (labels,) whether the vector was learned or given, and not only placed
    locks: np.ndarray  # (labels,) gensim's vectors_lockf: a factor on each vector's steps

    def for_training(self) -> "Weights":
        """Copy the arrays that training changes in place, which readers may be using."""
        return replace(self, vectors=aligned_copy(self.vectors), syn1=aligned_copy(self.syn1))

    def damped(self, corpus_uses: np.ndarray) -> "Weights":
        """Scale each vector's steps by the corpus's share of its uses, so it forgets little."""
        shares = np.minimum(corpus_uses / np.maximum(self.uses, 1), 1)
        shares[self.uses == 0] = 1
        return replace(self, locks=self.locks * shares.astype(np.float32))

    def are_finite(self) -> bool:
        return all(x.min() > -_LARGEST and x.max() < _LARGEST for x in (self.vectors, self.syn1))

    def check(self, vector_size: int) -> None:
        """Refuse arrays that a caller has changed so that the kernels cannot take them."""
        labels = len(self.tree)
        for name, array, rows in (("wv", self.vectors, labels), ("syn1", self.syn1, labels - 1)):
            if array.shape != (rows, vector_size) or array.dtype != np.float32:
                raise InputError(f"{name} must hold float32 vectors of shape {(rows, vector_size)}")
        if not self.are_finite():
            raise InputError("The model's weights are not finite, or are too large to compute with")
        if not ((self.locks >= 0) & (self.locks <= 1)).all():
            raise InputError("wv.vectors_lockf must hold numbers from 0 to 1")

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Return p(label | input) of shape (labels,), averaged over the inputs in `rows`."""
        total = np.zeros(len(self.tree))
        for vector in self.vectors[rows]:
            scores = np.einsum("ij,j->i", self.syn1, vector)
            total += np.exp(self.tree.log_probabilities(scores))
        return total / len(rows)

    def probability(self, given: int, target: int) -> float:
        """Return Eq. 3, p(target | given): the product of the turns on the target's path."""
        nodes, codes = self.tree.path(target)
        scores = self.syn1[nodes].astype(np.float64) @ self.vectors[given]
        return float(expit(np.where(codes, -scores, scores)).prod())

    def set_vector(self, rows: np.ndarray) -> np.ndarray:
        """Return one vector (size,) for a set of labels, in which rarer labels count for more."""
        vectors, uses = self.vectors[rows], self.uses[rows]
        rarities = np.log1p((self.uses.max() + 1) / (uses + 1))
        direction = unit_rows(rarities @ unit_rows(vectors))
        return (direction * np.linalg.norm(vectors, axis=1).mean()).astype(np.float32)


def random_weights(
    index: LabelIndex, uses: np.ndarray, *, vector_size: int, seed: int, use_hierarchy: bool
) -> Weights:
    """Start as Word2Vec does, with small random inputs and zero outputs."""
    require_labels(index)
    return Weights(
        vectors=random_inputs(len(index), vector_size, seed),
        syn1=aligned_zeros(len(index) - 1, vector_size),
        tree=tree_by_descendants(index, keep_relatives_close=use_hierarchy),
        uses=uses,
        trained=np.zeros(len(index), dtype=bool),
        locks=np.ones(len(index), dtype=np.float32),
    )


def require_labels(index: LabelIndex) -> None:
    if len(index) < 2:
        raise InputError(f"Label2Vec needs at least two labels, and found {len(index)}")


def random_inputs(labels: int, size: int, seed: int) -> np.ndarray:
    return random_vectors(labels, size, seed, f"vectors {labels}")
