"""Excel workbooks."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers._input._compression import seekable
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_WORKBOOK_BYTES
from gensim_labels.readers._tables._headers import CORPUS, Schema
from gensim_labels.readers._tables._kinds import holds_documents
from gensim_labels.readers._tables._table import Row, Table, find_layout, no_layout, top_rows

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_NO_RESULT = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass
class Sheet:
    source: Source
    title: str
    member: str  # its file inside the workbook
    unit = "row"

    @property
    def name(self) -> str:
        return f"{self.source.path}, sheet {self.title!r}"

    def __iter__(self) -> Iterator[Row]:
        with _workbook(self.source) as book:
            sheet = book[self.title]
            sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
            carried: dict[int, tuple[int, Any]] = {}  # by column: a last row, and its value
            for number, cells in enumerate(sheet.iter_rows(), 1):
                values = [_shown(cell) for cell in cells]
                for column, last in self._merges.get(number, ()):
                    carried[column] = last, values[column] if column < len(values) else None
                carried = {column: span for column, span in carried.items() if span[0] >= number}
                for column, (_, value) in carried.items() if any(values) else ():
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
                yield number, values

    @cached_property
    def _merges(self) -> dict[int, list[tuple[int, int]]]:
        """By first row: the column and last row of each merged cell. openpyxl's stream has none."""
        from openpyxl.utils import column_index_from_string

        merges = defaultdict(list)
        for column, first, last in set(self._search(_MERGED)):
            merges[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
        return merges

    def warn_of_formulas(self) -> None:
        if cells := sorted({cell.decode() for cell in self._search(_NO_RESULT)}):
            warn(
                f"{self.name}: formulas without a saved result count as empty ({examples(cells)}). "
                "Open the workbook in a spreadsheet and save it."
            )

    def _search(self, pattern: re.Pattern[bytes]) -> Iterator[Any]:
        with seekable(self.source.path) as file, zipfile.ZipFile(file).open(self.member) as xml:
            tail = b""
            while block := xml.read(1 << 20):
                yield from pattern.findall(tail + block)
                tail = block[-1000:]


def open_table(source: Source, schema: Schema) -> Table:
    """Find the one sheet that has such a table."""
    options = source.options
    tops = [(sheet, top_rows(sheet)) for sheet in _sheets(source)]
    tops = [top for top in tops if top[1]] or tops[:1]
    found = [(s, layout) for s, rows in tops if (layout := find_layout(rows, schema, options))]
    if not found:
        raise no_layout(*max(tops, key=lambda top: len(top[1])), schema, options)
    # A sheet of notes may start with "Description"; the other kind of table may be here too.
    found = [x for x in found if len(x[1].roles) > 1] or found
    found = [x for x in found if holds_documents(x[1].header) != (schema is not CORPUS)] or found
    if len(found) > 1:
        titles = examples((sheet.title for sheet, _ in found), 10)
        raise source.error(f"several sheets hold a table: {titles}. Choose one with sheet=.")
    sheet, layout = found[0]
    sheet.warn_of_formulas()
    return Table(sheet, layout)


def _sheets(source: Source) -> list[Sheet]:
    wanted = source.options.sheet
    with _workbook(source) as book:
        members = {sheet.title: sheet._worksheet_path for sheet in book.worksheets}
        titles = list(members)
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted is None:
        chosen = visible or titles
    elif isinstance(wanted, int):
        chosen = titles[wanted:][:1]
    else:
        chosen = [title for title in titles if title.strip().lower() == wanted.strip().lower()]
    if not chosen:
        raise source.error(f"there is no sheet {wanted!r}, only {examples(titles, 20)}")
    return [Sheet(source, title, members[title]) for title in chosen]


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
