"""What the scripts that convert a corpus share."""

import argparse
import gzip
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gensim_labels import Document, InputError, Taxonomy, read_corpus, read_taxonomy


def parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--taxonomy", nargs="+", required=True, metavar="FILE", help="or its parts")
    parser.add_argument("--corpus", nargs="+", required=True, metavar="FILE", help="or globs")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    for kind in ("taxonomy", "corpus"):
        help = f'further arguments of read_{kind}, such as \'{{"encoding": "cp1252"}}\''
        parser.add_argument(
            f"--{kind}-options", type=json.loads, default={}, metavar="JSON", help=help
        )
    return parser


def run(build: Callable[..., dict[str, Any]], args: argparse.Namespace) -> None:
    """Read the inputs, call `build(taxonomy, corpus, args)`, and print its counts."""
    try:
        taxonomy = read_taxonomy(args.taxonomy, **args.taxonomy_options)
        corpus = read_corpus(args.corpus, **args.corpus_options)
        args.out.mkdir(parents=True, exist_ok=True)
        counts = build(taxonomy, corpus, args)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    print(json.dumps(counts, indent=2))


def with_ids(
    corpus: Iterable[Document], taxonomy: Taxonomy, unknown: Counter[str]
) -> Iterator[Document]:
    """Give each document an id, and its labels as ids. Count the labels that have none."""
    find = cache(taxonomy.get)
    for position, document in enumerate(corpus):
        unknown.update(name for name in document.labels if find(name) is None)
        labels = [label.id for name in document.labels if (label := find(name))]
        yield replace(document, labels=labels, id=document.id or f"#{position}")


def document_record(document: Document) -> dict[str, Any]:
    text = document.text if isinstance(document.text, str) else " ".join(document.text)
    year = {} if document.year is None else {"year": document.year}
    return {
        "id": document.id,
        **year,
        "title": document.title,
        "text": text,
        "labels": document.labels,
    }


@contextmanager
def json_lines(path: Path) -> Iterator[Callable[[dict[str, Any]], object]]:
    """Yield a function that writes one record. The file appears only if the block succeeds."""
    scratch = path.with_name(f"{path.name}.part")
    try:
        with gzip.open(scratch, "wt", 4, encoding="utf-8", errors="backslashreplace") as file:
            yield lambda record: file.write(json.dumps(record, ensure_ascii=False) + "\n")
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
