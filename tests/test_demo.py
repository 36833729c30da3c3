from dataclasses import replace

from gensim.models import KeyedVectors

from gensim_labels import Tagger, Taxonomy, datasets
from gensim_labels.cli import _demo, main


def excerpt(data, size):
    """Keep some diseases with a few signs each, and the part of the hierarchy that they need."""
    documents = [replace(x, labels=x.labels[:4]) for x in data.documents[:size]]
    named = {data.taxonomy[name].id for name in ("Seizure", *_demo._ANALOGY)}
    used = named.union(*(document.labels for document in documents))
    kept = used.union(*map(data.taxonomy.ancestors, used))
    taxonomy = Taxonomy(label for label in data.taxonomy if label.id in kept)
    return replace(data, taxonomy=taxonomy, documents=documents, label_sets=documents)


def test_the_demo_on_an_excerpt_of_its_data(monkeypatch, tmp_path, capsys):
    data = excerpt(datasets.load_phenotypes(), 150)
    monkeypatch.setattr(datasets, "load_phenotypes", lambda: data)
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--workers", "1"]) == 0
    shown = capsys.readouterr()
    for part in "Mondo", "Nearest to Seizure", "neighbors", "Zero-shot", "zero-shot AP", "AiTextML":
        assert part in shown.out
    assert shown.err == ""  # neither a warning, nor progress bars outside a terminal
    vectors = KeyedVectors.load_word2vec_format("gensim_labels_demo/signs.txt")
    assert len(vectors) == len(data.taxonomy)
    assert Tagger.load("gensim_labels_demo/tagger.model").predict_one("seizures")
