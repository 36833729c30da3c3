"""MARC's records and fields, from MARCXML or from the binary format, ISO 2709."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import NamedTuple

from gensim_labels.errors import require
from gensim_labels.readers._formats import _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED

XML_FIELDS = ("{*}controlfield", "{*}datafield")
_LEADER, _ENTRY = 24, 12  # bytes in the leader, and in an entry of the directory
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,6});")
# In MARC-8 an accent comes before its letter.
_BEYOND_ASCII = re.compile(rb"[\xe0-\xfe]+[^\xe0-\xfe]|[\x80-\xff]")
# The ties, candrabindu and marks below that romanised text puts on any letter.
_FREE_MARKS = frozenset(b"\xeb\xec\xef\xf2\xf3\xf4\xf6\xf7\xfa\xfb")
_MAX_ODD_SHARE = 0.25  # of the characters beyond ASCII, in a file that really is MARC-8


class Field(NamedTuple):
    tag: str
    second_indicator: str
    subfields: list[tuple[str, str]]  # each code and its text. A control field has the code "".

    def all(self, wanted: str) -> list[str]:
        return [text.strip() for code, text in self.subfields if code == wanted]


class Record(NamedTuple):
    place: int  # its line, or its number in a binary file
    leader: str
    fields: list[Field]

    def control(self, tag: str) -> str:
        texts = (text for field in self.fields if field.tag == tag for text in field.all(""))
        return next(texts, "")


def from_xml(element: _xml.Element, tags: Set[str]) -> Record:
    """Read only the fields with these tags."""
    fields = []
    for field in element.iterchildren(*XML_FIELDS):
        tag = field.get("tag")
        if tag in tags:
            subfields = [(x.get("code", "?"), _unescaped(_xml.text_of(x))) for x in field]
            fields.append(Field(tag, field.get("ind2", ""), subfields or [("", field.text or "")]))
    leader = next((x.text or "" for x in element.iterchildren("{*}leader")), "")
    return Record(element.sourceline, leader, fields)


def from_binary(source: Source, tags: Set[str]) -> Iterator[Record]:
    """Decode only the fields with these tags: pymarc's reader decodes all, and MARC-8 is slow."""
    for number, data in _binary_records(source):
        try:
            encoding = _encoding_of(data, source.options.encoding)
            fields = [_field(tag, content, encoding) for tag, content in _contents(data, tags)]
        except UnicodeError:
            cause = "its text is not in the encoding that was expected; pass encoding="
            raise source.error(cause, number, option="encoding") from None
        except ValueError:
            raise source.error(f"its directory is damaged, or {TRUNCATED}", number) from None
        yield Record(number, data[:_LEADER].decode("latin-1"), fields)


def check_marc_8(source: Source) -> None:
    """Refuse a code page under a leader that says MARC-8, as it would decode to nonsense."""
    if source.options.encoding:
        return
    uses: Counter[bytes] = Counter()
    for _, data in _binary_records(source):
        # An escape switches to another script, and is a sure sign of MARC-8.
        if not data.isascii() and b"\x1b" not in data and _encoding_of(data, None) is None:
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


def _contents(data: bytes, tags: Set[str]) -> Iterator[tuple[str, bytes]]:
    """Pair the directory's entries with the fields, in the order of their starting positions."""
    head, *contents, rest = data.split(b"\x1e")
    directory = head[_LEADER:].decode("latin-1")
    entries = [directory[at : at + _ENTRY] for at in range(0, len(directory), _ENTRY)]
    entries.sort(key=lambda entry: entry[7:])
    if rest or len(directory) % _ENTRY:
        raise ValueError
    for entry, content in zip(entries, contents, strict=True):
        if entry[:3] in tags:
            yield entry[:3], content


def _encoding_of(data: bytes, given: str | None) -> str | None:
    """Return a record's encoding, or None for MARC-8."""
    says_unicode = data[9:10] == b"a"
    if given and not says_unicode:
        return given
    if says_unicode or not data.isascii():  # leaders are often left unchanged in a conversion
        with suppress(UnicodeError):
            data.decode()
            return "utf-8"
    return given or ("utf-8" if says_unicode else None)


def _field(tag: str, content: bytes, encoding: str | None) -> Field:
    if tag < "010":
        return Field(tag, "", [("", _decoded(content, encoding))])
    indicators, *parts = content.split(b"\x1f")
    subfields = [(chr(x[0]), _unescaped(_decoded(x[1:], encoding))) for x in parts if x]
    return Field(tag, indicators[1:2].decode("latin-1"), subfields)


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding or (data.isascii() and b"\x1b" not in data):
        return data.decode(encoding or "ascii")
    return require("pymarc", "formats").marc8_to_unicode(data, hide_utf8_warnings=True)


def _unescaped(text: str) -> str:
    """Undo `&#x014B;`, by which MARC writes a character that MARC-8 lacks."""
    return _REFERENCE.sub(_referenced, text) if "&#x" in text else text


def _referenced(reference: re.Match) -> str:
    number = int(reference[1], 16)
    is_character = 0 < number < 0xD800 or 0xDFFF < number <= 0x10FFFF
    return chr(number) if is_character else reference[0]
