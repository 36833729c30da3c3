"""Snowball's stemmers, which change between releases of PyStemmer."""

from collections.abc import Sequence
from functools import cache
from importlib import metadata

import Stemmer

from gensim_labels.errors import InputError, ModelFileError, examples, warn
from gensim_labels.taxonomy import language_name


@cache
def version() -> str:
    """`Stemmer.version()` lags behind the package's."""
    return metadata.version("PyStemmer")


def stemmer_language(language: str | None) -> str | None:
    """Give the name of the Snowball stemmer for "fi" or "Finnish", or None where there is none."""
    if language is None:
        return None
    if not isinstance(language, str):
        raise InputError(f"language must be a name such as 'german', or None, not {language!r}")
    name = language_name(language) if language.strip() else ""
    name = "norwegian" if name in ("nb", "nn") else name
    if not _exists(name):
        warn(
            f"There is no stemmer for {language!r}, so words stay as they are; language=None says "
            f"so without this warning. Stemmers: {', '.join(Stemmer.algorithms())}."
        )
        return None
    return name


def stems(words: list[str], language: str | None) -> list[str]:
    if language is None:
        return list(words)
    # A stemmer has state, so threads cannot share one. Making one is cheap.
    found = Stemmer.Stemmer(language, 0).stemWords(words)
    return [stem or word for stem, word in zip(found, words, strict=True)]


def require(language: str | None, trained_with: str | None) -> None:
    """Refuse a saved model whose language the installed PyStemmer lacks."""
    if language is not None and not _exists(language):
        raise ModelFileError(
            f"This Tagger needs a stemmer for {language!r}, which the installed PyStemmer "
            f"{version()} lacks. Install {_named(trained_with)}."
        )


def agrees(changed: Sequence[str], trained_with: str | None) -> bool:
    """Tell whether all words still get their saved stems, and warn of the `changed` ones."""
    if changed:
        warn(
            f"The installed PyStemmer {version()} stems some of this Tagger's words differently "
            f"than in training, such as {examples(changed)}. Other forms of those words will be "
            f"missed. Install {_named(trained_with)}, or train a new Tagger."
        )
    return not changed


def _exists(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        return False
    return True


def _named(trained_with: str | None) -> str:
    return f"PyStemmer {trained_with}" if trained_with else "the PyStemmer that it was trained with"
