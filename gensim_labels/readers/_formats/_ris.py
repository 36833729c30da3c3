"""RIS and Web of Science's plain text, through rispy."""

import re
from collections.abc import Iterable

from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED

RIS = {"id": "ID AN", "title": "TI T1 CT BT", "text": "AB N2", "labels": "KW", "year": "PY Y1 DA"}
WOS = {"id": "UT", "title": "TI", "text": "AB", "labels": "DE", "year": "PY EA"}


def ris(source: Source, tags: _fields.Tags) -> _fields.Records:
    rispy, wanted = require("rispy", "formats"), _fields.named_in(*tags.values())
    # A tag has two spaces after it, so a wrapped line may start "NO - ". But some programs write
    # all their tags with one space, and then only a known tag counts.
    first = re.search(r"(?m)^TY([ \xa0]{1,2})[-–]", source.preview())
    is_narrow = first is not None and len(first[1]) == 1
    known = "|".join(map(re.escape, {*rispy.TAG_KEY_MAPPING, *wanted} - {"UK"}))
    narrow = known if is_narrow else r"ER(?=.-\s*$)"
    tag = re.compile(
        rf"(?m)^([A-Z][A-Z\d](?=[ \xa0]{{2}})|{narrow})[ \xa0]{{1,2}}[-–](?:[^\S\n]|$)"
    )
    start = r"TY[ \xa0]{1,2}[-–]" if is_narrow else r"TY[ \xa0]{2}[-–]"
    texts = ((line, tag.sub(r"\1  - ", text)) for line, text in _fields.records(source, start))
    return _parsed(source, texts, rispy.RisParser, wanted, end=r"(?m)^ER  -")


def web_of_science(source: Source, tags: _fields.Tags) -> _fields.Records:
    rispy, wanted = require("rispy", "formats"), _fields.named_in(*tags.values())
    # Its keywords are one long list that wraps, while in RIS each line is a keyword.
    wrap = re.compile(r"(?<![ \t])[ \t]*+\n {3}")
    texts = ((line, wrap.sub(" ", text)) for line, text in _fields.records(source, "PT "))
    return _parsed(source, texts, rispy.WokParser, wanted, end=r"(?m)^ER *$")


def _parsed(
    source: Source, texts: Iterable[tuple[int, str]], kind: type, wanted: set[str], end: str
) -> _fields.Records:
    """Parse a record at a time: on a whole file, rispy drops an unfinished one without a word."""
    mapping = {tag: tag for tag in ("TY", "PT", *wanted)}
    parser = kind(mapping=mapping, list_tags=list(wanted), skip_unknown_tags=True)
    for line, text in texts:
        parsed = parser.parse(text)
        if len(parsed) != 1 or len(re.findall(end, text)) != 1:
            raise source.error(f"a record lacks its first or its ER line, or {TRUNCATED}", line)
        yield line, parsed[0]
