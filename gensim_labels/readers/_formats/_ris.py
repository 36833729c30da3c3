"""RIS, and Web of Science's plain text, through rispy."""

import re
from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import split

_RIS = {"id": "ID AN", "title": "TI T1 CT", "text": "AB N2", "labels": "KW", "year": "PY Y1 DA"}
_WOS = {"id": "UT", "title": "TI", "text": "AB", "labels": "DE", "year": "PY EA"}


def documents(source: Source) -> Iterator[Document]:
    tags = _fields.tags_of(source, _RIS)
    return _fields.documents(source, _records(source, tags, is_ris=True), tags)


def web_of_science(source: Source) -> Iterator[Document]:
    tags = _fields.tags_of(source, _WOS)
    return _fields.documents(source, _records(source, tags, is_ris=False), tags)


def _records(
    source: Source, tags: _fields.Tags, is_ris: bool
) -> Iterator[tuple[int, _fields.Fields]]:
    """Parse a record at a time: on a whole file, rispy drops an unfinished one without a word."""
    rispy = require("rispy", "formats")
    wanted = ["TY", "PT", *re.findall(r"\w+", " ".join(tags.values()))]
    parser = (rispy.RisParser if is_ris else rispy.WokParser)(
        mapping={tag: tag for tag in wanted}, list_tags=wanted[2:], skip_unknown_tags=True
    )
    separator = ";" if source.options.separator is None else source.options.separator
    for number, text in _fields.records(source, "TY  ?-" if is_ris else "PT "):
        text = (
            re.sub(r"(?m)^([A-Z][A-Z\d])[ \xa0]{1,2}[-–](?=\s|$)", r"\1  -", text)
            if is_ris
            else text
        )
        ends = re.findall(r"(?m)^ER(?:  -| *$)", text)
        parsed = parser.parse(text)
        if len(ends) != 1 or len(parsed) != 1:
            raise source.error(f"a record lacks its first or its ER line, or {TRUNCATED}", number)
        fields = parsed[0]
        for tag in fields.keys() & re.findall(r"\w+", tags["labels"]):
            # In RIS each line is a keyword. Web of Science wraps one long list.
            lines = fields[tag] if is_ris else [" ".join(fields[tag])]
            fields[tag] = [label for line in lines for label in split(line, separator)]
        yield number, fields
