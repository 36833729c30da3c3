"""Time counting and tagging on a local Dask cluster of one worker and of two.

    python benchmarks/distributed_speed.py [--data FOLDER] [--model FILE]

The documents of data/pubmed are written out as gzipped PubMed XML files, and repeated under new
PMIDs to fill them. Starting the workers is timed apart from the work.
"""

import argparse
import gzip
import os
import tempfile
import time
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

from dask.distributed import Client, LocalCluster

from gensim_labels import Tagger, read_corpus, read_taxonomy
from gensim_labels.distributed import count_labels, tag_files

TRAINING_DOCUMENTS = 5_000


def citation(pmid, document):
    headings = "".join(
        f'<MeshHeading><DescriptorName UI="{id}">{id}</DescriptorName></MeshHeading>'
        for id in document.labels
    )
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID><Article>'
        f"<ArticleTitle>{escape(document.title)}</ArticleTitle>"
        f"<Abstract><AbstractText>{escape(document.text)}</AbstractText></Abstract></Article>"
        f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
    )


def write_files(folder, documents, files, size):
    folder.mkdir()
    numbered = enumerate(cycle(documents), 1)
    paths = [folder / f"pubmed{n:04}.xml.gz" for n in range(files)]
    for path in paths:
        with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as file:
            file.write('<?xml version="1.0"?>\n<PubmedArticleSet>\n')
            file.writelines(citation(*item) for item in islice(numbered, size))
            file.write("</PubmedArticleSet>\n")
    return paths


def timed(function, *args, **options):
    started = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - started, result


def measure(workers, to_count, to_tag, model, output):
    started = time.perf_counter()
    addresses = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **addresses) as cluster,
        Client(cluster) as client,
    ):
        client.run(lambda: bool(import_module("gensim_labels.distributed")))
        seconds = {"start": time.perf_counter() - started}
        seconds["count"], counts = timed(count_labels, to_count, client=client, progress=False)
        seconds["tag"], parts = timed(
            tag_files, model, to_tag, output, client=client, progress=False
        )
    return seconds, (counts, [part.read_bytes() for part in parts])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=os.environ.get("GENSIM_LABELS_DATA"))
    parser.add_argument("--model", type=Path, help="a saved Tagger; by default one is trained")
    parser.add_argument("--files", type=int, default=8)
    parser.add_argument("--count-size", type=int, default=20_000, help="citations a file")
    parser.add_argument("--tag-size", type=int, default=3_000, help="citations a file")
    args = parser.parse_args()
    if args.data is None:
        parser.error("give --data, or set GENSIM_LABELS_DATA")
    pubmed = args.data / "data" / "pubmed"
    documents = list(read_corpus(pubmed / "docs.jsonl.gz"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = args.model or folder / "tagger"
        if not args.model:
            taxonomy = read_taxonomy(pubmed / "labels.jsonl.gz")
            Tagger(documents[:TRAINING_DOCUMENTS], taxonomy=taxonomy).save(model)
        to_count = write_files(folder / "count", documents, args.files, args.count_size)
        to_tag = write_files(folder / "tag", documents, args.files, args.tag_size)
        del documents
        (one, first), (two, second) = (
            measure(workers, to_count, to_tag, model, folder / f"tags{workers}")
            for workers in (1, 2)
        )
    if first != second:
        raise SystemExit("One worker and two gave different results")
    print(f"{'':6}{'citations':>10}{'1 worker':>10}{'2 workers':>11}{'ratio':>7}")
    for step, size in {"start": 0, "count": args.count_size, "tag": args.tag_size}.items():
        times = f"{one[step]:>9.1f}s{two[step]:>10.1f}s{one[step] / two[step]:>7.2f}"
        print(f"{step:6}{size * args.files:>10,}{times}")


if __name__ == "__main__":
    main()
