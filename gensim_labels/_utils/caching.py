"""Compute an attribute on first use."""

import functools
from typing import TYPE_CHECKING, Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: TID251
    """The standard decorator without the lock that it has up to Python 3.11.

    That lock is shared by all instances, and a child forked while another thread holds it waits
    for good. Here two threads may both compute the value, and both get the first one stored.
    """

    if not TYPE_CHECKING:  # the inherited signatures give the value's type

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
