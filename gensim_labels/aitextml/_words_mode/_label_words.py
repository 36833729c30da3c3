"""The labels' text as TF-IDF weights, and its overlap with documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import tfidf
from gensim_labels.aitextml._tokenizer import TextReader
from gensim_labels.aitextml._vocabulary import Vocabulary
from gensim_labels.aitextml._words_mode._label_names import LabelNames
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.taxonomy import Label, LabelIndex


def label_tfidf(
    vocabulary: Vocabulary,
    reader: TextReader,
    labels: Sequence[Label],
    field_weights: Sequence[float],
) -> tuple[Sparse, list[str]]:
    """Return each label's weights (labels, words + unknown) of length 1, and the unknown words."""
    fields = ((label.name, "\n".join(label.synonyms), label.description) for label in labels)
    texts, unknown = vocabulary.encode_open(reader.text(text) for three in fields for text in three)
    weights = tfidf(texts, vocabulary.idf_with_unknown(len(unknown))).to_scipy()
    # Each label has three rows in turn.
    name, synonyms, description = (weights[n::3] * weight for n, weight in enumerate(field_weights))
    return Sparse.from_scipy(unit_sparse(name + synonyms + description)), unknown


@dataclass(frozen=True)
class LabelWords:
    """The weights of every label's words.

    Attributes
    ----------
    methods : ndarray of str, shape (labels,)
        The fields that were read of each label, as in the `new_labels` option.
    weights : Sparse (labels, words + unknown)
    names : LabelNames
        The names and synonyms, with the same columns.
    unknown : dict
        The column of each word that the vocabulary lacks.
    """

    vocabulary: Vocabulary
    index: LabelIndex
    methods: np.ndarray
    weights: Sparse
    names: LabelNames
    unknown: dict[str, int]

    @cached_property
    def _by_word(self) -> sp.csr_array:
        return self.weights.transpose().to_scipy()

    def overlaps(self, texts: Sparse, unknown: list[str]) -> np.ndarray:
        """Return the cosines (texts, labels) with TF-IDF weights (texts, words + unknown)."""
        return (self._in_own_columns(texts, unknown).to_scipy() @ self._by_word).toarray()

    def named(self, texts: Sparse, unknown: list[str]) -> np.ndarray:
        """Mark the labels of which each text has a whole name or synonym: (texts, labels)."""
        return self.names.found_in(self._in_own_columns(texts, unknown), len(self.weights))

    def _in_own_columns(self, texts: Sparse, unknown: list[str]) -> Sparse:
        columns = _columns(len(self.vocabulary), [self.unknown.get(word, -1) for word in unknown])
        return texts.renumbered(columns, self.weights.width)


class LabelWordsCache:
    """Keeps the last `LabelWords`, so that a new label costs only the reading of its own text.

    A model's snapshots share it. Each checks that the value is its own, and replaces it whole.
    """

    def __init__(self) -> None:
        self._last: LabelWords | None = None

    def get(
        self,
        vocabulary: Vocabulary,
        index: LabelIndex,
        methods: np.ndarray,
        reader: TextReader,
        scoring: WordScoring,
    ) -> LabelWords:
        """Return the weights of the labels in `index`, each read by its entry in `methods`."""
        last = self._last
        if last is None or last.vocabulary is not vocabulary:
            no_weights = Sparse.empty(0, len(vocabulary))
            last = LabelWords(vocabulary, index, methods[:0], no_weights, LabelNames.empty(), {})
        elif last.index is index and np.array_equal(last.methods, methods):
            return last
        self._last = updated = _updated(last, index, methods, reader, scoring)
        return updated


def _updated(
    old: LabelWords,
    index: LabelIndex,
    methods: np.ndarray,
    reader: TextReader,
    scoring: WordScoring,
) -> LabelWords:
    """Read the labels that `old` lacks or had otherwise, and copy the rows of the others."""
    labels = list(index.labels)
    vocabulary, unknown = old.vocabulary, dict(old.unknown)

    def in_shared_columns(weights: Sparse, own_unknown: list[str]) -> Sparse:
        """Give each new unknown word the next free column."""
        words = len(vocabulary)
        found = [unknown.setdefault(word, words + len(unknown)) for word in own_unknown]
        return weights.renumbered(_columns(words, found), words + len(unknown))

    sources = _unchanged_rows(old, labels, methods)  # each label's row in the stacked weights
    is_copied = sources >= 0
    new_rows = np.full(len(old.weights), -1)
    new_rows[sources[is_copied]] = np.flatnonzero(is_copied)
    weight_parts = [old.weights]
    name_parts = [LabelNames.of(old.names.words, new_rows[old.names.labels])]

    for method in np.unique(methods[~is_copied]):
        rows = np.flatnonzero(~is_copied & (methods == method))
        chosen = [labels[row] for row in rows]
        field_weights = scoring.field_weights(method)
        weights = in_shared_columns(*label_tfidf(vocabulary, reader, chosen, field_weights))
        sources[rows] = sum(map(len, weight_parts)) + np.arange(len(rows))
        weight_parts.append(weights.where(weights.weights >= scoring.min_overlap_weight))

        spellings = [(x.name, *x.synonyms) if method == "infer" else (x.name,) for x in chosen]
        texts, others = vocabulary.encode_open(map(reader.text, chain.from_iterable(spellings)))
        name_words = tfidf(texts, vocabulary.idf_with_unknown(len(others)))
        name_labels = np.repeat(rows, list(map(len, spellings)))
        name_parts.append(LabelNames.of(in_shared_columns(name_words, others), name_labels))

    width = len(vocabulary) + len(unknown)
    weights = Sparse.stacked(weight_parts, width).take(sources)
    names = LabelNames.stacked(name_parts, width)
    return LabelWords(vocabulary, index, methods, weights, names, unknown)


def _unchanged_rows(old: LabelWords, labels: list[Label], methods: np.ndarray) -> np.ndarray:
    """Return each label's row in `old`, or -1 if the label or the fields to read have changed."""
    was_read = zip(old.index.labels, old.methods.tolist(), strict=False)  # none, at first
    old_rows = {(label.id, method): (label, row) for row, (label, method) in enumerate(was_read)}
    rows = np.full(len(labels), -1)
    for row, (label, method) in enumerate(zip(labels, methods.tolist(), strict=True)):
        old_label, old_row = old_rows.get((label.id, method), (None, -1))
        if old_label == label:
            rows[row] = old_row
    return rows


def _columns(words: int, of_unknown: list[int]) -> np.ndarray:
    """Return a table for `Sparse.renumbered` that moves the unknown words' columns alone."""
    return np.concatenate([np.arange(words), of_unknown]).astype(np.int32)
