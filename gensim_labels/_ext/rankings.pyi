from numpy import ndarray

def pairs(
    ids: list[str], rows: ndarray, scores: ndarray, order: ndarray
) -> list[tuple[str, float]]: ...
