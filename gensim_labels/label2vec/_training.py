"""One call of `train`, by either solver: its epochs, its checkpoints and its smoothing."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from gensim_labels._base.epochs import EpochLoop, Resumable
from gensim_labels._base.gensim_threads import Epoch
from gensim_labels._base.options import Schedule
from gensim_labels._utils.progress import progress_bar
from gensim_labels.label2vec import _sgd
from gensim_labels.label2vec._data import Totals, TrainingData, require_pairs
from gensim_labels.label2vec._full_batch import CountsSolver, SolverState, smoothed_and_refitted
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._hyperparameters import Hyperparameters
from gensim_labels.label2vec._summing import PairSummer
from gensim_labels.label2vec._weights import Weights

logger = logging.getLogger(__name__)


class Model(Protocol):
    """What a trainer needs of Label2Vec, which holds the weights so that callbacks see them."""

    losses: list[dict[str, float]]
    min_alpha_yet_reached: float
    total_train_time: float
    train_count: int
    _totals: Totals | None

    @property
    def _train_on_threads(self) -> Callable[..., int]: ...
    def _hyperparameters(self) -> Hyperparameters: ...
    def _summer(self) -> PairSummer: ...
    def _start_or_extend(self, data: TrainingData) -> LabelGraphs | None: ...
    def _restore_key_orders(self) -> None: ...
    def _weights(self) -> Weights: ...
    def _checked_weights(self) -> Weights: ...
    def _set_weights(self, weights: Weights) -> None: ...
    def _end_epoch(self, loss: float, weights: Weights, loop: EpochLoop) -> None: ...
    def _run_identity(self, schedule: Schedule, data: TrainingData) -> object: ...


class SgdTrainer:
    """Walks the examples on gensim's threads, and then smooths the vectors."""

    def __init__(
        self, model: Model, data: TrainingData, schedule: Schedule, loop: EpochLoop
    ) -> None:
        assert not isinstance(data, Totals)  # the model refuses those as it reads them
        self._model = model
        self._data = data
        self._schedule = schedule
        self._loop = loop
        self._hyperparameters = model._hyperparameters()
        self._summer = summer = model._summer()
        self._examples = _sgd.examples_of(data, self._hyperparameters, schedule)
        require_pairs(self._examples.is_input.sum(), data.report)
        self._graphs = model._start_or_extend(data)
        self._solver = _sgd.SgdSolver(
            self._examples,
            model._weights().tree,
            epochs=schedule.epochs,
            workers=summer.workers,
            seed=summer.seed,
        )

    def train(self) -> int:
        """Run the epochs, and return the number of pairs trained on."""
        pairs = self._model._train_on_threads(
            self._begin_epoch, self._examples.sizes, self._schedule, self._loop, self._identity
        )
        weights = self._current_weights()
        strength = self._hyperparameters.smoothing_of_run(self._schedule.epochs)
        # A few more documents do not show the labels' neighbourhoods.
        is_most_of_the_data = 2 * self._data.uses.sum() >= weights.uses.sum()
        if strength and is_most_of_the_data:
            graphs = self._graphs or self._summer.graphs(self._data, weights.tree)
            self._model._set_weights(smoothed_and_refitted(weights, graphs, strength))
        return pairs

    def _identity(self) -> object:
        return self._model._run_identity(self._schedule, self._data)

    def _current_weights(self) -> Weights:
        self._model._restore_key_orders()  # a callback may have sorted or changed the weights
        return self._model._checked_weights()

    def _begin_epoch(self, number: int) -> Epoch:
        weights = self._current_weights().for_training()
        self._model._set_weights(weights)
        if self._hyperparameters.smoothing:  # without it, SGD is the published method
            weights = weights.damped(self._data.uses)
        return self._solver.epoch(weights, number, self._finish_epoch)

    def _finish_epoch(self, sums: np.ndarray) -> None:
        loss, pair_weight = sums
        weights = self._model._weights()
        weights = replace(weights, trained=weights.trained | self._examples.is_input)
        self._model._end_epoch(float(loss / pair_weight), weights, self._loop)


class CountsTrainer:
    """Takes full-batch steps on the sum of the new data and all that the model has seen."""

    _bar: Any

    def __init__(
        self, model: Model, data: TrainingData, schedule: Schedule, loop: EpochLoop
    ) -> None:
        self._model = model
        self._schedule = schedule
        self._loop = loop
        graphs = model._start_or_extend(data)
        weights = model._checked_weights().for_training()
        totals = model._summer().totals(data)
        self._totals = totals if model._totals is None else model._totals + totals
        self._graphs = graphs or model._summer().graphs(self._totals, weights.tree)
        smoothing = model._hyperparameters().smoothing_of_run(schedule.epochs)
        self._solver = CountsSolver(
            self._graphs, weights, epochs=schedule.epochs, smoothing=smoothing
        )

    def train(self) -> int:
        """Run the epochs, and return the number of pairs trained on."""
        model, epochs = self._model, self._schedule.epochs
        resumable = Resumable(self._identity, SolverState, self._checkpoint, self._resume)
        with progress_bar("training", epochs, model._summer().progress, "epochs") as self._bar:
            epochs_run = self._loop.run(epochs, self._train_epoch, resumable)
        model._set_weights(replace(self._solver.weights, uses=self._totals.uses))
        model._totals = self._totals
        model.train_count += 1
        return self._graphs.tiles.pairs * epochs_run

    def _identity(self) -> object:
        return self._model._run_identity(self._schedule, self._totals)

    def _checkpoint(self) -> SolverState:
        return replace(self._solver.state, losses=self._model.losses)

    def _resume(self, state: SolverState) -> None:
        self._solver.state = state
        self._model.losses = state.losses

    def _train_epoch(self, epoch: int) -> None:
        model, solver = self._model, self._solver
        began = time.perf_counter()
        last_epoch = max(self._schedule.epochs - 1, 1)
        rate = self._schedule.alpha_at(epoch / last_epoch)
        loss = solver.step(epoch, rate)
        model.min_alpha_yet_reached = rate
        model._end_epoch(loss, solver.weights, self._loop)
        seconds = time.perf_counter() - began
        model.total_train_time += seconds
        logger.info("EPOCH %i: loss %.4f, took %.1fs", epoch, loss, seconds)
        self._bar.update()
