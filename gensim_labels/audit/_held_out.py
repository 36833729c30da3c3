"""Score each record with models that were trained on neither it nor a copy of it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.prediction import scored_labels
from gensim_labels._base.queries import label_vectors
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._findings import ids_of
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._usage import usage_vectors
from gensim_labels.audit._vectors import (
    centred,
)
from gensim_labels.corpus import Document
from gensim_labels.errors import collected_warnings
from gensim_labels.tagger import Tagger

FOLDS = 3
SUGGESTIONS = 40
SEARCH_DEPTH = 100
LEAST_SCORE = 3e-5


@dataclass
class HeldOut:
    """The predictions of the folds' models.

    Attributes
    ----------
    folds : ndarray of shape (records,)
        The fold in which each record was held out.
    scores : Sparse (records, labels)
        Tagger's best suggestions, and those of the asked labels that it nominated.
        Empty for a record that it cannot read.
    vectors : list of (labels, size)
        Each fold's unit label vectors: Tagger's, or without texts Label2Vec's.
    """

    folds: np.ndarray
    scores: Sparse
    vectors: list[np.ndarray]


def score_held_out(
    documents: list[Document],
    corpus: EncodedCorpus,
    groups: np.ndarray,
    asked: Ragged,
    options: AuditOptions,
) -> HeldOut:
    """Fit a model for each fold. `asked` has the labels whose scores to keep on each record."""
    distinct, places = np.unique(groups, return_inverse=True)
    fold_of_group = options.rng("folds").permutation(len(distinct)) % FOLDS
    folds = fold_of_group[places]
    has_text = corpus.tokens.lengths > 0
    is_example = has_text & (corpus.labels.lengths > 0)
    scores = sp.csr_array((len(corpus), len(corpus.taxonomy)), dtype=np.float32)
    vectors = []
    for fold in range(FOLDS):
        training = np.flatnonzero(is_example & (folds != fold))
        held_out = np.flatnonzero(has_text & (folds == fold))
        if len(training) and len(held_out):
            tagger = _tagger(documents, corpus, training, options)
            scores += _scores(tagger, documents, held_out, asked)
            vectors.append(centred(label_vectors(tagger)))
        else:
            label_sets = corpus.labels.take(np.flatnonzero(folds != fold))
            vectors.append(usage_vectors(label_sets, corpus.taxonomy, options))
    return HeldOut(folds, Sparse.from_scipy(scores), vectors)


def _tagger(
    documents: list[Document], corpus: EncodedCorpus, records: np.ndarray, options: AuditOptions
) -> Tagger:
    index = corpus.taxonomy.index
    training = (
        Document(documents[n].text, ids_of(index, corpus.labels[n]), title=documents[n].title)
        for n in records.tolist()
    )
    with collected_warnings():  # they would speak of a part of the catalogue, once for each fold
        return Tagger(
            training,
            taxonomy=corpus.taxonomy,
            language=options.language,
            workers=options.workers,
            seed=options.seed,
            progress=options.progress,
            encoder=options.encoder and options.encoder.model,
        )


def _scores(
    tagger: Tagger, documents: list[Document], records: np.ndarray, asked: Ragged
) -> sp.csr_array:
    """Return the scores of these records, in a matrix (documents, labels).

    An asked label that the Tagger does not nominate gets none. Scoring those too would take longer
    than this whole pass, and the label vectors tell nearly as much about them.
    """
    columns, values = [], []
    suggested = scored_labels(tagger, [documents[n] for n in records], None, SEARCH_DEPTH)
    for record, (labels, scores) in zip(records.tolist(), suggested, strict=True):
        keep = np.isin(labels, asked[record], kind="sort")
        keep[best_first(scores, SUGGESTIONS)] = True
        columns.append(labels[keep])
        values.append(scores[keep].clip(LEAST_SCORE, 1 - LEAST_SCORE))
    rows = np.repeat(records, list(map(len, columns)))
    places = rows, np.concatenate(columns)
    shape = len(documents), len(tagger.taxonomy)
    return sp.csr_array((np.concatenate(values), places), shape=shape, dtype=np.float32)
