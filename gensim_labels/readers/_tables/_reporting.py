"""Tell a caller, such as the command, which column of a table took which role."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from gensim_labels.readers._tables._layout import Table


@dataclass
class _Listener:
    show: Callable[[str], object]
    wants_obvious: bool
    shown: set[str] = field(default_factory=set)


_listener: ContextVar[_Listener | None] = ContextVar("listener for columns", default=None)


@contextmanager
def reporting_columns(show: Callable[[str], object], *, obvious: bool = False) -> Iterator[None]:
    """Call `show` with a line for each table that is read in this block.

    Of several tables with the same columns, only the first is reported. A table whose headers are
    all the names of their roles is reported only with `obvious`.
    """
    token = _listener.set(_Listener(show, obvious))
    try:
        yield
    finally:
        _listener.reset(token)


def report_columns(table: Table) -> None:
    listener = _listener.get()
    if listener is None or (table.has_obvious_roles() and not listener.wants_obvious):
        return
    roles = table.described()
    if roles not in listener.shown:
        listener.shown.add(roles)
        listener.show(f"Columns of {table.source.name}: {roles}")
