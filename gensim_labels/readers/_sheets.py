"""Tables that are neither corpus nor vocabulary, such as a review, found by their header."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gensim_labels._utils.files import PathLike, as_path
from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.errors import InputError, collected_warnings
from gensim_labels.readers._open import Options, Reread, Source
from gensim_labels.readers._tables import _excel
from gensim_labels.readers._tables._delimited import Delimited
from gensim_labels.readers._tables._layout import TOP, Row

_DELIMITERS = "\t,;|"


@dataclass
class Sheet:
    """A sheet of a workbook, or a delimited file. Its rows are read only when asked for."""

    header: list[str]  # in lower case
    _header_row: int
    _cells: Iterable[Row]

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield the number of each row that is not blank, and its cells by header."""
        for number, cells in self._cells:
            texts = [_text(cell) for cell in cells]
            if number > self._header_row and any(map(str.strip, texts)):
                yield number, dict(zip(self.header, texts, strict=False))


def find_sheets(path: PathLike, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    """Return a file's sheets that have such a header near their top.

    A file that cannot be read as a table has none. It is left to its own reader to say why.
    """
    path = as_path(path)
    if not path.is_file():
        return []
    found = []
    # The search has a Source of its own, so that reading the rows still announces the encoding.
    searched, read = (Source(Options(), str(path), str(path)) for _ in range(2))
    with suppress(InputError), collected_warnings():
        for top, cells in _candidates(searched, read):
            for number, row in top:
                header = [_text(cell).strip().casefold() for cell in row]
                if is_header(header):
                    found.append(Sheet(header, number, cells))
                    break
    return found


def _candidates(searched: Source, read: Source) -> Iterator[tuple[list[Row], Iterable[Row]]]:
    """Yield the first rows and all rows of each sheet, or of the text under each delimiter."""
    if searched.head().startswith(b"PK\x03\x04"):
        with _excel._workbook(searched) as book:
            tops = {x.title: list(islice(_excel._rows(x, {}), TOP)) for x in book.worksheets}
        for title in tops:
            yield tops[title], Reread(_excel._rows_of, read, title, {})
        return
    for delimiter in _DELIMITERS:
        top: list[Row] = []
        with suppress(InputError):  # a fault below the header shows when the rows are read
            top.extend(islice(Delimited(searched, delimiter, is_trial=True), TOP))
        yield top, Reread(_unguarded, Delimited(read, delimiter))


def _unguarded(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        yield number, [plain_cell(cell) for cell in cells]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    # A workbook spells text that looks like one of its escapes with another.
    return "" if cell is None else str(cell).replace("_x005F_", "_")
