"""The rows of a table of labels, whichever way it states their hierarchy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._languages import by_preference, main_code
from gensim_labels.readers._problems import LABELS
from gensim_labels.readers._tables._headers import VAGUE, VOCABULARY, is_annif_vocabulary, key
from gensim_labels.readers._tables._layout import Row, Table
from gensim_labels.readers._values import (
    as_id,
    as_list,
    as_text,
    is_blank,
    is_true,
    printed,
    split,
    translations,
)

_RETIRED = {"obsolete", "deprecated", "retired", "deleted", "withdrawn", "inactive"}


@dataclass(slots=True, kw_only=True)
class LabelRow(Entry):
    """An entry with its cells. As a context, it adds the file and the row to errors about one."""

    table: Table
    number: int
    cells: Sequence[Any]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, InputError):
            raise self.table.source.error(error, self.number) from None

    def all(self, role: str) -> list[Any]:
        return [self.cells[at] for at in self.table.roles.get(role, ())]

    def first(self, role: str) -> Any:
        for at in self.table.roles.get(role, ()):
            if not is_blank(self.cells[at]):
                return self.cells[at]
        return None

    def retire(self, vocabulary: Vocabulary) -> bool:
        """Note the ids that the row retires, and tell whether its own is among them."""
        id, retired = self.id, vocabulary.retired
        with self:
            for old in _split(self.first("old_ids")):
                retired[old] = retired.get(old) or id
            flag, heir = self.first("obsolete"), as_id(self.first("replaced_by"))
            is_flagged = flag is not None and (is_true(flag) or as_text(flag).lower() in _RETIRED)
        is_nameless = self.table.is_annif and not self.name  # Annif's mark for it
        if is_flagged or is_nameless or (flag is None and heir not in ("", id)):
            retired[id] = heir or retired.get(id)
            return True
        return False


def label_rows(table: Table) -> list[LabelRow]:
    rows, options = list(islice(table.rows(), LABELS.most + 1)), table.source.options
    table.source.check(len(rows), LABELS)
    if is_annif_vocabulary(table.header) and table.roles.keys() <= {"id", "name", "notations"}:
        table.is_annif = True
    _settle_children(table)
    if options.columns is None:
        _settle_names(table, rows)
    if options.hierarchy and "notations" not in table.roles:
        codes = [at for at, header in table.unused().items() if key(header).endswith("code")]
        table.roles |= {"notations": codes[:1]} if codes and "id" in table.roles else {}
    return _without_notes(table, list(_filled(table, rows, _order_languages(table))))


def _settle_children(table: Table) -> None:
    """Decide whether a "child" column makes an edge list, or lists each row's children."""
    roles = table.roles
    if "child" not in roles:
        return
    own = roles.keys() & {"id", "name"}
    if len(own) == 2 or (own and "parent" not in roles):
        roles["children"] = roles.pop("child")
        return
    if "parent" not in roles:
        raise table.source.error("it has a column of children and none of parents; see columns=")
    roles.pop("id", None)  # it numbers the edges
    spare = {key(header): at for at, header in table.unused().items()}
    for role, start in (("name", "child"), ("parent_name", "parent")):
        if found := [spare[start + end] for end in ("name", "label", "") if start + end in spare]:
            roles.setdefault(role, found[:1])


def _settle_names(table: Table, rows: list[Row]) -> None:
    roles = table.roles
    notations = [key(header) for header in table.headers("notations")]
    if not roles.keys() & {"id", "child"} and notations == ["notation"]:
        roles["id"] = roles["notations"]
    has_names = bool(roles.keys() & {"name", "child", "path", "level"})
    # In a list of codes, such as CPA's, the words under "Description" are the names.
    if not has_names and not table.source.options.shared and "id" in roles:
        coded = sum(bool(re.search(r"\d|^[A-Z]{1,4}$", str(x[roles["id"][0]]))) for _, x in rows)
        if "desc" in key("".join(table.headers("description")[:1])) and coded > len(rows) / 2:
            roles["name"], has_names = [roles["description"].pop(0)], True
    # Words such as "Subject" head all sorts of columns, and start lists that have no header.
    vague = any(re.fullmatch(VAGUE, key(header)) for header in table.headers("name"))
    if vague and len(roles) == 1 and table.unused():
        raise table.source.error(
            f"the columns {examples(table.header, 12)} are ambiguous. Give their roles "
            "with columns=, as a dict or, if these are not headers, as a list."
        )
    if len(ids := table.headers("id")) > 1:
        raise table.source.error(f"the id is ambiguous: {examples(ids)}. Choose it with columns=.")
    if not has_names and "parent" not in roles and table.unused():
        raise table.source.error(
            f"none of {examples(table.unused().values(), 12)} is known as a name. Say which with "
            "columns={'name': …}, or None if there is none."
        )


def _order_languages(table: Table) -> dict[int, str]:
    """Put the wanted language's column first, and give each tagged column of names its tag."""
    tags, roles, options = VOCABULARY.languages(table.header), table.roles, table.source.options
    names = {at: tags[at] for at in roles.get("name", ()) if tags and tags[at]}
    if table.is_own and not options.language:  # its plain column has the first language
        roles["name"] = roles.get("name", [])[:1]
        return names
    chosen = options.language or "en"
    order = by_preference(dict.fromkeys(tags[at] for at in roles["name"]), chosen) if names else []
    if order and order[0] and main_code(order[0]) != main_code(chosen):
        if len(order) > 1 and not options.language:
            table.source.warn(f"it has {examples(order)}. The first was read; see language=.")
        chosen = order[0]
    kept = {"", *map(main_code, (chosen, *options.languages))}
    for role in roles.keys() & VOCABULARY.translated if tags else ():
        order = by_preference(dict.fromkeys(tags[at] for at in roles[role]), chosen)
        columns = [at for at in roles[role] if role != "synonyms" or main_code(tags[at]) in kept]
        roles[role] = sorted(columns, key=lambda at: order.index(tags[at]))
    return names


def _filled(table: Table, rows: list[Row], tags: dict[int, str]) -> Iterator[LabelRow]:
    guarded, options = table.is_own and table.start > 0, table.source.options
    used = [at for columns in table.roles.values() for at in columns]
    language = options.language
    # With paths, the separator is the one between their steps.
    separator = None if "path" in table.roles else options.separator
    for number, cells in rows:
        if all(is_blank(cells[at]) for at in used):
            continue
        if guarded:
            cells = [plain_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        row = LabelRow("", table=table, number=number, cells=cells)
        with row:
            row.id = as_id(row.first("id" if "id" in table.roles else "child"))
            row.name = as_text(name := row.first("name"), language)
            row.names = translations(name)
            row.names |= {tag: text for at, tag in tags.items() if (text := as_text(cells[at]))}
            row.description = as_text(row.first("description"), language)
            for cell in row.all("synonyms"):
                for wanted in options.languages or [None]:
                    row.synonyms += _split(cell, separator, wanted)
            for cell in row.all("notations"):
                row.notations += _split(cell, separator)
        yield row


def _without_notes(table: Table, rows: list[LabelRow]) -> list[LabelRow]:
    """Leave out a line such as "Source: …" or "(12 rows)", whose words fall among the ids."""
    if table.start <= 0 or table.is_own:  # not typed by hand
        return rows
    spaced = [row for row in rows if " " in row.id]
    named = sum(bool(row.id and row.name) for row in rows)
    filled = (sum(x.first(y) is not None for y in table.roles) for x in spaced if x.id[:2] != "# ")
    if not spaced or named <= len(spaced) or max(filled, default=1) > 1:
        return rows
    mentioned = {str(cell).strip() for row in rows for cell in row.all("parent")}
    notes = {row.number: row.id for row in spaced if row.id not in mentioned}
    if notes:
        table.source.warn(f"left out rows that look like notes ({examples(notes.values())})")
    return [row for row in rows if row.number not in notes]


def _split(cell: Any, separator: str | None = None, language: str | None = None) -> list[str]:
    """Give the synonyms or codes in a cell. A comma belongs to its name."""
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        return as_list(cell, language)
    if (items := printed(cell.strip())) is not None:
        return as_list(items, language)
    if separator is None:
        separator = next((mark for mark in "|\n;" if mark in cell.strip()), "")
    return as_list(split(cell, separator))
