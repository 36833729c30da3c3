"""Evidence from the labels of the kept documents that are most like a text."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._utils.dense import best_first
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import CompactSparse, Sparse
from gensim_labels.tagger._data._run import TrainingRun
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
    kept_tfidf,
)


@dataclass(frozen=True)
class Neighbours(EvidenceSource):
    """The kept documents' `vectors` in the joint space, and an inverted index of their TF-IDF."""

    name = "neighbours"

    vectors: Quantized
    by_term: CompactSparse  # (terms, documents)

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Neighbours":
        tfidf = kept_tfidf(evidence, run.workers)
        vectors = evidence[JointSpace].space.embed(tfidf, run.workers)
        by_term = _inverted(tfidf, evidence).largest(evidence.settings.documents_per_term)
        return cls(vectors, CompactSparse.of(by_term))

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "Neighbours":
        """Index the new documents. The rehearsed ones get new vectors, so none goes far stale."""
        kept, trained, stayed = evidence.documents, change.to_train, len(change.stayed)
        is_embedded = np.isin(trained.positions, kept.positions)
        is_embedded[: trained.first_with_text] = False
        rows = kept.positions.searchsorted(trained.positions[is_embedded])
        tfidf = change.tfidf.take(np.flatnonzero(is_embedded))
        vectors = evidence[JointSpace].space.embed(tfidf, run.workers)
        if stayed:
            sources = np.pad(change.stayed, (0, len(kept) - stayed))
            vectors = self.vectors.gathered(sources, rows, vectors)

        new_rows = np.full(len(self.vectors), -1)
        new_rows[change.stayed] = np.arange(stayed)
        old = self.by_term.expanded().renumbered(new_rows, len(kept))
        fresh = _inverted(tfidf.take(np.flatnonzero(rows >= stayed)), evidence)
        fresh = fresh.renumbered(np.arange(stayed, len(kept)), len(kept))
        by_term = old.resized(rows=len(evidence.terms)).plus(fresh)
        by_term = by_term.largest(evidence.settings.documents_per_term)
        return Neighbours(vectors, CompactSparse.of(by_term))

    def indexed_terms(self, rows: np.ndarray) -> Sparse:
        """Return what the index has of these kept documents' TF-IDF: (rows, terms)."""
        places = np.full(len(self.vectors), -1)
        places[rows] = np.arange(len(rows))
        return self.by_term.expanded().renumbered(places, len(rows)).transpose()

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
        documents, log = batch.evidence.documents, batch.evidence.log
        rows = documents.labels.row_indices()[documents.labels.values == label]
        rows = rows[documents.positions[rows] >= log.withheld]
        cosines = text_vectors(batch).dots_at(self.vectors, Ragged.from_arrays([rows]))
        best = [at for at in best_first(cosines, topn) if cosines[at] > 0]
        ids = [log.ids[position] for position in documents.positions[rows[best]]]
        return {"neighbors": list(zip(ids, np.minimum(cosines[best], 1).tolist(), strict=True))}


def _inverted(tfidf: Sparse, evidence: Evidence) -> Sparse:
    return tfidf.where(tfidf.weights >= evidence.settings.min_term_weight).transpose()


class Vote(NamedTuple):
    """Each text's nearest documents, and the labels that get most of their votes."""

    cosines: Sparse  # (texts, documents)
    shares: Sparse  # (texts, documents), of one vote
    best_labels: Sparse  # (texts, labels)


@cached
def dense_vote(batch: Batch) -> Vote:
    """Ask the nearest documents in the joint space."""
    settings, documents = batch.evidence.settings, batch.evidence[Neighbours].vectors
    queries = text_vectors(batch)
    cosines = queries.top(documents, settings.neighbours, spare=settings.shortlist_spare)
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
