"""Normalise Unicode in a time that grows with the text, and no faster."""

import unicodedata
from typing import Literal

import regex

_GRAPHEME_JOINER = "\u034f"
# The two half-width sound marks are letters that decompose to marks.
_MARK = rf"[[\p{{M}}\uff9e\uff9f]--{_GRAPHEME_JOINER}]"
_TOO_MANY_MARKS = regex.compile(rf"{_MARK}{{30}}(?={_MARK})", regex.V1)


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Return `unicodedata.normalize(form, text)`, with runs of over 30 marks cut first.

    Normalising sorts each run of combining marks, which takes quadratic time. Unicode's Stream-Safe
    Text Format ends a run with an invisible joiner after 30 marks, far more than any language has.
    """
    if text.isascii():
        return text
    stream_safe = _TOO_MANY_MARKS.sub(rf"\g<0>{_GRAPHEME_JOINER}", text)
    return unicodedata.normalize(form, stream_safe)  # noqa: TID251
