"""Every download here is from a server on the loopback address that the test starts."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

MESH = (
    b"<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName>"
    b"<String>Eye</String></DescriptorName></DescriptorRecord></DescriptorRecordSet>"
)
FIRST = "/baseline/pubmed26n0001.xml.gz"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.log.append((self.path, wanted))
        fault = server.faults[self.path].pop(0) if server.faults.get(self.path) else None
        body = server.files.get(self.path)
        start = int(wanted[6:-1]) if wanted and server.resumes else 0
        if body is None or isinstance(fault, int) or start >= len(body):
            self.send_error(fault or (404 if body is None else 416))
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write({"drop": body[:100], "garble": body[::-1]}.get(fault, body)[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.log, server.resumes = {}, {}, [], True
        for place, numbers in (("baseline", (1, 2)), ("updatefiles", (3,))):
            names = [f"pubmed26n{number:04}.xml.gz" for number in numbers]
            links = "".join(f'<a href="{name}">{name}</a> <a href="{name}.md5">' for name in names)
            server.files[f"/{place}/"] = links.encode()
            for name in names:
                body = server.files[f"/{place}/{name}"] = name.encode() * 20
                checksum = f"MD5({name})= {hashlib.md5(body).hexdigest()}\n"
                server.files[f"/{place}/{name}.md5"] = checksum.encode()
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def download(script, server, tmp_path, monkeypatch):
    module = script("download")
    monkeypatch.setattr(module, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "*")
    url = f"http://127.0.0.1:{server.server_port}"
    return lambda *args: module.main([*args, str(tmp_path), "--base-url", url])


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix not in (".md5", ".sha256"))


@pytest.mark.parametrize(
    ("options", "numbers"), [([], [1, 2]), (["--updates"], [1, 2, 3]), (["--files", "2"], [2])]
)
def test_downloads_the_listed_files(download, tmp_path, options, numbers):
    download("pubmed", *options)
    assert names(tmp_path) == [f"pubmed26n000{number}.xml.gz" for number in numbers]


def test_second_run_fetches_only_what_is_damaged(download, server, tmp_path):
    download("pubmed")
    (tmp_path / "pubmed26n0001.xml.gz").write_bytes(b"damaged")
    server.log.clear()
    download("pubmed")
    assert [path for path, _ in server.log] == ["/baseline/", f"{FIRST}.md5", FIRST]
    assert (tmp_path / "pubmed26n0001.xml.gz").read_bytes() == server.files[FIRST]


@pytest.mark.parametrize("resumes", [True, False])
def test_dropped_connection_resumes(download, server, tmp_path, resumes):
    server.faults[FIRST], server.resumes = ["drop"], resumes
    download("pubmed", "--files", "1")
    assert [wanted for path, wanted in server.log if path == FIRST] == [None, "bytes=100-"]
    assert (tmp_path / "pubmed26n0001.xml.gz").read_bytes() == server.files[FIRST]


def test_whole_part_from_an_earlier_run_is_kept(download, server, tmp_path):
    (tmp_path / "pubmed26n0001.xml.gz.part").write_bytes(server.files[FIRST])
    download("pubmed", "--files", "1")
    assert names(tmp_path) == ["pubmed26n0001.xml.gz"]
    assert (FIRST, None) not in server.log


def test_passing_faults_are_retried(download, server, tmp_path):
    server.faults[FIRST] = [503, "garble"]
    download("pubmed", "--files", "1")
    assert (tmp_path / "pubmed26n0001.xml.gz").read_bytes() == server.files[FIRST]


@pytest.mark.parametrize(("faults", "cause"), [(["garble"] * 9, "checksum"), ([403], "403")])
def test_lasting_fault_leaves_no_file(download, server, tmp_path, faults, cause):
    server.faults[FIRST] = list(faults)
    with pytest.raises(SystemExit, match=cause):
        download("pubmed")
    assert names(tmp_path) == []


def test_baselines_of_two_years_are_not_mixed(download, tmp_path):
    (tmp_path / "pubmed25n0001.xml.gz").touch()
    with pytest.raises(SystemExit, match="another year"):
        download("pubmed")


@pytest.mark.parametrize(
    ("year", "place"),
    [
        ("2011", "2011/xmlmesh/desc2011.xml"),
        ("2026", "MESH_FILES/xmlmesh/desc2026.gz"),
        ("2010", "1999-2010/xmlmesh/desc2010.gz"),
    ],
)
def test_mesh_is_found_and_kept(download, server, tmp_path, year, place):
    server.files[f"/{place}"] = gzip.compress(MESH) if place.endswith("gz") else MESH
    download("mesh", year)
    server.log.clear()
    download("mesh", year)
    assert (names(tmp_path), server.log) == ([place.rpartition("/")[2]], [])


@pytest.mark.parametrize(
    ("body", "options", "cause"),
    [
        (MESH[:-9], [], "truncated"),
        (b"<html><body>Moved</body></html>", [], "DescriptorRecord"),
        (MESH, ["--sha256", "00"], "checksum"),
        (None, [], "No descriptors of 2026"),
    ],
)
def test_bad_mesh_is_refused(download, server, tmp_path, body, options, cause):
    server.files["/2026/xmlmesh/desc2026.xml"] = body
    with pytest.raises(SystemExit, match=cause):
        download("mesh", *options, "2026")
    assert names(tmp_path) == []
