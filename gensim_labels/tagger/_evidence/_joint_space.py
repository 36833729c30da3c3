"""Evidence from the cosine of a text and a label in the joint space."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._folds import Fold
from gensim_labels.tagger._data._run import TrainingRun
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
from gensim_labels.tagger._evidence._space_training import train_afresh, train_further
from gensim_labels.tagger._space._vectors import Space, label_composition
from gensim_labels.text import fold


@dataclass(frozen=True)
class RetiredLabels:
    """The unit `vectors` and the `bias` of the retired labels that had examples.

    They stay as rivals. Otherwise a text on a retired subject would make its next best labels look
    like winners, and their scores would rise past the thresholds that were measured.
    """

    vectors: Quantized
    bias: np.ndarray


@dataclass(frozen=True)
class JointSpace(EvidenceSource):
    """The vectors of terms and labels, on which most other sources stand."""

    name = "joint_space"

    space: Space
    retired: RetiredLabels | None = None

    @classmethod
    def fit_folds(cls, whole: Evidence, folds: list[Fold], run: TrainingRun) -> list["JointSpace"]:
        return [cls(space) for space in train_afresh(whole, folds, run)]

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "JointSpace":
        if not len(change.fresh):
            return self
        space = self.space.with_terms(len(evidence.terms), run.rng("new words"))
        return replace(self, space=train_further(space, evidence, change, run))

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "JointSpace":
        """A label without examples is made of its text and its ancestors, and follows both."""
        rng = run.rng("new terms", len(change.old.terms))
        space = self.space.with_terms(len(evidence.terms), rng)
        space = space.moved(change.new_rows, change.old.stats.counts, change.size)
        is_moved = np.isin(np.arange(change.size), change.moved)
        below_moved = evidence.index.ancestors.rows_with(is_moved)
        touched = np.unique(np.concatenate([change.reworded, change.moved, below_moved]))
        unused = touched[evidence.stats.counts[touched] == 0]
        parts = evidence.lexicon, evidence.index, evidence.stats, evidence.settings
        space = space.composed(label_composition(*parts, unused), unused)
        return JointSpace(space, self._with_retired(change))

    def _with_retired(self, change: TaxonomyChange) -> RetiredLabels | None:
        rows = np.flatnonzero((change.new_rows < 0) & (change.old.stats.counts > 0))
        if not len(rows):
            return self.retired
        vectors, bias = self.space.labels.unit.take(rows), label_bias(change.old)[rows]
        if self.retired is not None:
            vectors = Quantized.stacked([self.retired.vectors, vectors])
            bias = np.append(self.retired.bias, bias)
        return RetiredLabels(vectors, bias)

    def nominate(self, batch: Batch) -> list[Ragged]:
        return [_best_labels(batch)]

    def nominate_among(self, batch: Batch, labels: np.ndarray | None, count: int) -> list[Ragged]:
        labels = np.arange(len(batch.evidence.index)) if labels is None else labels
        if count >= len(labels):
            return [Ragged(np.arange(len(batch) + 1) * len(labels), np.tile(labels, len(batch)))]
        # Half the bias: the full one would crowd out rare labels that the ranker might prefer.
        bias = label_bias(batch.evidence)[labels] / 2
        found = text_vectors(batch).top(self.space.labels.unit.subset(labels), count, bias)
        return [Ragged(found.offsets, labels[found.columns])]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        cosines = text_vectors(batch).dots_at(self.space.labels.unit, candidates.by_text)
        scores = cosines + label_bias(batch.evidence)[candidates.label]
        rival_scores, rival_biases = self._rivals(batch)
        best_cosines = (rival_scores - rival_biases).max(axis=1)
        best_scores = np.sort(rival_scores, axis=1)[:, ::-1]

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

    def _rivals(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores and the biases of each text's best labels, both (texts, labels)."""
        searches = [(_best_labels(batch), label_bias(batch.evidence))]
        if self.retired is not None:
            vectors, bias = self.retired.vectors, self.retired.bias
            count = batch.evidence.settings.space_candidates
            searches.append((text_vectors(batch).top(vectors, count, bias), bias))
        scores = [found.weights.reshape(len(batch), -1) for found, _ in searches]
        biases = [bias[found.columns].reshape(len(batch), -1) for found, bias in searches]
        return np.hstack(scores), np.hstack(biases)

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
        each_use = np.tile(part_weights.astype(float), len(token_terms))  # one type is much faster
        np.add.at(uses, token_terms.ravel(), each_use)
        by_token = (by_term[token_terms] / uses[token_terms]) @ part_weights

        words, word_of_token = _words_by_stem(batch)
        by_word = np.bincount(word_of_token, by_token, minlength=len(words))
        best = np.argsort(-by_word, kind="stable")[:topn].tolist()
        return {"words": [(words[at], float(by_word[at])) for at in best if by_word[at] > 0]}


@cached
def _words_by_stem(batch: Batch) -> tuple[list[str], np.ndarray]:
    """Return each stem's first spelling in the one document, and each token's place among those."""
    [document] = batch.documents
    text, spans = document.full_text, batch.evidence.terms.tokenizer.document_spans(document)
    first_spelling: dict[int | str, str] = {}
    places: dict[str, int] = {}
    word_of_token = []
    for (start, end), stem in zip(spans.tolist(), batch.tokens.terms[:, 0].tolist(), strict=True):
        word = fold(text[start:end])
        word = first_spelling.setdefault(stem if stem >= 0 else word, word)
        word_of_token.append(places.setdefault(word, len(places)))
    return list(places), np.array(word_of_token, np.int64)


@cached
def text_vectors(batch: Batch) -> Quantized:
    """Return the texts' unit vectors, as queries."""
    return Quantized.queries(batch.evidence[JointSpace].space.terms.unit_sums(batch.tfidf))


@cached
def label_bias(evidence: Evidence) -> np.ndarray:
    """Return each label's log frequency, on the scale of a cosine."""
    return evidence.stats.log_counts / np.float32(evidence.settings.logit_scale)


@cached
def _best_labels(batch: Batch) -> Sparse:
    labels, vectors, bias = _searched_labels(batch.evidence)
    settings, queries = batch.evidence.settings, text_vectors(batch)
    found = queries.top(vectors, settings.space_candidates, bias, spare=settings.shortlist_spare)
    return Sparse(found.offsets, labels[found.columns], found.weights, len(batch.evidence.index))


@cached
def _searched_labels(evidence: Evidence) -> tuple[np.ndarray, Quantized, np.ndarray]:
    """Return the rows, vectors and biases of the labels that the space may nominate."""
    stats, settings = evidence.stats, evidence.settings
    rows = np.arange(len(stats.counts))
    used = np.flatnonzero(stats.counts)
    if stats.documents >= settings.unused_skipped_from and len(used) >= settings.space_candidates:
        # With the common labels first, fewer of the others get into the list and out again.
        rows = used[np.argsort(-stats.counts[used], kind="stable")]
    return rows, evidence[JointSpace].space.labels.unit.subset(rows), label_bias(evidence)[rows]
