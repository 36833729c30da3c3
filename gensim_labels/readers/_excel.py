"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.readers._compression import seekable
from gensim_labels.readers._headers import CORPUS, Schema
from gensim_labels.readers._kinds import holds_documents
from gensim_labels.readers._limits import MAX_WORKBOOK_BYTES
from gensim_labels.readers._source import Source
from gensim_labels.readers._table import Row, Table, find_layout, no_layout, top_rows


@dataclass
class Sheet:
    source: Source
    title: str
    unit = "row"

    @property
    def name(self) -> str:
        return f"{self.source.path}, sheet {self.title!r}"

    def __iter__(self) -> Iterator[Row]:
        with _workbook(self.source) as book:
            sheet = book[self.title]
            sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
            for number, cells in enumerate(sheet.iter_rows(), 1):
                yield number, [_shown(cell) for cell in cells]


def open_table(source: Source, schema: Schema) -> Table:
    """Find the one sheet that has such a table."""
    options = source.options
    tops = [(sheet, top_rows(sheet)) for sheet in _sheets(source)]
    tops = [top for top in tops if top[1]] or tops[:1]
    tables = [
        Table(s, layout) for s, rows in tops if (layout := find_layout(rows, schema, options))
    ]
    if not tables:
        raise no_layout(*max(tops, key=lambda top: len(top[1])), schema, options)
    # A sheet of notes may start with "Description"; the other kind of table may be here too.
    tables = [table for table in tables if len(table.layout.roles) > 1] or tables
    tables = [t for t in tables if holds_documents(t.layout.header) == (schema is CORPUS)] or tables
    if len(tables) > 1:
        titles = examples((table.grid.title for table in tables), 10)  # type: ignore[attr-defined]
        raise source.error(f"several sheets hold a table: {titles}. Choose one with sheet=.")
    return tables[0]


def _sheets(source: Source) -> list[Sheet]:
    wanted = source.options.sheet
    with _workbook(source) as book:
        titles = [sheet.title for sheet in book.worksheets]
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted is None:
        chosen = visible or titles
    elif isinstance(wanted, int):
        chosen = titles[wanted:][:1]
    else:
        chosen = [title for title in titles if title.strip().lower() == wanted.strip().lower()]
    if not chosen:
        raise source.error(f"there is no sheet {wanted!r}, only {examples(titles, 20)}")
    return [Sheet(source, title) for title in chosen]


@contextmanager
def _workbook(source: Source) -> Iterator[Any]:
    import openpyxl

    with seekable(source.path) as file:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise source.error(f"it unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes")
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not keep
                book = openpyxl.load_workbook(
                    file, read_only=True, data_only=True, keep_links=False
                )
            with closing(book):
                yield book
        except InputError:
            raise
        except (LookupError, SyntaxError, TypeError, ValueError) as error:
            raise source.error(f"the workbook is damaged ({error})") from None


def _shown(cell: Any) -> Any:
    """Give what the user sees: 7 formatted as 000 is the code 007."""
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "").replace("\r\n", "\n")
    if type(value) in (int, float) and (
        zeros := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format)
    ):
        places = len(zeros[1] or "")
        if round(value, places) == value:
            return f"{value:0{len(zeros[0])}.{places}f}"
    return value
