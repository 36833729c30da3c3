import pytest
from gensim.models import KeyedVectors

from gensim_labels import Tagger
from gensim_labels.cli import _demo, main


@pytest.mark.slow
def test_the_demo_on_an_excerpt_of_its_data(use_excerpt, monkeypatch, tmp_path, capsys):
    data = use_excerpt(["Seizure", *_demo._ANALOGY])
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--workers", "1"]) == 0
    shown = capsys.readouterr()
    for part in "Mondo", "Nearest to Seizure", "neighbors", "Zero-shot", "zero-shot AP", "AiTextML":
        assert part in shown.out
    assert shown.err == ""  # neither a warning, nor progress bars outside a terminal
    vectors = KeyedVectors.load_word2vec_format("gensim_labels_demo/signs.txt")
    assert len(vectors) == len(data.taxonomy)
    assert Tagger.load("gensim_labels_demo/tagger.model").predict_one("seizures")
