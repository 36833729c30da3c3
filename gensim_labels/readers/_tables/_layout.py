"""Find a table's header and the roles of its columns, and hand out its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import MAX_COLUMNS, NoHeader, problem
from gensim_labels.readers._tables._headers import VOCABULARY, Roles, Schema, key
from gensim_labels.readers._values import clean, is_blank

Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells

TOP = 50  # rows that are searched for the header
TOO_WIDE = f"a row has more than the limit of {MAX_COLUMNS:,} columns"
# The start of the header that write_taxonomy writes.
OWN_HEADER = ["id", "name", "description", "synonyms", "parents", "notations"]
_URI = re.compile(r"<[A-Za-z][\w+.-]*:[^\s<>]|https?://|(urn|info):\S")
_RULE = re.compile(r"[-=+:| ]*[-=]{2}[-=+:| ]*")  # as Markdown and databases print under a header
_UNIT = re.compile(r"\([\w ,/%]+\)")
_EXCEL_ERRORS = frozenset(
    ["#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"]
)


@dataclass
class Grid:
    """Rows of cells from any format. Where the format has a header, it comes as row 0."""

    name: str
    unit: str
    rows: Iterable[Row]
    wanted: set[int] = field(default_factory=set)  # once filled, other columns may come empty


@dataclass
class Table:
    grid: Grid
    header: list[str]  # empty if there is none
    roles: Roles
    start: int  # the number of the last row before the data
    remark: Row | None = None  # a row that was taken for a title or units, but may be data
    is_annif: bool = False
    _told_of_errors: bool = False

    @property
    def width(self) -> int:
        return len(self.header) or 1 + max(max(columns) for columns in self.roles.values())

    @property
    def is_own(self) -> bool:
        return self.header[: len(OWN_HEADER)] == OWN_HEADER

    def error(self, cause: object, number: int | None = None) -> InputError:
        return problem(self.grid.name, cause, number, self.grid.unit)

    def warn(self, cause: str, number: int | None = None) -> None:
        warn(str(self.error(cause, number)))

    def warn_of_remark(self) -> None:
        if self.remark:
            number, cells = self.remark
            shown = examples(filter(None, _texts(cells)), 3)
            self.warn(f"left out {shown:.80} as a title or units; see columns=", number)

    def headers(self, role: str) -> list[str]:
        return [self.header[at] if self.header else role for at in self.roles.get(role, ())]

    def unused(self) -> dict[int, str]:
        used = {at for columns in self.roles.values() for at in columns}
        return {at: name for at, name in enumerate(self.header) if name and at not in used}

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data, padded to the header's width."""
        header, width = self.header, self.width
        is_named = bool(header) and self.start == 0  # and so not saved from a spreadsheet
        # With no id, a position is all that ties a prediction to its row of a DataFrame.
        keep_blank = is_named and "id" not in self.roles
        may_have_errors = not is_named and not self.is_own
        for number, cells in self.grid.rows:
            if number <= self.start or (not keep_blank and all(map(is_blank, cells))):
                continue
            if len(cells) < width:
                cells = [*cells, *[None] * (width - len(cells))]
            elif self.is_annif and "labels" in self.roles:  # tabs may part the URIs too
                cells = [cells[0], " ".join(_texts(cells[1:]))]
            if may_have_errors and not _EXCEL_ERRORS.isdisjoint(cells):
                cells = self._without_errors(number, cells)
            # Files that were joined repeat their header.
            is_like_header = width > 1 and header and isinstance(cells[0], str)
            if not (is_like_header and cells[0].strip() == header[0] and _texts(cells) == header):
                yield number, cells

    def _without_errors(self, number: int, cells: Sequence[Any]) -> list[Any]:
        used = (cells[at] for columns in self.roles.values() for at in columns)
        if not self._told_of_errors and (found := _EXCEL_ERRORS.intersection(used)):
            self.warn(f"a spreadsheet's errors, such as {min(found)}, count as empty", number)
            self._told_of_errors = True
        return [None if cell in _EXCEL_ERRORS else cell for cell in cells]


def top_rows(rows: Iterable[Row]) -> list[Row]:
    return list(islice((row for row in rows if not all(map(is_blank, row[1]))), TOP))


def named_table(grid: Grid, schema: Schema, options: Options) -> Table:
    """Open a grid whose format names the columns."""
    header = list(islice(grid.rows, 1))
    if len(header[0][1]) > MAX_COLUMNS:
        raise problem(grid.name, TOO_WIDE)
    if (table := find_table(grid, header, schema, options)) is None:
        raise no_table(grid.name, header, schema, options)
    return table


def find_table(grid: Grid, rows: list[Row], schema: Schema, options: Options) -> Table | None:
    """Work out the layout from a table's first rows, or give None if they do not tell."""
    columns = options.columns
    if columns is None:
        table = _detected(grid, rows, schema)
    elif isinstance(columns, Mapping):
        table = _by_header(grid, rows, schema, columns)
        table = table or (_detected(grid, rows, schema) if options.shared else None)
    else:
        table = _detected(grid, rows, schema) if options.shared else None
        table = table or _by_position(grid, rows, schema, columns)
    if table and table.header:
        _pass_underline(table, [row for row in rows if row[0] > table.start])
    return table


def no_table(name: str, rows: list[Row], schema: Schema, options: Options) -> NoHeader:
    if not rows:
        return NoHeader(f"{name} is empty")
    widest = max((_texts(cells) for _, cells in rows[:5]), key=_filled)
    seen = examples((cell[:40] for cell in widest if cell), 12)
    if options.columns is not None:
        return NoHeader(f"{name}: columns={options.columns} does not fit the columns {seen}")
    return NoHeader(
        f"{name}: the columns are ambiguous, as no header is recognised in {seen}. Pass "
        "columns= as a dict from role to header or, for a file without a header, a list such as "
        f"{schema.example}. The roles are {examples(schema.tiers, 20)}."
    )


def _pass_underline(table: Table, below: list[Row]) -> None:
    """Start the data below a rule or a row of units."""
    if len(below) < 2:
        return
    first, second = ([*filter(None, _texts(cells))] for _, cells in below[:2])
    if all(len(text) < 1000 and _RULE.fullmatch(text) for text in first):
        table.start = below[0][0]
    elif len(first) > 1 and all(map(_UNIT.fullmatch, first)) and not _UNIT.match("".join(second)):
        table.start, table.remark = below[0][0], below[0]


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if is_blank(cell) else clean(str(cell)) for cell in cells]


def _filled(texts: Sequence[str]) -> int:
    return sum(map(bool, texts))


def _detected(grid: Grid, rows: list[Row], schema: Schema) -> Table | None:
    """Pick the row with the most roles, among those that have only titles above them."""
    best, best_score = None, 0
    above: list[tuple[int, int]] = []
    for number, cells in rows:
        header = _texts(cells)
        roles = schema.roles(header)
        score = sum(map(len, roles.values())) if roles.keys() & schema.essential else 0
        width = _filled(header)
        if width > 1 and "://" in header[0]:  # the data has begun
            break
        # A row as wide as this one is data, unless this one is unmistakably a header.
        wide = [other for other_width, other in above if other_width >= width]
        on_top = not wide or (score >= 2 and max(wide) < 2 and len(wide) <= 6)
        if on_top and score > best_score and (score >= 2 or len(above) <= 3):
            best, best_score = Table(grid, header, roles, number), score
        above.append((width, score))
    # The title or the first text of an Annif file may well read "Subject" or "Summary".
    if best and _filled(best.header) > 1 and not _URI.match(best.header[1]):
        return best
    return _annif(grid, rows, schema) or best


def _annif(grid: Grid, rows: list[Row], schema: Schema) -> Table | None:
    """Recognise Annif's files, which have no header, by the side that their URIs are on."""
    filled = [(number, [*_texts(cells[:9]), ""]) for number, cells in rows]
    filled = [(number, texts) for number, texts in filled if not texts[0].startswith("#")]
    filled = filled[next((n for n, (_, texts) in enumerate(filled[:4]) if texts[1]), 0) :]
    if not filled or (first := filled[0][0]) == 0:
        return None
    in_front = [bool(_URI.match(texts[0])) for _, texts in filled]
    behind = [bool(_URI.match(cell)) for _, texts in filled for cell in texts[1:] if cell]
    if schema is VOCABULARY:
        fits = all(in_front) and not any(behind) and max(_filled(x) for _, x in filled) in (2, 3)
        roles = {"id": [0], "name": [1], "notations": [2]}
        return Table(grid, [], roles, first - 1, is_annif=True) if fits else None
    if not behind or not all(behind) or all(in_front):
        return None
    table = Table(grid, [], {"text": [0], "labels": [1]}, first - 1, is_annif=True)
    # Unlabelled lines on top are a title if a gap, or that only they lack a tab, shows it.
    if any(number == first - 1 for number, _ in rows):
        is_title = all((len(cells) == 1) == (number < first) for number, cells in rows)
        table.start, table.remark = (first - 1, rows[0]) if is_title else (-1, None)
    return table


def _by_position(
    grid: Grid, rows: list[Row], schema: Schema, columns: Sequence[str | None]
) -> Table | None:
    roles: Roles = {}
    for at, name in enumerate(columns):
        if name not in (None, "", "_", "ignore", "skip"):
            roles.setdefault(schema.role(name), []).append(at)
    if not roles.keys() & schema.essential:
        raise InputError(f"columns must include one of {examples(schema.essential)}")
    if not rows or max(len(cells) for _, cells in rows) < min(2, len(columns)):
        return None
    number, header = rows[0][0], _texts(rows[0][1])
    known = sum(map(len, schema.roles(header).values()))
    if number == 0 or (known >= 2 and known > len(header) / 2) or header == list(columns):
        return Table(grid, header, roles, number) if len(header) >= len(columns) else None
    data = (n for n, cells in rows if _filled(x := _texts(cells)) > 1 or not x[0].startswith("# "))
    return Table(grid, [], roles, next(data, number) - 1)


def _by_header(
    grid: Grid, rows: list[Row], schema: Schema, columns: Mapping[str, Any]
) -> Table | None:
    wanted = {
        schema.role(role): list(x) if isinstance(x, list | tuple) else [x] * (x is not None)
        for role, x in columns.items()
    }
    names = [name for given in wanted.values() for name in given]
    if all(isinstance(name, int) and 0 <= name < MAX_COLUMNS for name in names):
        detected = _detected(grid, rows, schema)
        if detected is None and names and rows and rows[0][0] != 0:
            roles = {role: at for role, at in wanted.items() if at}
            return Table(grid, [], roles, -1) if roles.keys() & schema.essential else None
        rows = [row for row in rows if detected is None or row[0] == detected.start]
    found = []
    for number, cells in rows:
        header = _texts(cells)
        given = {role: [_position(header, x) for x in names] for role, names in wanted.items()}
        if all(at >= 0 for positions in given.values() for at in positions):
            found.append(Table(grid, header, _with_the_rest(header, schema, given), number))
    found = [table for table in found if table.roles.keys() & schema.essential]
    # A title may repeat a column's name.
    return next((x for x in found if _filled(x.header) > 1), found[0] if found else None)


def _position(header: list[str], name: object) -> int:
    if (text := clean(str(name))) in header:
        return header.index(text)
    if isinstance(name, int):
        return name if 0 <= name < len(header) else -1
    keys = [key(cell) for cell in header]
    return keys.index(key(text)) if key(text) and key(text) in keys else -1


def _with_the_rest(header: list[str], schema: Schema, given: Roles) -> Roles:
    """Let the other columns find their roles, short of those that rival a given one."""
    taken = {at for positions in given.values() for at in positions}
    roles = schema.roles(["" if at in taken else name for at, name in enumerate(header)])
    for rivals in (("parent", "path", "level", "depth"), ("id", "child")):
        if any(given.get(role) for role in rivals):
            roles = {role: positions for role, positions in roles.items() if role not in rivals}
    return {role: positions for role, positions in (roles | given).items() if positions}
