"""Suggest labels for documents, as a list, a workbook to review, or in their own records."""

import argparse
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.progress import progress_bar
from gensim_labels.cli import (
    _cluster,
    _inputs,
    _languages,
    _models,
    _options,
    _outputs,
    _quality,
    _records,
)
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
    _records.add_arguments(parser, "the documents' MARC records or table, if they are elsewhere")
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
    into = _records.read_into(args) if args.into else None
    target = _check_output(args, corpus, into)
    model = _models.load_to_tag(args)
    model.progress = False  # one bar for the corpus, not one for each batch
    names = _languages.display_names(args, model)
    threshold = _chosen_threshold(model, args, for_records=target is not None)
    if threshold is not None and not args.review:
        options["threshold"] = threshold
    model.predict([], **options)  # refuse a bad option before any output
    parts: Iterable[Any] = [map(Document, args.text or ())]
    if corpus:
        parts = corpus_parts(corpus, taxonomy=model.taxonomy if args.review else None)
    tagged: Iterable[Any] = (x for part in parts for x in tag_part(model, part, options, names))
    if args.review and into:
        tagged = _with_subjects_of(into, tagged, model)
    has_target = bool(_options.targets(args))
    if has_target and args.review and args.topn is None:
        tagged = _with_all_that_reach(tagged, model, options | {"threshold": threshold}, names)
    sample = _quality.Sample()
    if has_target:
        tagged = sample.watch(tagged)
    tagged = _counted(tagged, args.progress)
    if target is None:
        _write_list(args, tagged, model, names, threshold)
    else:
        _write_records(args, tagged, target, names)
    if has_target:
        _quality.warn_if_unlike(args, model, sample.documents)


def _check_output(args: argparse.Namespace, corpus: Any, into: Any) -> _records.Destination | None:
    """Refuse a bad output now. Return the records that get the subjects, if any do."""
    inputs = [*_models.files(args), *_inputs.paths(args, corpus), *(into.paths if into else ())]
    if (into or not args.review) and not corpus and _records.wants_records(args):
        raise InputError("--text has no record to add the subjects to")
    if not args.review and _records.wants_records(args):
        return _records.destination(args, into or corpus, inputs, is_reviewed=False)
    if args.review and not _names_a_workbook(args):
        raise InputError("--review writes a workbook; give -o review.xlsx")
    if _records.writes_a_file(args):
        _outputs.check(args, args.output, _outputs.REVIEW if args.review else _outputs.TAGS, inputs)
    if _records.list_format(args) == "xlsx" and corpus and args.threshold is None:
        _check_rows(corpus, args)
    return None


def _names_a_workbook(args: argparse.Namespace) -> bool:
    from gensim_labels._base.output import ending_of

    return (
        _records.writes_a_file(args)
        and (args.output_format or ending_of(args.output)[1:]) == "xlsx"
    )


def _write_list(
    args: argparse.Namespace, tagged: Iterable[Any], model: Any, names: Any, threshold: float | None
) -> None:
    from gensim_labels._base.output import save_tags
    from gensim_labels.review import save_review

    if args.review:
        count = save_review(tagged, args.output, model, names, threshold)
        note(args, f"{args.output} holds {count:,} documents to review")
    elif _records.writes_a_file(args):
        count = save_tags(tagged, args.output, _records.list_format(args), model.taxonomy)
        note(args, f"Tagged {count:,} documents into {args.output}")
    else:
        _records.print_list(args, tagged, model.taxonomy)


def _write_records(
    args: argparse.Namespace, tagged: Iterable[Any], target: _records.Destination, names: Any
) -> None:
    from gensim_labels._base.output import DistinctIds
    from gensim_labels.records import write_records

    pairs = ((one.id, [(label, score) for label, _, score in one.labels]) for one in tagged)
    subjects: Any = (ranking for _, ranking in pairs)  # the corpus's own records are streamed
    if args.into or target.is_per_document:
        ids = DistinctIds()
        subjects = {ids.add(id): ranking for id, ranking in pairs}
    options = {"language": names.language, **target.options}
    written = write_records(target.corpus, subjects, target.path, names.taxonomy, **options)
    note(args, f"{target}: {written}")


def _with_subjects_of(records: Any, tagged: Iterable[Any], model: Any) -> Iterator[Any]:
    """Give each document the subjects of its record, for the reviewers to see."""
    from gensim_labels._base.output import DistinctIds
    from gensim_labels.readers import corpus_parts
    from gensim_labels.records import RecordIndex

    index, ids = RecordIndex(corpus_parts(records, taxonomy=model.taxonomy)), DistinctIds()
    homeless = []
    for one in tagged:
        labels = index.labels(ids.add(one.id))
        if labels is None:
            homeless.append(one.id)
        one.document = replace(one.document, labels=[*one.document.labels, *(labels or ())])
        yield one
    if homeless:
        warn(index.about_homeless(homeless))


def _with_all_that_reach(
    tagged: Iterable[Any], model: Any, options: dict[str, Any], names: Any
) -> Iterator[Any]:
    """Lengthen a review's list where its last label still reaches the threshold."""
    for one in tagged:
        if one.labels and one.labels[-1][2] >= options["threshold"]:
            ranking = model.predict_one(one.document, **options)
            one.labels = [(id, names[id], score) for id, score in ranking]
        yield one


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
        if next(islice(_items(corpus), most, None), None) is not None:
            raise InputError(
                f"A sheet holds {MAX_ROWS:,} rows, or {most:,} documents with {each:,} suggestions "
                "each. Split the corpus, lower --topn, or write CSV or Parquet."
            )


def _items(corpus: Any) -> Iterator[object]:
    """Yield something for each document, without extracting the text of those that are files."""
    from gensim_labels.readers import FILE_FORMATS, corpus_parts, document_files, part_format

    for part in corpus_parts(corpus):
        yield from document_files(part) if part_format(part) in FILE_FORMATS else part


def _chosen_threshold(
    model: Any, args: argparse.Namespace, for_records: bool = False
) -> float | None:
    """Return the threshold that the flags ask for. For reviews and records it has the best F1."""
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
    elif for_records and args.topn is None and args.threshold is None:
        try:  # the last of ten suggestions is nearly always wrong, and no catalogue wants it
            threshold = _models.require_tagger(model, "offers thresholds").threshold_for()
        except InputError as error:
            warn(
                "Each record gets its ten best labels, however unlikely. Pass --threshold or "
                f"--topn. {for_command(error, args)}"
            )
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

    if args.text or not _records.writes_a_file(args):
        raise InputError("--scheduler needs files to tag, and a folder as --output")
    if args.review or _records.wants_records(args):
        raise InputError("--scheduler writes a list for each file, and no review or records")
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
