"""Label2Vec. The arithmetic lies in the other modules of this package."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from gensim_labels._base.encoding import encode_corpus
from gensim_labels._base.epochs import EpochLoop
from gensim_labels._base.gensim_threads import GensimTraining
from gensim_labels._base.keyed_vectors import row_locks
from gensim_labels._base.options import Schedule, pop_corpus, refused
from gensim_labels._base.queries import Within, branch_mask, label_rows, label_vectors, ranked_table
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._base.starts import given_vectors
from gensim_labels._storage.attributes import constructs
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.seeds import digest, generator, stable_seed
from gensim_labels._utils.snapshots import reads, writes
from gensim_labels._utils.threads import worker_count
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.label2vec import _sgd
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._data import (
    CorpusLike,
    PairsLike,
    Totals,
    TrainingData,
    read,
    require_pairs,
)
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._hyperparameters import Hyperparameters, checked_hyperparameters
from gensim_labels.label2vec._pairs import LabelPairs
from gensim_labels.label2vec._placement import place, warn_unplaced
from gensim_labels.label2vec._start import first_weights
from gensim_labels.label2vec._state import Label2VecState, Tallies
from gensim_labels.label2vec._summing import PairSummer
from gensim_labels.label2vec._training import CountsTrainer, SgdTrainer
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._updating import with_corpus, with_taxonomy
from gensim_labels.label2vec._vocabulary import VocabularyPairs, vocabulary_pairs
from gensim_labels.label2vec._weights import Weights, require_labels
from gensim_labels.label2vec._word2vec import BASE_CLASS_ARGUMENTS, check_word2vec_arguments
from gensim_labels.taxonomy import Label, Taxonomy, TaxonomyChanges

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


class Label2Vec(GensimTraining, Word2Vec):
    """Label vectors from a hierarchy and co-occurrence, or from a vocabulary alone.

    This is the model of "On Learning Vector Representations in Hierarchical Label Spaces": each
    label of a document predicts its ancestors and the document's other labels. Every label of the
    taxonomy gets a vector. One that nothing trains is placed by its relatives and its text.

    Options left as None take the defaults of the mode and the solver.

    Parameters
    ----------
    corpus : iterable of Document or of label lists, Taxonomy, LabelPairs or LabelCounts, optional
        Read once. From a `Taxonomy`, the model learns by the hierarchy and the labels' texts.
        Without a corpus, call `train` later.
    pairs : iterable of (label, target, weight), optional
        In place of a corpus; read once. Each label predicts its target, and no ancestors are added.
    taxonomy : Taxonomy, optional
        Without it the labels are flat, and each corpus may bring new ones.
    mode : {"smoothed", "paper"}
        "paper" is the published method with its settings: a random start, every pair, no
        smoothing, `hierarchy_weight=1`, and 50 epochs at the constant rate 0.1.
    solver : {"sgd", "counts"}
        "sgd" steps from pair to pair. "counts" works on their sums: it gives the same vectors for
        any number of workers, and also takes `LabelCounts`.
    vector_size : int
        The number of dimensions.
    hierarchy_weight : float, optional
        The weight of the ancestors against that of the other labels. With 0, the used labels learn
        from the corpus alone.
    epochs : int, optional
        The number of passes over the pairs.
    alpha, min_alpha : float, optional
        The first and last learning rate. For "counts" it is the length of a vector's step.
    smoothing : float, optional
        How far rare labels are drawn to their neighbours after training. 0 fits Eq. 1 alone.
    sample : float, optional
        For "sgd" on a large corpus. An epoch takes only a sample of the light pairs, and of those
        of labels with more uses than this. As in gensim, a value below 1 is a share of all uses,
        and 0 takes every pair.
    init : {"spectral", "random"}, optional
        Start from an SVD of the pairs, or as Word2Vec does.
    label_vectors : KeyedVectors or a model with `lv`, optional
        Vectors to start from, keyed by id or by name.
    workers : int, optional
        The number of threads. The default is the usable cores, up to 8.
    seed : int
        With one worker, or the counts solver, the same seed repeats a run exactly.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.
    unknown_labels : {"warn", "error"}
        Leave out labels that the taxonomy lacks, with a warning, or refuse them.
    callbacks : list of gensim.models.callbacks.CallbackAny2Vec
        Called before and after each epoch, and the whole run.
    checkpoint : str or Path, optional
        A file that is written after each epoch. The same call resumes from it.
    comment : optional
        A note of your own, which is saved with the model.

    Other Parameters
    ----------------
    sentences, **aliases
        gensim's names for `corpus`. The aliases are `corpus_iterable` and `documents`.
    sg, hs, negative, ns_exponent, cbow_mean, window, shrink_windows, null_word, hashfxn
        Word2Vec's parameters. Their defaults here describe this model, and another value is
        refused with the reason.
    corpus_file, min_count, trim_rule, max_vocab_size, max_final_vocab, sorted_vocab
        The same; `min_count=1` is accepted too.
    batch_words, compute_loss
        Accepted as in gensim, without effect.

    Attributes
    ----------
    wv, lv : KeyedVectors
        The label vectors, by id.
    syn1 : ndarray of shape (labels − 1, vector_size)
        The vectors of the Huffman tree's inner nodes.
    losses : list of dict
        `{"loss": …}` for each epoch so far, in nats per unit of pair weight.
    taxonomy : Taxonomy
        The labels, with any that a corpus added to a flat model.
    corpus_report : CorpusReport
        The numbers of documents, of those without labels, and of unknown labels.

    Examples
    --------
    >>> sets = [["tea", "cup"], ["coffee", "cup"], ["beer", "glass"], ["wine", "glass"]] * 20
    >>> Label2Vec(sets, workers=1).similar("tea", topn=1)["id"].item()
    'coffee'
    >>> drinks = Taxonomy([Label("green tea"), Label("black tea"), Label("ale"), Label("pale ale")])
    >>> Label2Vec(drinks, workers=1).probability("green tea", "black tea") > 0.5
    True
    """

    _kind = "Label2Vec"
    _state_class = Label2VecState
    _keyed_by_id = ("wv",)

    mode: str
    solver: str
    hierarchy_weight: float
    smoothing: float
    sample: float
    init: str
    wv: KeyedVectors
    syn1: np.ndarray
    losses: list[dict[str, float]]
    _tree: HuffmanTree
    _trained: np.ndarray
    _history = 0  # a hash of the finished runs, by which a checkpoint knows its model
    _totals: Totals | None = None  # all that the counts solver has trained on
    _label_starts: KeyedVectors | None = None  # `label_vectors`, until the first run ends
    _read_ahead: tuple[Iterator[Any], TrainingData] | None = None  # build_vocab's generator

    init_sims = refused("init_sims", "gensim has retired it; use wv.get_normed_vectors()")
    make_cum_table = refused("make_cum_table", "it uses no negative sampling")
    seeded_vector = refused("seeded_vector", "its first vectors come from the seed option")

    @constructs
    def __init__(
        self,
        corpus: CorpusLike | None = None,
        *,
        pairs: PairsLike | None = None,
        taxonomy: Taxonomy | None = None,
        mode: str = "smoothed",
        solver: str = "sgd",
        vector_size: int = 128,
        hierarchy_weight: float | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        min_alpha: float | None = None,
        smoothing: float | None = None,
        sample: float | None = None,
        init: str | None = None,
        label_vectors: Any = None,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
        unknown_labels: str = "warn",
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        comment: Any = None,
        sentences: CorpusLike | None = None,
        corpus_file: None = None,
        sg: int = 1,
        hs: int = 1,
        negative: int = 0,
        ns_exponent: None = None,
        cbow_mean: None = None,
        window: None = None,
        shrink_windows: bool = False,
        null_word: int = 0,
        min_count: int = 0,
        trim_rule: None = None,
        max_vocab_size: None = None,
        max_final_vocab: None = None,
        sorted_vocab: int = 0,
        hashfxn: Callable[[Any], int] = hash,
        batch_words: int | None = None,
        compute_loss: bool = True,
        **aliases: Any,
    ) -> None:
        corpus = pop_corpus(corpus, aliases, sentences=sentences)
        check_word2vec_arguments(
            Label2Vec,
            corpus_file=corpus_file,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            window=window,
            shrink_windows=shrink_windows,
            null_word=null_word,
            min_count=min_count,
            trim_rule=trim_rule,
            max_vocab_size=max_vocab_size,
            max_final_vocab=max_final_vocab,
            sorted_vocab=sorted_vocab,
            hashfxn=hashfxn,
            **aliases,
        )
        if taxonomy is None and isinstance(corpus, LabelPairs):
            taxonomy = corpus._taxonomy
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
        hyperparameters = checked_hyperparameters(
            mode,
            solver,
            vector_size,
            hierarchy_weight=hierarchy_weight,
            epochs=epochs,
            alpha=alpha,
            min_alpha=min_alpha,
            smoothing=smoothing,
            sample=sample,
            init=init,
        )
        self._configure(hyperparameters)
        self._label_starts = given_vectors("label_vectors", label_vectors, "lv", self.vector_size)
        if corpus is not None or pairs is not None:
            self.train(corpus, pairs=pairs)

    def __repr__(self) -> str:
        sizes = f"{len(self.wv):,} labels, vector_size={self.vector_size}"
        method = f"mode={self.mode!r}, solver={self.solver!r}"
        return f"Label2Vec<{sizes}, {method}, {len(self.losses)} epochs trained>"

    @property
    def lv(self) -> KeyedVectors:  # type: ignore[override]
        """The label vectors: the same object as `wv`.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.lv["tea"].shape
        (128,)
        """
        return self.wv

    @writes
    def build_vocab(
        self,
        corpus: CorpusLike | None = None,
        *,
        pairs: PairsLike | None = None,
        update: bool = False,
        corpus_iterable: CorpusLike | None = None,
        corpus_file: None = None,
        progress_per: int | None = None,
        keep_raw_vocab: bool = False,
        trim_rule: None = None,
        **aliases: Any,
    ) -> None:
        """Set up the labels, the Huffman tree and the first weights. `train` does so if needed.

        Parameters
        ----------
        corpus, pairs
            As for the constructor. A generator may go to `train` next, which reuses this reading.
        update : bool
            Keep the weights, and add the corpus's new labels if the model has no taxonomy.
            Otherwise the model starts afresh.
        corpus_iterable, **aliases
            gensim's names for `corpus`.
        corpus_file, keep_raw_vocab, trim_rule
            gensim's parameters, of which only the defaults are accepted.
        progress_per : optional
            Accepted as in gensim, without effect.

        Examples
        --------
        >>> model = Label2Vec()
        >>> model.build_vocab([["tea", "cup"]])
        >>> model.wv.index_to_key
        ['cup', 'tea']
        """
        corpus = pop_corpus(corpus, aliases, corpus_iterable=corpus_iterable)
        check_word2vec_arguments(
            self.build_vocab,
            corpus_file=corpus_file,
            keep_raw_vocab=keep_raw_vocab,
            trim_rule=trim_rule,
            **aliases,
        )
        self._require_idle("call build_vocab")
        self._require_writable()
        data = self._read(corpus, pairs)
        if update and len(self.wv):
            self._extend(data, add_uses=True)
        else:
            self._start(data)
        source = pairs if corpus is None else corpus
        self._read_ahead = (source, data) if isinstance(source, Iterator) else None

    @writes
    def train(
        self,
        corpus: CorpusLike | None = None,
        *,
        pairs: PairsLike | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        corpus_iterable: CorpusLike | None = None,
        corpus_file: None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        word_count: int = 0,
        queue_factor: int | None = None,
        report_delay: float | None = None,
        compute_loss: bool = True,
        **aliases: Any,
    ) -> tuple[int, int]:
        """Train the model, or continue training.

        A model without a taxonomy adds the corpus's new labels to its own. The counts solver adds
        the corpus to all that it has seen, so pass only the new documents.

        Parameters
        ----------
        corpus, pairs
            As for the constructor.
        epochs, start_alpha, end_alpha : optional
            For this call, in place of the model's `epochs`, `alpha` and `min_alpha`.
        callbacks, checkpoint : optional
            As for the constructor.
        corpus_iterable, **aliases
            gensim's names for `corpus`.
        corpus_file : None
            Refused; pass `read_corpus(path)` as the corpus.
        total_examples, total_words, word_count, queue_factor, report_delay, compute_loss
            Accepted as in gensim, without effect.

        Returns
        -------
        (int, int)
            The pairs trained on, twice, where gensim gives its effective and raw words. For a
            sample of the pairs, it is an estimate.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.train([["coffee", "cup"]], epochs=1)
        (2, 2)
        """
        corpus = pop_corpus(corpus, aliases, corpus_iterable=corpus_iterable)
        check_word2vec_arguments(self.train, corpus_file=corpus_file, **aliases)
        schedule = Schedule.of(self, epochs, start_alpha, end_alpha)
        with self._training(callbacks, checkpoint) as loop:
            data = self._read(corpus, pairs)
            if self.solver == "counts":
                work = CountsTrainer(self, data, schedule, loop).train()
            else:
                work = SgdTrainer(self, data, schedule, loop).train()
            if isinstance(data, VocabularyPairs):
                rng = generator(self.seed, "siblings")
                self._set_weights(data.with_siblings_apart(self._weights(), rng))
            unplaced = self._place_untrained()
            self._read_ahead = self._label_starts = None
            self._history = stable_seed(self.losses)
        warn_unplaced(unplaced, self.taxonomy.index)
        return work, work

    @reads
    def probability(self, given: str | int | Label, label: str | int | Label) -> float:
        """Return p(label | given), by Eq. 3 of the paper. Unlike a cosine, it has a direction.

        A label predicts its ancestors and its companions, so a narrower label gives a broader one
        a higher probability than the other way round.

        Parameters
        ----------
        given, label : str, int or Label
            Ids, names or synonyms.

        Returns
        -------
        float
            For one `given` label, the probabilities of all labels sum to 1.

        Examples
        --------
        >>> drinks = Taxonomy([Label("drink"), Label("tea", parents="drink"), Label("cup")])
        >>> model = Label2Vec([["tea"], ["tea", "cup"], ["drink", "cup"]] * 20, taxonomy=drinks)
        >>> model.probability("tea", "drink") > model.probability("drink", "tea")
        True
        """
        return self._weights().probability(*label_rows(self.taxonomy, [given, label]))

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
            The most rows to return.
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.

        Returns
        -------
        DataFrame
            The columns id, name and score, best first. The score is the model's
            p(label | given label), averaged over the given labels.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.complete(["tea"], topn=1)["id"].item()
        'cup'
        """
        weights = self._weights()
        rows = np.unique(label_rows(self.taxonomy, checks.identifiers("A label", labels)))
        if not len(rows):
            raise InputError("complete needs at least one label")
        allowed = branch_mask(self.taxonomy, within)
        allowed[rows] = False
        allowed[self.taxonomy.index.ancestors.take(rows).values] = False
        return ranked_table(self.taxonomy, weights.probabilities(rows), allowed, topn)

    @reads
    def predict_output_word(
        self, context_words_list: Iterable[str], topn: int = 10
    ) -> list[tuple[str, float]] | None:
        """Return `complete`'s answer in gensim's form.

        Parameters
        ----------
        context_words_list : list of str
            Ids, names or synonyms. As in gensim, unknown ones are skipped.
        topn : int
            The number of labels to return.

        Returns
        -------
        list of (str, float), or None
            Ids and probabilities, best first. None if every label is unknown.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.predict_output_word(["tea"])[0][0]
        'cup'
        """
        labels = checks.identifiers("A label", context_words_list)
        known = [label for label in labels if self.taxonomy.get(label) is not None]
        if not known:
            logger.warning("None of the labels is in the model's taxonomy")
            return None
        table = self.complete(known, topn=topn)
        return list(zip(table["id"], table["score"], strict=True))

    @reads
    def infer_vector(self, labels: str | Iterable[str] | Document) -> np.ndarray:
        """Return a vector for a label set, in the space of `wv`.

        It is a mean of the labels' directions, in which rarer labels count for more.

        Parameters
        ----------
        labels : str, list of str or Document
            Unknown labels are left out or refused, as `unknown_labels` says.

        Returns
        -------
        ndarray of shape (vector_size,)
            As long as the labels' vectors are on average.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> sorted(model.similar(model.infer_vector(["tea", "cup"]), topn=2)["id"])
        ['cup', 'tea']
        """
        weights = self._weights()
        document = labels if isinstance(labels, Document) else Document(labels=labels)
        resolver = LabelResolver(self.taxonomy, self.unknown_labels)
        rows = np.sort(self.taxonomy.index.rows(resolver.resolve(document, 0)))
        if not len(rows):
            raise InputError(f"infer_vector needs a known label, and got {list(document.labels)}")
        resolver.warn()
        return weights.set_vector(rows)

    @reads
    def loss(self, corpus: CorpusLike | None = None, *, pairs: PairsLike | None = None) -> float:
        """Return the mean loss of Eq. 1 per unit of pair weight.

        Parameters
        ----------
        corpus, pairs
            As for the constructor. A corpus's pairs are weighed with the model's
            `hierarchy_weight`. Unknown labels are left out or refused, as `unknown_labels` says.

        Returns
        -------
        float
            In nats.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.loss([["tea", "cup"]]) < model.loss([["tea", "glass"]])
        True
        """
        weights = self._checked_weights()
        resolver = LabelResolver(self.taxonomy, self.unknown_labels)
        data: TrainingData
        if isinstance(corpus, Taxonomy) and pairs is None:
            data = self._read_vocabulary(corpus)
        else:
            data = read(corpus, pairs, resolver, self.progress)
        return self._summer().tiles(data, weights.tree).loss(weights.vectors, weights.syn1)

    @reads
    def score(
        self,
        sentences: Iterable[Any],
        *,
        total_sentences: int | None = None,
        chunksize: int | None = None,
        queue_factor: int | None = None,
        report_delay: float | None = None,
    ) -> np.ndarray:
        """Return each label set's term of Eq. 1, a weighted log-probability. Odd sets score low.

        Parameters
        ----------
        sentences : iterable of Document or of label lists
            The label sets to score.
        total_sentences, chunksize, queue_factor, report_delay : optional
            Accepted as in gensim, without effect.

        Returns
        -------
        ndarray of shape (sets,)
            The scores, which are 0 or less.

        Examples
        --------
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> int(model.score([["tea", "cup"], ["tea", "glass"]]).argmin())
        1
        """
        weights = self._checked_weights()
        resolver = LabelResolver(self.taxonomy, self.unknown_labels)
        sets = encode_corpus(sentences, resolver, progress=self.progress)
        return -_sgd.set_losses(sets, weights, self.hierarchy_weight)

    @reads
    def get_latest_training_loss(self) -> float:
        """Return the last epoch's mean loss per unit of pair weight.

        Returns
        -------
        float
            In nats; 0 before training.

        Examples
        --------
        >>> Label2Vec().get_latest_training_loss()
        0.0
        """
        return self.losses[-1]["loss"] if self.losses else 0.0

    # Starting, and changing the labels

    def _summer(self) -> PairSummer:
        workers = worker_count(self.workers)
        return PairSummer(self.hierarchy_weight, self.seed, workers, self.progress)

    def _read(self, corpus: CorpusLike | None, pairs: PairsLike | None) -> TrainingData:
        """Read a corpus, a vocabulary or pairs."""
        source = pairs if corpus is None else corpus
        if self._read_ahead:
            read_source, read_data = self._read_ahead
            if read_source is source:
                return read_data
        if isinstance(corpus, Taxonomy) and pairs is None:
            return self._read_vocabulary(corpus)
        data = read(corpus, pairs, self._resolver(), self.progress)
        if self.solver == "counts":
            data = self._summer().totals(data)
        elif isinstance(data, Totals):
            raise InputError('LabelCounts need solver="counts"; the SGD solver walks the documents')
        require_pairs(data.uses.sum(), data.report)
        return data

    def _read_vocabulary(self, taxonomy: Taxonomy) -> VocabularyPairs:
        if len(self.taxonomy) and taxonomy != self.taxonomy:
            raise InputError(
                "The vocabulary to learn from is not the model's own. Move the model to it with "
                "update_taxonomy first."
            )
        require_labels(taxonomy.index)
        return vocabulary_pairs(taxonomy, self.hierarchy_weight)

    def _start_or_extend(self, data: TrainingData) -> LabelGraphs | None:
        """Make room for the data's labels. Return the graphs, if a first start has built them."""
        if not len(self.wv):
            return self._start(data)
        self._extend(data, add_uses=False)
        return None

    def _start(self, data: TrainingData) -> LabelGraphs | None:
        weights, graphs = first_weights(
            data, self._hyperparameters(), self._summer(), self._label_starts
        )
        self.losses = []
        self._totals = None
        self._epochs_trained = 0
        self._history = 0 if self._label_starts is None else digest(weights.vectors)
        self._adopt_data(data, weights)
        return graphs

    def _extend(self, data: TrainingData, *, add_uses: bool) -> None:
        old = self._checked_weights()
        new_rows = data.taxonomy.index.rows(self.taxonomy.index.ids)
        weights = with_corpus(old, new_rows, data.uses, self.seed, add_uses=add_uses)
        if self._totals and data.taxonomy is not self.taxonomy:
            self._totals = self._totals.moved(data.taxonomy, new_rows)
        self._adopt_data(data, weights)

    def _adopt_data(self, data: TrainingData, weights: Weights) -> None:
        self.taxonomy = data.taxonomy
        if isinstance(data, VocabularyPairs):
            self._open_vocabulary = False
        self._set_weights(weights)
        self.corpus_report = data.report
        self.corpus_count = data.report.documents
        self.corpus_total_words = int(data.uses.sum())

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        if not len(self.wv):
            self.taxonomy = taxonomy
            return
        old = self._checked_weights()
        weights = with_taxonomy(old, self.taxonomy.index, taxonomy.index, new_rows, self.seed)
        if self._totals:
            self._totals = self._totals.moved(taxonomy, new_rows)
        self._read_ahead = None
        self.taxonomy = taxonomy
        self._set_weights(weights)

    # Training

    def _run_identity(self, schedule: Schedule, data: TrainingData) -> object:
        """Return the inputs that determine a run's result, so that a checkpoint can check them."""
        labels = list(self.taxonomy.index.labels)
        return self._hyperparameters(), self.seed, self._history, schedule, labels, data.digest()

    def _end_epoch(self, loss: float, weights: Weights, loop: EpochLoop) -> None:
        if not np.isfinite(loss) or not weights.are_finite():
            raise InputError(
                f"Training diverged in epoch {len(self.losses) + 1}: the weights are no longer "
                "finite. Start again with a lower alpha."
            )
        self.losses = [*self.losses, {"loss": loss}]
        self._set_weights(weights)
        if loop.callbacks:  # placing is slow, so it waits for the end unless somebody may look
            self._place_untrained()

    def _place_untrained(self) -> np.ndarray:
        """Place the labels that nothing has trained, and return the rows with nothing to go by."""
        weights = self._weights()
        fixed = weights.trained | (weights.locks == 0)
        vectors, rng = np.array(weights.vectors), generator(self.seed, "place")
        unplaced = place(vectors, np.flatnonzero(~fixed), fixed, self.taxonomy.index, rng)
        self._set_weights(replace(weights, vectors=vectors))
        return unplaced

    # The weights lie where gensim keeps them, and callers may change them there.

    @property
    def _label_counts(self) -> np.ndarray:  # type: ignore[override]
        return self.wv.expandos.get("count", np.zeros(len(self.taxonomy), np.int64))

    def _weights(self) -> Weights:
        vectors = label_vectors(self)
        if self.wv.index_to_key != self.taxonomy.index.ids:
            raise InputError("The keys of wv were changed; work on a copy, such as named_vectors()")
        locks = row_locks(self.wv)
        return Weights(vectors, self.syn1, self._tree, self._label_counts, self._trained, locks)

    def _checked_weights(self) -> Weights:
        weights = self._weights()
        weights.check(self.vector_size)
        return weights

    def _set_weights(self, weights: Weights) -> None:
        self._set_vectors("wv", self.taxonomy.index.ids, weights.vectors, weights.uses)
        self.wv.expandos = {**self.wv.expandos, **weights.tree.gensim_paths}
        self.wv.vectors_lockf = weights.locks
        self.syn1, self._tree, self._trained = weights.syn1, weights.tree, weights.trained

    # Hyperparameters and saving

    def _configure(self, hyperparameters: Hyperparameters) -> None:
        """Set the hyperparameters, and initialise Word2Vec with an empty vocabulary."""
        self.__dict__.update(asdict(hyperparameters))
        self.losses = []
        Word2Vec.__init__(
            self,
            vector_size=hyperparameters.vector_size,
            epochs=hyperparameters.epochs,
            alpha=hyperparameters.alpha,
            min_alpha=hyperparameters.min_alpha,
            sample=hyperparameters.sample,
            workers=self.workers,
            seed=self.seed,
            comment=self.comment,
            batch_words=_sgd.JOB_PAIRS,
            **BASE_CLASS_ARGUMENTS,
        )

    def _hyperparameters(self) -> Hyperparameters:
        names = [field.name for field in fields(Hyperparameters)]
        return Hyperparameters(**{name: getattr(self, name) for name in names})

    def _get_state(self) -> Label2VecState:
        return Label2VecState(
            common=self._common_state(),
            hyperparameters=self._hyperparameters(),
            tallies=Tallies(**{field.name: getattr(self, field.name) for field in fields(Tallies)}),
            losses=self.losses,
            history=self._history,
            weights=self._weights() if len(self.wv) else None,
            counts=self._totals.counts._get_state() if self._totals else None,
            pair_sums=self._totals.pair_sums if self._totals else None,
        )

    def _set_state(self, state: Label2VecState) -> None:
        self._set_common_state(state.common)
        if not hasattr(self, "wv"):  # a run that resumes keeps the one that callers hold
            self._configure(state.hyperparameters)
        self.__dict__.update(asdict(state.tallies))
        self.losses = [dict(epoch) for epoch in state.losses]
        self._epochs_trained = len(state.losses)
        self._history = state.history
        weights = state.weights
        if weights:
            # gensim's methods write to these two, so they must not be mapped.
            uses = np.array(weights.uses)
            locks = np.resize(weights.locks, len(uses))
            self._set_weights(replace(weights, uses=uses, locks=locks))
        if state.counts:
            counts = LabelCounts._from_state(state.counts)
            self._totals = Totals(self.taxonomy, self.corpus_report, counts, state.pair_sums)
