"""The joint space, in which documents and labels are both sums of the same term vectors."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_space
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Quantized, Sparse, floats, unit_sparse
from gensim_labels.taxonomy import LabelIndex

SHARPNESS = 16.0  # a label's logit is this times the cosine, plus the log of its frequency
HIERARCHY_WEIGHT = 0.4
OWN_WEIGHT = 0.15  # times the log of the label's count
START_LENGTH = 0.6  # random vectors this long let equal words match before any training
FIRST_SQUARE = 1e-3


@dataclass
class Usage:
    """What training has shown of each label.

    A label that `documents` documents passed over is rare. One that was `added` after them may be
    common, so the two are told apart, and still are after its first few examples.
    """

    counts: np.ndarray
    added: np.ndarray
    documents: int

    @cached_property
    def log_counts(self) -> np.ndarray:
        return np.log(self.counts + 0.5).astype(np.float32)

    @cached_property
    def bias(self) -> np.ndarray:
        """The log frequency, on the scale of a cosine."""
        return self.log_counts / np.float32(SHARPNESS)

    @property
    def own_weights(self) -> np.ndarray:
        return (OWN_WEIGHT * np.log1p(self.counts)).astype(np.float32)


def label_recipes(lexicon: Lexicon, index: LabelIndex, usage: Usage) -> Sparse:
    """Give each label's weights on the rows of the table: terms, then nodes, then own vectors.

    A label's node is shared with all labels below it. Its own vector is not, and is absent until
    it has examples.
    """
    size = len(index)
    family = index.ancestors.to_csr(size) + index.parents.to_csr(size) + sp.eye_array(size)
    nodes = HIERARCHY_WEIGHT * unit_sparse(family @ sp.diags_array(1.0 - usage.added))
    own = sp.diags_array(usage.own_weights)
    recipes = Sparse.of(sp.hstack([lexicon.text_weights(), nodes, own], format="csr"))
    return recipes.where(recipes.weights > 0)


def random_terms(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    vectors = rng.random((count, size), np.float32)
    vectors -= 0.5
    vectors *= START_LENGTH * np.sqrt(12 / size)
    return vectors


def sums(recipes: Sparse, table: np.ndarray) -> np.ndarray:
    """Give `recipes @ table`."""
    vectors, lengths = floats(len(recipes), table.shape[1]), floats(len(recipes))
    tagger_space.embed(*recipes.arrays, table, vectors, lengths, 0, len(recipes))
    vectors *= lengths[:, None]
    return vectors


@dataclass
class Space:
    """The trained vectors. `labels` holds whole sums, so that a label's meaning outlasts a change
    of its name or place. `squares` is Adagrad's state for the rows of `label_recipes`."""

    terms: Quantized
    nodes: Quantized
    labels: Quantized
    squares: np.ndarray

    @property
    def size(self) -> int:
        return int(self.terms.codes.shape[1])

    def embed_all(self, bags: Sparse, workers: int) -> Quantized:
        def embed(block: slice) -> Quantized:
            return Quantized.of(self.terms.unit_sums(bags.take(np.arange(block.start, block.stop))))

        parts = thread_map(embed, blocks(len(bags), 1024) or [slice(0, 0)], workers)
        return Quantized.stacked(parts)

    def with_terms(self, count: int, rng: np.random.Generator) -> "Space":
        """Give random vectors to the terms that the vocabulary gained."""
        known = len(self.terms)
        fresh = Quantized.of(random_terms(count - known, self.size, rng))
        squares = np.insert(self.squares, known, np.full(len(fresh), FIRST_SQUARE, np.float32))
        return replace(self, terms=Quantized.stacked([self.terms, fresh]), squares=squares)

    def moved(self, to: np.ndarray, counts: np.ndarray, size: int) -> "Space":
        """Give label `i` the row `to[i]`. Merged labels are averaged by their old `counts`."""
        old = np.flatnonzero(to >= 0)
        weights = counts[old] + 1e-3
        weights /= np.bincount(to[old], weights)[to[old]]
        mean = sp.csr_array((weights.astype(np.float32), (to[old], old)), shape=(size, len(to)))
        by_label = self.squares[len(self.terms) :].reshape(2, -1)
        squares = np.maximum((mean @ by_label.T).T, np.float32(FIRST_SQUARE))
        return Space(
            self.terms,
            Quantized.of(mean @ self.nodes.vectors()),
            Quantized.of(mean @ self.labels.vectors()),
            np.concatenate([self.squares[: len(self.terms)], squares.ravel()]),
        )

    def shared_table(self) -> np.ndarray:
        """Unpack the terms and nodes, with the labels' own vectors left at zero."""
        terms, labels = len(self.terms), len(self.labels)
        table = floats(terms + 2 * labels, self.size)
        np.multiply(self.terms.codes, self.terms.scales[:, None], out=table[:terms])
        table[terms : terms + labels] = self.nodes.vectors()
        return table

    def composed(self, recipes: Sparse, rows: np.ndarray) -> "Space":
        """Make the vectors of labels without examples afresh, from their text and place."""
        fresh = Quantized.of(sums(recipes.take(rows), self.shared_table()))
        labels = Quantized(self.labels.codes.copy(), self.labels.scales.copy())
        labels.codes[rows], labels.scales[rows] = fresh.codes, fresh.scales
        return replace(self, labels=labels)
