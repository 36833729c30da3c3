import catalogues
import pytest

from gensim_labels import Label, Label2Vec, plots


def test_it_shows_both_families_and_the_nearest_labels_at_their_cosines():
    taxonomy = catalogues.taxonomy().edit(move={"L000": "T21"}, rename={"T21": "Cost $a$"})
    model = Label2Vec(
        catalogues.label_sets(),
        taxonomy=taxonomy,
        solver="counts",
        vector_size=16,
        hierarchy_weight=0,
    )
    ax = plots.label_family(model, "L000", "T00", topn=2)
    ax.figure.canvas.draw()
    names = [text.get_text() for text in ax.get_yticklabels()]
    assert names[::3] == [
        "Now under Cost $a$",
        f"Proposed: {taxonomy['T00'].name}",
        "Nearest labels",
    ]
    assert [taxonomy[name].parents for name in names[1:3] + names[4:6]] == [("T21",)] * 2 + [
        ("T00",)
    ] * 2
    nearest = model.similar("L000", topn=2, min_count=1)
    assert names[7:] == nearest.name.tolist()
    assert [line.get_xdata()[1] for line in ax.lines[4:6]] == pytest.approx(nearest.score, abs=1e-5)


def test_an_unused_sibling_is_no_evidence_for_the_family():
    taxonomy = catalogues.taxonomy().edit(add=[Label("unused", parents="T00")])
    model = Label2Vec(catalogues.label_sets(), taxonomy=taxonomy, solver="counts", vector_size=16)
    names = {text.get_text() for text in plots.label_family(model, "L000").get_yticklabels()}
    assert taxonomy["L001"].name in names
    assert "unused" not in names
