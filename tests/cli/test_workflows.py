"""The command does what Python does."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import samples
from contract import TEST, ids, trained

import gensim_labels
from gensim_labels import Document, InputError, Label, Tagger, Taxonomy, load, write_taxonomy
from gensim_labels.cli._main import _parser
from gensim_labels.cli._messages import for_command
from gensim_labels.cli._options import parse_columns
from gensim_labels.evaluation import per_label
from gensim_labels.taxonomy import language_code


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("tags.XLSX", lambda path: pd.read_excel(path, dtype={"document": str})),
        ("tags.tsv", lambda path: pd.read_csv(path, sep="\t", dtype={"document": str})),
        ("tags.parquet", pd.read_parquet),
    ],
)
def test_a_file_holds_what_its_name_says(run, name, read):
    documents = [replace(TEST[0], id="007"), Document(id="empty")]
    samples.write_corpus("two.jsonl", documents)
    run(f"predict tagger two.jsonl --topn 2 -o {name}")
    table, ranking = read(name), trained("Tagger").predict_one(TEST[0], topn=2)
    assert list(table) == ["document", "rank", "label", "name", "score"]
    assert table["document"].tolist() == ["007", "007", "empty"]
    assert dict(zip(table["label"][:2], table["score"], strict=False)) == pytest.approx(
        dict(ranking), 1e-5
    )


def test_a_model_from_a_vocabulary_alone_and_then_calibrated(run):
    run("train -t labels.jsonl -o m")
    expected = Tagger(taxonomy=samples.taxonomy())
    assert load("m").predict(TEST) == expected.predict(TEST)
    assert "use calibrate" in run("threshold m", status=1).err
    assert "On 40 held-out documents" in run("calibrate m test.jsonl -o m").err
    expected.calibrate(TEST)
    assert float(run("threshold m --recall 0.5").out) == expected.threshold_for(recall=0.5)


def test_train_reports_its_quality_and_what_it_replaces(run):
    shown = run("train test.jsonl -t labels.jsonl -o tagger --vector-size 16").err
    assert "tagger exists" in shown
    assert "gensim-labels learn" in shown
    assert f"best F1{load('tagger').threshold_for():16.3f}" in shown


def test_predict_at_a_precision(run):
    model = trained("Tagger")
    threshold = model.threshold_for(precision=0.8, confidence=0.95)
    lines = run("predict tagger test.jsonl --precision 0.8 --confidence 0.95").out.splitlines()
    found = [[x["id"] for x in json.loads(line)["labels"]] for line in lines]
    assert found == list(map(ids, model.predict(TEST, threshold=threshold)))


def test_explain(run):
    expected = trained("Tagger").explain("bad asthma", "D2")
    shown = run("explain tagger --label Asthma --text", "bad asthma").out
    assert [line[2:] for line in shown.splitlines()[1:]] == repr(expected).splitlines()
    line = f"explain tagger test.jsonl --document {TEST[3].id} --topn 2 --output-format jsonl"
    found = json.loads(run(line).out)["labels"]
    assert [x["id"] for x in found] == ids(trained("Tagger").predict_one(TEST[3], topn=2))


def test_update_saves_the_model_and_lists_the_changes(run):
    release = samples.taxonomy().edit(
        add=[Label("N", "Cough", parents="D1")], rename={"D2": "=Wheeze"}, merge={"D5": "D6"}
    )
    write_taxonomy(release, "next.jsonl")
    counts = trained("Tagger").label_counts
    lines = run("update tagger -t next.jsonl").out.splitlines()
    assert "added\tN\tCough\tunder Lung Diseases\t0" in lines
    assert f"merged\tD5\tArrhythmia\tinto Heart Failure (D6)\t{counts['D5']}" in lines
    assert "N" not in load("tagger").taxonomy
    run("update tagger -t next.jsonl -o tagger --changes changes.xlsx")
    assert "N" in load("tagger").taxonomy
    table = pd.read_excel("changes.xlsx").astype(str)
    assert ["\t".join(row) for row in table.to_numpy()] == lines


def test_evaluate_writes_each_labels_results(run):
    run("evaluate tagger test.jsonl --threshold 0.5 --per-label labels.csv")
    expected = per_label(trained("Tagger"), TEST, threshold=0.5)
    pd.testing.assert_frame_equal(
        pd.read_csv("labels.csv", index_col="label"), expected, check_dtype=False
    )


@pytest.mark.parametrize("kind", ["Tagger", "AiTextML", "Label2Vec"])
def test_learn_takes_any_corpus_and_inspect_any_model(run, kind):
    model = trained(kind)
    model.save("m")
    model.train(TEST)
    run("learn m test.jsonl -o m --workers 1")
    assert (load("m").lv.vectors == model.lv.vectors).all()
    shown = run("inspect m").out
    assert shown.startswith(f"m: a saved {kind}\n")
    assert "labels: 12 (" in shown


def test_a_name_cannot_break_a_line(run):
    model = trained("Tagger")
    model.update_taxonomy(samples.taxonomy().edit(rename={"T2": "a\tb\nc\x1b[0m"}))
    model.save("m")
    rows = [line.split("\t") for line in run("similar m D2 --topn 20").out.splitlines()]
    assert {len(row) for row in rows} == {3}
    assert ["T2", "a b c [0m"] in [row[1:] for row in rows]


@pytest.mark.parametrize(
    ("python", "option", "values", "command"),
    [
        ("columns={'id': 'My id'}.", "columns", [{"id": "My id"}], '--columns "id=My id".'),
        (
            "columns=['a', None] or columns=",
            "columns",
            [["a", None]],
            "--columns a,None or --columns",
        ),
        (
            "separator=';' or separator=''",
            "separator",
            [";", ""],
            '--separator ";" or --separator ""',
        ),
        ("needs solver='counts'", "solver", ["counts"], "needs --set solver=counts"),
        ("vector_size must be", "vector_size", [], "--vector-size must be"),
        ("data/years=2/a.csv: see years=", "years", [], "data/years=2/a.csv: see --years"),
        ("No label 'a sheet=3'", None, [], "No label 'a sheet=3'"),
    ],
)
def test_advice_names_the_flags(python, option, values, command):
    args = _parser().parse_args(["train", "-o", "m"])
    assert for_command(InputError(python, option=option, values=values), args) == command


def test_the_flags_can_say_all_that_the_advice_asks_for(run):
    assert parse_columns("labels=A, labels=B,id=None") == {"labels": ["A", "B"], "id": None}
    assert parse_columns("text,None") == ["text", None]
    assert "warning" not in run("train -t labels.jsonl -o m --language None").err
    assert load("m").language is None


def test_advice_names_the_flags_of_the_file_in_question(run):
    Path("odd.csv").write_text("foo,bar,baz\n1,2,3\n4,5,6\n")
    for line, flag in ("odd.csv", " --columns"), ("test.jsonl -t odd.csv", " --taxonomy-columns"):
        shown = run(f"train {line} -o m", status=1).err
        assert flag in shown
        assert "columns=" not in shown
        assert "dict" not in shown


NAMES = {
    "cat": ("kissa", "katt", "cat"),
    "dog": ("koira", "hund", "dog"),
    "cow": ("lehmä", "ko", "cow"),
}


def write_skos(path, concepts):
    lines = ["@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
    for id in concepts:
        names = ", ".join(
            f'"{x}"@{tag}' for x, tag in zip(NAMES[id], ("fi", "sv", "en"), strict=True)
        )
        lines.append(f"<urn:{id}> a skos:Concept; skos:prefLabel {names} .")
    Path(path).write_text("\n".join(lines), encoding="utf-8")


def best(shown):
    return json.loads(shown.out)["labels"][0]


@pytest.mark.parametrize(
    "flags", ["--language finnish", "--language FI", "--language fi --taxonomy-language finnish"]
)
def test_a_model_keeps_its_language_in_the_next_release(run, flags):
    write_skos("v.ttl", ["cat", "dog"])
    write_skos("next.ttl", NAMES)
    run(f"train -t v.ttl -o m {flags}")
    assert (language_code(load("m").language), load("m").taxonomy["urn:cat"].name) == (
        "fi",
        "kissa",
    )
    shown = run("predict m -t next.ttl --text lehmä")
    assert (best(shown)["name"], "1 added, 0 renamed" in shown.err) == ("lehmä", True)
    swedish = best(run("predict m -t next.ttl --text lehmä --display-language swedish"))
    assert swedish == best(shown) | {"name": "ko"}


def test_several_languages_at_once(run):
    write_skos("v.ttl", NAMES)
    run("train -t v.ttl -o m --language fi,swedish --language en")
    assert load("m").taxonomy.languages == ("fi", "sv", "en")
    found = best(run("predict m --text hund"))
    assert found["name"] == "koira"
    assert best(run("predict m --text hund --display-language en")) == found | {"name": "dog"}
    run("train -t v.ttl -o n --taxonomy-language fi")
    assert load("n").language == "finnish"


FINNISH = {
    "cat": "Kissa nukkuu päivisin ikkunalaudalla ja lähtee illalla pyydystämään hiiriä",
    "dog": "Koira haukkuu pihalla aina kun joku kulkee talon ohi myöhään illalla",
}


@pytest.fixture
def finnish(run):
    write_skos("v.ttl", NAMES)
    documents = [Document(f"{FINNISH[x]} {n}", [f"urn:{x}"]) for x in FINNISH for n in range(3)]
    samples.write_corpus("fi.jsonl", documents)


@pytest.mark.parametrize(
    ("flags", "language", "name"),
    [
        ("", "finnish", "kissa"),
        ("--language auto", "finnish", "kissa"),
        ("--taxonomy-language sv", "finnish", "katt"),
        ("--language none", None, "kissa"),
        ("--language en", "english", "cat"),
        ("--set language=swedish", "swedish", "katt"),
    ],
)
def test_train_finds_the_language_and_reads_the_names_in_it(run, finnish, flags, language, name):
    shown = run(f"train fi.jsonl -t v.ttl -o m --vector-size 16 {flags}").err
    model = load("m")
    assert (model.language, model.taxonomy["urn:cat"].name) == (language, name)
    assert ("Language: finnish (found from the documents" in shown) == (language == "finnish")


def test_a_language_without_a_stemmer_still_chooses_the_names(run):
    Path("v.ttl").write_text(
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<urn:cat> a skos:Concept; skos:prefLabel "cat"@en, "고양이"@ko .',
        encoding="utf-8",
    )
    text = "고양이는 낮에는 창가에서 잠을 자고 저녁이 되면 쥐를 잡으러 밖으로 나갑니다"
    samples.write_corpus("ko.jsonl", [Document(text, ["urn:cat"])])
    assert "no stemmer" in run("train ko.jsonl -t v.ttl -o m --vector-size 16").err
    assert (load("m").language, load("m").taxonomy["urn:cat"].name) == (None, "고양이")


def test_without_documents_the_names_show_the_language(run):
    names = " ".join(FINNISH.values()).lower().split()
    write_taxonomy(Taxonomy(Label(str(n), name) for n, name in enumerate(names)), "fi.csv")
    assert "Language: finnish" in run("train -t fi.csv -o m").err
    assert load("m").language == "finnish"


def test_a_models_first_documents_decide_its_language(run, finnish):
    run("train -t v.ttl -o m --vector-size 16")
    assert "give the vocabulary again" in run("learn m fi.jsonl -o other").err
    assert "Language: finnish" in run("learn m fi.jsonl -t v.ttl -o m").err
    assert (load("m").language, load("m").taxonomy["urn:cat"].name) == ("finnish", "kissa")


def test_the_other_commands_that_read_texts_find_their_language_too(run, finnish):
    run("train fi.jsonl -t v.ttl -o m --model aitextml --epochs 1 --set min_count=1")
    assert load("m").taxonomy["urn:cat"].name == "kissa"
    shown = run("audit fi.jsonl -t v.ttl --skip catalogue --skip misplaced -o audit.xlsx").err
    assert "Language: finnish" in shown
    assert "names were read in fi" in shown


def test_a_model_that_records_no_language_shows_it_by_its_names(run):
    write_skos("next.ttl", NAMES)
    Tagger(taxonomy=Taxonomy([Label("urn:cat", "kissa")]), language="fi").save("m")
    assert "2 added, 0 renamed" in run("update m -t next.ttl").err


def test_a_vocabulary_without_the_texts_language_still_serves(run):
    write_skos("v.ttl", NAMES)
    assert "usual names" in run("train -t v.ttl -o m --language german").err
    assert (load("m").language, load("m").taxonomy["urn:cat"].name) == ("german", "cat")


def test_inspect_checks_an_encoder_that_it_is_given(run, monkeypatch):
    given = {}
    monkeypatch.setattr(gensim_labels, "load", lambda path, **x: given.update(x) or load(path))
    run("inspect tagger --encoder moved")
    assert given["encoder"] == "moved"


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
def test_a_name_cannot_steer_the_terminal(run, format):
    model = trained("Tagger")
    model.update_taxonomy(samples.taxonomy().edit(rename={"D2": "a\x1b[2J\x9b0m\rb"}))
    model.save("m")
    samples.write_corpus("odd.jsonl", [Document("asthma", id="c\x1b]0;\x07d")])
    shown = run(f"predict m odd.jsonl --label D2 --output-format {format}").out
    assert "[2J" in shown
    assert not set(shown.replace("\r\n", "\n")) & set("\x1b\x9b\x07\r")


@pytest.mark.skipif(os.name != "posix", reason="Windows allows no such file name")
def test_a_header_cannot_steer_the_terminal(run):
    name = "odd\x1b[2J.csv"
    Path(name).write_text("Abstract,Tags,x\x1b[2J\nwheezing at night,D2\x1b[2J,1\nless salt,T1,2\n")
    for line in f"train {name} -o m", f"inspect {name}", "inspect m", "explain m --text wheezing":
        assert "\x1b" not in "".join(run(line))


def test_a_threshold_without_topn_gives_all_that_reach_it(run):
    def listed(flags):
        return len(json.loads(run(f"predict tagger --text asthma {flags}").out)["labels"])

    assert [listed(x) for x in ("", "--threshold 0", "--threshold 0 --topn 4")] == [10, 12, 4]


def test_a_command_says_once_which_columns_it_read(run):
    Path("notes.csv").write_text("Abstract,Tags\nwheezing at night,D2\nless salt in meals,T1\n")
    assert run("train notes.csv -o m").err.count("text = 'Abstract'") == 1
    assert "Abstract" not in run("predict m notes.csv -q").err
