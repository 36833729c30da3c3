"""Decide in which language texts are stemmed, and a vocabulary's names are read and shown."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gensim_labels.cli import _inputs
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError, collected_warnings, warn
from gensim_labels.taxonomy import Taxonomy


def choose(args: argparse.Namespace, corpus: Any) -> tuple[str | None, Taxonomy | None]:
    """Return the stemmer's language, and the vocabulary with its names in the texts' language.

    --language decides. Without it the documents do, or else the names, and the user is told.
    """
    from gensim_labels.tagger import find_language

    asked = stated(args)
    if asked:
        return asked[0], names_in(args, asked)
    code = of_documents(corpus)
    taxonomy = names_in(args, [code] if code else [])
    if _words(args) == ["none"]:
        return None, taxonomy
    language = find_language(taxonomy=taxonomy) if code is None else _stemmer(code)
    chosen = language or f"{code or 'unknown'}, which has no stemmer"
    reason = "found from the documents" if code else "going by the labels' names, or by default"
    note(args, f"Language: {chosen} ({reason}; --language sets another)")
    return language, taxonomy


def stated(args: argparse.Namespace) -> list[str]:
    """Return the languages of --language. Its values "auto" and "none" name none."""
    return [] if _words(args) in (["auto"], ["none"]) else args.language or []


def of_documents(corpus: Any) -> str | None:
    """Return the ISO code of a corpus's language, or None if it has too little text."""
    from gensim_labels.tagger import documents_language

    with collected_warnings() as messages:
        code = documents_language(corpus or ())
    for message in messages:
        if message.warning.option != "thesaurus":  # the vocabulary has yet to choose one
            warn(message)
    return code


def names_in(args: argparse.Namespace, languages: Sequence[str]) -> Taxonomy | None:
    """Read the vocabulary's names in the texts' languages. One that lacks them still serves."""
    is_default = list(languages) == ["en"]  # which also takes names that state no language
    try:
        taxonomy = _inputs.taxonomy(args, () if is_default else languages)
    except InputError as error:
        if args.taxonomy_language or len(languages) != 1:
            raise
        taxonomy = _inputs.taxonomy(args)
        warn(f"{error} Its usual names were read instead.")
    if taxonomy is not None and taxonomy.languages not in ((), ("en",)):
        note(args, f"The labels' names were read in {', '.join(taxonomy.languages)}")
    return taxonomy


def next_release(args: argparse.Namespace, model: Any, corpus: Any = None) -> Taxonomy | None:
    """Read --taxonomy in a model's own languages, or in that of its first documents."""
    from gensim_labels._base.display import has_language

    if not args.taxonomy or args.taxonomy_language:
        return _inputs.taxonomy(args)
    languages = list(model.taxonomy.languages)
    if corpus is not None and not any(model.label_counts.values()):
        code = of_documents(corpus)
        if code and not has_language(languages, code):
            return names_in(args, [code])
    release = _inputs.taxonomy_in(args, languages)
    return release if languages else _with_the_same_names(args, model, release)


def report_change(args: argparse.Namespace, before: str | None, model: Any) -> None:
    """Say so if its first documents have given a Tagger another language."""
    from gensim_labels._base.display import has_language

    language = getattr(model, "language", None)
    if language == before:
        return
    note(args, f"Language: {language or 'one without a stemmer'} (found from the documents)")
    names = list(model.taxonomy.languages)
    if language and names and not has_language(names, language) and not args.taxonomy:
        warn(
            f"The labels' names are in {', '.join(names)}. To have them in {language}, give the "
            "vocabulary again as --taxonomy."
        )


def display_names(args: argparse.Namespace, model: Any) -> Any:
    """Return the names to show. --taxonomy may supply a language that the model does not read."""
    from gensim_labels._base import display

    wanted = args.display_language
    if not wanted:
        return display.Names(model.taxonomy)
    languages = display.model_languages(model)
    if getattr(args, "taxonomy", None) and not display.has_language(languages, wanted):
        return display.Names(_inputs.taxonomy_in(args, [wanted]))
    return display.names_in(model.taxonomy, languages, wanted)


def _words(args: argparse.Namespace) -> list[str]:
    return [language.lower() for language in args.language or ()]


def _stemmer(code: str) -> str | None:
    from gensim_labels._base.stemming import stemmer_language

    with collected_warnings():  # nobody asked for a stemmer, so none is missed
        return stemmer_language(code)


def _with_the_same_names(args: argparse.Namespace, model: Any, release: Taxonomy) -> Taxonomy:
    """Find a release's language for a model that does not record that of its own vocabulary."""
    from gensim_labels._base.display import text_language

    if _keeps_the_names(model.taxonomy, release):
        return release
    language = text_language(model)
    if language:
        with suppress(InputError), collected_warnings():
            translation = _inputs.taxonomy_in(args, [language])
            if _keeps_the_names(model.taxonomy, translation):
                return translation
    warn(
        "Most labels have another name now. If it is in another language, pass --taxonomy-language."
    )
    return release


def _keeps_the_names(old: Taxonomy, new: Taxonomy) -> bool:
    named = [label for label in old if label.id in new.index.row and label.name != label.id]
    kept = sum(label.name == new[label.id].name for label in named)
    return 2 * kept >= len(named)
