"""SKOS, OBO and MeSH."""

import pyoxigraph
import pytest

from gensim_labels import InputError, Label, Taxonomy, read_taxonomy

TURTLE = """
PREFIX : <http://x/>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX xl: <http://www.w3.org/2008/05/skos-xl#>
PREFIX dct: <http://purl.org/dc/terms/>
:tool a skos:Concept ; skos:prefLabel "Tool"@en-GB, "Werkzeug"@de ; skos:narrower :saw ;
    skos:notation "T1"^^:code ; skos:altLabel "Implement"@en, "Gerät"@de .
:saw a skos:Concept ; xl:prefLabel [ xl:literalForm "Saw"@en ], [ xl:literalForm "Säge"@de ] ;
    skos:scopeNote "Cuts"@en, "Trennt"@de ; dct:replaces :blade .
:old a skos:Concept ; :deprecated true ; dct:isReplacedBy :blade .
"""
RETIRED = {"http://x/old": "http://x/saw", "http://x/blade": "http://x/saw"}


def tools(tool, synonym, saw, note):
    labels = [
        Label("http://x/tool", tool, synonyms=[synonym], notations=["T1"]),
        Label("http://x/saw", saw, note, parents=["http://x/tool"]),
    ]
    return Taxonomy(labels, retired=RETIRED)


@pytest.mark.parametrize("syntax", ["TURTLE", "N_TRIPLES", "RDF_XML"])
def test_skos_syntaxes_and_languages(saved, syntax):
    statements = pyoxigraph.parse(TURTLE, pyoxigraph.RdfFormat.TURTLE)
    path = saved(pyoxigraph.serialize(statements, format=getattr(pyoxigraph.RdfFormat, syntax)))
    assert read_taxonomy(path) == tools("Tool", "Implement", "Saw", "Cuts")
    assert read_taxonomy(path, language="DE") == tools("Werkzeug", "Gerät", "Säge", "Trennt")
    with pytest.raises(InputError, match="'de'"):
        read_taxonomy(path, language="fr")


def rdf_xml(entity):
    return (
        f"<!DOCTYPE rdf:RDF [<!ENTITY skos 'http://www.w3.org/2004/02/skos/core#'>{entity}]>"
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:s='&skos;'>"
        "<s:Concept rdf:about='saw'><s:prefLabel>&name;</s:prefLabel></s:Concept></rdf:RDF>"
    )


def test_rdf_xml_expands_only_its_own_entities(saved):
    assert list(read_taxonomy(saved(rdf_xml("<!ENTITY name 'Saw'>")))) == [Label("saw", "Saw")]
    outside = saved("private", "text").as_uri()
    with pytest.raises(InputError, match="never loaded"):
        read_taxonomy(saved(rdf_xml(f"<!ENTITY name SYSTEM '{outside}'>")))


def test_rdf_without_concepts(saved):
    with pytest.raises(InputError, match="skos:Concept"):
        read_taxonomy(saved("<http://x/a> a <http://x/Person> ."))


def test_obo_details(saved):
    text = r"""! A file may start with a comment, and lack a header.
[Term] ! first
id: X:1
name: 2-{[a]b} acid {source="y"} ! remark
def: "One \
two" []
synonym: "acid, \"the\"" EXACT []
exact_synonym: "sour" []

[Instance]
id: X:9

[Term]
id: X:2
is_a: X:1{a="b"}

[Term]
id: X:2
name: salt
"""
    assert list(read_taxonomy(saved(text))) == [
        Label("X:1", "2-{[a]b} acid", "One two", synonyms=['acid, "the"', "sour"]),
        Label("X:2", "salt", parents=["X:1"]),
    ]


ASCII = """*NEWRECORD
RECTYPE = D
MH = Eye Diseases
MN = C11
UI = D000001

*NEWRECORD
MH = Myopia
PRINT ENTRY = Nearsightedness|T047|abcdef
MN = C11.744
MS = Sight in which x = y.
UI = D000002
"""


def test_mesh_ascii(saved):
    taxonomy = read_taxonomy(saved(ASCII))
    myopia = taxonomy["Nearsightedness"]
    assert (myopia.parents, myopia.description) == (("D000001",), "Sight in which x = y.")
    assert taxonomy.branch("Diseases") == taxonomy.branch("C11") == {"D000001", "D000002"}


@pytest.mark.parametrize(
    "text",
    [ASCII[:-4], ASCII[:-13], "Eye;A01\nEar;A02\nNos", "Eye=D000001\nEar=D000002\nNose=D00"],
    ids=["id", "record", "trees", "names"],
)
def test_truncated_mesh(saved, text):
    with pytest.raises(InputError, match="truncated"):
        read_taxonomy(saved(text))


def test_real_mesh_parts_combine(shared):
    folder = shared / "formats" / "real" / "pubmed"
    if not folder.is_dir():
        pytest.skip("GENSIM_LABELS_DATA has no formats/ folder")
    taxonomy = read_taxonomy([folder / "mtrees2014.bin.gz", folder / "bioasq_name_id_*"])
    assert len(taxonomy) == 27149
    assert set(taxonomy["Eye"].parents) == {"D005145", "D012679"}
