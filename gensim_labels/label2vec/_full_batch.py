"""The counts solver: a few preconditioned full-batch steps on Eq. 1, and a smoothing."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._linalg import aligned_copy, lengths, whitening
from gensim_labels.label2vec._smoothing import smoothed
from gensim_labels.label2vec._tiles import padded
from gensim_labels.label2vec._weights import Weights

logger = logging.getLogger(__name__)

BETA_1 = 0.6
BETA_2 = 0.95
MANY_LABELS = 500
WARM_RATE = 0.25  # a trained model takes shorter steps
REFIT_SHARE = 8  # after the smoothing, the last of so many parts of a run fits only the outputs
REFIT_RATES = (2.4, 1.8, 1.2, 0.6, 0.0)  # the last step only measures the loss


@dataclass
class RowAdam:
    """Adam on whitened gradients, with one second moment per row: a rate is a step's length.

    A few directions take most of the raw gradient. Whitening lets the others learn as fast, which
    halves the steps that a given loss takes.
    """

    first_moment: np.ndarray  # (rows, size)
    second_moment: np.ndarray  # (rows, 1)
    steps: int = 0

    @classmethod
    def like(cls, weights: np.ndarray) -> "RowAdam":
        return cls(np.zeros(weights.shape, np.float32), np.zeros((len(weights), 1), np.float32))

    def step(self, gradient: np.ndarray, rate: float) -> np.ndarray:
        """Update the moments, and return the step to subtract from the weights."""
        gradient = gradient @ whitening(gradient, floor=0.05)
        self.steps += 1
        # The moments are decaying sums. Adam's factors of 1 − β are in the bias correction.
        self.second_moment *= BETA_2
        self.second_moment += lengths(gradient) ** 2
        self.first_moment *= BETA_1
        self.first_moment += gradient
        scale = np.sqrt(self.second_moment * _bias_correction(BETA_2, self.steps))
        rates = rate * _bias_correction(BETA_1, self.steps) / (scale + 1e-12)
        return np.multiply(self.first_moment, rates, out=gradient)


def _bias_correction(beta: float, steps: int) -> float:
    """Return the factor that turns a decaying sum of so many steps into their mean."""
    return (1 - beta) / (1 - beta**steps)


@dataclass
class SolverState:
    """The weights and the optimiser's state, as a checkpoint saves them."""

    vectors: np.ndarray  # (labels, size)
    syn1: np.ndarray  # (nodes, size)
    input_adam: RowAdam
    output_adam: RowAdam
    rate_factor: float
    last_loss: float | None
    losses: list[dict[str, float]]  # the model's


class CountsSolver:
    """Full-batch steps on Eq. 1. Each step makes new arrays, so readers can keep the old ones."""

    def __init__(
        self, graphs: LabelGraphs, weights: Weights, *, epochs: int, smoothing: float
    ) -> None:
        self._graphs = graphs
        self._tiles = tiles = graphs.tiles
        self._smoothing = smoothing
        logger.info("training on %i distinct label pairs", tiles.pairs)
        refit_epochs = max(1, epochs // REFIT_SHARE) if smoothing else 0
        self._joint_epochs = epochs - refit_epochs

        # With few labels, all steps line up in few directions, and together go much further.
        rate_factor = min(1.0, len(tiles.rows) / MANY_LABELS) ** 0.25
        self._input_rates = weights.locks[tiles.rows, None]
        if weights.syn1.any():
            rate_factor *= WARM_RATE
        else:  # a caller's vectors are trained already, though the outputs are not
            self._input_rates[weights.trained[tiles.rows]] *= WARM_RATE
        trained = weights.trained.copy()
        trained[tiles.rows] = True
        self._weights = replace(weights, trained=trained)

        self._inputs = padded(weights.vectors[tiles.rows])
        self._outputs = padded(weights.syn1[tiles.nodes])
        self._input_gradient = aligned_copy(self._inputs)
        self._output_gradient = aligned_copy(self._outputs)
        self.state = SolverState(
            vectors=weights.vectors,
            syn1=weights.syn1,
            input_adam=RowAdam.like(weights.vectors[tiles.rows]),
            output_adam=RowAdam.like(weights.syn1),
            rate_factor=rate_factor,
            last_loss=None,
            losses=[],
        )

    @property
    def weights(self) -> Weights:
        return replace(self._weights, vectors=self.state.vectors, syn1=self.state.syn1)

    def step(self, epoch: int, rate: float) -> float:
        """Take one step, and return the loss before it, or NaN if the step overflowed."""
        try:
            with single_threaded_blas(), np.errstate(over="raise", invalid="raise"):
                return self._step(epoch, rate)
        except (FloatingPointError, np.linalg.LinAlgError):
            return np.nan

    def _step(self, epoch: int, rate: float) -> float:
        state, tiles = self.state, self._tiles
        nodes, size = state.syn1.shape
        self._inputs[:, :size] = state.vectors[tiles.rows]
        self._outputs[:, :size] = state.syn1[tiles.nodes]
        gradients = self._input_gradient, self._output_gradient
        loss = tiles.evaluate(self._inputs, self._outputs, *gradients).loss
        loss_has_risen = state.last_loss is not None and loss > state.last_loss
        if loss_has_risen:
            state.rate_factor /= 2
        state.last_loss = loss
        rate *= state.rate_factor

        state.syn1 = state.syn1 - state.output_adam.step(self._output_gradient[:nodes, :size], rate)
        if epoch < self._joint_epochs:
            steps = state.input_adam.step(self._input_gradient[:, :size], rate)
            state.vectors = state.vectors.copy()
            state.vectors[tiles.rows] -= self._input_rates * steps
        if self._smoothing and epoch + 1 == self._joint_epochs:
            weights = smoothed(self.weights, self._graphs, self._smoothing, loss)
            state.vectors, state.syn1 = weights.vectors, weights.syn1
            state.output_adam.first_moment[:] = 0
            state.last_loss = None
        return loss


def smoothed_and_refitted(weights: Weights, graphs: LabelGraphs, strength: float) -> Weights:
    """End an SGD run as the counts solver ends its own: smooth, then fit the outputs again."""
    loss = graphs.tiles.loss(weights.vectors, weights.syn1)
    best = smoothed(weights, graphs, strength, loss)
    solver = CountsSolver(graphs, best, epochs=0, smoothing=0)  # no epoch moves the inputs
    best_loss = np.inf
    for epoch, rate in enumerate(REFIT_RATES):
        before = solver.weights
        loss = solver.step(epoch, rate)
        if loss < best_loss:
            best, best_loss = before, loss
    return best
