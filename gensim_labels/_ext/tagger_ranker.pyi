from collections.abc import Iterable
from typing import Any

from numpy import ndarray

USES_AVX2: bool

def forward(columns: Iterable[ndarray], low: ndarray, high: ndarray, layers: Any) -> ndarray: ...
