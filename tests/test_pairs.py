import pytest
import samples
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels import DataWarning, Document, InputError, LabelPairs

TAXONOMY = samples.taxonomy()


def test_the_weights_of_equation_1():
    pairs = list(LabelPairs([Document(labels=["Pneumonia", "T0"])], TAXONOMY))
    assert sorted(pairs) == [
        ("D3", "D0", 1 / 6),
        ("D3", "D1", 1 / 6),
        ("D3", "D7", 1 / 6),
        ("D3", "T0", 1 / 2),
        ("T0", "D3", 1 / 2),
    ]


@given(st.lists(st.sampled_from(sorted(samples.TOPICS)), min_size=1), st.sampled_from([0, 0.2, 1]))
def test_a_sets_weights_add_up(labels, hierarchy_weight):
    distinct = set(labels)
    with_ancestors = sum(bool(TAXONOMY[label].parents) for label in distinct)
    expected = (len(distinct) > 1) + hierarchy_weight * with_ancestors / len(distinct)
    pairs = LabelPairs([labels], TAXONOMY, hierarchy_weight=hierarchy_weight)
    assert sum(weight for *_, weight in pairs) == pytest.approx(expected)
    assert all(weight > 0 and label != target for label, target, weight in pairs)


def test_flat_labels_only_co_occur():
    assert list(LabelPairs([["a", 7], "alone", []])) == [("a", "7", 0.5), ("7", "a", 0.5)]


def test_unknown_labels_are_reported_or_refused():
    with pytest.warns(DataWarning, match="Asthmma"):
        assert list(LabelPairs([["T1", "Asthmma"]], TAXONOMY)) == [("T1", "T0", 1)]
    with pytest.raises(InputError, match="Did you mean 'Asthma'"):
        list(LabelPairs([["Asthmma"]], TAXONOMY, unknown_labels="error"))


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(InputError, match="read_corpus"):
        LabelPairs("corpus.jsonl")
    with pytest.raises(InputError, match="hierarchy_weight"):
        LabelPairs([], hierarchy_weight=-1)
