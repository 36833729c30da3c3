"""The commands keep a model and its private examples together, and can forget a document."""

import io
import os
import shutil
import stat
import sys
import zlib
from pathlib import Path

import pytest
import samples
from contract import TEST

from gensim_labels import Document, load
from gensim_labels._storage.file import read_header

CASE = Document("patient Zwolinska has a wheezing cough", ["D5"], id="case-17")


def neighbours(path):
    return [id for id, _ in load(path).explain(CASE, "D5").neighbors]


def readable(*paths):
    """Return all that the files hold, with their compressed headers unpacked."""
    return b"".join(Path(x).read_bytes() + repr(read_header(x)).encode() for x in paths).lower()


@pytest.fixture
def with_case(run):
    samples.write_corpus("case.jsonl", [CASE])
    run("learn tagger case.jsonl -o tagger")


def test_forget_takes_a_document_out_of_both_files(run, with_case):
    assert b"zwolinska" in readable("tagger.examples")
    assert "can still reflect" in run("forget tagger case-17").err
    content = readable("tagger", "tagger.examples")
    assert (b"zwolinska" in content, b"case-17" in content) == (False, False)
    assert "corrections: 0" in run("inspect tagger").out


def test_forget_reads_ids_from_a_file_or_a_pipe(run, monkeypatch):
    Path("ids.txt").write_bytes(b"\xef\xbb\xbfdoc0-1\r\n\r\n doc0-2 \r\n")
    run("forget tagger doc0-3 --ids-file ids.txt")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"doc0-4\n")))
    run("forget tagger --ids-file -")
    assert "training documents: 196" in run("inspect tagger").out
    Path("ids.txt").write_bytes(b"doc0-5\ncaf\xe9\n")
    assert "ids.txt, line 2" in run("forget tagger --ids-file ids.txt", status=1).err


def test_a_document_without_an_id_goes_by_its_position(run):
    samples.write_corpus("nameless.jsonl", [Document(CASE.text, ["D5"])])
    run("learn tagger nameless.jsonl -o tagger")
    run("forget tagger 200")
    assert b"zwolinska" not in readable("tagger.examples")


def test_forget_names_the_files_that_still_hold_the_document(run, with_case):
    shutil.copy("tagger.examples", "tagger.examples.old")
    shown = run("forget tagger case-17 -o other -q").err
    assert "read from tagger.examples, tagger.examples.old" in shown
    assert "case-17" in neighbours("tagger")
    assert "case-17" not in neighbours("other")


@pytest.mark.parametrize(
    "line",
    ["learn tagger test.jsonl", "calibrate tagger test.jsonl", "update tagger -t labels.jsonl"],
)
def test_another_output_gets_the_examples_too(run, with_case, line):
    assert "other.gz.examples" in run(f"{line} -o other.gz").err
    assert "case-17" in neighbours("other.gz")
    assert b"zwolinska" not in zlib.decompress(Path("other.gz").read_bytes(), 31).lower()
    if os.name == "posix":
        assert stat.S_IMODE(Path("other.gz.examples").stat().st_mode) == 0o600


def test_a_copy_of_the_model_alone_tags_and_learns(run, with_case):
    shutil.copy("tagger", "copy")
    assert run("predict copy test.jsonl") == run("predict tagger test.jsonl")
    assert "examples: not here" in run("inspect copy").out
    assert "without its examples" in run("forget copy case-17", status=1).err
    samples.write_corpus("one.jsonl", [Document(TEST[0].text, ["D0"])])
    assert "without its examples" in run("learn copy one.jsonl -o copy").err
    assert load("copy").predict_one(TEST[0].text)[0][0] == "D0"


def test_inspect_tells_the_two_files_apart(run, with_case):
    shown = run("inspect tagger tagger.examples").out
    assert "corrections: 1\nexamples: in tagger.examples" in shown
    assert "tagger.examples: a Tagger's training documents" in shown
