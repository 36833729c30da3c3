"""Libraries' records: MARC 21 as XML or through pymarc, and Dublin Core, bare or as harvested."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._sniffing import XML

_MARC_FIELDS = ("{*}controlfield", "{*}datafield")
MARC = {
    "id": "001",
    "title": "245",
    "text": "520",
    "labels": "600+610+611+630+647+648+650+651+689 653",
    "year": "008 264 260",
}
_SUBFIELDS = {"245": "abnp", "520": "ab", "264": "c", "260": "c"}

# Its place, its leader, and each field's tag with its text or its pairs of subfield code and text.
Record = tuple[int, str, list[tuple[str, str | list[tuple[str, str]]]]]
_DC_FIELDS = ("{http://purl.org/dc/elements/1.1/}*", "{http://purl.org/dc/terms/}*")
_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
DUBLIN_CORE = {
    "id": "header identifier",
    "title": "title",
    "text": "abstract description",
    "labels": "subject",
    "year": "issued date created",
}


def marc(source: Source, tags: _fields.Tags) -> _fields.Records:
    for line, leader, found in (_from_xml if XML.match(source.preview()) else _from_binary)(source):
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
                # Marks enclose an article that is skipped in sorting.
                fields[tag].append(re.sub("[\x98\x9c]|<<|>>", "", text).rstrip(" /:;="))
        if not re.match(".{5}(d|.[uvxy])", leader):  # deleted, or a record of holdings
            yield line, fields


def _subjects(tag: str, subfields: list[tuple[str, str]]) -> list[str]:
    """Give a field's URI, or else its heading as LCSH writes it: "Saws--History"."""
    for code, text in subfields:
        if code == "0" and (uri := re.search(r"https?://\S*[^\s.]", text)):
            return [uri[0]]
    if tag == "653":  # each $a is a keyword of its own
        return [text for code, text in subfields if code == "a"]
    name = "".join(
        ("--" if code in "vxyz" else " ") + text.strip()
        for code, text in subfields
        if code.islower() and code not in ("hijw" if tag == "611" else "ehiw")  # roles and remarks
    )
    # Cataloguers end a heading with a full stop, which after an abbreviation is part of the name.
    is_abbreviated = re.search(r"\b([A-Z]|etc|Inc|Ltd|Co|Jr|Sr)\.$", name)
    return [name if is_abbreviated else re.sub("[.,]$", "", name)]


def _from_xml(source: Source) -> Iterator[Record]:
    for record, _ in _harvested(source, "MARC", *_MARC_FIELDS):
        fields = [
            (x.get("tag", ""), [(y.get("code", "?"), _xml.text_of(y)) for y in x] or x.text or "")
            for x in record.iterchildren(*_MARC_FIELDS)
        ]
        yield record.sourceline, record.findtext("{*}leader", ""), fields


def _from_binary(source: Source) -> Iterator[Record]:
    source.unit = "record"
    encoding = source.options.encoding or "iso8859-1"  # which means MARC-8 to pymarc
    with source.open() as stream:
        reader = require("pymarc", "formats").MARCReader(stream, file_encoding=encoding)
        for number, record in enumerate(reader, 1):
            if record is not None:
                fields = [(x.tag, x.data if x.is_control_field() else x.subfields) for x in record]
                yield number, str(record.leader), fields
            elif reader.current_chunk.strip(b"\r\n \x1a"):
                cause = f"it is damaged ({reader.current_exception}), or {TRUNCATED}"
                raise source.error(cause, number)


def dublin_core(source: Source, tags: _fields.Tags) -> _fields.Records:
    for holder, identifier in _harvested(source, "Dublin Core", *_DC_FIELDS):
        fields = defaultdict(list, header=[identifier])
        for x in holder.iterchildren(*_DC_FIELDS):
            fields[x.tag.partition("}")[2]].append(x.get(_RESOURCE) or _xml.text_of(x))
        yield holder.sourceline, fields


def _harvested(source: Source, kind: str, *fields: str) -> Iterator[tuple[_xml.Element, str]]:
    """Yield the elements that hold such fields, each with its id in OAI-PMH's envelope, if any."""
    for node in _xml.records(source, "ListRecords", "GetRecord", "collection", "records"):
        name = node.tag.rpartition("}")[2]
        if name == "OAI-PMH":
            answer = _xml.text_of(node.find("{*}error")) or "ask with verb=ListRecords"
            raise source.error(f"the server's answer holds no records ({answer})")
        if name == "resumptionToken" or node.find("{*}header[@status='deleted']") is not None:
            continue
        inner = next(node.iterchildren("{*}metadata"), node)
        if not (holders := dict.fromkeys(x.getparent() for x in inner.iterdescendants(*fields))):
            raise source.error(f"this is no {kind} record; harvest oai_dc or MARC", node.sourceline)
        for holder in holders:
            yield holder, _xml.text_of(node.find("{*}header/{*}identifier"))
