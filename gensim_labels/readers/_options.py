"""What a caller may tell the readers."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gensim_labels.errors import InputError

Columns = Sequence[str | None] | Mapping[str, str | int | Sequence[str | int] | None]


@dataclass(frozen=True)
class Options:
    format: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    languages: tuple[str, ...] = ()
    hierarchy: str | None = None
    # Among several parts of a vocabulary, `columns` is meant for those that need it.
    shared: bool = False

    def __post_init__(self) -> None:
        for name in ("format", "encoding", "separator"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be text, not {value!r}")
        if not isinstance(self.sheet, str | int | None):
            raise InputError(f"sheet must be a name or a position, not {self.sheet!r}")
        if not isinstance(self.columns, list | tuple | Mapping | None):
            raise InputError(
                "columns must be a list of roles, for a file without a header, or a dict from "
                f"role to header, not {self.columns!r}"
            )
        if self.hierarchy not in (None, "codes"):
            raise InputError(f"hierarchy must be 'codes' or None, not {self.hierarchy!r}")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}") from None

    @property
    def language(self) -> str | None:
        """The language of names and descriptions."""
        return self.languages[0] if self.languages else None
