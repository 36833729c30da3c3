"""The options that several subcommands share."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gensim_labels
from gensim_labels._utils.threads import worker_count
from gensim_labels.errors import InputError, require
from gensim_labels.taxonomy import Taxonomy

FILE_OPTIONS = ("format", "columns", "encoding", "separator", "sheet")
_SCHEDULER_TIMEOUT_SECONDS = 10


def parse_columns(text: str) -> list[str] | dict[str, str]:
    """Read "child,parent" as a list of roles, and "text=Abstract,id=PMID" as a dict."""
    items = [item.strip() for item in text.split(",")]
    if "=" not in text:
        return items
    if not all("=" in item for item in items):
        raise argparse.ArgumentTypeError("give either ROLE,ROLE or ROLE=HEADER,ROLE=HEADER")
    pairs = (item.split("=", 1) for item in items)
    return {role.strip(): header.strip() for role, header in pairs}


def parse_years(text: str) -> tuple[int | None, int | None]:
    """Read "2004", "2004-2010", "2004-" or "-2010"."""
    match = re.fullmatch(r"(\d*)-(\d*)", f"{text}-{text}" if text.isdecimal() else text)
    if not match:
        raise argparse.ArgumentTypeError("give a year or a range: 2004-2010, 2004- or -2010")
    return int(match[1]) if match[1] else None, int(match[2]) if match[2] else None


def add_corpus(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    count = "+" if required else "*"
    parser.add_argument("corpus", nargs=count, help="files of documents, or quoted globs")
    group = add_file_options(parser, "corpus", "--")
    group.add_argument("--years", type=parse_years, metavar="FIRST-LAST", help="keep to these")


def add_taxonomy(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("-t", "--taxonomy", metavar="FILE", help=purpose)
    group = add_file_options(parser, "taxonomy", "--taxonomy-")
    group.add_argument("--taxonomy-hierarchy", choices=["codes"], help="parents by code prefix")
    group.add_argument("--taxonomy-language", metavar="TAG", help="which names to read, as in de")


def add_file_options(parser: argparse.ArgumentParser, what: str, prefix: str) -> Any:
    group = parser.add_argument_group(f"reading the {what} (detected unless given)")
    group.add_argument(f"{prefix}format", metavar="NAME")
    group.add_argument(
        f"{prefix}columns", type=parse_columns, metavar="ROLES", help="ROLE,... or ROLE=HEADER,..."
    )
    group.add_argument(f"{prefix}encoding", metavar="NAME")
    group.add_argument(f"{prefix}separator", metavar="TEXT", help="between values in one cell")
    group.add_argument(f"{prefix}sheet", metavar="NAME", help="of a workbook")
    return group


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="default: the cores, up to 8")


def add_encoder(
    parser: argparse.ArgumentParser, purpose: str = "the model's encoder, if it has moved"
) -> None:
    parser.add_argument("--encoder", metavar="NAME", help=f"{purpose}: a hub's name or a folder")


def add_scheduler(parser: argparse.ArgumentParser, purpose: str) -> None:
    help = f"{purpose} on this Dask scheduler; 'local' starts --workers processes on this machine"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=help)


def given(args: argparse.Namespace, names: Iterable[str], prefix: str = "") -> dict[str, Any]:
    """Collect the options that were set, so that the library's defaults hold for the rest."""
    values = {name: getattr(args, prefix + name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def corpus(args: argparse.Namespace) -> Any:
    return gensim_labels.read_corpus(args.corpus, **given(args, [*FILE_OPTIONS, "years"]))


def taxonomy(args: argparse.Namespace) -> Taxonomy | None:
    options = given(args, [*FILE_OPTIONS, "language", "hierarchy"], "taxonomy_")
    if args.taxonomy is not None:
        return gensim_labels.read_taxonomy(args.taxonomy, **options)
    if options:
        raise InputError(f"--taxonomy-{next(iter(options))} needs --taxonomy")
    return None


def predictor(args: argparse.Namespace) -> Any:
    """Load the model that is to tag, and move it to the release given as --taxonomy."""
    from gensim_labels._base.output import require_predictor

    model = require_predictor(gensim_labels.load(args.model, encoder=vars(args).get("encoder")))
    model.workers, model.progress = worker_count(args.workers), args.progress
    if (release := taxonomy(args)) is not None:
        note(args, repr(model.update_taxonomy(release)))
    return model


def check_output(output: str, inputs: Iterable[Any]) -> None:
    """Fail before the long work, and not after it."""
    path = Path(output).expanduser()
    if path.is_dir():
        raise InputError(f"Cannot write {output}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {output}: the folder {path.parent} does not exist")
    if any(one and Path(one).resolve() == path.resolve() for one in inputs):
        raise InputError(f"Will not write over {output}, which is also an input")


@contextmanager
def client(args: argparse.Namespace) -> Iterator[Any]:
    from gensim_labels.distributed import local_client

    if args.scheduler == "local":
        opened = local_client(args.workers)
    else:
        connect = require("distributed", "dask").Client
        try:
            opened = connect(args.scheduler, timeout=_SCHEDULER_TIMEOUT_SECONDS)
        except ValueError as error:
            raise InputError(f"--scheduler {args.scheduler}: {error}") from error
    with opened as connected:
        yield connected


def note(args: argparse.Namespace, message: str) -> None:
    """Tell the user something that is not part of the output."""
    if not args.quiet:
        print(message, file=sys.stderr)
