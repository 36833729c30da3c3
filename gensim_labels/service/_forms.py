"""Decode a URL-encoded form, also a vast one, or one whose text nobody has escaped."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from urllib.parse import unquote_to_bytes

from gensim_labels.errors import InputError

MAX_FIELDS = 100
_PIECE = 1 << 16  # bytes. Unescaping takes some eighty times the memory of what it is given.

_OUR_FIELD = re.compile(rb"&(text|limit|threshold|language|uri|metadata_[^=&\s]{1,200})=")
_ANY_FIELD = re.compile(rb"&[\w.%\[\]-]{1,200}=")
_SPACE = re.compile(rb"\s")


def decode_form(body: bytes) -> dict[str, str]:
    """Return the fields that the service knows."""
    body = b"&" + body
    starts = list(islice(_OUR_FIELD.finditer(body), MAX_FIELDS + 1))
    if len(starts) > MAX_FIELDS:
        raise InputError(f"A form has at most {MAX_FIELDS} fields")
    fields = {}
    for start, following in pairwise([*starts, None]):
        assert start is not None
        name = _unescaped(start[1])
        value = body[start.end() : following.start() if following else len(body)]
        fields[name] = _unescaped(_text(value) if name == "text" else value.partition(b"&")[0])
    return fields


def _text(value: bytes) -> bytes:
    """Cut off other fields. Some pages send their text as it is, and its "&" then begins none."""
    is_escaped = not _SPACE.search(value)
    other_field = _ANY_FIELD.search(value) if is_escaped else None
    return value[: other_field.start()] if other_field else value.removesuffix(b"&")


def _unescaped(value: bytes) -> str:
    pieces = (unquote_to_bytes(piece.replace(b"+", b" ")) for piece in _pieces(value))
    return b"".join(pieces).decode(errors="replace")


def _pieces(value: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(value):
        end = start + _PIECE
        parted_escape = value.find(b"%", end - 2, end)
        if parted_escape >= 0:
            end = parted_escape
        yield value[start:end]
        start = end
