"""Plant faults in label sets, for a model to learn what they look like.

There are several kinds, so that it learns what makes a label wrong and not one way of planting.
"""

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.audit._record_features import Versions
from gensim_labels.audit._rows import (
    draw_from_rows,
    one_each,
    ranks_in_rows,
    row_sums,
)
from gensim_labels.taxonomy import LabelIndex

# Shares of the wrong labels. The rest are another record's label, added to the record's own.
SIBLING_SHARE = 0.25  # in place of a label, one of its siblings
REPLACED_SHARE = 0.05  # in place of a label, another record's
ANY_LABEL_SHARE = 0.05  # added, and as likely to be a rare label as a common one


def with_wrong_labels(
    records: np.ndarray, label_sets: Ragged, index: LabelIndex, rng: np.random.Generator
) -> Versions:
    """Plant a wrong label on each of these records. One whose draw is right is left out."""
    size = len(index)
    sets = label_sets.take(records)
    is_used = label_sets.counts(size) > 0
    kind = rng.random(len(records))
    decoys = rng.choice(label_sets.values, len(records))
    any_label = kind > 1 - ANY_LABEL_SHARE
    decoys[any_label] = rng.choice(np.flatnonzero(is_used), any_label.sum())

    victims = draw_from_rows(sets, np.arange(len(sets)), rng)
    has_parent = index.parents.lengths[victims] > 0
    swapped = np.flatnonzero((kind < SIBLING_SHARE) & has_parent)
    used_children = index.children.where(is_used[index.children.values])
    parents = draw_from_rows(index.parents, victims[swapped], rng)
    decoys[swapped] = draw_from_rows(used_children, parents, rng)

    rows = sets.row_indices()
    loses_victim = kind < SIBLING_SHARE + REPLACED_SHARE
    is_replaced = loses_victim[rows] & (sets.values == victims[rows])
    keys = np.append(sets.keys(size)[~is_replaced], one_each(decoys).keys(size))
    versions = Versions(records, Ragged.from_keys(keys, len(records), size), one_each(decoys))
    has_decoy_already = row_sums(sets, sets.values == decoys[rows]) > 0
    return versions.take(np.flatnonzero(~has_decoy_already))


def with_a_label_hidden(
    records: np.ndarray, label_sets: Ragged, counts: np.ndarray, rng: np.random.Generator
) -> Versions:
    """Hide one label of each of these records, and ask for that label.

    The chance of a label goes by 1 / its count: a specific label is the one that is overlooked,
    and the one whose lack hides a record from a search.
    """
    sets = label_sets.take(records)
    # With Gumbel noise on log weights, the largest is a draw in proportion to the weights.
    draws = rng.gumbel(size=len(sets.values)) - np.log(np.maximum(counts[sets.values], 1))
    is_hidden = ranks_in_rows(sets, draws) == 0
    return Versions(records, sets.where(~is_hidden), sets.where(is_hidden))
