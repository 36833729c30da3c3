"""Train the joint space in phases, on the epoch loop that all models share."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gensim_labels._base.epochs import Resumable
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import Epochs, TrainingRun
from gensim_labels.tagger._space._softmax import Embeddings, SoftmaxTrainer
from gensim_labels.tagger._space._vectors import Space

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingPhase:
    """Some epochs that end in a space.

    `rows` are the documents to train on. `start` returns the first embeddings; without it they are
    the last ones of the phase before.
    """

    documents: TrainingSet
    stats: LabelStats
    composition: Sparse
    rows: np.ndarray
    epochs: int
    start_alpha: float
    start: Callable[[], Embeddings] | None


@dataclass
class Progress:
    """What a checkpoint holds: the finished phases' spaces, and the embeddings under way."""

    spaces: list[Space] = field(default_factory=list)
    embeddings: Embeddings | None = None
    losses: list[float] = field(default_factory=list)


def train_spaces(
    phases: list[TrainingPhase], tfidf: Sparse, epochs: Epochs, run: TrainingRun
) -> list[Space]:
    """Return each phase's space. `tfidf` has a row for each document."""
    steps = [(phase, epoch) for phase in phases for epoch in range(phase.epochs)]
    # Callbacks hear of the epochs that lead to the final space, not of other folds.
    unreported = len(steps) - epochs.schedule.epochs
    progress = Progress()

    def train_epoch(step: int) -> None:
        phase, epoch = steps[step]
        if phase.start and epoch == 0:
            progress.embeddings = phase.start()
        assert progress.embeddings is not None
        trainer = SoftmaxTrainer(
            tfidf,
            phase.documents,
            phase.composition,
            phase.stats,
            logit_scale=run.settings.logit_scale,
            workers=run.workers,
        )
        rng = run.rng("pass", step + 1)
        rows = phase.rows
        alphas = np.linspace(phase.start_alpha, epochs.schedule.end_alpha, phase.epochs + 1)
        name = f"pass {step + 1}/{len(steps)}"
        with progress_bar(name, len(rows), run.progress) as bar:
            span = alphas[epoch], alphas[epoch + 1]
            loss = trainer.epoch(progress.embeddings, rows, span, rng, bar)
        logger.info("%s over %i documents: loss %.4f", name, len(rows), loss)
        if epoch == phase.epochs - 1:
            progress.spaces.append(
                Space.packed(progress.embeddings, phase.composition, run.workers)
            )
        if step >= unreported:
            progress.losses.append(loss)
            epochs.report_losses(progress.losses)

    def resume(saved: Progress) -> None:
        nonlocal progress
        progress = saved
        epochs.report_losses(progress.losses)

    resumable = Resumable(lambda: epochs.identity, Progress, lambda: progress, resume)
    epochs.loop.run(len(steps), train_epoch, resumable, unreported=unreported)
    return progress.spaces
