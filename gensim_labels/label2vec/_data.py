"""A corpus that has been read, in the form that a solver takes."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._base.encoding import CorpusReport, EncodedCorpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.taxonomy import Taxonomy

START_SETS = 200_000  # SGD's spectral start looks at no more, so that its memory stays bounded


@dataclass(frozen=True)
class ResolvedCounts:
    """Counts whose labels have been looked up, as an `EncodedCorpus` is for documents."""

    counts: LabelCounts
    taxonomy: Taxonomy  # with the labels that an open vocabulary gained
    rows: np.ndarray  # the taxonomy's row for each of `counts.labels`, or -1
    report: CorpusReport

    @classmethod
    def of(cls, counts: LabelCounts, resolver: LabelResolver) -> "ResolvedCounts":
        ids = [resolver.id_of(label) for label in counts.labels]
        for label, id, uses in zip(counts.labels, ids, counts.uses.tolist(), strict=True):
            if id is None:
                resolver.note_unknown(label, "A count", uses)
        taxonomy = resolver.taxonomy_with(filter(None, ids))
        rows = np.array([-1 if id is None else taxonomy.index.row[id] for id in ids], np.int32)
        unknown = Counter(counts.corpus_report.unknown_labels) + resolver.unknown
        report = replace(counts.corpus_report, unknown_labels=dict(unknown.most_common()))
        return cls(counts, taxonomy, rows, report)

    @cached_property
    def uses(self) -> np.ndarray:
        return self.by_row(self.counts.uses).astype(np.int64)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Sum values of the counted labels into the taxonomy's rows."""
        known = self.rows >= 0
        return np.bincount(self.rows[known], values[known], minlength=len(self.taxonomy))


TrainingData = EncodedCorpus | ResolvedCounts


def uses_of(data: TrainingData) -> np.ndarray:
    """Give each label's documents, of shape (labels,)."""
    if isinstance(data, ResolvedCounts):
        return data.uses
    return data.labels.counts(len(data.taxonomy))


def sample_counts(
    data: TrainingData, rng: np.random.Generator, workers: int, progress: bool | None
) -> ResolvedCounts:
    """Give the counts of at most `START_SETS` documents, unless all are counted already."""
    if isinstance(data, ResolvedCounts):
        return data
    if len(data) > START_SETS:
        drawn = rng.choice(len(data), START_SETS, replace=False)
        data = replace(data, labels=data.labels.take(np.sort(drawn)))
    counts = LabelCounts._of(data, workers, progress)
    return ResolvedCounts.of(counts, LabelResolver(data.taxonomy))


def require_pairs(pairs: int, report: CorpusReport) -> None:
    if not report.documents:
        raise InputError("The corpus is empty. If it is a generator, it may have been used up.")
    if not pairs:
        raise InputError(
            "The corpus gives no label pairs: no document has two known labels, or one with an "
            "ancestor while hierarchy_weight is above 0"
        )
