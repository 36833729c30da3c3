"""Sum training data up into the matrices that the start, the counts solver and smoothing use."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._utils.seeds import generator
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._data import Totals, TrainingData
from gensim_labels.label2vec._graphs import LabelGraphs
from gensim_labels.label2vec._tiles import PairTiles
from gensim_labels.label2vec._tree import HuffmanTree
from gensim_labels.label2vec._weighted_pairs import WeightedPairs

# SGD's start and smoothing look at no more than these, so that their memory stays bounded.
SAMPLED_SETS = 200_000
SAMPLED_PAIRS = 40_000_000


@dataclass(frozen=True)
class PairSummer:
    """Sums training data up with one model's hierarchy weight, seed and threads."""

    hierarchy_weight: float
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
        return PairTiles(self.totals(data), tree, self.hierarchy_weight, self.workers)

    def graphs(self, data: TrainingData, tree: HuffmanTree) -> LabelGraphs:
        totals = self.totals(data, sampled=True)
        return LabelGraphs(self.tiles(totals, tree), totals, self.hierarchy_weight)
