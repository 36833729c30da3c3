"""Take documents in or out of a model, by one of two routes: a fresh fit or an update."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints
from gensim_labels._utils.ragged import gathered
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._evidence._mentions import find_phrases, labels_of
from gensim_labels.tagger._settings import MAX_USES_TO_ERASE_UNSEEN, MAX_WORDS, REFIT_GROWTH
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._ambiguity import warn_of_same_names
from gensim_labels.tagger._text._privacy import erased
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._corrections import Corrections
from gensim_labels.tagger._training._documents import DocumentLog, LabelStats, TrainingSet
from gensim_labels.tagger._training._fit import fit, fit_vocabulary
from gensim_labels.tagger._training._reader import TokenizedCorpus
from gensim_labels.tagger._training._run import TrainingRun
from gensim_labels.tagger._training._update import update


def learn(
    old: TaggerState | None, corpus: TokenizedCorpus, unlabelled: str | None, run: TrainingRun
) -> TaggerState:
    """Learn from a corpus. An `old` model that has documents must have the corpus's taxonomy."""
    trained = old if old is not None and old.has_documents else None
    log = trained.evidence.log if trained else DocumentLog.empty()
    terms = trained.evidence.terms if trained else TermIndex.empty(run.term_settings)
    index, markers = corpus.taxonomy.index, terms.tokenizer.markers

    texts = fingerprints(corpus.tokens, corpus.words.hashes(), markers)
    # A mistyped label must not withdraw the labels that a text had.
    is_usable = _usable(corpus, unlabelled) & ~(corpus.has_unknown_label & log.has(texts))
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
    elif len(fresh):
        is_superseded = _superseded(trained.evidence, texts[usable])
        state = _changed(trained, is_superseded, fresh, log, terms, run)
    else:
        return trained
    if old is not None and old.calibration is not None and state.calibration is None:
        _warn_of_lost_calibration()

    # A first corpus corrects nothing, unless it is so small that the model still follows its rule.
    is_corrective = trained is not None or (old is not None and state.ranker is None)
    settles = (corpus.is_reviewed | is_corrective) & ~corpus.has_unknown_label
    settled = fresh.take(np.flatnonzero(settles[usable]))
    unexplained = corpus.report.without_labels if unlabelled is None else 0
    return replace(
        state,
        corrections=state.corrections.followed_by(_corrections(settled, state.evidence, run)),
        unexplained=state.unexplained + unexplained,
    )


def forget(
    old: TaggerState, ids: Sequence[str], run: TrainingRun
) -> tuple[TaggerState, WordStart | None]:
    """Take out the documents that have these ids, and all others with the same text.

    The pretrained words are returned too, as they may have been trained on those documents.
    """
    evidence, kept = old.evidence, old.evidence.documents
    positions = _positions_of(ids, evidence.log)
    texts = np.setdiff1d(evidence.log.fingerprints[positions], np.zeros(1, np.uint64))
    is_forgotten = np.isin(kept.positions, positions)
    counts = _word_counts_without(evidence, np.flatnonzero(is_forgotten), len(texts))
    is_erased = (counts == 0) & (evidence.terms.word_counts > 0)
    if run.word_start is not None:
        words = set(evidence.terms.words.take(np.flatnonzero(is_erased)).tolist())
        run = replace(run, word_start=run.word_start.without(words))
    if is_forgotten.sum() == evidence.stats.documents:
        return fit_vocabulary(evidence.index, run), run.word_start

    terms = erased(replace(evidence.terms, word_counts=counts), is_erased)
    log = evidence.log.without(positions)
    state = _changed(old, is_forgotten, TrainingSet.empty(), log, terms, run)
    validation = state.validation and state.validation.without(positions)
    corrections = state.corrections.without(texts)
    return replace(state, validation=validation, corrections=corrections), run.word_start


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


def _changed(
    old: TaggerState,
    is_withdrawn: np.ndarray,
    fresh: TrainingSet,
    log: DocumentLog,
    terms: TermIndex,
    run: TrainingRun,
) -> TaggerState:
    """Withdraw some of the kept documents, and add the `fresh` ones."""
    kept, staying = old.evidence.documents, np.flatnonzero(~is_withdrawn)
    stats = old.evidence.stats.changed(kept.take(np.flatnonzero(is_withdrawn)), fresh, len(log))
    if not _needs_refit(old, stats.documents):
        return replace(old, evidence=update(old.evidence, staying, fresh, log, terms, stats, run))
    documents, index = kept.followed_by(staying, fresh), old.evidence.index
    state = fit(documents, log, terms, index, stats, old.former_names, run)
    state = replace(state, corrections=old.corrections, unexplained=old.unexplained)
    if state.ranker is None:  # it follows the same rule as before, so a calibration still holds
        return replace(state, calibration=old.calibration, validation=old.validation)
    return state


def _needs_refit(old: TaggerState, documents: int) -> bool:
    """Tell whether a model that comes to have so many `documents` is to be fitted afresh."""
    evidence = old.evidence
    has_every_text = len(evidence.documents) == evidence.stats.documents
    if evidence.log.withheld or not has_every_text:
        return False
    return old.ranker is None or documents >= REFIT_GROWTH * old.ranker.documents


def _usable(corpus: TokenizedCorpus, unlabelled: str | None) -> np.ndarray:
    """Mark the documents that have text, and a label unless having none is an answer."""
    report, is_usable = corpus.report, corpus.tokens.lengths > 0
    lacking = f"{report.without_text:,} lack text"
    if unlabelled != "negative":
        is_usable &= corpus.labels.lengths > 0
        lacking += f" and {report.without_labels:,} a known label"
        if report.without_labels:
            lacking += ". If no label applies to those, pass unlabelled='negative'."
    if not is_usable.any() or not len(corpus.taxonomy):
        lacking = lacking if not is_usable.any() else "none has a label"
        message = f"Nothing to train on: of {len(corpus):,} documents, {lacking}"
        raise InputError(message, option="unlabelled", values=["negative"])
    if not is_usable.all():
        message = (
            f"Left out {np.count_nonzero(~is_usable):,} of {len(corpus):,} documents: {lacking}"
        )
        warn(message, option="unlabelled", values=["negative"])
    return is_usable


def _numbered(
    corpus: TokenizedCorpus, first_position: int, terms: TermIndex
) -> tuple[TrainingSet, TermIndex]:
    """Take over a corpus's arrays, and return a term index that has its words."""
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


def _word_counts_without(evidence: Evidence, rows: np.ndarray, texts: int) -> np.ndarray:
    """Take so many distinct `texts` out of the words' counts. These `rows` of them are kept."""
    terms, kept = evidence.terms, evidence.documents
    with_text = rows[rows >= kept.first_with_text]
    _, firsts = np.unique(evidence.log.fingerprints[kept.positions[with_text]], return_index=True)
    lost = terms.count_words(gathered((kept.words, with_text[firsts])))
    counts = np.maximum(terms.word_counts - lost, 0)
    if texts == len(firsts):
        return counts

    # The other texts were not kept, so any word may have been in them.
    staying = terms.count_words(gathered((kept.words, np.delete(np.arange(len(kept)), rows))))
    is_too_common_to_erase = counts > MAX_USES_TO_ERASE_UNSEEN
    least = np.minimum(counts, np.maximum(staying, is_too_common_to_erase))
    return np.maximum(counts - (texts - len(firsts)), least)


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


def _positions_of(ids: Sequence[str], log: DocumentLog) -> np.ndarray:
    """Return the positions of the documents with these ids, and of their texts under others."""
    wanted, known = set(ids), set(log.ids)
    unknown = [id for id in ids if id not in known]
    if unknown:
        lacking = " It was loaded without its examples, which have the ids." if log.withheld else ""
        raise InputError(
            f"Nothing was forgotten, as the tagger has no document with {len(unknown):,} of these "
            f"ids: {examples(unknown)}.{lacking}"
        )
    has_id = np.array([id in wanted for id in log.ids], bool)
    has_text = np.isin(log.fingerprints, log.fingerprints[has_id]) & (log.fingerprints != 0)
    return np.flatnonzero(has_id | has_text)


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
