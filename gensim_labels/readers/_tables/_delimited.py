"""CSV and TSV.

The csv module has one field size limit for the whole process, and either swallows rows after an
unclosed quotation mark or refuses a space after a closed one. Hence the parser here.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from gensim_labels.errors import InputError, warn
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_RECORD, RECORD_TOO_LONG
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._tables._headers import CORPUS, Schema
from gensim_labels.readers._tables._table import TOP, Layout, Row, Table, find_layout, no_layout

_DELIMITERS = "\t,;|"
_OPENING = re.compile(r' *"')
_INSIDE = re.compile(r'[^"]*+(?:""[^"]*+)*+')
_SPACE = re.compile(r" *\n?")
_WHOLE_LINE = "\n"

Lines = Iterator[tuple[int, str]]


class BadQuotes(InputError):
    """Quotation marks do not follow the rules of CSV."""


@dataclass
class Delimited:
    source: Source
    delimiter: str
    quoted: bool = True
    start: int = 0  # lines up to here are titles and headers
    width: int = 0  # 0 while the layout is unknown
    strict: bool = False  # whether short rows are a sign of damage
    unit = "line"

    @property
    def name(self) -> str:
        return self.source.path

    def __iter__(self) -> Iterator[Row]:
        lines = self.source.lines()
        full, short = 0, 0
        for number, line in lines:
            if number == self.start:
                self.split(number, line, lines)  # a header may hold line breaks
            if number <= self.start or self._is_comment(line):
                continue
            cells = self.split(number, line, lines)
            if len(cells) == self.width:
                full += 1
            elif self.width and not line.isspace():
                short += 1
                self._check_width(number, cells, line, first=short == 1 and full > 0)
            yield number, cells

    def split(self, number: int, line: str, more: Lines) -> list[str]:
        if self.delimiter == " ":
            return line.split()
        if not self.quoted or '"' not in line:
            return line.removesuffix("\n").split(self.delimiter)
        cells, at = [], 0
        while at <= len(line):
            if opening := _OPENING.match(line, at):
                cell, line, end = self._quoted_cell(number, line, opening.end(), more)
            else:
                end = line.find(self.delimiter, at)
                end = len(line) if end < 0 else end
                cell = line[at:end].removesuffix("\n")
            cells.append(cell)
            at = end + 1
        return cells

    def _is_comment(self, line: str) -> bool:
        return line.startswith("# ") and self.width > 1 and self.delimiter not in line

    def _quoted_cell(self, number: int, line: str, at: int, more: Lines) -> tuple[str, str, int]:
        """Give the cell, the line that it ends on, and the place of the next delimiter."""
        pieces, size, first = [], 0, line
        while (end := _end_of(_INSIDE, line, at)) == len(line):
            pieces.append(line[at:])
            if (size := size + len(line)) > MAX_RECORD:
                raise self._bad(number, f"{RECORD_TOO_LONG}; is a quotation mark never closed?")
            (_, line), at = next(more, (0, "")), 0
            if not line:
                raise self._bad(number, f"a quotation mark is never closed, or {TRUNCATED}")
        after = _end_of(_SPACE, line, end + 1)
        if after < len(line) and line[after] != self.delimiter:
            raise self._bad(number, 'a quotation mark inside a quoted cell must be doubled ("")')
        if pieces and self._are_rows([first, *pieces[1:], line]):
            raise self._bad(number, "a quotation mark is never closed")
        return "".join([*pieces, line[at:end]]).replace('""', '"'), line, after

    def _are_rows(self, lines: list[str]) -> bool:
        """Tell whether two stray quotation marks have merely enclosed some whole rows."""
        if self.delimiter != "\t":  # plain lines of text are rows whatever they hold
            return self.delimiter == _WHOLE_LINE and not self.start
        whole = all(line.count("\t") == self.width - 1 and '""' not in line for line in lines)
        return whole and self.width > 1

    def _bad(self, number: int, cause: str) -> BadQuotes:
        return BadQuotes(str(self.source.error(cause, number)))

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
                f"{self.name}, line {number}: this row has {len(cells)} of {self.width} cells. "
                "The rest count as empty; check that it is not broken or cut off."
            )


def _end_of(pattern: re.Pattern[str], line: str, at: int) -> int:
    found = pattern.match(line, at)
    return found.end() if found else at


def open_table(source: Source, schema: Schema) -> Table:
    """Try each delimiter, and keep the one under which the first rows make most sense."""
    options = source.options
    lines = _top_lines(source)
    roles = options.columns if isinstance(options.columns, list | tuple) else None
    tried = [(d, _top_rows(source, d, lines)) for d in _delimiters(source, lines, roles)]
    fits = [
        (_fit(layout, rows, roles), delimiter, layout)
        for delimiter, rows in tried
        if (layout := find_layout(rows, schema, options))
    ]
    if not fits:
        delimiter, rows = max(tried, key=lambda pair: sum(len(row[1]) > 1 for row in pair[1]))
        raise no_layout(Delimited(source, delimiter), rows, schema, options)
    # Annif's texts may hold commas, and between those, words that look like headers.
    annif = [x for x in fits if x[1] == "\t" and not x[2].header and options.columns is None]
    _, delimiter, layout = max(annif or fits, key=lambda fit: fit[0])
    width = layout.width if layout.header else max(layout.width, len(roles or ()))
    if not layout.header and isinstance(options.columns, Mapping):  # it may skip the last ones
        width = max(width, len(dict(tried)[delimiter][0][1]))
    if len(layout.header) == 1:
        _refuse_title_as_header(source, schema, layout, tried)
        delimiter = _WHOLE_LINE
    grid = Delimited(
        source, delimiter, start=max(layout.start, 0), width=width, strict=schema is CORPUS
    )
    is_annif = not layout.header and not roles
    if delimiter in ("\t", _WHOLE_LINE) and not _follows_quoting(grid, is_annif):
        grid = replace(grid, quoted=False)
    return Table(grid, layout)


def _refuse_title_as_header(
    source: Source, schema: Schema, layout: Layout, tried: list[tuple[str, list[Row]]]
) -> None:
    """A lone "Topic" may head one column, or be the title of a table that we do not know."""
    for delimiter, rows in tried if source.options.columns is None else ():
        below = [row for row in rows if row[0] > layout.start]
        widths = {len(cells) for _, cells in below}
        is_prose = any(cell.startswith(" ") for _, cells in below for cell in cells[1:])
        if len(below) > 1 and len(widths) == 1 and widths != {1} and not is_prose:
            raise no_layout(Delimited(source, delimiter), below, schema, source.options)


def _top_lines(source: Source) -> list[tuple[int, str]]:
    return list(islice((row for row in source.lines() if not row[1].isspace()), 4 * TOP))


def _delimiters(source: Source, lines: list[tuple[int, str]], roles: object) -> str:
    if source.options.format == "tsv":
        return "\t"
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0][1])):  # Excel's own hint
        return told[1]
    if isinstance(roles, list | tuple) and not source.options.shared and len(roles) == 1:
        return _WHOLE_LINE
    return _DELIMITERS + " " * bool(roles)


def _top_rows(source: Source, delimiter: str, lines: list[tuple[int, str]]) -> list[Row]:
    grid = Delimited(source, delimiter)
    rows: list[Row] = []
    at = 0
    while at < len(lines) and len(rows) < TOP:
        number, line = lines[at]
        cells, taken = line.split(delimiter), 0
        with suppress(BadQuotes):
            rest = iter(lines[at + 1 :])
            cells = grid.split(number, line, rest)
            taken = len(lines) - at - 1 - len(list(rest))
        at += 1 + taken
        if any(cell.strip() for cell in cells) and not line.lstrip('"').startswith("sep="):
            rows.append((number, cells))
    return rows


def _fit(layout: Layout, rows: list[Row], roles: object) -> tuple[float, ...]:
    """Rank by the columns that a header names, then by the share of rows that have its width."""
    width = len(roles) if isinstance(roles, list | tuple) and not layout.header else layout.width
    widths = [len(cells) for number, cells in rows if number > layout.start]
    named = sum(map(len, layout.roles.values())) if layout.header else 0
    fitting = sum(1 < found <= width for found in widths) / max(1, len(widths))
    return named, len(layout.header) > 1, fitting >= 0.5, sum(found > 1 for found in widths) > 0


def _follows_quoting(grid: Delimited, annif: bool) -> bool:
    """Many programs write TSV with no quoting at all, which shows only by breaking the rules."""
    if not any('"' in chunk for chunk in grid.source.chunks()):
        return False
    lines = dropwhile(lambda line: line[0] < grid.start, grid.source.lines())
    # Signs that quotation marks are not just part of the text, though they would be valid CSV.
    escapes = 0
    quoted_header = False
    try:
        for number, line in lines:
            cells = grid.split(number, line, lines)
            quoted_header |= number == grid.start and line.startswith('"')
            if '"' in line:
                holds_delimiters = any("\t" in cell or "\n" in cell for cell in cells)
                escapes += holds_delimiters or bool(re.search(r'(^|\t)"(<|[^\t]*"")', line))
    except BadQuotes:
        if quoted_header or escapes > 2:
            raise
        return False
    return bool(escapes) or not annif  # Annif never quotes, but a spreadsheet may have saved it
