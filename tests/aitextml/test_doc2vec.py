"""What AiTextML inherits from Doc2Vec: its methods and its options."""

import pickle

import numpy as np
import pytest
import samples
from gensim.models import Doc2Vec, KeyedVectors

from gensim_labels import AiTextML, Document, InputError

REFUSED = {
    *("add_null_word", "build_vocab_from_freq", "create_binary_tree", "init_weights"),
    *("prepare_vocab", "prepare_weights", "reset_from", "scan_vocab"),
    *("score", "update_weights"),
}
CORPUS = samples.documents(30)


def reloaded(m, path):
    m.save(path)
    return AiTextML.load(path).predict(CORPUS) == m.predict(CORPUS)


def exported(m, path):
    m.save_word2vec_format(path)
    return np.array_equal(KeyedVectors.load_word2vec_format(path)["lung"], m.wv["lung"])


# Each is true if the method works.
WORKING = {
    "add_lifecycle_event": lambda m, _: (
        m.add_lifecycle_event("x") or m.lifecycle_events[-1]["event"] == "x"
    ),
    "build_vocab": lambda m, _: m.build_vocab(CORPUS, update=True) or m.corpus_count == 30,
    "dbow": lambda m, _: not m.dbow,
    "dm": lambda m, _: m.dm,
    "docvecs": lambda m, _: m.docvecs is m.dv,
    "estimate_memory": lambda m, _: m.estimate_memory()["syn1neg"] == m.syn1neg.nbytes,
    "estimated_lookup_memory": lambda m, _: m.estimated_lookup_memory() > 0,
    "get_latest_training_loss": lambda m, _: m.get_latest_training_loss() > 0,
    "infer_vector": lambda m, _: m.infer_vector(["lung"]).any(),
    "init_sims": lambda m, _: m.init_sims() or len(m.dv.norms) == len(m.dv),
    "load": reloaded,
    "make_cum_table": lambda m, _: m.make_cum_table() or len(m.cum_table) == len(m.wv),
    "predict_output_word": lambda m, _: len(m.predict_output_word(["lung"], 3)) == 3,
    "save": reloaded,
    "save_word2vec_format": exported,
    "seeded_vector": lambda m, _: m.seeded_vector("a", 4).shape == (4,),
    "similarity_unseen_docs": lambda m, _: m.similarity_unseen_docs(["lung"], ["lung"]) > 0.999,
    "train": lambda m, _: m.train(CORPUS, epochs=1) and len(m.losses) == 21,
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [name for name in dir(Doc2Vec) if not name.startswith("_")])
def test_each_inherited_method_works_or_is_refused(model, tmp_path, name):
    if name in REFUSED:
        with pytest.raises(NotImplementedError, match=f"AiTextML has no {name}: .+"):
            getattr(model, name)(["lung"])
    else:
        assert WORKING[name](model, tmp_path / "file")


def test_indexing_and_repr(model):
    np.testing.assert_array_equal(model["doc0-3"], model.dv[3])
    assert str(model).startswith("AiTextML<12 labels, ")


def test_document_vectors_export_with_spaces_in_their_ids(make, tmp_path):
    m = make([Document("lung chest", "D1", id="a b"), Document("heart pulse", "D4", id="a_b")])
    m.save_word2vec_format(tmp_path / "both", doctag_vec=True, binary=True)
    both = KeyedVectors.load_word2vec_format(tmp_path / "both", binary=True)
    assert len(both) == len(m.wv) + 2
    np.testing.assert_array_equal(both["*dt_a_b"], m.dv["a b"])


def test_norms_are_renewed_by_training(model):
    for vectors in (model.wv, model.dv, model.lv):
        vectors.fill_norms()
    model.train(samples.documents(), epochs=1)
    for vectors in (model.wv, model.dv, model.lv):
        np.testing.assert_allclose(np.linalg.norm(vectors.get_normed_vectors(), axis=1), 1, 1e-5)


@pytest.mark.parametrize("built", [False, True])
def test_an_untrained_model_survives_saving(make, weights, built):
    m = make()
    if built:
        m.build_vocab(CORPUS)
    m = pickle.loads(pickle.dumps(m))
    m.train(CORPUS)
    assert weights(m) == weights(make(CORPUS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vectorsize": 3}, "Did you mean 'vector_size'"),
        ({"dm": 0}, "PV-DM"),
        ({"mode": "paper", "sample": 1e-3}, "every token"),
        ({"corpus_file": "a.txt"}, "read_corpus"),
        ({"negative": 0}, "negative"),
        ({"mode": "paper", "doc_weight": 0}, "doc_weight"),
        ({"dm_concat": 1}, 'mode="paper" concatenates'),
        ({"mode": "paper", "dm_mean": 1}, "averages"),
        ({"alpha": float("nan")}, "alpha"),
        ({"new_labels": "mean"}, "'infer'"),
        ({"callbacks": [print]}, "CallbackAny2Vec"),
        ({"word_vectors": {}}, "KeyedVectors"),
        ({"dv_mapfile": "no/such/folder/dv.npy"}, "does not exist"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        AiTextML(**options)


def test_doc2vec_options_that_change_nothing_are_accepted():
    assert AiTextML(mode="paper", dm=1, dm_concat=1, hs=0, sample=0, compute_loss=False).dm_concat
    assert AiTextML(dm=1, dm_mean=1, hs=0, sample=1e-4).cbow_mean


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.wv.add_vectors(["zebra"], np.ones((1, 16))),
        lambda m: setattr(m, "window", 5),
        lambda m: setattr(m, "negative", -1),
        lambda m: setattr(m, "bilinear", np.eye(16)),
        lambda m: setattr(m.lv, "vectors", m.lv.vectors[:3]),
    ],
)
def test_changes_that_would_mislead_the_kernels_are_refused(model, change):
    change(model)
    for use in (model.predict, model.train):
        with pytest.raises(InputError, match="must be"):
            use(CORPUS)
