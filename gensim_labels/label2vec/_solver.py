"""The counts solver: full-batch Adam on Eq. 1."""

import numpy as np

from gensim_labels.label2vec._tiles import PairTiles, padded
from gensim_labels.storage import State

MOMENTUM = 0.8
SCALE_MOMENTUM = 0.95


class RowAdam:
    """Adam with one second moment per row, so that no axis of the space is special."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = padded(weights)
        self.gradient = padded(np.zeros_like(weights))
        self.mean = np.zeros_like(self.weights)
        self.square = np.zeros(len(weights), dtype=np.float32)
        self._size = weights.shape[1]

    def step(self, rate: float, number: int) -> None:
        """Take step `number`, counted from 1. This uses the gradient up."""
        gradient = self.gradient
        self.square *= SCALE_MOMENTUM
        self.square += np.einsum("ij,ij->i", gradient, gradient) / self._size
        self.mean *= MOMENTUM
        self.mean += gradient
        spread = np.sqrt(self.square * ((1 - SCALE_MOMENTUM) / (1 - SCALE_MOMENTUM**number)))
        rates = rate * (1 - MOMENTUM) / (1 - MOMENTUM**number) / (spread + 1e-12)
        self.weights -= np.multiply(self.mean, rates[:, None], out=gradient)

    def state(self) -> State:
        return {"weights": self.weights, "mean": self.mean, "square": self.square}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]


class CountsSolver:
    """Works on its own copy of the weights, laid out for the tiles."""

    def __init__(self, tiles: PairTiles, vectors: np.ndarray, syn1: np.ndarray) -> None:
        self._tiles = tiles
        self._inputs, self._outputs = RowAdam(vectors[tiles.rows]), RowAdam(syn1[tiles.nodes])

    def step(self, rate: float, number: int) -> float:
        """Take one step, and give the loss before it."""
        inputs, outputs = self._inputs, self._outputs
        found = self._tiles.evaluate(
            inputs.weights, outputs.weights, inputs.gradient, outputs.gradient
        )
        inputs.step(rate, number)
        outputs.step(rate, number)
        return found.loss

    def write(self, vectors: np.ndarray, syn1: np.ndarray) -> None:
        vectors[self._tiles.rows] = self._inputs.weights[:, : vectors.shape[1]]
        syn1[:] = self._outputs.weights[: len(syn1), : syn1.shape[1]]

    def state(self) -> State:
        return {"inputs": self._inputs.state(), "outputs": self._outputs.state()}

    def restore(self, state: State) -> None:
        self._inputs.restore(state["inputs"])
        self._outputs.restore(state["outputs"])
