import pickle

import networkx as nx
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import InputError, Label, Taxonomy
from gensim_labels.taxonomy import _names, compare, row_mapping, top_categories, with_history

IDS = "abcdef"
graphs = st.fixed_dictionaries({id: st.lists(st.sampled_from(IDS), max_size=3) for id in IDS})
MESH = [
    Label("D1", "Lung Diseases", notations=["C08"]),
    Label("D2", "Asthma", parents=["D1"], notations=["C08.127"]),
    Label("D3", "Other", parents=["D1"], notations=["C08.12"]),
    Label("D4", "Heart", notations=["A07"]),
]


def build(parents):
    return Taxonomy(Label(id, parents=above) for id, above in parents.items())


@pytest.fixture
def taxonomy():
    return samples.taxonomy()


def test_a_label_tidies_its_fields():
    label = Label(7, synonyms="one", parents=["", 3, "3"], description=float("nan"))
    assert label == Label("7", "7", "", synonyms=["one"], parents=["3"])
    assert (label.text, Label("a", "Name", "More").text) == ("7", "Name\nMore")
    with pytest.raises(InputError, match=r"Label 'a'.*its name"):
        Label("a", ["Name"])


def test_look_up():
    taxonomy = Taxonomy(
        [
            Label("1", "Cold", synonyms=["Coryza", "Flu"]),
            Label("2", "Cold"),
            Label("3", "Flu"),
            Label("007", "Café  Au Lait"),
        ],
        retired={"old": "older", "older": "3", "gone": None, "x": "y", "y": "x"},
    )
    keys = [1, "coryza", "Cold (2)", "Flu", "old", taxonomy["3"], "cafe\u0301 au lait"]
    assert [taxonomy[key].id for key in keys] == ["1", "1", "2", "3", "3", "3", "007"]
    failures = {"Cold": "names 2 labels", "gone": "retired", "x": "retired", "Fluu": "mean 'Flu'"}
    for key, reason in (failures | {7: "No label", None: "No label"}).items():
        assert key not in taxonomy
        assert taxonomy.get(key) is None
        with pytest.raises(KeyError, match=reason):
            taxonomy[key]


def test_look_up_by_notation_or_path():
    tops = [Label("1", "Home", notations="H"), Label("2", "Garden"), Label("3", "Home", parents=2)]
    lights = [Label(f"{n}1", "Lighting", parents=n, notations=[f"L{n}", "L"]) for n in (1, 2, 3)]
    taxonomy = Taxonomy(tops + lights)
    keys = ["H", "L2", "Home > Lighting", "garden>lighting", "Garden > Home > Lighting"]
    assert [taxonomy[key].id for key in keys] == ["1", "21", "11", "21", "31"]
    assert not any(key in taxonomy for key in ["L", "Lighting > Home", "Home > ", ">"])


def test_several_parents_are_kept(taxonomy):
    assert taxonomy.ancestors("Pneumonia") == {"D0", "D1", "D7"}
    assert taxonomy.paths("Pneumonia") == [["D0", "D1", "D3"], ["D0", "D7", "D3"]]
    assert len(taxonomy.paths("Pneumonia", limit=1)) == 1
    assert taxonomy.children("D1") == ["D2", "D3"]
    assert taxonomy.branch(["D1", "Infections"]) == {"D1", "D2", "D3", "D7"}
    assert (taxonomy.roots, taxonomy.report.depth) == (["D0", "T0"], 3)


def test_the_report_lists_what_was_left_out():
    a, b = Label("a", "Same", parents=["a", "nowhere"]), Label("b", "Same", "Described")
    report = Taxonomy([a, b, b]).report
    assert (report.cut_edges, report.undefined_parents) == ((("a", "a"),), (("nowhere", "a"),))
    assert (report.repeated_ids, report.duplicate_names) == (("b",), ("Same",))
    assert report.missing_descriptions == ("a",)
    assert "cut edges: 1" in repr(report)


@pytest.mark.parametrize(
    ("labels", "message"),
    [([Label("a"), Label("a", "A")], "Two different"), (["a"], "not str"), ("a.obo", "read_tax")],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        Taxonomy(labels)


@settings(max_examples=100)
@given(graphs, st.permutations(IDS))
def test_only_edges_that_close_a_cycle_are_cut_whatever_the_order(parents, order):
    taxonomy = build(parents)
    graph, cut = taxonomy.to_networkx(), taxonomy.report.cut_edges
    assert nx.is_directed_acyclic_graph(graph)
    assert {*graph.edges, *cut} == {(p, id) for id in IDS for p in parents[id]}
    assert all(nx.has_path(graph, child, parent) for parent, child in cut)
    assert build({id: parents[id][::-1] for id in order}).report.cut_edges == cut


@given(graphs)
def test_the_index_agrees_with_the_graph(parents):
    taxonomy = build(parents)
    index = taxonomy.index
    for row, id in enumerate(index.ids):
        assert {index.ids[n] for n in index.ancestors[row]} == taxonomy.ancestors(id)
        assert [index.ids[n] for n in index.children[row]] == taxonomy.children(id)
        assert all(id in taxonomy.descendants(above) for above in taxonomy.ancestors(id))


def test_a_deep_chain_needs_no_recursion():
    chain = build({str(n): [str((n - 1) % 3000)] for n in range(3000)})
    assert len(chain.report.cut_edges) == 1
    assert len(chain.paths("2999")[0]) == len(chain.ancestors("2999")) + 1 == 3000
    nearest = [chain.index.ids[row] for row in chain.index.ancestors[chain.index.row["2999"]]]
    assert nearest == [str(n) for n in range(2899, 2999)]


def test_round_trips(taxonomy):
    taxonomy = taxonomy.edit(merge={"D5": "D6"})
    assert Taxonomy.from_networkx(taxonomy.to_networkx()) == taxonomy
    copy = pickle.loads(pickle.dumps(taxonomy))
    assert (copy, copy.report) == (taxonomy, taxonomy.report)
    with pytest.raises(InputError, match="directed"):
        Taxonomy.from_networkx(nx.Graph())


def test_mesh_branches_and_categories():
    mesh = Taxonomy(MESH)
    assert mesh.branch("C") == mesh.branch("Diseases") == {"D1", "D2", "D3"}
    assert mesh.branch("C08.12") == {"D3"}
    rooted = mesh.with_mesh_categories()
    assert rooted.roots == ["A", "C"]
    assert rooted.branch("Diseases") == {"C", "D1", "D2", "D3"}
    assert rooted.with_mesh_categories() == rooted
    with pytest.raises(InputError, match="tree number"):
        samples.taxonomy().with_mesh_categories()


def test_edits_are_reported_as_changes(taxonomy):
    edited = taxonomy.edit(
        add=[Label("N1", "Cough", parents=["Lung Diseases"])],
        move={"Asthma": "Infections"},
        rename={"Surgery": "Operations"},
        merge={"Arrhythmia": "Heart Failure"},
        remove="Heart Diseases",
    )
    assert taxonomy == samples.taxonomy()
    assert edited["Arrhythmia"] == edited["D5"] == edited["D6"]
    changes = compare(taxonomy, edited)
    assert vars(changes) == {
        "added": ("N1",),
        "renamed": ("T3",),
        "reworded": ("D6",),
        "moved": ("D2", "D6"),
        "merged": {"D5": "D6"},
        "retired": ("D4",),
    }
    to = dict(zip(taxonomy.index.ids, row_mapping(taxonomy, edited, changes), strict=True))
    assert (to["D4"], to["D5"]) == (-1, edited.index.row["D6"])
    assert not compare(taxonomy, Taxonomy(list(taxonomy)[::-1]))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"add": [Label("D1")]}, "in use"),
        ({"move": {"D0": "D2"}}, "cycle"),
        ({"merge": {"D2": "Asthma"}}, "into itself"),
        ({"remove": ["D2", "Asthma"]}, "twice"),
    ],
)
def test_a_bad_edit_is_refused(taxonomy, edit, message):
    with pytest.raises(InputError, match=message):
        taxonomy.edit(**edit)


@settings(max_examples=100)
@given(graphs, st.permutations(IDS))
def test_any_label_can_be_merged_or_removed(parents, order):
    taxonomy, (gone, heir) = build(parents), order[:2]
    removed = taxonomy.edit(remove=order[:3])
    for id in order[3:]:
        assert removed.ancestors(id) == taxonomy.ancestors(id) - set(order[:3])
    merged = taxonomy.edit(merge={gone: heir})
    assert (merged[gone].id, len(merged)) == (heir, len(IDS) - 1)
    assert not merged.report.undefined_parents


def test_a_heading_that_becomes_a_synonym_was_merged_and_is_remembered():
    old = Taxonomy(
        [Label("1", "Flu"), Label("2", "Grippe"), Label("3", "Cold"), Label("4", "Cold")]
    )
    new = Taxonomy([Label("1", "Flu", synonyms=["Grippe"]), Label("3", "Cold")])
    changes = compare(old, new)
    assert (changes.merged, changes.retired) == ({"2": "1"}, ("4",))
    assert with_history(old, new, changes).retired == {"2": "1", "4": None}


@pytest.mark.slow
@settings(max_examples=150)
@given(
    graphs, st.permutations(IDS), st.sets(st.sampled_from(["0", "c1", "c2", "z"])), st.booleans()
)
def test_an_edit_equals_the_taxonomy_built_afresh(parents, order, new_ids, reloaded):
    old = build({id: parents[id] for id in order})
    if reloaded:
        old = pickle.loads(pickle.dumps(old))
    added = [Label(id, f"New {id}", parents=order[n]) for n, id in enumerate(sorted(new_ids))]
    new = old.edit(add=added, rename={order[0]: "X"}, merge={order[1]: order[2]}, remove=order[3])
    afresh = Taxonomy(list(new), retired=new.retired)
    assert [x.id for x in new] == [order[0], order[2], *order[4:], *sorted(new_ids)]
    assert (new.report, new.index.ids) == (afresh.report, afresh.index.ids)
    assert new.index.parents.tolist() == afresh.index.parents.tolist()
    assert new["x"].id == order[0]
    assert pickle.loads(pickle.dumps(new)) == afresh
    changes = compare(old, new)
    assert changes == compare(old, afresh)
    moved_to = [new.index.ids[row] if row >= 0 else None for row in row_mapping(old, new, changes)]
    assert moved_to == [new.retired.get(id, id) for id in old.index.ids]


def test_new_labels_may_name_each_other_as_parents(taxonomy):
    added = [Label("N2", "Dry Cough", parents="Cough"), Label("N1", "Cough", parents="Asthma")]
    assert taxonomy.edit(add=added).paths("N2") == [["D0", "D1", "D2", "N1", "N2"]]


def test_a_large_taxonomy_comes_back_whole():
    labels = [Label(n, f"Name {n % 900}", "é\ud800" * (n % 2), parents=n // 3) for n in range(1000)]
    original = Taxonomy(labels[::-1])
    copy = pickle.loads(pickle.dumps(original))
    assert copy["name 7 (907)"] == original["907"]
    assert (list(copy), copy.report) == (list(original), original.report)


def test_names_in_several_languages():
    books = Label("1", "kirjat", names={"Finnish": "kirjat", "sv": "böcker", "en_GB": "books"})
    taxonomy = Taxonomy([books, Label("2", "lehdet")], languages=["finnish", "sv", "eng"])
    assert taxonomy.languages == ("fi", "sv", "en")
    asked = ["swedish", "SV", "sv-FI", "en", "de"]
    assert list(map(books.name_in, asked)) == ["böcker", "böcker", "böcker", "books", "kirjat"]
    assert taxonomy["Böcker"] == taxonomy["books"] == books
    renamed = taxonomy.edit(rename={"1": "opukset"})
    assert (renamed["1"].name_in("fi"), renamed["1"].name_in("sv")) == ("opukset", "böcker")
    assert taxonomy.edit(merge={"1": "2"})["böcker"].id == "2"
    for copy in pickle.loads(pickle.dumps(renamed)), Taxonomy.from_networkx(renamed.to_networkx()):
        assert (copy, copy.languages) == (renamed, ("fi", "sv", "en"))
    plain = Taxonomy([Label("1", "kirjat"), Label("2", "lehdet")])
    changes = compare(taxonomy, plain)
    assert changes.reworded == ("1",)
    assert with_history(taxonomy, plain, changes).languages == taxonomy.languages


def test_top_categories_split_a_branch_that_holds_most_labels(taxonomy):
    def sizes(of):
        return {name: len(ids) for name, ids in top_categories(of).items()}

    assert sizes(taxonomy) == {"Diseases": 8, "Therapies": 4}
    leaves = [Label(n, parents=["D1", "D4", "T0"][n % 3]) for n in range(90)]
    assert sizes(taxonomy.edit(add=leaves)) == {
        "Therapies": 34,
        "Heart Diseases": 33,
        "Lung Diseases": 33,
        "Infections": 2,
    }
    assert top_categories(taxonomy, ["D2", "T1"]) == {"Diseases": {"D2"}, "Therapies": {"T1"}}
    assert top_categories(Taxonomy(MESH)) == {"Diseases": {"D1", "D2", "D3"}, "Anatomy": {"D4"}}
    icd = Taxonomy([Label("1", notations="C34.1"), Label("2", notations="A07.2")])
    assert top_categories(icd) == {}


@given(st.lists(st.text("aẞÉe\u0301 \n\t\u00a0\u00a8", max_size=4), max_size=4))
def test_names_are_folded_alike_together_and_alone(names):
    assert _names._each_loose(names) == list(map(_names.loose, names))


@given(st.lists(st.sets(st.integers(0, 11)), max_size=12))
def test_the_reduction_and_the_depths_agree_with_networkx(parents):
    taxonomy = Taxonomy(Label(n, parents={x for x in xs if x < n}) for n, xs in enumerate(parents))
    graph, reduced = taxonomy.to_networkx(), taxonomy.transitive_reduction()
    expected = set(nx.transitive_reduction(graph).edges)
    assert set(reduced.to_networkx().edges) == expected
    assert set(taxonomy.report.redundant_edges) == set(graph.edges) - expected
    assert not reduced.report.redundant_edges
    for id in graph:
        above = graph.subgraph(nx.ancestors(graph, id) | {id})
        assert taxonomy.depth(id) == reduced.depth(id) == nx.dag_longest_path_length(above) + 1
