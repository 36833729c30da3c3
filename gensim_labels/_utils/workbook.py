"""Write tables as Excel workbooks, through XlsxWriter. Rows are streamed, so memory stays flat."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.terminal import printable
from gensim_labels.errors import InputError, warn

if TYPE_CHECKING:
    import pandas as pd

# Excel's limits. It counts a cell's characters in UTF-16.
MAX_ROWS = 1_048_575  # below the header
MAX_CELL_LENGTH = 32_767

TEXT, DECIMAL, GENERAL = "@", "0.000", "General"  # number formats

_HEADER_STYLE = {"bold": True, "font_color": "white", "bg_color": "#1F3864"}
_RULE_STYLE = {"top": 1, "top_color": "#7F7F7F"}
_NARROWEST, _WIDEST = 9, 60
_FILTER_BUTTON_WIDTH = 4


@dataclass(frozen=True)
class Column:
    """`width` is in characters. What a user types into a `TEXT` column stays as typed."""

    header: str
    width: float = 16
    number_format: str = TEXT
    wrap: bool = False
    centred: bool = False
    colour: str | None = None  # of the cells' background, as #RRGGBB

    def style(self) -> dict[str, Any]:
        style = {"num_format": self.number_format, "text_wrap": self.wrap, "valign": "top"}
        if self.centred:
            style["align"] = "center"
        if self.colour:
            style["bg_color"] = self.colour
        if self.number_format == TEXT:
            style["quote_prefix"] = True  # "=1+1" stays text when someone edits the cell, too
        return style


class Sheet:
    """A table under a header row that stays in view and has filters."""

    def __init__(self, book: Any, title: str, columns: Sequence[Column], frozen: int) -> None:
        self.title, self.rows = title, 0
        self._book, self._worksheet = book, book.add_worksheet(title)
        self._headers = [column.header for column in columns]
        self._plain = [book.add_format(column.style()) for column in columns]
        self._ruled = [book.add_format(column.style() | _RULE_STYLE) for column in columns]
        self._cut_cells = 0
        header_style = book.add_format(_HEADER_STYLE)
        for place, column in enumerate(columns):
            unused_cells = book.add_format({"num_format": column.number_format})
            self._worksheet.set_column(place, place, column.width, unused_cells)
            self._write(place, column.header, header_style)
        self._worksheet.freeze_panes(1, frozen)
        self._worksheet.set_landscape()
        self._worksheet.fit_to_pages(1, 0)
        self._worksheet.repeat_rows(0)

    def append(self, values: Iterable[Any], *, ruled: bool = False) -> None:
        """Add a row with a value for each column. `ruled` draws a line above it."""
        if self.rows == MAX_ROWS:
            raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows; write CSV or Parquet")
        self.rows += 1
        styles = self._ruled if ruled else self._plain
        for place, (value, style) in enumerate(zip(values, styles, strict=True)):
            self._write(place, value, style)

    def offer(self, header: str, choices: "Sequence[str] | Sheet", *, hint: str) -> None:
        """Give a column a drop-down list: the only valid words, or a sheet's first column."""
        rule: dict[str, Any]
        if isinstance(choices, Sheet):
            rule = {"source": f"='{choices.title}'!$A$2:$A${choices.rows + 1}", "show_error": False}
        else:
            rule = {"source": list(choices), "error_message": hint}
        self._worksheet.data_validation(*self._cells_of(header), {"validate": "list", **rule})

    def highlight(self, header: str, word: str, colour: str) -> None:
        """Colour a column's cells whenever they hold `word`."""
        style = self._book.add_format({"bg_color": colour})
        rule = {"type": "cell", "criteria": "==", "value": f'"{word}"', "format": style}
        self._worksheet.conditional_format(*self._cells_of(header), rule)

    def _cells_of(self, header: str) -> tuple[int, int, int, int]:
        """Include the rows that a user may add."""
        place = self._headers.index(header)
        return 1, place, MAX_ROWS, place

    def _write(self, place: int, value: Any, style: Any) -> None:
        if checks.is_missing(value) or value == "":
            self._worksheet.write_blank(self.rows, place, None, style)
        elif isinstance(value, bool):
            self._worksheet.write_boolean(self.rows, place, value, style)
        elif isinstance(value, Real) and isfinite(value):
            self._worksheet.write_number(self.rows, place, value, style)
        else:
            self._worksheet.write_string(self.rows, place, self._fitted(str(value)), style)

    def _fitted(self, text: str) -> str:
        # A workbook spells a control character as _x000C_, which many readers leave standing.
        units = printable(text.replace("\r\n", "\n")).encode("utf-16-le", "replace")
        if len(units) <= 2 * MAX_CELL_LENGTH:
            return units.decode("utf-16-le")
        self._cut_cells += 1
        return units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"

    def _finish(self) -> None:
        self._worksheet.autofilter(0, 0, self.rows, max(len(self._headers) - 1, 0))
        if self._cut_cells:
            warn(
                f"Cut {self._cut_cells:,} cells of the sheet {self.title!r} to "
                f"{MAX_CELL_LENGTH:,} characters, the most that a cell holds"
            )


class Workbook:
    """Sheets in the order of their making. Their rows may be added in any order."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._sheets: list[Sheet] = []

    def add_sheet(self, title: str, columns: Sequence[Column], *, frozen_columns: int = 0) -> Sheet:
        self._sheets.append(Sheet(self._book, title, columns, frozen_columns))
        return self._sheets[-1]

    def add_table(self, title: str, table: "pd.DataFrame") -> Sheet:
        """Add a DataFrame without its index, in columns that fit their content."""
        sheet = self.add_sheet(title, [_column_for(str(x), table[x]) for x in table.columns])
        for row in table.itertuples(index=False, name=None):
            sheet.append(row)
        return sheet


@contextmanager
def new_workbook(path: PathLike) -> Iterator[Workbook]:
    """Yield a workbook that takes the place of `path` when the block succeeds."""
    # The rows wait in a private folder, which goes whether or not the block succeeds.
    waiting_rows = TemporaryDirectory(prefix="gensim_labels-", ignore_cleanup_errors=True)
    with waiting_rows as folder, replacing(path) as scratch:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(scratch, options)
        workbook = Workbook(book)
        yield workbook
        for sheet in workbook._sheets:
            sheet._finish()
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as that of a full disk


def write_workbook(path: PathLike, tables: "Mapping[str, pd.DataFrame]") -> None:
    """Write each DataFrame as a sheet of that title."""
    for title, table in tables.items():
        if len(table) > MAX_ROWS:
            raise InputError(f"{title!r} has {len(table):,} rows; a sheet holds {MAX_ROWS:,}")
    with new_workbook(path) as workbook:
        for title, table in tables.items():
            workbook.add_table(title, table)


def _column_for(header: str, values: "pd.Series") -> Column:
    least = max(len(header) + _FILTER_BUTTON_WIDTH, _NARROWEST)
    if values.dtype.kind in "biuf":
        return Column(header, least, DECIMAL if values.dtype.kind == "f" else GENERAL)
    longest = max((len(str(value)) for value in values), default=0) + 2
    return Column(header, max(least, min(longest, _WIDEST)), wrap=longest > _WIDEST)
