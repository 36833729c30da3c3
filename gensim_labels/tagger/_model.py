"""Tagger's public face."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._base.model import CommonState
from gensim_labels._base.prediction import LabelPredictor, Scored
from gensim_labels._storage.checkpoint import Checkpoint
from gensim_labels._storage.fields import State, from_state, to_state
from gensim_labels._utils import checks
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.corpus import Document, as_document
from gensim_labels.errors import InputError, examples
from gensim_labels.tagger import _learning
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._explaining import explain
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._fitting import FEWEST_TO_CALIBRATE
from gensim_labels.tagger._job import Job
from gensim_labels.tagger._scoring import score
from gensim_labels.tagger._vocabulary import document_tokens, stemmer_language
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges

_OPTIONS = ("language", "vector_size", "epochs", "alpha", "max_documents")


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
    vector_size : int
        The joint space's dimensions. Multiples of 32 are fastest.
    epochs : int
        Passes over the documents for the joint space.
    alpha : float
        The joint space's first learning rate.
    max_documents : int
        The most training documents that the model keeps, for the neighbours, the linear
        classifiers and the record of matches. The joint space learns from all of them.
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

    Attributes
    ----------
    taxonomy : Taxonomy
    losses : list of dict
        The joint space's mean loss in each epoch.
    corpus_report : CorpusReport
        What the last corpus held.
    """

    _kind = "Tagger"
    _batch_size = 64

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        *,
        taxonomy: Taxonomy | None = None,
        language: str | None = "english",
        vector_size: int = 256,
        epochs: int = 6,
        alpha: float = 0.3,
        max_documents: int = 80_000,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
        unknown_labels: str = "warn",
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise InputError(f"Tagger has no option {examples(unknown)}; see help(Tagger)")
        self._set_up(
            taxonomy, workers=workers, seed=seed, progress=progress, unknown_labels=unknown_labels
        )
        self.language = stemmer_language(language)
        self.vector_size = checks.integer("vector_size", vector_size, low=1, high=4096)
        self.epochs = checks.integer("epochs", epochs)
        self.alpha = checks.positive("alpha", alpha, high=100)
        self.max_documents = checks.integer("max_documents", max_documents)
        self.losses: list[dict[str, float]] = []
        self._learned: _learning.Learned | None = None
        if documents is not None and not (isinstance(documents, list | tuple) and not documents):
            self.train(documents, callbacks=callbacks, checkpoint=checkpoint)
        elif callbacks or checkpoint is not None:
            raise InputError("Without documents, give callbacks and checkpoint to train instead")
        elif len(self.taxonomy):
            with single_threaded_blas():
                self._learned = _learning.from_text_alone(self.taxonomy, self._job())

    def __repr__(self) -> str:
        return (
            f"Tagger<{len(self.taxonomy):,} labels, {self._document_count:,} documents, "
            f"language={self.language}, {'calibrated' if self.calibrated else 'uncalibrated'}>"
        )

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities. That takes 20 distinct training documents."""
        return self._learned is not None and self._learned.ranker is not None

    @cached_property
    def lv(self) -> KeyedVectors:  # type: ignore[override]
        """The labels' vectors in the joint space, by id. A copy: editing it changes no score."""
        if self._learned is None:
            return KeyedVectors(self.vector_size)
        vectors = self._learned.knowledge.space.labels.unit.vectors()
        return keyed_vectors(self.taxonomy.index.ids, vectors, np.array(self._label_counts))

    @cached_property
    def wv(self) -> KeyedVectors:
        """The vectors of the words' stems in the joint space. A copy, like `lv`."""
        if self._learned is None:
            return KeyedVectors(self.vector_size)
        knowledge = self._learned.knowledge
        return keyed_vectors(knowledge.vocabulary.terms, knowledge.space.terms.vectors())

    def train(
        self,
        documents: Iterable[Any],
        *,
        epochs: int | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
    ) -> None:
        """Learn from further documents, with new words and a new label's first examples.

        A document with the same words as an earlier one corrects it: its labels replace the old.
        The labels given here are what `predict` then answers for the very same text.
        When the corpus has grown by half, the model is fitted afresh from the documents that it
        keeps and these, unless it has already outgrown `max_documents`.
        If training fails, the model is as it was.
        """
        self._require_writable()
        epochs = checks.integer("epochs", self.epochs if epochs is None else epochs)
        listeners = checks.callbacks(callbacks)
        corpus = self._encode(documents, document_tokens)
        saving = None
        if checkpoint is not None:
            options = [getattr(self, name) for name in _OPTIONS]
            texts = [(label.text, label.synonyms) for label in corpus.taxonomy.index.labels]
            run = corpus.digest(), options, epochs, self.seed, self.losses, texts
            saving = Checkpoint(as_path(checkpoint), *run)
        self._notify(listeners, "on_train_begin")
        epochs_before = len(self.losses)
        try:
            with single_threaded_blas():
                job = self._job(epochs, listeners, saving)
                learned = _learning.from_corpus(self._learned, self.taxonomy, corpus, job)
        except BaseException:
            del self.losses[epochs_before:]
            raise
        self._adopt(learned, corpus.taxonomy)
        self.corpus_report = corpus.report
        self._notify(listeners, "on_train_end")

    def threshold_for(
        self, *, precision: float | None = None, recall: float | None = None
    ) -> float:
        """Choose a `threshold` for `predict`, from the held-out training documents.

        Parameters
        ----------
        precision : float, optional
            Give the lowest threshold at which this share of the suggestions was right.
        recall : float, optional
            Give the highest threshold at which this share of the right labels was suggested.
            With neither, give the threshold of the best micro-F1.
        """
        ranker = self._trained().ranker
        if ranker is None:
            raise InputError(
                "This tagger is uncalibrated, so it has no threshold to offer. Train it on at "
                f"least {FEWEST_TO_CALIBRATE} distinct documents."
            )
        if precision is not None and recall is not None:
            raise InputError("Give precision or recall, not both")
        if precision is not None:
            return ranker.curve.for_precision(checks.positive("precision", precision, 1))
        if recall is not None:
            return ranker.curve.for_recall(checks.positive("recall", recall, 1))
        return ranker.curve.best_f1()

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
        knowledge, document = self._trained().knowledge, as_document(document)
        id, topn = self.taxonomy[label].id, checks.integer("topn", topn)
        scored = self.predict_one(document, labels=[id])
        index = self.taxonomy.index
        evidence = Evidence(knowledge, index, knowledge.vocabulary.read([document]))
        paths = [[self.taxonomy[x].name for x in p] for p in self.taxonomy.paths(id, limit=topn)]
        return explain(
            evidence, document, index.row[id], scored[0][1] if scored else 0.0, paths, topn
        )

    @property
    def _label_counts(self) -> np.ndarray:  # type: ignore[override]
        return self._learned.knowledge.usage.counts if self._learned else np.zeros(0, np.int64)

    @property
    def _document_count(self) -> int:  # type: ignore[override]
        return self._learned.knowledge.usage.documents if self._learned else 0

    def _trained(self) -> _learning.Learned:
        if self._learned is None:
            raise InputError("This tagger has no labels yet; train it, or give it a taxonomy")
        return self._learned

    def _prepare_scoring(self) -> None:
        self._trained()

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        return score(self._trained(), self.taxonomy.index, documents, rows, topn)

    def _adopt_taxonomy(self, taxonomy: Taxonomy, changes: TaxonomyChanges, to: np.ndarray) -> None:
        old = self._learned
        heirs = set(changes.merged.values())
        _learning.warn_of_mute_labels(old, taxonomy, [x for x in changes.added if x not in heirs])
        self._adopt(
            _learning.moved(old, self.taxonomy, taxonomy, changes, to, self._job()), taxonomy
        )

    def _adopt(self, learned: _learning.Learned, taxonomy: Taxonomy) -> None:
        self._learned, self.taxonomy = learned, taxonomy
        for cached in ("lv", "wv"):
            vars(self).pop(cached, None)

    def _job(
        self, epochs: int = 0, listeners: Sequence[Any] = (), saving: Checkpoint | None = None
    ) -> Job:
        def on_epoch_end(loss: float, resumed: bool) -> None:
            self.losses.append({"loss": loss})
            self._notify([] if resumed else list(listeners), "on_epoch_end")

        return Job(
            language=self.language,
            vector_size=self.vector_size,
            epochs=epochs,
            alpha=self.alpha,
            max_documents=self.max_documents,
            seed=stable_seed(self.seed, self._document_count),
            workers=worker_count(self.workers),
            progress=self.progress,
            checkpoint=saving,
            on_epoch_begin=lambda: self._notify(list(listeners), "on_epoch_begin"),
            on_epoch_end=on_epoch_end,
        )

    def _get_state(self) -> State:
        return {
            "common": self._common_state(),
            "options": {name: getattr(self, name) for name in _OPTIONS},
            "losses": self.losses,
            "learned": to_state(self._learned),
        }

    def _set_state(self, state: State) -> None:
        self._set_common_state(from_state(CommonState, state["common"]))
        for name in _OPTIONS:
            setattr(self, name, state["options"][name])
        self.losses = list(state["losses"])
        self._learned = from_state(_learning.Learned | None, state["learned"])
