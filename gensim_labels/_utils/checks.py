"""Check and convert the values that callers pass."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

from gensim_labels.errors import InputError


def integer(name: str, value: Any, low: int = 1, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise _must_be(name, f"a whole number from {low} to {high}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    real = isinstance(value, Real) and not isinstance(value, bool)
    if not real or not math.isfinite(value) or not low <= value <= high:
        raise _must_be(name, f"a finite number in [{low}, {high}], not {value!r}")
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    if number(name, value, high=high) == 0:
        raise _must_be(name, "above 0")
    return float(value)


def choice(name: str, value: Any, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise _must_be(name, f"one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def _must_be(name: str, what: str) -> InputError:
    return InputError(f"{name} must be {what}", option=name)


def callbacks(given: Any) -> list[Any]:
    events = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")
    if given is None:
        return []
    listed = one_or_many(given)
    for one in listed:
        if isinstance(one, type) or not all(hasattr(one, event) for event in events):
            raise InputError(f"callbacks must be gensim CallbackAny2Vec objects, not {one!r}")
    return listed


def one_or_many(given: Any) -> list[Any]:
    """Return a list. A string, or whatever cannot be iterated, is one item."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def is_missing(value: Any) -> bool:
    """Tell whether this is None or one of pandas' markers for an empty cell."""
    if type(value) is str:  # the usual case, and `Real` is slow to ask
        return False
    return value is None or type(value).__name__ == "NAType" or _is_nan(value)


def _is_nan(value: Any) -> bool:
    return isinstance(value, Real) and math.isnan(value)


def identifier(name: str, value: Any) -> str:
    """Return an id as text. pandas holds a column of whole numbers with a gap as floats."""
    if isinstance(value, str):
        if value.strip():
            return str(value).strip()
    elif isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return str(math.floor(value))
    raise InputError(f"{name} must be non-empty text or a whole number, not {value!r}")


def identifiers(name: str, values: Any) -> tuple[str, ...]:
    """Return distinct ids in their order. A lone string is one id, never its characters."""
    if type(values) is not list and not isinstance(values, tuple):
        if is_missing(values):
            return ()
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            return (identifier(name, values),)
        if isinstance(values, Set):  # a set's order changes between processes
            values = sorted(values, key=str)
    values = list(values)
    try:  # nearly all are plain text, for which this is several times as quick
        texts = dict.fromkeys(map(str.strip, values))
        if "" not in texts:
            return tuple(texts)
    except TypeError:
        pass
    return tuple(dict.fromkeys([identifier(name, value) for value in values]))


def optional_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
        return ""
    raise InputError(f"{name} must be text, not {type(value).__name__}")
