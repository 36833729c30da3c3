"""One entry of a vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.errors import InputError

Ids = str | int | Iterable[str | int] | None


@dataclass(frozen=True, init=False, slots=True)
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
    parents : list of str
        Ids of the broader labels.
    notations : list of str
        Codes, such as MeSH tree numbers.
    """

    id: str
    name: str
    description: str
    synonyms: tuple[str, ...]
    parents: tuple[str, ...]
    notations: tuple[str, ...]

    def __init__(
        self,
        id: str | int,
        name: str | None = "",
        description: str | None = "",
        *,
        synonyms: Ids = (),
        parents: Ids = (),
        notations: Ids = (),
    ) -> None:
        id = checks.identifier("A label's id", id)
        try:
            self._fill(
                id,
                checks.optional_text("its name", name).strip() or id,
                checks.optional_text("its description", description).strip(),
                checks.identifiers("a synonym", _without_blanks(synonyms)),
                checks.identifiers("a parent", _without_blanks(parents)),
                checks.identifiers("a notation", _without_blanks(notations)),
            )
        except InputError as error:
            raise InputError(f"Label {id!r}: {error}") from None

    @property
    def text(self) -> str:
        """The name and the description."""
        return f"{self.name}\n{self.description}" if self.description else self.name

    def _fill(self, *values: Any) -> None:
        for field, value in zip(self.__slots__, values, strict=True):
            object.__setattr__(self, field, value)

    def _row(self) -> list[Any]:
        return [getattr(self, field) for field in self.__slots__]

    @classmethod
    def _from_row(cls, row: list[Any]) -> "Label":
        """Rebuild a saved label. Checking MeSH's synonyms again would double a model's load."""
        label = cls.__new__(cls)
        label._fill(*row[:3], *map(tuple, row[3:]))
        return label


def _without_blanks(values: Any) -> Any:
    """An empty cell in a table means "none", not a value."""
    if isinstance(values, str):
        values = [values]
    if isinstance(values, list | tuple):
        return [value for value in values if not isinstance(value, str) or value.strip()]
    return values
