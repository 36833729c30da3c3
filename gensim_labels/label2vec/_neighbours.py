"""What a label's neighbours say about its vector: the start of training, and the smoothing.

Most labels are rare, and Eq. 1 alone fits their few pairs by heart. Their neighbours in the
corpus and in the hierarchy are better evidence, and count for more the rarer a label is.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from gensim_labels.label2vec._geometry import principal, unit, whitening
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.taxonomy import LabelIndex

START_LENGTH = 1.5
START_NOISE = 0.05  # parts equal rows, and fills the directions that the SVD lacks
TARGET_POWER = 0.75  # as in word2vec, this keeps rare targets from taking the highest PMI
SHIFT_POWER = 0.16  # a pair counts if it is labels ** SHIFT_POWER times as common as by chance
SPARE_DIRECTIONS = 32
POWER_STEPS = 2
DIFFUSION_STEPS = 60

# Each pull's strength on a unit vector, and the number of uses at which it has fallen to half.
PARTNERS = (1.5, 1000)
RELATIVES = (0.3, 200)
REGION = (0.95, 40)
FULL_HIERARCHY = 0.05  # below this hierarchy_weight, the hierarchy's two pulls fade out


class Neighbours:
    """Takes and gives vectors in the order of `tiles.rows`. `uses` covers all labels."""

    def __init__(
        self, tiles: PairTiles, index: LabelIndex, uses: np.ndarray, hierarchy_weight: float
    ) -> None:
        self._rows, self._leaves = tiles.rows, tiles.leaf_rows
        self._uses = uses[tiles.rows, None].astype(np.float32)
        self._times_pmi = tiles.multiplier(_PositivePmi(tiles))
        parents = index.parents.to_csr(len(index))
        edges = parents + parents.T
        shares = (1 / np.maximum(edges.sum(axis=1), 1)).astype(np.float32)
        self._mean_of_relatives = sp.csr_array(sp.diags_array(shares) @ edges)
        self._hierarchy = min(1.0, hierarchy_weight / FULL_HIERARCHY) if edges.nnz else 0.0

    def start(self, size: int, rng: np.random.Generator, *, with_region: bool) -> np.ndarray:
        """Give first vectors, from a randomised SVD of the pairs' positive PMI."""
        # SciPy's solvers would need a copy of the matrix, and multiply on one thread.
        times = self._times_pmi
        width = min(size + SPARE_DIRECTIONS, len(self._leaves))
        sketch = rng.standard_normal((len(self._leaves), width), dtype=np.float32)
        for _ in range(POWER_STEPS):
            sketch = principal(times(principal(times(sketch, False), 0), True), 0)
        found = principal(times(sketch, False), 0.5)[:, :size]
        vectors = START_NOISE * unit(rng.standard_normal((len(found), size), dtype=np.float32))
        vectors[:, : found.shape[1]] += unit(found @ whitening(found, floor=0.1, power=0.25))
        if with_region and self._hierarchy:
            vectors += self._hierarchy * self._pull(REGION) * self._region(self._for_all(vectors))
        return START_LENGTH * unit(vectors)

    def smoother(self, directions: np.ndarray) -> Callable[[float], np.ndarray]:
        """Give a function that smooths these unit vectors with a given strength.

        It turns them towards their partners, and then towards their relatives and region.
        """
        known = self._for_all(directions)
        partners = self._times_pmi(known[self._leaves], False)
        by_corpus = self._pull(PARTNERS) * unit(partners @ whitening(partners, floor=0.2))
        by_hierarchy = np.zeros_like(directions)
        if self._hierarchy:
            by_hierarchy += self._pull(RELATIVES) * (self._mean_of_relatives @ known)[self._rows]
            by_hierarchy += self._pull(REGION) * self._region(known)

        def smooth(strength: float) -> np.ndarray:
            moved = directions + strength * by_corpus
            moved = unit(moved @ whitening(moved, floor=0.2, power=min(strength, 1) / 2))
            return unit(moved + strength * self._hierarchy * by_hierarchy)

        return smooth

    def _pull(self, setting: tuple[float, int]) -> np.ndarray:
        return setting[0] / (1 + self._uses / setting[1])

    def _for_all(self, vectors: np.ndarray) -> np.ndarray:
        spread = np.zeros((len(self._leaves), vectors.shape[1]), dtype=np.float32)
        spread[self._rows] = vectors
        return spread

    def _region(self, vectors: np.ndarray) -> np.ndarray:
        """Let vectors diffuse along the hierarchy, until only its large branches differ."""
        related = np.diff(self._mean_of_relatives.indptr)[self._rows, None] > 0
        for step in range(1, DIFFUSION_STEPS + 1):
            vectors = vectors + self._mean_of_relatives @ vectors
            if step % 5 == 0:
                vectors = unit(vectors)
                vectors -= vectors[self._rows].mean(axis=0)
        return unit(vectors[self._rows]) * related


class _PositivePmi:
    def __init__(self, tiles: PairTiles) -> None:
        smoothed, shift = tiles.leaf_weights**TARGET_POWER, len(tiles.rows) ** SHIFT_POWER
        self._by_leaf = (smoothed.sum() / shift / np.maximum(smoothed, 1e-15)).astype(np.float32)
        self._by_label = (1 / np.maximum(tiles.label_weights, 1e-30)).astype(np.float32)

    def __call__(self, labels: np.ndarray, leaves: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(weights * self._by_label[labels] * self._by_leaf[leaves], 1))
