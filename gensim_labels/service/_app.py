"""The routes."""

import asyncio
import os
from collections.abc import Iterable
from pathlib import Path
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
from gensim_labels.service._batching import Batcher, quietly
from gensim_labels.service._problems import Problem, handle_problems, json_response
from gensim_labels.service._project import Project
from gensim_labels.service._requests import FORM, JSON, described
from gensim_labels.tagger import examples_path, without_private_evidence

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
        Saved Taggers or AiTextMLs. A project's id is its file's stem. A file that changes is
        loaded again for the next request.
    token : str, optional
        A request that carries it may `learn`, which rewrites the model's file, and `explain` shows
        it similar training documents, and the weights of words that few of them have.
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
        title=_TITLE, version=VERSION, openapi_url="/v1/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.token = token and token.strip()
    app.state.max_bytes = checks.integer("max_bytes", max_bytes)
    app.state.batcher = Batcher()
    app.state.projects = {}
    for path in _model_paths(models):
        project = Project(path, worker_count(workers), encoder)
        if project.id in app.state.projects:
            raise InputError(f"Two files would be the project {project.id!r}; rename one")
        app.state.projects[project.id] = project
    app.include_router(router)
    handle_problems(app)
    origins = checks.identifiers("An origin", allow_origins)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    return app


def _model_paths(models: PathLike | Iterable[PathLike]) -> list[Path]:
    """Leave out the models' files of examples, which a pattern such as models/* finds too."""
    given = [models] if isinstance(models, str | os.PathLike) else models
    paths = [as_path(path).absolute() for path in given]
    examples = {examples_path(path) for path in paths}

    def holds_examples(path: Path) -> bool:
        is_left_by_a_save = path.suffix.startswith((".old", ".new"))
        return (path.with_suffix("") if is_left_by_a_save else path) in examples

    return [path for path in paths if not holds_examples(path.resolve())]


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
    project = await _project(request)
    form = await requests.read_form(request, requests.SuggestForm)
    document = Document(form.text, title=form.metadata_title)
    [results] = await _suggestions(request, project, [document], form)
    return json_response({"results": results})


@router.post(
    f"{_PROJECT}/suggest-batch",
    openapi_extra=_operation(requests.Batch, query=requests.SuggestOptions),
)
async def suggest_batch(request: Request) -> Response:
    """Suggest labels for each of a few texts."""
    project = await _project(request)
    options = requests.SuggestOptions.model_validate(dict(request.query_params))
    given = (await requests.read_json(request, requests.Batch)).documents
    documents = [Document(x.text, title=x.metadata.title) for x in given]
    found = zip(given, await _suggestions(request, project, documents, options), strict=True)
    return json_response([{"results": y, "document_id": x.document_id} for x, y in found])


@router.post(f"{_PROJECT}/explain", openapi_extra=_operation(requests.ExplainForm, FORM))
async def explain(request: Request) -> Response:
    """Show the evidence for one label on one text. What points to a document needs the token."""
    project = await _project(request)
    form = await requests.read_form(request, requests.ExplainForm)
    may_see_documents = _has_token(request)
    if may_see_documents and not await project.refresh():  # it may have forgotten some since
        raise Problem(503, "The model's file has changed, and cannot be read")
    model = project.model
    names = project.names(model, form.language)
    if not hasattr(model, "explain"):
        raise InputError("Only a Tagger explains its scores")
    label = await asyncio.to_thread(model.taxonomy.get, form.uri)
    if label is None:
        raise InputError(f"The vocabulary lacks {form.uri!r}")
    document = Document(form.text, title=form.metadata_title)
    explanation = await asyncio.to_thread(quietly, model.explain, document, label.id)
    if not may_see_documents:
        explanation = without_private_evidence(model, explanation)
    evidence = evidence_record(translated(explanation, names))
    return json_response(_result(label.id, explanation.score, names) | evidence)


@router.post(
    f"{_PROJECT}/learn", status_code=204, openapi_extra=_operation(requests.IndexedDocuments)
)
async def learn(request: Request) -> Response:
    """Learn from indexed documents, and save the model. This needs the token."""
    project = await _project(request)
    if not _has_token(request):
        token = request.app.state.token
        reason = "The token is missing or wrong" if token else "The service has no token for it"
        raise Problem(403, reason, title="Learning not allowed")
    given = await requests.read_json(request, requests.IndexedDocuments)
    documents = [indexed.as_document() for indexed in given.root]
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
    return json_response({"projects": [x.describe() for x in await _projects(request)]})


@router.get(_PROJECT, openapi_extra=_operation())
async def project(request: Request) -> Response:
    """Describe one project."""
    served = await _project(request)
    return json_response(served.describe())


@router.get("/v1/vocabs")
async def vocabs(request: Request) -> Response:
    """Describe every project's vocabulary."""
    served = await _projects(request)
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


async def _project(request: Request) -> Project:
    id = request.path_params["project_id"]
    if id not in request.app.state.projects:
        raise Problem(404, f"There is no project {id!r}", title="Project not found")
    project = request.app.state.projects[id]
    await project.refresh()
    return project


async def _projects(request: Request) -> list[Project]:
    served = list(request.app.state.projects.values())
    for project in served:
        await project.refresh()
    return served


async def _suggestions(
    request: Request, project: Project, documents: list[Document], options: requests.SuggestOptions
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
