"""Evidence from a sparse linear classifier for each label that has enough examples.

Frequent labels hinge on single words, which 256 dimensions blur. Each classifier trains only
against the documents that the joint space takes for its own, which are the ones it will be asked
about.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_linear
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import run_tasks
from gensim_labels.tagger._evidence._joint_space import JointSpace, label_bias
from gensim_labels.tagger._evidence._neighbours import Neighbours
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    Features,
    Source,
    TaxonomyChange,
)
from gensim_labels.tagger._settings import TrainSettings

MIN_EXAMPLES = 8
HARD_NEGATIVES_PER_EXAMPLE = 4
MIN_HARD_NEGATIVES = 150
COST = 0.5
PASSES = 3
MIN_WEIGHT = 0.15
REFITS_PER_DOCUMENT = 30  # the labels that a new document is most likely to be wrongly given


@dataclass(frozen=True)
class Linear(Source):
    """`weights` is (terms, labels). `fitted` marks the labels that have a classifier."""

    name = "linear"

    weights: Sparse
    intercepts: np.ndarray
    fitted: np.ndarray

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainSettings) -> "Linear":
        size = len(evidence.index)
        weights = Sparse.empty(len(evidence.terms), size)
        empty = cls(weights, np.zeros(size, np.float32), np.zeros(size, bool))
        return empty._refitted(np.arange(size), evidence, run.workers)

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainSettings
    ) -> "Linear":
        if len(change.fresh) >= len(evidence.index):
            return self.fit(evidence, run)
        space = evidence[JointSpace].space
        vectors = space.terms.unit_sums(change.fresh.tfidf(evidence.terms, run.workers))
        queries = Quantized.queries(vectors)
        nearest = queries.top(space.labels.unit, REFITS_PER_DOCUMENT, label_bias(evidence))
        return self._refitted(np.union1d(change.relabelled, nearest.columns), evidence, run.workers)

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainSettings
    ) -> "Linear":
        old = np.flatnonzero(change.new_rows >= 0)
        entries = np.ones(len(old), np.float32), (old, change.new_rows[old])
        move = sp.csr_array(entries, shape=(len(change.new_rows), change.size))
        weights = Sparse.from_scipy(self.weights.to_scipy() @ move).resized(
            rows=len(evidence.terms)
        )
        moved = Linear(weights, self.intercepts @ move, self.fitted @ move > 0)
        merged = np.flatnonzero(change.summed(change.old.stats.counts > 0) > 1)
        return moved._refitted(merged, evidence, run.workers) if len(merged) else moved

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        intercepts = self.intercepts[candidates.label]
        return {
            "linear": batch.tfidf.product_at(self.weights, candidates.by_text) + intercepts,
            "linear_intercept": intercepts,
            "has_linear": self.fitted[candidates.label],
        }

    def _refitted(self, labels: np.ndarray, evidence: Evidence, workers: int) -> "Linear":
        tfidf = evidence.documents.tfidf(evidence.terms, workers)
        examples = evidence.documents.labels.transposed(len(evidence.index))
        counts = examples.lengths
        fitted, intercepts = self.fitted.copy(), self.intercepts.copy()
        fitted[labels] = counts[labels] >= MIN_EXAMPLES
        intercepts[labels] = 0
        due = labels[fitted[labels]]
        due = due[np.argsort(-counts[due], kind="stable")]

        # The commonest labels go in pairs, to keep each call short and the threads level.
        common, others = np.split(due, [(counts[due] > 1000).sum()])
        groups = [common[block] for block in blocks(len(common), 2)]
        groups += [others[block] for block in blocks(len(others), 32)]
        tasks = [partial(_fit_group, group, tfidf, examples, evidence) for group in groups]
        classifiers = chain.from_iterable(run_tasks(tasks, workers))

        terms = [np.empty(0, np.int32)] * len(counts)
        weights = [np.empty(0, np.float32)] * len(counts)
        for label, classifier in zip(due, classifiers, strict=True):
            intercepts[label], terms[label], weights[label] = classifier
        rows = Ragged.from_arrays(terms)
        fresh = Sparse(rows.offsets, rows.values, np.concatenate(weights), tfidf.width)
        kept = self.weights.where(~np.isin(self.weights.columns, labels)).resized(rows=tfidf.width)
        return Linear(Sparse.from_scipy(kept.to_scipy() + fresh.to_scipy().T), intercepts, fitted)


class Classifier(NamedTuple):
    intercept: float
    terms: np.ndarray
    weights: np.ndarray


def _fit_group(
    labels: np.ndarray, tfidf: Sparse, examples: Ragged, evidence: Evidence
) -> list[Classifier]:
    """Fit labels that share one search for hard negatives. `examples` lists each's documents."""
    counts = examples.take(labels).lengths
    wanted = MIN_HARD_NEGATIVES + (1 + HARD_NEGATIVES_PER_EXAMPLE) * counts
    queries = Quantized.queries(evidence[JointSpace].space.labels.take(labels).vectors())
    nearest = queries.top(evidence[Neighbours].vectors, int(wanted.max()))
    classifiers = []
    for at, label in enumerate(labels):
        documents, scores = nearest.row(at)
        if len(documents) > wanted[at]:
            documents = documents[np.argpartition(scores, -wanted[at])[-wanted[at] :]]
        classifiers.append(_fit_svm(tfidf, examples[label], documents))
    return classifiers


def _fit_svm(tfidf: Sparse, positives: np.ndarray, hard_negatives: np.ndarray) -> Classifier:
    role = np.zeros(len(tfidf), np.uint8)
    role[hard_negatives] = 1
    role[positives] = 2
    documents = np.flatnonzero(role > 0).astype(np.int32)
    weights = np.zeros(tfidf.width, np.float32)
    intercept = tagger_linear.fit(
        tfidf,
        documents,
        role[documents] - 1,
        weights,
        cost=COST,
        passes=PASSES,
        seed=len(positives),
    )
    terms = np.flatnonzero(np.abs(weights) >= MIN_WEIGHT).astype(np.int32)
    return Classifier(intercept, terms, weights[terms])
