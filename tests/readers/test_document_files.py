"""Text, PDF, Word, HTML and EPUB files, each of which is one document."""

import gzip
import io
import pickle
import zipfile
import zlib

import docx
import pytest
from library_files import save_epub, save_html, save_pdf, save_word

from gensim_labels import DataWarning, Document, InputError, read_corpus, read_taxonomy
from gensim_labels.readers._formats._documents import _epub, _pdf, _text
from gensim_labels.readers._problems import Limit

SAVERS = {".pdf": save_pdf, ".docx": save_word, ".html": save_html, ".epub": save_epub}
PROSE = 'Cassava is grown for its roots, which\nkeep badly. "Drying helps, farmers say.\n\nIt pays.'


@pytest.mark.parametrize("ending", SAVERS)
def test_a_file_is_one_document_under_any_name(tmp_path, monkeypatch, ending):
    path = SAVERS[ending](tmp_path / f"thesis{ending}", "Café & co.", "Page two", title="On roots")
    (document,) = pickle.loads(pickle.dumps(read_corpus(path)))
    assert (document.id, document.title) == ("thesis", "On roots")
    assert document.text.split() == ["Café", "&", "co.", "Page", "two"]
    (tmp_path / "thesis.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert list(read_corpus(tmp_path / "thesis.gz")) == [document]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert list(read_corpus("-")) == [Document(document.text, title="On roots")]
    with pytest.raises(InputError):
        read_taxonomy(path)


@pytest.mark.parametrize(
    "text",
    [
        PROSE,
        "One line without an end",
        f"Abstract\n{PROSE}",
        f"Executive Summary\n\n{PROSE}",
        f"Name\n\n{PROSE}",
        f"A report\nSummary, content, keywords\n{PROSE}",
        f"{PROSE}\nSee\n\thttps://example.org/roots",
        f"draft text\n\n{PROSE}",
        f"{PROSE}\n" * 4 + "id|title|text\n1|a|b\n2|c|d",
        "1.\tRoots keep badly.\n2.\tDrying helps.\n(a)\tIt pays.\n•\tIt is cheap.",
        f"{PROSE}\n\nSeason\tTonnes" + "\n2001\t5" * 30,
        f"# Roots\n\n{PROSE}\n\n| Season | Tonnes |\n|---|---|" + "\n| 2001 | 5 |" * 30,
        "It cost 1,000 dollars.\nWe had 2,500.",
        "木薯是一种作物。\n它很重要，也很便宜。",
    ],
)
def test_prose_is_no_table(saved, text):
    assert list(read_corpus(saved(text, "report.txt"))) == [Document(text, id="report")]


@pytest.mark.parametrize(
    "text",
    [
        "text\nFirst one.\nSecond one.\n",
        "Abstract\nFirst one.\nSecond one.\n",
        "Title, Tags\nFirst one., a\nSecond one., b\n",
        'id,text\n1,"First one."\n2,"Second\n\nand\nlong\none."\n',
        "First one.\t<urn:a>\nSecond one.\t<urn:b>\n",
    ],
)
def test_a_table_named_txt_stays_a_table(saved, text):
    first, _ = read_corpus(saved(text, "export.txt"))
    assert first.full_text == "First one."
    (whole,) = read_corpus(saved(text, "export.txt"), format="text")
    assert whole.text == text.strip()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pairs.txt", "a fine blade\tSaws\na sharp edge\tAxes\n", "ambiguous"),
        ("pairs.txt", "1\tA fine blade.\n2\tA sharp edge.\n", "ambiguous"),
        ("books.csv", "Service unavailable", "ambiguous"),
        ("books.xml", "<!DOCTYPE html><html><body>Not found</body></html>", "web page"),
    ],
)
def test_what_was_meant_as_records_is_not_taken_for_a_document(saved, name, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read_corpus(saved(text, name)))


def test_notes_above_a_table_of_documents_leave_it_a_table(saved):
    text = "Exported today. Do not edit.\n\nid,text\n" + "".join(f"{n},Saws\n" for n in range(20))
    assert len(list(read_corpus(saved(text, "export.txt")))) == 20


def test_a_title_is_real_and_not_repeated(tmp_path):
    def read(title):
        (document,) = read_corpus(
            save_pdf(tmp_path / "a.pdf", "On\nroots\nThey grow.", title=title)
        )
        return document.title, document.text

    assert read("On roots") == ("On roots", "They grow.")
    for junk in None, "Microsoft Word - draft3", "thesis.tex":
        assert read(junk) == ("", "On\nroots\nThey grow.")


def test_a_word_cut_at_the_end_of_a_line_is_joined(tmp_path):
    (document,) = read_corpus(save_pdf(tmp_path / "a.pdf", "the cas-\nsava grows"))
    assert document.text == "the cassava grows"


def test_word_gives_tables_and_tracked_changes_as_they_read(tmp_path):
    document = docx.Document()
    document.core_properties.title = "Roots"
    runs = "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
    runs += "<w:ins><w:r><w:t>new</w:t></w:r></w:ins>"
    space = docx.oxml.ns.nsdecls("w")
    document.element.body.insert(0, docx.oxml.parse_xml(f"<w:p {space}>{runs}</w:p>"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["yam", "taro"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert list(read_corpus(tmp_path / "a.docx")) == [
        Document("new\nyam\ntaro", id="a", title="Roots")
    ]


def test_a_web_page_gives_its_main_text_in_its_own_encoding(saved):
    page = (
        '<html><head><meta charset="windows-1251"><title>Site | Page</title><style>p{}</style>'
        '<meta name="citation_title" content="Корни"></head><body><nav>Home</nav>Cookies<main>'
        "<script>var x</script><p>Ма<b>ни</b>ок\n grows<br>here<table><td>a<td>b</table></main>"
    )
    (document,) = read_corpus(saved(page.encode("cp1251"), "a.htm"))
    assert (document.title, document.text) == ("Корни", "Маниок grows\nhere\na\nb")
    (deep,) = read_corpus(saved("<div>" * 600 + "café" + "</div>" * 600 + "end", "b.html"))
    assert deep.text == "café\nend"


def test_a_web_page_goes_on_after_its_end_tags(saved):
    page = "<html><body><p>one</p></BODY><p>two</p></html>\n<html><body><p>three</p></body></html>"
    assert [document.text for document in read_corpus(saved(page, "a.html"))] == ["one\ntwo\nthree"]


@pytest.mark.parametrize(
    ("declared", "real"), [("iso-8859-1", "cp1252"), ("iso-8859-1", "utf-8"), ("none", "utf-8")]
)
def test_a_web_page_with_a_loose_declaration(saved, declared, real):
    page = f'<html><meta charset="{declared}"><p>“café”'.encode(real)
    assert [document.text for document in read_corpus(saved(page))] == ["“café”"]


def _zipped(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


DRM = '<encryption><CipherReference URI="book/text/part%200.xhtml"/></encryption>'
UNREADABLE = {
    "scan.pdf": (lambda x: save_pdf(x, "", "2"), "scan"),
    "locked.pdf": (lambda x: save_pdf(x, "text", password="secret"), "password"),
    "cut.pdf": (lambda x: x.write_bytes(save_pdf(x, "text").read_bytes()[:400]), "damaged"),
    "page.pdf": (lambda x: x.write_text("<html>Sign in</html>"), "no PDF"),
    "empty.pdf": (lambda x: x.touch(), "empty"),
    "cut.docx": (lambda x: x.write_bytes(save_word(x, "text").read_bytes()[:900]), "damaged"),
    "locked.docx": (
        lambda x: x.write_bytes(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")),
        "password",
    ),
    "old.doc": (lambda x: x.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99)), "save it as .docx"),
    "drm.epub": (lambda x: save_epub(x, "text", **{"META-INF/encryption.xml": DRM}), "DRM"),
    "bare.epub": (lambda x: _zipped(x, **{"META-INF/container.xml": "<a/>"}), "damaged"),
    "blank.html": (lambda x: save_html(x), "no text"),
    "noise.txt": (lambda x: x.write_bytes(bytes(range(256)) * 9), "not text"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_and_does_not_stop_the_others(tmp_path, name):
    make, cause = UNREADABLE[name]
    make(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        list(read_corpus(tmp_path / name))
    (tmp_path / "z.txt").write_text(PROSE)
    for source in tmp_path, tmp_path / "*":
        with pytest.warns(DataWarning, match=f"Left out .*{name}.*{cause}"):
            assert [document.id for document in read_corpus(source)] == ["z"]


def test_a_picture_in_a_glob_does_not_stop_the_documents(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\x10JFIF\0" * 50)
    (tmp_path / "b.txt").write_text("id,text\n1,Saws\n2,Axes\n")
    with pytest.raises(InputError, match=r"a\.jpg"):  # among records, it may be a damaged part
        list(read_corpus(tmp_path / "*"))
    (tmp_path / "b.txt").write_text(PROSE)
    with pytest.warns(DataWarning, match=r"Left out .*a\.jpg"):
        assert [document.id for document in read_corpus(tmp_path / "*")] == ["b"]


def test_a_corpus_without_any_readable_file_is_an_error(tmp_path):
    save_pdf(tmp_path / "a.pdf", "")
    save_pdf(tmp_path / "b.pdf", "")
    for source in tmp_path, tmp_path / "*":
        with pytest.warns(DataWarning), pytest.raises(InputError, match="None of the 2 files"):
            list(read_corpus(source))


def test_a_mostly_scanned_file_is_announced(tmp_path):
    with pytest.warns(DataWarning, match="2 of its 3 pages"):
        list(read_corpus(save_pdf(tmp_path / "a.pdf", "The library's cover", "", "")))


def test_unpacking_has_limits(tmp_path, monkeypatch):
    book = save_epub(tmp_path / "a.epub", "a" * 50_000)
    assert book.stat().st_size < 10_000
    for module, limit in (_epub, "MARKUP"), (_text, "DOCUMENT_FILE"):
        monkeypatch.setattr(module, limit, Limit(10_000, limit))
        with pytest.raises(InputError, match=f"limit of 10,000 {limit}"):
            list(read_corpus(book))


def test_a_pdfs_streams_have_a_limit_but_its_pictures_do_not_count(tmp_path, monkeypatch):
    monkeypatch.setattr(_pdf, "MARKUP", Limit(10_000, "bytes"))
    path = save_pdf(tmp_path / "a.pdf", "text")
    pdf, stream = path.read_bytes(), b"/Filter/FlateDecode>>stream\n" + zlib.compress(bytes(50_000))
    path.write_bytes(pdf + b"99 0 obj<</Subtype/Image" + stream)
    assert [document.text for document in read_corpus(path)] == ["text"]
    path.write_bytes(pdf + b"99 0 obj<<" + stream)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        list(read_corpus(path))


@pytest.fixture
def tree(tmp_path):
    for folder in "2023", "2024", ".git":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text(f"From {folder}")
    (tmp_path / "2023/a.key").write_text("Saws\nAxes\n")
    (tmp_path / "2023/a.annif").write_text("<urn:9>\tOars\t0.5\n")
    save_pdf(tmp_path / "2024/b.PDF", "A PDF")
    (tmp_path / "2024/b.tsv").write_text("<urn:1>\tSaws\n<7>\tAxes\n")
    return tmp_path


@pytest.mark.filterwarnings("error")
def test_a_tree_and_a_glob_give_the_same_ids_and_labels(tree):
    expected = [
        Document("From 2023", ["Saws", "Axes"], id="2023/a"),
        Document("From 2024", id="2024/a"),
        Document("A PDF", ["urn:1", "7"], id="2024/b"),
    ]
    assert list(read_corpus(tree)) == list(read_corpus(tree / "**/*")) == expected


def test_a_table_of_suggestions_is_no_key_file(tree):
    (tree / "2024/a.tsv").write_text("document\trank\tlabel\na\t1\tSaws\n")
    assert [document.labels for document in read_corpus(tree / "2024/a.txt")] == [()]


def test_a_folder_says_what_it_leaves_out(tree):
    save_pdf(tree / "2023/a.pdf", "The same as a.txt")
    save_html(tree / "2024/b.html", "Another b")
    (tree / "2024/cover.jpg").touch()
    (tree / "2024/loop").symlink_to(tree)
    with pytest.warns(DataWarning, match="3 files.*2023/a.pdf.*cover.jpg.*loop"):
        ids = [document.id for document in read_corpus(tree)]
    assert ids == ["2023/a", "2024/a", "2024/b.PDF", "2024/b.html"]
