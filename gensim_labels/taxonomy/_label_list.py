"""A list of labels that are unpacked from a model file only when they are needed."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from gensim_labels._utils.ragged import blocks, offsets_of
from gensim_labels.taxonomy._label import FIELDS, Label, restored_label

BLOCK = 256  # labels that are compressed together; part of the file format


class PackedLabels:
    """Labels as one byte array per field, in blocks of compressed JSON, which can stay mapped."""

    def __init__(self, columns: Mapping[str, Mapping[str, np.ndarray]]) -> None:
        self._columns = columns
        self._unpacked: dict[int, list[Label]] = {}  # by block

    def __getitem__(self, position: int) -> Label:
        block, within = divmod(position, BLOCK)
        if block not in self._unpacked:
            fields = zip(*(self._values(field, block) for field in FIELDS), strict=True)
            self._unpacked[block] = list(map(restored_label, fields))
        return self._unpacked[block][within]

    def column(self, field: str) -> list[Any]:
        count = len(self._columns[field]["offsets"]) - 1
        return list(chain.from_iterable(self._values(field, block) for block in range(count)))

    def _values(self, field: str, block: int) -> list[Any]:
        column = self._columns[field]
        start, end = np.asarray(column["offsets"])[block : block + 2].tolist()
        return json.loads(zlib.decompress(column["bytes"].data[start:end]).decode())


class LabelList(Sequence[Label]):
    """Each entry is a `Label`, or its position among the `packed` ones."""

    def __init__(self, entries: list[Any], packed: PackedLabels | None = None) -> None:
        self._entries = entries
        self._packed = packed

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, row: Any) -> Any:
        entry = self._entries[row]
        return list(map(self._label, entry)) if isinstance(row, slice) else self._label(entry)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._entries) if self._packed is None else map(self._label, self._entries)

    def __repr__(self) -> str:
        return repr(list(self))

    def column(self, field: str) -> list[Any]:
        """Return one field of every label, which is much faster than making the labels."""
        if self._packed is None:
            return list(map(attrgetter(field), self._entries))
        values = self._packed.column(field)
        return [values[x] if type(x) is int else getattr(x, field) for x in self._entries]

    def spliced(self, edits: Sequence[tuple[slice, list[Label]]]) -> "LabelList":
        return LabelList(spliced(self._entries, edits), self._packed)

    def pack(self) -> dict[str, Any]:
        """Return the columns of a `PackedLabels`."""
        return {field: _packed_column(self.column(field)) for field in FIELDS}

    def _label(self, entry: Any) -> Label:
        return self._packed[entry] if self._packed is not None and type(entry) is int else entry


def spliced(items: list[Any], edits: Sequence[tuple[slice, list[Any]]]) -> list[Any]:
    """Copy `items`, with each of the rising slices replaced by a list."""
    result: list[Any] = []
    copied = 0
    for span, replacement in edits:
        result += items[copied : span.start]
        result += replacement
        copied = span.stop
    result += items[copied:]
    return result


def _packed_column(values: list[Any]) -> dict[str, np.ndarray]:
    # Most lists are empty. As empty texts they are read without the cost of an object each.
    values = [value or "" for value in values]
    parts = [zlib.compress(json.dumps(values[x]).encode(), 3) for x in blocks(len(values), BLOCK)]
    offsets = offsets_of([len(part) for part in parts])
    return {"offsets": offsets, "bytes": np.frombuffer(b"".join(parts), np.uint8)}
