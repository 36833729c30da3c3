"""Eq. 1's summed pair weights, from counts and a hierarchy."""

from collections import Counter

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import CorpusReport
from gensim_labels._base.resolving import LabelResolver
from gensim_labels.label2vec._counts import UNIT, LabelCounts, square
from gensim_labels.taxonomy import Taxonomy


class MatchedCounts:
    """Counts whose labels have been looked up, as an `EncodedCorpus` is for documents.

    Attributes
    ----------
    taxonomy : Taxonomy
        The one given, with the labels that an open vocabulary gained.
    rows : ndarray
        The taxonomy's row for each of `counts.labels`, or -1.
    """

    def __init__(
        self, counts: LabelCounts, taxonomy: Taxonomy, open_vocabulary: bool, unknown_labels: str
    ) -> None:
        self._resolver = LabelResolver(taxonomy, unknown_labels, open_vocabulary=open_vocabulary)
        ids = [self._resolver.id_of(label) for label in counts.labels]
        for label, id, uses in zip(counts.labels, ids, counts.uses.tolist(), strict=True):
            if id is None:
                self._resolver.note_unknown(label, "A count", uses)
        self.counts, self.unknown = counts, self._resolver.unknown
        self.taxonomy = self._resolver.taxonomy_with(filter(None, ids))
        row = self.taxonomy.index.row
        self.rows = np.array([-1 if id is None else row[id] for id in ids], dtype=np.int32)

    @property
    def report(self) -> CorpusReport:
        counted = self.counts.corpus_report
        unknown = Counter(counted.unknown_labels) + Counter(self.unknown)
        return CorpusReport(
            counted.documents, counted.without_labels, 0, dict(unknown.most_common())
        )

    def warn(self) -> None:
        self._resolver.warn()

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Sum values of the counted labels into the taxonomy's rows."""
        known = self.rows >= 0
        return np.bincount(self.rows[known], values[known], minlength=len(self.taxonomy))


class PairWeights:
    """The label × target matrix of Eq. 1, given out a few rows at a time to spare memory."""

    def __init__(self, matched: MatchedCounts, hierarchy_weight: float) -> None:
        index, pairs = matched.taxonomy.index, matched.counts._pairs
        lower = square(_as_weights(pairs.data), pairs.indices, pairs.indptr).T.tocsr()
        self._halves = pairs, lower
        known = np.flatnonzero(matched.rows >= 0).astype(np.int32)
        entries = np.ones(len(known), np.float32), (matched.rows[known], known)
        self._spellings = sp.csr_array(entries, shape=(len(index), len(matched.rows)))
        self._columns = matched.rows
        shares = matched.by_row(matched.counts._shares / UNIT) * hierarchy_weight
        each = (shares / np.maximum(index.ancestors.lengths, 1)).astype(np.float32)
        self._ancestors = sp.csr_array(sp.diags_array(each) @ index.ancestors.to_csr(len(index)))
        partners = np.diff(pairs.indptr) + np.diff(lower.indptr)
        # The targets of each row. Spellings of one label, and ancestors that co-occur, count twice.
        self.sizes = matched.by_row(partners) + np.diff(self._ancestors.indptr)

    def columns(self, rows: np.ndarray, places: np.ndarray) -> sp.csc_array:
        """Give some rows, with target `t` in the column `places[t]`."""
        spellings = self._spellings[rows]
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(spellings.indptr))
        above = self._ancestors[rows].tocoo()
        parts = [(above.data, above.row, above.col)]
        for half in self._halves:
            part = half[spellings.indices].tocoo()
            parts.append((_as_weights(part.data), owners[part.row], self._columns[part.col]))
        weights, labels, targets = map(np.concatenate, zip(*parts, strict=True))
        kept = (targets >= 0) & (targets != rows[labels]) & (weights > 0)
        entries = weights[kept], (labels[kept], places[targets[kept]])
        return sp.csc_array(entries, shape=(len(rows), len(places)))


def _as_weights(values: np.ndarray) -> np.ndarray:
    return values if values.dtype == np.float32 else np.divide(values, UNIT, dtype=np.float32)
