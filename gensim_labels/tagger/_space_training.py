"""Train the joint space by a sampled softmax, a batch at a time."""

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
from gensim_labels._utils.threads import run_tasks
from gensim_labels.tagger._matrices import Quantized, Sparse, floats, owners
from gensim_labels.tagger._space import FIRST_SQUARE, SHARPNESS, Space, Usage, random_terms, sums

BATCH = 256
NEGATIVES_PER_DOCUMENT = 4  # a batch shares them, beside the labels of its other documents
STEPS_PER_EPOCH = 40  # at least: small corpora take smaller batches
WORD_DROPOUT = 0.15
OWN_DROPOUT = 0.2  # makes text and place carry a label alone, as they must for a new one
# Fixed shares of a step, so that the result does not depend on the number of threads.
DOCUMENT_BLOCK = 128
LABEL_BLOCK = 256
SPARSE_SHARES = 12

Tasks = Sequence[Callable[[], Any]]


@dataclass
class Weights:
    """The rows that `label_recipes` refers to, and Adagrad's state."""

    table: np.ndarray
    squares: np.ndarray

    @classmethod
    def random(cls, terms: int, labels: int, size: int, rng: np.random.Generator) -> "Weights":
        table = floats(terms + 2 * labels, size)
        for block in blocks(terms, 4096):
            table[block] = random_terms(block.stop - block.start, size, rng)
        return cls(table, np.full(len(table), FIRST_SQUARE, np.float32))

    @classmethod
    def thawed(cls, space: Space, recipes: Sparse, usage: Usage, learned: np.ndarray) -> "Weights":
        """Unpack a space. The `learned` labels' own vectors are what their sums leave over."""
        table = space.shared_table()
        rest = space.labels.take(learned).vectors() - sums(recipes.take(learned), table)
        table[len(table) - len(recipes) + learned] = rest / usage.own_weights[learned, None]
        return cls(table, np.array(space.squares))

    def frozen(self, recipes: Sparse, workers: int) -> Space:
        terms = len(self.table) - 2 * len(recipes)
        tasks = [
            lambda: Quantized.of(self.table[:terms]),
            lambda: Quantized.of(self.table[terms : terms + len(recipes)]),
            lambda: Quantized.of(sums(recipes, self.table)),
        ]
        words, nodes, labels = run_tasks(tasks, workers)
        return Space(words, nodes, labels, self.squares.copy())


@dataclass
class Batch:
    """`recipes` has the documents' rows and then those of the pooled labels. `labels` gives each
    document's places in the pool, `pool` the pooled labels' rows."""

    recipes: Sparse
    users: Sparse
    labels: Ragged
    pool: np.ndarray


class SpaceTrainer:
    """Each label of a document competes with the pooled labels that the document lacks.

    Leaving the document's other labels out of the softmax keeps them from competing.
    """

    def __init__(
        self, bags: Sparse, labels: Ragged, recipes: Sparse, usage: Usage, workers: int
    ) -> None:
        self._bags, self._labels, self._recipes, self._workers = bags, labels, recipes, workers
        self._usage = usage
        self._batch_size = int(np.clip(usage.documents // STEPS_PER_EPOCH, 8, BATCH))
        appeal = np.sqrt(usage.counts + 0.5) * ~usage.added
        draws = max(256, NEGATIVES_PER_DOCUMENT * self._batch_size)
        self._chance = np.minimum(draws * appeal / max(appeal.sum(), 1e-9), 1).astype(np.float32)
        share = np.minimum(usage.counts / max(usage.documents, 1), 1)
        pooled = 1 - (1 - self._chance) * (1 - share) ** self._batch_size
        # A label that is seldom pooled stands for the many like it that were not.
        self._stands_for = (1 / np.maximum(pooled, 1e-9)).astype(np.float32)

    def epoch(
        self,
        weights: Weights,
        rows: np.ndarray,
        rates: tuple[float, float],
        rng: np.random.Generator,
        bar: Any,
    ) -> float:
        """Visit these documents once, at a rate that falls between `rates`. Gives the mean loss."""
        batches = np.array_split(rng.permutation(rows), max(len(rows) // self._batch_size, 1))
        loss = 0.0
        with self._team() as run:
            batch = self._batch(batches[0], rng)
            for step, rate in enumerate(np.linspace(*rates, len(batches)).tolist()):
                step_loss, gradients = self._gradients(weights, batch, run)
                loss += step_loss
                updates = [
                    partial(tagger_space.adagrad, *batch.users.arrays, gradients, weights.table,
                            weights.squares, rate, *share)
                    for share in _shares(batch.users)
                ]  # fmt: skip
                # The next batch is drawn beside the updates, which do not hold the GIL.
                following = batches[min(step + 1, len(batches) - 1)]
                batch = run([partial(self._batch, following, rng), *updates])[0]
                bar.update(len(batches[step]))
        return loss / len(rows)

    @contextmanager
    def _team(self) -> Iterator[Callable[[Tasks], list[Any]]]:
        if self._workers == 1 or self._batch_size < 32:
            yield lambda tasks: [task() for task in tasks]
            return
        with ThreadPoolExecutor(self._workers - 1, thread_name_prefix="gensim_labels") as pool:
            yield partial(_together, pool, self._workers - 1)

    def _batch(self, rows: np.ndarray, rng: np.random.Generator) -> Batch:
        labels = self._labels.take(rows)
        pooled = rng.random(len(self._chance), np.float32) < self._chance
        pooled[labels.values] = True
        pool = np.flatnonzero(pooled)
        arrays = tagger_space.draw_rows(
            *self._bags.arrays, rows, WORD_DROPOUT,
            *self._recipes.arrays, pool, self._recipes.width - len(pooled), OWN_DROPOUT,
            int(rng.integers(2**63)),
        )  # fmt: skip
        recipes = Sparse(*arrays, self._recipes.width)
        users = Sparse(*tagger_space.transpose(*arrays, recipes.width), len(recipes))
        return Batch(recipes, users, Ragged(labels.offsets, pool.searchsorted(labels.values)), pool)

    def _gradients(
        self, weights: Weights, batch: Batch, run: Callable[[Tasks], list[Any]]
    ) -> tuple[float, np.ndarray]:
        """Give the summed loss, and its gradient for each sum in `batch.recipes`."""
        count = len(batch.labels)
        vectors = np.empty((len(batch.recipes), weights.table.shape[1]), np.float32)
        gradients, lengths = np.empty_like(vectors), floats(len(vectors))
        slopes = np.empty((count, len(batch.pool)), np.float32)

        def documents(block: slice) -> float:
            np.matmul(vectors[block] * np.float32(SHARPNESS), vectors[count:].T, out=slopes[block])
            labels = batch.labels.take(np.arange(block.start, block.stop))
            loss = self._loss(slopes[block], labels, batch.pool)
            np.matmul(slopes[block], vectors[count:], out=gradients[block])
            tagger_space.through_norm(vectors[block], lengths[block], gradients[block])
            return loss

        def labels(block: slice) -> None:
            rows = slice(count + block.start, count + block.stop)
            np.matmul(slopes[:, block].T, vectors[:count], out=gradients[rows])
            tagger_space.through_norm(vectors[rows], lengths[rows], gradients[rows])

        embed = partial(tagger_space.embed, *batch.recipes.arrays, weights.table, vectors, lengths)
        run([partial(embed, *share) for share in _shares(batch.recipes)])
        loss = sum(run([partial(documents, block) for block in blocks(count, DOCUMENT_BLOCK)]))
        run([partial(labels, block) for block in blocks(len(batch.pool), LABEL_BLOCK)])
        return loss, gradients

    def _loss(self, logits: np.ndarray, labels: Ragged, pool: np.ndarray) -> float:
        """Give the summed loss, and overwrite `logits` with its gradient."""
        rows = owners(labels.offsets)
        logits += self._usage.log_counts[pool]
        odds = np.exp(logits, out=logits)
        right = odds[rows, labels.values]
        odds[rows, labels.values] = 0
        odds *= self._stands_for[pool]
        wrong = odds.sum(axis=1)[rows]
        weights = 1 / np.sqrt(labels.lengths[rows])
        odds *= np.bincount(rows, weights / (right + wrong), len(odds)).astype(np.float32)[:, None]
        odds[rows, labels.values] = -weights * wrong / (right + wrong)
        return float(weights @ np.log1p(wrong / right))


def _together(pool: ThreadPoolExecutor, helpers: int, tasks: Tasks) -> list[Any]:
    """Work through the tasks beside the pool. They last a millisecond, so waking a thread for each
    would cost a tenth of the time."""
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
    if len(matrix.columns) < 10_000:
        return [(0, len(matrix))]
    cuts = matrix.offsets.searchsorted(
        np.arange(SPARSE_SHARES) * len(matrix.columns) // SPARSE_SHARES
    )
    return list(pairwise([*cuts.tolist(), len(matrix)]))
