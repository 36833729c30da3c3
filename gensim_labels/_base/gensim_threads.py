"""Train on gensim's worker threads, without its hangs."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gensim_labels._base.epochs import EpochLoop, Resumable
from gensim_labels._base.model import LabelModel
from gensim_labels._base.options import Schedule
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.threads import single_threaded_blas, worker_count

# Trains on some documents (int64 positions), at a rate, in an epoch counted over the model's life.
# It gives an array of sums, such as losses and their weights, which are added up over the epoch.
Job = Callable[[np.ndarray, float, int], np.ndarray]


@dataclass
class Run:
    """One call of `train`.

    `sizes` is each document's cost. gensim cuts a job when their sum passes `batch_words`, and a
    job cannot be interrupted, so it should take well under a second. `order` gives the positions
    that an epoch visits, and `finish_epoch` receives that epoch's sums.
    """

    job: Job
    sizes: np.ndarray
    order: Callable[[int], np.ndarray]
    finish_epoch: Callable[[np.ndarray], None]
    schedule: Schedule

    stopped: threading.Event = field(default_factory=threading.Event, init=False)
    errors: list[BaseException] = field(default_factory=list, init=False)
    lock: Any = field(default_factory=threading.Lock, init=False)
    sums: Any = field(default=0.0, init=False)
    work: int = field(default=0, init=False)
    bar: Any = field(default=None, init=False)

    def fail(self, error: BaseException) -> None:
        self.errors.append(error)
        self.stopped.set()


class GensimTraining(LabelModel):
    """Drives `Word2Vec._train_epoch` over an encoded corpus. List it before the gensim class.

    gensim's `train` waits for good once a worker or the corpus raises. Here the corpus is already
    in arrays, and a worker's error stops the other jobs and is raised in the caller's thread.
    """

    train_count: int
    min_alpha_yet_reached: float
    _epochs_trained = 0  # part of the saved state, as it seeds each epoch
    _run: Run

    def _train_run(self, run: Run, loop: EpochLoop, identity: Callable[[], object]) -> int:
        """Train, and give the work done in the units of `run.sizes`.

        A checkpoint holds the whole model, so `run.job` must read the weights from the model.
        """
        self.workers = worker_count(self.workers)
        resumable = Resumable(identity, self._state_class, self._get_state, self._resume)
        self._run = run
        try:
            loop.run(run.schedule.epochs, partial(self._run_epoch, run), resumable)
        finally:
            vars(self).pop("_run", None)
        self.train_count += 1
        return run.work

    def _resume(self, state: Any) -> None:
        workers = self.workers
        self._set_state(state)
        self.workers = workers

    def _run_epoch(self, run: Run, epoch: int) -> None:
        order = run.order(self._epochs_trained)
        run.sums = 0.0
        title = f"epoch {epoch + 1}/{run.schedule.epochs}"
        try:
            with single_threaded_blas(), progress_bar(title, len(order), self.progress) as run.bar:
                self._wait_for(run, lambda: self._gensim_epoch(run, order, epoch))
        finally:
            self._clear_post_train()
        self._epochs_trained += 1
        run.finish_epoch(run.sums)
        run.work += int(run.sizes[order].sum())

    def _gensim_epoch(self, run: Run, order: np.ndarray, epoch: int) -> None:
        def positions() -> Iterator[int]:
            for position in order:
                if run.stopped.is_set():
                    return
                yield position

        self._train_epoch(positions(), cur_epoch=epoch, total_examples=len(order))  # type: ignore[attr-defined]

    @staticmethod
    def _wait_for(run: Run, epoch: Callable[[], None]) -> None:
        """Run gensim's epoch aside, so that after Ctrl-C it still drains its queues and ends."""
        finished = threading.Event()

        def guarded() -> None:
            try:
                if not run.stopped.is_set():
                    epoch()
            except BaseException as error:
                run.fail(error)
            finally:
                finished.set()

        thread = threading.Thread(target=guarded, daemon=True)
        try:
            thread.start()  # it waits too, so Ctrl-C may arrive here
            while not finished.wait(0.2):  # a wait without a limit ignores Ctrl-C on Windows
                pass
        finally:
            if not finished.is_set():
                run.stopped.set()
            if thread.is_alive():
                thread.join()
        if run.errors:
            raise run.errors[0]

    # gensim's threads call the remaining methods.

    def _do_train_job(self, positions: list[int], alpha: float, inits: object) -> tuple[int, int]:
        run = self._run
        if not positions or run.stopped.is_set():
            return 0, 0
        try:
            sums = run.job(np.array(positions, dtype=np.int64), alpha, self._epochs_trained)
            with run.lock:
                run.sums = run.sums + sums
                run.bar.update(len(positions))
        except BaseException as error:
            run.fail(error)
        size = int(run.sizes[positions].sum())
        return size, size

    def _raw_word_count(self, job: list[int]) -> int:
        return sum(map(self._run.sizes.item, job))

    def _get_next_alpha(self, epoch_progress: float, cur_epoch: int) -> float:
        """Follow the run's own schedule. gensim's would overwrite `alpha` and `epochs`."""
        schedule = self._run.schedule
        share = (cur_epoch + epoch_progress) / schedule.epochs
        self.min_alpha_yet_reached = schedule.alpha_at(share)
        return self.min_alpha_yet_reached

    def _clear_post_train(self) -> None:
        """Drop whatever was cached from the old weights. Subclasses add their own."""
        self.lv.norms = None
