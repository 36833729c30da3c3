"""The page's files, and the routes behind its Tag and Explore views. They are no public API."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from gensim_labels._base.display import Names
from gensim_labels._base.output import require_predictor
from gensim_labels._page.exploration import Exploration
from gensim_labels._page.files import MEDIA_TYPES, POLICY, static_files
from gensim_labels._page.subjects import SUGGESTIONS, subjects
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers import read_document
from gensim_labels.review import decisions_on, without_folder
from gensim_labels.service._access import has_token, require_token
from gensim_labels.service._bodies import read_files, read_json
from gensim_labels.service._problems import Problem, json_response
from gensim_labels.service._project import Project, all_projects, requested_project, tags_text
from gensim_labels.tagger import Tagger

router = APIRouter(include_in_schema=False)
PROJECT = "/page/projects/{project_id}"

MAX_LABELS = 200  # in one request

_FILE_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Query(BaseModel):
    typed: str = Field("", max_length=500)
    label: str | None = Field(None, max_length=2000)
    start: int = Field(0, ge=0)


class Labels(BaseModel):
    labels: list[str] = Field(min_length=1, max_length=MAX_LABELS)
    negative: list[str] = Field([], max_length=MAX_LABELS)


class Text(BaseModel):
    text: str
    title: str = ""
    labels: list[str] = Field([], max_length=MAX_LABELS)  # to describe, in place of the best ones


class Lesson(BaseModel):
    text: str
    title: str = ""
    id: str = Field(min_length=1, max_length=500)
    suggestions: dict[str, float] = Field(max_length=MAX_LABELS)
    verdicts: dict[str, bool] = Field(min_length=1, max_length=MAX_LABELS)


@router.get("/")
async def page(request: Request) -> Response:
    return _file(request, "index.html")


@router.get("/static/{name}")
async def static(request: Request) -> Response:
    return _file(request, request.path_params["name"])


@router.get("/page/session")
async def session(request: Request) -> Response:
    """Say what there is, and what this caller may do."""
    projects = [
        {
            "id": project.id,
            "languages": project.languages,
            "tags": tags_text(project.model),
            "probabilities": isinstance(project.model, Tagger),
            **project.exploration.summary(),
        }
        for project in await all_projects(request)
    ]
    state = request.app.state
    access = {"has_token": state.token is not None, "unlocked": has_token(request)}
    limits = {"max_bytes": state.max_bytes, "max_batch_bytes": state.max_batch_bytes}
    return answer({"projects": projects, **access, **limits})


@router.get(f"{PROJECT}/search")
async def search(request: Request) -> Response:
    exploration, names = explored(request, await requested_project(request))
    typed = _query(request).typed
    return answer(await request.app.state.lanes.page.run(exploration.search, typed, names))


@router.get(f"{PROJECT}/children")
async def children(request: Request) -> Response:
    exploration, names = explored(request, await requested_project(request))
    query, lane = _query(request), request.app.state.lanes.page
    return answer(await lane.run(exploration.children, query.label, query.start, names))


@router.get(f"{PROJECT}/card")
async def card(request: Request) -> Response:
    exploration, names = explored(request, await requested_project(request))
    label = _query(request).label or ""
    return answer(await request.app.state.lanes.page.run(exploration.card, label, names))


@router.post(f"{PROJECT}/nearest")
async def nearest(request: Request) -> Response:
    exploration, names = explored(request, await requested_project(request))
    asked, lane = await read_json(request, Labels), request.app.state.lanes.page
    return answer(await lane.run(exploration.nearest, asked.labels, asked.negative, names))


@router.get(f"{PROJECT}/dots")
async def dots(request: Request) -> Response:
    exploration, names = explored(request, await requested_project(request))
    return await request.app.state.lanes.map.run(lambda: answer(exploration.dots(names)))


@router.post(f"{PROJECT}/places")
async def places(request: Request) -> Response:
    exploration = (await requested_project(request)).exploration
    asked = await read_json(request, Labels)
    return answer(await request.app.state.lanes.map.run(exploration.places, asked.labels))


@router.post(f"{PROJECT}/tag")
async def tag(request: Request) -> Response:
    """Suggest subjects with their evidence."""
    project = await requested_project(request)
    given = await read_json(request, Text)
    # A model that cannot follow its file may still know documents that the file has forgotten.
    may_see_documents = has_token(request) and await project.refresh()
    exploration, names = explored(request, project)
    model = require_predictor(exploration.model)
    document = Document(given.text, title=given.title)

    def described() -> list[dict[str, Any]]:
        scores: dict[str, Any] = dict.fromkeys(map(exploration.id_of, given.labels))
        scores = scores or dict(model.predict_one(document, topn=SUGGESTIONS))
        return subjects(exploration, document, scores, names, may_see_documents=may_see_documents)

    return answer(await request.app.state.lanes.for_explaining(document).run(described))


@router.post(f"{PROJECT}/teach")
async def teach(request: Request) -> Response:
    """Learn the decisions on one text."""
    project = await requested_project(request)
    require_token(request)
    lesson = await read_json(request, Lesson)
    id_of = project.exploration.id_of
    decisions = decisions_on(
        Document(lesson.text, id=lesson.id, title=lesson.title),
        {id_of(label): score for label, score in lesson.suggestions.items()},
        {id_of(label): accepted for label, accepted in lesson.verdicts.items()},
    )
    await project.learn_decisions([decisions])
    return answer({})


@router.post("/page/read")
async def read(request: Request) -> Response:
    """Return the text of an uploaded document, and keep nothing."""
    state = request.app.state
    with TemporaryDirectory(prefix="gensim_labels-") as folder:
        files = await read_files(request, Path(folder), state.max_bytes)
        return await state.lanes.long.run(lambda: answer(_only_document(files, state.max_bytes)))


def explored(request: Request, project: Project) -> tuple[Exploration, Names]:
    """Return one state of the project's model, and its names in the request's language."""
    exploration = project.exploration
    return exploration, project.names(exploration.model, request.query_params.get("language", ""))


def answer(content: Any) -> Response:
    return json_response(content, headers={"Cache-Control": "no-store"})


def _query(request: Request) -> Query:
    return Query.model_validate(dict(request.query_params))


def _only_document(files: list[Path], limit: int) -> dict[str, Any]:
    if len(files) > 1:
        raise InputError("Send one file")
    with without_folder(files[0].parent) as notes:
        document = read_document(files[0])
    if len(document.full_text) > limit:
        raise Problem(413, f"A text has at most {limit:,} characters")
    return {"title": document.title, "text": document.text, "notes": notes}


def _file(request: Request, name: str) -> Response:
    if name not in static_files():
        raise Problem(404, "There is no such file")
    headers = {**_FILE_HEADERS, "ETag": _version(name)}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    return Response(static_files()[name], headers=headers, media_type=media_type)


@cache
def _version(name: str) -> str:
    return f'"{sha256(static_files()[name].encode()).hexdigest()[:16]}"'
