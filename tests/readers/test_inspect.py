from pathlib import Path

import pytest

import gensim_labels
from gensim_labels.cli import main

AWKWARD = Path(__file__).parent / "awkward"


@pytest.fixture
def inspect(capsys):
    def run(*args, status=0):
        assert main(["inspect", *map(str, args)]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("categories.xlsx", "vocabulary"),
        ("paths.txt", "vocabulary"),
        ("nested.json", "vocabulary"),
        ("untagged.ttl", "vocabulary"),
        ("long_format.csv", "corpus"),
        ("codes_as_labels.csv", "corpus"),
        ("mixed.jsonl", "corpus"),
        ("bioasq_latin1.json", "corpus"),
        ("wrapped.nbib", "corpus"),
    ],
)
def test_kind_is_detected(inspect, name, kind):
    assert inspect(AWKWARD / name).splitlines()[0].endswith(f"a {kind}")


def test_faults_of_a_vocabulary(inspect, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("id,name,description,parent\na,Same,,b\nb,Same,Text,a\nc,Other,Text,gone\n")
    report = inspect(path)
    for line in ("labels: 3", "depth: 2", "cut edges: 1", "undefined parents: 1 (('gone', 'c'))"):
        assert line in report
    assert "missing descriptions: 1 ('a')" in report
    assert "duplicate names: 1 ('Same')" in report


def test_faults_of_a_corpus(inspect, tmp_path):
    path = tmp_path / "documents.csv"
    path.write_text("id,text,labels\n1,Same,lamp;torch\n2,Same,LAMP:2;torch\n3,,\n")
    report = inspect(path, "--taxonomy", AWKWARD / "replaced_by.obo").splitlines()
    assert {
        "documents: 3",
        "empty texts: 1 ('3')",
        "without labels: 1 ('3')",
        "duplicate texts: 1",
        "unknown labels: 1 ('torch')",
        "uses of unknown labels: 2",
        "retired labels with a replacement: 1 ('LAMP:2')",
    } <= set(report)


def test_the_roles_of_the_columns_are_shown(inspect, tmp_path):
    path = tmp_path / "documents.csv"
    path.write_text("Abstract,Tags,Score\nx,a,1\n")
    assert f"Columns of {path}: text = 'Abstract'; labels = 'Tags'; left out 'Score'" in inspect(
        path
    )


def test_ambiguous_file_needs_its_columns(inspect):
    assert "ambiguous" in inspect(AWKWARD / "pairs.tsv", status=1)
    assert "edges: 3" in inspect(AWKWARD / "pairs.tsv", "--columns", "child,parent")
    assert "documents: 3" in inspect(AWKWARD / "pairs.tsv", "--columns", "text,labels")


def test_truncated_corpus_prints_no_counts(inspect):
    assert "truncated" in inspect(AWKWARD / "download.jsonl.gz", status=1)


def test_hierarchy_of_codes(inspect, tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("code,name\n71,Spoons\n711,Ladles\n7111,Soup ladles\n")
    assert "edges: 0" in inspect(path)
    assert {"edges: 2", "depth: 3"} <= set(inspect(path, "--hierarchy", "codes").splitlines())


@pytest.mark.parametrize(
    ("flag", "parents"), [([], ()), (["--taxonomy-hierarchy=codes"], ("711",))]
)
def test_hierarchy_of_codes_beside_a_corpus(inspect, tmp_path, monkeypatch, flag, parents):
    codes, corpus = tmp_path / "codes.csv", tmp_path / "documents.csv"
    codes.write_text("code,name\n71,Spoons\n711,Ladles\n7111,Soup ladles\n")
    corpus.write_text("text,label\nx,711\ny,7111\n")
    read, taxonomies = gensim_labels.read_taxonomy, []

    def spy(*args, **options):
        taxonomies.append(read(*args, **options))
        return taxonomies[-1]

    monkeypatch.setattr(gensim_labels, "read_taxonomy", spy)
    assert "unknown labels: 0" in inspect(corpus, "--taxonomy", codes, *flag)
    assert [taxonomy["7111"].parents for taxonomy in taxonomies] == [parents]


def test_taxonomy_hierarchy_needs_a_taxonomy(inspect):
    shown = inspect(AWKWARD / "mixed.jsonl", "--taxonomy-hierarchy", "codes", status=1)
    assert "needs --taxonomy" in shown
