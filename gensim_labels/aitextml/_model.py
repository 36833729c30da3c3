"""AiTextML: words, documents and labels in one space."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gensim.models import Doc2Vec, KeyedVectors
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from gensim_labels._base.gensim_threads import Epoch, GensimTraining
from gensim_labels._base.options import pop_corpus, refused
from gensim_labels._base.prediction import LabelPredictor, Scored
from gensim_labels._base.starts import given_vectors
from gensim_labels._storage.attributes import constructs
from gensim_labels._storage.fields import State
from gensim_labels._storage.file import PathOrFile
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, writable_path
from gensim_labels._utils.seeds import digest
from gensim_labels._utils.snapshots import reads, writes
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.aitextml import _building, _doc2vec, _search, _training
from gensim_labels.aitextml._corpus import TrainingCorpus
from gensim_labels.aitextml._documents import fingerprint
from gensim_labels.aitextml._hyperparameters import (
    EQUAL_WEIGHT,
    NEW_LABEL_METHODS,
    Hyperparameters,
)
from gensim_labels.aitextml._inference import Embedder, likely_words
from gensim_labels.aitextml._mode import Mode, TrainingData
from gensim_labels.aitextml._paper_mode import PaperMode
from gensim_labels.aitextml._space import PLAIN_ATTRIBUTES, AiTextMLState, Locks, Space
from gensim_labels.aitextml._tokenizer import TextReader, Tokenizer, TokenizerSignature
from gensim_labels.aitextml._vocabulary import NoiseTable, lowered_min_count
from gensim_labels.aitextml._words_mode._label_words import LabelWordsCache
from gensim_labels.aitextml._words_mode._mode import WordsMode
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.corpus import Document, as_document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

_LABELS_TO_JUDGE = 200  # for whether their text fits the tokens that were trained on


class AiTextML(GensimTraining, LabelPredictor, Doc2Vec):
    """A `Doc2Vec` that learns words, documents and labels in one space, and ranks the labels.

    It trains at once if it is given documents. Where two defaults are given, they are those of the
    modes "words" and "paper".

    Parameters
    ----------
    documents : iterable of Document, TaggedDocument, token list or str, optional
        Read once, so a stream or a generator will do. A TaggedDocument's tags are its labels, but
        one that the taxonomy lacks and no other document has is its id. A bare text or token list,
        as from `LineSentence`, is a document without labels, and teaches the words.
    taxonomy : Taxonomy, optional
        The labels and their text. Without it they are the corpus's, with their ids as text.
    mode : {"words", "paper"}
        "paper" is the model of "All-in Text: Learning Document, Label, and Word Representations
        Jointly". "words" has its three losses, but builds documents and labels from their words,
        and tags far better.
    tokenizer : callable, optional
        From a text to its tokens, for documents, queries and the labels' text alike. Ready tokens
        are taken as they are. See `load` for how a saved model gets it back.
    vector_size : int, 256 or 100
        By default that of `word_vectors` or `label_vectors`, if they are given.
    window : int
        The number of words on each side of the one predicted. The paper's c is 2 * window + 1.
    negative : int, 2 or 5
        Noise words for each word predicted.
    sample : float, 100 or 0
        gensim's threshold for downsampling frequent words in the word loss: a count, or below 1 a
        share of all tokens. "paper" takes only 0, which keeps every token.
    ns_exponent : float, 0.4 or 0.75
        Negative labels, or in "paper" noise words, are drawn by their counts to this power.
    min_count : int, 2 or 11
        Rarer words become UNK. The default is lowered for a small corpus, to `effective_min_count`.
    max_final_vocab : int, optional
        Keep at most this many words, the commonest.
    epochs : int, 5 or 10
        The number of passes over the corpus.
    alpha : float, 0.3 or 0.025
        The learning rate: Adagrad's, or the paper's η.
    min_alpha : float, optional
        Let the rate fall to this during a run. By default it is fixed.
    rank_weight, doc_weight, label_weight : float
        The paper's α, β and γ: the weights of the ranking loss, and of the word losses in documents
        and in descriptions. Its baseline has ``doc_weight=2/3, label_weight=0``, where the labels'
        text is kept out of training.
    margin : float, 0.14 or 0.1
        How far a relevant label should score above the others.
    max_draws : int or None, 400 or 1000
        The most labels to draw in search of one that outranks a relevant label. None allows as
        many as there are labels, as in the paper.
    infer_epochs : int, optional
        Passes over a new text. Defaults to `epochs`. "words" has no such passes, and warns.
    new_labels : {"infer", "names", "descriptions"}
        How a label without examples gets its vector; see `embed_new_labels`.
    word_vectors : KeyedVectors or a model with `wv`, optional
        Start the words from these vectors. Those that the corpus lacks are kept too.
    label_vectors : KeyedVectors or a model with `lv`, optional
        Start the labels from these vectors, keyed by id or name, such as a Label2Vec's.
    dv_mapfile : str or Path, optional
        Keep the document vectors in this .npy file, mapped into memory. It is overwritten.
    workers : int, optional
        Threads. Defaults to the usable cores, up to 8. With one, a seed repeats training exactly.
    seed : int
        Decides the first vectors, the order of the documents and every random draw.
    progress : bool, optional
        Show progress bars. By default they show in a terminal or a notebook.
    unknown_labels : {"warn", "error"}
        What to do about labels that the taxonomy lacks.
    callbacks : list of gensim.models.callbacks.CallbackAny2Vec
        Called before and after each epoch, and the whole run.
    checkpoint : str or Path, optional
        Save here after each epoch. The same call then resumes an interrupted run.
    comment : optional
        A note that is saved with the model.

    Other Parameters
    ----------------
    batch_words : int
        The number of tokens in one job of a worker thread, as in gensim. It is not saved.
    dm, dm_tag_count, dbow_words, hs, dv, hashfxn, corpus_file
        Doc2Vec's parameters. Their defaults here describe this model, and another value is
        refused with the reason.
    trim_rule, max_vocab_size, sorted_vocab
        The same.
    dm_concat, dm_mean, shrink_windows
        The same, but the mode decides them: "words" averages a window of random width, and
        "paper" concatenates one of fixed width.
    compute_loss : bool
        Accepted as in gensim. The losses are always computed.
    **aliases
        Other names for `documents`: `corpus`, `corpus_iterable` and `sentences`.

    Attributes
    ----------
    wv, dv, lv : KeyedVectors
        Words; training documents by id, else by position as text; labels by id. They stay the
        same objects through training, and their `vectors_lockf` scales each vector's steps.
    bilinear : ndarray, shape (vector_size, vector_size)
        The paper's W. A label's score for a document is ``x @ bilinear @ y``. In "words" it is the
        identity, and a score adds the label's bias and the overlap of the two texts' words.
    losses : list of dict
        For each epoch the mean "rank" loss of a document, the mean "document" and "label" losses
        of a token, and their weighted "total".

    Examples
    --------
    >>> corpus = [Document("wheezing at night", "Asthma"), Document("a racing pulse", "Arrhythmia")]
    >>> model = AiTextML(corpus * 20, workers=1)
    >>> model.predict_one("wheezing", topn=1)[0][0]
    'Asthma'
    >>> model.add_labels([Label("Pulse")]).added
    ('Pulse',)
    >>> model.similar("Pulse", topn=1)["name"].tolist()
    ['Arrhythmia']
    """

    _kind = "AiTextML"
    _state_class = AiTextMLState
    _keyed_by_id = ("lv", "dv")

    losses: list[dict[str, float]]
    _stored: Space  # a caller may since have replaced an array, so read it through `_space()`
    _cache: dict[str, np.ndarray]  # for `_current_space`; snapshots share the dict
    _word_scoring = WordScoring()
    _adapt_min_count: bool  # the caller gave no `min_count`
    _lineage: int  # a hash of what shaped the weights, by which a checkpoint knows them
    _new_labels_stale: bool  # the words have moved since the new labels got their vectors
    _trained_on_tokens = False  # and not on raw text
    _tokenizer_signature: TokenizerSignature | None = None

    # These belong to the running program, and are not saved.
    dv_mapfile: Path | None = None
    _tokenizer: Tokenizer | None = None
    _label_words: LabelWordsCache
    _word_starts: KeyedVectors | None = None
    _label_starts: KeyedVectors | None = None
    _read_ahead: tuple[object, TrainingCorpus] | None = None  # build_vocab's generator

    @constructs
    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        mode: str = "words",
        tokenizer: Tokenizer | None = None,
        vector_size: int | None = None,
        window: int = 2,
        negative: int | None = None,
        sample: float | None = None,
        ns_exponent: float | None = None,
        min_count: int | None = None,
        max_final_vocab: int | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        min_alpha: float | None = None,
        rank_weight: float = EQUAL_WEIGHT,
        doc_weight: float = EQUAL_WEIGHT,
        label_weight: float = EQUAL_WEIGHT,
        margin: float | None = None,
        max_draws: int | str | None = "auto",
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
        comment: Any = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        corpus_file: None = None,
        dm: int = 1,
        dm_concat: int | None = None,
        dm_mean: int | None = None,
        dm_tag_count: int = 1,
        dbow_words: int = 0,
        hs: int = 0,
        shrink_windows: bool | None = None,
        dv: None = None,
        hashfxn: Callable[[Any], int] = hash,
        trim_rule: None = None,
        max_vocab_size: None = None,
        sorted_vocab: int = 1,
        compute_loss: bool = True,
        **aliases: Any,
    ) -> None:
        documents = pop_corpus(documents, aliases)
        _doc2vec.check_doc2vec_arguments(
            AiTextML,
            mode,
            corpus_file=corpus_file,
            dm=dm,
            dm_concat=dm_concat,
            dm_mean=dm_mean,
            dm_tag_count=dm_tag_count,
            dbow_words=dbow_words,
            hs=hs,
            shrink_windows=shrink_windows,
            dv=dv,
            hashfxn=hashfxn,
            trim_rule=trim_rule,
            max_vocab_size=max_vocab_size,
            sorted_vocab=sorted_vocab,
            **aliases,
        )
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
        self._adapt_min_count = min_count is None
        self._word_starts = given_vectors("word_vectors", word_vectors, "wv", vector_size)
        if self._word_starts is not None:
            vector_size = self._word_starts.vector_size
        self._label_starts = given_vectors("label_vectors", label_vectors, "lv", vector_size)
        if self._label_starts is not None:
            vector_size = self._label_starts.vector_size
        options = Hyperparameters.with_defaults(
            mode=mode,
            vector_size=vector_size,
            window=window,
            negative=negative,
            sample=sample,
            ns_exponent=ns_exponent,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            epochs=epochs,
            alpha=alpha,
            min_alpha=min_alpha,
            rank_weight=rank_weight,
            doc_weight=doc_weight,
            label_weight=label_weight,
            margin=margin,
            max_draws=max_draws,
            infer_epochs=infer_epochs,
            new_labels=new_labels,
        )
        self._configure(options)
        self.batch_words = checks.integer("batch_words", batch_words)
        self.tokenizer = tokenizer
        self.dv_mapfile = writable_path("dv_mapfile", dv_mapfile)
        if documents is not None:
            self.train(documents)

    def _configure(self, options: Hyperparameters) -> None:
        """Make an empty model with these options, once the common ones are set."""
        self.mode = options.mode  # Doc2Vec logs the repr
        comment = self.comment  # Doc2Vec resets it
        Doc2Vec.__init__(
            self,
            dm=1,
            compute_loss=True,
            workers=self.workers,
            seed=self.seed,
            vector_size=options.vector_size,
            window=options.window,
            **_doc2vec.WINDOWS[options.mode],
        )
        self._set_options(options)
        self.comment = comment
        self.effective_min_count = options.min_count
        self.min_alpha_yet_reached = options.alpha
        self.losses = []
        self._lineage = 0
        self._new_labels_stale = False
        self._label_words = LabelWordsCache()
        self._noise = NoiseTable.of(np.empty(0, np.uint32))
        self._set_space(_building.empty_space(self._mode(), len(self.taxonomy)))

    def _set_options(self, options: Hyperparameters) -> None:
        self._options = options
        for name, value in vars(options).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.taxonomy):,} labels, {len(self.wv):,} words, "
            f"{len(self.dv):,} documents, {self.vector_size} dimensions, "
            f"{self._epochs_trained} epochs trained, mode={self.mode!r}>"
        )

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The caller's function from a text to its tokens, or None.

        A model that has been trained with one takes only a function that gives the same tokens.
        One that was trained on ready tokens may be given the function that made them.

        Examples
        --------
        >>> from gensim.parsing.preprocessing import preprocess_string
        >>> model = AiTextML([Document(preprocess_string("wheezing lungs"), "Asthma")], workers=1)
        >>> model.tokenizer = preprocess_string
        >>> model.predict_one("She wheezes")[0][0]
        'Asthma'
        """
        return self._tokenizer

    @tokenizer.setter
    @writes
    def tokenizer(self, tokenizer: Tokenizer | None) -> None:
        has_vocabulary = len(self.wv) > 0
        if has_vocabulary and self._tokenizer_signature is not None:
            self._tokenizer_signature.check(tokenizer)
            self._tokenizer = tokenizer
            return
        if has_vocabulary and tokenizer is not None and not self._trained_on_tokens:
            raise InputError(
                "This model was trained on raw text without a tokenizer; it takes none"
            )
        self._tokenizer_signature = None if tokenizer is None else TokenizerSignature.of(tokenizer)
        self._tokenizer, self._label_words = tokenizer, LabelWordsCache()
        if self._epochs_trained:
            self._mark_new_labels_stale()
            self._renew_new_labels()

    # Training

    @writes
    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        *,
        update: bool = False,
        corpus_file: None = None,
        progress_per: int | None = None,
        keep_raw_vocab: bool = False,
        trim_rule: None = None,
        **aliases: Any,
    ) -> None:
        """Choose the words, and start every vector. `train` does this if it has not been done.

        Parameters
        ----------
        corpus_iterable : iterable of Document, TaggedDocument, token list or str
            A generator may be passed on to `train`, which reuses what was read from it.
        update : bool
            Keep what the model has learned, and add the corpus's frequent words.
        corpus_file, keep_raw_vocab, trim_rule
            gensim's parameters, of which only the defaults are accepted.
        progress_per : optional
            Accepted as in gensim, where it spaces the log's lines. Here a bar shows the progress.
        **aliases
            Other names for the corpus: `corpus`, `documents` and `sentences`.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], workers=1)
        >>> model.build_vocab([Document("an inhaler", "Asthma")], update=True)
        >>> "inhaler" in model.wv
        True
        """
        documents = pop_corpus(corpus_iterable, aliases)
        _doc2vec.check_doc2vec_arguments(
            self.build_vocab,
            self.mode,
            corpus_file=corpus_file,
            keep_raw_vocab=keep_raw_vocab,
            trim_rule=trim_rule,
            **aliases,
        )
        self._require_idle("call build_vocab")
        self._require_writable()
        if self._epochs_trained and not update:
            raise InputError(
                "This model is trained. Pass update=True to add words, or make a new model."
            )
        corpus = self._read_afresh(documents)
        if update and len(self.wv):
            self._add_words(corpus)
        else:
            self._start_weights(corpus)
        self._add_documents(corpus)
        if self._epochs_trained:  # the new labels' texts may hold some of the new words
            self._mark_new_labels_stale()
            self._renew_new_labels()
        self._read_ahead = (documents, corpus) if isinstance(documents, Iterator) else None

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
        corpus_file: None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        word_count: int = 0,
        queue_factor: int | None = None,
        report_delay: float | None = None,
        **aliases: Any,
    ) -> tuple[int, int]:
        """Train on the same documents again, or on further ones.

        A document that the model knows, by its id or else by its text, goes on from its vector.
        Words that the model lacks count as UNK, unless `build_vocab(update=True)` adds them first.

        Parameters
        ----------
        corpus_iterable : iterable of Document, TaggedDocument, token list or str
            It is read once, so a generator will do.
        epochs : int, optional
            The number of passes. It defaults to the model's `epochs`, and leaves that as it is.
        start_alpha, end_alpha : float, optional
            The first and last learning rate. They default to `alpha` and `min_alpha` likewise.
        callbacks : list of gensim.models.callbacks.CallbackAny2Vec
            Called before and after each epoch, and the whole run.
        checkpoint : str or Path, optional
            Save here after each epoch. The same call then resumes an interrupted run.
        corpus_file : None
            gensim's parameter, which is refused. Pass `read_corpus(path)` as the corpus.
        total_examples, total_words, word_count, queue_factor, report_delay : optional
            Accepted as in gensim, and not needed: the corpus is counted as it is read.
        **aliases
            Other names for the corpus: `corpus`, `documents` and `sentences`.

        Returns
        -------
        tuple of (int, int)
            The number of document tokens trained on, twice: gensim's effective and raw counts.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], workers=1)
        >>> model.train([Document("wheezing again", "Asthma")], epochs=3)
        (6, 6)
        >>> model.label_counts
        {'Asthma': 2}
        """
        documents = pop_corpus(corpus_iterable, aliases)
        _doc2vec.check_doc2vec_arguments(self.train, self.mode, corpus_file=corpus_file, **aliases)
        options = self._mode().options
        schedule = options.training_schedule(epochs, start_alpha, end_alpha)
        with self._training(callbacks, checkpoint) as loop:
            corpus = self._read(documents)
            data = self._prepare_training(corpus)

            def begin_epoch(number: int) -> Epoch:
                mode, space, locks = self._mode(), self._space(), self._locks()
                return _training.epoch(mode, space, locks, data, number, self._record_losses)

            logger.info("training %s with %i workers", self, self.workers)
            run_id = digest(self._lineage, corpus.digest, schedule, options, *self._locks())
            tokens = self._train_on_threads(begin_epoch, data.sizes, schedule, loop, lambda: run_id)
            with single_threaded_blas():
                self._set_space(self._mode().finish_run(self._space(), self._locks(), data))
            self._mark_new_labels_stale()
            self._renew_new_labels()
            self._lineage = run_id
            self._read_ahead = self._word_starts = self._label_starts = None
            self.add_lifecycle_event("train", msg=f"trained {self}")
        return tokens, tokens

    def _read_afresh(self, documents: Iterable[Any]) -> TrainingCorpus:
        return TrainingCorpus.read(documents, self._resolver(), self._reader(), self.progress)

    def _read(self, documents: Iterable[Any]) -> TrainingCorpus:
        if self._read_ahead is None or self._read_ahead[0] is not documents:
            return self._read_afresh(documents)
        corpus = self._read_ahead[1]
        corpus.renumber_labels(self.taxonomy)
        return corpus

    def _prepare_training(self, corpus: TrainingCorpus) -> TrainingData:
        if len(self.wv):  # other threads' readers keep the old arrays
            self._set_space(_building.copied(self._space(), self.dv_mapfile))
        else:
            self._start_weights(corpus)
        rows = self._add_documents(corpus)
        space = _building.with_examples(self._space(), corpus, rows)
        self._set_space(space)
        mode = self._mode()
        data = _training.training_data(mode, space, corpus, rows)
        with single_threaded_blas():
            self._set_space(mode.begin_run(space, self._locks(), data, self.taxonomy.index))
        return data

    def _start_weights(self, corpus: TrainingCorpus) -> None:
        mode, min_count = self._mode(), self.min_count
        if self._adapt_min_count:
            min_count = lowered_min_count(corpus.encoded, min_count, mode.max_unknown_share)
        space = _building.first_space(
            mode, corpus, min_count, self._word_starts, self._label_starts
        )
        self._set_space(space, corpus.encoded.taxonomy)
        self.make_cum_table()
        self.effective_min_count = min_count
        self._lineage = digest(space.wv, space.lv, corpus.digest)
        self._trained_on_tokens = corpus.came_as_tokens
        if not self._open_vocabulary:  # else the labels have no text but their ids
            texts = (label.text for label in islice(self.taxonomy, _LABELS_TO_JUDGE))
            self._reader().warn_of_mismatch(space.vocabulary, texts, "the labels' text")

    def _add_words(self, corpus: TrainingCorpus) -> None:
        min_count = self.effective_min_count if self._adapt_min_count else self.min_count
        self._set_space(_building.with_words(self._space(), self._mode(), corpus, min_count))
        self.make_cum_table()
        self.effective_min_count = min_count
        self._lineage = digest(self._lineage, corpus.digest)

    def _add_documents(self, corpus: TrainingCorpus) -> np.ndarray:
        """Add the corpus's new documents and labels, and return its documents' rows in `dv`."""
        encoded, taxonomy = corpus.encoded, corpus.encoded.taxonomy
        space, rows = _building.with_documents(self._space(), corpus, self.seed, self.dv_mapfile)
        if len(taxonomy) > len(self.taxonomy):
            new_rows = taxonomy.index.rows(self.taxonomy.index.ids)
            space = _building.with_flat_labels(space, new_rows, len(taxonomy), self.seed)
        self._set_space(space, taxonomy)
        self.corpus_report = encoded.report
        self.corpus_count = len(encoded)
        self.corpus_total_words = len(encoded.tokens.values)
        return rows

    def _record_losses(self, losses: dict[str, float]) -> None:
        self.losses = [*self.losses, losses]
        shown = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
        logger.info("losses after epoch %i: %s", self._epochs_trained, shown)

    def _notify(self, callbacks: Sequence[Any], event: str) -> None:
        if callbacks and self._new_labels_stale:
            # New labels are costly to renew, so they wait until somebody may look.
            self._renew_new_labels()
        super()._notify(callbacks, event)
        self._restore_key_orders()  # a callback may have sorted the vectors

    def _clear_post_train(self) -> None:
        self.wv.norms = self.dv.norms = self.lv.norms = None
        self._mark_new_labels_stale()

    # Queries

    def infer_vector(
        self,
        doc_words: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Return the vector of one text. The same text always gives the same vector.

        Parameters
        ----------
        doc_words : str, token list or Document
            The text. Unlike Doc2Vec's method, this one takes raw text too.
        alpha, min_alpha, epochs : optional
            As in `infer_vectors`.

        Returns
        -------
        ndarray of float32, shape (vector_size,)
            It is zero if the model knows no word of the text.

        Examples
        --------
        >>> corpus = [Document("wheezing at night", "Asthma"), Document("a fast pulse", "Heart")]
        >>> model = AiTextML(corpus * 20, workers=1)
        >>> model.lv.most_similar([model.infer_vector("wheezing")])[0][0]
        'Asthma'
        """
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
        """Return the vectors of many texts, computed on all workers.

        The paper's mode fits each vector step by step. The words mode sums the text's words and has
        nothing to fit, so there `alpha`, `min_alpha` and `epochs` bring a warning.

        Parameters
        ----------
        documents : iterable of str, token list or Document
            The texts. A text's vector does not depend on the others.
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

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], vector_size=8, workers=1)
        >>> model.infer_vectors(["wheezing", ["at", "night"]]).shape
        (2, 8)
        """
        self._require_trained()
        embedder = self._embedder()
        schedule = embedder.mode.options.inference_schedule(epochs, alpha, min_alpha)
        return embedder.documents(self._space(), documents, schedule)

    @reads
    def similar_documents(
        self,
        label: str | int | None = None,
        *,
        text: Any = None,
        document: str | int | Document | None = None,
        topn: int = 10,
    ) -> "pd.DataFrame":
        """Find the training documents that best fit a label, a text or another document.

        Parameters
        ----------
        label : str or int, optional
            An id, name or synonym. The label needs no examples.
        text : str, token list or Document, optional
            A query, such as a few words.
        document : str, int or Document, optional
            A key of `dv`, or a Document. It is left out of the result.
        topn : int
            The most rows to return.

        Returns
        -------
        DataFrame
            The columns id (the key in `dv`) and score, best first. The score is the cosine, or for
            a label ``x @ bilinear @ y``. For a text or a label without examples, the words mode
            adds a term for the query's words among the document's keywords. The table is empty
            for a text with no known word.

        Examples
        --------
        >>> coffee = Document("coffee quotas agreed", "coffee", id="story-1")
        >>> wheat = Document("wheat harvest falls", "grain", id="story-2")
        >>> model = AiTextML([coffee, wheat], workers=1)
        >>> model.similar_documents(text="quotas", topn=1)["id"].item()
        'story-1'
        >>> model.similar_documents("grain", topn=1)["id"].item()
        'story-2'
        """
        if sum(query is not None for query in (label, text, document)) != 1:
            raise InputError("Pass exactly one of a label, text= and document=")
        self._require_trained()
        topn = checks.integer("topn", topn)
        mode, space = self._mode(), self._current_space()
        if label is not None:
            return _search.for_label(mode, space, self.taxonomy, label, topn)
        if text is not None:
            query = as_document(text)
            return _search.for_text(mode, space, query, self.infer_vector(query), topn)
        if isinstance(document, Document):
            own_row = self.dv.key_to_index.get(document.id)
            return _search.for_document(space, self.infer_vector(document), own_row, topn)
        own_row = _search.document_row(self.dv.key_to_index, document)
        return _search.for_document(space, space.dv[own_row], own_row, topn)

    @reads
    def predict_output_word(
        self, context_words_list: Any, topn: int = 10
    ) -> list[tuple[str, float]] | None:
        """Guess the word that is missing in the middle of a context.

        Parameters
        ----------
        context_words_list : list of str, or str
            The words around the gap, in their order. As in gensim, unknown words are skipped.
        topn : int
            The most words to return.

        Returns
        -------
        list of (str, float) or None
            The likeliest words with their probabilities, or None if no word of the context is
            known.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")] * 20, workers=1)
        >>> sorted(word for word, probability in model.predict_output_word(["wheezing", "night"]))
        ['at', 'night', 'wheezing']
        """
        self._require_trained()
        topn = checks.integer("topn", topn)
        return likely_words(self._mode(), self._space(), context_words_list, topn)

    def _prepare_scoring(self) -> None:
        self._require_trained()
        if not len(self.taxonomy):
            raise InputError("The model has no labels to suggest; give it some with add_labels")
        self._mode().prepare_scoring(self._current_space(), self.taxonomy.index)

    def _trained_on(self, documents: Sequence[Document]) -> np.ndarray:
        reader = self._reader()
        found = [fingerprint(x.id, [*chain(*reader.document(x))]) for x in documents]
        return self._space().documents.were_counted(np.array(found, np.uint64))

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        mode, space = self._mode(), self._current_space()
        rows = np.arange(len(space.lv), dtype=np.int32) if rows is None else rows.astype(np.int32)
        mode.reader.warn_of_mismatch(space.vocabulary, (x.text for x in documents), "this text")
        scores, known = mode.scores(space, self.taxonomy.index, documents, rows)
        return [
            (rows, one) if has_words else (rows[:0], one[:0])
            for one, has_words in zip(scores, known, strict=True)
        ]

    def _require_trained(self) -> None:
        if not self._epochs_trained:
            raise InputError("The model has not been trained yet; call train(corpus) first")

    # Labels without examples

    @writes
    def embed_new_labels(self, method: str) -> None:
        """Change the `new_labels` option, and renew the vectors of the labels without examples.

        Parameters
        ----------
        method : {"infer", "names", "descriptions"}
            The paper's inference, or one of its baselines: the mean word vector of the name, or of
            the name and description. In "words", "infer" reads the synonyms too.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], mode="paper", workers=1)
        >>> model.embed_new_labels("names")
        >>> model.new_labels
        'names'
        """
        self._require_trained()
        self.new_labels = checks.choice("method", method, NEW_LABEL_METHODS)
        self._mark_new_labels_stale()
        self._renew_new_labels()

    def _mark_new_labels_stale(self) -> None:
        self._new_labels_stale = True
        self._cache = {}

    def _renew_new_labels(self) -> None:
        self._set_space(self._current_space())
        self._new_labels_stale = False

    def _current_space(self) -> Space:
        """Return the space, with the new labels renewed if the words have moved since.

        A reader needs that after an interrupted run, and leaves the model as it is.
        """
        space = self._space()
        if not self._new_labels_stale:
            return space
        if "lv" not in self._cache:
            rows, locked = np.arange(len(space.lv)), self._locked_labels()
            renewed, _ = self._embedder().labels(space, self.taxonomy.index, rows, locked)
            self._cache["lv"] = renewed.lv
        return replace(space, lv=self._cache["lv"])

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        if not len(self.wv):
            self._set_space(_building.empty_space(self._mode(), len(taxonomy)), taxonomy)
            return
        space = _building.with_labels_moved(self._space(), new_rows, len(taxonomy))
        heirs = taxonomy.index.rows(changes.merged.values())
        space.lv[heirs] = self._mode().merged_labels(space.lv[heirs])
        if self._epochs_trained:
            changed = [*changes.added, *changes.renamed, *changes.reworded, *changes.moved]
            rows = np.append(taxonomy.index.rows(changed), heirs)
            locked = self._locked_labels()
            space, textless = self._embedder().labels(space, taxonomy.index, rows, locked)
            if textless:
                warn(
                    f"The model knows no word in the text of {len(textless):,} labels: "
                    f"{examples(textless)}. Each takes the mean vector of its parents, or scores "
                    "near 0 if it has none. Give them descriptions in the words of the corpus."
                )
        self._set_space(space, taxonomy)

    def _locked_labels(self) -> dict[str, np.ndarray]:
        rows = np.flatnonzero(self._locks().lv == 0)
        return {self.lv.index_to_key[row]: self.lv.vectors[row] for row in rows}

    # The parts, and the saved state. Any caller may have changed the attributes, so the parts are
    # gathered and checked for each use.

    def _mode(self) -> Mode:
        options = self._options.updated(vars(self))
        if options.mode == "words":
            return WordsMode(
                options, self.seed, self._reader(), self._word_scoring, self._label_words
            )
        return PaperMode(options, self.seed, self._reader(), self._noise)

    def _reader(self) -> TextReader:
        return TextReader(self._tokenizer, self._tokenizer_signature, self._trained_on_tokens)

    def _embedder(self) -> Embedder:
        return Embedder(self._mode(), self.workers, self.progress)

    def _locks(self) -> Locks:
        return Locks.of(self.wv, self.dv, self.lv)

    def _space(self) -> Space:
        space = replace(
            self._stored,
            wv=self.wv.vectors,
            syn1neg=self.syn1neg,
            dv=self.dv.vectors,
            lv=self.lv.vectors,
            bilinear=self.bilinear,
        )
        if space.vocabulary:
            space.check(self.vector_size, self._mode().output_size)
        return space

    def _set_space(self, space: Space, taxonomy: Taxonomy | None = None) -> None:
        self.taxonomy = self.taxonomy if taxonomy is None else taxonomy
        self._stored, self._label_counts = space, space.label_counts
        self.syn1neg, self.bilinear = space.syn1neg, space.bilinear
        self._cache = {}
        labels = len(space.lv)  # none before there is a vocabulary
        self._set_vectors("wv", space.vocabulary.words, space.wv, space.vocabulary.counts)
        self._set_vectors("dv", space.documents.keys, space.dv, np.ones(len(space.dv), np.int64))
        ids, counts = self.taxonomy.index.ids[:labels], np.array(space.label_counts[:labels])
        self._set_vectors("lv", ids, space.lv, counts)
        for vectors in self.wv, self.dv, self.lv:
            _doc2vec.give_each_key_a_lock(vectors)

    @property
    def _document_count(self) -> int:  # type: ignore[override]
        return int(self._stored.documents.counted.sum())

    def _get_state(self) -> AiTextMLState:
        attributes = {name.lstrip("_"): getattr(self, name) for name in PLAIN_ATTRIBUTES}
        return AiTextMLState(
            common=self._common_state(),
            options=self._mode().options,
            attributes=attributes,
            space=self._space(),
            word_scoring=self._word_scoring if self.mode == "words" else None,
            tokenizer=self._tokenizer_signature,
        )

    def _set_state(self, state: AiTextMLState) -> None:
        self._set_common_state(state.common)
        self._word_scoring = state.word_scoring or WordScoring()
        options = Hyperparameters.of(vars(state.options))
        if "_stored" in vars(self):  # a run resumes, and `wv`, `dv` and `lv` must stay
            self._set_options(options)
        else:
            self._configure(options)
        self._tokenizer_signature = state.tokenizer
        if state.tokenizer is not None and self._tokenizer is None:
            self._tokenizer = state.tokenizer.restored()
        for name in PLAIN_ATTRIBUTES:
            setattr(self, name, state.attributes[name.lstrip("_")])
        self.losses = [dict(epoch) for epoch in self.losses]
        self._set_space(_building.with_documents_mapped(state.space, self.dv_mapfile))
        self._space()  # a damaged state is refused now
        self.make_cum_table()

    @classmethod
    def load(
        cls, path: PathOrFile, mmap: str | None = None, *, tokenizer: Tokenizer | None = None
    ) -> Self:
        """Open a saved file. It holds no pickle, so loading runs no code from it.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
            A file that `save` wrote, in this version or an earlier one.
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.
        tokenizer : callable, optional
            The one that the model was trained with. gensim's `simple_preprocess`,
            `preprocess_string` and `tokenize`, and `str.split`, come back by themselves. Without
            any other, the vectors can be queried, but no text can be read.

        Returns
        -------
        AiTextML
            A model that answers as the saved one did.

        Examples
        --------
        >>> def words(text):
        ...     return text.lower().split()
        >>> corpus = [Document("Wheezing at night", "Asthma")]
        >>> AiTextML(corpus, tokenizer=words, workers=1).save("joint.model")
        >>> AiTextML.load("joint.model", tokenizer=words).predict_one("WHEEZING")[0][0]
        'Asthma'
        """
        model = super().load(path, mmap)
        if tokenizer is not None:
            model.tokenizer = tokenizer
        return model

    @reads
    def __getstate__(self) -> State:
        """Add the tokenizer, which a pickle can hold and a model file cannot."""
        return super().__getstate__() | {"tokenizer": self._tokenizer}

    def __setstate__(self, pickled: State) -> None:
        self._tokenizer = pickled.get("tokenizer")
        super().__setstate__(pickled)

    # Doc2Vec's other methods

    score = refused("score", "it needs hierarchical softmax; to score labels, use predict")

    @writes
    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Rebuild the table that noise words are drawn from, after a change of `ns_exponent`.

        Only the paper's mode reads that table.

        Parameters
        ----------
        domain : int
            The table's last value. Only gensim's default is accepted.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], mode="paper", workers=1)
        >>> model.ns_exponent = 0.5
        >>> model.make_cum_table()
        """
        if domain != 2**31 - 1:
            raise InputError("The kernels draw noise words from the default domain only")
        Doc2Vec.make_cum_table(self)
        self._noise = NoiseTable.of(self.cum_table)

    @reads
    def get_latest_training_loss(self) -> float:
        """Return the last epoch's weighted loss (Eq. 14), or 0 before training.

        Returns
        -------
        float
            The "total" of the last entry in `losses`.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], workers=1)
        >>> model.get_latest_training_loss() == model.losses[-1]["total"]
        True
        """
        return self.losses[-1]["total"] if self.losses else 0.0

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms of `dv`, which gensim now does on demand.

        Parameters
        ----------
        replace : bool
            Only False is accepted, since further training needs the vectors' lengths.

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], workers=1)
        >>> model.init_sims()
        >>> model.dv.norms.shape
        (1,)
        """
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
        """Estimate the memory that the model needs.

        Parameters
        ----------
        vocab_size : int, optional
            Estimate for this number of words instead of the model's own.
        report : dict, optional
            Further entries, which count towards the total.

        Returns
        -------
        dict
            The bytes of each part under Doc2Vec's names, those of "labels", "bilinear" and
            "keywords", and their "total".

        Examples
        --------
        >>> model = AiTextML([Document("wheezing at night", "Asthma")], vector_size=8, workers=1)
        >>> model.estimate_memory()["bilinear"]
        256
        """
        report = dict(super().estimate_memory(vocab_size, report))
        del report["total"]
        report["syn1neg"] = 4 * (vocab_size or len(self.wv)) * self.syn1neg.shape[1]
        report["labels"] = len(self.taxonomy) * (4 * self.vector_size + _doc2vec.BYTES_PER_KEY)
        report["bilinear"] = self.bilinear.nbytes
        keywords = self._stored.keywords
        report["keywords"] = keywords.columns.nbytes + keywords.weights.nbytes
        return report | {"total": sum(report.values())}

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

        The commonest words come first. For the labels, use `export_vectors`.

        Parameters
        ----------
        fname : str or Path
            If the write fails, a file that is already there stays whole.
        doctag_vec, word_vec : bool
            Whether to write the document vectors, and the word vectors.
        prefix : str
            Goes before each document's key, to tell it from a word.
        fvocab : str or Path, optional
            Also write each key with its count to this file.
        binary : bool
            Write word2vec's binary format instead of text.

        Examples
        --------
        >>> from gensim.models import KeyedVectors
        >>> model = AiTextML([Document("wheezing and wheezing", "Asthma")], workers=1)
        >>> model.save_word2vec_format("words.txt")
        >>> KeyedVectors.load_word2vec_format("words.txt", limit=2).index_to_key
        ['wheezing', 'and']
        """
        words = [("", self.wv)] if word_vec else []
        documents = [(prefix, self.dv)] if doctag_vec else []
        _doc2vec.write_word2vec(fname, words + documents, fvocab, binary)
