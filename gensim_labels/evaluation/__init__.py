"""Measure rankings of labels, ours or another tool's, and label vectors."""

from gensim_labels.evaluation._curves import (
    calibration,
    calibration_error,
    precision_coverage,
    rank_by_frequency,
)
from gensim_labels.evaluation._sources import Scores
from gensim_labels.evaluation._table import evaluate

__all__ = [
    "Scores",
    "calibration",
    "calibration_error",
    "evaluate",
    "precision_coverage",
    "rank_by_frequency",
]
