"""How many of a label set's pairs SGD takes.

A set of n labels has n² pairs. Most of them are light, or begin with a label that thousands of
other sets teach too. So an epoch takes a sample, in which each pair weighs for those left out.
"""

from dataclasses import dataclass

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._utils.ragged import row_blocks
from gensim_labels.label2vec._counts import SET_PAIRS, partner_counts

LIGHT_PAIR = 0.0035  # a lighter pair is taken with a chance in proportion to its weight
SHORT_EPOCH = 1_000_000  # pairs; they take about a second, so a sample would save little


@dataclass(frozen=True)
class Sampling:
    """The mean numbers of targets that a label predicts, each time that a set has it."""

    partners: np.ndarray  # by the set's size
    ancestors: np.ndarray  # by the set's size, if the label has so many
    shares: np.ndarray  # (labels,) a factor on both

    @classmethod
    def whole(
        cls, data: EncodedCorpus, hierarchy_weight: float, most: int = SET_PAIRS
    ) -> "Sampling":
        """Take all pairs, unless a set has more than `most`."""
        set_sizes = np.arange(data.labels.lengths.max(initial=0) + 1)
        return cls(
            partners=partner_counts(set_sizes, most).astype(np.float64),
            ancestors=np.full(len(set_sizes), np.inf if hierarchy_weight else 0.0),
            shares=np.ones(len(data.taxonomy)),
        )

    @classmethod
    def of(cls, data: EncodedCorpus, hierarchy_weight: float, sample: float) -> "Sampling":
        """Take fewer of the light pairs, and of those of labels with more uses than `sample`."""
        whole = cls.whole(data, hierarchy_weight)
        if not sample or whole.pairs_by_set(data).sum() <= SHORT_EPOCH:
            return whole
        # A label's partners weigh 1 / |Y| together, and its ancestors hierarchy_weight / |Y|.
        set_sizes = np.arange(len(whole.partners)).clip(min=1)
        affordable = 1 / (set_sizes * LIGHT_PAIR)
        common = sample if sample >= 1 else sample * data.uses.sum()  # as in gensim
        return cls(
            partners=np.minimum(whole.partners, affordable),
            ancestors=hierarchy_weight * affordable,
            shares=np.sqrt(common / np.maximum(data.uses, common)),
        )

    def pairs_by_set(self, data: EncodedCorpus) -> np.ndarray:
        """Return the mean number of pairs that each set gives, of shape (sets,)."""
        ancestor_counts = data.taxonomy.index.ancestors.lengths
        pairs = np.empty(len(data))
        for rows in row_blocks(len(data), 1 << 17):
            sets = data.labels.take(rows)
            owners = sets.row_indices()
            set_sizes = sets.lengths[owners]
            ancestors = np.minimum(ancestor_counts[sets.values], self.ancestors[set_sizes])
            targets = self.shares[sets.values] * (ancestors + self.partners[set_sizes])
            pairs[rows] = np.bincount(owners, targets, minlength=len(sets))
        return pairs
