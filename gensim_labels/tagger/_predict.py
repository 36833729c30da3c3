"""Score a batch of documents."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gensim_labels._base.prediction import Scored
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import (
    Batch,
    choose_candidates,
    has_meaning,
    nearest_among,
    nearest_in_meaning,
)
from gensim_labels.tagger._evidence._encoder._reading import Encode
from gensim_labels.tagger._ranking._ranker import probabilities
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._unknown_texts import UnknownText, mostly_unknown

MAX_CANDIDATES = 100_000  # bounds the memory of one step


def score(
    state: TaggerState,
    documents: Sequence[Document],
    rows: np.ndarray | None,
    topn: int | None,
    encode: Encode | None,
) -> list[Scored]:
    """Score the nominated labels among `rows`, and enough others to fill the top-n."""
    usual = state.evidence.settings.space_candidates
    allowed = len(state.evidence.index) if rows is None else len(rows)
    if topn is None:
        extra = allowed
    elif rows is None and topn <= usual:
        extra = 0
    else:
        extra = min(allowed, 2 * topn + usual)
    scored = []
    for block in blocks(len(documents), max(MAX_CANDIDATES // max(extra, 1), 1)):
        scored += _score(state, Batch.read(state.evidence, documents[block], encode), rows, extra)
    return scored


def _score(state: TaggerState, batch: Batch, rows: np.ndarray | None, extra: int) -> list[Scored]:
    evidence = state.evidence
    size = len(evidence.index)
    lists = []
    if extra:
        lists.append(nearest_among(batch, np.arange(size) if rows is None else rows, extra))
        lists += nearest_in_meaning(batch, rows, topn=extra)
    if corrections := evidence.documents.corrections_of(batch.tokens, evidence.terms.tokenizer):
        given = Ragged.from_lists(corrections.get(text, ()) for text in range(len(batch)))
        lists.append(given)
    candidates = choose_candidates(batch, lists)
    scores = probabilities(state.ranker, batch, candidates)
    if state.calibration is not None:
        scores = state.calibration.scaled(scores)
    if corrections:
        # One example cannot outweigh thousands, but its author expects it to hold for that text.
        corrected = np.isin(candidates.text, list(corrections))
        told = np.zeros(len(candidates))
        places = candidates.keys.searchsorted(given.keys(size))
        told[places] = [value for by_label in corrections.values() for value in by_label.values()]
        doubt = evidence.settings.correction_doubt
        scores[corrected] = doubt * scores[corrected] + (1 - doubt) * told[corrected]

    encoded = has_meaning(batch)
    wanted = (batch.tokens.readable() | encoded)[candidates.text]
    if rows is not None:
        wanted &= np.isin(candidates.label, rows)
    labels, scores = candidates.by_text.where(wanted), scores[wanted]
    spans = pairwise(labels.offsets.tolist())
    results = [(labels.values[start:end], scores[start:end]) for start, end in spans]
    unknown = (mostly_unknown(batch.tokens, evidence.stats.documents) & ~encoded).tolist()
    return [UnknownText(*one) if odd else one for one, odd in zip(results, unknown, strict=True)]
