from collections.abc import Callable
from typing import Any

import numpy as np

USES_AVX2: bool

class SgdJob:
    loss: float
    weight: float
    def __init__(
        self,
        weights: Any,
        busy: Any,
        *,
        rate: float,
        max_step: float,
        measure_one_in: int,
        seed: int,
    ) -> None: ...
    def train_sets(
        self,
        sets: Any,
        positions: np.ndarray,
        *,
        ancestors: Any,
        hierarchy_weight: float,
        sampling: Any,
        stopped: Callable[[], bool],
    ) -> None: ...
    def train_pairs(self, labels: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None: ...

def count_rows(
    sets: Any,
    sets_by_label: Any,
    *,
    set_weights: np.ndarray,
    first_row: int,
    lengths: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> int: ...
def fold_tile(
    tile: Any,
    paths: Any,
    *,
    inputs: np.ndarray,
    outputs: np.ndarray,
    input_gradient: np.ndarray | None,
    output_gradient: np.ndarray | None,
) -> tuple[float, int]: ...
def multiply_tile(
    tile: Any, *, by_label: np.ndarray, by_leaf: np.ndarray, transposed: bool
) -> None: ...
