"""The pictures of labels show the right ones, in the right places."""

import csv
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import samples
from contract import every_model, trained
from gensim.models import KeyedVectors
from sklearn.decomposition import PCA

import gensim_labels
from gensim_labels import InputError, Label, Label2Vec, Taxonomy, plots


def names(ax):
    return {" ".join(text.get_text().split()) for text in ax.texts}


def dots(ax):
    return {group.get_label(): len(group.get_offsets()) for group in ax.collections}


def trained_on(labels):
    ids = [label.id for label in labels]
    return Label2Vec([ids], taxonomy=Taxonomy(labels), vector_size=4, workers=1)


def test_a_map_is_coloured_by_root_and_repeatable(model):
    first, second = plots.label_map(model), plots.label_map(model, ax=plt.subplots()[1])
    assert dots(first) == {"Diseases": 8, "Therapies": 4}
    assert np.array_equal(first.collections[0].get_offsets(), second.collections[0].get_offsets())


def test_a_lone_root_gives_way_to_its_children(model):
    # Pneumonia is under two of them, and Diseases itself under none.
    expected = {"Heart Diseases": 3, "Lung Diseases": 2, "Infections": 1, "several, or another": 2}
    assert dots(plots.label_map(model, within="Diseases")) == expected


def test_a_map_takes_the_most_used_labels_and_chosen_categories(model):
    ax = plots.label_map(model, topn=4, categories=["Therapies", "Diseases"], legend=False)
    uses = [label for document in samples.documents() for label in document.labels]
    top = sorted(set(uses), key=uses.count)[-4:]
    assert dots(ax)["Therapies"] == sum(label.startswith("T") for label in top)
    assert sum(dots(ax).values()) == 4
    assert ax.get_legend() is None


def test_mesh_is_coloured_by_tree_number():
    numbers = [["C08.127"], ["C14.280"], ["A04.411"], ["A07.541", "C14.100"]]
    model = trained_on([Label(str(n), notations=codes) for n, codes in enumerate(numbers)])
    assert dots(plots.label_map(model)) == {"Diseases": 2, "Anatomy": 1, "several, or another": 1}


def test_a_flat_vocabulary_is_named_instead_of_coloured():
    ax = plots.label_map(Label2Vec([list("abc"), list("cde")], vector_size=4, workers=1))
    assert names(ax) == set("abcde")


@pytest.mark.slow
def test_plain_vectors_with_their_taxonomy_give_the_models_pictures(model):
    def pictures(source, **options):
        axes = [
            plots.label_pca(source, ["Asthma", "D6", "Diet Therapy"], **options),
            plots.label_family(source, "Asthma", "Therapies", **options),
        ]
        points = axes[0].collections[0].get_offsets().round(5).tolist()
        ticks = [text.get_text() for text in axes[1].get_yticklabels()]
        return points, names(axes[0]), ticks, dots(plots.label_map(source, **options))

    exported = model.named_vectors(underscores=True)
    assert pictures(exported, taxonomy=model.taxonomy) == pictures(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    "clusters",
    [
        {7: "low", 3: "low", 0: 1, 1: None},
        {"low": [7, 3], 1: {0}},
        pd.Series({7: "low", 3: "low", 0: 1}),
    ],
)
def test_any_keyed_vectors_are_coloured_by_a_dict_of_clusters(clusters, tmp_path):
    vectors = KeyedVectors(3)
    vectors.add_vectors([7, 3, 0, 1, "a b"], np.random.default_rng(0).normal(size=(5, 3)))
    expected = {"low": 2, "1": 1, "several, or another": 2}
    assert dots(plots.label_map(vectors, categories=clusters)) == expected
    ax = plots.label_pca(vectors, vectors.index_to_key, categories=clusters)
    assert (dots(ax), names(ax)) == (expected, {"7", "3", "0", "1", "a b"})
    fewer = plots.label_pca(vectors, [0, 1], categories=clusters).collections[0]
    assert np.array_equal(fewer.get_facecolor(), ax.collections[1].get_facecolor())
    plots.export_projector(vectors, tmp_path, categories=clusters)
    assert (tmp_path / "metadata.tsv").read_text().splitlines()[1] == "7\t7\tlow\t(unknown)"
    with pytest.raises(KeyError, match="no key 2"):
        plots.label_pca(vectors, [7, 2])


def test_a_hierarchy_is_drawn_without_redundant_edges():
    closure = Taxonomy(Label(n, parents=range(n)) for n in range(5))
    assert names(plots.hierarchy(closure, 0)) == {"0", "1"}
    assert len(plots.hierarchy(closure, 4).patches) == 4


def test_pca_agrees_with_scikit_learn_and_arrows_join_their_labels(model):
    ax = plots.label_pca(model, ["Asthma", "D2", "Surgery"], arrows=[("D6", "Diet Therapy")])
    assert names(ax) == {"Asthma", "Surgery", "Heart Failure", "Diet Therapy"}
    unit = [model.lv.get_vector(id, norm=True) for id in ["D2", "T3", "D6", "T1"]]
    points = np.array([text.xy for text in ax.texts])
    np.testing.assert_allclose(abs(points), abs(PCA(2).fit_transform(unit)), atol=1e-5)
    [arrow] = ax.patches
    ax.figure.canvas.draw()
    np.testing.assert_allclose(arrow.get_path().vertices[0], points[2], atol=0.1)


def test_a_hierarchy_shows_every_path_up_and_counts_what_it_omits():
    taxonomy = samples.taxonomy()
    ax = plots.hierarchy(taxonomy, "Pneumonia")
    assert names(ax) == {"Pneumonia", "Lung Diseases", "Infections", "Diseases"}
    assert len(ax.patches) == 4
    assert names(plots.hierarchy(taxonomy, "T0", depth=0)) == {"Therapies"}
    ax = plots.hierarchy(taxonomy, max_children=1)
    assert names(ax) == {"Diseases", "Heart Diseases", "2 more", "1 more"}


@pytest.mark.parametrize("kind", ["Label2Vec", "AiTextML", "Tagger"])
def test_the_projector_gets_each_models_vectors_and_names(kind, tmp_path):
    taxonomy = samples.taxonomy().edit(rename={"D2": "=Asthma\tand\nwheeze é"})
    documents = samples.documents(60)
    model = getattr(gensim_labels, kind)(documents, taxonomy=taxonomy, epochs=1, workers=1)
    folder = plots.export_projector(model, tmp_path / "new" / "folder")
    with (folder / "metadata.tsv").open(encoding="utf-8") as file:
        rows = {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}
    uses = str(sum("D2" in document.labels for document in documents))
    expected = {"name": "'=Asthma and wheeze é", "id": "D2", "category": "Diseases", "uses": uses}
    assert rows["D2"] == expected
    np.testing.assert_allclose(np.loadtxt(folder / "vectors.tsv"), model.lv[list(rows)], rtol=1e-6)
    assert 'tensor_path: "vectors.tsv"' in (folder / "projector_config.pbtxt").read_text()
    assert len(plots.training_curves(model).lines) == len(model.losses[0])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model: plots.label_map(model.lv.vectors), "Expected a Label2Vec"),
        (lambda model: plots.label_map(model.lv, within="D0"), "need taxonomy="),
        (lambda model: plots.label_map(model.lv, categories=["D0"]), "need taxonomy="),
        (lambda model: plots.label_family(model.lv, "D2"), "need taxonomy="),
        (lambda model: plots.label_map(model, categories={"D2": 1, "a": ["D3"]}), "mix"),
        (lambda model: plots.label_map(model.lv, taxonomy=[Label("x")]), "No key is a label"),
        (lambda model: plots.label_map(Label2Vec()), "train it first"),
        (lambda model: plots.label_map(model, ["D1", "D2"]), "4 labels or more"),
        (lambda model: plots.label_map(model, ["D1"], within="D0"), "not both"),
        (lambda model: plots.label_pca(model, "Asthma"), "at least 2"),
        (lambda model: plots.label_pca(model, arrows=("D1", "D2")), "pairs"),
        (lambda model: plots.hierarchy(model, ax=[]), "one matplotlib Axes"),
        (lambda model: plots.hierarchy(Taxonomy()), "no labels"),
        (
            lambda _: plots.hierarchy(Taxonomy(map(Label, range(400))), range(400)),
            "too many to read",
        ),
    ],
)
def test_bad_input_is_explained_and_leaves_no_figure(model, draw, message):
    with pytest.raises(InputError, match=message):
        draw(model)
    assert not plt.get_fignums()


def test_an_unknown_label_gets_its_near_misses(model):
    with pytest.raises(KeyError, match="Asthma"):
        plots.label_pca(model, ["Astma", "Surgery"])


def test_without_matplotlib_the_error_names_the_extra():
    code = "import sys; sys.modules['matplotlib'] = None; import gensim_labels.plots"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "'plot' extra" in result.stderr


@every_model
def test_sorting_the_vectors_changes_no_picture(kind, tmp_path):
    def pictures():
        points = plots.label_pca(model, ["D2", "D6", "T1"]).collections[0].get_offsets()
        folder = plots.export_projector(model, tmp_path, labels=["D2", "T1"])
        return points.tolist(), [path.read_text() for path in sorted(folder.iterdir())]

    model = trained(kind)
    before = pictures()
    model.lv.sort_by_descending_frequency()
    assert pictures() == before
