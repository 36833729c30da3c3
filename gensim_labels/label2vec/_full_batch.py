"""The counts solver: a few preconditioned full-batch steps on Eq. 1, and a smoothing."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._linalg import lengths, whitening
from gensim_labels.label2vec._smoothing import smooth
from gensim_labels.label2vec._tiles import padded
from gensim_labels.label2vec._weights import Weights

BETA_1 = 0.6
BETA_2 = 0.95
MANY_LABELS = 500
MIN_EPOCHS = 4  # shorter runs, as in a loop of single epochs, are not smoothed
WARM_RATE = 0.25  # a trained model takes shorter steps
REFIT_SHARE = 8  # after the smoothing, the last of so many parts of a run fits only the outputs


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
        """Give what to subtract from the weights."""
        gradient = gradient @ whitening(gradient, floor=0.05)
        self.steps += 1
        self.second_moment *= BETA_2
        self.second_moment += lengths(gradient) ** 2
        self.first_moment *= BETA_1
        self.first_moment += gradient
        scale = np.sqrt(self.second_moment * _bias_correction(BETA_2, self.steps))
        rates = rate * _bias_correction(BETA_1, self.steps) / (scale + 1e-12)
        return np.multiply(self.first_moment, rates, out=gradient)


def _bias_correction(beta: float, steps: int) -> float:
    """Give the factor that turns a decaying sum of so many steps into their mean."""
    return (1 - beta) / (1 - beta**steps)


@dataclass
class SolverState:
    """All that a checkpoint needs."""

    inputs: np.ndarray  # (rows, padded size)
    outputs: np.ndarray  # (nodes, padded size)
    input_adam: RowAdam
    output_adam: RowAdam
    rate_factor: float
    last_loss: float | None
    losses: list[dict[str, float]]  # the model's


class CountsSolver:
    """One run, on its own copy of the weights, laid out for the tiles."""

    def __init__(
        self, graphs: LabelGraphs, weights: Weights, *, epochs: int, smoothing: float
    ) -> None:
        self._graphs = graphs
        self._tiles = tiles = graphs.tiles
        self._size = weights.vectors.shape[1]
        self._smoothing = smoothing if epochs >= MIN_EPOCHS else 0.0
        refit_epochs = max(1, epochs // REFIT_SHARE) if self._smoothing else 0
        self._joint_epochs = epochs - refit_epochs

        # With few labels, all steps line up in few directions, and together go much further.
        rate_factor = min(1.0, len(tiles.rows) / MANY_LABELS) ** 0.25
        if weights.syn1.any():
            rate_factor *= WARM_RATE
        inputs = weights.vectors[tiles.rows]
        self.state = SolverState(
            inputs=padded(inputs),
            outputs=padded(weights.syn1),
            input_adam=RowAdam.like(inputs),
            output_adam=RowAdam.like(weights.syn1),
            rate_factor=rate_factor,
            last_loss=None,
            losses=[],
        )
        self._input_gradient = padded(inputs)
        self._nodes = padded(weights.syn1[tiles.nodes])
        self._node_gradient = padded(self._nodes)

    def step(self, epoch: int, rate: float) -> float:
        """Take one step, and give the loss before it, or NaN if the step overflowed."""
        try:
            with single_threaded_blas(), np.errstate(over="raise", invalid="raise"):
                return self._step(epoch, rate)
        except (FloatingPointError, np.linalg.LinAlgError):
            return np.nan

    def write_to(self, weights: Weights) -> None:
        weights.vectors[self._tiles.rows] = self.state.inputs[:, : self._size]
        weights.syn1[:] = self.state.outputs[:, : self._size]

    def _step(self, epoch: int, rate: float) -> float:
        state, size = self.state, self._size
        inputs, outputs = state.inputs[:, :size], state.outputs[:, :size]
        loss = self._evaluate(self._input_gradient, self._node_gradient)
        if state.last_loss is not None and loss > state.last_loss:
            state.rate_factor /= 2
        state.last_loss = loss
        rate *= state.rate_factor

        outputs -= state.output_adam.step(self._node_gradient[: len(outputs), :size], rate)
        if epoch < self._joint_epochs:
            inputs -= state.input_adam.step(self._input_gradient[:, :size], rate)
        if self._smoothing and epoch + 1 == self._joint_epochs:
            smooth(
                inputs,
                outputs,
                self._graphs,
                strength=self._smoothing,
                loss_before=loss,
                current_loss=self._evaluate,
            )
            state.output_adam.first_moment[:] = 0
            state.last_loss = None
        return loss

    def _evaluate(
        self, input_gradient: np.ndarray | None = None, node_gradient: np.ndarray | None = None
    ) -> float:
        state, tiles = self.state, self._tiles
        np.take(state.outputs, tiles.nodes, axis=0, out=self._nodes, mode="clip")
        return tiles.evaluate(state.inputs, self._nodes, input_gradient, node_gradient).loss
