"""The command that lists mentions."""

from pathlib import Path

import pandas as pd
import pytest

TEXT = "No asthma, but a failure of the heart"


def test_it_prints_a_row_for_each_mention(run):
    header, *rows = run("mentions tagger --text", TEXT).out.splitlines()
    assert header == "document\tlabel\tname\tphrase\tstart\tend\tscore\tnegated"
    assert rows[0] == "1\tD2\tAsthma\tasthma\t3\t9\t0.96\tTrue"
    assert [row.split("\t")[3] for row in rows[1:]] == ["failure of the heart"]
    assert "Asthma" not in run("mentions tagger --within D4 --text", TEXT).out


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_it_writes_a_file_and_replaces_only_its_own_kind(run, ending):
    Path("notes.csv").write_text(f'id,text\nn1,"{TEXT}"\nn2,Nothing\nn3,Surgeries\n')
    for _ in range(2):
        assert "Wrote 3 mentions" in run(f"mentions tagger notes.csv -o found.{ending}").err
    readers = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    table = readers.get(ending, lambda path: pd.read_json(path, lines=True))(f"found.{ending}")
    assert table[["document", "label"]].to_numpy().tolist() == [
        ["n1", "D2"],
        ["n1", "D6"],
        ["n3", "T3"],
    ]
    assert table["negated"].tolist() == [True, False, False]
    assert "--force" in run(f"predict tagger notes.csv -o found.{ending}", status=1).err


def test_it_destroys_nothing(run):
    assert "--force" in run("mentions tagger --text asthma -o labels.jsonl", status=1).err
    assert "the formats are" in run("mentions tagger --text asthma -o found.mrc", status=1).err
