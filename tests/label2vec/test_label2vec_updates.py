"""Other taxonomies, given vectors and locks: what must stay, and what must move."""

import copy

import numpy as np
import pytest
import samples
from gensim.models import KeyedVectors
from label_sets import paths, topical_world

from gensim_labels import DataWarning, InputError, Label, Label2Vec, LabelCounts, Taxonomy
from gensim_labels._utils.dense import unit_rows

TAXONOMY, SETS = topical_world()


@pytest.fixture(params=["sgd", "counts"])
def make(request):
    def make(corpus=SETS, **options):
        usual = {"taxonomy": TAXONOMY, "solver": request.param, "workers": 1, "vector_size": 32}
        return Label2Vec(corpus, **{**usual, **options})

    return make


def mean_cosine(a, b, ids):
    return (unit_rows(a[ids]) * unit_rows(b[ids])).sum(axis=1).mean()


def test_a_release_keeps_the_vectors_and_the_predictions_of_the_labels_that_stay(make):
    model = make()
    old = copy.deepcopy(model)
    release = TAXONOMY.edit(
        add=[Label("a", parents="b0")], merge={"b1t1": "b1t2"}, remove="b2t2", move={"b3t3": "b4"}
    )
    changes = model.update_taxonomy(release)
    assert (changes.added, changes.retired) == (("a",), ("b2t2",))
    assert model.wv.index_to_key == release.index.ids
    kept = release.index.ids[1:]
    assert np.array_equal(model.wv[kept], old.wv[kept])
    assert model.label_counts["b1t2"] == old.label_counts["b1t1"] + old.label_counts["b1t2"]
    before, after = (dict(x.predict_output_word(["b0t7"], topn=200)) for x in (old, model))
    changed = [id for id in kept if after.get(id) != pytest.approx(before.get(id))]
    assert len(changed) <= 6  # those that gained or lost a neighbour in the tree


def test_a_new_label_starts_from_its_relatives_and_its_text(make):
    model = make(samples.documents(), taxonomy=samples.taxonomy())
    text = samples.taxonomy()["Surgery"].description
    model.add_labels([Label("N1", "Zzz", parents="Asthma"), Label("N2", "Minor Surgery", text)])
    for _ in range(2):
        assert model.similar("N1")["id"][0] == "D2"
        assert model.similar("N2")["id"][0] == "T3"
        model.train(samples.documents())  # which does not use them
    with pytest.warns(DataWarning, match="no relative and no word.*'N3'"):
        model.add_labels([Label("N3", "Qqq")])


def test_a_new_label_learns_while_the_old_stay_comparable(make):
    model = make()
    old = copy.deepcopy(model.wv)
    model.add_labels([Label("new", parents="b0")])
    more = [[*labels, "new"] if labels[0].endswith("t3") else labels for labels in SETS[:250]]
    model.train(more)
    assert sum(id.endswith("t3") for id in model.complete("new", topn=4)["id"]) >= 3
    assert "new" in set(model.complete(["b1t3", "b2t3"], topn=5)["id"])
    assert model.label_counts["new"] == sum("new" in labels for labels in more)
    assert mean_cosine(model.wv, old, old.index_to_key) > 0.85


def test_a_label_with_a_new_id_keeps_what_it_learned(make):
    model = make()
    vector, expected = model.wv["b0t3"].copy(), model.complete("b0t3")
    model.update_taxonomy(TAXONOMY.edit(add=[Label("z", parents="b0")], merge={"b0t3": "z"}))
    assert np.array_equal(model.wv["z"], vector)
    assert model.complete("z").equals(expected)


def test_kept_counts_follow_renames_and_merges():
    taxonomy = samples.taxonomy()
    named = LabelCounts([["Asthma", "Surgery"], ["Pneumonia", "Surgery"], ["D5", "T1"]] * 9)
    model = Label2Vec(named, taxonomy=taxonomy, solver="counts")
    model.update_taxonomy(taxonomy.edit(rename={"T3": "Cutting"}, merge={"D3": "D2"}, remove="T1"))
    model.train([["D6", "T2"]])
    used = {id: uses for id, uses in model.label_counts.items() if uses}
    assert used == {"D2": 18, "T3": 18, "D5": 9, "D6": 1, "T2": 1}
    assert model.complete("D2")["id"][0] == "T3"


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")
def test_any_taxonomy_of_two_labels_or_more_can_follow(make):
    untrained, model = make(None), make(epochs=1)
    with pytest.raises(InputError, match="at least two"):
        model.update_taxonomy(Taxonomy([Label("b0")]))
    assert model.taxonomy == TAXONOMY
    for each in untrained, model:
        each.update_taxonomy(samples.taxonomy())
        each.train(samples.documents(), epochs=8)
        assert each.loss(samples.documents()) < 0.9 * each.losses[-8]["loss"]


@pytest.mark.slow
def test_label_vectors_give_the_start_and_the_space(make, tmp_path):
    source = make(seed=5)
    ids = np.random.default_rng(0).permutation(source.wv.index_to_key).tolist()
    source.export_vectors(tmp_path / "vectors.txt")
    given = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt").vectors_for_all(ids[::2])
    model = make(None, label_vectors=given)
    model.build_vocab(SETS)
    assert np.array_equal(model.wv[ids[::2]], given.vectors)
    model.train(SETS)
    assert mean_cosine(model.wv, source.wv, ids[::2]) > 0.8
    assert mean_cosine(model.wv, source.wv, ids[1::2]) > 0.5
    assert mean_cosine(make().wv, source.wv, ids) < 0.5
    with pytest.raises(InputError, match="vector_size=32"):
        make(label_vectors=source, vector_size=8)


@pytest.mark.slow
def test_locked_vectors_stay_whether_used_or_not(make, tmp_path):
    model = make(None, taxonomy=TAXONOMY.edit(add=[Label("unused", parents="b0")]))
    model.build_vocab(SETS)
    given = KeyedVectors(32)
    given.add_vectors(["unused", "b0", "b1t1"], np.eye(3, 32))
    given.save_word2vec_format(str(tmp_path / "given.txt"))
    model.wv.intersect_word2vec_format(str(tmp_path / "given.txt"), lockf=0.0)
    before = model.wv.vectors.copy()
    model.train(SETS)
    unmoved = np.flatnonzero((model.wv.vectors == before).all(axis=1))
    assert {model.wv.index_to_key[row] for row in unmoved} == set(given.index_to_key)
    assert model.loss(SETS) < 1.1 * make().loss(SETS)

    before = model.wv.vectors.copy()
    model.wv.vectors_lockf = np.zeros(1)
    model.train(SETS)
    assert np.array_equal(model.wv.vectors, before)


def test_labels_that_are_added_one_by_one_form_no_chain_in_the_tree():
    model = Label2Vec(SETS, taxonomy=TAXONOMY, epochs=1, vector_size=4)
    deepest = max(len(codes) for _, codes in paths(model))
    for n in range(32):
        model.add_labels([Label(f"new{n}", parents="b0t3")])
    assert max(len(codes) for _, codes in paths(model)) <= deepest + 7
