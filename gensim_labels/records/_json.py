"""Write JSON Lines or a JSON array with its new subjects.

The subjects are spliced into the text. Parsing and dumping it would respell numbers and escapes.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from gensim_labels.errors import InputError
from gensim_labels.readers import TableRecords
from gensim_labels.records._columns import Change, Column, TablePlan
from gensim_labels.records._subjects import Feed

_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
_BETWEEN_TOKENS = re.compile(r"[\s,:]*")


def write(table: TableRecords, feed: Feed, file: BinaryIO, *, has_lines: bool) -> None:
    plan = TablePlan(table, feed)
    if plan.rows != plan.records:
        raise _refusal(table)
    changes, encoding = plan.changes(), table.source.encoding
    output = io.TextIOWrapper(file, encoding, "backslashreplace", newline="")
    with table.source.open() as stream:
        lines = io.TextIOWrapper(stream, encoding, newline="")
        for text in lines if has_lines else [lines.read()]:
            output.writelines(_edited(text, plan, changes))
    if next(changes, None) is not None:
        raise _refusal(table)
    output.detach()


def _edited(text: str, plan: TablePlan, changes: Iterator[Change]) -> Iterator[str]:
    end = 0
    while True:
        start = _after(_BETWEEN_RECORDS, text, end)
        yield text[end:start]
        if start == len(text):
            return
        try:
            record, end = _DECODER.raw_decode(text, start)
        except ValueError:
            raise _refusal(plan.table) from None
        change = next(changes, None)
        # An envelope round the records has none of their keys.
        if (
            change is None
            or not isinstance(record, dict)
            or not set(record) & set(plan.table.header)
        ):
            raise _refusal(plan.table)
        source = text[start:end]
        for column in plan.columns if change.entries else ():
            source = _with_subjects(source, record, plan, column, change)
        yield source


def _with_subjects(
    source: str, record: dict[str, Any], plan: TablePlan, column: Column, change: Change
) -> str:
    """Return an object's text with the change's entries under the column's key."""
    if column.header not in record:
        old = None if column.is_new else change.cells[column.at]  # as from a nested object
        value = _dumped(plan.extended(column, old, change, as_list=True), plan)
        return _appended(source, f"{_dumped(column.header, plan)}: {value}")
    old = record[column.header]
    new = plan.extended(column, old, change, as_list=True)
    start, end = _span_of(source, column.header)
    if isinstance(old, list):
        value = _appended(source[start:end], _dumped(new[len(old) :], plan)[1:-1])
    else:
        value = _dumped(new, plan)
    return source[:start] + value + source[end:]


def _span_of(source: str, wanted: str) -> tuple[int, int]:
    """Return where the value of an object's key begins and ends."""
    end = 1
    while True:
        key, end = _DECODER.raw_decode(source, _after(_BETWEEN_TOKENS, source, end))
        start = _after(_BETWEEN_TOKENS, source, end)
        _, end = _DECODER.raw_decode(source, start)
        if key == wanted:
            return start, end


def _appended(container: str, items: str) -> str:
    """Put items at the end of an array's or an object's text."""
    own = container[:-1].rstrip()
    comma = ", " if items and len(own) > 1 else ""
    return own + comma + items + container[len(own) :]


def _dumped(value: Any, plan: TablePlan) -> str:
    is_unicode = plan.table.source.encoding.lower().startswith("utf")
    return json.dumps(value, ensure_ascii=not is_unicode)


def _after(gap: re.Pattern, text: str, position: int) -> int:
    found = gap.match(text, position)
    return found.end() if found else position


def _refusal(table: TableRecords) -> InputError:
    return table.source.error(
        "subjects can be added only to JSON Lines, or to an array, with one plain object for each "
        "record"
    )
