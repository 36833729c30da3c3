import math

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from gensim_labels import InputError
from gensim_labels.evaluation import (
    Scores,
    calibration,
    calibration_error,
    precision_coverage,
    rank_by_frequency,
)

IDS = [f"L{n}" for n in range(20)]


@pytest.fixture(scope="module")
def calibrated():
    """Probabilities, and labels drawn from them."""
    rng = np.random.default_rng(0)
    chances = rng.random((500, len(IDS)))
    truth = rng.random(chances.shape) < chances
    return chances, truth, [[IDS[n] for n in np.flatnonzero(row)] for row in truth]


def test_calibration_agrees_with_scikit_learn(calibrated):
    chances, truth, gold = calibrated
    table = calibration(Scores(chances, labels=IDS), gold)
    precision, mean_score = calibration_curve(truth.ravel(), chances.ravel(), n_bins=10)
    assert table["precision"].tolist() == pytest.approx(precision[1:])
    assert table["mean_score"].tolist() == pytest.approx(mean_score[1:])
    assert table["suggestions"].sum() == (chances >= 0.1).sum()
    assert calibration_error(table) < 0.02
    assert calibration_error(calibration(Scores(chances**2, labels=IDS), gold)) > 0.1


def test_calibration_at_the_edges():
    table = calibration([{"a": 1.0, "b": 0.3, "c": 0.0}], [["a"]])
    assert table[["low", "precision"]].to_numpy().tolist() == [[0.3, 0], [0.9, 1]]
    assert math.isnan(calibration_error(calibration([{"a": 0.01}], [["a"]])))
    with pytest.raises(InputError, match="not probabilities"):
        calibration([{"a": 3.0}], [["a"]])


@pytest.mark.parametrize("points", [7, 10**6])
def test_precision_coverage_counts_what_each_threshold_accepts(calibrated, points):
    chances, truth, gold = calibrated
    scores = chances.round(2)
    table = precision_coverage(Scores(scores, labels=IDS), gold, points=points)
    assert len(table) == min(points, len(np.unique(scores)))
    for row in table.itertuples():
        taken = scores >= row.threshold
        assert row.precision == pytest.approx(truth[taken].mean())
        assert row.recall == pytest.approx(taken[truth].mean())
        assert row.coverage == pytest.approx(taken.any(axis=1).mean())
        assert row.labels_per_document == pytest.approx(taken.sum(axis=1).mean())


def test_rank_by_frequency():
    train = [["common"]] * 5 + [["once"], ["single"]]
    ranking = {"new": 3.0, "common": 2.0, "once": 1.0, "single": 1.0}
    scores = Scores([ranking, ranking], train=train)
    gold = [["common", "once", "new"], ["lacking"]]
    assert rank_by_frequency(scores, gold, k=3).to_dict("list") == {
        "min_count": [0, 1, 4],
        "max_count": [0, 1, 7],
        "labels": [1, 2, 1],
        "uses": [2, 1, 1],
        "average_rank": [3, 3.5, 2],
        "median_rank": [3, 3.5, 2],
        "recall": [0.5, 0.5, 1],
    }
    assert rank_by_frequency(scores, gold, band="seen")["average_rank"].tolist() == [2.5, 1]
