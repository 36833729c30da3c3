"""Find the record that a document belongs to, by its id or by its file's name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from gensim_labels._base.output import DistinctIds, id_prefix, opening, visible_id
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import FILE_FORMATS, document_files, marc_records, part_format
from gensim_labels.records._subjects import Subject, as_subjects

_DOCUMENT_ENDING = re.compile(r"(?i)\.(txt|md|pdf|docx|x?html?|epub)$")


class _Record(NamedTuple):
    labels: tuple[str, ...]
    opening: int | None  # a hash of its text, if only its place in the file names it


class RecordIndex:
    """The records of a corpus's parts, under the ids that `predict` gives them."""

    def __init__(self, parts: Iterable[Any]) -> None:
        self._records: list[_Record] = []
        self._by_id: dict[str, int] = {}
        self._by_file: dict[str, set[int]] = defaultdict(set)
        ids = DistinctIds()
        for part in parts:
            for number, (document, links) in enumerate(_with_links(part), 1):
                id = ids.add(document.id or f"{id_prefix(part)}{number}")
                self._add(id, document, links, is_positional=id != visible_id(document.id or ""))

    def __len__(self) -> int:
        return len(self._records)

    def labels(self, id: str) -> tuple[str, ...] | None:
        """Return the labels of a document's record, or None if it has no record."""
        position = self._find(id)
        return None if position is None else self._records[position].labels

    def in_order(self, subjects: Mapping[Any, Any]) -> Iterator[list[Subject]]:
        found = self.by_position(subjects)
        return (found.get(position, []) for position in range(len(self)))

    def by_position(self, subjects: Mapping[Any, Any]) -> dict[int, list[Subject]]:
        """Give records the subjects of documents, which go by id or as Documents with an id."""
        found: dict[int, list[Subject]] = defaultdict(list)
        homeless = []
        folders: dict[tuple[int, str], str] = {}  # of the files that found a record by their name
        for key, items in subjects.items():
            id = str(key.id if isinstance(key, Document) else key)
            position = self._find(id)
            if position is None:
                homeless.append(id)
                continue
            folder, _, name = id.rpartition("/")
            if folders.setdefault((position, name), folder) != folder:
                raise InputError(
                    f"Several folders have a file {name!r}, and it is not clear which belongs to "
                    "the record of that name. Name each file after its record's id."
                )
            if isinstance(key, Document):
                self._check_is_same(position, key)
            found[position] += as_subjects(items)
        if homeless and not found:
            raise InputError(f"Nothing was written. {self.about_homeless(homeless)}")
        if homeless:
            warn(f"Some subjects were not written. {self.about_homeless(homeless)}")
        return found

    def _add(self, id: str, document: Document, links: list[str], is_positional: bool) -> None:
        position = len(self._records)
        text = hash(opening(document)) if is_positional and document.full_text else None
        self._records.append(_Record(document.labels, text))
        self._by_id[id] = position
        if _DOCUMENT_ENDING.search(id):
            links = [*links, id]
        for link in links:
            self._by_file[_file_stem(link)].add(position)

    def _find(self, id: str) -> int | None:
        id = visible_id(id)
        if id in self._by_id:
            return self._by_id[id]
        if "://" in id:  # its last step is no file's name
            return None
        stem = _DOCUMENT_ENDING.sub("", id.rpartition("/")[2])
        if stem in self._by_id:
            return self._by_id[stem]
        positions = self._by_file.get(stem, set())
        if len(positions) > 1:
            raise InputError(
                f"{len(positions):,} records link to a file named {stem!r}. Name the file after "
                "its record's id."
            )
        return next(iter(positions), None)

    def _check_is_same(self, position: int, document: Document) -> None:
        expected = self._records[position].opening
        if expected is not None and expected != hash(opening(document)):
            raise InputError(
                f"The record {document.id!r} has no id of its own, and its text is not the one "
                "that was reviewed. Use the file as it was then, with its records in that order."
            )

    def about_homeless(self, homeless: list[str]) -> str:
        return (
            f"{len(homeless):,} documents have no record: {examples(homeless, 3)}. The records' "
            f"ids are {examples(self._by_id, 3)}. A document needs its record's id, and a file "
            "must be named after that id or as in the record's field 856."
        )


def _with_links(part: Any) -> Iterator[tuple[Document, list[str]]]:
    format = part_format(part)
    if format in ("marc", "marcxml"):
        return ((x.document, x.links()) for x in marc_records(part) if x.document is not None)
    if format in FILE_FORMATS:  # their names will do, and extracting their text is slow
        return ((Document(id=id), []) for id, _, _ in document_files(part))
    return ((document, []) for document in part)


def _file_stem(link: str) -> str:
    """Return "my thesis" for "https://example.org/1/my%20thesis.pdf?sequence=1"."""
    path = unquote(re.split("[?#]", link)[0]).replace("\\", "/")
    return visible_id(_DOCUMENT_ENDING.sub("", PurePosixPath(path).name))
