"""What the command and the service ask of a Tagger, beyond its public methods."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_labels._base.prediction import Ranking
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document, as_documents
from gensim_labels.errors import collected_warnings
from gensim_labels.tagger._evidence import Batch
from gensim_labels.tagger._explain import explain
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._model import Tagger
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve
from gensim_labels.tagger._ranking._validation import text_traits
from gensim_labels.tagger._windows import Windows


def held_out_curve(model: Tagger) -> PrecisionRecallCurve | None:
    """Return the measurements behind `threshold_for`."""
    state = model._state
    return state.validation.curve if state and state.validation else None


def explanations(
    model: Tagger, document: Document, ranking: Ranking, topn: int
) -> list[Explanation]:
    """Explain a whole ranking of `predict`, for much less than a call of `explain` each."""
    model = snapshot(model)
    model._mention_missing_examples()
    state, labels = model._trained(), model.taxonomy
    batch = Batch.read(state.evidence, [document], model._encode_texts())
    options: dict[str, Any] = {"topn": topn, "windows": Windows.of(state, batch, 0)}
    return [explain(batch, labels, labels[id], score=score, **options) for id, score in ranking]


def without_private_evidence(model: Tagger, explanation: Explanation) -> Explanation:
    """Leave out what points to a training document: neighbours, and words that only a few have."""
    state = model._trained()
    if not state.has_documents:
        return explanation
    terms = state.evidence.terms

    def is_common(word: str) -> bool:
        numbers = terms.read([Document(word)]).words.values
        return bool((numbers >= 0).all() and not terms.is_rare(numbers).any())

    words = [(word, weight) for word, weight in explanation.words if is_common(word)]
    return replace(explanation, words=words, neighbors=[])


def unlike_held_out(model: Tagger, documents: Iterable[Any]) -> list[str]:
    """Say how a sample of documents differs from those on which the thresholds were measured."""
    model = snapshot(model)
    state, sample = model._trained(), list(as_documents(documents))
    if state.validation is None or not sample:
        return []
    tokens = state.evidence.terms.read(sample)
    rows = np.flatnonzero(~state.evidence.log.has(tokens.fingerprints()))
    with collected_warnings():  # tagging the whole batch gives them
        rankings = model.predict([sample[row] for row in rows.tolist()], topn=1)
    best_scores = [ranking[0][1] if ranking else 0.0 for ranking in rankings]
    traits = text_traits(tokens, state.evidence.terms, were_counted=False)[rows]
    return state.validation.differences(np.column_stack([traits, best_scores]))


def corrections_lost(old: Tagger, new: Tagger | None) -> int:
    """Count the texts that have a correction in `old`, and none in `new`."""
    if old._state is None:
        return 0
    corrections = old._state.corrections
    if new is None or new._state is None:
        return len(corrections)
    return len(corrections.without(new._state.corrections.fingerprints))
