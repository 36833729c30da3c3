"""A sparse linear classifier for each label that has enough examples.

Frequent labels hinge on single words, which 256 dimensions blur. Each classifier trains only
against the documents that the joint space takes for its own, which are the ones it will be asked
about.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_linear
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.threads import run_tasks
from gensim_labels.tagger._matrices import Quantized, Sparse, floats

FEWEST_EXAMPLES = 8
RIVALS_PER_EXAMPLE = 4
FEWEST_RIVALS = 150
COST = 0.5
PASSES = 3
SMALLEST_WEIGHT = 0.15


@dataclass
class Linear:
    """`weights` has a row per term and a column per label. `fitted` marks the labels in it."""

    weights: Sparse
    intercepts: np.ndarray
    fitted: np.ndarray

    @classmethod
    def empty(cls, terms: int, labels: int) -> "Linear":
        return cls(Sparse.empty(terms, labels), floats(labels), np.zeros(labels, bool))

    def scores_at(self, bags: Sparse, at: Ragged) -> np.ndarray:
        return bags.product_at(self.weights, at) + self.intercepts[at.values]

    def moved(self, to: np.ndarray, size: int, terms: int) -> "Linear":
        """Give label `i` the row `to[i]`. Labels that merge get nonsense, so refit those."""
        old = np.flatnonzero(to >= 0)
        move = sp.csr_array((np.ones(len(old), np.float32), (old, to[old])), shape=(len(to), size))
        weights = Sparse.of(self.weights.csr() @ move).grown(terms)
        return Linear(weights, self.intercepts @ move, self.fitted @ move > 0)

    def refitted(
        self,
        labels: np.ndarray,
        bags: Sparse,
        examples: Ragged,
        documents: Quantized,
        label_vectors: Quantized,
        workers: int,
        beside: Sequence[Callable[[], object]] = (),
    ) -> "Linear":
        """Fit these labels again. `examples` lists each label's rows in `bags` and `documents`.

        The threads first take the tasks in `beside`, which cannot be shared out themselves.
        """
        counts = examples.lengths
        fitted, intercepts = self.fitted.copy(), self.intercepts.copy()
        fitted[labels], intercepts[labels] = counts[labels] >= FEWEST_EXAMPLES, 0
        due = labels[fitted[labels]]
        due = due[np.argsort(-counts[due], kind="stable")]

        def fit(group: np.ndarray) -> list[tuple[float, np.ndarray, np.ndarray]]:
            wanted = FEWEST_RIVALS + (1 + RIVALS_PER_EXAMPLE) * counts[group]
            queries = Quantized.queries(label_vectors.take(group).vectors())
            nearest = queries.top(documents, int(wanted.max()))
            return [
                _fit(bags, examples[label], _best(*nearest.row(at), wanted[at]))
                for at, label in enumerate(group)
            ]

        # The commonest labels go in pairs, to keep each call short and the threads level.
        common = int((counts[due] > 1000).sum())
        groups = [due[block] for block in blocks(common, 2)]
        groups += [due[common:][block] for block in blocks(len(due) - common, 32)]
        terms = [np.empty(0, np.int32)] * len(counts)
        weights = [floats(0)] * len(counts)
        tasks: list[Callable[[], Any]] = [*beside, *(partial(fit, group) for group in groups)]
        results = chain.from_iterable(run_tasks(tasks, workers)[len(beside) :])
        for label, result in zip(due, results, strict=True):
            intercepts[label], terms[label], weights[label] = result
        rows = Ragged.from_arrays(terms)
        fresh = Sparse(rows.offsets, rows.values, np.concatenate(weights), bags.width).csr().T
        kept = self.weights.grown(bags.width).where(~np.isin(self.weights.columns, labels))
        return Linear(Sparse.of(kept.csr() + fresh), intercepts, fitted)


def _best(ids: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    return ids if len(ids) <= count else ids[np.argpartition(scores, -count)[-count:]]


def _fit(
    bags: Sparse, examples: np.ndarray, rivals: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    role = np.zeros(len(bags), np.uint8)
    role[rivals], role[examples] = 1, 2
    documents = np.flatnonzero(role > 0).astype(np.int32)
    weights = floats(bags.width)
    intercept = tagger_linear.fit(
        *bags.arrays, documents, role[documents] - 1, COST, PASSES, len(examples), weights
    )
    terms = np.flatnonzero(np.abs(weights) >= SMALLEST_WEIGHT).astype(np.int32)
    return intercept, terms, weights[terms]
