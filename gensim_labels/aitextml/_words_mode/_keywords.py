"""The training documents' keywords, by which a search finds the exact words of its query.

A few hundred dimensions cannot tell "barley" from "wheat" as well as the words themselves do.
"""

import numpy as np

from gensim_labels._utils.ragged import row_blocks
from gensim_labels._utils.sparse import Sparse

KEYWORDS_PER_DOCUMENT = 32  # keeping all of an abstract's words finds hardly more
_BLOCK = 1 << 15  # documents held in memory at a time


def renewed(keywords: Sparse, texts: Sparse, rows: np.ndarray, document_count: int) -> Sparse:
    """Return each document's keywords (documents, words), with those at `rows` from `texts`.

    A document's keywords are its words with the highest TF-IDF weights.
    """
    old = keywords.resized(rows=document_count)
    old_blocks = [(old, block) for block in row_blocks(len(old), _BLOCK)]
    new_blocks = [(texts, block) for block in row_blocks(len(texts), _BLOCK)]
    parts = (x.take(block).largest(KEYWORDS_PER_DOCUMENT) for x, block in old_blocks + new_blocks)
    joined = Sparse.stacked(parts, texts.width)

    sources = np.arange(document_count)
    sources[rows] = document_count + np.arange(len(rows))
    in_order = (joined.take(sources[block]) for block in row_blocks(document_count, _BLOCK))
    return Sparse.stacked(in_order, texts.width)


def overlaps(keywords: Sparse, query: Sparse, document_count: int) -> np.ndarray:
    """Return each document's dot product (documents,) with the one row of `query`."""
    query_weights = np.zeros(max(query.width, keywords.width), np.float32)
    query_weights[query.columns] = query.weights
    result = np.zeros(document_count, np.float32)
    for rows in row_blocks(len(keywords), _BLOCK):
        part = keywords.take(rows)
        products = part.weights * query_weights[part.columns]
        result[rows] = np.bincount(part.row_indices(), products, minlength=len(rows))
    return result
