"""Find a table's header, and hand out its rows by role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers._limits import MAX_COLUMNS
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import NoHeader, problem
from gensim_labels.readers._tables._headers import VOCABULARY, Roles, Schema, key
from gensim_labels.readers._values import clean, is_blank

Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells
Record = dict[str, list[Any]]  # each role's cells

TOP = 50  # rows that are searched for the header
_SKIP = (None, "", "_", "ignore", "skip")
_URI_STARTS = ("<http", "<urn:", "http://", "https://")
_RULE = re.compile(r"[-=+:| ]*[-=]{2}[-=+:| ]*")  # as Markdown and databases print under a header
_UNIT = re.compile(r"\([\w ,/%]+\)")


class Grid(Protocol):
    """Rows of cells from any format. Where the format has a header, it comes as row 0."""

    @property
    def name(self) -> str: ...

    @property
    def unit(self) -> str: ...

    def __iter__(self) -> Iterator[Row]: ...


@dataclass
class Layout:
    header: list[str]  # empty if there is none
    roles: Roles
    start: int  # the number of the last row before the data
    remark: Row | None = None  # a row that was taken for a title or units, but may be data

    @property
    def width(self) -> int:
        return len(self.header) or 1 + max(max(columns) for columns in self.roles.values())


@dataclass
class Table:
    grid: Grid
    layout: Layout

    def error(self, cause: object, number: int | None = None) -> InputError:
        return problem(self.grid.name, cause, number, self.grid.unit)

    @contextmanager
    def at(self, number: int | None) -> Iterator[None]:
        """Add the file and the row to errors about a cell."""
        try:
            yield
        except InputError as error:
            raise self.error(error, number) from None

    def warn_of_remark(self) -> None:
        if self.layout.remark:
            number, cells = self.layout.remark
            cause = f"left out {examples(filter(None, _texts(cells)), 3):.80} as a title or units"
            warn(str(self.error(cause, number)))

    def headers(self, role: str) -> list[str]:
        header = self.layout.header
        return [header[at] if header else role for at in self.layout.roles.get(role, ())]

    def unused(self) -> dict[int, str]:
        used = {at for columns in self.layout.roles.values() for at in columns}
        return {at: name for at, name in enumerate(self.layout.header) if name and at not in used}

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data, padded to the header's width."""
        header, start = self.layout.header, self.layout.start
        width = self.layout.width
        # With no id, a position is all that ties a prediction to its row of a DataFrame.
        keep_blank = bool(header) and start == 0 and "id" not in self.layout.roles
        for number, cells in self.grid:
            if number <= start or (not keep_blank and all(map(is_blank, cells))):
                continue
            if len(cells) < width:
                cells = [*cells, *[None] * (width - len(cells))]
            if width > 1 and header and _repeats(header, cells):  # files were joined
                continue
            yield number, cells

    def records(self) -> Iterator[tuple[int, Record]]:
        roles = self.layout.roles.items()
        for number, cells in self.rows():
            yield number, {role: [cells[at] for at in columns] for role, columns in roles}


def top_rows(grid: Grid) -> list[Row]:
    return list(islice((row for row in grid if not all(map(is_blank, row[1]))), TOP))


def find_layout(rows: list[Row], schema: Schema, options: Options) -> Layout | None:
    """Work out the layout from a table's first rows, or give None if they do not tell."""
    layout = _layout(rows, schema, options)
    if layout and layout.header:
        _pass_underline(layout, rows)
    return layout


def _pass_underline(layout: Layout, rows: list[Row]) -> None:
    """Start the data below a rule or a row of units."""
    below = [row for row in rows if row[0] > layout.start]
    if len(below) < 2:
        return
    first, second = ([*filter(None, _texts(cells))] for _, cells in below[:2])
    if all(len(text) < 1000 and _RULE.fullmatch(text) for text in first):
        layout.start = below[0][0]
    elif len(first) > 1 and all(map(_UNIT.fullmatch, first)) and not _UNIT.match("".join(second)):
        layout.start, layout.remark = below[0][0], below[0]


def _layout(rows: list[Row], schema: Schema, options: Options) -> Layout | None:
    columns = options.columns
    if isinstance(columns, Mapping):
        layout = _named(rows, schema, columns)
        return layout or (_detected(rows, schema) if options.shared else None)
    if columns is None:
        return _detected(rows, schema)
    return (options.shared and _detected(rows, schema)) or _positional(rows, schema, columns)


def no_layout(grid: Grid, rows: list[Row], schema: Schema, options: Options) -> NoHeader:
    if not rows:
        return NoHeader(f"{grid.name} is empty")
    if len(rows[0][1]) > MAX_COLUMNS:
        return NoHeader(f"{grid.name} has more than the limit of {MAX_COLUMNS:,} columns")
    widest = max((_texts(cells) for _, cells in rows[:5]), key=_filled)
    seen = examples((cell[:40] for cell in widest if cell), 12)
    if options.columns is not None:
        return NoHeader(f"{grid.name}: columns={options.columns} does not fit the columns {seen}")
    return NoHeader(
        f"{grid.name}: the columns are ambiguous, as no header is recognised in {seen}. Pass "
        "columns= as a dict from role to header or, for a file without a header, a list such as "
        f"{schema.example}. The roles are {examples(schema.tiers, 20)}."
    )


def _repeats(header: list[str], cells: Sequence[Any]) -> bool:
    return isinstance(cells[0], str) and cells[0].strip() == header[0] and _texts(cells) == header


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if is_blank(cell) else clean(str(cell)) for cell in cells]


def _filled(texts: Sequence[str]) -> int:
    return sum(map(bool, texts))


def _candidates(rows: list[Row]) -> list[Row]:
    rows = rows[:1] if rows and rows[0][0] == 0 else rows
    return [row for row in rows if len(row[1]) <= MAX_COLUMNS]


def _detected(rows: list[Row], schema: Schema) -> Layout | None:
    """Pick the row with the most roles, among those that have only titles above them."""
    best, best_score = None, 0
    above: list[tuple[int, int]] = []
    for number, cells in _candidates(rows):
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
            best, best_score = Layout(header, roles, number), score
        above.append((width, score))
    # The title or the first text of an Annif file may well read "Subject" or "Summary".
    if best and _filled(best.header) > 1 and not best.header[1].startswith(_URI_STARTS):
        return best
    return _annif(rows, schema) or best


def _annif(rows: list[Row], schema: Schema) -> Layout | None:
    """Recognise Annif's files, which have no header, by the side that their URIs are on."""
    filled = [(number, _texts(cells[:9])) for number, cells in rows]
    filled = [(number, [*texts, ""]) for number, texts in filled if not texts[0].startswith("#")]
    filled = filled[next((n for n, (_, texts) in enumerate(filled[:4]) if texts[1]), 0) :]
    uris = [[cell.startswith(_URI_STARTS) for cell in texts] for _, texts in filled]
    if not filled or filled[0][0] == 0:
        return None
    if schema is VOCABULARY:
        widest = max(_filled(texts) for _, texts in filled)
        if all(row[0] and not any(row[1:]) for row in uris) and widest in (2, 3):
            return Layout([], {"id": [0], "name": [1], "notations": [2]}, filled[0][0] - 1)
    elif any(row[1] for row in uris) and not all(row[0] for row in uris):
        pairs = zip(uris, filled, strict=True)
        if all((row[1] or not texts[1]) and not any(texts[2:]) for row, (_, texts) in pairs):
            return _annif_documents(rows, first=filled[0][0])
    return None


def _annif_documents(rows: list[Row], first: int) -> Layout:
    """Unlabelled lines above row `first` are a title if a gap or their lack of a tab shows it."""
    roles = {"text": [0], "labels": [1]}
    if all(number != first - 1 for number, _ in rows):
        return Layout([], roles, first - 1)
    if all((len(cells) == 1) == (number < first) for number, cells in rows):
        return Layout([], roles, first - 1, remark=rows[0])
    return Layout([], roles, -1)


def _positional(rows: list[Row], schema: Schema, columns: Sequence[str | None]) -> Layout | None:
    roles: Roles = {}
    for at, name in enumerate(columns):
        if name not in _SKIP:
            roles.setdefault(schema.role(name), []).append(at)
    if not roles.keys() & schema.essential:
        raise InputError(f"columns must include one of {examples(schema.essential)}")
    if not rows or max(len(cells) for _, cells in rows) < min(2, len(columns)):
        return None
    number, cells = rows[0]
    header = _texts(cells)
    known = sum(map(len, schema.roles(header).values()))
    if number == 0 or (known >= 2 and known > len(header) / 2) or header == list(columns):
        return Layout(header, roles, number) if len(header) >= len(columns) else None
    comments = next((n for n, (_, cells) in enumerate(rows) if not _is_comment(cells)), 0)
    return Layout([], roles, rows[comments][0] - 1)


def _is_comment(cells: Sequence[Any]) -> bool:
    return _texts(cells)[0].startswith("# ") and _filled(_texts(cells)) == 1


def _named(rows: list[Row], schema: Schema, columns: Mapping[str, Any]) -> Layout | None:
    wanted = {schema.role(role): _as_names(given) for role, given in columns.items()}
    if all(
        isinstance(name, int) and 0 <= name < MAX_COLUMNS
        for names in wanted.values()
        for name in names
    ):
        detected = _detected(rows, schema)
        if detected is None and any(wanted.values()) and rows and rows[0][0] != 0:
            roles = {role: at for role, at in wanted.items() if at}
            return Layout([], roles, -1) if roles.keys() & schema.essential else None
        rows = [row for row in rows if detected is None or row[0] == detected.start]
    found = []
    for number, cells in _candidates(rows):
        header = _texts(cells)
        given = {role: [_position(header, x) for x in names] for role, names in wanted.items()}
        if all(at >= 0 for positions in given.values() for at in positions):
            found.append(Layout(header, _with_the_rest(header, schema, given), number))
    found = [layout for layout in found if layout.roles.keys() & schema.essential]
    # A title may repeat a column's name.
    return next((x for x in found if _filled(x.header) > 1), found[0] if found else None)


def _as_names(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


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
    for rivals in (("parent", "path", "level"), ("id", "child")):
        if any(given.get(role) for role in rivals):
            roles = {role: positions for role, positions in roles.items() if role not in rivals}
    return {role: positions for role, positions in (roles | given).items() if positions}
