from typing import Any

from numpy import ndarray

USES_AVX2: bool

def forward(rows: ndarray, low: ndarray, high: ndarray, layers: Any) -> ndarray: ...
