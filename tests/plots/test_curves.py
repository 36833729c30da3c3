import matplotlib.pyplot as plt
import numpy as np
import pytest
import samples

from gensim_labels import InputError, Label2Vec, evaluation, plots

TEST = samples.documents(40, seed=1)


def scores(seed):
    matrix = np.random.default_rng(seed).random((len(TEST), len(samples.TOPICS)))
    return evaluation.Scores(matrix, labels=list(samples.TOPICS), train=samples.documents(30))


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_training_curves_count_epochs_from_one(model):
    ax = plots.training_curves(model)
    expected = [[n, epoch["loss"]] for n, epoch in enumerate(model.losses, 1)]
    assert ax.lines[0].get_xydata().tolist() == expected
    assert ax.get_legend() is None


def test_models_differ_in_colour_and_their_losses_in_dashes():
    history = [{"rank": 2.0, "total": 3.0}, {"rank": 1.0, "total": 2.0}]
    ax = plots.training_curves({"a": history, "b": history[:1]})
    assert legend(ax) == ["a: rank", "a: total", "b: rank", "b: total"]
    colours, dashes = zip(*[(x.get_color(), x.get_linestyle()) for x in ax.lines], strict=True)
    assert colours[0] == colours[1] != colours[2] == colours[3]
    assert dashes[0] == dashes[2] != dashes[1] == dashes[3]
    assert legend(plots.training_curves({"a": history, "b": history}, losses="rank")) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "options", "columns"),
    [
        ("rank_by_frequency", {}, ["min_count", "average_rank"]),
        ("rank_by_frequency", {"measure": "recall"}, ["min_count", "recall"]),
        ("calibration", {}, ["mean_score", "precision"]),
        ("precision_coverage", {}, ["coverage", "precision"]),
        ("precision_coverage", {"x": "recall"}, ["recall", "precision"]),
    ],
)
def test_curves_show_the_evaluations_tables(name, options, columns):
    draw, ax = getattr(plots, name), plt.subplots()[1]
    tables = [getattr(evaluation, name)(scores(seed), TEST) for seed in range(3)]
    assert draw({"a": scores(0), "b": scores(1)}, iter(TEST), ax=ax, **options) is ax
    draw({"c": tables[2]}, ax=ax, **options)
    ax.figure.canvas.draw()
    assert legend(ax) == ["a", "b", "c"]
    lines = ax.get_legend_handles_labels()[0]
    assert len({line.get_color() for line in lines}) == 3
    for line, table in zip(lines, tables, strict=True):
        np.testing.assert_allclose(line.get_xydata(), table[columns].drop_duplicates(columns[0]))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.training_curves(Label2Vec()), "train the model first"),
        (lambda: plots.training_curves("model"), "Expected a model"),
        (lambda: plots.training_curves([{"loss": 1}], losses="rank"), "one of 'loss'"),
        (lambda: plots.calibration({}), "nothing to plot"),
        (lambda: plots.calibration(scores(0)), "test documents"),
        (lambda: plots.precision_coverage(scores(0), TEST, x="y"), "x must be one of"),
    ],
)
def test_bad_input_is_explained(draw, message):
    with pytest.raises(InputError, match=message):
        draw()
