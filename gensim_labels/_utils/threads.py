"""Run work on a bounded number of threads."""

import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from gensim_labels._utils import checks

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """Check the `workers` option. None means the usable cores, up to 8."""
    if workers is not None:
        return checks.integer("workers", workers, high=1024)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, *, prefetch: int = 0
) -> Iterator[Result]:
    """Map in order, holding `prefetch` items at a time, or else two for each worker.

    An error or Ctrl-C waits only for the calls under way, so keep each call short.
    """
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, thread_name_prefix="gensim_labels")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > (prefetch or 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_tasks(tasks: Sequence[Callable[[], Any]], workers: int) -> list[Any]:
    """Return each task's result. All are queued at once, so a long one holds up no others."""
    return list(thread_map(operator.call, tasks, workers, prefetch=len(tasks)))


def hold_across_fork(lock: Any, reset_child: Callable[[], None]) -> None:
    """Make a fork wait for `lock`, so that the child finds it free and what it guards whole.

    Only the forking thread lives on in the child. `reset_child` clears up after the others.
    """

    def in_child() -> None:
        lock.release()
        reset_child()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=in_child
        )


class _BlasLimit:
    """BLAS has one setting per process, so only the last of overlapping calls may restore it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers: list[int] = []  # a thread's id for each call under way
        self._pools: Any = None
        self._usual: list[tuple[Any, int]] | None = None  # the pools' sizes, while they are limited
        hold_across_fork(self._lock, self._forget_other_threads)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        caller = threading.get_ident()
        with self._lock:
            if self._usual is None:  # `limit` would take a thirtieth of the time to tag one text
                self._usual = [(pool, pool.num_threads) for pool in self._thread_pools()]
                for pool, _ in self._usual:
                    pool.set_num_threads(1)
            self._callers.append(caller)
        try:
            yield
        finally:
            with self._lock:
                self._callers.remove(caller)
                if not self._callers:
                    for pool, size in self._usual or ():
                        pool.set_num_threads(size)
                    self._usual = None

    def _thread_pools(self) -> Any:
        if self._pools is None:
            import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which gensim's kernels call)
            from threadpoolctl import ThreadpoolController

            self._pools = ThreadpoolController().lib_controllers
        return self._pools

    def _forget_other_threads(self) -> None:
        self._callers = [caller for caller in self._callers if caller == threading.get_ident()]


# Our own threads share the work out. That keeps the total within `workers`, and keeps sums from
# depending on how BLAS splits them.
single_threaded_blas = _BlasLimit()
