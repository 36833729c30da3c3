from typing import Any

from numpy import ndarray

def fit(
    tfidf: Any,
    documents: ndarray,
    positive: ndarray,
    weights: ndarray,
    *,
    cost: float,
    passes: int,
    seed: int,
) -> float: ...
