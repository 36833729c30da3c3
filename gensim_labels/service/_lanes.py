"""A thread for each kind of work, so that slow requests wait only for their own kind."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from gensim_labels.corpus import Document
from gensim_labels.errors import collected_warnings

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LONG_CHARACTERS = 100_000


class Lane:
    def __init__(self, name: str, threads: int = 1) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=f"gensim_labels-{name}")

    async def run(self, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        call = partial(_quietly, function, *arguments, **options)
        return await asyncio.get_running_loop().run_in_executor(self._pool, call)


class Lanes:
    def __init__(self) -> None:
        self.suggest = Lane("suggest")
        self.long = Lane("long")  # one at a time bounds their memory, and their share of the GIL
        self.page = Lane("page", threads=4)
        self.map = Lane("map")
        self.batches = Lane("batches")

    def for_explaining(self, document: Document) -> Lane:
        return self.long if are_long([document]) else self.page


def are_long(documents: list[Document]) -> bool:
    return sum(len(x.text) + len(x.title) for x in documents) > LONG_CHARACTERS


def _quietly(function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Call a function, and log its warnings.

    Python remembers each distinct warning for good, so clients' odd texts would fill the memory.
    A warning may quote a text, so only the most detailed log has it.
    """
    with collected_warnings() as messages:
        result = function(*arguments, **options)
    for message in messages:
        logger.debug("%s", message)
    return result
