"""Learning from a vocabulary alone, and placing the labels that a corpus does not train."""

from itertools import combinations

import numpy as np
import pytest
import samples
from hypothesis import given, settings
from label_sets import small_worlds, topical_world

from gensim_labels import DataWarning, InputError, Label, Label2Vec, Taxonomy

TAXONOMY, SETS = topical_world(branches=4, size=8, documents=200)


@pytest.fixture(params=["sgd", "counts"])
def make(request):
    def make(corpus, **options):
        return Label2Vec(corpus, solver=request.param, workers=1, **options)

    return make


def test_a_bare_hierarchy_groups_siblings_and_keeps_them_apart(make):
    model = make(TAXONOMY)
    assert model.similar("b2t3", topn=7)["id"].str.startswith("b2").all()
    assert (
        max(model.wv.similarity(*pair) for pair in combinations(TAXONOMY.children("b2"), 2)) < 0.9
    )
    edges = [(x.id, parent) for x in TAXONOMY for parent in x.parents]
    assert all(model.probability(a, b) > model.probability(b, a) for a, b in edges)
    assert set(model.label_counts.values()) == {0}
    assert model.corpus_report.documents == 0


def test_text_joins_labels_across_branches(make):
    texts = {"b0t1": "Wheezing lungs", "b3t5": "Drugs for wheezing", "b1t2": "Broken bones"}
    model = make(TAXONOMY.edit(rename=texts))
    assert model.similar("b0t1", within=["b1", "b2", "b3"])["id"][0] == "b3t5"


def test_a_list_of_all_ancestors_teaches_what_the_direct_parents_do(make):
    direct = samples.taxonomy()
    closure = direct.edit(move={x.id: direct.ancestors(x) for x in direct})
    assert np.array_equal(make(closure).wv.vectors, make(direct).wv.vectors)


@pytest.mark.slow
def test_a_vocabularys_model_is_saved_and_trains_on(make, tmp_path):
    stepwise = make(None)
    stepwise.build_vocab(TAXONOMY)
    stepwise.train(TAXONOMY)
    stepwise.save(tmp_path / "model")
    model = Label2Vec.load(tmp_path / "model")
    assert np.array_equal(model.wv.vectors, make(TAXONOMY).wv.vectors)
    with pytest.warns(DataWarning, match="'gout'"):
        model.train([*SETS, ["gout"]])
    assert model.label_counts["b0t3"] == sum("b0t3" in labels for labels in SETS)
    assert set(model.complete("b0t3", topn=3)["id"]) == {"b1t3", "b2t3", "b3t3"}


@pytest.mark.slow
@settings(max_examples=10)
@given(small_worlds())
@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")
def test_any_hierarchy_gives_distinct_finite_vectors(world):
    taxonomy = world[0].edit(add=[Label("L99", parents="L0")])
    vectors = Label2Vec(taxonomy, vector_size=8, workers=1).wv.get_normed_vectors()
    assert len(np.unique(vectors.round(3), axis=0)) == len(taxonomy)
    assert np.isfinite(vectors).all()


def test_a_vocabulary_that_cannot_teach_is_refused():
    with pytest.raises(InputError, match="nothing to learn"):
        Label2Vec(Taxonomy([Label("tea"), Label("cup")]))
    with pytest.raises(InputError, match="nothing to learn"):
        Label2Vec(TAXONOMY, hierarchy_weight=0)
    with pytest.raises(InputError, match="update_taxonomy"):
        Label2Vec(TAXONOMY, taxonomy=samples.taxonomy())


def test_a_label_that_only_occurs_alone_is_placed_by_its_text_or_named_in_a_warning(make):
    sets = [["green tea", "cup"], ["beer", "glass"], ["black tea"], ["gout"]] * 10
    with pytest.warns(DataWarning, match="trained one: 'gout'\\."):
        model = make(sets)
    nearest = model.similar("black tea").iloc[0]
    assert (nearest["id"], nearest["count"]) == ("green tea", 10)
    assert model.similar("gout", within=["cup", "beer"])["score"].abs().max() < 0.01


def test_text_places_a_whole_branch_that_no_document_uses(make):
    unused = [Label("x1", "Green tea"), Label("x2", "Sencha", parents="x1")]
    model = make(SETS, taxonomy=TAXONOMY.edit(rename={"b0t3": "Tea"}, add=unused))
    assert model.similar("Sencha", min_count=1)["id"][0] == "b0t3"
    model.add_labels([Label("x3", "Matcha", parents="x1")])
    assert model.similar("Matcha", min_count=1)["id"][0] == "b0t3"


@pytest.mark.slow
def test_text_draws_used_labels_together_unless_the_vocabulary_is_left_out(make):
    def vectors(taxonomy, **options):
        return make(SETS, taxonomy=taxonomy, **options).wv

    named, pair = TAXONOMY.edit(rename={"b0t1": "Green tea", "b3t5": "Tea"}), ("b0t1", "b3t5")
    assert vectors(named).similarity(*pair) > vectors(TAXONOMY).similarity(*pair) + 0.01
    with_text, without = (vectors(x, hierarchy_weight=0) for x in (named, TAXONOMY))
    assert np.array_equal(with_text[pair], without[pair])


@pytest.mark.filterwarnings("ignore:The vectors of")
def test_unused_labels_do_not_crowd_the_neighbours(make):
    rng = np.random.default_rng(0)
    sets = [rng.choice(40, 2, replace=False).tolist() for _ in range(120)]
    model = make(sets, taxonomy=Taxonomy(map(Label, range(50))))
    counts = np.concatenate([model.similar(label)["count"] for label in range(40)])
    assert (counts == 0).mean() <= 10 / 50
