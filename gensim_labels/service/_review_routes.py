"""The routes behind the page's Review view. Each needs the token. They are no public API."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from gensim_labels._base.output import require_predictor
from gensim_labels._page.subjects import subjects
from gensim_labels.review import Batch, downloads, without_folder, write_download
from gensim_labels.service._access import require_token
from gensim_labels.service._bodies import read_files, read_json
from gensim_labels.service._page_routes import MAX_LABELS, PROJECT, answer, explored
from gensim_labels.service._project import Project, requested_project

router = APIRouter(include_in_schema=False)
_BATCHES = f"{PROJECT}/batches"
_BATCH = f"{_BATCHES}/{{batch_id}}"

_LAST_NUMBER = 2**31


class Place(BaseModel):
    number: int | None = Field(None, ge=1, le=_LAST_NUMBER)
    after: int = Field(0, ge=0, le=_LAST_NUMBER)  # without a number: the next open one after this


class Change(BaseModel):
    number: int = Field(ge=1, le=_LAST_NUMBER)
    verdicts: dict[str, bool | None] = Field({}, max_length=MAX_LABELS)
    done: bool | None = None


@router.get(_BATCHES)
async def batches(request: Request) -> Response:
    project = await _project(request)
    return answer(await request.app.state.lanes.page.run(project.batches.summaries))


@router.post(_BATCHES)
async def upload(request: Request) -> Response:
    project, state = await _project(request), request.app.state
    require_predictor(project.model)
    with project.batches.uploading() as folder:
        files = await read_files(request, folder, state.max_batch_bytes)
        batch = await state.lanes.batches.run(project.batches.add, files, project.model)
    return answer(await state.lanes.page.run(batch.summary))


@router.get(_BATCH)
async def summary(request: Request) -> Response:
    _, batch = await _batch(request)

    def described() -> dict[str, Any]:
        return batch.summary() | {"formats": list(downloads(batch).items())}

    return answer(await request.app.state.lanes.page.run(described))


@router.get(f"{_BATCH}/download")
async def download(request: Request) -> Response:
    project, batch = await _batch(request)
    _, names = explored(request, project)
    name = request.query_params.get("format", "")

    def written() -> Response:
        uploads = batch.files()[0].parent
        with TemporaryDirectory(dir=batch.folder) as folder, without_folder(uploads) as notes:
            content = write_download(batch, name, Path(folder), names).read_bytes()
        # Those of the upload have been shown. A proxy has room for only a short header.
        new_notes = [note[:200] for note in notes if note not in batch.upload().notes][:2]
        headers = {"Cache-Control": "no-store", "X-Notes": json.dumps(new_notes)}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return await request.app.state.lanes.batches.run(written)


@router.delete(_BATCH)
async def delete(request: Request) -> Response:
    project, batch = await _batch(request)
    await request.app.state.lanes.batches.run(project.batches.remove, batch.id)
    return answer({})


@router.get(f"{_BATCH}/document")
async def document(request: Request) -> Response:
    """Return a document with its subjects and the decisions so far, or null if all are done."""
    project, batch = await _batch(request)
    may_see_documents = await project.refresh()
    exploration, names = explored(request, project)
    place, lanes = Place.model_validate(dict(request.query_params)), request.app.state.lanes
    number = place.number or await lanes.page.run(batch.next_open, place.after)
    if number is None:
        return answer(None)
    item = await lanes.page.run(lambda: batch.item(number).in_terms_of(exploration.taxonomy))
    shown = item.document
    ids = dict.fromkeys([*shown.labels, *item.suggestions, *item.verdicts])
    scores: dict[str, Any] = {id: item.suggestions.get(id) for id in ids}
    described = await lanes.for_explaining(shown).run(
        subjects, exploration, shown, scores, names, may_see_documents=may_see_documents
    )
    return answer(
        {
            "number": number,
            "id": shown.id,
            "title": shown.title,
            "text": shown.text if isinstance(shown.text, str) else " ".join(shown.text),
            "subjects": described,
            "existing": shown.labels,
            "verdicts": item.verdicts,
            "done": item.done,
        }
    )


@router.post(f"{_BATCH}/decide")
async def decide(request: Request) -> Response:
    project, batch = await _batch(request)
    change = await read_json(request, Change)

    def decided() -> dict[str, Any]:
        id_of = project.exploration.id_of
        verdicts = {id_of(label): verdict for label, verdict in change.verdicts.items()}
        batch.decide(change.number, verdicts, change.done)
        return batch.summary()

    return answer(await request.app.state.lanes.page.run(decided))


@router.post(f"{_BATCH}/teach")
async def teach(request: Request) -> Response:
    """Learn the decisions that the model has not been taught yet."""
    project, batch = await _batch(request)
    lane, taxonomy = request.app.state.lanes.page, project.model.taxonomy
    items = await lane.run(lambda: [item.in_terms_of(taxonomy) for item in batch.untaught()])
    taught = await project.learn_decisions([item.decisions() for item in items]) if items else 0
    await lane.run(batch.mark_taught, items)
    return answer(
        {"taught": taught, "wordless": len(items) - taught, "batch": await lane.run(batch.summary)}
    )


async def _project(request: Request) -> Project:
    require_token(request)
    return await requested_project(request)


async def _batch(request: Request) -> tuple[Project, Batch]:
    project = await _project(request)
    return project, project.batches[request.path_params["batch_id"]]
