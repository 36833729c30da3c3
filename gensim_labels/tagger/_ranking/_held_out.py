"""Measure the evidence on a fold's held-out documents, for the ranker to learn from."""

import re
from typing import Literal, NamedTuple

import numpy as np

from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._data._folds import Fold
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import (
    Batch,
    Candidates,
    Evidence,
    choose_candidates,
    measure,
    nominate_among,
)
from gensim_labels.tagger._ranking._packed_features import PackedFeatures
from gensim_labels.tagger._ranking._ranker import HeldOutBatch, SingleDocuments
from gensim_labels.tagger._ranking._validation import text_traits
from gensim_labels.tagger._text._tokenizer import plain_text

BATCH_SIZE = 128
HELD_OUT_PAIRS = 60  # of held-out documents that are also shown as one
MIN_MASKED = 12  # held-out documents of a fold that are also shown to the encoder alone
MASKED_SHARE = 1 / 30
MAX_UNMASKED_SHARE = 0.4  # of such a document's words
RANDOM_NEGATIVES = 10  # for each held-out document
HIDDEN_CANDIDATES = 30
_NO_WORD = "qxzq"


class _View(NamedTuple):
    """One way to show held-out documents. `raw` is empty unless a source wants raw text."""

    kind: Literal["single", "paired", "masked"]
    documents: TrainingSet
    raw: list[Document]


def held_out_batches(
    evidence: Evidence, whole: Evidence, fold: Fold, number: int, run: TrainingRun
) -> list[HeldOutBatch]:
    """Measure the candidates of fold `number`'s held-out documents, by that fold's `evidence`."""
    size, is_unseen = len(whole.index), fold.stats.added
    hidden = np.flatnonzero(is_unseen & ~whole.stats.added)
    encode = run.encoder.encode if run.encoder else None

    def read(view: _View, rows: np.ndarray) -> Batch:
        first = int(rows[0])
        raw = view.raw[first : first + len(rows)]
        if view.kind == "masked":
            rng = run.rng("mask", number, first)
            tokens = evidence.terms.read([_masked(document, rng) for document in raw])
        else:
            tokens = view.documents.tokens(evidence.terms, rows)
        return Batch(evidence, tokens, raw, encode)

    def candidates_of(batch: Batch, first: int) -> Candidates:
        # Filters ask about labels that no source nominates, so the ranker must meet such too.
        rng = run.rng("strays", number, first)
        drawn = rng.integers(size, size=(len(batch), RANDOM_NEGATIVES))
        extra = [Ragged.from_arrays(list(drawn)), *nominate_among(batch, hidden, HIDDEN_CANDIDATES)]
        return choose_candidates(batch, extra)

    def held_out_batch(task: tuple[_View, np.ndarray]) -> HeldOutBatch:
        view, rows = task
        batch, first = read(view, rows), int(rows[0])
        candidates = candidates_of(batch, first)
        labels, positions = view.documents.labels.take(rows), view.documents.positions[rows]
        judged = ~np.isin(candidates.keys, view.documents.undecided.take(rows).keys(size))
        judged &= whole.stats.existed(candidates.label, positions[candidates.text])
        judged &= ~whole.stats.added[candidates.label]
        singles = None
        if view.kind == "single":
            singles = SingleDocuments(
                candidates=candidates.by_text,
                typical=judged & candidates.nominated & ~is_unseen[candidates.label],
                labels=labels.where(~is_unseen[labels.values]),
                traits=text_traits(batch.tokens, evidence.terms, were_counted=True),
                positions=positions,
            )
        return HeldOutBatch(
            features=PackedFeatures(measure(batch, candidates)),
            document=first + candidates.text,
            right=np.isin(candidates.keys, labels.keys(size)),
            judged=judged,
            singles=singles,
            trained_on=fold.stats.documents,
        )

    views = _views(whole.documents, fold.held_out, run)
    for source in evidence.sources.values():
        source.prepare([document for view in views for document in view.raw], run)
    tasks = [(x, rows) for x in views for rows in row_blocks(len(x.documents), BATCH_SIZE)]
    return list(thread_map(held_out_batch, tasks, run.workers))


def _views(documents: TrainingSet, held_out: np.ndarray, run: TrainingRun) -> list[_View]:
    singles = documents.take(held_out)
    raw = list(map(run.raw_text, singles.positions.tolist())) if run.raw_text else []
    # Where each document has one topic, the ranker would learn that topics exclude each other.
    paired = 2 * min(len(singles) // 4, HELD_OUT_PAIRS)
    pairs = documents.take(held_out[:paired]).paired()
    raw_pairs = list(map(_joined, raw[:paired:2], raw[1:paired:2]))
    # Where words always suffice, the ranker would not learn to trust the encoder when they fail.
    raw_masked = raw[: max(MIN_MASKED, int(MASKED_SHARE * len(singles)))]
    return [
        _View("single", singles, raw),
        _View("paired", pairs, raw_pairs),
        _View("masked", documents.take(held_out[: len(raw_masked)]), raw_masked),
    ]


def _masked(document: Document, rng: np.random.Generator) -> Document:
    """Make most words unknown, as those of a paraphrase or of another language would be."""
    kept_share = rng.uniform(0, MAX_UNMASKED_SHARE)

    def mask(text: str) -> str:
        return re.sub(r"\w+", lambda word: word[0] if rng.random() < kept_share else _NO_WORD, text)

    return Document(mask(plain_text(document)), title=mask(document.title))


def _joined(first: Document, second: Document) -> Document:
    return Document(f"{first.text}\n{second.full_text}", title=first.title)
