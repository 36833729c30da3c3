"""The counts solver: a few preconditioned full-batch steps on Eq. 1, and a smoothing."""

import numpy as np

from gensim_labels.label2vec._geometry import lengths, unit, whitening
from gensim_labels.label2vec._neighbours import Neighbours
from gensim_labels.label2vec._tiles import PairTiles, padded
from gensim_labels.storage import State

MOMENTUM = 0.6
SCALE_MOMENTUM = 0.95
MANY_LABELS = 500
REFIT_SHARE = 4  # after the smoothing, the last of so many parts of a run fits only the outputs


class RowAdam:
    """Adam on whitened gradients, with one second moment per row: a rate is a step's length.

    A few directions take most of the raw gradient. Whitening lets the others learn as fast, which
    halves the steps that a given loss takes.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self.padded, self.gradient = padded(weights), padded(np.zeros_like(weights))
        self.weights = self.padded[:, : weights.shape[1]]
        self.mean = np.zeros(weights.shape, dtype=np.float32)
        self.square = np.zeros((len(weights), 1), dtype=np.float32)
        self.steps = np.zeros((), dtype=np.int64)

    def step(self, rate: float) -> None:
        gradient = self.gradient[:, : self.weights.shape[1]]
        gradient = gradient @ whitening(gradient, floor=0.05)
        self.steps += 1
        self.square *= SCALE_MOMENTUM
        self.square += lengths(gradient) ** 2
        self.mean *= MOMENTUM
        self.mean += gradient
        spread = np.sqrt(self.square * _average(SCALE_MOMENTUM, int(self.steps)))
        rates = rate * _average(MOMENTUM, int(self.steps)) / (spread + 1e-12)
        self.weights -= np.multiply(self.mean, rates, out=gradient)

    def state(self) -> State:
        return {name: getattr(self, name) for name in ("weights", "mean", "square", "steps")}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[...] = state[name]


def _average(momentum: float, steps: int) -> float:
    """Give the factor that turns a decaying sum of so many steps into their mean."""
    return (1 - momentum) / (1 - momentum**steps)


class CountsSolver:
    """One run, on its own copy of the weights, laid out for the tiles."""

    def __init__(
        self,
        tiles: PairTiles,
        neighbours: Neighbours,
        vectors: np.ndarray,
        syn1: np.ndarray,
        epochs: int,
        smoothing: float,
    ) -> None:
        self._tiles, self._neighbours, self._smoothing = tiles, neighbours, smoothing
        self._inputs, self._outputs = RowAdam(vectors[tiles.rows]), RowAdam(syn1)
        self._joint_epochs = epochs
        if smoothing and epochs >= REFIT_SHARE:
            self._joint_epochs -= epochs // REFIT_SHARE
        else:
            self._smoothing = 0.0
        # With few labels, all steps line up in few directions, and together go much further.
        self._caution = min(1.0, len(tiles.rows) / MANY_LABELS) ** 0.25
        self._last_loss = np.inf
        self._copies = padded(syn1[tiles.nodes]), padded(syn1[tiles.nodes])

    def step(self, epoch: int, rate: float) -> float:
        """Take one step, and give the loss before it. A rise halves all later steps."""
        inputs, outputs = self._inputs, self._outputs
        nodes, node_gradient = self._copies
        np.take(outputs.padded, self._tiles.nodes, axis=0, out=nodes, mode="clip")
        joint = epoch < self._joint_epochs
        found = self._tiles.evaluate(inputs.padded, nodes, inputs.gradient, node_gradient)
        outputs.gradient = node_gradient[: len(outputs.weights)]
        if found.loss > self._last_loss:
            self._caution /= 2
        rate, self._last_loss = rate * self._caution, found.loss
        outputs.step(rate)
        if joint:
            inputs.step(rate)
        if self._smoothing and epoch + 1 == self._joint_epochs:
            self._smooth()
        return found.loss

    def write(self, vectors: np.ndarray, syn1: np.ndarray) -> None:
        vectors[self._tiles.rows], syn1[:] = self._inputs.weights, self._outputs.weights

    def state(self) -> State:
        control = np.array([self._caution, self._last_loss])
        return {
            "inputs": self._inputs.state(),
            "outputs": self._outputs.state(),
            "control": control,
        }

    def restore(self, state: State) -> None:
        self._inputs.restore(state["inputs"])
        self._outputs.restore(state["outputs"])
        self._caution, self._last_loss = state["control"].tolist()

    def _smooth(self) -> None:
        inputs, outputs = self._inputs.weights, self._outputs.weights
        # Eq. 1 sees only the products of inputs and outputs, so this change of basis is free.
        basis = whitening(inputs, floor=0.5)
        inputs[:], outputs[:] = inputs @ basis, outputs @ np.linalg.inv(basis)
        inputs[:] = lengths(inputs) * self._neighbours.smoothed(unit(inputs), self._smoothing)
        self._outputs.mean[:], self._last_loss = 0, np.inf
