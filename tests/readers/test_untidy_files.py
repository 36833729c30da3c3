"""Files that invite a misreading: remarks among the rows, second keys, objects inside fields."""

import json

import pandas as pd
import pytest

from gensim_labels import DataWarning, Document, InputError, read_corpus, read_taxonomy

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

TOOLS = {"1": ("Tools", ()), "2": ("Saws", ("1",)), "3": ("Axes", ("1",))}
ROWS = "1,Tools,\n2,Saws,1\n3,Axes,1\n"
SKOS = "PREFIX s: <http://www.w3.org/2004/02/skos/core#> PREFIX : <http://x/> :a a s:Concept . "


def shape(path):
    return {label.id: (label.name, label.parents) for label in read_taxonomy(path)}


def pairs(source):
    return [(document.text, *document.labels) for document in read_corpus(source)]


@pytest.mark.parametrize(
    "text",
    [
        "| id | name | parent |\n|---|:--|--:|\n| 1 | Tools | |\n| 2 | Saws | 1 |\n|3|Axes|1|\n",
        "id,name,parent\n1\xa0,Tools\u200b,\n\u200b2,Saws,\xa01\n3,Axes,1\ufeff\n",
        "id,code,name,parent_code\n1,2,Tools,\n2,3,Saws,2\n3,1,Axes,2\n",
        "id,slug,name,parent_slug\n1,t,Tools,\n2,s,Saws,t\n3,a,Axes,t\n",
        "id,uri,name,broader\n1,urn:t,Tools,\n2,urn:s,Saws,urn:t\n3,urn:a,Axes,urn:t\n",
        "id,code,name,parent\n1,2,Tools,\n2,1,Saws,1\n3,3,Axes,1\n",
        "id,name,is_parent,Parent Dept\n1,Tools,1,\n2,Saws,0,1\n3,Axes,0,1\n",
        "Level 1 ID,Level 1 Name,Level 2 ID,Level 2 Name\n1,Tools,2,Saws\n,,3,Axes\n",
        "category_id,category,subcategory_id,subcategory\n1,Tools,2,Saws\n1,Tools,3,Axes\n",
        "topic_id,topic_name,subtopic_id,subtopic_name\n1,Tools,2,Saws\n1,Tools,3,Axes\n",
        "id,L1 Code,L1,L2 Code,L2\n2,1,Tools,s,Saws\n3,1,Tools,a,Axes\n",
    ],
)
def test_tables_that_give_the_same_labels(saved, text):
    assert shape(saved(text)) == TOOLS


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (f"id,name,parent\n(number),(text),(id)\n{ROWS}", "line 2.*number"),
        (f"id,name,parent\n-,,-\n{ROWS}", "line 2.*units"),
        (f"id,name,parent\n{ROWS}\nSource: the shop\n", "Source: the shop"),
        (f"id,name,parent\n# roots, then the rest\n{ROWS}", "# roots"),
        (f"id|name|parent\n--+----+---\n{ROWS.replace(',', '|')}(3 rows)\n", "3 rows"),
    ],
)
def test_remarks_are_no_labels(saved, text, left_out):
    with pytest.warns(DataWarning, match=left_out):
        assert shape(saved(text)) == TOOLS


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("Level,Name\n1,Tools\n1,Wood\n2,Saws\n", "'depth': 'Level'"),
        ("code,name\n1,Tools\n1.1,Saws\n1.2,Axes\n", "hierarchy='codes'"),
        ("name\nTools\n  Saws\n  Axes\n", "indentation"),
        ("child,parent\na,NA\nb,a\n", "'NA' became a label"),
        ("L1 ID,L1,L2 ID,L2\n1,Tools,1,Saws\n", "ids were left out"),
        (SKOS + ":b a s:Concept ; s:broaderTransitive :a .", "broaderTransitive"),
    ],
)
def test_doubtful_hierarchies_are_announced(saved, text, doubt):
    with pytest.warns(DataWarning, match=doubt):
        read_taxonomy(saved(text))


def test_broader_concept_written_as_a_string(saved):
    taxonomy = read_taxonomy(saved(SKOS + ":b a s:Concept ; s:broader 'http://x/a' ."))
    assert taxonomy["http://x/b"].parents == ("http://x/a",)


def test_quads_do_not_pass_for_paths(saved):
    with pytest.raises(InputError, match="N-Quads"):
        read_taxonomy(saved("<urn:s> <urn:p> <urn:o> <urn:g> .\n"))


def test_json_names(saved):
    assert shape(saved('{"0": "Saws", "1": "Axes"}')) == {"0": ("Saws", ()), "1": ("Axes", ())}
    with pytest.raises(InputError, match="ambiguous"):
        read_taxonomy(saved('{"A1": "B1", "A2": "B2"}'))
    names = [{"lang": "de", "value": "Säge"}, {"lang": "en", "value": "Saw"}]
    assert shape(saved(json.dumps([{"id": 1, "name": names}]))) == {"1": ("Saw", ())}


@pytest.mark.parametrize("first", ["Text", "Title, text, and subjects"])
def test_annif_text_that_looks_like_a_header(saved, first):
    path = saved(f"{first}\t<http://x/1>\nsaws\t<http://x/2>\n")
    assert pairs(path) == [(first, "http://x/1"), ("saws", "http://x/2")]


def test_annif_title_or_header(saved):
    assert shape(saved("Subject\n<urn:1>\tSaws\n<urn:2>\tAxes\n")).keys() == {"urn:1", "urn:2"}
    assert pairs(saved("#text\tlabels\nsaws\t<urn:1>\n")) == [("saws", "urn:1")]


def test_names_that_share_a_word_stay_whole(saved):
    path = saved("text,topics\na,social science\nb,science\nc,data science\n")
    assert pairs(path) == [("a", "social science"), ("b", "science"), ("c", "data science")]


def test_annif_title_needs_no_blank_line(saved):
    with pytest.warns(DataWarning, match="line 1.*My export"):
        assert pairs(saved("My export\nsaws\t<http://x/1>\n")) == [("saws", "http://x/1")]
    assert len(pairs(saved("No label\t\nsaws\t<http://x/1>\n"))) == 2
    assert len(pairs(saved("No label\nsaws\t<http://x/1>\nNor here\n"))) == 3


@pytest.mark.parametrize(
    "text",
    [
        '{"text": ["a b", "c"], "labels": [["1", "2"], ["3"]]}',
        '{"text": {"0": "a b", "1": "c"}, "labels": {"0": [1, 2], "1": [3]}}',
        '{"text": [{"label": "AIM", "text": "a"}, {"label": "END", "text": "b"}], "labels": [1, 2]}'
        '\n{"text": {"label": "AIM", "text": "c"}, "labels": [3]}',
        '{"text": "a b", "categories": "1 2"}\n{"text": "c", "categories": "3"}',
        "__label__1,__label__2 a b\n__label__3 c\n",
    ],
)
def test_files_that_give_the_same_documents(saved, text):
    found = [(x.full_text, x.labels) for x in read_corpus(saved(text))]
    assert found == [("a b", ("1", "2")), ("c", ("3",))]


def test_one_document_of_tokens_is_not_columns(saved):
    path = saved('{"text": ["a", "b"], "labels": ["x y", "z"]}')
    assert list(read_corpus(path)) == [Document(["a", "b"], ["x y", "z"])]


def test_class_numbers_that_pandas_wrote_with_a_gap(saved):
    text = pd.DataFrame({"text": ["a", "b"], "label": [1, None]}).to_csv(index=False)
    assert pairs(saved(text)) == [("a", "1"), ("b",)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"text": "a", "labels": {"ai": 0.5, "ml": 0.3}}', "which part"),
        ('{"text": "a", "labels": [true, false, true]}', "vector of 0 and 1"),
        ("text,tags\na,python flask\nb,flask python\nc,java python\n", "separator=' '"),
    ],
)
def test_doubtful_labels_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        pairs(saved(text))


def test_exploded_frame_without_ids_is_announced():
    frame = pd.DataFrame({"text": ["a"], "labels": [["x", "y"]]}).explode("labels")
    with pytest.warns(DataWarning, match="repeat the text above"):
        pairs(frame)


@pytest.mark.parametrize(
    "text",
    [
        "<MedlineCitation><PMID>1</PMID><Article><ArticleTitle/>"
        "<VernacularTitle>Sägen</VernacularTitle></Article></MedlineCitation>",
        "PMID- 1\nTT  - Sägen\n",
    ],
)
def test_original_title_stands_in_for_a_missing_one(saved, text):
    assert [document.title for document in read_corpus(saved(text))] == ["Sägen"]
