"""The vectors that training starts from."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from gensim_labels._utils.seeds import stable_seed

# Words that begin alike, such as "infection" and "infections", start with this cosine.
_PREFIX_LENGTH = 5
_PREFIX_COSINE = 0.7


def random_rows(count: int, size: int, *seed: object) -> np.ndarray:
    """Draw short vectors (count, size), on the scale that gensim starts from."""
    rows = np.random.default_rng(stable_seed(*seed)).random((count, size), dtype=np.float32)
    return (2 * rows - 1) / size


def spelling_vectors(words: Sequence[str], size: int, seed: int) -> np.ndarray:
    """Give random vectors (words, size) of about length 1, each decided by its word's letters."""
    whole = _hashed((f"{seed} word {word}" for word in words), size)
    prefix = _hashed((f"{seed} prefix {word[:_PREFIX_LENGTH]}" for word in words), size)
    scale = (3 / size) ** 0.5 / 128
    vectors = whole * np.float32(scale * (1 - _PREFIX_COSINE) ** 0.5)
    vectors += prefix * np.float32(scale * _PREFIX_COSINE**0.5)
    return vectors


def _hashed(keys: Iterable[str], size: int) -> np.ndarray:
    """Give uniform int8 rows (keys, size)."""
    digests = (hashlib.shake_128(key.encode(errors="surrogatepass")).digest(size) for key in keys)
    return np.frombuffer(b"".join(digests), np.int8).reshape(-1, size) | 1  # odd, for a mean of 0


def limited(vectors: np.ndarray) -> np.ndarray:
    """Shorten the rows of `vectors` (..., size) that are longer than 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)
