"""MARCXML. A record keeps its own elements, prefixes and indentation."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain
from typing import Any, BinaryIO

from gensim_labels.records._marc_fields import Field, place_of
from gensim_labels.records._subjects import plain

_NAMESPACE = "http://www.loc.gov/MARC21/slim"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def fields_of(record: Any) -> list[Field]:
    fields = []
    for child in _field_elements(record):
        tag = child.get("tag")
        if child.tag.endswith("controlfield"):
            fields.append(Field(tag, None, [("", child.text or "")]))
        else:
            indicators = "".join(child.get(name, "")[:1] or " " for name in ("ind1", "ind2"))
            subfields = [
                (x.get("code", "?"), "".join(x.itertext())) for x in child.iter("{*}subfield")
            ]
            fields.append(Field(tag, indicators, subfields))
    return fields


def leader_of(record: Any) -> str:
    return record.findtext("{*}leader", "")


def with_fields(original: Any, added: Sequence[Field]) -> Any:
    record = deepcopy(original)  # the reader still needs its tree
    record.tail = None
    for field in added:
        others = _field_elements(record)
        at = place_of(field.tag, [other.get("tag") for other in others])
        element = _append(record, field, model=others[-1])
        _indent_like(element, others[-1], record)
        if at < len(others):
            others[at].addprevious(element)
        else:  # the last field's tail leads to the record's end tag
            element.tail, others[-1].tail = others[-1].tail, element.tail
            others[-1].addnext(element)
    return record


def from_fields(leader: str, fields: Iterable[Field]) -> Any:
    from lxml import etree

    record = etree.Element(f"{{{_NAMESPACE}}}record", nsmap={None: _NAMESPACE})
    in_unicode = plain(f"{leader[:9]}a{leader[10:]}")
    etree.SubElement(record, f"{{{_NAMESPACE}}}leader").text = in_unicode
    for field in fields:
        _append(record, field, model=record)
    etree.indent(record)
    return record


def write_collection(records: Iterable[Any], file: BinaryIO) -> None:
    """Write the records in one `collection`, which has the first one's namespace."""
    from lxml import etree

    records = iter(records)
    first = next(records, None)
    namespace = _NAMESPACE if first is None else etree.QName(first).namespace
    prefixes = {getattr(first, "prefix", None): namespace} if namespace else {}
    with etree.xmlfile(file, encoding="UTF-8") as xml:
        xml.write_declaration()
        with xml.element(etree.QName(namespace, "collection"), nsmap=prefixes):
            for record in () if first is None else chain([first], records):
                xml.write("\n", record)
            xml.write("\n")
    file.write(b"\n")


def _field_elements(record: Any) -> list[Any]:
    return [child for child in record if child.get("tag") is not None]


def _append(record: Any, field: Field, model: Any) -> Any:
    """Add a field at the record's end, in the namespace of the element `model`."""
    from lxml import etree

    def add(parent: Any, name: str, **attributes: str) -> Any:
        return etree.SubElement(parent, etree.QName(etree.QName(model).namespace, name), attributes)

    if field.indicators is None:
        element = add(record, "controlfield", tag=_valid(field.tag))
        element.text = _valid(field.subfields[0][1])
        return element
    tag, indicators = _valid(field.tag), _valid(field.indicators)
    element = add(record, "datafield", tag=tag, ind1=indicators[0], ind2=indicators[1])
    for code, text in field.subfields:
        add(element, "subfield", code=_valid(code)).text = _valid(text)
    return element


def _valid(text: str) -> str:
    """Replace the characters that XML cannot hold, and keep every position."""
    return _NOT_IN_XML.sub(" ", text)


def _indent_like(element: Any, model: Any, record: Any) -> None:
    before = record.text if record.text and record.text.isspace() else None
    inside = model.text if len(model) and model.text and model.text.isspace() else None
    element.tail, element.text = before, inside
    for subfield in element:
        subfield.tail = inside
    element[-1].tail = inside and before
