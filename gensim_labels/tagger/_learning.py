"""Decide how a corpus or a new taxonomy changes what Tagger has learned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.tagger import _fitting, _updating
from gensim_labels.tagger._examples import Examples
from gensim_labels.tagger._job import Job
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._ranker import Ranker
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges, compare, row_mapping
from gensim_labels.text import tokenize

REFIT_GROWTH = 1.5  # the ranker is fitted again once the corpus has grown this much

FormerNames = dict[str, list[str]]


@dataclass
class Learned:
    """All that a Tagger has learned. The functions here give a new one and leave the old alone,
    so a failure or Ctrl-C cannot leave a model half changed."""

    knowledge: Knowledge
    ranker: Ranker | None
    former_names: FormerNames


def from_text_alone(taxonomy: Taxonomy, job: Job) -> Learned:
    nothing_added = np.zeros(len(taxonomy), bool)
    return _fit(Examples.empty(), Vocabulary.empty(job.language), taxonomy, nothing_added, {}, job)


def from_corpus(old: Learned | None, before: Taxonomy, corpus: EncodedCorpus, job: Job) -> Learned:
    """Learn from a corpus, whose flat labels may have added to the taxonomy `before`."""
    taxonomy = corpus.taxonomy
    if old is None or not old.knowledge.usage.documents:
        fresh, vocabulary = _usable(corpus, Vocabulary.empty(job.language), 0)
        return _fit(fresh, vocabulary, taxonomy, np.zeros(len(taxonomy), bool), {}, job)
    if len(taxonomy) > len(before):
        changes = compare(before, taxonomy)
        old = moved(old, before, taxonomy, changes, row_mapping(before, taxonomy, changes), job)
    known = old.knowledge
    fresh, vocabulary = _usable(corpus, known.vocabulary, known.usage.documents)
    stays = ~_updating.superseded(known.examples, fresh)
    calibrated_on = old.ranker.documents if old.ranker else 0
    keeps_all = len(known.examples) == known.usage.documents
    grown = stays.sum() + len(fresh) >= REFIT_GROWTH * calibrated_on
    if old.ranker is None or (keeps_all and grown):
        together = known.examples.take(np.flatnonzero(stays)).joined(fresh)
        return _fit(together, vocabulary, taxonomy, known.usage.added, old.former_names, job)
    knowledge = _updating.with_documents(known, stays, fresh, vocabulary, taxonomy.index, job)
    return replace(old, knowledge=knowledge)


def moved(
    old: Learned | None,
    before: Taxonomy,
    taxonomy: Taxonomy,
    changes: TaxonomyChanges,
    to: np.ndarray,
    job: Job,
) -> Learned:
    """Move to another taxonomy, where old row `i` is `to[i]`, or -1."""
    if old is None or not old.knowledge.usage.documents:
        return from_text_alone(taxonomy, job)
    known, index = old.knowledge, taxonomy.index
    former_names = _former_names(old, before, changes)
    text, vocabulary = LabelWords.read(index.labels, former_names, known.vocabulary)
    vocabulary = vocabulary.with_terms(known.examples.words, text.whole, job.workers)
    lexicon = Lexicon.build(text, vocabulary)
    knowledge = _updating.with_taxonomy(known, vocabulary, lexicon, index, to, job)
    return Learned(knowledge, old.ranker, former_names)


def warn_of_mute_labels(old: Learned | None, taxonomy: Taxonomy, ids: Sequence[str]) -> None:
    """Warn of new labels that have no words, or only an id that no document has used."""
    familiar = old.knowledge.vocabulary.word_numbers if old else {}

    def is_mute(id: str) -> bool:
        label = taxonomy[id]
        words = tokenize(" ".join([label.text, *label.synonyms]))
        if label.text == label.id and not label.synonyms:
            words = [word for word in words if word in familiar and word.isalpha()]
        return not words

    if mute := [id for id in ids if is_mute(id)]:
        warn(
            f"No usable text for {len(mute):,} of the new labels: {examples(mute)}. They will "
            "hardly be suggested until they have a name, a description or examples."
        )


def _usable(
    corpus: EncodedCorpus, vocabulary: Vocabulary, first_position: int
) -> tuple[Examples, Vocabulary]:
    fresh, vocabulary = Examples.read(corpus, vocabulary, first_position)
    report = corpus.report
    lacking = f"{report.without_text:,} lack text and {report.without_labels:,} a known label"
    if not len(fresh):
        raise InputError(f"Nothing to train on: of {len(corpus):,} documents, {lacking}")
    if left_out := len(corpus) - len(fresh):
        warn(f"Left out {left_out:,} of {len(corpus):,} documents: {lacking}")
    return fresh, vocabulary


def _fit(
    documents: Examples,
    vocabulary: Vocabulary,
    taxonomy: Taxonomy,
    added: np.ndarray,
    former_names: FormerNames,
    job: Job,
) -> Learned:
    index = taxonomy.index
    text, vocabulary = LabelWords.read(index.labels, former_names, vocabulary)
    vocabulary = vocabulary.without_terms().with_terms(documents.words, text.whole, job.workers)
    lexicon = Lexicon.build(text, vocabulary)
    knowledge, ranker = _fitting.fit(documents, vocabulary, lexicon, index, added, job)
    if ranker is None and len(documents):
        warn(
            f"The scores are uncalibrated: that takes {_fitting.FEWEST_TO_CALIBRATE} distinct "
            "documents"
        )
    return Learned(knowledge, ranker, former_names)


def _former_names(old: Learned, before: Taxonomy, changes: TaxonomyChanges) -> FormerNames:
    """Keep the old names of labels with examples, since documents go on using them."""
    names, counts = dict(old.former_names), old.knowledge.usage.counts
    for id in (*changes.renamed, *changes.merged):
        heir = changes.merged.get(id, id)
        if counts[before.index.row[id]]:
            names[heir] = sorted({*names.get(heir, ()), *names.get(id, ()), before[id].name})
    for id in (*changes.merged, *changes.retired):
        names.pop(id, None)
    return names
