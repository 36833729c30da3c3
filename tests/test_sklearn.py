import pickle

import numpy as np
import pandas as pd
import pytest
import samples
import scipy.sparse as sp
from sklearn.base import clone, is_classifier
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from gensim_labels import Document, InputError, Label, Taxonomy
from gensim_labels.sklearn import TaggerClassifier

DOCUMENTS = samples.documents(160)
TEXTS = [document.full_text for document in DOCUMENTS]
LISTS = [list(document.labels) for document in DOCUMENTS]
BINARIZER = MultiLabelBinarizer().fit(LISTS)
MATRIX, COLUMNS = BINARIZER.transform(LISTS), BINARIZER.classes_.tolist()
CLASSES = [labels[0] for labels in LISTS]


def small(**options):
    return TaggerClassifier(**{"vector_size": 16, "epochs": 3, "workers": 1, **options})


def test_every_form_of_y_trains_the_same_model():
    fitted = small(labels=COLUMNS).fit(TEXTS, LISTS)
    chances = fitted.predict_proba(TEXTS[:20])
    for labels, y in [
        (COLUMNS, MATRIX),
        (COLUMNS, sp.csr_matrix(MATRIX)),
        (None, pd.DataFrame(MATRIX, columns=COLUMNS)),
    ]:
        other = small(labels=labels).fit(pd.DataFrame({"text": TEXTS}), y)
        assert np.array_equal(other.predict_proba(TEXTS[:20]), chances)
        assert np.array_equal(other.predict(TEXTS[:20]), chances >= other.threshold_)
        assert other.classes_.tolist() == COLUMNS
    assert np.array_equal(BINARIZER.transform(fitted.predict(TEXTS)), other.predict(TEXTS))


def test_an_empty_list_means_what_a_row_of_zeros_does():
    texts = TEXTS[:30] + [f"tax return number {n}" for n in range(10)]
    lists = LISTS[:30] + [[]] * 10
    by_lists = small(labels=COLUMNS).fit(texts, lists)
    by_matrix = small(labels=COLUMNS).fit(texts, BINARIZER.transform(lists))
    assert np.array_equal(by_lists.predict_proba(texts), by_matrix.predict_proba(texts))
    assert by_lists.predict(["a tax return"]) == [[]]
    with pytest.raises(InputError, match="unlabelled="), pytest.warns(match="Left out"):
        small().fit(list(map(Document, texts, lists)))  # which may just not have been indexed


def test_the_language_is_found():
    texts = [
        "Kissa nukkuu päivisin ikkunalaudalla ja lähtee illalla pyydystämään hiiriä",
        "Koira haukkuu pihalla aina kun joku kulkee talon ohi myöhään illalla",
    ]
    assert small().fit(texts, ["cat", "dog"]).tagger_.language == "finnish"


def test_columns_follow_the_labels_given():
    fitted = small(taxonomy=samples.taxonomy(), labels=["Surgery", "D2", "Diseases"]).fit(DOCUMENTS)
    assert fitted.classes_.tolist() == ["T3", "D2", "D0"]
    scores = dict(fitted.tagger_.predict_one(TEXTS[0], topn=None))
    chances = fitted.predict_proba([TEXTS[0], ""])
    assert chances == pytest.approx(np.array([[scores[id] for id in fitted.classes_], [0, 0, 0]]))


def test_score_is_micro_f1():
    fitted = small(labels=COLUMNS, threshold=0.999).fit(TEXTS[:30], MATRIX[:30])
    weights = np.arange(len(TEXTS))
    expected = f1_score(MATRIX, fitted.predict(TEXTS), average="micro", sample_weight=weights)
    assert fitted.score(TEXTS, MATRIX, weights) == pytest.approx(expected)
    assert fitted.score(TEXTS, LISTS, weights) == pytest.approx(expected)


@pytest.mark.slow
def test_grid_search_over_a_pipeline_with_label_lists():
    first_column = FunctionTransformer(lambda table: table["abstract"])
    pipeline = make_pipeline(first_column, small(taxonomy=samples.taxonomy()))
    grid = {"taggerclassifier__threshold": [0.0, 0.5]}
    table = pd.DataFrame({"abstract": TEXTS, "year": 2000})
    search = GridSearchCV(pipeline, grid, cv=KFold(2), error_score="raise").fit(table, LISTS)
    assert search.best_params_ == {"taggerclassifier__threshold": 0.5}
    assert search.best_score_ > 0.8
    assert set(search.predict(table[:1])[0]) == set(LISTS[0])


@pytest.mark.slow
def test_standard_scorers_with_an_indicator_matrix():
    scoring = ["f1_micro", "f1_macro", "jaccard_samples", "average_precision", "roc_auc"]
    scores = cross_validate(small(), TEXTS, MATRIX, cv=2, scoring=scoring, error_score="raise")
    assert all(scores[f"test_{name}"].min() > 0.7 for name in scoring)
    chances = cross_val_predict(small(), TEXTS, MATRIX, cv=2, method="predict_proba")
    assert chances.shape == MATRIX.shape


@pytest.mark.slow
@pytest.mark.parametrize("spell", [str, lambda id: 5 * int(id[1])], ids=["text", "numbers"])
def test_one_label_for_each_sample(spell):
    y = [spell(labels[0]) for labels in LISTS]
    scoring = ["accuracy", "f1_macro"]
    scores = cross_validate(small(), TEXTS, y, cv=2, scoring=scoring, error_score="raise")
    assert scores["test_accuracy"].min() > 0.8
    assert small().fit(TEXTS, y).classes_.tolist() == sorted(set(y))


@pytest.mark.slow
def test_cross_validation_stratifies_classes_and_still_splits_lists():
    texts, classes = zip(*sorted(zip(TEXTS, CLASSES, strict=True), key=lambda x: x[1]), strict=True)
    assert is_classifier(small())
    assert cross_val_score(small(), list(texts), list(classes), cv=2).min() > 0.8
    assert cross_val_score(small(), TEXTS, LISTS, cv=KFold(2), error_score="raise").min() > 0.8


@pytest.mark.slow
def test_classes_that_scikit_learn_has_numbered():
    names = sorted(set(CLASSES))
    named = small(taxonomy=samples.taxonomy(), labels=names)
    voting = VotingClassifier([("flat", small()), ("named", named)], voting="soft")
    assert voting.fit(TEXTS, CLASSES).score(TEXTS, CLASSES) > 0.9
    assert voting.estimators_[1].tagger_.label_counts["D2"] == CLASSES.count("D2")
    unnamed = small(taxonomy=samples.taxonomy())
    with pytest.raises(InputError, match="labels=sorted"):
        cross_val_predict(unnamed, TEXTS, CLASSES, cv=2, method="predict_proba")
    chances = cross_val_predict(named, TEXTS, CLASSES, cv=2, method="predict_proba")
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (np.array(names)[chances.argmax(axis=1)] == CLASSES).mean() > 0.8


@pytest.mark.parametrize(
    "form",
    [list, lambda y: y.astype(int)[:, None], lambda y: pd.DataFrame({"target": y})],
    ids=["booleans", "one column", "table"],
)
def test_yes_or_no(form):
    truth = np.array(CLASSES) == "D2"
    fitted = small().fit(TEXTS[:100], form(truth[:100]))
    assert fitted.classes_.tolist() == [False, True]
    assert (fitted.predict(TEXTS[100:]) == truth[100:]).mean() > 0.9
    assert fitted.score(TEXTS[100:], form(truth[100:])) > 0.9
    assert fitted.predict_proba([""])[0, 1] == pytest.approx(truth[:100].mean())


@pytest.mark.parametrize("labels", [["D2", "T1"], ["D2"]])
def test_few_label_columns(labels):
    y = MATRIX[:, [COLUMNS.index(id) for id in labels]]
    fitted = small(labels=labels).fit(TEXTS, y)
    assert fitted.predict(TEXTS).shape == fitted.predict_proba(TEXTS).shape == y.shape
    assert fitted.score(TEXTS, y) > 0.85
    for name in "roc_auc", "average_precision":  # they take two labels for one label's classes
        with pytest.raises(ValueError):
            get_scorer(name)(fitted, TEXTS, y)


def test_clone_and_pickle():
    fitted = small(taxonomy=samples.taxonomy(), options={"seed": 3}).fit(TEXTS, LISTS)
    assert (is_classifier(fitted), fitted.tagger_.seed) == (True, 3)
    assert pickle.loads(pickle.dumps(fitted)).predict(TEXTS) == fitted.predict(TEXTS)
    fresh = clone(fitted)
    assert fresh.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        fresh.predict(TEXTS)


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, TEXTS, LISTS[1:], "160 samples"),
        ({}, sp.eye(160), LISTS, "not features"),
        ({}, TEXTS, "D1", "labels of each sample"),
        ({"taxonomy": samples.taxonomy()}, TEXTS, MATRIX, "labels="),
        ({"labels": COLUMNS[1:]}, TEXTS, MATRIX, "columns for"),
        ({"labels": ["D1", "D1"]}, TEXTS, LISTS, "same label"),
        ({}, TEXTS, 2 * MATRIX - 1, "y > 0"),
        ({}, TEXTS, pd.DataFrame(MATRIX).astype("Int8").shift(), "a missing value"),
        ({}, TEXTS[:2], [[3, 5], [3]], "as strings"),
        ({}, TEXTS[:2], [[3, 5], [3, 7]], "as strings"),
        ({}, TEXTS[:2], [0.5, 1.5], "fractions"),
        ({"labels": COLUMNS}, TEXTS, pd.DataFrame(MATRIX).add_prefix("x"), "differ in"),
        ({"threshold": 2}, TEXTS, LISTS, "threshold"),
    ],
)
def test_bad_input_is_refused(options, X, y, message):
    with pytest.raises(InputError, match=message):
        small(**options).fit(X, y)


@pytest.mark.slow
def test_a_header_names_the_columns_in_fit_and_score():
    table = pd.DataFrame(MATRIX, columns=COLUMNS)
    backwards = table[COLUMNS[::-1]]
    expected = small().fit(TEXTS, table)
    fitted = small(labels=COLUMNS).fit(TEXTS, backwards)
    assert fitted.classes_.tolist() == COLUMNS[::-1]
    assert np.array_equal(fitted.predict(TEXTS)[:, ::-1], expected.predict(TEXTS))
    assert fitted.score(TEXTS, table) == fitted.score(TEXTS, backwards) > 0.9
    with pytest.raises(InputError, match="differ in 'D1', 'other'"):
        fitted.score(TEXTS, table.rename(columns={"D1": "other"}))


def test_numbered_classes_train_under_their_own_names():
    taxonomy = Taxonomy(
        Label(str(n), name) for n, name in enumerate(["zero", "one", "two", "three"])
    )
    X, y = ["a", "b", "c", "d", "e", "f"], np.array(["1", "2", "2", "3", "3", "3"])
    named = small(taxonomy=taxonomy, labels=["1", "2", "3"])
    counts = {"0": 0, "1": 1, "2": 2, "3": 3}
    voting = VotingClassifier([("named", named)]).fit(X, y)
    assert voting.estimators_[0].tagger_.label_counts == counts
    assert named.fit(X, y.astype(int)).tagger_.label_counts == counts
    assert small(taxonomy=taxonomy).fit(X, y.astype(int)).tagger_.label_counts == counts
    for labels in None, ["3", "2", "1"], ["1", "2", "3", "4"]:
        unclear = small(taxonomy=None if labels else taxonomy, labels=labels)
        with pytest.raises(InputError, match=r"labels=sorted\(set\(y\)\)"):
            VotingClassifier([("unclear", unclear)]).fit(X, y)
    with pytest.raises(InputError, match="unclear"):
        named.fit(X[:3], [1, 2, 2])


@pytest.mark.slow
def test_cross_val_predict_gives_lists_of_labels():
    found = cross_val_predict(small(), TEXTS, LISTS, cv=KFold(2))
    assert f1_score(MATRIX, BINARIZER.transform(found), average="micro") > 0.8
    assert cross_val_predict(small(), DOCUMENTS, cv=2).shape == (len(TEXTS),)
