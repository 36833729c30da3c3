"""AiTextML's constructor and its training."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gensim_labels._base.gensim_threads import GensimTraining, Run
from gensim_labels._base.options import Schedule
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.aitextml import _options
from gensim_labels.aitextml._building import Building, Reading
from gensim_labels.aitextml._doc2vec import Doc2VecMethods
from gensim_labels.aitextml._inference import Inference
from gensim_labels.aitextml._starts import given_vectors
from gensim_labels.aitextml._words import PAPER_MIN_COUNT
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy

logger = logging.getLogger(__name__)

# gensim sizes a job by its documents' words, but their labels' descriptions may be far longer.
# A job therefore looks for Ctrl-C after this many documents.
_DOCUMENTS_PER_CALL = 64


class AiTextML(GensimTraining, Inference, Building, Doc2VecMethods):
    """A `Doc2Vec` that learns words, documents and labels in one space, and ranks the labels.

    This is the model of "All-in Text: Learning Document, Label, and Word Representations Jointly",
    with that paper's settings as defaults, but for `max_draws`.
    It trains at once if it is given documents.

    Parameters
    ----------
    documents : iterable of Document or TaggedDocument, optional
        Read once, so a stream or a generator will do. A TaggedDocument's tags are its labels.
    taxonomy : Taxonomy, optional
        The labels and their text. Without it they are the corpus's, with their ids as text.
    vector_size : int
    window : int
        Words on each side of the one predicted. The paper's c is 2 * window + 1.
    negative : int
        Noise words for each word predicted.
    ns_exponent : float
        Noise words are drawn by their counts to this power.
    min_count : int, optional
        Rarer words become UNK. By default it is the paper's 11, lowered where that would make
        more than a third of the tokens UNK; `effective_min_count` tells.
    max_final_vocab : int, optional
        Keep at most this many words, the commonest.
    epochs : int
    alpha : float
        The learning rate, the paper's η.
    min_alpha : float, optional
        Let the rate fall to this during a run. By default it is fixed.
    rank_weight, doc_weight, label_weight : float
        The paper's α, β and γ: the weights of the ranking loss, and of the word losses in documents
        and in descriptions. Its baseline has ``doc_weight=2/3, label_weight=0``.
    margin : float
        How far a relevant label should score above the others.
    max_draws : int or None
        The most labels to draw in search of one that outranks a relevant label. None allows as
        many as there are labels, as in the paper.
    infer_epochs : int, optional
        Passes over a new text. Defaults to `epochs`.
    new_labels : {"infer", "names", "descriptions"}
        How a label without examples gets its vector; see `embed_new_labels`.
    word_vectors : KeyedVectors or a model with `wv`, optional
        Start the words that it has from these vectors.
    label_vectors : KeyedVectors or a model with `lv`, optional
        Start the labels from these vectors, keyed by id or name, such as a Label2Vec's.
    dv_mapfile : str or Path, optional
        Keep the document vectors in this .npy file, mapped into memory. It is overwritten.
    workers : int, optional
        Threads. Defaults to the usable cores, up to 8. With one, a seed repeats training exactly.
    seed : int
    progress : bool, optional
        Show progress bars. By default they show in a terminal or a notebook.
    unknown_labels : {"warn", "error"}
        What to do about labels that the taxonomy lacks.
    callbacks : list of gensim CallbackAny2Vec
    checkpoint : str or Path, optional
        Save here after each epoch. The same call then resumes an interrupted run.

    Attributes
    ----------
    wv, dv, lv : KeyedVectors
        Words; training documents by id, else by position as text; labels by id.
    bilinear : ndarray, shape (vector_size, vector_size)
        The paper's W. A label's score for a document is ``x @ bilinear @ y``.
    losses : list of dict
        For each epoch the mean "rank" loss of a document, the mean "document" and "label" losses of
        a token, and their weighted "total".
    """

    # From `build_vocab` to `train`: a one-shot corpus and what was read from it.
    _spent: tuple[object, Reading] | None = None

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        vector_size: int = 100,
        window: int = 2,
        negative: int = 5,
        ns_exponent: float = 0.75,
        min_count: int | None = None,
        max_final_vocab: int | None = None,
        epochs: int = 10,
        alpha: float = 0.025,
        min_alpha: float | None = None,
        rank_weight: float = 1 / 3,
        doc_weight: float = 1 / 3,
        label_weight: float = 1 / 3,
        margin: float = 0.1,
        max_draws: int | None = 1000,
        infer_epochs: int | None = None,
        new_labels: str = "infer",
        word_vectors: Any = None,
        label_vectors: Any = None,
        dv_mapfile: PathLike | None = None,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
        unknown_labels: str = "warn",
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **doc2vec_options: Any,
    ) -> None:
        _options.refuse_others("AiTextML", doc2vec_options)
        self._set_up(
            taxonomy, workers=workers, seed=seed, progress=progress, unknown_labels=unknown_labels
        )
        self._adapt_min_count = min_count is None
        self._configure(
            {
                "vector_size": vector_size,
                "window": window,
                "negative": negative,
                "ns_exponent": ns_exponent,
                "min_count": PAPER_MIN_COUNT if min_count is None else min_count,
                "max_final_vocab": max_final_vocab,
                "epochs": epochs,
                "alpha": alpha,
                "min_alpha": alpha if min_alpha is None else min_alpha,
                "rank_weight": rank_weight,
                "doc_weight": doc_weight,
                "label_weight": label_weight,
                "margin": margin,
                "max_draws": max_draws,
                "infer_epochs": infer_epochs,
                "new_labels": new_labels,
            }
        )
        if self.min_alpha > self.alpha:
            raise InputError(
                f"min_alpha={min_alpha} is above alpha={alpha}; the rate may only fall"
            )
        self._word_starts = given_vectors("word_vectors", word_vectors, "wv", self.vector_size)
        self._label_starts = given_vectors("label_vectors", label_vectors, "lv", self.vector_size)
        self.dv_mapfile = _options.writable_path("dv_mapfile", dv_mapfile)
        self._first_callbacks = checks.callbacks(callbacks)
        self._first_checkpoint = _options.writable_path("checkpoint", checkpoint)
        if documents is not None:
            self.train(documents)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.taxonomy):,} labels, {len(self.wv):,} words, "
            f"{len(self.dv):,} documents, {self.vector_size} dimensions, "
            f"{self._epochs_trained} epochs trained>"
        )

    __str__ = __repr__

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        *,
        update: bool = False,
        progress_per: int | None = None,
        **doc2vec_options: Any,
    ) -> None:
        """Choose the words, and start every vector. `train` does this if it has not been done.

        Parameters
        ----------
        corpus_iterable : iterable of Document or TaggedDocument
            A generator may be passed on to `train`, which reuses what was read from it.
        update : bool
            Keep what the model has learned, and add the corpus's frequent words.
        progress_per : int, optional
            Accepted as in gensim. The `progress` option shows the progress.
        """
        _options.refuse_others("build_vocab", doc2vec_options)
        self._require_idle("call build_vocab")
        self._require_writable()
        if update and len(self.wv):
            self._check_weights()
        elif self._epochs_trained:
            raise InputError(
                "This model is trained. Pass update=True to add words, or make a new model."
            )
        reading = self._read(corpus_iterable)
        self._build(reading, update and len(self.wv) > 0)
        self._admit(reading)
        if self._epochs_trained:  # their texts may hold some of the new words
            self._renew_new_labels()
        one_shot = isinstance(corpus_iterable, Iterator)
        self._spent = (corpus_iterable, reading) if one_shot else None

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        *,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **doc2vec_options: Any,
    ) -> tuple[int, int]:
        """Train on the same documents again, or on further ones.

        A document that the model knows, by its id or else by its text, goes on from its vector.
        Words that the model lacks count as UNK, unless `build_vocab(update=True)` adds them first.

        Parameters
        ----------
        corpus_iterable : iterable of Document or TaggedDocument
        total_examples, total_words : int, optional
            Accepted as in gensim. The corpus is counted as it is read.
        epochs : int, optional
        start_alpha, end_alpha : float, optional
            These three default to the model's options, and leave them as they are.
        callbacks : list of gensim CallbackAny2Vec
        checkpoint : str or Path, optional
            Save here after each epoch. The same call then resumes an interrupted run.

        Returns
        -------
        The number of document tokens trained on, twice: gensim's effective and raw counts.
        """
        _options.refuse_others("train", doc2vec_options)
        self._require_idle("call train")
        self._require_writable()
        schedule = self._schedule(epochs, start_alpha, end_alpha)
        with self._training(callbacks, checkpoint) as loop:
            reading = self._reading_of(corpus_iterable)
            if not len(self.wv):
                self._build(reading, update=False)
            self._check_weights()
            rows = self._admit(reading)
            self._count_examples(reading.corpus, rows)
            reading.renumber_words(self.wv)
            run_id = self._lineage, reading.digest, schedule, _options.checked(vars(self))
            work = self._train_run(self._plan(reading, rows, *schedule), loop, lambda: run_id)
            self._lineage = stable_seed(run_id)
            self._spent = self._word_starts = self._label_starts = None
            self.add_lifecycle_event("train", msg=f"trained {self}")
        return work, work

    def _schedule(
        self, epochs: int | None, start: float | None, end: float | None
    ) -> tuple[int, float, float]:
        options, check = _options.checked(vars(self)), _options.CHECKS
        epochs = options["epochs"] if epochs is None else check["epochs"]("epochs", epochs)
        start = options["alpha"] if start is None else check["alpha"]("start_alpha", start)
        if end is None:
            fixed = options["min_alpha"] == options["alpha"]
            end = start if fixed else min(start, options["min_alpha"])
        return epochs, start, check["min_alpha"]("end_alpha", end)

    def _reading_of(self, documents: object) -> Reading:
        if self._spent is None or self._spent[0] is not documents:
            return self._read(documents)
        reading = self._spent[1]
        if not all(id in self.lv for id in reading.corpus.taxonomy.index.ids):
            raise InputError("Labels were retired since this generator was read; pass a new one")
        reading.renumber_labels(self.taxonomy)
        return reading

    def _plan(
        self, reading: Reading, rows: np.ndarray, epochs: int, start: float, end: float
    ) -> Run:
        corpus, counts = reading.corpus, self._label_counts
        seen = np.flatnonzero(counts).astype(np.int32)
        descriptions = self._label_texts(
            label.text if count and self.label_weight else ""
            for label, count in zip(self.taxonomy.index.labels, counts, strict=True)
        )
        arrays = rows, corpus.tokens, corpus.labels, descriptions
        sizes = corpus.tokens.lengths
        usable = np.flatnonzero(sizes)

        def order(epoch: int) -> np.ndarray:
            return np.random.default_rng(stable_seed(self.seed, "order", epoch)).permutation(usable)

        def job(positions: np.ndarray, alpha: float, epoch: int) -> np.ndarray:
            return self._train_documents(arrays, seen, positions, alpha, epoch)

        logger.info("training %s on %i documents with %i workers", self, len(usable), self.workers)
        return Run(job, sizes, order, self._finish_epoch, Schedule(epochs, start, end))

    def _train_documents(
        self,
        arrays: tuple[np.ndarray, Ragged, Ragged, Ragged],
        seen: np.ndarray,
        positions: np.ndarray,
        alpha: float,
        epoch: int,
    ) -> np.ndarray:
        self._new_labels_stale = True
        words, draws = self._word_layer(), self.max_draws or len(seen)
        ranker = kernels.RankLayer(self.lv.vectors, self.bilinear, seen, self.margin, draws)
        sums = np.zeros((2, 3))
        for block in blocks(len(positions), _DOCUMENTS_PER_CALL):
            if self._run.stopped.is_set():
                break
            sums += kernels.train(
                words,
                ranker,
                self.dv.vectors,
                *arrays,
                positions[block],
                rank_rate=alpha * self.rank_weight,
                doc_rate=alpha * self.doc_weight,
                label_rate=alpha * self.label_weight,
                seed=stable_seed(self.seed, "epoch", epoch),
            )
        return sums

    def _finish_epoch(self, sums: np.ndarray) -> None:
        means = sums[0] / np.maximum(sums[1], 1)
        if not np.isfinite(means).all() or not np.isfinite(self.bilinear).all():
            raise InputError("Training diverged: the weights are not finite. Lower alpha.")
        losses = dict(zip(("rank", "document", "label"), means.tolist(), strict=True))
        losses["total"] = float(means @ [self.rank_weight, self.doc_weight, self.label_weight])
        self.losses.append(losses)
        shown = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
        logger.info("losses after epoch %i: %s", self._epochs_trained, shown)

    def _notify(self, callbacks: Sequence[Any], event: str) -> None:
        # Labels without examples are costly to renew, so they wait until somebody may look.
        if event == "on_train_end" or (event == "on_epoch_end" and callbacks):
            self._renew_new_labels()
        super()._notify(callbacks, event)
        self._check_weights()

    def _clear_post_train(self) -> None:
        self.wv.norms = self.dv.norms = self.lv.norms = None
