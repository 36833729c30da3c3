import numpy as np
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels import DataWarning, InputError, Label, Taxonomy, evaluate, tokenize

WHEEZE = Label("N", "Wheezing", "An allergy of the airway that needs an inhaler.")
TEXTS = [document.full_text for document in samples.documents(70, seed=2)]


def test_a_score_is_the_raw_bilinear_form(model):
    scores = dict(model.predict_one(TEXTS[0], topn=None))
    expected = model.infer_vector(TEXTS[0]) @ model.bilinear @ model.lv.vectors.T
    np.testing.assert_allclose([scores[id] for id in model.lv.index_to_key], expected, atol=1e-6)


def test_vectors_and_scores_do_not_depend_on_the_batch(model):
    vectors = [model.infer_vector(tokenize(text)) for text in TEXTS]
    rankings = [model.predict_one(text) for text in TEXTS]

    @given(st.permutations(range(len(TEXTS))), st.integers(1, 70), st.integers(1, 3))
    def check(order, count, workers):
        model.workers, chosen = workers, order[:count]
        batch = [TEXTS[n] for n in chosen]
        np.testing.assert_array_equal(model.infer_vectors(batch), [vectors[n] for n in chosen])
        assert model.predict(iter(batch)) == [rankings[n] for n in chosen]

    check()


def test_text_without_a_known_word(model):
    texts = ["", "zzz qqq", "12 345", ["UNK"], "zzz asthma"]
    assert [bool(top) for top in model.predict(texts)] == [False] * 4 + [True]
    assert model.infer_vectors(texts).any(axis=1).tolist() == [False] * 4 + [True]
    assert model.infer_vectors([]).shape == (0, 16)


def test_ready_tokens_match_in_any_case(model):
    assert model.predict_one(["Asthma", "INHALER", "12"]) == model.predict_one("asthma inhaler 7")


def test_the_options_of_inference_count(model):
    options = [{}, {"epochs": 2}, {"alpha": 0.1}, {"min_alpha": 0.0}]
    vectors = {model.infer_vector(TEXTS[0], **one).tobytes() for one in options}
    assert len(vectors) == len(options)
    with pytest.raises(InputError, match="epochs"):
        model.infer_vector(TEXTS[0], epochs=0)


def test_a_label_without_examples_equals_an_added_one(make, model):
    known = make(samples.documents(), epochs=20, taxonomy=samples.taxonomy().edit(add=[WHEEZE]))
    model.add_labels([WHEEZE])
    np.testing.assert_array_equal(model.lv["N"], known.lv["N"])
    assert model.similar("N").id[0] == "D2"


def test_labels_that_training_never_saw_are_told_apart(make):
    hidden = {"D2", "D5", "D6"}
    train = [
        type(d)(d.text, [label for label in d.labels if label not in hidden], title=d.title)
        for d in samples.documents(400)
    ]
    test = [d for d in samples.documents(100, seed=1) if d.labels[0] in hidden]
    table = evaluate(make(train, epochs=20), test, bands={"hidden": hidden}, alone=True)
    assert table.one_error["hidden"] < 0.2  # chance is 2/3


@pytest.mark.parametrize(
    ("method", "text"), [("names", WHEEZE.name), ("descriptions", WHEEZE.text)]
)
def test_the_averaging_baselines(model, method, text):
    model.add_labels([WHEEZE])
    inferred = model.lv.vectors.copy()
    model.embed_new_labels(method)
    mean = model.wv[tokenize(text, vocabulary=model.wv)].mean(axis=0)
    np.testing.assert_allclose(model.lv["N"], mean / np.linalg.norm(mean), atol=1e-6)
    model.embed_new_labels("infer")
    np.testing.assert_array_equal(model.lv.vectors, inferred)


def test_a_label_without_a_known_word_takes_after_its_parents(model):
    labels = [Label("Z", "Zzz", parents=["D2", "D3"]), Label("A", "Qqq", parents="Z"), Label("R")]
    with pytest.warns(DataWarning, match="no word in the text of 3 labels"):
        model.add_labels(labels)
    np.testing.assert_allclose(model.lv["A"], model.lv["D2", "D3"].mean(axis=0), atol=2 / 16)
    assert 0 < np.abs(model.lv["R"]).max() <= 1 / 16


def test_a_new_release_merges_retires_and_rewords(model):
    old, counts = {id: model.lv[id].copy() for id in model.lv.index_to_key}, model.label_counts
    labels = [
        Label(x.id, x.name, "diet food" if x.id in ("T0", "T1") else x.description)
        for x in samples.taxonomy()
        if x.id not in ("D6", "T3")
    ]
    model.update_taxonomy(Taxonomy(labels, retired={"D6": "D5"}))
    merged = np.average([old["D5"], old["D6"]], axis=0, weights=[counts["D5"], counts["D6"]])
    np.testing.assert_allclose(model.lv["D5"], merged, atol=1e-6)
    assert model.label_counts["D5"] == counts["D5"] + counts["D6"]
    assert "T3" not in model.lv
    np.testing.assert_array_equal(model.lv["T1"], old["T1"])  # it has examples
    assert (model.lv["T0"] != old["T0"]).any()  # it has only its text


def test_an_untrained_model_says_so(make):
    m = make()
    m.add_labels([WHEEZE])
    for _ in range(2):
        for ask in (m.predict_one, m.infer_vector):
            with pytest.raises(InputError, match="not been trained"):
                ask("asthma")
        m.build_vocab(samples.documents(20))
