"""Help for the methods that AiTextML inherits from Doc2Vec, and must adapt."""

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.errors import InputError

BYTES_PER_KEY = 200  # gensim's own estimate for a str with its list and dict entries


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
