"""Turn what a cell or a field holds into text, an id, a year or a list."""

import ast
import datetime
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.unicode import normalized
from gensim_labels.errors import InputError
from gensim_labels.readers._languages import by_preference
from gensim_labels.readers._problems import TRUNCATED

_URI = re.compile(r"<([A-Za-z][\w+.-]*:[^\s<>]*)>")
_URIS = re.compile(r"(?:<[^\s<>]++>[\s,;|]*+)++")
# A spreadsheet may show a lone year as 2,019.
_YEAR = re.compile(r"(?<!\d)([12])(?:(?<=^.)[,.\s](?=\d{3}$))?(\d{3})(?:[01]\d[0-3]\d)?(?!\d)")
# Days from 1927 to 2091, perhaps with a time. Seconds or milliseconds from 1979 to 2030, which
# leaves 2019010112 to be read as a date.
_DATE_NUMBER = re.compile(
    r"(?P<days>[1-6]\d{4})(?:[.,]\d+)?|(?P<seconds>1[0-8]\d{8}|[3-9]\d{8})(?:\d{3}|\.\d+)?"
)
_SPREADSHEET_EPOCH, _UNIX_EPOCH = datetime.date(1899, 12, 30), datetime.date(1970, 1, 1)
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ITEM = re.compile(rf"{_QUOTED}|-?\d++(?:\.\d++)?|None|null|nan", re.S)
# JSON and Python lists, tuples, sets, NumPy arrays (no commas) and R vectors.
_LIST = re.compile(rf"(?:\[|c?\(|\{{)\s*+(?:(?:{_ITEM.pattern})\s*+,?\s*+)*+[\])}}]", re.S)
_NESTED = re.compile(r"""[\[(]\s*+(?:\w*+[\[(]\s*+)++(?:['"]|\]|[\d.]++(?:\]|, ))|\[\[.*\], ?\[""")
_LISTS_IN_A_LIST = "a list holds other lists, where ids or names belong"
_REFERENCE_KEYS = ("id", "uri", "@id", "ui", "code", "name", "label", "term", "value", "@value")
_TEXT_KEYS = ("text", "#text", "content", "value", "@value", "name", "label", *_REFERENCE_KEYS)
# DataCite, and XML that was turned into JSON, repeat a field's name inside it.
_WRAPPING_KEYS = ("title", "description", "subject", "keyword")
_LANGUAGE_KEYS = ("lang", "language", "@language", "xml:lang", "locale")
_NUMBER = re.compile(r"(?i)true|false|-?[\d.]+(e-?\d+)?")
_INVISIBLE = "\u200b\u2060\ufeff"  # they come along with text copied from web pages
_LANGUAGE = re.compile(r"[a-z]{2}([-_][A-Za-z0-9]{2,8})*")
_TRUE = frozenset({"true", "1", "1.0", "yes", "y", "x", "t", "wahr", "vrai"})
# What NLM and Scopus write where there is no title or abstract.
_PLACEHOLDER = re.compile(
    r"(?i)\[(not available|in process citation|no (abstract|title) available)\]\.?"
    r"|(publisher: )?abstract available from the publisher\.?"
)


def clean(text: str) -> str:
    """Strip surrounding white space and compose accents, so that equal text compares equal."""
    text = text.strip()
    return text if text.isascii() else normalized("NFC", text.strip(_INVISIBLE).strip())


def real_text(text: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(text) else text


def unquoted(line: str) -> str:
    """Undo the quotation marks that a spreadsheet puts round a line of one cell."""
    return line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]++|"")*+"', line) else line


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    if value is None or isinstance(value, list):
        return value is None
    return checks.is_missing(value) or type(value).__name__ == "NaTType"


def is_many(value: Any) -> bool:
    if value is None or isinstance(value, str):  # the abstract classes are slow to ask
        return False
    return not isinstance(value, bytes | Mapping) and isinstance(value, Iterable)


def is_true(value: Any) -> bool:
    return as_text(value).lower() in _TRUE


def as_text(value: Any, language: str | None = None) -> str:
    if isinstance(value, str):
        return clean(value)
    if is_blank(value):
        return ""
    if isinstance(value, Mapping):
        return as_text(_inside(value, language, _TEXT_KEYS), language)
    if is_many(value):
        return " ".join(as_list(value, language, _TEXT_KEYS))
    if isinstance(value, bytes):
        try:
            return clean(value.decode())
        except UnicodeDecodeError:
            raise InputError("a cell holds bytes that are not UTF-8 text") from None
    if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return checks.identifier("A number", value)
    return str(value)


def as_id(value: Any) -> str:
    if isinstance(value, str):
        text = clean(value)
    elif isinstance(value, Mapping):
        return as_id(_inside(value, None, _REFERENCE_KEYS))
    elif isinstance(value, datetime.date) and not is_blank(value):
        raise InputError(
            f"the date {value} stands where an id or label belongs. Spreadsheets turn codes "
            "such as 1-2 into dates; format the column as text and enter them again."
        )
    else:
        text = as_text(value)
    if text[:1] not in "<_":
        return text
    uri = _URI.fullmatch(text)
    return uri[1] if uri else text.removeprefix("__label__")


def as_year(value: Any) -> int | None:
    found = None if value is None else _YEAR.search(str(value))
    return int(found[1] + found[2]) if found else None


def year_in_cell(value: Any) -> int | None:
    """Also read a date that was saved as a number: a spreadsheet's days, or Unix time."""
    number = None if value is None else _DATE_NUMBER.fullmatch(str(value).strip())
    if number is None:
        return as_year(value)
    if number["days"]:
        return (_SPREADSHEET_EPOCH + datetime.timedelta(int(number["days"]))).year
    return (_UNIX_EPOCH + datetime.timedelta(seconds=int(number["seconds"]))).year


def as_list(
    value: Any, language: str | None = None, keys: Sequence[str] = _REFERENCE_KEYS
) -> list[str]:
    """Return the items of a real list, or a lone value as one item. `keys` open an object."""
    if not isinstance(value, list):
        value = _inside(value, language, keys) if isinstance(value, Mapping) else value
        value = sorted(value, key=str) if isinstance(value, Set) else value
        value = list(value) if is_many(value) else [value]
    if set(map(type, value)) - {str}:  # for plain texts, the abstract classes are slow to ask
        if any(map(is_many, value)):
            raise InputError(_LISTS_IN_A_LIST)
        best = by_preference(map(_tag, value), language)[0] if keys is _TEXT_KEYS else None
        value = [x for x in value if best in (None, _tag(x))]
        value = [_inside(x, language, keys) if isinstance(x, Mapping) else x for x in value]
    elif _is_bare("".join(value)):
        return list(filter(None, map(str.strip, value)))  # all that as_id would do
    return list(filter(None, map(as_id, value)))


def _is_bare(text: str) -> bool:
    """Tell text that has no accents, no URI in angle brackets and no fastText prefix."""
    return text.isascii() and "<" not in text and "__" not in text


def translations(value: Any) -> dict[str, str]:
    """Return the texts of {"de": …} or of [{"lang": "de", "value": …}], by language tag."""
    if isinstance(value, dict):
        is_map = all(_LANGUAGE.fullmatch(str(tag)) for tag in value) and value.keys() != {"id"}
        return {tag: as_text(text) for tag, text in value.items() if is_map and text}
    return {_tag(x): as_text(x) for x in value if _tag(x)} if isinstance(value, list) else {}


def split(text: str, mark: str) -> list[str]:
    """Split at a mark, but not at a comma or semicolon inside brackets."""
    pieces = text.split(mark) if mark else [text]
    if mark.strip() not in (",", ";") or not re.search(r"[(\[{]", text):
        return pieces
    items: list[list[str]] = []
    depth = 0
    for piece in pieces:
        if not depth:
            items.append([])
        items[-1].append(piece)
        depth = max(0, depth + sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}")))
    return pieces if depth else [mark.join(item) for item in items]


def printed(text: str) -> Any:
    """Return the list or object that was printed into a cell, or None if this is plain text."""
    if not text.startswith(("[", "(", "{", "<", "c(")):
        return None
    if _URIS.fullmatch(text):
        return [item.partition(">")[0] for item in text.split("<")[1:]]
    if _LIST.fullmatch(text) and not re.fullmatch(r"\(\d+\)", text):
        return [_literal(item) for item in _ITEM.findall(text)]
    if _NESTED.match(text):
        raise InputError(_LISTS_IN_A_LIST)
    if re.match(r"""\[\s*\{|\{\s*(['"]).*\1\s*:""", text):
        return _evaluated(text)
    if text.startswith(("['", '["')) and "]" not in text:
        raise InputError(f"the list {text!r:.60} is cut off, or {TRUNCATED}")
    if text.startswith("<http") and text.count("<") > text.count(">"):
        raise InputError(f"the last URI of {text!r:.60} is cut off, or {TRUNCATED}")
    return None


def _evaluated(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    errors = ValueError, SyntaxError, RecursionError, MemoryError, TypeError
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    return None


def _literal(item: str) -> str | None:
    if item[0] not in "'\"":
        return None if item.isalpha() else item.removesuffix(".0")
    return ("\\" in item and _evaluated(item)) or item[1:-1]


def _tag(item: Any) -> str:
    keys = _LANGUAGE_KEYS if isinstance(item, dict) else ()
    return next((str(item[key]) for key in keys if item.get(key)), "")


def _inside(value: Mapping[Any, Any], language: str | None, keys: Sequence[str]) -> Any:
    """Open a reference such as {"id": …} or a map from language to text."""
    fields = {str(key).lower(): item for key, item in value.items() if not is_blank(item)}
    if "en" not in fields:
        for key in keys:
            if key in fields:
                return fields[key]
    are_scores = all(_NUMBER.fullmatch(str(item)) for item in fields.values())
    for key in _WRAPPING_KEYS:
        if key in fields and not are_scores:
            return fields[key]
    if fields and (are_scores or not all(map(_LANGUAGE.fullmatch, fields))):
        cause = f"cannot tell which part of {value!r:.80} is meant"
        raise InputError(f"{cause}; give its role another field with columns=", option="columns")
    return fields[by_preference(fields, language)[0]] if fields else None
