from contextlib import chdir

import catalogues
import openpyxl
import pandas as pd
import pytest

from gensim_labels import Label, Label2Vec, write_taxonomy
from gensim_labels.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    twins = [Label(id, "=1+1 apples", parents="T00") for id in ("007", "008")]
    write_taxonomy(catalogues.taxonomy().edit(add=twins, move={"L000": "T21"}), folder / "v.csv")
    new = {"id": ["N"], "name": ["Novel"], "description": [catalogues.label("L125").description]}
    pd.DataFrame(new).to_csv(folder / "new.csv", index=False)
    sets = catalogues.label_sets(200)
    sets[0] += ["L000" if sets[0][0][1] != "0" else "L222", "unheard of"]
    records = {"id": [f"r{n}" for n in range(200)], "labels": map(";".join, sets)}
    pd.DataFrame(records).to_csv(folder / "records.csv", index=False)
    Label2Vec(sets, solver="counts", vector_size=8).save(folder / "labels.model")
    return folder


def run(folder, arguments):
    with chdir(folder):
        return main(["audit", *arguments.split()])


@pytest.mark.slow
def test_one_workbook_has_a_sheet_for_each_finding(folder, capsys):
    models = "--drift labels.model labels.model --min-count 3"
    assert run(folder, f"records.csv -t v.csv --new new.csv {models} --rows 7 -o all.xlsx") == 0
    assert capsys.readouterr().err.count("Left out 1 uses") == 1
    sheets = pd.read_excel(folder / "all.xlsx", sheet_name=None, dtype=str)
    findings = ["New labels", "Misplaced", "Duplicates", "Wrong labels", "Missing labels", "Drift"]
    assert list(sheets) == [*findings, "Summary", "Not judged"]
    assert sheets["New labels"].parent[0] == "T12"
    assert sheets["Misplaced"].label[0] == "L000"
    assert sheets["Duplicates"].loc[0, ["label", "other"]].tolist() == ["007", "008"]
    assert sheets["Wrong labels"].document[0] == "r0"
    assert sheets["Summary"].set_index("sheet").loc["Drift", ["found", "shown"]].tolist() == [
        "60",
        "7",
    ]
    assert "unheard of" in " ".join(sheets["Not judged"].ids)
    assert openpyxl.load_workbook(folder / "all.xlsx")["Duplicates"]["B2"].data_type == "s"


@pytest.mark.parametrize(
    ("arguments", "findings"),
    [
        ("-t v.csv", ["Misplaced", "Duplicates"]),
        ("records.csv --skip catalogue", ["Duplicates"]),
    ],
)
def test_it_runs_the_checks_that_its_input_allows(folder, arguments, findings):
    assert run(folder, f"{arguments} -o some.xlsx") == 0
    assert openpyxl.load_workbook(folder / "some.xlsx").sheetnames[:-2] == findings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o no.xlsx", "nothing to audit"),
        ("-t v.csv -o no.csv", "must end in .xlsx"),
        ("-t v.csv --rows 0 -o no.xlsx", "--rows"),
        ("records.csv --new new.csv -o no.xlsx", "--new needs --taxonomy"),
        ("-t v.csv --drift labels.model gone.model -o no.xlsx", "gone.model"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(folder, capsys, arguments, message):
    assert run(folder, arguments) == 1
    assert message in capsys.readouterr().err
    assert not list(folder.glob("no.*"))
