"""Save, load and pickle an object through one versioned state."""

from collections.abc import Collection
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from gensim_labels._storage import migrations
from gensim_labels._storage.attributes import (
    OpenToAttributes,
    attributes_from_state,
    attributes_to_state,
)
from gensim_labels._storage.examples import read_model, write_model
from gensim_labels._storage.fields import State, from_state, put_array, split_arrays, to_state
from gensim_labels._storage.file import PathOrFile, SavedFile
from gensim_labels._utils.snapshots import reads
from gensim_labels.errors import InputError, ModelFileError, examples, warn

# As `encoder`, for a caller that only looks into a model and gives it no text.
UNOPENED = object()
_NEVER_SAVED = {"cum_table"}  # gensim's cache, which its users list in `ignore`


class Saveable(OpenToAttributes):
    """A subclass names a dataclass, `_state_class`, and converts itself to and from it."""

    _kind: ClassVar[str]
    _state_class: ClassVar[type] = dict
    _read_only = False

    def _get_state(self) -> Any:
        raise NotImplementedError

    def _set_state(self, state: Any) -> None:
        """Fill an object that `__init__` has not seen. Arrays may be mapped and read-only."""
        raise NotImplementedError

    def _get_examples(self) -> tuple[Any, int]:
        """Return what is saved apart because it is private, or None, and the number withheld.

        `load` gives it back as the state's field `examples`. See `_storage.examples`.
        """
        return None, 0

    @reads
    def save(
        self,
        path: PathOrFile | None = None,
        separately: list[str] | None = None,
        sep_limit: int | None = None,
        ignore: Collection[str] = (),
        pickle_protocol: int | None = None,
        *,
        fname_or_handle: PathOrFile | None = None,
    ) -> None:
        """Write the model to a file. If that fails, a file already at `path` stays whole.

        Attributes that you have set yourself are saved too, if they hold numbers, strings, arrays
        or collections of them. A Tagger puts its training examples in a second, private file,
        whose name ends in ".examples".

        Parameters
        ----------
        path, fname_or_handle : str, Path or a file opened for bytes
            A suffix such as .gz or .bz2 compresses the file. The second name is gensim's.
        ignore : list of str
            The names of your own attributes that are to be left out.
        separately, sep_limit, pickle_protocol : optional
            Accepted as in gensim, without effect: every array can be mapped from the one file.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> model = Label2Vec([["tea", "cup"], ["coffee", "cup"]])
        >>> model.source = "the menu"
        >>> model.save("drinks.model")
        >>> Label2Vec.load("drinks.model").source
        'the menu'
        """
        target = fname_or_handle if path is None else path
        if target is None or (path is not None and fname_or_handle is not None):
            raise TypeError("save takes one path or open file")
        ignored = {ignore} if isinstance(ignore, str) else set(ignore or ())
        needed = (ignored & self._own_names) - _NEVER_SAVED
        if needed:
            warn(f"The model needs these, so they are saved in spite of ignore: {examples(needed)}")
        kept = {name: x for name, x in self._users_attributes().items() if name not in ignored}
        state = self._dump()
        if kept:
            state["users_attributes"] = attributes_to_state(kept)
        private, withheld = self._get_examples()
        write_model(target, self._kind, state, to_state(private), withheld)

    @classmethod
    def load(cls, path: PathOrFile, mmap: str | None = None) -> Self:
        """Open a saved file. It holds no pickle, so loading runs no code from it.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.

        Returns
        -------
        The model that was saved.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> Label2Vec([["tea", "cup"], ["coffee", "cup"]]).save("drinks.model")
        >>> Label2Vec.load("drinks.model", mmap="r").label_counts
        {'coffee': 1, 'cup': 2, 'tea': 1}
        """
        return restore(cls, read_model(path, mmap), mmap)

    @reads
    def __getstate__(self) -> State:
        return {
            "format": migrations.FORMAT_VERSION,
            "state": self._dump(),
            "attributes": self._users_attributes(),
        }

    def __setstate__(self, pickled: State) -> None:
        migrations.check_version("The pickle", pickled["format"])
        state, arrays = split_arrays(pickled["state"])
        for place, array in arrays:  # those of a mapped model come back read-only
            put_array(state, place, np.require(array, requirements=["W", "A", "E"]))
        self._fill(state, pickled["format"])
        self._attach(pickled.get("encoder"))
        self._restore_attributes(pickled.get("attributes", {}))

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
        attributes = attributes_from_state(file.state.pop("users_attributes", {}))
        loaded._fill(file.state, file.version)
    except ModelFileError:
        raise
    except (KeyError, IndexError, TypeError, AttributeError, InputError) as error:
        raise ModelFileError(f"{file.name} is not a complete {file.kind}: {error!r}") from error
    if encoder is not UNOPENED:
        loaded._attach(encoder)
    loaded._restore_attributes(attributes)
    loaded._read_only = mmap == "r"
    return loaded
