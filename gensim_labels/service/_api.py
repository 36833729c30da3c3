"""The routes of Annif's REST API, and those for monitoring."""

import math
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gensim_labels._base.display import Names, evidence_record, translated
from gensim_labels._base.output import require_predictor
from gensim_labels._version import VERSION
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.service import _requests as requests
from gensim_labels.service._access import has_token, require_token
from gensim_labels.service._bodies import FORM, JSON, read_form, read_json
from gensim_labels.service._language import language_scores
from gensim_labels.service._problems import Problem, json_response
from gensim_labels.service._project import Project, all_projects, requested_project
from gensim_labels.service._requests import described
from gensim_labels.tagger import Tagger, without_private_evidence

TITLE = "gensim_labels REST API"

# The routes take only the request: FastAPI's injection of arguments costs as much as scoring.
router = APIRouter()
_PROJECT = "/v1/projects/{project_id}"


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
    project = await requested_project(request)
    form = await read_form(request, requests.SuggestForm)
    [results] = await _suggestions(request, project, [form.as_document()], form)
    return json_response({"results": results})


@router.post(
    f"{_PROJECT}/suggest-batch",
    openapi_extra=_operation(requests.Batch, query=requests.SuggestOptions),
)
async def suggest_batch(request: Request) -> Response:
    """Suggest labels for each of a few texts."""
    project = await requested_project(request)
    options = requests.SuggestOptions.model_validate(dict(request.query_params))
    given = (await read_json(request, requests.Batch)).documents
    documents = [x.as_document() for x in given]
    found = zip(given, await _suggestions(request, project, documents, options), strict=True)
    return json_response([{"results": y, "document_id": x.document_id} for x, y in found])


@router.post(f"{_PROJECT}/explain", openapi_extra=_operation(requests.ExplainForm, FORM))
async def explain(request: Request) -> Response:
    """Show the evidence for one label on one text. What points to a document needs the token."""
    project = await requested_project(request)
    form = await read_form(request, requests.ExplainForm)
    may_see_documents = has_token(request)
    if may_see_documents and not await project.refresh():  # it may have forgotten some since
        raise Problem(503, "The model's file has changed, and cannot be read")
    model, lanes = project.model, request.app.state.lanes
    names = project.names(model, form.language)
    if not hasattr(model, "explain"):
        raise InputError("Only a Tagger explains its scores")
    label = await lanes.page.run(model.taxonomy.get, form.uri)
    if label is None:
        raise InputError(f"The vocabulary lacks {form.uri!r}")
    document = form.as_document()
    explanation = await lanes.for_explaining(document).run(model.explain, document, label.id)
    if not may_see_documents:
        explanation = without_private_evidence(model, explanation)
    evidence = evidence_record(translated(explanation, names))
    return json_response(_result(label.id, explanation.score, names) | evidence)


@router.post(
    f"{_PROJECT}/learn", status_code=204, openapi_extra=_operation(requests.IndexedDocuments)
)
async def learn(request: Request) -> Response:
    """Learn from indexed documents, and save the model. This needs the token."""
    project = await requested_project(request)
    require_token(request, title="Learning not allowed")
    given = await read_json(request, requests.IndexedDocuments)
    documents = [indexed.as_document() for indexed in given.root]
    if documents:
        await project.learn(documents)
    return Response(status_code=204)


@router.post("/v1/detect-language", openapi_extra=described(requests.LanguageQuestion, JSON))
async def detect_language(request: Request) -> Response:
    """Score each of the given languages for a text. The language null stands for all others."""
    asked = await read_json(request, requests.LanguageQuestion)
    results = await request.app.state.lanes.page.run(language_scores, asked.text, asked.languages)
    return json_response({"results": results})


@router.get("/v1/")
async def info() -> Response:
    """Name the service and its version."""
    return json_response({"title": TITLE, "version": VERSION})


@router.get("/v1/projects")
async def projects(request: Request) -> Response:
    """Describe every project."""
    return json_response({"projects": [x.describe() for x in await all_projects(request)]})


@router.get(_PROJECT, openapi_extra=_operation())
async def project(request: Request) -> Response:
    """Describe one project."""
    served = await requested_project(request)
    return json_response(served.describe())


@router.get("/v1/vocabs")
async def vocabs(request: Request) -> Response:
    """Describe every project's vocabulary."""
    served = await all_projects(request)
    return json_response({"vocabs": [x.describe()["vocab"] for x in served]})


@router.get("/health")
@router.get("/v1/health")
async def health(request: Request) -> Response:
    """Say that the service is up, and what each project has learned from."""
    served = request.app.state.projects
    return json_response({"status": "ok", "projects": {id: served[id].health() for id in served}})


@router.get("/metrics")
async def metrics(request: Request) -> Response:
    """Report on requests and models in Prometheus's text format."""
    content = generate_latest(request.app.state.metrics.registry)
    return Response(content, media_type=CONTENT_TYPE_LATEST)


async def _suggestions(
    request: Request, project: Project, documents: list[Document], options: requests.SuggestOptions
) -> list[list[dict[str, Any]]]:
    model = require_predictor(project.model)
    names = project.names(model, options.language)
    # An AiTextML's scores may be negative, so Annif's default of 0 would cut them.
    threshold = -math.inf if options.threshold is None else options.threshold
    if isinstance(model, Tagger) and not 0 <= (options.threshold or 0) <= 1:
        raise InputError("threshold: a Tagger's scores are between 0 and 1")
    if not options.limit or not documents:
        return [[] for _ in documents]
    topn = min(options.limit, requests.MAX_RESULTS)
    rankings = await request.app.state.batcher.predict(model, documents, topn)
    return [
        [_result(id, score, names) for id, score in ranking if score >= threshold]
        for ranking in rankings
    ]


def _result(id: str, score: float, names: Names) -> dict[str, Any]:
    index = names.taxonomy.index
    label = index.labels[index.row[id]]
    notation = next(iter(label.notations), None)
    return {"uri": id, "label": names.of(label), "notation": notation, "score": score}
