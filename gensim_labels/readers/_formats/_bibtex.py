"""BibTeX and BibLaTeX, through bibtexparser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import split

_TAGS = {
    "id": "citekey",
    "title": "title",
    "text": "abstract",
    "labels": "keywords keyword author_keywords",
    "year": "year date",
}


def documents(source: Source) -> Iterator[Document]:
    tags = {role: names.lower() for role, names in _fields.tags_of(source, _TAGS).items()}
    return _fields.documents(source, _records(source, tags), tags)


def _records(source: Source, tags: _fields.Tags) -> Iterator[tuple[int, _fields.Fields]]:
    latex = require("pylatexenc.latex2text", "formats").LatexNodes2Text()
    wanted = re.split("[ +]", " ".join(tags.values()))
    for number, entry in _entries(source):
        fields = defaultdict(list, citekey=[entry.key])
        for field in (x for x in entry.fields if x.key.lower() in wanted):
            name, value = field.key.lower(), " ".join(str(field.value).split())
            mark = source.options.separator
            mark = (";" if ";" in value else ",") if mark is None else mark
            for text in split(value, mark if name in re.split("[ +]", tags["labels"]) else ""):
                if "\\" in text or "{" in text:
                    # Exports leave these bare, and LaTeX would take % for the start of a comment.
                    text = latex.latex_to_text(re.sub(r"(?<!\\)([%&#])", r"\\\1", text))
                fields[name].append(text)
        yield number, fields


def _entries(source: Source) -> Iterator[tuple[int, Any]]:
    """Parse an entry at a time, so that the file streams and its keys may repeat."""
    bibtexparser = require("bibtexparser", "formats")
    macros: dict[str, str] = {}
    for number, text in _fields.records(source, r"[ \t]*@[A-Za-z]+ *[{(]"):
        words = re.findall(r"[=#]\s*([\w:.-]+)", text.lower())
        library = bibtexparser.parse_string("".join({macros.get(x, "") for x in words}) + text)
        for string in library.strings:
            macros[string.key.lower()] = f"{string.raw}\n"
        yield from ((number, entry) for entry in library.entries)
        for failed in library.failed_blocks:
            if failed.ignore_error_block is None:
                raise source.error(f"this entry is malformed, or {TRUNCATED}", number)
            if hasattr(failed.ignore_error_block, "fields"):  # it only repeats a field
                yield number, failed.ignore_error_block
