"""MARC's records and fields, from MARCXML or from the binary format, ISO 2709."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from gensim_labels.errors import require
from gensim_labels.readers._formats import _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED

XML_FIELDS = ("{*}controlfield", "{*}datafield")
Subfields = list[tuple[str, str]]  # each code and its text
_LEADER = 24  # bytes
_ENTRY = re.compile(r"(...)....(.....)")  # of the directory: a tag, a length and a position
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,6});")
# In MARC-8 an accent comes before its letter.
_BEYOND_ASCII = re.compile(rb"[\xe0-\xfe]{1,30}+[^\xe0-\xfe]|[\x80-\xff]")
_TOO_MANY_ACCENTS = re.compile(rb"[\xe0-\xfe]{31}")
# The ties, candrabindu and marks below that romanised text puts on any letter.
_FREE_MARKS = frozenset(b"\xeb\xec\xef\xf2\xf3\xf4\xf6\xf7\xfa\xfb")
_MAX_ODD_SHARE = 0.25  # of the characters beyond ASCII, in a file that really is MARC-8


@dataclass(slots=True)
class Field:
    """Its subfields are decoded when first asked for, as most fields are only counted."""

    tag: str
    second_indicator: str
    _content: Any
    _decode: Callable[[Any], Subfields] | None

    @property
    def subfields(self) -> Subfields:
        if self._decode is not None:
            self._content, self._decode = self._decode(self._content), None
        return self._content

    def all(self, wanted: str) -> list[str]:
        return [text.strip() for code, text in self.subfields if code == wanted]


class Record(NamedTuple):
    place: int  # its line, or its number in a binary file
    leader: str
    controls: dict[str, str]  # the text of each control field, by tag
    fields: list[Field]
    original: Any  # the XML element, or the bytes


def from_xml(element: _xml.Element, tags: Set[str]) -> Record:
    """Read the control fields, and the data fields with these tags."""
    leader, controls, fields = "", {}, []
    for child in element:
        tag = child.get("tag")
        if tag is None:
            leader = (child.text or "") if str(child.tag).endswith("leader") else leader
        elif tag < "010":
            controls[tag] = child.text or ""
        elif tag in tags:
            fields.append(Field(tag, child.get("ind2", ""), child, _xml_subfields))
    return Record(element.sourceline, leader, controls, fields, element)


def _xml_subfields(field: _xml.Element) -> Subfields:
    subfields = []
    for subfield in field:
        text = subfield.text or ""
        if len(subfield) or "\n" in text or "&" in text:
            text = _unescaped(_xml.text_of(subfield))
        subfields.append((subfield.get("code", "?"), text))
    return subfields or [("a", field.text or "")]  # a local control field, such as FMT


def from_binary(source: Source, tags: Set[str]) -> Iterator[Record]:
    """Read as `from_xml` does. pymarc's reader decodes every field, and MARC-8 is slow."""
    for number, data in _binary_records(source):
        decode = partial(_decoded_in, source, number, encoding_of(data, source.options.encoding))
        subfields = partial(_binary_subfields, decode)
        controls, fields = {}, []
        for tag, content in contents(source, number, data):
            if tag < "010":
                controls[tag] = decode(content)
            elif tag in tags:
                fields.append(Field(tag, content[1:2].decode("latin-1"), content, subfields))
        yield Record(number, data[:_LEADER].decode("latin-1"), controls, fields, data)


def _binary_subfields(decode: Callable[[bytes], str], content: bytes) -> Subfields:
    parts = content.split(b"\x1f")[1:]
    return [(chr(part[0]), _unescaped(decode(part[1:]))) for part in parts if part]


def decoded_text(source: Source, number: int, encoding: str | None, data: bytes) -> str:
    return _unescaped(_decoded_in(source, number, encoding, data))


def _decoded_in(source: Source, number: int, encoding: str | None, data: bytes) -> str:
    try:
        return _decoded(data, encoding)
    except UnicodeError:
        cause = f"its text is not {encoding or 'MARC-8'}; pass encoding="
        raise source.error(cause, number, option="encoding") from None


def check_marc_8(source: Source) -> None:
    """Refuse a code page under a leader that says MARC-8, as it would decode to nonsense."""
    if source.options.encoding:
        return
    uses: Counter[bytes] = Counter()
    for _, data in _binary_records(source):
        # An escape switches to another script, and is a sure sign of MARC-8.
        if not data.isascii() and b"\x1b" not in data and encoding_of(data, None) is None:
            uses.update(_BEYOND_ASCII.findall(data))
    odd = sum(count for character, count in uses.items() if not _is_marc_8(character))
    if odd > _MAX_ODD_SHARE * uses.total():
        raise source.error(
            "its text is neither MARC-8, as its leaders say, nor UTF-8. Name its code page, as in "
            "encoding='cp1252' or encoding='cp1251'.",
            option="encoding",
            values=["cp1252", "cp1251"],
        )
    if odd:
        source.warn(f"{odd:,} characters are unusual in MARC-8; see encoding=", option="encoding")


def _is_marc_8(character: bytes) -> bool:
    """Tell whether these bytes are a special letter, or accents on a letter that takes them."""
    mapping = require("pymarc.marc8_mapping", "formats").CODESETS[0x45]
    if any(byte >= 0x80 and byte not in mapping for byte in character):
        return False
    accents = [byte for byte in character[:-1] if byte not in _FREE_MARKS]
    if len(character) == 1:
        return True
    text = _decoded(character, None)
    marks = sum(map(bool, map(unicodedata.combining, text)))
    is_composed = marks < len(character) - 1
    return text[:1].isalpha() and len(character) <= 4 and (is_composed or not accents)


def _binary_records(source: Source) -> Iterator[tuple[int, bytes]]:
    """Cut at the terminators, as a change of encoding often leaves the stated lengths wrong."""
    source.unit = "record"
    number, rest = 0, b""
    for block in source.blocks():
        *records, rest = (rest + block).split(b"\x1d")
        for data in records:
            number += 1
            yield number, data.lstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
        if len(rest) > 1_000_000:  # a leader can state 99,999
            break
    if rest.strip(b"\r\n \x1a"):
        raise source.error(f"it has no end, so it is damaged or {TRUNCATED}", number + 1)


def contents(source: Source, number: int, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Pair the directory's tags with the fields, in the order of their starting positions."""
    head, *fields = data.split(b"\x1e")
    entries = _ENTRY.findall(head.decode("latin-1"), _LEADER)
    if not fields or fields.pop() or len(entries) != len(fields):
        raise source.error(f"its directory is damaged, or {TRUNCATED}", number)
    entries.sort(key=itemgetter(1))
    return zip(map(itemgetter(0), entries), fields, strict=True)


def encoding_of(data: bytes, given: str | None) -> str | None:
    """Return a record's encoding, or None for MARC-8."""
    says_unicode = data[9:10] == b"a"
    if given and not says_unicode:
        return given
    if says_unicode or not data.isascii():  # leaders are often left unchanged in a conversion
        with suppress(UnicodeError):
            data.decode()
            return "utf-8"
    return given or ("utf-8" if says_unicode else None)


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding or (data.isascii() and b"\x1b" not in data):
        return data.decode(encoding or "ascii")
    if _TOO_MANY_ACCENTS.search(data):  # pymarc would sort them, which takes quadratic time
        raise UnicodeError("no letter has so many accents")
    return require("pymarc", "formats").marc8_to_unicode(data, hide_utf8_warnings=True)


def _unescaped(text: str) -> str:
    """Undo `&#x014B;`, by which MARC writes a character that MARC-8 lacks."""
    return _REFERENCE.sub(_referenced, text) if "&#x" in text else text


def _referenced(reference: re.Match) -> str:
    number = int(reference[1], 16)
    is_character = 0 < number < 0xD800 or 0xDFFF < number <= 0x10FFFF
    return chr(number) if is_character else reference[0]
