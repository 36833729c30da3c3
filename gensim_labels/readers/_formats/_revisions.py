"""Records that a later one revises or deletes, in the same file or in another."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import TypeVar

import numpy as np

from gensim_labels.readers._open import Source

Event = TypeVar("Event")
NO_KEY = 0  # of a record without an id, which nothing can revise


class Revisable:
    """A file of events, each of which is a record or a deletion.

    A first pass notes each event's key. `settle` then marks the records that are `current`, with a
    bit for each event, and frees the keys.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.keys, self.deleted = array("q"), bytearray()
        self.times = array("q")  # of each change, if the format states it; 0 where it is missing
        self.count, self.current = 0, b""

    def note(self, key: int, is_deletion: bool) -> None:
        self.keys.append(key)
        self.deleted.append(is_deletion)
        self.count += 1

    def is_current(self, at: int) -> bool:
        return at < self.count and bool(self.current[at // 8] >> at % 8 & 1)

    def current_among(self, events: Iterable[Event]) -> Iterator[Event]:
        """Filter a later pass over the same events."""
        at = -1
        for at, event in enumerate(events):
            if self.is_current(at):
                yield event
        if at + 1 != self.count:
            raise self.source.error("the file has changed; read it again")


def hashed(id: str, size: int = 8) -> int:
    """Return a key of `size` bytes that is the same in every process."""
    return int.from_bytes(blake2b(id.encode(), digest_size=size).digest(), signed=size == 8)


def settle(files: Sequence[Revisable], versions: int = 1) -> None:
    """Mark the current records. The last event of each key holds.

    Keys with the same `key // versions` are versions of one record, and the highest left is read.
    """
    keys = np.frombuffer(b"".join(file.keys for file in files), dtype=np.int64)
    times = np.frombuffer(b"".join(file.times for file in files), dtype=np.int64)
    deleted = np.frombuffer(b"".join(file.deleted for file in files), dtype=bool)
    order = _by_key_and_time(keys, times) if len(times) else np.argsort(keys, kind="stable")
    order = order[_ends_of_runs(keys[order]) & ~deleted[order]]
    current = (keys == NO_KEY) & ~deleted
    current[order[_ends_of_runs(keys[order] // versions)]] = True
    for file in files:
        own, current = np.split(current, [file.count])
        file.current = np.packbits(own, bitorder="little").tobytes()
        del file.keys, file.times, file.deleted


def _by_key_and_time(keys: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Where one of a key's events has no time, the order of reading decides for all of them."""
    is_undated = np.isin(keys, keys[times == 0])
    return np.lexsort((np.where(is_undated, 0, times), keys))


def _ends_of_runs(values: np.ndarray) -> np.ndarray:
    return np.append(values[:-1] != values[1:], True)[: len(values)]
