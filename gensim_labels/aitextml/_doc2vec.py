"""Help for the methods that AiTextML inherits from Doc2Vec, and must adapt or refuse."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.errors import InputError

ONE_STEP = "build_vocab(corpus) sets up the words, documents and labels together"
NO_TREE = "it needs hierarchical softmax, and this model trains by negative sampling"
BYTES_PER_KEY = 200  # gensim's own estimate for a str with its list and dict entries


def refused(name: str, reason: str) -> Callable[..., NoReturn]:
    """Make a method that says why the model has no such step."""

    def method(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"AiTextML has no {name}: {reason}")

    method.__name__, method.__doc__ = name, f"Not supported: {reason}."
    return method


def give_each_key_a_lock(vectors: KeyedVectors) -> None:
    """gensim starts with one factor for all keys, on which `intersect_word2vec_format` fails."""
    if len(vectors) and np.array_equal(vectors.vectors_lockf, [1]):
        vectors.vectors_lockf = np.ones(len(vectors), np.float32)


def write_word2vec(
    path: PathLike, parts: list[tuple[str, KeyedVectors]], fvocab: PathLike | None, binary: bool
) -> None:
    """Write several sets of vectors to one file, each with its prefix before its keys."""
    if not any(len(part) for _, part in parts):
        raise InputError("There is nothing to write: no vocabulary, or no vectors asked for")
    keys = spaceless_keys([prefix + key for prefix, part in parts for key in part.index_to_key])
    vectors = np.concatenate([part.vectors for _, part in parts])
    counts = np.concatenate([part.expandos["count"] for _, part in parts])
    joined = keyed_vectors(keys, vectors, counts)
    with replacing(path) as scratch:
        joined.save_word2vec_format(str(scratch), fvocab and str(fvocab), binary)
