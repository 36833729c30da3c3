"""What any release saved or pickled still opens, answers as it did, and trains on."""

import json
from pathlib import Path

import pytest
import samples
from fixtures import catalogue, corpora
from fixtures.make import GOUT, TEXTS, answers, opened

from gensim_labels import LabelCounts, LabelPairs
from gensim_labels._storage.migrations import FORMAT_VERSION
from gensim_labels.sklearn import TaggerClassifier

FIXTURES = Path(__file__).with_name("fixtures")
FILES = sorted(FIXTURES.glob("format*/*.model"))
PICKLES = sorted(FIXTURES.glob("format*/pickled_*.pickle"))
VERSIONS = range(1, FORMAT_VERSION + 1)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def assert_answers_as_saved(model, path):
    expected = json.loads(path.with_suffix(".json").read_text())
    said = answers(model)
    assert said.keys() == expected.keys()
    for question, answer in expected.items():
        assert dict(said[question]) == pytest.approx(dict(answer), rel=1e-3, abs=1e-5), question


@pytest.mark.parametrize("version", VERSIONS)
def test_each_format_has_a_file_and_a_pickle_of_each_kind(version):
    def kinds(paths):
        return {type(opened(p)).__name__ for p in paths if p.parent.name == f"format{version}"}

    assert kinds(FILES) == {"AiTextML", "Label2Vec", "LabelCounts", "Tagger"}
    assert kinds(PICKLES) == kinds(FILES) | {"TaggerClassifier"}


@each(FILES)
@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_file_answers_as_it_did(path, mmap):
    assert_answers_as_saved(opened(path, mmap=mmap), path)


@each(PICKLES)
def test_a_pickle_answers_as_it_did(path):
    assert_answers_as_saved(opened(path), path)


@each(FILES)
def test_it_answers_the_same_once_saved_in_the_current_format(path, tmp_path):
    opened(path).save(tmp_path / "again.model")
    assert_answers_as_saved(opened(tmp_path / "again.model"), path)


@pytest.mark.slow
@each(FILES + PICKLES)
def test_it_takes_more_documents(path):
    model = opened(path)
    if isinstance(model, TaggerClassifier):
        model = model.tagger_
    in_german = path.stem.startswith("catalogue")
    more = catalogue.documents(30, seed=2) if in_german else samples.documents(10, seed=1)
    if isinstance(model, LabelCounts):
        assert (model + LabelCounts(more)).documents == model.documents + len(more)
    else:
        label = more[0].labels[0]
        before, count = model.lv.vectors.copy(), model.label_counts[label]
        if getattr(model, "solver", None) == "sgd":  # as in gensim, only build_vocab counts
            model.build_vocab(more, update=True)
        model.train(more)
        assert (model.lv.vectors != before).any()
        assert model.label_counts[label] > count


@pytest.mark.parametrize("version", VERSIONS)
def test_other_pickled_objects_are_whole(version):
    values = opened(FIXTURES / f"format{version}" / "values.pickle")
    assert values["label"] == GOUT
    assert values["taxonomy"] == samples.taxonomy()
    assert values["taxonomy"].ancestors("Asthma") == {"D0", "D1"}
    assert values["taxonomy_report"] == samples.taxonomy().report
    assert values["documents"] == samples.documents(2)
    assert list(values["pairs"]) == list(LabelPairs([["D2", "T2"]], samples.taxonomy()))
    assert values["corpus_report"].documents == 60
    assert values["changes"].added == ("N1",)
    assert values["explanation"].text == TEXTS[0]
    assert '"asthma" at 0–6' in repr(values["explanation"])


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_pickled_corpus_reads_its_files_again(version, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_files()
    corpus = opened(FIXTURES / f"format{version}" / "corpora.pickle")
    found = [(document.full_text.strip(), document.labels) for document in corpus]
    assert found == [("A fine blade", ("Saws",))] * len(corpora.FILES)
