"""Suggest labels for documents, as JSON Lines, a table, or a workbook to review."""

import argparse
import io
import math
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.progress import progress_bar
from gensim_labels.cli import _cluster, _inputs, _languages, _models, _options, _outputs, _quality
from gensim_labels.cli._messages import for_command, note
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, collected_warnings, warn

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
    from gensim_labels._base.output import tag_part
    from gensim_labels.readers import corpus_parts

    corpus = _inputs.corpus(args) if args.corpus else None
    _check_output(args, corpus)
    model = _models.load_to_tag(args)
    model.progress = False  # one bar for the corpus, not one for each batch
    names = _languages.display_names(args, model)
    threshold = _chosen_threshold(model, args)
    if threshold is not None and not args.review:
        options["threshold"] = threshold
    model.predict([], **options)  # refuse a bad option before any output
    parts = corpus_parts(corpus) if corpus else [map(Document, args.text)]
    tagged: Iterable[Any] = (x for part in parts for x in tag_part(model, part, options, names))
    has_target = bool(_options.targets(args))
    if has_target and args.review and args.topn is None:
        tagged = _with_all_that_reach(tagged, model, options | {"threshold": threshold}, names)
    sample = _quality.Sample()
    if has_target:
        tagged = sample.watch(tagged)
    _write(args, _counted(tagged, args.progress), model, names, threshold)
    if has_target:
        _quality.warn_if_unlike(args, model, sample.documents)


def _check_output(args: argparse.Namespace, corpus: Any) -> None:
    format = _format(args)
    if _writes_a_file(args):
        kind = _outputs.REVIEW if args.review else _outputs.TAGS
        _outputs.check(
            args, args.output, kind, [*_models.files(args), *_inputs.paths(args, corpus)]
        )
    if format == "xlsx" and corpus and args.threshold is None:
        _check_rows(corpus, args)


def _write(
    args: argparse.Namespace, tagged: Iterable[Any], model: Any, names: Any, threshold: float | None
) -> None:
    from gensim_labels._base.output import save_tags, write_tags
    from gensim_labels.review import save_review

    if args.review:
        count = save_review(tagged, args.output, model, names, threshold)
        note(args, f"{args.output} holds {count:,} documents to review")
    elif _writes_a_file(args):
        count = save_tags(tagged, args.output, _format(args))
        note(args, f"Tagged {count:,} documents into {args.output}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        write_tags(tagged, sys.stdout, _format(args))


def _with_all_that_reach(
    tagged: Iterable[Any], model: Any, options: dict[str, Any], names: Any
) -> Iterator[Any]:
    """Lengthen a review's list where its last label still reaches the threshold."""
    for one in tagged:
        if one.labels and one.labels[-1][2] >= options["threshold"]:
            ranking = model.predict_one(one.document, **options)
            one.labels = [(id, names[id], score) for id, score in ranking]
        yield one


def _writes_a_file(args: argparse.Namespace) -> bool:
    return args.output not in (None, "-")


def _format(args: argparse.Namespace) -> str:
    from gensim_labels._base.output import TEXT_FORMATS, format_of

    to_file = _writes_a_file(args)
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
    if targets:
        threshold = _models.require_tagger(model, "offers thresholds").threshold_for(**targets)
        _warn_of_filters(args)
    elif args.review and getattr(model, "calibrated", False):
        try:
            threshold = model.threshold_for()
        except InputError as error:  # people can review all the same
            warn(f"The column 'automatic' stays empty. {for_command(error, args)}")
            return None
    else:
        return None
    note(args, _quality.at_threshold(model, threshold))
    return threshold


def _warn_of_filters(args: argparse.Namespace) -> None:
    """A threshold was measured on whole lists of all labels."""
    filters = {
        "--within": args.within,
        "--label": args.labels,
        "--most-specific": args.most_specific,
    }
    if args.recall is not None:  # keeping only the best labels does not lower the precision
        filters["--topn"] = args.topn
    used = [flag for flag, value in filters.items() if value]
    if used:
        target = "precision" if args.recall is None else "recall"
        warn(f"The {target} was measured without {' and '.join(used)}, so it may not hold here")


def _on_cluster(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from gensim_labels.distributed import tag_files

    if args.text or not _writes_a_file(args):
        raise InputError("--scheduler needs files to tag, and a folder as --output")
    if args.review:
        raise InputError("--review writes one workbook, so it does not go with --scheduler")
    corpus = _inputs.corpus(args)
    changed = args.taxonomy or args.encoder or _options.targets(args)
    model = _models.load_to_tag(args) if changed else args.model
    threshold = _chosen_threshold(model, args)
    if threshold is not None:
        options["threshold"] = threshold
    with _cluster.client(args) as client:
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
    note(args, f"{args.output} holds the tags of {len(parts):,} files")
    if threshold is not None:
        _quality.warn_if_unlike(args, model, _openings(corpus))


def _openings(corpus: Any) -> Iterator[Document]:
    """Yield the first documents of each file, as a sample that is quick to read."""
    from gensim_labels.readers import corpus_parts

    parts = corpus_parts(corpus)
    each = math.ceil(_quality.SAMPLE_SIZE / len(parts))
    for part in parts:
        yield from islice(part, each)


def _counted(items: Iterable[Any], progress: bool | None) -> Iterator[Any]:
    with progress_bar("tagging", None, progress) as bar:
        for item in items:
            yield item
            bar.update()
