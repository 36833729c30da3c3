import csv

import pytest

from gensim_labels import InputError, Label, Taxonomy, read_taxonomy, write_taxonomy

TAXONOMY = Taxonomy(
    [
        Label("007", "=1+1", '@SUM(A1), "quoted"\nsecond line', synonyms=["-itis", "a|b", "c; d"]),
        Label("a|b", "'=guarded", parents=["007"], notations=["+1", "[x]"]),
        Label("NA", "Same", parents=["007", "a|b"]),
        Label("0", "Same", synonyms=["緑茶"]),
        Label("x", "A > B", parents=["0", "NA"]),
    ],
    retired={"old": "a|b", "-gone": None},
)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "TSV", "jsonl.gz", "csv.bz2"])
def test_round_trip(tmp_path, suffix):
    write_taxonomy(TAXONOMY, tmp_path / f"labels.{suffix}")
    assert read_taxonomy(tmp_path / f"labels.{suffix}") == TAXONOMY


def test_no_cell_is_a_formula(tmp_path):
    write_taxonomy(TAXONOMY, tmp_path / "labels.csv")
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_failure_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(text):
        raise OSError("The disk is full")

    path = tmp_path / "labels.csv"
    path.write_text("old")
    monkeypatch.setattr("gensim_labels.readers._writing.safe_cell", fail)
    with pytest.raises(OSError, match="full"):
        write_taxonomy(TAXONOMY, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_unknown_suffix(tmp_path):
    with pytest.raises(InputError, match="jsonl"):
        write_taxonomy(TAXONOMY, tmp_path / "labels.obo")
