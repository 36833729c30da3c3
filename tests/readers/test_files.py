"""What all formats share: packing, encodings, truncation and limits."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow
import pytest

from gensim_labels import DataWarning, InputError, read_corpus, read_taxonomy
from gensim_labels.readers._problems import RECORD

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")

AWKWARD = Path(__file__).parent / "awkward"
VOCABULARIES = [
    "several_parents.tsv",
    "paths.txt",
    "nested.json",
    "replaced_by.obo",
    "untagged.ttl",
]
CORPORA = ["labels_semicolon.csv", "mixed.jsonl", "pubmed_add_revise_delete.xml", "wrapped.nbib"]


def zipped(data, *others):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("export/data", *others):
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(data, "__MACOSX/._data", "README.txt"),
    "gz twice": lambda data: gzip.compress(gzip.compress(data)),
}
SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


def read(path, name):
    return list(read_corpus(path) if name in CORPORA else read_taxonomy(path))


@pytest.mark.parametrize("name", VOCABULARIES + CORPORA)
def test_ways_of_saving_give_the_same_result(saved, name):
    text = (AWKWARD / name).read_text(encoding="utf-8")
    expected = read(AWKWARD / name, name)
    for way, save in SAVES.items():
        assert read(saved(save(text), "misleading.xlsx"), name) == expected, way


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_packed_files(saved, pack):
    for name in ("wrapped.nbib", "categories.xlsx" if pack is gzip.compress else "nested.json"):
        packed = pack((AWKWARD / name).read_bytes())
        assert read(saved(packed), name) == read(AWKWARD / name, name)
        for size in (len(packed) // 2, len(packed) - 3):
            with pytest.raises(InputError, match="truncated"):
                read(saved(packed[:size]), name)


@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        ("pubmed_add_revise_delete.xml", "</PubmedArticle>\n"),
        ("pubmed_add_revise_delete.xml", "Wet so"),
        ("mixed.jsonl", "Numbered"),
        ("nested.json", '"Sleet"}'),
        ("labels_semicolon.csv", "First para"),
        ("labels_semicolon.csv", "a3,Nobody"),
        ("untagged.ttl", '"Rye bread" ;'),
        ("untagged.ttl", "Dark and"),
        ("replaced_by.obo", "lamp\n\n[Term]\n"),
        ("replaced_by.obo", "is_obso"),
        ("wrapped.nbib", "Rain\nO"),
    ],
)
def test_truncated_text(saved, name, last_words):
    text = (AWKWARD / name).read_text(encoding="utf-8")
    with pytest.raises(InputError, match="truncated"):
        read(saved(text[: text.index(last_words) + len(last_words)]), name)


def test_truncated_parquet(saved):
    with pytest.raises(InputError, match="truncated"):
        list(read_corpus(saved(pd.DataFrame({"text": ["x"]}).to_parquet()[:-20])))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Crème brûlée – 5 €"),
        ("cp1252", "Größe, Ñandú og blåbær"),
        ("cp1250", "Příliš žluťoučký kůň"),
        ("cp1250", "Zażółć gęślą jaźń"),
        ("cp1251", "Съешь ещё этих мягких французских булок, да выпей чаю. " * 4),
        ("shift_jis", "図書館の本を分類するために、件名の一覧を使います。" * 4),
    ],
)
def test_code_pages_are_guessed_aloud(saved, encoding, name):
    path = saved(f"id\tname\n1\t{name}\n".encode(encoding))
    with pytest.warns(DataWarning, match="encoding="):
        assert read_taxonomy(path)["1"].name == name.strip()


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1251", "Чай"), ("mac_roman", "Café au lait"), ("cp850", "Café Müller"), ("gbk", "绿茶")],
)
def test_encoding_overrules_the_guess(saved, encoding, name):
    path = saved(f"id,name\n1,{name}\n".encode(encoding))
    assert read_taxonomy(path, encoding=encoding)["1"].name == name


def test_stray_byte_far_into_a_file(saved):
    rest = (b"x" * 999 + b"\n") * 300 + b"The caf\xe9 is closed\n"
    *_, last = read_corpus(saved(b"text\nplain\n" + rest))
    assert last.text == "The café is closed"
    with pytest.raises(InputError, match=r"line 303.*encoding="):
        list(read_corpus(saved("text\nnaïve\n".encode() + rest)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html>\n<html><body>Not found</body></html>", "web page"),
        (b"<?xml version='1.0'?><SupplementalRecordSet/>", "SupplementalRecordSet"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "xlsx"),
        (bytes(range(256)) * 9, "not text"),
        (zipped(b"text\nx\n", "other"), "2 files"),
        (b"text\nx\n" + bytes(9000), "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("reader", [read_taxonomy, read_corpus])
def test_files_that_are_not_data(saved, reader, content, cause):
    with pytest.raises(InputError, match=cause):
        list(reader(saved(content, "download.xml")))


def test_paths_and_globs(tmp_path):
    folder = tmp_path / "data [new]"
    folder.mkdir()
    for name in ("part10", "part2", "part2.md5"):
        (folder / name).write_text(f"text\n{name}\n")
    assert [document.text for document in read_corpus(folder / "part*")] == ["part2", "part10"]
    assert repr(read_corpus([folder / "part10", folder / "part2"])) == "Corpus<part10 and 1 more>"
    with pytest.raises(FileNotFoundError):
        read_corpus(folder / "*.xml")
    for wrong, cause in ((folder, "folder"), ("https://example.invalid/x", "local"), (7, "int")):
        with pytest.raises(InputError, match=cause):
            read_corpus(wrong)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b"text\n", b"x"),
        (b"text\n", b"\n"),
        (b'id,text\n1,"', b"x" * 9999 + b"\n"),
        (b'{"text": "', b"x"),
        (b"<?xml version='1.0'?><PubmedArticleSet><PubmedArticle>", b"<b>" + b"x" * 9993 + b"</b>"),
    ],
    ids=["line", "blank", "quoted", "json", "xml"],
)
def test_record_limit(saved, start, filler):
    megabyte = gzip.compress(filler * (1_000_000 // len(filler)))
    path = saved(gzip.compress(start) + megabyte * (RECORD.most // 1_000_000 + 2))
    with pytest.raises(InputError, match="limit"):
        list(read_corpus(path))


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "x", "children": [' * 300 + "]}" * 300,
        '{"a":' * 100_000,
        "<?xml version='1.0'?><DescriptorRecordSet>" + "<a>" * 1000,
        "@prefix : <x:> . :a :b " + "<<( :a :b " * 100_000,
        "@prefix : <x:> . :a :b " + "[ :b " * 100_000,
        "@prefix : <x:> . :a :b " + "(" * 100_000,
        '{"@context": {}, ' + '"x:a": {' * 100_000,
    ],
    ids=["tree", "json", "xml", "turtle", "blank nodes", "lists", "json-ld"],
)
def test_nesting_limit(saved, text):
    with pytest.raises(InputError, match="limit of 256"):
        read_taxonomy(saved(text))


def test_label_limit(saved):
    path = saved("text,labels\nx," + ";".join(map(str, range(10_001))))
    with pytest.raises(InputError, match=r"line 2.*limit"):
        list(read_corpus(path))


@pytest.mark.parametrize(
    ("reader", "content", "limit"),
    [
        (read_corpus, gzip.compress(PACKERS["gz twice"](zipped(b"text\nx\n"))), "3 archives"),
        (read_corpus, 'id,text\n1,"a\nb"' + "," * 100_001, "20,000 columns"),
        (read_corpus, "@book{a, title = {{A}" + " b" * 50_000 + "}}", "100,000 characters"),
        (read_taxonomy, "A > " * 50_000 + "B\n", "20,000 steps"),
        (read_taxonomy, '{"id": 1}\n{"id": 2}' + "\n" * 5_000_001, "5,000,000 labels"),
    ],
    ids=["archives", "columns", "latex", "path", "labels"],
)
def test_other_limits(saved, reader, content, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        list(reader(saved(content)))
