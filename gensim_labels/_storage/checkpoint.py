"""Save training after each epoch, so that the same call resumes it after a kill."""

import logging
from pathlib import Path

from gensim_labels._storage.fields import State
from gensim_labels._storage.file import read_file, write_file
from gensim_labels._storage.migrations import FORMAT_VERSION
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.errors import InputError

logger = logging.getLogger(__name__)

_KIND = "Checkpoint"


class Checkpoint:
    """A run's progress on disk.

    `run` holds whatever decides the result, such as the options and the corpus's digest. The file
    outlives the run, so that a kill before the model is saved loses nothing either.
    """

    def __init__(self, path: Path, *run: object) -> None:
        self._path = path
        self._run = stable_seed(*run)

    def restore(self) -> tuple[int, State | None]:
        """Return the number of finished epochs and the state after them."""
        if not self._path.exists():
            return 0, None
        file = read_file(self._path)
        if file.kind == _KIND and file.version != FORMAT_VERSION:
            raise InputError(
                f"{self._path} is a checkpoint of an earlier gensim_labels. Finish the run with "
                "that release, or delete the file to start again."
            )
        if file.kind != _KIND or file.state.get("run") != self._run:
            raise InputError(
                f"{self._path} is not a checkpoint of this run: the corpus, the model or an "
                "option differs. Delete it, or choose another path."
            )
        logger.info("resuming from %s after epoch %i", self._path, file.state["epochs"])
        return file.state["epochs"], file.state["state"]

    def save(self, epochs: int, state: State) -> None:
        write_file(self._path, _KIND, {"run": self._run, "epochs": epochs, "state": state})
