"""The published solver: every pair of every label set, on gensim's threads and kernel."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._ext.label2vec_kernels import SgdJob
from gensim_labels._utils.ragged import blocks, offsets_of
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._weights import Weights

logger = logging.getLogger(__name__)

# The pairs of a small set weigh hundreds of times those of a large one, so a rate that suits the
# large sets needs a limit. At the paper's settings no step exceeds this one.
MAX_STEP = 0.1
JOB_PAIRS = 50_000
MEASURED_PAIRS = 100_000  # an epoch's loss is taken on a random sample of about this many
BUSY_NODES = 2048  # with several workers, each job has its own copy of so many tree nodes
UNSHARED_VISITS = 64  # the steps on such a node that all workers together may keep to themselves
LONG_RUN = 500_000_000  # pairs; several minutes of one core


class BusyNodes(NamedTuple):
    """The nodes that workers would contend for, of which each job trains its own copy."""

    nodes: np.ndarray
    places: np.ndarray  # for each of `tree.paths.values`, its place in `nodes`, or -1
    share_after: int  # visits

    @classmethod
    def of(cls, tree: HuffmanTree, target_counts: np.ndarray | None, workers: int) -> "BusyNodes":
        """Choose by how often each label is a target, of shape (labels,). None chooses none."""
        paths = tree.paths
        nodes = np.empty(0, dtype=np.int32)
        if target_counts is not None:
            visits = np.bincount(paths.values, np.repeat(target_counts, paths.lengths))
            least = np.sort(visits)[-BUSY_NODES - 1] if len(visits) > BUSY_NODES else 0
            nodes = np.flatnonzero(visits > least).astype(np.int32)
        places = np.full(len(tree), -1, dtype=np.int32)
        places[nodes] = np.arange(len(nodes))
        return cls(nodes, places[paths.values], max(1, UNSHARED_VISITS // workers))


class SetExamples:
    """A corpus's label sets, as SGD walks them.

    Attributes
    ----------
    sizes : ndarray of shape (sets,)
        The number of pairs in each set.
    is_input : ndarray of shape (labels,)
        Which labels are the input of some pair.
    """

    def __init__(self, corpus: EncodedCorpus, hierarchy_weight: float) -> None:
        self._sets = sets = corpus.labels
        self._ancestors = corpus.taxonomy.index.ancestors
        self._hierarchy_weight = hierarchy_weight
        ancestor_counts = self._ancestors.lengths * (hierarchy_weight > 0)
        self.sizes = np.empty(len(sets), dtype=np.int64)
        self.is_input = np.zeros(len(ancestor_counts), dtype=bool)
        for block in blocks(len(sets), 1 << 17):
            part = sets.take(np.arange(block.start, block.stop))
            partner_counts = np.repeat(part.lengths - 1, part.lengths)
            target_counts = ancestor_counts[part.values] + partner_counts
            self.sizes[block] = np.diff(offsets_of(target_counts)[part.offsets])
            self.is_input[part.values[target_counts > 0]] = True

    def target_counts(self) -> np.ndarray:
        """Estimate how often each label is a target, up to a common factor."""
        labels = len(self._ancestors)
        uses = self._sets.counts(labels).astype(np.float64)
        if self._hierarchy_weight:  # a use makes one pair with each ancestor
            mean_set_size = len(self._sets.values) / len(self._sets)
            uses += self._ancestors.to_csr(labels).T @ uses / mean_set_size
        return uses

    def feed(self, job: SgdJob, positions: np.ndarray, stopped: Callable[[], bool]) -> None:
        job.train_sets(
            self._sets,
            positions,
            ancestors=self._ancestors,
            hierarchy_weight=self._hierarchy_weight,
            stopped=stopped,
        )


class SgdSolver:
    """One run. `GensimTraining` calls `shuffled` for each epoch and `train` for each job."""

    weights: Weights  # set before each epoch, and changed in place

    def __init__(
        self, examples: SetExamples, tree: HuffmanTree, *, epochs: int, workers: int, seed: int
    ) -> None:
        self._examples = examples
        self._seed = seed
        pairs = int(examples.sizes.sum())
        self._measure_one_in = max(1, pairs // MEASURED_PAIRS)
        contended = workers > 1 and pairs > JOB_PAIRS
        self._busy = BusyNodes.of(tree, examples.target_counts() if contended else None, workers)
        logger.info("training on %i label pairs an epoch", pairs)
        if pairs * epochs > LONG_RUN:
            logger.warning(
                'this run walks %s label pairs and will be long; solver="counts" optimises the '
                "same objective at a cost that does not grow with the corpus",
                f"{pairs * epochs:,}",
            )

    def shuffled(self, epoch: int) -> np.ndarray:
        """Give an epoch's order. A corpus often comes sorted by year or topic."""
        rng = np.random.default_rng(stable_seed(self._seed, "order", epoch))
        return rng.permutation(len(self._examples.sizes))

    def train(
        self, positions: np.ndarray, rate: float, epoch: int, stopped: Callable[[], bool]
    ) -> np.ndarray:
        """Train on some examples, and give the loss and the weight of the pairs measured."""
        job = SgdJob(
            self.weights,
            self._busy,
            rate=rate,
            max_step=MAX_STEP,
            measure_one_in=self._measure_one_in,
            seed=stable_seed(self._seed, epoch, int(positions[0])),
        )
        self._examples.feed(job, positions, stopped)
        return np.array([job.loss, job.weight])


def set_losses(examples: SetExamples, weights: Weights) -> np.ndarray:
    """Give each set's summed loss, of shape (sets,), without training."""
    no_copies = BusyNodes.of(weights.tree, None, workers=1)
    losses = np.zeros(len(examples.sizes))
    for position in range(len(losses)):
        job = SgdJob(weights, no_copies, rate=0, max_step=0, measure_one_in=1, seed=0)
        examples.feed(job, np.array([position], dtype=np.int64), stopped=lambda: False)
        losses[position] = job.loss
    return losses
