"""A list of strings as plain arrays, which can be mapped from a file and searched in a kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gensim_labels._ext import tagger_words
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import offsets_of


@dataclass
class StringTable:
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`. None has a null character."""

    offsets: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> "StringTable":
        return cls.from_text("\0".join([*strings, ""]))

    @classmethod
    def from_text(cls, text: str) -> "StringTable":
        """Read strings that each end in a null character."""
        data = np.frombuffer(text.encode(), np.uint8)
        ends = np.flatnonzero(data == 0)
        return cls(np.append(0, ends - np.arange(len(ends))), data[data != 0])

    def to_text(self) -> str:
        """Undo `from_text`. One call on this text is much faster than a call on each string."""
        return np.insert(self.data, self.offsets[1:], 0).tobytes().decode()

    def tolist(self) -> list[str]:
        return self.to_text().split("\0")[:-1]

    def __contains__(self, string: str) -> bool:
        return bool(self.find(StringTable.of([string]))[0] >= 0)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    @cached_property
    def indexed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arrays with a hash index, as the kernels take them."""
        return self.offsets, self.data, tagger_words.index(self.offsets, self.data)

    def find(self, strings: "StringTable") -> np.ndarray:
        """Give each string's row, or -1."""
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
            both.indexed = (
                offsets,
                data,
                tagger_words.index(offsets, data, self.indexed[2], len(self)),
            )
        return both

    def including(self, strings: "StringTable") -> tuple["StringTable", np.ndarray]:
        """Give a table that also has these strings, once each, and the row of each."""
        rows = self.find(strings)
        missing = np.flatnonzero(rows < 0)
        new = strings.take(missing)
        firsts = new.find(new)
        is_first = firsts == np.arange(len(new))
        rows[missing] = len(self) + np.cumsum(is_first)[firsts] - 1
        return self + new.take(np.flatnonzero(is_first)), rows

    def is_ascii(self) -> np.ndarray:
        return tagger_words.is_ascii(self.offsets, self.data)

    def ending_in(self, characters: str) -> np.ndarray:
        """Give the rows whose last character is one of these ASCII ones."""
        rows = np.flatnonzero(np.diff(self.offsets))
        return rows[np.isin(self.data[self.offsets[rows + 1] - 1], list(characters.encode()))]

    def is_short_han(self) -> np.ndarray:
        """Mark the strings of one or two common Chinese characters, U+4000 to U+9FFF."""
        sizes = np.diff(self.offsets)
        marked = (sizes == 3) | (sizes == 6)
        for first_bytes in (self.offsets[:-1], self.offsets[1:] - 3):
            leads = self.data[first_bytes[marked]]
            marked[marked] = (leads >= 0xE4) & (leads <= 0xE9)
        return marked
