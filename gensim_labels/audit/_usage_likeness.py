"""Compare the documents of two labels, as evidence that they are duplicates."""

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import inverse_document_frequencies
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._rows import entries_at, one_each
from gensim_labels.audit._usage import Usage, strongest
from gensim_labels.audit._vectors import SparseVectors, scaled_rows

MIN_USES = 3
PROFILE_TERMS = 20
MIN_PROFILE = 6  # with fewer companions and words than this, equal use may be chance
COMPANY_SHARE = 0.5  # of a document's vector, against its words
ALWAYS_TOGETHER = 0.9  # the cosine of two labels' sets of documents


class UsageLikeness:
    """Tests whether two labels' documents could come from one distribution.

    If so, a document of one is as like a document of the other as it is like another of its own.
    A document's vector is its other labels and its words. Both mean dot products follow from each
    label's sum of those vectors, and neither depends on the counts.

    Attributes
    ----------
    is_known : ndarray of shape (labels,)
        Marks the labels that are used enough to be compared.
    profiles : SparseVectors
        Each label's strongest companions and words, by which candidates are found.
    """

    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        counts, documents = usage.counts, len(usage.label_sets)
        idf = inverse_document_frequencies(counts, documents)
        # One scale for all documents, as a document's own length depends on the label in question.
        mean_square = float((counts * idf**2).sum() / documents)
        scale = COMPANY_SHARE / max(mean_square, 1e-9)
        company = usage.together @ sp.diags_array(idf * np.float32(np.sqrt(scale)))
        sums = sp.hstack([company, usage.term_sums], format="csr")
        self._sums = SparseVectors(sums)
        self._together = Sparse.from_scipy(usage.together)
        self._richness = np.minimum(np.diff(sums.indptr) / MIN_PROFILE, 1)

        # The sum of the squared lengths of a label's documents, each without that label.
        squares_of_labels = scale * (usage.label_sets.to_csr(len(counts)) @ idf**2)
        squares_of_words = usage.terms.lengths > 0  # a text has length 1, or no terms
        self._squares = usage.documents_of @ (squares_of_labels + squares_of_words)
        self._squares -= scale * counts * idf**2
        # The mean dot product of two different documents of a label.
        document_pairs = np.maximum(counts * (counts - 1), 1)
        self._within = (self._sums.lengths**2 - self._squares) / document_pairs
        self.is_known = (counts >= MIN_USES) & (self._within > 1e-6)

        parts = [strongest(part, PROFILE_TERMS) for part in (company, usage.term_sums)]
        profiles = scaled_rows(sp.hstack(parts, format="csr"), self.is_known)
        self.profiles = SparseVectors(unit_sparse(profiles))

    def features(self, labels: np.ndarray, others: np.ndarray) -> Features:
        """Describe each pair of a label and the other in the same place."""
        uses = np.maximum(self.usage.counts[labels], 1).astype(float)
        other_uses = np.maximum(self.usage.counts[others], 1).astype(float)
        both = entries_at(self._together.take(labels), one_each(others))
        is_known = self.is_known[labels] & self.is_known[others]

        # A document with both labels is not evidence that it is like itself.
        square = np.minimum(self._squares[labels] / uses, self._squares[others] / other_uses)
        dots = (self._sums.pair_dots(labels, others) - both * square).clip(0)
        across = dots / np.maximum(uses * other_uses - both, 1)
        within = np.sqrt((self._within[labels] * self._within[others]).clip(1e-12))
        ratio = np.where(is_known, across / within, 0).clip(0, 1)

        # For duplicates, 1 − ratio is exponential noise that shrinks with the counts.
        scatter = np.sqrt(square.clip(0) / within).clip(1, 30)
        noise = 0.02 + scatter * 0.12 * (1 / uses + 1 / other_uses) ** 0.75
        likelihood_ratio = 0.02 + 0.3 / noise * np.exp(-(1 - ratio) / noise)
        evidence = np.log(likelihood_ratio) * is_known
        evidence *= np.minimum(self._richness[labels], self._richness[others])

        fewest_uses = np.minimum(uses, other_uses)
        overlap = both / np.sqrt(uses * other_uses)
        is_always_together = overlap >= ALWAYS_TOGETHER
        return {
            "same use": evidence.clip(0),
            "other use": (-evidence).clip(0),
            "likeness of use": ratio * fewest_uses / (fewest_uses + 10),
            "used together": np.sqrt(overlap) * is_known * ~is_always_together,
            "always together": np.log1p(both).clip(0, 4) * is_known * is_always_together,
        }
