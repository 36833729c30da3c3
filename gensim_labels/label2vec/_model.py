"""Label2Vec. The arithmetic lies in the other modules of this package."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from gensim_labels._base.encoding import EncodedCorpus, encode_corpus
from gensim_labels._base.epochs import EpochLoop, Resumable
from gensim_labels._base.gensim_threads import GensimTraining, Run
from gensim_labels._base.options import Schedule, check_other_options, pop_corpus
from gensim_labels._base.queries import Within, branch_mask, label_rows, label_vectors, ranked_table
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.snapshots import reads, writes
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._data import (
    ResolvedCounts,
    TrainingData,
    require_pairs,
    sample_counts,
    uses_of,
)
from gensim_labels.label2vec._full_batch import CountsSolver, SolverState
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._linalg import aligned_copy
from gensim_labels.label2vec._matrix import PairMatrix
from gensim_labels.label2vec._placement import place_by_relatives
from gensim_labels.label2vec._settings import (
    FIXED_OPTIONS,
    WORD2VEC_OPTIONS,
    Settings,
    checked_settings,
    refuse_word_methods,
)
from gensim_labels.label2vec._sgd import JOB_PAIRS, SetExamples, SgdSolver, set_losses
from gensim_labels.label2vec._start import spectral_vectors
from gensim_labels.label2vec._state import Label2VecState, Tallies
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._weights import Weights, random_for, random_weights, with_flat_labels
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

Corpus = Iterable[Any] | LabelCounts


class Label2Vec(GensimTraining, Word2Vec):
    """Label vectors from a hierarchy and co-occurrence.

    This is the model of "On Learning Vector Representations in Hierarchical Label Spaces": each
    label of a document predicts its ancestors and the document's other labels. Every label of the
    taxonomy gets a vector; one that no document uses is placed by its relatives.

    Options left as None take the defaults of the solver. The paper's settings are
    `hierarchy_weight=1.0, alpha=0.1, min_alpha=0.1, epochs=50`.

    Parameters
    ----------
    corpus : iterable of Document or of label lists, or LabelCounts, optional
        Read once; `sentences` is gensim's name for it. Without it, call `train` later.
    taxonomy : Taxonomy, optional
        Without it the labels are flat, and each corpus may bring new ones.
    solver : {"sgd", "counts"}
        "sgd" is the published method. "counts" is faster, gives better vectors, gives the same
        ones for any number of workers, and also takes `LabelCounts`.
    vector_size : int
    hierarchy_weight : float, optional
        The weight of the ancestors against that of the other labels. 0 leaves them out.
    epochs : int, optional
    alpha, min_alpha : float, optional
        The first and last learning rate. For "counts" it is the length of a vector's step.
    smoothing : float, optional
        For "counts": how far rare labels are drawn to their neighbours. 0 fits Eq. 1 alone.
    init : {"spectral", "random"}, optional
        Start from an SVD of the pairs, or as Word2Vec does. The default is "spectral", except for
        "sgd" with an `alpha` of your own.
    workers : int, optional
        The number of threads. The default is the usable cores, up to 8.
    seed : int
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.
    unknown_labels : {"warn", "error"}
        Leave out labels that the taxonomy lacks, with a warning, or refuse them.
    callbacks : list of gensim.models.callbacks.CallbackAny2Vec
    checkpoint : str or Path, optional
        A file that is written after each epoch. The same call resumes from it.
    comment : optional
        A note of your own, which is saved with the model.

    Attributes
    ----------
    wv, lv : KeyedVectors
        The label vectors, by id.
    syn1 : ndarray of shape (labels − 1, vector_size)
        The vectors of the Huffman tree's inner nodes.
    losses : list of dict
        `{"loss": …}` for each epoch so far, in nats per unit of pair weight.
    taxonomy : Taxonomy
    corpus_report
        The numbers of documents, of those without labels, and of unknown labels.
    """

    _kind = "Label2Vec"
    _state_class = Label2VecState

    solver: str
    hierarchy_weight: float
    smoothing: float
    init: str
    wv: KeyedVectors
    syn1: np.ndarray
    losses: list[dict[str, float]]
    _tree: HuffmanTree
    _trained: np.ndarray
    _history = 0  # a hash of the finished runs, by which a checkpoint knows its model
    _counts: LabelCounts | None = None  # all that the counts solver has trained on
    _read_ahead: tuple[Iterator[Any], TrainingData] | None = None  # build_vocab's generator

    def __init__(
        self,
        corpus: Corpus | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        solver: str = "sgd",
        vector_size: int = 128,
        hierarchy_weight: float | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        min_alpha: float | None = None,
        smoothing: float | None = None,
        init: str | None = None,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
        unknown_labels: str = "warn",
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        comment: Any = None,
        **word2vec_options: Any,
    ) -> None:
        corpus = pop_corpus(corpus, word2vec_options)
        check_other_options(Label2Vec, word2vec_options, FIXED_OPTIONS)
        self._set_up(
            taxonomy,
            workers=workers,
            seed=seed,
            progress=progress,
            unknown_labels=unknown_labels,
            callbacks=callbacks,
            checkpoint=checkpoint,
            comment=comment,
        )
        settings = checked_settings(
            solver,
            vector_size,
            hierarchy_weight=hierarchy_weight,
            epochs=epochs,
            alpha=alpha,
            min_alpha=min_alpha,
            smoothing=smoothing,
            init=init,
        )
        self._configure(settings)
        if corpus is not None:
            self.train(corpus)

    def __repr__(self) -> str:
        sizes = f"{len(self.wv):,} labels, vector_size={self.vector_size}"
        return f"Label2Vec<{sizes}, solver={self.solver!r}, {len(self.losses)} epochs trained>"

    __str__ = __repr__

    @property
    def lv(self) -> KeyedVectors:  # type: ignore[override]
        """The label vectors: the same object as `wv`."""
        return self.wv

    @writes
    def build_vocab(
        self, corpus: Corpus | None = None, *, update: bool = False, **word2vec_options: Any
    ) -> None:
        """Set up the labels, the Huffman tree and the first weights. `train` does so if needed.

        Parameters
        ----------
        corpus : iterable of Document or of label lists, or LabelCounts
            A generator may be passed to `train` next, which uses what was read here.
        update : bool
            Keep the weights, and add the corpus's new labels if the model has no taxonomy.
            Otherwise the model starts afresh.
        """
        corpus = pop_corpus(corpus, word2vec_options)
        check_other_options(self.build_vocab, word2vec_options, FIXED_OPTIONS)
        self._require_idle("call build_vocab")
        self._require_writable()
        data = self._read(corpus)
        if update and len(self.wv):
            self._extend(data, add_uses=True)
        else:
            self._start(data)
        self._read_ahead = (corpus, data) if isinstance(corpus, Iterator) else None

    @writes
    def train(
        self,
        corpus: Corpus | None = None,
        *,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **word2vec_options: Any,
    ) -> tuple[int, int]:
        """Train, or train on. A model without a taxonomy takes in the corpus's new labels.

        The counts solver adds the corpus to all that it has seen, so pass only the new documents.

        Parameters
        ----------
        corpus : iterable of Document or of label lists, or LabelCounts
            Read once, so gensim's `total_examples` and `total_words` are not needed.
        epochs, start_alpha, end_alpha : optional
            For this call, in place of the model's `epochs`, `alpha` and `min_alpha`.
        callbacks, checkpoint : optional
            As for the constructor.

        Returns
        -------
        (int, int)
            The pairs trained on, twice, where gensim gives its effective and raw words.
        """
        corpus = pop_corpus(corpus, word2vec_options)
        check_other_options(self.train, word2vec_options, FIXED_OPTIONS)
        schedule = Schedule.of(self, epochs, start_alpha, end_alpha)
        with self._training(callbacks, checkpoint) as loop:
            data = self._read(corpus)
            if isinstance(data, ResolvedCounts):
                pairs = self._train_counts(data, schedule, loop)
            else:
                pairs = self._train_sgd(data, schedule, loop)
            self._read_ahead = None
            self._history = stable_seed(self.losses)
        return pairs, pairs

    @reads
    def complete(
        self, labels: str | Iterable[str], *, topn: int = 10, within: Within = None
    ) -> "pd.DataFrame":
        """Find the labels that most probably go with these on a document.

        The given labels and their ancestors are left out.

        Parameters
        ----------
        labels : str or list of str
            Ids, names or synonyms.
        topn : int
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.

        Returns
        -------
        DataFrame with the columns id, name and score, best first
            The score is the model's p(label | given label), averaged over the given labels.
        """
        weights = self._weights()
        rows = np.unique(label_rows(self.taxonomy, checks.identifiers("A label", labels)))
        if not len(rows):
            raise InputError("complete needs at least one label")
        allowed = branch_mask(self.taxonomy, within)
        allowed[rows] = False
        allowed[self.taxonomy.index.ancestors.take(rows).values] = False
        return ranked_table(self.taxonomy, weights.probabilities(rows), allowed, topn)

    def predict_output_word(
        self, context_words_list: Iterable[str], topn: int = 10
    ) -> list[tuple[str, float]]:
        """Give `complete`'s answer as gensim's list of (id, probability)."""
        table = self.complete(context_words_list, topn=topn)
        return list(zip(table["id"], table["score"], strict=True))

    @reads
    def loss(self, corpus: Corpus) -> float:
        """Give the mean loss of Eq. 1 per unit of pair weight, in nats.

        Pairs are weighed with the model's `hierarchy_weight`. Labels that it lacks are left out
        or refused, as `unknown_labels` says.
        """
        weights = self._checked_weights()
        tiles = self._tiles(self._count(corpus, open_vocabulary=False))
        return tiles.loss(weights.vectors, weights.syn1)

    @reads
    def score(self, sentences: Iterable[Any], **word2vec_options: Any) -> np.ndarray:
        """Give each label set's term of Eq. 1, a weighted log-probability. Odd sets score low."""
        check_other_options(self.score, word2vec_options, FIXED_OPTIONS)
        weights = self._checked_weights()
        resolver = LabelResolver(self.taxonomy, self.unknown_labels)
        corpus = encode_corpus(sentences, resolver, progress=self.progress)
        return -set_losses(SetExamples(corpus, self.hierarchy_weight), weights)

    @reads
    def get_latest_training_loss(self) -> float:
        """Give the last epoch's mean loss per unit of pair weight, or 0 before training."""
        return self.losses[-1]["loss"] if self.losses else 0.0

    # Reading a corpus

    def _read(self, corpus: Corpus | None) -> TrainingData:
        if corpus is None:
            raise InputError("Pass a corpus: documents, label lists or LabelCounts")
        if self._read_ahead and self._read_ahead[0] is corpus:
            return self._read_ahead[1]
        if self.solver == "counts":
            return self._count(corpus, open_vocabulary=self._open_vocabulary)
        if isinstance(corpus, LabelCounts):
            raise InputError('LabelCounts need solver="counts"; the SGD solver walks the documents')
        return self._encode(corpus)

    def _count(self, corpus: Corpus, *, open_vocabulary: bool) -> ResolvedCounts:
        if not isinstance(corpus, LabelCounts):
            corpus = LabelCounts(
                corpus,
                taxonomy=None if open_vocabulary else self.taxonomy,
                unknown_labels=self.unknown_labels,
                workers=self.workers,
                progress=self.progress,
            )
        resolver = LabelResolver(
            self.taxonomy, self.unknown_labels, open_vocabulary=open_vocabulary
        )
        data = ResolvedCounts.of(corpus, resolver)
        resolver.warn()
        return data

    def _tiles(self, data: ResolvedCounts) -> PairTiles:
        matrix = PairMatrix(data, self.hierarchy_weight)
        require_pairs(matrix.sizes.sum(), data.report)
        tiles = PairTiles(matrix, self._tree, worker_count(self.workers))
        require_pairs(tiles.pairs, data.report)
        return tiles

    def _graphs(self, data: ResolvedCounts) -> LabelGraphs:
        return LabelGraphs(self._tiles(data), self.taxonomy.index, data.uses, self.hierarchy_weight)

    # Training

    def _start(self, data: TrainingData) -> LabelGraphs | None:
        """Begin afresh. Give what the spectral start built, which the counts solver needs too."""
        uses = uses_of(data)
        require_pairs(uses.sum(), data.report)
        weights = random_weights(
            data.taxonomy.index,
            uses,
            vector_size=self.vector_size,
            seed=self.seed,
            use_hierarchy=self.hierarchy_weight > 0,
        )
        self.losses, self._counts, self._epochs_trained, self._history = [], None, 0, 0
        self._adopt(data, weights)
        if self.init == "random":
            return None
        rng = random_for(self.seed, "sample")
        sample = sample_counts(data, rng, worker_count(self.workers), self.progress)
        with_ancestors = self.hierarchy_weight * (data.taxonomy.index.ancestors.lengths @ uses)
        if not sample.counts._pairs.nnz and not with_ancestors:  # a later corpus may have pairs
            return None
        graphs = self._graphs(sample)
        logger.info("finding first vectors from %i distinct label pairs", graphs.tiles.pairs)
        rng = random_for(self.seed, "start")
        with single_threaded_blas():
            weights.vectors[graphs.tiles.rows] = spectral_vectors(
                graphs, self.vector_size, rng, with_regions=self.solver == "sgd"
            )
        return graphs

    def _extend(self, data: TrainingData, *, add_uses: bool = False) -> None:
        """Keep the weights, and take in the new labels of an open vocabulary."""
        weights = self._checked_weights()
        uses = uses_of(data)
        require_pairs(uses.sum(), data.report)
        new_rows = data.taxonomy.index.rows(self.taxonomy.index.ids)
        if add_uses:
            weights = replace(weights, uses=weights.uses + uses[new_rows])
        if len(uses) > len(new_rows):
            weights = with_flat_labels(weights, new_rows, uses, self.seed)
        self._adopt(data, weights)

    def _adopt(self, data: TrainingData, weights: Weights) -> None:
        self.taxonomy = data.taxonomy
        self._set_weights(weights)
        self.corpus_report = data.report
        self.corpus_count = data.report.documents
        self.corpus_total_words = int(uses_of(data).sum())

    def _train_sgd(self, corpus: EncodedCorpus, schedule: Schedule, loop: EpochLoop) -> int:
        examples = SetExamples(corpus, self.hierarchy_weight)
        require_pairs(examples.sizes.sum(), corpus.report)
        if len(self.wv):
            self._extend(corpus)
        else:
            self._start(corpus)
        workers = worker_count(self.workers)
        solver = SgdSolver(
            examples, self._tree, epochs=schedule.epochs, workers=workers, seed=self.seed
        )

        def begin_epoch(epoch: int) -> np.ndarray:
            solver.weights = self._weights_to_train()  # a callback may have changed them
            return solver.shuffled(epoch)

        def job(positions: np.ndarray, rate: float, epoch: int) -> np.ndarray:
            return solver.train(positions, rate, epoch, run.stopped.is_set)

        def finish_epoch(sums: np.ndarray) -> None:
            loss, weight = sums
            self._record(float(loss / weight))
            self._trained = self._trained | examples.is_input
            self._place_untrained()

        run = Run(job, examples.sizes, begin_epoch, finish_epoch, schedule)
        return self._train_run(run, loop, lambda: self._identity(schedule, corpus.digest()))

    def _train_counts(self, data: ResolvedCounts, schedule: Schedule, loop: EpochLoop) -> int:
        graphs = None
        if len(self.wv):
            self._extend(data)
        else:
            graphs = self._start(data)
        if (self.wv.vectors_lockf != 1).any():
            raise InputError('wv.vectors_lockf needs solver="sgd"; this solver moves every vector')
        if self._counts is not None:
            data = ResolvedCounts.of(self._counts + data.counts, LabelResolver(self.taxonomy))
        graphs = graphs or self._graphs(data)
        logger.info("training on %i distinct label pairs", graphs.tiles.pairs)
        weights = self._weights_to_train()
        # Heavy ancestor pairs steady the rare labels too, and smoothing would only fight them.
        smoothing = self.smoothing / max(1, 2 * self.hierarchy_weight)
        solver = CountsSolver(graphs, weights, epochs=schedule.epochs, smoothing=smoothing)
        self._trained = self._trained.copy()
        self._trained[graphs.tiles.rows] = True

        def resume(state: SolverState) -> None:
            solver.state = replace(
                state, inputs=aligned_copy(state.inputs), outputs=aligned_copy(state.outputs)
            )
            solver.write_to(weights)
            self.losses = state.losses

        def train_epoch(epoch: int) -> None:
            began = time.perf_counter()
            self.min_alpha_yet_reached = schedule.alpha_at(epoch / max(schedule.epochs - 1, 1))
            loss = solver.step(epoch, self.min_alpha_yet_reached)
            if np.isfinite(loss):
                solver.write_to(weights)
                self.wv.norms = None
            self._record(loss)
            if loop.callbacks:
                self._place_untrained()
            seconds = time.perf_counter() - began
            self.total_train_time += seconds
            logger.info("EPOCH %i: loss %.4f, took %.1fs", epoch, loss, seconds)
            bar.update()

        resumable = Resumable(
            identity=lambda: self._identity(schedule, data.counts._digest()),
            state_class=SolverState,
            get_state=lambda: replace(solver.state, losses=self.losses),
            set_state=resume,
        )
        with progress_bar("training", schedule.epochs, self.progress, "epochs") as bar:
            epochs = loop.run(schedule.epochs, train_epoch, resumable)
        self._place_untrained()
        self._counts = data.counts
        self.wv.expandos = {**self.wv.expandos, "count": data.uses}
        self.train_count += 1
        return graphs.tiles.pairs * epochs

    def _identity(self, schedule: Schedule, digest: str) -> object:
        hierarchy = [(label.id, label.parents) for label in self.taxonomy.index.labels]
        return self._settings(), self.seed, self._history, schedule, hierarchy, digest

    def _record(self, loss: float) -> None:
        if not np.isfinite(loss) or not self._weights().are_finite():
            raise InputError(
                f"Training diverged in epoch {len(self.losses) + 1}: the weights are no longer "
                "finite. Start again with a lower alpha."
            )
        self.losses = [*self.losses, {"loss": loss}]

    def _place_untrained(self) -> None:
        rng = random_for(self.seed, "place")
        place_by_relatives(self.wv.vectors, self._trained, self.taxonomy.index, rng)
        self.wv.norms = None

    # The weights lie where gensim keeps them, and callers may change them there.

    @property
    def _label_counts(self) -> np.ndarray:  # type: ignore[override]
        return self.wv.expandos.get("count", np.zeros(len(self.taxonomy), np.int64))

    def _weights(self) -> Weights:
        vectors = label_vectors(self)
        if self.wv.index_to_key != self.taxonomy.index.ids:
            raise InputError("The keys of wv were changed; work on a copy, such as named_vectors()")
        locks = np.asarray(self.wv.vectors_lockf, dtype=np.float32).ravel()
        return Weights(vectors, self.syn1, self._tree, self._label_counts, self._trained, locks)

    def _checked_weights(self) -> Weights:
        weights = self._weights()
        weights.check(self.vector_size)
        return weights

    def _weights_to_train(self) -> Weights:
        weights = self._checked_weights().for_training()
        self.wv.vectors, self.syn1 = weights.vectors, weights.syn1
        return weights

    def _set_weights(self, weights: Weights) -> None:
        self._set_vectors("wv", self.taxonomy.index.ids, weights.vectors, weights.uses)
        self.wv.expandos = {**self.wv.expandos, **weights.tree.gensim_paths}
        self.wv.vectors_lockf = weights.locks
        self.syn1, self._tree, self._trained = weights.syn1, weights.tree, weights.trained

    # Settings and saving

    def _configure(self, settings: Settings) -> None:
        """Become a model without labels."""
        self.__dict__.update(asdict(settings))
        self.losses = []
        Word2Vec.__init__(
            self,
            vector_size=settings.vector_size,
            epochs=settings.epochs,
            alpha=settings.alpha,
            min_alpha=settings.min_alpha,
            workers=self.workers,
            seed=self.seed,
            comment=self.comment,
            batch_words=JOB_PAIRS,
            **WORD2VEC_OPTIONS,
        )

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _get_state(self) -> Label2VecState:
        return Label2VecState(
            common=self._common_state(),
            settings=self._settings(),
            tallies=Tallies(**{field.name: getattr(self, field.name) for field in fields(Tallies)}),
            losses=self.losses,
            history=self._history,
            weights=self._weights() if len(self.wv) else None,
            counts=None if self._counts is None else self._counts._get_state(),
        )

    def _set_state(self, state: Label2VecState) -> None:
        self._set_common_state(state.common)
        if not hasattr(self, "wv"):  # a run that resumes keeps the one that callers hold
            self._configure(state.settings)
        self.__dict__.update(asdict(state.tallies))
        self.losses = [dict(epoch) for epoch in state.losses]
        self._epochs_trained = len(state.losses)
        self._history = state.history
        if weights := state.weights:  # gensim's methods write to these two, so they are not mapped
            self._set_weights(
                replace(weights, uses=np.array(weights.uses), locks=np.array(weights.locks))
            )
        if state.counts:
            self._counts = LabelCounts._from_state(state.counts)


refuse_word_methods(Label2Vec)
