"""Where `predict` and `accept` write: a list of labels, or the documents' own records."""

import argparse
import io
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import gensim_labels
from gensim_labels._utils.files import as_path
from gensim_labels.cli import _options, _outputs
from gensim_labels.errors import InputError

_LISTS = ("jsonl", "csv", "tsv", "xlsx", "parquet")
_RECORDS = ("records", "marc", "marcxml", "annif")


def add_arguments(parser: argparse.ArgumentParser, into: str) -> None:
    parser.add_argument(
        "--output-format",
        choices=(*_LISTS, *_RECORDS),
        help="default: by the ending of -o, else jsonl; 'records' is the input's own format",
    )
    group = parser.add_argument_group("writing subjects into records")
    group.add_argument("--into", action="append", metavar="RECORDS", help=into)
    help = "the vocabulary's code for MARC's $2, such as gnd; detected unless given"
    group.add_argument("--source", metavar="CODE", help=help)
    group.add_argument("--agency", metavar="CODE", help="your MARC organization code, for 883 $q")


def writes_a_file(args: argparse.Namespace) -> bool:
    return args.output not in (None, "-")


def wants_records(args: argparse.Namespace) -> bool:
    """Tell whether the flags ask for records, and refuse those that contradict each other."""
    from gensim_labels._base.output import ending_of
    from gensim_labels.records import MARC_ENDINGS

    ends_as_marc = writes_a_file(args) and ending_of(args.output) in MARC_ENDINGS
    if args.output_format in _LISTS and (args.into or ends_as_marc):
        asker = "--into" if args.into else args.output
        raise InputError(
            f"{asker} asks for records, and --output-format {args.output_format} for a list"
        )
    wanted = bool(args.into or ends_as_marc or args.output_format in _RECORDS)
    if not wanted and (args.source or args.agency):
        raise InputError("--source and --agency are for MARC records; give -o indexed.mrc")
    return wanted


def list_format(args: argparse.Namespace) -> str:
    from gensim_labels._base.output import TEXT_FORMATS, format_of

    to_file = writes_a_file(args)
    format = args.output_format or format_of(args.output if to_file else "", "jsonl")
    if format not in TEXT_FORMATS and not to_file:
        raise InputError(f"{format} needs a file; give -o tags.{format}")
    return format


def print_list(args: argparse.Namespace, tagged: Iterable[Any], taxonomy: Any) -> None:
    from gensim_labels._base.output import write_tags

    write_tags(tagged, standard_output(), list_format(args), taxonomy)


def standard_output() -> Any:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    return sys.stdout


def read_into(args: argparse.Namespace) -> Any:
    """Read --into. The flags on reading files are its own only where there is no other corpus."""
    is_the_corpus = getattr(args, "corpus", args.into) == args.into
    names = [*_options.FILE_OPTIONS, "years"] if hasattr(args, "years") else _options.FILE_OPTIONS
    return gensim_labels.read_corpus(
        args.into, **(_options.given(args, names) if is_the_corpus else {})
    )


@dataclass
class Destination:
    """The records that get the subjects, and how they are written."""

    corpus: Any
    path: str | None
    is_per_document: bool  # a file of subjects for each document, and not one file of records
    options: dict[str, Any]  # of `write_records`

    def __str__(self) -> str:
        return self.path or "Beside the documents"


def destination(
    args: argparse.Namespace, corpus: Any, inputs: Sequence[Any], *, is_reviewed: bool
) -> Destination:
    """Refuse, before the long work, records that cannot be written or would destroy something."""
    from gensim_labels.records import output_format

    path = args.output if writes_a_file(args) else None
    wanted = None if args.output_format == "records" else args.output_format
    format = output_format(corpus, path, wanted)
    is_per_document = format in ("annif", "keys")
    if is_per_document and args.output == "-":
        raise InputError("Files of subjects cannot go to standard output")
    if path is not None and not is_per_document:
        _check_file(args, path, corpus, [*inputs, *corpus.paths])
    elif format == "keys" and not args.force:
        _check_key_files(corpus, path, is_reviewed)
    options = {"format": wanted, "source": args.source, "agency": args.agency}
    return Destination(corpus, path, is_per_document, options)


def _check_file(args: argparse.Namespace, path: str, corpus: Any, inputs: Sequence[Any]) -> None:
    from gensim_labels.records import is_earlier_output

    _outputs.check_path(path, inputs)
    file = as_path(path)
    if args.force or not file.is_file() or not file.stat().st_size:
        return
    if not is_earlier_output(path, corpus):
        raise _outputs.refusal(f"{path} exists, and may hold people's work")


def _check_key_files(corpus: Any, folder: str | None, is_reviewed: bool) -> None:
    """A key file holds people's labels. Only accepted subjects join them, and none replace them."""
    from gensim_labels.readers import corpus_parts
    from gensim_labels.records import subject_files

    for file in subject_files(corpus_parts(corpus), as_path(folder) if folder else None, ".tsv"):
        is_its_own = file.key_file is not None and _outputs.is_same_file(file.key_file, file.path)
        if file.path.exists() and not (is_its_own and is_reviewed):
            raise InputError(
                f"{file.path} holds labels already. Choose another folder with -o, or pass "
                "--output-format annif to keep the subjects apart, or --force to go ahead."
            )
