"""Find out how a file's text is encoded."""

import codecs
import re
from collections.abc import Iterable

MIXED = "gensim_labels.stray_cp1252"  # an error handler: UTF-8 with pasted Windows characters

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_WITH_CONTEXT = re.compile(rb"[\x80-\xff](?:[\x00-\x7f]{0,24}[\x80-\xff])*+[\x00-\x7f]{0,12}")
# What text in another code page looks like when read as Western European.
_GARBLED = re.compile(
    r"[^\x00-\x7f]{4}|[À-ÿ]{3}|[a-z][À-ÖØ-ÞŠŽŒŸ]|[¡-¬¯³¸¹¼-¿ƒ†‡ˆ‰‹˜›][a-z]{2}(?<=[a-z]...)"
    r"|[a-z][‚„¡¤¥¦¨¬¯¸¿ƒˆ˜]|[¤¦¨¯¸ƒˆ˜][^\x00-\x7f]"
)
# Latin code pages differ in a few letters only, so see which one spells a single language.
_ALPHABETS = {
    "cp1252": ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìíòóù", "åäæéöøšž",
               "áðéíóúýþæö", "àçèéíïòóúü"),
    "cp1250": ("áčďéěíňóřšťúůýž", "ąćęłńóśźż", "áéíóöőúüű", "áäčďéíĺľňóôŕšťúýž", "čćđšž", "ăâîşţ"),
    "cp1254": ("âçğıîöşûüi\u0307",),
}  # fmt: skip
_ENOUGH = 100  # bytes beyond ASCII, below which statistics pick code pages at random
_SAMPLE = 1 << 16


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or "end of data" in error.reason:
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(MIXED, _stray_bytes)


def announced(head: bytes) -> str | None:
    """Give the encoding that a file's first bytes show, unless that is UTF-8 or nothing."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[0:400:2], head[1:400:2]
    for name, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high.count(0) > len(high) / 3 and low.count(0) < len(low) / 10:
            return name
    if declared := _DECLARED.match(head):
        try:
            name = codecs.lookup(declared[1].decode()).name
            # A declaration of UTF-16 that can be read as ASCII is left over from an earlier save.
            return name if b"<?xml".decode(name) == "<?xml" and name != "utf-8" else None
        except (LookupError, UnicodeError):
            return None
    return None


def evidence(blocks: Iterable[bytes]) -> bytes:
    """Collect the passages that are not plain ASCII."""
    sample = bytearray()
    for block in blocks:
        for passage in () if block.isascii() else _WITH_CONTEXT.finditer(block):
            sample += block[max(0, passage.start() - 12) : passage.end()] + b"\n"
        if len(sample) > _SAMPLE:
            break
    return bytes(sample)


def is_mostly_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    return sum(not character.isascii() for character in text) - bad >= bad


def guess(sample: bytes) -> str | None:
    """Name the code page of text that is not UTF-8, or None if it cannot be told."""
    western = _decoded(sample, "cp1252")
    beyond_ascii = sum(byte > 127 for byte in sample)
    plausible = bool(western) and len(_GARBLED.findall(western)) <= beyond_ascii / 100
    for name, alphabets in _ALPHABETS.items():
        text = _decoded(sample, name)
        letters = {c for c in text.lower() if c.isalpha() and not c.isascii()} - set("µºª")
        fits = text and any(letters <= set(alphabet) for alphabet in alphabets)
        if fits and (plausible if name == "cp1252" else len(letters) >= 4):
            return name
    if plausible:
        return "cp1252"
    if beyond_ascii < _ENOUGH:
        return None
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best and best.coherence > 0.1 and best.chaos < 0.1 else None


def _decoded(sample: bytes, encoding: str) -> str:
    try:
        return sample.decode(encoding)
    except UnicodeDecodeError:
        return ""
