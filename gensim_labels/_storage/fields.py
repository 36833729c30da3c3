"""Turn dataclasses into states and back, field by field. The fields' names are part of the format.

A state is a dict whose values are NumPy arrays, JSON values or further such dicts.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from gensim_labels._storage.compression import deflated, inflated
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged

State = dict[str, Any]

_ESCAPE = 2**16 - 1
_MIN_COMPRESSED_VALUES = 1 << 20
_field_types = cache(get_type_hints)


def to_state(part: Any) -> Any:
    """Return the state of a dataclass, or of any value that its fields may hold."""
    if isinstance(part, np.ndarray):
        return part
    if is_dataclass(part):
        return {field.name: to_state(getattr(part, field.name)) for field in fields(part)}
    if type(part) in (Ragged, _CompressedRagged):
        return _narrowed(part)
    if isinstance(part, list) and part and is_dataclass(part[0]):  # a list cannot hold arrays
        return {str(place): to_state(item) for place, item in enumerate(part)}
    if isinstance(part, dict):
        return {key: to_state(item) for key, item in part.items()}
    if _has_own_state(type(part)):
        return part.__getstate__()
    return part


def from_state(kind: Any, state: Any) -> Any:
    """Undo `to_state`, for a value that is annotated as `kind`. Fields' defaults are not used."""
    if isinstance(kind, UnionType):  # always of the form `X | None`
        return None if state is None else from_state(get_args(kind)[0], state)
    if get_origin(kind) is list and isinstance(state, dict):
        return [from_state(get_args(kind)[0], item) for item in state.values()]
    if get_origin(kind) is dict:
        return {key: from_state(get_args(kind)[1], item) for key, item in state.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        types = _field_types(kind)
        return kind(**{f.name: from_state(types[f.name], state[f.name]) for f in fields(kind)})
    if kind is Ragged:
        return _CompressedRagged(state) if "deflated" in state else _widened(state)
    if _has_own_state(kind):
        part = kind.__new__(kind)
        part.__setstate__(state)
        return part
    return state


def _has_own_state(kind: Any) -> bool:
    """Tell a class of ours that pickles itself as a state, such as `Taxonomy`."""
    return hasattr(kind, "__setstate__") and kind.__module__.startswith("gensim_labels")


def _narrowed(rows: Ragged) -> dict[str, np.ndarray]:
    """Most word numbers fit in 16 bits, and kept texts are the largest part of a Tagger."""
    short = np.minimum(rows.values, _ESCAPE).astype(np.uint16)
    state = {"offsets": rows.offsets, "long": rows.values[short == _ESCAPE]}
    if len(short) < _MIN_COMPRESSED_VALUES:
        return state | {"short": short}
    return state | {"long": deflated(state["long"]), "deflated": deflated(short)}


def _widened(state: dict[str, np.ndarray]) -> Ragged:
    values = np.array(state["short"], np.int32)
    values[values == _ESCAPE] = state["long"]
    return Ragged(state["offsets"], values)


class _CompressedRagged(Ragged):
    """Unpacks its values on first use. Tagging seldom reads a Tagger's kept texts."""

    def __init__(self, state: dict[str, np.ndarray]) -> None:
        self.offsets = np.asarray(state["offsets"])
        self._state = state

    @cached_property
    def values(self) -> np.ndarray:  # type: ignore[override]
        short = inflated(self._state["deflated"], np.dtype("<u2"))
        long = inflated(self._state["long"], np.dtype("<i4"))
        return _widened({"offsets": self.offsets, "short": short, "long": long}).values


def split_arrays(state: State) -> tuple[State, list[tuple[list[str], np.ndarray]]]:
    """Part a state into its JSON and its arrays, each with its path of keys."""
    plain, arrays = {}, []
    for key, value in state.items():
        if isinstance(value, np.ndarray):
            arrays.append(([key], value))
        elif isinstance(value, dict):
            plain[key], inner = split_arrays(value)
            arrays += [([key, *place], array) for place, array in inner]
        else:
            plain[key] = value
    return plain, arrays


def put_array(state: State, place: list[str], array: np.ndarray) -> None:
    """Put an array back where `split_arrays` took it from."""
    for key in place[:-1]:
        state = state[key]
    state[place[-1]] = array
