"""Vectors in two dimensions, by scikit-learn's t-SNE."""

import numpy as np
from threadpoolctl import threadpool_limits

from gensim_labels.errors import require


def tsne(vectors: np.ndarray, seed: int, workers: int, angle: float = 0.5) -> np.ndarray:
    """Return a point (n, 2) for each of at least four vectors (n, size).

    A wider `angle` is faster and coarser.
    """
    has_components = vectors.shape[1] > 1 and np.ptp(vectors, axis=0).any()
    method = require("sklearn.manifold", "plot").TSNE(
        perplexity=min(30.0, (len(vectors) - 1) / 3),
        init="pca" if has_components else "random",
        max_iter=600,
        angle=angle,
        random_state=seed,
    )
    with threadpool_limits(workers):
        return method.fit_transform(vectors)
