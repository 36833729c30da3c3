"""Score a batch of documents."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gensim_labels._base.prediction import Scored
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.tagger._evidence import (
    Batch,
    Candidates,
    Encode,
    choose_candidates,
    measure,
    named_labels,
    nominate_among,
    understood,
)
from gensim_labels.tagger._ranking._ranker import probabilities
from gensim_labels.tagger._settings import MAX_CHARACTERS
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._tokenizer import plain_text
from gensim_labels.tagger._text._unknown_texts import UnknownText, mostly_unknown
from gensim_labels.tagger._training._corrections import CorrectedTexts
from gensim_labels.tagger._windows import Windows

MAX_CANDIDATES = 100_000  # bounds the memory of one step


def score(
    state: TaggerState,
    documents: Sequence[Document],
    rows: np.ndarray | None,
    topn: int | None,
    encode: Encode | None,
) -> list[Scored]:
    """Score the nominated labels among `rows`, and enough others to fill the top-n."""
    require_bounded(documents)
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
    lists = nominate_among(batch, rows, extra) if extra else []
    corrected = state.corrections.find(batch.tokens)
    if corrected is not None:
        lists.append(corrected.scores)
    long_texts = _long_texts(state, batch)
    if long_texts:
        none = np.empty(0, np.int64)
        best = [long_texts[x].best_labels if x in long_texts else none for x in range(len(batch))]
        lists.append(Ragged.from_arrays(best))
    candidates = choose_candidates(batch, lists)
    scores = probabilities(state.ranker, batch, candidates, measure(batch, candidates))
    for text, windows in long_texts.items():
        own = slice(*candidates.by_text.offsets[text : text + 2])
        scores[own] = windows.rescored(candidates.label[own], scores[own])
    if state.calibration is not None:
        scores = state.calibration.scaled(scores)
    is_understood = understood(batch)
    if corrected is not None:
        scores = _with_corrections(scores, corrected, batch, candidates)
        is_understood |= corrected.positions >= 0

    has_clue = batch.tokens.readable() | is_understood | (named_labels(batch).lengths > 0)
    wanted = has_clue[candidates.text]
    if rows is not None:
        wanted &= np.isin(candidates.label, rows)
    labels, scores = candidates.by_text.where(wanted), scores[wanted]
    spans = pairwise(labels.offsets.tolist())
    results = [(labels.values[start:end], scores[start:end]) for start, end in spans]
    unknown = (mostly_unknown(batch.tokens, evidence.stats.documents) & ~is_understood).tolist()
    pairs = zip(results, unknown, strict=True)
    return [UnknownText(*result) if is_unknown else result for result, is_unknown in pairs]


def _long_texts(state: TaggerState, batch: Batch) -> dict[int, Windows]:
    constants = state.evidence.settings.windows
    if constants is None:
        return {}
    may_be_long = np.flatnonzero(batch.tokens.words.lengths > 2 * constants.shortest).tolist()
    found = {text: Windows.of(state, batch, text) for text in may_be_long}
    return {text: windows for text, windows in found.items() if windows is not None}


def require_bounded(documents: Sequence[Document]) -> None:
    for document in documents:
        length = len(document.title) + len(plain_text(document))
        if length > MAX_CHARACTERS:
            name = "A text" if document.id is None else f"Document {document.id!r}"
            raise InputError(
                f"{name} has {length:,} characters, and the limit is {MAX_CHARACTERS:,}. Split it."
            )


def _with_corrections(
    scores: np.ndarray, corrected: CorrectedTexts, batch: Batch, candidates: Candidates
) -> np.ndarray:
    """One example cannot outweigh thousands, but its author expects it to hold for that text."""
    evidence, text = batch.evidence, candidates.text
    size = len(evidence.index)
    told = np.zeros(len(candidates))
    told[candidates.keys.searchsorted(corrected.scores.keys(size))] = corrected.scores.weights
    is_settled = evidence.stats.existed(candidates.label, corrected.positions[text])

    # The words in which a near copy differs may bring a subject, or take one away.
    was_named = np.isin(candidates.keys, corrected.mentioned.keys(size))
    is_named = np.isin(candidates.keys, named_labels(batch).keys(size))
    is_contradicted = np.where(told == 1, was_named & ~is_named, is_named & ~was_named)
    is_settled &= ~(is_contradicted & corrected.is_near_copy[text])

    doubt = evidence.settings.correction_doubt
    return np.where(is_settled, doubt * scores + (1 - doubt) * told, scores)
