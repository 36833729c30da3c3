"""Count how often the labels' names occur in the kept documents, and how often rightly."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.ragged import Ragged, looked_up, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._evidence._protocol import Evidence, shared_by_folds

DOCUMENTS_AT_ONCE = 256  # their matches take about 40 kB each


@dataclass(frozen=True)
class MentionCounts:
    """Numbers of documents, for each phrase or for each label.

    `uses` counts the documents with a match, `judged` those of them that could have had the label,
    and `right` those that have it.
    """

    uses: np.ndarray
    judged: np.ndarray
    right: np.ndarray

    def plus(self, other: "MentionCounts") -> "MentionCounts":
        return MentionCounts(
            self.uses + other.uses, self.judged + other.judged, self.right + other.right
        )

    def minus(self, other: "MentionCounts") -> "MentionCounts":
        # A document that is taken out may match more than when it came, through later terms.
        uses = np.maximum(self.uses - other.uses, 0)
        judged = np.clip(self.judged - other.judged, 0, uses)
        return MentionCounts(uses, judged, np.clip(self.right - other.right, 0, judged))

    def overlaid(
        self, rows: np.ndarray, old: "MentionCounts", old_rows: np.ndarray
    ) -> "MentionCounts":
        """Return these counts, but in the `rows` those that `old` has in its `old_rows`."""
        uses, judged, right = self.uses.copy(), self.judged.copy(), self.right.copy()
        uses[rows] = old.uses[old_rows]
        judged[rows] = old.judged[old_rows]
        right[rows] = old.right[old_rows]
        return MentionCounts(uses, judged, right)


def find_phrases(
    documents: TrainingSet, evidence: Evidence, workers: int, labels: np.ndarray | None = None
) -> Ragged:
    """Return the phrases that each document has, of all labels or of these `labels`."""
    phrases = evidence.lexicon.matcher

    def find(rows: np.ndarray) -> Sparse:
        found = evidence.lexicon.find(
            documents.tokens(evidence.terms, rows), evidence.index
        ).certain()
        if labels is not None:
            found = found.where(np.isin(phrases.labels[found.phrase], labels))
        keys = found.text * len(phrases) + found.phrase
        return Sparse.ones(Ragged.from_keys(keys, len(rows), len(phrases)), len(phrases))

    blocks = row_blocks(len(documents), DOCUMENTS_AT_ONCE)
    found = Sparse.stacked(thread_map(find, blocks, workers), len(phrases))
    return Ragged(found.offsets, found.values)


@shared_by_folds
def kept_phrases(evidence: Evidence, workers: int) -> Ragged:
    return find_phrases(evidence.documents, evidence, workers)


def labels_of(phrases: Ragged, evidence: Evidence) -> Ragged:
    """Return the distinct labels of each document's phrases."""
    return phrases.mapped(evidence.lexicon.matcher.labels, len(evidence.index))


def count_phrases(phrases: Ragged, documents: TrainingSet, evidence: Evidence) -> MentionCounts:
    all_phrases = evidence.lexicon.matcher
    labels = Ragged(phrases.offsets, looked_up(all_phrases.labels, phrases.values))
    return _count(phrases.values, len(all_phrases), labels, documents, evidence)


def count_labels(mentioned: Ragged, documents: TrainingSet, evidence: Evidence) -> MentionCounts:
    return _count(mentioned.values, len(evidence.index), mentioned, documents, evidence)


def _count(
    owners: np.ndarray, size: int, labels: Ragged, documents: TrainingSet, evidence: Evidence
) -> MentionCounts:
    """Count each document's suggested `labels` for their `owners`, of which there are `size`."""
    identity = Sparse.ones(Ragged(np.arange(len(labels) + 1), np.arange(len(labels))), len(labels))
    right_labels = Sparse.ones(documents.labels, len(evidence.index))
    is_right = identity.product_at(right_labels, labels) > 0
    positions = np.repeat(documents.positions, labels.lengths)
    is_judged = is_right | evidence.stats.existed(labels.values, positions)

    def count(counted: np.ndarray) -> np.ndarray:
        return np.bincount(counted, minlength=size).astype(np.int32)

    return MentionCounts(count(owners), count(owners[is_judged]), count(owners[is_right]))


def documents_that_may_name(labels: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Return the kept documents that have the rarest term of one of these labels' phrases."""
    phrases, terms = evidence.lexicon.matcher, evidence.terms
    own = phrases.terms.take(np.flatnonzero(np.isin(phrases.labels, labels)))
    by_rarity = np.lexsort((-terms.idf[own.values], own.row_indices()))
    wanted = np.zeros(len(terms) + 1, bool)  # the last place is for -1, "no term"
    wanted[own.values[by_rarity[own.offsets[:-1]]]] = True
    wanted[-1] = False
    words = np.zeros(len(terms.words), bool)
    words[np.flatnonzero(wanted.take(terms.word_terms)) // terms.word_terms.shape[1]] = True
    return evidence.documents.words.rows_with(words)
