"""Stream the records of JSON Lines, of a JSON array, or of an object around such an array.

The json module parses each record; this only finds where the next starts. ijson would refuse the
NaN that Python writes, unescaped tabs and BioASQ's opening, and would not tell a record's line.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import NESTING, RECORD, TRUNCATED

_WRAPPER = (
    r"""(?i)["'](articles|documents|docs|data|records|items|results|rows|papers|posts|examples"""
    r"""|instances|entries|corpus|dataset)["']\s*[:=]\s*\[(?=\s*[{\]])"""  # BioASQ: {'articles'=[
)
_GAP = re.compile(r"[\s,]*")
_LOOKAHEAD = 1024
_BRACES_AS_BRACKETS = bytes.maketrans(b"{}", b"[]")
_NO_MARKS = bytes(set(range(256)) - set(b'",[]{}'))

# Numbers stay text, so that the id 1.10 is not 1.1. pandas writes whole numbers as 12.0.
_DECODER = json.JSONDecoder(
    strict=False,  # tabs and line breaks that the writer did not escape
    parse_int=str,
    parse_float=lambda text: text.removesuffix(".0"),
    parse_constant=lambda _: None,
)


class _Window:
    """A stretch of the text that always holds the value being read, which starts at `at`."""

    def __init__(self, source: Source) -> None:
        self._source, self._chunks = source, source.chunks(whole_lines=False)
        self.text, self.at, self.line = "", 0, 1
        self._move(0)

    def take(self, pattern: str) -> bool:
        found = re.compile(pattern).match(self.text, self.at)
        if found:
            self._move(found.end())
        return bool(found)

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except RecursionError:
                raise self._source.error(NESTING, self.line) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 12
                if cut and self._grow():
                    continue
                cause = f"the JSON is malformed ({error.msg})"
                if cut:
                    cause += f", or {TRUNCATED}"
                line = self.line + self.text.count("\n", self.at, error.pos)
                raise self._source.error(cause, line) from None
            self._move(end)
            return value

    def items(self) -> Iterator[tuple[int, Any]]:
        while not self.take("]"):
            yield self.line, self.value()

    def _move(self, to: int) -> None:
        while gap := _GAP.match(self.text, to):
            self.line += self.text.count("\n", self.at, gap.end())
            self.at, to = gap.end(), 0
            if len(self.text) - self.at >= _LOOKAHEAD or not self._grow():
                return

    def _grow(self) -> bool:
        """Double the unread text, so that a long value is scanned only a few times."""
        text = self.text[self.at :]
        size = len(text)
        self._source.check(size, RECORD, self.line)
        for _, chunk in self._chunks:
            text += chunk
            if len(text) > min(2 * size, RECORD.most):
                break
        if len(text) > size:
            self.text, self.at = text, 0
        return len(text) > size


def values(source: Source, *, unwrap: bool) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line. An outer array gives its items.

    With `unwrap`, so does an array in the first object under a key such as "articles".
    """
    window = _Window(source)
    while window.at < len(window.text):
        line = window.line
        if window.take(r"\["):
            yield from window.items()
        elif unwrap and window.take("{"):
            fields: dict[str, Any] = {}
            unwrap = False
            while not window.take("}"):
                if not fields.keys() & {"text", "abstract", "labels"} and window.take(_WRAPPER):
                    unwrap = True  # pages of results may follow one another
                    yield from window.items()
                else:
                    key = str(window.value())
                    if not window.take(":"):
                        raise source.error(f"the JSON is malformed, or {TRUNCATED}", window.line)
                    fields[key] = window.value()
            yield from () if unwrap else [(line, fields)]
        else:
            yield line, window.value()


def longest_list(source: Source, limit: int) -> int:
    """Count the items of the longest array or object without parsing them, as far as `limit`.

    The count is low by up to a block's items at each end, and 0 if the file is too short to matter.
    """
    if sum(block.count(b",") for block in source.blocks()) < limit:
        return 0
    counts: dict[int, int] = {}  # of the containers that are open, by depth
    depth, quotes, rest = 0, 0, b""
    for _, chunk in source.chunks(whole_lines=False):
        data = (rest + chunk.encode()).replace(b"\\\\", b"").replace(b'\\"', b"")
        rest = b"\\" if data.endswith(b"\\") else b""
        marks = np.frombuffer(data.translate(_BRACES_AS_BRACKETS, _NO_MARKS), np.uint8)
        if not len(marks):
            continue
        quoted = (quotes + np.cumsum(marks == ord('"'), dtype=np.int32)) & 1
        quotes, marks = int(quoted[-1]), marks[quoted == 0]
        steps = (marks == ord("[")).astype(np.int32) - (marks == ord("]"))
        depths = depth + np.cumsum(steps)
        if not len(depths):
            continue
        depth, lowest = int(depths[-1]), int(depths.min())
        counts = {level: count for level, count in counts.items() if level <= lowest}
        commas = np.count_nonzero((marks == ord(",")) & (depths == lowest))
        counts[lowest] = counts.get(lowest, 1) + int(commas)
        if counts[lowest] > limit:
            break
    return max(counts.values(), default=0)


def transposed(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Return the rows of an object with a key for each column, as `DataFrame.to_json` writes."""
    columns = list(value.values())
    if all(isinstance(x, dict) and x.keys() == columns[0].keys() for x in columns):
        columns = [[column[row] for row in columns[0]] for column in columns]
    if not all(isinstance(x, list) and len(x) == len(columns[0]) for x in columns):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
