"""Read the corpus and the vocabulary that the command line names."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

import gensim_labels
from gensim_labels._utils.files import as_path
from gensim_labels.cli._messages import about_the_taxonomy
from gensim_labels.cli._options import FILE_OPTIONS, given
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy


def corpus(args: argparse.Namespace) -> Any:
    options = given(args, [*FILE_OPTIONS, "years", "thesaurus"])
    return gensim_labels.read_corpus(args.corpus, **options)


def taxonomy(args: argparse.Namespace, languages: Sequence[str] = ()) -> Taxonomy | None:
    """Read --taxonomy, if it was given, in --taxonomy-language or else in `languages`."""
    if args.taxonomy is not None:
        return taxonomy_in(args, args.taxonomy_language or languages)
    options = given(args, [*FILE_OPTIONS, "language", "hierarchy"], "taxonomy_")
    if options:
        raise InputError(f"--taxonomy-{next(iter(options))} needs --taxonomy")
    return None


def taxonomy_in(args: argparse.Namespace, languages: Sequence[str]) -> Taxonomy:
    """Read --taxonomy in these languages, whatever --taxonomy-language says."""
    options = given(args, [*FILE_OPTIONS, "hierarchy"], "taxonomy_")
    if languages:
        options["language"] = list(languages)
    with about_the_taxonomy(args):
        return gensim_labels.read_taxonomy(args.taxonomy, **options)


def paths(args: argparse.Namespace, corpus: Any = None) -> list[str]:
    """Return the files of the vocabulary and of the corpus."""
    return [*(args.taxonomy or ()), *(corpus.paths if corpus else ())]


def about_decisions(paths: Sequence[str], decisions: Sequence[Any]) -> str:
    accepted = sum(len(one.accepted) for one in decisions)
    rejected = sum(len(one.rejected) for one in decisions)
    files = paths[0] if len(paths) == 1 else f"{len(paths):,} reviews together"
    return f"{files}: {accepted:,} yes and {rejected:,} no, on {len(decisions):,} documents"


def split_off_reviews(arguments: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the reviews among these files and globs, and the other files."""
    from gensim_labels.review import is_review

    reviews: list[str] = []
    others: list[str] = []
    for argument in arguments:
        is_glob = argument != "-" and not as_path(argument).exists()
        matches = gensim_labels.read_corpus(argument).paths if is_glob else [argument]
        for path in matches:
            if is_review(path):
                reviews.append(path)
            else:
                others.append(path)
    return reviews, others
