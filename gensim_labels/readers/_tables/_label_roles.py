"""Settle the roles of a vocabulary's columns by their headers and their content together."""

import re
from itertools import islice
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._tables._content import (
    Content,
    given_roles,
    is_code,
    is_empty,
    prefer_filled,
    roles_without,
)
from gensim_labels.readers._tables._header_words import phrase_of
from gensim_labels.readers._tables._label_headers import VAGUE, VOCABULARY, is_depth, is_rank
from gensim_labels.readers._tables._layout import Row, Table
from gensim_labels.readers._tables._schema import is_annif_vocabulary, key

_LINKS = {"parent", "child", "children", "path", "level"}
_NOT_PREFERRED = {"npt", "nonpreferred", "nonpreferredterm", "nondescriptor", "altlabel", "synonym"}
_PREFERRED = {"pt", "preferred", "preferredterm", "descriptor", "preflabel"}


def settle_roles(table: Table, rows: list[Row]) -> None:
    options, content = table.source.options, Content(table, rows)
    if is_annif_vocabulary(table.header) and table.roles.keys() <= {"id", "name", "notations"}:
        table.is_annif = True
    if table.header and not table.is_own and not isinstance(options.columns, list | tuple):
        _find_references(content)
        prefer_filled(content, VOCABULARY, ("id", "name", "description", "parent", "path"))
        _drop_empty_links(content)
        notations = [key(header) for header in table.headers("notations")]
        has_id = table.roles.keys() & {"id", "child"} or options.columns is not None
        if notations == ["notation"] and not has_id:
            table.roles["id"] = table.roles["notations"]
        _find_levels_of_codes(content)
        if "name" not in table.roles and "name" not in given_roles(table, VOCABULARY):
            _find_names(content)
    _settle_children(table)
    if options.columns is None:
        _refuse_ambiguous(table)
    if options.hierarchy and "notations" not in table.roles:
        codes = [at for at, header in table.unused().items() if key(header).endswith("code")]
        table.roles |= {"notations": codes[:1]} if codes and "id" in table.roles else {}


def warn_of_left_out(table: Table, rows: list[Row]) -> None:
    if "description" not in given_roles(table, VOCABULARY):
        content, unused = Content(table, rows), islice(table.unused().items(), 1000)
        texts = [name for at, name in unused if content.has_long_text(at)]
        table.warn_left_out("description", texts, "describe the labels", joins=False)


def is_not_preferred(cell: object) -> bool:
    """Read a column of the role `term_type`."""
    return key(str(cell)) in {"use", *_NOT_PREFERRED}


def _find_references(content: Content) -> None:
    """Find the column that marks some rows as mere synonyms, as a printed thesaurus's USE does."""
    table = content.table
    is_guessed = "use" in table.roles and "use" not in given_roles(table, VOCABULARY)
    if (
        is_guessed
        and not table.has_relations
        and not _names_other_rows(content, table.roles["use"][0])
    ):
        del table.roles["use"]  # it says how to use a label
    for at in islice(table.unused(), 1000):
        marks = {key(text) for text in content.texts(at)}
        if marks & _NOT_PREFERRED and marks <= _NOT_PREFERRED | _PREFERRED:
            table.roles["term_type"] = [at]
            return


def _names_other_rows(content: Content, at: int) -> bool:
    roles = content.table.roles
    own = [at for role in ("id", "name") for at in roles.get(role, ())]
    known = {str(cells[at]).strip().lower() for _, cells in content.all_rows() for at in own}
    targets = [re.split(r" *[|;+] *", text.lower())[0] for text in content.texts(at)]
    return sum(target in known for target in targets) >= len(targets) / 2


def _drop_empty_links(content: Content) -> None:
    """An empty column of parents must not hide a hierarchy that is stated otherwise."""
    table = content.table
    given = given_roles(table, VOCABULARY)
    has_depths = any(map(is_depth, table.unused().values()))
    for role in ("parent", "children", "path"):
        has_other = has_depths or table.roles.keys() & _LINKS - {role, "child"}
        may_go = has_other and role in table.roles and role not in given
        if may_go and not any(map(content.is_filled, table.roles[role])):
            del table.roles[role]


def _find_levels_of_codes(content: Content) -> None:
    """Recognise a column of codes for each level, as in NACE, beside one column of names."""
    table, roles = content.table, content.table.roles
    if roles.keys() & _LINKS - {"level"} or given_roles(table, VOCABULARY) & {"id", *_LINKS}:
        return
    # The headers may have shown some levels, as "Heading, Subheading" do below a "Chapter".
    known = [at for at in roles.get("level", ()) if content.texts(at)]
    if not all(map(content.has_codes, known)):
        return
    coded = [at for at in range(min(len(table.header), 100)) if content.has_codes(at)]
    coded = [at for at in coded if table.header[at] and not is_depth(table.header[at])]
    coded = [at for at in coded if at not in (*roles.get("term_type", ()), *roles.get("use", ()))]
    levels = [at for at in coded if is_rank(table.header[at])]
    if len(coded) > len(levels) and _is_staircase(content, coded):
        levels = coded
    if len(levels) > max(1, len(known)) and {*roles.get("id", ()), *known} <= set(levels):
        levels = sorted({*levels, *roles.get("level", ())})
        levels.sort(key=lambda at: _depth_order(content, at))
        table.roles = roles_without(table, VOCABULARY, levels) | {"level": levels}


def _depth_order(content: Content, at: int) -> tuple[int, int]:
    """A deeper level starts in a later row or, where each row has all levels, has more codes."""
    filled = (number for number, row in enumerate(content.sample) if not is_empty(row[at]))
    return next(filled, len(content.sample)), len(set(content.texts(at)))


def _is_staircase(content: Content, columns: list[int]) -> bool:
    """Tell whether each row goes at most one column further right than the row above.

    To the left of its last code, a row has either nothing or the codes of the rows above.
    """
    path: list[Any] = []
    for row in content.sample:
        codes = [None if is_empty(row[at]) else row[at] for at in columns]
        depth = max((at for at, code in enumerate(codes) if code is not None), default=-1)
        repeats = all(
            code in (None, above) for code, above in zip(codes[:depth], path, strict=False)
        )
        if not 0 <= depth <= len(path) or not repeats:
            return False
        path = [*path[:depth], codes[depth]]
    return True


def _find_names(content: Content) -> None:
    """Without a header that says so, take the column of words beside the codes."""
    table, roles = content.table, content.table.roles
    has_coded_levels = "level" in roles and all(map(content.has_codes, roles["level"][:2]))
    if not has_coded_levels and ("id" not in roles or roles.keys() & {"child", "path", "level"}):
        return
    wordy = [at for at in islice(table.unused(), 1000) if _may_be_names(content, at)]
    texts = [at for at in wordy if phrase_of(table.header[at]).head == "text"]
    if table.source.options.columns is None and any(map(content.has_long_text, texts)):
        raise wrong_kind(table.source.name, is_corpus=True, by_header=True)
    has_hierarchy = roles.keys() & _LINKS or any(map(is_depth, table.unused().values()))
    if texts or (has_hierarchy and len(wordy) == 1):
        roles["name"] = (texts or wordy)[:1]
    elif not table.source.options.shared:
        _take_description_as_name(content)


def _may_be_names(content: Content, at: int) -> bool:
    """Every row has a name, and few share theirs."""
    texts = content.texts(at)
    return len(set(texts)) > 0.8 * len(content.sample) and content.has_words(at)


def _take_description_as_name(content: Content) -> None:
    """In a list of codes, such as CPA's, the words under "Description" are the names."""
    table, roles = content.table, content.table.roles
    headers = table.headers("description")
    ids = content.texts((roles.get("id") or roles["level"])[0])
    if not headers or "desc" not in key(headers[0]) or sum(map(is_code, ids)) <= len(ids) / 2:
        return
    # The same header in other languages has the names in those.
    tags = VOCABULARY.languages(table.header)
    first, *others = roles["description"]
    same = [at for at in others if tags[at] and "desc" in key(table.header[at])]
    roles["name"] = [first, *same]
    roles["description"] = [at for at in others if at not in same]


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
        cause = "it has a column of children and none of parents; see columns="
        raise table.source.error(cause, option="columns")
    roles.pop("id", None)  # it numbers the edges
    spare = {key(header): at for at, header in table.unused().items()}
    for role, start in (("name", "child"), ("parent_name", "parent")):
        found = [spare[start + end] for end in ("name", "label", "") if start + end in spare]
        if found:
            roles.setdefault(role, found[:1])


def _refuse_ambiguous(table: Table) -> None:
    roles, error = table.roles, table.source.error
    # Words such as "Subject" head all sorts of columns, and start lists that have no header.
    vague = any(re.fullmatch(VAGUE, key(header)) for header in table.headers("name"))
    if vague and len(roles) == 1 and table.unused():
        raise error(
            f"the columns {examples(table.header, 12)} are ambiguous. Use columns= to give each "
            "role its header or, if these are not headers, to list the roles in order.",
            option="columns",
        )
    ids = table.headers("id")
    if len(ids) > 1:
        advice = {"id": ids[0]}
        cause = f"the id is ambiguous: {examples(ids)}. Choose it, as in columns={advice}."
        raise error(cause, option="columns", values=[advice])
    if not roles.keys() & {"name", "child", "path", "level", "parent"} and table.unused():
        named, none = {"name": "HEADER"}, {"name": None}
        raise error(
            f"none of {examples(table.unused().values(), 12)} is known as a name. Say which with "
            f"columns={named}, or pass columns={none} if there is none.",
            option="columns",
            values=[named, none],
        )
