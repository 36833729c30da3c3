"""Find the labels whose nearest neighbours changed between two models.

The axes of two models are unrelated, so their vectors cannot be compared, but their neighbours can.
"""

from typing import Any

import numpy as np
import pandas as pd

from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import label_vectors, snapshot_with_vectors
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._findings import (
    findings,
    ids_of,
    joined,
    label_columns,
    names_of,
    warn_unjudged,
)
from gensim_labels.audit._options import AuditOptions
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import LabelIndex, Taxonomy, compare, row_mapping

NEIGHBOURS = 20
LABELS_PER_NEIGHBOUR = 10  # with few labels a list is shorter, or it would hold most of them
MIN_LABELS = 3  # fewer have no choice of neighbours
NAMED_NEIGHBOURS = 3
BLOCK = 128


def drift(
    old_model: Any,
    new_model: Any,
    *,
    min_count: int = 10,
    workers: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Rank the labels by how many of their 20 nearest neighbours changed between two models.

    Some neighbours change with every seed and every sample of documents. To see how many, compare
    two models that differ only in those.

    Parameters
    ----------
    old_model, new_model : Label2Vec, AiTextML or Tagger
        Such as those of two years or two releases. Their sizes, seeds and taxonomies may differ.
    min_count : int
        Only labels with so many training documents in each model are judged, and are neighbours.
        The vectors of rarer ones move by chance, and would fill the top of the list.
    workers : int, optional
        The number of threads. It does not change the result.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Returns
    -------
    DataFrame
        The columns label, label_name, old_count, new_count, score and reason. The score is the
        share of the neighbours that changed. Of equal scores, the more used label comes first.
        `attrs["unjudged"]` has the labels that were left out, by reason.

    Examples
    --------
    >>> cups, glasses = [["tea", "cup"], ["coffee", "cup"]], [["beer", "glass"], ["wine", "glass"]]
    >>> old = Label2Vec((cups + glasses) * 20, solver="counts")
    >>> new = Label2Vec([["tea", "glass"], cups[1], *glasses] * 20, solver="counts")
    >>> drift(old, new).set_index("label").score["tea"].item()
    1.0
    """
    options = AuditOptions.checked(workers=workers, progress=progress)
    min_count = checks.integer("min_count", min_count, low=0)
    old_model, new_model = map(snapshot_with_vectors, (old_model, new_model))
    old_index, index = old_model.taxonomy.index, new_model.taxonomy.index
    old_rows = _old_rows(old_model.taxonomy, new_model.taxonomy)
    is_shared = old_rows >= 0
    if not is_shared.any():
        raise InputError("The models have no label in common, by id")

    old_counts = label_count_array(old_model)[old_rows]
    new_counts = label_count_array(new_model)
    counts = np.minimum(old_counts, new_counts)
    is_judged = is_shared & (counts >= min_count)
    if is_judged.sum() < MIN_LABELS:
        is_judged[:] = False
    rows = np.flatnonzero(is_judged)
    rows = rows[best_first(counts[rows], None)]  # equal scores will keep this order

    before = _neighbours(label_vectors(old_model)[old_rows[rows]], options)
    after = _neighbours(label_vectors(new_model)[rows], options)
    scores, reasons = [], []
    for old_places, new_places in zip(before, after, strict=True):
        lost = rows[[place for place in old_places if place not in new_places]]
        gained = rows[[place for place in new_places if place not in old_places]]
        scores.append(len(lost) / len(old_places))
        reasons.append(_reason(index, gained, lost))

    only_old = np.setdiff1d(np.arange(len(old_index)), old_rows)
    too_rare = np.flatnonzero(is_shared & ~is_judged)
    unjudged = {
        "only in the old model": ids_of(old_index, only_old),
        "only in the new model": ids_of(index, np.flatnonzero(~is_shared)),
        "used too little in one of the models": ids_of(index, too_rare),
    }
    columns = label_columns("label", index, rows)
    columns |= {"old_count": old_counts[rows], "new_count": new_counts[rows]}
    table = findings(columns, np.array(scores), reasons, unjudged)
    return warn_unjudged(table, "the drift of some labels")


def _old_rows(old: Taxonomy, new: Taxonomy) -> np.ndarray:
    """Return each new label's old row: its own, or else that of a label merged into it, or -1."""
    new_rows = row_mapping(old, new, compare(old, new))
    survivors = np.flatnonzero(new_rows >= 0)
    inherited = np.full(len(new), -1)
    inherited[new_rows[survivors]] = survivors
    own = np.array([old.index.row.get(id, -1) for id in new.index.ids])
    return np.where(own >= 0, own, inherited)


def _neighbours(matrix: np.ndarray, options: AuditOptions) -> list[list[int]]:
    """Return the rows that are nearest to each row by cosine, the nearest first."""
    topn = int(np.clip(len(matrix) // LABELS_PER_NEIGHBOUR, 1, NEIGHBOURS))
    directions = unit_rows(matrix)

    def search(rows: np.ndarray) -> list[list[int]]:
        cosines = directions[rows] @ directions.T
        cosines[np.arange(len(rows)), rows] = -np.inf  # a label is not its own neighbour
        return [best_first(row, topn).tolist() for row in cosines]

    with single_threaded_blas():
        return options.in_blocks(search, np.arange(len(matrix)), BLOCK, "comparing", "labels")


def _reason(index: LabelIndex, gained: np.ndarray, lost: np.ndarray) -> str:
    towards = names_of(index, gained[:NAMED_NEIGHBOURS])
    away = names_of(index, lost[:NAMED_NEIGHBOURS])
    reason = joined(
        f"moved towards {towards}" if towards else "",
        f"moved away from {away}" if away else "",
    )
    return reason or "kept its neighbours"
