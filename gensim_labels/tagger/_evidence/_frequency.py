"""Evidence from how often a label was used, and a search among the labels that were added late."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._hierarchy import Hierarchy
from gensim_labels.tagger._evidence._joint_space import JointSpace, text_vectors
from gensim_labels.tagger._evidence._lexical import Lexical
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    EvidenceSource,
    Features,
    cached,
    floored_log,
)


@dataclass(frozen=True)
class Frequency(EvidenceSource):
    """Features from label counts. Also nominates labels added after training."""

    name = "frequency"

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Frequency":
        return cls()

    def nominate(self, batch: Batch) -> list[Ragged]:
        """Search the added labels apart, as their count would keep them out of the main search."""
        added = _added_labels(batch.evidence)
        if not len(added.rows):
            return []
        settings, queries = batch.evidence.settings, text_vectors(batch)
        count, spare = settings.added_candidates, settings.shortlist_spare
        found = queries.top(added.vectors, count, added.bias, spare=spare)
        return [Ragged(found.offsets, added.rows[found.columns])]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        stats, label = batch.evidence.stats, candidates.label
        unused = stats.counts[label] == 0
        lengths = batch.tokens.words.lengths.astype(np.float32)
        return {
            "log_count": stats.log_counts[label],
            "unused": unused,
            "added": stats.added[label] & unused,
            "text_length": floored_log(lengths, 1)[candidates.text],
        }

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        return {"examples": int(batch.evidence.stats.counts[label])}


class AddedLabels(NamedTuple):
    rows: np.ndarray
    vectors: Quantized
    bias: np.ndarray


@cached
def _added_labels(evidence: Evidence) -> AddedLabels:
    settings, lexical, hierarchy = evidence.settings, evidence[Lexical], evidence[Hierarchy]
    rows = np.flatnonzero(evidence.stats.added)
    blend = evidence[JointSpace].space.labels.unit.take(rows).vectors()
    blend += settings.added_mention_weight * lexical.centroids.take(rows).vectors()
    blend += settings.added_family_weight * hierarchy.centroids.take(rows).vectors()
    bias = settings.added_mention_bias * (lexical.label_counts.uses[rows] > 0)
    bias += settings.added_descendant_bias * hierarchy.descendant_counts[rows]
    return AddedLabels(rows, Quantized.of(blend), bias.astype(np.float32))
