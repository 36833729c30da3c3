"""Label2Vec: reading a corpus, and training on it with either solver."""

import logging
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from gensim_labels import _checks
from gensim_labels._checkpoint import Checkpoint
from gensim_labels._encoding import EncodedCorpus
from gensim_labels._files import PathLike
from gensim_labels._training import Run
from gensim_labels._work import progress_bar, single_threaded_blas, worker_count
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._inherited import Refusals
from gensim_labels.label2vec._options import DEFAULTS, check_other_options, one_corpus, schedule
from gensim_labels.label2vec._sgd import SetPairs
from gensim_labels.label2vec._solver import CountsSolver
from gensim_labels.label2vec._space import LabelSpace
from gensim_labels.label2vec._start import spectral_start
from gensim_labels.label2vec._tiles import PairTiles, padded
from gensim_labels.label2vec._weights import MatchedCounts, PairWeights
from gensim_labels.taxonomy import Taxonomy

logger = logging.getLogger(__name__)

Corpus = Iterable[Any] | LabelCounts
Read = EncodedCorpus | MatchedCounts


class Label2Vec(LabelSpace, Refusals, Word2Vec):
    """Label vectors from a hierarchy and co-occurrence."""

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
        defaults = DEFAULTS[_checks.choice("solver", solver, list(DEFAULTS))]
        epochs, alpha, min_alpha = schedule(defaults, epochs, alpha, min_alpha)
        if hierarchy_weight is None:
            hierarchy_weight = defaults.hierarchy_weight
        self._set_up(
            taxonomy, workers=workers, seed=seed, progress=progress, unknown_labels=unknown_labels
        )
        options = {
            "solver": solver,
            "vector_size": _checks.integer("vector_size", vector_size, high=2**16),
            "hierarchy_weight": _checks.number("hierarchy_weight", hierarchy_weight, high=1e6),
        }
        self._configure({**options, "epochs": epochs, "alpha": alpha, "min_alpha": min_alpha})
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
        self._adopt(read, afresh=not (update and len(self.wv)))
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
        self._unspent = None
        if isinstance(read, MatchedCounts):
            return self._train_counts(read, plan, list(callbacks), checkpoint)
        return self._train_sgd(read, plan, callbacks, checkpoint)

    def loss(self, corpus: Corpus) -> float:
        """Give the mean loss of Eq. 1 per unit of pair weight, in nats.

        Pairs are weighed with the model's `hierarchy_weight`. Labels that it lacks are left out
        or refused, as `unknown_labels` says.
        """
        self._label_vectors()
        self._check_weights()
        tiles = self._tiles(self._read_counts(corpus, open_vocabulary=False))
        inputs, outputs = padded(self.wv.vectors[tiles.rows]), padded(self.syn1[tiles.nodes])
        return tiles.evaluate(inputs, outputs).loss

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

    def _tiles(self, matched: MatchedCounts) -> PairTiles:
        weights = PairWeights(matched, self.hierarchy_weight)
        tiles = PairTiles(weights, self._tree, worker_count(self.workers))
        _require_pairs(tiles.pairs, matched)
        return tiles

    def _adopt(self, read: Read, afresh: bool) -> PairTiles | None:
        if isinstance(read, MatchedCounts):
            uses = read.by_row(read.counts.uses).astype(np.int64)
        else:
            uses = read.labels.counts(len(read.taxonomy))
        _require_pairs(uses.sum(), read)
        tiles = None
        if afresh:
            self._begin(read.taxonomy, uses)
            if isinstance(read, MatchedCounts):
                tiles = self._tiles(read)
                with single_threaded_blas():
                    start = spectral_start(tiles, self.vector_size, self._rng("start"))
                self.wv.vectors[tiles.rows] = start
        else:
            self._check_weights()
            self._grow(read.taxonomy, uses)
        self.corpus_report = read.report
        self.corpus_count, self.corpus_total_words = read.report.documents, int(uses.sum())
        return tiles

    def _checkpoint(self, path: PathLike | None, plan: Any, digest: Any) -> Checkpoint | None:
        if path is None:
            return None
        return Checkpoint(path, self._kind, self._options(), self.seed, self.losses, plan, digest())

    def _train_sgd(
        self, read: EncodedCorpus, plan: Any, callbacks: Iterable[Any], path: PathLike | None
    ) -> tuple[int, int]:
        pairs = SetPairs(self, read.labels, read.taxonomy._index.ancestors)
        _require_pairs(pairs.total, read)
        self._adopt(read, afresh=not len(self.wv))
        pairs.announce(plan[0])

        def finish_epoch(sums: np.ndarray) -> None:
            loss = float(sums[0] / sums[1])
            self._check_convergence(loss, self.wv.vectors, self.syn1)
            self.losses.append({"loss": loss})
            self._trained |= pairs.trained
            self._place_untrained()

        checkpoint = self._checkpoint(path, plan, read.digest)
        return self._train_run(
            Run(pairs.train, pairs.sizes, pairs.order, finish_epoch, *plan, callbacks, checkpoint)
        )

    def _train_counts(
        self, read: MatchedCounts, plan: Any, callbacks: list[Any], path: PathLike | None
    ) -> tuple[int, int]:
        epochs, start, end = plan
        tiles = self._adopt(read, afresh=not len(self.wv))
        if self._counts is not None:
            read = MatchedCounts(self._counts + read.counts, self.taxonomy, False, "warn")
        tiles = tiles or self._tiles(read)
        solver = CountsSolver(tiles, self.wv.vectors, self.syn1)
        for epoch in range(epochs):
            self.losses.append(
                {"loss": solver.step(start + (end - start) * epoch / epochs, epoch + 1)}
            )
        solver.write(self.wv.vectors, self.syn1)
        self._counts = read.counts
        self._trained[tiles.rows] = True
        self._place_untrained()
        return tiles.pairs * epochs, tiles.pairs * epochs


def _require_pairs(pairs: int, read: Read) -> None:
    if not read.report.documents:
        raise InputError("The corpus is empty. If it is a generator, it may have been used up.")
    if not pairs:
        raise InputError(
            "The corpus gives no label pairs: no document has two known labels, or one with an "
            "ancestor while hierarchy_weight is above 0"
        )
