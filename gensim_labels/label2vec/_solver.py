"""The counts solver: a few preconditioned full-batch steps on Eq. 1, and a smoothing."""

import numpy as np

from gensim_labels._storage.fields import State
from gensim_labels.label2vec._geometry import lengths, unit, whitening
from gensim_labels.label2vec._neighbours import Neighbours
from gensim_labels.label2vec._tiles import PairTiles, padded

MOMENTUM = 0.6
SCALE_MOMENTUM = 0.95
MANY_LABELS = 500
MIN_EPOCHS = 4  # shorter runs, as in a loop of single epochs, are not smoothed
WARM_CAUTION = 0.25  # a trained model takes shorter steps
LOSS_ALLOWANCE = 0.05  # smoothing is weakened until it adds no more than this share to the loss
RIDGE = 0.05
REFIT_SHARE = 8  # after the smoothing, the last of so many parts of a run fits only the outputs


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
        if smoothing and epochs >= MIN_EPOCHS:
            self._joint_epochs -= max(1, epochs // REFIT_SHARE)
        else:
            self._smoothing = 0.0
        # With few labels, all steps line up in few directions, and together go much further.
        self._caution = min(1.0, len(tiles.rows) / MANY_LABELS) ** 0.25
        self._caution *= WARM_CAUTION if syn1.any() else 1
        self._last_loss = np.inf
        self._nodes, self._node_gradient = padded(syn1[tiles.nodes]), padded(syn1[tiles.nodes])

    def step(self, epoch: int, rate: float) -> float:
        """Take one step, and give the loss before it. A rise halves all later steps."""
        inputs, outputs = self._inputs, self._outputs
        loss = self._evaluate(inputs.gradient, self._node_gradient)
        outputs.gradient = self._node_gradient[: len(outputs.weights)]
        if loss > self._last_loss:
            self._caution /= 2
        rate, self._last_loss = rate * self._caution, loss
        outputs.step(rate)
        if epoch < self._joint_epochs:
            inputs.step(rate)
        if self._smoothing and epoch + 1 == self._joint_epochs:
            self._smooth()
        return loss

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

    def _evaluate(self, *gradients: np.ndarray) -> float:
        np.take(self._outputs.padded, self._tiles.nodes, axis=0, out=self._nodes, mode="clip")
        return self._tiles.evaluate(self._inputs.padded, self._nodes, *gradients).loss

    def _smooth(self) -> None:
        inputs, outputs = self._inputs.weights, self._outputs.weights
        # Eq. 1 sees only the products of inputs and outputs, so this change of basis is free.
        basis = whitening(inputs, floor=0.5)
        old_inputs, old_outputs = inputs @ basis, outputs @ np.linalg.inv(basis)
        smooth = self._neighbours.smoother(unit(old_inputs))
        allowed = self._last_loss * (1 + LOSS_ALLOWANCE * max(1, self._smoothing))
        for share in (1, 1 / 2, 1 / 4, 1 / 8, 0):
            inputs[:] = lengths(old_inputs) * smooth(share * self._smoothing)
            outputs[:] = old_outputs @ _map_back(inputs, old_inputs, self._tiles.label_weights).T
            if not share or self._evaluate() <= allowed:
                break
        self._outputs.mean[:], self._last_loss = 0, np.inf


def _map_back(new: np.ndarray, old: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find the matrix that best turns the new inputs into the old, by weighted least squares.

    Moved into the outputs, it undoes much of what the smoothing did to the scores: nearly all of
    it when there are fewer labels than dimensions.
    """
    weighted = new.T * weights.astype(np.float32)
    gram = (weighted @ new).astype(np.float64)
    ridge = RIDGE * np.trace(gram) / len(gram) * np.eye(len(gram))
    return np.linalg.solve(gram + ridge, weighted @ old + ridge).astype(np.float32)
