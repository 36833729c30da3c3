"""Catalogue exports, standard input, JSON-LD, and vocabularies in several languages."""

import io
import json

import pytest

from gensim_labels import Document, InputError, read_corpus, read_taxonomy, write_taxonomy

SKOS = "http://www.w3.org/2004/02/skos/core#"
TURTLE = f"<u:1> a <{SKOS}Concept> ; <{SKOS}prefLabel> 'kirjat'@fi, 'böcker'@sv, 'books'@en ."


def test_binary_marc_prefers_uris(saved):
    marc = pytest.importorskip("pymarc")
    record = marc.Record(force_utf8=True)
    for tag, pairs in [
        ("245", [("a", "Sägen /"), ("c", "Doe")]),
        ("650", [("a", "Saws"), ("0", "http://x/1")]),
        ("650", [("a", "Wood"), ("x", "History.")]),
    ]:
        record.add_field(marc.Field(tag, subfields=[marc.Subfield(*pair) for pair in pairs]))
    expected = Document("", ["http://x/1", "Wood--History"], title="Sägen")
    assert list(read_corpus(saved(record.as_marc() + b"\n"))) == [expected]
    with pytest.raises(InputError, match="truncated"):
        list(read_corpus(saved(record.as_marc()[:-5])))


@pytest.mark.parametrize(
    "text",
    [
        "id,dc.title[en],dc.description.abstract[en],dc.subject,dc.subject.lcsh[en],dc.date.issued"
        '\n1,One,Body,"a, b::key::600||c",d,2019-05\n',
        "PT\tTI\tDE\tID\tAB\tPY\tUT\nJ\tOne\ta, b; c; d\tOTHER\tBody\t2019\t1\t\n",
    ],
    ids=["dspace", "web of science"],
)
def test_exported_tables(saved, text):
    expected = Document("Body", ["a, b", "c", "d"], id="1", title="One", year=2019)
    assert list(read_corpus(saved(text))) == [expected]


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"text,label\nx,a\n")))
    corpus = read_corpus("-")
    assert list(corpus) == list(corpus) == [Document("x", ["a"])]


def test_json_ld_fetches_no_context(saved):
    concept = {"@id": "u:1", "@type": "Concept", "prefLabel": "Saws"}
    path = saved(json.dumps({"@context": {"@vocab": SKOS}, "@graph": [concept]}))
    assert read_taxonomy(path)["u:1"].name == "Saws"
    context = saved(json.dumps({"@context": {"@vocab": SKOS}}), "context").as_uri()
    with pytest.raises(InputError, match="never fetched"):
        read_taxonomy(saved(json.dumps({"@context": context, **concept})))


def test_several_languages(saved, tmp_path):
    names = {"fi": "kirjat", "sv": "böcker", "en": "books"}
    files = {code: saved(f"<u:1>\t{name}\n", code) for code, name in names.items()}
    table = saved("uri,label_en,label_fi,label_sv\nu:1,books,kirjat,böcker\n", "table")
    for source in (saved(TURTLE), table, files, list(files.values())):
        taxonomy = read_taxonomy(source, language=["finnish", "sv", "en"])
        assert (taxonomy.languages, taxonomy["u:1"].name) == (tuple(names), "kirjat")
        assert {code: taxonomy["u:1"].name_in(code) for code in names} == names
    for path in (tmp_path / "out.csv", tmp_path / "out.jsonl"):
        write_taxonomy(taxonomy, path)
        assert read_taxonomy(path) == taxonomy
        assert read_taxonomy(path).languages == taxonomy.languages
    with pytest.raises(InputError, match="language='de'"):
        read_taxonomy(table, language=["fi", "german"])


def test_labels_that_look_like_a_header(saved):
    path = saved("id,text,labels\n1,a,x\n2,b,Title;Text;Year;Tags\n3,c,y\n4,d,x;y\n5,e,x\n")
    assert [len(document.labels) for document in read_corpus(path)] == [1, 4, 1, 2, 1]


@pytest.mark.parametrize(
    ("text", "options", "parents"),
    [
        ("Segment,Segment Title,Family,Family Title\n10,A,1010,B\n", {}, {"1010": "10"}),
        (
            "Code,Title\n31-33,A\n321,B\n32111,C\n",
            {"hierarchy": "codes"},
            {"321": "31-33", "32111": "321"},
        ),
        (
            "@prefix o: <http://www.w3.org/2002/07/owl#> . <u:a> a o:Class . <u:b> a o:Class ;"
            "<http://www.w3.org/2000/01/rdf-schema#subClassOf> <u:a>, o:Thing, [] .",
            {},
            {"u:b": "u:a"},
        ),
        (
            f"<u:a> a <{SKOS}Concept> . <u:b> <{SKOS}prefLabel> 'B' ; <{SKOS}broader> <u:a> .",
            {},
            {"u:b": "u:a"},
        ),
    ],
    ids=["ranks", "codes", "owl", "untyped"],
)
def test_hierarchies(saved, text, options, parents):
    taxonomy = read_taxonomy(saved(text), **options)
    assert {x.id: parent for x in taxonomy for parent in x.parents} == parents


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dog animal\nanimal thing\n", "ambiguous"),
        ("name\n" + "a\n" * 5_000_001, "limit of 5,000,000"),
        ("id,name\n" + '"",' * 20_001, "line 2.*limit of 20,000"),
    ],
    ids=["pairs", "labels", "columns"],
)
def test_refused_vocabularies(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_taxonomy(saved(text))


def test_highest_version_of_a_citation_holds(saved):
    citation = "<MedlineCitation><PMID Version='{0}'>7</PMID><Article><ArticleTitle>{0}"
    records = [citation.format(n) + "</ArticleTitle></Article></MedlineCitation>" for n in (2, 1)]
    path = saved(f"<MedlineCitationSet>{''.join(records)}</MedlineCitationSet>")
    assert [document.title for document in read_corpus(path)] == ["2"]
