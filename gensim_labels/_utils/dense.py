"""Small steps on dense arrays."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row of `vectors` (..., size) to length 1. A row of zeros stays."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def clipped_rows(vectors: np.ndarray) -> np.ndarray:
    """Shorten the rows of `vectors` (..., size) that are longer than 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)


def best_first(scores: np.ndarray, topn: int | None) -> np.ndarray:
    """Return the positions of the highest `scores` (n,). Of equal ones, the earlier comes first."""
    if topn is None or len(scores) <= max(topn, 300):  # sorting so few beats two steps
        return (-scores).argsort(kind="stable")[:topn]
    cutoff = np.partition(scores, -topn)[-topn]
    leaders = np.flatnonzero(scores >= cutoff)
    order = np.argsort(-scores[leaders], kind="stable")
    return leaders[order[:topn]]
