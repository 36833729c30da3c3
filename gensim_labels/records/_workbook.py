"""Write a workbook with its new subjects.

Only the cells that change are touched, in the sheet's XML. Saving through openpyxl would lose
charts, and the results of formulas.
"""

import shutil
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from gensim_labels._utils.workbook import MAX_CELL_LENGTH
from gensim_labels.readers import TableRecords
from gensim_labels.records._columns import TablePlan
from gensim_labels.records._subjects import Feed

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def write(table: TableRecords, feed: Feed, file: BinaryIO) -> None:
    from lxml import etree

    plan = TablePlan(table, feed)
    edits = {change.number: plan.new_cells(change) for change in plan.changes() if change.entries}
    header_row = table.header_row()
    if header_row is not None:
        edits[header_row] = {column.at: column.header for column in plan.new_columns}
    for number, texts in edits.items():
        if any(len(text) > MAX_CELL_LENGTH for text in texts.values()):
            raise table.source.error(f"the subjects of row {number} do not fit into a cell")
    with table.source.open() as stream, zipfile.ZipFile(stream) as old:
        name = table.sheet_path(old)
        sheet = etree.fromstring(old.read(name), etree.XMLParser(resolve_entities=False))
    _edit(sheet, edits, plan.width)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for member, content in _members(table):
            with new.open(member, "w") as target:
                if member == name:
                    sheet.getroottree().write(target, encoding="UTF-8", standalone=True)
                else:
                    shutil.copyfileobj(content, target)


def _members(table: TableRecords) -> Iterator[tuple[str, Any]]:
    with table.source.open() as stream, zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            with archive.open(name) as content:
                yield name, content


def _edit(sheet: Any, edits: dict[int, dict[int, str]], width: int) -> None:
    from openpyxl.utils import get_column_letter, range_boundaries

    number = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        number = int(row.get("r") or number + 1)
        for at, text in edits.get(number, {}).items():
            row.attrib.pop("spans", None)  # only a hint, which may now be wrong
            _set_text(_cell(row, number, at + 1), text)
    for dimension in sheet.iterfind("{*}dimension"):
        _, _, last_column, _ = range_boundaries(dimension.get("ref"))
        dimension.set("ref", f"A1:{get_column_letter(max(last_column or 1, width))}{number}")


def _cell(row: Any, number: int, column: int) -> Any:
    """Return the row's cell in this column, counted from 1, and make it if there is none."""
    from openpyxl.utils import coordinate_to_tuple, get_column_letter

    place, current = 0, 0
    for cell in row.iterfind("{*}c"):
        current = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else current + 1
        if current == column:
            return cell
        place += current < column
    cell = row.makeelement(_named(row, "c"), r=f"{get_column_letter(column)}{number}")
    row.insert(place, cell)
    return cell


def _set_text(cell: Any, text: str) -> None:
    """Store the text in the cell itself, which keeps its style and can be no formula."""
    from lxml import etree

    del cell[:]
    cell.set("t", "inlineStr")
    string = etree.SubElement(cell, _named(cell, "is"))
    etree.SubElement(string, _named(cell, "t"), {_XML_SPACE: "preserve"}).text = text


def _named(like: Any, name: str) -> str:
    """Return a tag in the namespace of another element."""
    namespace, brace, _ = like.tag.rpartition("}")
    return namespace + brace + name
