"""Run long work on a bounded number of threads, and show how far it is."""

import hashlib
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from gensim_labels._utils import checks
from gensim_labels.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """Check the `workers` option. None means the usable cores, up to 8."""
    if workers is not None:
        return checks.integer("workers", workers, high=1024)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


def progress_option(progress: Any) -> bool | None:
    if progress is not None and not isinstance(progress, bool):
        raise InputError(f"progress must be True, False or None, not {progress!r}")
    return progress


def stable_seed(*parts: object) -> int:
    """Hash values to 63 bits that are the same in every process, unlike `hash`."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()) >> 1


def progress_bar(what: str, total: int | None, progress: bool | None, unit: str = "docs") -> Any:
    """Give a tqdm bar. None shows it in a terminal or a notebook, once the work has lasted."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if progress is False or not (progress or watched):
        return _NoBar()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # without ipywidgets it warns, then draws a text bar
        from tqdm.auto import tqdm

    delay = 0 if progress else 2
    return tqdm(desc=what, total=total, unit=f" {unit}", unit_scale=True, delay=delay, leave=False)


class _NoBar(ExitStack):
    """Even a disabled tqdm starts a monitor thread and takes locks."""

    def update(self, count: float = 1) -> None:
        pass


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which gensim's kernels call)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """BLAS has one setting per process, so only the last of overlapping calls may restore it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limiter = _thread_pools().limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limiter.restore_original_limits()


# Our own threads share the work out. That keeps the total within `workers`, and keeps sums from
# depending on how BLAS splits them.
single_threaded_blas = _BlasLimit()


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Map in order, holding only a few items at a time.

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
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def all_of(tasks: Sequence[Callable[[], Any]], workers: int) -> list[Any]:
    """Give each task's result. Unlike in `in_threads`, a long one holds up no others."""
    if workers == 1:
        return [task() for task in tasks]
    pool = ThreadPoolExecutor(workers, thread_name_prefix="gensim_labels")
    try:
        return [done.result() for done in [pool.submit(task) for task in tasks]]
    finally:
        pool.shutdown(cancel_futures=True)


def run_all(function: Callable[[Item], object], items: Iterable[Item], workers: int) -> None:
    """Call `function` on each item for its effect."""
    deque(in_threads(function, items, workers), maxlen=0)
