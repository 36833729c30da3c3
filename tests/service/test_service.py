"""A real server on 127.0.0.1, asked by Annif's own client."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
import requests
import samples
from annif_client import AnnifClient
from contract import TEST, build, trained
from hypothesis import given
from hypothesis import strategies as st
from serving import TAXONOMY, TOKEN, serving, serving_by_command

from gensim_labels import Document, Tagger, read_corpus
from gensim_labels.cli import main
from gensim_labels.service import _forms

TEXT = TEST[0].full_text


@pytest.fixture(scope="module")
def base(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    model.save(folder / "books.model")
    trained("AiTextML").save(folder / "paper.model.gz")
    with serving(sorted(folder.iterdir()), max_bytes=300_000) as address:  # with the examples' file
        yield address


def pairs(results):
    return [(x["uri"], x["score"]) for x in results]


def post(base, route, **options):
    return requests.post(f"{base}projects/{route}", timeout=60, **options)


def test_the_client_finds_the_projects(base):
    client = AnnifClient(api_base=base)
    assert set(client.api_info) == {"title", "version"}
    assert [x["project_id"] for x in client.projects] == ["books", "paper"]
    project = client.get_project("books")
    vocabulary = {"vocab_id": "books", "languages": ["en", "sv"], "size": 12, "loaded": True}
    assert (project["language"], project["is_trained"], project["vocab"]) == (
        "en",
        True,
        vocabulary,
    )
    assert requests.get(f"{base}vocabs", timeout=60).json()["vocabs"][0] == vocabulary
    with pytest.raises(ValueError, match="no project 'nope'"):
        client.suggest("nope", TEXT)


def test_suggestions_equal_those_in_python(base, model):
    client = AnnifClient(api_base=base)
    results = client.suggest("books", TEXT)
    assert pairs(results) == model.predict_one(TEXT)
    label = TAXONOMY[results[0]["uri"]]
    assert (results[0]["label"], results[0]["notation"]) == (label.name, label.id.lower())
    assert pairs(client.suggest("books", TEXT, 5, 0.5)) == model.predict_one(
        TEXT, topn=5, threshold=0.5
    )
    assert pairs(client.suggest("paper", TEXT)) == trained("AiTextML").predict_one(TEXT)
    assert client.suggest("books", TEXT, limit=0) == client.suggest("books", "") == []
    assert len(client.suggest("books", "asthma " * 20_000, limit=10**12)) == 12


def test_a_batch_keeps_its_order_ids_and_titles(base, model):
    documents = [
        {"text": x.text, "document_id": x.id, "metadata": {"title": x.title}} for x in TEST[:31]
    ]
    found = AnnifClient(api_base=base).suggest_batch("books", [*documents, {"text": ""}], limit=3)
    assert [pairs(x["results"]) for x in found] == [*model.predict(TEST[:31], topn=3), []]
    assert [x["document_id"] for x in found] == [*(x.id for x in TEST[:31]), None]


@pytest.mark.filterwarnings("ignore:.*is known as the labels")
def test_metadata_is_read_as_in_training(base, model, tmp_path):
    metadata = {"title": "Wheezing", "abstract": "salt in food", "journal": "Heart surgery"}
    record = {"text": "a pacemaker", "metadata": metadata}
    (tmp_path / "one.jsonl").write_text(json.dumps(record))
    [trained_on] = read_corpus(tmp_path / "one.jsonl")
    assert "salt" in trained_on.text
    form = {"text": record["text"]} | {f"metadata_{key}": x for key, x in metadata.items()}
    [in_batch] = AnnifClient(api_base=base).suggest_batch("books", [record])
    for answer in in_batch, post(base, "books/suggest", data=form).json():
        assert pairs(answer["results"]) == model.predict_one(trained_on)


def test_negative_scores_are_cut_only_by_a_given_threshold(tmp_path):
    model = deepcopy(trained("AiTextML"))
    model.lv.vectors = -model.lv.vectors
    model.save(tmp_path / "paper.model")
    expected = model.predict_one(TEXT, topn=12)
    assert expected[-1][1] < 0
    with serving(tmp_path / "paper.model") as base:
        client = AnnifClient(api_base=base)
        assert pairs(client.suggest("paper", TEXT, limit=12)) == expected
        assert pairs(client.suggest("paper", TEXT, 12, 0.0)) == [x for x in expected if x[1] >= 0]


@pytest.mark.filterwarnings("ignore:Most words")
def test_a_text_may_come_unescaped(base, model):
    text = "R&D & " * 100 + "see a.org?x=1&y=2 for asthma & salt"
    results = post(base, "books/suggest", data=f"text={text}&limit=3&threshold=0").json()["results"]
    assert pairs(results) == model.predict_one(text, topn=3)


@pytest.mark.parametrize("offset", range(5))
def test_a_form_decodes_as_it_was_encoded(offset):
    text = "x" * (_forms._PIECE - offset) + "ж &a=b+%41\n"  # so that a piece ends inside an escape
    body = urlencode({"other": "a", "text": text, "unknown": "b", "limit": 3}).encode()
    assert _forms.decode_form(body + b"&") == {"text": text, "limit": "3"}


def test_half_a_surrogate_pair_spoils_no_batch(base, model):
    texts = ["asthma \ud83d", "salt \U0001f600 \udc00", "heart \\ud83d"]
    batch = {"documents": [{"text": x, "document_id": x} for x in texts]}
    found = post(base, "books/suggest-batch", json=batch).json()
    mended = ["asthma \ufffd", "salt \U0001f600 \ufffd", "heart \\ud83d"]
    assert [x["document_id"] for x in found] == mended
    assert [pairs(x["results"]) for x in found] == model.predict(mended)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("A quick brown fox jumped over the lazy dog.", "en"),
        ("Kirjasto on avoinna joka päivä, ja kirjoja voi lainata maksutta.", "fi"),
        ("Die Bibliothek ist jeden Tag geöffnet, und die Ausleihe kostet nichts.", None),
        ("", None),
    ],
)
def test_it_detects_the_language(base, text, language):
    results = AnnifClient(api_base=base).detect_language(text, ["fi", "sv", "en"])["results"]
    assert results[0]["language"] == language
    assert {x["language"] for x in results} == {"fi", "sv", "en", None}
    assert sum(x["score"] for x in results) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("languages", [[], ["en", "xx"], [""]])
def test_it_refuses_languages_that_it_does_not_know(base, languages):
    question = {"text": "a", "languages": languages}
    assert requests.post(f"{base}detect-language", json=question, timeout=60).status_code == 400


@pytest.mark.parametrize("path", ["/", "/health", "/v1/projects/books"])
def test_head_is_get_without_the_body(base, path):
    with requests.Session() as session:
        head, get = (session.request(x, urljoin(base, path), timeout=60) for x in ("HEAD", "GET"))
    assert (head.status_code, head.content) == (200, b"")
    assert int(head.headers["content-length"]) == len(get.content)


def test_clients_at_once_get_their_own_answers(base, model):
    client = AnnifClient(api_base=base)
    asked = [(x.full_text, 2 + n % 3) for n, x in enumerate(TEST)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda one: pairs(client.suggest("books", *one)), asked))
    assert found == [model.predict_one(text, topn=topn) for text, topn in asked]


@pytest.mark.parametrize("language", ["sv", "swedish"])
def test_a_language_changes_only_the_names(base, model, language):
    results = post(base, "books/suggest", data={"text": TEXT, "language": language}).json()[
        "results"
    ]
    assert pairs(results) == model.predict_one(TEXT)
    assert all(x["label"].endswith("på svenska") for x in results)


def test_explain_health_and_the_specification(base, model):
    form = {"text": "bad asthma", "uri": "D2", "language": "sv"}
    found = post(base, "books/explain", data=form).json()
    assert found["score"] == model.explain("bad asthma", "D2").score
    assert found["matches"] == [{"phrase": "asthma", "start": 4, "end": 10}]
    assert found["paths"][0][-1] == found["label"] == "Asthma på svenska"
    assert model.explain("bad asthma", "D2").neighbors and found["neighbors"] == []
    health = requests.get(f"{base}health", timeout=60).json()
    assert (health["status"], health["projects"]["books"]["documents"]) == ("ok", 200)
    specification = requests.get(f"{base}openapi.json", timeout=60)
    assert "/v1/projects/{project_id}/learn" in specification.json()["paths"]
    assert "$defs" not in specification.text


JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("route", "request_", "status", "detail"),
    [
        ("books/suggest", {"data": {"limit": 3}}, 400, "text"),
        ("books/suggest", {"data": {"text": "a", "limit": -1}}, 400, "limit"),
        ("books/suggest", {"data": {"text": "a", "threshold": "nan"}}, 400, "threshold"),
        ("books/suggest", {"data": {"text": "a", "language": "fi"}}, 400, "en, sv"),
        ("books/suggest", {"data": "text=a&" * 200}, 400, "100 fields"),
        ("books/suggest", {"data": {"text": "a", "threshold": 30}}, 400, "between 0 and 1"),
        ("books/suggest", {"json": {"text": "a"}}, 415, "urlencoded"),
        ("books/suggest", {"data": {"text": "a" * 300_000}}, 413, "300,000 bytes"),
        ("books/suggest", {"data": iter([b"a" * 100_000] * 4)}, 413, "300,000 bytes"),
        ("books/suggest-batch", {"json": {"documents": [{"text": "a"}] * 33}}, 400, "32"),
        ("books/suggest-batch", {"json": {"documents": [{"text": 5}]}}, 400, "documents.0.text"),
        ("books/suggest-batch", {"data": "[" * 100_000, "headers": JSON}, 400, "JSON"),
        ("books/suggest-batch", {"data": b"\xff{", "headers": JSON}, 400, "JSON"),
        ("books/suggest-batch?limit=x", {"json": {"documents": []}}, 400, "limit"),
        ("books/explain", {"data": {"text": "a", "uri": "D99"}}, 400, "D99"),
        ("paper/explain", {"data": {"text": "a", "uri": "D2"}}, 400, "Only a Tagger"),
        ("books/learn", {"json": [], "auth": ("", "")}, 403, "no token"),
        ("books/nothing", {}, 404, "Not Found"),
        ("books", {}, 405, "Not Allowed"),
    ],
)
def test_a_bad_request_gets_a_problem(base, route, request_, status, detail):
    reply = post(base, route, **request_)
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert reply.headers["content-type"] == "application/problem+json"
    assert detail in reply.json()["detail"]


def test_a_large_request_is_refused_before_it_is_sent(base):
    connection = http.client.HTTPConnection(urlsplit(base).netloc, timeout=60)
    connection.request(
        "POST", "/v1/projects/books/suggest", headers={"Content-Length": "999999999"}
    )
    assert connection.getresponse().status == 413
    connection.close()


awkward = st.text(st.characters() | st.sampled_from("\0\ud800 %&=asthma"), max_size=12)
values = st.none() | st.floats() | st.integers() | awkward


@pytest.mark.slow
@given(
    form=st.dictionaries(
        st.sampled_from(["uri", "limit", "threshold", "language"]), values, max_size=2
    ),
    text=awkward,
    document=st.dictionaries(
        st.sampled_from(["text", "document_id", "metadata"]), values, max_size=2
    ),
)
def test_no_request_is_a_server_error(base, form, text, document):
    form = {key: str(x).encode(errors="surrogatepass") for key, x in {"text": text, **form}.items()}
    batch = json.dumps({"documents": [{"text": text, **document}]})
    assert post(base, "books/suggest", data=form).status_code in (200, 400)
    assert post(base, "books/explain", data={"uri": "D2", **form}).status_code in (200, 400)
    assert post(base, "books/suggest-batch", data=batch, headers=JSON).status_code in (200, 400)


@pytest.mark.slow
def test_a_long_run_of_combining_marks_is_answered(model, tmp_path):
    text = "asthma a" + "\u0301\u0316" * 100_000
    model.save(tmp_path / "books.model")
    with serving(tmp_path / "books.model") as base:
        results = post(base, "books/suggest", data={"text": text}).json()["results"]
        assert pairs(results) == model.predict_one(text)
        assert post(base, "books/explain", data={"text": text, "uri": "D2"}).json()["matches"]
        assert post(base, "books/explain", data={"text": "a", "uri": text}).status_code == 400


def test_only_the_token_shows_what_points_to_a_training_document(tmp_path):
    path, bearer = tmp_path / "books.model", {"Authorization": f"Bearer {TOKEN}"}
    case = Document("patient Zwolinska has a pacemaker", ["D5"], id="case-17")
    build("Tagger", [*samples.documents(40), case]).save(path)

    def explained(headers, text=case.text):
        return post(base, "books/explain", data={"text": text, "uri": "D5"}, headers=headers).text

    with serving(path, token=TOKEN) as base:
        assert all(x in explained(bearer) for x in ("case-17", "zwolinska"))
        for headers in {}, {"Authorization": "Bearer no"}:
            shown = explained(headers) + explained(headers, "ZWOLINSKAS")
            assert [x for x in ("case-17", "doc0", "zwolinska") if x in shown] == []
            assert "pacemaker" in shown
        assert main(["forget", str(path), "case-17"]) == 0
        assert not any(x in explained(bearer) for x in ("case-17", "zwolinska"))


def test_the_service_follows_its_file(model, tmp_path):
    path, corrected = tmp_path / "books.model", deepcopy(model)
    corrected.train([Document(TEXT, ["D0"])])
    model.save(path)
    with serving(path, token=TOKEN) as base:
        client = AnnifClient(api_base=base)
        corrected.save(path)
        assert pairs(client.suggest("books", TEXT)) == corrected.predict_one(TEXT)
        path.write_bytes(b"half a copy")
        assert pairs(client.suggest("books", TEXT)) == corrected.predict_one(TEXT)
        for route, body in (
            ("explain", {"data": {"text": "a", "uri": "D2"}}),
            (
                "learn",
                {"json": [lesson(TEXT, "T3")]},
            ),
        ):
            assert post(base, f"books/{route}", auth=("", TOKEN), **body).status_code == 503
        model.save(path)
        assert pairs(client.suggest("books", TEXT)) == model.predict_one(TEXT)


def lesson(text, *ids):
    return {"text": text, "subjects": [{"uri": id, "label": "ignored"} for id in ids]}


@pytest.mark.slow
def test_what_learn_acknowledged_survives_a_kill(model, tmp_path):
    path = tmp_path / "books.model"
    model.save(path)
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    with serving_by_command(path, "--token-file", tmp_path / "token") as (base, process):
        reader = AnnifClient(api_base=base)
        teacher = AnnifClient(api_base=base.replace("://", f"://anyone:{TOKEN}@"))
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        before = path.read_bytes()
        for refused, status in [
            ({"json": [lesson(TEXT, "T3")]}, 403),
            ({"json": [lesson(TEXT, "T3")], "auth": ("", "wrong")}, 403),
            ({"json": [], "headers": {"Authorization": "Basic é!"}}, 403),
            ({"json": [lesson(TEXT, "T3", "D99")], "headers": bearer}, 400),
            ({"json": [lesson(TEXT, "T3"), lesson("", "T3")], "headers": bearer}, 400),
            ({"json": [{"text": TEXT}], "headers": bearer}, 400),
            ({"json": [lesson("a", "T3")] * 1001, "headers": bearer}, 400),
            ({"json": [], "headers": bearer}, 204),
        ]:
            assert post(base, "books/learn", **refused).status_code == status
        assert path.read_bytes() == before
        asked = {"text": TEXT, "uri": TEST[0].labels[0]}
        named = [id for id, _ in model.explain(TEXT, asked["uri"]).neighbors]
        for headers, ids in ({}, []), ({"Authorization": "Bearer no"}, []), (bearer, named):
            found = post(base, "books/explain", data=asked, headers=headers).json()
            assert [neighbor["id"] for neighbor in found["neighbors"]] == ids
        assert pairs(reader.suggest("books", TEXT)) == model.predict_one(TEXT)

        # Someone teaches the file while it is being served.
        other = Tagger.load(path)
        other.train([replace(TEST[1], labels=["D7"])])
        other.save(path)
        lessons = [[lesson(TEXT, "D0")], [lesson(TEST[2].full_text)]]
        with ThreadPoolExecutor(2) as pool:
            learning = [pool.submit(teacher.learn, "books", one) for one in lessons]
            assert all(reader.suggest("books", TEXT) for _ in range(10))
            assert [one.result().status_code for one in learning] == [204, 204]
        served = pairs(reader.suggest("books", TEXT))
        process.kill()
    saved = Tagger.load(path)
    assert saved.predict_one(TEXT) == served
    found = saved.predict([TEXT, TEST[1], TEST[2].full_text], threshold=0.5)
    assert [[id for id, _ in ranking] for ranking in found] == [["D0"], ["D7"], []]
