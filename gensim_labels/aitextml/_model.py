"""AiTextML: words, documents and labels in one space."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, KeyedVectors

from gensim_labels._base.gensim_threads import GensimTraining, Run
from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._base.options import Schedule, check_other_options, pop_corpus
from gensim_labels._base.prediction import LabelPredictor, Scored
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, writable_path
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.snapshots import reads, writes
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.aitextml import _documents, _labels, _words
from gensim_labels.aitextml._corpus import TrainingCorpus
from gensim_labels.aitextml._doc2vec import (
    BYTES_PER_KEY,
    NO_TREE,
    ONE_STEP,
    refused,
    write_word2vec,
)
from gensim_labels.aitextml._mode import Mode, TrainingData
from gensim_labels.aitextml._options import FIXED, NEW_LABEL_METHODS, Options
from gensim_labels.aitextml._paper import PaperMode
from gensim_labels.aitextml._starts import copy_given, given_vectors, random_rows
from gensim_labels.aitextml._state import PLAIN_ATTRIBUTES, AiTextMLState, Weights
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges

logger = logging.getLogger(__name__)

# gensim sizes a job by its documents' words, but their labels' descriptions may be far longer.
# A job therefore looks for Ctrl-C after this many documents.
_DOCUMENTS_PER_CALL = 64


class AiTextML(GensimTraining, LabelPredictor, Doc2Vec):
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

    _kind = "AiTextML"
    _state_class = AiTextMLState

    losses: list[dict[str, float]]
    _adapt_min_count: bool
    _lineage: int  # a hash of what shaped the weights, by which a checkpoint knows them
    _new_labels_stale: bool  # the words have moved since the new labels got their vectors

    # These belong to the running program, and are not saved.
    dv_mapfile: Path | None = None
    _word_starts: KeyedVectors | None = None
    _label_starts: KeyedVectors | None = None
    _spent: tuple[object, TrainingCorpus] | None = None  # a generator that build_vocab has read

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
        documents = pop_corpus(documents, doc2vec_options)
        check_other_options(AiTextML, doc2vec_options, FIXED)
        self._set_up(
            taxonomy,
            workers=workers,
            seed=seed,
            progress=progress,
            unknown_labels=unknown_labels,
            callbacks=callbacks,
            checkpoint=checkpoint,
        )
        self._adapt_min_count = min_count is None
        min_count = _words.PAPER_MIN_COUNT if min_count is None else min_count
        min_alpha = alpha if min_alpha is None else min_alpha
        self._configure(Options.of(locals()))
        self._word_starts = given_vectors("word_vectors", word_vectors, "wv", self.vector_size)
        self._label_starts = given_vectors("label_vectors", label_vectors, "lv", self.vector_size)
        self.dv_mapfile = writable_path("dv_mapfile", dv_mapfile)
        if documents is not None:
            self.train(documents)

    def _configure(self, options: Options) -> None:
        """Make an empty model with these options, once the common ones are set."""
        Doc2Vec.__init__(
            self,
            dm=1,
            dm_concat=1,
            sample=0,
            shrink_windows=False,
            compute_loss=True,
            workers=self.workers,
            seed=self.seed,
            vector_size=options.vector_size,
            window=options.window,
        )
        for name, value in asdict(options).items():
            setattr(self, name, value)
        self.effective_min_count = options.min_count
        self.min_alpha_yet_reached = options.alpha
        self._vocabulary = _words.Vocabulary.empty()
        self._documents = _documents.DocumentIndex.empty()
        self._label_counts = np.zeros(len(self.taxonomy), np.int64)
        self.lv = KeyedVectors(options.vector_size)
        self.syn1neg = np.empty((0, self.layer1_size), np.float32)
        self.bilinear = np.eye(options.vector_size, dtype=np.float32)
        self.losses = []
        self._lineage = 0
        self._new_labels_stale = False
        self._cache: dict[str, np.ndarray] = {}

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.taxonomy):,} labels, {len(self.wv):,} words, "
            f"{len(self.dv):,} documents, {self.vector_size} dimensions, "
            f"{self._epochs_trained} epochs trained>"
        )

    __str__ = __repr__

    # Building the vocabulary

    @writes
    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        *,
        update: bool = False,
        **doc2vec_options: Any,
    ) -> None:
        """Choose the words, and start every vector. `train` does this if it has not been done.

        Parameters
        ----------
        corpus_iterable : iterable of Document or TaggedDocument
            A generator may be passed on to `train`, which reuses what was read from it.
        update : bool
            Keep what the model has learned, and add the corpus's frequent words.
        """
        documents = pop_corpus(corpus_iterable, doc2vec_options)
        check_other_options(self.build_vocab, doc2vec_options, FIXED)
        self._require_idle("call build_vocab")
        self._require_writable()
        if self._epochs_trained and not update:
            raise InputError(
                "This model is trained. Pass update=True to add words, or make a new model."
            )
        corpus = TrainingCorpus.read(documents, self._encode)
        if update and self._vocabulary:
            self._add_words(corpus)
        else:
            self._start_weights(corpus)
        self._add_documents(corpus)
        if self._epochs_trained:  # the new labels' texts may hold some of the new words
            self._mark_new_labels_stale()
            self._renew_new_labels()
        self._spent = (documents, corpus) if isinstance(documents, Iterator) else None

    def _start_weights(self, corpus: TrainingCorpus) -> None:
        corpus.warn_if_tags_are_ids()
        encoded, size = corpus.encoded, self.vector_size
        min_count = self.min_count
        if self._adapt_min_count:
            min_count = _words.lowered_min_count(encoded, min_count)
        vocabulary = _words.Vocabulary.empty().including(encoded, min_count, self.max_final_vocab)
        words = random_rows(len(vocabulary), size, self.seed, "words")
        labels = _labels.random_start(corpus.label_counts(), size, self.seed)
        if self._word_starts is not None:
            spellings = [(word, word.capitalize(), word.upper()) for word in vocabulary.words]
            copy_given("word_vectors", self._word_starts, spellings, words)
        if self._label_starts is not None:
            index = encoded.taxonomy.index
            keys = [(id, index.names[id]) for id in index.ids]
            copy_given("label_vectors", self._label_starts, keys, labels)
        self._set_words(vocabulary, words, np.zeros((len(words), self.layer1_size), np.float32))
        self._set_labels(encoded.taxonomy, labels, np.zeros(len(labels), np.int64))
        self._set_documents(_documents.DocumentIndex.empty(), np.empty((0, size), np.float32))
        self.bilinear = np.eye(size, dtype=np.float32)
        self.effective_min_count = min_count
        self._lineage = stable_seed(zlib.crc32(words.data), zlib.crc32(labels.data), corpus.digest)

    def _add_words(self, corpus: TrainingCorpus) -> None:
        weights, known = self._mode().weights, len(self._vocabulary)
        min_count = self.effective_min_count if self._adapt_min_count else self.min_count
        vocabulary = self._vocabulary.including(corpus.encoded, min_count, self.max_final_vocab)
        words = random_rows(len(vocabulary), self.vector_size, self.seed, "words")
        words[:known] = weights.wv
        outputs = np.pad(weights.syn1neg, [(0, len(vocabulary) - known), (0, 0)])
        self._set_words(vocabulary, words, outputs)
        self.effective_min_count = min_count
        self._lineage = stable_seed(self._lineage, corpus.digest)

    def _add_documents(self, corpus: TrainingCorpus) -> np.ndarray:
        """Give vectors to the corpus's documents and labels that have none. Give its `dv` rows."""
        encoded = corpus.encoded
        documents, rows = self._documents.including(corpus.fingerprints, encoded.ids)
        if len(documents) > len(self._documents):
            vectors = _documents.extended(
                self.dv.vectors, len(documents), self.seed, self.dv_mapfile
            )
            self._set_documents(documents, vectors)
        if len(encoded.taxonomy) > len(self.taxonomy):  # flat labels, which the corpus brought
            index = encoded.taxonomy.index
            old_rows = index.rows(self.taxonomy.index.ids)
            vectors = random_rows(len(index), self.vector_size, self.seed, "labels")
            counts = np.zeros(len(index), np.int64)
            vectors[old_rows], counts[old_rows] = self.lv.vectors, self._label_counts
            self._set_labels(encoded.taxonomy, vectors, counts)
        self.corpus_report = encoded.report
        self.corpus_count = len(encoded)
        self.corpus_total_words = len(encoded.tokens.values)
        return rows

    # Training

    @writes
    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        *,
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
            It is counted as it is read, so `total_examples` may be left out.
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
        documents = pop_corpus(corpus_iterable, doc2vec_options)
        check_other_options(self.train, doc2vec_options, FIXED)
        options = Options.of(vars(self))
        schedule = options.training_schedule(epochs, start_alpha, end_alpha)
        with self._training(callbacks, checkpoint) as loop:
            if self._spent is not None and self._spent[0] is documents:
                corpus = self._spent[1]
                corpus.renumber_labels(self.taxonomy)
            else:
                corpus = TrainingCorpus.read(documents, self._encode)
            if self._vocabulary:
                self._copy_weights()
            else:
                self._start_weights(corpus)
            data = self._training_data(corpus)
            run_id = self._lineage, corpus.digest, schedule, options
            tokens = self._train_run(self._plan(data, schedule), loop, lambda: run_id)
            self._renew_new_labels()
            self._lineage = stable_seed(run_id)
            self._spent = self._word_starts = self._label_starts = None
            self.add_lifecycle_event("train", msg=f"trained {self}")
        return tokens, tokens

    def _copy_weights(self) -> None:
        """Leave the arrays to other threads' readers. A `dv_mapfile` is trained in place."""
        weights = self._mode().weights
        self.wv.vectors = np.array(weights.wv)
        self.lv.vectors = np.array(weights.lv)
        self.syn1neg = np.array(weights.syn1neg)
        self.bilinear = np.array(weights.bilinear)
        if self.dv_mapfile is None:
            self.dv.vectors = np.array(weights.dv)

    def _training_data(self, corpus: TrainingCorpus) -> TrainingData:
        """Take in the corpus's documents, count their labels, and give the epochs' input."""
        rows = self._add_documents(corpus)
        uncounted = corpus.has_text & ~self._documents.counted[rows]
        counts = self._label_counts + corpus.label_counts(uncounted)
        # A known document may come back with a label that it did not have.
        self._label_counts = np.maximum(counts, corpus.label_counts(corpus.has_text))
        self._documents = self._documents.counting(rows[corpus.has_text])
        corpus.renumber_words(self._vocabulary)
        descriptions = (
            label.text if count and self.label_weight else ""
            for label, count in zip(self.taxonomy.index.labels, self._label_counts, strict=True)
        )
        return TrainingData(
            texts=corpus.encoded.tokens,
            labels=corpus.encoded.labels,
            document_rows=rows,
            descriptions=self._vocabulary.encode_texts(descriptions),
            seen=np.flatnonzero(self._label_counts).astype(np.int32),
        )

    def _plan(self, data: TrainingData, schedule: Schedule) -> Run:
        sizes = data.texts.lengths
        usable = np.flatnonzero(sizes)

        def order(epoch: int) -> np.ndarray:
            return np.random.default_rng(stable_seed(self.seed, "order", epoch)).permutation(usable)

        def job(positions: np.ndarray, alpha: float, epoch: int) -> np.ndarray:
            mode, sums = self._mode(), np.zeros((2, 3))
            for block in blocks(len(positions), _DOCUMENTS_PER_CALL):
                if not self._run.stopped.is_set():
                    sums += mode.train(data, positions[block], alpha, epoch)
            return sums

        def finish_epoch(sums: np.ndarray) -> None:
            losses = self._mode().epoch_losses(sums)
            self.losses = [*self.losses, losses]
            shown = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
            logger.info("losses after epoch %i: %s", self._epochs_trained, shown)

        logger.info("training %s on %i documents with %i workers", self, len(usable), self.workers)
        return Run(job, sizes, order, finish_epoch, schedule)

    def _notify(self, callbacks: Sequence[Any], event: str) -> None:
        if callbacks:  # new labels are costly to renew, so they wait until somebody may look
            self._renew_new_labels()
        super()._notify(callbacks, event)

    def _clear_post_train(self) -> None:
        self.wv.norms = self.dv.norms = self.lv.norms = None
        self._mark_new_labels_stale()

    # Inference

    def infer_vector(
        self,
        doc_words: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Fit a vector to one str, token list or Document. See `infer_vectors`."""
        documents = [as_document(doc_words)]
        return self.infer_vectors(documents, alpha=alpha, min_alpha=min_alpha, epochs=epochs)[0]

    @reads
    def infer_vectors(
        self,
        documents: Iterable[Any],
        *,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Fit a vector to each document, on all workers. The same text gives the same vector.

        Parameters
        ----------
        documents : iterable of str, token list or Document
        alpha : float, optional
            The learning rate, which `doc_weight` multiplies. Defaults to the model's.
        min_alpha : float, optional
            Let the rate fall to this. By default it is fixed.
        epochs : int, optional
            Passes over each text. Defaults to the model's `infer_epochs`.

        Returns
        -------
        ndarray of float32, shape (documents, vector_size)
            A row is zero where the model knows no word of the text.
        """
        mode = self._trained_mode()
        schedule = mode.options.inference_schedule(epochs, alpha, min_alpha)
        stream = as_documents(documents)
        batches = iter(lambda: list(islice(stream, self._batch_size)), [])
        return self._embed_batches(
            lambda texts: mode.embed_documents(texts, schedule),
            map(self._vocabulary.encode_documents, batches),
            total=len(documents) if isinstance(documents, Sequence) else None,
            unit="docs",
        )

    def _embed_batches(
        self,
        embed: Callable[[Ragged], np.ndarray],
        batches: Iterable[Ragged],
        total: int | None,
        unit: str,
    ) -> np.ndarray:
        few = total is not None and total <= self._batch_size
        workers = 1 if few else worker_count(self.workers)
        found = [np.empty((0, self.vector_size), np.float32)]
        with progress_bar("inferring", total, False if few else self.progress, unit) as bar:
            for vectors in thread_map(embed, batches, workers):
                found.append(vectors)
                bar.update(len(vectors))
        return np.concatenate(found)

    def _prepare_scoring(self) -> None:
        self._trained_mode()
        self._current_label_vectors()

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        mode = self._mode()
        rows = np.arange(len(self.lv), dtype=np.int32) if rows is None else rows.astype(np.int32)
        texts = self._vocabulary.encode_documents(documents)
        vectors = mode.embed_documents(texts, mode.options.inference_schedule())
        scores = kernels.score(vectors, self.bilinear, self._current_label_vectors(), rows)
        return [
            (rows, one) if length else (rows[:0], one[:0])
            for one, length in zip(scores, texts.lengths, strict=True)
        ]

    # Labels without examples

    @writes
    def embed_new_labels(self, method: str) -> None:
        """Change the `new_labels` option, and renew the vectors of the labels without examples.

        Parameters
        ----------
        method : {"infer", "names", "descriptions"}
            The paper's inference, or one of its baselines: the mean word vector of the name, or of
            the name and description.
        """
        self._trained_mode()
        self.new_labels = checks.choice("method", method, NEW_LABEL_METHODS)
        self._mark_new_labels_stale()
        self._renew_new_labels()

    def _mark_new_labels_stale(self) -> None:
        self._new_labels_stale, self._cache = True, {}

    def _renew_new_labels(self) -> None:
        if self._new_labels_stale:
            self._set_labels(self.taxonomy, self._current_label_vectors(), self._label_counts)
            self._new_labels_stale = False

    def _current_label_vectors(self) -> np.ndarray:
        """Give `lv.vectors`, or after an interrupted run a copy with the new labels renewed."""
        if not self._new_labels_stale:
            return self.lv.vectors
        if "labels" not in self._cache:
            vectors = np.array(self.lv.vectors)
            self._embed_labels(self.taxonomy, np.flatnonzero(self._label_counts == 0), vectors)
            self._cache["labels"] = vectors
        return self._cache["labels"]

    def _embed_labels(self, taxonomy: Taxonomy, rows: np.ndarray, vectors: np.ndarray) -> list[str]:
        """Fill `vectors[rows]` from text. Give the ids that had to take their parents' mean."""
        index, mode = taxonomy.index, self._mode()
        labels = [index.labels[row] for row in rows]
        texts = self._vocabulary.encode_texts(
            label.name if self.new_labels == "names" else label.text for label in labels
        )
        places = np.arange(len(rows))
        batches = (texts.take(places[block]) for block in blocks(len(rows), self._batch_size))
        vectors[rows] = self._embed_batches(mode.embed_labels, batches, len(rows), "labels")
        textless = np.sort(rows[texts.lengths == 0])
        _labels.inherit_from_parents(vectors, textless, index, self.seed)
        logger.info("embedded %i new labels; %i have no known word", len(rows), len(textless))
        return [index.ids[row] for row in textless]

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        if not self._vocabulary:
            self.taxonomy, self._label_counts = taxonomy, np.zeros(len(taxonomy), np.int64)
            return
        vectors, counts = _labels.carried_over(
            self._mode().weights.lv, self._label_counts, new_rows, len(taxonomy)
        )
        if self._epochs_trained:
            rows = _labels.changed_rows(taxonomy.index, changes)
            _labels.warn_textless(self._embed_labels(taxonomy, rows[counts[rows] == 0], vectors))
        self._set_labels(taxonomy, vectors, counts)

    # The weights and the saved state

    def _set_words(
        self, vocabulary: _words.Vocabulary, vectors: np.ndarray, outputs: np.ndarray
    ) -> None:
        self._vocabulary, self.syn1neg = vocabulary, outputs
        self.wv = keyed_vectors(vocabulary.words, vectors, vocabulary.counts)
        self.make_cum_table()

    def _set_documents(self, documents: _documents.DocumentIndex, vectors: np.ndarray) -> None:
        self._documents = documents
        self.dv = keyed_vectors(documents.keys, vectors)

    def _set_labels(self, taxonomy: Taxonomy, vectors: np.ndarray, counts: np.ndarray) -> None:
        self.taxonomy, self._label_counts, self._cache = taxonomy, counts, {}
        self.lv = keyed_vectors(taxonomy.index.ids, vectors)

    @property
    def _document_count(self) -> int:  # type: ignore[override]
        return int(self._documents.counted.sum())

    def _weights(self) -> Weights:
        return Weights(
            wv=self.wv.vectors,
            syn1neg=self.syn1neg,
            dv=self.dv.vectors,
            lv=self.lv.vectors,
            bilinear=self.bilinear,
        )

    def _mode(self) -> Mode:
        """Check the options and weights, which any caller may have changed, for the kernels."""
        options, weights = Options.of(vars(self)), self._weights()
        size, words = options.vector_size, len(self._vocabulary)
        weights.check(
            {
                "wv": (words, size),
                "syn1neg": (words, (2 * options.window + 1) * size),
                "dv": (len(self._documents), size),
                "lv": (len(self.taxonomy), size),
                "bilinear": (size, size),
            }
        )
        return PaperMode(
            options, self.seed, self._vocabulary, weights, self.cum_table, self._noise_guide
        )

    def _trained_mode(self) -> Mode:
        if not self._epochs_trained:
            raise InputError("The model has not been trained yet; call train(corpus) first")
        return self._mode()

    def _get_state(self) -> AiTextMLState:
        return AiTextMLState(
            common=self._common_state(),
            options=Options.of(vars(self)),
            attributes={name.lstrip("_"): getattr(self, name) for name in PLAIN_ATTRIBUTES},
            vocabulary=self._vocabulary,
            documents=self._documents,
            label_counts=self._label_counts,
            weights=self._weights(),
        )

    def _set_state(self, state: AiTextMLState) -> None:
        self._set_common_state(state.common)
        self._configure(Options.of(vars(state.options)))
        for name in PLAIN_ATTRIBUTES:
            setattr(self, name, state.attributes[name.lstrip("_")])
        self.losses = [dict(epoch) for epoch in self.losses]
        if not state.vocabulary:
            return
        weights, documents = state.weights, state.weights.dv
        if self.dv_mapfile is not None:
            documents = _documents.extended(documents, len(documents), self.seed, self.dv_mapfile)
        self._set_words(state.vocabulary, weights.wv, weights.syn1neg)
        self._set_documents(state.documents, documents)
        self._set_labels(self.taxonomy, weights.lv, state.label_counts)
        self.bilinear = weights.bilinear
        self._mode()

    # Doc2Vec's other methods

    add_null_word = refused("add_null_word", ONE_STEP)
    build_vocab_from_freq = refused("build_vocab_from_freq", ONE_STEP)
    init_weights = refused("init_weights", ONE_STEP)
    prepare_vocab = refused("prepare_vocab", ONE_STEP)
    prepare_weights = refused("prepare_weights", ONE_STEP)
    reset_from = refused("reset_from", ONE_STEP)
    scan_vocab = refused("scan_vocab", ONE_STEP)
    update_weights = refused("update_weights", "use build_vocab(corpus, update=True)")
    create_binary_tree = refused("create_binary_tree", NO_TREE)
    score = refused("score", f"{NO_TREE}; to score labels, use predict")
    predict_output_word = refused(
        "predict_output_word", "a word is predicted from a document and an ordered window"
    )

    @writes
    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Rebuild the table that noise words are drawn from, after a change of `ns_exponent`."""
        if domain != 2**31 - 1:
            raise InputError("The kernels draw noise words from the default domain only")
        Doc2Vec.make_cum_table(self)
        self._noise_guide = _words.noise_guide(self.cum_table)

    @reads
    def get_latest_training_loss(self) -> float:
        """Give the last epoch's weighted loss (Eq. 14), or 0 before training."""
        return self.losses[-1]["total"] if self.losses else 0.0

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms of `dv`, which gensim now does on demand."""
        if replace:
            raise NotImplementedError(
                "AiTextML has no init_sims(replace=True): training needs the vectors' lengths. "
                "Use dv.get_normed_vectors()."
            )
        self.dv.fill_norms(force=True)

    @reads
    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the bytes of each part and their "total", under Doc2Vec's names."""
        report = dict(report or {})
        report["labels"] = len(self.taxonomy) * (4 * self.vector_size + BYTES_PER_KEY)
        report["bilinear"] = self.bilinear.nbytes
        return dict(super().estimate_memory(vocab_size, report))

    @reads
    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write word or document vectors as Doc2Vec does, with `_` for a space in a key.

        For the labels, use `export_vectors`.
        """
        words = [("", self.wv)] if word_vec else []
        documents = [(prefix, self.dv)] if doctag_vec else []
        write_word2vec(fname, words + documents, fvocab, binary)
