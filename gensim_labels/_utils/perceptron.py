"""A small perceptron that corrects a logit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from gensim_labels._ext import tagger_ranker
from gensim_labels._utils.ragged import blocks

WIDTHS = (64, 32)
BATCH_SIZE = 512
EPOCHS = 16
MAX_ROWS_SEEN = 5_000_000  # in all epochs; more data takes fewer
MIN_STEPS_PER_EPOCH = 25  # little data takes smaller batches
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.05
BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-7
# Gaussian input noise has std INPUT_NOISE / sqrt(positives), so small training sets do not overfit.
INPUT_NOISE = 20.0
MAX_INPUT_NOISE = 1.0
# From so many documents on, too little fitting is the greater danger.
PLENTY = 1000
PLENTY_LEARNING_RATE = 0.01
PLENTY_INPUT_NOISE = 6.0
MIN_STD = 0.1
COLUMNS_AT_ONCE = 16  # a copy of all the features would be the peak of a fit's memory
AVERAGING = 0.01  # the kept weights are a running mean, which is steadier than the last step's


@dataclass(frozen=True)
class Rule:
    """A fixed linear model over named features, whose logit a `Perceptron` corrects."""

    weights: Mapping[str, float]
    bias: float

    def logits(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """Weigh the features. Those that the data lacks, such as an encoder's, are left out."""
        names = [name for name in self.weights if name in features]
        total = sum(self.weights[name] * features[name] for name in names)
        return np.asarray(total + self.bias, np.float32)


@dataclass
class RankerData:
    """Rows of features, with the logit to correct, the right answer and a weight for each."""

    rows: np.ndarray
    logits: np.ndarray
    right: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "RankerData":
        return RankerData(*(column.take(rows, axis=0) for column in vars(self).values()))


@dataclass
class Perceptron:
    """Two hidden layers, whose output is added to a given logit. With little to learn from, it
    stays near that logit; scikit-learn's perceptron has no such offset.

    Inputs are clipped to the range seen in training, beyond which the output would be arbitrary.
    """

    layers: "Layers"
    low: np.ndarray
    high: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the change of the logit for each of `rows` (n, features)."""
        return self.from_columns(np.ascontiguousarray(rows.T))

    def from_columns(self, columns: Iterable[np.ndarray]) -> np.ndarray:
        """Return the same from an array (n,) for each feature, which saves stacking them."""
        return tagger_ranker.forward(columns, self.low, self.high, self.layers) + self.layers.bias3

    @classmethod
    def fit(
        cls,
        data: RankerData,
        training: np.ndarray,
        validation: np.ndarray,
        documents: int,
        rng: np.random.Generator,
        *,
        effort: float = 1.0,
    ) -> "Perceptron":
        """Train by AdamW, and keep the epoch that does best in validation.

        `training` and `validation` are rows of `data`. `effort` scales the number of epochs.
        """
        low, high, centre, std = _column_statistics(data.rows, training)
        scale = 1 / np.maximum(std, MIN_STD)
        optimizer = _AdamW(_shapes(len(scale)), rng)
        size = int(np.clip(len(training) // MIN_STEPS_PER_EPOCH, 16, BATCH_SIZE))
        epochs = int(effort * np.clip(MAX_ROWS_SEEN // len(training), EPOCHS // 2, EPOCHS))
        has_plenty = documents >= PLENTY
        rate = PLENTY_LEARNING_RATE if has_plenty else LEARNING_RATE
        noise = PLENTY_INPUT_NOISE if has_plenty else INPUT_NOISE
        noise = min(noise / np.sqrt(data.right[training].sum() + 1), MAX_INPUT_NOISE)

        # Each batch takes a random stretch of this, which is far quicker than drawing anew.
        jitter = (noise * rng.standard_normal((4 * BATCH_SIZE, len(scale)))).astype(np.float32)
        snapshots = []
        for epoch in range(epochs):
            order = rng.permutation(training)
            for block in blocks(len(order), size):
                batch, start = data.take(order[block]), rng.integers(3 * BATCH_SIZE)
                batch.rows -= centre
                batch.rows *= scale
                batch.rows += jitter[start : start + len(batch.rows)]
                optimizer.step(batch, rate * (1 - epoch / epochs))
            snapshots.append(cls(optimizer.average().on_raw_features(centre, scale), low, high))
        held_out = data.take(validation)
        return min(snapshots, key=lambda snapshot: snapshot._loss(held_out))

    @classmethod
    def averaged(cls, nets: list["Perceptron"]) -> "Perceptron":
        """Join perceptrons side by side into one that gives the mean of their outputs."""
        parts = [net.layers for net in nets]
        layers = Layers(
            weights1=np.hstack([part.weights1 for part in parts]),
            bias1=np.hstack([part.bias1 for part in parts]),
            weights2=block_diag(*(part.weights2 for part in parts)),
            bias2=np.hstack([part.bias2 for part in parts]),
            weights3=np.hstack([part.weights3 for part in parts]) / len(parts),
            bias3=np.mean([part.bias3 for part in parts], axis=0),
        )
        low = np.min([net.low for net in nets], axis=0)
        return cls(layers, low, np.max([net.high for net in nets], axis=0))

    def _loss(self, data: RankerData) -> float:
        logits = data.logits + self(data.rows)
        return float(data.weights @ (np.logaddexp(0, logits) - data.right * logits))


def _column_statistics(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the least, largest, mean and deviation of each column in these rows: (4, columns)."""
    found = []
    for columns in np.array_split(table, -(-table.shape[1] // COLUMNS_AT_ONCE), axis=1):
        part = columns[rows]
        found.append([part.min(axis=0), part.max(axis=0), part.mean(axis=0), part.std(axis=0)])
    return np.hstack(found)


@dataclass
class Layers:
    weights1: np.ndarray
    bias1: np.ndarray
    weights2: np.ndarray
    bias2: np.ndarray
    weights3: np.ndarray
    bias3: np.ndarray

    def on_raw_features(self, centre: np.ndarray, scale: np.ndarray) -> "Layers":
        weights = self.weights1 * scale[:, None]
        return replace(self, weights1=weights, bias1=self.bias1 - centre @ weights)

    def gradient(self, data: RankerData, out: "Layers") -> None:
        """Write the gradient of the weighted mean log loss."""
        hidden1 = np.maximum(data.rows @ self.weights1 + self.bias1, 0)
        hidden2 = np.maximum(hidden1 @ self.weights2 + self.bias2, 0)
        probabilities = expit(hidden2 @ self.weights3 + self.bias3 + data.logits)

        error3 = (probabilities - data.right) * data.weights / len(probabilities)
        error2 = error3[:, None] * self.weights3 * (hidden2 > 0)
        error1 = error2 @ self.weights2.T * (hidden1 > 0)

        ones = np.ones_like(error3)  # BLAS sums the rows faster than NumPy does
        out.weights1[:], out.bias1[:] = data.rows.T @ error1, ones @ error1
        out.weights2[:], out.bias2[:] = hidden1.T @ error2, ones @ error2
        out.weights3[:], out.bias3[:] = error3 @ hidden2, error3.sum()


def _shapes(inputs: int) -> list[tuple[int, ...]]:
    wide, narrow = WIDTHS
    return [(inputs, wide), (wide,), (wide, narrow), (narrow,), (narrow,), (1,)]


class _AdamW:
    """Keeps all weights in one array, so that a step is a handful of NumPy calls."""

    def __init__(self, shapes: list[tuple[int, ...]], rng: np.random.Generator) -> None:
        self._shapes = shapes
        self._ends = np.cumsum([np.prod(shape) for shape in shapes])
        zeros = np.zeros((5, self._ends[-1]), np.float32)
        self._weights, self._gradient, self._momentum, self._variance, self._average = zeros
        self._layers, self._layer_gradients = self._view(self._weights), self._view(self._gradient)
        for weights in (self._layers.weights1, self._layers.weights2):
            weights[:] = rng.standard_normal(weights.shape) / np.sqrt(len(weights))
        self._steps = 0

    def step(self, data: RankerData, rate: float) -> None:
        self._layers.gradient(data, self._layer_gradients)
        self._steps += 1
        self._momentum = BETA1 * self._momentum + (1 - BETA1) * self._gradient
        self._variance = BETA2 * self._variance + (1 - BETA2) * self._gradient**2
        bias_correction = (1 - BETA2**self._steps) ** 0.5 / (1 - BETA1**self._steps)
        direction = bias_correction * self._momentum / (np.sqrt(self._variance) + EPSILON)
        self._weights -= rate * (direction + WEIGHT_DECAY * self._weights)

        # The first steps count for more, or the average would long remember its start at zero.
        share = max(AVERAGING, 5 / (self._steps + 4))
        self._average = (1 - share) * self._average + share * self._weights

    def average(self) -> Layers:
        return self._view(self._average)

    def _view(self, flat: np.ndarray) -> Layers:
        pieces = zip(np.split(flat, self._ends[:-1]), self._shapes, strict=True)
        return Layers(*(piece.reshape(shape) for piece, shape in pieces))
