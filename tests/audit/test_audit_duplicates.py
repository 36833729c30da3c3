import random
from dataclasses import replace

import catalogues
import pytest

from gensim_labels import DataWarning, Label, Taxonomy, audit


def found_pairs(table, least=0.0):
    rows = table[table.score >= least]
    return [{label, other} for label, other in zip(rows.label, rows.other, strict=True)]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        (Label("a", "Chronic pain"), Label("b", "Pain, Chronic"), "the same words"),
        (Label("a", "Tumour markers"), Label("b", "Tumor markers"), "only in spelling"),
        (Label("a", "Data bases"), Label("b", "Databases"), "only in spelling"),
        (Label("a", "Cars", synonyms=["Automobile"]), Label("b", "Automobiles"), "is a synonym"),
        (Label("a", "MRI"), Label("b", "Magnetic resonance imaging"), "initials"),
        (
            Label("a", "Heart attack", "Death of cardiac muscle from a blocked artery."),
            Label("b", "Myocardial infarction", "Death of cardiac muscle from a blocked artery."),
            "the same description",
        ),
    ],
)
def test_each_kind_of_duplicate_comes_first(one, other, reason):
    found = audit.near_duplicates(Taxonomy([*catalogues.taxonomy(), one, other]))
    assert found_pairs(found)[0] == {"a", "b"}
    assert reason in found.reason[0]
    assert found_pairs(found).count({"a", "b"}) == 1


def test_parent_and_child_and_mere_siblings_are_no_duplicates():
    series = [Label(f"Diabetes type {n}", parents="Diabetes") for n in (1, 2)]
    sides = [Label(f"{side} ventricle", parents="Diabetes") for side in ("Left", "Right")]
    opposites = [Label(name, parents="Diabetes") for name in ("Hypertension", "Hypotension")]
    for a, b in (("left", "right"), ("right", "left")):
        shunt = f"Blood flows from the {a} side of the heart to the {b} side."
        sides.append(Label(f"{a} to {b} shunt", description=shunt, parents="Diabetes"))
        twin = f"Both atria have the shape and the appendage of the {a} one."
        sides.append(Label(f"{a} atrial isomerism", description=twin, parents="Diabetes"))
    child = Label("child", "Diabetes", parents="Diabetes")
    taxonomy = Taxonomy(
        [*catalogues.taxonomy(), Label("Diabetes"), child, *series, *sides, *opposites]
    )
    found = audit.near_duplicates(taxonomy, catalogues.documents())
    assert found_pairs(found, least=0.25) == []
    assert {"child", "Diabetes"} not in found_pairs(found)


@pytest.mark.parametrize("with_text", [True, False])
def test_a_label_split_in_two_is_found_by_its_use_alone(with_text):
    rng = random.Random(0)
    corpus = [
        replace(x, labels=["twin" if y == "L123" and rng.random() < 0.5 else y for y in x.labels])
        for x in catalogues.documents(1500)
    ]
    taxonomy = catalogues.taxonomy().edit(add=[Label("twin", "Unrelated", parents="T12")])
    found = audit.near_duplicates(taxonomy, corpus if with_text else [x.labels for x in corpus])
    assert found_pairs(found)[0] == {"L123", "twin"}
    assert "used alike" in found.reason[0] and "0 together" in found.reason[0]


def test_a_name_that_many_labels_share_is_a_pattern_and_no_duplicate():
    taxonomy = catalogues.taxonomy()
    others = [Label(f"o{x.id}", "Other", parents=x.id) for x in taxonomy if x.id[0] == "T"]
    twice = [Label(id, "Sundries", parents="T00") for id in "ab"]
    found = audit.near_duplicates(taxonomy.edit(add=others + twice))
    assert found_pairs(found, least=0.5) == [{"a", "b"}]


def test_labels_without_words_are_reported():
    with pytest.warns(DataWarning, match="2 with no word"):
        assert audit.near_duplicates([Label("?"), Label("!")]).empty
    assert audit.near_duplicates(Taxonomy()).empty
