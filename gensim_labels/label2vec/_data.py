"""Training data that has been read: label sets or weighted pairs for SGD, or their totals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_labels._base.encoding import CorpusReport, EncodedCorpus, encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.seeds import digest
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._pairs import LabelPairs
from gensim_labels.label2vec._weighted_pairs import PairSums, WeightedPairs, read_pairs
from gensim_labels.taxonomy import Taxonomy

CorpusLike = Iterable[Any] | LabelCounts | Taxonomy
PairsLike = Iterable[tuple[Any, Any, float]]

PAIRS_PER_USE = 10  # about so many pairs say as much about a label as one document does


@dataclass(frozen=True)
class Totals:
    """Summed training data: the label counts of documents, and the sums of a caller's pairs."""

    taxonomy: Taxonomy
    report: CorpusReport
    counts: LabelCounts = field(default_factory=LabelCounts)
    pair_sums: PairSums | None = None

    @classmethod
    def of_counts(cls, counts: LabelCounts, resolver: LabelResolver) -> "Totals":
        """Take a caller's counts, whose labels may be names, or unknown to the model."""
        ids = [resolver.id_of(label) for label in counts.labels]
        for label, id, uses in zip(counts.labels, ids, counts.uses.tolist(), strict=True):
            if id is None:
                resolver.note_unknown(label, "A count", uses)
        resolver.warn()
        unknown = Counter(counts.corpus_report.unknown_labels) + resolver.unknown
        report = replace(counts.corpus_report, unknown_labels=dict(unknown.most_common()))
        return cls(resolver.taxonomy_with(filter(None, ids)), report, counts)

    @cached_property
    def rows(self) -> np.ndarray:
        """The taxonomy's row for each of `counts.labels`, or -1."""
        ids = map(LabelResolver(self.taxonomy).id_of, self.counts.labels)
        return np.array([-1 if id is None else self.taxonomy.index.row[id] for id in ids], np.int32)

    @cached_property
    def uses(self) -> np.ndarray:
        """Each label's documents and own pairs, of shape (labels,)."""
        documents = self.by_row(self.counts.uses).astype(np.int64)
        return documents if self.pair_sums is None else documents + self.pair_sums.uses

    @property
    def evidence(self) -> np.ndarray:
        """How much is known of each label, in documents, of shape (labels,)."""
        pairs = 0 if self.pair_sums is None else self.pair_sums.uses
        return self.by_row(self.counts.uses) + pairs / PAIRS_PER_USE

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Sum values of the counted labels into the taxonomy's rows."""
        known = self.rows >= 0
        return np.bincount(self.rows[known], values[known], minlength=len(self.taxonomy))

    def has_pairs(self, hierarchy_weight: float) -> bool:
        if self.pair_sums or self.counts._pairs.nnz:
            return True
        ancestor_pairs = self.taxonomy.index.ancestors.lengths @ self.uses
        return bool(hierarchy_weight > 0 and ancestor_pairs > 0)

    def __add__(self, later: "Totals") -> "Totals":
        """Add totals of the same taxonomy."""
        sums = self.pair_sums or later.pair_sums
        if self.pair_sums and later.pair_sums:
            sums = self.pair_sums + later.pair_sums
        return replace(later, counts=self.counts + later.counts, pair_sums=sums)

    def moved(self, taxonomy: Taxonomy, new_rows: np.ndarray) -> "Totals":
        """Move to another taxonomy, where old row `i` is `new_rows[i]`, or -1 if retired."""
        # Counts may hold names, which the new taxonomy could give to other labels.
        rows = np.where(self.rows < 0, -1, new_rows[self.rows]).tolist()
        ids = [None if row < 0 else taxonomy.index.ids[row] for row in rows]
        counts = self.counts._renamed(ids)
        sums = self.pair_sums and self.pair_sums.moved(new_rows, len(taxonomy))
        return Totals(taxonomy, self.report, counts, sums)

    def digest(self) -> int:
        arrays = self.counts._arrays()
        if self.pair_sums:
            matrix = self.pair_sums.weights
            arrays += matrix.offsets, matrix.columns, matrix.weights
        return digest(self.counts.labels, *arrays)


# Each has a `taxonomy`, a `report`, each label's `uses` and a `digest()`.
TrainingData = EncodedCorpus | WeightedPairs | Totals


def read(
    corpus: CorpusLike | None,
    pairs: PairsLike | None,
    resolver: LabelResolver,
    progress: bool | None,
) -> TrainingData:
    """Read a corpus or pairs in one pass."""
    if (corpus is None) == (pairs is None):
        raise InputError(
            "Pass a corpus (documents, label lists, LabelPairs or LabelCounts) or pairs=, "
            "but not both"
        )
    if corpus is None:
        return read_pairs(pairs, resolver, progress)
    if isinstance(corpus, LabelPairs):
        return read_pairs(corpus, resolver, progress)
    if isinstance(corpus, LabelCounts):
        return Totals.of_counts(corpus, resolver)
    return encode_corpus(corpus, resolver, progress=progress)


def require_pairs(pairs: int, report: CorpusReport) -> None:
    """Raise an error that names the cause if there are no pairs to train on."""
    if pairs:
        return
    if not report.documents:
        raise InputError("The corpus is empty. If it is a generator, it may have been used up.")
    raise InputError(
        "The corpus gives no label pairs: no document has two known labels, or one with an "
        "ancestor while hierarchy_weight is above 0"
    )
