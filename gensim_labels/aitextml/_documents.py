"""The training documents' vectors, and which document owns which."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from gensim_labels._utils.files import replacing
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.seeds import random_vectors
from gensim_labels.errors import examples, warn

_BLOCK = 1 << 15  # rows written at a time


def fingerprint(id: str | None, tokens: Sequence[str]) -> int:
    """Identify a document by its id, or else by its words, so that it finds its vector again."""
    name = f"id {id}" if id else "words " + "\0".join(tokens)
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest)


@dataclass(frozen=True)
class DocumentIndex:
    """Each row of `dv`: its key, its fingerprint, and whether `label_counts` includes it yet."""

    keys: list[str]
    fingerprints: np.ndarray
    counted: np.ndarray

    @classmethod
    def empty(cls) -> "DocumentIndex":
        return cls([], np.empty(0, np.uint64), np.empty(0, bool))

    def __len__(self) -> int:
        return len(self.keys)

    def including(
        self, fingerprints: np.ndarray, ids: Sequence[str | None]
    ) -> tuple["DocumentIndex", np.ndarray]:
        """Return an index that has a row for each of these documents, and those rows."""
        rows = self._find(fingerprints)
        new = np.flatnonzero(rows < 0)
        if not len(new):
            return self, rows
        rows[new] = len(self) + np.arange(len(new))
        grown = DocumentIndex(
            keys=self.keys + self._new_keys([ids[position] for position in new.tolist()]),
            fingerprints=np.concatenate([self.fingerprints, fingerprints[new]]),
            counted=np.pad(self.counted, (0, len(new))),
        )
        return grown, rows

    def counting(self, rows: np.ndarray) -> "DocumentIndex":
        """Return an index in which these rows are counted too."""
        counted = np.array(self.counted)
        counted[rows] = True
        return DocumentIndex(self.keys, self.fingerprints, counted)

    def were_counted(self, fingerprints: np.ndarray) -> np.ndarray:
        """Mark those of `fingerprints` whose documents have been trained on."""
        rows = self._find(fingerprints)
        return np.append(self.counted, False)[rows]  # row -1 takes the False

    def _find(self, fingerprints: np.ndarray) -> np.ndarray:
        """Return each document's row, or -1. The n-th copy of a document gets the n-th such row."""
        known_order = np.argsort(self.fingerprints, kind="stable")
        order = np.argsort(fingerprints, kind="stable")
        known, wanted = self.fingerprints[known_order], fingerprints[order]
        earlier_copies = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
        places = np.searchsorted(known, wanted) + earlier_copies
        found = places < np.searchsorted(known, wanted, side="right")
        rows = np.full(len(wanted), -1, dtype=np.int64)
        rows[order[found]] = known_order[places[found]]
        return rows

    def _new_keys(self, ids: Sequence[str | None]) -> list[str]:
        """Key by id, else by row. A key that is taken gets `#row` added."""
        reserved, taken = set(ids), set(self.keys)
        keys, repeated = [], []
        for row, id in enumerate(ids, len(self)):
            key = id or str(row)
            while key in taken or (key != id and key in reserved):
                key += f"#{row}"
            keys.append(key)
            taken.add(key)
            if id and key != id:
                repeated.append(id)
        if repeated:
            warn(
                f"{len(repeated):,} documents have an id that is taken: {examples(repeated)}. "
                'Each keeps its own vector, under "id#row" in dv.'
            )
        return keys


def extended(vectors: np.ndarray, count: int, seed: int, mapfile: Path | None) -> np.ndarray:
    """Copy `vectors` (documents, size), and add random rows up to `count`.

    The result is in memory, or in the .npy file `mapfile`, which is then mapped.
    """
    known, size = vectors.shape
    old = (vectors[block] for block in blocks(known, _BLOCK))
    new = (
        random_vectors(block.stop - block.start, size, seed, "documents", known + block.start)
        for block in blocks(count - known, _BLOCK)
    )
    if mapfile is not None:
        return _mapped(chain(old, new), (count, size), mapfile)
    return _joined(chain(old, new), (count, size))


def _joined(parts: Iterator[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """Unlike `np.concatenate`, this holds one part at a time."""
    vectors, filled = np.empty(shape, np.float32), 0
    for part in parts:
        vectors[filled : filled + len(part)] = part
        filled += len(part)
    return vectors


def _mapped(parts: Iterable[np.ndarray], shape: tuple[int, int], mapfile: Path) -> np.ndarray:
    # Plain writes report a full disk as an error; writes to a map would kill the process.
    with replacing(mapfile) as scratch, scratch.open("wb") as file:
        header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts:
            file.write(part.astype(np.float32, copy=False).data)
    return np.load(mapfile, mmap_mode="r+")
