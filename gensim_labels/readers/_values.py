"""Turn what a cell or a JSON field holds into text."""

import ast
import datetime
import json
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.readers._problems import TRUNCATED

_URI = re.compile(r"<([A-Za-z][\w+.-]*:[^\s<>]*)>")
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:[01]\d[0-3]\d)?(?!\d)")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ITEM = re.compile(rf"{_QUOTED}|-?\d++(?:\.\d++)?|None|null|nan", re.S)
# JSON and Python lists, tuples, sets, NumPy arrays (no commas) and R vectors.
_LIST = re.compile(rf"(?:\[|c?\(|\{{)\s*+(?:(?:{_ITEM.pattern})\s*+,?\s*+)*+[\])}}]", re.S)
_REFERENCE_KEYS = ("id", "uri", "@id", "ui", "code", "name", "label", "term", "value", "@value")
_TEXT_KEYS = ("text", "#text", "content", "value", "@value", "name", "label", *_REFERENCE_KEYS)
_LANGUAGE_KEYS = ("lang", "language", "@language", "xml:lang", "locale")
_NUMBER = re.compile(r"(?i)true|false|-?[\d.]+(e-?\d+)?")
_INVISIBLE = "\u200b\u2060\ufeff"  # they come along with text copied from web pages
_LANGUAGE = re.compile(r"[a-z]{2}([-_][A-Za-z0-9]{2,8})*")
_TRUE = frozenset({"true", "1", "1.0", "yes", "y", "x", "t", "wahr", "vrai"})


def clean(text: str) -> str:
    """Strip outer space and compose accents, so that equal text compares equal."""
    text = text.strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE).strip())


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


def as_list(
    value: Any, language: str | None = None, keys: Sequence[str] = _REFERENCE_KEYS
) -> list[str]:
    """Give the items of a real list, or a lone value as one item. `keys` open an object."""
    if not isinstance(value, list):
        value = _inside(value, language, keys) if isinstance(value, Mapping) else value
        value = sorted(value, key=str) if isinstance(value, Set) else value
        value = list(value) if is_many(value) else [value]
    if value and isinstance(value[0], dict) and keys is _TEXT_KEYS:
        value = _in_one_language(value, language)
    items = [as_id(x if isinstance(x, str) else _item(x, language, keys)) for x in value]
    return items if all(items) else list(filter(None, items))


def written_list(text: str) -> list[str] | None:
    """Give the items of a list that was printed into a cell, or None if this is not one."""
    if text.startswith("<") and re.fullmatch(r"(?:<[^\s<>]++>[\s,;|]*+)++", text):
        return re.findall(r"<([^<>]+)>", text)
    if text.startswith("[{"):
        with suppress(ValueError, RecursionError):
            return as_list(json.loads(text))
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return as_list(ast.literal_eval(text))
    elif _LIST.fullmatch(text) and not re.fullmatch(r"\(\d+\)", text):
        return as_list([_literal(item) for item in _ITEM.findall(text)])
    elif text.startswith(("['", '["')) and "]" not in text:
        raise InputError(f"the list {text!r:.60} is cut off, or {TRUNCATED}")
    elif text.startswith("<http") and text.count("<") > text.count(">"):
        raise InputError(f"the last URI of {text!r:.60} is cut off, or {TRUNCATED}")
    return None


def as_year(value: Any) -> int | None:
    found = _YEAR.search(as_text(value))
    return int(found[1]) if found else None


def is_true(value: Any) -> bool:
    return as_text(value).lower() in _TRUE


def by_preference(tags: Collection[str], language: str | None) -> list[str]:
    """Order language tags: the wanted one, its dialects, untagged, English, then as given."""
    wanted = (language or "en").lower().replace("_", "-")

    def rank(tag: str) -> tuple[bool, ...]:
        tag = tag.lower().replace("_", "-")
        main = tag.partition("-")[0]
        return tag != wanted, main != wanted.partition("-")[0], tag != "", main != "en"

    return sorted(tags, key=rank)


def same_language(one: str, other: str) -> bool:
    return re.split("[-_]", one.lower())[0] == re.split("[-_]", other.lower())[0]


def _in_one_language(items: list[Any], language: str | None) -> list[Any]:
    """Choose among translations such as {"lang": "de", "value": …}."""
    tags = [
        next((str(x[key]) for key in _LANGUAGE_KEYS if isinstance(x, dict) and x.get(key)), "")
        for x in items
    ]
    best = by_preference(tags, language)[0]
    return [item for item, tag in zip(items, tags, strict=True) if tag == best]


def _item(item: Any, language: str | None, keys: Sequence[str]) -> Any:
    if is_many(item):
        raise InputError("a list holds other lists, where ids or names belong")
    return _inside(item, language, keys) if isinstance(item, Mapping) else item


def _inside(value: Mapping[Any, Any], language: str | None, keys: Sequence[str]) -> Any:
    """Open a reference such as {"id": …} or a map from language to text."""
    fields = {str(key).lower(): item for key, item in value.items() if not is_blank(item)}
    if "en" not in fields:
        for key in keys:
            if key in fields:
                return fields[key]
    are_scores = all(_NUMBER.fullmatch(str(item)) for item in fields.values())
    if fields and (are_scores or not all(map(_LANGUAGE.fullmatch, fields))):
        raise InputError(f"cannot tell which part of {value!r:.80} is meant")
    return fields[by_preference(fields, language)[0]] if fields else None


def _literal(item: str) -> str | None:
    if item[0] not in "'\"":
        return None if item.isalpha() else item.removesuffix(".0")
    if "\\" not in item:
        return item[1:-1]
    with suppress(ValueError):
        return json.loads(item)
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(item)
    return item[1:-1]
