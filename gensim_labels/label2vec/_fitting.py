"""One training run of Label2Vec, with either solver."""

import logging
import time
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.epochs import EpochLoop, Resumable
from gensim_labels._base.gensim_threads import Run
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._neighbours import Neighbours
from gensim_labels.label2vec._options import Schedule
from gensim_labels.label2vec._sgd import SetPairs
from gensim_labels.label2vec._solver import CountsSolver
from gensim_labels.label2vec._space import LabelSpace
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.label2vec._weights import MatchedCounts, PairWeights

logger = logging.getLogger(__name__)

Read = EncodedCorpus | MatchedCounts
Problem = tuple[PairTiles, Neighbours]

START_SETS = 200_000  # SGD's spectral start looks at no more, so that its memory stays bounded


class Fitting(LabelSpace):
    """Takes a corpus that has been read, and changes the weights."""

    total_train_time: float

    def _start(self, read: Read) -> Problem | None:
        """Begin afresh. Give what the spectral start built, which the counts solver needs too."""
        uses = _uses(read)
        _require_pairs(uses.sum(), read)
        self._begin(read.taxonomy, uses)
        self._note(read, uses)
        if self.init == "random":
            return None
        matched = read if isinstance(read, MatchedCounts) else self._sample_counts(read)
        if not _has_pairs(matched, self.hierarchy_weight):  # a later corpus may have some
            return None
        tiles, neighbours = problem = self._problem(matched)
        logger.info("finding first vectors from %i distinct label pairs", tiles.pairs)
        with single_threaded_blas():
            self.wv.vectors[tiles.rows] = neighbours.start(
                self.vector_size, self._rng("start"), with_region=self.solver == "sgd"
            )
        return problem

    def _extend(self, read: Read, *, count_uses: bool = False) -> None:
        self._check_weights(to_write=True)
        uses = _uses(read)
        _require_pairs(uses.sum(), read)
        if count_uses:
            self.wv.expandos["count"] += uses[read.taxonomy.index.rows(self.wv.index_to_key)]
        self._grow(read.taxonomy, uses)
        self._note(read, uses)

    def _note(self, read: Read, uses: np.ndarray) -> None:
        self.corpus_report = read.report
        self.corpus_count, self.corpus_total_words = read.report.documents, int(uses.sum())

    def _sample_counts(self, read: EncodedCorpus) -> MatchedCounts:
        if len(read) > START_SETS:
            drawn = self._rng("sample").choice(len(read), START_SETS, replace=False)
            read = replace(read, labels=read.labels.take(np.sort(drawn)))
        counts = LabelCounts._of(read, worker_count(self.workers), self.progress)
        return MatchedCounts(counts, self.taxonomy, False, "warn")

    def _tiles(self, matched: MatchedCounts) -> PairTiles:
        weights = PairWeights(matched, self.hierarchy_weight)
        _require_pairs(weights.sizes.sum(), matched)
        tiles = PairTiles(weights, self._tree, worker_count(self.workers))
        _require_pairs(tiles.pairs, matched)
        return tiles

    def _problem(self, matched: MatchedCounts) -> Problem:
        tiles = self._tiles(matched)
        return tiles, Neighbours(tiles, self.taxonomy.index, _uses(matched), self.hierarchy_weight)

    def _identity(self, plan: Schedule, digest: str) -> object:
        hierarchy = [(x.id, x.parents) for x in self.taxonomy.index.labels]
        return self._options(), self.seed, self._history, plan, hierarchy, digest

    def _train_sgd(self, read: EncodedCorpus, plan: Schedule, loop: EpochLoop) -> int:
        pairs = SetPairs(self, read.labels, read.taxonomy.index.ancestors)
        _require_pairs(pairs.total, read)
        if len(self.wv):
            self._extend(read)
        else:
            self._start(read)
        pairs.announce(plan.epochs)

        def order(epoch: int) -> np.ndarray:
            self._check_weights(to_write=True)  # a callback may have changed them
            return pairs.order(epoch)

        def finish_epoch(sums: np.ndarray) -> None:
            self._record(float(sums[0] / sums[1]))
            self._trained |= pairs.trained
            self._place_untrained()

        run = Run(pairs.train, pairs.sizes, order, finish_epoch, plan)
        return self._train_run(run, loop, lambda: self._identity(plan, read.digest()))

    def _train_counts(self, read: MatchedCounts, plan: Schedule, loop: EpochLoop) -> int:
        problem = None
        if len(self.wv):
            self._extend(read)
        else:
            problem = self._start(read)
        if (self.wv.vectors_lockf != 1).any():
            raise InputError('wv.vectors_lockf needs solver="sgd"; this solver moves every vector')
        if self._counts is not None:
            read = MatchedCounts(self._counts + read.counts, self.taxonomy, False, "warn")
        tiles, neighbours = problem or self._problem(read)
        logger.info("training on %i distinct label pairs", tiles.pairs)
        weights = self.wv.vectors, self.syn1
        # Heavy ancestor pairs steady the rare labels too, and smoothing would only fight them.
        smoothing = self.smoothing / max(1, 2 * self.hierarchy_weight)
        solver = CountsSolver(tiles, neighbours, *weights, plan.epochs, smoothing)
        self._trained[tiles.rows] = True

        def restore(saved: dict[str, Any]) -> None:
            solver.restore(saved["solver"])
            solver.write(*weights)
            self.losses = saved["losses"]

        def train_epoch(epoch: int) -> None:
            self._counts_epoch(solver, plan, epoch)
            if loop.callbacks:
                self._place_untrained()
            bar.update()

        resumable = Resumable(
            lambda: self._identity(plan, read.counts._digest()),
            dict,
            lambda: {"solver": solver.state(), "losses": self.losses},
            restore,
        )
        with progress_bar("training", plan.epochs, self.progress, "epochs") as bar:
            epochs = loop.run(plan.epochs, train_epoch, resumable)
        self._place_untrained()
        self._counts, self.wv.expandos["count"] = read.counts, _uses(read)
        self.train_count += 1
        return tiles.pairs * epochs

    def _counts_epoch(self, solver: CountsSolver, plan: Schedule, epoch: int) -> None:
        began = time.perf_counter()
        share = epoch / max(plan.epochs - 1, 1)
        self.min_alpha_yet_reached = plan.start_alpha + (plan.end_alpha - plan.start_alpha) * share
        try:
            with single_threaded_blas(), np.errstate(over="raise", invalid="raise"):
                loss = solver.step(epoch, self.min_alpha_yet_reached)
        except (FloatingPointError, np.linalg.LinAlgError):
            loss = np.nan
        else:
            solver.write(self.wv.vectors, self.syn1)
            self.wv.norms = None
        self._record(loss)
        took = time.perf_counter() - began
        self.total_train_time += took
        logger.info("EPOCH %i: loss %.4f, took %.1fs", epoch, loss, took)

    def _record(self, loss: float) -> None:
        if not np.isfinite(loss) or not self._weights_are_moderate():
            raise InputError(
                f"Training diverged in epoch {len(self.losses) + 1}: the weights are no longer "
                "finite. Start again with a lower alpha."
            )
        self.losses.append({"loss": loss})


def _uses(read: Read) -> np.ndarray:
    if isinstance(read, MatchedCounts):
        return read.by_row(read.counts.uses).astype(np.int64)
    return read.labels.counts(len(read.taxonomy))


def _has_pairs(matched: MatchedCounts, hierarchy_weight: float) -> bool:
    above = matched.taxonomy.index.ancestors.lengths @ _uses(matched)
    return bool(matched.counts._pairs.nnz or (hierarchy_weight and above))


def _require_pairs(pairs: int, read: Read) -> None:
    if not read.report.documents:
        raise InputError("The corpus is empty. If it is a generator, it may have been used up.")
    if not pairs:
        raise InputError(
            "The corpus gives no label pairs: no document has two known labels, or one with an "
            "ancestor while hierarchy_weight is above 0"
        )
