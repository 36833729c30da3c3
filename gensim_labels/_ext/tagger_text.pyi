from typing import Any

from numpy import ndarray

class Matcher:
    def __init__(self, tokens: Any, phrases: Any, label_count: int) -> None: ...
    def find(self, out: ndarray, label: int) -> int: ...

def coverage_at(
    tokens: Any, name_terms: Any, label_offsets: ndarray, ragged_at: Any
) -> ndarray: ...
