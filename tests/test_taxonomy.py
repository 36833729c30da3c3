import pickle

import networkx as nx
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import InputError, Label, Taxonomy
from gensim_labels.taxonomy import compare, row_mapping, with_history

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
    assert len(chain.paths("2999")[0]) == len(chain.index.ancestors[chain.index.row["2999"]]) + 1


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
