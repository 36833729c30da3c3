"""Stream the records of JSON Lines, of a JSON array, or of an object around such an array."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_RECORD, NESTED_TOO_DEEP, RECORD_TOO_LONG
from gensim_labels.readers._problems import TRUNCATED

_WRAPPERS = {"articles", "documents", "docs", "data", "records", "items", "results", "rows"}
_WRAPPERS |= {"papers", "posts", "examples", "instances", "entries", "corpus", "dataset"}
_SPACE = re.compile(r"[\s\ufeff]*")
# BioASQ's earlier training files open with {'articles'=[ , which is not JSON.
_KEY = re.compile(r"""(?:"((?:[^"\\]|\\.)*+)"|'(\w+)')\s*[:=]""")
_LOOKAHEAD = 1024

# Numbers stay text, so that the id 1.10 is not 1.1. pandas writes whole numbers as 12.0.
_DECODER = json.JSONDecoder(
    strict=False,  # tabs and line breaks that the writer did not escape
    parse_int=str,
    parse_float=lambda text: text.removesuffix(".0"),
    parse_constant=lambda _: None,
)


class _Scanner:
    """A window on the text that always holds the value being read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._chunks = filter(None, source.chunks())
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """Skip space and give the next character, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if len(self._text) - self._at >= _LOOKAHEAD or not self._grow():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()):
            raise self._source.error(f"the JSON ends early, so {TRUNCATED}", self.line)
        if found not in allowed:
            expected = " or ".join(map(repr, allowed))
            raise self._source.error(f"the JSON has {found!r} in place of {expected}", self.line)
        self._at += 1
        return found

    def key(self) -> str:
        self.peek()
        if not (found := _KEY.match(self._text, self._at)):
            self.value()
            self.take(":")
            raise self._source.error("the JSON has no key here", self.line)
        self._at = found.end()
        with suppress(ValueError):
            return found[2] or _DECODER.decode(f'"{found[1]}"')
        raise self._source.error("the JSON has a malformed key", self.line)

    def at_records(self) -> bool:
        self.peek()
        return bool(re.compile(r"\[\s*[{\]]").match(self._text, self._at))

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._source.error(NESTED_TOO_DEEP, self.line) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                if cut and self._grow():
                    continue
                cause = f"the JSON is malformed ({error.msg})"
                line = self.line + self._text.count("\n", self._at, error.pos)
                raise self._source.error(
                    f"{cause}, or {TRUNCATED}" if cut else cause, line
                ) from None
            return value

    def _grow(self) -> bool:
        """Double the unread text, so that a long value is scanned only a few times."""
        pieces = [self._text[self._at :]]
        if (size := len(pieces[0])) > MAX_RECORD:
            raise self._source.error(RECORD_TOO_LONG, self.line)
        wanted = min(2 * size, MAX_RECORD)
        while size <= wanted and (chunk := next(self._chunks, "")):
            pieces.append(chunk)
            size += len(chunk)
        if len(pieces) > 1:
            self._line = self.line
            self._text, self._at, self._counted = "".join(pieces), 0, 0
        return len(pieces) > 1


def values(source: Source, *, unwrap: bool) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line. An outer array gives its items.

    With `unwrap`, so does an array in the first object under a key such as "articles".
    """
    scanner = _Scanner(source)
    wrapped = False
    if unwrap and scanner.peek() == "{":
        wrapped = yield from _first_object(scanner)
    while start := scanner.peek():
        if start == "[":
            yield from _items(scanner)
        elif wrapped:  # pages of results, one after another
            yield from _first_object(scanner)
        else:
            yield scanner.line, scanner.value()


def transposed(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Give the rows of an object that has a key for each column, as `DataFrame.to_json` writes."""
    columns = list(value.values())
    if all(isinstance(x, dict) and x.keys() == columns[0].keys() for x in columns):
        columns = [[column[row] for row in columns[0]] for column in columns]
    if not all(isinstance(x, list) and len(x) == len(columns[0]) for x in columns):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _items(scanner: _Scanner) -> Iterator[tuple[int, Any]]:
    scanner.take("[")
    while scanner.peek() != "]":
        yield scanner.line, scanner.value()
        if scanner.take(",]") == "]":
            return
    scanner.take("]")


def _first_object(scanner: _Scanner) -> Generator[tuple[int, Any], None, bool]:
    """Yield the records that an object wraps, or else the object. Return whether it wraps."""
    line, wraps = scanner.line, False
    fields: dict[str, Any] = {}
    scanner.take("{")
    while scanner.peek() != "}":
        key = scanner.key()
        is_document = fields.keys() & {"text", "abstract", "labels"}
        if key.lower() in _WRAPPERS and not is_document and scanner.at_records():
            wraps = True
            yield from _items(scanner)
        else:
            fields[key] = scanner.value()
        if scanner.peek() != "}":
            scanner.take(",")
    scanner.take("}")
    if not wraps:
        yield line, fields
    return wraps
