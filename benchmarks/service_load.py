"""How the service answers short requests while other clients are slow or send much.

    python benchmarks/service_load.py

It trains a Tagger on 4,000 documents of `biotools`, and starts a fresh server on 127.0.0.1 for each
case. With --model it serves that file instead. Linux only.
"""

import argparse
import http.client
import os
import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import records
import yardstick
from service_speed import serving, text_of

from gensim_labels import Tagger

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
RUSSIAN = "Библиотека хранит книги и журналы по истории, химии и медицине. "
GIVE_UP_SECONDS = 90


def ask(port, path, body=None):
    """Return a request's status and milliseconds."""
    started = time.perf_counter()
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=GIVE_UP_SECONDS)
    connection.request("POST" if body else "GET", path, body, FORM)
    reply = connection.getresponse()
    reply.read()
    connection.close()
    return reply.status, 1000 * (time.perf_counter() - started)


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def half_sent(port, path):
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(f"POST {path} HTTP/1.1\r\nContent-Length: 100\r\n\r\ntext=a".encode())
    return connection


def beside(server, path, short, *, bodies=(), silent=0):
    """Send short texts for as long as the other requests take, and at least for a second."""
    port, pid = server
    with ExitStack() as stack, ThreadPoolExecutor(max(len(bodies), 1)) as pool:
        for _ in range(silent):
            stack.enter_context(half_sent(port, path))
        ask(port, "/health")  # so that the server has taken them all in
        others = [pool.submit(ask, port, path, body) for body in bodies]
        answers, end = [], time.perf_counter() + (0 if bodies else 1)
        while time.perf_counter() < end or not all(other.done() for other in others):
            answers.append(ask(port, path, short))
            time.sleep(0.02)
    waits = [wait for _, wait in answers]
    own = f"{max(other.result()[1] for other in others):,.0f}" if others else ""
    errors = sum(status != 200 for status, _ in answers + [other.result() for other in others])
    return (
        f"{median(waits):,.0f} | {max(waits):,.0f} | {errors} | {own} | {peak_megabytes(pid):,.0f}"
    )


def seconds_to_stop(server, path):
    port, pid = server
    with half_sent(port, path):
        ask(port, "/health")
        started = time.perf_counter()
        os.kill(pid, signal.SIGTERM)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        return time.perf_counter() - started


def measure(model, texts):
    path = f"/v1/projects/{model.stem}/suggest"
    short, long, russian = (
        urlencode({"text": text}).encode()
        for text in (texts[0], (" ".join(texts) * 20)[:2_000_000], RUSSIAN * 52_000)
    )
    cases = {
        "nothing": {},
        "600 half-sent requests": {"silent": 600},
        "four texts of 2 million characters": {"bodies": [long] * 4},
        f"a Russian form of {len(russian) / 1e6:.0f} MB": {"bodies": [russian]},
    }
    start = partial(serving, [sys.executable, "-m", "gensim_labels", "serve", "-q", model])
    print("| beside | median ms | longest ms | errors | ms for the others | peak MB |")
    print("|---|---|---|---|---|---|")
    for name, others in cases.items():
        with start() as server:
            print(f"| {name} | {beside(server, path, short, **others)} |", flush=True)
    with start() as server:
        print(f"\nSIGTERM took {seconds_to_stop(server, path):.1f} s beside a stalled upload.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", type=Path, help="a saved Tagger")
    args = parser.parse_args()
    task = yardstick.load("biotools")
    with TemporaryDirectory() as folder:
        model = args.model or Path(folder, "tagger.model")
        if not args.model:
            documents = records.documents(task.train[:4000])
            Tagger(documents, taxonomy=records.taxonomy(task.labels)).save(model)
        measure(model, [text_of(record) for record in task.test])


if __name__ == "__main__":
    main()
