"""Apply PubMed's revisions and deletions across files, and keep each PMID's newest version."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _medline, _pubmed
from gensim_labels.readers._open import Source

PARSERS: dict[str, Any] = {"pubmed": _pubmed, "medline": _medline}
_VERSIONS = 1000


@dataclass
class Index:
    """A file's records and deletions in order. A key is PMID * _VERSIONS + version."""

    source: Source
    format: str
    keys: np.ndarray
    deleted: np.ndarray


@dataclass
class Citations:
    """The citations of one file that no other record supersedes or deletes."""

    source: Source
    format: str
    count: int  # of records and deletions
    current: bytes  # one bit for each

    def __iter__(self) -> Iterator[Document]:
        parser, seen = PARSERS[self.format], 0
        for at, (pmid, _, record) in enumerate(parser.events(self.source)):
            if (seen := at + 1) > self.count:
                break
            if record is not None and self.current[at // 8] >> at % 8 & 1:
                yield parser.document(self.source, pmid, record)
        if seen != self.count:
            raise self.source.error("the file has changed; call read_corpus again")


def index(source: Source, format: str) -> Index:
    keys, deleted = array("q"), bytearray()
    for pmid, version, record in PARSERS[format].events(source, quick=True):
        keys.append(_number(pmid) * _VERSIONS + version)
        deleted.append(record is None)
    return Index(source, format, np.array(keys, dtype=np.int64), np.array(deleted, dtype=bool))


def settle(plans: list[Any]) -> list[Any]:
    """Replace each `Index` by its `Citations`. The last mention of a version holds."""
    files = [plan for plan in plans if isinstance(plan, Index)]
    if not files:
        return plans
    keys = np.concatenate([file.keys for file in files])
    deleted = np.concatenate([file.deleted for file in files])
    order = np.argsort(keys, kind="stable")
    order = order[_ends_of_runs(keys[order]) & ~deleted[order]]
    current = np.zeros(len(keys), dtype=bool)
    current[order[_ends_of_runs(keys[order] // _VERSIONS)]] = True
    flags = np.split(current, np.cumsum([len(file.keys) for file in files])[:-1])
    settled = (
        Citations(file.source, file.format, len(own), np.packbits(own, bitorder="little").tobytes())
        for file, own in zip(files, flags, strict=True)
    )
    return [next(settled) if isinstance(plan, Index) else plan for plan in plans]


def _ends_of_runs(values: np.ndarray) -> np.ndarray:
    return np.append(values[:-1] != values[1:], True)[: len(values)]


def _number(pmid: str) -> int:
    if pmid.isascii() and pmid.isdigit() and len(pmid) < 16 and pmid[0] != "0":
        return int(pmid)
    return -1 - int.from_bytes(blake2b(pmid.encode(), digest_size=6).digest())
