"""One entry of a vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.markup import card, fact_table
from gensim_labels.errors import InputError
from gensim_labels.taxonomy._languages import language_code

Ids = str | int | Iterable[str | int] | None

FIELDS = ("id", "name", "description", "synonyms", "parents", "notations", "names")


@dataclass(frozen=True, init=False)
class Label:
    """One entry of a vocabulary.

    Parameters
    ----------
    id : str
        Whole numbers become text.
    name : str
        The preferred term. Defaults to the id.
    description : str
        A definition or scope note.
    synonyms : list of str
        Other names for the label.
    parents : list of str
        Ids of the broader labels.
    notations : list of str
        Codes, such as MeSH tree numbers.
    names : dict, optional
        The preferred term by language, such as `{"sv": "böcker"}`. All are matched in texts.

    Examples
    --------
    >>> asthma = Label("D2", "Asthma", parents="D1")
    >>> asthma.name, asthma.parents
    ('Asthma', ('D1',))
    """

    # With `slots=True`, Python before 3.11.4 would replace our `__setstate__`.
    __slots__ = FIELDS

    id: str
    name: str
    description: str
    synonyms: tuple[str, ...]
    parents: tuple[str, ...]
    notations: tuple[str, ...]
    names: Mapping[str, str]

    def __init__(
        self,
        id: str | int,
        name: str | None = "",
        description: str | None = "",
        *,
        synonyms: Ids = (),
        parents: Ids = (),
        notations: Ids = (),
        names: Mapping[str, str] | None = None,
    ) -> None:
        id = checks.identifier("A label's id", id)
        try:
            values = (
                id,
                checks.optional_text("its name", name).strip() or id,
                checks.optional_text("its description", description).strip(),
                checks.identifiers("a synonym", _without_blanks(synonyms)),
                checks.identifiers("a parent", _without_blanks(parents)),
                checks.identifiers("a notation", _without_blanks(notations)),
                _by_language(names),
            )
        except InputError as error:
            raise InputError(f"Label {id!r}: {error}") from None
        self.__setstate__(values)

    @property
    def text(self) -> str:
        """The name and the description.

        Examples
        --------
        >>> print(Label("D2", "Asthma", "Narrowed airways.").text)
        Asthma
        Narrowed airways.
        """
        return f"{self.name}\n{self.description}" if self.description else self.name

    def name_in(self, language: str) -> str:
        """Return the name in a language.

        Parameters
        ----------
        language : str
            A code or an English name, such as "sv" or "swedish".

        Returns
        -------
        str
            `name`, if the label has none in that language.

        Examples
        --------
        >>> Label("p1", "books", names={"sv": "böcker"}).name_in("swedish")
        'böcker'
        """
        code = language_code(language)
        if code in self.names:
            return self.names[code]
        primary = code.partition("-")[0]
        regional = (tag for tag in sorted(self.names) if tag.partition("-")[0] == primary)
        return self.names.get(next(regional, code), self.name)

    def _repr_html_(self) -> str:
        facts = {
            "description": self.description,
            "synonyms": "; ".join(self.synonyms),
            "parents": ", ".join(self.parents),
            "notations": ", ".join(self.notations),
            "names": "; ".join(f"{name} ({language})" for language, name in self.names.items()),
        }
        return card(self.name, "" if self.id == self.name else self.id, fact_table(facts))

    def __hash__(self) -> int:
        return hash((self.id, self.name))

    def __getstate__(self) -> list[Any]:
        return [getattr(self, field) for field in FIELDS]

    def __setstate__(self, values: Sequence[Any]) -> None:
        put = object.__setattr__
        put(self, "id", values[0])
        put(self, "name", values[1])
        put(self, "description", values[2])
        put(self, "synonyms", tuple(values[3]))
        put(self, "parents", tuple(values[4]))
        put(self, "notations", tuple(values[5]))
        put(self, "names", dict(values[6]) if len(values) > 6 else {})  # format 1 had no languages


def restored_label(values: Sequence[Any]) -> Label:
    """Rebuild a label from its fields' values, without the cost of checking them again."""
    label = Label.__new__(Label)
    label.__setstate__(values)
    return label


def _without_blanks(values: Any) -> Any:
    """Drop blank strings, since an empty cell in a table means "none"."""
    if isinstance(values, str):
        values = [values]
    if isinstance(values, list | tuple):
        return [value for value in values if not isinstance(value, str) or value.strip()]
    return values


def _by_language(names: Any) -> dict[str, str]:
    if names is None:
        return {}
    if not isinstance(names, Mapping):
        raise InputError(f"names must be a dict from language to name, not {names!r:.60}")
    texts = {key: checks.optional_text("a name", name).strip() for key, name in names.items()}
    return {language_code(language): text for language, text in texts.items() if text}
