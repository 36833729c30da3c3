"""Number things in the order of their first use."""

from collections import defaultdict
from itertools import count
from typing import Any


def numbering() -> dict[Any, int]:
    """Return a dict in which looking up a new key gives it the next number, from 0."""
    return defaultdict(count().__next__)
