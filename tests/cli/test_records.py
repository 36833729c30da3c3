"""Documents in and records out, through predict, a review and accept."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
import samples
from contract import TEST, ids, trained
from library_files import read_marc, record, save_marc, save_pdf

from gensim_labels import Taxonomy, load, read_corpus, write_taxonomy

NAMES = {label.id: label.name for label in samples.taxonomy()}
FIRST, SECOND, THIRD = [document for document in TEST if len(document.labels) == 2][:3]
OWN = FIRST.labels[0]
pytestmark = pytest.mark.slow  # the quick tests run docs/catalogue.md


@pytest.fixture
def library(run):
    """Three records, of which the first has a subject, and a PDF for each."""
    Path("theses").mkdir()
    records = []
    for number, document in enumerate([FIRST, SECOND, THIRD], 1):
        own = [f"650 _7 $a {NAMES[OWN]} $2 mine"] * (number == 1)
        fields = f"001 {number}", f"245 00 $a {document.title}", f"520 __ $a {document.text}"
        records.append(record(*fields, *own))
        save_pdf(f"theses/{number}.pdf", document.full_text)
    save_marc("new.mrc", *records)


def labels_in(path):
    taxonomy = samples.taxonomy()
    return [sorted(taxonomy[x].id for x in document.labels) for document in read_corpus(path)]


def decide(path, decisions, original="review.xlsx"):
    """Save a reviewer's copy. The keys are a document and a label, or None for the column add."""
    book = openpyxl.load_workbook(original)
    sheet = book.worksheets[0]
    header = [cell.value for cell in sheet[1]]
    rows = [dict(zip(header, row, strict=True)) for row in sheet.iter_rows(2)]
    for (document, label), word in decisions.items():
        own = (row for row in rows if row["document"].value == document)
        row = next(row for row in own if label in (None, row["label"].value))
        row["decision" if label else "add"].value = word
    book.save(path)
    return [{name: cell.value for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize(
    "documents", ["new.mrc", "theses --into new.mrc", "theses/*.pdf --into new.mrc"]
)
def test_predict_adds_the_likely_subjects_to_the_records(run, library, documents):
    shown = run(f"predict tagger {documents} -o indexed.mrc")
    assert "5 subjects added to 3 of 3 records, in 650 with $2 mine; 1 were there" in shown.err
    assert labels_in("indexed.mrc") == [sorted(x.labels) for x in (FIRST, SECOND, THIRD)]


def test_only_an_earlier_runs_records_are_replaced(run, library):
    run("predict tagger new.mrc -o indexed.mrc")
    run("predict tagger new.mrc -o indexed.mrc --topn 3")
    assert list(map(len, labels_in("indexed.mrc"))) == [3, 3, 3]
    edited = Path("indexed.mrc").read_bytes().replace(b"mine", b"ours", 1)
    Path("indexed.mrc").write_bytes(edited)
    assert "--force" in run("predict tagger new.mrc -o indexed.mrc", status=1).err
    assert "also an input" in run("predict tagger theses --into new.mrc -o new.mrc", status=1).err


def test_a_table_and_annifs_files(run, library):
    Path("new.csv").write_text(f"title,shelf\n{SECOND.full_text.replace(chr(10), ' ')},7\n")
    for flags in "--output-format records", "--into new.csv --force":
        run(f"predict tagger new.csv {flags} -o indexed.csv")
        assert labels_in("indexed.csv") == [sorted(SECOND.labels)]
    run("predict tagger theses --output-format annif --topn 4")
    assert len(Path("theses/2.annif").read_text().splitlines()) == 4
    run("predict tagger theses --output-format records")
    assert labels_in("theses")[1] == sorted(SECOND.labels)
    assert "holds labels" in run("predict tagger theses --output-format records", status=1).err


def test_a_text_on_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(FIRST.full_text))
    found = json.loads(run("predict tagger - --topn 2").out)
    assert found["id"] == "standard input:1"
    assert {label["id"] for label in found["labels"]} == set(FIRST.labels)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict tagger test.jsonl -o out.mrc", "no MARC records to add the subjects to"),
        ("predict tagger theses -o out.xml", "with --into"),
        ("predict tagger new.mrc -o out.ris", "the formats are"),
        ("predict tagger new.mrc -o out.mrc --output-format csv", "asks for records"),
        ("predict tagger new.mrc --output-format records", "such as indexed.mrc"),
        ("predict tagger new.mrc --output-format annif", "documents that are files"),
        ("predict tagger theses --output-format annif -o out.csv", "name a folder"),
        ("predict tagger --text asthma -o out.mrc", "no record"),
        ("predict tagger test.jsonl --into new.mrc -o out.mrc", "Nothing was written"),
        ("predict tagger new.mrc --source gnd", "for MARC records"),
        ("accept new.mrc", "not a review"),
        ("evaluate tagger", "test documents"),
        ("evaluate tagger tagger test.jsonl", "twice"),
    ],
)
def test_what_cannot_be_done_writes_nothing(run, library, line, message):
    assert message in run(line, status=1).err
    assert not list(Path().glob("out*"))


def test_every_output_has_the_notation(run):
    coded = Taxonomy(replace(x, notations=[f"79.{n}"]) for n, x in enumerate(samples.taxonomy()))
    write_taxonomy(coded, "coded.jsonl")
    run("update tagger -t coded.jsonl -o coded")
    [notation] = coded["Asthma"].notations
    for line in "predict coded --text asthma", "explain coded --text asthma --output-format jsonl":
        assert json.loads(run(line).out)["labels"][0]["notation"] == notation
    for _ in range(2):  # it is still a file of our own kind
        run("predict coded test.jsonl --label Asthma -o tags.csv")
        run("evaluate coded test.jsonl --per-label each.csv")
    for name in "tags.csv", "each.csv":
        rows = csv.DictReader(Path(name).read_text("utf-8-sig").splitlines())
        assert next(row["notation"] for row in rows if row["label"] == "D2") == notation
    assert notation in run("explain coded --text asthma").out
    assert f"Asthma\t{notation}" in run("similar coded D1 --topn 11").out


@pytest.fixture
def copies(run, library):
    """Two reviewers, who overlap in one decision."""
    run("predict tagger theses --into new.mrc --review -o review.xlsx")
    shared = {("2", SECOND.labels[0]): "yes"}
    decide("a.xlsx", shared | {("1", FIRST.labels[1]): "yes", ("1", None): "therapies"})
    return decide("b.xlsx", shared | {("2", SECOND.labels[1]): "no"})


def test_accept_writes_what_reviewers_accepted(run, copies):
    shown = run("accept a.xlsx b.xlsx --into new.mrc -o indexed.xml --agency X")
    assert "3 yes and 1 no, on 2 documents" in shown.err
    assert labels_in("indexed.xml") == [sorted([*FIRST.labels, "T0"]), [SECOND.labels[0]], []]
    [provenance] = [line for line in read_marc("indexed.xml")[0] if line.startswith("883 1_")]
    score = next(
        x["score"] for x in copies if (x["document"], x["label"]) == ("1", FIRST.labels[1])
    )
    assert f"$c {score:.5f}" in provenance
    assert "--force" in run("accept a.xlsx --into new.mrc -o indexed.xml", status=1).err
    first, _ = map(json.loads, run("accept ?.xlsx --model tagger").out.splitlines())
    assert [(x["id"], x["score"]) for x in first["labels"]] == [
        (FIRST.labels[1], score),
        ("T0", None),
    ]
    run("accept a.xlsx --into theses")
    assert labels_in("theses") == [sorted([FIRST.labels[1], "T0"]), [SECOND.labels[0]], []]
    assert "no decisions" in run("accept review.xlsx", status=1).err
    assert "--into" in run("accept a.xlsx -o out.mrc", status=1).err


def test_copies_count_once_and_existing_subjects_are_right(run, copies):
    assert {(x["document"], x["existing"]) for x in copies} == {
        ("1", NAMES[OWN]),
        ("2", None),
        ("3", None),
    }
    run("learn tagger a.xlsx b.xlsx -o learned")
    before, model = trained("Tagger").label_counts, load("learned")
    gained = [id for id in before for _ in range(model.label_counts[id] - before[id])]
    assert sorted(gained) == sorted([*FIRST.labels, "T0", SECOND.labels[0]])
    first, second, _ = map(ids, model.predict(read_corpus("theses"), threshold=0.9))
    assert (set(first), second) == ({*FIRST.labels, "T0"}, [SECOND.labels[0]])


def test_an_existing_subject_can_be_rejected_but_stays_in_its_record(run, copies):
    decide("c.xlsx", {("1", OWN): "no"})
    assert "These stay" in run("accept c.xlsx --into new.mrc -o indexed.mrc").err
    assert labels_in("indexed.mrc")[0] == [OWN]
    run("learn tagger c.xlsx -o learned")
    assert OWN not in ids(load("learned").predict(read_corpus("theses"), threshold=0.1)[0])


def test_reviewers_who_disagree_stop_the_work(run, copies):
    decide("c.xlsx", {("2", SECOND.labels[1]): "yes"})
    for line in "learn tagger b.xlsx c.xlsx -o out", "accept b.xlsx c.xlsx -o out":
        error = run(line, status=1).err
        assert "c.xlsx, row" in error and f"b.xlsx about {NAMES[SECOND.labels[1]]!r}" in error
    assert not Path("out").exists()
    assert "contradicts" in run("inspect b.xlsx c.xlsx").out


def test_inspect_knows_a_review_and_documents(run, copies):
    heading, *lines = run("inspect a.xlsx").out.splitlines()
    facts = dict(line.split(": ") for line in lines)
    assert heading.endswith("a review")
    assert [facts[x] for x in ("documents", "yes", "no", "problems")] == ["3", "2", "0", "0"]
    Path("report.txt").write_text("A report\n\nIt is about\nasthma, and diet.\n")
    for name in "theses", "theses/*", "report.txt":
        assert "a corpus" in run(f"inspect {name}").out


def test_rows_without_ids_must_not_have_moved(run):
    rows = [f"{document.text}\n" for document in (FIRST, SECOND)]
    Path("new.csv").write_text("text\n" + "".join(rows))
    run("predict tagger new.csv --review -o review.xlsx")
    decide("a.xlsx", {("new.csv:2", SECOND.labels[0]): "yes"})
    run("accept a.xlsx --into new.csv -o indexed.csv")
    assert labels_in("indexed.csv") == [[], [SECOND.labels[0]]]
    Path("new.csv").write_text("text\n" + "".join(reversed(rows)))
    assert "not the one" in run("accept a.xlsx --into new.csv -o out.csv", status=1).err


def test_evaluate_compares_models_and_predictions(run):
    shutil.copy("tagger", "copy")
    run("predict tagger test.jsonl --within T0 -o partial.csv")
    line = "evaluate tagger copy test.jsonl --predictions partial.csv -k 5"
    rows = {
        (x["measure"], x["model"]): x for x in json.loads(run(f"{line} --output-format json").out)
    }
    assert (rows["R@5", "copy"]["low"], rows["R@5", "copy"]["high"]) == (0, 0)
    worse = rows["R@5", "partial.csv"]
    assert worse["low"] < worse["difference"] < worse["high"] < 0
    assert (
        f"{worse['difference']:+.3f} [{worse['low']:+.3f}, {worse['high']:+.3f}] *" in run(line).out
    )
    alone = run("evaluate test.jsonl --predictions partial.csv -k 5 --output-format json")
    assert json.loads(alone.out)["all"]["R@5"] == pytest.approx(worse["value"])
