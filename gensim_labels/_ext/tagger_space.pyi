from typing import Any

from numpy import ndarray

USES_AVX2: bool

def embed(
    sparse: Any, table: ndarray, vectors: ndarray, lengths: ndarray, first: int, last: int
) -> None: ...
def draw_rows(
    tfidf: Any,
    documents: ndarray,
    composition: Any,
    labels: ndarray,
    *,
    word_dropout: float,
    first_own: int,
    own_dropout: float,
    seed: int,
) -> tuple[ndarray, ndarray, ndarray]: ...
def transpose(sparse: Any) -> tuple[ndarray, ndarray, ndarray]: ...
def through_norm(vectors: ndarray, lengths: ndarray, gradients: ndarray) -> None: ...
def adagrad(
    sparse: Any,
    gradients: ndarray,
    table: ndarray,
    squares: ndarray,
    rate: float,
    first: int,
    last: int,
) -> None: ...
