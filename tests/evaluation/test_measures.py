import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference import measures as plain
from sklearn import metrics

from gensim_labels import DataWarning, Document, InputError, Label, Taxonomy, evaluate
from gensim_labels.evaluation import Scores

PARENTS = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"], "e": []}
TAXONOMY = Taxonomy(Label(id, f"name {id}", parents=above) for id, above in PARENTS.items())
TRAIN = [["a", "b"]] * 12 + [["c"]] * 3 + [["d", "a"]]
BANDS = {
    "all": {*"abcde", "lacking"},
    "seen": set("abcd"),
    "frequent": set("ab"),
    "rare": set("cd"),
    "new": {"e", "lacking"},
}


def random_problem(levels, documents=60, labels=14):
    rng = np.random.default_rng(levels)
    truth = rng.random((documents, labels)) < 0.25
    truth[:, 0], truth[:, 1] = ~truth[:, 2:].any(axis=1), False
    scores = np.floor((rng.random(truth.shape) + 0.4 * truth) * levels) / levels
    ids = [f"L{n}" for n in range(labels)]
    return truth, scores, ids, [[ids[n] for n in np.flatnonzero(row)] for row in truth]


@pytest.mark.parametrize("levels", [1, 3, 10**9], ids=["nearly all tied", "ties", "no ties"])
def test_agrees_with_scikit_learn(levels):
    truth, scores, ids, gold = random_problem(levels)
    found = evaluate(Scores(scores, labels=ids), gold, k=[3, 20], threshold=0.6).loc["all"]
    used = np.flatnonzero((truth | (scores >= 0.6)).any(axis=0))
    expected = {
        "rank_loss": metrics.label_ranking_loss(truth, scores),
        "average_precision": metrics.label_ranking_average_precision_score(truth, scores),
        "one_error": 1 - metrics.ndcg_score(truth, scores, k=1),
        "nDCG@3": metrics.ndcg_score(truth, scores, k=3),
        "nDCG@20": metrics.ndcg_score(truth, scores, k=20),
        "micro_F1": metrics.f1_score(truth, scores >= 0.6, average="micro"),
        "macro_F1": metrics.f1_score(truth, scores >= 0.6, average="macro", labels=used),
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("levels", [3, 10**9])
def test_default_threshold_has_the_best_micro_f1(levels):
    truth, scores, ids, gold = random_problem(levels)
    precision, recall, thresholds = metrics.precision_recall_curve(truth.ravel(), scores.ravel())
    f1 = 2 * precision * recall / (precision + recall)
    found = evaluate(Scores(scores, labels=ids), gold).loc["all"]
    assert found["micro_F1"] == pytest.approx(f1.max())
    assert found["threshold"] == thresholds[f1.argmax()]


score = st.sampled_from([0.0, 0.5, 1.0])
full_ranking = st.fixed_dictionaries(dict.fromkeys("abcde", score)) | st.just({})
short_ranking = st.dictionaries(st.sampled_from("abcde"), score)
gold_set = st.sets(st.sampled_from(sorted(BANDS["all"])), min_size=1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*count as misses")
@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("ranking", [full_ranking, short_ranking], ids=["full", "short"])
@given(data=st.data(), k=st.sampled_from([2, 3, 7]))
def test_each_band_agrees_with_the_plain_version(ranking, alone, data, k):
    cases = data.draw(st.lists(st.tuples(ranking, gold_set), min_size=1, max_size=4))
    rankings, golds = zip(*cases, strict=True)
    scores = Scores(rankings, taxonomy=TAXONOMY, train=TRAIN)
    table = evaluate(scores, golds, k=k, threshold=0.5, bands=list(BANDS), alone=alone)
    for name, band in BANDS.items():
        lists = [{x: s for x, s in r.items() if x in band or not alone} for r in rankings]
        expected = plain.band_row(
            lists,
            golds,
            band,
            k=k,
            threshold=0.5,
            counts=Counter(label for labels in TRAIN for label in labels),
            documents=len(TRAIN),
            ancestors=lambda label: TAXONOMY.ancestors(label) if label in TAXONOMY else (),
            whole_list=alone or name == "all",
        )
        if len({frozenset(one) for one in lists if one}) > 1:
            expected["rank_loss"] = math.nan
        assert table.loc[name, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_every_form_of_scores_gives_the_same_table():
    _, scores, ids, gold = random_problem(10**9)
    pairs = [sorted(zip(ids, row, strict=True), key=lambda pair: -pair[1]) for row in scores]
    expected = evaluate(Scores(scores, labels=ids), gold)
    sparse = Scores(sp.coo_array(scores), labels=ids)
    for form in pairs, iter(pairs), map(dict, pairs), pd.DataFrame(scores, columns=ids), sparse:
        pd.testing.assert_frame_equal(evaluate(form, (Document(labels=x) for x in gold)), expected)
    bare = evaluate([[label for label, _ in row] for row in pairs], gold)
    pd.testing.assert_frame_equal(bare.loc[:, :"R@10"], expected.loc[:, :"R@10"])


def test_topn_equals_lists_cut_beforehand():
    _, scores, ids, gold = random_problem(10**9)
    cut = np.where(scores >= np.sort(scores)[:, [-5]], scores, np.nan)
    found = evaluate(Scores(scores, labels=ids), gold, k=5, topn=5)
    pd.testing.assert_frame_equal(found, evaluate(Scores(cut, labels=ids), gold, k=5))
    assert math.isnan(found.loc["all", "rank_loss"])


def test_a_gold_label_that_the_model_lacks_is_a_miss():
    scores = Scores([{"a": 1.0, "b": 0.0}], taxonomy=TAXONOMY, train=TRAIN)
    with pytest.warns(DataWarning, match="count as misses: 'z'"):
        table = evaluate(scores, [["name a", "z"]])
    assert table.loc["all", ["R@10", "rank_loss", "average_precision"]].tolist() == [0.5] * 3
    assert table.loc["new", ["documents", "R@10"]].tolist() == [1, 0]
    assert table.index.tolist() == ["all", "frequent", "rare", "new"]


def test_unlabelled_documents_are_left_out_with_a_warning():
    with pytest.warns(DataWarning, match="1 test documents"):
        table = evaluate([["b"], ["a"]], [[], ["a"]])
    assert table.loc["all", ["documents", "P@1", "micro_F1"]].tolist() == [1, 1, 1]


def test_bands_of_ones_own():
    scores = Scores([["e", "d", "a"]], taxonomy=TAXONOMY)
    bands = {"below b": TAXONOMY.branch("b")}
    assert evaluate(scores, [["d"]], bands=bands).loc["below b", "R@1"] == 0
    assert evaluate(scores, [["d"]], bands=bands, alone=True).loc["below b", "R@1"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate([["a"]], [["a"], ["a"]]), "for 1 documents, not for 2"),
        (lambda: evaluate([["a"], ["a"]], [["a"]]), "for 2 documents, not for 1"),
        (lambda: evaluate([["a"]], [[]]), "no document with labels"),
        (lambda: evaluate(np.ones((1, 2)), [["a"]]), "label of each column"),
        (lambda: Scores(np.ones((1, 2)), labels=["a"]), "1 labels for scores of shape"),
        (lambda: Scores(np.ones((1, 2)), labels=["a", "a"]), "same label"),
        (lambda: Scores([["x", "y"]], labels=["a", "b"]), "only numbers"),
        (lambda: evaluate([[("a", "high")]], [["a"]]), "Ranking 0"),
        (lambda: evaluate("model.bin", [["a"]]), "not str"),
        (lambda: evaluate([["a"]], [["a"]], bands="new"), "training labels"),
        (lambda: evaluate([["a"]], [["a"]], bands="old"), "must be one of"),
        (lambda: evaluate([["a"]], [["a"]], bands={"mine": ["z"]}), "unknown labels: 'z'"),
        (lambda: evaluate([["a"]], [["a"]], k=0), "k must be"),
        (lambda: evaluate([["a"]], [["a"]], topn=3), "too short"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
