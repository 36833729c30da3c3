"""Hold documents and labels out of a fit, and make the ranker's training data of them."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import (
    Batch,
    Evidence,
    choose_candidates,
    measure,
    nearest_among,
    nearest_in_meaning,
)
from gensim_labels.tagger._evidence._encoder._reading import RawText, document_texts, masked
from gensim_labels.tagger._ranking._calibration import MIN_TO_CALIBRATE
from gensim_labels.tagger._ranking._ranker import HeldOutBatch
from gensim_labels.tagger._training._documents import LabelStats, TrainingSet, row_hashes
from gensim_labels.tagger._training._run import TrainingRun

HELD_OUT = 3000
LARGE_CORPUS_SHARE = 1 / 15  # is held out where that is more, up to twice as many
HELD_OUT_PAIRS = 60  # of held-out documents that are also shown as one
MIN_MASKED = 12  # held-out documents of a fold that are also shown to the encoder alone
MASKED_SHARE = 1 / 30
HIDDEN_SHARE = 0.1
RANDOM_NEGATIVES = 10  # for each held-out document
HIDDEN_CANDIDATES = 30


@dataclass(frozen=True)
class Fold:
    """The documents to train on and to hold out. `labels` and `stats` lack the hidden labels."""

    rows: np.ndarray
    held_out: np.ndarray
    labels: Ragged
    stats: LabelStats


def is_small(documents: int) -> bool:
    """Tell a corpus of which every document is held out in some fold."""
    return documents < HELD_OUT


def draw_folds(labels: Ragged, tfidf: Sparse, stats: LabelStats, run: TrainingRun) -> list[Fold]:
    """Hold out about `HELD_OUT` texts, in turns where that would be too many at once."""
    # Copies of a text stay on one side, or the ranker would learn to trust a perfect neighbour.
    _, firsts, text_of = np.unique(row_hashes(tfidf), return_index=True, return_inverse=True)
    texts = len(firsts)
    if texts < MIN_TO_CALIBRATE:
        return []
    parts, most_turns = (5, 5) if is_small(texts) else (8, 3)
    size = min(HELD_OUT, texts // parts)
    turns = min(round(HELD_OUT / size), most_turns)
    # An encoder must read each held-out text, and that is the largest part of its work.
    if run.encoder is None and (more := int(LARGE_CORPUS_SHARE * texts)) > HELD_OUT:
        size = min(more, 2 * HELD_OUT)
    rng = run.rng("hold out")
    shuffled = rng.permutation(texts)
    folds = []
    for turn in range(turns):
        chosen = shuffled[turn * size : (turn + 1) * size]
        is_held_out = np.isin(text_of, chosen)
        rows = np.flatnonzero(~is_held_out)
        added = stats.added | _hidden_labels(stats, rng)
        lost = labels.take(np.flatnonzero(is_held_out)).counts(len(added))
        fold_stats = LabelStats((stats.counts - lost) * ~added, added, len(rows))
        folds.append(Fold(rows, firsts[chosen], labels.where(~added[labels.values]), fold_stats))
    return folds


def _hidden_labels(stats: LabelStats, rng: np.random.Generator) -> np.ndarray:
    """Mark labels to pass for new ones. A new label is seldom among the commonest."""
    hidden = np.zeros(len(stats.counts), bool)
    used = stats.counts[stats.counts > 0]
    if len(used) >= 4:
        modest = np.flatnonzero(stats.counts <= max(stats.documents / 100, np.median(used)))
        by_count = modest[np.lexsort((rng.random(len(modest)), -stats.counts[modest]))]
        step = round(1 / HIDDEN_SHARE)
        hidden[by_count[rng.integers(min(step, len(by_count))) :: step]] = True
    return hidden


def held_out_batches(
    evidence: Evidence,
    whole: Evidence,
    fold: Fold,
    number: int,
    run: TrainingRun,
    raw_text: RawText | None,
) -> list[HeldOutBatch]:
    """Measure the candidates of fold `number`'s held-out documents, by that fold's `evidence`."""
    size, unseen = len(whole.index), fold.stats.added
    hidden = np.flatnonzero(unseen & ~whole.stats.added)
    singles = whole.documents.take(fold.held_out)
    raw_singles = [raw_text(row) for row in fold.held_out.tolist()] if raw_text else []
    # Where each document has one topic, the ranker would learn that topics exclude each other.
    paired = 2 * min(len(singles) // 4, HELD_OUT_PAIRS)
    pairs = whole.documents.take(fold.held_out[:paired]).paired()
    raw_pairs = list(map(_joined, raw_singles[:paired:2], raw_singles[1:paired:2]))
    # Where words always suffice, the ranker would not learn to trust the encoder when they fail.
    raw_masked = raw_singles[: max(MIN_MASKED, int(MASKED_SHARE * len(singles)))]
    unworded = whole.documents.take(fold.held_out[: len(raw_masked)])
    encode = run.encoder.encode if run.encoder else None
    if run.encoder:
        run.encoder.prefetch(
            [text for raw in raw_singles + raw_pairs for text in document_texts(raw)]
        )

    def held_out_batch(task: tuple[TrainingSet, list[Document], np.ndarray]) -> HeldOutBatch:
        documents, raw, rows = task
        first = int(rows[0])
        raw = raw[first : first + len(rows)]
        if documents is unworded:
            rng = run.rng("mask", number, first)
            tokens = evidence.terms.read([masked(document, rng) for document in raw])
        else:
            tokens = documents.tokens(evidence.terms, rows)
        batch = Batch(evidence, tokens, raw, encode)
        # Filters ask about labels that no source nominates, so the ranker must meet such too.
        drawn = run.rng("strays", number, first).integers(size, size=(len(rows), RANDOM_NEGATIVES))
        extra = [Ragged.from_arrays(list(drawn)), nearest_among(batch, hidden, HIDDEN_CANDIDATES)]
        extra += nearest_in_meaning(batch, hidden, HIDDEN_CANDIDATES)
        candidates = choose_candidates(batch, extra)
        gold, is_real = documents.labels.take(rows), documents is singles
        decided = ~np.isin(candidates.keys, documents.undecided.take(rows).keys(size))
        wanted = gold.where(~unseen[gold.values]).lengths
        return HeldOutBatch(
            features=measure(batch, candidates),
            document=first + candidates.text,
            right=np.isin(candidates.keys, gold.keys(size)),
            judged=decided & ~whole.stats.added[candidates.label],
            typical=is_real & decided & candidates.nominated & ~unseen[candidates.label],
            wanted=wanted if is_real else wanted[:0],
            trained_on=fold.stats.documents,
        )

    tasks = [(singles, raw_singles, rows) for rows in row_blocks(len(singles), 64)]
    tasks += [(pairs, raw_pairs, rows) for rows in row_blocks(len(pairs), 64)]
    tasks += [(unworded, raw_masked, rows) for rows in row_blocks(len(unworded), 64)]
    return list(thread_map(held_out_batch, tasks, run.workers))


def _joined(first: Document, second: Document) -> Document:
    return Document(f"{first.text}\n{second.full_text}", title=first.title)
