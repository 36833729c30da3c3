"""Decide how a corpus or another taxonomy changes what a Tagger has learned."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.ragged import Ragged, gathered
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.tagger._evidence import DocumentChange, Evidence, TaxonomyChange
from gensim_labels.tagger._evidence._encoder._reading import RawText
from gensim_labels.tagger._state import FormerNames, TaggerState
from gensim_labels.tagger._text._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._text._spellings import warn_of_same_names
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._documents import LabelStats, RawTexts, TrainingSet, text_hashes
from gensim_labels.tagger._training._fit import fit
from gensim_labels.tagger._training._review import ReviewNotes
from gensim_labels.tagger._training._run import TrainingRun
from gensim_labels.taxonomy import LabelIndex, Taxonomy, TaxonomyChanges, compare, row_mapping

REFIT_GROWTH = 1.5  # the ranker is fitted again once the corpus has grown this much
ESTABLISHED = 50  # examples, from which an added label is judged by its count alone
# A change to a large model is local if it is small beside it. Others rebuild all indexes.
LARGE_MODEL = 10_000  # labels or kept documents
MAX_LOCAL_SHARE = 0.002


def without_documents(index: LabelIndex, run: TrainingRun) -> TaggerState:
    terms = TermIndex.empty(run.term_settings)
    warn_of_same_names(index.labels, terms.tokenizer)
    return fit(TrainingSet.empty(), terms, index, run)


def with_corpus(
    old: TaggerState | None,
    taxonomy: Taxonomy,
    corpus: EncodedCorpus,
    raw: RawTexts | None,
    notes: ReviewNotes,
    run: TrainingRun,
) -> TaggerState:
    """Learn from a corpus, whose flat labels may have added to the model's `taxonomy`."""
    index = corpus.taxonomy.index
    usable = _usable_rows(corpus, run.unlabelled)
    if old is None or not old.evidence.stats.documents:
        fresh, terms = TrainingSet.read(corpus, TermIndex.empty(run.term_settings), 0, notes)
        _warn_of_lost_calibration(old)
        if old is None or len(index) > len(taxonomy):
            warn_of_same_names(index.labels, terms.tokenizer)
        raw_text = None if raw is None else lambda row: raw[usable[row]]
        return fit(fresh.take(usable), terms, index, run, raw_text=raw_text)

    if len(index) > len(taxonomy):
        changes = compare(taxonomy, corpus.taxonomy)
        new_rows = row_mapping(taxonomy, corpus.taxonomy, changes)
        old = with_taxonomy(old, index, changes, new_rows, run)
    kept, stats = old.evidence.documents, old.evidence.stats
    fresh, terms = TrainingSet.read(corpus, old.evidence.terms, stats.documents, notes)
    fresh = fresh.take(usable)
    stays = ~_superseded(kept, fresh, terms)
    staying = np.flatnonzero(stays)
    older = len(staying)

    def raw_or_spelled_out(row: int) -> Document:
        if raw is None or row < older:
            return kept.spelled_out(terms, staying[row])
        return raw[usable[row - older]]

    raw_text = None if raw is None else raw_or_spelled_out
    keeps_all = len(kept) == stats.documents
    if old.ranker and not (keeps_all and older + len(fresh) >= REFIT_GROWTH * old.ranker.documents):
        evidence = _with_documents(old.evidence, stays, fresh, terms, run, raw_text)
        return replace(old, evidence=evidence)

    _warn_of_lost_calibration(old)
    corrects = kept.holds(fresh.words, terms.tokenizer) | (fresh.labels.lengths == 0)
    fresh = replace(fresh, is_correction=fresh.is_correction | corrects)
    documents = kept.take(staying).joined(fresh)
    if run.encoder and (known := run.encoder.known_documents):
        run = replace(run, encoder=replace(run.encoder, known_documents=known.among(staying)))
    return fit(
        documents,
        terms,
        index,
        run,
        added=stats.added,
        former_names=old.former_names,
        raw_text=raw_text,
    )


def with_taxonomy(
    old: TaggerState | None,
    index: LabelIndex,
    changes: TaxonomyChanges,
    new_rows: np.ndarray,
    run: TrainingRun,
) -> TaggerState:
    """Move to another taxonomy, where old row `i` is `new_rows[i]`, or -1."""
    if old is None or not old.evidence.stats.documents:
        return replace(without_documents(index, run), calibration=old.calibration if old else None)
    before = old.evidence
    only_adds = changes == TaxonomyChanges(changes.added, (), (), (), {}, ())
    is_local = only_adds and _is_local(len(changes.added), before)
    change = TaxonomyChange(before, changes, new_rows, len(index), is_local)
    former_names = _former_names(old, changes)
    terms, lexicon = _read_labels(index, former_names, change, run.workers)
    named = [index.row[id] for id in (*changes.added, *changes.renamed)]
    _warn_of_new_namesakes(named, index, lexicon, terms)
    documents = before.documents.relabelled(new_rows)

    # A document that had two merged labels counts once.
    doubled = change.summed(before.documents.labels.counts(len(new_rows)))
    doubled -= documents.labels.counts(len(index))
    counts = change.summed(before.stats.counts) - doubled
    added = change.summed(~before.stats.added) == 0
    stats = LabelStats(counts, added, before.stats.documents)

    evidence = Evidence(before.settings, index, terms, lexicon, stats, documents)
    for source in before.sources.values():
        evidence = evidence.with_source(source.with_taxonomy(evidence, change, run))
    return TaggerState(evidence, old.ranker, former_names, old.calibration)


def _is_local(changed: int, old: Evidence) -> bool:
    size = max(len(old.index), len(old.documents))
    return size >= LARGE_MODEL and changed <= MAX_LOCAL_SHARE * size


def _read_labels(
    index: LabelIndex, former_names: FormerNames, change: TaxonomyChange, workers: int
) -> tuple[TermIndex, Lexicon]:
    old, documents = change.old, change.old.documents.words
    if not change.is_local:
        text, terms = LabelWords.read(index.labels, former_names, old.terms)
        terms = terms.with_terms(documents, text.by_label, workers, text.acronyms)
        return terms, Lexicon.build(text, terms, old.settings)
    labels = [index.labels[row] for row in change.inserted.tolist()]
    text, terms = LabelWords.read(labels, former_names, old.terms, index.labels)
    words = text.by_label
    terms = terms.with_terms(
        documents, words, workers, text.acronyms, only=words.values, label_count=len(index)
    )
    added = Lexicon.build(text, terms, old.settings)
    return terms, old.lexicon.joined(added, change.new_rows, change.inserted)


def warn_of_mute_labels(terms: TermIndex, taxonomy: Taxonomy, ids: Sequence[str]) -> None:
    """Warn of new labels that have no words, or only an id that no document has used."""

    def is_mute(id: str) -> bool:
        label = taxonomy[id]
        _, table = terms.tokenizer.tokens([label.text, *label.synonyms, *label.names.values()])
        words = table.tolist()[terms.tokenizer.markers :]
        if label.text == label.id and not label.synonyms and not label.names:
            words = [word for word in words if word.isalpha() and word in terms.words]
        return not words

    if mute := [id for id in ids if is_mute(id)]:
        warn(
            f"No usable text for {len(mute):,} of the new labels: {examples(mute)}. They will "
            "hardly be suggested until they have a name, a description or examples."
        )


def _warn_of_new_namesakes(
    rows: list[int], index: LabelIndex, lexicon: Lexicon, terms: TermIndex
) -> None:
    """Compare the names of these labels only with those that the matcher finds in them."""
    new = [index.labels[row] for row in rows]
    names = sorted({label.name for label in new})
    found = lexicon.phrases.find(terms.read([Document(name) for name in names]))
    others = np.setdiff1d(lexicon.phrases.labels[found.phrase], rows).tolist()
    warn_of_same_names([index.labels[row] for row in others] + new, terms.tokenizer, len(others))


def _with_documents(
    old: Evidence,
    stays: np.ndarray,
    fresh: TrainingSet,
    terms: TermIndex,
    run: TrainingRun,
    raw_text: RawText | None,
) -> Evidence:
    """Learn from `fresh`, beside the kept documents that `stays` marks."""
    size = len(old.index)
    fresh = replace(fresh, is_correction=np.ones(len(fresh), bool))
    documents = old.documents.take(np.flatnonzero(stays)).joined(fresh)
    is_local = _is_local(len(fresh), old) and 10 * len(fresh) <= len(old.documents)
    only = fresh.words.values if is_local else None
    terms = terms.with_terms(documents.words, Ragged.from_lists([]), run.workers, only=only)

    withdrawn = old.documents.labels.take(np.flatnonzero(~stays)).counts(size)
    gained = fresh.labels.counts(size)
    counts = old.stats.counts - withdrawn + gained
    total = old.stats.documents - int((~stays).sum()) + len(fresh)
    stats = LabelStats(counts, old.stats.added & (counts < ESTABLISHED), total)

    # A few corrections must not be lost in the draw.
    newest = min(len(fresh), run.max_documents // 10)
    rows = np.arange(len(documents))
    kept = documents.sample(rows, run.max_documents, size, run.rng("keep"), newest)
    stayed = np.flatnonzero(stays)[kept[kept < len(documents) - len(fresh)]]
    relabelled = np.flatnonzero(gained + withdrawn)
    change = DocumentChange(old, documents, fresh, kept, relabelled, stayed, is_local, raw_text)

    lexicon = old.lexicon.resized(len(terms))
    evidence = Evidence(old.settings, old.index, terms, lexicon, stats, documents.take(kept))
    for source in old.sources.values():
        evidence = evidence.with_source(source.with_documents(evidence, change, run))
    return evidence


def _usable_rows(corpus: EncodedCorpus, unlabelled: str) -> np.ndarray:
    """Give the documents that have text, and a label unless having none is an answer."""
    report, usable = corpus.report, corpus.tokens.lengths > 0
    lacking = f"{report.without_text:,} lack text"
    if unlabelled == "skip":
        usable &= corpus.labels.lengths > 0
        lacking += f" and {report.without_labels:,} a known label"
        if report.without_labels:
            lacking += '. If no label applies to those, pass unlabelled="negative".'
    if not usable.any() or not len(corpus.taxonomy):
        lacking = lacking if not usable.any() else "none has a label"
        raise InputError(f"Nothing to train on: of {len(corpus):,} documents, {lacking}")
    if left_out := len(corpus) - int(usable.sum()):
        warn(f"Left out {left_out:,} of {len(corpus):,} documents: {lacking}")
    return np.flatnonzero(usable)


def _warn_of_lost_calibration(old: TaggerState | None) -> None:
    if old is not None and old.calibration is not None:
        warn(
            "The tagger is being fitted afresh, so its thresholds will again be those of its "
            "training documents. To refit them, use calibrate(corpus)."
        )


def _superseded(kept: TrainingSet, fresh: TrainingSet, terms: TermIndex) -> np.ndarray:
    """Mark the kept documents that new ones correct: for each, the latest with the same words.

    Ids cannot tell, as two files may reuse them.
    """
    # Only a document that has a new one's latest word can be the same.
    marked = np.zeros(len(terms.words), bool)
    marked[np.maximum.reduceat(fresh.words.values, fresh.words.offsets[:-1])] = True
    rows = kept.words.rows_with(marked)
    old = text_hashes(gathered((kept.words, rows)), terms.tokenizer)
    new = text_hashes(fresh.words, terms.tokenizer)
    unspent = Counter(new[np.isin(new, old)].tolist())
    superseded = np.zeros(len(kept), bool)
    for row in np.flatnonzero(np.isin(old, new))[::-1].tolist():
        superseded[rows[row]] = unspent[old.item(row)] > 0
        unspent[old.item(row)] -= 1
    return superseded


def _former_names(old: TaggerState, changes: TaxonomyChanges) -> FormerNames:
    names, index = dict(old.former_names), old.evidence.index
    for id in (*changes.renamed, *changes.merged):
        heir, row = changes.merged.get(id, id), index.row[id]
        if old.evidence.stats.counts[row]:
            names[heir] = sorted({*names.get(heir, ()), *names.get(id, ()), index.labels[row].name})
    for id in (*changes.merged, *changes.retired):
        names.pop(id, None)
    return names
