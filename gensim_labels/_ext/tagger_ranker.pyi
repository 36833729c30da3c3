from typing import Any

from numpy import ndarray

def forward(rows: ndarray, low: ndarray, high: ndarray, layers: Any) -> ndarray: ...
