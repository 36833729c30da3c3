"""The routes."""

import asyncio
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware

from gensim_labels._base.display import Names, evidence_record, translated
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels._utils.threads import worker_count
from gensim_labels._version import VERSION
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.service import _requests as requests
from gensim_labels.service._batching import Batcher
from gensim_labels.service._problems import Problem, handle_problems, json_response
from gensim_labels.service._project import Project
from gensim_labels.service._requests import FORM, JSON, described

_TITLE = "gensim_labels REST API"

# The routes take only the request: FastAPI's injection of arguments costs as much as scoring.
router = APIRouter()
_PROJECT = "/v1/projects/{project_id}"


def create_app(
    models: PathLike | Iterable[PathLike],
    *,
    token: str | None = None,
    max_bytes: int = requests.MAX_BYTES,
    allow_origins: Iterable[str] = (),
    encoder: Any = None,
    workers: int | None = None,
) -> FastAPI:
    """Load saved models, and return an ASGI application that serves each as a project.

    Parameters
    ----------
    models : path or list of paths
        Saved Taggers or AiTextMLs. A project's id is its file's stem.
    token : str, optional
        A request that carries it may `learn`, which rewrites the model's file, and is shown the
        ids of similar training documents in `explain`.
    max_bytes : int
        The largest body of a request.
    allow_origins : list of str
        The sites whose pages may call the service from a browser, or "*".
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
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.service import create_app
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "books.model")
    ...     Tagger(taxonomy=Taxonomy([Label("A", "Asthma")])).save(path)
    ...     app = create_app(path)
    >>> list(app.state.projects)
    ['books']
    """
    if token is not None and not (isinstance(token, str) and token.strip()):
        raise InputError("The token is empty")
    app = FastAPI(
        title=_TITLE, version=VERSION, openapi_url="/v1/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.token = token and token.strip()
    app.state.max_bytes = checks.integer("max_bytes", max_bytes)
    app.state.batcher = Batcher()
    app.state.projects = {}
    for path in [models] if isinstance(models, str | os.PathLike) else models:
        project = Project(as_path(path).absolute(), worker_count(workers), encoder)
        if app.state.projects.setdefault(project.id, project) is not project:
            raise InputError(f"Two files would be the project {project.id!r}; rename one")
    app.include_router(router)
    handle_problems(app)
    if origins := checks.identifiers("An origin", allow_origins):
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    return app


def _operation(body: Any = None, media_type: str = JSON, query: Any = None) -> dict[str, Any]:
    """Describe a project's route for OpenAPI."""
    parameters = [
        {"name": "project_id", "in": "path", "required": True, "schema": {"type": "string"}}
    ]
    if query is not None:
        fields = query.model_json_schema()["properties"]
        parameters += [{"name": name, "in": "query", "schema": fields[name]} for name in fields]
    return {"parameters": parameters, **(described(body, media_type) if body else {})}


@router.post(f"{_PROJECT}/suggest", openapi_extra=_operation(requests.SuggestForm, FORM))
async def suggest(request: Request) -> Response:
    """Suggest labels for one text."""
    project = _project(request)
    form = await requests.read_form(request, requests.SuggestForm)
    document = Document(form.text, title=form.metadata_title)
    [results] = await _suggestions(request, project, [document], form)
    return json_response({"results": results})


@router.post(
    f"{_PROJECT}/suggest-batch", openapi_extra=_operation(requests.Batch, query=requests.Options)
)
async def suggest_batch(request: Request) -> Response:
    """Suggest labels for each of a few texts."""
    project = _project(request)
    options = requests.Options.model_validate(dict(request.query_params))
    given = (await requests.read_json(request, requests.Batch)).documents
    documents = [Document(x.text, title=x.metadata.title) for x in given]
    found = zip(given, await _suggestions(request, project, documents, options), strict=True)
    return json_response([{"results": y, "document_id": x.document_id} for x, y in found])


@router.post(f"{_PROJECT}/explain", openapi_extra=_operation(requests.ExplainForm, FORM))
async def explain(request: Request) -> Response:
    """Show the evidence for one label on one text. Training documents need the token."""
    project = _project(request)
    form = await requests.read_form(request, requests.ExplainForm)
    may_see_documents = _has_token(request)
    if may_see_documents:
        await project.refresh()  # the file may have been told to forget some
    model = project.model
    names = project.names(model, form.language)
    if not hasattr(model, "explain"):
        raise InputError("Only a Tagger explains its scores")
    if (label := await asyncio.to_thread(model.taxonomy.get, form.uri)) is None:
        raise InputError(f"The vocabulary lacks {form.uri!r}")
    document = Document(form.text, title=form.metadata_title)
    explanation = await asyncio.to_thread(model.explain, document, label.id)
    if not may_see_documents:
        explanation = replace(explanation, neighbors=[])
    evidence = evidence_record(translated(explanation, names))
    return json_response(_result(label.id, explanation.score, names) | evidence)


@router.post(f"{_PROJECT}/learn", status_code=204, openapi_extra=_operation(requests.Lesson))
async def learn(request: Request) -> Response:
    """Learn from indexed documents, and save the model. This needs the token."""
    project, token = _project(request), request.app.state.token
    if not _has_token(request):
        reason = "The token is missing or wrong" if token else "The service has no token for it"
        raise Problem(403, reason, title="Learning not allowed")
    documents = [
        Document(
            x.text, [y.uri for y in x.subjects], id=x.document_id or None, title=x.metadata.title
        )
        for x in (await requests.read_json(request, requests.Lesson)).root
    ]
    if documents:
        await project.learn(documents)
    return Response(status_code=204)


@router.get("/v1/")
async def info() -> Response:
    """Name the service and its version."""
    return json_response({"title": _TITLE, "version": VERSION})


@router.get("/v1/projects")
async def projects(request: Request) -> Response:
    """Describe every project."""
    return json_response({"projects": [x.describe() for x in request.app.state.projects.values()]})


@router.get(_PROJECT, openapi_extra=_operation())
async def project(request: Request) -> Response:
    """Describe one project."""
    return json_response(_project(request).describe())


@router.get("/v1/vocabs")
async def vocabs(request: Request) -> Response:
    """Describe every project's vocabulary."""
    served = request.app.state.projects.values()
    return json_response({"vocabs": [x.describe()["vocab"] for x in served]})


@router.get("/health")
@router.get("/v1/health")
async def health(request: Request) -> Response:
    """Say that the service is up, and what each project has learned from."""
    served = request.app.state.projects
    return json_response({"status": "ok", "projects": {id: served[id].health() for id in served}})


def _has_token(request: Request) -> bool:
    token = request.app.state.token
    return token is not None and requests.carries_token(request, token)


def _project(request: Request) -> Project:
    id = request.path_params["project_id"]
    if id not in request.app.state.projects:
        raise Problem(404, f"There is no project {id!r}", title="Project not found")
    return request.app.state.projects[id]


async def _suggestions(
    request: Request, project: Project, documents: list[Document], options: requests.Options
) -> list[list[dict[str, Any]]]:
    model = project.model
    names = project.names(model, options.language)
    if not options.limit or not documents:
        return [[] for _ in documents]
    topn = min(options.limit, requests.MAX_RESULTS)
    rankings = await request.app.state.batcher.predict(model, documents, topn)
    return [
        [_result(id, score, names) for id, score in ranking if score >= options.threshold]
        for ranking in rankings
    ]


def _result(id: str, score: float, names: Names) -> dict[str, Any]:
    notation = next(iter(names.taxonomy[id].notations), None)
    return {"uri": id, "label": names[id], "notation": notation, "score": score}
