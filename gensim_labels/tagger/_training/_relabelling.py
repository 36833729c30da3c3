"""Carry a model over to another taxonomy, at a cost that follows the change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gensim_labels.corpus import Document
from gensim_labels.errors import examples, warn
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import Evidence, TaxonomyChange
from gensim_labels.tagger._state import FormerNames, TaggerState
from gensim_labels.tagger._text._ambiguity import warn_of_same_names
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._fit import fit_vocabulary
from gensim_labels.taxonomy import LabelIndex, Taxonomy, TaxonomyChanges


def relabel(
    old: TaggerState | None,
    index: LabelIndex,
    changes: TaxonomyChanges,
    new_rows: np.ndarray,
    run: TrainingRun,
) -> TaggerState:
    """Move to another taxonomy, where old row `i` is `new_rows[i]`, or -1."""
    if old is None:
        return fit_vocabulary(index, run)
    change = TaxonomyChange(old.evidence, index, changes, new_rows)
    validation = old.validation and old.validation.relabelled(new_rows, _lost_share(change))
    if not old.has_documents:
        state = fit_vocabulary(index, run, old.evidence.log)
        return replace(state, calibration=old.calibration, validation=validation)

    before = old.evidence
    former_names = _former_names(old, changes)
    terms, lexicon = _read_labels(change, former_names, run.workers)
    _warn_of_new_namesakes(index.rows([*changes.added, *changes.renamed]), index, lexicon, terms)
    documents = before.documents.relabelled(new_rows)
    stats = _stats(change, documents)
    evidence = Evidence(before.settings, index, terms, lexicon, stats, documents, before.log)
    for source in before.sources.values():
        evidence = evidence.with_source(source.with_taxonomy(evidence, change, run))
    return replace(
        old,
        evidence=evidence,
        validation=validation,
        corrections=old.corrections.relabelled(new_rows, len(index)),
        former_names=former_names,
    )


def warn_of_mute_labels(terms: TermIndex, taxonomy: Taxonomy, ids: Sequence[str]) -> None:
    """Warn of new labels that have no words, or only an id that no document has used."""

    def is_mute(id: str) -> bool:
        label = taxonomy[id]
        _, table = terms.tokenizer.tokens([label.text, *label.synonyms, *label.names.values()])
        words = table.tolist()[terms.tokenizer.markers :]
        if label.text == label.id and not label.synonyms and not label.names:
            words = [word for word in words if word.isalpha() and word in terms.words]
        return not words

    mute = [id for id in ids if is_mute(id)]
    if mute:
        warn(
            f"No usable text for {len(mute):,} of the new labels: {examples(mute)}. They will "
            "hardly be suggested until they have a name, a description or examples."
        )


def _read_labels(
    change: TaxonomyChange, former_names: FormerNames, workers: int
) -> tuple[TermIndex, Lexicon]:
    """Read the labels whose text is new, and sort them in among the others."""
    old, all_labels = change.old, change.index.labels
    labels = [all_labels[row] for row in change.reworded.tolist()]
    text, terms = LabelWords.read(labels, former_names, old.terms, all_labels)
    words = text.by_label
    terms = terms.with_terms(
        old.documents.words,
        words,
        workers,
        text.acronyms,
        only=words.values,
        label_count=change.size,
    )
    fresh = Lexicon.build(text, terms, old.settings, old.lexicon)
    return terms, old.lexicon.joined(fresh, change.unchanged_rows, change.reworded)


def _stats(change: TaxonomyChange, documents: TrainingSet) -> LabelStats:
    """Return the labels' statistics. `documents` are the kept ones, in the new taxonomy."""
    old = change.old
    # A document that had two merged labels counts once.
    doubled = change.summed(old.documents.labels.counts(len(old.index)))
    doubled -= documents.labels.counts(change.size)
    since = np.full(change.size, len(old.log), np.int64)
    live = change.new_rows >= 0
    np.minimum.at(since, change.new_rows[live], old.stats.since[live])
    return LabelStats(
        counts=change.summed(old.stats.counts) - doubled,
        since=since,
        added=change.summed(~old.stats.added) == 0,
        documents=old.stats.documents,
    )


def _lost_share(change: TaxonomyChange) -> float:
    """Return the retired and merged labels' share of all uses, or without any use of all labels."""
    counts = change.old.stats.counts
    weights = counts if counts.any() else np.ones_like(counts)
    return float(weights[change.gone].sum() / weights.sum())


def _former_names(old: TaggerState, changes: TaxonomyChanges) -> FormerNames:
    names, index = dict(old.former_names), old.evidence.index
    for id in (*changes.renamed, *changes.merged):
        heir, row = changes.merged.get(id, id), index.row[id]
        if old.evidence.stats.counts[row]:
            names[heir] = sorted({*names.get(heir, ()), *names.get(id, ()), index.labels[row].name})
    for id in (*changes.merged, *changes.retired):
        names.pop(id, None)
    return names


def _warn_of_new_namesakes(
    rows: np.ndarray, index: LabelIndex, lexicon: Lexicon, terms: TermIndex
) -> None:
    """Compare the names of these labels only with those that the matcher finds in them."""
    new = [index.labels[row] for row in rows.tolist()]
    names = sorted({label.name for label in new})
    found = lexicon.find(terms.read([Document(name) for name in names]), index)
    others = np.setdiff1d(lexicon.matcher.labels[found.phrase], rows).tolist()
    warn_of_same_names([index.labels[row] for row in others] + new, terms.tokenizer, len(others))
