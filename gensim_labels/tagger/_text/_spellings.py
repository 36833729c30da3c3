"""The other ways in which a text may write a label's name."""

import re
from collections.abc import Iterator

import numpy as np

from gensim_labels.tagger._text._word_forms import without_accents

MAX_GAPS = 3  # a name with more hyphens is a chemical formula, which nobody writes solid

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_BRACKETS = re.compile(r"\s\(([^()]+)\)")
_LETTER = r"[^\W\d_]"
_HYPHEN = r"[-‐‑–]"
_BEFORE_NUMBER = re.compile(rf"(?<={_LETTER})(?:{_HYPHEN}|(?<=[A-Z]) )(?=\d)")
# A hyphen after a short word, as in e-mail, 3-D and SARS-CoV, or a space in Korean.
_SHORT_GAP = re.compile(rf"(?:(?<!\w{{5}})(?<=\w){_HYPHEN}(?={_LETTER})|(?<=[가-힣]) (?=[가-힣]))")
_SOLID_CODE = re.compile(r"(?<=[A-Z])(?=\d)")
_INITIAL = re.compile(rf"(?<=\b{_LETTER}\.)(?={_LETTER}\b)")
_SPACED_INITIAL = re.compile(rf"(?<=\b{_LETTER}\.) (?={_LETTER}\.)")
_GREEK_PREFIX = re.compile(r"(?i:alpha|alfa|b[eè]ta|beeta|gamma)(?=[a-zåäöü]{6})")
_PLAIN_NAME = re.compile(r"[A-Za-z ,()'/]*")


def spellings(name: str) -> Iterator[str]:
    """Yield a name without "(a qualifier)", and with "Pain, Chronic" turned round."""
    bare = _QUALIFIER.sub("", name) if name.endswith(")") else name
    if bare != name:
        yield bare
    if ", " in bare:
        yield " ".join(reversed(bare.split(", ")))


def abbreviated(name: str) -> Iterator[str]:
    """Yield "Magnetic resonance imaging (MRI) scans" with each of its two forms alone."""
    brackets = _BRACKETS.search(name) if "(" in name else None
    if brackets is None:
        return
    before, inside, after = name[: brackets.start()], brackets[1], name[brackets.end() :]
    if _abbreviates(inside, before) or _abbreviates(before, inside):
        yield inside + after
        if after:
            yield before + after


def with_letter_apart(name: str) -> Iterator[str]:
    """Yield "Betastrahlung" as "Beta-strahlung", which a text may write with a β."""
    letter = _GREEK_PREFIX.match(name)
    if letter:
        yield f"{letter[0]}-{name[letter.end() :]}"


def _abbreviates(short: str, long: str) -> bool:
    """Tell "MRI" from a qualifier such as "USA": it has capitals, and the long form's letters."""
    letters = [letter for letter in short.casefold().removesuffix("s") if letter.isalnum()]
    if " " in short or sum(map(str.isupper, short)) < 2 or 2 * len(short) > len(long):
        return False
    remaining = iter(long.casefold())
    return long.casefold().startswith(letters[0]) and all(x in remaining for x in letters)


def respellings(strings: list[str], is_name: np.ndarray) -> tuple[list[int], list[str]]:
    """Return other ways to type the names, each with the place of the name that it comes from."""
    pairs = [
        (place, other)
        for place in np.flatnonzero(is_name).tolist()
        if not _PLAIN_NAME.fullmatch(strings[place])
        for other in _retyped(strings[place])
    ]
    return [place for place, _ in pairs], [other for _, other in pairs]


def _retyped(name: str) -> list[str]:
    found = [name]
    if not name.isascii():
        found.append(without_accents(name))
    if not name.isalpha():
        code, numbers = _BEFORE_NUMBER.subn("", name)
        solid, gaps = _SHORT_GAP.subn("", code)
        if numbers + gaps <= MAX_GAPS:
            found += code, solid, _SOLID_CODE.sub(" ", name)
    if "." in name:
        found += _INITIAL.sub(" ", name), _SPACED_INITIAL.sub("", name)
    return list(dict.fromkeys(found))[1:]
