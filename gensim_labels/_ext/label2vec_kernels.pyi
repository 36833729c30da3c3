from collections.abc import Callable

import numpy as np

USES_AVX2: bool

def train_sets(
    inputs: np.ndarray,
    outputs: np.ndarray,
    locks: np.ndarray,
    path_offsets: np.ndarray,
    nodes: np.ndarray,
    codes: np.ndarray,
    busy_nodes: np.ndarray,
    busy_places: np.ndarray,
    share_after: int,
    ancestor_offsets: np.ndarray,
    ancestors: np.ndarray,
    hierarchy_weight: float,
    set_offsets: np.ndarray,
    labels: np.ndarray,
    positions: np.ndarray,
    rate: float,
    max_step: float,
    measure_one_in: int,
    seed: int,
    stopped: Callable[[], bool],
) -> tuple[float, float]: ...
def count_rows(
    set_offsets: np.ndarray,
    labels: np.ndarray,
    set_weights: np.ndarray,
    use_offsets: np.ndarray,
    uses: np.ndarray,
    first_row: int,
    lengths: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> int: ...
def fold_tile(
    inputs: np.ndarray,
    outputs: np.ndarray,
    input_gradient: np.ndarray | None,
    output_gradient: np.ndarray | None,
    leaves: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    path_offsets: np.ndarray,
    nodes: np.ndarray,
    codes: np.ndarray,
    depth: int,
) -> tuple[float, int]: ...
def multiply_tile(
    by_label: np.ndarray,
    by_leaf: np.ndarray,
    leaves: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    transposed: bool,
) -> None: ...
