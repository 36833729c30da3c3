"""Lists of integers packed into arrays, in memory or on disk."""

import tempfile
from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import IO, TYPE_CHECKING, Any, Self, cast

import numpy as np

from gensim_labels._ext import ragged as kernels

if TYPE_CHECKING:
    import scipy.sparse as sp

SPILL_BYTES = 64 << 20


class Ragged:
    """Rows of unequal length: row `i` is `values[offsets[i]:offsets[i + 1]]`.

    Offsets are int64 and values int32, as the kernels take them.
    """

    __slots__ = ("offsets", "values")

    def __init__(self, offsets: np.ndarray, values: np.ndarray) -> None:
        self.offsets = np.ascontiguousarray(offsets, dtype=np.int64)
        self.values = np.ascontiguousarray(values, dtype=np.int32)

    @classmethod
    def from_lists(cls, rows: Iterable[Iterable[int]]) -> "Ragged":
        builder = RaggedBuilder()
        for row in rows:
            builder.append(row)
        return builder.finish()

    @classmethod
    def from_arrays(cls, rows: Sequence[np.ndarray]) -> "Ragged":
        values = np.concatenate(rows) if len(rows) else np.empty(0)
        return cls(offsets_of([len(row) for row in rows]), values)

    @staticmethod
    def from_keys(keys: np.ndarray, rows: int, width: int) -> "Ragged":
        """Undo `keys`, given in any order. Each row comes out sorted and without repeats."""
        keys = np.sort(keys).astype(np.int64, copy=False)
        return Ragged(*kernels.from_sorted_keys(keys, rows, width))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int | np.integer) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def tolist(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def row_indices(self) -> np.ndarray:
        """Return the row of each entry, of shape (entries,)."""
        return kernels.keys(self, 1, with_values=False)

    def keys(self, width: int) -> np.ndarray:
        """Return each entry as one number, row · width + value, of shape (entries,)."""
        return kernels.keys(self, width, with_values=True)

    def take(self, rows: np.ndarray) -> Self:
        """Copy some rows into memory."""
        return cast(Self, Ragged(*copied_rows(self.offsets, self.values, rows)))

    def rows_with(self, marked: np.ndarray) -> np.ndarray:
        """Return the rows that hold a value that is `marked` (width,)."""
        return np.flatnonzero(kernels.has_marked(self, marked.view(np.uint8)))

    def appended(self, rows: np.ndarray, values: np.ndarray) -> "Ragged":
        """Put each of `values` at the end of its row. `rows` is rising."""
        gained = offsets_of(np.bincount(rows, minlength=len(self)))
        return Ragged(self.offsets + gained, np.insert(self.values, self.offsets[rows + 1], values))

    def where(self, keep: np.ndarray) -> Self:
        """Keep the entries that are marked in `keep` (entries,)."""
        (places,) = keep.nonzero()
        return self._with_entries(places.searchsorted(self.offsets), places)

    def count_marked(self, marked: np.ndarray) -> np.ndarray:
        """Return the number of each row's entries that are `marked` (entries,)."""
        return kernels.count_marked(self, marked.view(np.uint8))

    def _with_entries(self, offsets: np.ndarray, places: np.ndarray) -> Self:
        return cast(Self, Ragged(offsets, self.values[places]))

    def to_csr(self, width: int) -> "sp.csr_array":
        """Return a float32 matrix of ones, with its own copy of the indices."""
        import scipy.sparse as sp

        parts = np.ones(len(self.values), np.float32), self.values, self.offsets
        return sp.csr_array(parts, shape=(len(self), width), copy=True)

    def transposed(self, width: int) -> "Ragged":
        """Return, for each value below `width`, the rows that hold it."""
        offsets = offsets_of(np.bincount(self.values, minlength=width))
        return Ragged(offsets, kernels.transposed(self, offsets))

    def renumber(self, table: np.ndarray) -> None:
        """Replace each value `v` by `table[v]` in place, without a copy of a mapped array."""
        kernels.look_up(np.asarray(table, np.int32), self.values, self.values)

    def mapped(self, table: np.ndarray, width: int) -> "Ragged":
        """Replace each value `v` by `table[v]`, or drop it for -1. Rows come out as sorted sets."""
        moved = Ragged(self.offsets, looked_up(table, self.values))
        return Ragged.from_keys(moved.keys(width)[moved.values >= 0], len(self), width)

    def counts(self, width: int) -> np.ndarray:
        """Count how often each value below `width` occurs."""
        total = np.zeros(width, dtype=np.int64)
        for block in blocks(len(self.values), 1 << 22):
            total += np.bincount(self.values[block], minlength=width)
        return total


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def entries_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets that some rows have on their own, and the places of their entries."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    taken = offsets_of(lengths)
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


def copied_rows(
    offsets: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and the `values`, of any 32-bit type, that some rows have on their own."""
    taken = offsets_of(offsets[rows + 1] - offsets[rows])
    out = np.empty(taken[-1], np.int32)
    kernels.copy_rows(
        Ragged(offsets, values.view(np.int32)), np.ascontiguousarray(rows, np.int64), out
    )
    return taken, out.view(values.dtype)


def gathered(*sources: tuple[Ragged, np.ndarray]) -> Ragged:
    """Copy chosen rows one after another, on disk when they are many."""
    offsets = offsets_of(np.concatenate([ragged.lengths[rows] for ragged, rows in sources]))
    values, filled = _scratch_array(offsets[-1], np.int32), 0
    for ragged, rows in sources:
        filled += kernels.copy_rows(ragged, np.ascontiguousarray(rows, np.int64), values[filled:])
    return Ragged(offsets, values)


def stacked(parts: Iterable[Ragged]) -> Ragged:
    """Copy all rows of these parts one after another."""
    return gathered(*((part, np.arange(len(part))) for part in parts))


def looked_up(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `table[values]` as int32. NumPy would first copy `values` to 64 bits."""
    table, values = np.asarray(table, np.int32), np.asarray(values, np.int32)
    return kernels.look_up(table, values, np.empty_like(values))


def _scratch_array(size: int, dtype: type) -> np.ndarray:
    if size * np.dtype(dtype).itemsize < SPILL_BYTES:
        return np.empty(size, dtype)
    with tempfile.TemporaryFile(prefix="gensim_labels-") as file:
        return np.memmap(file, dtype, "w+", shape=(size,))


def blocks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def row_blocks(total: int, size: int = 1024) -> list[np.ndarray]:
    """Return the numbers below `total`, a block at a time, for `take`."""
    return [np.arange(block.start, block.stop) for block in blocks(total, size)]


class Spool:
    """A growing array that moves to a file once it is large.

    The file has no name, so the system reclaims it when the array is dropped, even after a kill.
    It lies in the folder that `TMPDIR` names.
    """

    def __init__(self, typecode: str) -> None:
        self._buffer = array(typecode)
        self._file: IO[bytes] | None = None
        self._spilled = 0

    def __len__(self) -> int:
        return self._spilled + len(self._buffer)

    def extend(self, values: Iterable[Any] | np.ndarray) -> None:
        if isinstance(values, np.ndarray):
            self._buffer.frombytes(
                np.ascontiguousarray(values, self._buffer.typecode).view(np.uint8).data
            )
        else:
            self._buffer.fromlist(list(values))
        if len(self._buffer) * self._buffer.itemsize >= SPILL_BYTES:
            self._spill()

    def finish(self) -> np.ndarray:
        if self._file is None:
            return np.frombuffer(self._buffer, dtype=self._buffer.typecode)
        self._spill()
        with self._file as file:
            return np.memmap(file, self._buffer.typecode, "r+", shape=(self._spilled,))

    def _spill(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="gensim_labels-")  # noqa: SIM115
        self._buffer.tofile(self._file)
        self._file.flush()
        self._spilled += len(self._buffer)
        del self._buffer[:]


class RaggedBuilder:
    """Collects the rows of a `Ragged`, on disk when they are many."""

    def __init__(self) -> None:
        self._values = Spool("i")
        self._offsets = array("q", [0])

    def append(self, row: Iterable[int]) -> None:
        self._values.extend(row)
        self._offsets.append(len(self._values))

    def finish(self) -> Ragged:
        return Ragged(np.frombuffer(self._offsets, dtype=np.int64), self._values.finish())
