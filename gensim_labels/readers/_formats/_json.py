"""Stream the records of JSON Lines, of a JSON array, or of an object around such an array.

The json module parses each record; this only steps from one to the next. A streaming library
would refuse the NaN that Python writes, and would not tell a record's line.
"""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_RECORD, NESTED_TOO_DEEP, RECORD_TOO_LONG, TRUNCATED

_WRAPPER = re.compile(
    r"""(?i)["'](articles|documents|docs|data|records|items|results|rows|papers|posts|examples"""
    r"""|instances|entries|corpus|dataset)["']\s*[:=]\s*\[(?=\s*[{\]])"""  # BioASQ: {'articles'=[
)
_SPACE = re.compile(r"\s*")
_LOOKAHEAD = 1024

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

    def move(self, to: int) -> None:
        """Go to the next character that is not a space."""
        while space := _SPACE.match(self.text, to):
            self.line += self.text.count("\n", self.at, space.end())
            self.at, to = space.end(), 0
            if len(self.text) - self.at >= _LOOKAHEAD or not self._grow():
                return

    def take(self, mark: str, *, must: bool = False) -> bool:
        found = self.text[self.at : self.at + 1]
        if found == mark:
            self.move(self.at + 1)
        elif must:
            cause = (
                f"has {found!r} in place of {mark!r}" if found else f"ends early, so {TRUNCATED}"
            )
            raise self._source.error(f"the JSON {cause}", self.line)
        return found == mark

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except RecursionError:
                raise self._source.error(NESTED_TOO_DEEP, self.line) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 12
                if cut and self._grow():
                    continue
                cause = f"the JSON is malformed ({error.msg})" + f", or {TRUNCATED}" * cut
                line = self.line + self.text.count("\n", self.at, error.pos)
                raise self._source.error(cause, line) from None
            self.move(end)
            return value

    def _grow(self) -> bool:
        """Double the unread text, so that a long value is scanned only a few times."""
        pieces = [self.text[self.at :]]
        if (size := len(pieces[0])) > MAX_RECORD:
            raise self._source.error(RECORD_TOO_LONG, self.line)
        for _, chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size > min(2 * len(pieces[0]), MAX_RECORD):
                break
        if len(pieces) > 1:
            self.text, self.at = "".join(pieces), 0
        return len(pieces) > 1


def values(source: Source, *, unwrap: bool) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line. An outer array gives its items.

    With `unwrap`, so does an array in the first object under a key such as "articles".
    """
    window = _Window(source)
    window.move(0)
    while window.at < len(window.text):
        line = window.line
        if window.take("["):
            yield from _items(window)
        elif unwrap and window.take("{"):  # pages of results may follow one another
            unwrap = yield from _unwrapped(window, line)
        else:
            yield line, window.value()


def transposed(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Give the rows of an object that has a key for each column, as `DataFrame.to_json` writes."""
    columns = list(value.values())
    if all(isinstance(x, dict) and x.keys() == columns[0].keys() for x in columns):
        columns = [[column[row] for row in columns[0]] for column in columns]
    if not all(isinstance(x, list) and len(x) == len(columns[0]) for x in columns):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _items(window: _Window) -> Iterator[tuple[int, Any]]:
    while not window.take("]"):
        yield window.line, window.value()
        if not window.take(",") and window.take("]", must=True):
            return


def _unwrapped(window: _Window, line: int) -> Generator[tuple[int, Any], None, bool]:
    """Yield the records that an object wraps, or else the object. Return whether it wraps."""
    fields: dict[str, Any] = {}
    wraps = False
    while not window.take("}"):
        opening = _WRAPPER.match(window.text, window.at)
        if opening and not fields.keys() & {"text", "abstract", "labels"}:
            wraps = True
            window.move(opening.end())
            yield from _items(window)
        else:
            key = str(window.value())
            window.take(":", must=True)
            fields[key] = window.value()
        if not window.take(",") and window.take("}", must=True):
            break
    if not wraps:
        yield line, fields
    return wraps
