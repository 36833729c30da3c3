"""Evidence from the title alone, which names the subject where the text also has the asides."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._joint_space import JointSpace, text_vectors
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    EvidenceSource,
    Features,
    floored_log,
)
from gensim_labels.tagger._settings import MIN_FOR_TITLE


@dataclass(frozen=True)
class Title(EvidenceSource):
    """Features of the title, or of the first words where there is none. It learns nothing."""

    name = "title"

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Title | None":
        return cls() if evidence.stats.documents >= MIN_FOR_TITLE else None

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        evidence, tokens, at = batch.evidence, batch.tokens, candidates.by_text
        opening = np.minimum(tokens.words.lengths, evidence.settings.opening_words)
        lengths = np.where(tokens.title_lengths > 0, tokens.title_lengths, opening)
        tfidf = evidence.terms.batch_tfidf(tokens, first=lengths)
        space = evidence[JointSpace].space
        vectors = Quantized.queries(space.terms.unit_sums(tfidf))
        agreement = (vectors.vectors() * text_vectors(batch).vectors()).sum(axis=1)
        return {
            "title_cosine": vectors.dots_at(space.labels.unit, at),
            "title_name_cosine": tfidf.dots_at(evidence.lexicon.names, at),
            "title_length": floored_log(lengths.astype(np.float32), 1)[candidates.text],
            "title_agreement": agreement[candidates.text],
        }
