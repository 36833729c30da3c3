"""The steps around the solvers. Each takes data and weights, and gives new ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from gensim.models import KeyedVectors

from gensim_labels._base.resolving import LabelResolver
from gensim_labels._base.starts import label_start
from gensim_labels.label2vec._data import Corpus, Totals, TrainingData, read, sampled_totals
from gensim_labels.label2vec._full_batch import CountsSolver, smoothed_and_refitted
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._settings import Settings
from gensim_labels.label2vec._start import start_from_given, start_spectrally
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._updating import with_flat_labels
from gensim_labels.label2vec._weights import Weights, random_for, random_weights
from gensim_labels.taxonomy import Taxonomy

# Shorter runs, as in a loop of single epochs, are not smoothed.
MIN_SMOOTHED_EPOCHS = {"sgd": 2, "counts": 4}


@dataclass(frozen=True)
class Trainer:
    settings: Settings
    seed: int
    workers: int
    progress: bool | None

    def read(
        self, corpus: Corpus | None, pairs: Iterable[Any] | None, resolver: LabelResolver
    ) -> TrainingData:
        """Read a corpus or pairs into the form that the solver takes."""
        summed = self.settings.solver == "counts"
        return read(
            corpus, pairs, resolver, summed=summed, workers=self.workers, progress=self.progress
        )

    def loss(
        self,
        weights: Weights,
        corpus: Corpus | None,
        pairs: Iterable[Any] | None,
        resolver: LabelResolver,
    ) -> float:
        data = read(
            corpus, pairs, resolver, summed=True, workers=self.workers, progress=self.progress
        )
        return self.tiles(data, weights.tree).loss(weights.vectors, weights.syn1)

    def tiles(self, data: TrainingData, tree: HuffmanTree) -> PairTiles:
        return PairTiles(self._totals(data), tree, self.settings.hierarchy_weight, self.workers)

    def graphs(self, data: TrainingData, tree: HuffmanTree) -> LabelGraphs:
        totals = self._totals(data)
        return LabelGraphs(self.tiles(totals, tree), totals, self.settings.hierarchy_weight)

    def first_weights(
        self, data: TrainingData, given: KeyedVectors | None
    ) -> tuple[Weights, LabelGraphs | None]:
        """Also give the graphs of a spectral start, which the solvers need again."""
        settings = self.settings
        weights = random_weights(
            data.taxonomy.index,
            data.uses,
            vector_size=settings.vector_size,
            seed=self.seed,
            use_hierarchy=settings.hierarchy_weight > 0,
        )
        graphs = None
        if settings.init == "spectral":
            totals = self._totals(data)
            if totals.has_pairs(settings.hierarchy_weight):  # or else a later corpus may have some
                graphs = self.graphs(totals, weights.tree)
                start_spectrally(weights, graphs, self.seed, regions=settings.solver == "sgd")
        if given is not None:
            start_from_given(weights, label_start(given, data.taxonomy))
        return weights, graphs

    def extended(
        self, weights: Weights, taxonomy: Taxonomy, data: TrainingData, *, add_uses: bool
    ) -> Weights:
        """Take in the labels that `data` adds to an open vocabulary."""
        new_rows = data.taxonomy.index.rows(taxonomy.index.ids)
        # The corpus may have been counted before, but not for a label that has no uses yet.
        is_added = add_uses | (weights.uses == 0)
        weights = replace(weights, uses=weights.uses + is_added * data.uses[new_rows])
        if len(data.taxonomy) == len(taxonomy):
            return weights
        return with_flat_labels(weights, new_rows, data.uses, self.seed)

    def counts_solver(self, weights: Weights, graphs: LabelGraphs, epochs: int) -> CountsSolver:
        smoothing = self._smoothing(epochs)
        return CountsSolver(graphs, weights.for_training(), epochs=epochs, smoothing=smoothing)

    def smoothed_after_sgd(
        self, weights: Weights, data: TrainingData, graphs: LabelGraphs | None, epochs: int
    ) -> Weights | None:
        """Give None for a run that is not to be smoothed."""
        strength = self._smoothing(epochs)
        if not strength or 2 * data.uses.sum() < weights.uses.sum():
            return None  # a few more documents do not show the labels' neighbourhoods
        return smoothed_and_refitted(weights, graphs or self.graphs(data, weights.tree), strength)

    def _smoothing(self, epochs: int) -> float:
        if epochs < MIN_SMOOTHED_EPOCHS[self.settings.solver]:
            return 0.0
        # Heavy ancestor pairs steady the rare labels too, and smoothing would only fight them.
        return self.settings.smoothing / max(1, 2 * self.settings.hierarchy_weight)

    def _totals(self, data: TrainingData) -> Totals:
        rng = random_for(self.seed, "sample")
        return sampled_totals(data, rng, self.workers, self.progress)
