"""One epoch of the joint space: a sampled softmax and Adagrad, a batch at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gensim_labels._ext import tagger_space
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats

BATCH_SIZE = 256
NEGATIVES_PER_DOCUMENT = 2  # a batch shares them, beside the labels of its other documents
MIN_STEPS_PER_EPOCH = 40  # small corpora take smaller batches
WORD_DROPOUT = 0.15
OWN_DROPOUT = 0.2  # makes text and place carry a label alone, as they must for a new one
# Fixed shares of a step, so that the result does not depend on the number of threads.
DOCUMENT_BLOCK = 128
LABEL_BLOCK = 256
SPARSE_SHARES = 12

Tasks = Sequence[Callable[[], Any]]
Runner = Callable[[Tasks], list[Any]]


@dataclass(frozen=True)
class Embeddings:
    """The `table` (rows, size) under training, and Adagrad's sum of `squares` (rows,)."""

    table: np.ndarray
    squares: np.ndarray


@dataclass(frozen=True)
class Minibatch:
    """Some documents, and the `pool` of labels that they are scored against.

    `inputs` has the documents' weights on the table's rows, and then the pooled labels'. `uses` is
    its transpose. `labels` has each document's places in the pool. `is_spared` (documents, pool)
    marks the labels that are not to compete with them, and is None if there are none.
    """

    inputs: Sparse
    uses: Sparse
    labels: Ragged
    is_spared: np.ndarray | None
    pool: np.ndarray


class SoftmaxTrainer:
    """Each label of a document competes with the pooled labels that the document lacks.

    Leaving the document's other labels out of the softmax keeps them from competing. `tfidf` and
    `composition` give the documents' and the labels' weights on the table's rows, of which the
    last `len(composition)` are the labels' own vectors.
    """

    def __init__(
        self,
        tfidf: Sparse,
        documents: TrainingSet,
        composition: Sparse,
        stats: LabelStats,
        *,
        logit_scale: float,
        workers: int,
    ) -> None:
        self._tfidf = tfidf
        self._documents = documents
        self._stats = stats
        self._composition = composition
        self._log_counts = stats.log_counts
        self._logit_scale = np.float32(logit_scale)
        self._workers = workers
        self._batch_size = int(np.clip(stats.documents // MIN_STEPS_PER_EPOCH, 8, BATCH_SIZE))

        # An added label without examples could only learn that it is never right.
        noise = np.sqrt(stats.counts + 0.5) * ((stats.counts > 0) | ~stats.added)
        negatives = max(256, NEGATIVES_PER_DOCUMENT * self._batch_size)
        self._p_negative = np.minimum(negatives * noise / max(noise.sum(), 1e-9), 1)
        self._p_negative = self._p_negative.astype(np.float32)
        p_label = np.minimum(stats.counts / max(stats.documents, 1), 1)
        p_pooled = 1 - (1 - self._p_negative) * (1 - p_label) ** self._batch_size
        # A label that is seldom pooled stands for the many like it that were not.
        self._importance = (1 / np.maximum(p_pooled, 1e-9)).astype(np.float32)

    def epoch(
        self,
        embeddings: Embeddings,
        rows: np.ndarray,
        alphas: tuple[float, float],
        rng: np.random.Generator,
        bar: Any,
    ) -> float:
        """Visit these documents once, at a rate moving between `alphas`. Return the mean loss."""
        batches = np.array_split(rng.permutation(rows), max(len(rows) // self._batch_size, 1))
        table, squares = embeddings.table, embeddings.squares
        loss = 0.0
        with self._runner() as run:
            batch = self._draw(batches[0], rng)
            for step, alpha in enumerate(np.linspace(*alphas, len(batches)).tolist()):
                step_loss, gradients = self._gradients(table, batch, run)
                loss += step_loss
                update = partial(tagger_space.adagrad, batch.uses, gradients, table, squares, alpha)
                updates = [partial(update, first, last) for first, last in _shares(batch.uses)]
                # The next batch is drawn beside the updates, which do not hold the GIL.
                following = batches[min(step + 1, len(batches) - 1)]
                batch = run([partial(self._draw, following, rng), *updates])[0]
                bar.update(len(batches[step]))
        return loss / len(rows)

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        if self._workers == 1 or self._batch_size < 32:
            yield lambda tasks: [task() for task in tasks]
            return
        with ThreadPoolExecutor(self._workers - 1, thread_name_prefix="gensim_labels") as pool:
            yield partial(_run_beside, pool, self._workers - 1)

    def _draw(self, rows: np.ndarray, rng: np.random.Generator) -> Minibatch:
        labels = self._documents.labels.take(rows)
        pooled = rng.random(len(self._p_negative), np.float32) < self._p_negative
        pooled[labels.values] = True
        pool = np.flatnonzero(pooled)
        width = self._composition.width
        offsets, columns, weights = tagger_space.draw_rows(
            self._tfidf,
            rows,
            self._composition,
            pool,
            word_dropout=WORD_DROPOUT,
            first_own=width - len(self._composition),
            own_dropout=OWN_DROPOUT,
            seed=int(rng.integers(2**63)),
        )
        inputs = Sparse(offsets, columns, weights, width)
        offsets, columns, weights = tagger_space.transpose(inputs)
        uses = Sparse(offsets, columns, weights, len(inputs))
        places = Ragged(labels.offsets, pool.searchsorted(labels.values))
        return Minibatch(inputs, uses, places, self._spared(rows, pool, places), pool)

    def _spared(self, rows: np.ndarray, pool: np.ndarray, right: Ragged) -> np.ndarray | None:
        """Mark the labels that a reviewer left open, and those that came after a document."""
        positions, undecided = self._documents.positions[rows], self._documents.undecided.take(rows)
        if not len(undecided.values) and self._stats.existed(pool, positions.min()).all():
            return None
        is_spared = ~self._stats.existed(pool, positions[:, None])
        undecided = undecided.where(np.isin(undecided.values, pool))
        is_spared[undecided.row_indices(), pool.searchsorted(undecided.values)] = True
        is_spared[right.row_indices(), right.values] = False
        return is_spared

    def _gradients(
        self, table: np.ndarray, batch: Minibatch, run: Runner
    ) -> tuple[float, np.ndarray]:
        """Return the summed loss, and its gradient for each row of `batch.inputs @ table`."""
        count = len(batch.labels)
        vectors = np.empty((len(batch.inputs), table.shape[1]), np.float32)
        lengths = np.empty(len(vectors), np.float32)
        gradients = np.empty_like(vectors)
        slopes = np.empty((count, len(batch.pool)), np.float32)

        def for_documents(block: slice) -> float:
            np.matmul(vectors[block] * self._logit_scale, vectors[count:].T, out=slopes[block])
            labels = batch.labels.take(np.arange(block.start, block.stop))
            if batch.is_spared is not None:
                slopes[block][batch.is_spared[block]] = -np.inf
            loss = self._loss(slopes[block], labels, batch.pool)
            np.matmul(slopes[block], vectors[count:], out=gradients[block])
            tagger_space.through_norm(vectors[block], lengths[block], gradients[block])
            return loss

        def for_labels(block: slice) -> None:
            rows = slice(count + block.start, count + block.stop)
            np.matmul(slopes[:, block].T, vectors[:count], out=gradients[rows])
            tagger_space.through_norm(vectors[rows], lengths[rows], gradients[rows])

        embed = partial(tagger_space.embed, batch.inputs, table, vectors, lengths)
        run([partial(embed, first, last) for first, last in _shares(batch.inputs)])
        losses = run([partial(for_documents, block) for block in blocks(count, DOCUMENT_BLOCK)])
        run([partial(for_labels, block) for block in blocks(len(batch.pool), LABEL_BLOCK)])
        return sum(losses), gradients

    def _loss(self, logits: np.ndarray, labels: Ragged, pool: np.ndarray) -> float:
        """Return the summed loss, and overwrite `logits` (documents, pool) with its gradient."""
        rows = labels.row_indices()
        logits += self._log_counts[pool]
        odds = np.exp(logits, out=logits)
        right = odds[rows, labels.values]
        odds[rows, labels.values] = 0
        odds *= self._importance[pool]
        wrong = odds.sum(axis=1)[rows]
        weights = 1 / np.sqrt(labels.lengths[rows])

        # Each right label has the loss -log(right / (right + wrong)).
        by_document = np.bincount(rows, weights / (right + wrong), len(odds))
        odds *= by_document.astype(np.float32)[:, None]
        odds[rows, labels.values] = -weights * wrong / (right + wrong)
        return float(weights @ np.log1p(wrong / right))


def _run_beside(pool: ThreadPoolExecutor, helpers: int, tasks: Tasks) -> list[Any]:
    """Work through the tasks beside the pool.

    They last a millisecond, so waking a thread for each would cost a tenth of the time.
    """
    results: list[Any] = [None] * len(tasks)
    pending = deque(enumerate(tasks))

    def work() -> None:
        while True:
            try:
                place, task = pending.popleft()
            except IndexError:
                return
            results[place] = task()

    others = [pool.submit(work) for _ in range(helpers)]
    work()
    for other in others:
        other.result()
    return results


def _shares(matrix: Sparse) -> list[tuple[int, int]]:
    """Cut the rows into ranges with about as many entries each."""
    entries = len(matrix.columns)
    if entries < 10_000:
        return [(0, len(matrix))]
    cuts = matrix.offsets.searchsorted(np.arange(SPARSE_SHARES) * entries // SPARSE_SHARES)
    return list(pairwise([*cuts.tolist(), len(matrix)]))
