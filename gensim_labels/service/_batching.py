"""Score together the requests that arrive together."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from gensim_labels._base.prediction import Ranking
from gensim_labels.corpus import Document
from gensim_labels.errors import collected_warnings

logger = logging.getLogger(__name__)

_BATCH_DOCUMENTS = 32
# A request with more text gets a call of its own, so that short ones do not wait behind it.
_LONG_CHARACTERS = 100_000


@dataclass
class _Request:
    model: Any
    topn: int
    documents: list[Document]
    answer: asyncio.Future[list[Ranking]]


class Batcher:
    """Much of a call of `predict` costs the same for one text as for thirty.

    No request waits for company: a batch is whatever came while the last one was being scored.
    A text's scores do not depend on its batch. Use this from the event loop's thread only.
    """

    def __init__(self) -> None:
        self._waiting: deque[_Request] = deque()
        self._scoring: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="gensim_labels-suggest")

    async def predict(self, model: Any, documents: list[Document], topn: int) -> list[Ranking]:
        if sum(len(x.text) + len(x.title) for x in documents) > _LONG_CHARACTERS:
            return await asyncio.to_thread(quietly, model.predict, documents, topn=topn)
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(model, topn, documents, answer))
        if self._scoring is None or self._scoring.done():
            self._scoring = asyncio.create_task(self._score_waiting())
        return await answer

    async def _score_waiting(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            documents = [document for request in batch for document in request.documents]
            predict = partial(quietly, batch[0].model.predict, documents, topn=batch[0].topn)
            try:
                rankings = await asyncio.get_running_loop().run_in_executor(self._thread, predict)
            except Exception as error:
                for request in batch:
                    if not request.answer.cancelled():
                        request.answer.set_exception(error)
                continue
            in_order = iter(rankings)
            for request in batch:
                own = [next(in_order) for _ in request.documents]
                if not request.answer.cancelled():
                    request.answer.set_result(own)

    def _next_batch(self) -> list[_Request]:
        """Take the oldest request, and those that ask the same model for as many labels."""
        first = self._waiting.popleft()
        batch, size = [first], len(first.documents)
        others: deque[_Request] = deque()
        for request in self._waiting:
            alike = request.model is first.model and request.topn == first.topn
            if alike and size + len(request.documents) <= _BATCH_DOCUMENTS:
                batch.append(request)
                size += len(request.documents)
            else:
                others.append(request)
        self._waiting = others
        return batch


def quietly(method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a model's method, and log its warnings.

    Python remembers each distinct warning for good, so clients' odd texts would fill the memory.
    """
    with collected_warnings() as messages:
        result = method(*arguments, **options)
    for message in messages:
        logger.info("%s", message)
    return result
