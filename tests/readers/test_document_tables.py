"""Corpora in tables, JSON and fastText lines."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from gensim_labels import DataWarning, Document, InputError, read_corpus

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

EXPECTED = [
    Document("Body one", ["a", "b c"], id="1", title="One", year=2001),
    Document("Body two", [], id="2", title="Two"),
]
RECORDS = [
    {"id": 1, "title": "One", "text": "Body one", "labels": ["a", "b c"], "year": 2001},
    {"id": 2, "title": "Two", "text": "Body two"},
]


def labels(source, **options):
    return [list(document.labels) for document in read_corpus(source, **options)]


@pytest.mark.parametrize(
    "text",
    [
        "Authors,Title,Year,Source title,Abstract,Author Keywords,EID\n"
        '"Doe J.; Roe R.",One,2001,J,Body one,a; b c,1\nPoe P.,Two,,J,Body two,,2\n',
        "Key,Item Type,Publication Year,Title,Publication Title,Abstract Note,Date,Manual Tags\n"
        "1,article,2001,One,J,Body one,2001-02,a; b c\n2,book,,Two,J,Body two,,\n",
        "PMID\tTitle\tAbstract\tMeSH Terms\tDate\n1\tOne\tBody one\ta|b c\t3 May 2001\n"
        "2\tTwo\tBody two\t\tn.d.\n",
        "id;title;body;tag 1;tag 2;year\n1;One;Body one;a;b c;2001.0\n2;Two;Body two;;;\n",
        "id,title,text,label,year\n1,One,Body one,a,2001\n,,,b c,\n2,Two,Body two,,\n",
        "id,title,text,label,year\n1,One,Body one,a,2001\n2,Two,Body two,,\n1,,,b c,\n",
        "id,title,text,label_ids,labels,year\n1,One,Body one,a|b c,X|Y,2001\n2,Two,Body two,,,\n",
        "id,title,text,labels,year\n1,One,Body one,['a' 'b c'],2001\n2,Two,Body two,[],\n",
        json.dumps(RECORDS, indent=2),
        json.dumps({"source": {"name": "x"}, "documents": RECORDS, "count": 2}),
        "{'articles'=" + json.dumps(RECORDS) + "}",
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps(
            [RECORDS[0] | {"labels": [{"uri": "a", "label": "A"}, {"uri": "b c"}]}, RECORDS[1]]
        ),
        json.dumps([RECORDS[0] | {"labels": "a|b c"}, RECORDS[1]]),
        json.dumps([RECORDS[0] | {"labels": "a"}, RECORDS[1], RECORDS[0] | {"labels": "b c"}]),
    ],
)
def test_layouts(saved, text):
    corpus = read_corpus(saved(text))
    assert list(corpus) == list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == EXPECTED


def test_dataframe_parquet_and_workbook(tmp_path):
    frame = pd.DataFrame(RECORDS)
    frame.to_parquet(tmp_path / "lists")
    long = frame.explode("labels")
    long.to_excel(tmp_path / "long.xlsx")
    arrays = frame.assign(labels=[np.array(["a", "b c"]), np.array([])]).set_index("id")
    for source in (frame, long, arrays, tmp_path / "lists", tmp_path / "long.xlsx"):
        assert list(pickle.loads(pickle.dumps(read_corpus(source)))) == EXPECTED


def test_dataframe_without_ids_keeps_every_row():
    frame = pd.DataFrame({"text": [["a", "b"], None, "c"]})
    assert [document.text for document in read_corpus(frame)] == [("a", "b"), "", "c"]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("tags", ["a,b", "c"], [["a", "b"], ["c"]]),
        ("tags", ["a, b", "b, c", "c"], [["a", "b"], ["b", "c"], ["c"]]),
        ("tags", ["<c++><c#>", "<go>"], [["c++", "c#"], ["go"]]),
        ("labels", ["D001 D002", "D003"], [["D001", "D002"], ["D003"]]),
        (
            "categories",
            ["cs.LG stat.ML", "hep-th math.AG"],
            [["cs.LG", "stat.ML"], ["hep-th", "math.AG"]],
        ),
        ("labels", ["http://x/a http://x/b,c"], [["http://x/a", "http://x/b,c"]]),
        ("labels", ["{a,b}", "{c}"], [["a", "b"], ["c"]]),
        ("labels", ["[a, b c]", "[d]"], [["a", "b c"], ["d"]]),
        ("labels", ["('a', 'b')", 'c("c", "d")'], [["a", "b"], ["c", "d"]]),
        ("labels", ["sour dough", "rye"], [["sour dough"], ["rye"]]),
        ("label", ["1,2-Dimethylhydrazine", "2,4-D"], [["1,2-Dimethylhydrazine"], ["2,4-D"]]),
        ("category", ["Nuts, Bolts", "Saws"], [["Nuts, Bolts"], ["Saws"]]),
        ("labels", ["[A]-receptor", "(2)"], [["[A]-receptor"], ["(2)"]]),
    ],
)
def test_label_cells(header, cells, expected):
    assert labels(pd.DataFrame({"text": cells, header: cells})) == expected


def test_separator_settles_commas():
    frame = pd.DataFrame({"text": "words", "labels": ["Hinges, Iron", "Gates"]})
    with pytest.raises(InputError, match="separator=','"):
        labels(frame)
    assert labels(frame, separator=",")[0] == ["Hinges", "Iron"]
    assert labels(frame, separator="")[0] == ["Hinges, Iron"]


def test_column_for_each_label(saved):
    path = saved("text,rude,spam\nx,1,0\ny,1,1\n")
    assert labels(path, columns={"labels": ["rude", "spam"]}) == [["rude"], ["rude", "spam"]]
    assert labels(path) == [["rude"], ["rude", "spam"]]
    assert labels(path, columns={"labels": None}) == [[], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title,Author Keywords,Index Keywords\nx,a,b\n", "ambiguous"),
        ("a,some text\nb,more text\n", "columns="),
        ("id,name,parent\n1,Tools,\n", "read_taxonomy"),
        ("[Term]\nid: X:1\n", "read_taxonomy"),
        ("text,labels\nx,\"['a', 'b\"\n", "line 2.*cut off"),
        ('text,labels\n"say "hi" now",a\n', "line 2.*doubled"),
        ("x\t<http://x/1>\ny\t<http://x/1> <http://", "line 2.*truncated"),
        ('{"text": "x", "labels": [0, 1, 0]}', "vector"),
        ('{"text": "x", "labels": {"ai": 2, "db": 0}}', "cannot tell"),
        ("text,labels\nx,\"[['a'], ['b']]\"\n", "line 2.*lists"),
        ("document,rank,label,name,score\nd1,1,a,A,0.5\n", "predictions"),
        ("document,label,name,score,decision\nd1,a,A,0.5,yes\n", "predictions"),
        ("TY  - JOUR\nTI  - One\nER  - \nTY  - JOUR\nTI  - Tw", "line 4.*truncated"),
        ("@book{a,\n title = {One", "truncated"),
        ("%0 Journal Article\n%T One\n", "EndNote"),
        ('{"title": "My set", "things": [{"text": "x"}]}', "'things' holds"),
        ('{"text": "x"}\n[1]\n', "line 2.*object"),
        ('{"text": "x"}\n{"text": x}\n{"text": "more and more"}\n', "line 2.*malformed"),
        ('{"text": "x", "labels": [["a"]]}', "line 1.*lists"),
    ],
)
def test_refusals(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read_corpus(saved(text)))


def test_one_id_on_different_texts(saved):
    with pytest.warns(DataWarning, match="separate documents"):
        assert labels(saved("id,text,label\n1,x,a\n1,y,b\n1,x,c\n")) == [["a", "c"], ["b"]]


def test_one_label_a_row_needs_an_id(saved):
    path = saved("text,label\nx,a\nx,b\n")
    with pytest.warns(DataWarning, match="kept apart"):
        assert labels(path) == [["a"], ["b"]]
    assert labels(path, columns={"id": "text", "text": "text"}) == [["a", "b"]]


def test_json_keys_that_turn_up_late(saved):
    records = [{"text": "x", "labels": []}] * 1500 + [
        {"abstract": "y", "tags": ["a"], "year": 1999}
    ]
    *_, last = read_corpus(saved("\n".join(map(json.dumps, records))))
    assert last == Document("y", ["a"], year=1999)


def test_json_numbers_are_kept_as_written(saved):
    assert labels(saved('{"text": "x", "labels": [1.10, 1.1, 12.0, NaN]}')) == [
        ["1.10", "1.1", "12"]
    ]


def test_tsv_with_and_without_quoting(saved):
    quoted = saved('text\tlabels\n"a ""b""\tc\nd"\tx\n', "quoted")
    bare = saved('text\tlabels\n"never closed\tx\nplain\ty\na tin of 9"\tz\n', "bare")
    assert [document.text for document in read_corpus(quoted)] == ['a "b"\tc\nd']
    assert labels(bare) == [["x"], ["y"], ["z"]]


def test_annif_lines_below_a_title(saved):
    assert labels(saved("Export of May\n\nx\t<http://x/1>\n")) == [["http://x/1"]]
    assert labels(saved("Unlabelled\t\nx\t<http://x/1>\n")) == [[], ["http://x/1"]]


def test_plain_lines_of_text(saved):
    lines = ['"Never closed, said he', "a; b", 'a tin of 9"']
    assert [x.text for x in read_corpus(saved("\n".join(lines)), columns=["text"])] == lines


def test_fasttext(saved):
    path = saved("__label__a __label__b one, two\n\nthree __label__c\nfour\n")
    assert list(read_corpus(path)) == [
        Document("one, two", ["a", "b"]),
        Document("three", "c"),
        Document("four"),
    ]


@pytest.mark.parametrize(
    ("years", "kept"),
    [
        ((2001, 2002), "12"),
        ((None, 2001), "01"),
        (2003, "3"),
        (range(2000, 2002), "01"),
        ({2000, 2003}, "03"),
    ],
)
def test_years(years, kept):
    frame = pd.DataFrame({"text": [*"01234"], "year": [2000, 2001, 2002, 2003, None]})
    with pytest.warns(DataWarning, match="1 documents with no year"):
        assert "".join(document.text for document in read_corpus(frame, years=years)) == kept


@pytest.mark.parametrize(
    "options",
    [
        {"years": (2002, 2001)},
        {"years": "2001"},
        {"columns": "text"},
        {"columns": {"txt": "text"}},
        {"columns": {"text": "absent"}},
        {"encoding": "hex"},
        {"format": "docx"},
    ],
)
def test_bad_options(saved, options):
    with pytest.raises(InputError):
        list(read_corpus(saved("text\nx\n"), **options))
