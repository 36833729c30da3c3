"""The spectral start: first vectors from a randomised SVD of the pairs' positive PMI."""

import numpy as np

from gensim_labels.label2vec._graphs import REGION_PULL, LabelGraphs
from gensim_labels.label2vec._linalg import principal, unit, whitening

LENGTH = 1.5
NOISE = 0.05  # parts equal rows, and fills the directions that the SVD lacks
OVERSAMPLING = 32
POWER_ITERATIONS = 2


def spectral_vectors(
    graphs: LabelGraphs, size: int, rng: np.random.Generator, *, with_regions: bool
) -> np.ndarray:
    """Give vectors of shape (rows, size), for the labels in `graphs.tiles.rows`."""
    # SciPy's solvers would need a copy of the matrix, and multiply on one thread.
    ppmi = graphs.ppmi
    labels = len(ppmi.leaf_rows)
    sketch = rng.standard_normal((labels, min(size + OVERSAMPLING, labels)), dtype=np.float32)
    for _ in range(POWER_ITERATIONS):
        left = principal(ppmi.multiply(sketch), power=0)
        sketch = principal(ppmi.multiply(left, transposed=True), power=0)
    factors = principal(ppmi.multiply(sketch), power=0.5)[:, :size]
    factors = unit(factors @ whitening(factors, floor=0.1, power=0.25))

    vectors = NOISE * unit(rng.standard_normal((len(factors), size), dtype=np.float32))
    vectors[:, : factors.shape[1]] += factors
    if with_regions and graphs.hierarchy_share:
        vectors += graphs.hierarchy_share * REGION_PULL.on(graphs.uses) * graphs.regions(vectors)
    return LENGTH * unit(vectors)
