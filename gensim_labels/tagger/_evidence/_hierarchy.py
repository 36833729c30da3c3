"""Evidence from a label's parents, children and siblings, which needs no example of it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_hierarchy
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._evidence._joint_space import JointSpace, text_vectors
from gensim_labels.tagger._evidence._lexical import Lexical
from gensim_labels.tagger._evidence._neighbours import dense_vote
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    Features,
    Source,
    floored_log,
)
from gensim_labels.tagger._settings import TrainSettings
from gensim_labels.tagger._space import weighted_sums


@dataclass(frozen=True)
class Hierarchy(Source):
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
    def fit(cls, evidence: Evidence, run: TrainSettings) -> "Hierarchy":
        index, stats = evidence.index, evidence.stats
        parents = index.parents.to_csr(len(index))
        log_counts = _log1p(stats.counts)

        def over_siblings(values: np.ndarray) -> np.ndarray:
            return parents @ (values @ parents) - index.parents.lengths * values

        siblings = np.maximum(over_siblings((~stats.added).astype(np.float32)), 1)
        return cls(
            centroids=_centroids(evidence[JointSpace].space.labels.unit, parents, log_counts),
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
        return {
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


def _log1p(counts: np.ndarray) -> np.ndarray:
    return np.log1p(counts).astype(np.float32)


def _centroids(labels: Quantized, parents: sp.csr_array, log_counts: np.ndarray) -> Quantized:
    vectors = labels.vectors() * log_counts[:, None]
    damping = 1 / np.sqrt(1 + log_counts @ parents)[:, None]
    children = weighted_sums(Sparse.from_scipy(parents.T), vectors) * damping
    # A label is among its parents' children, so its own vector is taken out again.
    parents_and_siblings = weighted_sums(Sparse.from_scipy(parents), vectors + children)
    parents_and_siblings -= (parents @ damping) * vectors
    return Quantized.of(parents_and_siblings + 2 * children).unit
