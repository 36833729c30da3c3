"""Work out which labels a cell of parents or children names."""

import re
from collections.abc import Iterable
from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.readers._entries import Entry, ids_by_name
from gensim_labels.readers._values import as_id, as_list, written_list
from gensim_labels.taxonomy import loose

# Ways to say "no parent". They are labels all the same where a row defines them.
_NOTHING = re.compile(
    r"(?i)0|0\.0|-1|-1\.0|-+|–|—|#|\\N|null|none|nil|nan|n/?a|root|top|.*owl[#:]Thing"
)


class References:
    def __init__(self, entries: Iterable[Entry], retired: Iterable[str], separator: str | None):
        entries = list(entries)
        self._ids = {entry.id for entry in entries} | set(retired)
        self._by_name = ids_by_name(entries)
        self._by_code: dict[str, list[str]] = {}
        for entry in entries:
            for code in {*entry.notations, loose(entry.name)}:
                self._by_code.setdefault(code, []).append(entry.id)
        self._separator = separator

    def __call__(self, cell: Any) -> list[str]:
        found = ((self._find(item), item) for item in self._items(cell))
        return [id or item for id, item in found if id or not _NOTHING.fullmatch(item)]

    def count(self, cells: Iterable[Any]) -> int:
        """Count the mentions that name a label."""
        return sum(bool(self._candidates(item)) for cell in cells for item in self._items(cell))

    def _items(self, cell: Any) -> list[str]:
        if not isinstance(cell, str):
            return as_list(cell)
        text = as_id(cell)
        if not text or self._candidates(text):
            return [text] if text else []
        if (items := written_list(text)) is not None:
            return items
        if self._separator is not None:
            return as_list(text.split(self._separator) if self._separator else text)
        for mark in ("|", "\n", ";", ",", " ", "/"):
            items = as_list(text.split(mark))
            known = [bool(self._candidates(item)) for item in items]
            # Names hold commas and spaces, so those part only what is plainly a list.
            plain = mark in "|\n;" or (mark != "/" and all(re.search(r"\d|://", x) for x in items))
            if mark in text and (all(known) or (plain and (any(known) or mark == "|"))):
                return items
        return [text]

    def _candidates(self, text: str) -> list[str]:
        # pandas writes a column of whole numbers with a gap as 12.0.
        for id in (text, text.removesuffix(".0"), f"{text}.0"):
            if id in self._ids and (id == text or id.removesuffix(".0").isdigit()):
                return [id]
        if _NOTHING.fullmatch(text):
            return self._by_name.get(text, [])
        return (
            self._by_name.get(text) or self._by_code.get(text) or self._by_code.get(loose(text), [])
        )

    def _find(self, text: str) -> str | None:
        if text in self._ids:
            return text
        found = list(dict.fromkeys(self._candidates(text)))
        if len(found) > 1:
            raise InputError(f"{text!r} is ambiguous: it names {examples(found)}. Use an id.")
        return found[0] if found else None
