"""Score together the requests that arrive together."""

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import Any

from gensim_labels._base.prediction import Ranking
from gensim_labels.corpus import Document
from gensim_labels.service._lanes import Lanes, are_long

_BATCH_DOCUMENTS = 32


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

    def __init__(self, lanes: Lanes) -> None:
        self._waiting: deque[_Request] = deque()
        self._scoring: asyncio.Task[None] | None = None
        self._lanes = lanes

    async def predict(self, model: Any, documents: list[Document], topn: int) -> list[Ranking]:
        if are_long(documents):  # short texts must not wait behind them
            return await self._lanes.long.run(model.predict, documents, topn=topn)
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(model, topn, documents, answer))
        if self._scoring is None or self._scoring.done():
            self._scoring = asyncio.create_task(self._score_waiting())
        return await answer

    async def _score_waiting(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            documents = [document for request in batch for document in request.documents]
            model, topn = batch[0].model, batch[0].topn
            try:
                rankings = await self._lanes.suggest.run(model.predict, documents, topn=topn)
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
