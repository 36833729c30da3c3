"""The training documents' keywords, by which a search finds the exact words of its query.

A few hundred dimensions cannot tell "barley" from "wheat" as well as the words themselves do.
"""

from itertools import chain

import numpy as np

from gensim_labels._utils.ragged import row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels.aitextml._space import Space

KEYWORDS_PER_DOCUMENT = 32  # keeping all of an abstract's words finds hardly more
MIN_DOCUMENTS = 3  # a rarer word, such as a surname, must not be listed beside a document's id
_BLOCK = 1 << 15  # documents held in memory at a time


def renewed(space: Space, texts: Sparse, rows: np.ndarray) -> Sparse:
    """Return each document's keywords (documents, words), with those at `rows` from `texts`.

    A document's keywords are its words with the highest TF-IDF weights.
    """
    document_count = len(space.dv)
    is_allowed = space.vocabulary.document_counts >= MIN_DOCUMENTS

    def keywords_of(block: np.ndarray) -> Sparse:
        weights = texts.take(block)
        return weights.where(is_allowed[weights.columns]).largest(KEYWORDS_PER_DOCUMENT)

    old = space.keywords.resized(rows=document_count)
    old_parts = map(old.take, row_blocks(document_count, _BLOCK))
    new_parts = map(keywords_of, row_blocks(len(texts), _BLOCK))
    joined = Sparse.stacked(chain(old_parts, new_parts), texts.width)

    sources = np.arange(document_count)
    sources[rows] = document_count + np.arange(len(rows))
    in_order = (joined.take(sources[block]) for block in row_blocks(document_count, _BLOCK))
    return Sparse.stacked(in_order, texts.width)


def overlaps(space: Space, query: Sparse) -> np.ndarray:
    """Return each document's dot product (documents,) with the one row of `query`."""
    keywords = space.keywords
    query_weights = np.zeros(max(query.width, keywords.width), np.float32)
    query_weights[query.columns] = query.weights
    result = np.zeros(len(space.dv), np.float32)
    for rows in row_blocks(len(keywords), _BLOCK):
        part = keywords.take(rows)
        products = part.weights * query_weights[part.columns]
        result[rows] = np.bincount(part.row_indices(), products, minlength=len(rows))
    return result
