"""Tagger's public face."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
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
from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.epochs import EpochLoop
from gensim_labels._base.model import CommonState
from gensim_labels._base.options import Schedule, check_other_options, pop_corpus
from gensim_labels._base.prediction import LabelPredictor, Ranking, Scored
from gensim_labels._base.resolving import unlabelled_policy
from gensim_labels._base.stemming import stemmer_language
from gensim_labels._storage.fields import State
from gensim_labels._storage.file import PathOrFile, read_file
from gensim_labels._storage.saveable import restore
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.snapshots import reads, shallow_copy, snapshot, writes
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.errors import InputError
from gensim_labels.tagger._evidence import (
    SOURCES,
    Batch,
    EncodedDocuments,
    Pretrained,
    SimilarWords,
)
from gensim_labels.tagger._evidence._encoder._reading import Encode, EncoderRun
from gensim_labels.tagger._explain import explain
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._predict import score
from gensim_labels.tagger._ranking._calibration import (
    CANDIDATES,
    MIN_TO_CALIBRATE,
    Calibration,
    ValidationSample,
)
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve
from gensim_labels.tagger._settings import ScoringConstants, TermConstants
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import SavedState, TaggerState
from gensim_labels.tagger._text import _stemming
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokenizer import DocumentReader, Tokenizer
from gensim_labels.tagger._text._unknown_texts import warning_of_unknown_texts
from gensim_labels.tagger._training import _update
from gensim_labels.tagger._training._documents import RawTexts
from gensim_labels.tagger._training._review import ReviewNotes
from gensim_labels.tagger._training._run import Epochs, TrainingRun
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges

MAX_ALPHA = 100
MIN_ALPHA_SHARE = 0.1  # of alpha, unless min_alpha is given
UPDATE_ALPHA_SHARE = 0.3  # of alpha, where a trained model goes on and start_alpha is not given


@dataclass
class Hyperparameters:
    """The options that are attributes of the model."""

    language: str | None
    vector_size: int
    epochs: int
    alpha: float
    min_alpha: float
    max_documents: int
    unlabelled: str


@dataclass
class SavedTagger:
    common: CommonState
    options: Hyperparameters
    losses: list[dict[str, float]]
    state: SavedState | None
    encoder: EncoderSignature | None
    word_start: WordStart | None


class Tagger(LabelPredictor):
    """Suggest known, rare and new labels in one list of probabilities.

    It weighs a joint space of words and labels, a linear classifier per common label, similar
    training documents, matches of the labels' names, and the hierarchy. A small ranker, fitted on
    held-out documents, turns that evidence into probabilities.

    Parameters
    ----------
    documents : iterable of Document, optional
        Read once, so it may be a stream. Without documents, the tagger matches the taxonomy's
        text, and its scores are not calibrated.
    taxonomy : Taxonomy, optional
        Without it the labels are flat, and are those of the documents.
    language : str or None
        The name or ISO code of a Snowball stemmer. None leaves words as they are.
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
    unlabelled : {"skip", "negative"}
        Leave out a document without labels, or learn that none applies to it. Choose "negative"
        if the vocabulary covers only some of the documents to be tagged.
    workers : int, optional
        Threads. The default is the number of cores, up to 8. It does not change the result.
    seed : int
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
    losses : list of dict
        The joint space's mean loss in each epoch.
    corpus_report : CorpusReport
        What the last corpus held.
    """

    _kind = "Tagger"
    _state_class = SavedTagger
    _batch_size = 64

    _encoder: Encoder | None = None
    _signature: EncoderSignature | None = None
    _word_start: WordStart | None = None

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        language: str | None = "english",
        encoder: EncoderLike | None = None,
        word_vectors: KeyedVectors | None = None,
        vector_size: int = 256,
        epochs: int = 6,
        alpha: float = 0.3,
        min_alpha: float | None = None,
        max_documents: int = 80_000,
        unlabelled: str = "skip",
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
        self.language = stemmer_language(language)
        self.vector_size = checks.integer("vector_size", vector_size, low=1, high=4096)
        self.epochs = checks.integer("epochs", epochs)
        self.alpha = checks.positive("alpha", alpha, high=MAX_ALPHA)
        if min_alpha is None:
            min_alpha = MIN_ALPHA_SHARE * self.alpha
        self.min_alpha = checks.number("min_alpha", min_alpha)
        self.max_documents = checks.integer("max_documents", max_documents)
        self.unlabelled = unlabelled_policy(unlabelled)
        self.losses: list[dict[str, float]] = []
        self._state: TaggerState | None = None
        if word_vectors is not None:
            tokenizer = TermIndex.empty(self._training_run().term_settings).tokenizer
            with single_threaded_blas():
                self._word_start = WordStart.from_gensim(word_vectors, tokenizer, self.vector_size)
        if encoder is not None:
            names = [label.name for label in self.taxonomy.index.labels[:20]]
            self._encoder = open_encoder(encoder)
            self._signature = self._encoder.signature(
                [excerpt(f"Subjects: {', '.join(names)}", 200)]
            )
        if documents is not None and not (isinstance(documents, list | tuple) and not documents):
            self.train(documents)
        elif len(self.taxonomy):
            with single_threaded_blas():
                self._state = _update.without_documents(self.taxonomy.index, self._training_run())

    @classmethod
    def load(
        cls, path: PathOrFile, mmap: str | None = None, *, encoder: EncoderLike | None = None
    ) -> Self:
        """Open a saved file, and the encoder that it names. Neither runs any code of its own.

        Parameters
        ----------
        path : str, Path or a file opened for bytes
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.
        encoder : str, Path or object, optional
            Needed only if the encoder was an object, or a folder that has moved. It must give the
            same vectors.
        """
        return restore(cls, read_file(path, mmap), mmap, encoder)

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
        return state is not None and state.curve is not None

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

        A document with the same words as an earlier one corrects it: its labels replace the old.
        The labels given here are what `predict` then answers for the very same text.
        When the corpus has grown by half, the model is fitted afresh from the documents that it
        keeps and these, unless it has already outgrown `max_documents`.
        If training fails, the model is as it was.

        Parameters
        ----------
        documents : iterable of Document
        epochs : int, optional
        start_alpha, end_alpha : float, optional
            This call's first and last learning rate. By default a fresh fit starts at `alpha`, and
            a trained model at 0.3 of it. Both end at `min_alpha`.
        unlabelled : {"skip", "negative"}, optional
            By default the model's own. "negative" lets a document correct a text to no label.
        callbacks, checkpoint
            As in `Tagger`.
        """
        documents = pop_corpus(documents, others)
        check_other_options(Tagger.train, others)
        schedule = Schedule.of(self, epochs, start_alpha, end_alpha)
        update_alpha = checks.positive("alpha", schedule.start_alpha, high=MAX_ALPHA)
        if start_alpha is None:
            lowest = min(schedule.start_alpha, schedule.end_alpha)
            update_alpha = max(UPDATE_ALPHA_SHARE * update_alpha, lowest)
        unlabelled = unlabelled_policy(self.unlabelled if unlabelled is None else unlabelled)
        earlier_losses = self.losses

        def report_losses(losses: list[float]) -> None:
            self.losses = earlier_losses + [{"loss": loss} for loss in losses]

        with self._training(callbacks, checkpoint) as loop, single_threaded_blas():
            corpus, raw, notes = self._read(documents)
            identity = self._run_identity(loop, corpus), schedule, update_alpha, unlabelled
            run = self._training_run(Epochs(schedule, update_alpha, loop, identity, report_losses))
            run = replace(run, unlabelled=unlabelled)
            try:
                state = _update.with_corpus(self._state, self.taxonomy, corpus, raw, notes, run)
            except BaseException:
                self.losses = earlier_losses
                raise
            self._adopt(state, corpus.taxonomy)
            self.corpus_report = corpus.report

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
        """
        self._require_idle("calibrate")
        unscaled = snapshot(self)
        unscaled._state = replace(self._trained(), calibration=None)
        policy = unlabelled_policy(self.unlabelled if unlabelled is None else unlabelled)
        sample = ValidationSample(self._resolver(), self._trained_on, policy)
        stream = sample.documents(as_documents(documents, "refuse"))
        calibration = Calibration.fit(unscaled._scored(stream, None, CANDIDATES), sample)
        self._state = replace(unscaled._state, calibration=calibration)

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
            Give the lowest threshold at which this share of the suggestions was right.
        recall : float, optional
            Give the highest threshold at which this share of the right labels was suggested.
            With neither, give the threshold of the best micro-F1.
        confidence : float, optional
            Let the lower end of this confidence interval reach the share, such as 0.95. Without
            it, further documents fall a little short about half the time.
        """
        curve = self._trained().curve
        if curve is None:
            raise InputError(
                "This tagger is uncalibrated, so it has no threshold to offer. Train it on at "
                f"least {MIN_TO_CALIBRATE} distinct documents, or use calibrate(corpus)."
            )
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
    def explain(self, document: Any, label: str, *, topn: int = 5) -> Explanation:
        """Show the matches, words, training documents and paths behind one score.

        Parameters
        ----------
        document : str, token list or Document
        label : str
            An id, name or synonym. It need not be among the suggestions.
        topn : int
            The most words, documents and paths to list.
        """
        evidence, document = self._trained().evidence, as_document(document)
        found, topn = self.taxonomy[label], checks.integer("topn", topn)
        scores = dict(self.predict_one(document, labels=[found.id]))
        batch = Batch.read(evidence, [document], self._encode_texts())
        return explain(batch, self.taxonomy, found, score=scores.get(found.id, 0.0), topn=topn)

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

    def _encoder_run(self) -> EncoderRun | None:
        if self._encoder is None or self._signature is None:
            return None
        source = self._state.evidence[Pretrained] if self._state else None
        sources = self._state.evidence.sources.values() if self._state else ()
        return EncoderRun(
            self._encoder,
            size=self._signature.vectors.shape[1],
            workers=worker_count(self.workers),
            progress=self.progress,
            known=source.vectors if source else None,
            skips_unused=source.skips_unused if source else False,
            known_words=[
                x.words for x in sources if isinstance(x, EncodedDocuments | SimilarWords)
            ],
            known_documents=next(
                (x.documents for x in sources if isinstance(x, EncodedDocuments)), None
            ),
        )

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
        return evidence.documents.holds(
            evidence.terms.read(documents).written, evidence.terms.tokenizer
        )

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        run = self._training_run()
        terms = self._state.evidence.terms if self._state else TermIndex.empty(run.term_settings)
        heirs = set(changes.merged.values())
        _update.warn_of_mute_labels(terms, taxonomy, [x for x in changes.added if x not in heirs])
        state = _update.with_taxonomy(self._state, taxonomy.index, changes, new_rows, run)
        self._adopt(state, taxonomy)

    def _adopt(self, state: TaggerState, taxonomy: Taxonomy) -> None:
        self._state, self.taxonomy = state, taxonomy
        for name in ("lv", "wv"):
            if name in vars(self):
                self._refill(name)

    def _live_vectors(self, name: str) -> KeyedVectors:
        """Unpack `lv` or `wv` on first use. From then on each change refills it."""
        if name not in vars(self):
            self._refill(name)
        return vars(self)[name]

    def _refill(self, name: str) -> None:
        while (state := self._state) is not None:
            unpacked = state.label_vectors if name == "lv" else state.term_vectors
            vars(self).setdefault(name, shallow_copy(unpacked))  # spares a snapshot the key index
            counts = unpacked.expandos.get("count")
            self._set_vectors(name, unpacked.index_to_key, unpacked.vectors, counts)
            if state is self._state:  # or a writer in another thread has just replaced it
                return
        vars(self).setdefault(name, KeyedVectors(self.vector_size))

    def _read(self, documents: Any) -> tuple[EncodedCorpus, RawTexts | None, ReviewNotes]:
        """Read a corpus once, and keep its raw text if a source of evidence wants that."""
        run = self._training_run()
        reader = DocumentReader(Tokenizer(run.term_settings.tokenizer_version, self.language))
        raw = RawTexts() if any(kind.wants_raw_text(run) for kind in SOURCES) else None
        notes = ReviewNotes()

        def note(document: Document) -> tuple[list[str], list[str]]:
            notes.append(document)
            if raw is not None:
                raw.append(document)
            reader.append(document)  # which tokenizes many at once
            return [], []

        corpus = self._encode(documents, note)
        corpus.tokens, corpus.title_lengths, words = reader.finish()
        corpus.words = words.tolist()
        corpus.report.without_text = int((corpus.tokens.lengths == 0).sum())
        return corpus, raw, notes

    def _run_identity(self, loop: EpochLoop, corpus: EncodedCorpus) -> object:
        """Give what a checkpoint must match. The digest is costly, so only if there is one."""
        if loop.checkpoint_path is None:
            return None
        run = self._training_run()
        settings = self._options(), run.settings, run.term_settings
        encoder = self._signature and self._signature.vectors.round(2).tobytes()
        start = self._word_start and crc32(self._word_start.vectors.codes.tobytes())
        return corpus.digest(), settings, encoder, start, self.seed, self.losses

    def _training_run(self, epochs: Epochs | None = None) -> TrainingRun:
        if self._state is None:
            settings, term_settings = (
                ScoringConstants(),
                TermConstants(self.language, _stemming.version()),
            )
        else:
            evidence = self._state.evidence
            settings, term_settings = evidence.settings, evidence.terms.settings
        return TrainingRun(
            settings=settings,
            term_settings=term_settings,
            vector_size=self.vector_size,
            max_documents=self.max_documents,
            seed=stable_seed(self.seed, self._document_count),
            workers=worker_count(self.workers),
            progress=self.progress,
            epochs=epochs,
            encoder=self._encoder_run(),
            word_start=self._word_start,
        )

    def _options(self) -> Hyperparameters:
        return Hyperparameters(
            **{field.name: getattr(self, field.name) for field in fields(Hyperparameters)}
        )

    def _get_state(self) -> SavedTagger:
        state = None if self._state is None else SavedState.of(self._state)
        return SavedTagger(
            self._common_state(),
            self._options(),
            self.losses,
            state,
            self._signature,
            self._word_start,
        )

    def _set_state(self, saved: SavedTagger) -> None:
        self._set_common_state(saved.common)
        vars(self).update(vars(saved.options))
        self.losses = list(saved.losses)
        self._signature, self._word_start = saved.encoder, saved.word_start
        self._state = None if saved.state is None else saved.state.restored(self.taxonomy.index)
        _stemming.require(self.language, trained_with=None)


def held_out_curve(model: Tagger) -> PrecisionRecallCurve | None:
    """Give the measurements behind `threshold_for`."""
    state = model._state
    return None if state is None else state.curve


def explanations(
    model: Tagger, document: Document, ranking: Ranking, topn: int
) -> list[Explanation]:
    """Explain a whole ranking of `predict`, for much less than a call of `explain` each."""
    model = snapshot(model)
    batch = Batch.read(model._trained().evidence, [document], model._encode_texts())
    labels = model.taxonomy
    return [explain(batch, labels, labels[id], score=score, topn=topn) for id, score in ranking]
