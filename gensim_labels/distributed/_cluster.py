"""Get a cluster, and run a function over a corpus's files on it."""

import copy
import logging
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.threads import worker_count
from gensim_labels.errors import InputError, examples, require, warn
from gensim_labels.readers import Corpus, corpus_parts, is_on_disk, read_corpus
from gensim_labels.taxonomy import Taxonomy

logger = logging.getLogger(__name__)

# Dask's pages, with its logs and tasks, are served without credentials.
_NO_WEB_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

Failures = dict[str, Exception]  # by input file


@contextmanager
def local_client(workers: int | None = None) -> Iterator[Any]:
    """Start a cluster on this machine that only the caller can use, with a process per worker.

    Parameters
    ----------
    workers : int, optional
        The default is the number of cores, up to 8.

    Yields
    ------
    dask.distributed.Client
        The cluster is shut down when the block ends.

    Examples
    --------
    >>> from gensim_labels.distributed import local_client
    >>> with local_client(1) as client:
    ...     client.submit(sum, [1, 2]).result()
    3
    """
    dask = require("distributed", "dask")
    require("cryptography", "dask")
    with ExitStack() as stack:
        stack.enter_context(_kept_environment())  # for a worker that is restarted
        with _kept_environment(), require("dask", "dask").config.set(_NO_WEB_PAGES):
            cluster = stack.enter_context(_local_cluster(dask, worker_count(workers)))
        yield stack.enter_context(dask.Client(cluster, set_as_default=False))


@contextmanager
def _kept_environment() -> Iterator[None]:
    """Dask sets its workers' variables, such as OMP_NUM_THREADS=1, in the caller's process."""
    configured = require("dask", "dask").config.get("distributed.nanny.pre-spawn-environ")
    before = {name: os.environ.get(name) for name in (*configured, "PYTHONHASHSEED")}
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _local_cluster(dask: Any, workers: int) -> Any:
    return dask.LocalCluster(
        n_workers=workers,
        security=True,  # temporary TLS credentials; without them any local user could run code
        threads_per_worker=1,  # parsing holds the GIL
        host="127.0.0.1",
        dashboard_address=None,
        # Dask opens an HTTP port even without a dashboard, by default on all interfaces.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=None,  # Dask counts the mapped model, which is shared, against each worker
        silence_logs=logging.CRITICAL,  # failures are raised, and Ctrl-C would log tracebacks
    )


@contextmanager
def using(client: Any, files: int) -> Iterator[Any]:
    """Return the caller's client, or a local one that lasts as long as the block."""
    if client is None:
        with local_client(max(1, min(files, worker_count(None)))) as local:
            yield local
    elif isinstance(client, require("distributed", "dask").Client):
        yield client
    else:
        raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}")


def as_files(corpus: Any) -> Corpus:
    """Accept what `read_corpus` gave, or the paths to give it."""
    listed = corpus if isinstance(corpus, list | tuple) else [corpus]
    if all(isinstance(item, str | os.PathLike) for item in listed):
        corpus = read_corpus(corpus)
    if not isinstance(corpus, Corpus) or not is_on_disk(corpus):
        raise InputError(
            "Workers read their own files, so pass read_corpus(paths), a glob or a list of paths, "
            f"not {type(corpus).__name__}"
        )
    return corpus


def split(
    corpus: Corpus, taxonomy: Taxonomy | None, client: Any, progress: bool | None
) -> tuple[list[Any], Failures]:
    """Return a part for each file. The workers find the revised and deleted records.

    A file that cannot be read gives an empty part, and its error.
    """
    failures: Failures = {}

    def on_workers(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        futures = [submit(client, "index", partial(function, item)) for item in items]
        plans: list[Any] = [()] * len(futures)
        with cancelling(client, futures):
            for at in completed(client, futures, "indexing", progress):
                error = failure(futures[at], corpus.paths[at])
                if error:
                    failures[corpus.paths[at]] = error
                else:
                    plans[at] = futures[at].result()
                futures[at].release()  # or Dask would read the file again if its worker died
        return plans

    # A corpus keeps its parts, and the caller's must not keep empty ones.
    return corpus_parts(copy.copy(corpus), on_workers, taxonomy), failures


def submit(client: Any, name: str, function: Callable[..., Any], *futures: Any) -> Any:
    """Start a task that reads a file. `name` groups it on Dask's dashboard."""
    return client.submit(_call, function, *futures, key=f"{name}-{uuid.uuid4().hex}")


def _call(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except InputError as error:
        # A parser's own error may not survive pickling, and would take ours down with it.
        error.__cause__ = error.__context__ = None
        raise


def raise_first(failures: Failures) -> None:
    if failures:
        first, *others = sorted(failures)
        if others:
            warn(f"{len(others):,} more files failed: {examples(others)}")
        raise failures[first]


@contextmanager
def cancelling(client: Any, futures: list[Any]) -> Iterator[None]:
    """Stop the remaining tasks after an error or Ctrl-C: a traceback keeps the futures alive."""
    try:
        yield
    except BaseException:
        client.cancel(futures)
        raise


def completed(
    client: Any, futures: Sequence[Any], what: str, progress: bool | None
) -> Iterator[int]:
    """Yield the position of each future as it ends, well or badly."""
    dask = require("distributed", "dask")
    positions = {future.key: position for position, future in enumerate(futures)}
    with progress_bar(what, len(futures), progress, "files") as bar:
        for done, future in enumerate(dask.as_completed(futures, loop=client.loop), 1):
            logger.info("%s: %i of %i files", what, done, len(futures))
            yield positions[future.key]
            bar.update()


def failure(future: Any, path: str) -> Exception | None:
    """Return an ended task's error, if any, made to name its file."""
    if future.status == "cancelled":
        return ConnectionError(f"The cluster gave up on {path}. Has it been shut down?")
    if future.status != "error":
        return None
    error = future.exception()
    logger.info("failed on %s: %s", path, error)
    if isinstance(error, require("distributed", "dask").KilledWorker):
        return ChildProcessError(f"Every worker that took {path} died. Is there enough memory?")
    if Path(path).name in str(error):
        return error
    if isinstance(error, InputError):
        return InputError(f"{path}: {error}")
    error.add_note(f"While reading {path}")
    return error
