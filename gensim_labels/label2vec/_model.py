"""Label2Vec: its options, and the calls that take a corpus."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from gensim_labels._base.encoding import encode_corpus
from gensim_labels._base.queries import label_vectors
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._fitting import Fitting, Read
from gensim_labels.label2vec._inherited import Refusals
from gensim_labels.label2vec._options import check_other_options, one_corpus, resolve, schedule
from gensim_labels.label2vec._sgd import SetPairs
from gensim_labels.label2vec._tiles import padded
from gensim_labels.label2vec._weights import MatchedCounts
from gensim_labels.taxonomy import Taxonomy

Corpus = Iterable[Any] | LabelCounts


class Label2Vec(Fitting, Refusals, Word2Vec):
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

    _unspent: tuple[Iterator[Any], Read] | None = None  # a generator that build_vocab has read

    def __init__(
        self,
        corpus: Corpus | None = None,
        *,
        sentences: Corpus | None = None,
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
        **word2vec_options: Any,
    ) -> None:
        check_other_options(word2vec_options, Label2Vec)
        corpus = one_corpus(corpus, "sentences", sentences)
        self._set_up(
            taxonomy, workers=workers, seed=seed, progress=progress, unknown_labels=unknown_labels
        )
        rates = {"epochs": epochs, "alpha": alpha, "min_alpha": min_alpha}
        weights = {"hierarchy_weight": hierarchy_weight, "smoothing": smoothing}
        self._configure(resolve(solver, vector_size, init, **rates, **weights))
        if corpus is not None:
            self.train(corpus, callbacks=callbacks, checkpoint=checkpoint)
        elif callbacks or checkpoint is not None:
            raise InputError("Without a corpus, give callbacks and checkpoint to train instead")

    def build_vocab(
        self,
        corpus: Corpus | None = None,
        *,
        corpus_iterable: Corpus | None = None,
        update: bool = False,
        **word2vec_options: Any,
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
        check_other_options(word2vec_options, self.build_vocab, ignored="progress_per")
        self._require_writable()
        corpus = one_corpus(corpus, "corpus_iterable", corpus_iterable)
        read = self._read_for_training(corpus)
        if update and len(self.wv):
            self._extend(read, count_uses=True)
        else:
            self._start(read)
        self._unspent = (corpus, read) if isinstance(corpus, Iterator) else None

    def train(
        self,
        corpus: Corpus | None = None,
        *,
        corpus_iterable: Corpus | None = None,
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
        ignored = "total_examples total_words word_count queue_factor report_delay"
        check_other_options(word2vec_options, self.train, ignored)
        self._require_writable()
        plan = schedule(self, epochs, start_alpha, end_alpha)
        read = self._read_for_training(one_corpus(corpus, "corpus_iterable", corpus_iterable))
        with self._training(callbacks, checkpoint) as loop:
            if isinstance(read, MatchedCounts):
                pairs = self._train_counts(read, plan, loop)
            else:
                pairs = self._train_sgd(read, plan, loop)
            self._unspent, self._history = None, stable_seed(self.losses)
        return pairs, pairs

    def loss(self, corpus: Corpus) -> float:
        """Give the mean loss of Eq. 1 per unit of pair weight, in nats.

        Pairs are weighed with the model's `hierarchy_weight`. Labels that it lacks are left out
        or refused, as `unknown_labels` says.
        """
        label_vectors(self)
        self._check_weights()
        tiles = self._tiles(self._read_counts(corpus, open_vocabulary=False))
        inputs, outputs = padded(self.wv.vectors[tiles.rows]), padded(self.syn1[tiles.nodes])
        return tiles.evaluate(inputs, outputs).loss

    def score(self, sentences: Iterable[Any], **word2vec_options: Any) -> np.ndarray:
        """Give each label set's term of Eq. 1, a weighted log-probability. Odd sets score low."""
        ignored = "total_sentences chunksize queue_factor report_delay"
        check_other_options(word2vec_options, self.score, ignored)
        label_vectors(self)
        self._check_weights()
        sets = encode_corpus(
            sentences, LabelResolver(self.taxonomy, self.unknown_labels), progress=self.progress
        )
        return -SetPairs(self, sets.labels, self.taxonomy.index.ancestors).losses()

    def _read_for_training(self, corpus: Corpus | None) -> Read:
        if corpus is None:
            raise InputError("Pass a corpus: documents, label lists or LabelCounts")
        if self._unspent and self._unspent[0] is corpus:
            return self._unspent[1]
        if self.solver == "counts":
            return self._read_counts(corpus, self._open_vocabulary)
        if isinstance(corpus, LabelCounts):
            raise InputError('LabelCounts need solver="counts"; the SGD solver walks the documents')
        return self._encode(corpus)

    def _read_counts(self, corpus: Corpus, open_vocabulary: bool) -> MatchedCounts:
        if not isinstance(corpus, LabelCounts):
            corpus = LabelCounts(
                corpus,
                taxonomy=None if open_vocabulary else self.taxonomy,
                unknown_labels=self.unknown_labels,
                workers=self.workers,
                progress=self.progress,
            )
        matched = MatchedCounts(corpus, self.taxonomy, open_vocabulary, self.unknown_labels)
        matched.warn()
        return matched
