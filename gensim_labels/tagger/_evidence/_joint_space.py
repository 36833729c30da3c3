"""Evidence from the cosine of a text and a label in the joint space."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
    cached,
)
from gensim_labels.tagger._evidence._space_update import train_locally
from gensim_labels.tagger._space._phases import TrainingPhase, train_spaces
from gensim_labels.tagger._space._vectors import Space, label_composition, own_weights
from gensim_labels.tagger._training._run import TrainingRun
from gensim_labels.text import fold

REHEARSED_PER_NEW = 3  # old documents beside each new one, so that the rest is not forgotten
MIN_REHEARSED = 1000


@dataclass(frozen=True)
class JointSpace(EvidenceSource):
    """The other sources stand on this one. `_fit` trains it first, for all folds in one run."""

    name = "joint_space"

    space: Space

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "JointSpace":
        assert run.epochs is not None
        stats = evidence.stats
        space = self.space.with_terms(len(evidence.terms), run.rng("new words"))
        older = len(change.documents) - len(change.fresh)
        if change.is_local:
            rows = np.sort(_with_rehearsal(older, len(change.fresh), run.rng("rehearsal")))
            return JointSpace(train_locally(space, evidence, change, rows, run))
        composition = _composition(evidence)
        trained = np.flatnonzero((change.old.stats.counts > 0) & (stats.counts > 0))
        phase = TrainingPhase(
            change.documents.labels,
            change.documents.undecided,
            stats,
            composition,
            rows=partial(_with_rehearsal, older, len(change.fresh)),
            epochs=run.epochs.schedule.epochs,
            start_alpha=run.epochs.update_alpha,
            start=partial(space.unpacked, composition, own_weights(stats, run.settings), trained),
        )
        tfidf = change.documents.tfidf(evidence.terms, run.workers)
        return JointSpace(train_spaces([phase], tfidf, run.epochs, run)[0])

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "JointSpace":
        rng = run.rng("new terms", len(change.old.terms))
        space = self.space.with_terms(len(evidence.terms), rng)
        space = space.moved(change.new_rows, change.old.stats.counts, change.size)
        unused = change.inserted if change.is_local else np.flatnonzero(evidence.stats.counts == 0)
        return JointSpace(space.composed(_composition(evidence, unused), unused))

    def nominate(self, batch: Batch) -> list[Ragged]:
        return [_best_labels(batch)]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        bias, best = label_bias(batch.evidence), _best_labels(batch)
        cosines = text_vectors(batch).dots_at(self.space.labels.unit, candidates.by_text)
        best_cosines = best.with_weights(best.weights - bias[best.columns]).row_maxima()
        scores = cosines + bias[candidates.label]
        best_scores = np.sort(best.weights.reshape(len(batch), -1), axis=1)[:, ::-1]

        def behind(rank: int) -> np.ndarray:
            rivals = best_scores[:, min(rank, best_scores.shape[1]) - 1]
            return batch.evidence.settings.logit_scale * (scores - rivals[candidates.text])

        return {
            "cosine": cosines,
            "cosine_behind_best": cosines - best_cosines[candidates.text],
            "behind_1st": behind(1),
            "behind_3rd": behind(3),
            "behind_10th": behind(10),
            "behind_50th": behind(50),
        }

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        """Split the cosine into each term's part, and share that among the words that have it."""
        terms, weights = batch.tfidf.row(0)
        vectors = self.space.terms.take(terms).vectors() * weights[:, None]
        label_vector = self.space.labels.unit.take(np.array([label])).vectors()[0]
        by_term = np.zeros(batch.tfidf.width + 1)  # the last place is for -1, "no term"
        by_term[terms] = vectors @ label_vector / (np.linalg.norm(vectors.sum(axis=0)) + 1e-6)

        token_terms = batch.tokens.terms
        part_weights = np.array(batch.evidence.terms.settings.part_weights, np.float32)
        uses = np.zeros(len(by_term))
        np.add.at(uses, token_terms, np.broadcast_to(part_weights, token_terms.shape))
        by_token = (by_term[token_terms] / uses[token_terms]) @ part_weights

        text = batch.documents[0].full_text
        spans = batch.evidence.terms.tokenizer.document_spans(batch.documents[0]).tolist()
        first_spelling: dict[int | str, str] = {}
        by_word: dict[str, float] = defaultdict(float)
        stems = token_terms[:, 0].tolist()
        for (start, end), stem, part in zip(spans, stems, by_token.tolist(), strict=True):
            word = fold(text[start:end])
            by_word[first_spelling.setdefault(stem if stem >= 0 else word, word)] += part
        ranked = sorted(by_word.items(), key=lambda item: -item[1])
        return {"words": [(word, part) for word, part in ranked[:topn] if part > 0]}


@cached
def text_vectors(batch: Batch) -> Quantized:
    """Give the texts' unit vectors, as queries."""
    return Quantized.queries(batch.evidence[JointSpace].space.terms.unit_sums(batch.tfidf))


@cached
def label_bias(evidence: Evidence) -> np.ndarray:
    """Give each label's log frequency, on the scale of a cosine."""
    return evidence.stats.log_counts / np.float32(evidence.settings.logit_scale)


def nearest_among(batch: Batch, labels: np.ndarray, count: int) -> Ragged:
    """Give each text's best `count` of these labels."""
    if count >= len(labels):
        return Ragged(np.arange(len(batch) + 1) * len(labels), np.tile(labels, len(batch)))
    vectors = batch.evidence[JointSpace].space.labels.unit
    # Half the bias: the full one would crowd out rare labels that the ranker might prefer.
    bias = label_bias(batch.evidence)[labels] / 2
    return _top_among(batch, labels, vectors.subset(labels), count, bias)


def _top_among(
    batch: Batch, labels: np.ndarray, vectors: Quantized, count: int, bias: np.ndarray
) -> Sparse:
    found = text_vectors(batch).top(vectors, count, bias)
    return Sparse(found.offsets, labels[found.columns], found.weights, len(batch.evidence.index))


@cached
def _best_labels(batch: Batch) -> Sparse:
    labels, vectors, bias = _searched_labels(batch.evidence)
    return _top_among(batch, labels, vectors, batch.evidence.settings.space_candidates, bias)


@cached
def _searched_labels(evidence: Evidence) -> tuple[np.ndarray, Quantized, np.ndarray]:
    """Give the rows, vectors and biases of the labels that the space may nominate."""
    stats, settings = evidence.stats, evidence.settings
    rows = np.arange(len(stats.counts))
    used = np.flatnonzero(stats.counts)
    if stats.documents >= settings.unused_skipped_from and len(used) >= settings.space_candidates:
        # With the common labels first, fewer of the others get into the list and out again.
        rows = used[np.argsort(-stats.counts[used], kind="stable")]
    return rows, evidence[JointSpace].space.labels.unit.subset(rows), label_bias(evidence)[rows]


def _composition(evidence: Evidence, rows: np.ndarray | None = None) -> Sparse:
    return label_composition(
        evidence.lexicon, evidence.index, evidence.stats, evidence.settings, rows
    )


def _with_rehearsal(older: int, fresh: int, rng: np.random.Generator) -> np.ndarray:
    rehearsed = min(older, max(REHEARSED_PER_NEW * fresh, MIN_REHEARSED))
    return np.append(rng.choice(older, rehearsed, replace=False), older + np.arange(fresh))
