"""What the page asks of the service, without a browser."""

import csv
import io
import stat
import zipfile
from urllib.parse import urljoin

import pytest
import requests
import samples
from contract import build, trained
from library_files import read_marc, record, save_marc, save_pdf
from serving import BEARER, TOKEN, bilingual_tagger, serving

from gensim_labels import Document, Tagger
from gensim_labels.review import _batches

TABLE = (
    "id,title,text,subjects\n"
    "sure,Asthma,asthma wheezing inhaler airway allergy drug dose tablet,\n"
    "unsure,=1+1,a study of the group with salt,Surgery\n"
)


class Page:
    def __init__(self, base, project="books"):
        self.root = urljoin(base, "/")
        self.address = f"{self.root}page/projects/{project}/"

    def ask(self, route, json=None, *, method=None, headers=BEARER, files=None, **query):
        method = method or ("GET" if json is None and files is None else "POST")
        options = {"json": json, "files": files, "params": query, "headers": headers}
        return requests.request(method, urljoin(self.address, route), timeout=60, **options)

    def __call__(self, *arguments, **options):
        reply = self.ask(*arguments, **options)
        assert reply.ok, reply.text
        return reply.json()

    def upload(self, *files):
        """Return the new batch's route."""
        return "batches/" + self("batches", files=[("file", file) for file in files])["id"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    bilingual_tagger().save(folder / "books.model")
    trained("Label2Vec").save(folder / "vectors.model")
    with serving(sorted(folder.iterdir()), token=TOKEN, max_bytes=100_000) as base:
        yield Page(base)


def ids(labels):
    return [label["id"] for label in labels]


def test_the_page_has_a_strict_policy_and_no_other_files(page):
    reply = page.ask("/")
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert page.ask("/", headers={"If-None-Match": reply.headers["etag"]}).status_code == 304
    assert page.ask("/static/app.js").headers["content-type"].startswith("text/javascript")
    assert page.ask("/static/files.py").status_code == 404


def test_a_label2vec_can_only_be_explored(page):
    projects = page("/page/session")["projects"]
    assert {x["id"]: x["tags"] for x in projects} == {"books": True, "vectors": False}
    vectors = Page(page.root, "vectors")
    assert ids(vectors("card", label="D2")["nearest"]) == list(
        trained("Label2Vec").similar("D2").id
    )
    assert "does not tag text" in vectors.ask("tag", {"text": "asthma"}).json()["detail"]
    assert page.ask("/v1/projects/vectors/suggest", method="POST").status_code == 400
    assert page("/health")["projects"]["vectors"]["documents"] == 200


def test_exploring_gives_what_the_library_does(page, model):
    card = page("card", label="Pneumonia", language="sv")
    assert (card["name"], card["count"]) == ("Pneumonia på svenska", model.label_counts["D3"])
    assert [[*ids(path), "D3"] for path in card["paths"]] == model.taxonomy.paths("D3")
    found = page("nearest", {"labels": ["T2", "D5"], "negative": ["D2"]})
    assert ids(found) == list(model.analogy("D2", "T2", "D5").id)
    roots = page("children")["labels"]
    assert [(x["id"], x["below"]) for x in roots] == [("D0", 7), ("T0", 3)]
    assert set(ids(page("children", label="D0")["labels"])) == {"D1", "D4", "D7"}
    assert page.ask("card", label="Astma").json()["detail"].endswith("Did you mean 'Asthma'?")


def test_subjects_come_with_their_place_and_their_mentions(page, model):
    document = Document("\U0001f600 bad asthma", title="Asthma")
    subjects = page("tag", {"text": document.text, "title": document.title})
    assert [(x["id"], x["score"]) for x in subjects] == model.predict_one(document)
    [asthma] = [x for x in subjects if x["id"] == "D2"]
    assert (ids(asthma["path"]), asthma["notation"]) == (["D0", "D1"], "d2")
    marked = [document.full_text[x["start"] : x["end"]] for x in asthma["mentions"]]
    assert marked == ["Asthma", "asthma"]


def test_without_the_token_no_training_document_shows(tmp_path):
    case = Document("patient Zwolinska has a pacemaker", ["D5"], id="case-17")
    build("Tagger", [*samples.documents(40), case]).save(tmp_path / "books.model")
    with serving(tmp_path / "books.model", token=TOKEN) as base:
        asked = {"text": case.text, "labels": ["D5"]}
        with_token, without = (Page(base).ask("tag", asked, headers=x).text for x in (BEARER, {}))
    assert "case-17" in with_token and "zwolinska" in with_token
    assert [x for x in ("case-17", "doc0", "zwolinska") if x in without] == []


def test_teaching_and_batches_need_the_token(page):
    batch = page.upload(("new.csv", TABLE))
    gets = ["batches", batch, f"{batch}/document", f"{batch}/download"]
    posts = ["teach", "batches", f"{batch}/decide", f"{batch}/teach"]
    asked = [*(("GET", x) for x in gets), *(("POST", x) for x in posts), ("DELETE", batch)]
    for method, route in asked:
        assert page.ask(route, method=method, headers={}).status_code == 403
    page(batch, method="DELETE")
    assert page.ask(batch).status_code == page.ask("batches/%2E%2E").status_code == 404


def test_a_dropped_file_gives_its_text_or_the_reason(page, tmp_path):
    def read(name, content):
        return page.ask("/page/read", files={"file": (name, content)}, headers={}).json()

    save_pdf(tmp_path / "a.pdf", "Wheezing at night", title="On asthma")
    found = read("../../thesis.pdf", (tmp_path / "a.pdf").read_bytes())
    assert (found["title"], found["text"]) == ("On asthma", "Wheezing at night")
    assert read("cut.pdf", b"%PDF-1.4")["detail"].startswith("cut.pdf: ")
    assert "no PDF, Word" in read("new.csv", TABLE)["detail"]
    assert read("long.txt", "a" * 100_001)["status"] == 413


@pytest.mark.slow
def test_a_review_outlasts_the_service_and_teaches_once(model_path):
    with serving(model_path, token=TOKEN) as base:
        page = Page(base)
        batch = page.upload(("new.csv", TABLE))
        first = page(f"{batch}/document")
        assert (first["id"], first["existing"]) == ("unsure", ["T3"])
        page(f"{batch}/decide", {"number": 1, "verdicts": {"D7": True, "T1": True, "D0": True}})
        page(f"{batch}/decide", {"number": 1, "verdicts": {"T1": False, "D0": None}, "done": True})
    assert stat.S_IMODE(model_path.with_name("books.model.reviews").stat().st_mode) == 0o700
    with serving(model_path, token=TOKEN) as base:
        page = Page(base)
        assert page(f"{batch}/document")["id"] == "sure"
        assert page(f"{batch}/document", number=1)["verdicts"] == {"D7": True, "T1": False}
        listed = page.ask(f"{batch}/download", format="subjects.csv", language="sv").content
        [row] = csv.DictReader(io.StringIO(listed.decode("utf-8-sig")))
        assert (row["document"], row["name"]) == ("unsure", "Infections på svenska")
        records = page.ask(f"{batch}/download", format="indexed.csv").text.splitlines()
        assert records[1].startswith(TABLE.splitlines()[1]) and "Infections" in records[2]
        assert [page(f"{batch}/teach", {})["taught"] for _ in range(2)] == [1, 0]
        page(f"{batch}/decide", {"number": 2, "done": True})
        assert page(f"{batch}/document") is None
    scores = dict(
        Tagger.load(model_path).predict_one(Document(first["text"], title="=1+1"), topn=12)
    )
    assert scores["D7"] > 0.9 and scores["T3"] > 0.9 and scores["T1"] < 0.1


def test_marc_records_and_files_go_back_with_their_subjects(page, tmp_path):
    marc = save_marc(tmp_path / "new.mrc", record("001 17", "245 10 $a Asthma and wheezing"))
    batch = page.upload(("new.mrc", marc.read_bytes()))
    assert "accepted yet" in page.ask(f"{batch}/download", format="indexed.mrc").json()["detail"]
    page(f"{batch}/decide", {"number": 1, "verdicts": {"D2": True}})
    for name, _ in page(batch)["formats"]:
        reply = page.ask(f"{batch}/download", format=name)
        assert reply.ok, reply.text
        (tmp_path / name).write_bytes(reply.content)
    for name in "indexed.mrc", "indexed.xml":
        [fields] = read_marc(tmp_path / name)
        assert any(field.startswith("650") and "Asthma" in field for field in fields)
    assert page.ask(f"{batch}/download", format="../x.csv").status_code == 400

    batch = page.upload(("a.txt", "Asthma is common."), ("b.pdf", b"%PDF-1.4"))
    assert page(batch)["notes"][0].startswith("Left out b.pdf: ")
    page(f"{batch}/decide", {"number": 1, "verdicts": {"D2": True}})
    archive = zipfile.ZipFile(io.BytesIO(page.ask(f"{batch}/download", format="keys.zip").content))
    assert archive.read("a.tsv") == b"<D2>\tAsthma\td2\n"


@pytest.mark.parametrize(
    ("files", "status", "detail"),
    [
        ([("a.csv", "id,text\n" + "1,a\n" * 300_000)], 413, "1,000,000 bytes"),
        ([("a.csv", "text\na\nb\nc\nd\n")], 400, "at most 3 documents"),
        ([("a.csv", TABLE), ("a.csv", TABLE)], 400, "Two of the files"),
        ([("a.csv", "")], 400, "a.csv: the file is empty"),
        ([("a.csv", "x,y\n1,2\n")], 400, "the headers id, title and text"),
    ],
)
def test_a_bad_upload_leaves_nothing(page, files, status, detail, monkeypatch):
    monkeypatch.setattr(_batches, "MAX_DOCUMENTS", 3)
    before = page("batches")
    problem = page.ask("batches", files=[("file", file) for file in files]).json()
    assert problem["status"] == status and detail in problem["detail"]
    assert "reviews" not in problem["detail"]
    assert page("batches") == before


@pytest.mark.slow
def test_a_damaged_batch_hides_no_other(model_path, tmp_path):
    with serving(model_path, token=TOKEN, reviews=tmp_path / "kept") as base:
        page = Page(base)
        damaged, whole = (page.upload(("new.csv", TABLE)) for _ in range(2))
        folder = tmp_path / "kept" / "books" / damaged.removeprefix("batches/")
        (folder / "batch.sqlite").write_bytes(b"half a copy" * 100)
        assert [x.get("unreadable") for x in page("batches")] == [None, True]
        assert (page.ask(damaged).status_code, page.ask(whole).status_code) == (503, 200)
        page(damaged, method="DELETE")
        assert len(list(folder.parent.iterdir())) == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Tagger", "AiTextML"])
def test_a_text_can_be_taught_again_but_not_without_words(kind, tmp_path):
    def teach(text, **verdicts):
        return page.ask("teach", {"id": "a", "text": text, "suggestions": {}, "verdicts": verdicts})

    trained(kind).save(tmp_path / "books.model")
    with serving(tmp_path / "books.model", token=TOKEN) as base:
        page = Page(base)
        assert teach("salt and asthma", T3=True).ok
        assert page("card", label="T3")["count"] == trained(kind).label_counts["T3"] + 1
        assert teach("salt and asthma", D7=True).ok
        before = (tmp_path / "books.model").read_bytes()
        assert teach("?!", D7=True).status_code == teach("salt", D99=True).status_code == 400
        assert (tmp_path / "books.model").read_bytes() == before
