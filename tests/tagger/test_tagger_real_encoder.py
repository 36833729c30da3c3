"""Tagger with real models, which come from the hub. These skip without the `encoder` extra."""

import json
import pickle
import shutil

import pytest

from gensim_labels import Document, InputError, Label, Tagger, Taxonomy
from gensim_labels.cli import main

sentence_transformers = pytest.importorskip("sentence_transformers")

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TAXONOMY = Taxonomy(map(Label, ["dogs", "cooking", "astronomy", "banking"]))
TEXTS = {
    "My puppy barks all night": "dogs",
    "Simmer the onions, then add salt": "cooking",
    "A telescope shows distant galaxies": "astronomy",
}


def best(model, texts):
    return [ranking[0][0] for ranking in model.predict(list(texts))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("encoder")
    sentence_transformers.SentenceTransformer(ENGLISH).save(str(path))
    return path


def test_a_file_and_a_pickle_open_the_encoder_by_name(tmp_path):
    documents = [Document(f"{text} {n}", [id]) for text, id in TEXTS.items() for n in range(10)]
    model = Tagger(documents, taxonomy=TAXONOMY, encoder=ENGLISH, workers=1)
    texts = ["terrier", "Jupiter's moons"]
    assert best(model, texts) == ["dogs", "astronomy"]
    model.save(tmp_path / "model")
    pickled = pickle.dumps(model)
    assert len(pickled) < 5_000_000
    for copy in (Tagger.load(tmp_path / "model"), pickle.loads(pickled)):
        assert copy.encoder == ENGLISH
        assert copy.predict(texts) == model.predict(texts)
    with pytest.raises(InputError, match="other vectors"):
        Tagger.load(tmp_path / "model", encoder=MULTILINGUAL)


def test_texts_in_another_language():
    model = Tagger(taxonomy=TAXONOMY, encoder=MULTILINGUAL, workers=1)
    assert best(model, ["Mein Hund bellt", "望远镜里的星系"]) == ["dogs", "astronomy"]


def test_threads_share_the_encoder():
    model = Tagger(taxonomy=TAXONOMY, encoder=ENGLISH, workers=2)
    assert best(model, list(TEXTS) * 50) == list(TEXTS.values()) * 50


def test_a_folder_that_moved(folder, tmp_path):
    first = shutil.copytree(folder, tmp_path / "first")
    Tagger(taxonomy=TAXONOMY, encoder=first, workers=1).save(tmp_path / "model")
    second = first.rename(tmp_path / "second")
    with pytest.raises(InputError, match=r"first does not exist.*encoder="):
        Tagger.load(tmp_path / "model")
    Tagger.load(tmp_path / "model", encoder=second).save(tmp_path / "model")
    assert best(Tagger.load(tmp_path / "model"), TEXTS) == list(TEXTS.values())


def test_an_encoder_with_its_own_code_is_refused(folder, tmp_path):
    custom = shutil.copytree(folder, tmp_path / "custom")
    (custom / "own.py").write_text("raise SystemExit('this ran')")
    modules = json.loads((custom / "modules.json").read_text())
    modules[-1]["type"] = "own.Module"
    (custom / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(InputError, match="Cannot open the encoder"):
        Tagger(taxonomy=TAXONOMY, encoder=custom)


def test_the_command(folder, tmp_path, capsys):
    corpus, model = tmp_path / "corpus.jsonl", str(tmp_path / "model")
    rows = [{"text": f"{text} {n}", "labels": [id]} for text, id in TEXTS.items() for n in range(9)]
    corpus.write_text("\n".join(map(json.dumps, rows)))
    assert not main(["train", str(corpus), "-o", model, "--encoder", ENGLISH, "--workers", "1"])
    corpus.write_text(json.dumps({"text": "terrier"}))
    capsys.readouterr()
    assert not main(["predict", model, str(corpus), "--topn", "1", "--encoder", str(folder)])
    assert "dogs" in capsys.readouterr().out
