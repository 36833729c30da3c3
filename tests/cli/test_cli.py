import csv
import gzip
import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import samples
from contract import TEST, trained

import gensim_labels
from gensim_labels import Document, Label, evaluate, write_taxonomy
from gensim_labels._base import output
from gensim_labels.cli import main
from gensim_labels.cli._main import _COMMANDS


@pytest.mark.parametrize(
    ("flag", "name"),
    [("", "Tagger"), ("--model aitextml", "AiTextML"), ("--model Label2Vec", "Label2Vec")],
)
def test_train_gives_the_librarys_model(run, flag, name):
    shown = run(f"train test.jsonl -t labels.jsonl -o m {flag} --epochs 2 --workers 1 --set seed=4")
    expected = getattr(gensim_labels, name)(
        TEST, taxonomy=samples.taxonomy(), epochs=2, workers=1, seed=4
    )
    assert (gensim_labels.load("m").lv.vectors == expected.lv.vectors).all()
    assert (shown.out, f"Saved {name}" in shown.err) == ("", True)


def test_train_takes_aitextmls_mode(run):
    run("train test.jsonl -t labels.jsonl -o m --model aitextml --set mode=paper --epochs 1")
    assert gensim_labels.load("m").mode == "paper"


def test_train_passes_on_the_readers_options_and_a_checkpoint(run, tmp_path):
    rows = [f"{x.text}\t{'+'.join(x.labels)}\t{2000 + n}\n" for n, x in enumerate(TEST)]
    (tmp_path / "table").write_text("Summary\tCodes\tWhen\n" + "".join(rows))
    (tmp_path / "edges").write_text("".join(f"{id}\troot\n" for id in samples.TOPICS))
    shown = run(
        "train table --format tsv --columns text=Summary,labels=Codes,year=When --separator + "
        "--years 2010- -t edges --taxonomy-columns child,parent -o m --checkpoint c --epochs 1 -q"
    )
    model = gensim_labels.load("m")
    assert (model.corpus_report.documents, model.taxonomy.roots) == (30, ["root"])
    assert (tmp_path / "c").exists()
    assert shown == ("", "")


def test_predict_writes_each_document_in_order(run):
    documents = [*TEST[:3], Document("", id="007"), Document("asthma")]
    samples.write_corpus("mixed.jsonl", documents)
    rows = list(map(json.loads, run("predict tagger mixed.jsonl --topn 2").out.splitlines()))
    assert [row["id"] for row in rows] == [*(x.id for x in documents[:4]), "mixed.jsonl:5"]
    for row, ranking in zip(rows, trained("Tagger").predict(documents, topn=2), strict=True):
        assert {x["id"]: x["score"] for x in row["labels"]} == pytest.approx(dict(ranking), 1e-5)


def test_predict_takes_text_filters_and_a_new_release(run):
    write_taxonomy(samples.taxonomy().edit(add=[Label("N", "Cough", parents="D1")]), "next.jsonl")
    shown = run("predict tagger --text cough -t next.jsonl --within D1 --label N --label T1")
    assert [label["name"] for label in json.loads(shown.out)["labels"]] == ["Cough"]
    assert "1 added" in shown.err


def test_csv_is_safe_to_open_in_a_spreadsheet(run):
    write_taxonomy(samples.taxonomy().edit(rename={"D2": "@Asthma, é"}), "next.jsonl")
    samples.write_corpus("risky.jsonl", [Document("asthma", id="=1+1"), Document(id="empty")])
    run("predict tagger risky.jsonl -t next.jsonl --label D2 -o tags.csv.gz")
    with gzip.open("tags.csv.gz", "rt", encoding="utf-8-sig", newline="") as file:
        assert [row[:4] for row in csv.reader(file)] == [
            ["document", "rank", "label", "name"],
            ["'=1+1", "1", "D2", "'@Asthma, é"],
            ["empty", "", "", ""],
        ]


def test_tagging_holds_one_batch_at_a_time(monkeypatch):
    monkeypatch.setattr(output, "_BATCH_DOCUMENTS", 8)
    stream = iter(TEST)
    assert next(output.tag_part(trained("Tagger"), stream, {"topn": 1})).id == TEST[0].id
    assert len(list(stream)) == len(TEST) - 8


def test_a_failed_or_interrupted_prediction_leaves_the_old_output(run, tmp_path, monkeypatch):
    def interrupted(*_):
        yield output.Tagged("1", [])
        raise KeyboardInterrupt

    old = '{"id": "1", "labels": []}'
    (tmp_path / "out").mkdir()
    (tmp_path / "out/tags").write_text(old)
    (tmp_path / "bad.jsonl").write_text('{"text": "asthma"}\n{"text": broken\n')
    assert "bad.jsonl" in run("predict tagger test.jsonl bad.jsonl -o out/tags", status=1).err
    monkeypatch.setattr(output, "tag_part", interrupted)
    shown = run("predict tagger test.jsonl -o out/tags", status=130)
    assert shown.err == "gensim-labels: interrupted\n"
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [old]


def test_evaluate(run):
    expected = evaluate(trained("Tagger"), TEST, k=3, bands="seen", alone=True)
    line = "evaluate tagger test.jsonl -k 3 --band seen --alone"
    found = json.loads(run(f"{line} --output-format json").out)
    assert found == {"seen": pytest.approx(expected.loc["seen"].to_dict())}
    [row] = csv.DictReader(io.StringIO(run(f"{line} --output-format csv").out))
    assert float(row["P@3"]) == expected.loc["seen", "P@3"]
    table = dict(map(str.split, run(line).out.splitlines()))
    assert (table["documents"], table["P@3"]) == ("40", f"{float(row['P@3']):.3f}")


def test_similar_and_analogy(run):
    def listed(shown):
        return [line.split("\t")[2] for line in shown.out.splitlines()]

    model = trained("Tagger")
    expected = model.similar("Diet Therapy", topn=3)["name"].tolist()
    assert listed(run("similar --topn 3 tagger", "Diet Therapy")) == expected
    expected = model.analogy("D6", "T1", "D2", within="T0")["name"].tolist()
    assert listed(run("similar tagger D6 T1 D2 --within T0")) == expected


def test_a_warning_is_one_line(run):
    samples.write_corpus("odd.jsonl", [*TEST, replace(TEST[0], labels=["nope"], id="odd")])
    [line] = run("train odd.jsonl -t labels.jsonl -o m --model label2vec -q").err.splitlines()
    assert line.startswith("gensim-labels: warning: Left out 1 uses")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict absent test.jsonl", "absent: No such file"),
        ("predict tagger absent.jsonl", "absent.jsonl"),
        ("predict test.jsonl test.jsonl", "not a gensim_labels model"),
        ("predict tagger", "either the files"),
        ("predict tagger test.jsonl --topn 0 --output-format csv", "topn"),
        ("predict tagger test.jsonl --workers 0", "workers"),
        ("predict tagger test.jsonl -o test.jsonl", "also an input"),
        ("predict tagger test.jsonl --scheduler local", "a folder"),
        ("predict vectors test.jsonl", "does not tag text"),
        ("similar tagger Asthmma", "error: No label 'Asthmma'. Did you mean 'Asthma'"),
        ("similar tagger Diet Therapy", "Quote a name"),
        ("predict tagger test.jsonl -o tags.ods", "the formats are"),
        ("predict tagger test.jsonl -o tags.xlsx.gz", "compressed already"),
        ("predict tagger test.jsonl --output-format parquet", "needs a file"),
        ("predict tagger test.jsonl --topn 99999 -o tags.xlsx", "A sheet holds"),
        ("predict tagger test.jsonl --review -o review.csv", "writes a workbook"),
        ("predict tagger test.jsonl --confidence 0.9", "needs --precision"),
        ("predict tagger test.jsonl --display-language fi", "names in en, not in 'fi'"),
        ("explain tagger test.jsonl --document nope", "No document has the id 'nope'"),
        ("threshold vectors", "Only a Tagger"),
        ("threshold tagger --precision 80", "--precision must be"),
        ("evaluate tagger test.jsonl -k 0", "error: -k must be"),
        ("forget tagger", "Give the ids"),
        ("forget tagger doc0-1 nope", "Nothing was forgotten"),
        ("forget vectors doc0-1", "Only a Tagger"),
        ("update tagger -o m", "--taxonomy"),
        ("learn tagger test.jsonl -o test.jsonl", "also an input"),
        ("train -o m", "at least a vocabulary"),
        ("train test.jsonl -o absent/m", "does not exist"),
        ("train test.jsonl -o m --set size=3", "no option size"),
        ("train test.jsonl -o m --model label2vec --language german", "no option language"),
        ("train test.jsonl -o m --taxonomy-format obo", "needs --taxonomy"),
        ("train test.jsonl -o m --scheduler local", "needs --model label2vec"),
    ],
)
def test_an_error_is_one_line(run, line, message):
    trained("Label2Vec").save("vectors")
    shown = run(line, status=1)
    assert (shown.out, shown.err.count("\n")) == ("", 1)
    assert message in shown.err


@pytest.mark.parametrize("command", _COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: gensim-labels {command}" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe differently")
def test_python_m_ends_quietly_when_its_reader_leaves(run):
    command = [sys.executable, "-m", "gensim_labels", "predict", "tagger", "test.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
