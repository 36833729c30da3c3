"""Write a file so that a failure leaves the old one whole."""

import fnmatch
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gensim_labels.errors import InputError

if sys.platform != "win32":
    import fcntl

PathLike = str | os.PathLike[str]

SCRATCH_PREFIX = ".partial-"
_TOKEN_LENGTH = 12
_SCRATCH_PATTERN = f"{SCRATCH_PREFIX}{'[0-9a-f]' * _TOKEN_LENGTH}-*"

# Listing a folder for every write would make thousands of writes to it quadratic. So after a
# listing, one write goes without for each so many files that it found.
_FILES_PER_SKIPPED_LISTING = 100
_listings_to_skip: dict[Path, int] = {}


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a file's path, not {type(path).__name__}")
    return Path(path).expanduser()


def writable_path(name: str, path: PathLike | None) -> Path | None:
    """Refuse an option's path now that would otherwise fail after the long work."""
    if path is None:
        return None
    path = as_path(path).absolute()
    if not path.parent.is_dir():
        raise InputError(f"{name} cannot be {path}: the folder {path.parent} does not exist")
    if path.exists() and not path.is_file():
        raise InputError(f"{name} must name a file, not {path}")
    return path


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
    _remove_abandoned(target.parent)
    with _scratch_beside(target) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    with suppress(OSError):  # Windows and some file systems cannot flush a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut could bring the old file back
        finally:
            os.close(folder)


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """Yield a new file that is locked while it is in use. A kill releases the lock."""
    while True:
        token = uuid.uuid4().hex[:_TOKEN_LENGTH]
        scratch = target.with_name(f"{SCRATCH_PREFIX}{token}-{target.name[-60:]}")
        try:
            with scratch.open("xb") as file:
                if sys.platform == "win32":  # it has no flock, and cannot rename an open file
                    file.close()
                else:
                    with suppress(OSError):  # a file system without locks: none is cleared up
                        fcntl.flock(file, fcntl.LOCK_EX)
                # Until it was locked, another writer could take it for abandoned.
                if scratch.exists():
                    yield scratch
                    return
        finally:
            scratch.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """Delete the scratch files of killed writers: those on which nobody holds the lock."""
    if sys.platform == "win32":
        return
    if skips := _listings_to_skip.pop(folder, 0):
        _listings_to_skip[folder] = skips - 1
        return
    names = []
    with suppress(OSError):  # a folder may allow writing and no listing
        names = [path.name for path in folder.iterdir()]
    if len(names) >= _FILES_PER_SKIPPED_LISTING:
        _listings_to_skip[folder] = len(names) // _FILES_PER_SKIPPED_LISTING
    for name in fnmatch.filter(names, _SCRATCH_PATTERN):
        scratch = folder / name
        if not scratch.is_file():  # opening a pipe could wait for good
            continue
        with suppress(OSError), scratch.open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            scratch.unlink()
