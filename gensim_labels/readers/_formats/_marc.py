"""MARC 21 bibliographic records: MARCXML, and binary ones through pymarc."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED, problem
from gensim_labels.readers._sniffing import is_xml

_TAGS = {
    "id": "001",
    "title": "245",
    "text": "520",
    "labels": "600+610+611+630+647+648+650+651+689 653",
    "year": "008 264 260",
}
_SUBFIELDS = {"245": "abnp", "520": "ab", "264": "c", "260": "c"}

# The leader, and each field's tag with its text or its pairs of subfield code and text.
Record = tuple[str, list[tuple[str, str | list[tuple[str, str]]]]]


def documents(source: Source) -> Iterator[Document]:
    return _fields.documents(source, _records(source), _fields.tags_of(source, _TAGS))


def _records(source: Source) -> Iterator[tuple[int, _fields.Fields]]:
    parse = _from_xml if is_xml(source.preview()) else _from_binary
    for line, (leader, found) in parse(source):
        if leader[6:7] == "z":
            raise source.error("MARC authority records are not read; use the SKOS file", line)
        fields = defaultdict(list)
        for tag, content in found:
            if isinstance(content, str):
                fields[tag].append(content[7:11] if tag == "008" else content)
            elif tag.startswith(("6", "08")):
                fields[tag] += _subjects(tag, content)
            else:
                text = " ".join(x for code, x in content if code in _SUBFIELDS.get(tag, "a"))
                fields[tag].append(re.sub("[\x98\x9c]", "", text).rstrip(" /:;="))
        if leader[5:6] != "d":  # deleted
            yield line, fields


def _subjects(tag: str, subfields: list[tuple[str, str]]) -> list[str]:
    """Give a field's URI, or else its heading as LCSH writes it: "Saws--History"."""
    for code, text in subfields:
        if code == "0" and (uri := re.search(r"https?://\S+", text)):
            return [uri[0]]
    if tag == "653":  # each $a is a keyword of its own
        return [text for code, text in subfields if code == "a"]
    name = "".join(
        ("--" if code in "vxyz" else " ") + text.strip()
        for code, text in subfields
        if code in "abcdgnpqtvxyz"
    )
    # Cataloguers end a heading with a full stop, which after an initial is part of the name.
    return [re.sub(r"(?<!\b[A-Z])[.,]$", "", name)]


def _from_xml(source: Source) -> Iterator[tuple[int, Record]]:
    for node, _ in _xml.harvested(source, "collection", "records"):
        holders = dict.fromkeys(x.getparent() for x in node.iter("{*}controlfield", "{*}datafield"))
        if not holders:
            raise source.error("expected a MARC record with its fields", node.sourceline)
        for record in holders:
            fields = [
                (
                    x.get("tag", ""),
                    [(y.get("code", "?"), _xml.text_of(y)) for y in x] or x.text or "",
                )
                for x in record.iterchildren("{*}controlfield", "{*}datafield")
            ]
            yield record.sourceline, (record.findtext("{*}leader", ""), fields)


def _from_binary(source: Source) -> Iterator[tuple[int, Record]]:
    pymarc = require("pymarc", "formats")
    encoding = source.options.encoding or "iso8859-1"  # which means MARC-8 to pymarc
    with source.open() as stream:
        reader = pymarc.MARCReader(stream, file_encoding=encoding)
        for number, record in enumerate(reader, 1):
            if record is not None:
                fields = [(x.tag, x.data if x.is_control_field() else x.subfields) for x in record]
                yield 0, (str(record.leader), fields)
            elif reader.current_chunk.strip(b"\r\n \x1a"):
                cause = f"it is damaged ({reader.current_exception}), or {TRUNCATED}"
                raise problem(source.name, cause, number, "record")
