import gzip
import json

import pytest

from gensim_labels import read_corpus, read_taxonomy

LABELS = """id,name,description,parent,tree numbers
D1,Eye,Sees,,A01
D2,Lens,Bends light,D1,A01.1
D3,Iris,,D1,
D4,Cortex,Outer lens,D2,
D5,Ear,Hears,,
"""


def article(pmid, year, text, *labels):
    return {"pmid": pmid, "year": year, "title": "T", "abstractText": text, "meshMajor": labels}


@pytest.fixture
def inputs(tmp_path):
    articles = [article(n, 2000, f"early {n}", "Eye", "Cortex", "Iris") for n in range(100)] + [
        article(100, 2005, "late", "Lens", "Eye"),
        article(101, 2009, "Early 7.", "Eye"),
        article(102, 2001, None, "Eye"),
        article(103, 2001, "stray", "Nose"),
    ]
    (tmp_path / "labels.csv").write_text(LABELS)
    (tmp_path / "bioasq.json").write_text(json.dumps({"articles": articles}))
    files = {"--taxonomy": "labels.csv", "--corpus": "bioasq.json", "--out": "out"}
    return [item for flag, name in files.items() for item in (flag, str(tmp_path / name))]


def records(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def test_folder_layout(script, inputs, tmp_path, capsys):
    script("make_folder").main([*inputs, "--need-abstract"])
    out = tmp_path / "out"
    documents = records(out / "docs.jsonl.gz")
    assert len(documents) == 102
    assert documents[100] == {
        "id": "100",
        "year": 2005,
        "title": "T",
        "text": "late",
        "labels": ["D2", "D1"],
    }
    assert records(out / "labelsets.jsonl.gz") == [{"id": "102", "labels": ["D1"]}]
    assert records(out / "labels.jsonl.gz")[1]["tree_numbers"] == ["A01.1"]
    assert read_taxonomy(out / "labels.jsonl.gz") == read_taxonomy(tmp_path / "labels.csv")
    assert json.loads(capsys.readouterr().out)["unknown labels"] == 1


def test_folder_of_unmatched_labels_is_not_written(script, inputs, tmp_path):
    (tmp_path / "labels.csv").write_text("id,name\nX,Other\n")
    with pytest.raises(SystemExit, match="No document has a label"):
        script("make_folder").main(inputs)
    assert not list((tmp_path / "out").iterdir())


def test_year_split(script, inputs, tmp_path, capsys):
    with pytest.warns(UserWarning, match="1 test documents"):
        script("make_year_split").main(inputs)
    out = tmp_path / "out"
    train, validation, test = (
        [document.id for document in read_corpus(out / f"{name}.jsonl.gz")]
        for name in ("train", "validation", "test")
    )
    assert sorted(map(int, train + validation)) == list(range(100))
    assert 0 < len(validation) < 25
    assert test == ["100"]
    seen, every = (read_taxonomy(out / f"{name}.jsonl.gz") for name in ("seen_labels", "labels"))
    assert {label.id: label.parents for label in seen} == {"D1": (), "D4": ("D1",)}
    assert [label.id for label in every] == ["D1", "D2", "D4"]
    assert json.loads(capsys.readouterr().out)["unseen labels"] == 1


def test_year_split_with_an_empty_side(script, inputs):
    with pytest.raises(SystemExit, match="one side empty"):
        script("make_year_split").main([*inputs, "--first-test-year", "1990"])
