"""Choose among the languages that a vocabulary offers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from gensim_labels.errors import InputError, examples
from gensim_labels.readers._entries import Vocabulary
from gensim_labels.taxonomy import language_code


@lru_cache(maxsize=1024)
def main_code(tag: str) -> str:
    """Return "en" for "en-GB" or "eng"."""
    return language_code(tag).partition("-")[0] if tag.strip() else ""


def by_preference(tags: Iterable[str], language: str | None) -> list[str]:
    """Order language tags: the wanted one, its dialects, untagged, English, then as given."""
    wanted = language or "en"

    def rank(tag: str) -> tuple[bool, ...]:
        main, spelled = main_code(tag), tag.lower().replace("_", "-")
        return spelled != wanted, main != main_code(wanted), tag != "", main != "en"

    return sorted(tags, key=rank)


def keep_languages(vocabulary: Vocabulary, wanted: Sequence[str]) -> None:
    """Keep only the wanted languages' names, and let the first give each label's own."""
    entries = vocabulary.entries.values()
    offered = Counter(tag for entry in entries for tag in entry.names)
    codes = [main_code(tag) for tag, _ in offered.most_common()]
    for language in wanted:
        if main_code(language) not in codes and (codes or len(wanted) > 1):
            has = examples(sorted(offered), 30) or "no language tags; give a file for each"
            raise InputError(
                f"no name is in language={language!r}. It has {has}.",
                option="language",
                values=[language],
            )
    if wanted and codes:
        vocabulary.languages = tuple(wanted)
    elif not vocabulary.languages:
        read = Counter(tag for x in entries for tag, name in x.names.items() if name == x.name)
        usual = [main_code(tag) for tag, uses in read.most_common(1) if uses > len(entries) / 2]
        vocabulary.languages = ("en",) if "en" in codes else tuple(usual)
    for entry in entries:
        names = {x: name for x in vocabulary.languages if (name := _name_in(entry.names, x))}
        if wanted and codes:
            entry.name = names.get(wanted[0], entry.name)
        if names and names.get(vocabulary.languages[0]) == entry.name:
            del names[vocabulary.languages[0]]
        entry.names = names


def _name_in(names: Mapping[str, str], language: str) -> str:
    if language in names:
        return names[language]
    tags = [tag for tag in names if main_code(tag) == main_code(language)]
    return names[by_preference(tags, language)[0]] if tags else ""
