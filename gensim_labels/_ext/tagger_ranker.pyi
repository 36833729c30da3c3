from numpy import ndarray

def forward(
    rows: ndarray,
    low: ndarray,
    high: ndarray,
    weights1: ndarray,
    bias1: ndarray,
    weights2: ndarray,
    bias2: ndarray,
    weights3: ndarray,
    out: ndarray,
) -> None: ...
