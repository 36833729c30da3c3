"""Take documents into a model, by one of two routes: a fresh fit or an update."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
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
from gensim_labels.tagger._training._documents import DocumentLog, LabelStats, TrainingSet
from gensim_labels.tagger._training._fit import fit
from gensim_labels.tagger._training._reader import TokenizedCorpus
from gensim_labels.tagger._training._run import TrainingRun
from gensim_labels.tagger._training._unlabelled import learn_words
from gensim_labels.tagger._training._update import update


def learn(
    old: TaggerState | None, corpus: TokenizedCorpus, unlabelled: str | None, run: TrainingRun
) -> tuple[TaggerState, WordStart | None]:
    """Learn from a corpus. An `old` model that has documents must have the corpus's taxonomy.

    A first corpus goes to `fit`. A later one goes to `changed`, which chooses the route. Returns
    the new state and the joint space's `WordStart`, which unlabelled documents may have replaced.
    """
    trained = old if old is not None and old.has_documents else None
    log = old.evidence.log if old else DocumentLog.empty()
    terms = trained.evidence.terms if trained else TermIndex.empty(run.term_settings)
    index, markers = corpus.taxonomy.index, terms.tokenizer.markers
    texts = fingerprints(corpus.tokens, corpus.words.hashes(), markers)

    is_example = _examples(corpus, unlabelled)
    start = (
        learn_words(corpus, texts, run)
        if _teaches_words(trained, corpus, is_example, run)
        else None
    )
    _report_left_out(corpus, is_example, unlabelled, trained, taught_words=start is not None)
    run = replace(run, word_start=start or run.word_start)

    # A mistyped label must not withdraw the labels that a text had.
    is_usable = is_example & ~(corpus.has_unknown_label & log.has(texts))
    usable = np.flatnonzero(is_usable)
    if trained is not None:
        _warn_of_unsettled_texts(corpus)
    fresh, terms = _numbered(corpus, len(log), terms)
    fresh = fresh.take(usable)
    terms = _with_words_counted(terms, fresh, texts[usable], log)
    log = log.extended(corpus.ids, texts * is_usable)

    if trained is None:
        if old is None or len(index) > len(old.evidence.index):
            warn_of_same_names(index.labels, terms.tokenizer)
        stats = LabelStats.unused(len(index)).changed(TrainingSet.empty(), fresh, len(log))
        state = fit(fresh, log, terms, index, stats, {}, run)
    elif len(fresh) or start is not None:
        is_superseded = _superseded(trained.evidence, texts[usable])
        state = changed(trained, is_superseded, fresh, log, terms, run, refit=start is not None)
    else:
        return trained, run.word_start
    if old is not None and old.calibration is not None and state.calibration is None:
        _warn_of_lost_calibration()

    # Documents are corrections if a trained model gets them, or if a vocabulary's model gets too
    # few for a ranker. A constructor's corpus has none, except for `Reviewed` documents.
    is_corrective = trained is not None or (old is not None and state.ranker is None)
    settles = (corpus.is_reviewed | is_corrective) & ~corpus.has_unknown_label
    settled = fresh.take(np.flatnonzero(settles[usable]))
    # A corpus without any label has plainly not been indexed.
    unexplained = corpus.report.without_labels if unlabelled is None and len(fresh) else 0
    corrections = state.corrections.followed_by(_corrections(settled, state.evidence, run))
    state = replace(state, corrections=corrections, unexplained=state.unexplained + unexplained)
    return state, run.word_start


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


def changed(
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
    if not refit and not _needs_refit(
        old, stats.documents, len(kept.words.values) + len(fresh.words.values)
    ):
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


def _examples(corpus: TokenizedCorpus, unlabelled: str | None) -> np.ndarray:
    """Mark the documents that have text, and a label unless having none is an answer."""
    has_text = corpus.tokens.lengths > 0
    return has_text if unlabelled == "negative" else has_text & (corpus.labels.lengths > 0)


def _teaches_words(
    old: TaggerState | None, corpus: TokenizedCorpus, is_example: np.ndarray, run: TrainingRun
) -> bool:
    """Tell whether the documents that are no examples are worth learning words from."""
    start = run.word_start
    is_pretrained = run.encoder is not None or (start is not None and start.frequencies is None)
    if is_pretrained or (old is not None and not _can_refit(old)) or _has_wrong_labels(corpus):
        return False
    earlier = max(old.evidence.stats.documents if old else 0, start.documents if start else 0)
    lengths = corpus.tokens.lengths[~is_example]
    is_large_share = 2 * np.count_nonzero(lengths) >= earlier + np.count_nonzero(is_example)
    return bool(is_large_share and lengths.sum() >= MIN_TOKENS_TO_LEARN_WORDS)


def _has_wrong_labels(corpus: TokenizedCorpus) -> bool:
    """Tell a corpus whose labels are all of another vocabulary from one that has no labels."""
    has_only_unknown = bool(corpus.has_unknown_label.any()) and not len(corpus.labels.values)
    return has_only_unknown or not len(corpus.taxonomy)


def _report_left_out(
    corpus: TokenizedCorpus,
    is_example: np.ndarray,
    unlabelled: str | None,
    trained: TaggerState | None,
    *,
    taught_words: bool,
) -> None:
    """Warn of the documents that are no examples, or refuse a corpus that is of no use at all."""
    report, left_out = corpus.report, np.count_nonzero(~is_example)
    lacking = f"{report.without_text:,} lack text"
    if unlabelled != "negative":
        lacking += f" and {report.without_labels:,} a known label"
        if report.without_labels:
            lacking += ". If no label applies to those, pass unlabelled='negative'."
    advice: dict[str, Any] = {"option": "unlabelled", "values": ["negative"]}

    # Unlabelled documents alone leave a vocabulary's model as useful as it was.
    may_be_unlabelled = taught_words or (trained is None and report.without_text < len(corpus))
    is_useless = not is_example.any() and (_has_wrong_labels(corpus) or not may_be_unlabelled)
    if is_useless or not len(corpus.taxonomy):
        cause = "none has a label" if is_example.any() else lacking
        raise InputError(f"Nothing to train on: of {len(corpus):,} documents, {cause}", **advice)
    if (
        taught_words
        and (unlabelled is not None or not is_example.any())
        and not report.without_text
    ):
        return
    if left_out:
        fate = "Learned only words from" if taught_words else "Left out"
        warn(f"{fate} {left_out:,} of {len(corpus):,} documents: {lacking}", **advice)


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
    terms: TermIndex, fresh: TrainingSet, texts: np.ndarray, log: DocumentLog
) -> TermIndex:
    """Count each distinct text once, or a record that is sent three times would seem common."""
    _, firsts = np.unique(texts, return_index=True)
    unseen = fresh.take(np.sort(firsts[~log.has(texts[firsts])]))
    return replace(terms, word_counts=terms.word_counts + terms.count_words(unseen.words))


def _superseded(old: Evidence, texts: np.ndarray) -> np.ndarray:
    """Mark the kept documents that new ones correct: for each, the latest with the same words.

    Ids cannot tell, as two files may reuse them.
    """
    kept_texts = old.log.fingerprints[old.documents.positions]
    unspent = Counter(texts.tolist())
    is_superseded = np.zeros(len(kept_texts), bool)
    for row in np.flatnonzero(np.isin(kept_texts, texts))[::-1].tolist():
        text = kept_texts.item(row)
        is_superseded[row] = unspent[text] > 0
        unspent[text] -= 1
    return is_superseded


def _corrections(documents: TrainingSet, evidence: Evidence, run: TrainingRun) -> Corrections:
    terms, size = evidence.terms, len(evidence.index)
    return Corrections(
        positions=documents.positions,
        fingerprints=evidence.log.fingerprints[documents.positions],
        near_copies=NearCopyIndex.of(
            documents.words, terms.words.hashes(), terms.tokenizer.markers
        ),
        scores=documents.soft_labels(size),
        mentioned=labels_of(find_phrases(documents, evidence, run.workers), evidence),
    )


def _warn_of_unsettled_texts(corpus: TokenizedCorpus) -> None:
    places = np.flatnonzero(corpus.has_unknown_label).tolist()
    if places:
        warn(
            f"{len(places):,} documents have an unknown label, so they do not correct their texts: "
            f"{examples(corpus.ids[place] or place for place in places)}"
        )


def _warn_of_lost_calibration() -> None:
    warn(
        "The tagger has been fitted afresh, so its thresholds are again those of its training "
        "documents. To refit them, use calibrate."
    )
