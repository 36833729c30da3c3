"""Write a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gensim_labels.errors import InputError

PathLike = str | os.PathLike[str]

SCRATCH_PREFIX = ".partial-"


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a file's path, not {type(path).__name__}")
    return Path(path).expanduser()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` when the block succeeds.

    The scratch name ends like the real one, for writers that choose compression by suffix.
    """
    target = as_path(path)
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if target.exists() and not target.is_file():  # a pipe or a device must not be renamed over
        yield target
        return
    target = target.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist")
    scratch = target.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:12]}-{target.name[-60:]}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
