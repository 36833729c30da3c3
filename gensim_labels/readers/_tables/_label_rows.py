"""The rows of a table of labels, whichever way it states their hierarchy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.errors import examples, warn
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._options import Options
from gensim_labels.readers._tables._headers import VOCABULARY, key
from gensim_labels.readers._tables._table import Record, Table
from gensim_labels.readers._values import (
    as_id,
    as_list,
    as_text,
    by_preference,
    is_blank,
    is_true,
    same_language,
    written_list,
)

# The header that write_taxonomy writes.
OWN_HEADER = [
    "id",
    "name",
    "description",
    "synonyms",
    "parents",
    "notations",
    "obsolete",
    "replaced_by",
]
_RETIRED = {"obsolete", "deprecated", "retired", "deleted", "withdrawn", "inactive"}


@dataclass
class LabelRow:
    number: int
    cells: Record
    entry: Entry

    def first(self, role: str) -> Any:
        return next((cell for cell in self.cells.get(role, ()) if not is_blank(cell)), None)


def label_rows(table: Table, options: Options) -> list[LabelRow]:
    _settle_children(table)
    if options.columns is None:
        _settle_ids(table)
    _order_languages(table, options.language)
    table.warn_of_remark()
    return _without_notes(table, list(_rows(table, options)))


def retire(vocabulary: Vocabulary, row: LabelRow) -> bool:
    """Note the ids that a row retires, and tell whether its own is among them."""
    for old in _split(row.first("old_ids")):
        vocabulary.retired[old] = vocabulary.retired.get(old) or row.entry.id
    flag, heir = row.first("obsolete"), as_id(row.first("replaced_by"))
    is_replaced = flag is None and heir not in ("", row.entry.id)
    if not (is_replaced or is_true(flag) or as_text(flag).lower() in _RETIRED):
        return False
    vocabulary.retired[row.entry.id] = heir or vocabulary.retired.get(row.entry.id)
    return True


def _without_notes(table: Table, rows: list[LabelRow]) -> list[LabelRow]:
    """Leave out a line such as "Source: …" or "(12 rows)", whose words fall among the ids."""
    if table.layout.start <= 0 or table.layout.header == OWN_HEADER:  # not typed by hand
        return rows
    spaced = [row for row in rows if " " in row.entry.id]
    named = sum(bool(row.entry.id and row.entry.name) for row in rows)
    if not spaced or named <= len(spaced) or not all(map(_is_note, spaced)):
        return rows
    mentioned = {str(cell).strip() for row in rows for cell in row.cells.get("parent", ())}
    notes = {row.number: row.entry.id for row in spaced if row.entry.id not in mentioned}
    if notes:
        warn(f"{table.grid.name}: left out rows that look like notes ({examples(notes.values())})")
    return [row for row in rows if row.number not in notes]


def _is_note(row: LabelRow) -> bool:
    filled = sum(row.first(role) is not None for role in row.cells)
    return filled == 1 or row.entry.id.startswith("# ")


def _settle_children(table: Table) -> None:
    """Decide whether a "child" column makes an edge list, or lists each row's children."""
    roles = table.layout.roles
    if "child" not in roles:
        return
    own = roles.keys() & {"id", "name"}
    if len(own) == 2 or (own and "parent" not in roles):
        roles["children"] = roles.pop("child")
        return
    if "parent" not in roles:
        raise table.error("it has a column of children and none of parents; see columns=")
    roles.pop("id", None)  # it numbers the edges
    spare = {key(header): at for at, header in table.unused().items()}
    for role, start in (("name", "child"), ("parent_name", "parent")):
        if found := [spare[start + end] for end in ("name", "label", "") if start + end in spare]:
            roles.setdefault(role, found[:1])


def _settle_ids(table: Table) -> None:
    roles = table.layout.roles
    if not roles.keys() & {"id", "child"} and [*map(key, table.headers("notations"))] == [
        "notation"
    ]:
        roles["id"] = roles["notations"]
    # Words such as "Subject" head all sorts of columns, and start lists that have no header.
    vague = {*map(key, table.headers("name"))} & {*VOCABULARY.tiers["name"][-1].split()}
    if vague and len(roles) == 1 and table.unused():
        raise table.error(
            f"the columns {examples(table.layout.header, 12)} are ambiguous. Give their roles "
            "with columns=, as a dict or, if these are not headers, as a list."
        )
    if len(ids := table.headers("id")) > 1:
        raise table.error(f"the id is ambiguous: {examples(ids)}. Choose with columns={{'id': …}}.")
    if (
        not roles.keys() & {"name", "child", "path", "level"}
        and "parent" not in roles
        and table.unused()
    ):
        raise table.error(
            f"none of {examples(table.unused().values(), 12)} is known as a name. Say which with "
            "columns={'name': …}, or None if there is none."
        )


def _order_languages(table: Table, wanted: str | None) -> None:
    """Put the wanted language's column first. The others stand in where it is empty."""
    header, roles = table.layout.header, table.layout.roles
    chosen = wanted or "en"
    for role in VOCABULARY.translated if header else ():
        tags = {at: VOCABULARY.language(header[at]) for at in roles.get(role, ())}
        if not any(tags.values()):
            continue
        order = by_preference(list(dict.fromkeys(tags.values())), chosen)
        roles[role] = sorted(tags, key=lambda at: order.index(tags[at]))
        if role == "name" and order[0] and not same_language(order[0], chosen):
            if wanted:
                raise table.error(f"no name is in language={wanted!r}. It has {examples(order)}.")
            if len(order) > 1:
                warn(f"{table.grid.name} has {examples(order)}. The first was read; see language=.")
            chosen = order[0]
        if role == "synonyms":
            roles[role] = [at for at in tags if not tags[at] or same_language(tags[at], chosen)]


def _rows(table: Table, options: Options) -> Iterator[LabelRow]:
    guarded = table.layout.header == OWN_HEADER and table.layout.start > 0
    language = options.language
    # With paths, the separator is the one between their steps.
    separator = None if "path" in table.layout.roles else options.separator
    for number, cells in table.records():
        if all(is_blank(cell) for role in cells for cell in cells[role]):
            continue
        if guarded:
            cells = {role: [*map(_unguarded, cells[role])] for role in cells}
        row = LabelRow(number, cells, entry := Entry(""))
        with table.at(number):
            entry.id = as_id(row.first("id" if "id" in cells else "child"))
            entry.name = as_text(row.first("name"), language)
            entry.description = as_text(row.first("description"), language)
            for cell in cells.get("synonyms", ()):
                entry.synonyms += _split(cell, separator, language)
            for cell in cells.get("notations", ()):
                entry.notations += _split(cell, separator)
        yield row


def _unguarded(cell: Any) -> Any:
    return plain_cell(cell) if isinstance(cell, str) else cell


def _split(cell: Any, separator: str | None = None, language: str | None = None) -> list[str]:
    """Give the synonyms or codes in a cell. A comma belongs to its name."""
    if not isinstance(cell, str):
        return as_list(cell, language)
    if (items := written_list(cell.strip())) is not None:
        return items
    if separator is None:
        separator = next((mark for mark in "|\n;" if mark in cell.strip()), "")
    return as_list(cell.split(separator) if separator else cell)
