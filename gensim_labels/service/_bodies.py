"""Read a request's body within the limits of size, time and memory."""

import asyncio
import re
import shutil
from collections.abc import AsyncGenerator, Callable
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from gensim_labels.errors import InputError
from gensim_labels.service._forms import decode_form
from gensim_labels.service._problems import Problem

MAX_BYTES = 20_000_000
MAX_FILES = 500
UPLOAD_SECONDS = 60
SMALL_BYTES = 256_000  # such a body is decoded at once, and never refused for want of memory

FORM, JSON, FILES = "application/x-www-form-urlencoded", "application/json", "multipart/form-data"

# An escaped backslash, a whole surrogate pair, or half of one.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)", re.IGNORECASE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONGEST_NAME = 200  # bytes of an uploaded file's name

Body = TypeVar("Body", bound=BaseModel)


class MemoryBudget:
    """Bounds the bytes of the large bodies of all requests that are under way."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held: dict[asyncio.Task[object], int] = {}

    def hold(self, size: int) -> None:
        """Count `size` bytes for the current request, until it has been answered."""
        task = asyncio.current_task()
        assert task is not None
        if task not in self._held:
            task.add_done_callback(self._held.pop)
        self._held[task] = size
        if sum(self._held.values()) > self._limit:
            self._held[task] = 0
            raise Problem(503, "Too many large requests are under way; try again shortly")


async def read_form(request: Request, kind: type[Body]) -> Body:
    return await _decoded(request, FORM, lambda body: kind.model_validate(decode_form(body)))


async def read_json(request: Request, kind: type[Body]) -> Body:
    return await _decoded(request, JSON, lambda body: kind.model_validate_json(_mended(body)))


async def read_files(request: Request, folder: Path, limit: int) -> list[Path]:
    """Save the uploaded files in `folder`, under their own names as far as those are safe."""
    _require_media_type(request, FILES)
    if "content-type" not in request.headers:
        raise Problem(415, f"Send {FILES}")
    parser = MultiPartParser(
        request.headers, _chunks(request, limit), max_files=MAX_FILES, max_fields=0
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise InputError(f"The upload cannot be read: {error}") from None
    try:
        uploads = [upload for _, upload in form.multi_items() if isinstance(upload, UploadFile)]
        if not uploads:
            raise InputError("The upload has no file")
        return [await asyncio.to_thread(_save, upload, folder) for upload in uploads]
    finally:
        await form.close()


def _save(upload: UploadFile, folder: Path) -> Path:
    name = PureWindowsPath(upload.filename or "").name  # which knows both kinds of slash
    name = "".join(x if x.isprintable() and x not in '<>:"|?*' else "_" for x in name)
    name = name.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(". ") or "upload"
    try:
        with (folder / name).open("xb") as file:
            shutil.copyfileobj(upload.file, file)
    except FileExistsError:
        raise InputError(f"Two of the files are called {name!r}") from None
    return folder / name


def _mended(body: bytes) -> str:
    """Replace what is no character, such as the half of an emoji that cutting a text leaves."""
    text = body.decode(errors="replace")
    if not _SURROGATE.search(text):
        return text
    return _ESCAPE.sub(lambda escape: "\ufffd" if escape["half"] else escape[0], text)


async def _decoded(request: Request, media_type: str, decode: Callable[[bytes], Body]) -> Body:
    _require_media_type(request, media_type)
    state = request.app.state
    chunks, size = [], 0
    async for chunk in _chunks(request, state.max_bytes):
        chunks.append(chunk)
        size += len(chunk)
        if size > SMALL_BYTES:
            state.memory.hold(size)
    if size <= SMALL_BYTES:
        return decode(b"".join(chunks))
    return await state.lanes.long.run(lambda: decode(b"".join(chunks)))


def _require_media_type(request: Request, media_type: str) -> None:
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given and given != media_type:
        raise Problem(415, f"Send {media_type}, not {given}")


async def _chunks(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    too_large = Problem(413, f"A request has at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    # A minute, and another for each full request's worth of a larger upload.
    seconds = UPLOAD_SECONDS * max(1, limit // request.app.state.max_bytes)
    deadline = asyncio.get_running_loop().time() + seconds
    stream, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(stream, None)
        except TimeoutError:
            raise Problem(408, f"The request did not arrive within {seconds} seconds") from None
        if chunk is None:
            return
        size += len(chunk)
        if size > limit:
            raise too_large
        yield chunk
