"""MEDLINE's tagged text, which PubMed also saves as .nbib."""

import re
from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_RECORD, RECORD_TOO_LONG
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import as_year, clean

_FIELD = re.compile(r"(?=[A-Z][A-Z0-9 ]{3}-)([A-Z0-9]+) *-(.*)|([A-Z]{2,4}) *- (.*)")

# The first line's number, and each tag's wrapped values.
Record = tuple[int, dict[str, list[list[str]]]]


def events(source: Source) -> Iterator[tuple[str, Record]]:
    """Yield each PMID with its record."""
    complete, last = 0, None
    for count, last in enumerate(_records(source), 1):
        start, fields = last
        if not (pmid := _joined(fields, "PMID")):
            raise source.error(f"this record has no PMID, so perhaps {TRUNCATED}", start)
        complete += _is_complete(last)
        yield pmid, last
        unfinished = count > 1 and complete == count - 1 and not _is_complete(last)
    if last is None:
        raise source.error("it has no line that starts with 'PMID-'")
    if unfinished:
        raise source.error(f"only the last record lacks its SO line, so {TRUNCATED}", last[0])


def pmids(source: Source) -> Iterator[str]:
    return (pmid for pmid, _ in events(source))


def document(source: Source, pmid: str, record: Record) -> Document:
    start, fields = record
    headings = (" ".join(lines).partition("/")[0] for lines in fields.get("MH", ()))
    try:
        return Document(
            _joined(fields, "AB") or _joined(fields, "OAB"),
            [name for heading in headings if (name := clean(heading.strip().lstrip("*")))],
            id=pmid,
            title=_joined(fields, "TI") or _joined(fields, "TT") or _joined(fields, "BTI"),
            year=as_year(_joined(fields, "DP")),
        )
    except InputError as error:
        raise source.error(error, start) from None


def _is_complete(record: Record) -> bool:
    """PubMed ends every record with its source, except for books."""
    return "SO" in record[1] or "BTI" in record[1]


def _joined(fields: dict[str, list[list[str]]], tag: str) -> str:
    return clean(" ".join(line for lines in fields.get(tag, ()) for line in lines))


def _records(source: Source) -> Iterator[Record]:
    start, size = 0, 0
    fields: dict[str, list[list[str]]] = {}
    value: list[str] = []
    for number, line in source.lines():
        if found := _FIELD.match(line):
            tag, value = found[1] or found[3], [(found[2] or found[4] or "").strip()]
            if tag == "PMID":
                if start:
                    yield start, fields
                start, size, fields = number, 0, {}
            fields.setdefault(tag, []).append(value)
        elif line.isspace():
            continue
        elif line[0].isspace():
            value.append(line.strip())
        elif start:
            cause = f"expected 'TAG - value' or an indented line, not {line.strip()!r:.60}"
            raise source.error(cause if line.endswith("\n") else TRUNCATED, number)
        if (size := size + len(line)) > MAX_RECORD:
            raise source.error(RECORD_TOO_LONG, number)
    if start:
        yield start, fields
