"""First vectors from a truncated SVD of the pair matrix's positive PMI."""

import numpy as np

from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.vectors import unit_rows

LENGTH = 1.5
NOISE = 0.05  # of the length; it parts equal rows and fills the directions that the SVD lacks
SMOOTHING = 0.75  # as in word2vec, this keeps rare targets from taking the highest PMI
SPARE_DIRECTIONS = 32
POWER_STEPS = 2


def spectral_start(tiles: PairTiles, size: int, rng: np.random.Generator) -> np.ndarray:
    """Give a vector for each of `tiles.rows`."""
    smoothed = tiles.leaf_weights**SMOOTHING
    by_leaf = (smoothed.sum() / np.maximum(smoothed, 1e-20)).astype(np.float32)
    by_label = (1 / np.maximum(tiles.label_weights, 1e-20)).astype(np.float32)

    def positive_pmi(labels: np.ndarray, leaves: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(weights * by_label[labels] * by_leaf[leaves], 1))

    # SciPy's solvers would need a copy of the matrix, and multiply on one thread.
    multiply = tiles.multiplier(positive_pmi)
    sketch = rng.standard_normal((len(by_leaf), size + SPARE_DIRECTIONS), dtype=np.float32)
    for _ in range(POWER_STEPS):
        sketch = _principal(multiply(_principal(multiply(sketch, False), 0), True), 0)
    found = _principal(multiply(sketch, False), 0.5)[:, :size]
    noise = unit_rows(rng.standard_normal(found.shape, dtype=np.float32))
    return LENGTH * unit_rows(unit_rows(found) + NOISE * noise)


def _principal(tall: np.ndarray, power: float) -> np.ndarray:
    """Give U·Σ^power of a tall matrix, largest first, by way of its small Gram matrix."""
    squares, axes = np.linalg.eigh((tall.T @ tall).astype(np.float64))
    real = squares > 1e-6 * squares[-1]
    scales = np.where(real, squares, 1) ** ((power - 1) / 2) * real
    return tall @ np.ascontiguousarray((axes * scales)[:, ::-1], dtype=np.float32)
