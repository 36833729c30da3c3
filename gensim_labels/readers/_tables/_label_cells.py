"""Work out how a corpus packs several labels into one cell."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from gensim_labels.errors import InputError, warn
from gensim_labels.readers._values import as_list, as_text, is_blank, is_true, written_list

_MARKS = ("|", ";", "\n")
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", "yes", "no", "x"}
_BITS = frozenset({"0", "1", "True", "False"})
_SAMPLE = 20_000  # distinct cells that are kept as evidence
_PREFIXED = re.compile(r"(?:(?:https?://|__label__)[^\s|;]*[^\s,|;](?:,?\s+|$))+")
_BRACKETED = re.compile(r"\[[^\[\];|]*\]|\{[^{};|]*\}")
# Codes such as D006801, 007, cs.LG or GO:0001, but not words.
_CODE = re.compile(r"[A-Za-z_:.-]*\d[\w:./-]*|[a-z-]+\.[A-Za-z-]{2,}")


@dataclass(frozen=True)
class LabelCells:
    """How to read a row's label cells."""

    separator: str = ""
    bracketed: bool = False  # [a, b] and {a,b}, as Spark and PostgreSQL print lists
    flags: tuple[str, ...] = ()  # the labels, where each has a column of yes and no
    floats: bool = False  # pandas writes a column of whole numbers with a gap as 12.0

    def __call__(self, cells: list[Any]) -> list[str]:
        if self.flags:
            return [label for label, cell in zip(self.flags, cells, strict=True) if is_true(cell)]
        labels = [label for cell in cells for label in self._split(cell)]
        if len(labels) > 2 and labels[0] in _BITS and _BITS.issuperset(labels):
            raise InputError("the labels are a vector of 0 and 1; give their ids or names instead")
        return [label.removesuffix(".0") for label in labels] if self.floats else labels

    def _split(self, cell: Any) -> list[str]:
        if not isinstance(cell, str):
            return as_list(cell)
        if (items := _listed(cell.strip())) is not None:
            return items
        if self.bracketed:
            inside = cell.strip()[1:-1].replace("\n", " ")
            return as_list(next(csv.reader([inside], skipinitialspace=True), []))
        return as_list(cell.split(self.separator) if self.separator else cell)


def _listed(text: str) -> list[str] | None:
    if _PREFIXED.fullmatch(text):
        return as_list(re.split(r",?\s+|,(?=https?://|__label__)", text))
    return written_list(text)


class Survey:
    """Evidence from all of a table's label cells. One cell alone seldom tells."""

    def __init__(self, name: str, headers: list[str]) -> None:
        self._name, self._headers = name, headers
        self._marks: Counter[str] = Counter()
        self._texts: dict[str, None] = {}
        self._has_lists = False
        self.rows = 0
        self.several = len(headers) > 1  # whether some row may hold more than one label
        self._plural = len(headers) == 1 and bool(re.search(r"(?i)(?<!s)s\W*$|mesh", headers[0]))

    def add(self, cells: list[Any]) -> None:
        self.rows += 1
        for cell in cells:
            if is_blank(cell):
                continue
            if not isinstance(cell, str) and hasattr(cell, "__len__"):
                self._has_lists = self.several = True
            elif _listed(text := as_text(cell)) is not None:
                self.several = True
            else:
                self.several = self.several or (self._plural and bool(re.search("[|;,\n]", text)))
                self._marks.update(mark for mark in _MARKS if mark in text)
                if len(self._texts) < _SAMPLE:
                    self._texts[text[:1000]] = None

    def decide(self, *, separator: str | None, one_per_row: bool, typed: bool) -> LabelCells:
        """`typed` says that the format has real lists, so that a comma is not a makeshift."""
        if len(self._headers) > 1 and self._texts and {t.lower() for t in self._texts} <= _FLAGS:
            return LabelCells(flags=tuple(self._headers))
        if separator is not None:
            return LabelCells(separator)
        if self._texts and all(re.fullmatch(r"\d+\.0", text) for text in self._texts):
            return LabelCells(floats=True)
        if self._texts and all(_BRACKETED.fullmatch(text) for text in self._texts):
            return LabelCells(bracketed=True)
        if self._has_lists or (one_per_row and not self._plural):
            return LabelCells()
        if self._marks:
            mark = max(_MARKS, key=self._marks.__getitem__)
            if others := [other for other in "|;" if other != mark and self._marks[other]]:
                warn(f"{self._name}: split labels at {mark!r}, not {others[0]!r}; see separator=")
            return LabelCells(mark)
        if one_per_row or (typed and not self._plural):
            return LabelCells()
        return LabelCells(self._weak_mark(ask=not typed))

    def _weak_mark(self, ask: bool) -> str:
        """Commas and spaces also occur inside names, so they need more evidence."""
        plural = self._plural
        for mark in ", ":
            lists = [as_list(text.split(mark)) for text in self._texts if mark in text]
            if not lists:
                continue
            alone = sum(all(item in self._texts for item in items) for items in lists)
            coded = _are_codes({item for items in lists for item in items}, plural)
            tight = mark == "," and not any(re.search(r",\s|\d,\d", text) for text in self._texts)
            if coded or (plural and mark == "," and (tight or _recur(lists, self._texts))):
                return mark
            # Tags such as "python flask" come in any order, unlike the words of a name.
            tags = all(map(str.islower, self._texts)) and _recur(lists, {})
            stand_alone = alone > len(lists) / 2 and (plural or alone > 2)
            if ask and (stand_alone or (plural and (mark == "," or tags))):
                example = next(text for text in self._texts if mark in text)
                raise InputError(
                    f"{self._name}: the labels are ambiguous, as {example!r:.80} may be one or "
                    f"several. Pass separator={mark!r} to split such cells, or separator='' not to."
                )
        return ""


def _are_codes(items: set[str], plural: bool) -> bool:
    """Tell "D001 D002" from a name such as "2,4-D". Under a plural header, less will do."""
    codes = {item for item in items if _CODE.fullmatch(item)}
    shapes = {re.sub(r"\d+", "0", re.sub(r"[A-Za-z]+", "a", code)) for code in codes}
    if not plural:
        return codes == items and len(shapes) == 1
    hyphenated = all(re.fullmatch(r"\w+-\w+", item) for item in items - codes)
    return len(codes) > len(items) / 2 and hyphenated and "0-a" not in shapes


def _recur(lists: list[list[str]], texts: dict[str, None]) -> bool:
    """Tell whether later pieces also come first or alone, unlike the end of "Hinges, Iron"."""
    firsts = {items[0] for items in lists if items} | texts.keys()
    later = [item for items in lists for item in items[1:]]
    return sum(item in firsts for item in later) > len(later) / 2
