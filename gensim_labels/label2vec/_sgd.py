"""The published solver: one step for each pair, on gensim's threads and kernel."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.gensim_threads import Epoch
from gensim_labels._base.options import Schedule
from gensim_labels._ext.label2vec_kernels import SgdJob
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Spool, blocks
from gensim_labels._utils.seeds import generator, stable_seed
from gensim_labels.label2vec._hyperparameters import Hyperparameters
from gensim_labels.label2vec._sampling import Sampling
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._weighted_pairs import BLOCK, WeightedPairs
from gensim_labels.label2vec._weights import Weights

logger = logging.getLogger(__name__)

# The pairs of a small set weigh hundreds of times those of a large one, so a rate that suits the
# large sets needs a limit. At the paper's settings no step exceeds this one.
MAX_STEP = 0.1
JOB_PAIRS = 50_000
MEASURED_PAIRS = 100_000  # an epoch's loss is taken on a random sample of about this many
SCORED_PAIRS = 1_000_000  # a set's score is exact up to so many pairs
BUSY_NODES = 2048  # with several workers, each job has its own copy of so many tree nodes
UNSHARED_VISITS = 64  # the copies of a node are merged after so many steps of all workers
LONG_RUN = 500_000_000  # pairs; several minutes of one core

# For a caller's own pairs, whose weights may be on any scale.
MIN_MEAN_WEIGHT = 0.005  # about that of MeSH's pairs, for which the default rate was chosen
SPARE_STEPS = 100_000  # heavy pairs may add so many steps to an epoch, or double it
EXAMPLE_PAIRS = 256
MIN_EXAMPLES = 4096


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
        The number of pairs that each set gives in an epoch; for a sample, its rounded mean.
    is_input : ndarray of shape (labels,)
        Which labels are the input of some pair.
    """

    def __init__(self, data: EncodedCorpus, hierarchy_weight: float, sampling: Sampling) -> None:
        self._sets = data.labels
        self._uses = data.uses
        self._ancestors = data.taxonomy.index.ancestors
        self._hierarchy_weight = hierarchy_weight
        self._sampling = sampling
        self.sizes = np.rint(sampling.pairs_by_set(data)).astype(np.int64)

    @cached_property
    def is_input(self) -> np.ndarray:
        lone = self._sets.take(np.flatnonzero(self._sets.lengths == 1))
        has_partners = self._uses > lone.counts(len(self._uses))
        has_ancestors = (self._ancestors.lengths > 0) & (self._hierarchy_weight > 0)
        return has_partners | (has_ancestors & (self._uses > 0))

    def target_counts(self) -> np.ndarray:
        """Estimate how often each label is a target, up to a common factor."""
        uses = self._uses.astype(np.float64)
        if self._hierarchy_weight:  # a use makes one pair with each ancestor
            mean_set_size = len(self._sets.values) / len(self._sets)
            uses += self._ancestors.to_csr(len(uses)).T @ uses / mean_set_size
        return uses

    def feed(self, job: SgdJob, positions: np.ndarray, stopped: Callable[[], bool]) -> None:
        job.train_sets(
            self._sets,
            positions,
            ancestors=self._ancestors,
            hierarchy_weight=self._hierarchy_weight,
            sampling=self._sampling,
            stopped=stopped,
        )


class PairExamples:
    """A caller's pairs, as SGD walks them. It has the attributes and methods of `SetExamples`.

    Example `k` of `n` is the pairs `k`, `k + n`, `k + 2n` and so on, so that pairs which came
    sorted are mixed without an index for each one.
    """

    def __init__(self, data: WeightedPairs, rate: float) -> None:
        self._data = data
        self._labels, self._targets, self._weights = _within_max_step(data, rate)
        pairs = len(self._weights)
        examples = max(min(pairs, MIN_EXAMPLES), pairs // EXAMPLE_PAIRS)
        first_pairs = np.arange(examples)
        self.sizes = (pairs - 1 - first_pairs) // examples + 1
        self.is_input = data.occurrences(data.labels) > 0

    def target_counts(self) -> np.ndarray:
        return self._data.occurrences(self._data.targets)

    def feed(self, job: SgdJob, positions: np.ndarray, stopped: Callable[[], bool]) -> None:
        pairs, stride = len(self._weights), len(self.sizes)
        chosen = np.concatenate([np.arange(first, pairs, stride) for first in positions.tolist()])
        job.train_pairs(self._labels[chosen], self._targets[chosen], self._weights[chosen])


def _within_max_step(data: WeightedPairs, rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return labels, targets and weights in which a heavy pair is several lighter ones.

    `MAX_STEP` would otherwise make all heavy pairs weigh the same. All weights are scaled alike
    if they are too light to learn from, or so heavy that they would take too many steps.
    """
    total = data.weights.sum(dtype=np.float64)
    max_weight = MAX_STEP / rate
    scale = max(1, MIN_MEAN_WEIGHT * len(data) / total)
    scale = min(scale, max(len(data), SPARE_STEPS) * max_weight / total)
    labels, targets, weights = Spool("i"), Spool("i"), Spool("f")
    for block in blocks(len(data), BLOCK):
        scaled = scale * data.weights[block].astype(np.float64)
        copies = np.ceil(scaled / max_weight).astype(np.int64).clip(min=1)
        labels.extend(np.repeat(data.labels[block], copies))
        targets.extend(np.repeat(data.targets[block], copies))
        weights.extend(np.repeat(scaled / copies, copies))
    return labels.finish(), targets.finish(), weights.finish()


SgdExamples = SetExamples | PairExamples


def examples_of(
    data: EncodedCorpus | WeightedPairs, hyperparameters: Hyperparameters, schedule: Schedule
) -> SgdExamples:
    if isinstance(data, WeightedPairs):
        return PairExamples(data, max(schedule.start_alpha, schedule.end_alpha))
    hierarchy_weight = hyperparameters.hierarchy_weight
    sampling = Sampling.of(data, hierarchy_weight, hyperparameters.sample)
    return SetExamples(data, hierarchy_weight, sampling)


class SgdSolver:
    """Cuts each epoch into jobs, which gensim's threads run on the kernel."""

    def __init__(
        self, examples: SgdExamples, tree: HuffmanTree, *, epochs: int, workers: int, seed: int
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

    def epoch(self, weights: Weights, number: int, finish: Callable[[np.ndarray], None]) -> Epoch:
        """Return an epoch. Its jobs change `weights`, and sum a sample's loss and pair weight."""

        def train(positions: np.ndarray, rate: float, stopped: Callable[[], bool]) -> np.ndarray:
            job = SgdJob(
                weights,
                self._busy,
                rate=rate,
                max_step=MAX_STEP,
                measure_one_in=self._measure_one_in,
                seed=stable_seed(self._seed, number, int(positions[0])),
            )
            self._examples.feed(job, positions, stopped)
            return np.array([job.loss, job.weight])

        # A corpus often comes sorted by year or topic.
        order = generator(self._seed, "order", number).permutation(len(self._examples.sizes))
        return Epoch(order, train, finish)


def set_losses(data: EncodedCorpus, weights: Weights, hierarchy_weight: float) -> np.ndarray:
    """Return each set's summed loss, of shape (sets,), without training."""
    sampling = Sampling.whole(data, hierarchy_weight, SCORED_PAIRS)
    examples = SetExamples(data, hierarchy_weight, sampling)
    no_copies = BusyNodes.of(weights.tree, None, workers=1)
    losses = np.zeros(len(examples.sizes))
    for position in range(len(losses)):
        job = SgdJob(weights, no_copies, rate=0, max_step=0, measure_one_in=1, seed=0)
        examples.feed(job, np.array([position], dtype=np.int64), stopped=lambda: False)
        losses[position] = job.loss
    return losses
