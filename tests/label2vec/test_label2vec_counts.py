import pickle

import numpy as np
import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st
from label_sets import small_worlds, topical_world

import gensim_labels
from gensim_labels import DataWarning, Document, InputError, Label2Vec, LabelCounts, LabelPairs
from gensim_labels.label2vec import _counts


@given(small_worlds())
def test_cooccurrence_is_the_sum_of_the_pairs(world):
    sets = world[1]
    counts = LabelCounts(iter(sets))
    expected = np.zeros((len(counts.labels),) * 2)
    for label, target, weight in LabelPairs(sets):
        expected[counts.labels.index(label), counts.labels.index(target)] += weight
    np.testing.assert_allclose(counts.cooccurrence().toarray(), expected, rtol=1e-12)
    assert counts.uses.tolist() == [sum(x in s for s in sets) for x in counts.labels]
    assert counts.documents == len(sets)


@pytest.mark.slow
@given(small_worlds(), st.randoms())
def test_a_sum_does_not_depend_on_the_split(world, rng):
    sets = list(world[1])
    whole = LabelCounts(sets)
    rng.shuffle(sets)
    a, b, c = (LabelCounts(sets[n::3]) for n in range(3))
    assert whole == a + (b + c) == sum([c, LabelCounts(), a, b])
    assert whole != whole + whole
    assert a == LabelCounts(sets[::3])  # adding changed no part


def test_chunks_and_threads_change_nothing(monkeypatch):
    sets = topical_world(size=40)[1]
    whole = LabelCounts(sets, workers=1)
    monkeypatch.setattr(_counts, "CHUNK_LABELS", 500)
    monkeypatch.setattr(_counts, "TASK_PAIRS", 100)
    assert LabelCounts(sets, workers=2) == whole


def test_a_large_set_is_sampled_and_each_label_keeps_its_weight():
    large = [str(n) for n in range(1000)]
    counts = LabelCounts([large])
    assert 38_000 < counts.cooccurrence().nnz <= 40_000
    np.testing.assert_allclose(counts.cooccurrence().sum(axis=1), 1 / 1000, rtol=1e-4)
    assert counts + LabelCounts([["1a", "2"]]) == LabelCounts([["1a", "2"], large[::-1]])
    assert LabelCounts([large[:200]]).cooccurrence().nnz == 200 * 199


def test_sets_without_pairs_can_be_counted():
    counts = LabelCounts([[], "a", ["b"]]) + LabelCounts([[]])
    assert repr(counts) == "LabelCounts<4 documents, 2 labels, 0 pairs>"
    assert counts.corpus_report.without_labels == 2


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saved_counts_are_equal_and_train_alike(tmp_path, mmap):
    taxonomy, sets = topical_world()
    counts = LabelCounts(sets)
    counts.save(tmp_path / "counts")
    loaded = gensim_labels.load(tmp_path / "counts", mmap=mmap)
    assert loaded == counts == pickle.loads(pickle.dumps(loaded))
    assert loaded + loaded == LabelCounts(sets * 2)
    a, b = (Label2Vec(x, taxonomy=taxonomy, solver="counts", epochs=4) for x in (loaded, sets))
    assert np.array_equal(a.wv.vectors, b.wv.vectors)


def test_a_taxonomy_resolves_names_and_drops_unknown_labels():
    with pytest.warns(DataWarning, match="'Gout'"):
        counts = LabelCounts([["Asthma", "D2", "Gout", "Surgery"]], taxonomy=samples.taxonomy())
    assert counts.labels == ["D2", "T3"]
    assert counts.cooccurrence()[0, 1] == 0.5
    assert (counts + counts).corpus_report.unknown_labels == {"Gout": 2}


def test_a_model_resolves_the_spellings_of_plain_counts():
    by_id = [["D2", "T3"], ["D2", "T2"], ["D5", "T3"]]
    mixed = LabelCounts([["Asthma", "T3"], ["D2", "Drug Therapy"], ["D5", "Surgery"]])
    model = Label2Vec(by_id, taxonomy=samples.taxonomy())
    assert model.loss(mixed) == pytest.approx(model.loss(by_id))


def test_a_model_reports_or_refuses_unknown_labels_in_counts():
    counts = LabelCounts([["D2", "T3", "Gout"], ["Gout", "D5"]])
    options = {"taxonomy": samples.taxonomy(), "solver": "counts"}
    with pytest.warns(DataWarning, match="2 uses of 1 labels"):
        model = Label2Vec(counts, **options)
    assert model.corpus_report.unknown_labels == {"Gout": 2}
    with pytest.raises(InputError, match="'Gout'"):
        Label2Vec(counts, unknown_labels="error", **options)


def test_wrong_uses_are_refused(monkeypatch):
    counts = LabelCounts([["a", "b"]] * 2)
    with pytest.raises(TypeError):
        counts + 1
    with pytest.raises(InputError, match='solver="counts"'):
        Label2Vec(counts)
    monkeypatch.setattr(_counts, "MAX_DOCUMENTS", 3)
    with pytest.raises(InputError, match="at most 3 documents"):
        counts + counts


def test_labels_seen_before_are_read_like_new_ones():
    sets = [["1", "a", "b"], [1, " a"], ("a", "a", "b"), "a", Document(labels=["b", "1"])]
    assert LabelCounts(sets) == sum(LabelCounts([labels]) for labels in sets)
    with pytest.raises(InputError, match="Item 1"):
        LabelCounts([["a"], ["a", ["b"]]])


@pytest.mark.filterwarnings("error::gensim_labels.DataWarning")
def test_token_lists_whose_labels_repeat_are_not_taken_for_tagged_with_ids():
    corpus = [Document(["a", "word"], f"label {n % 12}") for n in range(36)]
    assert LabelCounts(corpus).uses.tolist() == [3] * 12
