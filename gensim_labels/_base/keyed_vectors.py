"""Make gensim's `KeyedVectors` of a model's arrays."""

import re
from collections.abc import Sequence

import numpy as np
from gensim.models import KeyedVectors


def keyed_vectors(
    keys: Sequence[str], vectors: np.ndarray, counts: np.ndarray | None = None
) -> KeyedVectors:
    """Wrap an array, without copying it, in a plain `KeyedVectors`.

    Make a new one whenever the rows change: an old one would keep its cached norms.
    """
    wrapped = KeyedVectors(vectors.shape[1])
    wrapped.index_to_key = list(keys)
    wrapped.key_to_index = {key: row for row, key in enumerate(keys)}
    wrapped.vectors = vectors
    if counts is not None:
        wrapped.expandos["count"] = counts
    return wrapped


def spaceless_keys(keys: Sequence[str]) -> list[str]:
    """Put `_` for each space, as word2vec files need, so that no two keys collide.

    Where "a b" and "a_b" both occur, the second becomes "a\\_b". Keys that collide with no other
    keep their underscores.
    """
    plain = [re.sub(r"\s", "_", key) for key in keys]
    result, taken, used = list(plain), set(plain), set()
    for row in sorted(range(len(keys)), key=lambda row: (keys[row].count("_"), keys[row])):
        if plain[row] in used:
            result[row] = re.sub(r"\s", "_", keys[row].replace("_", "\\_"))
            while result[row] in taken:
                result[row] += "_"
            taken.add(result[row])
        used.add(plain[row])
    return result
