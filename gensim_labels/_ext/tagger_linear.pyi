from numpy import ndarray

def fit(
    offsets: ndarray,
    terms: ndarray,
    values: ndarray,
    documents: ndarray,
    positive: ndarray,
    cost: float,
    passes: int,
    seed: int,
    weights: ndarray,
) -> float: ...
