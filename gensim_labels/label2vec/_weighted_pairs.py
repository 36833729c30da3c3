"""A caller's `(label, target, weight)` pairs: read once into arrays, and summed."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import CorpusReport
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils import checks
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Spool, blocks
from gensim_labels._utils.seeds import digest
from gensim_labels._utils.sparse import Sparse
from gensim_labels.errors import InputError, warn
from gensim_labels.label2vec._linalg import row_map
from gensim_labels.taxonomy import Taxonomy

MAX_WEIGHT = 1e12  # gradients are squared in float32
BATCH = 1 << 16
BLOCK = 1 << 22  # pairs in memory at once


@dataclass(frozen=True)
class PairSums:
    weights: Sparse  # (labels, labels)
    uses: np.ndarray  # (labels,) the pairs that each label is the input of

    def __add__(self, other: "PairSums") -> "PairSums":
        weights = self.weights.to_scipy() + other.weights.to_scipy()
        return PairSums(Sparse.from_scipy(weights), self.uses + other.uses)

    def moved(self, new_rows: np.ndarray, labels: int) -> "PairSums":
        """Make old row `i` the row `new_rows[i]` of so many labels, or drop it for -1."""
        move = row_map(new_rows, labels, np.int8)
        weights = move @ self.weights.to_scipy() @ move.T
        return PairSums(Sparse.from_scipy(weights), move @ self.uses)


@dataclass(frozen=True)
class WeightedPairs:
    """The arrays have shape (pairs,), and lie in temporary files once they are large."""

    taxonomy: Taxonomy  # with the labels that an open vocabulary gained
    labels: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    report: CorpusReport  # each pair counts as a document

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def uses(self) -> np.ndarray:
        return self.occurrences(self.labels)

    def occurrences(self, rows: np.ndarray) -> np.ndarray:
        """Count each label in `labels` or `targets`, of shape (labels,)."""
        size = len(self.taxonomy)
        counts = (np.bincount(rows[block], minlength=size) for block in blocks(len(rows), BLOCK))
        return sum(counts, np.zeros(size, np.int64))

    def sums(self, share: float, rng: np.random.Generator) -> PairSums:
        """Sum the weights of equal pairs, in a random `share` of all."""
        shape = len(self.taxonomy), len(self.taxonomy)
        total = sp.csr_array(shape, dtype=np.float64)
        for block in blocks(len(self), BLOCK):
            kept = np.arange(block.start, block.stop)
            if share < 1:
                kept = kept[rng.random(len(kept)) < share]
            entries = self.weights[kept], (self.labels[kept], self.targets[kept])
            total = total + sp.csr_array(entries, shape=shape, dtype=np.float64)
        return PairSums(Sparse.from_scipy(total), self.uses)

    def digest(self) -> int:
        return digest(self.labels, self.targets, self.weights)


class _LabelNumbers(dict[Any, int]):
    """Numbers labels in the order of their first use, by any spelling. An unknown one gets -1."""

    def __init__(self, resolver: LabelResolver) -> None:
        self._resolver = resolver
        self.by_id = numbering()

    def __missing__(self, key: Any) -> int:
        id = self._resolver.id_of(checks.identifier("A label", key))
        self[key] = -1 if id is None else self.by_id[id]
        return self[key]


def read_pairs(pairs: Any, resolver: LabelResolver, progress: bool | None) -> WeightedPairs:
    """Read an iterable of `(label, target, weight)`, or a DataFrame of such rows, in one pass."""
    if hasattr(pairs, "itertuples"):
        pairs = pairs.itertuples(index=False, name=None)
    if isinstance(pairs, str | bytes | PathLike | Mapping) or not isinstance(pairs, Iterable):
        raise InputError(
            f"pairs must be an iterable of (label, target, weight), not {type(pairs).__name__}"
        )
    numbers = _LabelNumbers(resolver)
    label_spool, target_spool, weight_spool = Spool("i"), Spool("i"), Spool("f")
    total = with_itself = 0
    remaining = iter(pairs)
    with progress_bar("reading", None, progress, "pairs") as bar:
        while batch := list(islice(remaining, BATCH)):
            labels, targets, weights = _as_arrays(batch, total, numbers)
            for side, found in enumerate((labels, targets)):
                for place in np.flatnonzero(found < 0).tolist():
                    key = checks.identifier("A label", batch[place][side])
                    resolver.note_unknown(key, f"Pair {total + place}")
            known = (labels >= 0) & (targets >= 0)
            kept = known & (labels != targets) & (weights > 0)
            label_spool.extend(labels[kept])
            target_spool.extend(targets[kept])
            weight_spool.extend(weights[kept])
            with_itself += int((known & (labels == targets)).sum())
            total += len(batch)
            bar.update(len(batch))
    resolver.warn()
    if with_itself:
        warn(f"Left out {with_itself:,} pairs of a label with itself")
    if not total:
        raise InputError("There are no pairs. If they come from a generator, it may be used up.")
    if not len(weight_spool):
        raise InputError("No pair has two different known labels and a weight above 0")

    taxonomy = resolver.taxonomy_with(numbers.by_id)
    rows = taxonomy.index.rows(numbers.by_id)
    labels, targets = label_spool.finish(), target_spool.finish()
    for block in blocks(len(labels), BLOCK):
        labels[block] = rows[labels[block]]
        targets[block] = rows[targets[block]]
    report = CorpusReport(documents=total, unknown_labels=dict(resolver.unknown.most_common()))
    return WeightedPairs(taxonomy, labels, targets, weight_spool.finish(), report)


def _as_arrays(
    batch: list[Any], first_position: int, numbers: _LabelNumbers
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the numbers of the labels, those of the targets, and the weights."""
    labels, targets, weights = array("i"), array("i"), array("f")
    for position, pair in enumerate(batch, first_position):
        try:
            label, target, weight = pair
            labels.append(numbers[label])
            targets.append(numbers[target])
            weights.append(weight)
            is_valid = 0 <= weight <= MAX_WEIGHT
        except (TypeError, ValueError, OverflowError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"Pair {position} must be (label, target, weight), with a weight from 0 to "
                f"{MAX_WEIGHT:g}, not {pair!r:.200}"
            )
    return np.asarray(labels), np.asarray(targets), np.asarray(weights)
