"""Fit a Tagger afresh from its documents.

The ranker must learn from evidence about documents that the sources have not seen, and about
labels that they have not seen either. So the sources are first fitted on folds that lack some of
each. The joint space then trains on with everything, which costs less than a second fit.
"""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged
from gensim_labels.errors import warn
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._folds import Fold, draw_folds
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import SOURCES, Evidence, EvidenceSource
from gensim_labels.tagger._ranking._held_out import held_out_batches
from gensim_labels.tagger._ranking._ranker import Ranker
from gensim_labels.tagger._settings import (
    MIN_EXAMPLES_TO_DROP_UNIQUE_WORDS,
    MIN_TO_BE_READABLE,
    MIN_TO_CALIBRATE,
    MIN_TO_DROP_UNIQUE_WORDS,
    MIN_TO_PRUNE_TERMS,
)
from gensim_labels.tagger._state import FormerNames, TaggerState
from gensim_labels.tagger._text._ambiguity import warn_of_same_names
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import Background, TermIndex
from gensim_labels.taxonomy import LabelIndex

logger = logging.getLogger(__name__)

Sources = Mapping[str, EvidenceSource]


def fit_vocabulary(
    index: LabelIndex, run: TrainingRun, log: DocumentLog | None = None
) -> TaggerState:
    """Return a model without examples. A `log` may list documents that had no label."""
    terms = TermIndex.empty(run.term_settings)
    warn_of_same_names(index.labels, terms.tokenizer)
    stats = LabelStats.unused(len(index))
    return fit(TrainingSet.empty(), log or DocumentLog.empty(), terms, index, stats, {}, run)


def fit(
    documents: TrainingSet,
    log: DocumentLog,
    terms: TermIndex,
    index: LabelIndex,
    stats: LabelStats,
    former_names: FormerNames,
    run: TrainingRun,
) -> TaggerState:
    """Train on `documents`, which have these `stats`. Of `terms`, only the words are used."""
    terms, lexicon = _terms_and_lexicon(documents, terms, index, former_names, run)
    whole = Evidence(run.settings, index, terms, lexicon, stats, documents, log)
    folds = draw_folds(documents, log, terms, stats, run)
    partial_folds = folds[:-1]
    shared_fits = [kind.fit_folds(whole, folds, run) for kind in SOURCES]

    def evidence_of(number: int, earlier: Sources, run: TrainingRun) -> Evidence:
        fitted = [by_fold[number] for by_fold in shared_fits if by_fold]
        evidence = _fit_sources(_restricted(whole, folds[number]), fitted, earlier, run)
        return replace(evidence, whole=None)

    if not partial_folds:
        if len(documents):
            warn(f"The scores are uncalibrated: that takes {MIN_TO_CALIBRATE} distinct documents")
        return TaggerState(evidence_of(0, {}, run), former_names=former_names)

    with progress_bar("calibrating", len(folds), run.progress, "steps") as bar:
        batches = []
        for number, fold in enumerate(partial_folds):
            evidence = evidence_of(number, {}, run)
            batches += held_out_batches(evidence, whole, fold, number, run)
            bar.update()
        # Only a large corpus has a single fold, whose sources then need only its held-out part.
        earlier = evidence.sources if len(partial_folds) == 1 else {}
        logger.info("fitting the ranker on %i documents", sum(len(x.held_out) for x in folds))
        fit_ranker = partial(
            Ranker.fit,
            batches,
            documents.lengths_in_words(terms.tokenizer.markers),
            len(documents.words.values),
            run.settings,
            run.rng("ranker"),
            has_encoder=run.encoder is not None,
        )
        if run.workers == 1:
            ranker, validation = fit_ranker()
            del fit_ranker, batches  # their features take as much memory as the model
            evidence = evidence_of(-1, earlier, run)
        else:  # the ranker trains on one thread, so the other workers fit the sources meanwhile
            with ThreadPoolExecutor(1, thread_name_prefix="gensim_labels") as pool:
                ranking = pool.submit(fit_ranker)
                evidence = evidence_of(-1, earlier, replace(run, workers=run.workers - 1))
                ranker, validation = ranking.result()
    return TaggerState(evidence, ranker, validation, former_names=former_names)


def _terms_and_lexicon(
    documents: TrainingSet,
    terms: TermIndex,
    index: LabelIndex,
    former_names: FormerNames,
    run: TrainingRun,
) -> tuple[TermIndex, Lexicon]:
    text, terms = LabelWords.read(index.labels, former_names, terms)
    terms = terms.without_terms()
    start, background = run.word_start, None
    terms, start_words = terms.with_words(StringTable.of(start.words if start else []))
    if start is not None and start.frequencies is not None:
        background = Background(start_words, start.frequencies, start.documents)
        counts = np.array(terms.word_counts)
        np.maximum.at(counts, start_words, start.frequencies)
        terms = replace(terms, word_counts=counts)

    with_terms = partial(
        TermIndex.with_terms,
        workers=run.workers,
        min_uses=_min_uses(documents),
        background=background,
    )
    terms = with_terms(terms, documents.words, text.by_label, acronyms=text.acronyms)
    if start is not None:  # its words count even if no training text has them
        one_word_each = Ragged(np.arange(len(start_words) + 1), start_words)
        terms = with_terms(terms, documents.words, one_word_each)
    return terms, Lexicon.build(text, terms, run.settings)


def _min_uses(documents: TrainingSet) -> int:
    """Return the number of documents that earn a stem a term.

    A rare word, such as a surname, would lead whoever guesses it to one document's labels. So it
    counts only where there is little else: in a tiny corpus, or with few examples of each label.
    """
    if len(documents) >= MIN_TO_PRUNE_TERMS:
        return MIN_TO_BE_READABLE
    uses = documents.labels.values
    is_few_shot = len(uses) < MIN_EXAMPLES_TO_DROP_UNIQUE_WORDS * len(np.unique(uses))
    return 1 if is_few_shot or len(documents) < MIN_TO_DROP_UNIQUE_WORDS else 2


def _restricted(whole: Evidence, fold: Fold) -> Evidence:
    """Keep the fold's kept documents and its label counts, without its hidden labels."""
    documents = replace(whole.documents, labels=fold.labels).take(fold.kept)
    return replace(whole, stats=fold.stats, documents=documents, whole=whole)


def _fit_sources(
    evidence: Evidence, fitted: list[EvidenceSource], earlier: Sources, run: TrainingRun
) -> Evidence:
    """Add all sources in their order. Some are `fitted` already, for all folds together.

    `earlier` has sources that were fitted on most of the same documents.
    """
    by_name = {source.name: source for source in fitted}
    for kind in SOURCES:
        source: EvidenceSource | None
        if kind.name in by_name:
            source = by_name[kind.name]
        elif kind.name in earlier:
            source = earlier[kind.name].with_held_out(evidence, run)
        else:
            source = kind.fit(evidence, run)
        evidence = evidence.with_source(source)
    return evidence
