"""Vectors for the labels that no document trains."""

import numpy as np

from gensim_labels._utils.dense import unit_rows
from gensim_labels.taxonomy import LabelIndex

SPREAD = 0.1  # of its length, so that unused siblings differ from each other and their parent


def place_by_relatives(
    vectors: np.ndarray, trained: np.ndarray, index: LabelIndex, rng: np.random.Generator
) -> None:
    """Put each untrained label at the mean of its children, or failing those, of its parents.

    A label with no trained label anywhere in its part of the hierarchy keeps its vector.
    """
    placed = trained.copy()
    waiting = [row for row in index.order if not trained[row]]
    offsets = SPREAD * unit_rows(rng.standard_normal((len(waiting), vectors.shape[1])))
    upward, downward = range(len(waiting) - 1, -1, -1), range(len(waiting))
    while True:  # a second round reaches a label's other parents, and their other children
        before = placed.sum()
        for relatives, order in ((index.children, upward), (index.parents, downward)):
            for n in order:
                row = waiting[n]
                if not placed[row] and len(known := (near := relatives[row])[placed[near]]):
                    mean = vectors[known].sum(axis=0) / len(known)
                    vectors[row], placed[row] = mean + np.sqrt(mean @ mean) * offsets[n], True
        if placed.sum() in (before, len(placed)):
            return
