"""A column's role comes from the words of its header together with its content."""

import json
import warnings
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gensim_labels import DataWarning, Document, InputError, read_corpus, read_taxonomy
from gensim_labels.readers import reporting_columns

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

ONE = Document("The blade is fine", ["a", "b"], title="One", year=2021)
SENTENCE = "This is a rather long sentence about how a saw is sharpened by hand"


@pytest.mark.parametrize(
    "text",
    [
        "PostTitle,PostBody,PostTags,CreationDate\nOne,The blade is fine,a|b,2021-03-04\n",
        "Title of paper,Abstract (English),Subject Keywords,Year of publication\n"
        "One,The blade is fine,a;b,2021\n",
        "Source title,Main Title,body_html,concepts.name,concepts.score,Access Date,year\n"
        "J,One,The blade is fine,a|b,0.5|0.2,2024,2021\n",
        "title,abstract,description,labels,tags,keywords,year,date\n"
        "One,,The blade is fine,[],NA,a;b,,44269\n",
        "Title,Abstract,Author Keywords,Index Keywords,Date\nOne,The blade is fine,,a;b,44269.5\n",
        "title,text,topic_labels,n_tags,date\nOne,The blade is fine,a|b,2,1615680000\n",
        "title,text,final_labels,user_tags,date\nOne,The blade is fine,a|b,,1615680000000\n",
        '{"title": "One", "text": "The blade is fine", "labels": [], "tags": ["a", "b"], '
        '"year": 2021}',
        "posttitle,postbody,posttags,year\nOne,The blade is fine,a|b,2021\n",
        '{"hits": {"hits": [{"_source": {"title": "One", "text": "The blade is fine", '
        '"tags": ["a", "b"], "year": 2021}}]}}',
        '{"response": {"numFound": 1, "docs": [{"title": ["One"], "subject": ["a", "b"], '
        '"abstract": "<jats:p>The blade is fine</jats:p>", "year": 2021}]}}',
    ],
)
def test_corpus_headers(saved, text):
    assert list(read_corpus(saved(text))) == [ONE]


def test_a_column_that_is_filled_only_late_keeps_its_role(saved):
    path = saved("text,labels,keywords\n" + "".join(f"x{n},,k\n" for n in range(300)) + "y,a,k\n")
    with pytest.warns(DataWarning, match="left out 'keywords', which may hold labels"):
        assert [x.labels for x in read_corpus(path)][-2:] == [(), ("a",)]


def test_content_can_belie_a_header(saved):
    path = saved(f"text,review_topic,main_category\nx,{SENTENCE},Saws\n")
    assert [x.labels for x in read_corpus(path)] == [("Saws",)]


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        (f"title,labels,Remarks\nOne,a,{SENTENCE}\n", Document(SENTENCE, "a", title="One")),
        (f"text,labels,answer\nWhy?,a,{SENTENCE}\n", Document(f"Why?\n{SENTENCE}", "a")),
        ("text,labels,keywords\nx,a,b\n", Document("x", ["a", "b"])),
    ],
)
def test_a_column_that_is_left_out_is_named_with_advice_that_works(saved, text, taken):
    path = saved(text)
    with pytest.warns(DataWarning, match="left out") as caught:
        unaided = list(read_corpus(path))
    taking, keeping = caught[0].message.values
    assert list(read_corpus(path, columns=taking)) == [taken]
    assert list(read_corpus(path, columns=keeping)) == unaided


def test_dates_that_give_no_year_are_announced(saved):
    with pytest.warns(DataWarning, match="line 2.*'3/4/21'"):
        list(read_corpus(saved("text,date\nx,3/4/21\n")))


def test_the_roles_are_reported_once_for_each_layout(saved):
    paths = [saved("Tags,Abstract,Score\na,x,1\n", name) for name in "ab"]
    lines = []
    with reporting_columns(lines.append):
        list(read_corpus([*paths, saved('{"text": "x", "tags": ["a"]}', "c")]))
        list(read_corpus(saved("ID,Text,Labels\n1,x,a\n", "obvious")))
        read_taxonomy(saved("1,Saws\n", "d"), columns=["id", "name"])
    assert [line.rpartition("/")[2] for line in lines] == [
        "a: labels = 'Tags'; text = 'Abstract'; left out 'Score'",
        "c: text = 'text'; labels = 'tags'",
        "d: id = column 1; name = column 2",
    ]


@pytest.mark.parametrize("feature", ["List", "Sequence", None])
def test_hugging_face_lists_of_classes(tmp_path, feature):
    classes = {"names": ["nuts, bolts", "saws"], "_type": "ClassLabel"}
    labels = {"feature": classes, "_type": feature} if feature else [classes]
    metadata = {"huggingface": json.dumps({"info": {"features": {"labels": labels}}})}
    table = pa.table({"text": ["x", "y"], "labels": [[0, 1], [-1]]}, metadata=metadata)
    pq.write_table(table, tmp_path / "data")
    assert [x.labels for x in read_corpus(tmp_path / "data")] == [("nuts, bolts", "saws"), ()]


def test_dspace_keeps_levels_and_drops_authorities():
    cell = "A::B::http://x/1::600||A::Science::201||C::key::-1"
    (document,) = read_corpus(pd.DataFrame({"dc.title": ["x"], "dc.subject": [cell]}))
    assert document.labels == ("A::B", "A::Science::201", "C")


def test_label_studio_questions_stay_apart(saved):
    def task(**answers):
        results = [{"from_name": x, "value": {"choices": [y]}} for x, y in answers.items()]
        return {"data": {"text": "x"}, "annotations": [{"result": results}]}

    path = saved(json.dumps([task(topic="Saws", urgent="Yes"), task(urgent="No", spam="Yes")]))
    with pytest.warns(DataWarning, match="3 questions"):
        found = [x.labels for x in read_corpus(path)]
    assert found == [("Saws", "urgent > Yes"), ("No", "spam > Yes")]
    chosen = read_corpus(path, columns={"labels": "urgent"})
    assert [x.labels for x in chosen] == [("Yes",), ("No",)]


def test_prodigy_choices_on_one_text_are_joined(saved):
    rows = [("x", "a", "accept"), ("y", "a", "ignore"), ("x", "b", "accept"), ("x", "c", "reject")]
    lines = [json.dumps({"text": x, "accept": [y], "answer": z}) for x, y, z in rows]
    assert list(read_corpus(saved("\n".join(lines)))) == [Document("x", ["a", "b"]), Document("y")]


TREE = {"A": ("Tools", ()), "A1": ("Saws", ("A",)), "B": ("Boats", ())}


@pytest.mark.parametrize(
    "text",
    [
        "id,code,name,parent_id,parent\n,A,Tools,,\n,A1,Saws,,A\n,B,Boats,,\n",
        "id,name,label,parent,path\nA,,Tools,,Tools\nA1,,Saws,,Tools > Saws\nB,,Boats,,Boats\n",
        "id,text,parent\nA,Tools,\nA1,Saws,A\nB,Boats,\n",
        "KIT Code,KIT Level,KIT Topic\nA,L1,Tools\nA1,L2,Saws\nB,L1,Boats\n",
        "Code,Hierarchy depth,Wording\nA,0,Tools\nA1,1,Saws\nB,0,Boats\n",
        "Tier 1 Code,Tier 1 Term,Tier 2 Code,Tier 2 Term\nA,Tools,A1,Saws\nB,Boats,,\n",
        "URI level 1,Label level 1,URI level 2,Label level 2\nA,Tools,A1,Saws\nB,Boats,,\n",
        "Level 1 Code,Level 2 Code,Title\nA,,Tools\nA,A1,Saws\nB,,Boats\n",
        "Sector,Subsector,Description\nA,,Tools\n,A1,Saws\nB,,Boats\n",
        "Abschnitt,Abteilung,Bezeichnung\nA,,Tools\n,A1,Saws\nB,,Boats\n",
        "Chapter,Heading,Subheading,Description\nA,,,Tools\n,A1,,Saws\nB,,,Boats\n",
        "Kingdom,Order,Label\nA,,Tools\nA,A1,Saws\nB,,Boats\n",
        "Code,Parent,French name,English name\nA,,x,Tools\nA1,A,y,Saws\nB,,z,Boats\n",
        "Code,Parent,DescriptionFR,DescriptionEN\nA,,x,Tools\nA1,A,y,Saws\nB,,z,Boats\n",
        '{"id": "s", "title": "All", "concepts": [{"id": "A", "name": "Tools"}, '
        '{"id": "A1", "name": "Saws", "broader": "A"}, {"id": "B", "name": "Boats"}]}',
        "Level 1,Level 2,Name\nA,,Tools\n,A1,Saws\nB,,Boats\n",
    ],
)
def test_vocabulary_headers(saved, text):
    assert {x.id: (x.name, x.parents) for x in read_taxonomy(saved(text))} == TREE


@pytest.mark.parametrize(
    "text",
    [
        "Term,USE\nbucksaw,saw\nsaw,\ncanoe,\n",
        "Term,Relation,Preferred Term\nbucksaw,USE,saw\ncanoe,,\nsaw,,\n",
        "ID,Term,Relation,Target\n1,bucksaw,use,saw\n2,canoe,,\n",
        "ID,Term,Kind\n1,bucksaw,NPT\n1,saw,PT\n2,canoe,PT\n",
        "ID,Term,See\n1,saw,\n2,canoe,\n3,bucksaw,1\n",
    ],
)
def test_a_reference_is_a_synonym(saved, text):
    taxonomy = read_taxonomy(saved(text))
    assert {x.name: x.synonyms for x in taxonomy} == {"saw": ("bucksaw",), "canoe": ()}


def test_a_column_on_how_to_use_a_label_is_no_reference(saved):
    assert len(read_taxonomy(saved("name,use\nsaw,cutting\ncanoe,travel\n"))) == 2


def test_names_in_several_languages_under_description(saved):
    path = saved("Code,Description (fr),Description (en),Definition\n01,Ponts,Bridges,Spans\n")
    (label,) = read_taxonomy(path, language=["en", "fr"])
    assert (label.name, label.name_in("fr"), label.description) == ("Bridges", "Ponts", "Spans")


def test_a_code_with_a_long_text_is_a_document(saved):
    with pytest.raises(InputError, match="holds documents"):
        read_taxonomy(saved(f"code,text\nK1,{SENTENCE}\n"))


def test_a_long_text_beside_a_label_is_announced(saved):
    with pytest.warns(DataWarning, match="'description': 'Includes'"):
        read_taxonomy(saved(f"id,name,Includes\n1,Saws,{SENTENCE}\n"))


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["http://example.org/onto/p", "p"])
def test_serial_numbers_are_not_taken_for_codes(prefix):
    numbers = [n for n in range(1, 9000) if n * n % 101 < (75 if n < 1000 else 20)]
    table = pd.DataFrame({"id": [f"{prefix}{n}" for n in numbers], "name": "x"})
    assert not any(label.parents for label in read_taxonomy(table))
    with pytest.warns(DataWarning, match="serial numbers"):
        read_taxonomy(table, hierarchy="codes")


def test_a_large_classification_is_still_taken_for_codes():
    codes = [f"{a}{b}{c}" for a in range(11, 90, 7) for b, c in [("", ""), (1, ""), (2, "")]]
    codes += [f"{code}{n}" for code in codes if len(code) == 3 for n in range(1, 5)]
    table = pd.DataFrame({"code": codes, "name": "x"})
    with pytest.warns(DataWarning, match="hierarchy='codes'"):
        read_taxonomy(table)
    assert read_taxonomy(table, hierarchy="codes")["1124"].parents == ("112",)


def test_placeholders_in_codes(saved):
    path = saved("code,name\n01-XX,a\n01-06,b\n01Axx,c\n01A05,d\n03-XX,e\n")
    parents = {x.id: x.parents for x in read_taxonomy(path, hierarchy="codes") if x.parents}
    assert parents == {"01-06": ("01-XX",), "01Axx": ("01-XX",), "01A05": ("01Axx",)}


@pytest.mark.slow
def test_a_table_with_very_many_columns(saved):
    header = ",".join(f"c{n}" for n in range(3000))
    path = saved(f"text,labels,{header}\n" + ("x,a" + ",7" * 3000 + "\n") * 30)
    with warnings.catch_warnings(action="ignore"):
        assert [x.labels for x in read_corpus(path)] == [("a",)] * 30


def test_a_json_list_past_the_limit_is_refused_before_it_is_parsed(saved):
    with pytest.raises(InputError, match="limit of 5,000,000"):
        read_taxonomy(saved('{"terms": [' + "x," * 5_300_000 + "]}"))


@pytest.mark.parametrize(
    "text",
    [
        "ID;TERMS (PT-NPT);RELATIONS;PT;MT\n1;saw;;;tools\n1;bucksaw;USE;saw;tools\n2;canoe;;;x\n",
        "ID,Term,Kind\n1,saw,\n1,bucksaw,NPT\n2,canoe,\n",
        "Term,Relation,Related Term\nsaw,UF,bucksaw\ncanoe,RT,saw\n",
    ],
)
def test_a_column_of_relations_is_no_level_of_codes(saved, text):
    taxonomy = read_taxonomy(saved(text))
    assert {x.name: x.synonyms for x in taxonomy} == {"saw": ("bucksaw",), "canoe": ()}


def test_a_row_for_each_relation(saved):
    rows = ["Saws,BT,Tools", "Saws,SN,They cut", "Tools,NT,Axes", "Axes,RT,Saws", "Adze,USE,Axes"]
    taxonomy = read_taxonomy(saved("\n".join(["Term,Relation,Target", *rows])))
    assert {x.id: x.parents for x in taxonomy} == {
        "Saws": ("Tools",),
        "Axes": ("Tools",),
        "Tools": (),
    }
    assert (taxonomy["Saws"].description, taxonomy["Adze"].id) == ("They cut", "Axes")


@pytest.mark.parametrize(
    ("names", "language", "description"),
    [("name_en,name_fr", None, ""), ("name_en,name_fr", "fr", "Arche"), ("name,x", None, "Arche")],
)
def test_a_description_is_in_the_language_of_its_name(saved, names, language, description):
    path = saved(f"id,{names},description_fr\n1,Bridges,Ponts,Arche\n")
    assert read_taxonomy(path, language=language)["1"].description == description


def test_ranges_of_codes_hold_the_codes_inside_them():
    parents = {
        "A00-B99": (),
        "A00-A09": ("A00-B99",),
        "A00": ("A00-A09",),
        "A00.1": ("A00",),
        "A09": ("A00-A09",),
        "B50.1": ("A00-B99",),
        "C01": (),
    }
    table = pd.DataFrame({"code": list(parents), "name": list("abcdefg")})
    assert {x.id: x.parents for x in read_taxonomy(table, hierarchy="codes")} == parents


def test_mesh_in_a_table_loses_stars_and_qualifiers(saved):
    path = saved("Title,MeSH Terms\nOne,*Asthma/drug therapy; Humans\n")
    assert [x.labels for x in read_corpus(path)] == [("Asthma", "Humans")]


def test_a_second_column_of_terms_is_announced(saved):
    with pytest.warns(DataWarning, match="left out 'IEEE Terms', which may hold labels"):
        list(read_corpus(saved("Title,Author Keywords,IEEE Terms\nOne,a;b,c;d\n")))


BODY = {"title": "One", "description": "The blade is fine", "keywords": ["a", "b"], "year": 2021}
ANSWERS = {
    "Zenodo": {"hits": {"hits": [{"id": 7, "metadata": BODY}], "total": 1}},
    "JSON:API": {"data": [{"id": 7, "attributes": BODY}]},
    "Europe PMC": {
        "resultList": {"result": [{"id": 7, **BODY, "keywords": {"keyword": ["a", "b"]}}]}
    },
    "DataCite": {
        "id": 7,
        "titles": [{"title": "One"}],
        "descriptions": [{"description": "The blade is fine", "descriptionType": "Abstract"}],
        "subjects": [{"subject": "a"}, {"subject": "b"}],
        "publicationYear": 2021,
    },
    "OpenAlex": {
        "id": 7,
        "title": "One",
        "abstract_inverted_index": {"is": [2], "The": [0], "fine": [3], "blade": [1]},
        "concepts": [{"id": "a", "score": 0.5}, {"id": "b", "score": 0.4}],
        "publication_year": 2021,
    },
}


@pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)
def test_answers_of_web_services(saved, answer):
    assert list(read_corpus(saved(json.dumps(answer)))) == [replace(ONE, id="7")]


def test_a_wrapper_does_not_pass_for_the_only_label(saved):
    saws = {"code": "2", "display": "Saws"}
    concepts = [{"code": "1", "display": "Tools", "concept": [saws]}]
    system = {"resourceType": "CodeSystem", "id": "kit", "name": "Kit", "concept": concepts}
    taxonomy = read_taxonomy(saved(json.dumps(system)))
    assert {x.name: x.parents for x in taxonomy} == {"Tools": (), "Saws": ("1",)}
    with pytest.raises(InputError, match="'stuff' holds records"):
        read_taxonomy(saved(json.dumps({"id": "kit", "name": "Kit", "stuff": [{"code": "1"}]})))


def test_a_record_with_very_many_keys_is_refused(saved):
    record = {"text": "a", **dict.fromkeys(map(str, range(30_000)))}
    with pytest.raises(InputError, match="20,000 columns"):
        list(read_corpus(saved(json.dumps(record))))


def test_columns_of_codes_in_any_order(saved):
    path = saved("Name,Group,Division,Section\nFarming,,,A\nCrops,,01,A\nRice,01.1,01,A\n")
    assert {x.id: x.parents for x in read_taxonomy(path)} == {
        "A": (),
        "01": ("A",),
        "01.1": ("01",),
    }
