"""Corrections and added labels hold, whatever the model learns afterwards."""

import copy
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import samples
from contract import TEST, build, ids, trained
from fixtures import catalogue

from gensim_labels import DataWarning, Document, Label, Tagger

WITH_THERAPY = [x for x in samples.documents(60, seed=7) if len(x.labels) == 2][:30]
# Each takes away a therapy that hundreds of other documents stand for.
CORRECTIONS = [replace(x, labels=x.labels[:1]) for x in WITH_THERAPY]


def holding(model, texts=CORRECTIONS):
    rankings = zip(model.predict(texts, threshold=0.1), CORRECTIONS, strict=True)
    return sum(ids(ranking) == list(x.labels) for ranking, x in rankings)


def times_fitted(model):
    return model._state.ranker.documents


@pytest.fixture(scope="module")
def corrected():
    model = trained("Tagger")
    assert holding(model) < 3
    model.train(CORRECTIONS)
    return model


def test_corrections_outlive_the_kept_documents():
    model = build("Tagger", samples.documents(60), max_documents=10)
    model.train(CORRECTIONS)
    for seed in 1, 2, 3:
        model.train(samples.documents(150, seed))
    assert holding(model) == holding(pickle.loads(pickle.dumps(model))) == len(CORRECTIONS)


def test_corrections_hold_in_and_after_a_fresh_fit():
    model = build("Tagger", samples.documents(30))
    model.train(CORRECTIONS)
    assert (times_fitted(model), holding(model)) == (60, len(CORRECTIONS))
    model.train(samples.documents(100, seed=1))
    assert (times_fitted(model), holding(model)) == (160, len(CORRECTIONS))


@pytest.mark.parametrize("edit", ["added", "dropped", "replaced"])
def test_a_correction_holds_for_near_copies(corrected, edit):
    rng = random.Random(0)

    def edited(document):
        words = document.text.split()
        place = rng.choice([n for n, word in enumerate(words) if word in samples.FILLER])
        words[place] = {"added": f"also {words[place]}", "dropped": "", "replaced": "also"}[edit]
        return replace(document, text=" ".join(words))

    assert holding(corrected, [edited(x) for x in CORRECTIONS]) == len(CORRECTIONS)


def test_a_correction_leaves_other_texts_alone(corrected):
    others = [x for x in TEST if len(x.labels) == 2]
    assert all(set(ids(corrected.predict_one(x, topn=2))) == set(x.labels) for x in others)


def test_a_near_copy_that_names_another_subject_gets_it():
    model = trained("Tagger")
    form = "the results of a study in a group of ten after a week of {}"
    model.train([Document(form.format("asthma"), "D2")])
    assert ids(model.predict_one(form.format("pneumonia")))[0] == "D3"


def test_the_last_correction_holds(corrected):
    model = copy.deepcopy(corrected)
    model.train([replace(CORRECTIONS[0], labels=["T0"]), replace(CORRECTIONS[0], labels=["D0"])])
    assert ids(model.predict_one(CORRECTIONS[0], threshold=0.1)) == ["D0"]


def test_a_correction_follows_its_label_into_a_merger(corrected):
    model, label = copy.deepcopy(corrected), CORRECTIONS[0].labels[0]
    model.update_taxonomy(model.taxonomy.edit(merge={label: "T0"}))
    assert ids(model.predict_one(CORRECTIONS[0], threshold=0.1)) == ["T0"]


def test_a_correction_does_not_rule_out_a_later_label():
    model, text = trained("Tagger"), "gout, more gout and asthma"
    model.train([Document(text, "D2")])
    model.add_labels([Label("N1", "Gout", parents="D0")])
    uncorrected = model.predict_one("gout and asthma, more gout", labels=["N1"])[0][1]
    assert model.predict_one(text, labels=["N1"])[0][1] == pytest.approx(uncorrected, rel=0.5)


@pytest.mark.parametrize("seed", [0, 7], ids=["a training text", "a new text"])
def test_a_mistyped_label_settles_nothing(seed):
    model = trained("Tagger")
    document = next(x for x in samples.documents(60, seed) if x.labels == ("D2", "T2"))
    with pytest.warns(DataWarning) as caught:
        model.train([replace(document, labels=["Astma", "T2"])])
    assert any("do not correct their texts" in str(x.message) for x in caught)
    assert dict(model.predict_one(document))["D2"] > 0.8


@pytest.mark.slow
def test_an_older_document_is_no_negative_for_a_later_label():
    taxonomy, test = catalogue.taxonomy(), catalogue.documents(150, seed=1)
    new = {"S0.2", "S1.0", "S2.0", "S3.2", "S0.3", "S4.0"}
    first, later = catalogue.documents(250, seed=0), catalogue.documents(150, seed=2)

    def without_new(documents):
        stripped = (replace(x, labels=set(x.labels) - new) for x in documents)
        return [x for x in stripped if x.labels]

    def recall(model):
        rankings = zip(model.predict(test, topn=5), test, strict=True)
        return np.mean(
            [id in ids(ranking) for ranking, x in rankings for id in new & set(x.labels)]
        )

    options = {"language": "german", "vector_size": 32, "workers": 1}
    model = Tagger(without_new(first), taxonomy=taxonomy.edit(remove=new), **options)
    model.update_taxonomy(taxonomy)
    as_added, fitted = recall(model), times_fitted(model)
    one_each = [next(x for x in later if id in x.labels) for id in sorted(new)]
    model.train(one_each + [x for x in later if not new & set(x.labels)])
    assert times_fitted(model) > fitted
    assert recall(model) >= as_added > 0.3
