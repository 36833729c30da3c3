"""The steps before and after the solvers' epochs, with the options that they share."""

from dataclasses import dataclass, replace

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.starts import label_start
from gensim_labels._utils.seeds import generator
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._data import Totals, TrainingData
from gensim_labels.label2vec._full_batch import smoothed_and_refitted
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._settings import Settings
from gensim_labels.label2vec._start import start_from_given, start_spectrally
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._weighted_pairs import WeightedPairs
from gensim_labels.label2vec._weights import Weights, random_weights

# SGD's start and smoothing look at no more than these, so that their memory stays bounded.
SAMPLED_SETS = 200_000
SAMPLED_PAIRS = 40_000_000
# Shorter runs, as in a loop of single epochs, are not smoothed.
MIN_SMOOTHED_EPOCHS = {"sgd": 2, "counts": 4}


@dataclass(frozen=True)
class Trainer:
    settings: Settings
    seed: int
    workers: int
    progress: bool | None

    def totals(self, data: TrainingData, *, sampled: bool = False) -> Totals:
        """Sum the data up, or with `sampled` a random part of it if it is large."""
        if isinstance(data, Totals):
            return data
        rng = generator(self.seed, "sample")
        if isinstance(data, WeightedPairs):
            share = SAMPLED_PAIRS / len(data) if sampled else 1
            return Totals(data.taxonomy, data.report, pair_sums=data.sums(share, rng))
        if sampled and len(data) > SAMPLED_SETS:
            drawn = rng.choice(len(data), SAMPLED_SETS, replace=False)
            data = replace(data, labels=data.labels.take(np.sort(drawn)))
        counts = LabelCounts._of(data, self.workers, self.progress)
        return Totals(data.taxonomy, data.report, counts)

    def tiles(self, data: TrainingData, tree: HuffmanTree) -> PairTiles:
        return PairTiles(self.totals(data), tree, self.settings.hierarchy_weight, self.workers)

    def graphs(self, data: TrainingData, tree: HuffmanTree) -> LabelGraphs:
        totals = self.totals(data, sampled=True)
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
            totals = self.totals(data, sampled=True)
            if totals.has_pairs(settings.hierarchy_weight):  # or else a later corpus may have some
                graphs = self.graphs(totals, weights.tree)
                start_spectrally(weights, graphs, self.seed, regions=settings.solver == "sgd")
        if given is not None:
            start_from_given(weights, label_start(given, data.taxonomy))
        return weights, graphs

    def smoothing(self, epochs: int) -> float:
        """Give the strength of the smoothing in a run of so many epochs."""
        if epochs < MIN_SMOOTHED_EPOCHS[self.settings.solver]:
            return 0.0
        # Heavy ancestor pairs steady the rare labels too, and smoothing would only fight them.
        return self.settings.smoothing / max(1, 2 * self.settings.hierarchy_weight)

    def smoothed_after_sgd(
        self, weights: Weights, data: TrainingData, graphs: LabelGraphs | None, epochs: int
    ) -> Weights | None:
        """Give None for a run that is not to be smoothed."""
        strength = self.smoothing(epochs)
        if not strength or 2 * data.uses.sum() < weights.uses.sum():
            return None  # a few more documents do not show the labels' neighbourhoods
        return smoothed_and_refitted(weights, graphs or self.graphs(data, weights.tree), strength)
