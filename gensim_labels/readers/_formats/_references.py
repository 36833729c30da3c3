"""Exported references: RIS and Web of Science through rispy, and BibTeX through bibtexparser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import LATEX, TRUNCATED
from gensim_labels.readers._sniffing import format_of
from gensim_labels.readers._values import split

RIS = {"id": "ID AN", "title": "TI T1 CT BT", "text": "AB N2", "labels": "KW", "year": "PY Y1 DA"}
WOS = {"id": "UT", "title": "TI", "text": "AB", "labels": "DE", "year": "PY EA"}
BIBTEX = {
    "id": "citekey",
    "title": "title",
    "text": "abstract",
    "labels": "keywords keyword author_keywords",
    "year": "year date",
}


def ris(source: Source, tags: _fields.Tags) -> _fields.Records:
    """Parse a record at a time: on a whole file, rispy drops an unfinished one without a word."""
    rispy, is_ris = require("rispy", "formats"), format_of(source) == "ris"
    wanted = re.findall(r"\w+", " ".join(tags.values()))
    parser = (rispy.RisParser if is_ris else rispy.WokParser)(
        mapping={x: x for x in ("TY", "PT", *wanted)}, list_tags=wanted, skip_unknown_tags=True
    )
    for number, text in _fields.records(source, "TY  ?-" if is_ris else "PT "):
        if is_ris:  # each line is a keyword, also one without a tag
            text = re.sub(r"(?m)^([A-Z][A-Z\d])[ \xa0]{1,2}[-–](?:[^\S\n]|$)", r"\1  - ", text)
        else:  # Web of Science wraps one long list
            text = re.sub(r"(?<![ \t])[ \t]*+\n {3}", " ", text)
        parsed = parser.parse(text)
        if len(parsed) != 1 or len(re.findall(r"(?m)^ER(?:  -| *$)", text)) != 1:
            raise source.error(f"a record lacks its first or its ER line, or {TRUNCATED}", number)
        yield number, parsed[0]


def bibtex(source: Source, tags: _fields.Tags) -> _fields.Records:
    latex = require("pylatexenc.latex2text", "formats").LatexNodes2Text()
    wanted = {x.lower(): (x, role) for role in tags for x in re.split("[ +]", tags[role])}
    for number, entry in _entries(source):
        fields = defaultdict(list, citekey=[entry.key])
        for field in (x for x in entry.fields if x.key.lower() in wanted):
            name, role = wanted[field.key.lower()]
            # Web of Science puts each value in a second pair of braces.
            value = re.sub(r"^\{([^{}]*)\}$", r"\1", " ".join(str(field.value).split()))
            is_list = role == "labels" and source.options.separator is None
            for text in split(value, ";" if ";" in value else ",") if is_list else [value]:
                if "\\" in text or "{" in text:
                    source.check(len(text), LATEX, number)
                    # Exports leave these bare, and LaTeX would take % for the start of a comment.
                    with suppress(LookupError, TypeError, AttributeError, RecursionError):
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
