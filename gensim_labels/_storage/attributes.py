"""Save the attributes that a user has put on a model, as far as that needs no pickle."""

from collections.abc import Iterable, Mapping
from functools import wraps
from typing import Any, cast

import numpy as np

from gensim_labels._storage.fields import State
from gensim_labels._utils.snapshots import Method, Shared
from gensim_labels.errors import examples, warn

_SCALARS = (type(None), bool, int, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict)}


class OpenToAttributes(Shared):
    """Tells a user's attributes from its own, which appear in `__init__`, a writer or a load."""

    _own_names: frozenset[str] = frozenset()
    _users_names: frozenset[str] = frozenset()
    _is_under_construction = False

    def _users_attributes(self) -> dict[str, Any]:
        def is_own(name: str) -> bool:
            return name in self._own_names or hasattr(type(self), name)

        return {name: value for name, value in vars(self).items() if not is_own(name)}

    def _restore_attributes(self, attributes: dict[str, Any]) -> None:
        """Give an object that has just been filled its user's attributes."""
        self._own_names = frozenset(vars(self))
        self.__dict__ = attributes | vars(self)

    def _note_users_attributes(self) -> None:
        """Call this where the user's code hands over to ours."""
        self._users_names = frozenset(self._users_attributes())

    def _note_own_attributes(self) -> None:
        """Call this where our code hands over to the user's."""
        self._own_names = frozenset(vars(self)) - self._users_names

    def _begin_change(self) -> None:
        if not self._is_under_construction:
            self._note_users_attributes()

    def _end_change(self) -> None:
        self._note_own_attributes()


def constructs(init: Method) -> Method:
    """Mark the `__init__` of an `OpenToAttributes`."""

    @wraps(init)
    def noting_attributes(self: OpenToAttributes, *args: Any, **options: Any) -> None:
        self._note_users_attributes()  # a subclass may have set some
        vars(self).update(_is_under_construction=True)
        init(self, *args, **options)
        vars(self).update(_is_under_construction=False)
        self._note_own_attributes()

    return cast(Method, noting_attributes)


class _NeedsPickle(Exception):
    pass


def attributes_to_state(attributes: Mapping[str, Any]) -> State:
    """Return the state of numbers, strings, arrays and collections of them. Warn of the others."""
    state, left_out = {}, []
    for name, value in attributes.items():
        try:
            state[name] = _encoded(value)
        except (_NeedsPickle, RecursionError):
            left_out.append(name)
    if left_out:
        warn(
            f"The file lacks these attributes: {examples(left_out)}. It holds no pickle, and so "
            "only numbers, strings, arrays and collections of them. Pickle the model to keep all.",
        )
    return state


def attributes_from_state(state: State) -> dict[str, Any]:
    return {name: _decoded(value) for name, value in state.items()}


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return np.asarray(value)
    if type(value) not in _COLLECTIONS.values():
        raise _NeedsPickle
    items: Iterable[Any] = value.items() if isinstance(value, dict) else value
    # Arrays are found only inside dicts, so the items go by their number.
    numbered = {str(number): _encoded(item) for number, item in enumerate(items)}
    return {"type": type(value).__name__, "size": len(numbered), **numbered}


def _decoded(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    items = (_decoded(state[str(number)]) for number in range(state["size"]))
    return _COLLECTIONS[state["type"]](items)
