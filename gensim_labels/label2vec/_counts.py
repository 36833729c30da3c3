"""Count how often labels occur together: the sufficient statistics of Label2Vec's loss."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import CorpusReport, EncodedCorpus, encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._ext.label2vec_kernels import count_rows
from gensim_labels._storage.saveable import Saveable
from gensim_labels._utils.progress import progress_bar, progress_option
from gensim_labels._utils.ragged import Ragged, blocks, offsets_of
from gensim_labels._utils.seeds import generator
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.errors import InputError
from gensim_labels.label2vec._linalg import row_map
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

logger = logging.getLogger(__name__)

# Weights are whole multiples of 1 / UNIT, so a sum never depends on how a corpus was split. This
# is the least common multiple of 1 to 26, which makes them exact for sets of up to 26 labels.
UNIT = 26_771_144_400
MAX_DOCUMENTS = 2**64 // UNIT
CHUNK_LABELS = 1 << 24  # label uses that are counted at once
TASK_PAIRS = 1 << 22
# A set's pairs grow with the square of its size, but weigh 1 together. So a set of over 200 labels
# is counted by a random sample of about this many pairs.
SET_PAIRS = 40_000
MIN_PARTNERS = 8


@dataclass
class CountsState:
    labels: list[str]
    uses: np.ndarray
    corpus_report: CorpusReport
    shares: np.ndarray
    # The pairs, as a CSR matrix.
    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class LabelCounts(Saveable):
    """The summed co-occurrence weights of a corpus, which `Label2Vec` takes in its place.

    They hold no hierarchy, so one count serves any taxonomy and `hierarchy_weight`. Counts add
    up with `+` and `sum`, to exactly the counts of the joined corpora. A set of over 200 labels
    is counted by a sample of its pairs.

    Parameters
    ----------
    corpus : iterable of Document or of label lists
        Read once.
    taxonomy : Taxonomy, optional
        Only to turn names and retired ids into ids, and to leave out unknown labels before a
        set's size is taken. Without it, labels are counted as they are spelled.
    unknown_labels : {"warn", "error"}
        Leave out labels that the taxonomy lacks, with a warning, or refuse them.
    workers : int, optional
        The number of threads. It does not change the result.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Attributes
    ----------
    labels : list of str
        The labels that occur, sorted.
    uses : ndarray of shape (labels,)
        The number of documents with each.
    corpus_report : CorpusReport
        The numbers of documents, of those without labels, and of unknown labels.

    Examples
    --------
    >>> LabelCounts([["tea", "cup"]]) + LabelCounts([["coffee", "cup"]])
    LabelCounts<2 documents, 3 labels, 2 pairs>
    """

    _kind = "LabelCounts"
    _state_class = CountsState

    labels: list[str]
    uses: np.ndarray
    corpus_report: CorpusReport
    _shares: np.ndarray  # each label's sum of 1 / |Y|
    _pairs: sp.csr_array  # above the diagonal, each pair's sum of 1 / (|Y| · (|Y| − 1))
    _own_names = frozenset(__annotations__)

    def __init__(
        self,
        corpus: Iterable[Any] = (),
        *,
        taxonomy: Taxonomy | None = None,
        unknown_labels: str = "warn",
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        workers, progress = worker_count(workers), progress_option(progress)
        taxonomy = None if taxonomy is None else as_taxonomy(taxonomy)
        resolver = LabelResolver(taxonomy, unknown_labels)
        self._count(encode_corpus(corpus, resolver, progress=progress), workers, progress)

    @property
    def documents(self) -> int:
        """The number of documents counted.

        Examples
        --------
        >>> LabelCounts([["tea", "cup"], []]).documents
        2
        """
        return self.corpus_report.documents

    def cooccurrence(self) -> sp.csr_array:
        """Return each pair's summed weight 1 / (|Y| · (|Y| − 1)).

        Returns
        -------
        scipy.sparse.csr_array of shape (labels, labels)
            Symmetric. Its rows and columns are `labels`.

        Examples
        --------
        >>> LabelCounts([["tea", "cup"]]).cooccurrence().toarray().tolist()
        [[0.0, 0.5], [0.5, 0.0]]
        """
        return (self._pairs + self._pairs.T).astype(np.float64) / UNIT

    def __add__(self, other: "LabelCounts") -> "LabelCounts":
        if not isinstance(other, LabelCounts):
            return NotImplemented
        total = LabelCounts.__new__(LabelCounts)
        total.corpus_report = _joined(self.corpus_report, other.corpus_report)
        total.labels = sorted({*self.labels, *other.labels})
        row = {label: n for n, label in enumerate(total.labels)}
        total.uses = np.zeros(len(row), np.int64)
        total._shares = np.zeros(len(row), np.uint64)
        pairs = []
        for part in (self, other):
            rows = np.array([row[label] for label in part.labels], dtype=np.int32)
            total.uses[rows] += part.uses
            total._shares[rows] += part._shares
            pairs.append(_spread(part._pairs, rows, len(row)))
        total._pairs = pairs[0] + pairs[1]
        return total

    def __radd__(self, other: int) -> "LabelCounts":
        is_start_of_sum = isinstance(other, int) and other == 0
        return self if is_start_of_sum else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LabelCounts):
            return NotImplemented
        return (
            self.corpus_report == other.corpus_report
            and self.labels == other.labels
            and all(map(np.array_equal, self._arrays(), other._arrays()))
        )

    def __repr__(self) -> str:
        sizes = f"{len(self.labels):,} labels, {self._pairs.nnz:,} pairs"
        return f"LabelCounts<{self.documents:,} documents, {sizes}>"

    @classmethod
    def _of(cls, encoded: EncodedCorpus, workers: int, progress: bool | None) -> "LabelCounts":
        counts = cls.__new__(cls)
        counts._count(encoded, workers, progress)
        return counts

    def _count(self, encoded: EncodedCorpus, workers: int, progress: bool | None) -> None:
        self.corpus_report = _joined(encoded.report)
        ids, uses = encoded.taxonomy.index.ids, encoded.uses
        self.labels = [ids[row] for row in np.flatnonzero(uses)]
        self.uses = uses[uses > 0]
        size = len(self.labels)
        renumbered = (np.cumsum(uses > 0) - 1).astype(np.int32)  # from rows to places in `labels`
        self._shares = np.zeros(size, dtype=np.uint64)
        self._pairs = sp.csr_array((size, size), dtype=np.uint64)
        with progress_bar("counting", len(encoded), progress) as bar:
            for sets in _chunks(encoded.labels, renumbered, size):
                self._shares += sets.T @ _in_units(np.diff(sets.indptr))
                self._pairs = self._pairs + _pair_weights(sets, self.labels, workers)
                bar.update(sets.shape[0])
        logger.info("counted %s", self)

    def _renamed(self, names: list[str | None]) -> "LabelCounts":
        """Rename the labels. Those that get the same name are merged, and None drops a label."""
        if names == self.labels:
            return self
        renamed = LabelCounts.__new__(LabelCounts)
        renamed.corpus_report = self.corpus_report
        renamed.labels = sorted({name for name in names if name is not None})
        row: dict[str | None, int] = {label: n for n, label in enumerate(renamed.labels)}
        move = row_map(np.array([row.get(name, -1) for name in names]), len(row), np.uint8)
        renamed.uses = move @ self.uses
        renamed._shares = move @ self._shares
        pairs = move @ self._pairs @ move.T
        renamed._pairs = sp.triu(pairs + pairs.T, k=1, format="csr")
        return renamed

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.uses, self._shares, self._pairs.indptr, self._pairs.indices, self._pairs.data

    @classmethod
    def _from_state(cls, state: CountsState) -> "LabelCounts":
        counts = cls.__new__(cls)
        counts._set_state(state)
        return counts

    def _get_state(self) -> CountsState:
        return CountsState(
            labels=self.labels,
            uses=self.uses,
            corpus_report=self.corpus_report,
            shares=self._shares,
            offsets=self._pairs.indptr,
            targets=self._pairs.indices,
            weights=self._pairs.data,
        )

    def _set_state(self, state: CountsState) -> None:
        self.labels = state.labels
        self.uses = state.uses
        self.corpus_report = state.corpus_report
        self._shares = state.shares
        self._pairs = square_matrix(state.weights, state.targets, state.offsets)


def partner_counts(sizes: np.ndarray, most: int = SET_PAIRS) -> np.ndarray:
    """Return how many others each label predicts, if a set may have at most `most` pairs."""
    affordable = np.maximum(most // np.maximum(sizes, 1), MIN_PARTNERS)
    return np.clip(sizes - 1, 0, affordable).astype(np.int64)


def square_matrix(values: np.ndarray, columns: np.ndarray, offsets: np.ndarray) -> sp.csr_array:
    """Wrap arrays as a matrix. With 64-bit offsets, SciPy would widen the columns to match."""
    if offsets[-1] < 2**31:
        offsets = offsets.astype(np.int32, copy=False)
    return sp.csr_array((values, columns, offsets), shape=(len(offsets) - 1,) * 2)


def _joined(*reports: CorpusReport) -> CorpusReport:
    """Add reports up. The order of the unknown labels does not depend on how a corpus was split."""
    documents = sum(report.documents for report in reports)
    if documents > MAX_DOCUMENTS:
        raise InputError(f"LabelCounts holds at most {MAX_DOCUMENTS:,} documents")
    unknown: Counter[str] = Counter()
    for report in reports:
        unknown.update(report.unknown_labels)
    return CorpusReport(
        documents=documents,
        without_labels=sum(report.without_labels for report in reports),
        unknown_labels=dict(sorted(unknown.items(), key=lambda item: (-item[1], item[0]))),
    )


def _spread(pairs: sp.csr_array, rows: np.ndarray, size: int) -> sp.csr_array:
    """Move a matrix's rows and columns to the rising `rows` of a larger one."""
    if len(rows) == size:
        return pairs
    lengths = np.zeros(size, dtype=np.int64)
    lengths[rows] = np.diff(pairs.indptr)
    return square_matrix(pairs.data, rows[pairs.indices], offsets_of(lengths))


def _in_units(divisors: np.ndarray) -> np.ndarray:
    """Return 1 / `divisors` in fixed point, as the nearest multiples of 1 / UNIT."""
    divisors = np.maximum(divisors, 1).astype(np.int64)
    return ((UNIT + divisors // 2) // divisors).astype(np.uint64)


def _cuts(offsets: np.ndarray, step: int) -> list[tuple[int, int]]:
    """Split rows into ranges (first, end) that hold about `step` values each."""
    starts = np.searchsorted(offsets, np.arange(step, offsets[-1], step)).tolist()
    return list(pairwise(sorted({0, *starts, len(offsets) - 1})))


def _chunks(sets: Ragged, renumbered: np.ndarray, size: int) -> Iterator[sp.csr_array]:
    """Yield runs of sets as matrices of documents by labels."""
    for first, end in _cuts(sets.offsets, CHUNK_LABELS):
        offsets = sets.offsets[first : end + 1]
        labels = renumbered[sets.values[offsets[0] : offsets[-1]]]
        ones = np.ones(len(labels), np.uint8)
        chunk_offsets = (offsets - offsets[0]).astype(np.int32)
        chunk = sp.csr_array((ones, labels, chunk_offsets), shape=(end - first, size))
        chunk.sort_indices()
        yield chunk


def _pair_weights(sets: sp.csr_array, ids: list[str], workers: int) -> sp.csr_array:
    """Sum the weights above the diagonal (labels, labels), for `sets` (documents, labels)."""
    sizes = np.diff(sets.indptr)
    is_large = partner_counts(sizes) < sizes - 1
    if not is_large.any():
        return _all_pairs(sets, workers)
    large = Ragged(sets.indptr, sets.indices).take(np.flatnonzero(is_large))
    total = _all_pairs(sets[~is_large], workers)
    for block in blocks(len(large), 256):
        samples = [_sampled_pairs(large[n], ids) for n in range(block.start, block.stop)]
        weights, labels, targets = map(np.concatenate, zip(*samples, strict=True))
        total = total + sp.csr_array((weights, (labels, targets)), shape=total.shape)
    return total


def _sampled_pairs(members: np.ndarray, ids: list[str]) -> tuple[np.ndarray, ...]:
    """Sample a large set's pairs, as (weights, rows, columns). Each label keeps its total weight.

    The labels stand in several random rings, and each pairs with its two neighbours. The rings
    depend on the set alone, so that counts still add up exactly.
    """
    rng = generator([ids[member] for member in members.tolist()])
    ring_count = int(partner_counts(np.array(len(members)))) // 2
    rings = np.array([rng.permutation(members) for _ in range(ring_count)])
    labels = rings.ravel()
    targets = np.roll(rings, 1, axis=1).ravel()
    weights = _in_units(np.full(len(labels), 2 * len(labels)))
    return weights, np.minimum(labels, targets), np.maximum(labels, targets)


def _all_pairs(sets: sp.csr_array, workers: int) -> sp.csr_array:
    """Sum the weights of all pairs above the diagonal, without sampling large sets."""
    size = sets.shape[1]
    members = Ragged(sets.indptr, sets.indices)
    transposed = sets.tocsc()
    sets_by_label = Ragged(transposed.indptr, transposed.indices)
    set_weights = _in_units(members.lengths * (members.lengths - 1))
    # A row holds no more than the labels of its sets, nor than there are later labels.
    longest_rows = np.minimum(sets.T @ members.lengths, np.arange(size, 0, -1))
    room = offsets_of(longest_rows)
    lengths = np.zeros(size, dtype=np.int64)

    def count(run: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        first, end = run
        targets = np.empty(room[end] - room[first], np.int32)
        weights = np.empty(len(targets), np.uint64)
        found = count_rows(
            members,
            sets_by_label,
            set_weights=set_weights,
            first_row=first,
            lengths=lengths[first:end],
            targets=targets,
            weights=weights,
        )
        return targets[:found].copy(), weights[:found].copy()

    parts = list(thread_map(count, _cuts(room, TASK_PAIRS), workers))
    if not parts:
        return sp.csr_array((size, size), dtype=np.uint64)
    targets, weights = map(np.concatenate, zip(*parts, strict=True))
    return square_matrix(weights, targets, offsets_of(lengths))
