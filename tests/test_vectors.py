import numpy as np
import pytest
import samples
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import DataWarning, InputError, Label, Taxonomy
from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._base.queries import LabelQueries
from gensim_labels._base.starts import label_start
from gensim_labels._utils.dense import best_first


class RandomVectors(LabelQueries):
    def __init__(self, taxonomy):
        self.taxonomy = taxonomy
        vectors = np.random.default_rng(0).normal(size=(len(taxonomy), 5)).astype(np.float32)
        self._label_counts = np.arange(len(taxonomy))
        self.lv = keyed_vectors(taxonomy.index.ids, vectors)


@pytest.fixture
def model():
    return RandomVectors(samples.taxonomy())


def assert_same_answer(table, pairs):
    assert table["id"].tolist() == [id for id, _ in pairs]
    assert table["score"].tolist() == pytest.approx([score for _, score in pairs], abs=1e-6)


def test_queries_agree_with_gensim(model):
    assert_same_answer(model.similar("Asthma"), model.lv.most_similar("D2"))
    expected = model.lv.most_similar(["T1", "D2"], ["D6"], topn=5)
    assert_same_answer(model.analogy("Heart Failure", "Diet Therapy", "Asthma", topn=5), expected)


def test_similar_takes_several_labels_and_vectors_as_gensim_does(model):
    vector, nearest = 3 * model.lv["D5"], model.lv.most_similar
    assert_same_answer(
        model.similar(["Asthma", "T1"], negative="D6"), nearest(["D2", "T1"], ["D6"])
    )
    assert_same_answer(model.similar(["D2", vector]), nearest(["D2", vector]))
    assert_same_answer(model.similar(negative=["D2"]), nearest(negative=["D2"]))
    for form in vector, vector.tolist(), vector[None], [vector]:
        assert_same_answer(model.similar(form), nearest([vector]))


def test_min_count_applies_before_the_top_n(model):
    table = model.similar("D2", topn=3, min_count=9)
    assert dict(zip(table["id"], table["count"], strict=True)) == {"T1": 9, "T2": 10, "T3": 11}
    assert model.similar("D2", min_count=99).empty


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ([], "at least one"),
        (np.full(4, 0.5), "5 dimensions"),
        (np.full(5, np.nan), "not finite"),
        ([["D2", "D3"]], "a label or a vector"),
    ],
)
def test_a_bad_query_is_explained(model, query, message):
    with pytest.raises(InputError, match=message):
        model.similar(query)


def test_filters_apply_before_the_top_n(model):
    assert set(model.similar("Asthma", topn=4, within="Therapies")["id"]) == {
        "T0",
        "T1",
        "T2",
        "T3",
    }
    assert len(model.analogy("D6", "T1", "D2", topn=99, exclude_query=False)) == len(model.lv)


def test_a_vector_of_zeros_is_similar_to_nothing(model):
    model.lv.vectors[model.lv.key_to_index["D2"]] = 0
    assert (model.similar("D2")["score"] == 0).all()
    assert np.isfinite(model.similar("D3", topn=99)["score"]).all()


def test_named_vectors_are_a_copy_with_distinct_keys():
    model = RandomVectors(Taxonomy([Label("1", "Cold"), Label("2", "Cold"), Label("3", "Flu")]))
    named = model.named_vectors()
    assert named.index_to_key == ["Flu", "Cold (2)", "Cold (1)"]  # the commonest first
    assert named.expandos["count"].tolist() == [2, 1, 0]
    assert np.array_equal(named["Flu"], model.lv["3"])
    assert not np.shares_memory(named.vectors, model.lv.vectors)


@pytest.mark.parametrize("name", ["labels.txt", "labels.bin", "labels.txt.gz"])
def test_exports_load_in_gensim(tmp_path, name):
    names = ["a b", "a_b", "a\tb", "line\nbreak", "東京\u3000都"]
    model = RandomVectors(Taxonomy(Label(n, text) for n, text in enumerate(names)))
    model.export_vectors(tmp_path / name, binary="bin" in name)
    loaded = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary="bin" in name)
    assert np.array_equal(loaded.vectors, model.lv.vectors[::-1])  # the commonest first
    assert loaded.index_to_key[:2] == ["東京_都", "line_break"]


def test_bad_options_are_refused(model, tmp_path):
    with pytest.raises(InputError, match="topn"):
        model.similar("Asthma", topn=0)
    with pytest.raises(InputError, match="keys"):
        model.export_vectors(tmp_path / "labels.txt", keys="synonym")


@settings(max_examples=200)
@given(st.lists(st.text("a _\\\t", min_size=1, max_size=3), unique=True, max_size=30))
def test_spaceless_keys_never_collide_and_ignore_order(keys):
    result = spaceless_keys(keys)
    assert len(set(result)) == len(keys)
    assert all(key.split() == [key] for key in result)
    assert spaceless_keys(keys[::-1]) == result[::-1]


@given(st.lists(st.integers(0, 3)), st.none() | st.integers(1, 8))
def test_best_first_is_a_stable_sort(scores, topn):
    expected = sorted(range(len(scores)), key=lambda n: -scores[n])[:topn]
    assert best_first(np.array(scores, dtype=float), topn).tolist() == expected


@pytest.mark.parametrize("keys", ["name", "id"])
@pytest.mark.filterwarnings("error")
def test_our_own_export_starts_every_label(keys, tmp_path):
    renamed = {"T2": "a b", "T3": "a_b", "T1": "Asthma", "T0": "D0"}
    model = RandomVectors(samples.taxonomy().edit(rename=renamed))
    model.export_vectors(tmp_path / "labels.txt", keys=keys)
    exported = KeyedVectors.load_word2vec_format(tmp_path / "labels.txt")
    rows, vectors = label_start(exported, model.taxonomy)
    assert rows.tolist() == list(range(len(model.taxonomy)))
    np.testing.assert_array_equal(vectors, model.lv.vectors)


def test_keys_that_start_no_label_bring_a_warning():
    given = keyed_vectors(["heart_failure", "Gout"], np.eye(2, dtype=np.float32))
    taxonomy = samples.taxonomy()
    with pytest.warns(DataWarning, match="1 of the 2 keys of label_vectors name no label: 'Gout'"):
        rows, vectors = label_start(given, taxonomy)
    assert (rows.tolist(), vectors.tolist()) == ([taxonomy.index.row["D6"]], [[1, 0]])
