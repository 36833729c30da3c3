"""Give every label a place on a map."""

import numpy as np

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels._utils.tsne import tsne

ANCHORS = 1500  # t-SNE takes a few seconds for so many
_NEAREST_ANCHORS = 6
_REACH = 0.04  # of the map's width. An anchor that lies further from the nearest one does not pull.
_SCATTER = 0.005  # keeps apart the labels that only one anchor pulls
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_BLOCK = 2048


class Layout:
    """t-SNE places the anchors, and any other label goes among the anchors nearest to it.

    So the cost does not grow with the vocabulary. The anchors lie between 0 and 1.
    """

    def __init__(self, vectors: np.ndarray, anchors: np.ndarray, seed: int = 1) -> None:
        self._vectors = vectors
        self._anchor_of_row = {row: at for at, row in enumerate(anchors.tolist())}
        self._directions = unit_rows(vectors[anchors])
        if len(anchors) < 4:
            points = _on_circle(np.arange(len(anchors)))
        else:
            with single_threaded_blas():
                points = tsne(self._directions, seed, workers=1, angle=0.8).astype(float)
        low, high = points.min(axis=0), points.max(axis=0)
        self._points = 0.5 + (points - (low + high) / 2) / ((high - low).max() or 1)

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Return a point (rows, 2) for each label."""
        places = np.zeros((len(rows), 2))
        for block in blocks(len(rows), _BLOCK):
            places[block] = self._among_anchors(rows[block])
        anchors = np.array([self._anchor_of_row.get(row, -1) for row in rows.tolist()], np.int64)
        return np.where(anchors[:, None] >= 0, self._points[anchors], places)

    def _among_anchors(self, rows: np.ndarray) -> np.ndarray:
        with single_threaded_blas():
            distances = 1 - unit_rows(self._vectors[rows]) @ self._directions.T
        count = min(_NEAREST_ANCHORS, len(self._points))
        nearest = np.argpartition(distances, range(count), axis=1)[:, :count]
        points = self._points[nearest]
        is_in_reach = np.linalg.norm(points - points[:, :1], axis=2) <= _REACH
        weights = is_in_reach / (np.take_along_axis(distances, nearest, axis=1) + 0.01) ** 2
        centres = (weights[:, :, None] * points).sum(axis=1) / weights.sum(axis=1, keepdims=True)
        return centres + _SCATTER * _on_circle(rows) * np.sqrt(0.2 + rows * np.e % 1)[:, None]


def _on_circle(numbers: np.ndarray) -> np.ndarray:
    angles = numbers * _GOLDEN_ANGLE
    return np.column_stack([np.cos(angles), np.sin(angles)])
