import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from gensim_labels import InputError, Label, Taxonomy, read_corpus
from gensim_labels.records import Subject, write_records

TAXONOMY = Taxonomy(
    [Label("urn:s", "Saws"), Label("urn:b", "Boats, wooden"), Label("urn:f", "=1+1")]
)
CLASSES = Taxonomy(
    [Label("urn:s", "Saws", notations=["67.1"]), Label("urn:b", "Boats", notations=["79.31"])]
)
BOTH = [["urn:s", "urn:b"], ["urn:s"]]
pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rewritten(text, subjects=BOTH, taxonomy=TAXONOMY, name="in.txt", encoding="utf-8", **options):
    """Return the new text, after checking that a second writing adds nothing to it."""
    Path(name).write_bytes(text.encode(encoding))
    write_records(read_corpus(name, **options), subjects, f"1{name}", taxonomy)
    assert not write_records(
        read_corpus(f"1{name}", **options), subjects, f"2{name}", taxonomy
    ).added
    assert Path(f"1{name}").read_bytes() == Path(f"2{name}").read_bytes()
    return Path(f"1{name}").read_bytes().decode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_only_the_cells_of_subjects_change(encoding):
    table = (
        'Our new books, café edition\r\n\r\nid;"title";subjects;shelf\r\n'
        '007;"Two\r\n""lines""; here";{};"A"\r\n;;;\r\n8;Crème brûlée à la française;{};1,50'
    )
    found = rewritten(table.format('"Saws"', ""), encoding=encoding)
    assert found == table.format('"Saws|Boats, wooden"', "Saws")


@pytest.mark.parametrize(
    ("before", "after", "empty_after"),
    [
        ("Saws; Other", '"Saws; Other; Boats, wooden"', "Saws"),
        ("urn:s", "urn:s|urn:b", "urn:s"),
        ("<urn:s>", "<urn:s> <urn:b>", "<urn:s>"),
        ("['Saws']", "\"['Saws', 'Boats, wooden']\"", "['Saws']"),
        ('"[""urn:s""]"', '"[""urn:s"", ""urn:b""]"', '"[""urn:s""]"'),
    ],
)
def test_a_column_keeps_its_conventions(before, after, empty_after):
    table = "id,text,labels\n1,one,{}\n2,two,{}\n"
    assert rewritten(table.format(before, "")) == table.format(after, empty_after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id,title\n1,a\n2,b\n", 'id,title,subjects\n1,a,"Saws|Boats, wooden"\n2,b,Saws\n'),
        ("text\na, b\nc\n", 'text,subjects\n"a, b","Saws|Boats, wooden"\nc,Saws\n'),
        ("a\t<urn:s>\t<urn:x>\nc\t\n", "a\t<urn:s> <urn:x> <urn:b>\nc\t<urn:s>\n"),
        ('a "b\t<urn:s>\nc\t\n', 'a "b\t<urn:s> <urn:b>\nc\t<urn:s>\n'),
        (
            "text,Saws,Axes\na,1,0\nb,0,1\n",
            'text,Saws,Axes,added subjects\na,1,0,"Boats, wooden"\nb,0,1,Saws\n',
        ),
    ],
)
def test_other_layouts(before, after):
    options = {"columns": {"labels": ["Saws", "Axes"]}} if "Axes" in before else {}
    assert rewritten(before, **options) == after


def test_dspace_gets_its_separator_and_the_field_of_this_vocabulary():
    table = 'id,dc.title,dc.subject[en],dc.subject.own[en]\nu1,"a",misc,{}\nu2,"b",,{}\n'
    assert rewritten(table.format('"Saws"', "")) == table.format('"Saws||Boats, wooden"', "Saws")
    found = rewritten(table.format("Saws::urn:s::600", ""), [[], [Subject("Saws", 0.7)]])
    assert found == table.format("Saws::urn:s::600", "Saws::urn:s::500")
    found = rewritten("id,dc.title\nu1,a\nu2,b\n", taxonomy=CLASSES).splitlines()
    assert found[:2] == [
        "id,dc.title,dc.subject,dc.subject.classification",
        "u1,a,Saws||Boats,67.1||79.31",
    ]


def test_notations_are_written():
    table = "id,text,class\n1,a,{}\n2,b,{}\n"
    assert rewritten(table.format("67.1", ""), taxonomy=CLASSES) == table.format(
        "67.1|79.31", "67.1"
    )
    found = rewritten("id,text\n1,a\n2,b\n", taxonomy=CLASSES)
    assert found == "id,text,subjects,notations\n1,a,Saws|Boats,67.1|79.31\n2,b,Saws,67.1\n"


def test_a_name_is_neither_run_nor_split_nor_ambiguous():
    table = "id,text,tags\n1,a,{}\n2,b,{}\n"
    found = rewritten(table.format("Saws", ""), [["urn:b"], ["urn:f"]], separator=",")
    assert found == table.format('"Saws,urn:b"', "'=1+1")
    twins = Taxonomy([Label("1", "Other"), Label("2", "Other")])
    assert rewritten(table.format("", ""), [["1"], ["2"]], twins) == table.format("1", "2")


def test_json_keeps_its_other_fields():
    records = [{"text": "a", "subjects": [{"uri": "urn:s"}], "n": {"x": 1.5}}, {"text": "b"}]
    expected = [
        records[0] | {"subjects": [{"uri": "urn:s"}, {"uri": "urn:b"}]},
        {"text": "b", "subjects": [{"uri": "urn:s"}]},
    ]
    lines = rewritten("\n".join(map(json.dumps, records)), name="in.jsonl").splitlines()
    assert list(map(json.loads, lines)) == expected
    assert json.loads(rewritten(json.dumps(records), name="in.json")) == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([["Saws"], []], [["Saws", "Boats, wooden"], ["Saws"]]),
        ([[], []], [["Saws", "Boats, wooden"], ["Saws"]]),
        (["Saws", None], ["Saws|Boats, wooden", "Saws"]),
    ],
)
def test_parquet_keeps_its_types_and_index(labels, expected):
    frame = pd.DataFrame({"text": ["a", "b"], "labels": labels, "n": [1.5, None]}, index=["x", "y"])
    frame.to_parquet("in.parquet")
    write_records("in.parquet", BOTH, "out.parquet", TAXONOMY)
    found = pd.read_parquet("out.parquet")
    assert [x if isinstance(x, str) else list(x) for x in found.pop("labels")] == expected
    pd.testing.assert_frame_equal(found, frame.drop(columns="labels"))


def test_a_workbook_keeps_its_formulas_their_results_and_its_other_parts():
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("notes").write("A1", "Ordered in May")
        sheet = book.add_worksheet("books")
        for number, row in enumerate(
            [["id", "title", "tags", "sum"], [1, "a", "Saws"], [2, "b"]], 2
        ):
            sheet.write_row(number, 0, row)
        sheet.write_formula("D5", "=A5*2", None, 4)
    write_records("in.xlsx", BOTH, "out.xlsx", CLASSES)
    sheet = openpyxl.load_workbook("out.xlsx", data_only=True, read_only=True)["books"]
    assert list(sheet.iter_rows(3, values_only=True)) == [
        ("id", "title", "tags", "sum", "notations"),
        (1, "a", "Saws|Boats", None, "79.31"),
        (2, "b", "Saws", 4, "67.1"),
    ]
    old, new = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile("out.xlsx")
    assert [x for x in old.namelist() if old.read(x) != new.read(x)] == ["xl/worksheets/sheet2.xml"]


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        (b"id,text,label\n1,a,x\n1,a,y\n1,a,z\n2,b,x\n", "out.csv", "one row for each record"),
        (b"id,text\n1,a\n2,b\n", "out.xlsx", "need .csv"),
        (b"id,text\n1,a\n2,b\n", "out.mrc", "no MARC records"),
        (b"id,text\n1,caf\xe9 cr\xe8me br\xfbl\xe9e\n2,b\n", "out.csv", "lacks '锯'"),
        (b"__label__x a\n__label__y b\n", "out.csv", "'fasttext'"),
        (b'{"articles": [{"text": "a"}, {"text": "b"}]}', "out.json", "one plain object"),
    ],
)
def test_what_cannot_be_written_is_refused(content, output, message):
    Path("in").write_bytes(content)
    with pytest.raises(InputError, match=message):
        write_records("in", [["锯"], []], output, Taxonomy([Label("锯")]))
    assert not Path(output).exists()


def test_annifs_files_beside_each_text():
    Path("texts/sub").mkdir(parents=True)
    for name in "a.txt", "b.txt", "sub/c.txt":
        Path("texts", name).write_text("Some text")
    Path("texts/b.key").write_text("Saws")
    Path("texts/broken.pdf").write_text("x")
    subjects = [[("urn:b", 0.5)], [("urn:s", 0.9), ("urn:b", 0.5)], []]
    write_records("texts", subjects, "out", CLASSES, format="annif")
    assert Path("out/a.annif").read_text() == "<urn:b>\tBoats\t79.31\t0.5000\n"
    assert Path("out/sub/c.annif").read_text() == ""
    write_records("texts", subjects, None, CLASSES)
    assert Path("texts/a.tsv").read_text() == "<urn:b>\tBoats\t79.31\n"
    assert [x.labels for x in read_corpus("texts")] == [("urn:b",), ("Saws", "Boats"), ()]
