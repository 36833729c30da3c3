from dataclasses import replace
from graphlib import TopologicalSorter

import catalogues
import numpy as np
import pandas as pd
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import DataWarning, InputError, Label, Taxonomy, audit
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._parent_features import ParentFeatures
from gensim_labels.audit._texts import LabelTexts


def best_parents(table):
    return dict(table[table["rank"] == 1][["label", "parent"]].itertuples(index=False))


def without(taxonomy, ids):
    return Taxonomy(x for x in taxonomy if x.id not in ids)


def bare(taxonomy):
    """Leave only names, which have nothing in common."""
    return Taxonomy(replace(x, description="") for x in taxonomy)


def test_new_labels_are_placed_by_their_text():
    ids = ["L000", "L123", "L234"]
    new = [replace(catalogues.label(id), parents=()) for id in ids]
    found = audit.suggest_parents(without(catalogues.taxonomy(), ids), new, topn=3)
    assert best_parents(found) == {"L000": "T00", "L123": "T12", "L234": "T23"}
    assert list(found) == [
        "label",
        "label_name",
        "parent",
        "parent_name",
        "rank",
        "score",
        "reason",
    ]
    assert found.groupby("label").size().tolist() == [3, 3, 3]
    assert found.score.is_monotonic_decreasing and found.score.between(0, 1).all()
    assert found.parent_name[0] in found.reason[0]


def test_a_label_without_text_is_placed_by_its_use():
    old = bare(without(catalogues.taxonomy(), ["L123"]))
    found = audit.suggest_parents(old, [Label("L123")], iter(catalogues.label_sets()))
    assert best_parents(found) == {"L123": "T12"}


def test_a_dozen_labels_are_enough():
    new = Label("N", "Bronchitis", "A disease of the lung, with cough and wheezing.")
    found = audit.suggest_parents(samples.taxonomy(), new)
    assert found.parent[0] == "D1"


def test_a_flat_list_gives_the_label_that_the_name_contains():
    flat = Taxonomy(Label(x) for x in ("Music", "Painting", "Football"))
    found = audit.suggest_parents(flat, [Label("n", "Chamber music")])
    assert found.parent[0] == "Music"
    assert found.reason[0] == "its name mentions Music"


def test_an_encoder_places_a_label_that_shares_no_word():
    class Meanings:
        def encode(self, texts):
            kinds = [("dog", "hound", "terrier", "poodle"), ("car", "van", "lorry")]
            return [[any(x in text for x in kind) for kind in kinds] + [0.1] for text in texts]

    labels = [
        Label("dog"),
        Label("car"),
        Label("hound", parents="dog"),
        Label("van", parents="car"),
    ]
    found = audit.suggest_parents(labels, [Label("poodle"), Label("lorry")], encoder=Meanings())
    assert best_parents(found) == {"poodle": "dog", "lorry": "car"}


def test_a_label_that_nothing_resembles_is_reported():
    with pytest.warns(DataWarning, match="1 with no word or use in common.*'x'"):
        found = audit.suggest_parents(samples.taxonomy(), [Label("x", "Qqqq")])
    assert found.empty
    assert list(found.attrs["unjudged"].values()) == [("x",)]
    assert list(audit.suggest_parents(samples.taxonomy(), [])) == list(found)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["Astma"], {}, "Did you mean.*Give a new label as Label"),
        ([Label("n", "a"), Label("n", "b")], {}, "Two different labels have the id 'n'"),
        (pd.DataFrame({"name": ["a"]}), {}, "not a table"),
        (["Asthma"], {"topn": 0}, "topn"),
        (["Asthma"], {"workers": 0}, "workers"),
        (["Asthma"], {"corpus": "books.csv"}, "read_corpus"),
    ],
)
def test_bad_input_names_its_cause(labels, options, message):
    with pytest.raises(InputError, match=message):
        audit.suggest_parents(samples.taxonomy(), labels, **options)


@st.composite
def taxonomies(draw):
    text = st.lists(st.sampled_from(["red", "blue", "fish", "bird", "鳥", "?"]), max_size=3).map(
        " ".join
    )
    labels = []
    for n in range(draw(st.integers(1, 8))):
        parents = draw(st.sets(st.sampled_from(range(n)), max_size=2)) if n else ()
        labels.append(Label(n, draw(text), draw(text), parents=parents))
    return Taxonomy(labels)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning", "error::RuntimeWarning")
@settings(max_examples=20)
@given(taxonomies())
def test_no_finding_would_break_the_hierarchy(taxonomy):
    found = audit.suggest_parents(taxonomy, [x.id for x in taxonomy], topn=9)
    parents = {x.id: {*x.parents, *found.parent[found.label == x.id]} for x in taxonomy}
    TopologicalSorter(parents).prepare()  # raises on a cycle
    for row in audit.misplaced(taxonomy).itertuples():
        parents = taxonomy[row.label].parents
        assert row.parent in parents
        assert row.better_parent not in {*parents, *taxonomy.branch(row.label)}
    for row in audit.near_duplicates(taxonomy).itertuples():
        assert row.label not in taxonomy.branch(row.other)
        assert row.other not in taxonomy.branch(row.label)


@pytest.mark.parametrize("id", ["L123", "T12"])
def test_features_do_not_depend_on_where_the_label_is_now(id):
    def describe(taxonomy):
        index = taxonomy.index
        texts, row = LabelTexts(list(index.labels), len(index), None), index.rows([id])
        dense = texts.word_vectors.toarray()
        views, ones = {"words": texts.word_vectors, "dense": dense}, np.ones(len(index), bool)
        pairs, features = ParentFeatures(Hierarchy(index), texts, views, ones, ones).describe(
            row, row
        )
        return pd.DataFrame(features, pairs.parents.values)

    here = catalogues.taxonomy()
    there = here.edit(move={id: "T00"})
    pd.testing.assert_frame_equal(describe(here), describe(there), atol=0.0021)


def test_moved_labels_come_first_with_their_old_parents():
    moved = catalogues.taxonomy().edit(move={"L000": "T21", "L132": "T10"})
    found = audit.misplaced(moved, workers=1)
    first = set(found[["label", "parent", "better_parent"]].head(2).itertuples(index=False))
    assert first == {("L000", "T21", "T00"), ("L132", "T10", "T13")}
    assert found.reason[0].endswith("no key word in common with its parent")
    pd.testing.assert_frame_equal(found, audit.misplaced(moved, workers=2))


@pytest.mark.slow
def test_label_sets_alone_reveal_a_moved_label():
    moved = bare(catalogues.taxonomy()).edit(move={"L000": "T21"})
    with pytest.warns(DataWarning, match="Could not judge"):  # the topics, which are never used
        first = audit.misplaced(moved, catalogues.label_sets()).iloc[0]
    assert (first.label, first.better_parent) == ("L000", "T00")
    assert "used with" in first.reason


def test_a_small_hierarchy_is_judged_by_the_rule():
    moved = samples.taxonomy().edit(
        add=[Label("N", "Chronic Lung Diseases", "Lasting trouble in breathing.", parents="T0")]
    )
    first = audit.misplaced(moved).iloc[0]
    assert (first.label, first.parent, first.better_parent) == ("N", "T0", "D1")


def test_a_flat_list_has_nothing_to_misplace():
    with pytest.warns(DataWarning, match="2 in a list without a hierarchy"):
        found = audit.misplaced(Taxonomy([Label("a"), Label("b")]))
    assert found.empty and {"label", "parent", "better_parent", "score", "reason"} < set(found)
