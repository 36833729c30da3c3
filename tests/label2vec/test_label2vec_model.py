"""What is Label2Vec's own. The contract tests cover what it shares with the other models."""

import copy
import inspect
import logging

import numpy as np
import pytest
import samples
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from label_sets import paths, topical_world

from gensim_labels import DataWarning, Document, InputError, Label, Label2Vec, LabelCounts, Taxonomy
from gensim_labels.evaluation import evaluate_vectors
from gensim_labels.label2vec import _sgd, _summing, _tiles

TAXONOMY, SETS = topical_world()
PAPER = {"mode": "paper"}


@pytest.fixture(params=["sgd", "counts"])
def make(request):
    def make(corpus=SETS, **options):
        usual = {"taxonomy": TAXONOMY, "solver": request.param, "workers": 1, "vector_size": 32}
        return Label2Vec(corpus, **{**usual, **options})

    return make


def same(a, b):
    return np.array_equal(a.wv.vectors, b.wv.vectors) and np.array_equal(a.syn1, b.syn1)


def test_training_lowers_the_loss_and_learns_the_topics(make):
    model = make()
    assert len(model.losses) == model.epochs
    assert model.loss(SETS) < 0.9 * model.losses[0]["loss"]
    assert model.get_latest_training_loss() == pytest.approx(model.loss(SETS), rel=0.1)
    table = model.complete(["b0t3", "b1t3"], topn=4)
    assert list(table.columns) == ["id", "name", "score"]
    assert len(set(table["id"]) & {"b2t3", "b3t3", "b4t3", "b5t3"}) >= 3
    assert "b3t2" in set(model.analogy("b0t1", "b0t2", "b3t1", topn=3)["id"])


def test_complete_gives_probabilities_without_the_query_and_its_ancestors(make):
    model = make(hierarchy_weight=0)
    table = model.complete("b0t3", topn=1000)
    assert set(table["id"]) == {x.id for x in TAXONOMY} - {"b0t3", "b0"}
    assert 0.9 < table["score"].sum() <= 1
    assert model.complete("b0t3", within="b2", topn=1)["id"].item() == "b2t3"
    with pytest.raises(InputError, match="at least one"):
        model.complete([])


@pytest.mark.slow
def test_the_hierarchy_groups_branches_and_the_ablation_does_not():
    def purity(**options):
        model = Label2Vec(SETS, taxonomy=TAXONOMY, workers=1, epochs=20, **{**PAPER, **options})
        return evaluate_vectors(model.wv, TAXONOMY).loc["category purity", "score"]

    assert purity() > purity(hierarchy_weight=0) + 0.3


@pytest.mark.slow
def test_both_solvers_minimise_the_same_loss():
    sgd = Label2Vec(SETS, taxonomy=TAXONOMY, workers=1, epochs=50, **PAPER)
    counts = Label2Vec(SETS, taxonomy=TAXONOMY, solver="counts", hierarchy_weight=1, smoothing=0)
    assert all(np.array_equal(a, b) for a, b in zip(paths(sgd), paths(counts), strict=True))
    assert 0.8 * sgd.loss(SETS) < counts.loss(SETS) < sgd.loss(SETS)


@pytest.mark.slow
def test_smoothing_costs_little_loss_however_often_it_is_done():
    documents, options = samples.documents(), {"solver": "counts", "workers": 1}
    best = Label2Vec(documents, smoothing=0, epochs=50, **options).loss(documents)
    model = Label2Vec(documents, **options)
    for _ in range(3):
        assert model.loss(documents) < 1.15 * best
        model.train(documents)


def test_unused_labels_are_placed_by_their_relatives(make):
    extra = [Label("leaf", parents="b0t3"), Label("twin", parents="b0t3"), Label("alone")]
    with pytest.warns(DataWarning, match="'alone'"):
        model = make(taxonomy=Taxonomy([*TAXONOMY, *extra, Label("deeper", parents="leaf")]))
    assert set(model.similar("leaf", topn=3)["id"]) == {"b0t3", "twin", "deeper"}
    assert model.wv.similarity("leaf", "twin") < 0.9999
    assert model.similar("b2", topn=5)["id"].str.startswith("b2t").all()
    assert np.linalg.norm(model.wv["alone"]) > 0


@pytest.mark.slow
def test_counts_give_the_same_vectors_for_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(_tiles, "SMALL", 0)
    a, b = (Label2Vec(SETS, taxonomy=TAXONOMY, solver="counts", workers=n) for n in (1, 2))
    assert same(a, b)


def test_new_counts_update_a_model_without_forgetting(tmp_path):
    old, new = ([s for s in SETS if s[0].endswith("t3") == late] for late in (False, True))
    Label2Vec(LabelCounts(old), taxonomy=TAXONOMY, solver="counts").save(tmp_path / "model")
    model = Label2Vec.load(tmp_path / "model")
    before = model.loss(old), model.loss(new)
    model.train(LabelCounts(new))
    assert model.loss(old) < 1.05 * before[0]
    assert model.loss(new) < 0.7 * before[1]
    assert model.wv.get_vecattr("b0t3", "count") == sum("b0t3" in s for s in SETS)


def test_new_flat_labels_keep_the_old_tree_and_weights(make):
    model, more = make(taxonomy=None), [["a", "zz", "b0t3"]] * 50
    old = copy.deepcopy(model)
    model.build_vocab(more, update=True)
    assert np.array_equal(model.syn1[: len(old.syn1)], old.syn1)
    for id in old.wv.index_to_key:
        assert np.array_equal(model.wv[id], old.wv[id])
        path = old.wv.get_vecattr(id, "point")
        assert np.array_equal(model.wv.get_vecattr(id, "point")[: len(path)], path)
    for grown in (model, old):  # `train` alone takes new labels in too
        grown.train(more)
        assert set(grown.complete("a", topn=2)["id"]) == {"zz", "b0t3"}
        assert grown.loss(SETS) < 1.2 * grown.losses[model.epochs - 1]["loss"]


@pytest.mark.parametrize("convert", [list, iter])
def test_building_in_gensims_steps_equals_the_constructor(make, convert):
    model, corpus = make(None), convert(SETS)
    model.build_vocab(corpus_iterable=corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs, compute_loss=True)
    assert same(model, make(None, sentences=SETS))
    assert model.corpus_count == len(SETS)


def test_a_calls_schedule_does_not_change_the_options(make):
    model = make()
    options = model._hyperparameters()
    model.train(SETS, epochs=2, start_alpha=0.01, end_alpha=0.01)
    assert model._hyperparameters() == options
    assert len(model.losses) == model.epochs + 2
    assert model.min_alpha_yet_reached == pytest.approx(0.01)


class Killed(CallbackAny2Vec):
    def __init__(self, after):
        self.after = after

    def on_epoch_end(self, model):
        if len(model.losses) == self.after:
            raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize("after", [2, 7, 8])  # before and after the smoothing, and at the end
def test_an_interrupted_run_resumes_in_a_new_model_or_the_same(make, tmp_path, after):
    model, whole = make(None, epochs=8), make(epochs=8)
    with pytest.raises(KeyboardInterrupt):
        model.train(SETS, callbacks=[Killed(after)], checkpoint=tmp_path / "a")
    (tmp_path / "b").write_bytes((tmp_path / "a").read_bytes())
    model.train(SETS, checkpoint=tmp_path / "a")
    for resumed in (model, make(epochs=8, checkpoint=tmp_path / "b")):
        assert same(resumed, whole)
        assert resumed.losses == whole.losses
    with pytest.raises(InputError, match="not a checkpoint of this run"):
        model.train(SETS, checkpoint=tmp_path / "a")


def test_the_spectral_start_of_sgd_samples_a_large_corpus(monkeypatch):
    monkeypatch.setattr(_summing, "SAMPLED_SETS", 300)
    model = Label2Vec(taxonomy=TAXONOMY, hierarchy_weight=0)
    model.build_vocab(SETS)
    assert model.wv.similarity("b0t3", "b1t3") > model.wv.similarity("b0t3", "b1t4") + 0.1
    assert Label2Vec(**PAPER).init == "random"


def test_a_long_sgd_run_points_to_the_other_solver(monkeypatch, caplog):
    with caplog.at_level(logging.WARNING):
        Label2Vec(SETS, epochs=1)
        assert not caplog.text
        monkeypatch.setattr(_sgd, "LONG_RUN", 1000)
        Label2Vec(SETS, epochs=1)
    assert 'solver="counts"' in caplog.text


def test_locked_vectors_stay():
    model = Label2Vec(SETS, workers=1, epochs=1)
    before = model.wv.vectors.copy()
    model.wv.vectors_lockf = np.arange(len(before)) % 2
    model.train(SETS, epochs=1)
    assert np.array_equal((model.wv.vectors != before).any(axis=1), model.wv.vectors_lockf == 1)


def test_sgd_smooths():
    def purity(**options):
        model = Label2Vec(SETS, taxonomy=TAXONOMY, workers=1, vector_size=32, **options)
        return evaluate_vectors(model.wv, TAXONOMY).loc["category purity", "score"]

    assert purity() > purity(smoothing=0) + 0.1


def test_the_mode_chooses_the_method_and_alpha_only_the_rate():
    def method(**options):
        model = Label2Vec(**options)
        return model.hierarchy_weight, model.smoothing, model.init, model.epochs, model.min_alpha

    assert method(alpha=2) == method()
    assert method(mode="paper") == (1, 0, "random", 50, 0.1)
    assert method(mode="paper", alpha=0.5, epochs=5) == (1, 0, "random", 5, 0.5)
    assert method(mode="paper", solver="counts")[:2] == (1, 0)


def test_probability_is_a_distribution_with_a_direction(make):
    model = make()
    by_label = {x.id: model.probability("b0t3", x) for x in TAXONOMY}
    assert sum(by_label.values()) == pytest.approx(1)
    for row in model.complete("b0t3").itertuples():
        assert by_label[row.id] == pytest.approx(row.score, rel=1e-4)
    edges = [(x.id, parent) for x in TAXONOMY for parent in x.parents]
    assert np.mean([model.probability(a, b) > model.probability(b, a) for a, b in edges]) > 0.9


@pytest.mark.parametrize("method", ["__init__", "build_vocab", "train", "score"])
def test_the_signatures_name_all_of_gensims_parameters(method):
    ours, gensims = (
        inspect.signature(getattr(x, method)).parameters for x in (Label2Vec, Word2Vec)
    )
    assert set(gensims) - set(ours) <= {"kwargs"}


def test_a_few_more_documents_move_only_their_own_labels():
    model = Label2Vec(SETS, workers=1)
    before = model.wv.vectors.copy()
    model.train(SETS[:1])
    assert (model.wv.vectors != before).any(axis=1).sum() == len(SETS[0])


@pytest.mark.slow
def test_a_huge_set_costs_a_sample_of_its_pairs(make):
    huge = [f"x{n}" for n in range(1250)]
    model = make(None, taxonomy=None, epochs=1, vector_size=4)
    assert 30_000 < model.train([huge])[0] <= 40_000
    model.syn1[:] = 0  # each turn in the tree now has the probability 1/2
    expected = np.log(2) * np.mean([len(codes) for _, codes in paths(model)])
    assert -model.score([huge])[0] == pytest.approx(expected, rel=0.01)
    assert model.loss([huge]) == pytest.approx(expected, rel=0.01)


@pytest.mark.slow
def test_a_deep_hierarchy_costs_in_proportion_to_its_labels(make):
    def pairs(depth):
        chain = [Label(f"n{n}", parents=[f"n{n - 1}"] if n else []) for n in range(depth)]
        model = make(None, taxonomy=Taxonomy(chain), epochs=1, vector_size=4)
        return model.train([[label.id] for label in chain])[0]

    assert pairs(1000) < 2.2 * pairs(500)


def test_a_long_chain_of_unused_labels_keeps_short_vectors():
    chain = [Label(f"n{n}", parents=f"n{n - 1}" if n else "b0t3") for n in range(2000)]
    model = Label2Vec(SETS, taxonomy=Taxonomy([*TAXONOMY, *chain]), epochs=1, vector_size=64)
    lengths = np.linalg.norm(model.wv.vectors, axis=1)
    assert lengths.max() < 3 * np.linalg.norm(model.wv[TAXONOMY.index.ids], axis=1).max()


def test_infer_vector_lies_among_a_sets_labels(make):
    model = make()
    vector = model.infer_vector(["b0t3", "b1t3"])
    assert (vector.shape, vector.dtype) == ((32,), np.float32)
    assert {id for id, _ in model.wv.most_similar([vector], topn=2)} == {"b0t3", "b1t3"}
    np.testing.assert_allclose(model.infer_vector("b0t3"), model.wv["b0t3"], atol=1e-5)
    with pytest.warns(DataWarning, match="'gout'"):
        again = model.infer_vector(Document(labels=["b1t3", "gout", "b0t3"]))
    assert np.array_equal(again, vector)
    with pytest.raises(InputError, match="needs a known label"):
        model.infer_vector(["gout"])


def test_predict_output_word_skips_unknown_labels(make):
    model = make(epochs=1)
    assert model.predict_output_word(["b0t3", "gout"]) == model.predict_output_word(["b0t3"])
    assert model.predict_output_word(["gout"]) is None


def test_divergence_is_an_error():
    with pytest.raises(InputError, match="diverged"):
        Label2Vec(SETS, solver="counts", alpha=1e30)
    assert np.isfinite(Label2Vec(SETS, alpha=1e30).wv.vectors).all()  # SGD limits its steps


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model.wv.vectors.fill(np.nan), "not finite"),
        (lambda model: setattr(model, "syn1", model.syn1[:3]), "shape"),
        (lambda model: model.wv.add_vectors(["x"], model.wv.vectors[:1]), "keys of wv"),
    ],
)
def test_weights_that_would_crash_a_kernel_are_refused(make, damage, message):
    model = make(epochs=1)
    damage(model)
    for call in (model.train, model.loss, model.score):
        with pytest.raises(InputError, match=message):
            call(SETS)


def test_training_keeps_wv_and_leaves_its_old_array_alone(make):
    model = make(None, epochs=1)
    wv = model.wv
    model.train(SETS)
    old, values = wv.vectors, wv.vectors.copy()
    old.flags.writeable = False
    model.train(SETS)
    assert model.wv is wv
    assert np.array_equal(old, values)
    assert not np.array_equal(wv.vectors, values)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [([], "empty"), ([[], []], "no label pairs"), ([["a"], ["b"]], "no label pairs")],
)
def test_a_corpus_without_pairs_is_refused(make, corpus, message):
    with pytest.raises(InputError, match=message):
        make(corpus, taxonomy=None)


@pytest.mark.parametrize("size", [1, 128])
def test_two_labels_train(make, size):
    model = make([["a", "b"]] * 20, taxonomy=None, vector_size=size)
    assert model.loss([["a", "b"]]) < np.log(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"window": 5}, "every label of a set"),
        ({"negative": 5}, "hierarchical softmax"),
        ({"corpus_file": "sets.txt"}, "read_corpus"),
        ({"solver": "adam"}, "solver"),
        ({"mode": "words"}, "mode"),
        ({"smoothing": -1}, "smoothing"),
        ({"hierarchy_weight": -1}, "hierarchy_weight"),
        ({"alpha": 0}, "alpha"),
        ({"init": "zeros"}, "init"),
        ({"sentences": SETS}, "once"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Label2Vec(SETS, **options)


def test_every_inherited_method_works_or_is_refused_with_a_reason(make, tmp_path):
    model = make(epochs=2, sg=1, hs=1, negative=0, min_count=1)
    working = {
        "add_lifecycle_event": lambda: model.add_lifecycle_event("x") or model.lifecycle_events,
        "estimate_memory": lambda: model.estimate_memory()["vectors"] == model.wv.vectors.nbytes,
        "get_latest_training_loss": lambda: model.get_latest_training_loss() > 0,
        "predict_output_word": lambda: 0 < model.predict_output_word(["b0t3"])[0][1] < 1,
        "score": lambda: (model.score(SETS[:3]) < 0).all(),
        "save": lambda: model.save(tmp_path / "model") or (tmp_path / "model").exists(),
        "load": lambda: same(Label2Vec.load(tmp_path / "model"), model),
        "train": lambda: model.train(SETS)[0] > 0,
        "build_vocab": lambda: model.build_vocab(SETS) or not model.syn1.any(),
    }
    for name, works in working.items():
        assert works(), name
    inherited = {name for name, _ in inspect.getmembers(Word2Vec, callable) if name[0] != "_"}
    for name in inherited - set(working):
        with pytest.raises(NotImplementedError, match=f"{name}: .{{15,}}"):
            getattr(model, name)()
