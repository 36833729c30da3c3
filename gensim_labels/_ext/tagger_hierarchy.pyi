from typing import Any

from numpy import ndarray

def relatives_at(sparse_votes: Any, ragged_parents: Any, ragged_at: Any) -> ndarray: ...
