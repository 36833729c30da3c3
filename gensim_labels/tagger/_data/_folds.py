"""Choose the documents and labels that are held out of a fit, so that the ranker meets new ones."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._base.copies import copy_groups
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._settings import MIN_TO_CALIBRATE, MIN_TO_HOLD_OUT_A_PART
from gensim_labels.tagger._text._terms import TermIndex

# This share is held out where it exceeds MIN_TO_HOLD_OUT_A_PART, up to twice that number.
LARGE_CORPUS_SHARE = 1 / 15
HIDDEN_SHARE = 0.1


@dataclass(frozen=True)
class Fold:
    """The `rows` of a corpus to train on, those of them that are `kept`, and those `held_out`.

    `labels` has a row for every document of the corpus. It and `stats` lack the hidden labels.
    """

    rows: np.ndarray
    kept: np.ndarray
    held_out: np.ndarray
    labels: Ragged
    stats: LabelStats


def is_small(documents: int) -> bool:
    """Tell a corpus of which every document is held out in some fold."""
    return documents < MIN_TO_HOLD_OUT_A_PART


def draw_folds(
    documents: TrainingSet, log: DocumentLog, terms: TermIndex, stats: LabelStats, run: TrainingRun
) -> list[Fold]:
    """Return the folds that hold something out, and last one that has the whole corpus."""

    def fold(rows: np.ndarray, held_out: np.ndarray, labels: Ragged, stats: LabelStats) -> Fold:
        rng = run.rng("keep", len(folds))
        labelled = replace(documents, labels=labels)
        kept = labelled.sample(rows, run.max_documents, len(stats.counts), rng)
        return Fold(rows, kept, held_out, labels, stats)

    folds: list[Fold] = []
    one_each, group_of = _groups(documents, log, terms, run.rng("version"))
    size, turns = _size_and_turns(len(one_each))
    rng = run.rng("hold out")
    shuffled = rng.permutation(len(one_each))
    for turn in range(turns):
        chosen = shuffled[turn * size : (turn + 1) * size]
        is_held_out = np.isin(group_of, chosen)
        rows = np.flatnonzero(~is_held_out)
        unseen = stats.added | _hidden_labels(stats, rng)
        lost = documents.labels.take(np.flatnonzero(is_held_out)).counts(len(unseen))
        counts = (stats.counts - lost) * ~unseen
        labels = documents.labels.where(~unseen[documents.labels.values])
        fold_stats = LabelStats(counts, stats.since, unseen, len(rows))
        folds.append(fold(rows, one_each[chosen], labels, fold_stats))
    return [*folds, fold(np.arange(len(documents)), np.arange(0), documents.labels, stats)]


def _groups(
    documents: TrainingSet, log: DocumentLog, terms: TermIndex, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return one document of each group of copies, and each document's group.

    Copies stay on one side of a split. Otherwise the ranker would learn to trust a perfect
    neighbour, and thresholds would promise too much.
    """
    ids = [log.ids[position] for position in documents.positions.tolist()]
    hashes, markers = terms.words.hashes(), terms.tokenizer.markers
    groups = copy_groups(ids, documents.words, documents.title_lengths, hashes, markers)
    if len(np.unique(groups)) < MIN_TO_CALIBRATE:  # all are near copies, or share a few ids
        groups = log.fingerprints[documents.positions]
    # Any version may stand for its group. The first may be a title, and the next the whole text.
    order = rng.permutation(len(groups))
    _, places = np.unique(groups[order], return_index=True)
    return order[places], np.unique(groups, return_inverse=True)[1]


def _size_and_turns(groups: int) -> tuple[int, int]:
    """Return the number of groups that each fold holds out, and the number of folds.

    A fold holds out a fifth of a small corpus, and at most an eighth of another. Up to three of
    those folds are drawn, to come near 3,000 groups in all.
    """
    if groups < MIN_TO_CALIBRATE:
        return 0, 0
    wanted = MIN_TO_HOLD_OUT_A_PART
    parts, most_turns = (5, 5) if is_small(groups) else (8, 3)
    size = min(wanted, groups // parts)
    turns = min(round(wanted / size), most_turns)
    share = int(LARGE_CORPUS_SHARE * groups)
    if share > wanted:
        size = min(share, 2 * wanted)
    return size, turns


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
