"""Learn from a vocabulary's synonyms which words may stand for each other.

Where labels have both "renal cyst" and "kidney cyst", and "renal failure" and "kidney failure", a
text's "renal dysplasia" names Kidney dysplasia too.
"""

import numpy as np

from gensim_labels._utils.fingerprints import mixed
from gensim_labels._utils.ragged import Ragged

MIN_LABELS = 2  # whose names swap two words
MIN_LABELS_PER_CONTRAST = 3  # beside each case in which the swap gives another label's name
MIN_SHARE = 0.08  # of the labels that have the words, by the geometric mean of the two counts
MAX_SWAPS = 8  # of words in one place of one label's name. More are a list, and no synonyms.
MAX_RELATED = 12  # for one word


def related_terms(names: Ragged, labels: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Return pairs of terms, of shape (pairs, 2), each both ways round.

    `names` has the distinct content terms of each name, and `labels` (names,) its label. The
    `fixed` terms, such as numbers and "without", are never swapped.
    """
    is_long = names.lengths > 1
    names, labels = names.take(np.flatnonzero(is_long)), labels[is_long]
    if not len(names):
        return np.empty((0, 2), np.int32)

    # A frame is a name less one of its words. Two words that fill one frame are swapped.
    hashes, rows = mixed(names.values), names.row_indices()
    frames = np.add.reduceat(hashes, names.offsets[:-1])[rows] - hashes
    terms, owners = names.values.astype(np.int64), labels[rows].astype(np.int64)
    first, second = _pairs_within(frames + mixed(~owners), MAX_SWAPS)
    swaps = terms[first] << 32 | terms[second]
    _, once_per_label = np.unique(mixed(swaps) + mixed(~owners[first]), return_index=True)
    pairs, support = np.unique(swaps[once_per_label], return_counts=True)
    firsts, seconds = pairs >> 32, pairs & 0xFFFFFFFF
    label_counts = np.bincount(np.unique(terms << 32 | owners) >> 32)
    needed = MIN_SHARE * np.sqrt(label_counts[firsts] * label_counts[seconds])
    is_likely = (support >= np.maximum(needed, MIN_LABELS)) & (firsts != seconds)
    is_likely &= ~np.isin(firsts, fixed) & ~np.isin(seconds, fixed)
    pairs, support = pairs[is_likely], support[is_likely]

    contrasts = _contrasts(pairs, terms, frames, owners)
    is_sure = support >= MIN_LABELS_PER_CONTRAST * contrasts
    pairs, support = pairs[is_sure], support[is_sure]
    pairs = pairs[np.lexsort((-support, pairs >> 32))]
    rank = np.arange(len(pairs)) - np.searchsorted(pairs >> 32, pairs >> 32)
    pairs = pairs[rank < MAX_RELATED]
    return np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF]).astype(np.int32)


def _pairs_within(groups: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return all ordered pairs of places that are in one group, of at most `largest` places."""
    order = np.argsort(groups, kind="stable")
    _, sizes = np.unique(groups, return_counts=True)
    order = order[np.repeat((sizes > 1) & (sizes <= largest), sizes)]
    firsts, seconds = [], []
    for distance in range(1, largest):
        is_pair = groups[order[distance:]] == groups[order[:-distance]]
        firsts.append(order[:-distance][is_pair])
        seconds.append(order[distance:][is_pair])
    return np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)


def _contrasts(
    pairs: np.ndarray, terms: np.ndarray, frames: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """Count for each pair the frames in which its words name different labels: "left", "right"."""
    width = int(terms.max()) + 1
    places_of_term = Ragged(np.arange(len(terms) + 1), terms).transposed(width)
    firsts, seconds = pairs >> 32, pairs & 0xFFFFFFFF
    is_rarer = places_of_term.lengths[firsts] <= places_of_term.lengths[seconds]
    places = places_of_term.take(np.where(is_rarer, firsts, seconds))
    partners = np.where(is_rarer, seconds, firsts)[places.row_indices()]

    swapped_names = frames[places.values] + mixed(partners)
    all_names = frames + mixed(terms)
    is_name = np.isin(swapped_names, all_names)
    is_own = np.isin(swapped_names + mixed(~owners[places.values]), all_names + mixed(~owners))
    return np.bincount(places.row_indices(), is_name & ~is_own, len(pairs))
