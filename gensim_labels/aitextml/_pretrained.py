"""Keep the words of `word_vectors` that the corpus lacks, and move them along with the others."""

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.starts import word_start
from gensim_labels._utils.dense import clipped_rows
from gensim_labels._utils.ragged import row_blocks
from gensim_labels.aitextml._space import Space
from gensim_labels.aitextml._vocabulary import STAND_INS, Vocabulary
from gensim_labels.errors import InputError
from gensim_labels.text import fold

_MAX_GUIDES = 20_000  # the commonest words, from whose steps the others' are estimated
_RIDGE = 0.1


def further_keys(given: KeyedVectors, vocabulary: Vocabulary) -> dict[str, str]:
    """Return the key in `given` of each word that the vocabulary lacks, in the order of `given`.

    Text is read in lower case, so that is how the words are spelled.
    """
    keys: dict[str, str] = {}
    for key in given.index_to_key:
        if not isinstance(key, str) or key in vocabulary.row_of or key in STAND_INS:
            continue
        word = fold(key)
        if word not in vocabulary.row_of and (word == key or word not in keys):
            keys[word] = key
    return keys


def copy_vectors(
    given: KeyedVectors, corpus_words: Vocabulary, further: dict[str, str], space: Space
) -> None:
    """Start the corpus's words and the `further` ones from `given`, in place."""
    row_of = space.vocabulary.row_of
    found, vectors = word_start(given, corpus_words.words)
    space.wv[[row_of[corpus_words.words[row]] for row in found]] = clipped_rows(vectors)

    kept = [word for word in further if word in row_of]  # max_final_vocab may have cut some
    vectors = given.vectors[[given.key_to_index[further[word]] for word in kept]]
    if not np.isfinite(vectors).all():
        raise InputError("word_vectors holds values that are not finite")
    space.wv[[row_of[word] for word in kept]] = clipped_rows(vectors)


class Followers:
    """Moves the words that have no token in the corpus. Make one at the start of an epoch.

    Training moves "dog" and never meets "puppy", which would lose its neighbour and mean nothing to
    the labels. So a ridge regression of the trained words' steps on their vectors gives it a step.
    """

    def __init__(self, space: Space, locks: np.ndarray) -> None:
        is_word = space.vocabulary.idf > 0
        counts = space.vocabulary.counts
        self._rows = np.flatnonzero(is_word & (counts == 0) & (locks != 0))
        guides = _MAX_GUIDES if len(self._rows) else 0
        self._guides = np.flatnonzero(is_word & (counts > 0))[:guides]
        self._before = space.wv[self._guides].astype(np.float64)
        self._vectors, self._locks = space.wv, locks

    def follow(self) -> None:
        """Move them in place, once the epoch's steps are done."""
        if not len(self._rows):
            return
        before = self._before
        steps = self._vectors[self._guides] - before
        gram = before.T @ before + _RIDGE * np.eye(before.shape[1])
        step_of = np.linalg.solve(gram, before.T @ steps).astype(np.float32)
        for block in row_blocks(len(self._rows)):
            rows = self._rows[block]
            self._vectors[rows] += self._locks[rows, None] * (self._vectors[rows] @ step_of)
