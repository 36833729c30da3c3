"""Write delimited text with its new subjects."""

import io
import re
from typing import BinaryIO

from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.readers import TableRecords
from gensim_labels.records._columns import Change, TablePlan
from gensim_labels.records._subjects import Feed

_LINE_END = re.compile(r"(\r\n|\n|\r)?\Z")


def write(table: TableRecords, feed: Feed, file: BinaryIO) -> None:
    """Copy the text, with its encoding, line ends and quoting, and rewrite only our cells."""
    plan, header_row = TablePlan(table, feed), table.header_row()
    dialect = _Dialect(*table.dialect(), is_annif=table.is_annif)
    changes = plan.changes()
    change = next(changes, None)
    text = io.TextIOWrapper(file, table.source.encoding, newline="")
    for number, row in table.raw_rows():
        try:
            if change is not None and number == change.number:
                row = dialect.edited(row, _new_texts(plan, change))
                change = next(changes, None)
            elif number is not None and number == header_row:
                row = dialect.edited(row, {x.at: x.header for x in plan.new_columns})
            text.write(row)
        except UnicodeEncodeError as error:
            cause = f"its encoding, {table.source.encoding}, lacks {error.object[error.start]!r}"
            raise table.source.error(f"{cause}. Save it as UTF-8 first.", number) from None
    text.detach()


def _new_texts(plan: TablePlan, change: Change) -> dict[int, str]:
    """A spreadsheet must not run a cell that begins with one of our names."""
    texts = {column.at: "" for column in plan.new_columns}
    for at, text in plan.new_cells(change).items():
        is_ours = at in texts or not (change.cells[at] or "").strip()
        texts[at] = safe_cell(text) if is_ours else text
    return texts


class _Dialect:
    """Cuts a row's text into its cells as they are written, and joins them again."""

    def __init__(self, delimiter: str, is_quoted: bool, *, is_annif: bool) -> None:
        self._is_annif = is_annif
        self._is_one_column, self._is_quoted = not delimiter, is_quoted
        self._delimiter = delimiter or ","
        mark = re.escape(self._delimiter)
        quoted = r' *"(?:[^"]|"")*+" *|' if is_quoted and delimiter != " " else ""
        self._cell = re.compile(rf"{mark}({quoted}[^{mark}]*)(?={mark}|\Z)")

    def edited(self, row: str, texts: dict[int, str]) -> str:
        if not texts:
            return row
        body = _LINE_END.sub("", row, count=1)
        cells = self._cells(body)
        if self._is_annif:  # its URIs, which tabs may part, have become one cell
            del cells[2:]
        cells += [""] * (max(texts) + 1 - len(cells))
        for at, text in texts.items():
            cells[at] = self._written(text, was_quoted=cells[at].lstrip().startswith('"'))
        return self._delimiter.join(cells) + row[len(body) :]

    def _cells(self, body: str) -> list[str]:
        if self._is_one_column:  # now that it gets a second, its commas need quoting
            is_quoted = self._is_quoted and body.startswith('"')
            return [body if is_quoted else self._written(body, was_quoted=False)]
        if self._delimiter == " ":
            return body.split()
        return self._cell.findall(self._delimiter + body)

    def _written(self, text: str, was_quoted: bool) -> str:
        needs_quotes = bool(re.search(rf'["\r\n{re.escape(self._delimiter)}]', text))
        can_quote = self._is_quoted or self._is_one_column
        return _in_quotes(text) if can_quote and (was_quoted or needs_quotes) else text


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
