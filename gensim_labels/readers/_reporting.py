"""Tell a caller, such as the command, which column of a table took which role."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[tuple[Callable[[str], object], set[str]] | None] = ContextVar(
    "listener for columns", default=None
)


@contextmanager
def reporting_columns(show: Callable[[str], object]) -> Iterator[None]:
    """Call `show` with a line for each table that is read in this block.

    Of several tables with the same columns, only the first is reported.
    """
    token = _listener.set((show, set()))
    try:
        yield
    finally:
        _listener.reset(token)


def report_columns(name: str, roles: str) -> None:
    listener = _listener.get()
    if listener is None:
        return
    show, shown = listener
    if roles not in shown:
        shown.add(roles)
        show(f"Columns of {name}: {roles}")
