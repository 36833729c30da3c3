"""Run the joint space's passes over the documents, with progress, callbacks and checkpoints."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gensim_labels._storage.fields import from_state, to_state
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._job import Job
from gensim_labels.tagger._matrices import Sparse
from gensim_labels.tagger._space import Space, Usage
from gensim_labels.tagger._space_training import SpaceTrainer, Weights

logger = logging.getLogger(__name__)

LAST_RATE = 0.1  # of alpha


@dataclass
class Course:
    """Some passes that end in a space. `rows` draws the documents of a pass, and `start` gives
    the first weights; without it they are those of the course before."""

    labels: Ragged
    usage: Usage
    recipes: Sparse
    rows: Callable[[np.random.Generator], np.ndarray]
    epochs: int
    first_rate: float
    start: Callable[[], Weights] | None


@dataclass
class Progress:
    """What a checkpoint holds. `epochs` counts the passes of the course under way."""

    spaces: list[Space] = field(default_factory=list)
    weights: Weights | None = None
    epochs: int = 0
    losses: list[float] = field(default_factory=list)


def train_spaces(courses: list[Course], bags: Sparse, job: Job) -> list[Space]:
    saved = job.checkpoint.restore()[1] if job.checkpoint else None
    progress = from_state(Progress, saved) if saved else Progress()
    for loss in progress.losses:
        job.on_epoch_end(loss, True)
    total = sum(course.epochs for course in courses)
    for number in range(len(progress.spaces), len(courses)):
        course = courses[number]
        if course.start and not progress.epochs:
            progress.weights = course.start()
        assert progress.weights is not None
        trainer = SpaceTrainer(bags, course.labels, course.recipes, course.usage, job.workers)
        earlier = sum(other.epochs for other in courses[:number])
        while progress.epochs < course.epochs:
            _one_pass(trainer, course, progress, earlier + progress.epochs + 1, total, job)
        progress.spaces.append(progress.weights.frozen(course.recipes, job.workers))
        progress.epochs = 0
    return progress.spaces


def _one_pass(
    trainer: SpaceTrainer, course: Course, progress: Progress, step: int, total: int, job: Job
) -> None:
    assert progress.weights is not None
    # Callbacks hear of the passes that lead to the final weights, not of other folds.
    reported = step > total - job.epochs
    if reported:
        job.on_epoch_begin()
    rng = job.rng("pass", step)
    rows = course.rows(rng)
    rates = job.alpha * np.linspace(course.first_rate, LAST_RATE, course.epochs + 1)
    with progress_bar(f"pass {step}/{total}", len(rows), job.progress) as bar:
        span = rates[progress.epochs], rates[progress.epochs + 1]
        loss = trainer.epoch(progress.weights, rows, span, rng, bar)
    logger.info("pass %i of %i over %i documents: loss %.4f", step, total, len(rows), loss)
    progress.epochs += 1
    progress.losses += [loss] * reported
    if job.checkpoint:
        job.checkpoint.save(step, to_state(progress))
    if reported:
        job.on_epoch_end(loss, False)
