"""The options that several subcommands share."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import gensim_labels
from gensim_labels._utils.files import as_path
from gensim_labels._utils.threads import worker_count
from gensim_labels.cli._messages import about_the_taxonomy
from gensim_labels.errors import InputError, collected_warnings, examples, require, warn
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges

FILE_OPTIONS = ("format", "columns", "encoding", "separator", "sheet")
_SCHEDULER_TIMEOUT_SECONDS = 10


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
    return int(match[1]) if match[1] else None, int(match[2]) if match[2] else None


def parse_languages(text: str) -> list[str]:
    if languages := text.replace(",", " ").split():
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


def corpus(args: argparse.Namespace) -> Any:
    return gensim_labels.read_corpus(
        args.corpus, **given(args, [*FILE_OPTIONS, "years", "thesaurus"])
    )


def taxonomy_files(args: argparse.Namespace) -> list[str]:
    return args.taxonomy or []


def taxonomy(args: argparse.Namespace, languages: Sequence[str] = ()) -> Taxonomy | None:
    """Read --taxonomy in --taxonomy-language, or else in `languages`."""
    options = given(args, [*FILE_OPTIONS, "language", "hierarchy"], "taxonomy_")
    if args.taxonomy is not None:
        return _read_taxonomy(args, args.taxonomy_language or languages)
    if options:
        raise InputError(f"--taxonomy-{next(iter(options))} needs --taxonomy")
    return None


def _read_taxonomy(args: argparse.Namespace, languages: Sequence[str]) -> Taxonomy:
    options = given(args, [*FILE_OPTIONS, "hierarchy"], "taxonomy_")
    if languages:
        options["language"] = list(languages)
    with about_the_taxonomy(args):
        return gensim_labels.read_taxonomy(args.taxonomy, **options)


def look_into(path: str, encoder: str | None = None) -> Any:
    """Open a model that will be given no text, and so needs no encoder. One given is checked."""
    from gensim_labels._storage.saveable import UNOPENED

    return gensim_labels.load(path, mmap="r", encoder=encoder or UNOPENED)


def load(args: argparse.Namespace, mmap: str | None = None) -> Any:
    return gensim_labels.load(args.model, mmap=mmap, encoder=args.encoder)


def load_to_change(args: argparse.Namespace) -> Any:
    """Load any model, for a command that trains it or moves it to another release."""
    model = load(args)
    if not hasattr(model, "train"):
        raise InputError(f"{args.model} holds a {type(model).__name__}, which is not a model")
    configure(model, args)
    return model


def configure(model: Any, args: argparse.Namespace) -> None:
    model.workers, model.progress = worker_count(args.workers), args.progress


def predictor(args: argparse.Namespace) -> Any:
    """Load the model that is to tag, and move it to the release given as --taxonomy."""
    from gensim_labels._base.output import require_predictor

    model = require_predictor(load(args))
    configure(model, args)
    move_to_release(model, args)
    return model


def require_tagger(model: Any, ability: str) -> Any:
    if not isinstance(model, gensim_labels.Tagger):
        raise InputError(f"Only a Tagger {ability}, and this is a {type(model).__name__}")
    return model


def move_to_release(model: Any, args: argparse.Namespace, *, to_keep: bool = False) -> Any:
    """Read --taxonomy in the model's own languages, move the model to it, and return the changes.

    `to_keep` says that the model will be saved.
    """
    release = taxonomy(args, model.taxonomy.languages)
    if release is None:
        return None
    if not model.taxonomy.languages and not args.taxonomy_language:
        release = _in_the_same_language(model, release, args)
    counts = model.label_counts
    changes = model.update_taxonomy(release)
    note(args, repr(changes))
    _check_retirements(counts, changes, refuse=to_keep and not args.force)
    return changes


def _check_retirements(counts: dict[str, int], changes: TaxonomyChanges, refuse: bool) -> None:
    """A release that lacks most of the labels in use is more likely the wrong file."""
    in_use = {id for id, count in counts.items() if count} or set(counts)
    retired = in_use.intersection(changes.retired)
    if 2 * len(retired) <= len(in_use):
        return
    message = (
        f"This vocabulary retires {len(retired):,} of the {len(in_use):,} labels in use, such as "
        f"{examples(sorted(retired), 3)}. Is it the right file, and read by the right columns?"
    )
    if refuse:
        raise InputError(f"{message} Nothing was saved; --force goes ahead.")
    warn(message)


def split_off_reviews(arguments: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the reviews among these files and globs, and the other files."""
    from gensim_labels.review import is_review

    reviews: list[str] = []
    others: list[str] = []
    for argument in arguments:
        is_glob = argument != "-" and not as_path(argument).exists()
        for path in gensim_labels.read_corpus(argument).paths if is_glob else [argument]:
            (reviews if is_review(path) else others).append(path)
    return reviews, others


def _in_the_same_language(model: Any, release: Taxonomy, args: argparse.Namespace) -> Taxonomy:
    """A model that does not record its vocabulary's language shows it by its labels' names."""
    from gensim_labels._base.display import text_language

    def keeps_the_names(other: Taxonomy) -> bool:
        named = [x for x in model.taxonomy if x.id in other.index.row and x.name != x.id]
        kept = [label.name == other[label.id].name for label in named]
        return 2 * sum(kept) >= len(kept)

    if keeps_the_names(release):
        return release
    if language := text_language(model):
        with suppress(InputError), collected_warnings():
            if keeps_the_names(translation := _read_taxonomy(args, [language])):
                return translation
    warn(
        "Most labels have another name now. If it is in another language, pass --taxonomy-language."
    )
    return release


def display_names(args: argparse.Namespace, model: Any) -> Any:
    """Return the names to show. --taxonomy may supply a language that the model does not read."""
    from gensim_labels._base.display import Names, has_language, model_languages, names_in

    if not (wanted := args.display_language):
        return Names(model.taxonomy)
    languages = model_languages(model)
    if getattr(args, "taxonomy", None) and not has_language(languages, wanted):
        return Names(_read_taxonomy(args, [wanted]))
    return names_in(model.taxonomy, languages, wanted)


def targets(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `threshold_for`."""
    if args.confidence is not None and args.precision is None and args.recall is None:
        raise InputError("--confidence needs --precision or --recall")
    return given(args, ["precision", "recall", "confidence"])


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


def note(args: argparse.Namespace, *lines: str) -> None:
    """Tell the user something that is not part of the output."""
    if not args.quiet:
        print(*lines, sep="\n", file=sys.stderr)
