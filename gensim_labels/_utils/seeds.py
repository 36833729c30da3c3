"""Hashes and random numbers that are the same in every process."""

import hashlib

import numpy as np


def stable_seed(*parts: object) -> int:
    """Hash small values to 63 bits. `hash` would differ between processes."""
    hashed = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(hashed) >> 1


def digest(*parts: object) -> int:
    """Hash values of any size to 63 bits. An array counts with all its bytes."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.ravel().data if isinstance(part, np.ndarray) else ascii(part).encode())
    return stable_seed(hashed.digest())


def generator(*purpose: object) -> np.random.Generator:
    """Return each purpose its own stream, so that one's draws never shift another's."""
    return np.random.default_rng(stable_seed(*purpose))


def random_vectors(count: int, size: int, *purpose: object) -> np.ndarray:
    """Draw float32 vectors (count, size), on the small scale that gensim starts from."""
    draws = generator(*purpose).random((count, size), dtype=np.float32)
    return (2 * draws - 1) / size
