"""Save training after each epoch, so that the same call resumes it after a kill."""

import logging

from gensim_labels._storage.file import State, read_file, read_kind, write_file
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels._utils.threads import stable_seed
from gensim_labels.errors import InputError

logger = logging.getLogger(__name__)

_KIND = "Checkpoint"


class Checkpoint:
    """A run's progress on disk.

    `run` holds whatever decides the result, such as the options and the corpus's digest. The file
    outlives the run, so that a kill before the model is saved loses nothing either.
    """

    def __init__(self, path: PathLike, *run: object) -> None:
        self._path = as_path(path)
        self._run = stable_seed(*run)
        if not self._path.parent.is_dir():
            raise InputError(f"The checkpoint's folder {self._path.parent} does not exist")

    def restore(self) -> tuple[int, State | None]:
        """Give the number of finished epochs and the state after them."""
        if not self._path.exists():
            return 0, None
        saved = read_file(self._path)[1] if read_kind(self._path) == _KIND else {}
        if saved.get("run") != self._run:
            raise InputError(
                f"{self._path} is not a checkpoint of this run: the corpus, the model or an "
                "option differs. Delete it, or choose another path."
            )
        logger.info("resuming from %s after epoch %i", self._path, saved["epochs"])
        return saved["epochs"], saved["state"]

    def save(self, epochs: int, state: State) -> None:
        write_file(self._path, _KIND, {"run": self._run, "epochs": epochs, "state": state})
