"""Start the joint space's terms from pretrained vectors: the user's, an encoder's or our own."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import Quantized
from gensim_labels.errors import InputError
from gensim_labels.tagger._space._softmax import Embeddings
from gensim_labels.tagger._text._tokenizer import Tokenizer

MAX_KEYS = 100_000
WHITENING = 0.25  # 0 keeps the principal components' variances, and 0.5 makes them equal
PCA_SAMPLE = 20_000
# Adagrad's first sum for a learned word, so that a few examples do not undo what many texts taught.
LEARNED_SQUARE = 0.3


@dataclass(frozen=True)
class WordStart:
    """Words, and their unit vectors in the joint space, of which they span `dimensions`.

    `frequencies` is None unless the vectors were learned from unlabelled texts. It then counts the
    texts that have each word's stem, shape (words,), and `documents` counts all of those texts.
    """

    words: list[str]
    vectors: Quantized
    dimensions: int
    frequencies: np.ndarray | None = None
    documents: int = 0

    @classmethod
    def of(cls, words: list[str], vectors: np.ndarray, size: int) -> "WordStart":
        """Fit `vectors` (words, any size) to `size` dimensions.

        A few directions hold most of the variance of pretrained vectors, and would make all texts
        look alike. So the vectors are centred and partly whitened.
        """
        vectors = unit_rows(vectors)
        vectors -= vectors.sum(axis=0) / (len(vectors) + 1)
        sample = vectors[:: len(vectors) // PCA_SAMPLE + 1]
        variances, axes = np.linalg.eigh((sample.T @ sample).astype(float))
        variances, axes = variances[::-1][:size], axes[:, ::-1][:, :size]
        axes = axes * (np.abs(variances) + 1e-3 * variances[0] + 1e-12) ** -WHITENING
        # A rotation spreads the variance over all coordinates, as rounding to 8 bits needs.
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, len(variances))))[0]
        projection = (axes @ rotation.T).astype(np.float32)
        return cls(words, Quantized.of(unit_rows(vectors @ projection)), len(variances))

    @classmethod
    def from_gensim(cls, given: Any, tokenizer: Tokenizer, size: int) -> "WordStart":
        """Take those of the first keys that are one word each."""
        given = getattr(given, "wv", given)
        if not isinstance(given, KeyedVectors):
            raise InputError(
                f"word_vectors must be gensim's KeyedVectors, not {type(given).__name__}. Open a "
                "file with KeyedVectors.load or KeyedVectors.load_word2vec_format."
            )
        keys = [key if isinstance(key, str) else "" for key in given.index_to_key[:MAX_KEYS]]
        tokens, words = tokenizer.tokens(keys)
        tokens = tokens.where(tokens.values >= tokenizer.markers)
        single = np.flatnonzero(tokens.lengths == 1)
        found = words.take(tokens.take(single).values).tolist()
        rows: dict[str, int] = {}
        for row, word in zip(single.tolist(), found, strict=True):
            rows.setdefault(word, row)
        if not rows:
            raise InputError("word_vectors has no key that is a single word")
        vectors = np.asarray(given.vectors[list(rows.values())], np.float32)
        if not np.isfinite(vectors).all():
            raise InputError("word_vectors holds NaN or infinity")
        return cls.of(list(rows), vectors, size)

    def without(self, words: Container[str]) -> "WordStart":
        rows = np.flatnonzero([word not in words for word in self.words])
        kept = [self.words[row] for row in rows.tolist()]
        frequencies = None if self.frequencies is None else self.frequencies[rows]
        return replace(self, words=kept, vectors=self.vectors.take(rows), frequencies=frequencies)

    def fill(self, embeddings: Embeddings, terms: np.ndarray) -> None:
        """Write into a table of random vectors. `terms` (words,) has each word's row, or -1.

        Of the words with one stem the first counts. Vectors with fewer dimensions than the space
        keep a random part, without which they could not tell many words apart.
        """
        rows, firsts = np.unique(terms, return_index=True)
        rows, firsts = rows[rows >= 0], firsts[rows >= 0]
        if self.frequencies is not None:
            embeddings.squares[rows] = LEARNED_SQUARE
        table = embeddings.table
        table[rows] *= np.sqrt(1 - self.dimensions / self.vectors.size)
        table[rows] += self.vectors.take(firsts).vectors()
