"""What a table's columns hold, which has a say in their roles beside their headers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from statistics import median
from typing import Any

from gensim_labels._utils.caching import cached_property
from gensim_labels.readers._tables._layout import Row, Table, with_the_rest
from gensim_labels.readers._tables._schema import Schema
from gensim_labels.readers._values import is_blank

SAMPLE = 200  # rows that show what kind of thing a column holds
_NOTHING = {"[]", "{}", "NA", "N/A", "nan", "NaN", "null", "NULL", "None", "\\N", "-"}
_CODE = re.compile(r"\S*\d\S*|[A-Z]{1,4}")
_WORD = re.compile(r"[^\W\d_]{2}")
_LONG_TEXT = 8  # words
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{2}")  # a word of Thai or CJK


def is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace() or cell in _NOTHING
    return len(cell) == 0 if hasattr(cell, "__len__") else is_blank(cell)


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def length_in_words(text: str) -> int:
    return len(text.split()) + len(_UNSPACED.findall(text))


class Content:
    """Answers from a table's first rows. Only the check for an empty column reads them all."""

    def __init__(self, table: Table, rows: Sequence[Row] | None = None) -> None:
        self.table, self._rows = table, rows
        self._filled: dict[int, bool] = {}

    @cached_property
    def sample(self) -> list[Sequence[Any]]:
        rows = self._rows or self.table.first_rows or self.table.rows()
        width = self.table.width  # a workbook's rows end at their last filled cell
        return [[*cells, *[None] * (width - len(cells))] for _, cells in islice(rows, SAMPLE)]

    def texts(self, at: int) -> list[str]:
        """Return the start of each filled cell in the sample."""
        cells = (row[at] for row in self.sample if at < len(row))
        return [str(cell)[:1000].strip() for cell in cells if not is_empty(cell)]

    def is_filled(self, at: int) -> bool:
        if at not in self._filled:
            rest = (not is_empty(cells[at]) for _, cells in self.all_rows())
            self._filled[at] = bool(self.texts(at)) or any(rest)
        return self._filled[at]

    def all_rows(self) -> Iterable[Row]:
        yield from self._rows or self.table.rows()

    def has_codes(self, at: int) -> bool:
        texts = self.texts(at)
        return bool(texts) and all(map(is_code, texts))

    def has_words(self, at: int) -> bool:
        """Tell text from numbers, codes and links."""
        texts = self.texts(at)
        wordy = sum(bool(_WORD.search(text)) and not is_code(text) for text in texts)
        links = sum(bool(re.fullmatch(r"\w+://\S+", text)) for text in texts)
        return wordy - links > len(texts) / 2

    def has_long_text(self, at: int) -> bool:
        """Tell sentences from short values, and from lists of authors or other names."""
        if any(not isinstance(x[at], str) and not is_empty(x[at]) for x in self.sample if x[at:]):
            return False
        texts = self.texts(at)
        if not texts or median(map(length_in_words, texts)) < _LONG_TEXT:
            return False
        words = [word for text in texts[:20] for word in text.split()]
        in_lists = sum(word[-1] in ",;|" or word[0] in "[{" for word in words)
        return in_lists < len(words) / 4 and self.has_words(at)


def given_roles(table: Table, schema: Schema) -> set[str]:
    """Return the roles that the caller has decided, which content never overrules."""
    columns = table.source.options.columns
    if isinstance(columns, Mapping):
        return {schema.role(role) for role in columns}
    return set(schema.names) if columns is not None or not table.header else set()


def roles_without(table: Table, schema: Schema, passed_over: Iterable[int]) -> dict[str, list[int]]:
    """Return the roles that the headers would have if these columns were not there."""
    gone = set(passed_over)
    header = ["" if at in gone else name for at, name in enumerate(table.header)]
    given = {role: table.roles.get(role, []) for role in given_roles(table, schema)}
    return with_the_rest(header, schema, given)


def prefer_filled(content: Content, schema: Schema, roles: Iterable[str]) -> None:
    """Give each of these roles, if all its columns are empty, to the next that are not."""
    table = content.table
    given = given_roles(table, schema)
    for role in (role for role in roles if role in table.roles and role not in given):
        others = {at for other in table.roles if other != role for at in table.roles[other]}
        columns, empty = table.roles[role], []
        while columns and not any(map(content.texts, columns)):
            empty += columns
            rivals = roles_without(table, schema, empty).get(role, [])
            rivals = [at for at in rivals if at not in others and at not in empty]
            if (rivals or columns is not table.roles[role]) and any(
                map(content.is_filled, columns)
            ):
                break
            columns = rivals
        if columns:
            table.roles[role] = columns
