"""The explorer's file and what it is made from. tests/service/test_browser.py opens it."""

import json
import re

import numpy as np
import pytest
from contract import trained

from gensim_labels import DataWarning, InputError, Label, Label2Vec, Taxonomy, plots
from gensim_labels._page.layout import Layout
from gensim_labels._page.search import LabelSearch


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])


def test_the_file_has_the_labels_and_nothing_of_a_document(tmp_path):
    plots.explorer(trained("Tagger")).save(tmp_path / "map.html")
    html = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert "Heart Failure" in html and "doc0" not in html
    assert re.findall(r"https?://[^\"]*", html) == ["http://www.w3.org/2000/svg"]


def test_no_text_becomes_markup():
    name = '</script><img src=x> "&amp;'
    page = plots.explorer(Label2Vec([[name, "tea"]]), title=name)
    assert "<img" not in page.html + page._repr_html_()
    assert name in data_of(page)["ids"]


def test_a_part_of_the_labels_comes_with_its_ancestors():
    model = trained("Label2Vec")
    assert sorted(data_of(plots.explorer(model, within="T2"))["ids"]) == ["T0", "T2"]
    with pytest.warns(DataWarning, match="leaves out the 10 least used of 12"):
        assert sorted(data_of(plots.explorer(model, topn=1))["ids"]) == ["T0", "T2"]
    with pytest.raises(InputError, match="Expected a Label2Vec"):
        plots.explorer(model.lv)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("heart", ["H", "F", "B", "S"]),  # whole, at the start, a later word, inside a word
        ("FAIL hea", ["F"]),
        ("cardiac ins", ["F"]),
        ("hjarta", ["H"]),
        ("79.3", ["B"]),
        ("S", ["S"]),
        (" - ", []),
    ],
)
def test_the_search_completes_names_synonyms_and_notations(typed, expected):
    taxonomy = Taxonomy(
        [
            Label("B", "Broken heart", notations=["79.31"]),
            Label("F", "Heart failure", synonyms=["Cardiac\ninsufficiency"]),
            Label("H", "Heart", names={"sv": "Hjärta"}),
            Label("S", "Sweethearts"),
        ]
    )
    search = LabelSearch(taxonomy.index, np.array([5, 1, 0, 9]))
    found = search.complete(typed, limit=len(expected) or 5)
    assert [taxonomy.index.ids[row] for row, _ in found] == expected


def test_a_label_that_is_no_anchor_lies_among_its_like():
    random = np.random.default_rng(1)
    clusters = np.arange(120) % 3
    vectors = np.eye(8)[clusters] + random.normal(0, 0.05, (120, 8))
    places = Layout(vectors, np.arange(60)).places(np.arange(120))
    distances = np.linalg.norm(places[60:, None] - places[None, :60], axis=2)
    assert (clusters[distances.argmin(axis=1)] == clusters[60:]).all()
