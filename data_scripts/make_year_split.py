"""Build the experiment of "All-in Text": a split by year, with seen and unseen labels.

As in the paper, labels without a description or without a document are dropped, and a random
sample of the training years is set aside for validation.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import _common

from gensim_labels import Document, InputError, Taxonomy, read_corpus, write_taxonomy
from gensim_labels.splits import random_split, year_split


def build(taxonomy: Taxonomy, corpus: Iterable[Document], args: argparse.Namespace) -> dict:
    if not args.keep_undescribed:
        if not any(label.description for label in taxonomy):
            raise InputError("No label has a description. Add MeSH's XML, or --keep-undescribed.")
        taxonomy = _only(taxonomy, {label.id for label in taxonomy if label.description})
    # The source is parsed once, as the later passes are much quicker over JSON Lines.
    with tempfile.TemporaryDirectory(dir=args.out) as scratch:
        usable = Path(scratch, "usable.jsonl.gz")
        counts = _write_usable(corpus, taxonomy, usable, args.first_test_year)
        early, test = year_split(read_corpus(usable), args.first_test_year)
        sides = {"train": early, "validation": (), "test": test}
        if args.validation:
            share = min(args.validation / counts["training years"], 0.1)
            sides["train"], sides["validation"] = random_split(
                early, test_size=share, seed=args.seed
            )
        used = {}
        for name, side in sides.items():
            counts[name], used[name] = _write_side(side, args.out / f"{name}.jsonl.gz")
    seen, every = used["train"], set().union(*used.values())
    write_taxonomy(_only(taxonomy, every), args.out / "labels.jsonl.gz")
    write_taxonomy(_only(taxonomy, seen), args.out / "seen_labels.jsonl.gz")
    return {**counts, "seen labels": len(seen), "unseen labels": len(every - seen)}


def _only(taxonomy: Taxonomy, ids: set[str]) -> Taxonomy:
    return taxonomy.edit(remove=[label.id for label in taxonomy if label.id not in ids])


def _write_usable(
    corpus: Iterable[Document], taxonomy: Taxonomy, path: Path, first_test_year: int
) -> dict[str, int]:
    counts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    with _common.json_lines(path) as write:
        for document in _common.with_ids(corpus, taxonomy, unknown):
            if document.labels and document.text and document.year is not None:
                counts["training years" if document.year < first_test_year else "test years"] += 1
                write(_common.document_record(document))
            else:
                counts["left out for want of an abstract, a label or a year"] += 1
    if not counts["training years"] or not counts["test years"]:
        raise InputError(f"A split at {first_test_year} leaves one side empty: {dict(counts)}")
    return {**counts, "unknown or undescribed labels": len(unknown)}


def _write_side(documents: Iterable[Document], path: Path) -> tuple[int, set[str]]:
    count, labels = 0, set()
    with _common.json_lines(path) as write:
        for document in documents:
            write(_common.document_record(document))
            labels.update(document.labels)
            count += 1
    return count, labels


def main(argv: list[str] | None = None) -> None:
    parser = _common.parser(__doc__)
    parser.add_argument("--first-test-year", type=int, default=2005, metavar="YEAR")
    parser.add_argument(
        "--validation",
        type=int,
        default=100_000,
        metavar="N",
        help="about this many documents, but at most a tenth of the training years",
    )
    parser.add_argument("--keep-undescribed", action="store_true", help="keep such labels too")
    parser.add_argument("--seed", type=int, default=1)
    _common.run(build, parser.parse_args(argv))


if __name__ == "__main__":
    main()
