"""Evidence from the labels of the kept documents that are most like a text."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._utils.dense import best_first
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import CompactSparse, Sparse
from gensim_labels.tagger._evidence._joint_space import JointSpace, text_vectors
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
    cached,
    floored_log,
)
from gensim_labels.tagger._training._run import TrainingRun


@dataclass(frozen=True)
class Neighbours(EvidenceSource):
    """The kept documents' `vectors` in the joint space, and an inverted index of their TF-IDF."""

    name = "neighbours"

    vectors: Quantized
    by_term: CompactSparse  # (terms, documents)

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Neighbours":
        settings = evidence.settings
        tfidf = evidence.documents.tfidf(evidence.terms, run.workers)
        by_term = tfidf.where(tfidf.weights >= settings.min_term_weight).transpose()
        vectors = evidence[JointSpace].space.embed(tfidf, run.workers)
        return cls(vectors, CompactSparse.of(by_term.largest(settings.documents_per_term)))

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "Neighbours":
        if not change.is_local:
            return self.fit(evidence, run)
        size, stayed = len(evidence.documents), len(change.stayed)
        fresh_rows = np.arange(stayed, size)
        fresh = self.fit(replace(evidence, documents=evidence.documents.take(fresh_rows)), run)
        new_rows = np.full(len(self.vectors), -1)
        new_rows[change.stayed] = np.arange(stayed)
        by_term = (
            self.by_term.expanded().renumbered(new_rows, size).resized(rows=len(evidence.terms))
        )
        by_term = by_term.plus(fresh.by_term.expanded().renumbered(fresh_rows, size))
        sources = np.pad(change.stayed, (0, len(fresh_rows)))
        vectors = self.vectors.gathered(sources, fresh_rows, fresh.vectors)
        by_term = by_term.largest(evidence.settings.documents_per_term)
        return Neighbours(vectors, CompactSparse.of(by_term))

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "Neighbours":
        return replace(self, by_term=self.by_term.resized(rows=len(evidence.terms)))

    def nominate(self, batch: Batch) -> list[Ragged]:
        return [dense_vote(batch).best_labels, _sparse_vote(batch).best_labels]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        labels, at = _document_labels(batch.evidence), candidates.by_text
        features = {}
        for name, vote in (("meaning", dense_vote(batch)), ("wording", _sparse_vote(batch))):
            shares = vote.shares.product_at(labels, at)
            nearest_with_label = vote.cosines.product_at(labels, at, largest=True)
            features[f"{name}_votes"] = shares
            features[f"{name}_log_votes"] = floored_log(shares, 0.01)
            features[f"{name}_nearest_with_label"] = nearest_with_label
            features[f"{name}_nearest"] = vote.cosines.row_maxima()[candidates.text]
        return features

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        documents = batch.evidence.documents
        rows = documents.labels.row_indices()[documents.labels.values == label]
        cosines = text_vectors(batch).dots_at(self.vectors, Ragged.from_arrays([rows]))
        best = [at for at in best_first(cosines, topn) if cosines[at] > 0]
        return {
            "neighbors": [(documents.ids[rows[at]], min(float(cosines[at]), 1.0)) for at in best]
        }


class Vote(NamedTuple):
    """Each text's nearest documents, and the labels that get most of their votes."""

    cosines: Sparse  # (texts, documents)
    shares: Sparse  # (texts, documents), of one vote
    best_labels: Sparse  # (texts, labels)


@cached
def dense_vote(batch: Batch) -> Vote:
    """Ask the nearest documents in the joint space."""
    settings = batch.evidence.settings
    cosines = text_vectors(batch).top(batch.evidence[Neighbours].vectors, settings.neighbours)
    return _vote(batch.evidence, cosines, settings.dense_vote_scale)


@cached
def _sparse_vote(batch: Batch) -> Vote:
    """Ask the documents that share the most telling terms."""
    settings = batch.evidence.settings
    telling = batch.tfidf.where(batch.tfidf.weights >= settings.min_term_weight)
    cosines = telling.product_top(batch.evidence[Neighbours].by_term, settings.neighbours)
    return _vote(batch.evidence, cosines, settings.sparse_vote_scale)


def _vote(evidence: Evidence, cosines: Sparse, scale: float) -> Vote:
    behind = cosines.weights - cosines.row_maxima()[cosines.row_indices()]
    shares = cosines.with_weights(np.exp(scale * behind)).row_shares()
    best = shares.product_top(_document_labels(evidence), evidence.settings.vote_candidates)
    return Vote(cosines, shares, best)


@cached
def _document_labels(evidence: Evidence) -> Sparse:
    return evidence.documents.soft_labels(len(evidence.index))
