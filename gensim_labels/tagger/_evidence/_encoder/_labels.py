"""Evidence from a pretrained encoder: how close a text is in meaning to a label's own words.

This needs vectors of the labels and of the texts to tag, and none of the training corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks, offsets_of
from gensim_labels._utils.sparse import Sparse
from gensim_labels.corpus import Document
from gensim_labels.tagger._data._folds import Fold
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._encoder._reading import LabelVectors, clauses, document_texts
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    EvidenceSource,
    Features,
    cached,
)
from gensim_labels.tagger._settings import (
    MIN_FOR_TITLES_TO_SUFFICE,
    MIN_TO_SKIP_UNUSED,
    MIN_UNUSED_TO_SKIP_ENCODING,
)

CANDIDATES = 30  # by the opening and the profiles; half as many by the title and the names
CLAUSE_CANDIDATES = 5
TITLE_WEIGHT = 0.5  # in the opening's vector, which has the title's words already
SPREAD_SAMPLE = 2048
PRIOR_LABELS = 10  # a few labels say little of where an encoder's vectors lie
PRIOR_DIMENSIONS = 200  # about as many as MiniLM's vectors spread over


@dataclass(frozen=True)
class Pretrained(EvidenceSource):
    """`vectors` are those of the labels `rows`, which rise.

    One encoder's cosines lie around 0.1 and another's around 0.8. So vectors are taken from the
    labels' `centre` (size,), and a cosine counts in standard deviations of the text's cosines with
    all labels, which `covariance` (size, size) gives.

    `titles_suffice` says how texts are read. It holds until the ranker is fitted afresh.
    """

    name = "encoder"

    rows: np.ndarray
    vectors: LabelVectors
    centre: np.ndarray
    covariance: np.ndarray
    skips_unused: bool
    titles_suffice: bool

    @classmethod
    def wants_raw_text(cls, run: TrainingRun) -> bool:
        return run.encoder is not None

    @classmethod
    def fit_folds(cls, whole: Evidence, folds: list[Fold], run: TrainingRun) -> list["Pretrained"]:
        if run.encoder is None:
            return []
        unused = np.count_nonzero(whole.stats.counts == 0)
        skips_unused = bool(
            unused >= MIN_UNUSED_TO_SKIP_ENCODING and len(whole.documents) >= MIN_TO_SKIP_UNUSED
        )
        titles_suffice = do_titles_suffice(whole)
        sources = []
        for fold in folds:
            rows, vectors = _label_vectors(replace(whole, stats=fold.stats), skips_unused, run)
            centre, covariance = _spread(vectors.profiles)
            sources.append(cls(rows, vectors, centre, covariance, skips_unused, titles_suffice))
        return sources

    def with_documents(self, evidence: Evidence, change: Any, run: TrainingRun) -> "Pretrained":
        """Keep the scale that the ranker has learned."""
        rows, vectors = _label_vectors(evidence, self.skips_unused, run)
        return replace(self, rows=rows, vectors=vectors)

    with_taxonomy = with_documents

    def nominate(self, batch: Batch) -> list[Ragged]:
        found = [Ragged(view.best.offsets, self.rows[view.best.columns]) for view in _views(batch)]
        parts = _clauses(batch)
        if parts is not None:
            best = parts.queries.top(self.centred_profiles, CLAUSE_CANDIDATES)
            found.append(Ragged(best.offsets[offsets_of(parts.counts)], self.rows[best.columns]))
        return found

    def nominate_among(self, batch: Batch, labels: np.ndarray | None, count: int) -> list[Ragged]:
        """Search among the `labels` of a filter, where the usual candidates may all lie outside."""
        if labels is None or count >= len(labels):
            return []
        places = np.flatnonzero(np.isin(self.rows, labels))
        if not len(places):
            return []
        found = _views(batch).opening.queries.top(self.centred_profiles.take(places), CANDIDATES)
        return [Ragged(found.offsets, self.rows[places[found.columns]])]

    def understands(self, batch: Batch) -> np.ndarray:
        return np.count_nonzero(opening_vectors(batch), axis=1) > 0

    def prepare(self, documents: Sequence[Document], run: TrainingRun) -> None:
        assert run.encoder is not None
        pairs = (document_texts(document, self.titles_suffice) for document in documents)
        run.encoder.prefetch([text for pair in pairs for text in pair])

    def locate(self, candidates: Candidates) -> tuple[Ragged, np.ndarray]:
        """Return the candidates' places in `vectors` by text, and mark those that have one."""
        places = np.minimum(self.rows.searchsorted(candidates.label), len(self.rows) - 1)
        return Ragged(candidates.by_text.offsets, places), self.rows[places] == candidates.label

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        at, has_vector = self.locate(candidates)
        text = candidates.text
        features = {"encoder_has_vector": has_vector}
        for name, view in _views(batch)._asdict().items():
            by_name = view.queries.dots_at(self.centred_names, at)
            by_profile = view.queries.dots_at(self.centred_profiles, at)
            searched = by_profile if name == "opening" else by_name
            found = {
                "name": by_name,
                "profile": by_profile,
                "behind_1st": searched - view.nth_best(1)[text],
                "behind_10th": searched - view.nth_best(10)[text],
            }
            for kind, cosines in found.items():
                features[f"encoder_{name}_{kind}"] = has_vector * cosines / view.deviations[text]
            features[f"encoder_{name}_cosine"] = has_vector * searched
        parts = _clauses(batch)
        if parts is not None:
            best = self._best_clause(parts, at) / _views(batch).opening.deviations[text]
            lead = best - features["encoder_opening_profile"]
            features["encoder_clause_lead"] = np.where(parts.counts[text] > 0, lead, np.float32(0))
        return features

    def _best_clause(self, parts: "Clauses", at: Ragged) -> np.ndarray:
        """Return each candidate's highest cosine with a clause of its text."""
        texts = np.repeat(np.arange(len(at)), parts.counts)
        places = Ragged(at.offsets, np.arange(len(at.values))).take(texts).values
        best = np.full(len(at.values), -1, np.float32)
        np.maximum.at(best, places, parts.queries.dots_at(self.centred_profiles, at.take(texts)))
        return best

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        place = np.flatnonzero(self.rows == label)
        if not len(place):
            return {}
        opening = opening_vectors(batch)[0]
        return {"similarity": float(self.vectors.profiles.unit.take(place).vectors()[0] @ opening)}

    @cached_property
    def centred_names(self) -> Quantized:
        return centred(self.vectors.names, self.centre)

    @cached_property
    def centred_profiles(self) -> Quantized:
        return centred(self.vectors.profiles, self.centre)


class View(NamedTuple):
    """One vector for each text, the deviation (texts,) of its cosines, and its nearest labels."""

    queries: Quantized
    deviations: np.ndarray
    best: Sparse

    def nth_best(self, rank: int) -> np.ndarray:
        """Return each text's cosine with its label of this rank, or with its last: (texts,)."""
        cosines = np.sort(self.best.weights.reshape(len(self.deviations), -1), axis=1)
        return cosines[:, -min(rank, cosines.shape[1])]


class Views(NamedTuple):
    opening: View
    title: View


class Clauses(NamedTuple):
    """The vectors of all texts' clauses in turn, and how many (texts,) each has."""

    queries: Quantized
    counts: np.ndarray


def do_titles_suffice(whole: Evidence) -> bool:
    """Tell a corpus that teaches so much that the openings are not worth the encoder's time."""
    return len(whole.documents) >= MIN_FOR_TITLES_TO_SUFFICE


def _label_vectors(
    evidence: Evidence, skips_unused: bool, run: TrainingRun
) -> tuple[np.ndarray, LabelVectors]:
    """Return the labels that are to have a vector, and those vectors."""
    assert run.encoder is not None
    rows = np.flatnonzero((evidence.stats.counts > 0) | evidence.stats.added)
    if not (skips_unused and len(rows)):
        rows = np.arange(len(evidence.index))
    return rows, run.encoder.label_vectors([evidence.index.labels[row] for row in rows.tolist()])


def opening_vectors(batch: Batch) -> np.ndarray:
    """Return the vectors (texts, size) of the openings, without further weight on the titles."""
    return _document_vectors(batch)[:, 1]


@cached
def _document_vectors(batch: Batch) -> np.ndarray:
    """Return the titles' and openings' vectors (texts, 2, size), and zeros for a wordless text."""
    assert batch.encode is not None
    source = batch.evidence[Pretrained]
    vectors = np.zeros((len(batch), 2, len(source.centre)), np.float32)
    rows = np.flatnonzero(batch.tokens.words.lengths)
    pairs = (document_texts(batch.documents[row], source.titles_suffice) for row in rows.tolist())
    texts = [text for pair in pairs for text in pair]
    if texts:
        vectors[rows] = batch.encode(texts).reshape(len(rows), 2, -1)
    return vectors


@cached
def _views(batch: Batch) -> Views:
    source, vectors = batch.evidence[Pretrained], _document_vectors(batch)
    titles, openings = vectors[:, 0], unit_rows(vectors[:, 1] + TITLE_WEIGHT * vectors[:, 0])
    return Views(
        opening=view_of(source, openings, source.centred_profiles, CANDIDATES),
        title=view_of(source, titles, source.centred_names, CANDIDATES // 2),
    )


def view_of(source: Pretrained, texts: np.ndarray, labels: Quantized, count: int) -> View:
    centred = from_centre(texts, source.centre)
    # In float64, so that the order of BLAS's sums does not show in a score.
    variances = ((centred.astype(float) @ source.covariance) * centred).sum(axis=1)
    queries = Quantized.queries(centred)
    deviations = np.sqrt(variances + 1e-12).astype(np.float32)
    return View(queries, deviations, queries.top(labels, count))


@cached
def _clauses(batch: Batch) -> Clauses | None:
    """Only the rule without documents uses clauses, as they double the encoder's work."""
    if batch.evidence.stats.documents or batch.encode is None:
        return None
    by_text = [clauses(document) for document in batch.documents]
    if not any(by_text):
        return None
    vectors = batch.encode([part for parts in by_text for part in parts])
    centred = from_centre(vectors, batch.evidence[Pretrained].centre)
    return Clauses(Quantized.queries(centred), np.array([len(parts) for parts in by_text]))


def from_centre(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return unit vectors from the centre. A row of zeros, which means nothing, stays."""
    return unit_rows(vectors - centre) * vectors.any(axis=1, keepdims=True)


def _spread(profiles: Quantized) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels' centre, and the covariance of their directions from it."""
    sample = profiles.take(slice(None, None, len(profiles) // SPREAD_SAMPLE + 1)).vectors()
    centre = sample.sum(axis=0) / (len(sample) + 1)  # a lone label must not be its own centre
    directions = unit_rows(sample - centre)
    prior = PRIOR_LABELS * np.eye(profiles.size) / min(profiles.size, PRIOR_DIMENSIONS)
    covariance = (directions.T @ directions + prior) / (len(sample) + PRIOR_LABELS)
    return centre.astype(np.float32), covariance.astype(np.float32)


def centred(vectors: Quantized, centre: np.ndarray) -> Quantized:
    def of_block(block: slice) -> Quantized:
        return Quantized.of(from_centre(vectors.take(block).vectors(), centre))

    return Quantized.stacked(map(of_block, blocks(len(vectors), 4096)))
