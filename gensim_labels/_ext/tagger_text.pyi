from typing import Any

from numpy import ndarray

def find_phrases(tokens: Any, phrases: Any, out: ndarray) -> int: ...
def coverage_at(
    tokens: Any, name_terms: Any, label_offsets: ndarray, ragged_at: Any
) -> ndarray: ...
