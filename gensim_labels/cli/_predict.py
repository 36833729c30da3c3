"""Suggest labels for documents, as JSON Lines, a table, or a workbook to review."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.progress import progress_bar
from gensim_labels.cli import _options, _outputs, _quality
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, collected_warnings

_PREDICT_OPTIONS = ("topn", "threshold", "within", "labels", "most_specific")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger or AiTextML")
    _options.add_corpus(parser, required=False)
    parser.add_argument("--text", action="append", help="tag this in place of a corpus")
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="default: stdout; a folder with --scheduler"
    )
    parser.add_argument(
        "--output-format",
        choices=("jsonl", "csv", "tsv", "xlsx", "parquet"),
        help="default: by the suffix, else jsonl",
    )
    parser.add_argument(
        "--topn", type=int, metavar="N", help="default: 10, or all that reach a threshold"
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--threshold", type=float, metavar="SCORE", help="leave out lower scores")
    _options.add_targets(parser, either)
    parser.add_argument(
        "--review",
        action="store_true",
        help="write a workbook for people to decide in; --precision then only marks its rows",
    )
    _options.add_display_language(parser)
    parser.add_argument(
        "--within", action="append", metavar="LABEL", help="keep to this branch; may be repeated"
    )
    parser.add_argument(
        "--label", action="append", dest="labels", metavar="LABEL", help="keep to these labels"
    )
    parser.add_argument(
        "--most-specific", action="store_true", help="leave out a suggestion's ancestors"
    )
    _options.add_taxonomy(parser)
    _options.add_encoder(parser)
    _options.add_workers(parser)
    _outputs.add_force(parser)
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
    format = _format(args, to_file)
    if to_file:
        inputs = [args.model, *_options.taxonomy_files(args), *(corpus.paths if corpus else ())]
        _outputs.check(args, args.output, _outputs.REVIEW if args.review else _outputs.TAGS, inputs)
    if format == "xlsx" and corpus and args.threshold is None:
        _check_rows(corpus, args)
    model = _options.predictor(args)
    model.progress = False  # one bar for the corpus, not one for each batch
    names, threshold = _options.display_names(args, model), _chosen_threshold(model, args)
    if threshold is not None and not args.review:
        options["threshold"] = threshold
    model.predict([], **options)  # refuse a bad option before any output
    parts = corpus_parts(corpus) if corpus else [map(Document, args.text)]
    tagged = _counted(
        (one for x in parts for one in tag_part(model, x, options, names)), args.progress
    )
    if args.review:
        from gensim_labels.review import save_review

        count = save_review(tagged, args.output, model, names, threshold)
        _options.note(args, f"{args.output} holds {count:,} documents to review")
    elif to_file:
        count = save_tags(tagged, args.output, format)
        _options.note(args, f"Tagged {count:,} documents into {args.output}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        write_tags(tagged, sys.stdout, format)


def _format(args: argparse.Namespace, to_file: bool) -> str:
    from gensim_labels._base.output import TEXT_FORMATS, format_of

    format = args.output_format or format_of(args.output or "", "jsonl")
    if args.review and (format != "xlsx" or not to_file):
        raise InputError("--review writes a workbook; give -o review.xlsx")
    if format not in TEXT_FORMATS and not to_file:
        raise InputError(f"{format} needs a file; give -o tags.{format}")
    return format


def _check_rows(corpus: Iterable[Document], args: argparse.Namespace) -> None:
    """Refuse now what a sheet cannot hold. Counting is far quicker than tagging."""
    from gensim_labels._base.prediction import DEFAULT_TOPN
    from gensim_labels._utils.workbook import MAX_ROWS

    if (args.precision or args.recall) and not args.review:
        return
    each = DEFAULT_TOPN if args.topn is None else args.topn
    if args.labels:
        each = min(each, len(args.labels))
    most = MAX_ROWS // checks.integer("topn", each)
    with collected_warnings():  # the second reading gives them
        if next(islice(corpus, most, None), None) is not None:
            raise InputError(
                f"A sheet holds {MAX_ROWS:,} rows, or {most:,} documents with {each:,} suggestions "
                "each. Split the corpus, lower --topn, or write CSV or Parquet."
            )


def _chosen_threshold(model: Any, args: argparse.Namespace) -> float | None:
    """Return the threshold that the flags ask for. For a review, the default has the best F1."""
    targets = _options.targets(args)
    if not targets and not (args.review and getattr(model, "calibrated", False)):
        return None
    threshold = _options.require_tagger(model, "offers thresholds").threshold_for(**targets)
    _options.note(args, _quality.at_threshold(model, threshold))
    return threshold


def _on_cluster(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from gensim_labels.distributed import tag_files

    if args.text or args.output in (None, "-"):
        raise InputError("--scheduler needs files to tag, and a folder as --output")
    if args.review:
        raise InputError("--review writes one workbook, so it does not go with --scheduler")
    corpus = _options.corpus(args)
    changed = args.taxonomy or args.encoder or _options.targets(args)
    model = _options.predictor(args) if changed else args.model
    if (threshold := _chosen_threshold(model, args)) is not None:
        options["threshold"] = threshold
    with _options.client(args) as client:
        parts = tag_files(
            model,
            corpus,
            args.output,
            client=client,
            format=args.output_format or "jsonl",
            display_language=args.display_language,
            progress=args.progress,
            **options,
        )
    _options.note(args, f"{args.output} holds the tags of {len(parts):,} files")


def _counted(items: Iterable[Any], progress: bool | None) -> Iterator[Any]:
    with progress_bar("tagging", None, progress) as bar:
        for item in items:
            yield item
            bar.update()
