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
