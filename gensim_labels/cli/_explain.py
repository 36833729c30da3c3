"""Show the evidence behind a Tagger's suggestions."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.terminal import one_line
from gensim_labels.cli import _inputs, _languages, _models, _options
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger")
    _options.add_corpus(parser, required=False)
    parser.add_argument("--text", action="append", help="explain this in place of a corpus")
    parser.add_argument(
        "--document", action="append", dest="ids", metavar="ID", help="keep to these of the corpus"
    )
    parser.add_argument(
        "--label",
        action="append",
        dest="labels",
        metavar="LABEL",
        help="explain these, suggested or not; default: the best suggestions",
    )
    parser.add_argument("--topn", type=int, default=3, metavar="N", help="how many; default: 3")
    parser.add_argument("--output-format", choices=("text", "jsonl"), default="text")
    _options.add_display_language(parser)
    _options.add_taxonomy(parser)
    _options.add_workers(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._base.display import translated
    from gensim_labels._base.output import notations_of

    if bool(args.corpus) == bool(args.text):
        raise InputError("Give either the files to explain or --text")
    topn = checks.integer("topn", args.topn)
    model = _models.require_tagger(_models.load_to_tag(args), "explains its scores")
    names = _languages.display_names(args, model)
    notations = notations_of(model.taxonomy)
    asked = [model.taxonomy[label].id for label in args.labels or ()]
    for id, document in _documents(args):
        labels = asked or [label for label, _ in model.predict_one(document, topn=topn)]
        found = [translated(model.explain(document, label), names) for label in labels]
        if args.output_format == "jsonl":
            print(json.dumps({"id": id, "labels": [_record(x, notations) for x in found]}))
            continue
        found = [_with_notation(x, notations) for x in found]
        print(one_line(f"Document {id}: {document.full_text[:70]}"))
        for line in "\n".join(map(repr, found)).splitlines() or ["No suggestions"]:
            print(f"  {one_line(line)}")


def _record(explanation: Any, notations: dict[str, str]) -> dict[str, Any]:
    from gensim_labels._base.display import evidence_record

    record = {"id": explanation.id, "name": explanation.name, "score": explanation.score}
    if notations:
        record["notation"] = notations.get(explanation.id)
    return record | evidence_record(explanation)


def _with_notation(explanation: Any, notations: dict[str, str]) -> Any:
    if explanation.id not in notations:
        return explanation
    return replace(explanation, name=f"{explanation.name} [{notations[explanation.id]}]")


def _documents(args: argparse.Namespace) -> Iterator[tuple[str, Document]]:
    from gensim_labels._base.output import with_ids
    from gensim_labels.readers import corpus_parts

    parts = corpus_parts(_inputs.corpus(args)) if args.corpus else [map(Document, args.text)]
    wanted, found = set(args.ids or ()), set()
    for id, document in (one for part in parts for one in with_ids(part)):
        if id in wanted:
            found.add(id)
        if id in wanted or not wanted:
            yield id, document
    if wanted - found:
        raise InputError(f"No document has the id {examples(sorted(wanted - found))}")
