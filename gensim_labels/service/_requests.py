"""What a request may hold, and reading it within the limits."""

import asyncio
import base64
import hmac
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel, Field, RootModel

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.service._problems import Problem

MAX_BYTES = 20_000_000
MAX_BATCH = 32
MAX_LEARNED = 1000
MAX_RESULTS = 1000
MAX_FORM_FIELDS = 100
UPLOAD_SECONDS = 60

FORM, JSON = "application/x-www-form-urlencoded", "application/json"

Body = TypeVar("Body", bound=BaseModel)


class SuggestOptions(BaseModel):
    limit: int = Field(10, ge=0, description=f"The most results; {MAX_RESULTS} at most are given")
    threshold: float = Field(0.0, ge=0, le=1, description="Leave out lower scores")
    language: str = Field("", max_length=100, description="Of the labels' names")


class SuggestForm(SuggestOptions):
    text: str
    metadata_title: str = ""


class ExplainForm(BaseModel):
    text: str
    metadata_title: str = ""
    uri: str = Field(min_length=1, description="The label's id")
    language: str = Field("", max_length=100, description="Of the labels' names")


class Metadata(BaseModel):
    title: str = ""


class BatchDocument(BaseModel):
    text: str
    document_id: str | None = None
    metadata: Metadata = Metadata()


class Batch(BaseModel):
    documents: list[BatchDocument] = Field(max_length=MAX_BATCH, fail_fast=True)


class Subject(BaseModel):
    uri: str


class IndexedDocument(BatchDocument):
    subjects: list[Subject] = Field(max_length=MAX_LABELS_PER_DOCUMENT, fail_fast=True)

    def as_document(self) -> Document:
        labels = [subject.uri for subject in self.subjects]
        return Document(self.text, labels, id=self.document_id or None, title=self.metadata.title)


class IndexedDocuments(RootModel):
    root: Annotated[list[IndexedDocument], Field(max_length=MAX_LEARNED, fail_fast=True)]


async def read_form(request: Request, kind: type[Body]) -> Body:
    body = await _read_body(request, FORM)
    if body.count(b"&") >= MAX_FORM_FIELDS:
        raise Problem(400, f"A form has at most {MAX_FORM_FIELDS} fields. Is its text URL-encoded?")
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return kind.model_validate(dict(fields))


async def read_json(request: Request, kind: type[Body]) -> Body:
    return kind.model_validate_json(await _read_body(request, JSON))


def described(kind: type[BaseModel], media_type: str) -> dict[str, Any]:
    """Describe a body for OpenAPI. FastAPI would read it ahead of the limits and the token."""
    schema = kind.model_json_schema()
    parts = schema.pop("$defs", {})

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(inlined, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(parts[node["$ref"].rpartition("/")[2]])
        return {key: inlined(value) for key, value in node.items()}

    return {"requestBody": {"required": True, "content": {media_type: {"schema": inlined(schema)}}}}


def carries_token(request: Request, token: str) -> bool:
    """Accept a bearer token, or the password of Basic, which a client takes from its base URL."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    given = value.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given, token.encode())


async def _read_body(request: Request, media_type: str) -> bytes:
    limit = request.app.state.max_bytes
    too_large = Problem(413, f"A request has at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given and given != media_type:
        raise Problem(415, f"Send {media_type}, not {given}")
    body = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise Problem(408, f"The request did not arrive within {UPLOAD_SECONDS} seconds") from None
    return bytes(body)
