"""Rank the training documents for a label, a text or another document."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._base.queries import label_rows
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels.aitextml._mode import Mode
from gensim_labels.aitextml._space import Space
from gensim_labels.corpus import Document
from gensim_labels.errors import examples
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd


def for_label(
    mode: Mode, space: Space, taxonomy: Taxonomy, label: Any, topn: int
) -> "pd.DataFrame":
    """Rank by x′Wy, plus what the mode adds for the label's words."""
    (row,) = label_rows(taxonomy, [label])
    scores = space.dv @ (space.bilinear @ space.lv[row])
    scores += mode.keyword_scores_for_label(space, taxonomy.index, row)
    return _table(space, scores, space.documents.counted, topn)


def for_text(
    mode: Mode, space: Space, text: Document, vector: np.ndarray, topn: int
) -> "pd.DataFrame":
    """Rank by the cosine to the text's `vector`, plus what the mode adds for its words."""
    scores = _cosines(space, vector) + mode.keyword_scores_for_text(space, text)
    return _table(space, scores, space.documents.counted & vector.any(), topn)


def for_document(
    space: Space, vector: np.ndarray, own_row: int | None, topn: int
) -> "pd.DataFrame":
    """Rank by cosine alone, as `dv.most_similar` does, without the document at `own_row`."""
    allowed = space.documents.counted & vector.any()  # nothing is near a zero vector
    if own_row is not None:
        allowed[own_row] = False
    return _table(space, _cosines(space, vector), allowed, topn)


def document_row(row_of: dict[str, int], document: Any) -> int:
    """Return the row of the document with this id, or raise a KeyError with advice."""
    key = checks.identifier("document", document)
    if key not in row_of:
        raise KeyError(
            f"No training document has the id {key!r:.60}; the ids are "
            f"{examples(list(row_of))}. To search by a text, pass text=."
        )
    return row_of[key]


def _cosines(space: Space, vector: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", space.dv, space.dv))
    return space.dv @ unit_rows(vector) / np.where(lengths > 0, lengths, 1)


def _table(space: Space, scores: np.ndarray, allowed: np.ndarray, topn: int) -> "pd.DataFrame":
    import pandas as pd

    rows = np.flatnonzero(allowed)
    best = rows[best_first(scores[rows], topn)]
    ids = [space.documents.keys[row] for row in best]
    return pd.DataFrame({"id": ids, "score": scores[best].astype(float)})
