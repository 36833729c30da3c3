"""Binary MARC (ISO 2709). A record's own fields keep their bytes, and so its encoding stays."""

from collections.abc import Iterable, Sequence
from functools import cache

from gensim_labels._utils.unicode import normalized
from gensim_labels.errors import InputError, require
from gensim_labels.readers import MarcRecord
from gensim_labels.records._marc_fields import Field, place_of

_SUBFIELD, _END_OF_FIELD, _END_OF_RECORD = b"\x1f", b"\x1e", b"\x1d"
_LEADER = 24  # bytes
_LONGEST_FIELD, _LONGEST_RECORD = 9_999, 99_999
_ANSEL = 0x45  # the extended Latin set, which MARC-8 has without an escape


def fields_of(record: MarcRecord, *, decodes: bool = True) -> list[Field]:
    """Return a binary record's fields. Without `decodes`, only their ASCII is right."""
    encoding = record.encoding()

    def text(data: bytes) -> str:
        return record.decoded(data, encoding) if decodes else data.decode("latin-1")

    fields = []
    for tag, content in record.binary_fields():
        if tag < "010" or _SUBFIELD not in content:
            fields.append(Field(tag, None, [("", text(content))]))
        else:
            indicators, *parts = content.split(_SUBFIELD)
            subfields = [(chr(part[0]), text(part[1:])) for part in parts if part]
            fields.append(Field(tag, indicators.decode("latin-1").ljust(2)[:2], subfields))
    return fields


def leader_of(record: MarcRecord) -> str:
    return record.original[:_LEADER].decode("latin-1")


def with_fields(record: MarcRecord, added: Sequence[Field]) -> bytes:
    if not added:
        return record.original + _END_OF_RECORD
    contents, encoding = record.binary_fields(), record.encoding()
    for field in added:
        at = place_of(field.tag, [tag for tag, _ in contents])
        contents.insert(at, (field.tag, _content(field, encoding)))
    return _assembled(record.original[:_LEADER], contents)


def from_fields(leader: str, fields: Iterable[Field]) -> bytes:
    """Return a new record in UTF-8."""
    start = leader.ljust(_LEADER).encode("ascii", "replace")
    in_unicode = start[:9] + b"a22" + start[12:20] + b"4500"
    return _assembled(in_unicode, [(field.tag, _content(field, "utf-8")) for field in fields])


def _content(field: Field, encoding: str | None) -> bytes:
    if field.indicators is None:
        return _encoded(field.subfields[0][1], encoding)
    subfields = (_SUBFIELD + _encoded(code + text, encoding) for code, text in field.subfields)
    return field.indicators.encode("ascii", "replace") + b"".join(subfields)


def _assembled(leader: bytes, contents: Sequence[tuple[str, bytes]]) -> bytes:
    directory, position = b"", 0
    for tag, content in contents:
        length = len(content) + 1
        if length > _LONGEST_FIELD:
            raise _too_long(f"its field {tag}", length, _LONGEST_FIELD)
        directory += f"{tag:3.3}{length:04}{position:05}".encode("latin-1", "replace")
        position += length
    base = _LEADER + len(directory) + 1
    total = base + position + 1
    if total > _LONGEST_RECORD:
        raise _too_long("it", total, _LONGEST_RECORD)
    head = b"%05d%b%05d%b" % (total, leader[5:12], base, leader[17:]) + directory
    return _END_OF_FIELD.join([head, *(content for _, content in contents), _END_OF_RECORD])


def _too_long(what: str, length: int, most: int) -> InputError:
    return InputError(
        f"{what} would have {length:,} bytes, and binary MARC allows {most:,}; write MARCXML"
    )


def _encoded(text: str, encoding: str | None) -> bytes:
    """Write what the encoding lacks as `&#x014B;`, which is MARC 21's lossless conversion."""
    if text.isascii() or encoding == "utf-8":
        return text.encode()
    if encoding is None:
        return _in_marc_8(text)
    return b"".join(x.encode(encoding, "ignore") or _reference(x) for x in text)


def _in_marc_8(text: str) -> bytes:
    letters, accents = _ansel()
    pieces = []
    for character in normalized("NFC", text):
        # MARC-8 has ơ and ư as letters, where Unicode decomposes them.
        parts = normalized("NFD", character)
        horned = normalized("NFC", parts[:2])
        base, marks = (horned, parts[2:]) if horned in letters else (parts[0], parts[1:])
        if (base.isascii() or base in letters) and all(mark in accents for mark in marks):
            pieces += [*map(accents.__getitem__, marks), letters.get(base) or base.encode()]
        else:
            pieces.append(_reference(character))
    return b"".join(pieces)


@cache
def _ansel() -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Return the bytes of the special letters, and those of the accents, which go in front."""
    codes = require("pymarc.marc8_mapping", "formats").CODESETS[_ANSEL]
    letters = {chr(point): bytes([byte]) for byte, (point, joins) in codes.items() if not joins}
    accents = {chr(point): bytes([byte]) for byte, (point, joins) in codes.items() if joins}
    return letters, accents


def _reference(character: str) -> bytes:
    return b"&#x%04X;" % ord(character)
