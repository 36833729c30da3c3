"""Excel workbooks, through openpyxl."""

import posixpath
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers._open import Reread, Source
from gensim_labels.readers._problems import WORKBOOK
from gensim_labels.readers._tables._document_headers import CORPUS
from gensim_labels.readers._tables._kind import holds_documents
from gensim_labels.readers._tables._layout import Row, Table, Top
from gensim_labels.readers._tables._schema import Schema

Merges = dict[int, list[tuple[int, int]]]  # by first row: each merged cell's column and last row


def open_table(source: Source, schema: Schema) -> Table:
    """Find the one sheet that has such a table."""
    with _workbook(source) as book:
        tops = {}
        for sheet in _sheets(source, book):
            part = replace(source, name=f"{source.name}, sheet {sheet.title!r}", unit="row")
            tops[sheet.title] = Top(part, schema, _rows(sheet, {}))
        found = {title: top.table for title, top in tops.items() if top.table}
        if not found:
            raise max(tops.values(), key=lambda top: len(top.rows)).refusal()
        # A sheet of notes may start with "Description"; the other kind of table may be here too.
        titles = [x for x in found if len(found[x].roles) > 1] or list(found)
        fitting = [x for x in titles if holds_documents(found[x].header) != (schema is not CORPUS)]
        title, *others = fitting or titles
        if others:
            shown = examples([title, *others], 10)
            raise source.error(
                f"several sheets hold a table: {shown}. Choose one with sheet=.", option="sheet"
            )
        table = found[title]
        table.cells = Reread(_rows_of, source, title, _merges(table.source, title))
        table.first_rows = [*tops[title].below(table)]
    return table


def _sheets(source: Source, book: Any) -> list[Any]:
    wanted, sheets = source.options.sheet, book.worksheets
    if wanted is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    elif isinstance(wanted, int):
        chosen = sheets[wanted:][:1]
    else:
        chosen = [x for x in sheets if x.title.strip().lower() == wanted.strip().lower()]
    if not chosen:
        raise source.error(f"there is no sheet {wanted!r}, only {examples(book.sheetnames, 20)}")
    return chosen


def _merges(source: Source, title: str) -> Merges:
    """Look for what openpyxl's stream omits: merged cells, and formulas that have no result."""
    from lxml import etree
    from openpyxl.utils import range_boundaries

    merges, empty = defaultdict(list), []
    tags = "{*}row", "{*}mergeCell"
    with (
        source.open() as file,
        zipfile.ZipFile(file) as archive,
        archive.open(_sheet_path(archive, title)) as xml,
    ):
        for _, element in etree.iterparse(xml, tag=tags, resolve_entities=False):
            if element.tag.endswith("row"):
                for cell in (formula.getparent() for formula in element.iter("{*}f")):
                    if not cell.findtext("{*}v") and cell.get("t") != "str":
                        empty.append(cell.get("r"))
                element.clear()
            else:
                column, first, _, last = range_boundaries(element.get("ref"))
                merges[first].append((column - 1, last))
    if empty:
        advice = "Open the workbook in a spreadsheet and save it."
        source.warn(f"formulas without a saved result count as empty ({examples(empty)}). {advice}")
    return merges


def _sheet_path(archive: zipfile.ZipFile, title: str) -> str:
    """Follow the workbook's relationship from a sheet's title to its XML."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False)
    book = etree.fromstring(archive.read("xl/workbook.xml"), parser)
    links = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"), parser)
    (id,) = book.xpath("//*[local-name()='sheet'][@name=$title]/@*[local-name()='id']", title=title)
    (target,) = links.xpath("*[@Id=$id]/@Target", id=id)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _rows_of(source: Source, title: str, merges: Merges) -> Iterator[Row]:
    with _workbook(source) as book:
        yield from _rows(book[title], merges)


def _rows(sheet: Any, merges: Merges) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
    carried: dict[int, tuple[int, Any]] = {}  # by column: a last row, and its value
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [_shown(cell) for cell in cells]
        for column, last in merges.get(number, ()):
            carried[column] = last, values[column] if column < len(values) else None
        carried = {column: span for column, span in carried.items() if span[0] >= number}
        for column, (_, value) in carried.items() if any(values) else ():
            values += [None] * (column + 1 - len(values))
            values[column] = value
        yield number, values


@contextmanager
def _workbook(source: Source) -> Iterator[Any]:
    from openpyxl import load_workbook

    with source.open() as file:
        source.check(sum(x.file_size for x in zipfile.ZipFile(file).infolist()), WORKBOOK)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not keep
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


def _shown(cell: Any) -> Any:
    """Return a cell's value, with the zeros that a format pads it with: 7 as 000 is 007."""
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "").replace("\r\n", "\n")
    is_number = type(value) in (int, float)
    zeros = re.fullmatch(r"0+(?:\.(0+))?", cell.number_format) if is_number else None
    if zeros:
        places = len(zeros[1] or "")
        if round(value, places) == value:
            return f"{value:0{len(zeros[0])}.{places}f}"
    return value
