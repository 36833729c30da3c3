"""Write a file so that a failure leaves the old one whole, and so that writers take turns."""

import hashlib
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gensim_labels.errors import InputError

PathLike = str | os.PathLike[str]

SCRATCH_PREFIX = ".partial-"
_LOCK_PREFIX = ".lock-"
_LONGEST_NAME = 50  # characters of up to four bytes each, in a name of at most 255 bytes
_OWNER_ONLY, _EVERYONE = 0o600, 0o666


class _HeldLocks(threading.local):
    def __init__(self) -> None:
        self.keys: set[tuple[int, Path]] = set()  # with the process id: a forked child holds none


_held = _HeldLocks()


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
        raise InputError(
            f"{name} cannot be {path}: the folder {path.parent} does not exist", option=name
        )
    if path.exists() and not path.is_file():
        raise InputError(f"{name} must name a file, not {path}", option=name)
    return path


@contextmanager
def locked(path: PathLike, *, on_wait: Callable[[], object] | None = None) -> Iterator[None]:
    """Keep other threads and processes from writing `path` during the block.

    A thread may take its own lock again, and `replacing` takes it too. Readers need none. A kill
    releases it. `on_wait` is called once if another writer must finish first.
    """
    from filelock import FileLock, Timeout  # a tenth of a second that readers need not spend

    target = _target(path)
    key = os.getpid(), target
    if key in _held.keys or _is_stream(target):
        yield
        return
    lock_file = _beside(target, _LOCK_PREFIX)
    # Whoever may change the file may lock it.
    permissions = {"mode": _mode_of(target) | _OWNER_ONLY} if target.exists() else {}
    lock = FileLock(lock_file, **permissions)  # type: ignore[arg-type]
    with naming(path, lock_file):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_wait is not None:
                on_wait()
            lock.acquire()
    try:
        _held.keys.add(key)
        yield
    finally:
        _held.keys.discard(key)
        with suppress(OSError):  # Windows cannot delete an open file
            lock_file.unlink()  # a waiter that has opened it notices, and tries again
        lock.release()


@contextmanager
def replacing(path: PathLike, mode: int | None = None) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` when the block succeeds.

    The file gets the permissions `mode`, or else those that it had, and the scratch file is never
    more readable. Its name is fixed, so the next write removes what a killed one left. The name
    ends like the real one, for writers that choose compression by suffix.
    """
    target = _target(path)
    scratch = _beside(target, SCRATCH_PREFIX)
    with locked(path), naming(path, scratch):
        if _is_stream(target):
            yield target
            return
        is_plain_new_file = mode is None and not target.exists()
        try:
            scratch.unlink(missing_ok=True)
            scratch.touch(_EVERYONE if is_plain_new_file else _OWNER_ONLY, exist_ok=False)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                _copy_access(target, scratch, mode)
            elif mode is not None:
                scratch.chmod(mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
        _flush_folder(target.parent)


def _target(path: PathLike) -> Path:
    """Return the file that a write to `path` changes, which is the same under all its links."""
    target = as_path(path)
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if _is_stream(target):
        return target
    target = target.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist")
    return target


def _is_stream(target: Path) -> bool:
    """Tell a pipe or a device, which is written directly and must not be renamed over."""
    return target.exists() and not target.is_file()


def _beside(target: Path, prefix: str) -> Path:
    name = target.name
    if len(name) > _LONGEST_NAME:
        digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
        name = f"{digest}-{name[-_LONGEST_NAME:]}"
    return target.with_name(prefix + name)


@contextmanager
def naming(path: PathLike, hidden: Path) -> Iterator[None]:
    """Put the caller's path into a system error that names no file, or only our hidden one."""
    try:
        yield
    except OSError as error:
        if error.errno is None or str(error.filename or hidden) != str(hidden):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def _mode_of(file: Path) -> int:
    return stat.S_IMODE(file.stat().st_mode)


def _copy_access(old: Path, new: Path, mode: int | None) -> None:
    """Give the new file the old one's owner and group, as far as we may, and its permissions."""
    status = old.stat()
    if mode is None:
        mode = _mode_of(old)
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)  # only root may
    if new.stat().st_gid != status.st_gid:  # another group gets only what everyone had
        mode = (mode & ~stat.S_IRWXG) | (mode & stat.S_IRWXO) << 3
    new.chmod(mode)


def _flush_folder(folder: Path) -> None:
    """Without this, a power cut could bring the old file back."""
    with suppress(OSError):  # Windows and some file systems cannot flush a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
