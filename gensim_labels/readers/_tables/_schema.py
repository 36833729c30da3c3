"""How a header finds its role, in either kind of table."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.unicode import normalized
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._problems import COLUMNS
from gensim_labels.readers._tables._header_words import phrase_of
from gensim_labels.taxonomy import language_code, language_name

Roles = dict[str, list[int]]  # the positions of each role's columns, the preferred one first
UP = "(parent|broader|supercategory|superclass)"
MAX_GUESSED = 1000  # columns. Among more, some word fits by chance.
# A tag that ends a header such as label_fi. Only after "@" may it be "id" or have three letters.
_LANGUAGE = re.compile(
    r"(?i)(.+?)[\s_@.:(\[-]+((?:(?<=@)[a-z]{2,3}|(?!id)[a-z]{2})(?:[-_][a-z\d]{2,4})*)[)\]]?"
)
_TRANSLATED = "(?P<noun>(?i:name|label|title|term|description|desc|definition))"
_LANGUAGE_BEFORE = re.compile(rf"(?P<language>[A-Za-z]{{4,}})[ _]{_TRANSLATED}")
_LANGUAGE_BEHIND = re.compile(
    rf"{_TRANSLATED}(?:[ _(]+(?=\w{{3}})|(?=[A-Z]))(?P<language>[A-Za-z]{{2,}})\)?"
)
_ANNIF_LABEL = re.compile(r"label_(?!ur[il]$|key$|alt$)([a-z]{2,3}(?:-\w+)*)")
_DSPACE = re.compile(
    r"(?i)^dc(?:terms)?\.(?:(subject).*|(?:\w+\.(?=abstract|issued))?(\w+)(?:\[.*)?)$"
)


@lru_cache(maxsize=1024)
def key(header: str) -> str:
    """Ignore case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, normalized("NFKD", header[:200]).casefold()))


@dataclass(frozen=True, eq=False)
class Schema:
    """The roles of one kind of table."""

    # Patterns of headers. A role takes the columns of its first pattern that matches any.
    headers: Mapping[str, str]
    numbered: Sequence[str]  # roles whose headers may have a number, as in "Parent 2"
    translated: Sequence[str]  # roles whose headers may have a language
    complete: Callable[[Roles, Sequence[str]], None]  # rules that look at all headers
    essential: Sequence[str]  # a table needs one of these roles
    examples: Sequence[list[str]]  # of roles in order
    unheaded: Sequence[str] = ()  # roles that no header has

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys(self.headers.values()), *self.unheaded]

    def role(self, name: object) -> str:
        """Check a name in `columns=`. A header that has the role will do, as "parents" does."""
        match = (str(name), 0) if name in self.names else self._known(str(name))
        if not match:
            message = f"{name!r} is not a role for columns=. Use {examples(self.names, 20)}."
            raise InputError(message, option="columns")
        return match[0]

    def roles(self, headers: Sequence[str]) -> Roles:
        if len(headers) > COLUMNS.most:  # these are the keys of a map, or a table that is refused
            return {}
        starts = tuple([header[:200] for header in headers])  # a cell of data may be vast
        return {role: list(columns) for role, columns in self._roles(starts).items()}

    @lru_cache(maxsize=64)  # noqa: B019 - there are two schemas, and JSON repeats its keys
    def _roles(self, headers: tuple[str, ...]) -> Roles:
        matches = {at: x for at, x in enumerate(map(self._match, respelled(headers))) if x}
        best = dict(sorted(matches.values(), reverse=True))  # each role's lowest tier comes last
        roles = {role: [at for at in matches if matches[at] == (role, best[role])] for role in best}
        self.complete(roles, headers)
        return {role: columns for role, columns in roles.items() if columns}

    def knows(self, header: str) -> str | None:
        """Return the role of a header that is known as a whole."""
        match = self._match(respelled([header[:200]])[0])
        return match and match[0]

    def languages(self, headers: Sequence[str]) -> list[str]:
        """Give each header's language tag, or ""."""
        tagged = [x if "@" in x or not self._known(key(x)) else "" for x in respelled(headers)]
        return [found[2] if found else "" for found in map(_LANGUAGE.fullmatch, tagged)]

    def _known(self, key: str) -> tuple[str, int] | None:
        """Return a header's role, and the position of its pattern."""
        found = self._pattern.fullmatch(key)
        if not found:
            return None
        tier = int(str(found.lastgroup)[1:])
        return list(self.headers.values())[tier], tier

    @cached_property
    def _pattern(self) -> re.Pattern:
        return re.compile("|".join(f"(?P<_{n}>{x})" for n, x in enumerate(self.headers)))

    @lru_cache(maxsize=4096)  # noqa: B019 - cells of data repeat, and are tried as headers
    def _match(self, header: str) -> tuple[str, int] | None:
        if not header or len(header) > 120:
            return None
        bare = re.sub(r"^(skos|dc|dcterms|dct|rdfs|owl):", "", header)
        match = None if "@" in bare[1:] else self._known(key(bare))
        if match:
            return match
        match = self._known(re.sub(r"\d+", "", key(bare)))
        if match and match[0] in self.numbered:
            return match
        found = _LANGUAGE.fullmatch(bare)
        match = self._known(key(found[1])) if found else None
        if match:
            return match if match[0] in self.translated else None
        # A remark, as in "Parent (optional)", or a property's URI. Plain headers come first.
        match = self._known(key(re.sub(r"^https?://.*[#/]|\s*[(\[].*[)\]]$", "", bare)))
        return match and (match[0], match[1] + 100)


def spare(roles: Roles, headers: Sequence[str]) -> dict[int, str]:
    """Return the columns that have a name, and not one that pandas made up, but no role."""
    taken = {at for columns in roles.values() for at in columns}
    free = {at: name for at, name in enumerate(headers) if name and at not in taken}
    return {at: name for at, name in free.items() if not name.startswith("Unnamed: ")}


def is_annif_vocabulary(headers: Sequence[str]) -> bool:
    labels = [header for header in headers if _ANNIF_LABEL.fullmatch(header.lower())]
    has_name = not {"name", "label", "preflabel", "title"}.isdisjoint(map(key, headers))
    return "uri" in map(key, headers) and bool(labels) and not has_name


def respelled(headers: Sequence[str]) -> list[str]:
    """Give plain headers for those of Annif and DSpace, and for those with a language."""
    if is_annif_vocabulary(headers):  # where label_id is Indonesian and label_no Norwegian
        return [_ANNIF_LABEL.sub(r"label@\1", header.lower()) for header in headers]
    plain = (_DSPACE.sub(r"\1\2", header) for header in headers)  # dc.description.abstract[en]
    return list(map(_with_language_tag, plain))


def _with_language_tag(header: str) -> str:
    """Return "Name@fr" for "French name", "Name_FRA" and "NameFR"."""
    found = _LANGUAGE_BEFORE.fullmatch(header) or _LANGUAGE_BEHIND.fullmatch(header)
    if found is None:
        return header
    word = found["language"].lower()
    code = language_code(word)
    is_listed = language_name(code) != code and word not in ("id", "no", "cat")
    return f"{found['noun']}@{code}" if is_listed else header


def with_head(roles: Roles, headers: Sequence[str], heads: str) -> list[int]:
    """Return the spare columns whose header has such a head, as "Genre ID" has "id"."""
    phrases = {at: phrase_of(header) for at, header in spare(roles, headers).items()}
    return [
        at
        for at, (modifiers, head) in phrases.items()
        if re.fullmatch(heads, head) and not any(re.fullmatch(UP, word) for word in modifiers)
    ]


def is_believable(roles: Roles, headers: Sequence[str], guessed: Roles) -> bool:
    """A row of data may well have a cell such as "some text", but seldom more than that."""
    columns = [at for found in guessed.values() for at in found]
    return bool(roles) or len(guessed) > 1 or all(" " not in headers[at] for at in columns)
