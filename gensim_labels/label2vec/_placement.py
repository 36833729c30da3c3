"""Vectors for the labels that nothing has trained: unused ones, new ones, and lone ones.

A mean of several vectors is nearer to all labels around it than those are to one another, so it
would crowd their lists of neighbours. A placed label therefore gets a part of its own, as trained
labels have, and the larger the less there was to go by.
"""

import numpy as np

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.errors import examples, warn
from gensim_labels.label2vec._label_texts import text_neighbours
from gensim_labels.label2vec._linalg import lengths, unused_directions
from gensim_labels.taxonomy import LabelIndex

TEXT_NEIGHBOURS = 10
TEXT_POWER = 2  # on the cosines of their texts
TEXT_WEIGHT = 0.75  # against the relatives' 1
OWN_PART = 0.6  # against the estimate's 1
MIN_CERTAINTY = 0.3


def place(
    vectors: np.ndarray,
    rows: np.ndarray,
    trained: np.ndarray,
    index: LabelIndex,
    rng: np.random.Generator,
) -> np.ndarray:
    """Set `rows` of `vectors` (labels, size) by their relatives and by labels with similar texts.

    Only the labels marked in `trained` (labels,) are evidence. Returns the rows that had none.
    """
    trained_rows = np.flatnonzero(trained)
    if not len(rows) or not len(trained_rows):
        return rows
    known = unit_rows(vectors) * trained[:, None]

    cosines = text_neighbours(index, rows, trained_rows, TEXT_NEIGHBOURS)
    by_text = unit_rows(cosines.power(TEXT_POWER) @ known[trained_rows])
    family_means = _spread_along_hierarchy(known, index)[rows]
    by_relatives = unit_rows(unit_rows(family_means) + _by_siblings(known, rows, index))
    estimates = known.copy()
    estimates[rows] = unit_rows(by_relatives + TEXT_WEIGHT * by_text)
    # In a branch without a trained label, one that its text has placed gives the others a place.
    estimates = unit_rows(_spread_along_hierarchy(estimates, index)[rows])

    # The mean of relatives that point different ways is short.
    agreement = lengths(family_means)
    best_cosines = cosines.max(axis=1).toarray().reshape(-1, 1)
    certainty = np.maximum(np.maximum(agreement, best_cosines), MIN_CERTAINTY)
    with single_threaded_blas():
        own_parts = unused_directions(known[trained_rows], len(rows), rng)
    directions = unit_rows(certainty * estimates + OWN_PART * own_parts)
    found = np.count_nonzero(estimates, axis=1) > 0
    # A vector that means nothing stays short, so that training soon overrides it.
    usual_length = np.median(lengths(vectors[trained_rows]))
    new_lengths = np.where(found[:, None], usual_length, lengths(vectors[rows]))
    vectors[rows] = new_lengths * directions
    return rows[~found]


def warn_unplaced(rows: np.ndarray, index: LabelIndex) -> None:
    if len(rows):
        warn(
            f"The vectors of {len(rows):,} labels mean nothing, since they predict no other label, "
            "as when they are unused or only occur alone, and share no relative and no word with "
            f"a trained one: {examples(index.ids[row] for row in rows)}. Give them a parent or a "
            "description."
        )


def _by_siblings(known: np.ndarray, rows: np.ndarray, index: LabelIndex) -> np.ndarray:
    """Return the direction of each row's siblings, or zeros if it has descendants to go by."""
    parents = index.direct_parents.to_csr(len(index))
    directions = unit_rows(parents[rows] @ (parents.T @ known))
    above_known = index.ancestors.take(np.flatnonzero(known.any(axis=1))).values
    directions[np.isin(rows, above_known)] = 0
    return directions


def _spread_along_hierarchy(directions: np.ndarray, index: LabelIndex) -> np.ndarray:
    """Fill each row of zeros with the mean of its children, or else of its parents.

    A row stays zero if all of its part of the hierarchy is.
    """
    directions = directions.copy()
    is_set = np.count_nonzero(directions, axis=1) > 0
    empty = np.flatnonzero(~is_set)
    downward = empty[np.argsort(index.depths[empty], kind="stable")].tolist()
    sweeps = (index.direct_children, downward[::-1]), (index.direct_parents, downward)
    while True:  # a second round reaches a label's other parents, and their other children
        count_before = is_set.sum()
        for relatives, order in sweeps:
            for row in order:
                if is_set[row]:
                    continue
                known = relatives[row][is_set[relatives[row]]]
                if len(known):
                    directions[row] = directions[known].mean(axis=0)
                    is_set[row] = True
        made_progress = is_set.sum() > count_before
        if is_set.all() or not made_progress:
            return directions
