"""The package's errors and its one warning."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType

_PACKAGE = f"{Path(__file__).parent}{os.sep}"
_collected: ContextVar["list[CollectedWarning] | None"] = ContextVar(
    "collected warnings", default=None
)


class _AboutAnOption(Exception):
    """Says which keyword argument a message is about, so that the command can name its flag."""

    def __init__(
        self, *args: object, option: str | None = None, values: Iterable[object] = ()
    ) -> None:
        super().__init__(*args)
        self.option = option
        self.values = tuple(values)


class InputError(_AboutAnOption, ValueError):
    """A file, a corpus or an option cannot be used as given.

    Attributes
    ----------
    option : str or None
        The keyword argument that is wrong, or that would help. The message begins with this name,
        or has it as `name=`.
    values : tuple
        The values that the message suggests for it, each written there as `f"{option}={value!r}"`.

    Examples
    --------
    >>> from gensim_labels import InputError, Tagger
    >>> try:
    ...     Tagger(epochs=0)
    ... except InputError as error:
    ...     print(error.option)
    epochs
    """


class ModelFileError(InputError):
    """A model file is damaged, foreign, or from a later release.

    Examples
    --------
    >>> from io import BytesIO
    >>> from gensim_labels import ModelFileError, load
    >>> try:
    ...     load(BytesIO(b"id,name"))
    ... except ModelFileError:
    ...     print("not a model")
    not a model
    """


class DataWarning(_AboutAnOption, UserWarning):
    """Part of the input was left out, or will serve poorly.

    It has the attributes `option` and `values`, as `InputError` has.

    Examples
    --------
    Turn it into an error, to be sure that nothing is left out:

    >>> import warnings
    >>> from gensim_labels import DataWarning, evaluate
    >>> with warnings.catch_warnings(action="error", category=DataWarning):
    ...     try:
    ...         evaluate([["asthma"], ["diet"]], [["asthma"], []])
    ...     except DataWarning as warning:
    ...         print(warning.option)
    unlabelled
    """


class CollectedWarning(str):
    """A warning's text. It keeps its option, so that `warn` can issue it later unchanged."""

    warning: DataWarning


def warn(message: str, *, option: str | None = None, values: Iterable[object] = ()) -> None:
    """Issue a `DataWarning` that points at the caller's own line."""
    if isinstance(message, CollectedWarning):
        warning = message.warning
    else:
        warning = DataWarning(message, option=option, values=values)
    messages = _collected.get()
    if messages is not None:
        collected = CollectedWarning(message)
        collected.warning = warning
        messages.append(collected)
        return
    warnings.warn(warning, stacklevel=_frames_in_package())


def _frames_in_package() -> int:
    """Count the innermost frames that are ours. Python 3.12 has `skip_file_prefixes` for this."""
    count = 0
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        count += 1
        frame = frame.f_back
    return count


@contextmanager
def collected_warnings() -> Iterator[list[CollectedWarning]]:
    """Keep this thread's `warn` messages in a list. `catch_warnings` is not safe among threads."""
    messages: list[CollectedWarning] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def examples(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message."""
    shown = [repr(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return ", ".join(shown)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_extra(module, extra) from error


def missing_extra(module: str, extra: str) -> ImportError:
    """Return the error for an optional dependency that is not installed."""
    return ImportError(
        f"This needs {module.partition('.')[0]}, which comes with the '{extra}' extra of "
        f'gensim_labels. In a checkout, run: pip install ".[{extra}]"'
    )
