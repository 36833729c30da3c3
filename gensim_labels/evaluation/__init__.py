"""Measure rankings of labels, ours or another tool's, and label vectors."""

from gensim_labels.evaluation._comparison import compare
from gensim_labels.evaluation._curves import (
    calibration,
    calibration_error,
    precision_coverage,
    rank_by_frequency,
)
from gensim_labels.evaluation._predictions import read_predictions
from gensim_labels.evaluation._scores import Scores
from gensim_labels.evaluation._table import evaluate, per_label
from gensim_labels.evaluation._vectors import evaluate_vectors

__all__ = [
    "Scores",
    "calibration",
    "calibration_error",
    "compare",
    "evaluate",
    "evaluate_vectors",
    "per_label",
    "precision_coverage",
    "rank_by_frequency",
    "read_predictions",
]
