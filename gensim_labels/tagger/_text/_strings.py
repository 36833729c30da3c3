"""A list of strings as plain arrays, which can be mapped from a file and searched in a kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_words
from gensim_labels._ext.tagger_words import DIGEST_MARK, DIGEST_SIZE
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import offsets_of


class IndexedTable(NamedTuple):
    offsets: np.ndarray
    data: np.ndarray
    slots: np.ndarray
    has_digests: bool


@dataclass
class StringTable:
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`. None has a null character.

    A `concealed` string stands as its digest, which `find` matches and nobody can read.
    """

    offsets: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> "StringTable":
        return cls.from_text("\0".join([*strings, ""]))

    @classmethod
    def from_text(cls, text: str) -> "StringTable":
        """Read strings that each end in a null character."""
        return cls(*tagger_words.split(text.encode()))

    def to_text(self) -> str:
        """Undo `from_text`. One call on this text is much faster than a call on each string."""
        return tagger_words.join(self.offsets, self.data).decode()

    def tolist(self) -> list[str]:
        return self.to_text().split("\0")[:-1]

    def __contains__(self, string: str) -> bool:
        return bool(self.find(StringTable.of([string]))[0] >= 0)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    @cached_property
    def indexed(self) -> "IndexedTable":
        """The arrays with a hash index, as the kernels take them."""
        slots = tagger_words.index(self.offsets, self.data)
        return IndexedTable(self.offsets, self.data, slots, DIGEST_MARK in self.data)

    def find(self, strings: "StringTable") -> np.ndarray:
        """Return each string's row, or -1."""
        return tagger_words.find(self.indexed, strings.offsets, strings.data)

    def take(self, rows: np.ndarray) -> "StringTable":
        starts = self.offsets[rows]
        offsets = offsets_of(self.offsets[rows + 1] - starts)
        return StringTable(offsets, tagger_words.gather(self.data, starts, offsets))

    def __add__(self, other: "StringTable") -> "StringTable":
        if not len(other):
            return self
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.data)])
        data = np.concatenate([self.data, other.data])
        both = StringTable(offsets, data)
        if "indexed" in vars(self):  # a few new words must not cost a new index
            slots = tagger_words.index(offsets, data, self.indexed.slots, len(self))
            has_digests = self.indexed.has_digests or DIGEST_MARK in other.data
            both.indexed = IndexedTable(offsets, data, slots, has_digests)
        return both

    def including(self, strings: "StringTable") -> tuple["StringTable", np.ndarray]:
        """Return a table that also has these strings, once each, and the row of each."""
        rows = self.find(strings)
        missing = np.flatnonzero(rows < 0)
        new = strings.take(missing)
        firsts = new.find(new)
        is_first = firsts == np.arange(len(new))
        rows[missing] = len(self) + np.cumsum(is_first)[firsts] - 1
        return self + new.take(np.flatnonzero(is_first)), rows

    def replaced(self, rows: np.ndarray, strings: "StringTable") -> "StringTable":
        """Return a table that has these `strings` in these `rows`."""
        if not len(rows):
            return self
        sources = np.arange(len(self))
        sources[rows] = len(self) + np.arange(len(rows))
        return (self + strings).take(sources)

    def emptied(self, rows: np.ndarray) -> "StringTable":
        return self.replaced(rows, StringTable.of([""] * len(rows)))

    def obliterated(self, rows: np.ndarray) -> "StringTable":
        """Put in these rows a digest that no string has."""
        return self.replaced(rows, StringTable.of([chr(DIGEST_MARK) * DIGEST_SIZE] * len(rows)))

    def concealed(self, marked: np.ndarray) -> "StringTable":
        """Put a digest in place of each string that is `marked` (strings,)."""
        rows = np.flatnonzero(marked & ~self.is_concealed())
        strings = self.take(rows)
        digests = tagger_words.digests(strings.offsets, strings.data)
        offsets = DIGEST_SIZE * np.arange(len(rows) + 1)
        return self.replaced(rows, StringTable(offsets, digests.ravel()))

    def is_concealed(self) -> np.ndarray:
        marked = np.diff(self.offsets) == DIGEST_SIZE
        marked[marked] = self.data[self.offsets[:-1][marked]] == DIGEST_MARK
        return marked

    def hashes(self) -> np.ndarray:
        """Return a uint64 for each string, which is the same in every table and release."""
        return tagger_words.hashes(self.offsets, self.data)

    def is_number(self) -> np.ndarray:
        """Mark the strings that have nothing but ASCII digits."""
        is_other = (self.data < ord("0")) | (self.data > ord("9"))
        return np.diff(np.searchsorted(np.flatnonzero(is_other), self.offsets)) == 0

    @cached_property
    def is_all_ascii(self) -> bool:
        return bool(self.data.max(initial=0) < 0x80)

    def is_ascii(self) -> np.ndarray:
        return tagger_words.is_ascii(self.offsets, self.data)

    def is_short_han(self) -> np.ndarray:
        """Mark the strings of one or two common Chinese characters, U+4000 to U+9FFF."""
        if self.is_all_ascii:
            return np.zeros(len(self), bool)
        sizes = np.diff(self.offsets)
        marked = (sizes == 3) | (sizes == 6)
        for first_bytes in (self.offsets[:-1], self.offsets[1:] - 3):
            leads = self.data[first_bytes[marked]]
            marked[marked] = (leads >= 0xE4) & (leads <= 0xE9)
        return marked
