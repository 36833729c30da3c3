"""Choose a Snowball stemmer, and run it."""

import Stemmer

from gensim_labels.errors import InputError, warn
from gensim_labels.taxonomy import language_name


def stemmer_language(language: str | None) -> str | None:
    """Return the name of the Snowball stemmer for "fi" or "Finnish", or None if it has none."""
    if language is None:
        return None
    if not isinstance(language, str):
        raise InputError(f"language must be a name such as 'german', or None, not {language!r}")
    name = language_name(language) if language.strip() else ""
    name = "norwegian" if name in ("nb", "nn") else name
    if not has_stemmer(name):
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


def has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        return False
    return True
