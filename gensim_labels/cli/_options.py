"""The flags that several subcommands share."""

import argparse
import re
from collections.abc import Iterable
from typing import Any

from gensim_labels.errors import InputError

FILE_OPTIONS = ("format", "columns", "encoding", "separator", "sheet")


def parse_columns(text: str) -> list[str | None] | dict[str, Any]:
    """Read "child,parent" as a list of roles, and "text=Abstract,id=PMID" as a dict.

    "None" is Python's, and a role that is repeated gets a list.
    """

    def value(word: str) -> str | None:
        return None if word.strip() == "None" else word.strip()

    items = text.split(",")
    if "=" not in text:
        return list(map(value, items))
    if not all("=" in item for item in items):
        raise argparse.ArgumentTypeError("give either ROLE,ROLE or ROLE=HEADER,ROLE=HEADER")
    headers: dict[str, list[str | None]] = {}
    for role, header in (item.split("=", 1) for item in items):
        headers.setdefault(role.strip(), []).append(value(header))
    return {role: found if len(found) > 1 else found[0] for role, found in headers.items()}


def parse_years(text: str) -> tuple[int | None, int | None]:
    """Read "2004", "2004-2010", "2004-" or "-2010"."""
    match = re.fullmatch(r"(\d*)-(\d*)", f"{text}-{text}" if text.isdecimal() else text)
    if not match:
        raise argparse.ArgumentTypeError("give a year or a range: 2004-2010, 2004- or -2010")
    first, last = (int(year) if year else None for year in match.groups())
    return first, last


def parse_languages(text: str) -> list[str]:
    languages = text.replace(",", " ").split()
    if languages:
        return languages
    raise argparse.ArgumentTypeError("give a language such as fi or finnish, or several: fi,sv")


def add_corpus(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    count = "+" if required else "*"
    parser.add_argument("corpus", nargs=count, help="files of documents, or quoted globs")
    group = add_file_options(parser, "corpus", "--")
    group.add_argument("--years", type=parse_years, metavar="FIRST-LAST", help="keep to these")
    help = "of MARC's subjects, such as mesh, lcsh or all; default: the vocabulary's"
    group.add_argument("--thesaurus", metavar="CODE", help=help)


def add_taxonomy(
    parser: argparse.ArgumentParser, purpose: str = "move to this release of the vocabulary first"
) -> None:
    help = f"{purpose}; repeat it for a vocabulary in several files"
    parser.add_argument("-t", "--taxonomy", action="append", metavar="FILE", help=help)
    group = add_file_options(parser, "taxonomy", "--taxonomy-")
    group.add_argument("--taxonomy-hierarchy", choices=["codes"], help="parents by code prefix")
    add_languages(group, "--taxonomy-language", "which names to read")


def add_languages(parser: Any, flag: str, purpose: str) -> None:
    help = f"{purpose}, as in fi, finnish or fi,sv,en"
    parser.add_argument(flag, type=parse_languages, action="extend", metavar="LANGUAGES", help=help)


def add_display_language(parser: argparse.ArgumentParser) -> None:
    help = "show the labels' names in this language; it changes no score"
    parser.add_argument("--display-language", metavar="LANGUAGE", help=help)


def add_unlabelled(parser: argparse.ArgumentParser, default: str) -> None:
    help = f"leave out a document without labels, or take it that none applies; default: {default}"
    parser.add_argument("--unlabelled", choices=("skip", "negative"), help=help)


def add_targets(parser: argparse.ArgumentParser, either: Any) -> None:
    """Add the flags that choose a Tagger's threshold. `either` is an exclusive group."""
    for name, share in ("precision", "suggestions are right"), ("recall", "right labels are found"):
        help = f"the threshold at which this share of the {share}"
        either.add_argument(f"--{name}", type=float, metavar="SHARE", help=help)
    parser.add_argument(
        "--confidence", type=float, metavar="SHARE", help="how sure to be of that, as in 0.95"
    )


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


def targets(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `threshold_for`."""
    if args.confidence is not None and args.precision is None and args.recall is None:
        raise InputError("--confidence needs --precision or --recall")
    return given(args, ["precision", "recall", "confidence"])
