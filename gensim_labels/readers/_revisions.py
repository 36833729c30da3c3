"""Apply PubMed's revisions and deletions: the last word on a PMID holds, across files."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from gensim_labels.corpus import Document
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers import _medline, _pubmed

PARSERS: dict[str, Any] = {"pubmed": _pubmed, "medline": _medline}


@dataclass
class Citations:
    """The citations of one file that no later record revises or deletes."""

    source: Source
    format: str
    count: int  # of records and deletions
    current: bytes  # one bit for each

    def __iter__(self) -> Iterator[Document]:
        parser, seen = PARSERS[self.format], 0
        for at, (pmid, record) in enumerate(parser.events(self.source)):
            if (seen := at + 1) > self.count:
                break
            if record is not None and self.current[at // 8] >> at % 8 & 1:
                yield parser.document(self.source, pmid, record)
        if seen != self.count:
            raise self.source.error("the file has changed; call read_corpus again")


@dataclass
class Index:
    """A file's PMIDs in order, those that it deletes among them."""

    source: Source
    format: str
    pmids: np.ndarray


def index(source: Source, format: str) -> Index:
    pmids = array("q", map(_number, PARSERS[format].pmids(source)))
    return Index(source, format, np.array(pmids, dtype=np.int64))


def settle(files: list[Index]) -> list[Citations]:
    """Mark the last mention of each PMID as the current one."""
    if not files:
        return []
    pmids = np.concatenate([file.pmids for file in files])
    order = np.argsort(pmids, kind="stable")
    pmids.sort()
    current = np.ones(len(pmids), dtype=bool)
    current[order[:-1][pmids[:-1] == pmids[1:]]] = False
    flags = np.split(current, np.cumsum([len(file.pmids) for file in files])[:-1])
    return [
        Citations(file.source, file.format, len(own), np.packbits(own, bitorder="little").tobytes())
        for file, own in zip(files, flags, strict=True)
    ]


def _number(pmid: str) -> int:
    if pmid.isascii() and pmid.isdigit() and len(pmid) < 19 and pmid[0] != "0":
        return int(pmid)
    return -1 - int.from_bytes(blake2b(pmid.encode(), digest_size=7).digest())
