"""Find a table's header and the roles of its columns, and hand out its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import COLUMNS, NoHeader
from gensim_labels.readers._tables._label_headers import VOCABULARY
from gensim_labels.readers._tables._schema import Roles, Schema, key, spare
from gensim_labels.readers._values import clean, is_blank

Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells

TOP = 50  # rows that are searched for the header
_TOP_CELLS = 50_000  # in a very wide table, fewer rows are searched
# The start of the header that write_taxonomy writes.
OWN_HEADER = ["id", "name", "description", "synonyms", "parents", "notations"]
_URI = re.compile(r"<[A-Za-z][\w+.-]*:[^\s<>]|https?://|(urn|info):\S")
_RULE = re.compile(r"[-=+:| ]*[-=]{2}[-=+:| ]*")  # as Markdown and databases print under a header
_UNITS = re.compile(r"-|(\([\w ,/%]+\)|-)(\n(\([\w ,/%]+\)|-))+")  # a cell a line
_EXCEL_ERRORS = {"#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


@dataclass
class Table:
    source: Source
    header: list[str]  # empty if there is none
    roles: Roles
    start: int  # the number of the last row before the data
    is_annif: bool = False
    has_relations: bool = False  # its last columns were made from rows such as "Saws, BT, Tools"
    remark: Row | None = None  # a row that was taken for a title or units, but may be data
    cells: Iterable[Row] = ()  # all rows. Where the format has a header, it comes as row 0.
    wanted: set[int] = field(default_factory=set)  # once filled, other columns may come empty
    first_rows: list[Row] = field(default_factory=list)  # of data, where the file is slow to open
    helpers: Roles = field(default_factory=dict)  # columns that serve a role, as a level's ids do
    absent: set[int] = field(default_factory=set)  # places kept for keys that may turn up late

    @property
    def width(self) -> int:
        return len(self.header) or 1 + max(max(columns) for columns in self.roles.values())

    @property
    def is_own(self) -> bool:
        return self.header[: len(OWN_HEADER)] == OWN_HEADER

    def headers(self, role: str) -> list[str]:
        return [self.header[at] if self.header else role for at in self.roles.get(role, ())]

    def unused(self) -> dict[int, str]:
        return spare(self.roles | self.helpers, self.header)

    def has_obvious_roles(self) -> bool:
        """Tell whether every column was read, under the role that its header names."""
        named = ((role, header) for role in self.roles for header in self.headers(role))
        is_literal = all(key(header) in (key(role), f"{key(role)}s") for role, header in named)
        return bool(self.header) and not self.unused() and (is_literal or self.is_own)

    def described(self) -> str:
        """Say which column has which role, and which were left out."""
        parts = []
        for role, columns in sorted((self.roles | self.helpers).items(), key=lambda x: x[1]):
            present = [at for at in columns if at not in self.absent]
            if present and self.header:
                parts.append(f"{role} = {examples(self.header[at][:60] for at in present)}")
            elif present:
                parts.append(f"{role} = column {', '.join(str(at + 1) for at in present)}")
        unused = self.unused()
        if unused:
            parts.append(f"left out {examples((name[:60] for name in unused.values()), 12)}")
        return "; ".join(parts)

    def warn_left_out(self, role: str, headers: list[str], may: str, joins: bool = True) -> None:
        """Warn of columns that look as if they had this role, with the way to take or drop them."""
        if not headers:
            return
        own = [self.header[at] for at in self.roles.get(role, ()) if at not in self.absent]
        taking = {role: [*own, headers[0]] if own and joins else headers[0]}
        keeping = {role: own[0] if len(own) == 1 else own or None}
        self.source.warn(
            f"left out {examples(headers)}, which may {may}. Pass columns={taking} to take "
            f"{'it' if len(headers) == 1 else 'the first'}, or columns={keeping} if this is right.",
            option="columns",
            values=[taking, keeping],
        )

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data, padded to the header's width."""
        header, width = self.header, self.width
        is_named = bool(header) and self.start == 0  # and so not saved from a spreadsheet
        # With no id, a position is all that ties a prediction to its row of a DataFrame.
        keep_blank = is_named and "id" not in self.roles
        may_have_errors = not is_named and not self.is_own
        unchecked = [at for columns in self.roles.values() for at in columns]
        for number, cells in self.cells:
            if number <= self.start or (not keep_blank and all(map(is_blank, cells))):
                continue
            if len(cells) < width:
                cells = [*cells, *[None] * (width - len(cells))]
            elif self.is_annif and "labels" in self.roles:  # tabs may part the URIs too
                cells = [cells[0], " ".join(_texts(cells[1:]))]
            if may_have_errors and not _EXCEL_ERRORS.isdisjoint(cells):
                errors = _EXCEL_ERRORS.intersection(cells[at] for at in unchecked)
                if errors:
                    self.source.warn(f"errors such as {min(errors)} count as empty", number)
                    unchecked = []  # once is enough
                cells = [None if cell in _EXCEL_ERRORS else cell for cell in cells]
            # Files that were joined repeat their header.
            is_like_header = width > 1 and header and isinstance(cells[0], str)
            if not (is_like_header and cells[0].strip() == header[0] and _texts(cells) == header):
                yield number, cells


def named_table(source: Source, schema: Schema, cells: Iterable[Row]) -> Table:
    """Open a table whose format names the columns."""
    _, header = next(iter(cells))
    source.check(len(header), COLUMNS)
    top = Top(source, schema, [(0, header)])
    if top.table is None:
        raise top.refusal()
    return replace(top.table, cells=cells)


class Top:
    """A table's first rows that are not blank, as text, and the `table` that they show, if any."""

    def __init__(self, source: Source, schema: Schema, rows: Iterable[Row]) -> None:
        self.source, self.schema, columns = source, schema, source.options.columns
        texts = ((number, _texts(cells)) for number, cells in rows)
        self.rows = _first(row for row in texts if any(row[1]) or row[0] == 0)
        self.table = self._detected() if columns is None or source.options.shared else None
        if isinstance(columns, Mapping):
            self.table = self._by_header(columns) or self.table
        elif columns is not None:
            self.table = self.table or self._by_position(columns)
        if self.table and self.table.header:
            self._pass_underline(self.table)

    def below(self, table: Table) -> list[tuple[int, list[str]]]:
        return [row for row in self.rows if row[0] > table.start]

    def refusal(self) -> NoHeader:
        name, columns = self.source.name, self.source.options.columns
        if not self.rows:
            return NoHeader(f"{name} is empty")
        widest = max((cells for _, cells in self.rows[:5]), key=_filled)
        seen = examples((cell[:40] for cell in widest if cell), 12)
        if columns is not None:
            message = f"{name}: columns={columns!r} does not fit the columns {seen}"
            return NoHeader(message, option="columns", values=[columns])
        orders = " or ".join(f"columns={roles}" for roles in self.schema.examples)
        by_header = {self.schema.examples[0][1]: "HEADER"}
        return NoHeader(
            f"{name}: the columns are ambiguous, as no header is recognised in {seen}. Give "
            f"each role its header, as in columns={by_header}. For a file without a header, list "
            f"the roles in order, as in {orders}. The roles are {examples(self.schema.names, 20)}.",
            option="columns",
            values=[by_header, *self.schema.examples],
        )

    def _pass_underline(self, table: Table) -> None:
        """Start the data below a rule or a row of units."""
        below = self.below(table)
        if len(below) > 1:
            first, second = [*filter(None, below[0][1])], "".join(below[1][1])
            if all(len(text) < 1000 and _RULE.fullmatch(text) for text in first):
                table.start = below[0][0]
            elif _UNITS.fullmatch("\n".join(first)) and not second.startswith(("(", "-")):
                table.start, table.remark = below[0][0], below[0]

    def _detected(self) -> Table | None:
        """Pick the row with the most roles, among those that have only titles above them."""
        best, best_score = None, 0
        above: list[tuple[int, int]] = []
        for number, header in self.rows:
            roles, width = self.schema.roles(header), _filled(header)
            score = sum(map(len, roles.values())) if roles.keys() & self.schema.essential else 0
            if width > 1 and "://" in header[0]:  # the data has begun
                break
            # A row as wide as this one is data, unless this one is unmistakably a header.
            wide = [other for other_width, other in above if other_width >= width]
            on_top = not wide or (score >= 2 and max(wide) < 2 and len(wide) <= 6)
            if on_top and score > best_score and (score >= 2 or len(above) <= 3):
                best, best_score = Table(self.source, header, roles, number), score
            above.append((width, score))
        # The title or the first text of an Annif file may well read "Subject" or "Summary".
        if best and _filled(best.header) > 1 and not _URI.match(best.header[1]):
            return best
        return self._annif() or best

    def _annif(self) -> Table | None:
        """Recognise Annif's files, which have no header, by the side that their URIs are on."""
        rows = [(n, [*cells[:9], ""]) for n, cells in self.rows if n and cells[0][:1] != "#"]
        rows = rows[next((at for at, (_, x) in enumerate(rows[:4]) if x[1]), 0) :]
        if not rows:
            return None
        start, in_front = rows[0][0] - 1, all(_URI.match(cells[0]) for _, cells in rows)
        behind = [bool(_URI.match(cell)) for _, cells in rows for cell in cells[1:] if cell]
        if self.schema is VOCABULARY:
            fits = in_front and not any(behind) and max(_filled(x) for _, x in rows) in (2, 3)
            roles = {"id": [0], "name": [1], "notations": [2]}
            return Table(self.source, [], roles, start, is_annif=True) if fits else None
        if in_front or not behind or not all(behind):
            return None
        table = Table(self.source, [], {"text": [0], "labels": [1]}, start, is_annif=True)
        # Unlabelled lines on top are a title if a gap, or that only they lack a tab, shows it.
        if start in dict(self.rows):
            is_title = all((len(cells) == 1) == (number <= start) for number, cells in self.rows)
            table.start, table.remark = (start, self.rows[0]) if is_title else (-1, None)
        return table

    def _by_position(self, columns: Sequence[str | None]) -> Table | None:
        roles: Roles = {}
        for at, name in enumerate(columns):
            if name not in (None, "", "_", "ignore", "skip"):
                roles.setdefault(self.schema.role(name), []).append(at)
        if not roles.keys() & self.schema.essential:
            raise InputError(
                f"columns must include one of {examples(self.schema.essential)}", option="columns"
            )
        if max((len(cells) for _, cells in self.rows), default=0) < min(2, len(columns)):
            return None
        number, header = self.rows[0]
        known = sum(map(len, self.schema.roles(header).values()))
        if number == 0 or (known >= 2 and known > len(header) / 2) or header == list(columns):
            fits = len(header) >= len(columns)
            return Table(self.source, header, roles, number) if fits else None
        data = (n for n, cells in self.rows if _filled(cells) > 1 or not cells[0].startswith("# "))
        return Table(self.source, [], roles, next(data, number) - 1)

    def _by_header(self, columns: Mapping[str, Any]) -> Table | None:
        wanted = {self.schema.role(role): _as_list(x) for role, x in columns.items()}
        names, rows, found = [x for given in wanted.values() for x in given], self.rows, []
        if all(isinstance(name, int) and 0 <= name < COLUMNS.most for name in names):
            detected = self._detected()
            if detected:
                rows = [row for row in rows if row[0] == detected.start]
            elif names and rows and rows[0][0] != 0:
                roles = {role: at for role, at in wanted.items() if at}
                rows, found = [], [Table(self.source, [], roles, -1)]
        for number, header in rows:
            given = {role: [_position(header, x) for x in names] for role, names in wanted.items()}
            if all(at >= 0 for positions in given.values() for at in positions):
                roles = with_the_rest(header, self.schema, given)
                found.append(Table(self.source, header, roles, number))
        found = [table for table in found if table.roles.keys() & self.schema.essential]
        # A title may repeat a column's name.
        return max(found, key=lambda table: _filled(table.header) > 1, default=None)


def _first(rows: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    first, cells = [], 0
    for row in islice(rows, TOP):
        first.append(row)
        cells += len(row[1])
        if cells > _TOP_CELLS:
            break
    return first


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if is_blank(cell) else clean(str(cell)) for cell in cells]


def _filled(texts: Sequence[str]) -> int:
    return sum(map(bool, texts))


def _position(header: list[str], name: object) -> int:
    text = clean(str(name))
    if text in header:
        return header.index(text)
    if isinstance(name, int):
        return name if 0 <= name < len(header) else -1
    keys = [key(cell) for cell in header]
    return keys.index(key(text)) if key(text) and key(text) in keys else -1


def with_the_rest(header: list[str], schema: Schema, given: Roles) -> Roles:
    """Let the other columns find their roles, short of those that rival a given one."""
    taken = {at for positions in given.values() for at in positions}
    roles = schema.roles(["" if at in taken else name for at, name in enumerate(header)])
    for rivals in (("parent", "path", "level", "depth"), ("id", "child")):
        if any(given.get(role) for role in rivals):
            roles = {role: positions for role, positions in roles.items() if role not in rivals}
    return {role: positions for role, positions in (roles | given).items() if positions}


def _as_list(columns: Any) -> list[Any]:
    """A role in `columns=` has several columns, one, or None."""
    if isinstance(columns, list | tuple):
        return list(columns)
    return [] if columns is None else [columns]
