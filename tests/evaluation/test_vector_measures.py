import numpy as np
import pytest
from gensim.models import KeyedVectors

from gensim_labels import DataWarning, InputError, Label, Taxonomy
from gensim_labels.evaluation import evaluate_vectors

STEMS, MODIFIERS = ["Health", "Population", "Hospitals"], ["Urban", "Rural"]
TAXONOMY = Taxonomy(
    [Label(stem[:3], stem) for stem in STEMS]
    + [Label(m[0] + s[:3], f"{m} {s}", parents=s[:3]) for s in STEMS for m in MODIFIERS]
)


def vectors(stem_weight=2.0, key=lambda label: label.id):
    """Each word has an axis of its own."""
    weights = dict.fromkeys(STEMS, stem_weight) | dict.fromkeys(MODIFIERS, 1.0)
    rows = [[weight * (word in x.name) for word, weight in weights.items()] for x in TAXONOMY]
    result = KeyedVectors(len(weights))
    result.add_vectors([key(x) for x in TAXONOMY], np.array(rows))
    return result


@pytest.mark.parametrize(
    "key", [lambda x: x.id, lambda x: x.name, lambda x: x.name.replace(" ", "_")]
)
def test_ideal_vectors_score_one_under_any_keys(key):
    table = evaluate_vectors(vectors(key=key), TAXONOMY, topn=1)
    assert table.to_dict("index") == {
        "category purity": {"score": 1, "questions": 9},
        "parent-child analogy R@1": {"score": 1, "questions": 12},
    }


def test_purity_counts_the_neighbours_of_the_same_category():
    # Each child's two nearest share its modifier, and each root's are its children.
    score = evaluate_vectors(vectors(0.1), TAXONOMY, topn=2).loc["category purity", "score"]
    assert score == pytest.approx(3 / 9)
    chosen = evaluate_vectors(vectors(), TAXONOMY, topn=4, categories=["Health"])
    assert chosen.loc["category purity"].tolist() == [0.5, 3]


def test_a_single_root_gives_way_to_its_children():
    rooted = TAXONOMY.edit(add=[Label("all")], move=dict.fromkeys(STEMS, "all"))
    assert evaluate_vectors(vectors(), rooted, topn=4).loc["category purity", "score"] == 0.5


def test_mesh_categories_come_from_tree_numbers():
    letters = {"Hea": "N", "Pop": "N", "Hos": "J"}
    mesh = Taxonomy(Label(x.id, notations=letters[x.id[-3:]] + "01") for x in TAXONOMY)
    table = evaluate_vectors(vectors(), mesh, topn=8)
    assert table.loc["category purity", "score"] == pytest.approx((6 * 5 + 3 * 2) / 72)
    assert np.isnan(table.loc["parent-child analogy R@8", "score"])


def test_completion_hides_the_rarest_label_that_training_used_enough():
    train = [["Hea"]] * 4 + [["RHea", "UPop"]] * 3 + [["UHea", "Hos"]] * 2 + [["Pop"]]
    test = [["UHea", "Hea", "UPop", "Pop"], ["Hos", "Hea"], ["Pop", "Hea"]]
    table = evaluate_vectors(
        vectors(), TAXONOMY, train=train, test=test, min_count=2, completion_topn=1
    )
    assert table.loc["completion R@1"].tolist() == [0.5, 2]


def test_own_analogies_are_scored_by_name_and_those_without_vectors_reported():
    right = ("Urban Health", "Rural Health", "Urban Population", "Rural Population")
    wrong = ("Urban Health", "Rural Health", "Urban Population", "Hospitals")
    table = evaluate_vectors(vectors(), TAXONOMY, topn=1, analogies={"mine": [right, wrong]})
    assert table.loc["mine R@1"].tolist() == [0.5, 2]
    fewer = vectors(key=lambda x: x.id.replace("Hos", "other"))
    with pytest.warns(DataWarning, match="1 analogies"):
        table = evaluate_vectors(fewer, TAXONOMY, topn=1, analogies=[right, wrong])
    assert table.loc["analogy R@1"].tolist() == [1, 1]


def test_equal_vectors_solve_no_analogy():
    equal = vectors()
    equal.vectors[:] = 1
    assert evaluate_vectors(equal, TAXONOMY, topn=2).loc["parent-child analogy R@2", "score"] == 0


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="KeyedVectors"):
        evaluate_vectors(np.eye(9), TAXONOMY)
    with pytest.raises(InputError, match="Fewer than two"):
        evaluate_vectors(vectors(key=lambda x: x.id + "?"), TAXONOMY)
    with pytest.raises(InputError, match="four labels"):
        evaluate_vectors(vectors(), TAXONOMY, analogies=[("Hea", "Pop")])
    with pytest.raises(KeyError, match="Health"):
        evaluate_vectors(vectors(), TAXONOMY, analogies=[("Helth", "UHea", "Pop", "UPop")])
