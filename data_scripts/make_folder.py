"""Turn a vocabulary and a corpus into the folder that the benchmarks and notebooks read."""

import argparse
from collections import Counter
from collections.abc import Iterable
from typing import Any

import _common

from gensim_labels import Document, InputError, Label, Taxonomy


def build(taxonomy: Taxonomy, corpus: Iterable[Document], args: argparse.Namespace) -> dict:
    counts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    with (
        _common.json_lines(args.out / "labels.jsonl.gz") as write_label,
        _common.json_lines(args.out / "docs.jsonl.gz") as write_document,
        _common.json_lines(args.out / "labelsets.jsonl.gz") as write_set,
    ):
        for document in _common.with_ids(corpus, taxonomy, unknown):
            if not document.labels:
                counts["left out for want of a known label"] += 1
            elif document.text or (document.title and not args.need_abstract):
                counts["documents"] += 1
                write_document(_common.document_record(document))
            else:
                counts["label sets without text"] += 1
                write_set({"id": document.id, "labels": document.labels})
        if not counts["documents"] + counts["label sets without text"]:
            raise InputError(f"No document has a label of the vocabulary: {list(unknown)[:5]}")
        for label in taxonomy:
            write_label(_label_record(label))
    return {"labels": len(taxonomy), **counts, "unknown labels": len(unknown)}


def _label_record(label: Label) -> dict[str, Any]:
    fields = ("id", "name", "description", "parents", "synonyms")
    return {**{field: getattr(label, field) for field in fields}, "tree_numbers": label.notations}


def main(argv: list[str] | None = None) -> None:
    parser = _common.parser(__doc__)
    parser.add_argument(
        "--need-abstract", action="store_true", help="count a title alone as no text"
    )
    _common.run(build, parser.parse_args(argv))


if __name__ == "__main__":
    main()
