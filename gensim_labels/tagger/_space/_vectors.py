"""The vectors of the joint space, in which documents and labels are sums of the same terms.

Training unpacks them into one table, whose rows are the terms, then a node for each label, which it
shares with all labels below it, and then a vector of each label's own.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from gensim_labels._ext import tagger_space
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, blocks, row_blocks
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.threads import run_tasks, thread_map
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._space._softmax import Embeddings
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.taxonomy import LabelIndex

INITIAL_LENGTH = 0.6  # random vectors this long let equal words match before any training
INITIAL_SQUARE = 1e-3
MIN_TEXT_WEIGHT = 0.04  # fainter terms of a label would only cost time


def label_composition(
    lexicon: Lexicon,
    index: LabelIndex,
    stats: LabelStats,
    settings: ScoringConstants,
    rows: np.ndarray | None = None,
) -> Sparse:
    """Return some or all labels' weights on the table's rows: (rows, terms + 2 · labels)."""
    size = len(index)
    rows = np.arange(size) if rows is None else rows
    names = lexicon.names.take(rows).to_scipy()
    descriptions = lexicon.descriptions.take(rows).to_scipy()
    text = Sparse.from_scipy(unit_sparse(names + settings.description_weight * descriptions))
    text = text.where(text.weights >= MIN_TEXT_WEIGHT)

    # Parents are among the ancestors too, and so count twice.
    itself = Ragged(np.arange(len(rows) + 1), rows).to_csr(size).astype(float)
    ancestors = index.ancestors.take(rows).to_csr(size)
    parents = index.parents.take(rows).to_csr(size)
    family = (ancestors + parents + itself) @ sp.diags_array(1.0 - stats.added)
    nodes = settings.hierarchy_weight * unit_sparse(family)
    # The node of a leaf without examples could only learn that it is never right.
    has_node = (stats.counts > 0) | (index.children.lengths > 0)
    nodes = nodes @ sp.diags_array(has_node.astype(np.float32))

    own = itself @ sp.diags_array(own_weights(stats, settings))
    composition = Sparse.from_scipy(sp.hstack([text.to_scipy(), nodes, own], format="csr"))
    return composition.where(composition.weights > 0)


def own_weights(stats: LabelStats, settings: ScoringConstants) -> np.ndarray:
    """Return the weight of each label's own vector, which is 0 until it has examples."""
    return (settings.own_weight * np.log1p(stats.counts)).astype(np.float32)


def weighted_sums(weights: Sparse, table: np.ndarray) -> np.ndarray:
    """Return `weights @ table`."""
    vectors = np.empty((len(weights), table.shape[1]), np.float32)
    lengths = np.empty(len(weights), np.float32)
    tagger_space.embed(weights, table, vectors, lengths, 0, len(weights))
    vectors *= lengths[:, None]
    return vectors


def random_embeddings(terms: int, labels: int, size: int, rng: np.random.Generator) -> Embeddings:
    table = np.zeros((terms + 2 * labels, size), np.float32)
    for block in blocks(terms, 4096):
        table[block] = _random_vectors(block.stop - block.start, size, rng)
    return Embeddings(table, np.full(len(table), INITIAL_SQUARE, np.float32))


def _random_vectors(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    vectors = rng.random((count, size), np.float32)
    vectors -= 0.5
    vectors *= INITIAL_LENGTH * np.sqrt(12 / size)
    return vectors


@dataclass(frozen=True)
class Space:
    """The trained vectors, in 8 or 4 bits.

    `labels` holds whole sums, so that a label's meaning outlasts a change of its name or place.
    `squares` is Adagrad's state for the table's rows.
    """

    terms: Quantized
    nodes: Quantized
    labels: Quantized
    squares: np.ndarray

    @classmethod
    def packed(cls, embeddings: Embeddings, composition: Sparse, workers: int) -> "Space":
        table, labels = embeddings.table, len(composition)
        first_node = len(table) - 2 * labels

        def sums_of(rows: np.ndarray) -> np.ndarray:
            return weighted_sums(composition.take(rows), table)

        tasks = [
            lambda: Quantized.of(table[:first_node]).compact(),
            lambda: Quantized.of(table[first_node : first_node + labels]).compact(),
            lambda: Quantized.computed(labels, table.shape[1], sums_of).compact(),
        ]
        terms, nodes, sums = run_tasks(tasks, workers)
        return cls(terms, nodes, sums, embeddings.squares.copy())

    def unpacked(self, composition: Sparse, own: np.ndarray, trained: np.ndarray) -> Embeddings:
        """Undo `packed`. The `trained` labels' own vectors are what their sums leave over."""
        table = self._shared_table()
        shared = weighted_sums(composition.take(trained), table)
        left_over = self.labels.take(trained).vectors() - shared
        first_own = len(table) - len(composition)
        table[first_own + trained] = left_over / own[trained, None]
        return Embeddings(table, np.array(self.squares))

    def embed(self, tfidf: Sparse, workers: int) -> Quantized:
        """Return documents' unit vectors."""

        def embed_block(rows: np.ndarray) -> Quantized:
            return Quantized.of(self.terms.unit_sums(tfidf.take(rows)))

        parts = thread_map(embed_block, row_blocks(len(tfidf)) or [np.arange(0)], workers)
        return Quantized.stacked(parts).compact()

    def with_terms(self, count: int, rng: np.random.Generator) -> "Space":
        """Give random vectors to new terms, up to `count` in all."""
        known = len(self.terms)
        if count == known:
            return self
        fresh = Quantized.of(_random_vectors(count - known, self.terms.size, rng))
        squares = np.insert(self.squares, known, np.full(len(fresh), INITIAL_SQUARE, np.float32))
        return replace(self, terms=Quantized.stacked([self.terms, fresh]), squares=squares)

    def moved(self, new_rows: np.ndarray, counts: np.ndarray, size: int) -> "Space":
        """Give label `i` the row `new_rows[i]`. Merged labels are averaged by their `counts`."""
        old = np.flatnonzero(new_rows >= 0)
        new = new_rows[old]
        weights = counts[old] + 1e-3
        weights /= np.bincount(new, weights)[new]
        mean = sp.csr_array((weights.astype(np.float32), (new, old)), shape=(size, len(new_rows)))
        term_squares, label_squares = np.split(self.squares, [len(self.terms)])
        label_squares = (mean @ label_squares.reshape(2, -1).T).T
        label_squares = np.maximum(label_squares, np.float32(INITIAL_SQUARE))

        # Most labels have one old row, whose codes they keep.
        sources = np.zeros(size, np.int64)
        sources[new] = old
        others = np.flatnonzero(np.bincount(new, minlength=size) != 1)
        means = Sparse.from_scipy(mean).take(others)
        nodes, labels = (
            table.gathered(sources, others, Quantized.of(table.sums(means)))
            for table in (self.nodes, self.labels)
        )
        return Space(
            self.terms, nodes, labels, np.concatenate([term_squares, label_squares.ravel()])
        )

    def composed(self, composition: Sparse, rows: np.ndarray) -> "Space":
        """Make these labels, which have no examples, afresh from their rows of the composition."""
        terms, labels = len(self.terms), len(self.labels)

        def sums_of(places: np.ndarray) -> np.ndarray:
            weights = composition.take(places)
            text = self.terms.sums(weights.column_range(0, terms))
            return text + self.nodes.sums(weights.column_range(terms, terms + labels))

        fresh = Quantized.computed(len(rows), self.terms.size, sums_of)
        return replace(self, labels=self.labels.replaced(rows, fresh))

    def _shared_table(self) -> np.ndarray:
        """Unpack the terms and nodes, with the labels' own vectors left at zero."""
        terms, labels = len(self.terms), len(self.labels)
        table = np.zeros((terms + 2 * labels, self.terms.size), np.float32)
        for block in blocks(terms, 4096):  # all at once would hold the floats twice
            table[block] = self.terms.take(block).vectors()
        table[terms : terms + labels] = self.nodes.vectors()
        return table
