"""The kernels against the equations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_sets import paths, shake, small_worlds, topical_world
from reference import label2vec as reference

from gensim_labels import Label2Vec, LabelPairs
from gensim_labels.label2vec import _sgd, _tiles
from gensim_labels.label2vec._tiles import padded


def untrained(taxonomy, sets, **options):
    model = Label2Vec(taxonomy=taxonomy, init="random", workers=1, **options)
    model.build_vocab(sets)
    return model


def reference_pairs(model, sets):
    def ancestors(id):
        return sorted(model.taxonomy.ancestors(id))

    row = model.wv.key_to_index
    found = reference.pairs(sets, ancestors, model.hierarchy_weight)
    return [(row[label], row[target], weight) for label, target, weight in found]


def tiles_of(model, sets):
    return model._summer().tiles(model._read(sets, None), model._tree)


def assert_gradient_matches(model, sets):
    tiles, size = tiles_of(model, sets), model.vector_size
    inputs, outputs = padded(model.wv.vectors[tiles.rows]), padded(model.syn1[tiles.nodes])
    by_input, by_output = padded(inputs), padded(outputs)
    loss = tiles.evaluate(inputs, outputs, by_input, by_output).loss
    total, mass, want_input, want_output = reference.objective(
        model.wv.vectors, model.syn1, paths(model), reference_pairs(model, sets)
    )
    assert loss == pytest.approx(total / mass, rel=1e-5, abs=1e-6)
    assert model.loss(sets) == loss
    close = {"rtol": 1e-4, "atol": 2e-5 * max(1, np.abs(want_output).max())}
    np.testing.assert_allclose(by_input[:, :size], want_input[tiles.rows], **close)
    np.testing.assert_allclose(by_output[: len(model.syn1), :size], want_output, **close)
    assert not np.delete(want_input, tiles.rows, axis=0).any()


@given(
    small_worlds(),
    st.sampled_from([0, 0.3, 1]),
    st.sampled_from([1, 7, 64, 100]),
    st.sampled_from([0.5, 4, 60]),
)
def test_counts_gradient_matches_the_equations(world, hierarchy_weight, size, scale):
    model = untrained(*world, hierarchy_weight=hierarchy_weight, vector_size=size)
    shake(model, scale)
    assert_gradient_matches(model, world[1])


@pytest.mark.parametrize(("branches", "size"), [(3, 1), (6, 15)])
def test_counts_gradient_matches_when_cut_into_many_tiles(monkeypatch, branches, size):
    monkeypatch.setattr(_tiles, "SMALL", 0)
    monkeypatch.setattr(_tiles, "BLOCK_ROWS", 5)
    taxonomy, sets = topical_world(branches, size, documents=150)
    model = untrained(taxonomy, sets, hierarchy_weight=1)
    model.workers = 2
    shake(model, 2)
    assert_gradient_matches(model, sets)


@pytest.mark.slow
@given(small_worlds(), st.sampled_from([0, 0.2, 1]))
def test_counts_with_a_hierarchy_give_the_summed_pairs(world, hierarchy_weight):
    taxonomy, sets = world
    model = untrained(taxonomy, sets, hierarchy_weight=hierarchy_weight)
    expected, row = np.zeros((len(taxonomy),) * 2), model.wv.key_to_index
    for label, target, weight in LabelPairs(sets, taxonomy, hierarchy_weight=hierarchy_weight):
        expected[row[label], row[target]] += weight
    tiles = tiles_of(model, sets)
    found = tiles.multiply(np.eye(len(taxonomy), dtype=np.float32))
    np.testing.assert_allclose(found, expected[tiles.rows][:, tiles.leaf_rows], rtol=1e-5)
    assert found.sum() == pytest.approx(expected.sum(), rel=1e-5)
    assert np.array_equal(
        tiles.multiply(np.eye(len(found), dtype=np.float32), transposed=True), found.T
    )


@given(small_worlds(), st.sampled_from([0, 1]), st.sampled_from([0.1, 4.0]))
def test_an_sgd_update_matches_the_equations(world, hierarchy_weight, rate):
    taxonomy, sets = world
    one = [max(sets, key=len)[:4]]
    model = untrained(
        taxonomy, sets, hierarchy_weight=hierarchy_weight, vector_size=20, smoothing=0
    )
    shake(model, 0.5)
    before, pairs = (model.wv.vectors.copy(), model.syn1.copy()), reference_pairs(model, one)
    expected = reference.descend(*before, paths(model), pairs, rate, _sgd.MAX_STEP)
    model.train(one, epochs=1, start_alpha=rate)
    used = [model.wv.key_to_index[id] for id in one[0]]  # the others are placed by their relatives
    for old, want, found in [
        (before[0][used], expected[0][used], model.wv.vectors[used]),
        (before[1], expected[1], model.syn1),
    ]:
        # gensim's sigmoid is a table that is off by up to 0.009.
        assert np.linalg.norm(found - want) < 0.05 * np.linalg.norm(want - old)


@pytest.mark.parametrize("busy_nodes", [10, 1000])
def test_a_jobs_own_copies_of_nodes_reach_the_model(monkeypatch, busy_nodes):
    monkeypatch.setattr(_sgd, "BUSY_NODES", busy_nodes)
    taxonomy, sets = topical_world(documents=100)
    plain, copying = untrained(taxonomy, sets), untrained(taxonomy, sets)
    shake(plain, 0.5)
    shake(copying, 0.5)
    before = plain.syn1.copy()
    monkeypatch.setattr(_sgd, "JOB_PAIRS", 0)  # copies are made, though there is only one job
    copying.workers = 2
    for model in (plain, copying):
        model.train(sets, epochs=1, start_alpha=0.1)
    assert np.linalg.norm(copying.syn1 - plain.syn1) < 0.02 * np.linalg.norm(plain.syn1 - before)


def test_sgd_loss_and_score_count_the_scores_that_gensim_skips():
    taxonomy, sets = topical_world(documents=20)
    model = untrained(taxonomy, sets)
    shake(model, 10)
    each = [
        reference.objective(model.wv.vectors, model.syn1, paths(model), reference_pairs(model, [x]))
        for x in sets
    ]
    np.testing.assert_allclose(model.score([*sets, []]), [-x[0] for x in each] + [0], rtol=1e-5)
    model.train(sets, epochs=1, start_alpha=1e-9)
    mean = sum(x[0] for x in each) / sum(x[1] for x in each)
    assert model.get_latest_training_loss() == pytest.approx(mean, rel=1e-5)
