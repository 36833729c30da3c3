"""Put the application together."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels._utils.threads import worker_count
from gensim_labels._version import VERSION
from gensim_labels.errors import InputError
from gensim_labels.service import _api, _page_routes, _review_routes
from gensim_labels.service._access import OtherSitesRefused
from gensim_labels.service._batching import Batcher
from gensim_labels.service._bodies import MAX_BYTES, MemoryBudget
from gensim_labels.service._lanes import Lanes
from gensim_labels.service._monitoring import Metrics, Monitored
from gensim_labels.service._problems import handle_problems
from gensim_labels.service._project import Project, reviews_path
from gensim_labels.tagger import examples_path

_LARGEST_REQUESTS_AT_ONCE = 10
_REQUESTS_IN_A_BATCH = 10


def create_app(
    models: PathLike | Iterable[PathLike],
    *,
    token: str | None = None,
    max_bytes: int = MAX_BYTES,
    allow_origins: Iterable[str] = (),
    allow_hosts: Iterable[str] = (),
    reviews: PathLike | None = None,
    encoder: Any = None,
    workers: int | None = None,
) -> FastAPI:
    """Load saved models, and return an ASGI application that serves each as a project.

    Parameters
    ----------
    models : path or list of paths
        Saved models. A project's id is its file's stem. A file that changes is loaded again for
        the next request. A Label2Vec can only be explored, in the page at `/`.
    token : str, optional
        A request that carries it may `learn`, which rewrites the model's file, and `explain` shows
        it similar training documents, and the weights of words that few of them have. The
        page needs it to teach a model and to review batches.
    max_bytes : int
        The largest body of a request. A batch to review may be ten times as large.
    allow_origins : list of str
        The sites whose pages may call the service from a browser, or "*".
    allow_hosts : list of str
        The names, other than localhost, under which a request may arrive at 127.0.0.1. A proxy on
        the same machine that passes on the `Host` header needs its name here.
    reviews : path, optional
        The folder for the batches that people review. By default each model has its own, such as
        `books.model.reviews`.
    encoder : str, Path or object, optional
        As in `Tagger.load`, for every model.
    workers : int, optional
        Threads for learning.

    Returns
    -------
    fastapi.FastAPI
        For any ASGI server, such as uvicorn.

    Examples
    --------
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.service import create_app
    >>> Tagger(taxonomy=Taxonomy([Label("A", "Asthma")])).save("books.model")
    >>> app = create_app("books.model")
    >>> list(app.state.projects)
    ['books']
    """
    if token is not None and not (isinstance(token, str) and token.strip()):
        raise InputError("The token is empty")
    app = FastAPI(
        title=_api.TITLE,
        version=VERSION,
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.token = token and token.strip()
    app.state.max_bytes = checks.integer("max_bytes", max_bytes)
    app.state.max_batch_bytes = _REQUESTS_IN_A_BATCH * app.state.max_bytes
    app.state.memory = MemoryBudget(_LARGEST_REQUESTS_AT_ONCE * app.state.max_bytes)
    app.state.lanes = Lanes()
    app.state.batcher = Batcher(app.state.lanes)
    app.state.projects = {}
    folder = None if reviews is None else as_path(reviews).absolute()
    for path in _model_paths(models):
        project = Project(path, worker_count(workers), encoder, folder)
        if project.id in app.state.projects:
            raise InputError(f"Two files would be the project {project.id!r}; rename one")
        app.state.projects[project.id] = project
    app.state.metrics = Metrics(app.state.projects)
    for router in _api.router, _page_routes.router, _review_routes.router:
        app.include_router(router)
    handle_problems(app)
    origins = checks.identifiers("An origin", allow_origins)
    hosts = checks.identifiers("A host", allow_hosts)
    app.add_middleware(OtherSitesRefused, origins=origins, hosts=hosts)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    app.add_middleware(Monitored, metrics=app.state.metrics)
    return app


def _model_paths(models: PathLike | Iterable[PathLike]) -> list[Path]:
    """Leave out the models' examples and reviews, which a pattern such as models/* finds too."""
    given = [models] if isinstance(models, str | os.PathLike) else models
    paths = [as_path(path).absolute() for path in given]
    examples = {examples_path(path) for path in paths}

    def holds_examples(path: Path) -> bool:
        is_left_by_a_save = path.suffix.startswith((".old", ".new"))
        return (path.with_suffix("") if is_left_by_a_save else path) in examples

    reviews = {reviews_path(path) for path in paths}
    return [path for path in paths if not holds_examples(path.resolve()) and path not in reviews]
