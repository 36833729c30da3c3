"""Train on gensim's worker threads, without its hangs."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._base.epochs import EpochLoop, Resumable
from gensim_labels._base.model import LabelModel
from gensim_labels._base.options import Schedule, refused
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.threads import single_threaded_blas, worker_count

_ONE_STEP = "build_vocab(corpus) does all the steps together"


class Epoch(NamedTuple):
    """One pass over the documents, which changes the weights in place.

    Attributes
    ----------
    order : ndarray of int64
        The positions of the documents to visit.
    train : callable (positions, rate, stopped) -> ndarray
        One job, of which several run at once. It should end soon once `stopped()` is true. It gives
        sums, such as losses and their weights.
    finish : callable (sums)
        Receives the total of all jobs' sums.
    """

    order: np.ndarray
    train: Callable[[np.ndarray, float, Callable[[], bool]], np.ndarray]
    finish: Callable[[np.ndarray], None]


@dataclass
class _Jobs:
    """What the threads of one epoch share."""

    epoch: Epoch
    sizes: np.ndarray
    schedule: Schedule
    bar: Any
    sums: Any = 0.0
    lock: Any = field(default_factory=threading.Lock)
    stopped: threading.Event = field(default_factory=threading.Event)
    errors: list[BaseException] = field(default_factory=list)

    def positions(self) -> Iterator[int]:
        return takewhile(lambda _: not self.stopped.is_set(), self.epoch.order)

    def train(self, positions: list[int], rate: float) -> None:
        try:
            sums = self.epoch.train(np.array(positions, np.int64), rate, self.stopped.is_set)
            with self.lock:
                self.sums = self.sums + sums
                self.bar.update(len(positions))
        except BaseException as error:
            self._fail(error)

    def run(self, gensim_epoch: Callable[[], object]) -> None:
        """Run gensim's epoch in a thread, so that after Ctrl-C it still drains its queues."""
        finished = threading.Event()

        def guarded() -> None:
            try:
                if not self.stopped.is_set():
                    gensim_epoch()
            except BaseException as error:
                self._fail(error)
            finally:
                finished.set()

        thread = threading.Thread(target=guarded, daemon=True)
        try:
            thread.start()  # it waits too, so Ctrl-C may arrive here
            while not finished.wait(0.2):  # a wait without a limit ignores Ctrl-C on Windows
                pass
        finally:
            if not finished.is_set():
                self.stopped.set()
            if thread.is_alive():
                thread.join()
        if self.errors:
            raise self.errors[0]

    def _fail(self, error: BaseException) -> None:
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
    _jobs: _Jobs  # during an epoch

    add_null_word = refused("add_null_word", _ONE_STEP)
    build_vocab_from_freq = refused("build_vocab_from_freq", _ONE_STEP)
    create_binary_tree = refused("create_binary_tree", _ONE_STEP)
    init_weights = refused("init_weights", _ONE_STEP)
    prepare_vocab = refused("prepare_vocab", _ONE_STEP)
    prepare_weights = refused("prepare_weights", _ONE_STEP)
    scan_vocab = refused("scan_vocab", _ONE_STEP)
    reset_from = refused("reset_from", "to share labels, pass taxonomy=other.taxonomy")
    update_weights = refused("update_weights", "use build_vocab(corpus, update=True)")

    def __str__(self) -> str:
        return repr(self)

    def _train_on_threads(
        self,
        begin_epoch: Callable[[int], Epoch],
        sizes: np.ndarray,
        schedule: Schedule,
        loop: EpochLoop,
        identity: Callable[[], object],
    ) -> int:
        """Run the epochs, and return the work done in the units of `sizes`.

        `begin_epoch` gets the number of epochs in the model's life so far. It must take the weights
        from the model each time, as a checkpoint or a callback may have replaced them. `sizes`
        (documents,) is each document's cost: gensim cuts a job when their sum passes `batch_words`.
        `identity` is as in `Resumable`.
        """
        self.workers = worker_count(self.workers)
        work = 0

        def train_epoch(number: int) -> None:
            nonlocal work
            epoch = begin_epoch(self._epochs_trained)
            sums = self._run_jobs(epoch, number, sizes, schedule)
            self._epochs_trained += 1
            epoch.finish(sums)
            work += int(sizes[epoch.order].sum())

        resumable = Resumable(identity, self._state_class, self._get_state, self._resume)
        loop.run(schedule.epochs, train_epoch, resumable)
        self.train_count += 1
        return work

    def _resume(self, state: Any) -> None:
        workers = self.workers
        self._set_state(state)
        self.workers = workers

    def _run_jobs(self, epoch: Epoch, number: int, sizes: np.ndarray, schedule: Schedule) -> Any:
        """Return the total of the jobs' sums."""
        title, total = f"epoch {number + 1}/{schedule.epochs}", len(epoch.order)
        gensim_epoch = self._train_epoch  # type: ignore[attr-defined]
        with single_threaded_blas(), progress_bar(title, total, self.progress) as bar:
            jobs = self._jobs = _Jobs(epoch, sizes, schedule, bar)
            try:
                jobs.run(
                    lambda: gensim_epoch(jobs.positions(), cur_epoch=number, total_examples=total)
                )
            finally:
                del self._jobs
                self._clear_post_train()
        return jobs.sums

    # gensim's threads call the remaining methods.

    def _do_train_job(self, positions: list[int], alpha: float, inits: object) -> tuple[int, int]:
        if not positions or self._jobs.stopped.is_set():
            return 0, 0
        self._jobs.train(positions, alpha)
        size = int(self._jobs.sizes[positions].sum())
        return size, size

    def _raw_word_count(self, job: list[int]) -> int:
        return sum(map(self._jobs.sizes.item, job))

    def _get_next_alpha(self, epoch_progress: float, cur_epoch: int) -> float:
        """Follow the run's own schedule. gensim's would overwrite `alpha` and `epochs`."""
        schedule = self._jobs.schedule
        share = (cur_epoch + epoch_progress) / schedule.epochs
        self.min_alpha_yet_reached = schedule.alpha_at(share)
        return self.min_alpha_yet_reached

    def _clear_post_train(self) -> None:
        """Drop whatever was cached from the old weights. Subclasses add their own."""
        self.lv.norms = None
