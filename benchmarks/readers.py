"""Time read_corpus against pubmed-parser, and show that its memory stays flat.

    pip install pubmed-parser
    python benchmarks/readers.py speed
    python benchmarks/readers.py memory

The input is the baseline file of 30,000 citations that pubmed-parser ships, unless --file names
another. Each measurement has a process of its own. Peak memory needs Linux or macOS.
"""

import argparse
import csv
import gzip
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

TIMES = 10


def ours() -> Callable[[str], Iterable]:
    from gensim_labels import read_corpus

    return read_corpus


def peer() -> Callable[[str], Iterable]:
    from pubmed_parser import parse_medline_xml

    return parse_medline_xml


def _measure(reader: Callable, path: str) -> tuple[int, float, float]:
    read = reader()
    start = time.perf_counter()
    count = sum(1 for _ in read(path))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return count, seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def apart(function: Callable, *args: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def speed(path: Path, repeats: int) -> None:
    best = {}
    for _ in range(repeats):
        for name, reader in (("read_corpus", ours), ("pubmed-parser", peer)):
            count, seconds, peak = apart(_measure, reader, str(path))
            best[name] = min(best.get(name, seconds), seconds)
            print(f"{name:14} {count:7,} records {seconds:6.1f} s {peak:5.0f} MB")
    print(f"read_corpus is {best['pubmed-parser'] / best['read_corpus']:.1f} times as fast")


def write_xml(source: Path, target: Path, copies: int) -> None:
    """Repeat the citations under new PMIDs, so that none revises another."""
    text = gzip.decompress(source.read_bytes())
    start, end = text.index(b"<PubmedArticle>"), text.rindex(b"</PubmedArticleSet>")
    with gzip.open(target, "wb", 1) as file:
        file.write(text[:start])
        for copy in range(1, copies + 1):
            file.write(re.sub(rb"<PMID[^>]*>", b"<PMID>%d0" % copy, text[start:end]))
        file.write(text[end:])


def write_lines(source: Path, target: Path, copies: int, *, table: bool) -> None:
    documents = list(ours()(source))
    with gzip.open(target, "wt", 1, encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerows([["id", "text", "labels"]] * table)
        for id, x in enumerate(documents * copies):
            if table:
                rows.writerow([id, x.full_text, ";".join(x.labels)])
            else:
                file.write(json.dumps({"id": id, "text": x.full_text, "labels": x.labels}) + "\n")


def memory(path: Path) -> None:
    writers = {
        "PubMed XML": write_xml,
        "JSON Lines": partial(write_lines, table=False),
        "CSV": partial(write_lines, table=True),
    }
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "corpus.gz")
        for name, write in writers.items():
            for copies in (1, TIMES):
                apart(write, path, target, copies)
                count, _, peak = apart(_measure, ours, str(target))
                print(f"{name:11} {count:8,} documents {peak:5.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("--file", type=Path, help="a gzipped PubMed file")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    if (package := find_spec("pubmed_parser")) is None and (args.what == "speed" or not args.file):
        parser.error("this needs the pubmed-parser package")
    path = args.file or Path(package.origin).parents[1] / "data" / "pubmed20n0014.xml.gz"
    if args.what == "speed":
        speed(path, args.repeats)
    else:
        memory(path)


if __name__ == "__main__":
    main()
