"""What a request to Annif's API may hold."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, RootModel

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.readers import document_with_metadata

MAX_BATCH = 32
MAX_LEARNED = 1000
MAX_RESULTS = 1000
MAX_METADATA = 100
MAX_LANGUAGES = 200


class SuggestOptions(BaseModel):
    limit: int = Field(10, ge=0, description=f"The most results; {MAX_RESULTS} at most are given")
    threshold: float | None = Field(None, allow_inf_nan=False, description="Leave out lower scores")
    language: str = Field("", max_length=100, description="Of the labels' names")


class Text(BaseModel):
    text: str
    metadata: dict[str, Any] = Field({}, max_length=MAX_METADATA)

    def as_document(self) -> Document:
        return document_with_metadata(self.text, self.metadata)


class TextForm(BaseModel, extra="allow"):
    """A field such as `metadata_title` or `metadata_abstract` may stand beside the text."""

    text: str

    def as_document(self) -> Document:
        metadata = {
            name.removeprefix("metadata_"): value
            for name, value in (self.model_extra or {}).items()
            if name.startswith("metadata_")
        }
        return document_with_metadata(self.text, metadata)


class SuggestForm(TextForm, SuggestOptions):
    __doc__ = TextForm.__doc__


class ExplainForm(TextForm):
    uri: str = Field(min_length=1, description="The label's id")
    language: str = Field("", max_length=100, description="Of the labels' names")


class BatchDocument(Text):
    document_id: str | None = None


class Batch(BaseModel):
    documents: list[BatchDocument] = Field(max_length=MAX_BATCH, fail_fast=True)


class Subject(BaseModel):
    uri: str


class IndexedDocument(BatchDocument):
    subjects: list[Subject] = Field(max_length=MAX_LABELS_PER_DOCUMENT, fail_fast=True)

    def as_document(self) -> Document:
        labels = tuple(subject.uri for subject in self.subjects)
        return replace(super().as_document(), labels=labels, id=self.document_id or None)


class IndexedDocuments(RootModel):
    root: Annotated[list[IndexedDocument], Field(max_length=MAX_LEARNED, fail_fast=True)]


class LanguageQuestion(BaseModel):
    text: str
    languages: list[str] = Field(min_length=1, max_length=MAX_LANGUAGES, fail_fast=True)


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
