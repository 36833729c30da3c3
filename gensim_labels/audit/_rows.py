"""Sums, maxima, ranks and look-ups within the rows of a `Ragged`."""

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse


def one_each(values: np.ndarray) -> Ragged:
    """Make a row of one entry for each value, to ask about single pairs."""
    return Ragged(np.arange(len(values) + 1), values)


def row_sums(rows: Ragged, values: np.ndarray) -> np.ndarray:
    """Sum `values` (entries,) over each row."""
    return np.bincount(rows.row_indices(), values, len(rows))


def row_maxima(rows: Ragged, values: np.ndarray) -> np.ndarray:
    """Return the largest of `values` (entries,) in each row, or 0 for an empty one."""
    return Sparse(rows.offsets, rows.values, values, 0).row_maxima()


def ranks_in_rows(rows: Ragged, scores: np.ndarray) -> np.ndarray:
    """Rank `scores` (entries,) within each row, from 0 for the best."""
    by_row_and_score = np.lexsort((-scores, rows.row_indices()))
    ranks = np.empty(len(scores), np.int64)
    ranks[by_row_and_score] = places_in_rows(rows)
    return ranks


def places_in_rows(rows: Ragged) -> np.ndarray:
    """Return each entry's place in its row, from 0."""
    return np.arange(len(rows.values)) - rows.offsets[rows.row_indices()]


def entry_numbers(rows: Ragged) -> Ragged:
    """Replace each entry by its own number, so that after `take` it can be traced back."""
    return Ragged(rows.offsets, np.arange(len(rows.values)))


def entries_at(matrix: Sparse, at: Ragged) -> np.ndarray:
    """Return the entries of `matrix` that `at` lists for each row, with 0 for an absent one."""
    identity = Sparse.ones(one_each(np.arange(matrix.width)), matrix.width)
    return matrix.product_at(identity, at)


def draw_from_rows(lists: Ragged, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw an entry from each of these rows, of which none is empty."""
    return lists.values[rng.integers(lists.offsets[rows], lists.offsets[rows + 1])]
