"""Save and restore Tagger's dataclasses, field by field. Their names are part of the format."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from gensim_labels._utils.ragged import Ragged

_ESCAPE = 2**16 - 1
_field_types = cache(get_type_hints)


def to_state(part: Any) -> Any:
    if isinstance(part, Ragged):
        return _narrowed(part)
    if isinstance(part, list) and part and is_dataclass(part[0]):
        return {str(place): to_state(item) for place, item in enumerate(part)}
    if is_dataclass(part):
        return {field.name: to_state(getattr(part, field.name)) for field in fields(part)}
    return part


def from_state(kind: Any, state: Any) -> Any:
    if isinstance(kind, UnionType):  # always of the form `X | None`
        return None if state is None else from_state(get_args(kind)[0], state)
    if get_origin(kind) is list and isinstance(state, dict):
        return [from_state(get_args(kind)[0], item) for item in state.values()]
    if kind is Ragged:
        return _widened(state)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_state(t, state[name]) for name, t in _field_types(kind).items()})
    return state


def _narrowed(rows: Ragged) -> dict[str, np.ndarray]:
    """Most word numbers fit in 16 bits, and the kept text is the largest part of a model."""
    short = np.minimum(rows.values, _ESCAPE).astype(np.uint16)
    return {"offsets": rows.offsets, "short": short, "long": rows.values[short == _ESCAPE]}


def _widened(state: dict[str, np.ndarray]) -> Ragged:
    values = np.array(state["short"], np.int32)
    values[values == _ESCAPE] = state["long"]
    return Ragged(state["offsets"], values)
