"""The published solver: every pair of every label set, on gensim's threads and kernel."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gensim_labels._ext.label2vec_kernels import train_sets
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.seeds import stable_seed

if TYPE_CHECKING:
    from gensim_labels.label2vec._space import LabelSpace

logger = logging.getLogger(__name__)

# The pairs of a small set weigh hundreds of times those of a large one, so a rate that suits the
# large sets needs a limit. At the paper's settings no step exceeds this one.
MAX_STEP = 0.1
JOB_PAIRS = 50_000
MEASURED_PAIRS = 100_000  # an epoch's loss is taken on a random sample of about this many
BUSY_NODES = 2048  # with several workers, each job has its own copy of so many tree nodes
UNSHARED_VISITS = 64  # the steps on such a node that all workers together may keep to themselves
LONG_RUN = 500_000_000  # pairs; several minutes of one core


# The nodes, each path step's place among them or -1, and the visits after which one is shared.
BusyNodes = tuple[np.ndarray, np.ndarray, int]


class SetPairs:
    """The pairs of a corpus's label sets.

    Attributes
    ----------
    sizes : ndarray
        The number of pairs in each set.
    trained : ndarray of bool
        Which labels are the input of some pair.
    """

    def __init__(self, model: "LabelSpace", sets: Ragged, ancestors: Ragged) -> None:
        self._model, self._sets, self._ancestors = model, sets, ancestors
        above = ancestors.lengths * (model.hierarchy_weight > 0)
        self.sizes = np.empty(len(sets), dtype=np.int64)
        self.trained = np.zeros(len(ancestors), dtype=bool)
        for block in blocks(len(sets), 1 << 17):
            part = sets.take(np.arange(block.start, block.stop))
            targets = above[part.values] + np.repeat(part.lengths - 1, part.lengths)
            self.sizes[block] = np.diff(np.append(0, np.cumsum(targets))[part.offsets])
            self.trained[part.values[targets > 0]] = True
        self.total = int(self.sizes.sum())

    def order(self, epoch: int) -> np.ndarray:
        """Shuffle, as a corpus often comes sorted by year or topic."""
        rng = np.random.default_rng(stable_seed(self._model.seed, "order", epoch))
        return rng.permutation(len(self.sizes))

    def train(self, positions: np.ndarray, rate: float, epoch: int) -> np.ndarray:
        """Train on some sets, and give the loss and the weight of the pairs measured."""
        one_in = max(1, self.total // MEASURED_PAIRS)
        seed = stable_seed(self._model.seed, epoch, int(positions[0]))
        stopped = self._model._run.stopped.is_set
        return np.array(self._walk(positions, rate, self._busy_nodes, one_in, seed, stopped))

    def losses(self) -> np.ndarray:
        """Give each set's summed loss, without training."""
        nothing = self._copies_of(np.empty(0, dtype=np.int32))
        each = np.arange(len(self.sizes))[:, None]
        return np.array([self._walk(one, 0, nothing, 1, 0, lambda: False)[0] for one in each])

    def _walk(
        self,
        positions: np.ndarray,
        rate: float,
        busy: BusyNodes,
        measure_one_in: int,
        seed: int,
        stopped: Callable[[], bool],
    ) -> tuple[float, float]:
        model, tree = self._model, self._model._tree
        weights = model.wv.vectors, model.syn1, model.wv.vectors_lockf
        paths = tree.paths.offsets, tree.paths.values, tree.codes
        hierarchy = self._ancestors.offsets, self._ancestors.values, model.hierarchy_weight
        sets = self._sets.offsets, self._sets.values, positions
        steps = rate, MAX_STEP
        return train_sets(
            *weights, *paths, *busy, *hierarchy, *sets, *steps, measure_one_in, seed, stopped
        )

    @cached_property
    def _busy_nodes(self) -> BusyNodes:
        """Choose the most visited nodes, if several workers would contend for them."""
        paths, workers = self._model._tree.paths, self._model.workers
        busy = np.empty(0, dtype=np.int32)
        if workers > 1 and self.total > JOB_PAIRS:
            uses = self._sets.counts(len(paths)).astype(np.float64)
            if self._model.hierarchy_weight:  # a use makes one pair with each ancestor
                partners = len(self._sets.values) / len(self._sets)
                uses += self._ancestors.to_csr(len(paths)).T @ uses / partners
            visits = np.bincount(paths.values, np.repeat(uses, paths.lengths))
            least = np.sort(visits)[-BUSY_NODES - 1] if len(visits) > BUSY_NODES else 0
            busy = np.flatnonzero(visits > least).astype(np.int32)
        return self._copies_of(busy)

    def _copies_of(self, busy: np.ndarray) -> BusyNodes:
        paths, workers = self._model._tree.paths, self._model.workers
        places = np.full(len(paths), -1, dtype=np.int32)
        places[busy] = np.arange(len(busy))
        return busy, places[paths.values], max(1, UNSHARED_VISITS // workers)

    def announce(self, epochs: int) -> None:
        logger.info("training on %i label pairs an epoch", self.total)
        if self.total * epochs > LONG_RUN:
            logger.warning(
                'this run walks %s label pairs and will be long; solver="counts" optimises the '
                "same objective at a cost that does not grow with the corpus",
                f"{self.total * epochs:,}",
            )
