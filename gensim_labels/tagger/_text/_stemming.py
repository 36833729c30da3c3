"""Notice when the installed PyStemmer differs from the one that a Tagger was trained with."""

from collections.abc import Sequence
from functools import cache
from importlib import metadata

from gensim_labels._base.stemming import has_stemmer
from gensim_labels.errors import ModelFileError, examples, warn


@cache
def version() -> str:
    """`Stemmer.version()` lags behind the package's."""
    return metadata.version("PyStemmer")


def require(language: str | None, trained_with: str | None) -> None:
    """Refuse a saved model whose language the installed PyStemmer lacks."""
    if language is not None and not has_stemmer(language):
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


def _named(trained_with: str | None) -> str:
    return f"PyStemmer {trained_with}" if trained_with else "the PyStemmer that it was trained with"
