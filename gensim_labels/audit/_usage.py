"""How a corpus uses each label: how often, with which others, and on what kind of text."""

from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import EncodedCorpus, encode_corpus
from gensim_labels._base.queries import label_vectors
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._base.stemming import stems
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._vectors import (
    Matrix,
    centred,
)
from gensim_labels.corpus import Document
from gensim_labels.errors import collected_warnings
from gensim_labels.label2vec import Label2Vec
from gensim_labels.taxonomy import Taxonomy
from gensim_labels.text import tokenize

VECTOR_SIZE = 64
EPOCHS = 8
DOCUMENT_TERMS = 30
PROFILE_TERMS = 60


def read_labelled(
    documents: Iterable[Document], taxonomy: Taxonomy | None, options: AuditOptions
) -> EncodedCorpus:
    return encode_corpus(
        documents,
        LabelResolver(taxonomy),
        tokenizer=_tokens,
        progress=options.progress,
    )


def _tokens(document: Document) -> tuple[list[str], list[str]]:
    text = document.text if isinstance(document.text, str) else " ".join(document.text)
    return tokenize(document.title), tokenize(text)


def usage_vectors(label_sets: Ragged, taxonomy: Taxonomy, options: AuditOptions) -> np.ndarray:
    """Fit Label2Vec to co-occurrence alone: (labels, size), with zeros for a label without any."""
    label_sets = label_sets.take(np.flatnonzero(label_sets.lengths > 1))
    if not len(label_sets):
        return np.zeros((len(taxonomy), VECTOR_SIZE), np.float32)
    ids = np.array(taxonomy.index.ids, object)
    with collected_warnings():  # about unused labels, whose vectors are dropped below
        model = Label2Vec(
            (ids[label_sets[row]].tolist() for row in range(len(label_sets))),
            taxonomy=taxonomy,
            solver="counts",
            hierarchy_weight=0,  # the hierarchy is what is in doubt
            vector_size=VECTOR_SIZE,
            epochs=EPOCHS,
            workers=options.workers,
            seed=options.seed,
            progress=options.progress,
        )
    is_used = label_sets.counts(len(taxonomy)) > 0
    return centred(label_vectors(model) * is_used[:, None])


class Usage:
    """Statistics of each label's use in a corpus.

    Attributes
    ----------
    counts : ndarray of shape (labels,)
        The number of documents with each label.
    documents_of : CSR array of shape (labels, documents)
        Ones that mark those documents.
    """

    def __init__(self, corpus: EncodedCorpus, options: AuditOptions) -> None:
        self._corpus, self._options = corpus, options
        self.label_sets = corpus.labels
        self.counts = corpus.uses
        self.documents_of = sp.csr_array(corpus.labels.to_csr(len(self.counts)).T)

    @classmethod
    def read(
        cls, documents: Iterable[Document], taxonomy: Taxonomy, options: AuditOptions
    ) -> "Usage":
        """Read documents. Without any, every label is unused."""
        return cls(read_labelled(documents, taxonomy, options), options)

    def views(self) -> dict[str, Matrix]:
        """Return each kind of vector that the corpus supports, with a row for each label."""
        views = {}
        if (self.label_sets.lengths > 1).any():
            views["company"] = usage_vectors(self.label_sets, self._corpus.taxonomy, self._options)
            views["together"] = unit_sparse(self.documents_of)
        if self.term_sums.nnz:
            views["documents"] = strongest(self.term_sums, PROFILE_TERMS)
        return views

    @cached_property
    def terms(self) -> Sparse:
        """Each document's strongest stems, as unit TF-IDF vectors: (documents, stems)."""
        corpus = self._corpus
        numbers = numbering()
        found = [numbers[stem] for stem in stems(corpus.words, self._options.language)]
        word_terms = np.array(found, np.int32).reshape(-1, 1)
        width = len(numbers) + 1
        frequencies = document_frequencies(corpus.tokens, width, word_terms=word_terms)
        idf = inverse_document_frequencies(frequencies, len(corpus))
        idf[frequencies < 2] = 0  # such a stem links no two documents

        def weigh(rows: np.ndarray) -> Sparse:
            weights = tfidf(corpus.tokens.take(rows), idf, word_terms=word_terms)
            return Sparse.from_scipy(unit_sparse(weights.largest(DOCUMENT_TERMS).to_scipy()))

        return Sparse.stacked(map(weigh, row_blocks(len(corpus))), width)

    @cached_property
    def term_sums(self) -> sp.csr_array:
        """The sum of `terms` over each label's documents: (labels, stems)."""
        return self.documents_of @ self.terms.to_scipy()

    @cached_property
    def together(self) -> sp.csr_array:
        """The number of documents with both labels: (labels, labels), with an empty diagonal."""
        return without_diagonal(self.documents_of @ self.documents_of.T)

    @cached_property
    def _companions(self) -> Sparse:
        pairs = Sparse.from_scipy(self.together)
        expected = self.counts[pairs.row_indices()] * self.counts[pairs.columns]
        lift = pairs.weights * len(self.label_sets) / expected
        return pairs.with_weights(pairs.weights * np.log(lift))

    def companions(self, label: int, most: int = 2) -> np.ndarray:
        """Return the labels that go with this one most: often, and more often than by chance."""
        others, weights = self._companions.row(label)
        return others[best_first(weights, most)]


def strongest(vectors: sp.csr_array, most: int) -> sp.csr_array:
    """Keep the `most` largest entries of each row, and return unit rows."""
    return unit_sparse(Sparse.from_scipy(vectors).largest(most).to_scipy())


def without_diagonal(matrix: sp.csr_array) -> sp.csr_array:
    entries = Sparse.from_scipy(matrix)
    return entries.where(entries.columns != entries.row_indices()).to_scipy()
