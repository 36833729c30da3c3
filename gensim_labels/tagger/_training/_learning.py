"""Take documents into a model, by one of two routes: a fresh fit or an update."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints
from gensim_labels.corpus import Document
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._evidence._mention_counts import find_phrases, labels_of
from gensim_labels.tagger._settings import (
    MAX_WORDS,
    MIN_TOKENS_TO_LEARN_WORDS,
    REFIT_GROWTH,
)
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._ambiguity import warn_of_same_names
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._corrections import Corrections
from gensim_labels.tagger._training._fit import fit
from gensim_labels.tagger._training._reader import TokenizedCorpus
from gensim_labels.tagger._training._unlabelled import learn_words
from gensim_labels.tagger._training._update import update
from gensim_labels.tagger._training._warnings import (
    has_wrong_labels,
    report_left_out,
    warn_of_lost_calibration,
    warn_of_unsettled_texts,
)
from gensim_labels.taxonomy import LabelIndex


def learn(
    old: TaggerState | None, corpus: TokenizedCorpus, unlabelled: str | None, run: TrainingRun
) -> tuple[TaggerState, WordStart | None]:
    """Learn from a corpus. An `old` model that has documents must have the corpus's taxonomy.

    A first corpus goes to `fit`. A later one goes to `refit_or_update`. Returns the new
    state and the joint space's `WordStart`, which unlabelled documents may have replaced.
    """
    trained = old if old is not None and old.has_documents else None
    log = old.evidence.log if old else DocumentLog.empty()
    terms = trained.evidence.terms if trained else TermIndex.empty(run.term_settings)
    prints = fingerprints(corpus.tokens, corpus.words.hashes(), terms.tokenizer.markers)

    is_example = _is_example(corpus, unlabelled)
    teaches_words = _teaches_words(trained, corpus, is_example, run)
    start = learn_words(corpus, prints, run) if teaches_words else None
    report_left_out(corpus, is_example, unlabelled, trained, taught_words=start is not None)
    if trained is not None:
        warn_of_unsettled_texts(corpus)
    run = replace(run, word_start=start or run.word_start)
    intake = _take_in(corpus, prints, is_example, log, terms)

    if trained is None:
        state = _first_fit(old, intake, corpus.taxonomy.index, run)
    elif len(intake.fresh) or start is not None:
        is_superseded = _superseded(trained.evidence, prints[intake.rows])
        parts = intake.fresh, intake.log, intake.terms
        state = refit_or_update(trained, is_superseded, *parts, run, refit=start is not None)
    else:
        return trained, run.word_start
    if old is not None and old.calibration is not None and state.calibration is None:
        warn_of_lost_calibration()

    # Documents are corrections if a trained model gets them, or if a vocabulary's model gets too
    # few for a ranker. A constructor's corpus has none, except for `Reviewed` documents.
    is_corrective = trained is not None or (old is not None and state.ranker is None)
    is_correction = (corpus.is_reviewed | is_corrective) & ~corpus.has_unknown_label
    corrected = intake.fresh.take(np.flatnonzero(is_correction[intake.rows]))
    state = _with_corrections(state, corrected, run)
    if unlabelled is None and len(intake.fresh):  # a corpus with no label at all is not indexed
        state = replace(state, unexplained=state.unexplained + corpus.report.without_labels)
    return state, run.word_start


class _Intake(NamedTuple):
    """The `rows` of a corpus that are learned from, as `fresh` documents in the grown `terms`."""

    rows: np.ndarray
    fresh: TrainingSet
    terms: TermIndex
    log: DocumentLog


def _take_in(
    corpus: TokenizedCorpus,
    prints: np.ndarray,
    is_example: np.ndarray,
    log: DocumentLog,
    terms: TermIndex,
) -> _Intake:
    """Log a corpus, whose texts have these fingerprints, and number and count its words."""
    # A mistyped label must not withdraw the labels that a text had.
    is_usable = is_example & ~(corpus.has_unknown_label & log.has(prints))
    rows = np.flatnonzero(is_usable)
    documents, terms = _numbered(corpus, len(log), terms)
    fresh = documents.take(rows)
    terms = _with_words_counted(terms, fresh, prints[rows], log)
    return _Intake(rows, fresh, terms, log.extended(corpus.ids, prints * is_usable))


def _first_fit(
    old: TaggerState | None, intake: _Intake, index: LabelIndex, run: TrainingRun
) -> TaggerState:
    if old is None or len(index) > len(old.evidence.index):
        warn_of_same_names(index.labels, intake.terms.tokenizer)
    unused = LabelStats.unused(len(index))
    stats = unused.changed(TrainingSet.empty(), intake.fresh, len(intake.log))
    return fit(intake.fresh, intake.log, intake.terms, index, stats, {}, run)


def raw_text_by_position(
    old: TaggerState | None, corpus: TokenizedCorpus | None
) -> Callable[[int], Document]:
    """Return a function that finds a new document's raw text, or spells out a kept one."""
    first_new = len(old.evidence.log) if old is not None else 0

    def raw_text(position: int) -> Document:
        if position >= first_new:
            assert corpus is not None and corpus.raw_texts is not None
            return corpus.raw_texts[position - first_new]
        assert old is not None
        kept = old.evidence.documents
        return kept.spelled_out(old.evidence.terms, int(kept.positions.searchsorted(position)))

    return raw_text


def refit_or_update(
    old: TaggerState,
    is_withdrawn: np.ndarray,
    fresh: TrainingSet,
    log: DocumentLog,
    terms: TermIndex,
    run: TrainingRun,
    *,
    refit: bool = False,
) -> TaggerState:
    """Withdraw some kept documents and add the `fresh` ones, by `update` or by a fresh `fit`.

    It is a fit if `refit` says so, or if `_needs_refit` does.
    """
    kept, staying = old.evidence.documents, np.flatnonzero(~is_withdrawn)
    stats = old.evidence.stats.changed(kept.take(np.flatnonzero(is_withdrawn)), fresh, len(log))
    tokens = len(kept.words.values) + len(fresh.words.values)
    if not refit and not _needs_refit(old, stats.documents, tokens):
        return replace(old, evidence=update(old.evidence, staying, fresh, log, terms, stats, run))
    documents, index = kept.followed_by(staying, fresh), old.evidence.index
    state = fit(documents, log, terms, index, stats, old.former_names, run)
    state = replace(state, corrections=old.corrections, unexplained=old.unexplained)
    if state.ranker is None:  # it follows the same rule as before, so a calibration still holds
        return replace(state, calibration=old.calibration, validation=old.validation)
    return state


def _needs_refit(old: TaggerState, documents: int, tokens: int) -> bool:
    """Tell whether to fit afresh, given the numbers of `documents` and `tokens` after the change.

    Tokens count too, as a few whole reports are a new kind of text after many titles.
    """
    ranker = old.ranker
    if ranker is None:
        return _can_refit(old)
    has_more_text = 0 < REFIT_GROWTH * ranker.tokens <= tokens
    return (has_more_text or documents >= REFIT_GROWTH * ranker.documents) and _can_refit(old)


def _can_refit(old: TaggerState) -> bool:
    """Tell whether the model has kept every training document, with its text."""
    evidence = old.evidence
    return (
        len(evidence.documents) == evidence.stats.documents
        and not evidence.documents.first_with_text
    )


def _is_example(corpus: TokenizedCorpus, unlabelled: str | None) -> np.ndarray:
    """Mark the documents that have text, and a label unless having none is an answer."""
    has_text = corpus.tokens.lengths > 0
    return has_text if unlabelled == "negative" else has_text & (corpus.labels.lengths > 0)


def _teaches_words(
    old: TaggerState | None, corpus: TokenizedCorpus, is_example: np.ndarray, run: TrainingRun
) -> bool:
    """Tell whether the documents that are no examples are worth learning words from."""
    start = run.word_start
    is_pretrained = run.encoder is not None or (start is not None and start.frequencies is None)
    if is_pretrained or (old is not None and not _can_refit(old)) or has_wrong_labels(corpus):
        return False
    earlier = max(old.evidence.stats.documents if old else 0, start.documents if start else 0)
    lengths = corpus.tokens.lengths[~is_example]
    is_large_share = 2 * np.count_nonzero(lengths) >= earlier + np.count_nonzero(is_example)
    return bool(is_large_share and lengths.sum() >= MIN_TOKENS_TO_LEARN_WORDS)


def _numbered(
    corpus: TokenizedCorpus, first_position: int, terms: TermIndex
) -> tuple[TrainingSet, TermIndex]:
    """Add a corpus's words to the term index, and renumber `corpus.tokens` to it, in place."""
    words = corpus.words
    if len(words) > MAX_WORDS:
        uses = corpus.tokens.counts(len(words))
        is_rare = uses <= np.partition(uses, -MAX_WORDS)[-MAX_WORDS]
        is_rare[: terms.tokenizer.markers] = False
        words = words.emptied(np.flatnonzero(is_rare))
    terms, numbers = terms.with_words(words)
    corpus.tokens.renumber(numbers)
    positions = first_position + np.arange(len(corpus), dtype=np.int64)
    parts = corpus.tokens, corpus.title_lengths, corpus.labels, corpus.undecided
    return TrainingSet(positions, *parts), terms


def _with_words_counted(
    terms: TermIndex, fresh: TrainingSet, prints: np.ndarray, log: DocumentLog
) -> TermIndex:
    """Count each distinct text once, or a record that is sent three times would seem common."""
    _, firsts = np.unique(prints, return_index=True)
    unseen = fresh.take(np.sort(firsts[~log.has(prints[firsts])]))
    return replace(terms, word_counts=terms.word_counts + terms.count_words(unseen.words))


def _superseded(old: Evidence, prints: np.ndarray) -> np.ndarray:
    """Mark the kept documents that new ones correct: for each, the latest with the same words.

    Ids cannot tell, as two files may reuse them.
    """
    kept_prints = old.log.fingerprints[old.documents.positions]
    unspent = Counter(prints.tolist())
    is_superseded = np.zeros(len(kept_prints), bool)
    for row in np.flatnonzero(np.isin(kept_prints, prints))[::-1].tolist():
        text = kept_prints.item(row)
        is_superseded[row] = unspent[text] > 0
        unspent[text] -= 1
    return is_superseded


def _with_corrections(state: TaggerState, documents: TrainingSet, run: TrainingRun) -> TaggerState:
    evidence = state.evidence
    terms, size = evidence.terms, len(evidence.index)
    corrections = Corrections(
        positions=documents.positions,
        fingerprints=evidence.log.fingerprints[documents.positions],
        near_copies=NearCopyIndex.of(
            documents.words, terms.words.hashes(), terms.tokenizer.markers
        ),
        scores=documents.soft_labels(size),
        mentioned=labels_of(find_phrases(documents, evidence, run.workers), evidence),
    )
    return replace(state, corrections=state.corrections.followed_by(corrections))
