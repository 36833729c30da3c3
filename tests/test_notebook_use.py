"""What a notebook shows of labels, taxonomies and models, and integers as labels."""

import pickle
import pickletools

import lxml.html
import numpy as np
import pytest
import samples
from gensim.models import KeyedVectors

import gensim_labels
from gensim_labels import Document, Label, Taxonomy

MARKUP = '<img src="x"> & $1'
every_class = pytest.mark.parametrize("kind", ["Label2Vec", "AiTextML", "Tagger"])


def shown(thing):
    page = lxml.html.fromstring(thing._repr_html_())
    assert not page.xpath("//img")
    return page.text_content()


def small(kind, corpus, **options):
    return getattr(gensim_labels, kind)(corpus, vector_size=8, epochs=1, workers=1, **options)


def test_a_label_and_a_taxonomy_show_their_text_as_text():
    fields = {"synonyms": MARKUP, "notations": MARKUP, "names": {"sv": MARKUP}}
    label = Label(f"id {MARKUP}", MARKUP, MARKUP, parents=MARKUP, **fields)
    assert shown(label).count(MARKUP) == 7
    assert shown(Taxonomy([Label(MARKUP), label])).count(MARKUP) == 3
    assert "0 labels" in shown(Taxonomy())


def test_a_large_taxonomy_shows_its_top_and_counts_the_rest():
    wide = Taxonomy(Label(n, parents=[n // 100] if n else []) for n in range(5000))
    assert "and 69 more" in shown(wide)
    assert len(wide._repr_html_()) < 60_000


@every_class
def test_a_model_shows_its_commonest_labels(kind):
    taxonomy = samples.taxonomy().edit(rename={"D2": MARKUP})
    assert "0 of 12" in shown(small(kind, None, taxonomy=taxonomy))
    corpus = [Document("wheeze and cough", ["D2", "T2"])] * 6
    text = shown(small(kind, corpus, taxonomy=taxonomy, comment=MARKUP))
    assert kind in text
    assert f"{MARKUP} (6)" in text


def test_every_completion_is_a_key():
    taxonomy = Taxonomy([Label("1", "Cold"), Label("2", "Cold"), Label("3", "Flu")])
    assert [taxonomy[key].id for key in taxonomy._ipython_key_completions_()] == ["1", "2", "3"]


@every_class
def test_an_integer_means_its_label_and_not_a_row(kind, tmp_path):
    corpus = [Document(f"w{n % 12} common", [n % 12, n % 12 + 1, -50]) for n in range(72)]
    model = small(kind, corpus)
    model.add_labels([Label(100, "w3", parents=2)])
    model.lv.save(str(tmp_path / "vectors"))
    model.save(tmp_path / "model")
    copies = KeyedVectors.load(str(tmp_path / "vectors")), gensim_labels.load(tmp_path / "model").lv
    for vectors in model.lv, model.named_vectors(), *copies:
        assert type(vectors) is KeyedVectors
        assert vectors.most_similar(2) == vectors.most_similar("2")
        assert np.array_equal(vectors[[np.int64(10), -50]], model.lv[["10", "-50"]])
    assert 100 in model.lv
    assert model.similar([2, 3]).equals(model.similar(["2", "3"]))

    assert not any(
        "gensim_labels" in str(x) for _, x, _ in pickletools.genops(pickle.dumps(model.lv))
    )
    model.lv.save_word2vec_format(str(tmp_path / "vectors.txt"))
    assert len((tmp_path / "vectors.txt").read_text().splitlines()) == 1 + len(model.taxonomy)
