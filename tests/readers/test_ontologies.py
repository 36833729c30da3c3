"""OWL's class expressions, JSON-LD without a context, and ids with several heirs."""

import json

import pytest

from gensim_labels import DataWarning, read_taxonomy

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")

SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""PREFIX : <u:> PREFIX s: <{SKOS}> PREFIX o: <http://www.w3.org/2002/07/owl#>
PREFIX r: <http://www.w3.org/2000/01/rdf-schema#> PREFIX d: <http://purl.org/dc/terms/>
"""
CLASSES = PREFIXES + ":a a o:Class. :b a o:Class. :c a o:Class. "


@pytest.mark.parametrize(
    ("axiom", "parents"),
    [
        (":c o:equivalentClass [o:intersectionOf (:a [o:intersectionOf ([] :b)])].", "ab"),
        ("[o:intersectionOf (:a [o:someValuesFrom :b])] o:equivalentClass :c.", "a"),
        (":c o:intersectionOf (:a [o:complementOf :b]).", "a"),
        (":c o:equivalentClass [o:unionOf (:a :b)].", ""),
        (":c r:subClassOf [o:intersectionOf (o:Thing [o:unionOf (:a :b)])].", ""),
    ],
)
def test_parents_of_a_defined_class(saved, axiom, parents):
    assert read_taxonomy(saved(CLASSES + axiom))["u:c"].parents == tuple(f"u:{x}" for x in parents)


def test_a_blank_concept_is_neither_label_nor_parent(saved):
    text = PREFIXES + ":a a s:Concept; s:broader [a s:Concept; s:prefLabel 'Elsewhere']."
    with pytest.warns(DataWarning, match="no URI.*Elsewhere"):
        assert [(x.id, x.parents) for x in read_taxonomy(saved(text))] == [("u:a", ())]


@pytest.mark.parametrize(
    "text",
    [
        CLASSES + ":x a o:Class; o:deprecated true; d:isReplacedBy :a, :b.",
        CLASSES + ":a d:replaces :x. :b d:replaces :x.",
        "[Term]\nid: u:a\n\n[Term]\nid: u:b\n\n"
        "[Term]\nid: u:x\nis_obsolete: true\nreplaced_by: u:a\nreplaced_by: u:b\n",
        "[Term]\nid: u:a\nalt_id: u:x\n\n[Term]\nid: u:b\nalt_id: u:x\n",
        "id,name,replaced by\nu:a,A,\nu:b,B,\nu:x,X,u:a|u:b\n",
    ],
)
def test_an_id_with_two_heirs_resolves_to_neither(saved, text):
    with pytest.warns(DataWarning, match="several replacements.*'u:x'"):
        assert read_taxonomy(saved(text)).retired == {"u:x": None}


def test_an_heir_in_another_vocabulary_is_no_rival(saved):
    text = CLASSES + ":x a o:Class; o:deprecated true; d:isReplacedBy :b, <a:elsewhere>."
    assert read_taxonomy(saved(text)).retired == {"u:x": "u:b"}


def test_json_ld_without_a_context(saved):
    nodes = [
        {"@id": "u:all", "@type": SKOS + "ConceptScheme"},
        {"@id": "u:a", "@type": SKOS + "Concept", SKOS + "prefLabel": "Saws"},
    ]
    assert [x.name for x in read_taxonomy(saved(json.dumps(nodes)))] == ["Saws"]


def test_the_members_of_a_scheme_in_plain_json(saved):
    members = [
        {"uri": "u:1", "qcode": "t:1", "name": "Tools", "narrower": ["t:2"]},
        {"uri": "u:2", "qcode": "t:2", "name": "Saws"},
        {"uri": "u:3", "qcode": "t:3", "name": "Adzes", "retired": "2020-01-01T00:00:00Z"},
    ]
    taxonomy = read_taxonomy(saved(json.dumps({"uri": "u:", "name": "All", "entries": members})))
    assert {x.id: x.parents for x in taxonomy} == {"u:1": (), "u:2": ("u:1",)}
