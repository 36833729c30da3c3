"""Turn a mode's epochs into jobs for gensim's threads."""

from collections.abc import Callable, Sequence

import numpy as np

from gensim_labels._base.gensim_threads import Run
from gensim_labels._base.options import Schedule
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.aitextml._corpus import TrainingCorpus
from gensim_labels.aitextml._mode import Epoch, Mode, TrainingData
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Label

# gensim sizes a job by its documents' words, but their labels' descriptions may be far longer.
# A job therefore looks for Ctrl-C after this many documents.
_DOCUMENTS_PER_CALL = 64


def training_data(
    mode: Mode, space: Space, corpus: TrainingCorpus, labels: Sequence[Label], rows: np.ndarray
) -> TrainingData:
    """Prepare a corpus whose documents have these `dv` rows, and whose labels are counted."""
    corpus.renumber_words(space.vocabulary)
    described = [
        label if count and mode.options.label_weight else None
        for label, count in zip(labels, space.label_counts, strict=True)
    ]
    texts, descriptions = mode.training_words(space, corpus.encoded, described)
    return TrainingData(texts, corpus.encoded.labels, rows, descriptions)


class Training:
    """The jobs of one call of `train`.

    Callbacks and checkpoints change the model between epochs, so each epoch asks `current` for the
    model's parts. `record` takes each epoch's losses.
    """

    def __init__(
        self,
        data: TrainingData,
        sizes: np.ndarray,
        schedule: Schedule,
        current: Callable[[], tuple[Mode, Space, Locks]],
        record: Callable[[dict[str, float]], None],
    ) -> None:
        self._data, self._current, self._record = data, current, record
        self.run = Run(self._job, sizes, self._begin_epoch, self._finish_epoch, schedule)

    def _begin_epoch(self, number: int) -> np.ndarray:
        """Give the order of the documents that have text."""
        mode, self._space, locks = self._current()
        seed = stable_seed(mode.seed, "epoch", number)
        self._epoch: Epoch = mode.epoch(self._space, locks, self._data, seed)
        rng = np.random.default_rng(stable_seed(mode.seed, "order", number))
        return rng.permutation(np.flatnonzero(self.run.sizes))

    def _job(self, positions: np.ndarray, alpha: float, number: int) -> np.ndarray:
        sums = np.zeros((2, 1))
        for block in blocks(len(positions), _DOCUMENTS_PER_CALL):
            if not self.run.stopped.is_set():
                sums = sums + self._epoch.train(positions[block], alpha)
        return sums

    def _finish_epoch(self, sums: np.ndarray) -> None:
        means = sums[0] / np.maximum(sums[1], 1)
        losses = self._epoch.finish(means)
        if not all(np.isfinite(x).all() for x in (means, self._space.bilinear, self._space.lv)):
            raise InputError("Training diverged: the weights are not finite. Lower alpha.")
        self._record(losses)
