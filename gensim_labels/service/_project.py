"""One served model, and the file that holds it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fastapi import Request
from smart_open.compression import get_supported_extensions

import gensim_labels
from gensim_labels._base.display import Names, model_languages, names_in, text_language
from gensim_labels._base.model import label_resolver
from gensim_labels._base.output import require_predictor
from gensim_labels._base.prediction import LabelPredictor, document_count
from gensim_labels._base.queries import label_vectors
from gensim_labels._page.exploration import Exploration
from gensim_labels._utils.files import locked
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, ModelFileError, collected_warnings, examples
from gensim_labels.review import Batches, Decisions, as_reviewed, learn_decisions
from gensim_labels.service._problems import Problem
from gensim_labels.tagger import Tagger, examples_path

logger = logging.getLogger(__name__)

MAX_WAITING_TO_LEARN = 16


Result = TypeVar("Result")
FileState = tuple[tuple[int, int, int] | None, ...]  # of the model's file and of its examples


class Project:
    """A model that follows its file.

    `model` is replaced, never changed, so a request that holds it sees one state throughout.
    """

    model: Any
    exploration: Exploration
    _loaded_state: FileState

    def __init__(
        self, path: Path, workers: int, encoder: Any = None, reviews: Path | None = None
    ) -> None:
        is_compressed = path.suffix in get_supported_extensions()
        self.id = Path(path.stem).stem if is_compressed else path.stem
        self.batches = Batches(reviews / self.id if reviews else reviews_path(path))
        self.loads = 0
        self._path = path
        self._workers = workers
        self._encoder = encoder
        self._learner = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-learn")
        self.waiting_to_learn = 0
        self._loader = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-load")
        self._replacing_model = threading.Lock()
        self._unreadable_state: FileState | None = None
        self._is_saving = False
        self._load()

    @property
    def is_stale(self) -> bool:
        """Whether the file is as it was when it could not be read."""
        return self._file_state() == self._unreadable_state

    def describe(self) -> dict[str, Any]:
        model, languages = self.model, self.languages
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
            "modification_time": self.modified.isoformat(),
        }

    def names(self, model: Any, language: str) -> Names:
        return names_in(model.taxonomy, self.languages, language)

    def health(self) -> dict[str, Any]:
        model = self.model
        documents = document_count(model) if tags_text(model) else model.corpus_count
        return {"documents": documents, "learning": self.waiting_to_learn}

    async def learn(self, documents: list[Document]) -> None:
        await self._change(partial(_train, documents))

    async def learn_decisions(self, decisions: list[Decisions]) -> int:
        """Return how many documents were learned, which are those that have words."""
        return await self._change(partial(_teach, decisions))

    async def _change(self, train: Callable[[Any], Result]) -> Result:
        """Return once the file holds what was learned. A failure leaves model and file alone."""
        if self.waiting_to_learn >= MAX_WAITING_TO_LEARN:
            raise Problem(503, f"{MAX_WAITING_TO_LEARN} requests are waiting to be learned")
        self.waiting_to_learn += 1
        try:
            return await asyncio.wrap_future(self._learner.submit(self._learn, train))
        except (OSError, ModelFileError) as error:
            logger.error("%s could not learn: %s", self.id, error)
            raise Problem(503, "The model's file cannot be updated; nothing was learned") from error
        finally:
            self.waiting_to_learn -= 1

    async def refresh(self) -> bool:
        """Load the file again if another program has changed it. Tell whether `model` is current.

        If the file cannot be read, the model stays as it was.
        """
        state = self._file_state()
        if self._is_saving or state == self._loaded_state:
            return True
        if state == self._unreadable_state:
            return False
        return await asyncio.get_running_loop().run_in_executor(self._loader, self._try_to_load)

    def reload_soon(self) -> None:
        """Load the file in the background, whatever its state. Requests do not wait for that."""
        self._loader.submit(self._try_to_load, force=True)

    def _try_to_load(self, force: bool = False) -> bool:
        with self._replacing_model:
            state = self._file_state()
            if not force and state in (self._loaded_state, self._unreadable_state):
                return state == self._loaded_state  # an earlier request has seen to it
            try:
                self._load()
            except Exception as error:  # whatever is wrong with the file, the old model serves
                self._unreadable_state = state
                logger.error("%s could not be loaded again: %s", self.id, error)
                return False
        logger.info("%s was loaded again", self.id)
        return True

    def _learn(self, train: Callable[[Any], Result]) -> Result:
        with locked(self._path), collected_warnings() as messages:
            self._require_own_examples()
            self._load_if_changed()  # or another writer's work would be lost
            model = snapshot(self.model)
            require_predictor(model)
            result = train(model)
            _fill_caches(model)
            self._save(model)
        for message in messages:
            logger.warning("%s: %s", self.id, message)
        return result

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
        self._examples_path = examples_path(self._path)  # following links is slow for each request
        state = self._file_state()  # first, so that a change during the load shows afterwards
        model: Any = gensim_labels.load(self._path, encoder=self._encoder)
        model.workers = self._workers
        model.progress = False
        _fill_caches(model)
        self._adopt(model, state)
        self.loads += 1

    def _adopt(self, model: Any, state: FileState) -> None:
        self.modified = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        self.languages = model_languages(model)
        self.exploration = Exploration(model, getattr(self, "exploration", None))
        self.model = model
        self._unreadable_state = None
        self._loaded_state = state

    def _file_state(self) -> FileState:
        return _version_of(self._path), _version_of(self._examples_path)


def reviews_path(model_path: Path) -> Path:
    return model_path.with_name(f"{model_path.name}.reviews")


def tags_text(model: Any) -> bool:
    return isinstance(model, LabelPredictor)


def _fill_caches(model: Any) -> None:
    """Spare the first request this work, and fail here if the model cannot answer."""
    if tags_text(model):
        with collected_warnings():
            model.predict(["Fill the caches before the first request."])
    else:
        label_vectors(model)


def _version_of(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _teach(decisions: list[Decisions], model: Any) -> int:
    _refuse_unknown_labels(model, [one.document for one in decisions])
    learn_decisions(model, decisions)
    learned = len(decisions) - model.corpus_report.without_text
    if not learned:
        raise InputError("A text without words teaches nothing")
    return learned


def _train(documents: list[Document], model: Any) -> None:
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


async def requested_project(request: Request) -> Project:
    """Return the project in a request's path, with the model that its file now holds."""
    id = request.path_params["project_id"]
    if id not in request.app.state.projects:
        raise Problem(404, f"There is no project {id!r}", title="Project not found")
    project = request.app.state.projects[id]
    await project.refresh()
    return project


async def all_projects(request: Request) -> list[Project]:
    served = list(request.app.state.projects.values())
    for project in served:
        await project.refresh()
    return served
