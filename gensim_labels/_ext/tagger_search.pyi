from numpy import ndarray

def rough_top(
    queries: ndarray,
    steps: ndarray,
    rows: ndarray,
    scales: ndarray,
    sums: ndarray,
    bias: ndarray,
    topn: int,
) -> ndarray: ...
def dense_at(
    queries: ndarray,
    query_scales: ndarray,
    rows: ndarray,
    scales: ndarray,
    at_offsets: ndarray,
    at: ndarray,
    out: ndarray,
) -> None: ...
def product_top(
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    list_offsets: ndarray,
    listed: ndarray,
    list_weights: ndarray,
    width: int,
    topn: int,
) -> tuple[ndarray, ndarray]: ...
def product_at(
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    list_offsets: ndarray,
    listed: ndarray,
    list_weights: ndarray,
    width: int,
    at_offsets: ndarray,
    at: ndarray,
    largest: bool,
    out: ndarray,
) -> None: ...
def sparse_at(
    offsets: ndarray,
    columns: ndarray,
    weights: ndarray,
    row_offsets: ndarray,
    row_columns: ndarray,
    row_weights: ndarray,
    width: int,
    at_offsets: ndarray,
    at: ndarray,
    out: ndarray,
) -> None: ...
def relatives_at(
    offsets: ndarray,
    labels: ndarray,
    values: ndarray,
    parent_offsets: ndarray,
    parents: ndarray,
    at_offsets: ndarray,
    at: ndarray,
    out: ndarray,
) -> None: ...
