"""Work out how a corpus packs several labels into one cell."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import LABEL_CELL
from gensim_labels.readers._tables import _label_studio
from gensim_labels.readers._tables._label_studio import Answer
from gensim_labels.readers._values import as_list, as_text, is_blank, is_true, printed, split

FLAGS = frozenset({"", "0", "1", "0.0", "1.0", "true", "false", "yes", "no", "x"})
_MARKS = ("|", ";", "\n")
_BITS = frozenset({"0", "1", "True", "False"})
_SAMPLE = 20_000  # distinct cells that are kept as evidence
_PREFIXED = re.compile(r"(?:(?:https?://|urn:|info:|__label__)[^\s|;]*[^\s,|;](?:,?\s+|$))+")
_BRACKETED = re.compile(r"\[[^\[\];|]*\]|\{[^{};|]*\}")
# Codes such as D006801, 007, cs.LG or GO:0001, but not words.
_CODE = re.compile(r"[A-Za-z_:.-]*\d[\w:./-]*|[a-z-]+\.[A-Za-z-]{2,}")


@dataclass(frozen=True)
class LabelCells:
    """How to read a row's label cells."""

    separator: str = ""
    bracketed: bool = False  # [a, b] and {a,b}, as Spark and PostgreSQL print lists
    flags: tuple[str, ...] = ()  # the labels, where each has a column of yes and no
    suffix: str = ""  # the pattern of what follows a label and is no part of it
    spellings: Mapping[Answer, str] = field(default_factory=dict)  # where a name is not enough

    def __call__(self, cells: Sequence[Any]) -> list[str]:
        if self.flags:
            pairs = zip(self.flags, cells, strict=True)
            return [label for label, cell in pairs if str(cell) != "0" and is_true(cell)]
        labels = self._split(cells[0]) if len(cells) == 1 else [*chain(*map(self._split, cells))]
        if len(labels) > 2 and labels[0] in _BITS and _BITS.issuperset(labels):
            raise InputError("the labels are a vector of 0 and 1; give their ids or names instead")
        return [re.sub(self.suffix, "", label) for label in labels] if self.suffix else labels

    def _split(self, cell: Any) -> list[str]:
        if not isinstance(cell, str):
            return _in_object(cell, self.spellings)
        items = _listed(cell.strip())
        if items is not None:
            return _in_object(items, self.spellings)
        if self.bracketed:
            inside = cell.strip()[1:-1].replace("\n", " ")
            return as_list(next(csv.reader([inside], skipinitialspace=True), []))
        return as_list(cell.split() if self.separator == " " else split(cell, self.separator))


def _listed(text: str) -> Any:
    if len(text) > LABEL_CELL.most:
        raise InputError(f"the labels exceed the limit of {LABEL_CELL.most:,} characters")
    if _PREFIXED.fullmatch(text):
        return re.split(r",?\s+|,(?=https?://|__label__)", text)
    return printed(text)


def _in_object(value: Any, spellings: Mapping[Answer, str]) -> list[str]:
    """Return the labels of a list, or of what spaCy, Label Studio or doccano writes."""
    items = value if isinstance(value, list) else [value]
    if not (items and isinstance(items[0], dict) and all(isinstance(x, dict) for x in items)):
        return as_list(value)
    if _label_studio.are_annotations(items):
        return [spellings.get(x, x.path[-1]) for x in _label_studio.answers(items)]
    if all(x.keys() >= {"label", "user"} for x in items):  # doccano's, with an id of their own
        return as_list([x["label"] for x in items])
    flags = value if isinstance(value, dict) and str(value.get("id")) not in ("0", "1") else {}
    if all(x.keys() == {"label", "value"} for x in items):  # spaCy's training files
        flags = {str(x["label"]): x["value"] for x in items}
    if flags and all(is_blank(x) or str(x).lower() in FLAGS for x in flags.values()):
        return as_list([label for label, flag in flags.items() if is_true(flag)])
    return as_list(value)


class Survey:
    """Evidence from all of a table's label cells. One cell alone seldom tells."""

    def __init__(self, source: Source, headers: list[str]) -> None:
        self._source, self._headers, self.rows = source, headers, 0
        self._marks: Counter[str] = Counter()
        self._texts: dict[str, None] = {}
        self._answers: set[Answer] = set()
        self._has_lists = False
        self.several = len(headers) > 1  # whether some row may hold more than one label
        self._plural = len(headers) == 1 and bool(
            re.search(r"(?i)(?<!s)s\W*$|mesh|^DE$", headers[0])
        )

    def add(self, cells: Sequence[Any]) -> None:
        self.rows += 1
        if len(cells) > 100 and set(map(type, cells)) <= {str, int, bool}:  # mostly 0 and 1
            cells = list(dict.fromkeys(cells))
        for cell in filterfalse(is_blank, cells):
            if not isinstance(cell, str) and hasattr(cell, "__len__"):
                self._has_lists = self.several = True
                self._note_answers(cell)
                continue
            text = as_text(cell)
            listed = _listed(text)
            if listed is not None:
                self.several = True
                self._has_lists |= isinstance(listed, dict)  # a lone choice is written bare
                self._note_answers(listed)
            else:
                self.several = self.several or (self._plural and bool(re.search("[|;,\n]", text)))
                self._marks.update([mark for mark in _MARKS if mark in text])
                if len(self._texts) < _SAMPLE:
                    self._texts[text[:1000]] = None

    def _note_answers(self, value: Any) -> None:
        if _label_studio.are_annotations(value):
            self._answers.update(_label_studio.answers(value))

    def long_spellings(self) -> dict[Answer, str]:
        """Return the spellings of Label Studio's answers that share a name."""
        questions = sorted({answer.question for answer in self._answers})
        if len(questions) > 1 and "labels" not in (self._source.options.columns or ()):
            advice = {"labels": questions[0]}
            self._source.warn(
                f"the answers to {len(questions)} questions ({examples(questions)}) all became "
                f"labels. To take one, pass columns={advice}.",
                option="columns",
                values=[advice],
            )
        return _label_studio.long_spellings(self._answers)

    def decide(self, one_per_row: bool, typed: bool) -> LabelCells:
        """`typed` says that the format has real lists, so that a comma is not a makeshift."""
        texts = self._texts
        if len(self._headers) > 1 and texts and FLAGS.issuperset(map(str.lower, texts)):
            return LabelCells(flags=tuple(self._headers))
        separator = self._source.options.separator
        if separator is not None:
            return LabelCells(separator)
        if texts and all(re.fullmatch(r"\d+\.0", text) for text in texts):
            return LabelCells(suffix=r"\.0$")  # as pandas writes whole numbers beside a gap
        if texts and all(map(_BRACKETED.fullmatch, texts)):
            return LabelCells(bracketed=True)
        if self._has_lists or (one_per_row and not self._plural):
            return LabelCells()
        if self._marks:
            mark = max(_MARKS, key=self._marks.__getitem__)
            others = [other for other in "|;" if other != mark and self._marks[other]]
            if others:
                cause = f"split labels at {mark!r}, not {others[0]!r}; see separator="
                self._source.warn(cause, option="separator")
            return LabelCells(mark)
        if one_per_row or (typed and not self._plural):
            return LabelCells()
        return LabelCells(next((x for x in "#, " if self._parts_labels(x, ask=not typed)), ""))

    def _parts_labels(self, mark: str, ask: bool) -> bool:
        """Commas, spaces and doccano's "#" also occur inside names, so they need more evidence."""
        texts, plural = self._texts, self._plural
        parted = {text: as_list(split(text, mark)) for text in texts}
        lists = {text: items for text, items in parted.items() if len(items) > 1}
        pieces = {item for items in lists.values() for item in items}
        alone = sum(all(item in texts for item in items) for items in lists.values())
        doubtful = alone > len(lists) / 2 and (plural or alone > 2)
        if mark == "#":  # doccano sorts them; a URI or "Room #2" is one label
            doubtful = all(x == sorted(x) and ":" not in x[0] for x in lists.values())
            doubtful = doubtful and not any(" #" in text for text in lists)
            sure = doubtful and (len(pieces) < sum(map(len, lists.values())) or pieces & {*texts})
        elif mark == ",":
            tight = not any(re.search(r",\s|\d,\d", text) for text in lists)
            sure = _are_codes(pieces, plural) or (plural and (tight or _recur(lists, texts)))
            doubtful = doubtful or plural
        else:
            are_uris = self._headers[0].lower().endswith("uris") if lists else False
            sure = are_uris or _are_codes(pieces, plural)
            # Tags such as "python flask" come in any order, unlike the words of a name.
            doubtful = doubtful or (plural and all(map(str.islower, texts)) and _recur(lists, {}))
        if lists and ask and doubtful and not sure:
            raise self._source.error(
                f"the labels are ambiguous, as {next(iter(lists))!r:.80} may be one or "
                f"several. Pass separator={mark!r} to split such cells, or separator='' not to.",
                option="separator",
                values=[mark, ""],
            )
        return bool(lists and sure)


def _are_codes(items: set[str], plural: bool) -> bool:
    """Tell "D001 D002" from a name such as "2,4-D". Under a plural header, less will do."""
    codes = {item for item in items if _CODE.fullmatch(item)}
    shapes = {re.sub(r"\d+", "0", re.sub(r"[A-Za-z]+", "a", code)) for code in codes}
    if not plural:
        return codes == items and len(shapes) == 1
    hyphenated = all(re.fullmatch(r"\w+-\w+", item) for item in items - codes)
    return len(codes) > len(items) / 2 and hyphenated and "0-a" not in shapes


def _recur(lists: dict[str, list[str]], texts: dict[str, None]) -> bool:
    """Tell whether later pieces also come first or alone, unlike the end of "Hinges, Iron"."""
    firsts = {items[0] for items in lists.values()} | texts.keys()
    later = [item for items in lists.values() for item in items[1:]]
    return sum(item in firsts for item in later) > len(later) / 2
