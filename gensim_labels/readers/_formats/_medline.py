"""MEDLINE's tagged text, which PubMed also saves as .nbib."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED

_FIELD = re.compile(r"(?m)^([A-Z][A-Z0-9]{0,3}) *-(.*(?:\n[^\S\n].*|\n$)*+)\n?")
_TAGS = {"id": "PMID", "title": "TI TT BTI", "text": "AB OAB", "labels": "MH", "year": "DP"}


def events(source: Source, *, quick: bool = False) -> Iterator[tuple[str, int, tuple[int, str]]]:
    """Yield each PMID with its version, which is 1, and its record's line number and text."""
    complete, count = 0, 0
    for count, (line, text) in enumerate(_fields.records(source, "PMID *-"), 1):  # noqa: B007
        if not (pmid := text.partition("\n")[0].partition("-")[2].strip()):
            raise source.error(f"this record has no PMID, so perhaps {TRUNCATED}", line)
        # PubMed ends every record with its source, except for books.
        is_complete = "\nSO " in text or "\nBTI " in text
        complete += is_complete
        yield pmid, 1, (line, text)
    if not count:
        raise source.error("it has no line that starts with 'PMID-'")
    if 0 < complete == count - 1 and not is_complete:
        raise source.error(f"only the last record lacks its SO line, so {TRUNCATED}", line)


def document(source: Source, pmid: str, record: tuple[int, str]) -> Document:
    line, text = record
    pieces = _FIELD.split(text)  # what lies between fields, a tag, its value, and so on
    if stray := "".join(pieces[::3]).strip():
        cause = f"expected 'TAG - value' or an indented line, not {stray!r:.60}"
        line += text.count("\n", 0, text.rfind("\n" + stray[:9]) + 1)
        raise source.error(cause if text.endswith("\n") else TRUNCATED, line)
    fields = defaultdict(list)
    for tag, value in zip(pieces[1::3], pieces[2::3], strict=True):
        fields[tag].append(" ".join(map(str.strip, value.split("\n"))) if "\n" in value else value)
    fields["MH"] = [heading.partition("/")[0].strip().lstrip("*") for heading in fields["MH"]]
    return _fields.from_fields(source, line, fields, _TAGS)
