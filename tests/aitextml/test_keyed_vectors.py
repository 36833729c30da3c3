"""What gensim's users do with `wv`, `dv` and `lv`, in both modes."""

from functools import partial

import numpy as np
import pytest
import samples
from contract import Recorder
from gensim.models import KeyedVectors

from gensim_labels import AiTextML, DataWarning, Document, InputError, Label

CORPUS = samples.documents(60)
KEYS = {"wv": "asthma", "dv": "doc0-3", "lv": "D2"}


@pytest.fixture(params=["paper", "words"])
def make(request):
    small = {"taxonomy": samples.taxonomy(), "vector_size": 16, "epochs": 2, "workers": 1}
    return partial(AiTextML, mode=request.param, min_count=1, margin=0.5, **small)


def lock(vectors, key, factor=0):
    vectors.vectors_lockf[vectors.key_to_index[key]] = factor


@pytest.mark.parametrize("name", KEYS)
def test_a_locked_vector_stays_and_the_others_move(make, name, tmp_path):
    m = make(CORPUS)
    vectors = getattr(m, name)
    vectors[KEYS[name]] = np.ones(16)  # beyond the norm limit
    lock(vectors, KEYS[name])
    m.add_labels([Label("A", "Cough")])  # every label changes its row
    m.save(tmp_path / "model")
    m = AiTextML.load(tmp_path / "model")
    vectors = getattr(m, name)
    before = vectors.vectors.copy()
    m.train(CORPUS)
    moved = (vectors.vectors != before).any(axis=1)
    assert vectors[KEYS[name]].tolist() == [1] * 16
    assert moved.mean() > 0.7


@pytest.mark.parametrize("name", KEYS)
def test_one_factor_locks_every_vector(make, name):
    m = make(CORPUS)
    vectors = getattr(m, name)
    before, vectors.vectors_lockf = vectors.vectors.copy(), np.zeros(1)
    m.train(CORPUS)
    np.testing.assert_array_equal(vectors.vectors, before)


@pytest.mark.parametrize("name", ["wv", "lv"])
def test_a_factor_scales_the_steps(make, name):
    def distance(factor):
        m = make(CORPUS)
        vectors = getattr(m, name)
        before = vectors[KEYS[name]].copy()
        lock(vectors, KEYS[name], factor)
        m.train(CORPUS, epochs=1, start_alpha=1e-4)
        return np.linalg.norm(vectors[KEYS[name]] - before)

    assert distance(0.5) / distance(1) == pytest.approx(0.5, abs=0.15)


def test_intersected_words_stay(make, tmp_path):
    given = KeyedVectors(16)
    given.add_vectors(["asthma", "lung"], 3 * np.eye(2, 16))
    given.save_word2vec_format(tmp_path / "words")
    m = make()
    m.build_vocab(CORPUS)
    m.wv.intersect_word2vec_format(tmp_path / "words", lockf=0.0)
    m.train(CORPUS)
    np.testing.assert_array_equal(m.wv["asthma", "lung"], given.vectors)


def test_a_locked_label_without_examples_is_not_renewed(make):
    m = make(CORPUS)
    before = m.lv["T0"].copy()
    lock(m.lv, "T0")
    m.train(CORPUS)
    m.embed_new_labels("names")
    m.update_taxonomy(m.taxonomy.edit(rename={"T0": "Salt"}))
    np.testing.assert_array_equal(m.lv["T0"], before)


def test_a_lock_that_is_not_finite_is_refused(make):
    m = make(CORPUS)
    lock(m.wv, "lung", np.nan)
    with pytest.raises(InputError, match=r"wv\.vectors_lockf"):
        m.train(CORPUS)


def test_a_resumed_run_keeps_the_objects_and_their_locks(make, weights, tmp_path):
    def stop(epoch):
        if epoch == 2:
            raise KeyboardInterrupt

    resumed, unbroken = make(), make()
    for m in resumed, unbroken:
        m.build_vocab(CORPUS)
        lock(m.wv, "lung")
    held = resumed.wv
    with pytest.raises(KeyboardInterrupt):
        resumed.train(CORPUS, callbacks=[Recorder(stop)], checkpoint=tmp_path / "run")
    resumed.train(CORPUS, checkpoint=tmp_path / "run")
    unbroken.train(CORPUS)
    assert resumed.wv is held
    assert weights(resumed) == weights(unbroken)


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize("mapped", [False, True])
def test_sorting_changes_no_answer(make, weights, name, mapped, tmp_path):
    m, expected = make(CORPUS, dv_mapfile=tmp_path / "dv.npy" if mapped else None), make(CORPUS)
    getattr(m, name).sort_by_descending_frequency()
    assert getattr(m, name).index_to_key != getattr(expected, name).index_to_key
    assert m.predict(CORPUS[:3]) == expected.predict(CORPUS[:3])
    assert m.similar_documents("D2").equals(expected.similar_documents("D2"))
    m.train(CORPUS)
    expected.train(CORPUS)
    assert weights(m) == weights(expected)
    if mapped:
        np.testing.assert_array_equal(np.load(tmp_path / "dv.npy"), expected.dv.vectors)


def test_a_callback_may_sort(make, weights):
    def sort(epoch):
        for vectors in m.wv, m.dv, m.lv:
            vectors.sort_by_descending_frequency()

    m = make()
    m.train(CORPUS, callbacks=[Recorder(sort)])
    assert weights(m) == weights(make(CORPUS))


def test_our_own_export_starts_every_label(make, tmp_path):
    first = make(CORPUS)
    first.export_vectors(tmp_path / "labels")
    exported = KeyedVectors.load_word2vec_format(tmp_path / "labels")
    m = make(label_vectors=exported)
    m.build_vocab(CORPUS)
    np.testing.assert_allclose(m.lv.vectors, first.lv.vectors, atol=1e-6)
    with pytest.warns(DataWarning, match="11 of the 12 keys"):
        make([Document("lung", "Asthma")], label_vectors=exported, taxonomy=None)


def test_similar_documents_are_those_that_score_highest(make):
    corpus = samples.documents()
    with pytest.warns(DataWarning, match="no text"):
        m = make([*corpus, Document("", "D2", id="empty")], epochs=20)
    found = m.similar_documents("Asthma", topn=1000)
    assert list(found.columns) == ["id", "score"]
    assert found.score.is_monotonic_decreasing
    assert len(found) == len(corpus)
    np.testing.assert_allclose(found.score, m.dv[found.id] @ m.bilinear @ m.lv["D2"], atol=1e-5)
    assert set(m.similar_documents("D2").id) <= {x.id for x in corpus if "D2" in x.labels}
    with pytest.raises(KeyError, match="Did you mean"):
        m.similar_documents("Asthmma")
    with pytest.raises(InputError, match="not been trained"):
        make().similar_documents("Asthma")


def test_predict_output_word_skips_unknown_words(make):
    m = make(samples.documents(), epochs=20)
    context = ["asthma", "wheezing", "inhaler", "airway"]
    guesses = m.predict_output_word(context, topn=1000)
    assert {word for word, _ in guesses} == set(m.wv.index_to_key) - {"UNK", "\0"}
    assert sum(probability for _, probability in guesses) == pytest.approx(1, abs=1e-4)
    assert dict(guesses)["allergy"] > dict(guesses)["pacemaker"]
    assert m.predict_output_word(["zzz", *context]) == guesses[:10]
    assert m.predict_output_word(" ".join(context)) == guesses[:10]
    assert m.predict_output_word(["zzz"]) is None


def test_the_papers_model_guesses_from_the_order_of_the_context():
    corpus = [Document("a b x c d " * 20, "L"), Document("c d y a b " * 20, "M")] * 5
    m = AiTextML(corpus, mode="paper", vector_size=16, epochs=20, alpha=0.1, workers=1)
    assert m.predict_output_word("a b c d")[0][0] == "x"
    assert m.predict_output_word("c d a b")[0][0] == "y"
