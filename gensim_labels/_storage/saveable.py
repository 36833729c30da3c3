"""Save, load and pickle an object through one versioned state."""

from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from gensim_labels._storage import migrations
from gensim_labels._storage.fields import State, from_state, put_array, split_arrays, to_state
from gensim_labels._storage.file import PathOrFile, SavedFile, read_file, write_file
from gensim_labels._utils.snapshots import Shared, reads
from gensim_labels.errors import InputError, ModelFileError

# As `encoder`, for a caller that only looks into a model and gives it no text.
UNOPENED = object()


class Saveable(Shared):
    """A subclass names a dataclass, `_state_class`, and converts itself to and from it."""

    _kind: ClassVar[str]
    _state_class: ClassVar[type] = dict
    _read_only = False

    def _get_state(self) -> Any:
        raise NotImplementedError

    def _set_state(self, state: Any) -> None:
        """Fill an object that `__init__` has not seen. Arrays may be mapped and read-only."""
        raise NotImplementedError

    @reads
    def save(
        self,
        path: PathOrFile,
        separately: list[str] | None = None,
        sep_limit: int | None = None,
        *,
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file. If that fails, a file already at `path` stays whole.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
            A suffix such as .gz or .bz2 compresses the file.
        separately, sep_limit, pickle_protocol : optional
            Accepted as in gensim, without effect: every array can be mapped from the one file.
        """
        write_file(path, self._kind, self._dump())

    @classmethod
    def load(cls, path: PathOrFile, mmap: str | None = None) -> Self:
        """Open a saved file. It holds no pickle, so loading runs no code from it.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.
        """
        return restore(cls, read_file(path, mmap), mmap)

    @reads
    def __getstate__(self) -> State:
        return {"format": migrations.FORMAT_VERSION, "state": self._dump()}

    def __setstate__(self, pickled: State) -> None:
        migrations.check_version("The pickle", pickled["format"])
        state, arrays = split_arrays(pickled["state"])
        for place, array in arrays:  # those of a mapped model come back read-only
            put_array(state, place, np.require(array, requirements=["W", "A", "E"]))
        self._fill(state, pickled["format"])
        self._attach(pickled.get("encoder"))

    def _attach(self, encoder: Any) -> None:
        """Open the pretrained encoder, which no file holds. `encoder` is the caller's, or None."""
        if encoder is not None:
            raise InputError(f"This {self._kind} was made without an encoder, so it takes none")

    def _dump(self) -> State:
        return to_state(self._get_state())

    def _fill(self, state: State, version: int) -> None:
        current = migrations.migrate(self._kind, state, version)
        self._set_state(from_state(self._state_class, current))

    def _require_writable(self) -> None:
        if self._read_only:
            raise InputError(
                'This model was loaded with mmap="r" and is read-only. '
                'To train it, load it without mmap or with mmap="c".'
            )


Loaded = TypeVar("Loaded", bound=Saveable)


def restore(cls: type[Loaded], file: SavedFile, mmap: str | None, encoder: Any = None) -> Loaded:
    """Make an object of a file that has been read."""
    if file.kind != cls._kind:
        raise ModelFileError(
            f"{file.name} holds a {file.kind}, not a {cls._kind}; use {file.kind}.load"
        )
    loaded = cls.__new__(cls)
    try:
        loaded._fill(file.state, file.version)
    except ModelFileError:
        raise
    except (KeyError, IndexError, TypeError, AttributeError, InputError) as error:
        raise ModelFileError(f"{file.name} is not a complete {file.kind}: {error!r}") from error
    if encoder is not UNOPENED:
        loaded._attach(encoder)
    loaded._read_only = mmap == "r"
    return loaded
