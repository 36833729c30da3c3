"""Count how often the labels' names occur in the kept documents, and how often rightly."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._evidence._protocol import Evidence
from gensim_labels.tagger._training._documents import TrainingSet


@dataclass(frozen=True)
class MentionCounts:
    """Documents with a match, and with a right one: (2, phrases) and (2, labels)."""

    phrases: np.ndarray
    labels: np.ndarray

    def plus(self, other: "MentionCounts", sign: int = 1) -> "MentionCounts":
        # A document that is taken out may match more than when it came, through later terms.
        phrases = np.maximum(self.phrases + sign * other.phrases, 0)
        labels = np.maximum(self.labels + sign * other.labels, 0)
        return MentionCounts(np.minimum(phrases, phrases[0]), np.minimum(labels, labels[0]))


def find_mentions(
    documents: TrainingSet, evidence: Evidence, workers: int, labels: np.ndarray | None = None
) -> tuple[Ragged, MentionCounts]:
    """Give the labels that each document names, of all or of these `labels`, and their counts."""
    size, phrases, gold = len(evidence.index), evidence.lexicon.phrases, documents.labels

    def find(rows: np.ndarray) -> Sparse:
        found = phrases.find(documents.tokens(evidence.terms, rows)).certain()
        if labels is not None:
            found = found.where(np.isin(phrases.labels[found.phrase], labels))
        keys = found.text * len(phrases) + found.phrase
        return Sparse.ones(Ragged.from_keys(keys, len(rows), len(phrases)), len(phrases))

    def count(owners: Ragged, suggested: Ragged, width: int) -> np.ndarray:
        right = np.bincount(owners.values, _is_right(suggested, gold, size), width)
        return np.stack([owners.counts(width), right])

    found = Sparse.stacked(thread_map(find, row_blocks(len(documents)), workers), len(phrases))
    suggested = Ragged(found.offsets, phrases.labels[found.values])
    mentioned = Ragged.from_keys(suggested.keys(size), len(gold), size)
    by_phrase = count(found, suggested, len(phrases))
    return mentioned, MentionCounts(by_phrase, count(mentioned, mentioned, size))


def documents_that_may_name(labels: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Give the kept documents that have the rarest term of one of these labels' phrases."""
    phrases, terms = evidence.lexicon.phrases, evidence.terms
    own = phrases.terms.take(np.flatnonzero(np.isin(phrases.labels, labels)))
    wanted = np.zeros(len(terms) + 1, bool)  # the last place is for -1, "no term"
    for row in range(len(own)):
        wanted[own[row][terms.idf[own[row]].argmax()]] = True
    wanted[-1] = False
    words = np.zeros(len(terms.words), bool)
    words[np.flatnonzero(wanted.take(terms.word_terms)) // terms.word_terms.shape[1]] = True
    return evidence.documents.words.rows_with(words)


def _is_right(suggested: Ragged, gold: Ragged, size: int) -> np.ndarray:
    """Give 1 for each suggested label that its document has, and else 0."""
    identity = Ragged(np.arange(len(gold) + 1), np.arange(len(gold)))
    return Sparse.ones(identity, len(gold)).product_at(Sparse.ones(gold, size), suggested)
