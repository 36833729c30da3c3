"""The training documents' vectors, and which document owns which."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._storage.fields import State
from gensim_labels._utils.files import replacing
from gensim_labels._utils.ragged import blocks
from gensim_labels.aitextml._starts import random_rows
from gensim_labels.errors import examples, warn

_BLOCK = 1 << 15  # rows written at a time


def fingerprint(id: str | None, tokens: Sequence[str]) -> int:
    """Tell a document by its id, or else by its words, so that it finds its vector again."""
    name = f"id {id}" if id else "words " + "\0".join(tokens)
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest)


@dataclass
class DocumentVectors:
    """`dv`, with each row's fingerprint, and whether `label_counts` includes its labels yet."""

    dv: KeyedVectors
    fingerprints: np.ndarray
    counted: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "DocumentVectors":
        return cls(KeyedVectors(size), np.empty(0, np.uint64), np.empty(0, bool))

    def including(
        self, fingerprints: np.ndarray, ids: Sequence[str | None], seed: int, mapfile: Path | None
    ) -> tuple["DocumentVectors", np.ndarray]:
        """Give a store that has a row for each of these documents, and those rows."""
        rows = self._find(fingerprints)
        fresh = np.flatnonzero(rows < 0)
        if not len(fresh):
            return self, rows
        first, size = len(self.fingerprints), self.dv.vector_size
        rows[fresh] = np.arange(first, first + len(fresh))
        keys = self.dv.index_to_key + self._new_keys([ids[position] for position in fresh.tolist()])
        starts = (
            random_rows(block.stop - block.start, size, seed, "documents", first + block.start)
            for block in blocks(len(fresh), _BLOCK)
        )
        vectors = _stack(chain(_parts(self.dv.vectors), starts), (len(keys), size), mapfile)
        grown = DocumentVectors(
            keyed_vectors(keys, vectors),
            np.concatenate([self.fingerprints, fingerprints[fresh]]),
            np.concatenate([self.counted, np.zeros(len(fresh), bool)]),
        )
        return grown, rows

    def _find(self, fingerprints: np.ndarray) -> np.ndarray:
        """Give the n-th copy of a document the n-th row with its fingerprint, or -1."""
        known_order = np.argsort(self.fingerprints, kind="stable")
        order = np.argsort(fingerprints, kind="stable")
        known, wanted = self.fingerprints[known_order], fingerprints[order]
        copy = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
        places = np.searchsorted(known, wanted) + copy
        found = places < np.searchsorted(known, wanted, side="right")
        rows = np.full(len(wanted), -1, dtype=np.int64)
        rows[order[found]] = known_order[places[found]]
        return rows

    def _new_keys(self, ids: Sequence[str | None]) -> list[str]:
        """Key by id, else by row. A key that is taken gets `#row` added."""
        reserved, keys, repeated = set(ids), dict[str, None](), []
        for row, id in enumerate(ids, len(self.fingerprints)):
            key = id or str(row)
            while key in keys or key in self.dv.key_to_index or (key != id and key in reserved):
                key += f"#{row}"
            keys[key] = None
            if id and key != id:
                repeated.append(id)
        if repeated:
            warn(
                f"{len(repeated):,} documents have an id that is taken: {examples(repeated)}. "
                'Each keeps its own vector, under "id#row" in dv.'
            )
        return list(keys)

    def state(self) -> State:
        return {
            "keys": self.dv.index_to_key,
            "vectors": self.dv.vectors,
            "fingerprints": self.fingerprints,
            "counted": self.counted,
        }

    @classmethod
    def from_state(cls, state: State, mapfile: Path | None) -> "DocumentVectors":
        vectors = state["vectors"]
        if mapfile:
            vectors = _stack(_parts(vectors), vectors.shape, mapfile)
        return cls(keyed_vectors(state["keys"], vectors), state["fingerprints"], state["counted"])


def _parts(vectors: np.ndarray) -> Iterator[np.ndarray]:
    return (vectors[block] for block in blocks(len(vectors), _BLOCK))


def _stack(parts: Iterable[np.ndarray], shape: tuple[int, ...], mapfile: Path | None) -> np.ndarray:
    """Join blocks of rows in memory, or in a .npy file that is then mapped."""
    if mapfile is None:
        vectors, filled = np.empty(shape, np.float32), 0
        for part in parts:
            vectors[filled : filled + len(part)] = part
            filled += len(part)
        return vectors
    # Plain writes report a full disk as an error; writes to a map would kill the process.
    with replacing(mapfile) as scratch, scratch.open("wb") as file:
        header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts:
            file.write(part.astype(np.float32, copy=False).data)
    return np.load(mapfile, mmap_mode="r+")
