import pytest
import samples
from contract import TEST, trained

from gensim_labels import write_taxonomy
from gensim_labels.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds a corpus, a taxonomy and a Tagger."""
    monkeypatch.chdir(tmp_path)
    samples.write_corpus("test.jsonl", TEST)
    write_taxonomy(samples.taxonomy(), "labels.jsonl")
    trained("Tagger").save("tagger")

    def run(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        return capsys.readouterr()

    return run
