"""Start from a caller's vectors: the `label_vectors` and `word_vectors` options."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keys_of_labels
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Taxonomy

# A yearly release retires far fewer labels than this, so more suggests the wrong vocabulary.
_MAX_UNMATCHED_SHARE = 0.1

# The rows that are given (found,), and their vectors (found, size).
Start = tuple[np.ndarray, np.ndarray]


def given_vectors(name: str, given: Any, attribute: str, size: int | None) -> KeyedVectors | None:
    """Check an option that holds `KeyedVectors`, or a model that has them as `attribute`."""
    vectors = getattr(given, attribute, given)
    if vectors is None:
        return None
    if not isinstance(vectors, KeyedVectors):
        raise InputError(
            f"{name} must be KeyedVectors or a model with .{attribute}, not {type(given).__name__}"
        )
    if size is not None and vectors.vector_size != size:
        raise InputError(
            f"{name} has {vectors.vector_size} dimensions and the model {size}; "
            f"pass vector_size={vectors.vector_size}"
        )
    return vectors


def label_start(given: KeyedVectors, taxonomy: Taxonomy) -> Start:
    """Find the labels in `given`, by any spelling. Warn when many of its keys find none."""
    keys = keys_of_labels(given, taxonomy)
    matched = set(keys.values())
    unmatched = []
    for key in given.index_to_key:
        if key in matched:
            continue
        # It may be of another release: a retired id, or a name that is now a synonym.
        label = taxonomy.get(key) or taxonomy.get(str(key).replace("_", " "))
        if label is None:
            unmatched.append(key)
        else:
            keys.setdefault(label.id, key)
    if keys and len(unmatched) > _MAX_UNMATCHED_SHARE * len(given):
        warn(
            f"{len(unmatched):,} of the {len(given):,} keys of label_vectors name no label: "
            f"{examples(unmatched)}. {len(keys):,} of {len(taxonomy):,} labels start from them."
        )
    index = taxonomy.index
    return _start("label_vectors", given, {index.row[id]: keys[id] for id in keys}, index.ids)


def word_start(given: KeyedVectors, words: Sequence[str]) -> Start:
    """Find lower-case words in `given`, whose keys may keep their case."""
    keys = {}
    for row, word in enumerate(words):
        spellings = word, word.capitalize(), word.upper()
        found = [key for key in spellings if key in given]
        if found:
            keys[row] = found[0]
    return _start("word_vectors", given, keys, words)


def _start(name: str, given: KeyedVectors, keys: Mapping[int, str], wanted: Sequence[str]) -> Start:
    if not keys:
        raise InputError(f"{name} has none of the model's keys, such as {examples(wanted)}")
    rows = sorted(keys)
    vectors = np.array([given[keys[row]] for row in rows], dtype=np.float64)
    if not np.isfinite(vectors).all():
        raise InputError(f"{name} holds values that are not finite")
    return np.array(rows), vectors
