"""One served model, and the file that holds it."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from smart_open.compression import get_supported_extensions

import gensim_labels
from gensim_labels._base.display import Names, model_languages, names_in, text_language
from gensim_labels._base.model import label_resolver
from gensim_labels._base.output import require_predictor
from gensim_labels._base.prediction import document_count
from gensim_labels._utils.files import locked
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, ModelFileError, collected_warnings, examples
from gensim_labels.review import as_reviewed
from gensim_labels.service._problems import Problem
from gensim_labels.tagger import Tagger

logger = logging.getLogger(__name__)

MAX_WAITING_TO_LEARN = 16


class Project:
    """`model` is replaced, never changed, so a request that holds it sees one state throughout."""

    model: Any
    _file_state: tuple[int, int, int]

    def __init__(self, path: Path, workers: int, encoder: Any = None) -> None:
        compressed = path.suffix in get_supported_extensions()
        self.id = Path(path.stem).stem if compressed else path.stem
        self._path, self._workers, self._encoder = path, workers, encoder
        self._learner = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-learn")
        self._waiting_to_learn = 0
        self._load()

    def describe(self) -> dict[str, Any]:
        model, languages = self.model, self._languages
        modified = datetime.fromtimestamp(self._file_state[0] / 1e9, UTC)
        return {
            "project_id": self.id,
            "name": self.id,
            "language": text_language(model) or languages[0],
            "backend": {"backend_id": type(model).__name__.lower()},
            "vocab": {
                "vocab_id": self.id,
                "languages": sorted(languages),
                "size": len(model.taxonomy),
                "loaded": True,
            },
            "vocab_language": languages[0],
            "is_trained": True,
            "modification_time": modified.isoformat(),
        }

    def names(self, model: Any, language: str) -> Names:
        return names_in(model.taxonomy, self._languages, language)

    def health(self) -> dict[str, Any]:
        return {"documents": document_count(self.model), "learning": self._waiting_to_learn}

    async def learn(self, documents: list[Document]) -> None:
        """Return once the file holds what was learned. A failure leaves model and file alone."""
        if self._waiting_to_learn >= MAX_WAITING_TO_LEARN:
            raise Problem(503, f"{MAX_WAITING_TO_LEARN} requests are waiting to be learned")
        self._waiting_to_learn += 1
        try:
            await asyncio.get_running_loop().run_in_executor(self._learner, self._learn, documents)
        except (OSError, ModelFileError) as error:
            logger.error("%s could not learn: %s", self.id, error)
            raise Problem(503, "The model's file cannot be updated; nothing was learned") from error
        finally:
            self._waiting_to_learn -= 1

    async def refresh(self) -> None:
        """Load the file again if another program has changed it."""
        if self._is_stale():
            try:
                await asyncio.get_running_loop().run_in_executor(self._learner, self._load_if_stale)
            except (OSError, InputError) as error:
                logger.error("%s could not be loaded again: %s", self.id, error)
                raise Problem(503, "The model's file has changed, and cannot be read") from error

    def _learn(self, documents: list[Document]) -> None:
        with locked(self._path), collected_warnings() as messages:
            self._load_if_stale()  # or the other writer's work would be lost
            model = snapshot(self.model)
            _train(model, documents)
            model.predict(documents[:1])  # fills the caches
            model.save(self._path)
            self.model, self._file_state = model, self._state_of_file()
        for message in messages:
            logger.warning("%s: %s", self.id, message)

    def _is_stale(self) -> bool:
        try:
            return self._state_of_file() != self._file_state
        except OSError:
            return True

    def _load_if_stale(self) -> None:
        if self._is_stale():
            self._load()

    def _load(self) -> None:
        state = self._state_of_file()
        model = require_predictor(gensim_labels.load(self._path, encoder=self._encoder))
        model.workers, model.progress = self._workers, False
        with collected_warnings():
            model.predict(["Fill the caches before the first request."])
        self._languages = model_languages(model)
        self.model, self._file_state = model, state

    def _state_of_file(self) -> tuple[int, int, int]:
        status = self._path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino


def _train(model: Any, documents: list[Document]) -> None:
    _refuse_unknown_labels(model, documents)
    if isinstance(model, Tagger):
        model.train([as_reviewed(model, x) for x in documents], unlabelled="negative")
    else:
        model.train(documents)
    wordless = model.corpus_report.without_text
    if wordless:
        raise InputError(f"{wordless} of the documents have no words; nothing was learned")


def _refuse_unknown_labels(model: Any, documents: list[Document]) -> None:
    """Without them, a document would teach that its other labels are all there is to it."""
    resolver = label_resolver(model)
    labels = dict.fromkeys(label for document in documents for label in document.labels)
    if unknown := [label for label in labels if resolver.id_of(label) is None]:
        raise InputError(f"The vocabulary lacks {examples(unknown)}; nothing was learned")
