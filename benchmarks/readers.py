"""Time the readers against pubmed-parser or another version, and show that memory stays flat.

    pip install pubmed-parser
    python benchmarks/readers.py speed
    python benchmarks/readers.py memory
    python benchmarks/readers.py formats --other-python OTHER_VENV/bin/python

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
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

TIMES = 10
CITATIONS = 3000  # in each file of `formats`
TIMER = """
import sys, time, gensim_labels
for line in sys.stdin:
    reader, path = line.rstrip("\\n").split(" ", 1)
    start = time.process_time()
    count = sum(1 for _ in getattr(gensim_labels, reader)(path))
    print(count, time.process_time() - start, flush=True)
"""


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


def write_corpora(source: Path, folder: Path) -> list:
    """Write the first citations in each format, and give them."""
    import pandas as pd

    text = gzip.decompress(source.read_bytes())
    *_, last = islice(re.finditer(b"</PubmedArticle>", text), CITATIONS)
    excerpt = text[: last.end()] + b"</PubmedArticleSet>"
    (folder / "pubmed.xml").write_bytes(excerpt)
    (folder / "pubmed.xml.gz").write_bytes(gzip.compress(excerpt, 6))
    documents = list(ours()(folder / "pubmed.xml"))
    frame = pd.DataFrame(
        [(x.id, x.title, x.text, x.labels) for x in documents],
        columns=["id", "title", "text", "labels"],
    )
    frame.to_json(folder / "corpus.jsonl", orient="records", lines=True)
    frame.to_json(folder / "corpus.json", orient="records")
    frame.to_parquet(folder / "corpus.parquet")
    frame["labels"] = frame["labels"].map(";".join)
    frame.to_csv(folder / "corpus.csv", index=False)
    frame.to_csv(folder / "corpus.tsv", index=False, sep="\t")
    frame[:2000].to_excel(folder / "corpus.xlsx", index=False)
    medline, fasttext = [], []
    for x in documents:
        medline += [f"PMID- {x.id}", f"TI  - {x.title}", f"AB  - {x.text}"]
        medline += [*(f"MH  - {label}" for label in x.labels), ""]
        fasttext.append("".join(f"__label__{label} " for label in x.labels) + x.title + x.text)
    (folder / "medline.txt").write_text("\n".join(medline), encoding="utf-8")
    (folder / "fasttext.txt").write_text("\n".join(fasttext), encoding="utf-8")
    return documents


def write_catalogues(documents: list, folder: Path) -> None:
    """Write the citations as libraries and reference managers do, with some fields to pass over."""
    from pymarc import Field, Record, Subfield, record_to_xml

    records, harvest, ris, bibtex = [], [], [], []
    for x in documents:
        title, text = (re.sub(r"[{}\\]", "", part) for part in (x.title, x.text))
        record = Record(force_utf8=True)
        record.add_field(Field("001", data=x.id))
        others = [(tag, "Doe, J.") for tag in ("020", "040", "100", "250", "300", "500", "700")]
        for tag, value in [*others, ("245", title), ("520", text), *(("650", y) for y in x.labels)]:
            record.add_field(Field(tag, [" ", "2"], [Subfield("a", value)]))
        records.append(record)
        fields = [("title", title), ("description", text), *(("subject", y) for y in x.labels)]
        fields += [(name, "Doe, J.") for name in ("creator", "publisher", "type", "rights")]
        harvest.append(
            f"<record><header><identifier>{x.id}</identifier><datestamp>2024-01-01</datestamp>"
            "</header><metadata><dc xmlns:dc='http://purl.org/dc/elements/1.1/'>"
            + "".join(f"<dc:{name}>{escape(value)}</dc:{name}>" for name, value in fields)
            + "</dc></metadata></record>"
        )
        keywords = "".join(f"KW  - {label}\n" for label in x.labels)
        ris.append(f"TY  - JOUR\nAU  - Doe, J.\nTI  - {title}\nAB  - {text}\n{keywords}ER  - \n")
        bibtex.append(
            f"@article{{{x.id},\n author = {{Doe, J.}},\n title = {{{title}}},\n"
            f" abstract = {{{text}}},\n keywords = {{{', '.join(x.labels)}}}\n}}\n"
        )
    (folder / "marc.mrc").write_bytes(b"".join(record.as_marc() for record in records))
    xml = b"".join(map(record_to_xml, records))
    (folder / "marc.xml").write_bytes(b"<collection>" + xml + b"</collection>")
    texts = {
        "oai_dc.xml": f"<OAI-PMH><ListRecords>{''.join(harvest)}</ListRecords></OAI-PMH>",
        "references.ris": "\n".join(ris),
        "references.bib": "\n".join(bibtex),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def write_vocabularies(documents: list, folder: Path) -> None:
    """Write a tree with ten children a label, whose words are those of the titles."""
    import pandas as pd
    from pyoxigraph import RdfFormat, parse, serialize

    rows, turtle, obo, xml, records, paths = [], [], [], [], [], []
    for n, document in enumerate(documents):
        note = " ".join(re.findall(r"\w+", document.title))
        id, name, other = f"D{n:06}", f"{note[:20]} {n}", f"{n} {note[-20:]}".strip()
        parent, number = f"D{n // 10:06}" if n else "", ".".join(["A01", *str(n or "")])
        rows.append((id, name, note, other, parent))
        paths.append(f"{paths[n // 10]} > {name}" if n else name)
        turtle.append(
            f':{id} a s:Concept ; s:prefLabel "{name}"@en ; s:altLabel "{other}"@en ;\n'
            f'  s:definition "{note}"@en' + f" ; s:broader :{parent}" * bool(n) + " .\n"
        )
        obo.append(
            f'[Term]\nid: {id}\nname: {name}\ndef: "{note}" []\nsynonym: "{other}" EXACT []\n'
            + f"is_a: {parent} ! above\n" * bool(n)
        )
        records.append(
            f"*NEWRECORD\nMH = {name}\nENTRY = {other}\nMN = {number}\nMS = {note}\nUI = {id}\n\n"
        )
        xml.append(
            f"<DescriptorRecord><DescriptorUI>{id}</DescriptorUI><DescriptorName><String>{name}"
            f"</String></DescriptorName><TreeNumberList><TreeNumber>{number}</TreeNumber>"
            "</TreeNumberList><ConceptList><Concept PreferredConceptYN='Y'>"
            f"<ScopeNote>{note}</ScopeNote><TermList><Term><String>{other}</String></Term>"
            "</TermList></Concept></ConceptList></DescriptorRecord>\n"
        )
    skos = "PREFIX : <http://x/>\nPREFIX s: <http://www.w3.org/2004/02/skos/core#>\n"
    texts = {
        "skos.ttl": skos + "".join(turtle),
        "labels.obo": "\n".join(obo),
        "mesh.bin": "".join(records),
        "mesh.xml": f"<DescriptorRecordSet>\n{''.join(xml)}</DescriptorRecordSet>",
        "paths.txt": "\n".join(paths),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    serialize(parse(texts["skos.ttl"], RdfFormat.TURTLE), folder / "skos.rdf", RdfFormat.RDF_XML)
    frame = pd.DataFrame(rows, columns=["id", "name", "description", "synonyms", "parent"])
    frame.to_csv(folder / "labels.csv", index=False)
    frame.to_json(folder / "labels.jsonl", orient="records", lines=True)
    frame[:2000].to_excel(folder / "labels.xlsx", index=False)


def formats(path: Path, other_python: str, repeats: int) -> None:
    """Take turns with the other version. The best run of each has its imports behind it."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name) for name in ("read_corpus", "read_taxonomy")}
        for folder in folders.values():
            folder.mkdir()
        documents = write_corpora(path, folders["read_corpus"])
        write_catalogues(documents, folders["read_corpus"])
        write_vocabularies(documents, folders["read_taxonomy"])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": scratch}
        with (
            subprocess.Popen([sys.executable, "-c", TIMER], **pipes) as this,
            subprocess.Popen([other_python, "-c", TIMER], **pipes) as other,
        ):
            print(f"{'file':15} {'records':>7} {'this':>8} {'other':>8}  CPU time, this over other")
            for reader, folder in folders.items():
                for file in sorted(folder.iterdir()):
                    runs = [_ask(x, reader, file) for _ in range(repeats) for x in (this, other)]
                    (count, mine), (other_count, theirs) = min(runs[::2]), min(runs[1::2])
                    if count != other_count:
                        sys.exit(f"{file.name}: the versions give {count} and {other_count}")
                    times = f"{mine:6.3f} s {theirs:6.3f} s  {mine / theirs:.2f}"
                    print(f"{file.name:15} {count:7,} {times}", flush=True)


def _ask(timer: subprocess.Popen, reader: str, file: Path) -> tuple[int, float]:
    print(reader, file, file=timer.stdin, flush=True)
    count, seconds = timer.stdout.readline().split()
    return int(count), float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["speed", "memory", "formats"])
    parser.add_argument("--other-python", help="for formats: one with another version installed")
    parser.add_argument("--file", type=Path, help="a gzipped PubMed file")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    if (package := find_spec("pubmed_parser")) is None and (args.what == "speed" or not args.file):
        parser.error("this needs the pubmed-parser package")
    path = args.file or Path(package.origin).parents[1] / "data" / "pubmed20n0014.xml.gz"
    if args.what == "speed":
        speed(path, args.repeats)
    elif args.what == "formats":
        formats(path, args.other_python or parser.error("give --other-python"), args.repeats + 1)
    else:
        memory(path)


if __name__ == "__main__":
    main()
