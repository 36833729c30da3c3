"""Training on a caller's own weighted pairs."""

import pickle

import numpy as np
import pandas as pd
import pytest
import samples
from label_sets import topical_world

from gensim_labels import DataWarning, InputError, Label2Vec, LabelPairs
from gensim_labels._utils import ragged
from gensim_labels.label2vec import _weighted_pairs

TAXONOMY, SETS = topical_world(documents=200)
PAIRS = list(LabelPairs(SETS, TAXONOMY, hierarchy_weight=0.2))


@pytest.fixture(params=["sgd", "counts"])
def make(request):
    def make(*corpus, **options):
        usual = {"taxonomy": TAXONOMY, "solver": request.param, "workers": 1, "vector_size": 32}
        return Label2Vec(*corpus, **{**usual, **options})

    return make


def test_a_corpuss_pairs_train_as_well_as_the_corpus(make):
    by_sets = make(SETS, hierarchy_weight=0.2)
    by_pairs = make(pairs=sorted(PAIRS), hierarchy_weight=0.2)
    assert by_pairs.loss(pairs=PAIRS) == pytest.approx(by_pairs.loss(SETS), rel=1e-5)
    assert by_pairs.loss(SETS) < 1.05 * by_sets.loss(SETS)


def test_every_form_of_the_same_pairs_gives_the_same_model(make, monkeypatch):
    expected = make(pairs=PAIRS).wv.vectors
    monkeypatch.setattr(ragged, "SPILL_BYTES", 256)
    monkeypatch.setattr(_weighted_pairs, "BATCH", 100)
    label_pairs = LabelPairs(iter(SETS), TAXONOMY, hierarchy_weight=0.2)
    in_steps, stream = make(), iter(PAIRS)
    in_steps.build_vocab(pairs=stream)
    in_steps.train(pairs=stream)
    others = make(label_pairs, taxonomy=None), make(pairs=pd.DataFrame(PAIRS)), in_steps
    for model in others:
        assert np.array_equal(model.wv.vectors, expected)
        assert model.taxonomy == TAXONOMY


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_probabilities_follow_the_weights_on_any_scale(make, scale):
    shares = {"x": 0.6, "y": 0.3, "z": 0.1}
    pairs = [("a", target, scale * share) for target, share in shares.items()] * 300
    model = make(pairs=[*pairs, ("b", "a", scale)], taxonomy=None, epochs=20, smoothing=0)
    assert dict(model.predict_output_word(["a"], topn=3)) == pytest.approx(shares, abs=0.08)
    assert model.label_counts == {"a": 900, "b": 1, "x": 0, "y": 0, "z": 0}


def test_the_counts_solver_keeps_pairs_through_saving_and_new_labels():
    options = {"solver": "counts", "workers": 1, "vector_size": 8}
    model = Label2Vec(pairs=[("m", "x", 5), ("x", "m", 5)], **options)
    model = pickle.loads(pickle.dumps(model))
    model.train([["a", "y"]] * 5)
    model.train(pairs=[("b", "z", 5), ("m", "x", 1)])
    for label, target in ("mx", "ay", "bz"):
        assert model.complete(label)["id"][0] == target
    assert model.label_counts["m"] == 2


def test_a_checkpoint_knows_its_pairs(make, tmp_path):
    first = make(pairs=PAIRS, checkpoint=tmp_path / "run")
    again = make(pairs=PAIRS, checkpoint=tmp_path / "run")
    assert np.array_equal(first.wv.vectors, again.wv.vectors)
    with pytest.raises(InputError, match="not a checkpoint of this run"):
        make(pairs=PAIRS[1:], checkpoint=tmp_path / "run")


def test_pairs_that_are_left_out_are_reported(make):
    pairs = [("Asthma", "T2", 1), ("Gout", "T2", 1), ("D3", "Gout", 1), ("D2", "Asthma", 1)]
    with pytest.warns(DataWarning) as caught:
        model = make(pairs=pairs, taxonomy=samples.taxonomy())
    assert "1 pairs of a label with itself" in str(caught[1].message)
    assert model.corpus_report.unknown_labels == {"Gout": 2}
    with pytest.raises(InputError, match="Pair 1 has an unknown label"):
        make(pairs=pairs, taxonomy=samples.taxonomy(), unknown_labels="error")


@pytest.mark.parametrize(
    "bad",
    [("a", "b"), "abc", ("a", "b", -1), ("a", "b", np.nan), ("a", "b", "1"), ("a", None, 1), 7],
    ids=repr,
)
def test_a_bad_pair_is_refused_by_its_position(bad):
    with pytest.raises(InputError, match=r"Pair 1 must be \(label, target, weight\)"):
        Label2Vec(pairs=[("a", "b", 1), bad])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": []}, "no pairs"),
        ({"pairs": [("a", "b", 0)]}, "weight above 0"),
        ({"pairs": "pairs.csv"}, "iterable of"),
        ({"pairs": PAIRS, "corpus": SETS}, "not both"),
    ],
)
def test_useless_pairs_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Label2Vec(**options)
