"""CSV and TSV through the csv module: which delimiter, and whether quotation marks count."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module, util
from typing import Any

from gensim_labels.errors import InputError, warn
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_COLUMNS, MAX_RECORD, RECORD_TOO_LONG, TRUNCATED
from gensim_labels.readers._tables._headers import CORPUS, Schema
from gensim_labels.readers._tables._layout import (
    TOO_WIDE,
    Grid,
    Row,
    Table,
    find_table,
    no_table,
    top_rows,
)

_WHOLE_LINE = "\0"  # a delimiter that no text holds
_QUOTE_FAULTS = {
    "unexpected end": f"a quotation mark is never closed, or {TRUNCATED}",
    "field larger": f"{RECORD_TOO_LONG}; is a quotation mark never closed?",
    "": 'a quotation mark inside a quoted cell must be doubled ("")',
}


class BadQuotes(InputError):
    """Quotation marks do not follow the rules of CSV."""


class TooWide(InputError):
    """A line has more delimiters than a table may have columns."""


@cache
def _csv() -> Any:
    """Give a copy of the csv module's engine, as its limit on a cell holds for all its users."""
    spec: Any = import_module("_csv").__spec__
    engine = util.module_from_spec(spec)
    spec.loader.exec_module(engine)
    engine.field_size_limit(MAX_RECORD)
    return engine


@dataclass
class Delimited:
    source: Source
    delimiter: str
    quoted: bool = True
    start: int = 0  # the last line before the data
    has_header: bool = False  # there; it is parsed, as it may hold line breaks
    width: int = 0  # 0 while the layout is unknown, or if rows may have any
    strict: bool = False  # whether short rows are a sign of damage

    def __iter__(self) -> Iterator[Row]:
        full, short = 0, 0
        for number, cells, lines in self.parsed():
            if len(cells) == self.width:
                full += number > self.start
            elif self.width and number > self.start and not lines[0].isspace():
                short += 1
                self._check_width(number, cells, lines[-1], first=short == 1 and full > 0)
            yield number, cells

    def parsed(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Yield each row's number, its cells, and the lines that they came from."""
        delimiter, lines = self.delimiter, self.source.lines()
        for number, line in lines:
            is_comment = line.startswith("# ") and self.width > 1 and delimiter not in line
            if number <= self.start - self.has_header or is_comment:
                continue
            if len(line) > MAX_COLUMNS:
                self._refuse_wide(number, line)
            taken = [line]
            if delimiter == " ":
                yield number, line.split(), taken
            elif self.quoted and '"' in line:
                yield number, self._quoted_cells(number, taken, lines), taken
            else:
                yield number, line.removesuffix("\n").split(delimiter), taken

    def _quoted_cells(self, number: int, taken: list[str], more: Iterator[Any]) -> list[str]:
        def unpadded() -> Iterator[str]:
            yield _unpadded(taken[0], self.delimiter)
            for _, line in more:  # the csv module asks for these only inside a quoted cell
                taken.append(line)
                yield _unpadded(line, self.delimiter)

        try:
            cells = next(_csv().reader(unpadded(), delimiter=self.delimiter, strict=True))
        except _csv().Error as error:
            cause = next(cause for sign, cause in _QUOTE_FAULTS.items() if sign in str(error))
            raise BadQuotes(self.source.error(cause, number)) from None
        if len(taken) > 1 and self._are_rows(taken):
            raise BadQuotes(self.source.error("a quotation mark is never closed", number))
        return cells

    def _are_rows(self, lines: list[str]) -> bool:
        """Tell whether two stray quotation marks have merely enclosed some whole rows."""
        if self.delimiter != "\t":  # plain lines of text are rows whatever they hold
            return self.delimiter == _WHOLE_LINE and not self.has_header
        whole = all(line.count("\t") == self.width - 1 and '""' not in line for line in lines)
        return whole and self.width > 1

    def _refuse_wide(self, number: int, line: str) -> None:
        mark = re.escape(self.delimiter)
        if re.match(rf'(?:(?:"[^"]*+")*+(?!")[^{mark}]*+{mark}){{{MAX_COLUMNS}}}+', line):
            raise TooWide(self.source.error(TOO_WIDE, number))

    def _check_width(self, number: int, cells: list[str], line: str, first: bool) -> None:
        if any(cell.strip() for cell in cells[self.width :]):
            raise self.source.error(
                f"this row has {len(cells)} cells for {self.width} columns. A cell that holds "
                f"{self.delimiter!r} needs quotation marks, and columns= needs a role or None "
                "for every column.",
                number,
            )
        if len(cells) > self.width or not first:
            return
        if self.strict and not line.endswith("\n"):
            raise self.source.error(f"the last row stops short, so {TRUNCATED}", number)
        if self.strict or not line.endswith("\n"):
            warn(
                f"{self.source.name}, line {number}: this row has {len(cells)} of {self.width} "
                "cells. The rest count as empty; check that it is not broken or cut off."
            )


def _unpadded(line: str, delimiter: str) -> str:
    """Drop the spaces that people type round a quoted cell, which the csv module refuses."""
    if ' "' not in line and '" ' not in line:
        return line
    mark = re.escape(delimiter)
    line = line.lstrip(" ") if re.match(' +"(?!")', line) else line
    line = re.sub(rf'{mark} +(?="(?:"")*+(?!"))', lambda _: delimiter, line)
    return re.sub(rf'("(?<![{mark}"]")(?:"")*+) +(?={mark}|$)', r"\1", line)


def open_table(source: Source, schema: Schema) -> Table:
    """Try each delimiter, and keep the one under which the first rows make most sense."""
    options, grid = source.options, Grid(source.name, "line", ())
    roles = options.columns if isinstance(options.columns, list | tuple) else ()
    tops, too_wide = {}, ""
    for delimiter in _delimiters(source, len(roles)):
        try:
            tops[delimiter] = _top_rows(Delimited(source, delimiter))
        except TooWide as error:  # under another delimiter, it may be one long text
            too_wide = str(error)
    tables = {
        mark: x for mark, top in tops.items() if (x := find_table(grid, top, schema, options))
    }
    if not tables:
        rows = max(tops.values(), key=lambda top: sum(len(x) > 1 for _, x in top), default=[])
        raise InputError(too_wide) if too_wide else no_table(source.name, rows, schema, options)
    delimiter = max(tables, key=lambda mark: _fit(tables[mark], tops[mark], len(roles), mark))
    table = tables[delimiter]
    width = table.width if table.header else max(table.width, len(roles))
    if not table.header and isinstance(options.columns, Mapping):  # it may skip the last ones
        width = max(width, len(tops[delimiter][0][1]))
    if len(table.header) == 1:
        _refuse_title_as_header(source, schema, table, list(tops.values()))
        delimiter = _WHOLE_LINE
    text = Delimited(
        source, delimiter, True, table.start, bool(table.header), width, schema is CORPUS
    )
    if delimiter in ("\t", _WHOLE_LINE):
        text.quoted = _follows_quoting(text, table)
    grid.rows = replace(text, width=0) if table.is_annif and schema is CORPUS else text
    return table


def _delimiters(source: Source, roles: int) -> str:
    if source.options.format == "tsv":
        return "\t"
    if told := re.match(r'\s*"?sep=([^"\n])"? *\n', source.preview()):  # Excel's own hint
        return told[1]
    if roles == 1 and not source.options.shared:
        return _WHOLE_LINE
    return "\t,;|" + " " * bool(roles)


def _top_rows(text: Delimited) -> list[Row]:
    try:
        rows = top_rows(text)
    except BadQuotes:
        rows = top_rows(replace(text, quoted=False))
    return [row for row in rows if not row[1][0].startswith("sep=")]


def _fit(table: Table, rows: list[Row], roles: int, delimiter: str) -> tuple[float, ...]:
    """Rank by the columns that a header names, then by the share of rows that have its width."""
    width = roles if roles and not table.header else table.width
    widths = [len(cells) for number, cells in rows if number > table.start]
    named = sum(map(len, table.roles.values())) if table.header else 0
    fitting = sum(1 < found <= width for found in widths) / max(1, len(widths))
    # Annif's texts may hold commas, and between those, words that look like headers.
    is_annif = table.is_annif and delimiter == "\t"
    # Under a wrong delimiter, a row of data may pass for a header, but the rest do not line up.
    lines_up = named > 1 and widths.count(width) >= len(widths) / 2
    return (
        is_annif,
        lines_up,
        named,
        len(table.header) > 1,
        fitting >= 0.5,
        max(widths, default=0) > 1,
    )


def _refuse_title_as_header(
    source: Source, schema: Schema, table: Table, tops: list[list[Row]]
) -> None:
    """A lone "Topic" may head one column, or be the title of a table that we do not know."""
    for rows in tops if source.options.columns is None else ():
        below = [row for row in rows if row[0] > table.start]
        widths = {len(cells) for _, cells in below}
        is_prose = any(cell.startswith(" ") for _, cells in below for cell in cells[1:])
        if len(below) > 1 and len(widths) == 1 and widths != {1} and not is_prose:
            raise no_table(source.name, below, schema, source.options)


def _follows_quoting(text: Delimited, table: Table) -> bool:
    """Many programs write TSV with no quoting at all, which shows only by breaking the rules."""
    if not any(b'"' in block for block in text.source.blocks()):
        return False
    # Signs that quotation marks are not just part of the text, though they would be valid CSV.
    escapes, quoted_header = 0, False
    try:
        for number, cells, (line, *more) in text.parsed():
            quoted_header |= number == table.start and line.startswith('"')
            if '"' in line:
                holds_delimiters = bool(more) or any("\t" in cell for cell in cells)
                escapes += holds_delimiters or bool(re.search(r'(^|\t)"(<|[^\t]*"")', line))
    except BadQuotes:
        if quoted_header or escapes > 2:
            raise
        return False
    return bool(escapes) or not table.is_annif  # Annif never quotes, but a spreadsheet may
