"""A single document that someone sends, read as it would be in a corpus."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._corpus import read_corpus
from gensim_labels.readers._formats._documents._detection import (
    ENDINGS,
    document_format,
    stem_and_ending,
)
from gensim_labels.readers._open import Options, Source
from gensim_labels.readers._tables._document_headers import CORPUS
from gensim_labels.readers._values import as_text, real_text


def document_with_metadata(text: str, metadata: Mapping[str, Any]) -> Document:
    """Take from Annif's metadata the title, and the fields that are text, such as "abstract"."""
    if not metadata:
        return Document(text)
    fields = [("text", text), *((name, as_text(value)) for name, value in metadata.items())]
    filled = [(name, value) for name, value in fields if real_text(value).strip()]
    roles = CORPUS.roles([name for name, _ in filled])
    titles = [filled[at][1] for at in roles.get("title", ())]
    texts = [filled[at][1] for at in roles.get("text", ())]
    return Document("\n".join(texts), title=" ".join(titles))


def read_document(path: Path) -> Document:
    """Read a file that is one document. One of records is refused before it is looked through."""
    source = Source(Options(), str(path), str(path))
    format = ENDINGS.get(stem_and_ending(path)[1]) or document_format(source)
    if format is None:
        raise source.error("it is no PDF, Word, HTML, EPUB or text file")
    [document] = read_corpus(path, format=format)
    return document
