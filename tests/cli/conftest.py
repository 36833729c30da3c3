import shutil

import pytest
import samples
from contract import TEST, trained

from gensim_labels import write_taxonomy
from gensim_labels.cli import main


@pytest.fixture(scope="session")
def starting_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    samples.write_corpus(folder / "test.jsonl", TEST)
    write_taxonomy(samples.taxonomy(), folder / "labels.jsonl")
    trained("Tagger").save(folder / "tagger")
    return folder


@pytest.fixture
def run(starting_files, tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds a corpus, a taxonomy and a Tagger."""
    shutil.copytree(starting_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        return capsys.readouterr()

    return run
