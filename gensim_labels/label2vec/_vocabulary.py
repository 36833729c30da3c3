"""Learn from a vocabulary alone: its hierarchy and its labels' texts become weighted pairs."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import CorpusReport
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.errors import InputError
from gensim_labels.label2vec._label_texts import text_neighbours_among
from gensim_labels.label2vec._linalg import lengths, unused_directions
from gensim_labels.label2vec._weighted_pairs import WeightedPairs
from gensim_labels.label2vec._weights import Weights
from gensim_labels.taxonomy import LabelIndex, Taxonomy

TEXT_NEIGHBOURS = 30
# A label's text neighbours weigh 1 together, and its relatives so many times `hierarchy_weight`.
# The defaults of that option were chosen against co-occurrence, which is far better evidence.
HIERARCHY_SCALE = 10
# A label predicts upwards more than downwards, which gives `probability` its direction.
ANCESTORS_SHARE = 0.45
PARENTS_SHARE = 0.45
CHILDREN_SHARE = 0.1
# The length of a label's own part, against 1 for what it learned.
OWN_PART_WITH_TEXT = 0.25
OWN_PART_WITHOUT_TEXT = 0.5


@dataclass(frozen=True)
class VocabularyPairs(WeightedPairs):
    has_text_pairs: np.ndarray  # (labels,)

    @cached_property
    def uses(self) -> np.ndarray:
        """These pairs are no documents, so no label counts as used."""
        return np.zeros(len(self.taxonomy), np.int64)

    def with_siblings_apart(self, weights: Weights, rng: np.random.Generator) -> Weights:
        """Add a random component to the vector of each unused label.

        Siblings that no text tells apart have the same pairs, and so learn the same vector.
        """
        rows = np.flatnonzero(weights.trained & (weights.uses == 0))
        if not len(rows):
            return weights
        learned = weights.vectors[rows]
        with single_threaded_blas():
            own_parts = unused_directions(weights.vectors[weights.trained], len(rows), rng)
        shares = np.where(self.has_text_pairs, OWN_PART_WITH_TEXT, OWN_PART_WITHOUT_TEXT)
        vectors = weights.vectors.copy()
        vectors[rows] += (shares * weights.locks)[rows, None] * lengths(learned) * own_parts
        return replace(weights, vectors=vectors)


def vocabulary_pairs(taxonomy: Taxonomy, hierarchy_weight: float) -> VocabularyPairs:
    """Let each label predict its relatives, and the labels whose texts are most like its own."""
    by_text = _text_pairs(taxonomy.index)
    by_hierarchy = HIERARCHY_SCALE * hierarchy_weight * _hierarchy_pairs(taxonomy.index)
    pairs = sp.coo_array(by_text + by_hierarchy)
    pairs.eliminate_zeros()
    if not pairs.nnz:
        raise InputError(
            "There is nothing to learn from this vocabulary alone: no two labels share a word, and "
            "none has a parent while hierarchy_weight is above 0. Train on label sets instead."
        )
    return VocabularyPairs(
        taxonomy,
        labels=pairs.row.astype(np.int32),
        targets=pairs.col.astype(np.int32),
        weights=pairs.data.astype(np.float32),
        report=CorpusReport(),
        has_text_pairs=by_text.sum(axis=1) > 0,
    )


def _text_pairs(index: LabelIndex) -> sp.csr_array:
    cosines = text_neighbours_among(index, np.arange(len(index)), TEXT_NEIGHBOURS)
    return _row_shares(cosines + cosines.T)


def _hierarchy_pairs(index: LabelIndex) -> sp.csr_array:
    parents = index.direct_parents.to_csr(len(index))
    return (
        ANCESTORS_SHARE * _row_shares(index.ancestors.to_csr(len(index)))
        + PARENTS_SHARE * _row_shares(parents)
        + CHILDREN_SHARE * _row_shares(parents.T)
    )


def _row_shares(matrix: sp.sparray) -> sp.csr_array:
    """Scale each row to sum to 1. A row of zeros stays."""
    return sp.csr_array(sp.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-9)) @ matrix)
