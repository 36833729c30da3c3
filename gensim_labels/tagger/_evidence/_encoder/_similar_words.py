"""Evidence from a name whose words all have a near word in the text, as the encoder judges them.

"Supervising employees" covers "manage staff", even in a text whose one vector is about much else.
A large corpus teaches such pairs itself, and its model lacks this source.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gensim_labels._ext import tagger_text
from gensim_labels._ext.tagger_words import CAPITALS
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._encoder._documents import EncodedDocuments
from gensim_labels.tagger._evidence._encoder._labels import centred, from_centre
from gensim_labels.tagger._evidence._encoder._reading import WordVectors
from gensim_labels.tagger._evidence._encoder._words import are_meaningful, content_words, text_words
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    EvidenceSource,
    Features,
    cached,
)

MAX_NAMES = 10  # of a label
UNRELATED, SAME = 0.3, 0.8  # the cosines at which a word begins to count, and counts in full
CENTRE_SAMPLE = 1000
# A few labels' words do not show where an encoder puts words in general. These help.
_ANCHORS = (
    "apple bridge carry cold doubt engine family garden heavy island justice kitchen letter market "
    "metal narrow orange paper quiet reason school sleep table travel value window yellow young"
)


@dataclass(frozen=True)
class SimilarWords(EvidenceSource):
    """`names` (names, words) has each word's share of a name. A label's names start at its place in
    `name_starts` (labels + 1,), the preferred one first. Cosines are taken from `centre` (size,).
    """

    name = "encoder_words"

    words: WordVectors
    names: Sparse
    name_starts: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "SimilarWords | None":
        if run.encoder is None or (
            evidence.stats.documents and not evidence[EncodedDocuments].is_small
        ):
            return None
        words, names, name_starts = _read_names(evidence)
        vectors = run.encoder.word_vectors(words + _ANCHORS.split())
        sample = words[:: len(words) // CENTRE_SAMPLE + 1] + _ANCHORS.split()
        centre = run.encoder.word_vectors(sample).vectors.vectors().mean(axis=0)
        return cls(vectors, names, name_starts, centre)

    def with_documents(self, evidence: Evidence, change: Any, run: TrainingRun) -> "SimilarWords":
        return self

    def with_taxonomy(self, evidence: Evidence, change: Any, run: TrainingRun) -> "SimilarWords":
        """Keep the centre that the ranker has learned with."""
        assert run.encoder is not None
        words, names, name_starts = _read_names(evidence)
        vectors = run.encoder.word_vectors(words + _ANCHORS.split())
        return replace(self, words=vectors, names=names, name_starts=name_starts)

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        lexicon, at = batch.evidence.lexicon, candidates.by_text
        # An acronym or a number counts only where the text has it.
        exact = tagger_text.coverage_at(batch.tokens, lexicon.name_terms, lexicon.name_starts, at)
        covered = np.hstack(
            [self._covered(at[text], words) for text, words in enumerate(_word_vectors(batch))]
        )
        return {
            "similar_words_name": np.maximum(covered[0], exact[0]),
            "similar_words_any_name": np.maximum(covered[1], exact[1]),
        }

    def _covered(self, labels: np.ndarray, text_words: Quantized) -> np.ndarray:
        """Return how far a text covers each label's preferred name, and its best: (2, labels)."""
        covered = np.zeros((2, len(labels)), np.float32)
        if not len(labels) or not len(text_words):
            return covered
        rows = self._names_by_label.take(labels)
        names = self.names.take(rows.values)
        words, places = np.unique(names.columns, return_inverse=True)
        at = Ragged.from_arrays([words] * len(text_words))
        cosines = text_words.dots_at(self._centred, at).reshape(len(text_words), len(words))
        credit = np.interp(cosines.max(axis=0), (UNRELATED, SAME), (0, 1))
        by_name = np.bincount(names.row_indices(), names.weights * credit[places], len(names))
        covered[:] = by_name[rows.offsets[:-1]], np.maximum.reduceat(by_name, rows.offsets[:-1])
        return covered

    @cached_property
    def _names_by_label(self) -> Ragged:
        return Ragged(self.name_starts, np.arange(len(self.names)))

    @cached_property
    def _centred(self) -> Quantized:
        return centred(self.words.vectors, self.centre)


@cached
def _word_vectors(batch: Batch) -> list[Quantized]:
    """Return the vectors of each text's words. Only those that the model lacks are encoded."""
    assert batch.encode is not None
    evidence, source = batch.evidence, batch.evidence[SimilarWords]
    by_text = text_words(batch.documents, evidence.terms)
    words = list(dict.fromkeys(word for own in by_text for word in own))
    found = source.words.look_up(words)
    if evidence.stats.documents:
        found |= evidence[EncodedDocuments].words.look_up(words)
    new = [word for word in words if word not in found]
    if new:
        found.update(zip(new, batch.encode(new), strict=True))
    vectors = (np.array([found[word] for word in own], np.float32) for own in by_text)
    size = len(source.centre)
    return [Quantized.queries(from_centre(x.reshape(-1, size), source.centre)) for x in vectors]


def _read_names(evidence: Evidence) -> tuple[list[str], Sparse, np.ndarray]:
    """Return the words to encode, and the `names` and `name_starts` that `SimilarWords` keeps.

    A word weighs more the fewer labels have it. Acronyms and numbers keep their share of a name,
    but get no vector: the encoder would take "aids" for AIDS, and vitamin C for vitamin D.
    """
    labels = evidence.index.labels
    by_label = [
        list(dict.fromkeys([label.name, *label.names.values(), *label.synonyms]))[:MAX_NAMES]
        for label in labels
    ]
    tokens, table = content_words([name for own in by_label for name in own], evidence.terms)
    is_word = tokens.values >= evidence.terms.tokenizer.markers
    is_acronym = (np.roll(tokens.values, 1) == CAPITALS)[is_word]
    tokens = tokens.where(is_word)

    name_starts = offsets_of([len(own) for own in by_label])
    keys = Ragged(tokens.offsets[name_starts], tokens.values).keys(len(table))
    uses = Ragged.from_keys(keys, len(labels), len(table)).counts(len(table))
    rarity = np.log(len(labels) / uses[tokens.values]) + 0.1
    names = Sparse(tokens.offsets, tokens.values, rarity, len(table)).row_shares()

    spelled = table.tolist()
    names = names.where(are_meaningful(spelled)[names.columns] & ~is_acronym)
    used, columns = np.unique(names.columns, return_inverse=True)
    names = Sparse(names.offsets, columns, names.weights, len(used))
    return [spelled[word] for word in used.tolist()], names, name_starts
