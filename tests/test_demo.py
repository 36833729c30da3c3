import re

import pytest
from gensim.models import KeyedVectors

from gensim_labels import Label2Vec, Tagger
from gensim_labels.cli import _demo, main


@pytest.mark.slow
def test_the_demo_on_an_excerpt_of_its_data(use_excerpt, monkeypatch, tmp_path, capsys):
    data = use_excerpt(["Seizure", *_demo._ANALOGY])
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--workers", "1", "--quiet"]) == 0
    shown = capsys.readouterr()
    for part in "Mondo", "Nearest to Seizure", "neighbors", "Zero-shot", "zero-shot AP", "AiTextML":
        assert part in shown.out
    recalls = dict(re.findall(r"(AiTextML|The commonest signs) +\S+ \S+ (0\.\d+)", shown.out))
    assert float(recalls["AiTextML"]) > float(recalls["The commonest signs"])
    assert shown.err == ""  # not even a warning
    vectors = KeyedVectors.load_word2vec_format("gensim_labels_demo/signs.txt")
    assert len(vectors) == len(data.taxonomy)
    assert Tagger.load("gensim_labels_demo/tagger.model").predict_one("seizures")


def test_the_demo_keeps_a_model_of_another_kind(tmp_path, capsys):
    Label2Vec([["tea", "cup"]]).save(tmp_path / "tagger.model")
    assert main(["demo", "-o", str(tmp_path)]) != 0
    assert "holds a saved Label2Vec" in capsys.readouterr().err
