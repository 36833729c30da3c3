"""Keep a model's training examples in a private file beside the model file.

Both files hold the same key. A save writes the examples under a pending name, then replaces the
model, and then renames the examples. So wherever it is killed, the model finds its own.
"""

import json
import os
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from gensim_labels._storage.fields import State, split_arrays
from gensim_labels._storage.file import PathOrFile, SavedFile, read_file, read_header, write_file
from gensim_labels._utils.files import PathLike, as_path, locked, naming, replacing
from gensim_labels._utils.seeds import digest
from gensim_labels.errors import ModelFileError, warn

KIND = "file of examples"
_OWNER_ONLY = 0o600


def examples_path(model_path: PathLike) -> Path:
    """Return the path of a model's examples. They lie beside the file that a link leads to."""
    model = as_path(model_path).resolve()
    return model.with_name(f"{model.name}.examples")


def write_model(
    target: PathOrFile, kind: str, state: State, examples: State | None, withheld: int
) -> None:
    """Write a model, and beside a path its examples too.

    `withheld` is the number of the model's documents whose examples it never had, being a copy.
    """
    if not _is_plain_path(target):
        write_file(target, kind, state)
        return
    assert not hasattr(target, "write")
    model = as_path(target)  # type: ignore[arg-type]
    with locked(model):
        _finish_saving(model)
        key = None if examples is None else _key_of(examples)
        try:
            if examples is not None:
                content = {"key": key, "withheld": withheld, "examples": examples}
                _write_pending(model, content)
            write_file(model, kind, state if key is None else state | {"examples_key": key})
            _clear_old_examples(examples_path(model), withheld, is_needed=key is not None)
        finally:
            _finish_saving(model)


def read_model(source: PathOrFile, mmap: str | None) -> SavedFile:
    """Read a model file. Its state gets the `examples` too, if they lie beside it."""
    while True:
        file = read_file(source, mmap)
        key = file.state.get("examples_key")
        if key is None or not _is_plain_path(source):
            return file
        model = as_path(source)  # type: ignore[arg-type]
        problem = None
        for path in _pending_path(model), examples_path(model):
            try:
                found = read_file(path, mmap).state
            except FileNotFoundError:
                continue
            except (OSError, ModelFileError) as error:
                problem = str(error)
                continue
            if found.get("key") == key:
                file.state["examples"] = found["examples"]
                return file
            problem = f"{path} belongs to another model, or to another version of this one"
        if _state_of(model).get("examples_key") == key:  # or it was saved again meanwhile
            if problem:
                warn(f"{model} is loaded without its examples: {problem}")
            return file


def _is_plain_path(target: PathOrFile) -> bool:
    """Tell a path beside which another file can lie from an open file, a pipe or a device."""
    if not isinstance(target, str | os.PathLike):
        return False
    path = as_path(target)
    return path.is_file() or not path.exists()


def _write_pending(model: Path, content: State) -> None:
    pending = _pending_path(model)
    with naming(model, pending), replacing(pending, _OWNER_ONLY) as path, path.open("wb") as file:
        write_file(file, KIND, content)


def _pending_path(model: Path) -> Path:
    return Path(f"{examples_path(model)}.new")


def _key_of(examples: State) -> int:
    plain, arrays = split_arrays(examples)
    return digest(json.dumps(plain, default=str), *(array for _, array in arrays))


def _state_of(path: Path) -> State:
    """Return what a file's header says, or nothing if it is missing, private or not ours."""
    try:
        return read_header(path)["state"]
    except (OSError, ModelFileError):
        return {}


def _finish_saving(model: Path) -> None:
    """Give pending examples their name if they are the model's, and else delete them."""
    pending = _pending_path(model)
    if not pending.exists():
        return
    key = _state_of(pending).get("key")
    if key is None or key != _state_of(model).get("examples_key"):
        pending.unlink()
        return
    if sys.platform != "win32":
        with suppress(OSError):  # only root may, and then the model's owner must not be locked out
            os.chown(pending, model.stat().st_uid, -1)
    pending.replace(examples_path(model))


def _clear_old_examples(path: Path, withheld: int, *, is_needed: bool) -> None:
    """Delete the examples of the model that was replaced, unless that would lose them.

    That is so if the new model is a copy that never had them, or if the file is not ours to read.
    """
    if not path.exists():
        return
    old_withheld = _state_of(path).get("withheld")
    if old_withheld is not None and old_withheld >= withheld:
        path.unlink()
    elif old_withheld is not None or is_needed:
        names = (Path(f"{path}.old{number or ''}") for number in count())
        aside = path.rename(next(name for name in names if not name.exists()))
        warn(f"The saved model does not have the contents of {path}, so that file is now {aside}")
