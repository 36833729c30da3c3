"""Recognise a text, and its near copies, by hashes from which its words cannot be read.

Texts come as rows of word numbers, with a uint64 hash for each word. The first `markers` numbers
are no words. Number 0 among them says that the next word is an acronym, and the others are ignored.

Saved models hold these values, so no formula here may change.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_labels._utils.ragged import Ragged, offsets_of, row_blocks

# A short text's near copies are one word longer or shorter, or have one word replaced.
MIN_WORDS = 3  # of the shorter of the two
MIN_WORDS_TO_REPLACE_ONE = 8
MAX_SHORT_WORDS = 25
# A longer text's near copies share most pairs of neighbouring words. At a Jaccard index of 0.8,
# MinHash finds 92% of them, and at 0.6 only 3%. No key rests on a single pair of words, which
# could be guessed.
MIN_WORDS_FOR_MINHASH = 12
BANDS, HASHES_PER_BAND, MIN_EQUAL_BANDS = 24, 4, 7

# A key has 48 bits of hash, and its kind in the lowest bits.
_BAND, _BRIEF_LESS_A_WORD, _LESS_A_WORD, _WHOLE = range(4)
_KIND_BITS = np.uint64(0xFFFF)
_QUERIES_AT_ONCE = 4096
_MAX_TEXTS_PER_KEY = 8  # bounds a look-up where thousands of texts share a stock phrase
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def mixed(values: np.ndarray) -> np.ndarray:
    """Scramble integers to uint64, as the SplitMix64 generator does."""
    hashes = values.astype(np.uint64) + _GOLDEN_RATIO
    hashes ^= hashes >> np.uint64(30)
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    hashes ^= hashes >> np.uint64(27)
    hashes *= np.uint64(0x94D049BB133111EB)
    hashes ^= hashes >> np.uint64(31)
    return hashes


def fingerprints(texts: Ragged, word_hashes: np.ndarray, markers: int = 0) -> np.ndarray:
    """Return a uint64 for each text, which is equal for the same words in the same order.

    A text without words has 0.
    """
    parts = [np.empty(0, np.uint64)]
    for _, block in _hashed_blocks(texts, word_hashes, markers):
        starts = np.repeat(block.offsets[:-1], block.lengths)
        places = (np.arange(len(block.words)) - starts).astype(np.uint64)
        parts.append(block.sums(mixed(block.words + _GOLDEN_RATIO * places)))
    return np.concatenate(parts)


def set_fingerprints(rows: Ragged) -> np.ndarray:
    """Return a uint64 for each row, which is equal for the same values in any order."""
    return _Texts(rows.offsets, rows.values).sums(mixed(rows.values))


class NearCopies(NamedTuple):
    """Pairs of a `query` and a `text`. The more `votes`, the more alike they are."""

    query: np.ndarray
    text: np.ndarray
    votes: np.ndarray


@dataclass(frozen=True)
class NearCopyIndex:
    """The sorted `keys` of some texts, and for each the number of its text."""

    keys: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, texts: Ragged, word_hashes: np.ndarray, markers: int = 0) -> "NearCopyIndex":
        keys, owners = [np.empty(0, np.uint64)], [np.empty(0, np.int32)]
        for rows, block in _hashed_blocks(texts, word_hashes, markers):
            for hashes, kinds, places in _keys(block):
                keys.append((mixed(hashes) & ~_KIND_BITS) | np.asarray(kinds, np.uint64))
                owners.append(rows[places].astype(np.int32))
        return cls._sorted(np.concatenate(keys), np.concatenate(owners))

    @classmethod
    def _sorted(cls, keys: np.ndarray, texts: np.ndarray) -> "NearCopyIndex":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], texts[order])

    def renumbered(self, numbers: np.ndarray) -> "NearCopyIndex":
        """Give text `i` the number `numbers[i]`, or drop it for -1."""
        texts = numbers[self.texts].astype(np.int32)
        return NearCopyIndex(self.keys[texts >= 0], texts[texts >= 0])

    def joined(self, other: "NearCopyIndex") -> "NearCopyIndex":
        """Take in texts that have other numbers."""
        return self._sorted(np.append(self.keys, other.keys), np.append(self.texts, other.texts))

    def near_copies(self, queries: "NearCopyIndex") -> NearCopies:
        """Pair the `queries` with their near copies among these texts."""
        # All pairs that share a key would take many times the memory of those that are near.
        group_of_key = Ragged(np.arange(len(queries.keys) + 1), queries.texts // _QUERIES_AT_ONCE)
        groups = group_of_key.transposed(group_of_key.values.max(initial=0) + 1)
        parts = [
            self._near_copies(queries.keys[groups[group]], queries.texts[groups[group]])
            for group in range(len(groups))
        ]
        return NearCopies(*map(np.concatenate, zip(*parts, strict=True)))

    def _near_copies(self, keys: np.ndarray, queries: np.ndarray) -> NearCopies:
        asked, found = self._entries_with(keys)
        pairs = queries[asked].astype(np.int64) << 32 | self.texts[found]
        votes = _votes(keys[asked] & _KIND_BITS, self.keys[found] & _KIND_BITS)
        distinct, places = np.unique(pairs, return_inverse=True)
        totals = np.bincount(places, votes, len(distinct))
        near = totals >= MIN_EQUAL_BANDS
        return NearCopies(distinct[near] >> 32, distinct[near] & 0xFFFFFFFF, totals[near])

    def shared(self) -> "NearCopyIndex":
        """Keep only the keys that occur twice, which is enough to pair these texts themselves."""
        repeats = np.flatnonzero(np.diff(self.keys & ~_KIND_BITS) == 0)
        entries = np.union1d(repeats, repeats + 1)
        return NearCopyIndex(self.keys[entries], self.texts[entries])

    def _entries_with(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return pairs of a place in `keys` and an entry with that hash, of any kind."""
        stops = self.keys.searchsorted(keys | _KIND_BITS, side="right")
        counts = np.minimum(stops - self.keys.searchsorted(keys & ~_KIND_BITS), _MAX_TEXTS_PER_KEY)
        asked = np.repeat(np.arange(len(keys)), counts)
        steps_back = np.arange(len(asked)) - offsets_of(counts)[asked]
        return asked, stops[asked] - 1 - steps_back


def _votes(kinds: np.ndarray, other_kinds: np.ndarray) -> np.ndarray:
    """Equal bands add up. One equal key of another kind is proof, unless both texts are brief."""
    votes = np.where(kinds == _BAND, 1, MIN_EQUAL_BANDS)
    votes[(kinds == _BRIEF_LESS_A_WORD) & (other_kinds == _BRIEF_LESS_A_WORD)] = 0
    return votes


class _Texts(NamedTuple):
    """Text `i` has the hashes `words[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    words: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Add up a uint64 for each word, by text."""
        running = np.append(np.uint64(0), np.cumsum(values))
        return np.diff(running[self.offsets])


def _hashed_blocks(
    texts: Ragged, word_hashes: np.ndarray, markers: int
) -> Iterator[tuple[np.ndarray, _Texts]]:
    for rows in row_blocks(len(texts)):
        offsets = texts.offsets[rows[0] : rows[-1] + 2]
        tokens = texts.values[offsets[0] : offsets[-1]]
        hashes = word_hashes[tokens]
        if markers:
            hashes[1:] += tokens[:-1] == 0
        places = np.flatnonzero(tokens >= markers)
        yield rows, _Texts(places.searchsorted(offsets - offsets[0]), hashes[places])


def _keys(texts: _Texts) -> Iterator[tuple[np.ndarray, np.ndarray | int, np.ndarray]]:
    """Yield hashes, their kinds and their texts."""
    lengths = texts.lengths
    filled = np.flatnonzero(lengths)
    firsts, lasts = texts.offsets[filled], texts.offsets[filled + 1] - 1
    before, after = np.roll(texts.words, 1), np.roll(texts.words, -1)
    before[firsts] = after[lasts] = 0
    pairs = _pair(before, texts.words)

    # A text is the sum of its pairs, so leaving a word out changes three terms of that sum.
    whole = texts.sums(pairs)
    whole[filled] += _pair(texts.words[lasts], after[lasts])
    is_short = (lengths >= MIN_WORDS) & (lengths <= MAX_SHORT_WORDS)
    yield whole[is_short], _WHOLE, np.flatnonzero(is_short)

    owners = np.repeat(np.arange(len(lengths)), lengths)
    at = np.flatnonzero((is_short & (lengths > MIN_WORDS))[owners])
    lost = pairs[at] + _pair(texts.words[at], after[at])
    shortened = whole[owners[at]] - lost + _pair(before[at], after[at])
    is_brief = lengths[owners[at]] < MIN_WORDS_TO_REPLACE_ONE
    yield shortened, np.where(is_brief, _BRIEF_LESS_A_WORD, _LESS_A_WORD), owners[at]

    is_long = lengths[filled] >= MIN_WORDS_FOR_MINHASH
    if is_long.any():
        bands = _minhash_bands(pairs, firsts)[:, is_long]
        yield bands.ravel(), _BAND, np.tile(filled[is_long], BANDS)


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return mixed(first * _GOLDEN_RATIO + second)


def _minhash_bands(pairs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return hashes of shape (BANDS, texts), for the texts whose `pairs` begin at `starts`."""
    seeds = mixed(np.arange(BANDS * HASHES_PER_BAND))
    factors = seeds.astype(np.uint32) | np.uint32(1)
    values = pairs.astype(np.uint32)
    least = np.array([np.minimum.reduceat(values * factor, starts) for factor in factors])
    hashes = mixed(least + seeds[:, None])
    return hashes.reshape(BANDS, HASHES_PER_BAND, -1).sum(axis=1)
