"""Rank the training documents for a label or a vector."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.queries import label_rows
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels.aitextml._space import Space
from gensim_labels.errors import examples
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd


def for_label(space: Space, taxonomy: Taxonomy, label: Any, topn: int) -> "pd.DataFrame":
    (row,) = label_rows(taxonomy, [label])
    scores = space.dv @ (space.bilinear @ space.lv[row])
    return _table(space, scores, space.documents.counted, topn)


def near(space: Space, vector: np.ndarray, topn: int, own_row: int | None = None) -> "pd.DataFrame":
    """Rank by cosine, without the document at `own_row`. Nothing is near a zero vector."""
    lengths = np.sqrt(np.einsum("ij,ij->i", space.dv, space.dv))
    cosines = space.dv @ unit_rows(vector) / np.where(lengths > 0, lengths, 1)
    allowed = space.documents.counted & vector.any()
    if own_row is not None:
        allowed[own_row] = False
    return _table(space, cosines, allowed, topn)


def document_row(vectors: KeyedVectors, document: Any) -> int:
    key = checks.identifier("document", document)
    if key not in vectors.key_to_index:
        raise KeyError(
            f"No training document has the id {key!r:.60}; the ids are "
            f"{examples(vectors.index_to_key)}. To search by a text, pass text=."
        )
    return vectors.key_to_index[key]


def _table(space: Space, scores: np.ndarray, allowed: np.ndarray, topn: int) -> "pd.DataFrame":
    import pandas as pd

    rows = np.flatnonzero(allowed)
    best = rows[best_first(scores[rows], topn)]
    ids = [space.documents.keys[row] for row in best]
    return pd.DataFrame({"id": ids, "score": scores[best].astype(float)})
