"""The rows of a table of labels, whichever way it states their hierarchy."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._languages import by_preference, main_code
from gensim_labels.readers._problems import LABELS
from gensim_labels.readers._tables import _label_roles, _relations
from gensim_labels.readers._tables._content import given_roles
from gensim_labels.readers._tables._label_headers import VOCABULARY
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
from gensim_labels.taxonomy import loose

_RETIRED = {"obsolete", "deprecated", "retired", "deleted", "withdrawn", "inactive"}


@dataclass(slots=True, kw_only=True)
class LabelRow(Entry):
    """An entry with its cells. As a context, it adds the file and the row to errors about one."""

    table: Table
    number: int
    cells: Sequence[Any]
    old_ids: list[str] = field(default_factory=list)  # of the rows that are its synonyms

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
        id = self.id
        with self:
            for old in [*_split(self.first("old_ids")), *self.old_ids]:
                vocabulary.merge(old, id)
            flag, heir = self.first("obsolete"), as_id(self.first("replaced_by"))
            is_flagged = flag is not None and _is_retired(flag)
        is_nameless = self.table.is_annif and not self.name  # Annif's mark for it
        if is_flagged or is_nameless or (flag is None and heir not in ("", id)):
            vocabulary.retired[id] = heir or vocabulary.retired.get(id)
            return True
        return False


def _is_retired(flag: Any) -> bool:
    """IPTC's flag is the date on which the label was retired."""
    text = as_text(flag).lower()
    return is_true(flag) or text in _RETIRED or bool(re.match(r"\d{4}-\d\d-\d\d", text))


def label_rows(table: Table) -> list[LabelRow]:
    rows = list(islice(table.rows(), LABELS.most + 1))
    table.source.check(len(rows), LABELS)
    rows = _relations.spread(table, rows)
    _label_roles.settle_roles(table, rows)
    found = _without_notes(table, list(_filled(table, rows, _order_languages(table))))
    return _with_synonyms(table, found) if table.roles.keys() & {"use", "term_type"} else found


def _with_synonyms(table: Table, rows: list[LabelRow]) -> list[LabelRow]:
    """Make each row that refers to a preferred term a synonym in that term's row."""
    preferred: list[LabelRow] = []
    others: list[LabelRow] = []
    for row in rows:
        target = loose(as_text(row.first("use")))
        refers = target not in ("", loose(row.name), loose(row.id))
        is_marked = _label_roles.is_not_preferred(row.first("term_type"))
        (others if refers or is_marked else preferred).append(row)
    by_id = {row.id: row for row in preferred if row.id}
    by_name = {loose(row.name): row for row in preferred}
    for row in others:
        targets = _split(row.first("use"))
        if row.id in by_id:
            found = [by_id[row.id]]
        else:
            names = [x for text in targets for x in _terms_in(text, by_name)]
            named = (by_id.get(name) or by_name.get(loose(name)) for name in names)
            found = list(filter(None, named))
        if not found and not targets:
            raise table.source.error(f"{row.name!r:.80} has no preferred term", row.number)
        if not found:  # the preferred term has no row of its own
            found = [replace(row, name=targets[0], synonyms=[], names={})]
            by_name[loose(targets[0])] = found[0]
            by_id |= {row.id: found[0]} if row.id else {}
            preferred += found
        for label in found:
            label.synonyms += [row.name, *row.synonyms]
            if row.id not in ("", label.id):
                label.old_ids.append(row.id)
    return preferred


def _terms_in(text: str, known: Container[str]) -> list[str]:
    """A compound term is split among several, as in "USE coal + mining"."""
    return [text] if loose(text) in known else re.split(r" (?:\+|AND) ", text)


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
            cause = f"it has {examples(order)}. The first was read; see language=."
            table.source.warn(cause, option="language")
        chosen = order[0]
    given = given_roles(table, VOCABULARY)
    kept = {"", *map(main_code, (chosen, *options.languages))}
    for role in roles.keys() & VOCABULARY.translated if tags else ():
        order = by_preference(dict.fromkeys(tags[at] for at in roles[role]), chosen)
        # A name in any language is better than none, but a description must suit its name.
        takes_any = role == "name" or (role == "description" and (role in given or not names))
        columns = [at for at in roles[role] if takes_any or main_code(tags[at]) in kept]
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
            name = row.first("name")
            row.name = as_text(name, language)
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
    """Return the synonyms or codes in a cell. A comma belongs to its name."""
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        return as_list(cell, language)
    items = printed(cell.strip())
    if items is not None:
        return as_list(items, language)
    if separator is None:
        separator = next((mark for mark in "|\n;" if mark in cell.strip()), "")
    return as_list(split(cell, separator))
