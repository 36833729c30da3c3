"""Group the records that are copies of each other, so that no split parts them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints, mixed
from gensim_labels._utils.ragged import Ragged

MIN_BODY_WORDS = 20  # an equal text under another title is a copy, unless it is a stock phrase
# A group larger than this is a template or a series, of which more records will come. Holding all
# of them out would test the model on a kind of record that it has never seen.
MAX_VERSIONS = 10


def copy_groups(
    ids: Sequence[str | None],
    texts: Ragged,
    title_lengths: np.ndarray,
    word_hashes: np.ndarray | None = None,
    markers: int = 0,
) -> np.ndarray:
    """Return for each record the position of the first of its copies, of shape (records,).

    Copies have the same id, the same long text, or nearly the same title and text. `word_hashes`
    and `markers` are as in `_utils.fingerprints`; by default words are told apart by their numbers.
    """
    if word_hashes is None:
        word_hashes = mixed(np.arange(texts.values.max(initial=0) + 1))
    records = np.arange(len(texts))
    same_text = _first_with_value(fingerprints(texts, word_hashes, markers))

    bounds = np.sort(np.append(texts.offsets, texts.offsets[:-1] + title_lengths))
    titles_and_bodies = Ragged(bounds, texts.values)
    bodies = fingerprints(titles_and_bodies, word_hashes, markers)[1::2]
    bodies[titles_and_bodies.lengths[1::2] < MIN_BODY_WORDS] = 0
    index = NearCopyIndex.of(texts, word_hashes, markers).shared()
    near = index.near_copies(index)
    links = [(records, same_text), (records, _first_with_value(bodies)), (near.query, near.text)]
    similar = _connected(links, len(texts))

    versions = np.bincount(similar[same_text == records], minlength=len(texts))
    similar = np.where(versions[similar] > MAX_VERSIONS, same_text, similar)
    first_with_id: dict[str, int] = {}
    same_id = [first_with_id.setdefault(id, at) if id else at for at, id in enumerate(ids)]
    return _connected([(records, similar), (records, np.array(same_id, np.int64))], len(texts))


def _connected(links: list[tuple[np.ndarray, np.ndarray]], size: int) -> np.ndarray:
    """Return the first record of each one's connected component."""
    starts, ends = (np.concatenate(side) for side in zip(*links, strict=True))
    graph = sp.coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(size, size))
    _, components = connected_components(graph, directed=False)
    return _first_with_value(components + 1)


def _first_with_value(values: np.ndarray) -> np.ndarray:
    """Return the first position that has each one's value. A 0 equals no other."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return np.where(values != 0, firsts[places], np.arange(len(values)))
