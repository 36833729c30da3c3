"""The kept training documents, indexed to find those like a new one."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._matrices import Quantized, Sparse, floats, owners

NEIGHBOURS = 40
LEAST_WEIGHT = 0.06  # of a term that is indexed or looked up
DOCUMENTS_PER_TERM = 500  # bounds a look-up, whatever the corpus


@dataclass
class Neighbours:
    """`by_term` lists each term's documents, and `labels` each document's labels, which are
    below `label_count`."""

    vectors: Quantized
    by_term: Sparse
    labels: Ragged
    label_count: int

    @classmethod
    def build(cls, bags: Sparse, vectors: Quantized, labels: Ragged, size: int) -> "Neighbours":
        by_term = bags.where(bags.weights >= LEAST_WEIGHT).transposed().largest(DOCUMENTS_PER_TERM)
        return cls(vectors, by_term, labels, size)

    def relabelled(self, labels: Ragged, size: int, terms: int) -> "Neighbours":
        return replace(
            self,
            by_term=self.by_term.grown(terms),
            labels=labels,
            label_count=size,
        )

    @cached_property
    def votes(self) -> Sparse:
        return Sparse.ones(self.labels, self.label_count)

    def by_meaning(self, queries: Quantized) -> Sparse:
        """Give the nearest documents in the joint space, with their cosines."""
        return queries.top(self.vectors, NEIGHBOURS)

    def by_wording(self, bags: Sparse) -> Sparse:
        """Give the documents that share the most telling terms, with their cosines on those."""
        return bags.where(bags.weights >= LEAST_WEIGHT).product_top(self.by_term, NEIGHBOURS)


def row_maxima(matrix: Sparse) -> np.ndarray:
    """Give each row's largest entry, or 0 for an empty row."""
    best, filled = floats(len(matrix)), np.flatnonzero(np.diff(matrix.offsets))
    best[filled] = np.maximum.reduceat(matrix.weights, matrix.offsets[filled])
    return best


def voting(neighbours: Sparse, sharpness: float) -> Sparse:
    """Turn cosines into shares of one vote, most of it for the nearest."""
    rows = owners(neighbours.offsets)
    weights = np.exp(sharpness * (neighbours.weights - row_maxima(neighbours)[rows]))
    return replace(neighbours, weights=weights / np.bincount(rows, weights)[rows])
