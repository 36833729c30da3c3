"""The Tagger class. Its methods check their arguments, and leave the work to the folders beside."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import fields, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Self
from zlib import crc32

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.encoders import (
    Encoder,
    EncoderLike,
    EncoderSignature,
    excerpt,
    open_encoder,
    reopen_encoder,
)
from gensim_labels._base.epochs import EpochLoop
from gensim_labels._base.keyed_vectors import attach
from gensim_labels._base.options import Schedule, check_other_options, pop_corpus
from gensim_labels._base.prediction import LabelPredictor, Scored
from gensim_labels._base.queries import Within
from gensim_labels._base.resolving import unlabelled_policy
from gensim_labels._base.stemming import stemmer_language
from gensim_labels._storage.attributes import constructs
from gensim_labels._storage.examples import read_model
from gensim_labels._storage.fields import State
from gensim_labels._storage.file import PathOrFile
from gensim_labels._storage.saveable import restore
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.snapshots import reads, shallow_copy, snapshot, writes
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.corpus import Document, as_document, as_documents, suited_to
from gensim_labels.errors import InputError, warn
from gensim_labels.tagger._data._run import Epochs, TrainingRun
from gensim_labels.tagger._evidence import SOURCES, Batch, Encode
from gensim_labels.tagger._evidence._encoder._labels import Pretrained
from gensim_labels.tagger._evidence._encoder._resuming import encoder_run
from gensim_labels.tagger._explain import explain
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._mentions import Mention, mentions
from gensim_labels.tagger._predict import require_bounded, score
from gensim_labels.tagger._ranking._calibration import CANDIDATES, ValidationSample
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve
from gensim_labels.tagger._saved import Hyperparameters, SavedTagger
from gensim_labels.tagger._settings import MIN_TO_CALIBRATE, ScoringConstants, TermConstants
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import SavedState, TaggerState
from gensim_labels.tagger._text import _stemming
from gensim_labels.tagger._text._language import DEFAULT_LANGUAGE, DOCUMENTS_READ, find_language
from gensim_labels.tagger._text._terms import TermIndex, tokenizer_for
from gensim_labels.tagger._text._unknown_texts import warning_of_unknown_texts
from gensim_labels.tagger._training._examples import Examples, shareable
from gensim_labels.tagger._training._fit import fit_vocabulary
from gensim_labels.tagger._training._forgetting import forget
from gensim_labels.tagger._training._learning import learn, raw_text_by_position
from gensim_labels.tagger._training._reader import TokenizedCorpus, read_documents
from gensim_labels.tagger._training._relabelling import relabel, warn_of_mute_labels
from gensim_labels.tagger._windows import Windows
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges, branch_rows, compare, row_mapping

logger = logging.getLogger(__name__)

MAX_ALPHA = 100
MIN_ALPHA_SHARE = 0.1  # of alpha, unless min_alpha is given
UPDATE_ALPHA_SHARE = 0.3  # of alpha, where a trained model goes on and start_alpha is not given
MAX_UNEXPLAINED_SHARE = 0.1  # of the documents that may lack a label, for a threshold to hold


class Tagger(LabelPredictor):
    """Suggest known, rare and new labels in one list of probabilities.

    It weighs a joint space of words and labels, a linear classifier per common label, similar
    training documents, matches of the labels' names, and the hierarchy. A small ranker, fitted on
    held-out documents, turns that evidence into probabilities.

    Parameters
    ----------
    documents : iterable of Document, optional
        Read once, so it may be a stream. Without documents, the tagger matches the taxonomy's
        text, and its scores are not calibrated. Documents without labels teach it words.
    taxonomy : Taxonomy, optional
        Without it the labels are flat, and are those of the documents.
    language : str or None
        The name or ISO code of a Snowball stemmer. "auto" finds it from the first documents, or
        else from the labels' names. None leaves words as they are.
    encoder : str, Path or object, optional
        A pretrained encoder, which adds what words mean: a model hub's name or a folder, opened
        with sentence-transformers, or any object with `encode(list of str) -> 2-d array`.
    word_vectors : gensim.models.KeyedVectors, optional
        Vectors of any size for the joint space to start from. The first 100,000 keys are used.
    vector_size : int
        The joint space's dimensions. Multiples of 32 are fastest.
    epochs : int
        Passes over the documents for the joint space.
    alpha, min_alpha : float
        The joint space's first and last learning rate. The last is a tenth of the first by default.
    max_documents : int
        The most training documents that the model keeps, for the neighbours, the linear
        classifiers and the record of matches. The joint space learns from all of them.
    unlabelled : {"skip", "negative"}, optional
        Why a document has no labels. "skip": it was not indexed, and only teaches words.
        "negative": no label applies to it. None acts as "skip", but `threshold_for` then refuses
        if over a tenth of the documents have no label.
    workers : int, optional
        Threads. The default is the number of cores, up to 8. It does not change the result.
    seed : int
        The same seed and documents give the same model.
    progress : bool, optional
        Show progress bars. By default they appear for long work in a terminal or a notebook.
    unknown_labels : {"warn", "error"}
        Leave out labels that the taxonomy lacks, with a warning, or refuse them.
    callbacks : list of gensim.models.callbacks.CallbackAny2Vec
        After an epoch they can read `losses`. The model itself changes only when training ends.
    checkpoint : str or Path, optional
        Save here after each epoch. After a kill, the same call resumes from it.
    comment : optional
        Your own note, saved with the model.

    Attributes
    ----------
    taxonomy : Taxonomy
    language : str or None
        The stemmer's name, as it was given or found.
    losses : list of dict
        The joint space's mean loss in each epoch.
    corpus_report : CorpusReport
        What the last corpus held.

    Notes
    -----
    `save` writes the model, which may be shared, and beside it a private file with the training
    examples. A pickle holds only the model, and `copy.deepcopy` keeps both.

    Examples
    --------
    >>> from gensim_labels import Document, Tagger
    >>> texts = {"Asthma": "wheezing and an inhaler", "Diet": "less salt in meals"}
    >>> corpus = [Document(f"{texts[x]}, day {n}", x) for n in range(15) for x in texts]
    >>> tagger = Tagger(corpus, vector_size=32)
    >>> [id for id, score in tagger.predict_one("she needs her inhaler", threshold=0.5)]
    ['Asthma']
    """

    _kind = "Tagger"
    _state_class = SavedTagger

    _encoder: Encoder | None = None
    _signature: EncoderSignature | None = None
    _word_start: WordStart | None = None

    @constructs
    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        language: str | None = "auto",
        encoder: EncoderLike | None = None,
        word_vectors: KeyedVectors | None = None,
        vector_size: int = 256,
        epochs: int = 6,
        alpha: float = 0.3,
        min_alpha: float | None = None,
        max_documents: int = 80_000,
        unlabelled: str | None = None,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
        unknown_labels: str = "warn",
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        comment: Any = None,
        **others: Any,
    ) -> None:
        documents = pop_corpus(documents, others)
        check_other_options(Tagger, others)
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
        self._finds_language = language == "auto"
        self.language = DEFAULT_LANGUAGE if self._finds_language else stemmer_language(language)
        self.vector_size = checks.integer("vector_size", vector_size, low=1, high=4096)
        self.epochs = checks.integer("epochs", epochs)
        self.alpha = checks.positive("alpha", alpha, high=MAX_ALPHA)
        if min_alpha is None:
            min_alpha = MIN_ALPHA_SHARE * self.alpha
        self.min_alpha = checks.number("min_alpha", min_alpha)
        self.max_documents = checks.integer("max_documents", max_documents)
        self.unlabelled = None if unlabelled is None else unlabelled_policy(unlabelled)
        self.losses: list[dict[str, float]] = []
        self._state: TaggerState | None = None
        self._notices: set[str] = set()  # shared with snapshots, so that each is given once
        if word_vectors is not None:
            tokenizer = tokenizer_for(self._term_settings(self.language))
            with single_threaded_blas():
                self._word_start = WordStart.from_gensim(word_vectors, tokenizer, self.vector_size)
        if encoder is not None:
            names = [label.name for label in self.taxonomy.index.labels[:20]]
            self._encoder = open_encoder(encoder)
            probe = excerpt(f"Subjects: {', '.join(names)}", 200)
            self._signature = self._encoder.signature([probe])
        is_empty_list = isinstance(documents, list | tuple) and not documents
        if documents is not None and not is_empty_list:
            self.train(documents)
        elif len(self.taxonomy):
            run = self._training_run(self._language_of([], self.taxonomy))
            with single_threaded_blas():
                self._adopt(fit_vocabulary(self.taxonomy.index, run), self.taxonomy)

    @classmethod
    def load(
        cls, path: PathOrFile, mmap: str | None = None, *, encoder: EncoderLike | None = None
    ) -> Self:
        """Open a saved file, and the encoder that it names. Neither runs any code of its own.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
            The examples that `save` put beside a path are read too, if they are there.
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.
        encoder : str, Path or object, optional
            Needed only if the encoder was an object, or a folder that has moved. It must give the
            same vectors.

        Returns
        -------
        Tagger

        Examples
        --------
        >>> from gensim_labels import Label, Tagger, Taxonomy
        >>> Tagger(taxonomy=Taxonomy([Label("Asthma")])).save("asthma.model")
        >>> Tagger.load("asthma.model")
        Tagger<1 labels, 0 documents, language=english, uncalibrated>
        """
        return restore(cls, read_model(path, mmap), mmap, encoder)

    @reads
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Keep the examples, which a pickle would not. What never changes is shared."""
        unchanging = "_state", "taxonomy", "_word_start", "_first_callbacks"
        copy = shallow_copy(self)
        vars(copy).update(
            {k: deepcopy(x, memo) for k, x in vars(self).items() if k not in unchanging}
        )
        vars(copy).update(_is_training=False, _read_only=False)
        return copy

    def __copy__(self) -> Self:
        return self.__deepcopy__({id(self._encoder): self._encoder})

    @reads
    def __getstate__(self) -> State:
        """A pickle, unlike a file, can hold an encoder that is an object."""
        pickled = super().__getstate__()
        if self._encoder and self._encoder.is_object:
            pickled["encoder"] = self._encoder.model
        return pickled

    @reads
    def __repr__(self) -> str:
        encoder = f"encoder={self._signature.name}, " if self._signature else ""
        return (
            f"Tagger<{len(self.taxonomy):,} labels, {self._document_count:,} documents, "
            f"language={self.language}, {encoder}"
            f"{'calibrated' if self.calibrated else 'uncalibrated'}>"
        )

    @property
    def encoder(self) -> EncoderLike | None:
        """The pretrained encoder's name or folder, or the object that was given."""
        if self._encoder and self._encoder.is_object:
            return self._encoder.model
        return self._signature.name if self._signature else None

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities. That takes 20 documents, in training or `calibrate`."""
        state = self._state
        return state is not None and state.validation is not None

    @property
    def lv(self) -> KeyedVectors:  # type: ignore[override]
        """The labels' vectors in the joint space, by id. Editing them changes no score."""
        return self._live_vectors("lv")

    @property
    def wv(self) -> KeyedVectors:
        """The vectors of the words' stems in the joint space. Editing them changes no score."""
        return self._live_vectors("wv")

    @writes
    def train(
        self,
        documents: Iterable[Any] | None = None,
        *,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        unlabelled: str | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **others: Any,
    ) -> None:
        """Learn from further documents, with new words and a new label's first examples.

        For a trained model these are corrections too: their labels are what `predict` then answers
        for those texts and their near copies, for good. They replace the labels of an earlier
        document with the same words. Once the corpus has grown by half, a model that has all its
        documents is fitted afresh. If training fails, the model is as it was.

        Parameters
        ----------
        documents : iterable of Document
            Read once, so it may be a stream.
        epochs : int, optional
            This call's passes over the documents. By default the model's own.
        start_alpha, end_alpha : float, optional
            This call's first and last learning rate. By default a fresh fit starts at `alpha`, and
            a trained model at 0.3 of it. Both end at `min_alpha`.
        unlabelled : {"skip", "negative"}, optional
            By default the model's own. "negative" lets a document correct a text to no label.
        callbacks, checkpoint
            As in `Tagger`.

        Examples
        --------
        >>> from gensim_labels import Document, Tagger
        >>> tagger = Tagger([Document("wheezing", "Asthma"), Document("less salt", "Diet")])
        >>> tagger.train([Document("wheezing after salt", "Diet")])
        >>> [id for id, score in tagger.predict_one("wheezing after salt", threshold=0.5)]
        ['Diet']
        """
        documents = self._stream(pop_corpus(documents, others))
        check_other_options(Tagger.train, others)
        schedule = Schedule.of(self, epochs, start_alpha, end_alpha)
        update_alpha = checks.positive("alpha", schedule.start_alpha, high=MAX_ALPHA)
        if start_alpha is None:
            lowest = min(schedule.start_alpha, schedule.end_alpha)
            update_alpha = max(UPDATE_ALPHA_SHARE * update_alpha, lowest)
        unlabelled = self._unlabelled_policy(unlabelled)
        earlier_losses = self.losses

        def report_losses(losses: list[float]) -> None:
            self.losses = earlier_losses + [{"loss": loss} for loss in losses]

        with self._training(callbacks, checkpoint) as loop, single_threaded_blas():
            self._mention_missing_examples()
            opening = list(islice(documents, DOCUMENTS_READ))
            language = self._language_of(opening, self.taxonomy)
            corpus = self._read(chain(opening, documents), language)
            identity = (
                self._run_identity(loop, corpus, language),
                schedule,
                update_alpha,
                unlabelled,
            )
            passes = Epochs(schedule, update_alpha, loop, identity, report_losses)
            run = self._training_run(language, passes, corpus)
            try:
                state, start = learn(self._with_labels_of(corpus, run), corpus, unlabelled, run)
            except BaseException:
                self.losses = earlier_losses
                raise
            self._adopt(state, corpus.taxonomy)
            self._word_start, self.corpus_report = start, corpus.report

    @writes
    def forget(self, ids: Iterable[str | int] | str | int) -> None:
        """Take training documents out of the model, with their corrections.

        After the next `save`, neither file has their text, their ids, or a word that only they
        had. The vectors that they helped to train stay as they are until the model is next fitted
        afresh.

        Parameters
        ----------
        ids : str or list of str
            A document that came without an id has its position among all that were read. Other
            documents with the same text go too. An unknown id is an `InputError`.

        Examples
        --------
        >>> from gensim_labels import Document, Tagger
        >>> cases = [Document("wheezing", "Asthma", id="case-17"), Document("less salt", "Diet")]
        >>> tagger = Tagger(cases)
        >>> tagger.forget(["case-17"])
        >>> tagger.label_counts
        {'Asthma': 0, 'Diet': 1}
        """
        self._require_idle("forget documents")
        self._require_writable()
        old, ids = self._trained(), checks.identifiers("An id", ids)
        if not ids:
            return
        quiet_loop = EpochLoop(lambda event: None, (), None)
        schedule = Schedule.of(self, None, None, None)
        passes = Epochs(schedule, schedule.start_alpha, quiet_loop, None, lambda losses: None)
        run = self._training_run(self.language, passes)
        with single_threaded_blas():
            state, self._word_start = forget(old, ids, run)
        self._adopt(state, self.taxonomy)
        # An id may have been given as a tag, and so be among the unknown labels.
        self.corpus_report = replace(self.corpus_report, unknown_labels={})

    @writes
    def calibrate(self, documents: Iterable[Any], *, unlabelled: str | None = None) -> None:
        """Refit the scores and thresholds to labelled documents like those that will be tagged.

        Use it when those are from another source or period than the training documents, or when
        there were none. The order of the suggestions stays, and nothing else is learned. It holds
        until the next call, or until `train` fits the model afresh.

        Parameters
        ----------
        documents : iterable of Document
            A random sample of a few hundred, read once. Those that were trained on are left out.
        unlabelled : {"skip", "negative"}, optional
            By default the model's own.

        Examples
        --------
        >>> from gensim_labels import Document, Label, Tagger, Taxonomy
        >>> tagger = Tagger(taxonomy=Taxonomy([Label("Asthma"), Label("Diet")]))
        >>> tagger.calibrate(Document(f"asthma, case {n}", "Asthma") for n in range(20))
        >>> tagger.calibrated
        True
        """
        self._require_idle("calibrate")
        state = replace(self._trained(), calibration=None)
        unscaled = snapshot(self)
        unscaled._state = state
        policy = self._unlabelled_policy(unlabelled)
        sample = ValidationSample(self._resolver(), state.evidence, policy)
        stream = sample.documents(self._stream(documents))
        calibration, validation = sample.calibrate(unscaled._scored(stream, None, CANDIDATES))
        self._state = replace(state, calibration=calibration, validation=validation)

    @reads
    def threshold_for(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        confidence: float | None = None,
    ) -> float:
        """Choose a `threshold` for `predict`, by the held-out documents or those of `calibrate`.

        Parameters
        ----------
        precision : float, optional
            Find the lowest threshold at which this share of the suggestions was right.
        recall : float, optional
            Find the highest threshold at which this share of the right labels was suggested.
            With neither, find the threshold of the best micro-F1.
        confidence : float, optional
            Let the lower end of this confidence interval reach the share, such as 0.95. Without
            it, further documents fall a little short about half the time.

        Returns
        -------
        float
            A score. The promise holds for all labels that reach it, so give `predict` no `topn`.

        Raises
        ------
        InputError
            If no threshold would hold: the tagger is uncalibrated, none reached the share, or over
            a tenth of the documents had no label and `unlabelled` did not say why.

        Examples
        --------
        >>> from gensim_labels import Document, Tagger
        >>> texts = {"Asthma": "wheezing and an inhaler", "Diet": "less salt in meals"}
        >>> corpus = [Document(f"{texts[x]}, day {n}", x) for n in range(15) for x in texts]
        >>> 0 < Tagger(corpus, vector_size=32).threshold_for(precision=0.9) < 1
        True
        """
        curve = self._curve()
        if precision is not None and recall is not None:
            raise InputError("Give precision or recall, not both")
        if confidence is not None and checks.positive("confidence", confidence, 1) == 1:
            raise InputError("confidence must be below 1")
        if precision is not None:
            return curve.for_precision(checks.positive("precision", precision, 1), confidence)
        if recall is not None:
            return curve.for_recall(checks.positive("recall", recall, 1), confidence)
        if confidence is not None:
            raise InputError("A confidence needs a precision or a recall to be confident of")
        return curve.best_f1()

    @reads
    def mentions(self, text: Any, *, within: Within = None) -> list[Mention]:
        """Find each place where a text names a label. This needs no training documents.

        A name is found in its other forms and spellings, and with its words in another order. One
        inside a longer name counts only if its label is an ancestor of that name's.

        Parameters
        ----------
        text : str or Document
            Markup and web addresses in it are passed over.
        within : str or list of str, optional
            Keep only the labels of these branches.

        Returns
        -------
        list of Mention
            In the order of the text. A negated mention is listed too, and marked.

        Examples
        --------
        >>> from gensim_labels import Label, Tagger, Taxonomy
        >>> tagger = Tagger(taxonomy=Taxonomy([Label("Anemia"), Label("Fever")]))
        >>> [(x.label, x.phrase, x.negated) for x in tagger.mentions("Anaemia, but no fever")]
        [('Anemia', 'Anaemia', False), ('Fever', 'fever', True)]
        """
        rows = None if within is None else branch_rows(self.taxonomy, within)
        document = as_document(text)
        require_bounded([document])
        return mentions(self._trained().evidence, document, rows)

    @reads
    def explain(self, document: Any, label: str, *, topn: int = 5) -> Explanation:
        """Show the matches, words, training documents and paths behind one score.

        Parameters
        ----------
        document : str, token list or Document
            The text that was or might be tagged.
        label : str
            An id, name or synonym. It need not be among the suggestions.
        topn : int
            The most words, documents, passages and paths to list.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> from gensim_labels import Label, Tagger, Taxonomy
        >>> tagger = Tagger(taxonomy=Taxonomy([Label("Asthma"), Label("Diet")]))
        >>> tagger.explain("Her asthma is worse", "Asthma").matches
        [Match(phrase='asthma', start=4, end=10)]
        """
        self._mention_missing_examples()
        state, document = self._trained(), as_document(document)
        found, topn = self.taxonomy[label], checks.integer("topn", topn)
        score = dict(self.predict_one(document, labels=[found.id])).get(found.id, 0.0)
        batch = Batch.read(state.evidence, [document], self._encode_texts())
        windows = Windows.of(state, batch, 0)
        return explain(batch, self.taxonomy, found, score=score, topn=topn, windows=windows)

    @property
    def _label_counts(self) -> np.ndarray:  # type: ignore[override]
        return self._state.evidence.stats.counts if self._state else np.zeros(0, np.int64)

    @property
    def _document_count(self) -> int:  # type: ignore[override]
        return self._state.evidence.stats.documents if self._state else 0

    def _trained(self) -> TaggerState:
        if self._state is None:
            raise InputError("This tagger has no labels yet; train it, or give it a taxonomy")
        return self._state

    def _curve(self) -> PrecisionRecallCurve:
        """Return the measurements behind a threshold, or say why none would hold."""
        state = self._trained()
        if state.validation is None:
            raise InputError(
                "This tagger is uncalibrated, so it has no threshold to offer. Train it on at "
                f"least {MIN_TO_CALIBRATE} distinct documents, or use calibrate."
            )
        if state.validation.curve is None:
            raise InputError(
                "This tagger's thresholds were measured on labels that have been retired or merged "
                "since. Give it some labelled documents, and use calibrate."
            )
        if state.unexplained_share > MAX_UNEXPLAINED_SHARE and self.unlabelled != "skip":
            raise InputError(
                f"No threshold can be promised, as {state.unexplained_share:.0%} of the documents "
                "had no label and were left out. Train or calibrate again, and say why: with "
                "unlabelled='negative' if no label applies to them, or with unlabelled='skip' if "
                "they were just not indexed.",
                option="unlabelled",
                values=["negative", "skip"],
            )
        return state.validation.curve

    def _unlabelled_policy(self, given: str | None) -> str | None:
        policy = self.unlabelled if given is None else given
        return None if policy is None else unlabelled_policy(policy)

    def _mention_missing_examples(self) -> None:
        if self._state and self._state.evidence.log.withheld and "examples" not in self._notices:
            self._notices.add("examples")
            warn(
                "This tagger came without its examples. It scores the same and still learns, but "
                "it cannot be fitted afresh, or name its earlier documents as neighbours."
            )

    @property
    def _batch_size(self) -> int:
        """An encoder takes titles of one length together, and a few would leave its calls small."""
        if self._encoder is None or self._state is None:
            return 256
        return 512 if self._state.evidence[Pretrained].titles_suffice else 128

    def _prepare_scoring(self) -> None:
        self._trained()

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        return score(self._trained(), documents, rows, topn, self._encode_texts())

    def _encode_texts(self) -> Encode | None:
        if self._encoder is None:
            return None
        return partial(self._encoder.encode, workers=worker_count(self.workers))

    def _attach(self, encoder: Any) -> None:
        if self._signature is None:
            super()._attach(encoder)
            return
        self._encoder = reopen_encoder(self._signature, encoder)
        self._signature = replace(
            self._signature, name=self._encoder.name, is_object=self._encoder.is_object
        )

    def _scored(
        self, documents: Iterable[Any], rows: np.ndarray | None, topn: int | None
    ) -> Iterator[Scored]:
        return warning_of_unknown_texts(super()._scored(documents, rows, topn), self.language)

    def _trained_on(self, documents: Sequence[Document]) -> np.ndarray:
        evidence = self._trained().evidence
        return evidence.log.has(evidence.terms.read(documents).fingerprints())

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        run = self._training_run(self._language_of([], taxonomy))
        terms = self._state.evidence.terms if self._state else TermIndex.empty(run.term_settings)
        heirs = set(changes.merged.values())
        warn_of_mute_labels(terms, taxonomy, [id for id in changes.added if id not in heirs])
        self._adopt(relabel(self._state, taxonomy.index, changes, new_rows, run), taxonomy)

    def _with_labels_of(self, corpus: TokenizedCorpus, run: TrainingRun) -> TaggerState | None:
        """Return the state with the flat labels that a corpus brings to a trained model."""
        if not self._document_count or len(corpus.taxonomy) == len(self.taxonomy):
            return self._state
        changes = compare(self.taxonomy, corpus.taxonomy)
        new_rows = row_mapping(self.taxonomy, corpus.taxonomy, changes)
        return relabel(self._state, corpus.taxonomy.index, changes, new_rows, run)

    def _adopt(self, state: TaggerState, taxonomy: Taxonomy) -> None:
        self._state, self.taxonomy = state, taxonomy
        self.language = state.evidence.terms.settings.language
        for name in ("lv", "wv"):
            if name in vars(self):
                self._refill(name)

    def _live_vectors(self, name: str) -> KeyedVectors:
        """Unpack `lv` or `wv` on first use. From then on each change refills it."""
        if name not in vars(self):
            self._refill(name)
        return vars(self)[name]

    def _refill(self, name: str) -> None:
        while self._state is not None:
            state = self._state
            unpacked = state.label_vectors if name == "lv" else state.term_vectors
            vars(self).setdefault(name, shallow_copy(unpacked))  # spares a snapshot the key index
            counts = unpacked.expandos.get("count")
            self._set_vectors(name, unpacked.index_to_key, unpacked.vectors, counts)
            if state is self._state:  # or a writer in another thread has just replaced it
                return
        vars(self).setdefault(name, KeyedVectors(self.vector_size))

    def _stream(self, corpus: Any) -> Iterator[Document]:
        corpus = suited_to(corpus, self.taxonomy)
        return as_documents(corpus, "text" if len(self.taxonomy) else "refuse")

    def _language_of(self, documents: Sequence[Document], taxonomy: Taxonomy) -> str | None:
        """The first documents decide the language. Until they come, the first labels' names do."""
        is_decided = self._state is not None and (len(self._state.evidence.log) or not documents)
        if not self._finds_language or is_decided:
            return self.language
        language = find_language(documents, taxonomy)
        logger.info("the language is taken to be %s", language or "one without a stemmer")
        return language

    def _read(self, documents: Iterable[Document], language: str | None) -> TokenizedCorpus:
        run = self._training_run(language)
        return read_documents(
            documents,
            self._resolver(),
            tokenizer_for(run.term_settings),
            keep_raw_texts=any(kind.wants_raw_text(run) for kind in SOURCES),
            progress=self.progress,
        )

    def _run_identity(
        self, loop: EpochLoop, corpus: TokenizedCorpus, language: str | None
    ) -> object:
        """Return what a checkpoint must match. The digest is costly, so only if there is one."""
        if loop.checkpoint_path is None:
            return None
        run, signature = self._training_run(language), self._signature
        settings = self._options(), run.settings, run.term_settings
        encoder = signature and (
            signature.vectors.round(2).tobytes(),
            signature.prompts,
            signature.max_seq_length,
        )
        start = self._word_start and crc32(self._word_start.vectors.codes.tobytes())
        return corpus.digest(), settings, encoder, start, self.seed, self.losses

    def _term_settings(self, language: str | None) -> TermConstants:
        if self._state is None:
            return TermConstants(language, _stemming.version())
        return replace(self._state.evidence.terms.settings, language=language)

    def _training_run(
        self,
        language: str | None,
        epochs: Epochs | None = None,
        corpus: TokenizedCorpus | None = None,
    ) -> TrainingRun:
        evidence = self._state.evidence if self._state else None
        workers, encoder = worker_count(self.workers), None
        if self._encoder is not None and self._signature is not None:
            encoder = encoder_run(self._encoder, self._signature, evidence, workers, self.progress)
        run = TrainingRun(
            settings=evidence.settings if evidence else ScoringConstants(),
            term_settings=self._term_settings(language),
            vector_size=self.vector_size,
            max_documents=self.max_documents,
            seed=stable_seed(self.seed, self._document_count),
            workers=workers,
            progress=self.progress,
            epochs=epochs,
            encoder=encoder,
            word_start=self._word_start,
        )
        if not any(kind.wants_raw_text(run) for kind in SOURCES):
            return run
        return replace(run, raw_text=raw_text_by_position(self._state, corpus))

    def _options(self) -> Hyperparameters:
        names = [field.name for field in fields(Hyperparameters)]
        return Hyperparameters(**{name: getattr(self, name) for name in names})

    def _get_state(self) -> SavedTagger:
        common, word_start = self._common_state(), self._word_start
        state = None if self._state is None else SavedState.of(self._state)
        if self._state is not None and len(self._state.evidence.log):  # the rest is in the examples
            state = shareable(self._state)
            if word_start is not None and word_start.frequencies is None and self._document_count:
                word_start = None  # the user's vectors may have the documents' rare words
            common.corpus_report = replace(self.corpus_report, unknown_labels={})
        return SavedTagger(
            common=common,
            options=self._options(),
            finds_language=self._finds_language,
            losses=self.losses,
            state=state,
            encoder=self._signature,
            word_start=word_start,
        )

    def _get_examples(self) -> tuple[Examples | None, int]:
        if self._state is None:
            return None, 0
        log = self._state.evidence.log
        if len(log) == log.withheld:
            return None, log.withheld
        unknown_labels = self.corpus_report.unknown_labels
        return Examples.of(self._state, unknown_labels, self._word_start), log.withheld

    def _set_state(self, saved: SavedTagger) -> None:
        self._set_common_state(saved.common)
        vars(self).update(vars(saved.options))
        self._finds_language, self._notices = saved.finds_language, set()
        self.losses = list(saved.losses)
        self._signature, self._word_start = saved.encoder, saved.word_start
        state, examples = saved.state, saved.examples
        if state is not None and examples is not None:
            state, self._word_start = examples.restored_to(state), examples.word_start
            self.corpus_report.unknown_labels = examples.unknown_labels
        self._state = None if state is None else state.restored(self.taxonomy.index)
        _stemming.require(self.language, trained_with=None)

    def _dump(self) -> State:
        if "wv" in vars(self):
            self._give_wv_every_term()
        return super()._dump()

    def _fill(self, state: State, version: int) -> None:
        attached_to_wv = state.get("attached", {}).pop("wv", None)
        super()._fill(state, version)
        if attached_to_wv is not None:
            self._give_wv_every_term()
            attach(vars(self)["wv"], attached_to_wv)
            self._refill("wv")

    def _give_wv_every_term(self) -> None:
        """Give `wv` a row for each term, without vectors, while saving or loading.

        What users attach to `wv` is saved by row. Those rows must not depend on which terms can be
        read, as a model without its examples can read fewer.
        """
        keys = self._state.evidence.terms.terms.tolist() if self._state else []
        self._set_vectors("wv", keys, np.empty((len(keys), 0), np.float32))
