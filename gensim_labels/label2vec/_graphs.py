"""Each label's neighbours in the corpus, the hierarchy and by text, for the start and smoothing.

Most labels are rare, and Eq. 1 alone overfits their few pairs. Their neighbours are better
evidence, and count for more the rarer a label is.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gensim_labels.label2vec._data import Totals
from gensim_labels.label2vec._label_texts import text_neighbours_among
from gensim_labels.label2vec._linalg import unit
from gensim_labels.label2vec._tiles import PairTiles

TARGET_POWER = 0.75  # as in word2vec, this keeps rare targets from taking the highest PMI
SHIFT_POWER = 0.16  # a pair counts if it is labels ** SHIFT_POWER times as common as by chance
DIFFUSION_STEPS = 60
FULL_HIERARCHY = 0.05  # below this hierarchy_weight, the vocabulary's pulls fade out
TEXT_NEIGHBOURS = 10
TEXT_PRIOR = 0.25  # neighbours whose squared cosines sum to this pull with half their strength


class Pull(NamedTuple):
    """A pull on a unit vector, which has fallen to half for a label with `half_at` uses."""

    strength: float
    half_at: int

    def on(self, uses: np.ndarray) -> np.ndarray:
        return self.strength / (1 + uses / self.half_at)


REGION_PULL = Pull(0.95, half_at=40)


class LabelGraphs:
    """Neighbours by corpus, hierarchy and text. Vectors have a row for each of `tiles.rows`.

    Attributes
    ----------
    tiles : PairTiles
    ppmi : PairTiles
        The same pairs, with their shifted positive pointwise mutual information.
    evidence : ndarray of shape (rows, 1)
        How many documents each label has, or what its pairs are worth.
    text_share, hierarchy_share : float
        From 0 to 1: the factors on the pulls of the labels' texts and of the hierarchy.
    """

    def __init__(self, tiles: PairTiles, totals: Totals, hierarchy_weight: float) -> None:
        self.tiles = tiles
        self.ppmi = _positive_pmi(tiles)
        self.evidence = totals.evidence[tiles.rows, None].astype(np.float32)
        self._index = index = totals.taxonomy.index
        parents = index.direct_parents.to_csr(len(index))
        edges = parents + parents.T
        shares = (1 / np.maximum(edges.sum(axis=1), 1)).astype(np.float32)
        self._transitions = sp.csr_array(sp.diags_array(shares) @ edges)
        self.text_share = min(1.0, hierarchy_weight / FULL_HIERARCHY)
        self.hierarchy_share = self.text_share if edges.nnz else 0.0

    def partners(self, vectors: np.ndarray) -> np.ndarray:
        """Sum the vectors of each label's targets, weighted by their PPMI."""
        return self.ppmi.multiply(self._for_all_labels(vectors)[self.tiles.leaf_rows])

    def relatives(self, vectors: np.ndarray) -> np.ndarray:
        """Average the vectors of each label's parents and children."""
        return (self._transitions @ self._for_all_labels(vectors))[self.tiles.rows]

    def similar_texts(self, vectors: np.ndarray) -> np.ndarray:
        """Average the vectors of the labels with the nearest texts. Weak matches add little."""
        weights = text_neighbours_among(self._index, self.tiles.rows, TEXT_NEIGHBOURS).power(2)
        return (weights @ vectors) / (weights.sum(axis=1)[:, None] + TEXT_PRIOR)

    def regions(self, vectors: np.ndarray) -> np.ndarray:
        """Let vectors diffuse along the hierarchy, until only its large branches differ."""
        rows = self.tiles.rows
        vectors = self._for_all_labels(vectors)
        for step in range(1, DIFFUSION_STEPS + 1):
            vectors += self._transitions @ vectors
            if step % 5 == 0:
                vectors = unit(vectors)
                vectors -= vectors[rows].mean(axis=0)
        has_relatives = np.diff(self._transitions.indptr)[rows, None] > 0
        return unit(vectors[rows]) * has_relatives

    def _for_all_labels(self, vectors: np.ndarray) -> np.ndarray:
        spread = np.zeros((len(self.tiles.leaf_rows), vectors.shape[1]), dtype=np.float32)
        spread[self.tiles.rows] = vectors
        return spread


def _positive_pmi(tiles: PairTiles) -> PairTiles:
    """Replace each pair's weight by max(0, log(p(target | label) / (shift · p(target))))."""
    smoothed = tiles.leaf_weights**TARGET_POWER
    shift = len(tiles.rows) ** SHIFT_POWER
    by_leaf = (smoothed.sum() / shift / np.maximum(smoothed, 1e-15)).astype(np.float32)
    by_label = (1 / np.maximum(tiles.label_weights, 1e-30)).astype(np.float32)

    def ppmi(labels: np.ndarray, leaves: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(weights * by_label[labels] * by_leaf[leaves], 1))

    return tiles.with_values(ppmi)
