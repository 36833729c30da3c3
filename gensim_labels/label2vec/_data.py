"""Training data that has been read: label sets or weighted pairs for SGD, or their totals."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_labels._base.encoding import CorpusReport, EncodedCorpus, encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._pairs import LabelPairs
from gensim_labels.label2vec._weighted_pairs import PairSums, WeightedPairs, read_pairs
from gensim_labels.taxonomy import Taxonomy

Corpus = Iterable[Any] | LabelCounts

# SGD's start and smoothing look at no more than these, so that their memory stays bounded.
SAMPLED_SETS = 200_000
SAMPLED_PAIRS = 40_000_000
PAIRS_PER_USE = 10  # about so many pairs say as much about a label as one document does


@dataclass(frozen=True)
class LabelSets:
    corpus: EncodedCorpus

    @property
    def taxonomy(self) -> Taxonomy:
        return self.corpus.taxonomy

    @property
    def report(self) -> CorpusReport:
        return self.corpus.report

    @cached_property
    def uses(self) -> np.ndarray:
        return self.corpus.labels.counts(len(self.taxonomy))

    def digest(self) -> str:
        return self.corpus.digest()


@dataclass(frozen=True)
class Totals:
    """All that Eq. 1 needs: the counts of documents, and the sums of a caller's own pairs."""

    taxonomy: Taxonomy
    report: CorpusReport
    counts: LabelCounts = field(default_factory=LabelCounts)
    pair_sums: PairSums | None = None

    @classmethod
    def of_counts(cls, counts: LabelCounts, resolver: LabelResolver) -> "Totals":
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
        with_ancestors = hierarchy_weight * (self.taxonomy.index.ancestors.lengths @ self.uses)
        return bool(self.pair_sums or self.counts._pairs.nnz or with_ancestors)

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
        counts = self.counts._renamed(
            [None if row < 0 else taxonomy.index.ids[row] for row in rows]
        )
        sums = self.pair_sums and self.pair_sums.moved(new_rows, len(taxonomy))
        return Totals(taxonomy, self.report, counts, sums)

    def digest(self) -> str:
        digest = hashlib.sha256(self.counts._digest().encode())
        if self.pair_sums:
            matrix = self.pair_sums.weights
            for values in (matrix.offsets, matrix.columns, matrix.weights):
                digest.update(values.data)
        return digest.hexdigest()


TrainingData = LabelSets | WeightedPairs | Totals


def read(
    corpus: Corpus | None,
    pairs: Iterable[Any] | None,
    resolver: LabelResolver,
    *,
    summed: bool,
    workers: int,
    progress: bool | None,
) -> TrainingData:
    """Read a corpus or pairs in one pass: into `Totals` if `summed`, or else for SGD."""
    if (corpus is None) == (pairs is None):
        raise InputError(
            "Pass a corpus (documents, label lists, LabelPairs or LabelCounts) or pairs=, "
            "but not both"
        )
    if corpus is None or isinstance(corpus, LabelPairs):
        given = read_pairs(pairs if corpus is None else corpus, resolver, progress)
        return Totals(given.taxonomy, given.report, pair_sums=given.sums()) if summed else given
    if not summed:
        if isinstance(corpus, LabelCounts):
            raise InputError('LabelCounts need solver="counts"; the SGD solver walks the documents')
        return LabelSets(encode_corpus(corpus, resolver, progress=progress))
    if not isinstance(corpus, LabelCounts):
        corpus = LabelCounts(
            corpus,
            taxonomy=None if resolver.open_vocabulary else resolver.taxonomy,
            unknown_labels=resolver.unknown_labels,
            workers=workers,
            progress=progress,
        )
    return Totals.of_counts(corpus, resolver)


def sampled_totals(
    data: TrainingData, rng: np.random.Generator, workers: int, progress: bool | None
) -> Totals:
    """Sum the data up, or a random sample if it is large."""
    if isinstance(data, Totals):
        return data
    if isinstance(data, WeightedPairs):
        sums = data.sums(SAMPLED_PAIRS / len(data), rng)
        return Totals(data.taxonomy, data.report, pair_sums=sums)
    corpus = data.corpus
    if len(corpus) > SAMPLED_SETS:
        drawn = rng.choice(len(corpus), SAMPLED_SETS, replace=False)
        corpus = replace(corpus, labels=corpus.labels.take(np.sort(drawn)))
    return Totals(data.taxonomy, data.report, LabelCounts._of(corpus, workers, progress))


def require_pairs(pairs: int, report: CorpusReport) -> None:
    if not report.documents:
        raise InputError("The corpus is empty. If it is a generator, it may have been used up.")
    if not pairs:
        raise InputError(
            "The corpus gives no label pairs: no document has two known labels, or one with an "
            "ancestor while hierarchy_weight is above 0"
        )
