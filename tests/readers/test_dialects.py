"""Invented files in the forms that specifications allow and that programs really export."""

import json
import random
import warnings
from contextlib import suppress

import pytest

from gensim_labels import DataWarning, Document, InputError, Label, read_corpus, read_taxonomy

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

ONE = Document("Body", ["a, b", "c"], id="1", title="One two", year=2019)
OBO = "http://purl.obolibrary.org/obo/"
SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""PREFIX : <{OBO}> PREFIX s: <{SKOS}> PREFIX o: <http://www.w3.org/2002/07/owl#>
PREFIX r: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX g: <https://d-nb.info/standards/elementset/gnd#>
PREFIX oio: <http://www.geneontology.org/formats/oboInOwl#>
"""
TOOLS = {"X_1": ("Tools", "", ()), "X_2": ("Saws", "Cut", (f"{OBO}X_1",))}


def field(tag, *subfields):
    inner = "".join(f"<subfield code='{x[0]}'>{x[1:]}</subfield>" for x in subfields)
    return f"<datafield tag='{tag}'>{inner}</datafield>"


def marc(*fields, leader="00000nam"):
    start = f"<record xmlns='http://www.loc.gov/MARC21/slim'><leader>{leader}</leader>"
    return f"{start}<controlfield tag='001'>1</controlfield>{''.join(fields)}</record>"


def oai(*records):
    head = "<record><header status='deleted'><identifier>0</identifier></header></record>"
    body = "".join(
        f"<record><header><identifier>1</identifier></header><metadata>{x}</metadata></record>"
        for x in records
    )
    return f"<OAI-PMH><ListRecords>{head}{body}<resumptionToken/></ListRecords></OAI-PMH>"


BOOK = marc(
    field("245", "a&lt;&lt;One&gt;&gt;", "btwo /", "cby Doe"),
    field("264", "c[2019]"),
    field("520", "aBody"),
    field("650", "aa, b."),
    field("689", "ac", "Ds", "0(DE-588)1"),
    field("689", "5DE-101"),
    field("655", "aFiction"),
)
DUBLIN_CORE = (
    "<dc xmlns:dc='http://purl.org/dc/elements/1.1/' "
    "xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><dc:title>One two</dc:title>"
    "<dc:date>2021-01-01T00:00Z</dc:date><dc:date>2019</dc:date><dc:subject>a, b</dc:subject>"
    "<dc:subject rdf:resource='c'/><dc:description>Body</dc:description></dc>"
)
EXPORTS = {
    "marc with holdings": f"<collection>{BOOK}{marc(leader='00000nx ')}</collection>",
    "marc by oai": oai(marc(leader="00000dam"), BOOK),
    "marc by sru": f"<response><records><record><data>{BOOK}</data></record></records></response>",
    "dublin core": oai(DUBLIN_CORE),
    "dspace": "id,dcterms.title,dcterms.abstract,dcterms.subject[en],dcterms.subject.x,"
    'dcterms.issued\n1,One two,Body,"a, b::key::600",c,2019\n',
    "dspace in capitals": "ID,DC.TITLE,DC.DESCRIPTION.ABSTRACT[EN],DC.SUBJECT,DC.DATE.ISSUED\n"
    '1,One two,Body,"a, b||c",2019-05-01\n',
    "wos table": "PT\tTI\tDE\tAB\tPY\tUT\nJ\tOne two\ta, b; c\tBody\t2,019\t1\nTotal\t\t\t\t\t\n",
    "endnote": "TY  - JOUR\nTI  - One\ntwo\nKW  - a, b\nc\nN1  - A\nnote\nAB  - Body\n"
    "PY  - 2019///\nID  - 1\nER  -\n",
    "ovid": "1.\nTY  - BOOK\nAN  - 1\nBT  - One two\nN2  - Body\nKW  - a, b; c\nY1  - 2019//\n"
    "ER  - \n\nLink to the full text\n",
    "wos text": "FN Clarivate\nVR 1.0\nPT J\nAU Doe\n   Roe\nTI One \n   two\nDE a, \n   b; c\n"
    "ID OTHER\nAB Body\nEA DEC 2019\nUT 1\nER\n\nEF",
    "wos bibtex": "@article{ 1,\nTitle = {{One two}},\nYear = {{2019}},\nAbstract = {{Body}},\n"
    "Keywords = {{a, b;\n   c}},\nKeywords-Plus = {{OTHER}},\n}\n",
    "scopus bibtex": "Scopus\nEXPORT DATE: 1 May 2020\n\n@ARTICLE{1,\n\ttitle = {One two},\n"
    "\tyear = {2019},\n\tabstract = {Body},\n\tauthor_keywords = {a, b; c}\n}\n",
    "biblatex": '@string{t = "One two"}\n@comment{x}\n@book{1, title = t, date = {2019-05},\n'
    " abstract = {\\emph{Body}}, keywords = {{a, b}, c}}",
    "scopus": "Author(s) ID,Title,Year,Abstract,Index Keywords,PubMed ID,EID\n"
    '7;8,One two,2019,Body,"a, b; c",,1\n',
    "annif": '{"document_id": "1", "text": "", "subjects": [{"label": "a, b"}, {"uri": "c"}], '
    '"metadata": {"title": "One two", "description": "Body", "year": "2019"}}',
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_exports_of_one_document(saved, text):
    assert list(read_corpus(saved(text))) == [ONE]


@pytest.mark.parametrize(
    ("heading", "label"),
    [
        (field("650", "aSaws", "vHandbooks, manuals, etc."), "Saws--Handbooks, manuals, etc."),
        (field("600", "aDoe, J.,", "d1900-1980,", "edepicted."), "Doe, J., 1900-1980"),
        (field("610", "aOz.", "kTreaties", "2x"), "Oz. Treaties"),
        (field("630", "aTales.", "lGerman."), "Tales. German"),
        (field("650", "aSaws", "0(X)1", "0(uri) http://x/1."), "http://x/1"),
    ],
    ids=["etc", "relator", "form", "language", "uri"],
)
def test_marc_headings(saved, heading, label):
    (document,) = read_corpus(saved(marc(field("245", "aOne"), heading)))
    assert document.labels == (label,)


def test_unimarc_needs_its_fields_named(saved):
    path = saved(marc(field("200", "aOne"), field("606", "aSaws")))
    with pytest.warns(DataWarning, match="columns="):
        list(read_corpus(path))
    found = read_corpus(path, columns={"title": "200", "labels": "606"})
    assert list(found) == [Document("", ["Saws"], id="1", title="One")]


def choice(*names, **more):
    return {"id": 9, "result": [{"type": "choices", "value": {"choices": names}}], **more}


@pytest.mark.parametrize(
    "fields",
    [
        {"cats": {"a": 1.0, "b": 0.0, "c": True}},
        {"cats": [{"label": x, "value": float(x != "b")} for x in "abc"]},
        {"annotations": [{"id": 7, "label": x, "user": 1} for x in "ac"]},
        {"options": [{"id": x} for x in "abc"], "accept": ["a", "c"], "answer": "accept"},
        {"annotations": [choice("a", "c"), choice("b", was_cancelled=True)], "predictions": []},
        {"annotations": [choice("b"), choice("a", "c", ground_truth=True)]},
        {"annotation_id": 1, "annotator": 1, "kind": [{"taxonomy": [["b", "a"], ["c"]]}]},
    ],
    ids=["spacy", "spacy 2", "doccano 1", "prodigy", "cancelled", "ground truth", "taxonomy"],
)
def test_labelling_tools(saved, fields):
    path = saved(json.dumps([{"text": "x", **fields}]))
    assert list(read_corpus(path)) == [Document("x", ["a", "c"])]


def test_label_studio_text_under_any_name(saved):
    task = {"id": 1, "data": {"review": "x"}, "annotations": [choice("a")]}
    assert list(read_corpus(saved(json.dumps([task])))) == [Document("x", ["a"], id="1")]


def node(number, name, **more):
    return {"id": f"{OBO}X_{number}", "lbl": name, **more}


def expanded(number, kind, **fields):
    inner = {SKOS + name: [value] for name, value in fields.items()}
    return {"@type": [SKOS + kind], "@id": f"{OBO}X_{number}", **inner}


GRAPH = {
    "nodes": [
        node(1, "Tools", type="CLASS"),
        node(2, "Saws", type="CLASS", meta={"definition": {"val": "Cut"}}),
        node(3, "a kind of synonym"),
        node(4, "part of", type="PROPERTY"),
    ],
    "edges": [{"sub": f"{OBO}X_2", "pred": "is_a", "obj": f"{OBO}X_1"}],
}
VOCABULARIES = {
    "obo graphs": json.dumps({"@context": {}, "graphs": [GRAPH]}),
    "json-ld": json.dumps(
        [
            expanded(0, "ConceptScheme", prefLabel={"@value": "All"}),
            expanded(1, "Concept", prefLabel={"@value": "Tools"}, narrower={"@id": f"{OBO}X_2"}),
            expanded(2, "Concept", prefLabel={"@value": "Saws"}, definition={"@value": "Cut"}),
        ]
    ),
    "edam": PREFIXES + ":X_1 a o:Class; r:label 'Tools'. :X_3 r:subClassOf oio:ObsoleteClass. "
    ":X_2 r:label 'Saws'; oio:hasDefinition 'Cut'; r:subClassOf :X_1.",
    "classes with broader": PREFIXES + ":X_1 a o:Class; s:prefLabel 'Tools'. "
    ":X_2 a o:Class; s:prefLabel 'Saws'; s:definition 'Cut'; s:broader :X_1.",
    "gnd": PREFIXES + ":X_1 g:preferredNameForTheSubjectHeading 'Tools'. "
    ":X_2 g:preferredNameForTheWork 'Saws'; g:definition 'Cut'@de; g:broaderTerm :X_1.",
    "iso 25964": PREFIXES + "PREFIX i: <http://purl.org/iso25964/skos-thes#> "
    ":X_1 a s:Concept; s:prefLabel 'Tools'; i:narrowerPartitive :X_2. "
    ":X_2 a s:Concept; s:prefLabel 'Saws'; s:scopeNote 'Cut'; i:subordinateArray :X_3. "
    ":X_3 a i:ThesaurusArray; s:prefLabel 'by size'; s:inScheme :X.",
}


@pytest.mark.parametrize("text", VOCABULARIES.values(), ids=VOCABULARIES)
def test_vocabularies_of_two_labels(saved, text):
    taxonomy = read_taxonomy(saved(text))
    assert {x.id.removeprefix(OBO): (x.name, x.description, x.parents) for x in taxonomy} == TOOLS


def test_concept_typed_by_a_class_that_is_defined_elsewhere(saved):
    text = PREFIXES + ":a a s:Concept. :b a :TopicalConcept; s:prefLabel 'B'. "
    assert len(read_taxonomy(saved(text + ":c a :Agent; s:prefLabel 'C'."))) == 2


@pytest.mark.parametrize("heir", [":X_1", "'X:1'", "'X_1'"])
def test_obo_heirs_in_owl(saved, heir):
    text = PREFIXES + f":X_1 a o:Class. :X_2 a o:Class; o:deprecated true; :IAO_0100001 {heir}."
    assert read_taxonomy(saved(text)).retired == {f"{OBO}X_2": f"{OBO}X_1"}


@pytest.mark.parametrize(
    ("title", "options"), [(b"S\xe8agen", {}), ("Sägen".encode(), {"encoding": "utf-8"})]
)
def test_binary_marc_whose_leader_says_marc_8(saved, title, options):
    record = b"00049nam  2200037   4500245001100000\x1e00\x1fa" + title + b"\x1e\x1d"
    assert list(read_corpus(saved(record), **options)) == [Document(title="Sägen")]


@pytest.mark.parametrize("name", [*EXPORTS, *VOCABULARIES])
def test_damage_raises_nothing_but_input_errors(saved, name):
    rng, text = random.Random(name), (EXPORTS | VOCABULARIES)[name]
    reader, kind = (read_corpus, Document) if name in EXPORTS else (read_taxonomy, Label)
    for _ in range(15):
        at, piece = rng.randrange(len(text)), rng.randrange(len(text))
        insert = rng.choice(["", text[piece : piece + 9], rng.choice('\\{}[]"<>\n')])
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            found = reader(saved(text[:at] + insert + text[at + rng.choice([0, 1, 9]) :]))
            assert all(isinstance(item, kind) for item in found)


def test_marc_in_json_is_named(saved):
    with pytest.raises(InputError, match=r"not read.*MARC"):
        read_corpus(saved('[{"leader": "00000nam", "fields": []}]'))
