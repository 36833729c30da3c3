"""The places where texts name labels."""

from typing import NamedTuple

import numpy as np


class Matches(NamedTuple):
    """An array of shape (matches,) for each field. They go by their `text`.

    Attributes
    ----------
    start, length
        In tokens.
    repeats
        The number of matches that differ only in their start. `start` is that of the first.
    exactness
        2 for the very words, 1 for other forms or spellings of them, and 0 for their stems.
    inside
        Marks a match within a longer one.
    doubtful
        Marks one that is probably no mention, being negated, scattered or a function word.
    negated
    wording, score
        How sure it is that the words name the label, alone and in their context. From 0 to 1.
    """

    text: np.ndarray
    phrase: np.ndarray
    start: np.ndarray
    length: np.ndarray
    repeats: np.ndarray
    exactness: np.ndarray
    inside: np.ndarray
    doubtful: np.ndarray
    negated: np.ndarray
    wording: np.ndarray
    score: np.ndarray

    def where(self, keep: np.ndarray) -> "Matches":
        return Matches(*(column[keep] for column in self))

    def certain(self) -> "Matches":
        return self.where(~self.doubtful)
