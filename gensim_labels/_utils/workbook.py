"""Write Excel workbooks in which text stays text. Rows are streamed, so memory stays flat."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from math import ceil, isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.errors import InputError, warn

if TYPE_CHECKING:
    import pandas as pd

# Excel's limits. It counts a cell's characters in UTF-16.
MAX_ROWS = 1_048_575  # below the header
MAX_CELL_LENGTH = 32_767

TEXT, DECIMAL, GENERAL = "@", "0.000", "General"  # number formats

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # a spreadsheet reads _x0041_ as "A"
_NARROWEST, _WIDEST = 9, 60
_FILTER_BUTTON_WIDTH = 4
_LINE_HEIGHT, _MAX_HEIGHT = 15, 409  # points


@dataclass(frozen=True)
class Column:
    """`width` is in characters. What a user types into a `TEXT` column stays as typed."""

    header: str
    width: float = 16
    number_format: str = TEXT
    wrap: bool = False
    centred: bool = False
    colour: str | None = None  # of the cells' background, as RRGGBB


class Sheet:
    """A table under a header row that stays in view and has filters."""

    def __init__(self, worksheet: Any, columns: Sequence[Column], frozen_columns: int) -> None:
        self.rows = 0
        self._worksheet = worksheet
        self._letters = {x.header: get_column_letter(n) for n, x in enumerate(columns, 1)}
        self._last_letter = get_column_letter(max(len(columns), 1))
        self._wrapped = [(n, column.width) for n, column in enumerate(columns) if column.wrap]
        self._cut_cells = 0
        # Looking a style up costs more than writing its cell, so each is looked up once.
        self._styles = {
            ruled: [self._style(column, ruled) for column in columns] for ruled in (False, True)
        }
        for column in columns:
            dimension = worksheet.column_dimensions[self._letters[column.header]]
            dimension.width, dimension.number_format = column.width, column.number_format
        worksheet.freeze_panes = f"{get_column_letter(frozen_columns + 1)}2"
        worksheet.page_setup.orientation = "landscape"
        worksheet.page_setup.fitToHeight = 0
        worksheet.sheet_properties.pageSetUpPr.fitToPage = True
        worksheet.print_title_rows = "1:1"
        worksheet.append([self._header_cell(column) for column in columns])

    def append(self, values: Iterable[Any], *, ruled: bool = False) -> None:
        """Add a row with a value for each column. `ruled` draws a line above it."""
        if self.rows == MAX_ROWS:
            raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows; write CSV or Parquet")
        cells = [self._cell(*pair) for pair in zip(values, self._styles[ruled], strict=True)]
        # Not every spreadsheet fits a row to its wrapped text.
        lines = max((_lines(cells[n].value, width) for n, width in self._wrapped), default=1)
        dimensions, number = self._worksheet.row_dimensions, self.rows + 2
        if lines > 1:
            dimensions[number].height = min(_LINE_HEIGHT * lines, _MAX_HEIGHT)
        self._worksheet.append(cells)
        dimensions.pop(number, None)
        self.rows += 1

    def offer(self, header: str, choices: "Sequence[str] | Sheet", *, hint: str) -> None:
        """Give a column a drop-down list: the only valid words, or a sheet's first column."""
        only = not isinstance(choices, Sheet)
        if isinstance(choices, Sheet):
            formula = f"'{choices._worksheet.title}'!$A$2:$A${choices.rows + 1}"
        else:
            formula = f'"{",".join(choices)}"'
        validation = DataValidation(
            type="list",
            formula1=formula,
            allow_blank=True,
            showErrorMessage=only,
            error=hint,
            sqref=self._cells_of(header),
        )
        self._worksheet.data_validations.append(validation)

    def highlight(self, header: str, word: str, colour: str) -> None:
        """Colour a column's cells whenever they hold `word`."""
        fill = PatternFill(bgColor=colour, fill_type="solid")
        rule = FormulaRule([f'{self._letters[header]}2="{word}"'], fill=fill)
        self._worksheet.conditional_formatting.add(self._cells_of(header), rule)

    def _cells_of(self, header: str) -> str:
        """Include the rows that a user may add."""
        return f"{self._letters[header]}2:{self._letters[header]}{MAX_ROWS + 1}"

    def _style(self, column: Column, ruled: bool) -> Any:
        cell = WriteOnlyCell(self._worksheet)
        cell.number_format = column.number_format
        horizontal = "center" if column.centred else None
        cell.alignment = Alignment(horizontal, vertical="top", wrap_text=column.wrap)
        if column.colour:
            cell.fill = PatternFill("solid", column.colour)
        if ruled:
            cell.border = Border(top=Side("thin", "7F7F7F"))
        return cell._style

    def _header_cell(self, column: Column) -> Any:
        cell = self._cell(column.header, self._style(Column(""), ruled=False))
        cell.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        cell.fill = PatternFill("solid", "1F3864")
        return cell

    def _cell(self, value: Any, style: Any) -> Any:
        cell = WriteOnlyCell(self._worksheet)
        cell._style = copy(style)
        if checks.is_missing(value):
            return cell
        if isinstance(value, Real) and isfinite(value):
            cell.value = value
        elif text := self._fitted(str(value)):
            cell.value = text
            cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error
            if safe_cell(text) != text:
                cell.quotePrefix = True  # it stays text when someone edits the cell, too
        return cell

    def _fitted(self, text: str) -> str:
        text = _NOT_XML.sub(" ", text).replace("\r\n", "\n").replace("\r", "\n")
        text = _LIKE_AN_ESCAPE.sub("_x005F_", text)
        units = text.encode("utf-16-le")
        if len(units) <= 2 * MAX_CELL_LENGTH:
            return text
        self._cut_cells += 1
        return units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"

    def _finish(self) -> None:
        self._worksheet.auto_filter.ref = f"A1:{self._last_letter}{self.rows + 1}"
        if self._cut_cells:
            warn(
                f"Cut {self._cut_cells:,} cells of the sheet {self._worksheet.title!r} to "
                f"{MAX_CELL_LENGTH:,} characters, the most that a cell holds"
            )


class Workbook:
    """Sheets in the order of their making. Their rows may be added in any order."""

    def __init__(self) -> None:
        self._book = openpyxl.Workbook(write_only=True)
        self._sheets: list[Sheet] = []

    def add_sheet(self, title: str, columns: Sequence[Column], *, frozen_columns: int = 0) -> Sheet:
        self._sheets.append(Sheet(self._book.create_sheet(title), columns, frozen_columns))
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
    workbook = Workbook()
    try:
        with replacing(path) as scratch:
            yield workbook
            for sheet in workbook._sheets:
                sheet._finish()
            workbook._book.save(scratch)
    except BaseException:
        for worksheet in workbook._book.worksheets:  # or each complains when it is collected
            with suppress(Exception):
                worksheet.close()
        raise


def write_workbook(path: PathLike, tables: "Mapping[str, pd.DataFrame]") -> None:
    """Write each DataFrame as a sheet of that title."""
    for title, table in tables.items():
        if len(table) > MAX_ROWS:
            raise InputError(f"{title!r} has {len(table):,} rows; a sheet holds {MAX_ROWS:,}")
    with new_workbook(path) as workbook:
        for title, table in tables.items():
            workbook.add_table(title, table)


def _lines(value: Any, width: float) -> int:
    if not isinstance(value, str):
        return 1
    return sum(max(ceil(len(line) / width), 1) for line in value.split("\n"))


def _column_for(header: str, values: "pd.Series") -> Column:
    least = max(len(header) + _FILTER_BUTTON_WIDTH, _NARROWEST)
    if values.dtype.kind in "biuf":
        return Column(header, least, DECIMAL if values.dtype.kind == "f" else GENERAL)
    longest = max((len(str(value)) for value in values), default=0) + 2
    return Column(header, max(least, min(longest, _WIDEST)), wrap=longest > _WIDEST)
