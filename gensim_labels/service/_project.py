"""One served model, and the file that holds it."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
from gensim_labels.tagger import Tagger, examples_path

logger = logging.getLogger(__name__)

MAX_WAITING_TO_LEARN = 16


FileState = tuple[tuple[int, int, int] | None, ...]  # of the model's file and of its examples


class Project:
    """A model that follows its file.

    `model` is replaced, never changed, so a request that holds it sees one state throughout.
    """

    model: Any
    _loaded_state: FileState

    def __init__(self, path: Path, workers: int, encoder: Any = None) -> None:
        is_compressed = path.suffix in get_supported_extensions()
        self.id = Path(path.stem).stem if is_compressed else path.stem
        self._path = path
        self._workers = workers
        self._encoder = encoder
        self._learner = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-learn")
        self._waiting_to_learn = 0
        self._loader = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-load")
        self._replacing_model = threading.Lock()
        self._unreadable_state: FileState | None = None
        self._is_saving = False
        self._load()

    def describe(self) -> dict[str, Any]:
        model, languages = self.model, self._languages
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
            "modification_time": self._modified.isoformat(),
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

    async def refresh(self) -> bool:
        """Load the file again if another program has changed it. Tell whether `model` is current.

        If the file cannot be read, the model stays as it was.
        """
        state = self._file_state()
        if self._is_saving or state == self._loaded_state:
            return True
        if state == self._unreadable_state:
            return False
        try:
            await asyncio.get_running_loop().run_in_executor(self._loader, self._load_if_changed)
        except (OSError, InputError, ImportError) as error:
            self._unreadable_state = state
            logger.error("%s could not be loaded again: %s", self.id, error)
            return False
        return True

    def _learn(self, documents: list[Document]) -> None:
        with locked(self._path), collected_warnings() as messages:
            self._require_own_examples()
            self._load_if_changed()  # or another writer's work would be lost
            model = snapshot(self.model)
            _train(model, documents)
            model.predict(documents[:1])  # fills the caches
            self._save(model)
        for message in messages:
            logger.warning("%s: %s", self.id, message)

    def _require_own_examples(self) -> None:
        """Saving would part the model from examples that only their owner can read."""
        with suppress(FileNotFoundError):
            examples_path(self._path).open("rb").close()

    def _save(self, model: Any) -> None:
        with self._replacing_model:
            self._is_saving = True  # so that suggestions do not wait for a change of our own
            try:
                model.save(self._path)
                self._adopt(model, self._file_state())
            finally:
                self._is_saving = False

    def _load_if_changed(self) -> None:
        with self._replacing_model:
            if self._file_state() != self._loaded_state:
                self._load()

    def _load(self) -> None:
        state = self._file_state()  # first, so that a change during the load shows afterwards
        model = require_predictor(gensim_labels.load(self._path, encoder=self._encoder))
        model.workers = self._workers
        model.progress = False
        with collected_warnings():
            model.predict(["Fill the caches before the first request."])
        self._adopt(model, state)

    def _adopt(self, model: Any, state: FileState) -> None:
        self._modified = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        self._languages = model_languages(model)
        self.model = model
        self._loaded_state = state

    def _file_state(self) -> FileState:
        return _version_of(self._path), _version_of(examples_path(self._path))


def _version_of(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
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
    unknown = [label for label in labels if resolver.id_of(label) is None]
    if unknown:
        raise InputError(f"The vocabulary lacks {examples(unknown)}; nothing was learned")
