"""The vectors that training starts from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._utils.seeds import stable_seed
from gensim_labels.errors import InputError, examples


def random_rows(count: int, size: int, *seed: object) -> np.ndarray:
    """Draw short vectors, on the scale that gensim starts from."""
    rows = np.random.default_rng(stable_seed(*seed)).random((count, size), dtype=np.float32)
    return (2 * rows - 1) / size


def limited(vectors: np.ndarray) -> np.ndarray:
    """Shorten the vectors that are longer than 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)


def given_vectors(name: str, source: Any, attribute: str, size: int) -> KeyedVectors | None:
    """Check an option that holds `KeyedVectors`, or a model that has them as `attribute`."""
    vectors = getattr(source, attribute, source)
    if vectors is not None and not isinstance(vectors, KeyedVectors):
        raise InputError(
            f"{name} must be KeyedVectors or a model with .{attribute}, not {type(source).__name__}"
        )
    if vectors is not None and vectors.vector_size != size:
        raise InputError(
            f"{name} has {vectors.vector_size} dimensions and the model {size}; "
            f"pass vector_size={vectors.vector_size}"
        )
    return vectors


def copy_given(
    name: str, given: KeyedVectors, spellings: Sequence[Sequence[str]], into: np.ndarray
) -> None:
    """Start each row from the first of its spellings that `given` has, within the norm limit."""
    keys = (next((key for key in keys if key in given), None) for keys in spellings)
    found = {row: given[key] for row, key in enumerate(keys) if key is not None}
    if not found:
        raise InputError(
            f"{name} has none of the model's keys, such as {examples(k[0] for k in spellings)}"
        )
    vectors = np.array(list(found.values()), dtype=np.float64)
    if not np.isfinite(vectors).all():
        raise InputError(f"{name} holds values that are not finite")
    into[list(found)] = limited(vectors)
