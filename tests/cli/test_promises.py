"""A command that is asked for a precision or a recall delivers it, or says why it cannot."""

import json
from dataclasses import replace
from functools import cache

import openpyxl
import pytest
import samples
from contract import TEST, build

from gensim_labels import Document, Label, Taxonomy

UNLABELLED = [Document(f"tax return number {n} for the year") for n in range(30)]
CHOICES = "--unlabelled negative", "--unlabelled skip"

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


@cache
def unexplained():
    return build("Tagger", [*samples.documents(40), *UNLABELLED])


@pytest.mark.parametrize(
    "line",
    [
        "threshold m",
        "threshold m --precision 0.6",
        "predict m test.jsonl --recall 0.6",
        "predict m test.jsonl --precision 0.6 --review -o review.xlsx",
        "predict m test.jsonl --precision 0.6 --scheduler local -o parts",
    ],
)
def test_unexplained_unlabelled_documents_allow_no_promise(run, line):
    unexplained().save("m")
    shown = run(line, status=1)
    assert shown.out == ""
    assert all(choice in shown.err for choice in CHOICES)


def test_nor_is_a_precision_shown_for_them(run):
    samples.write_corpus("mixed.jsonl", [*TEST, *UNLABELLED])
    for line in "train mixed.jsonl -o m --vector-size 16", "inspect m":
        shown = "".join(run(line))
        assert "best F1" not in shown
        assert all(choice in shown for choice in CHOICES)
    assert "stays empty" in run("predict m --text asthma --review -o review.xlsx").err


@pytest.mark.parametrize("choice", CHOICES)
def test_either_choice_brings_the_thresholds_back(run, choice):
    unexplained().save("m")
    others = [replace(x, text=f"another {x.text}") for x in UNLABELLED]
    samples.write_corpus("mixed.jsonl", [*TEST, *others])
    assert "best F1" in run(f"calibrate m mixed.jsonl -o m {choice}").err
    assert 0 < float(run("threshold m --precision 0.6").out) < 1


def test_a_batch_of_another_kind_points_to_calibrate(run):
    samples.write_corpus("sample.jsonl", samples.documents(100, seed=2))
    run("calibrate tagger sample.jsonl -o tagger")
    line = "predict tagger batch.jsonl --precision 0.8 -q"
    samples.write_corpus("batch.jsonl", TEST)
    assert run(line).err == ""
    # The sample must reach beyond the first documents.
    titles = [Document(x.title) for x in samples.documents(500, seed=4)]
    samples.write_corpus("batch.jsonl", [*samples.documents(300, seed=3), *titles])
    shown = run(line).err
    assert "unlike those" in shown
    assert "gensim-labels calibrate" in shown
    assert run("predict tagger batch.jsonl --threshold 0.5 -q").err == ""


@pytest.mark.slow
def test_a_batch_on_a_cluster_is_compared_too(run):
    samples.write_corpus("titles.jsonl", [Document(x.title) for x in TEST])
    shown = run("predict tagger titles.jsonl --precision 0.8 --scheduler local --workers 1 -o out")
    assert "they have 4 words" in shown.err


@pytest.mark.parametrize("flags", ["--recall 0.7 --topn 1", "--precision 0.8 --within T0"])
def test_a_filter_voids_the_promise(run, flags):
    assert f"measured without {flags.split()[2]}" in run(f"predict tagger test.jsonl {flags}").err


@pytest.mark.slow
def test_a_recall_is_delivered_where_documents_have_over_ten_labels(run):
    words = [f"topic{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    labels = Taxonomy(Label(word) for word in words)
    own = [(words * 2)[n % 26 :][:20] for n in range(60)]
    documents = [Document(" ".join(x + [f"case{n}"] * 9), x, id=str(n)) for n, x in enumerate(own)]
    build("Tagger", documents[:40], taxonomy=labels).save("m")
    samples.write_corpus("new.jsonl", documents[40:])
    lines = run("predict m new.jsonl --recall 0.7").out.splitlines()
    found = [{label["id"] for label in json.loads(line)["labels"]} for line in lines]
    right = sum(len(ids.intersection(x)) for ids, x in zip(found, own[40:], strict=True))
    assert right / (20 * 20) >= 0.65

    run("predict m new.jsonl --recall 0.7 --review -o review.xlsx")
    header, *rows = openpyxl.load_workbook("review.xlsx").worksheets[0].values
    automatic = sum(row[header.index("automatic")] == "yes" for row in rows)
    assert automatic == sum(map(len, found))
