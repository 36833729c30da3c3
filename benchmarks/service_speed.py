"""Our service beside Annif's own server, on the same documents, with 8 clients.

    python benchmarks/service_speed.py --annif PATH/TO/ANNIFS/VENV --cache FOLDER

Annif needs an environment of its own: pip install "annif[omikuji]". Its models are trained once,
and kept in the cache. Each server runs alone, as one process on 127.0.0.1. Linux only.
"""

import argparse
import http.client
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlencode

import records
import yardstick

from gensim_labels import Tagger

CLIENTS = 8
MOST_REQUESTS = 50_000  # of a client
START_SECONDS = 120
# Annif's fastest trained backend, and the ensemble that it needs for its best accuracy.
ANNIF_PROJECTS = {
    "parabel": "backend=omikuji",
    "mllm": "backend=mllm",
    "ensemble": "backend=ensemble\nsources=parabel,mllm",
}
MLLM_DOCUMENTS = 500


def text_of(record):
    return " ".join(f"{record['title']} {record['text']}".split())


def uri(id):
    return f"http://example.org/{id}"


def train_ours(task, folder):
    path = folder / "tagger.model"
    Tagger(records.documents(task.train), taxonomy=records.taxonomy(task.labels)).save(path)
    return path


def train_annif(task, folder, annif):
    """Give the environment in which Annif finds its projects."""
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"NLTK_DATA": str(folder / "nltk")}
    if (folder / "done").exists():
        return environment
    # An untrained sentence splitter, so that Annif does not try to download one.
    splitter = folder / "nltk/tokenizers/punkt_tab/english"
    splitter.mkdir(parents=True, exist_ok=True)
    for name in ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"):
        (splitter / name).touch()
    common = "language=en\nanalyzer=snowball(english)\nvocab=labels"
    projects = [f"[{id}]\nname={id}\n{common}\n{own}\n" for id, own in ANNIF_PROJECTS.items()]
    labels = [f"<{uri(x['id'])}>\t{x['name']}" for x in task.labels]
    rows = [f"{text_of(x)}\t{' '.join(f'<{uri(id)}>' for id in x['labels'])}" for x in task.train]
    files = {"projects.cfg": projects, "labels.tsv": labels, "all.tsv": rows}
    for name, lines in {**files, "few.tsv": rows[:MLLM_DOCUMENTS]}.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    for line in (
        "load-vocab labels labels.tsv -L en",
        "train parabel all.tsv",
        "train mllm few.tsv",
    ):
        command = [annif / "bin/annif", *line.split()]
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    (folder / "done").touch()
    return environment


@contextmanager
def serving(command, **options):
    """Start a server on a free port, and yield the port and the process's id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(port, process)
            yield port, process.pid
        finally:
            process.kill()


def wait_for(port, process):
    for _ in range(5 * START_SECONDS):
        if process.poll() is not None:
            break
        try:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=START_SECONDS)
            connection.request("GET", "/v1/")
            return connection.getresponse().read()
        except ConnectionError:
            time.sleep(0.2)
    raise SystemExit("The server did not start")


def load(port, project, bodies, seconds):
    """Give each request's text number, status, seconds and reply."""
    end = time.perf_counter() + seconds
    headers = {"Content-Type": "application/x-www-form-urlencoded"}

    def client(first):
        connection, done = http.client.HTTPConnection("127.0.0.1", port, timeout=60), []
        while (start := time.perf_counter()) < end and len(done) < MOST_REQUESTS:
            number = (first + CLIENTS * len(done)) % len(bodies)
            connection.request("POST", f"/v1/projects/{project}/suggest", bodies[number], headers)
            reply = connection.getresponse()
            content = reply.read()
            done.append((number, reply.status, time.perf_counter() - start, content))
        connection.close()
        return done

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [one for done in pool.map(client, range(CLIENTS)) for one in done]


def usage(pid):
    """Give a process's CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGESIZE") / 1e6


def measure(name, server, project, bodies, seconds):
    port, pid = server
    load(port, project, bodies, seconds / 4)  # to warm up
    (cpu, memory), start = usage(pid), time.perf_counter()
    done = load(port, project, bodies, seconds)
    rate, (cpu_after, memory_after) = len(done) / (time.perf_counter() - start), usage(pid)
    errors = sum(status != 200 for _, status, _, _ in done)
    waits = quantiles([1000 * x[2] for x in done], n=100)
    print(
        f"| {name} | {rate:,.0f} | {1000 * (cpu_after - cpu) / len(done):.2f} | {waits[49]:.0f} "
        f"| {waits[98]:.0f} | {errors} | {memory:.0f} → {memory_after:.0f} |",
        flush=True,
    )
    return rate, done


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--annif", type=Path, required=True, help="its virtual environment")
    parser.add_argument("--cache", type=Path, required=True, help="for the trained models")
    parser.add_argument("--corpus", default="biotools", help="an English one")
    parser.add_argument("--seconds", type=float, default=20, help="of load on each server")
    args = parser.parse_args()
    annif, folder = args.annif.absolute(), args.cache.absolute() / args.corpus
    folder.mkdir(parents=True, exist_ok=True)
    task = yardstick.load(args.corpus)
    model, environment = train_ours(task, folder), train_annif(task, folder / "annif", annif)
    texts = [text_of(record) for record in task.test]
    bodies = [urlencode({"text": text}).encode() for text in texts]

    print("| server | requests/s | CPU ms each | median ms | 99th percentile ms | errors | MB |")
    print("|---|---|---|---|---|---|---|")
    with serving([sys.executable, "-m", "gensim_labels", "serve", "-q", model]) as server:
        ours, done = measure("gensim-labels serve", server, "tagger", bodies, args.seconds)
    command = [annif / "bin/uvicorn", "--factory", "annif:create_app", "--log-level", "warning"]
    with serving(command, cwd=folder / "annif", env=environment) as server:
        peers = {
            project: measure(f"Annif, {project}", server, project, bodies, args.seconds)[0]
            for project in ("parabel", "ensemble")
        }
    expected = Tagger.load(model).predict(texts)
    different = sum(
        [(x["uri"], x["score"]) for x in json.loads(reply).get("results", ())] != expected[number]
        for number, _, _, reply in done
    )
    print(f"\n{different} of {len(done):,} answers differ from predict in Python.")
    for project, rate in peers.items():
        print(f"{ours / rate:.1f} times the requests a second of Annif's {project}.")


if __name__ == "__main__":
    main()
