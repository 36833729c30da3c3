"""Write the subjects that reviewers accepted, into the documents' records or as a list."""

import argparse
from typing import Any

from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs, _records
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reviews", nargs="+", metavar="REVIEW", help="one, or several copies")
    parser.add_argument("-o", "--output", metavar="PATH", help="default: stdout")
    _records.add_arguments(parser, "add the subjects to these MARC records, table or documents")
    help = "look up typed labels in this model's vocabulary, and not in the workbook's"
    parser.add_argument("--model", metavar="FILE", help=help)
    _options.add_display_language(parser)
    _options.add_file_options(parser, "records", "--")
    _outputs.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels.review import accepted_labels, write_accepted

    paths, others = _inputs.split_off_reviews(args.reviews)
    if others:
        raise InputError(
            f"{others[0]} is not a review: it needs the columns document, label and decision. "
            "Records go after --into."
        )
    inputs = [*paths, *(_models.files(args) if args.model else ())]
    target = _destination(args, inputs)
    decisions, names = _decisions(args, paths)
    if target is None and not _records.writes_a_file(args):
        _records.print_list(args, accepted_labels(decisions, names), names.taxonomy)
        return
    path, options = args.output, {"format": args.output_format}
    if target is not None:
        path, options = target.path, {"into": target.corpus, **target.options}
    written = write_accepted(decisions, path, names.taxonomy, language=names.language, **options)
    note(args, f"{target or path}: {written}")


def _destination(args: argparse.Namespace, inputs: list[Any]) -> _records.Destination | None:
    if not _records.wants_records(args):
        _records.list_format(args)
        if _records.writes_a_file(args):
            _outputs.check(args, args.output, _outputs.TAGS, inputs)
        return None
    if not args.into:
        raise InputError("A review does not hold the documents' records. Name them with --into.")
    return _records.destination(args, _records.read_into(args), inputs, is_reviewed=True)


def _decisions(args: argparse.Namespace, paths: list[str]) -> tuple[list[Any], Any]:
    """Return the reviews' decisions, and the names of the labels."""
    from gensim_labels._base.display import Names
    from gensim_labels.review import joined, listed_vocabulary, read_table

    tables = list(map(read_table, paths))
    if args.model:
        names = _languages.display_names(args, _models.look_into(args.model))
    elif args.display_language:
        raise InputError("--display-language needs --model, as a review has one name for a label")
    else:
        names = Names(listed_vocabulary(tables))
    try:
        decisions = joined(tables, names.taxonomy, needs_texts=False)
    except InputError as error:
        if args.model or "No label" not in str(error):
            raise
        raise InputError(f"{error} (If the review lacks this label, pass --model.)") from None
    if not decisions:
        raise InputError(f"There are no decisions in {', '.join(paths)}, so nothing was written")
    note(args, _inputs.about_decisions(paths, decisions))
    return decisions, names
