"""Fit Tagger from the start.

The ranker must learn from evidence about documents that the sources have not seen, and about
labels that they have not seen either. So the sources first train without some of each. The joint
space then trains on with everything, which costs less than a second fit.
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.errors import warn
from gensim_labels.tagger._calibration import MIN_TO_CALIBRATE
from gensim_labels.tagger._documents import LabelStats, TrainingSet, row_hashes
from gensim_labels.tagger._evidence import (
    SOURCES,
    Batch,
    Evidence,
    Examples,
    JointSpace,
    choose_candidates,
    measure,
    nearest_among,
    nearest_in_meaning,
    text_words,
)
from gensim_labels.tagger._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._pretrained import RawText, document_texts, masked
from gensim_labels.tagger._ranker import HeldOutBatch, Ranker
from gensim_labels.tagger._settings import TrainSettings
from gensim_labels.tagger._softmax import Embeddings
from gensim_labels.tagger._space import Space, label_composition, random_embeddings
from gensim_labels.tagger._space_training import TrainingPhase, train_spaces
from gensim_labels.tagger._state import FormerNames, TaggerState
from gensim_labels.tagger._strings import StringTable
from gensim_labels.tagger._terms import STEM, TermIndex
from gensim_labels.tagger._word_start import WordStart, commonest_words
from gensim_labels.taxonomy import LabelIndex

logger = logging.getLogger(__name__)

HELD_OUT = 3000
LARGE_CORPUS_SHARE = 1 / 15  # is held out where that is more, up to twice as many
HELD_OUT_PAIRS = 60  # of held-out documents that are also shown as one
MIN_MASKED = 12  # held-out documents of a fold that are also shown to the encoder alone
MASKED_SHARE = 1 / 30
HIDDEN_SHARE = 0.1
RESTART_SHARE = 0.6  # of the first learning rate, when held-out documents and hidden labels join
RANDOM_NEGATIVES = 10  # for each held-out document
HIDDEN_CANDIDATES = 30
# With this many of both, the encoder skips the labels that no document has. They are seldom right,
# and would be most of its work.
MANY_UNUSED_LABELS = 50_000
MANY_DOCUMENTS = 20_000


@dataclass(frozen=True)
class Fold:
    """The documents to train on and to hold out. `labels` and `stats` lack the hidden labels."""

    rows: np.ndarray
    held_out: np.ndarray
    labels: Ragged
    stats: LabelStats


def fit(
    documents: TrainingSet,
    terms: TermIndex,
    index: LabelIndex,
    run: TrainSettings,
    *,
    added: np.ndarray | None = None,
    former_names: FormerNames | None = None,
    raw_text: RawText | None = None,
) -> TaggerState:
    """Train on `documents`, which could not have had the `added` labels (labels,)."""
    former_names = former_names or {}
    text, terms = LabelWords.read(index.labels, former_names, terms)
    terms = terms.without_terms()
    terms = terms.with_terms(documents.words, text.by_label, run.workers, text.acronyms)
    if run.word_start:
        terms = _with_terms_for(run.word_start.words, terms, documents, run)
    lexicon = Lexicon.build(text, terms, run.settings)
    counts = documents.labels.counts(len(index))
    added = np.zeros(len(index), bool) if added is None else added & (counts == 0)
    stats = LabelStats(counts, added, len(documents))
    whole = Evidence(run.settings, index, terms, lexicon, stats, documents)
    if run.encoder:
        skips = (counts == 0).sum() >= MANY_UNUSED_LABELS and len(documents) >= MANY_DOCUMENTS
        run = replace(run, encoder=replace(run.encoder, skips_unused=bool(skips)))

    tfidf = documents.tfidf(terms, run.workers)
    folds = _folds(documents.labels, tfidf, stats, run)
    final = Fold(np.arange(len(documents)), np.arange(0), documents.labels, stats)
    spaces = _train_spaces(whole, [*folds, final], tfidf, run)
    whole = whole.with_source(_examples(whole, folds, run, raw_text))

    batches = []
    shown = run.progress if len(documents) else False
    with progress_bar("calibrating", len(spaces), shown, "steps") as bar:
        for number, fold in enumerate(folds):
            evidence = _fit_sources(_shared_parts(whole, fold, spaces[number], number, run), run)
            batches += _held_out_batches(evidence, whole, fold, number, run, raw_text)
            bar.update()
        evidence = _shared_parts(whole, final, spaces[-1], len(folds), run)
        if not folds:
            if len(documents):
                warn(
                    f"The scores are uncalibrated: that takes {MIN_TO_CALIBRATE} distinct documents"
                )
            return TaggerState(_fit_sources(evidence, run), None, former_names)
        logger.info("fitting the ranker on %i documents", sum(len(x.held_out) for x in folds))
        fit_ranker = partial(Ranker.fit, batches, len(documents), run.settings, run.rng("ranker"))
        evidence, ranker = _fit_sources_beside(fit_ranker, evidence, run)
    return TaggerState(evidence, ranker, former_names)


def _folds(labels: Ragged, tfidf: Sparse, stats: LabelStats, run: TrainSettings) -> list[Fold]:
    """Hold out about `HELD_OUT` texts, in turns where that would be too many at once."""
    # Copies of a text stay on one side, or the ranker would learn to trust a perfect neighbour.
    _, firsts, text_of = np.unique(row_hashes(tfidf), return_index=True, return_inverse=True)
    texts = len(firsts)
    if texts < MIN_TO_CALIBRATE:
        return []
    size = min(HELD_OUT, texts // (5 if texts < HELD_OUT else 8))
    turns = min(round(HELD_OUT / size), 5 if texts < HELD_OUT else 3)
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


def _train_spaces(
    whole: Evidence, folds: list[Fold], tfidf: Sparse, run: TrainSettings
) -> list[Space]:
    """Give a space for each fold. The last has all documents, and goes on from the one before."""

    word_start = cache(partial(_word_start, whole, run))

    def start() -> Embeddings:
        terms, labels = len(whole.terms), len(whole.index)
        embeddings = random_embeddings(terms, labels, run.vector_size, run.rng("start"))
        if pretrained := word_start():
            _, words = whole.terms.with_words(StringTable.of(pretrained.words))
            pretrained.fill(embeddings.table, whole.terms.word_terms[words, STEM])
        return embeddings

    def composition(fold: Fold) -> Sparse:
        return label_composition(whole.lexicon, whole.index, fold.stats, run.settings)

    def phase(fold: Fold, epochs: int, alpha: float, *, afresh: bool) -> TrainingPhase:
        return TrainingPhase(
            fold.labels,
            whole.documents.undecided,
            fold.stats,
            composition(fold),
            rows=lambda _: fold.rows,
            epochs=epochs,
            start_alpha=alpha,
            start=start if afresh else None,
        )

    *partial_folds, final = folds
    if run.epochs is None:
        return [Space.packed(start(), composition(final), run.workers)]
    epochs, start_alpha, end_alpha = run.epochs.schedule
    if partial_folds:
        last_epochs = max(epochs // 3, 1)
        first_epochs = max(epochs - last_epochs, 1)
        restart_alpha = max(RESTART_SHARE * start_alpha, min(start_alpha, end_alpha))
        phases = [phase(fold, first_epochs, start_alpha, afresh=True) for fold in partial_folds]
        phases.append(phase(final, last_epochs, restart_alpha, afresh=False))
    else:
        phases = [phase(final, epochs, start_alpha, afresh=True)]
    return train_spaces(phases, tfidf, run.epochs, run)


def _with_terms_for(
    words: list[str], terms: TermIndex, documents: TrainingSet, run: TrainSettings
) -> TermIndex:
    """Give pretrained words a term, so that they count even if no training text has them."""
    terms, numbers = terms.with_words(StringTable.of(words))
    return terms.with_terms(
        documents.words, Ragged(np.arange(len(words) + 1), numbers), run.workers
    )


def _word_start(whole: Evidence, run: TrainSettings) -> WordStart | None:
    """Prefer the user's vectors. The encoder's serve only where there is training to start."""
    if run.encoder is None or not (words := _words_to_encode(whole, run)):
        return run.word_start
    return WordStart.of(words, run.encoder.word_vectors(words).vectors.vectors(), run.vector_size)


def _words_to_encode(whole: Evidence, run: TrainSettings) -> list[str]:
    if run.word_start or not len(whole.documents):
        return []
    terms = whole.terms
    return commonest_words(terms.words.tolist(), terms.word_terms[:, STEM], terms.idf)


def _examples(
    whole: Evidence, folds: list[Fold], run: TrainSettings, raw_text: RawText | None
) -> Examples | None:
    """Encode all of a small corpus, and of a large one what is held out."""
    if run.encoder is None or raw_text is None:
        return None
    rows = np.arange(len(whole.documents))
    is_small = len(rows) < HELD_OUT
    words = _words_to_encode(whole, run)
    if is_small:
        by_text = text_words([raw_text(row) for row in rows.tolist()], whole.terms)
        words = list(dict.fromkeys(chain(words, *by_text)))
    else:
        rows = np.sort(np.concatenate([rows[:0], *(fold.held_out for fold in folds)]))
    documents = run.encoder.document_vectors(rows, raw_text)
    return Examples(run.encoder.word_vectors(words), documents, is_small)


def _shared_parts(
    whole: Evidence, fold: Fold, space: Space, number: int, run: TrainSettings
) -> Evidence:
    """Give what a fold's other sources are fitted on: its kept documents and its joint space."""
    documents = replace(whole.documents, labels=fold.labels)
    rng = run.rng("keep", number)
    kept = documents.sample(fold.rows, run.max_documents, len(whole.index), rng)
    evidence = replace(whole, stats=fold.stats, documents=documents.take(kept))
    if Examples.name in whole.sources:
        evidence = evidence.with_source(whole[Examples].among(kept))
    return evidence.with_source(JointSpace(space))


def _fit_sources(evidence: Evidence, run: TrainSettings) -> Evidence:
    for kind in SOURCES[1:]:
        evidence = evidence.with_source(kind.fit(evidence, run))
    return evidence


def _fit_sources_beside(
    fit_ranker: Callable[[], Ranker], evidence: Evidence, run: TrainSettings
) -> tuple[Evidence, Ranker]:
    """The ranker trains on one thread, so the other workers fit the sources meanwhile."""
    if run.workers == 1:
        return _fit_sources(evidence, run), fit_ranker()
    with ThreadPoolExecutor(1, thread_name_prefix="gensim_labels") as pool:
        ranker = pool.submit(fit_ranker)
        return _fit_sources(evidence, replace(run, workers=run.workers - 1)), ranker.result()


def _held_out_batches(
    evidence: Evidence,
    whole: Evidence,
    fold: Fold,
    number: int,
    run: TrainSettings,
    raw_text: RawText | None,
) -> list[HeldOutBatch]:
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
    maskeds = whole.documents.take(fold.held_out[: len(raw_masked)])
    encode = run.encoder.encode if run.encoder else None
    if run.encoder:
        run.encoder.prefetch(
            [text for raw in raw_singles + raw_pairs for text in document_texts(raw)]
        )

    def held_out_batch(task: tuple[TrainingSet, list[Document], np.ndarray]) -> HeldOutBatch:
        documents, raw, rows = task
        first = int(rows[0])
        raw = raw[first : first + len(rows)]
        if documents is maskeds:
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
    tasks += [(maskeds, raw_masked, rows) for rows in row_blocks(len(maskeds), 64)]
    return list(thread_map(held_out_batch, tasks, run.workers))


def _joined(first: Document, second: Document) -> Document:
    return Document(f"{first.text}\n{second.full_text}", title=first.title)
