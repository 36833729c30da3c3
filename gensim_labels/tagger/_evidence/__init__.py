"""The sources of evidence. Each nominates labels for a text, and measures the candidates."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from gensim_labels._ext import ragged
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._evidence._encoder._documents import EncodedDocuments
from gensim_labels.tagger._evidence._encoder._labels import Pretrained
from gensim_labels.tagger._evidence._encoder._similar_words import SimilarWords
from gensim_labels.tagger._evidence._frequency import Frequency
from gensim_labels.tagger._evidence._hierarchy import Hierarchy
from gensim_labels.tagger._evidence._joint_space import JointSpace
from gensim_labels.tagger._evidence._lexical import Lexical, named_labels
from gensim_labels.tagger._evidence._linear import Linear
from gensim_labels.tagger._evidence._neighbours import Neighbours
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Encode,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
)
from gensim_labels.tagger._evidence._title import Title

__all__ = [
    "SOURCES",
    "Batch",
    "Candidates",
    "DocumentChange",
    "Encode",
    "Evidence",
    "EvidenceSource",
    "Features",
    "JointSpace",
    "Neighbours",
    "TaxonomyChange",
    "choose_candidates",
    "measure",
    "named_labels",
    "nominate_among",
    "understood",
]

# A source may read those before it.
SOURCES: list[type[EvidenceSource]] = [
    JointSpace,
    Neighbours,
    Linear,
    Lexical,
    Hierarchy,
    Frequency,
    Title,
    Pretrained,
    EncodedDocuments,
    SimilarWords,
]


def choose_candidates(batch: Batch, extra: Sequence[Ragged] = ()) -> Candidates:
    """Gather what the sources nominate, and `extra` lists with a row of labels for each text."""
    size = len(batch.evidence.index)
    lists = [
        found for source in batch.evidence.sources.values() for found in source.nominate(batch)
    ]
    all_keys = np.concatenate([found.keys(size) for found in (*lists, *extra)])
    by_text = Ragged.from_keys(all_keys, len(batch), size)
    text, label = by_text.row_indices(), by_text.values.astype(np.int64)
    keys = text * size + label
    nominated = np.full(len(keys), not extra)
    if extra:
        for found in lists:
            nominated[ragged.places_in(by_text, found)] = True
    return Candidates(by_text, text, label, keys, nominated)


def nominate_among(batch: Batch, labels: np.ndarray | None, count: int) -> list[Ragged]:
    """Return `extra` lists, which fill each text's top `count` of these `labels`, or of all."""
    sources = batch.evidence.sources.values()
    return [found for source in sources for found in source.nominate_among(batch, labels, count)]


def understood(batch: Batch) -> np.ndarray:
    """Mark the texts that some source can judge without knowing their words."""
    marks = [source.understands(batch) for source in batch.evidence.sources.values()]
    return np.zeros(len(batch), bool) | reduce(or_, marks)


def measure(batch: Batch, candidates: Candidates) -> Features:
    features: Features = {}
    for source in batch.evidence.sources.values():
        own = source.features(batch, candidates)
        if not features.keys().isdisjoint(own):
            taken = sorted(features.keys() & own)
            raise TypeError(f"The source {source.name!r} has features of another's names: {taken}")
        features |= own
    return features
