"""No command destroys a file, people's decisions or another writer's work."""

import asyncio
import errno
import os
import shutil
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
import samples
from contract import TEST, trained

from gensim_labels import Document, Label, Tagger, Taxonomy, load, write_taxonomy
from gensim_labels.cli import main
from gensim_labels.service._project import Project

TABLE_WRITERS = [
    "predict tagger --text asthma -o",
    "evaluate tagger test.jsonl --per-label",
    "update tagger -t next.jsonl --changes",
]
WORKBOOK_WRITERS = [
    "predict tagger --text asthma --review -o",
    "audit -t labels.jsonl --skip misplaced --skip duplicates -o",
]
MODEL_WRITERS = [
    "train -t labels.jsonl -o",
    "learn tagger test.jsonl -o",
    "calibrate tagger test.jsonl -o",
    "update tagger -t next.jsonl -o",
    "forget tagger doc0-1 -o",
]


@pytest.fixture(autouse=True)
def release(run):
    write_taxonomy(samples.taxonomy().edit(add=[Label("N", "Cough")]), "next.jsonl")


def refused(run, line, path):
    before = Path(path).read_bytes()
    message = run(f"{line} {path}", status=1).err
    assert Path(path).read_bytes() == before
    assert "--force" in message
    return message


@pytest.mark.parametrize("line", TABLE_WRITERS + WORKBOOK_WRITERS + MODEL_WRITERS)
def test_only_force_replaces_decisions_or_another_kind_of_file(run, line):
    trained("Label2Vec").save("vectors.xlsx")
    assert "a saved Label2Vec" in refused(run, line, "vectors.xlsx")
    samples.write_corpus("corpus.xlsx", TEST)
    assert "something else" in refused(run, line, "corpus.xlsx")
    book = openpyxl.Workbook()
    for row in ["document", "label", "decision"], ["1", "D2", "yes"]:
        book.active.append(row)
    book.save("review.xlsx")
    assert "decisions" in refused(run, line, "review.xlsx")
    before = Path("review.xlsx").read_bytes()
    run(f"{line} review.xlsx --force")
    assert Path("review.xlsx").read_bytes() != before
    run(f"{line} review.xlsx")  # now it is of the command's own kind


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv.gz", "out.tsv", "out.jsonl", "out.parquet"])
def test_a_table_is_replaced_by_its_own_command_alone(run, name):
    for place, line in enumerate(TABLE_WRITERS):
        Path(name).write_bytes(b"")  # as mktemp leaves it
        run(f"{line} {name}")
        run(f"{line} {name}")
        refused(run, TABLE_WRITERS[place - 1], name)


def test_a_column_of_someones_own_protects_a_table(run):
    Path("tags.csv").write_text("document,rank,label,name,score,ok?\n1,1,D2,Asthma,0.9,yes\n")
    refused(run, TABLE_WRITERS[0], "tags.csv")
    Path("sets.jsonl").write_text('{"id": "1", "labels": ["D2"]}\n')
    refused(run, TABLE_WRITERS[0], "sets.jsonl")


def test_an_audit_that_someone_has_worked_in_is_kept(run):
    run(f"{WORKBOOK_WRITERS[1]} audit.xlsx")
    book = openpyxl.load_workbook("audit.xlsx")
    book.properties.created -= timedelta(minutes=5)
    book.worksheets[-1]["F2"] = "merge these two"
    book.save("audit.xlsx")
    assert "edited" in refused(run, WORKBOOK_WRITERS[1], "audit.xlsx")


def test_a_review_with_someones_notes_is_kept(run):
    run(f"{WORKBOOK_WRITERS[0]} review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    book.worksheets[0]["L1"], book.worksheets[0]["L2"] = "notes", "ask the author"
    book.save("review.xlsx")
    refused(run, WORKBOOK_WRITERS[0], "review.xlsx")


def test_force_does_not_replace_an_input(run):
    assert "also an input" in run("predict tagger --text a -o tagger --force", status=1).err
    shutil.copy("test.jsonl", "m.examples")
    assert "also an input" in run("train m.examples -o m --force", status=1).err


@pytest.mark.parametrize(
    ("corpus", "output"), [("theses", "a.txt"), ("theses", "a.tsv"), ("theses/a.txt", "a.tsv")]
)
def test_force_does_not_replace_a_document_or_its_labels(run, corpus, output):
    Path("theses").mkdir()
    Path("theses/a.txt").write_text("A fine blade")
    Path("theses/a.tsv").write_text("Saws")
    line = f"predict tagger {corpus} --output-format tsv --force -o"
    assert "also an input" in run(line, f"theses/{output}", status=1).err
    for _ in range(2):  # an earlier output in the folder is no input
        run(line, "theses/tags.tsv")


@pytest.mark.parametrize("line", TABLE_WRITERS + MODEL_WRITERS[1:])
def test_examples_are_never_an_output(run, line):
    assert "also an input" in run(f"{line} tagger.examples --force", status=1).err
    shutil.copy("tagger.examples", "other.examples")
    assert "examples" in refused(run, line, "other.examples")


@pytest.mark.parametrize("line", MODEL_WRITERS)
def test_the_examples_of_a_model_that_was_moved_are_kept(run, line):
    shutil.copy("tagger.examples", "moved.examples")
    assert "moved.examples" in run(f"{line} moved", status=1).err
    assert Path("moved.examples").read_bytes() == Path("tagger.examples").read_bytes()
    run(f"{line} moved --force")


@pytest.mark.parametrize("line", MODEL_WRITERS)
def test_only_force_loses_a_models_corrections(run, line):
    model = trained("Tagger")
    model.train([Document("one odd text", ["D0"])])
    model.save("corrected")
    assert "1 corrections" in refused(run, line, "corrected")
    run(f"{line} corrected --force")


def test_a_correction_that_comes_during_training_is_kept(run, monkeypatch):
    corrected, train = trained("Tagger"), Tagger.train
    corrected.train([Document("one odd text", ["D0"])])

    def train_meanwhile(*arguments):
        corrected.save("tagger")
        train(*arguments)

    monkeypatch.setattr(Tagger, "train", train_meanwhile)
    assert "1 corrections" in run("train test.jsonl --vector-size 16 -o tagger", status=1).err
    assert load("tagger").predict(TEST) == corrected.predict(TEST)


def test_a_damaged_model_needs_force_too(run):
    Path("damaged").write_bytes(Path("tagger").read_bytes()[:-100])
    refused(run, MODEL_WRITERS[0], "damaged")
    run(f"{MODEL_WRITERS[0]} damaged --force")


def test_a_checkpoint_replaces_no_other_file(run):
    for name in "tagger", "labels.jsonl":
        before = Path(name).read_bytes()
        run(f"train test.jsonl -o m --checkpoint {name}", status=1)
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("line", TABLE_WRITERS + WORKBOOK_WRITERS + MODEL_WRITERS)
def test_a_failed_save_names_its_path_and_leaves_nothing(run, line, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = sorted(Path().iterdir())
    monkeypatch.setattr(os, "fsync", full)
    error = run(f"{line} out.xlsx", status=1).err.splitlines()[-1]
    assert "out.xlsx" in error
    assert error.endswith("No space left on device")
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize("line", ["update tagger", "learn tagger test.jsonl"])
def test_a_release_that_retires_most_labels_needs_force(run, line):
    write_taxonomy(Taxonomy([Label("D2", "Asthma"), Label("X", "Chess")]), "wrong.jsonl")
    assert "retires 9 of the 10 labels" in refused(run, f"{line} -t wrong.jsonl -o", "tagger")
    assert "retires 9 of the 10" in run("predict tagger --text asthma -t wrong.jsonl -q").err
    run(f"{line} -t wrong.jsonl -o tagger --force")
    assert len(load("tagger").taxonomy) == 2


@pytest.mark.slow
def test_writers_at_once_keep_each_others_work(run, monkeypatch):
    texts = {"D0": "one odd text", "T0": "another strange text", "D7": "a third queer text"}
    for label in "D0", "T0":
        samples.write_corpus(f"{label}.jsonl", [Document(texts[label], [label])])
    service = Project(Path("tagger").absolute(), workers=1)
    lines = [
        "learn tagger D0.jsonl",
        "learn tagger T0.jsonl",
        "update tagger -t next.jsonl",
        "calibrate tagger test.jsonl",
        "forget tagger doc0-1",
    ]
    # Unless they took turns, all would have loaded the old file before the first one saves.
    all_are_saving, save = threading.Barrier(len(lines) + 1), Tagger.save

    def save_late(model, path):
        with suppress(threading.BrokenBarrierError):
            all_are_saving.wait(1)
        save(model, path)

    monkeypatch.setattr(Tagger, "save", save_late)
    with ThreadPoolExecutor(len(lines)) as pool, warnings.catch_warnings():
        statuses = pool.map(main, [f"{line} -o tagger --workers 1".split() for line in lines])
        asyncio.run(service.learn([Document(texts["D7"], ["D7"])]))
        assert list(statuses) == [0] * len(lines)
    model = load("tagger")
    assert {label: model.predict_one(text)[0][0] for label, text in texts.items()} == {
        label: label for label in texts
    }
    assert "N" in model.taxonomy
    assert "On 40 held-out" in run("inspect tagger").out
    assert "no document" in run("forget tagger doc0-1", status=1).err


def test_the_demo_does_not_replace_a_corrected_model(run, tmp_path):
    (tmp_path / "demo").mkdir()
    run("learn tagger test.jsonl -o demo/tagger.model")
    assert "corrections" in run("demo -o demo", status=1).err
