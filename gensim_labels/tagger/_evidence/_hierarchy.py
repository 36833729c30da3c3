"""Evidence from a label's parents, children and siblings, which needs no example of it."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._ext import tagger_hierarchy
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._joint_space import JointSpace, text_vectors
from gensim_labels.tagger._evidence._lexical import Lexical, mention_strengths
from gensim_labels.tagger._evidence._neighbours import dense_vote
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
    floored_log,
)
from gensim_labels.tagger._space._vectors import weighted_sums


@dataclass(frozen=True)
class Hierarchy(EvidenceSource):
    """`centroids` has the centre of each label's trained relatives in the joint space.

    The rest, of shape (labels,), are logs of counts that hint at how common a label will be.
    """

    name = "hierarchy"

    centroids: Quantized
    parent_counts: np.ndarray
    sibling_counts: np.ndarray
    descendant_counts: np.ndarray
    ancestors: np.ndarray
    children: np.ndarray

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Hierarchy":
        index = evidence.index
        has_relatives = index.parents.lengths + index.children.lengths > 0
        zero = Quantized.of(np.zeros((1, evidence[JointSpace].space.labels.size), np.float32))
        found = Quantized.stacked([zero, _centroids(evidence, np.flatnonzero(has_relatives))])
        centroids = found.subset(np.cumsum(has_relatives) * has_relatives)
        return cls._counted(evidence, centroids.compact())

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "Hierarchy":
        parents = evidence.index.parents.take(change.touched_labels).values
        touched = _with_children(np.union1d(change.touched_labels, parents), evidence)
        centroids = self.centroids.replaced(touched, _centroids(evidence, touched))
        return self._counted(evidence, centroids)

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "Hierarchy":
        old_index, moved = change.old.index, change.moved
        left = np.append(change.gone, old_index.rows(change.changes.moved))
        former_parents = change.new_rows[old_index.parents.take(left).values]
        parents = evidence.index.parents.take(moved).values
        heads = np.concatenate([moved, parents, former_parents[former_parents >= 0]])
        # An inserted label has no examples, and so no weight in the centroids of its relatives.
        touched = np.union1d(_with_children(heads, evidence), change.inserted)
        fresh = _centroids(evidence, touched)
        return self._counted(evidence, self.centroids.gathered(change.old_rows, touched, fresh))

    @classmethod
    def _counted(cls, evidence: Evidence, centroids: Quantized) -> "Hierarchy":
        index, stats = evidence.index, evidence.stats
        parents = index.parents.to_csr(len(index))
        log_counts = _log1p(stats.counts)

        def over_siblings(values: np.ndarray) -> np.ndarray:
            return parents @ (values @ parents) - index.parents.lengths * values

        siblings = np.maximum(over_siblings((~stats.added).astype(np.float32)), 1)
        return cls(
            centroids=centroids,
            parent_counts=_log1p(parents @ stats.counts),
            sibling_counts=(over_siblings(log_counts) / siblings).astype(np.float32),
            descendant_counts=_log1p(stats.counts @ index.ancestors.to_csr(len(index))),
            ancestors=_log1p(index.ancestors.lengths),
            children=_log1p(index.children.lengths),
        )

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        at, label = candidates.by_text, candidates.label
        parents = batch.evidence.index.parents
        votes = tagger_hierarchy.relatives_at(dense_vote(batch).best_labels, parents, at)
        parent_votes, children_votes, sibling_votes = floored_log(votes, 0.02)
        mentions = tagger_hierarchy.relatives_at(mention_strengths(batch), parents, at)
        parent_mentions, children_mentions, sibling_mentions = np.log1p(mentions)
        return {
            "parent_mentions": parent_mentions,
            "children_mentions": children_mentions,
            "sibling_mentions": sibling_mentions,
            "parent_votes": parent_votes,
            "children_votes": children_votes,
            "sibling_votes": sibling_votes,
            "children": self.children[label],
            "ancestors": self.ancestors[label],
            "family_cosine": text_vectors(batch).dots_at(self.centroids, at),
            "parent_counts": self.parent_counts[label],
            "sibling_counts": self.sibling_counts[label],
            "descendant_counts": self.descendant_counts[label],
            "family_trust": batch.evidence[Lexical].family_trust[label],
        }


def _with_children(labels: np.ndarray, evidence: Evidence) -> np.ndarray:
    return np.union1d(labels, evidence.index.children.take(labels).values)


def _log1p(counts: np.ndarray) -> np.ndarray:
    return np.log1p(counts).astype(np.float32)


def _centroids(evidence: Evidence, labels: np.ndarray) -> Quantized:
    """Sum the relatives' vectors by their log counts, with large families damped."""
    index, vectors = evidence.index, evidence[JointSpace].space.labels.unit
    log_counts = _log1p(evidence.stats.counts)
    weighted = replace(vectors, scales=vectors.scales * log_counts)
    damping = 1 / np.sqrt(1 + log_counts @ index.parents.to_csr(len(index)))[:, None]

    def children_of(rows: np.ndarray) -> np.ndarray:
        return weighted.sums(Sparse.ones(index.children.take(rows), len(index))) * damping[rows]

    heads = np.unique(index.parents.take(labels).values)
    families = weighted.take(heads).vectors() + children_of(heads)
    head_damping = damping[heads]

    def centroids_of(places: np.ndarray) -> np.ndarray:
        rows = labels[places]
        above = index.parents.take(rows)
        parents = Sparse.ones(Ragged(above.offsets, heads.searchsorted(above.values)), len(heads))
        # A label is among its parents' children, so its own vector is taken out again.
        itself = (parents.to_scipy() @ head_damping) * weighted.take(rows).vectors()
        return weighted_sums(parents, families) - itself + 2 * children_of(rows)

    return Quantized.computed(len(labels), vectors.size, centroids_of).unit
