import random
import re
from dataclasses import replace

import catalogues
import pytest

from gensim_labels import DataWarning, Document, Label, Taxonomy, audit


def found_pairs(table, least=0.0):
    rows = table[table.score >= least]
    return [{label, other} for label, other in zip(rows.label, rows.other, strict=True)]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        (Label("a", "Chronic pain"), Label("b", "Pain, Chronic"), "the same words"),
        (Label("a", "Tumour markers"), Label("b", "Tumor markers"), "only in spelling"),
        (Label("a", "Data bases"), Label("b", "Databases"), "only in spelling"),
        (Label("a", "Anaemia"), Label("b", "Anemia"), "only in spelling"),
        (Label("a", "Working women"), Label("b", "Working woman"), "only in the form of a word"),
        (Label("a", "Type II error"), Label("b", "Type 2 error"), "only in the form of a word"),
        (Label("a", "Theory of games"), Label("b", "Game theory"), "in another order"),
        (Label("a", "Accomodation"), Label("b", "Accommodation"), "by one letter"),
        (
            Label("a", "Bank", names={"de": "Ufer"}),
            Label("b", "Ufer"),
            "'Ufer' names both",
        ),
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


UNLIKE = [
    ("Journal", "Journalism"),
    ("Romania", "romanit"),
    ("Market", "Marketing"),
    ("Economy", "Economics"),
    ("Forced labour", "Labour force"),
    ("Cover plants", "Plant cover"),
    ("Marketing to children", "Marketing of children"),
    ("Nitrate reductase", "Nitrite reductase"),
    ("SIR model", "SIRS model"),
    ("Cassida", "Cassidae"),
    ("Tradables", "Non-tradables"),
    ("C", "C++"),
    ("Manganites", "Manganates"),
]


@pytest.fixture(scope="module")
def among_unlike_names():
    labels = [Label(name) for pair in UNLIKE for name in pair]
    labels += [Label("Stimulants"), Label("Stimuli", synonyms=["Stimulation"])]
    return audit.near_duplicates([*catalogues.taxonomy(), *labels], language="english")


@pytest.mark.parametrize("pair", [*UNLIKE, ("Stimulants", "Stimuli")])
def test_other_words_are_not_taken_for_the_same(among_unlike_names, pair):
    found = among_unlike_names
    assert set(pair) not in found_pairs(found, least=0.2)
    for reason in found.reason[found.label.isin(pair) & found.other.isin(pair)]:
        assert not re.search("same name|same words$|only in|synonym|one letter", reason)


def test_the_same_stems_in_a_description_are_not_the_same_description():
    one = Label("Tariffs", description="The management of products.", synonyms=["Duties"])
    other = Label("Duties", description="The managers of production.")
    [reason] = audit.near_duplicates([one, other]).reason
    assert reason == "the name of one is a synonym of the other; similar descriptions"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["names", "documents"])
def test_the_language_is_found(source):
    names = ["Haus", "Häuser", "Journal", "Journalismus"]
    text = (
        "Die Geschichte der deutschen Städte und ihrer Bürger im späten Mittelalter und der Neuzeit"
    )
    corpus = iter([Document(text, ["Haus"])]) if source == "documents" else None
    labels = map(Label, [*names, text] if source == "names" else names)
    found = audit.near_duplicates(Taxonomy(labels), corpus)
    assert found_pairs(found, least=0.2) == [{"Haus", "Häuser"}]
    assert found.reason[0] == "the names differ only in the form of a word"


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
