"""A finding needs grounds that an editor would accept, and its reason must be true."""

from graphlib import TopologicalSorter

import catalogues
import pytest

from gensim_labels import Label, Taxonomy, audit

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")


def edges(table, parent="parent"):
    return set(zip(table.label, table[parent], strict=True))


def place_all(labels, corpus=None, **options):
    taxonomy = Taxonomy(x if isinstance(x, Label) else Label(x) for x in labels)
    return audit.suggest_parents(taxonomy, [x.id for x in taxonomy], corpus, **options)


def hierarchy(children):
    below = [Label(name, parents=parent) for parent, names in children.items() for name in names]
    roots = children.keys() - {label.id for label in below}
    return Taxonomy([*map(Label, sorted(roots)), *below])


def test_a_tag_goes_under_one_that_its_name_includes_and_under_no_lookalike():
    tags = "meat raw-meat coffee toffee gluten gluten-free cheese cake cheesecake peel peeling"
    found = place_all(tags.split())
    assert edges(found) == {("raw-meat", "meat"), ("cheesecake", "cake")}
    assert set(found.reason) == {"its name mentions meat", "its name is a compound of cake"}
    [unplaced] = found.attrs["unjudged"].values()
    assert set(unplaced) == set(tags.split()) - {"raw-meat", "cheesecake"}


def test_the_name_decides_the_direction_even_if_the_narrower_tag_is_commoner():
    corpus = [["raw-meat"]] * 20 + [["raw-meat", "meat"]] * 5
    assert edges(place_all(["meat", "raw-meat"], corpus)) == {("raw-meat", "meat")}


def test_a_tag_goes_under_a_commoner_one_that_most_of_its_documents_have():
    corpus = [["espresso", "coffee"]] * 8 + [["espresso"]] * 2 + [["coffee"]] * 20
    corpus += [["toffee", "coffee"]] * 3 + [["toffee"]] * 40 + [["mug", "coffee"]]
    found = place_all(["coffee", "espresso", "toffee", "mug"], corpus)
    assert edges(found) == {("espresso", "coffee")}
    assert found.reason[0] == "used with coffee on 8 of 10 documents"


def test_labels_that_name_each_other_make_no_cycle():
    names = ["rock", "paper", "scissors"]
    found = place_all(Label(x, description=f"Beats {names[n - 1]}.") for n, x in enumerate(names))
    assert 0 < len(found) < len(names)
    TopologicalSorter({label: [parent] for label, parent in edges(found)}).prepare()


def test_all_suggestions_for_a_hierarchy_make_no_cycle_with_it():
    taxonomy = catalogues.taxonomy()
    found = place_all(taxonomy)
    parents = {x.id: {*x.parents, *found.parent[found.label == x.id]} for x in taxonomy}
    TopologicalSorter(parents).prepare()
    for ranks in found.groupby("label")["rank"].agg(list):
        assert ranks == list(range(1, len(ranks) + 1))


def test_a_reason_claims_a_mention_only_for_the_very_words():
    tree = hierarchy({"Efficiency": ["Pareto efficiency"], "Cars": ["Sports cars"]})
    tree = Taxonomy([*tree, Label("Labour force", synonyms=["Workers"])])
    new = [Label("Efficient markets"), Label("Electric car"), Label("Young workers")]
    found = audit.suggest_parents(tree, new, topn=1)
    assert dict(zip(found.label, found.reason, strict=True)) == {
        "Efficient markets": "resembles Pareto efficiency, under Efficiency",
        "Electric car": "its name mentions Cars; resembles Sports cars, under Cars",
        "Young workers": "its name mentions 'Workers', another name of Labour force",
    }


@pytest.mark.parametrize(
    ("name", "lookalike", "children"),
    [
        ("Bile ducts", "Bile", ["Bile salts", "Green bile"]),
        ("Entropy production", "Particle production", ["Photon production", "Lepton production"]),
        ("Tariffs", "Theory of tariffs", ["Optimal tariffs"]),
        ("Machine learning", "Learning", ["Memory"]),
        ("Strings & walls", "Walls", ["Stone walls", "Brick walls"]),
        ("Masturus lanceolatus", "Sciaenidae", ["Lonchurus lanceolatus", "Stellifer lanceolatus"]),
        ("Pythia scarabeus", "Pythium", ["Pythium ultimum", "Pythium butleri"]),
    ],
)
def test_a_chance_word_moves_no_label(name, lookalike, children):
    tree = hierarchy({"Home": [name, "Neighbour"], lookalike: children})
    assert name not in set(audit.misplaced(tree, language="english").label)


@pytest.mark.parametrize(
    ("name", "better", "children"),
    [
        ("Property tax", "Taxes", ["Income tax", "Local tax"]),
        ("Quantum master equation", "Master equation", ["Lindblad form"]),
        ("Muraena clepsydroides", "Muraenidae", ["Muraena retifera", "Muraena lentiginosa"]),
    ],
)
def test_a_name_moves_a_label_to_its_noun_or_to_its_genus(name, better, children):
    tree = hierarchy({"Home": [name, "Neighbour"], better: children})
    found = audit.misplaced(tree, language="english")
    assert (name, better) in edges(found, "better_parent")
