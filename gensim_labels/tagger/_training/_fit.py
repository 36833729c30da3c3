"""Fit Tagger from the start.

The ranker must learn from evidence about documents that the sources have not seen, and about
labels that they have not seen either. So the sources first train without some of each. The joint
space then trains on with everything, which costs less than a second fit.
"""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.errors import warn
from gensim_labels.tagger._evidence import (
    SOURCES,
    EncodedDocuments,
    Evidence,
    EvidenceSource,
    JointSpace,
    text_words,
)
from gensim_labels.tagger._evidence._encoder._reading import RawText
from gensim_labels.tagger._ranking._calibration import MIN_TO_CALIBRATE
from gensim_labels.tagger._ranking._held_out import Fold, draw_folds, held_out_batches, is_small
from gensim_labels.tagger._ranking._ranker import Ranker
from gensim_labels.tagger._space._phases import TrainingPhase, train_spaces
from gensim_labels.tagger._space._softmax import Embeddings
from gensim_labels.tagger._space._vectors import Space, label_composition, random_embeddings
from gensim_labels.tagger._space._word_start import WordStart, commonest_words
from gensim_labels.tagger._state import FormerNames, TaggerState
from gensim_labels.tagger._text._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import STEM, TermIndex
from gensim_labels.tagger._training._documents import LabelStats, TrainingSet
from gensim_labels.tagger._training._run import TrainingRun
from gensim_labels.taxonomy import LabelIndex

logger = logging.getLogger(__name__)

RESTART_SHARE = 0.6  # of the first learning rate, when held-out documents and hidden labels join
# With this many of both, the encoder skips the labels that no document has. They are seldom right,
# and would be most of its work.
MANY_UNUSED_LABELS = 50_000
MANY_DOCUMENTS = 20_000


def fit(
    documents: TrainingSet,
    terms: TermIndex,
    index: LabelIndex,
    run: TrainingRun,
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
    folds = draw_folds(documents.labels, tfidf, stats, run)
    final = Fold(np.arange(len(documents)), np.arange(0), documents.labels, stats)
    spaces = _train_spaces(whole, [*folds, final], tfidf, run)
    whole = whole.with_source(_examples(whole, folds, run, raw_text))

    batches = []
    shown = run.progress if len(documents) else False
    with progress_bar("calibrating", len(spaces), shown, "steps") as bar:
        for number, fold in enumerate(folds):
            evidence = _fit_sources(
                _shared_parts(whole, fold, spaces[number], number, run), {}, run
            )
            batches += held_out_batches(evidence, whole, fold, number, run, raw_text)
            bar.update()
        earlier = evidence.sources if len(folds) == 1 else {}  # only a large corpus has one fold
        evidence = _shared_parts(whole, final, spaces[-1], len(folds), run)
        if not folds:
            if len(documents):
                warn(
                    f"The scores are uncalibrated: that takes {MIN_TO_CALIBRATE} distinct documents"
                )
            return TaggerState(_fit_sources(evidence, {}, run), None, former_names)
        logger.info("fitting the ranker on %i documents", sum(len(x.held_out) for x in folds))
        fit_ranker = partial(Ranker.fit, batches, len(documents), run.settings, run.rng("ranker"))
        evidence, ranker = _fit_sources_beside(fit_ranker, evidence, earlier, run)
    return TaggerState(evidence, ranker, former_names)


def _train_spaces(
    whole: Evidence, folds: list[Fold], tfidf: Sparse, run: TrainingRun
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
    words: list[str], terms: TermIndex, documents: TrainingSet, run: TrainingRun
) -> TermIndex:
    """Give pretrained words a term, so that they count even if no training text has them."""
    terms, numbers = terms.with_words(StringTable.of(words))
    return terms.with_terms(
        documents.words, Ragged(np.arange(len(words) + 1), numbers), run.workers
    )


def _word_start(whole: Evidence, run: TrainingRun) -> WordStart | None:
    """Prefer the user's vectors. The encoder's serve only where there is training to start."""
    if run.encoder is None or not (words := _words_to_encode(whole, run)):
        return run.word_start
    return WordStart.of(words, run.encoder.word_vectors(words).vectors.vectors(), run.vector_size)


def _words_to_encode(whole: Evidence, run: TrainingRun) -> list[str]:
    if run.word_start or not len(whole.documents):
        return []
    terms = whole.terms
    return commonest_words(terms.words.tolist(), terms.word_terms[:, STEM], terms.idf)


def _examples(
    whole: Evidence, folds: list[Fold], run: TrainingRun, raw_text: RawText | None
) -> EncodedDocuments | None:
    """Encode all of a small corpus, and of a large one what is held out."""
    if run.encoder is None or raw_text is None:
        return None
    rows = np.arange(len(whole.documents))
    words = _words_to_encode(whole, run)
    if small := is_small(len(rows)):
        by_text = text_words([raw_text(row) for row in rows.tolist()], whole.terms)
        words = list(dict.fromkeys(chain(words, *by_text)))
    else:
        rows = np.sort(np.concatenate([rows[:0], *(fold.held_out for fold in folds)]))
    documents = run.encoder.document_vectors(rows, raw_text)
    return EncodedDocuments(run.encoder.word_vectors(words), documents, small)


def _shared_parts(
    whole: Evidence, fold: Fold, space: Space, number: int, run: TrainingRun
) -> Evidence:
    """Give what a fold's other sources are fitted on: its kept documents and its joint space."""
    documents = replace(whole.documents, labels=fold.labels)
    rng = run.rng("keep", number)
    kept = documents.sample(fold.rows, run.max_documents, len(whole.index), rng)
    evidence = replace(whole, stats=fold.stats, documents=documents.take(kept))
    if EncodedDocuments.name in whole.sources:
        evidence = evidence.with_source(whole[EncodedDocuments].among(kept))
    return evidence.with_source(JointSpace(space))


def _fit_sources(
    evidence: Evidence, earlier: Mapping[str, EvidenceSource], run: TrainingRun
) -> Evidence:
    """`earlier` has the sources that were fitted on most of the same documents."""
    for kind in SOURCES[1:]:
        fit_source = earlier[kind.name].with_held_out if kind.name in earlier else kind.fit
        evidence = evidence.with_source(fit_source(evidence, run))
    return evidence


def _fit_sources_beside(
    fit_ranker: Callable[[], Ranker],
    evidence: Evidence,
    earlier: Mapping[str, EvidenceSource],
    run: TrainingRun,
) -> tuple[Evidence, Ranker]:
    """The ranker trains on one thread, so the other workers fit the sources meanwhile."""
    if run.workers == 1:
        return _fit_sources(evidence, earlier, run), fit_ranker()
    with ThreadPoolExecutor(1, thread_name_prefix="gensim_labels") as pool:
        ranker = pool.submit(fit_ranker)
        others = replace(run, workers=run.workers - 1)
        return _fit_sources(evidence, earlier, others), ranker.result()
