"""Let one thread at a time change an object, while the others read it as it was.

A snapshot is a shallow copy, so it costs microseconds. That works under one rule: **a writer
assigns new arrays, lists and dicts to the object, and never changes those that it found there.**
Caches that a reader fills belong on those parts, since a snapshot's own attributes are lost.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple, Self, TypeVar, cast

from gensim_labels._utils.threads import hold_across_fork

Method = TypeVar("Method", bound=Callable[..., Any])
Value = TypeVar("Value")


def shallow_copy(value: Value) -> Value:
    """Copy an object's attributes. `copy.copy` would go through its saved state."""
    copy = object.__new__(type(value))
    vars(copy).update(vars(value))
    return copy


class Shared:
    """An object whose methods are marked with `reads` and `writes`."""

    def _copy_for_reading(self) -> Self:
        """Return a copy that later writers leave alone."""
        return shallow_copy(self)

    def _begin_change(self) -> None:
        """Called in a writer's turn, before its method."""

    def _end_change(self) -> None:
        """Called in a writer's turn, after its method, even if that has failed."""


Subject = TypeVar("Subject", bound=Shared)


class _Change(NamedTuple):
    subject: Shared
    thread: int
    before: Shared


# The locks lie here and not on the objects, which stay easy to pickle and to copy.
_lock = threading.Lock()
_change_ended = threading.Condition(_lock)
_changes: dict[int, _Change] = {}  # those under way, by their subject's id


def snapshot(subject: Subject) -> Subject:
    """Return `subject` as it is, or as it was before another thread began to change it."""
    with _lock:
        change = _changes.get(id(subject))
        if change is not None and change.thread != threading.get_ident():
            return cast(Subject, change.before)
        return subject._copy_for_reading()


@contextmanager
def changing(subject: Shared) -> Iterator[None]:
    """Wait for this thread's turn to change `subject`. A turn may be entered again."""
    key, thread = id(subject), threading.get_ident()
    under_way = _changes.get(key)
    if under_way is not None and under_way.thread == thread:
        yield
        return
    try:
        with _lock:
            _change_ended.wait_for(lambda: key not in _changes)
            _changes[key] = _Change(subject, thread, subject._copy_for_reading())
        subject._begin_change()
        try:
            yield
        finally:
            subject._end_change()
    finally:
        with _lock:
            if key in _changes and _changes[key].thread == thread:  # else Ctrl-C ended the wait
                del _changes[key]
            _change_ended.notify_all()


def reads(method: Method) -> Method:
    """Run a method on a snapshot. It never waits for a writer."""

    @wraps(method)
    def on_snapshot(self: Shared, *args: Any, **options: Any) -> Any:
        return method(snapshot(self), *args, **options)

    return cast(Method, on_snapshot)


def writes(method: Method) -> Method:
    """Run a method in its turn. Other threads' readers see its changes once it has ended."""

    @wraps(method)
    def in_turn(self: Shared, *args: Any, **options: Any) -> Any:
        with changing(self):
            return method(self, *args, **options)

    return cast(Method, in_turn)


def _undo_orphaned_changes() -> None:
    """In a forked child, nobody will finish the changes that other threads had begun."""
    for key, change in list(_changes.items()):
        if change.thread != threading.get_ident():
            change.subject.__dict__ = vars(change.before).copy()
            del _changes[key]


hold_across_fork(_lock, _undo_orphaned_changes)
