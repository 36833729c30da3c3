"""The batches of one model: adding one from uploaded files, and finding it again."""

import logging
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gensim_labels._base.output import DistinctIds, with_ids
from gensim_labels._base.prediction import Ranking
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, collected_warnings
from gensim_labels.readers import FILE_FORMATS, corpus_parts, part_format, read_corpus
from gensim_labels.records import record_endings
from gensim_labels.review._batch import UPLOADS, Batch, Upload, certainty
from gensim_labels.tagger import Tagger

logger = logging.getLogger(__name__)

MAX_DOCUMENTS = 10_000
MAX_CHARACTERS = 200_000_000  # a small compressed file may hold any amount
SUGGESTIONS = 10

_ID = re.compile(r"[0-9a-f]{16}")
_UNFINISHED = ".unfinished-"
_ABANDONED_SECONDS = 24 * 3600
_OWNER_ONLY = 0o700
_DOCUMENTS_AT_ONCE, _CHARACTERS_AT_ONCE = 256, 2_000_000
_MOST_NOTES = 20
_NAME_THE_COLUMNS = "Give the columns the headers id, title and text."


class NoSuchBatch(InputError):
    """The batch has been deleted, or never was."""


class Batches:
    """A folder that only its owner can read, with a folder for each batch."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getitem__(self, id: str) -> Batch:
        if not _ID.fullmatch(id) or not (self._folder / id).is_dir():
            raise NoSuchBatch("There is no such batch. It may have been deleted.")
        return Batch(self._folder / id)

    def summaries(self) -> list[dict[str, Any]]:
        """Describe each batch, the newest first. One that is damaged does not hide the others."""
        found = []
        for folder in self._folder.glob("*"):
            if _ID.fullmatch(folder.name):
                try:
                    found.append(Batch(folder).summary())
                except (OSError, InputError) as error:
                    logger.error("%s", error)
                    found.append({"id": folder.name, "created": "", "unreadable": True})
        return sorted(found, key=lambda summary: summary["created"], reverse=True)

    @contextmanager
    def uploading(self) -> Iterator[Path]:
        """Yield a folder for the files of a new batch. It is removed unless `add` takes it."""
        self._folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        self._remove_abandoned()
        unfinished = self._folder / f"{_UNFINISHED}{secrets.token_hex(8)}"
        try:
            unfinished.mkdir(_OWNER_ONLY)
            (unfinished / UPLOADS).mkdir()
            yield unfinished / UPLOADS
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)

    def add(self, files: list[Path], model: Any) -> Batch:
        """Read the files in a folder of `uploading`, and store the model's suggestions."""
        uploads = files[0].parent
        unfinished = Batch(uploads.parent)
        with without_folder(uploads) as notes:
            corpus = read_corpus(files)
            parts = corpus_parts(corpus, taxonomy=model.taxonomy)
            unfinished.fill(_tagged(_documents(parts), model))
            endings = record_endings(corpus)
        upload = Upload(
            files=[file.name for file in files],
            created=datetime.now(UTC).isoformat(),
            notes=notes,
            record_endings=endings,
            are_documents=all(part_format(part) in FILE_FORMATS for part in parts),
        )
        unfinished.set_upload(upload)
        id = unfinished.id.removeprefix(_UNFINISHED)
        return Batch(unfinished.folder.rename(self._folder / id))

    def remove(self, id: str) -> None:
        hidden = self[id].folder.rename(self._folder / f"{_UNFINISHED}{id}")
        shutil.rmtree(hidden)

    def _remove_abandoned(self) -> None:
        """Remove what a killed process has left."""
        for folder in self._folder.glob(f"{_UNFINISHED}*"):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def without_folder(folder: Path) -> Iterator[list[str]]:
    """Let errors name an uploaded file as its sender knows it, and collect warnings that do."""
    prefix = f"{folder}{os.sep}"
    notes: list[str] = []
    try:
        with collected_warnings() as messages:
            yield notes
    except InputError as error:
        message = _without_advice(str(error), error.option).replace(prefix, "")
        advice = f" {_NAME_THE_COLUMNS}" if error.option == "columns" else ""
        raise InputError(message + advice) from None
    reworded = (_without_advice(x, x.warning.option).replace(prefix, "") for x in messages)
    distinct = list(dict.fromkeys(reworded))
    notes += distinct[:_MOST_NOTES]
    if len(distinct) > _MOST_NOTES:
        notes.append(f"There were {len(distinct) - _MOST_NOTES:,} more warnings.")


def _without_advice(message: str, option: str | None) -> str:
    """Leave out the sentences on a keyword argument, which nobody can pass in the page."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join([first, *(x for x in others if not option or f"{option}=" not in x)])


def _documents(parts: list[Any]) -> Iterator[Document]:
    ids = DistinctIds()
    count = characters = 0
    for part in parts:
        for id, document in with_ids(part):
            count += 1
            characters += len(document.full_text)
            if count > MAX_DOCUMENTS or characters > MAX_CHARACTERS:
                raise InputError(
                    f"A batch has at most {MAX_DOCUMENTS:,} documents and {MAX_CHARACTERS:,} "
                    "characters. Divide the file."
                )
            yield replace(document, id=ids.add(id))
    if not count:
        raise InputError("The upload holds no documents")


def _tagged(documents: Iterator[Document], model: Any) -> Iterator[tuple[Document, Ranking, float]]:
    for group in _groups(documents):
        for document, ranking in zip(group, model.predict(group, topn=SUGGESTIONS), strict=True):
            yield document, ranking, certainty(ranking, are_probabilities=isinstance(model, Tagger))


def _groups(documents: Iterator[Document]) -> Iterator[list[Document]]:
    group, characters = [], 0
    for document in documents:
        group.append(document)
        characters += len(document.text)
        if len(group) == _DOCUMENTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield group
            group, characters = [], 0
    if group:
        yield group
