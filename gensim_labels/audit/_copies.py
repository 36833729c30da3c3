"""Find the records of a catalogue that are copies of each other."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.ragged import Ragged, row_blocks

MIN_OVERLAP = 0.8  # Jaccard's index of two texts' pairs of neighbouring words
MIN_BODY_WORDS = 20  # an equal text under another title is a copy, unless it is a stock phrase
# MinHash finds a pair at the least overlap with a probability of 1 − (1 − 0.8⁴)⁸, or 98%.
BANDS, HASHES_PER_BAND = 8, 4


def copy_groups(corpus: EncodedCorpus) -> np.ndarray:
    """Give each record the position of the first of its copies, of shape (records,).

    Copies have the same id, the same long text, or nearly the same title and text.
    """
    first: dict[object, int] = {}
    links = []
    for record, id in enumerate(corpus.ids):
        words = corpus.tokens[record]
        body = words[corpus.title_lengths[record] :]
        keys = [id, words.tobytes(), body.tobytes() if len(body) >= MIN_BODY_WORDS else None]
        links += [(record, first.setdefault(key, record)) for key in keys if key]
    links += _near_copies(corpus.tokens)
    ends = np.array(links, np.int64).reshape(-1, 2).T
    graph = sp.coo_array((np.ones(len(links), bool), tuple(ends)), shape=(len(corpus),) * 2)
    return _first_with_value(connected_components(graph, directed=False)[1])


def _near_copies(tokens: Ragged) -> list[tuple[int, int]]:
    records = np.flatnonzero(tokens.lengths > 1)
    if not len(records):
        return []
    parts = (_band_hashes(tokens.take(records[rows])) for rows in row_blocks(len(records)))
    alike: set[tuple[int, int]] = set()
    for band in np.concatenate(list(parts), axis=1):
        first = records[_first_with_value(band)]
        later = first != records
        alike.update(zip(records[later].tolist(), first[later].tolist(), strict=True))
    return [(a, b) for a, b in alike if _overlap(tokens[a], tokens[b]) >= MIN_OVERLAP]


def _band_hashes(texts: Ragged) -> np.ndarray:
    """Give MinHash signatures (BANDS, texts) of texts that have two words or more."""
    pairs = np.delete(_word_pairs(texts.values), texts.offsets[1:-1] - 1)
    starts = texts.offsets[:-1] - np.arange(len(texts))
    factors = np.random.default_rng(0).integers(2**63, size=BANDS * HASHES_PER_BAND, dtype="u8") | 1
    mixed = pairs * factors[0]
    mixed ^= mixed >> np.uint64(29)
    least = np.array([np.minimum.reduceat(mixed * factor, starts) for factor in factors])
    return least.reshape(BANDS, HASHES_PER_BAND, -1).sum(axis=1)


def _word_pairs(words: np.ndarray) -> np.ndarray:
    numbers = words.astype(np.uint64) + np.uint64(1)
    return numbers[:-1] << np.uint64(32) | numbers[1:]


def _overlap(words: np.ndarray, others: np.ndarray) -> float:
    a, b = (set(_word_pairs(text).tolist()) for text in (words, others))
    return len(a & b) / len(a | b)


def _first_with_value(values: np.ndarray) -> np.ndarray:
    _, first, places = np.unique(values, return_index=True, return_inverse=True)
    return first[places]
