from numpy import ndarray

def embed(
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    table: ndarray,
    vectors: ndarray,
    lengths: ndarray,
    first: int,
    last: int,
) -> None: ...
def embed_quantized(
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    codes: ndarray,
    scales: ndarray,
    vectors: ndarray,
) -> None: ...
def draw_rows(
    bag_offsets: ndarray,
    bag_columns: ndarray,
    bag_weights: ndarray,
    documents: ndarray,
    word_dropout: float,
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    labels: ndarray,
    first_own: int,
    own_dropout: float,
    seed: int,
) -> tuple[ndarray, ndarray, ndarray]: ...
def transpose(
    offsets: ndarray, columns: ndarray, weights: ndarray, width: int
) -> tuple[ndarray, ndarray, ndarray]: ...
def through_norm(vectors: ndarray, lengths: ndarray, gradients: ndarray) -> None: ...
def adagrad(
    offsets: ndarray,
    users: ndarray,
    weights: ndarray,
    gradients: ndarray,
    table: ndarray,
    squares: ndarray,
    rate: float,
    first: int,
    last: int,
) -> None: ...
