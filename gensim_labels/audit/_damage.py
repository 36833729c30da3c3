"""Plant faults in label sets, for a model to learn what they look like.

There are several kinds, so that it learns what makes a label wrong and not one way of planting.
"""

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.audit._record_features import Versions
from gensim_labels.audit._spaces import one_each, one_of_each, ranks_in_rows, row_sums
from gensim_labels.taxonomy import LabelIndex

# Shares of the wrong labels. The rest are another record's label, added to the record's own.
SIBLING_SHARE = 0.25  # in place of a label, one of its siblings
REPLACED_SHARE = 0.05  # in place of a label, another record's
ANY_LABEL_SHARE = 0.05  # added, and as likely to be a rare label as a common one


def with_wrong_labels(
    records: np.ndarray, label_sets: Ragged, index: LabelIndex, rng: np.random.Generator
) -> Versions:
    """Give these labelled records, each with a wrong label. One whose draw is right is left out."""
    size, sets = len(index), label_sets.take(records)
    is_used = label_sets.counts(size) > 0
    kind = rng.random(len(records))
    decoys = rng.choice(label_sets.values, len(records))
    any_label = kind > 1 - ANY_LABEL_SHARE
    decoys[any_label] = rng.choice(np.flatnonzero(is_used), any_label.sum())

    victims = one_of_each(sets, np.arange(len(sets)), rng)
    swapped = np.flatnonzero((kind < SIBLING_SHARE) & (index.parents.lengths[victims] > 0))
    used_children = index.children.where(is_used[index.children.values])
    parents = one_of_each(index.parents, victims[swapped], rng)
    decoys[swapped] = one_of_each(used_children, parents, rng)

    rows = sets.row_indices()
    is_replaced = (kind < SIBLING_SHARE + REPLACED_SHARE)[rows] & (sets.values == victims[rows])
    keys = np.append(sets.keys(size)[~is_replaced], one_each(decoys).keys(size))
    versions = Versions(records, Ragged.from_keys(keys, len(records), size), one_each(decoys))
    return versions.take(np.flatnonzero(row_sums(sets, sets.values == decoys[rows]) == 0))


def with_a_label_hidden(
    records: np.ndarray, label_sets: Ragged, counts: np.ndarray, rng: np.random.Generator
) -> Versions:
    """Give these labelled records, each without one label, which is the one asked for.

    The chance of a label goes by 1 / its count: a specific label is the one that is overlooked,
    and the one whose lack hides a record from a search.
    """
    sets = label_sets.take(records)
    draws = rng.gumbel(size=len(sets.values)) - np.log(np.maximum(counts[sets.values], 1))
    is_hidden = ranks_in_rows(sets.row_indices(), draws) == 0
    return Versions(records, sets.where(~is_hidden), sets.where(is_hidden))
