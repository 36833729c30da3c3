"""What any release saved still opens, answers as it did, and trains on."""

import json
from pathlib import Path

import pytest
import samples
from fixtures.make import answers

from gensim_labels import LabelCounts, load
from gensim_labels.storage import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("fixtures")
FILES = sorted(FIXTURES.glob("format*/*.model"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name}/{p.stem}")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_has_a_file_of_each_kind(version):
    kinds = {type(load(path)).__name__ for path in FIXTURES.glob(f"format{version}/*.model")}
    assert kinds >= {"AiTextML", "Label2Vec", "LabelCounts", "Tagger"}


@each_file
@pytest.mark.parametrize("mmap", [None, "r"])
def test_it_answers_as_it_did(path, mmap):
    expected, said = (
        json.loads(path.with_suffix(".json").read_text()),
        answers(load(path, mmap=mmap)),
    )
    assert said.keys() == expected.keys()
    for question, answer in expected.items():
        assert dict(said[question]) == pytest.approx(dict(answer), rel=1e-3, abs=1e-5)


@each_file
def test_it_takes_more_documents(path):
    model, more = load(path), samples.documents(10, seed=1)
    if isinstance(model, LabelCounts):
        assert (model + LabelCounts(more)).documents == model.documents + 10
    else:
        before = model.lv["D2"].copy()
        model.train(more)
        assert (model.lv["D2"] != before).any()
