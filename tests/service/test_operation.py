"""The service in production: other sites, slow clients, signals, logs and a proxy."""

import logging
import re
import select
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from copy import deepcopy
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
import requests
from contract import TEST
from prometheus_client.parser import text_string_to_metric_families
from serving import BEARER, TOKEN, bilingual_tagger, serving, serving_by_command

from gensim_labels import Document
from gensim_labels.service import _server

TEXT = TEST[0].full_text
FRIEND = "https://catalogue.example"
HALF_A_HEADER = b"GET /health HTTP/1.1\r\nHo"
HALF_A_BODY = b"POST /v1/projects/books/suggest HTTP/1.1\r\nContent-Length: 299000\r\n\r\ntext=a"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "books.model"
    bilingual_tagger().save(path)
    options = {"allow_origins": [FRIEND], "allow_hosts": ["subjects.example"], "max_bytes": 300_000}
    with serving(path, token=TOKEN, **options) as address:
        yield address


def suggest(base, text=TEXT, **options):
    return requests.post(f"{base}projects/books/suggest", {"text": text}, timeout=60, **options)


def connected(base, sent=b""):
    connection = socket.create_connection(("127.0.0.1", urlsplit(base).port), timeout=60)
    connection.sendall(sent)
    return connection


def was_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def metric(base, name, **labels):
    families = text_string_to_metric_families(requests.get(urljoin(base, "/metrics")).text)
    samples = [
        x for family in families for x in family.samples if x.name == f"gensim_labels_{name}"
    ]
    return sum(x.value for x in samples if labels.items() <= x.labels.items())


def eventually(condition):
    for _ in range(1200):
        with suppress(requests.ConnectionError):
            if condition():
                return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": FRIEND, "Sec-Fetch-Site": "cross-site"}, 200),
        ({"Origin": "https://behind.a.proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "subjects.example", "Origin": "http://subjects.example"}, 200),
        ({"Host": "localhost:5000"}, 200),
        ({"Host": "[::1]:5000"}, 200),
    ],
)
def test_only_allowed_sites_get_through(base, headers, status):
    assert suggest(base, headers=headers).status_code == status


def test_a_password_that_a_browser_adds_for_another_site_is_no_token(base):
    def learn(**options):
        return requests.post(f"{base}projects/books/learn", json=[], timeout=60, **options)

    assert learn(auth=("", TOKEN)).status_code == 204
    assert learn(auth=("", TOKEN), headers={"Origin": FRIEND}).status_code == 403
    assert learn(headers=BEARER | {"Origin": FRIEND}).status_code == 204


@pytest.mark.parametrize("sent", [b"", HALF_A_HEADER, HALF_A_BODY])
def test_silent_connections_keep_nobody_out(base, sent, monkeypatch):
    monkeypatch.setattr(_server, "MAX_CONNECTIONS", 8)
    monkeypatch.setattr(_server, "HEADER_SECONDS", 600)
    with ExitStack() as stack:
        silent = [stack.enter_context(connected(base, sent)) for _ in range(20)]
        assert suggest(base).status_code == 200
        assert was_closed(silent[0])


def test_a_header_has_limits_of_time_and_size(base, monkeypatch):
    monkeypatch.setattr(_server, "HEADER_SECONDS", 0.05)
    with connected(base, HALF_A_HEADER) as connection:
        assert was_closed(connection)
    monkeypatch.setattr(_server, "HEADER_SECONDS", 600)
    monkeypatch.setattr(_server, "MAX_HEADER_BYTES", 1000)
    with connected(base, HALF_A_HEADER + b"o" * 2000) as connection:
        assert was_closed(connection)


def test_large_requests_share_a_budget_of_memory_that_small_ones_do_not_need(base):
    large = " " * 290_000
    with ExitStack() as stack:
        sent = HALF_A_BODY + large.encode()
        uploads = [stack.enter_context(connected(base, sent)) for _ in range(11)]
        [refused, *_], _, _ = select.select(uploads, [], [], 60)
        assert refused.recv(12) == b"HTTP/1.1 503"
        assert suggest(base).status_code == 200
    assert eventually(lambda: suggest(base, large).status_code == 200)


def test_the_log_and_the_metrics_have_no_text_of_a_caller(base, caplog):
    asked = {"route": "/v1/projects/{project_id}/suggest", "project": "books", "status": "200"}
    before = metric(base, "request_duration_seconds_count", **asked)
    with caplog.at_level(logging.INFO, "gensim_labels"):
        suggest(base, "Zwolinska")
        for path in "/page/projects/books/search?typed=Zwolinska", "/v1/projects/Zwolinska":
            requests.get(urljoin(base, path), timeout=60)
        requests.get(urljoin(base, "/Zwolinska"), timeout=60)
        metrics = requests.get(urljoin(base, "/metrics"), timeout=60).text
    assert re.search(r"127.0.0.1 POST /v1/projects/books/suggest 200 [\d.]+ ms", caplog.text)
    assert "GET /v1/projects/- 404" in caplog.text
    assert "zwolinska" not in (caplog.text + metrics).lower()
    assert metric(base, "request_duration_seconds_count", **asked) == before + 1


def test_the_metrics_tell_when_a_file_is_bad(model, model_path):
    with serving(model_path) as base:
        model_path.write_bytes(b"half a copy")
        assert suggest(base).status_code == 200
        assert metric(base, "model_stale", project="books") == 1
        model.save(model_path)
        assert suggest(base).status_code == 200
        assert (metric(base, "model_stale"), metric(base, "model_loads_total")) == (0, 2)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX signals")
def test_signals_the_fresh_token_and_the_log_file(model_path):
    log = model_path.with_name("access.log")
    with serving_by_command(model_path, "--new-token", "--access-log", log) as (base, process):
        token = process.stderr.readline().strip().partition("/#token=")[2]
        assert requests.post(f"{base}projects/books/learn", json=[], auth=("", token)).ok
        process.send_signal(signal.SIGHUP)
        assert eventually(lambda: metric(base, "model_loads_total") == 2)
        with connected(base, HALF_A_BODY):
            assert eventually(lambda: metric(base, "requests_under_way") == 2)
            process.terminate()
            process.wait(timeout=30)  # the upload may take 60 seconds
    assert re.match(r"\d{4}-\d\d-\d\dT\S+ 127.0.0.1 POST \S+/learn 204 ", log.read_text())
    assert token not in log.read_text()


def documented_proxy(folder, backends):
    """Return nginx's settings with the manual's recipe, and the port on which it will listen."""
    manual = (Path(__file__).parents[2] / "docs" / "service.md").read_text(encoding="utf-8")
    recipe = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ports = {"5001": urlsplit(backends[0]).port, "5002": urlsplit(backends[1]).port}
    recipe = re.sub(r"(?<=:)500[12]\b", lambda found: str(ports[found[0]]), recipe)
    recipe = recipe.replace("listen 8080", f"listen 127.0.0.1:{port}")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder / 'pid'}; events {{}}"
    return f"{main} http {{ access_log off; {scratch} {recipe} }}", port


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_two_processes_behind_the_documented_proxy(model, model_path, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    arguments = model_path, "--token-file", tmp_path / "token", "--allow-host", "subjects.example"
    with ExitStack() as stack:
        servers = [stack.enter_context(serving_by_command(*arguments)) for _ in range(2)]
        settings, port = documented_proxy(tmp_path, [base for base, _ in servers])
        (tmp_path / "nginx.conf").write_text(settings)
        command = ["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        base, name = f"http://127.0.0.1:{port}/v1/", {"Host": "subjects.example"}
        assert eventually(lambda: suggest(base, headers=name).ok)

        # What one process learns, both answer.
        lesson = [{"text": TEXT, "subjects": [{"uri": "D0"}]}]
        assert requests.post(f"{base}projects/books/learn", json=lesson, headers=BEARER).ok
        corrected = deepcopy(model)
        corrected.train([Document(TEXT, ["D0"])])
        expected = [id for id, _ in corrected.predict_one(TEXT, threshold=0.5)]

        def likely(address):
            return [x["uri"] for x in suggest(address).json()["results"] if x["score"] >= 0.5]

        assert [likely(address) for address, _ in servers] == [expected, expected]

        # They share the batches, and one may stop.
        batches = urljoin(base, "/page/projects/books/batches")
        upload = {"file": ("new.csv", "id,text\n1,asthma\n")}
        batch = requests.post(batches, files=upload, headers=BEARER).json()
        assert all(requests.get(f"{batches}/{batch['id']}", headers=BEARER).ok for _ in range(4))
        servers[0][1].terminate()
        servers[0][1].wait()
        assert [likely(base) for _ in range(4)] == [expected] * 4
        assert requests.get(urljoin(base, "/metrics")).status_code == 404
