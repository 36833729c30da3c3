"""Evidence from a small corpus as the encoder reads it: which labels do texts like this one get?

The ranker holds out every document of a small corpus in turn, so these vectors cost nothing more.
"""

from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels.tagger._data._folds import Fold, is_small
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._encoder._labels import (
    Pretrained,
    do_titles_suffice,
    from_centre,
    opening_vectors,
    view_of,
)
from gensim_labels.tagger._evidence._encoder._reading import (
    DocumentVectors,
    WordVectors,
    start_words,
)
from gensim_labels.tagger._evidence._encoder._words import text_words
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
from gensim_labels.tagger._settings import MAX_ENCODED_DOCUMENTS
from gensim_labels.tagger._text._terms import TermIndex

CANDIDATES = 10
VOTE_SCALE = 10.0  # votes are a softmax of the cosines times this
RIDGE_PENALTY = 3.0
HUB_SAMPLE = 300  # documents
HUB_SHARE = 0.02  # of those, the nearest to a label


@dataclass(frozen=True)
class EncodedDocuments(EvidenceSource):
    """What the encoder has read of the corpus, which a fresh fit then need not encode again.

    Only a model that `is_small` has a vector of each document, and so evidence to give.
    """

    name = "encoder_examples"

    words: WordVectors
    documents: DocumentVectors
    is_small: bool

    @classmethod
    def fit_folds(
        cls, whole: Evidence, folds: list[Fold], run: TrainingRun
    ) -> list["EncodedDocuments"]:
        """Encode all of a small corpus, and of a large one what is held out."""
        if run.encoder is None or run.raw_text is None or not len(whole.documents):
            return []
        positions, small = whole.documents.positions, is_small(len(whole.documents))
        words = [] if run.word_start else start_words(whole.terms)
        if small:
            encoded = positions
            by_text = text_words(list(map(run.raw_text, positions.tolist())), whole.terms)
            words = list(dict.fromkeys(chain(words, *by_text)))
        else:
            encoded = np.sort(np.concatenate([positions[fold.held_out] for fold in folds]))
        documents = run.encoder.document_vectors(
            encoded, run.raw_text, titles_suffice=do_titles_suffice(whole)
        )
        word_vectors = run.encoder.word_vectors(words).among(_common_words(whole.terms))
        return [cls(word_vectors, documents.among(positions[x.kept]), small) for x in folds]

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "EncodedDocuments":
        assert run.encoder is not None and run.raw_text is not None
        positions = evidence.documents.positions
        stayed = self.documents.among(positions)
        if not len(change.fresh):  # some words may have been forgotten
            words = self.words.among(_common_words(evidence.terms))
            return replace(self, words=words, documents=stayed)
        room = max(MAX_ENCODED_DOCUMENTS - len(stayed.positions), 0) if self.is_small else 0
        chosen = positions[len(change.stayed) :][:room]
        fresh = run.encoder.document_vectors(chosen, run.raw_text, titles_suffice=False)
        return replace(self, documents=stayed.joined(fresh))

    def shareable(self) -> "EncodedDocuments":
        """A text can be partly recovered from its vector, and a large model scores without them."""
        if self.is_small:
            return self
        return replace(
            self, words=self.words.among([]), documents=self.documents.among(np.empty(0))
        )

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "EncodedDocuments":
        return self

    def nominate(self, batch: Batch) -> list[Ragged]:
        if not self.is_small:
            return []
        _, ridge = _predictions(batch)
        best = np.argsort(-ridge[:, :-1], axis=1, kind="stable")[:, :CANDIDATES]
        return [Ragged.from_arrays(list(_fitted(batch.evidence).used[best]))]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        if not self.is_small:
            return {}
        at = candidates.text, _fitted(batch.evidence).columns[candidates.label]
        votes, ridge = _predictions(batch)
        mean, nearest = _hubness(batch.evidence)[:, candidates.label]
        return {
            "examples_votes": votes[at],
            "examples_log_votes": floored_log(votes[at], 0.01),
            "examples_ridge": ridge[at],
            "examples_mean_cosine": mean,
            "examples_nearest_cosine": nearest,
        } | _plain_features(batch, candidates)


def _common_words(terms: TermIndex) -> list[str]:
    return terms.words.take(np.flatnonzero(~terms.is_rare())).tolist()


def _plain_features(batch: Batch, candidates: Candidates) -> Features:
    """Measure the opening without further weight on the title, which may be a mere name.

    A large corpus lets the ranker work that out from the title's own features.
    """
    source, text = batch.evidence[Pretrained], candidates.text
    view = view_of(source, opening_vectors(batch), source.centred_profiles, 10)
    at, has_vector = source.locate(candidates)
    cosines = view.queries.dots_at(source.centred_profiles, at)
    scale = has_vector / view.deviations[text]
    return {
        "examples_plain_profile": scale * cosines,
        "examples_plain_behind_10th": scale * (cosines - view.nth_best(10)[text]),
    }


class Fitted(NamedTuple):
    """The documents' `vectors` (documents, size) from their `centre`, and their `labels`.

    `labels` (used + 1, documents) has a row for each `used` label, and an empty one for all others.
    `columns` (labels,) says which. A text's dot products with `duals` weigh the documents as ridge
    regression would. All is in float64, so that the order of BLAS's sums does not show in a score.
    """

    centre: np.ndarray
    vectors: np.ndarray
    duals: np.ndarray
    labels: sp.csr_array
    used: np.ndarray
    columns: np.ndarray


@cached
def _fitted(evidence: Evidence) -> Fitted:
    documents, size = evidence[EncodedDocuments].documents, len(evidence.index)
    openings = documents.openings.vectors().astype(float)
    centre = (openings.sum(axis=0) + evidence[Pretrained].centre) / (len(openings) + 1)
    vectors = from_centre(openings, centre)
    gram = vectors.T @ vectors + RIDGE_PENALTY * np.eye(len(centre))
    duals = np.linalg.solve(gram, vectors.T).T

    rows = evidence.documents.positions.searchsorted(documents.positions)
    labels = evidence.documents.soft_labels(size).take(rows)
    used = np.unique(labels.columns)
    columns = np.full(size, len(used), np.int32)
    columns[used] = np.arange(len(used))
    by_label = labels.renumbered(columns, len(used) + 1).transpose().to_scipy()
    return Fitted(centre, vectors, duals, by_label, used, columns)


@cached
def _predictions(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return the documents' votes and the ridge regression's scores, each (texts, used + 1)."""
    fitted = _fitted(batch.evidence)
    texts = from_centre(opening_vectors(batch), fitted.centre)
    shares = softmax(VOTE_SCALE * fitted.vectors @ texts.T, axis=0)
    votes, ridge = fitted.labels @ shares, fitted.labels @ (fitted.duals @ texts.T)
    return votes.T.astype(np.float32), ridge.T.astype(np.float32)


@cached
def _hubness(evidence: Evidence) -> np.ndarray:
    """Return each label's mean cosine with the documents, and with the nearest few: (2, labels).

    A label that is near to all of them is either common, or near to any text for no good reason.
    """
    source, openings = evidence[Pretrained], evidence[EncodedDocuments].documents.openings
    sample = openings.take(slice(None, None, len(openings) // HUB_SAMPLE + 1)).vectors()
    sample = unit_rows(sample - source.centre).astype(float)
    count = max(int(HUB_SHARE * len(sample)), 2)
    hubness = np.zeros((2, len(evidence.index)), np.float32)
    for block in blocks(len(source.rows), 4096):
        cosines = np.sort(source.centred_profiles.take(block).vectors() @ sample.T, axis=1)
        hubness[:, source.rows[block]] = cosines.mean(axis=1), cosines[:, -count:].mean(axis=1)
    return 10 * hubness  # the ranker does not scale up a feature whose spread is under 0.1
