"""Names are whole, large enough and apart, judged by their boxes as rendered."""

import io
import random
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text

from gensim_labels import DataWarning, Label, Label2Vec, Taxonomy, plots

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")
WORDS = ["Acute", "Chronic", "Renal", "Pulmonary", "Insufficiency", "Therapy", "of", "Type II"]


def random_model(size, seed, roots=3):
    rng = random.Random(seed)
    labels = [
        Label(
            str(n),
            " ".join([*rng.sample(WORDS, rng.randint(1, 4)), str(n)]),
            parents=rng.sample(range(n // 2), rng.choice([1, 1, 2])) if n > roots else [],
        )
        for n in range(size)
    ]
    sets = [[str(n), str(rng.randrange(size))] for n in range(size)]
    return Label2Vec(sets, taxonomy=Taxonomy(labels), vector_size=8, epochs=1, workers=1)


def boxes(ax):
    ax.figure.canvas.draw()
    texts = [*ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else [])]
    return {text: Text.get_window_extent(text) for text in texts if text.get_visible()}


def assert_readable(ax, count):
    found = boxes(ax)
    assert len(found) == count
    for (a, first), (b, second) in combinations(found.items(), 2):
        assert not first.overlaps(second), (a, b)
    for text, box in found.items():
        assert text.get_fontsize() >= 7
        assert all(ax.figure.bbox.contains(*corner) for corner in box.corners()), text


@pytest.mark.slow
@pytest.mark.parametrize("size", [5, 25, 60])
def test_pca_names_cover_neither_each_other_nor_a_point(size):
    model = random_model(size, seed=size)
    ax = plots.label_pca(model, model.lv.index_to_key, arrows=[("0", "1"), ("2", "3")])
    assert_readable(ax, size)
    points = ax.transData.transform(ax.collections[0].get_offsets())
    assert not any(box.count_contains(points) for box in boxes(ax).values())


def test_labels_on_one_spot_are_all_named():
    model = random_model(15, seed=0)
    model.lv.vectors[1:] = model.lv.vectors[1]
    assert_readable(plots.label_pca(model, model.lv.index_to_key), 15)


@pytest.mark.slow
def test_names_follow_a_change_of_size_resolution_and_view():
    model = random_model(14, seed=1)
    figure, (ax, _) = plt.subplots(1, 2, figsize=(16, 8))
    plots.label_pca(model, model.lv.index_to_key, ax=ax)
    assert_readable(ax, 14)
    figure.set(size_inches=(8, 4), dpi=160)
    figure.tight_layout()
    figure.savefig(io.BytesIO(), format="svg")
    assert_readable(ax, 14)
    ax.set(aspect="auto", xlim=(0, 2))
    assert_readable(ax, (ax.collections[0].get_offsets()[:, 0] >= 0).sum())


@pytest.mark.slow
def test_names_without_room_are_left_out_with_a_warning():
    model = random_model(40, seed=2)
    ax = plots.label_pca(model, model.lv.index_to_key, ax=plt.subplots(figsize=(3, 2))[1])
    with pytest.warns(DataWarning, match=r"no room for \d+ of 40 names"):
        shown = len(boxes(ax))
    assert 0 < shown < 40
    assert_readable(ax, shown)


@pytest.mark.slow
@pytest.mark.parametrize("own_axes", [False, True])
def test_a_maps_names_and_legend_are_readable(own_axes):
    ax = plt.subplots()[1] if own_axes else None
    ax = plots.label_map(random_model(40, seed=3), names=list("123456"), ax=ax)
    assert_readable(ax, 6 + len(ax.get_legend().get_texts()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_no_name_or_edge_of_a_hierarchy_runs_through_another_name(seed):
    ax = plots.hierarchy(random_model(30, seed), depth=9, max_children=30)
    assert_readable(ax, 30)
    plates = {text: text.get_bbox_patch().get_window_extent().padded(-4) for text in ax.texts}
    for edge in ax.patches:
        curves = edge.get_path().iter_bezier()
        line = np.vstack([curve(np.linspace(0, 1, 20)) for curve, _ in curves])
        line = ax.transData.transform(line[line[:, 0] < line[-1, 0] - 1])
        for text, box in plates.items():
            starts_here = text.get_position() == tuple(edge.get_path().vertices[0])
            assert starts_here or not box.count_contains(line)


def test_a_hierarchy_shrinks_to_fit_and_warns_when_that_is_too_small(model):
    figure, ax = plt.subplots(figsize=(4.1, 2.8))
    plots.hierarchy(model, depth=2, ax=ax)
    assert_readable(ax, 12)
    assert ax.texts[0].get_fontsize() < 9
    figure.set_size_inches(2, 1)
    with pytest.warns(DataWarning, match="needs axes of"):
        figure.canvas.draw()


def test_a_name_is_never_read_as_a_formula():
    odd = [r"US$ 5 to \nonsense{ US$ 9", "_private"]
    labels = [Label(name, name) for name in odd]
    labels += [Label(str(n), parents=[odd[n % 2]]) for n in range(4)]
    model = Label2Vec([list("0123")], taxonomy=Taxonomy(labels), vector_size=4, workers=1)
    assert_readable(plots.label_pca(model, odd), 2)
    assert_readable(plots.hierarchy(model), 6)
    assert_readable(plots.label_map(model), 2)
