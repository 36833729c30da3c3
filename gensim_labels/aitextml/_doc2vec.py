"""The parameters and methods of gensim's Doc2Vec, as far as AiTextML must adapt them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._base.options import Fixed, check_other_options
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.errors import InputError

BYTES_PER_KEY = 200  # gensim's own estimate for a str with its list and dict entries

# How each mode joins a window's words, in Doc2Vec's terms.
WINDOWS: dict[str, dict[str, Any]] = {
    "paper": {"dm_concat": 1, "dm_mean": 0, "shrink_windows": False},
    "words": {"dm_concat": 0, "dm_mean": 1, "shrink_windows": True},
}

_ARCHITECTURE = "the model is PV-DM with one document vector, and its mode decides the rest"
_VOCABULARY = "min_count and max_final_vocab choose the words"
_WINDOW = 'mode="paper" concatenates a window of fixed width, and mode="words" averages one'
_FIXED_PARAMETERS = {
    "dm": Fixed((1,), _ARCHITECTURE),
    "dm_tag_count": Fixed((1,), _ARCHITECTURE),
    "dbow_words": Fixed((0,), _ARCHITECTURE),
    "hs": Fixed((0,), "the model trains by negative sampling"),
    "dv": Fixed((None,), "the model makes its own; dv_mapfile= keeps them on disk"),
    "hashfxn": Fixed((hash,), "its first vectors come from the seed option"),
    "sorted_vocab": Fixed((1,), "the words are always sorted by count"),
    "keep_raw_vocab": Fixed((False,), "rare words are counted as UNK"),
    "trim_rule": Fixed((None,), _VOCABULARY),
    "max_vocab_size": Fixed((None,), _VOCABULARY),
}


def check_doc2vec_arguments(method: Callable[..., Any], mode: str, /, **arguments: Any) -> None:
    """Refuse the arguments that ask for another model than this mode's, and unknown ones."""
    window = WINDOWS[checks.choice("mode", mode, tuple(WINDOWS))]
    fixed_by_mode = {name: Fixed((value, None), _WINDOW) for name, value in window.items()}
    check_other_options(method, arguments, _FIXED_PARAMETERS | fixed_by_mode)


def give_each_key_a_lock(vectors: KeyedVectors) -> None:
    """Replace gensim's one factor for all keys, on which `intersect_word2vec_format` fails."""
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
