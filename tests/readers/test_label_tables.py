"""Vocabularies in tables, paths and JSON."""

import datetime
import json

import networkx as nx
import openpyxl
import pandas as pd
import pytest

from gensim_labels import DataWarning, InputError, Label, Taxonomy, read_taxonomy

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

BY_ID = {"1": ("Tools", ()), "2": ("Saws", ("1",)), "3": ("Bow saws", ("2",))}
BY_NAME = {
    "Tools": ("Tools", ()),
    "Saws": ("Saws", ("Tools",)),
    "Bow saws": ("Bow saws", ("Saws",)),
}


def shape(taxonomy):
    return {label.id: (label.name, label.parents) for label in taxonomy}


@pytest.mark.parametrize(
    "text",
    [
        "Concept ID;Preferred Label;Broader\n1;Tools;\n2;Saws;1\n3;Bow saws;2\n",
        "categoryId|categoryName|parentCategoryId\n1|Tools|0\n2|Saws|1\n3|Bow saws|2\n",
        "genre_id,#tracks,parent,title\n1,9,0,Tools\n2,5,1,Saws\n3,1,2,Bow saws\n",
        "Dept Code,Dept Name,Parent Dept Code\n1,Tools,NULL\n2,Saws,1\n3,Bow saws,2\n",
        ",id,name,parent\n0,1,Tools,\n1,2,Saws,1.0\n2,3,Bow saws,2.0\n",
        "id,name,Parent (optional)\n1,Tools,-\n2,Saws,Tools\n3,Bow saws,saws\n",
        "id,name,parent_name,parent_id\n1,Tools,,\n2,Saws,x,1\n3,Bow saws,y,2\n",
        "id,name,parents\n1,Tools,[]\n2,Saws,[1]\n3,Bow saws,['2']\n",
        "id,name,narrower\n1,Tools,2\n2,Saws,3\n3,Bow saws,\n",
        "id,name,level,parent\n1,Tools,1,\n2,Saws,2,1\n3,Bow saws,3,2\n",
        "code,prefLabel@de,skos:prefLabel@en,skos:broader\n1,W,Tools,\n2,S,Saws,1\n3,B,Bow saws,2",
        'sep=;\nName;Spring list\nExported;2020\n\nID ; Name ; Parent\n1; "Tools" ;\n2;Saws;1\n'
        "ID ; Name ; Parent\n3;Bow saws;2\n",
        "Relational,,,Tiers,,\nUnique ID,Parent,Name,Tier 1,Tier 2,Tier 3\n1,,Tools,Tools,,\n"
        "2,1,Saws,Tools,Saws,\n3,2,Bow saws,Tools,Saws,Bow saws\n",
        "child_id,child_name,parent_id,parent_name\n2,Saws,1,Tools\n3,Bow saws,2,Saws\n",
        "id,category\n1,Tools\n2,Tools > Saws\n3,Tools > Saws > Bow saws\n",
        "id,name,path\n1,Tools,/1/\n2,Saws,/1/2/\n3,Bow saws,/1/2/3/\n",
        "id,name,path\n1,Tools,1\n2,Saws,1.2\n3,Bow saws,1.2.3\n",
        "id,name,path\n1,Tools,\n2,Saws,Tools\n3,Bow saws,Tools / Saws\n",
        'id,name,"parent\n(optional)"\n# Roots\n1,Tools,\n2,Saws,1\n3,Bow saws,2\n',
        "id,name,L1,L2\n3,Bow saws,Tools,Saws\n1,Tools,,\n2,Saws,Tools,\n",
        "id,Level 1,Level 2,Level 3\n1,Tools,,\n2,,Saws,\n3,,,Bow saws\n",
        "# Version: 2021\n1 - Tools\n2 - Tools > Saws\n3 - Tools > Saws > Bow saws\n",
        '{"id":1,"name":"Tools"}\n{"id":2,"name":"Saws","parent":1}\n'
        '{"id":3,"name":"Bow saws","broader":[{"id":2}]}',
        '{"version":"1","name":"Shop","categories":[{"id":1,"name":"Tools","subcategories":'
        '[{"id":2,"name":"Saws","subcategories":[{"id":3,"name":"Bow saws"}]}]}]}',
        '{"1":{"name":"Tools"},"2":{"name":"Saws","parent":1},"3":{"name":"Bow saws","parent":2}}',
        '[{"id":1,"text":"Tools","children":[{"id":2,"text":"Saws","children":'
        '[{"id":3,"text":"Bow saws"}]}]}]',
        '[{"id":1,"name":"Tools","child_ids":[2]},{"id":2,"name":"Saws","child_ids":[3]},'
        '{"id":3,"name":{"de":"B","en":"Bow saws"}}]',
        '{"id":{"0":1,"1":2,"2":3},"name":{"0":"Tools","1":"Saws","2":"Bow saws"},'
        '"parent":{"0":null,"1":1.0,"2":2.0}}',
    ],
)
def test_layouts_with_ids(saved, text):
    assert shape(read_taxonomy(saved(text))) == BY_ID


@pytest.mark.parametrize(
    "text",
    [
        "Term\tBroader Term\nTools\t\nSaws\tTools\nBow saws\tSaws\n",
        "Broader,Narrower\nTools,Saws\nSaws,Bow saws\n",
        "id,parent,child\n7,Tools,Saws\n8,Saws,Bow saws\n",
        "Category,Subcategory,Sub-subcategory\nTools,Saws,Bow saws\n",
        "Category 1,Category 2,Category 3\nTools,Saws,Bow saws\n",
        "Main Topic,Sub Topic,Sub Sub Topic\nTools,Saws,Bow saws\n",
        '{"name":"Tools","Subcategory":[{"name":"Saws","Subcategory":[{"name":"Bow saws"}]}]}',
        "L3,L2,L1\nBow saws,Saws,Tools\n",
        "Path\nTools/Saws/Bow saws\n",
        "Tools>Saws>Bow saws\n",
        "Tools\nTools » Saws\nTools » Saws » Bow saws\n",
        '{"Tools": {"Saws": ["Bow saws"]}}',
        '{"name": "Tools", "children": [{"name": "Saws", "children": ["Bow saws"]}]}',
        "```csv\nname,parent\nTools,\nSaws,Tools\nBow saws,Saws\n```\n",
    ],
)
def test_layouts_without_ids(saved, text):
    assert shape(read_taxonomy(saved(text))) == BY_NAME


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Tools\t1\t\nSaws\t2\t1\nBow saws\t3\t2\n", ["name", "id", "parent"]),
        ("1,x,Tools\n2,x,Saws,1\n3,x,Bow saws,2\n", ["id", None, "name", "parents"]),
        ("1,Tools,,x\n2,Saws,1,y\n3,Bow saws,2,z\n", {"id": 0, "name": 1, "parent": 2}),
        (
            "Nr,Wort,Über\n1,Tools,\n2,Saws,1\n3,Bow saws,2\n",
            {"id": "nr", "name": "Wort", "parent": "Über"},
        ),
        ("id,name,in\n1,Tools,\n2,Saws,1\n3,Bow saws,2\n", {"parent": "in"}),
        ("id,name,parent\n1,Tools,\n2,Saws,1\n3,Bow saws,2\n", ["id", "name", "parent"]),
        ("1,Tools,,\n2,Tools,Saws,\n3,Tools,Saws,Bow saws\n", ["id", "level", "level", "level"]),
        (
            '{"k":1,"t":"Tools","kids":[{"k":2,"t":"Saws","kids":[{"k":3,"t":"Bow saws"}]}]}',
            {"id": "k", "name": "t", "children": "kids"},
        ),
    ],
)
def test_columns(saved, text, columns):
    assert shape(read_taxonomy(saved(text), columns=columns)) == BY_ID


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target\na,b\nb,c\n", "ambiguous"),
        ("Just some prose.\nNothing more.\n", "columns="),
        ("1,Tools\n2,Tools > Saws\n3,Tools > Saws > Bow saws\n", "columns="),
        ("D000002 D000001\nD000003 D000001\n", "ambiguous"),
        ("Topic\nNr;Wort\n1;Tools\n", "columns="),
        ("id,name,path\n1,Tools,/icons/1.png\n2,Saws,/icons/2.png\n", "'path': None"),
        pytest.param("," * 100_000 + "id", "limit", id="wide"),
        ("class\tgroup\ndog\tanimal\n", "ambiguous"),
        ("id,wording\n1,Tools\n", "name"),
        ("id,name\n1,Tools\n1,Saws\n", "line 3.*line 2"),
        ("id,name\n1,Nuts, Bolts\n", "line 2.*quotation marks"),
        ("id,name\n1,Tools\n,Saws\n", "line 3.*no id"),
        ("id,name,parent\n1,Other,\n2,Other,\n3,Saws,Other\n", "line 4.*ambiguous"),
        ("id,name\n", "no label"),
        ("id,text,labels\n1,Some text,a\n", "read_corpus"),
        ("Some text\t<http://example.org/1>\n", "read_corpus"),
        ('{"Tools": ["Saws"], "Saws": ["Bow saws"]}', "ambiguous"),
        ('{"Saws": "Tools", "Oak": "Wood"}', "ambiguous"),
        ('{"nodes": [{"id": 1}], "edges": []}', "graphs"),
        ('[{"id": 1, "name": "Tools", "kids": [{"id": 2, "name": "Saws"}]}]', "children"),
    ],
)
def test_refusals(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_taxonomy(saved(text))


def test_wide_ontology_export(saved):
    text = (
        "Class ID,Preferred Label,Synonyms,Definitions,Obsolete,CUI,Semantic Types,Parents,"
        "http://www.w3.org/2000/01/rdf-schema#label,http://example.org/terms#replacedBy,"
        "http://www.geneontology.org/formats/oboInOwl#id\n"
        "http://x/1,Tools,,Things,false,C1,T1,http://www.w3.org/2002/07/owl#Thing,t,,X:1\n"
        'http://x/2,Saws,"Cutters|Blades, toothed",,FALSE,C2,T1,http://x/1,s,,X:2\n'
        "http://x/3,Old saws,,,true,,,,o,http://x/2,X:3\n"
    )
    assert read_taxonomy(saved(text)) == Taxonomy(
        [
            Label("http://x/1", "Tools", "Things"),
            Label(
                "http://x/2", "Saws", synonyms=["Cutters", "Blades, toothed"], parents="http://x/1"
            ),
        ],
        retired={"http://x/3": "http://x/2"},
    )


@pytest.mark.parametrize(
    "rows", ['c,"a, b"', "c,a;b", "c,a b", "c,\"['a', 'b']\"", "c,a\nc,b", 'c,"a\nb"']
)
def test_several_parents(saved, rows):
    assert read_taxonomy(saved(f"id,parents\na,\nb,\n{rows}\n"))["c"].parents == ("a", "b")


def test_one_name_on_two_paths_is_two_labels(saved):
    taxonomy = read_taxonomy(saved("Ski > Clothing > Gloves\nBike > Clothing\n"))
    assert taxonomy.ancestors("Gloves") == {"Ski", "Ski > Clothing"}
    assert taxonomy["Bike > Clothing"].name == "Clothing"


def test_names_with_a_greater_than_sign_are_no_paths(saved):
    assert len(read_taxonomy(saved("id,name\n1,Age > 65\n2,Weight > 90 kg\n"))) == 2


def test_languages(saved):
    path = saved("uri,label_fi,label_sv\nu:1,saha,såg\nu:2,vasara,\n")
    assert [x.name for x in read_taxonomy(path, language="sv")] == ["såg", "vasara"]
    with pytest.warns(DataWarning, match="language="):
        assert read_taxonomy(path)["u:1"].name == "saha"
    with pytest.raises(InputError, match="'fi', 'sv'"):
        read_taxonomy(path, language="de")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,name,belongs to\n1,Tools,\n2,Saws,1\n", "'parent': 'belongs to'"),
        ("id,name,category\n1,Saws,Tools\n", "'path': 'category'"),
        ("id,name,parent\n1,Tools,9\n", "does not define"),
        ("child,parent\na,b\nb,a\n", "cycle"),
    ],
)
def test_lost_hierarchy_is_announced(saved, text, cause):
    with pytest.warns(DataWarning, match=cause):
        read_taxonomy(saved(text))


def test_tree_numbers_give_parents(saved):
    taxonomy = read_taxonomy(saved("UI,Name,Tree Numbers\nD1,Head,A01\nD2,Eye,A01.5;A09.3\n"))
    assert taxonomy["Eye"].parents == ("D1",)


def test_dataframe_parquet_and_graph(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "name": [*BY_NAME], "parent": [None, 1, 2]})
    frame.to_parquet(tmp_path / "table")
    graph = nx.DiGraph([("Tools", "Saws"), ("Saws", "Bow saws")])
    unnamed = frame.drop(columns="id").set_axis([*BY_ID])
    for source in (
        frame,
        unnamed,
        frame.set_index("id"),
        frame.convert_dtypes(),
        tmp_path / "table",
    ):
        assert shape(read_taxonomy(source)) == BY_ID
    assert shape(read_taxonomy(graph)) == BY_NAME
    pairs = pd.DataFrame(list(graph.edges))
    assert shape(read_taxonomy(pairs, columns=["parent", "child"])) == BY_NAME


def test_parts_combine_by_id_or_by_name(saved):
    names = saved("Head=D000001\nEye=D000002\nEar=D000003\n", "names")
    edges = saved("D000001 D000002\nD000001 D000003\n", "edges")
    trees = saved("Head;A01\nEye;A01.1\nEar;A01.2\n", "trees")
    notes = pd.DataFrame({"id": ["D000002"], "description": ["Sees"]})
    for parts, columns in [
        ([edges, names], None),
        ([names, edges], ["parent", "child"]),
        ([trees, names], None),
    ]:
        eye = read_taxonomy([*parts, notes], columns=columns)["D000002"]
        assert (eye.name, eye.parents, eye.description) == ("Eye", ("D000001",), "Sees")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = "000" if title == "padded" else cell.number_format
    book.save(path)
    return path


def test_workbook_sheets(tmp_path):
    labels = [["id", "name"], [7, "Tools"]]
    documents = [["id", "text", "labels"], [1, "Some text", 7]]
    path = workbook(
        tmp_path / "a.xlsx", notes=[["Description"], ["Hi"]], docs=documents, padded=labels
    )
    assert shape(read_taxonomy(path)) == {"007": ("Tools", ())}
    path = workbook(tmp_path / "b.xlsx", old=labels, new=[*labels, [8, "Saws"]])
    assert len(read_taxonomy(path, sheet="New")) == 2
    with pytest.raises(InputError, match="sheet="):
        read_taxonomy(path)


def test_merged_cells_and_formulas_without_results(tmp_path):
    rows = [["name", "parent", "description"], ["Tools"], ["Saws", "Tools", "=A1"], ["Files"]]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", labels=rows))
    book["labels"].merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(DataWarning, match="C3"):
        assert read_taxonomy(tmp_path / "a.xlsx").children("Tools") == ["Files", "Saws"]


def test_code_that_became_a_date_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", labels=[["id", "name"], [datetime.date(2020, 1, 2), "x"]])
    with pytest.raises(InputError, match=r"row 2.*date"):
        read_taxonomy(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "child,parent\n" + "".join(f"n{n},n{n - 1}\n" for n in range(9999, 0, -1)),
        " > ".join(f"n{n}" for n in range(10_000)),
        "\n".join(json.dumps({"id": n, "parent": n - 1}) for n in range(10_000)),
    ],
    ids=["edges", "path", "json"],
)
def test_chain_of_ten_thousand(saved, text):
    assert read_taxonomy(saved(text)).report.depth == 10_000
