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

from gensim_labels._ext import tagger_linear
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks, offsets_of
from gensim_labels._utils.sparse import CompactSparse, Sparse
from gensim_labels._utils.threads import run_tasks
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._joint_space import JointSpace, label_bias
from gensim_labels.tagger._evidence._neighbours import Neighbours
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
    kept_tfidf,
)
from gensim_labels.tagger._settings import (
    MIN_FOR_CLASSIFIER,
    MIN_TO_DEFER_CLASSIFIER,
    MIN_TO_REUSE_CLASSIFIER,
)

HARD_NEGATIVES_PER_EXAMPLE = 4
MIN_HARD_NEGATIVES = 150
COST = 0.5
PASSES = 3
MIN_WEIGHT = 0.25  # smaller weights are two thirds of all, and change no measure
REFITS_PER_DOCUMENT = 30  # the labels that a new document is most likely to be wrongly given
REFIT_STEP = 1.05  # a common label's classifier is fitted again as its count passes a power of this


@dataclass(frozen=True)
class Linear(EvidenceSource):
    """`weights` is (terms, labels). `fitted` marks the labels that have a classifier."""

    name = "linear"

    weights: CompactSparse
    intercepts: np.ndarray
    fitted: np.ndarray

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Linear":
        size = len(evidence.index)
        weights = CompactSparse.of(Sparse.empty(len(evidence.terms), size))
        empty = cls(weights, np.zeros(size, np.float32), np.zeros(size, bool))
        return empty._refitted(np.arange(size), evidence, run.workers)

    def with_held_out(self, evidence: Evidence, run: TrainingRun) -> "Linear":
        """Keep the common labels' classifiers, which cost the most and would gain the least."""
        is_kept = self.fitted & (evidence.stats.counts >= MIN_TO_REUSE_CLASSIFIER)
        return self._refitted(np.flatnonzero(~is_kept), evidence, run.workers)

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "Linear":
        if not len(change.fresh):  # no classifier is to remember a forgotten example
            return self._refitted(change.touched_labels, evidence, run.workers)
        space = evidence[JointSpace].space
        queries = Quantized.queries(space.terms.unit_sums(change.fresh_tfidf))
        nearest = queries.top(space.labels.unit, REFITS_PER_DOCUMENT, label_bias(evidence))
        touched = np.union1d(change.touched_labels, nearest.columns)
        before, after = change.old.stats.counts[touched], evidence.stats.counts[touched]
        steps_before, steps_after = np.log1p([before, after]) // np.log(REFIT_STEP)
        is_due = (after < MIN_TO_DEFER_CLASSIFIER) | (steps_before != steps_after)
        return self._refitted(touched[is_due], evidence, run.workers)

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "Linear":
        """Of merged labels the commonest passes its classifier on, until that is fitted again."""
        counts = change.old.stats.counts
        classified = np.flatnonzero(self.fitted & (change.new_rows >= 0))
        commonest_first = classified[np.argsort(-counts[classified], kind="stable")]
        rows, firsts = np.unique(change.new_rows[commonest_first], return_index=True)
        sources = commonest_first[firsts]
        columns = np.full(len(counts), -1)
        columns[sources] = rows
        weights = CompactSparse.of(self.weights.expanded().renumbered(columns, change.size))
        intercepts, fitted = np.zeros(change.size, np.float32), np.zeros(change.size, bool)
        intercepts[rows], fitted[rows] = self.intercepts[sources], True
        moved = Linear(weights.resized(rows=len(evidence.terms)), intercepts, fitted)
        merged = np.flatnonzero(change.summed(counts > 0) > 1)
        return moved._refitted(merged, evidence, run.workers) if len(merged) else moved

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        intercepts = self.intercepts[candidates.label]
        return {
            "linear": batch.tfidf.product_at(self.weights, candidates.by_text) + intercepts,
            "linear_intercept": intercepts,
            "has_linear": self.fitted[candidates.label],
        }

    def _refitted(self, labels: np.ndarray, evidence: Evidence, workers: int) -> "Linear":
        """Fit these labels' classifiers again, but for those of which an example lacks its text."""
        documents = evidence.documents
        without_text = documents.labels.take(np.arange(documents.first_with_text))
        labels = np.setdiff1d(labels, without_text.values)
        examples = documents.labels.transposed(len(evidence.index))
        counts = examples.lengths
        # A negative example must have its text, and must have come after the label.
        firsts = documents.positions.searchsorted(evidence.stats.since)
        firsts = np.maximum(firsts, documents.first_with_text)
        has_negatives = (firsts == 0) | (len(documents) - firsts - counts >= MIN_HARD_NEGATIVES)
        fitted, intercepts = self.fitted.copy(), self.intercepts.copy()
        fitted[labels] = (counts[labels] >= MIN_FOR_CLASSIFIER) & has_negatives[labels]
        intercepts[labels] = 0
        due = labels[fitted[labels]]
        due = due[np.lexsort((-counts[due], firsts[due]))]

        tasks = [
            partial(_hard_negatives, group, counts[group], int(firsts[group[0]]), evidence)
            for group in _search_groups(due, counts, firsts)
        ]
        negatives = list(chain.from_iterable(run_tasks(tasks, workers)))
        tfidf = _tfidf_of([examples.take(due).values, *negatives], evidence, workers)

        def fit_block(block: slice) -> list[Classifier]:
            pairs = zip(due[block], negatives[block], strict=True)
            return [_fit_svm(tfidf, examples[label], documents) for label, documents in pairs]

        tasks_of_fits = [partial(fit_block, block) for block in blocks(len(due), 4)]
        classifiers = chain.from_iterable(run_tasks(tasks_of_fits, workers))

        terms, weights = [], [np.empty(0, np.float32)]
        for label, classifier in zip(due, classifiers, strict=True):
            intercepts[label] = classifier.intercept
            terms.append(classifier.terms)
            weights.append(classifier.weights)
        rows = Ragged.from_arrays(terms)
        fresh = Sparse(rows.offsets, rows.values, np.concatenate(weights), tfidf.width)
        fresh = fresh.transpose().renumbered(due, len(counts))
        old = self.weights.resized(rows=tfidf.width).expanded()
        kept = old.where(~np.isin(old.columns, labels))
        by_term = kept.plus(fresh) if len(kept.columns) else fresh
        return Linear(CompactSparse.of(by_term), intercepts, fitted)


class Classifier(NamedTuple):
    intercept: float
    terms: np.ndarray
    weights: np.ndarray


def _tfidf_of(lists: list[np.ndarray], evidence: Evidence, workers: int) -> Sparse:
    """Weigh the kept documents that are in these lists. The others may get empty rows."""
    if evidence.whole is not None:
        return kept_tfidf(evidence, workers)
    needed = np.zeros(len(evidence.documents), bool)
    for rows in lists:
        needed[rows] = True
    tfidf = evidence.documents.take(np.flatnonzero(needed)).tfidf(evidence.terms, workers)
    return Sparse(tfidf.offsets[offsets_of(needed)], tfidf.columns, tfidf.weights, tfidf.width)


def _search_groups(labels: np.ndarray, counts: np.ndarray, firsts: np.ndarray) -> list[np.ndarray]:
    """Cut labels, which go by their first negative and then by count, into groups for one search.

    The commonest go in small groups, as all of a group pay for its longest list.
    """
    groups = []
    for same_first in np.split(labels, np.flatnonzero(np.diff(firsts[labels])) + 1):
        common, others = np.split(same_first, [(counts[same_first] > 1000).sum()])
        groups += [common[block] for block in blocks(len(common), 8)]
        groups += [others[block] for block in blocks(len(others), 64)]
    return groups


def _hard_negatives(
    labels: np.ndarray, counts: np.ndarray, first: int, evidence: Evidence
) -> list[np.ndarray]:
    """Return the kept documents, from row `first` on, that are nearest to each of some labels."""
    wanted = MIN_HARD_NEGATIVES + (1 + HARD_NEGATIVES_PER_EXAMPLE) * counts
    queries = Quantized.queries(evidence[JointSpace].space.labels.take(labels).vectors())
    vectors = evidence[Neighbours].vectors
    if first:
        vectors = vectors.subset(np.arange(first, len(vectors)))
    spare = None if first else evidence.settings.shortlist_spare  # a subset has no signs yet
    nearest = queries.top(vectors, int(wanted.max()), spare=spare)
    undecided = evidence.documents.undecided
    found = []
    for at, label in enumerate(labels):
        places, scores = nearest.row(at)
        documents = first + places
        if len(documents) > wanted[at]:
            documents = documents[np.argpartition(scores, -wanted[at])[-wanted[at] :]]
        if label in undecided.columns:
            documents = np.setdiff1d(documents, undecided.row_indices()[undecided.columns == label])
        found.append(documents)
    return found


def _fit_svm(tfidf: Sparse, positives: np.ndarray, hard_negatives: np.ndarray) -> Classifier:
    is_positive = np.zeros(len(tfidf), np.uint8)
    is_positive[positives] = 1
    is_used = is_positive > 0
    is_used[hard_negatives] = True
    documents = np.flatnonzero(is_used).astype(np.int32)
    weights = np.zeros(tfidf.width, np.float32)
    intercept = tagger_linear.fit(
        tfidf,
        documents,
        is_positive[documents],
        weights,
        cost=COST,
        passes=PASSES,
        seed=len(positives),
    )
    terms = np.flatnonzero(np.abs(weights) >= MIN_WEIGHT).astype(np.int32)
    return Classifier(intercept, terms, weights[terms])
