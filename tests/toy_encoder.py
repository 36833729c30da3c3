"""An encoder that needs no torch."""

import re
from zlib import crc32

import numpy as np


class ToyEncoder:
    """Sums a fixed random vector for each word. `meanings` maps a word to one that means the same.

    `seen` lists every text that it was given.
    """

    def __init__(self, meanings=None, size=48, seed=1):
        self.meanings, self.size, self.seed = meanings or {}, size, seed
        self.seen = []

    def encode(self, texts):
        assert isinstance(texts, list) and texts and all(texts)
        self.seen += texts
        return np.array([self._sum(re.findall(r"\w+", text.lower())) for text in texts])

    def _sum(self, words):
        vector = np.zeros(self.size)
        for word in words:
            key = crc32(self.meanings.get(word, word).encode())
            vector += np.random.default_rng([self.seed, key]).normal(size=self.size)
        return vector
