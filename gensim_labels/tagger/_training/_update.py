"""Carry a trained model over to other documents, at a cost that follows the change."""

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import DocumentChange, Evidence, Neighbours
from gensim_labels.tagger._settings import MIN_TO_PRUNE_TERMS
from gensim_labels.tagger._text._terms import TermIndex

REHEARSED_PER_NEW = 3  # old documents beside each new one, so that the rest is not forgotten
MIN_REHEARSED = 1000


def update(
    old: Evidence,
    staying: np.ndarray,
    fresh: TrainingSet,
    log: DocumentLog,
    terms: TermIndex,
    stats: LabelStats,
    run: TrainingRun,
) -> Evidence:
    """Learn from the `fresh` documents, and withdraw the kept ones whose rows are not `staying`."""
    both = old.documents.followed_by(staying, fresh)
    # A new label's first examples may have little but rare words.
    min_uses = 1 if len(both) < MIN_TO_PRUNE_TERMS else 2
    no_labels, brought = Ragged.from_lists([]), fresh.words.values
    terms = terms.with_terms(both.words, no_labels, run.workers, min_uses=min_uses, only=brought)

    # A few new documents must not be lost in the draw.
    newest = min(len(fresh), run.max_documents // 10)
    rows = np.arange(len(both))
    kept = both.sample(rows, run.max_documents, len(old.index), run.rng("keep"), newest)
    stayed = staying[kept[kept < len(staying)]]

    rehearsed = _rehearsed(stayed, len(fresh), run.rng("rehearsal"))
    to_train = old.documents.followed_by(rehearsed, fresh)
    withdrawn = np.delete(np.arange(len(old.documents)), staying)
    lost_labels = old.documents.labels.take(withdrawn)
    change = DocumentChange(
        old=old,
        fresh=fresh,
        stayed=stayed,
        touched_labels=np.union1d(fresh.labels.values, lost_labels.values),
        to_train=to_train,
        tfidf=_tfidf(to_train, rehearsed, old, terms, run),
    )

    lexicon = old.lexicon.resized(len(terms))
    evidence = Evidence(old.settings, old.index, terms, lexicon, stats, both.take(kept), log)
    for source in old.sources.values():
        evidence = evidence.with_source(source.with_documents(evidence, change, run))
    return evidence


def _rehearsed(rows: np.ndarray, fresh: int, rng: np.random.Generator) -> np.ndarray:
    wanted = max(REHEARSED_PER_NEW * fresh, MIN_REHEARSED) if fresh else 0
    return np.sort(rng.choice(rows, min(wanted, len(rows)), replace=False))


def _tfidf(
    to_train: TrainingSet, rehearsed: np.ndarray, old: Evidence, terms: TermIndex, run: TrainingRun
) -> Sparse:
    """Weigh the documents' terms. One that lacks its text has those in the neighbours' index."""
    without_text = to_train.first_with_text
    with_text = to_train.take(np.arange(without_text, len(to_train))).tfidf(terms, run.workers)
    if not without_text:
        return with_text
    indexed = old[Neighbours].indexed_terms(rehearsed[:without_text])
    return Sparse.stacked([indexed, with_text], len(terms))
