"""Inputs that are easy to misread, and the tables that users of other tools look for."""

import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from contract import TEST, trained
from sklearn import metrics

from gensim_labels import DataWarning, Document, InputError, Label, Taxonomy, evaluate
from gensim_labels.evaluation import Scores, calibration, per_label, precision_coverage

RNG = np.random.default_rng(0)
IDS = list("fedcba")
TRUTH = RNG.random((50, 6)) < 0.25
VALUES = (RNG.random(TRUTH.shape) + 0.4 * TRUTH) / 1.4
SCORES = Scores(VALUES, labels=IDS)
GOLD = [[IDS[n] for n in np.flatnonzero(row)] for row in TRUTH]


def test_documents_to_which_no_label_applies_count():
    assert [] in GOLD
    found = evaluate(SCORES, GOLD, threshold=0.5, unlabelled="negative").loc["all"]
    first_five = np.sort(VALUES)[:, [-5]] <= VALUES
    assert found["documents"] == 50
    assert found["micro_F1"] == pytest.approx(
        metrics.f1_score(TRUTH, VALUES >= 0.5, average="micro")
    )
    assert found["F1@5"] == pytest.approx(metrics.f1_score(TRUTH, first_five, average="samples"))
    assert found["P@5"] == pytest.approx(TRUTH[first_five].mean())
    with pytest.warns(DataWarning, match="unlabelled='negative'"):
        skipping = evaluate(SCORES, GOLD, threshold=0.5).loc["all"]
    assert skipping["micro_F1"] > found["micro_F1"]
    assert skipping["R@5"] == pytest.approx(found["R@5"])


def test_the_curves_count_them_too():
    rankings, gold = [{"a": 0.9}, {"a": 0.9}], [["a"], []]
    for table in calibration, precision_coverage:
        assert table(rankings, gold, unlabelled="negative")["precision"].tolist() == [0.5]


def test_f1_at_k_divides_by_the_length_of_a_short_list():
    found = evaluate([["a", "b"], []], [["a"], ["b"]]).loc["all"]
    assert found[["F1@5", "P@5"]].tolist() == pytest.approx([1 / 3, 1 / 10])


def test_per_label_agrees_with_scikit_learn():
    scores = Scores(VALUES, labels=IDS, train=TRUTH)
    table = per_label(scores, GOLD, threshold=0.5, unlabelled="negative")
    assert table["support"].is_monotonic_decreasing
    expected = metrics.precision_recall_fscore_support(TRUTH, VALUES >= 0.5)
    found = table.loc[IDS, ["precision", "recall", "F1", "support"]]
    assert pytest.approx(np.array(expected)) == found.to_numpy().T
    assert table["training_documents"].tolist() == table["support"].tolist()


def test_per_label_lists_missed_and_wrong_labels():
    table = per_label([{"a": 0.9, "b": 0.8, "c": 0.1}], [["a", "z"]], threshold=0.5)
    counts = table[["true_positives", "false_positives", "false_negatives"]]
    assert counts.T.to_dict("list") == {"a": [1, 0, 0], "z": [0, 0, 1], "b": [0, 1, 0]}
    assert math.isnan(table.loc["z", "precision"])


@pytest.mark.parametrize(
    "gold",
    [
        TRUTH,
        TRUTH.astype(int),
        TRUTH.astype(float),
        TRUTH.astype(int).tolist(),
        list(TRUTH),
        sp.csr_matrix(TRUTH),
        pd.DataFrame(TRUTH),
        pd.DataFrame(TRUTH.astype(int), columns=IDS)[sorted(IDS)],
    ],
    ids=lambda gold: type(gold).__name__,
)
def test_a_gold_matrix_equals_its_label_lists(gold):
    expected = evaluate(SCORES, GOLD, unlabelled="negative")
    pd.testing.assert_frame_equal(evaluate(SCORES, gold, unlabelled="negative"), expected)


def test_a_gold_matrix_needs_its_columns_named():
    with pytest.raises(InputError, match="nothing names its columns"):
        evaluate([["a"], ["b"]], np.eye(2, dtype=int))
    with pytest.raises(InputError, match="5 columns, and the scores 6"):
        evaluate(SCORES, TRUTH[:, 1:])


def test_numbered_labels_are_no_matrix():
    assert evaluate([[0], [1]], [[0], [1]]).loc["all", "P@1"] == 1
    assert evaluate([[2, 0], [1, 0]], [[0, 2], [0, 1]]).loc["all", "R@5"] == 1
    assert evaluate([[1, 0]], [[0, 1]]).loc["all", "R@5"] == 1


@pytest.mark.parametrize("mark", ["__label__{}", "<{}>"])
def test_the_marks_of_other_tools_are_ignored(mark):
    marked, plain = [[mark.format("a_b")]], [["a_b"]]
    taxonomy = Taxonomy([Label("1", "A b"), Label("<i>")])
    for rankings, gold in (marked, plain), (plain, marked), (marked, marked):
        assert evaluate(rankings, gold).loc["all", "P@1"] == 1
    scores = Scores([*marked, ["<i>"]], taxonomy=taxonomy)
    assert per_label(scores, [["1"], ["<i>"]])["F1"].to_dict() == {"1": 1, "<i>": 1}


def test_labels_that_never_meet_bring_a_warning():
    with pytest.warns(DataWarning, match=r"No gold label \('D1'\).*\('asthma'\)"):
        evaluate([["asthma"]], [["D1"]])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("threshold", [0.1, 0.7, 0.9])
def test_a_score_reaches_the_threshold_that_it_prints_as(dtype, threshold):
    values = np.array([[threshold, np.nextafter(dtype(threshold), dtype(0))]], dtype)
    forms = [Scores(values, labels=["a", "b"])]
    if dtype != np.float16:
        forms.append([dict(zip("ab", values[0].tolist(), strict=True))])
    for scores in forms:
        found = evaluate(scores, [["a"]], threshold=threshold).loc["all"]
        assert found[["micro_F1", "threshold"]].tolist() == [1, threshold]
        assert per_label(scores, [["a"]], threshold=threshold).index.tolist() == ["a"]


def test_a_model_that_may_answer_no_label_is_judged_on_unlabelled_documents_too():
    model, corpus = trained("Tagger"), [*TEST[:3], Document("asthma")]
    model.unlabelled = "negative"
    assert evaluate(model, corpus).loc["all", "documents"] == 4


def test_each_labels_results_count_all_that_reach_a_threshold():
    ranking = [(f"L{n}", 1 - n / 1000) for n in range(150)]
    table = per_label([ranking], [["L149"]], threshold=0.5)
    assert (len(table), table.loc["L149", "recall"]) == (150, 1)
