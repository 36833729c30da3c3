"""Which labels changed their company between two models?

Two models' axes have nothing to do with each other, so only cosines within a model are compared.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import label_vectors, snapshot_with_vectors
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._findings import (
    findings,
    ids_of,
    joined,
    label_columns,
    names_of,
    warn_unjudged,
)
from gensim_labels.audit._settings import Settings, centred
from gensim_labels.audit._spaces import DenseSpace, ranks_in_rows, row_sums, scaled_rows
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import LabelIndex, compare, row_mapping

MIN_USES = 3  # in each model
LANDMARK_USES = 20  # a neighbour should have as many, or its own noise would pass for drift
MIN_LANDMARKS = 200
NEIGHBOURS = 15
PEERS = 200  # the labels, used about as often, that show what noise looks like
NOISE_LIMIT = 3.0  # robust standard deviations
LEAST_NOISE = 0.02
MAX_BANDS = 30
BLOCK = 1024


@dataclass
class _Comparison:
    """For a block of labels: their change, and the neighbours that came and went the most."""

    changes: np.ndarray
    gained: list[np.ndarray]
    lost: list[np.ndarray]


def drift(
    old_model: Any, new_model: Any, *, workers: int | None = None, progress: bool | None = None
) -> pd.DataFrame:
    """Rank the labels by how far their neighbourhood changed, beyond what noise explains.

    Parameters
    ----------
    old_model, new_model : Label2Vec, AiTextML or Tagger
        Such as those of two years or two releases. Their sizes, seeds and taxonomies may differ.
    workers, progress
        As for the models.

    Returns
    -------
    DataFrame with the columns label, label_name, old_count, new_count, score and reason
        A row for each label that both models have seen 3 times. The score is the mean change of
        its cosines to its old and new neighbours, less the usual change of labels used as often;
        it is near 0 for a change within their noise. `attrs["unjudged"]` has the other labels.
    """
    settings = Settings.of(None, None, workers, 1, progress)
    old_model, new_model = map(snapshot_with_vectors, (old_model, new_model))
    old, index = old_model.taxonomy, new_model.taxonomy.index
    new_rows = row_mapping(old, new_model.taxonomy, compare(old, new_model.taxonomy))
    sources = _sources(old.index, index, new_rows)
    is_shared = sources >= 0
    if not is_shared.any():
        raise InputError("The models have no label in common, by id")
    old_counts = label_count_array(old_model)[sources] * is_shared
    new_counts = label_count_array(new_model)
    uses = np.minimum(old_counts, new_counts)
    is_judged = uses >= MIN_USES
    if is_judged.sum() < 3:  # too few to be each other's neighbours
        is_judged[:] = False
    rows = np.flatnonzero(is_judged)

    with single_threaded_blas():
        vectors = [label_vectors(old_model)[sources[rows]], label_vectors(new_model)[rows]]
        vectors = list(map(centred, vectors))
        # A small corpus lowers the bar, so that there are enough landmarks.
        landmark_uses = np.sort(uses[rows])[-MIN_LANDMARKS:].min(initial=LANDMARK_USES)
        is_landmark = uses[rows] >= landmark_uses
        landmarks = [DenseSpace(scaled_rows(one, is_landmark)) for one in vectors]
        found = settings.in_blocks(
            partial(_compare, vectors, landmarks),
            np.arange(len(rows)),
            BLOCK,
            "comparing",
            "labels",
        )
    changes = found.changes
    usual, spread = _noise(changes, 1 / old_counts[rows] + 1 / new_counts[rows])
    excess = (changes - usual) / spread
    scores = (changes - usual).clip(0) * expit(2 * (excess - NOISE_LIMIT))

    reasons = [
        _reason(index, rows[gained], rows[lost], deviations)
        for gained, lost, deviations in zip(found.gained, found.lost, excess, strict=True)
    ]
    too_rare = np.flatnonzero(is_shared & ~is_judged)
    unjudged = {
        "only in the old model": ids_of(old.index, np.setdiff1d(np.arange(len(old)), sources)),
        "only in the new model": ids_of(index, np.flatnonzero(~is_shared)),
        "used too little in one of the models": ids_of(index, too_rare),
    }
    columns = label_columns("label", index, rows)
    columns |= {"old_count": old_counts[rows], "new_count": new_counts[rows]}
    return warn_unjudged(findings(columns, scores, reasons, unjudged), "the drift of some labels")


def _sources(old: LabelIndex, new: LabelIndex, new_rows: np.ndarray) -> np.ndarray:
    """Give each new row's old row: its own, or else that of a label merged into it, or -1."""
    sources = np.full(len(new), -1)
    sources[new_rows[new_rows >= 0]] = np.flatnonzero(new_rows >= 0)
    own = np.array([old.row.get(id, -1) for id in new.ids])
    return np.where(own >= 0, own, sources)


def _compare(
    vectors: list[np.ndarray], landmarks: list[DenseSpace], labels: np.ndarray
) -> _Comparison:
    """Measure, from either model, how far the cosines of `labels`' neighbours fall in the other."""
    topn = int(np.clip(len(vectors[0]) // 4, 2, NEIGHBOURS))
    mean_falls, fallen = [], []
    for here, there in ((0, 1), (1, 0)):
        near = landmarks[here].nearest(vectors[here][labels], topn + 1)
        near = near.where(near.columns != labels[near.row_indices()])
        near = near.where(ranks_in_rows(near.row_indices(), near.weights) < topn)
        falls = near.weights - landmarks[there].dots(vectors[there][labels], near)
        weighted = falls * near.weights  # the nearest neighbours count most
        mean_falls.append(row_sums(near, weighted) / (row_sums(near, near.weights) + 1e-9))
        moved = near.with_weights(weighted).where(falls > 0)
        fallen.append([_strongest(moved, row) for row in range(len(labels))])
    return _Comparison((mean_falls[0] + mean_falls[1]) / 2, gained=fallen[1], lost=fallen[0])


def _strongest(matrix: Sparse, row: int) -> np.ndarray:
    labels, weights = matrix.row(row)
    return labels[best_first(weights, 3)]


def _noise(changes: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each label the median and spread of the changes among labels of about its count.

    Most labels do not drift, and a rare label's vector moves with every seed and every sample.
    """
    if not len(changes):
        return changes, changes
    levels = np.log(variances)
    peers = PEERS if len(changes) >= PEERS else PEERS // 4
    band_count = int(np.clip(len(changes) // peers, 1, MAX_BANDS))
    bands = np.array_split(np.argsort(levels), band_count)
    middles = [np.median(levels[band]) for band in bands]
    low, usual = np.transpose([np.quantile(changes[band], [0.16, 0.5]) for band in bands])
    # Drift only raises a change, so the deviation is taken below the median: the 16th percentile
    # lies one away. Noise itself is skewed upwards, hence the factor.
    spread = 1.3 * (usual - low) + LEAST_NOISE
    return np.interp(levels, middles, usual), np.interp(levels, middles, spread)


def _reason(index: LabelIndex, gained: np.ndarray, lost: np.ndarray, excess: float) -> str:
    if excess < NOISE_LIMIT - 1:
        return "changed no more than other labels that are used as often"
    return joined(
        f"moved towards {names_of(index, gained)}" if len(gained) else "",
        f"moved away from {names_of(index, lost)}" if len(lost) else "",
        "this may be noise" if excess < NOISE_LIMIT else "",
    )
