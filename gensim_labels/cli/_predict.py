"""Suggest labels for documents, as JSON Lines or CSV."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gensim_labels._utils.progress import progress_bar
from gensim_labels.cli import _options
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError

_PREDICT_OPTIONS = ("topn", "threshold", "within", "labels", "most_specific")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger or AiTextML")
    _options.add_corpus(parser, required=False)
    parser.add_argument("--text", action="append", help="tag this in place of a corpus")
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="default: stdout; a folder with --scheduler"
    )
    parser.add_argument(
        "--output-format", choices=("jsonl", "csv"), help="default: by the suffix, else jsonl"
    )
    parser.add_argument("--topn", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="leave out lower scores")
    parser.add_argument(
        "--within", action="append", metavar="LABEL", help="keep to this branch; may be repeated"
    )
    parser.add_argument(
        "--label", action="append", dest="labels", metavar="LABEL", help="keep to these labels"
    )
    parser.add_argument(
        "--most-specific", action="store_true", help="leave out a suggestion's ancestors"
    )
    _options.add_taxonomy(parser, "move to this release of the vocabulary first")
    _options.add_encoder(parser)
    _options.add_workers(parser)
    _options.add_scheduler(parser, "tag each file")


def run(args: argparse.Namespace) -> None:
    if bool(args.corpus) == bool(args.text):
        raise InputError("Give either the files to tag or --text")
    options = _options.given(args, _PREDICT_OPTIONS)
    if args.scheduler:
        _on_cluster(args, options)
    else:
        _here(args, options)


def _here(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from gensim_labels._base.output import save_tags, tag_part, write_tags
    from gensim_labels.readers import corpus_parts

    corpus = _options.corpus(args) if args.corpus else None
    to_file = args.output not in (None, "-")
    if to_file:
        inputs = [args.model, args.taxonomy, *(corpus.paths if corpus else ())]
        _options.check_output(args.output, inputs)
    model = _options.predictor(args)
    model.progress = False  # one bar for the corpus, not one for each batch
    model.predict([], **options)  # refuse a bad option before any output
    parts = corpus_parts(corpus) if corpus else [map(Document, args.text)]
    tagged = _counted((one for x in parts for one in tag_part(model, x, options)), args.progress)
    is_csv = ".csv" in Path((args.output or "").lower()).suffixes[-2:]
    format = args.output_format or ("csv" if is_csv else "jsonl")
    if to_file:
        count = save_tags(tagged, args.output, format)
        _options.note(args, f"Tagged {count:,} documents into {args.output}")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    write_tags(tagged, sys.stdout, format)


def _on_cluster(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from gensim_labels.distributed import tag_files

    if args.text or args.output in (None, "-"):
        raise InputError("--scheduler needs files to tag, and a folder as --output")
    corpus = _options.corpus(args)
    model = _options.predictor(args) if args.taxonomy or args.encoder else args.model
    with _options.client(args) as client:
        parts = tag_files(
            model,
            corpus,
            args.output,
            client=client,
            format=args.output_format or "jsonl",
            progress=args.progress,
            **options,
        )
    _options.note(args, f"{args.output} holds the tags of {len(parts):,} files")


def _counted(items: Iterable[Any], progress: bool | None) -> Iterator[Any]:
    with progress_bar("tagging", None, progress) as bar:
        for item in items:
            yield item
            bar.update()
