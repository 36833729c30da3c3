"""CSV and TSV through the csv module: which delimiter, and whether quotation marks count."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gensim_labels.errors import InputError
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import COLUMNS, RECORD, TRUNCATED
from gensim_labels.readers._tables._document_headers import CORPUS
from gensim_labels.readers._tables._layout import TOP, Row, Table, Top
from gensim_labels.readers._tables._schema import Schema

_WHOLE_LINE = "\0"  # a delimiter that no text holds
_QUOTE_FAULTS = {
    "unexpected end": f"a quotation mark is never closed, or {TRUNCATED}",
    "field larger": f"{RECORD}; is a quotation mark never closed?",
    "": 'a quotation mark inside a quoted cell must be doubled ("")',
}


class Unparsable(InputError):
    """With this delimiter, quotation marks break the rules of CSV or a row is too wide."""


@dataclass
class Delimited:
    source: Source
    delimiter: str
    quoted: bool = True
    start: int = 0  # the last line before the data
    has_header: bool = False  # there; it is parsed, as it may hold line breaks
    width: int = 0  # 0 while the layout is unknown, or if rows may have any
    strict: bool = False  # whether short rows are a sign of damage
    is_trial: bool = False  # of the delimiter, for which a cell's start will do

    def __iter__(self) -> Iterator[Row]:
        full, short = 0, 0
        for number, cells, lines in self.parsed():
            if len(cells) == self.width:
                full += number > self.start
            elif self.width and number > self.start and not lines[0].isspace():
                short += 1
                is_first_short = short == 1 and full > 0 and len(cells) < self.width
                self._check_width(number, cells, lines[-1], is_first_short)
            yield number, cells

    def parsed(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Yield each row's number, its cells, and the lines that they came from."""
        taken: list[str] = []
        number, mark = 0, self.delimiter
        # The limit on a cell holds for the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), RECORD.most))

        def lines() -> Iterator[str]:
            nonlocal number
            for at, line in self.source.lines():
                if not taken:
                    is_comment = line.startswith("# ") and self.width > 1 and mark not in line
                    if at <= self.start - self.has_header or is_comment:
                        continue
                    number = at
                if len(line) > COLUMNS.most:  # a later line of a row starts inside a quoted cell
                    self._refuse_wide(number, '"' * bool(taken) + line)
                    if self.is_trial and mark not in line and '"' not in line:
                        line = line[: COLUMNS.most]  # csv takes four bytes a character
                taken.append(line)
                yield " ".join(line.split()) if mark == " " else self._unpadded(line)

        quoting: Any = csv.QUOTE_MINIMAL if self.quoted and mark != " " else csv.QUOTE_NONE
        try:
            for cells in csv.reader(lines(), delimiter=mark, quoting=quoting, strict=True):
                if len(taken) > 1 and self._are_rows(taken):
                    raise csv.Error("unexpected end")
                yield number, cells, taken
                taken = []
        except csv.Error as error:
            cause = next(cause for sign, cause in _QUOTE_FAULTS.items() if sign in str(error))
            raise Unparsable(self.source.error(cause, number)) from None

    def _unpadded(self, line: str) -> str:
        """Drop the spaces that people type round a quoted cell, which the csv module refuses."""
        if not self.quoted or '"' not in line or (' "' not in line and '" ' not in line):
            return line
        mark = re.escape(self.delimiter)
        line = line.lstrip(" ") if re.match(' +"(?!")', line) else line
        line = re.sub(rf'{mark} +(?="(?:"")*+(?!"))', self.delimiter, line)
        return re.sub(rf'("(?<![{mark}"]")(?:"")*+) +(?={mark}|$)', r"\1", line)

    def _are_rows(self, lines: list[str]) -> bool:
        """Tell whether two stray quotation marks have merely enclosed some whole rows."""
        if self.delimiter != "\t":  # plain lines of text are rows whatever they hold
            return self.delimiter == _WHOLE_LINE and not self.has_header
        whole = all(line.count("\t") == self.width - 1 and '""' not in line for line in lines)
        return whole and self.width > 1

    def _refuse_wide(self, number: int, line: str) -> None:
        mark = re.escape(self.delimiter)
        if re.match(rf'(?:(?:"[^"]*+")*+(?!")[^{mark}]*+{mark}){{{COLUMNS.most}}}+', line):
            raise Unparsable(self.source.error(COLUMNS, number))

    def _check_width(self, number: int, cells: list[str], line: str, first: bool) -> None:
        if any(cell.strip() for cell in cells[self.width :]):
            raise self.source.error(
                f"this row has {len(cells)} cells for {self.width} columns. A cell that holds "
                f"{self.delimiter!r} needs quotation marks, and columns= needs a role or None "
                "for every column.",
                number,
                option="columns",
            )
        if first and self.strict and not line.endswith("\n"):
            raise self.source.error(f"the last row stops short, so {TRUNCATED}", number)
        if first and (self.strict or not line.endswith("\n")):
            advice = "The rest count as empty; check that it is not broken or cut off."
            self.source.warn(f"this row has {len(cells)} of {self.width} cells. {advice}", number)


def open_table(source: Source, schema: Schema) -> Table:
    """Try each delimiter, and keep the one under which the first rows make most sense."""
    columns = source.options.columns
    roles = len(columns) if isinstance(columns, list | tuple) else 0
    tops, too_wide = {}, {}
    for mark in _delimiters(source, roles):
        try:
            tops[mark] = _top(Delimited(source, mark, is_trial=True), schema)
        except Unparsable as error:  # under another delimiter, a wide row may be one long text
            too_wide[mark] = str(error)
    fits = {mark: _fit(top, top.table, roles, mark) for mark, top in tops.items() if top.table}
    delimiter = max(fits, key=fits.__getitem__, default="")
    table = tops[delimiter].table if fits else None
    first_header = "".join(table.header[:1]).replace(" ", "") if table else ""
    for mark in (mark for mark in too_wide if not table or mark in first_header):
        raise InputError(too_wide[mark])
    if table is None:
        raise max(tops.values(), key=lambda top: sum(len(x) > 1 for _, x in top.rows)).refusal()
    width = table.width if table.header else max(table.width, roles)
    if not table.header and isinstance(columns, Mapping):  # it may skip the last ones
        width = max(width, len(tops[delimiter].rows[0][1]))
    if len(table.header) == 1:
        _refuse_title_as_header(table, tops)
        delimiter = _WHOLE_LINE
    is_corpus = schema is CORPUS
    text = Delimited(source, delimiter, True, table.start, bool(table.header), width, is_corpus)
    if delimiter in ("\t", _WHOLE_LINE):
        text.quoted = _follows_quoting(text, table)
    table.cells = replace(text, width=0) if table.is_annif and is_corpus else text
    return table


def _delimiters(source: Source, roles: int) -> str:
    if source.options.format == "tsv":
        return "\t"
    told = re.match(r'\s*"?sep=([^"\n])"? *\n', source.preview())
    if told:  # Excel's own hint
        return told[1]
    if roles == 1 and not source.options.shared:
        return _WHOLE_LINE
    return "\t,;| " if roles else "\t,;|"


def _top(text: Delimited, schema: Schema) -> Top:
    try:
        return Top(text.source, schema, (x for x in text if x[1] and x[1][0][:4] != "sep="))
    except Unparsable:
        if not text.quoted:
            raise
    return _top(replace(text, quoted=False), schema)


def _fit(top: Top, table: Table, roles: int, delimiter: str) -> tuple[float, ...]:
    """Rank by the columns that a header names, then by the share of rows that have its width."""
    width = roles if roles and not table.header else table.width
    widths = [len(cells) for _, cells in top.below(table)]
    named = sum(map(len, table.roles.values())) if table.header else 0
    fitting = sum(1 < found <= width for found in widths) / max(1, len(widths))
    # Annif's texts may hold commas, and between those, words that look like headers.
    is_annif = table.is_annif and delimiter == "\t"
    # Under a wrong delimiter, a row of data may pass for a header, but the rest do not line up.
    lines_up = named > 1 and widths.count(width) >= len(widths) / 2
    is_split = max(widths, default=0) > 1
    return is_annif, lines_up, named, len(table.header) > 1, fitting >= 0.5, is_split


def _refuse_title_as_header(table: Table, tops: dict[str, Top]) -> None:
    """A lone "Topic" may head one column, or be the title of a table that we do not know."""
    for mark, top in tops.items() if table.source.options.columns is None else ():
        top.rows = top.below(table)
        widths = {len(cells) for _, cells in top.rows}
        is_prose = f"{mark} " in "".join(table.source.preview().split("\n")[table.start : TOP])
        if len(top.rows) > 1 and len(widths) == 1 and widths != {1} and not is_prose:
            raise top.refusal()


def _follows_quoting(text: Delimited, table: Table) -> bool:
    """Many programs write TSV with no quoting at all, which shows only by breaking the rules."""
    if not any(b'"' in block for block in text.source.blocks()):
        return False
    # Signs that quotation marks are not just part of the text, though they would be valid CSV.
    escapes = 0
    try:
        for number, cells, (line, *more) in text.parsed():
            if '"' in line:
                holds_delimiters = bool(more) or any("\t" in cell for cell in cells)
                escapes += holds_delimiters or bool(re.search(r'(^|\t)"(<|[^\t]*"")', line))
                if escapes > 2 or (number == table.start and line.startswith('"')):
                    return True
    except Unparsable:
        return False
    return bool(escapes) or not table.is_annif  # Annif never quotes, but a spreadsheet may
