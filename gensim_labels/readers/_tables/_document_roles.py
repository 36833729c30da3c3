"""Settle the roles of a corpus's columns by their headers and their content together."""

import re
from itertools import islice
from statistics import median

from gensim_labels.errors import examples
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._tables._content import (
    Content,
    given_roles,
    length_in_words,
    prefer_filled,
    roles_without,
)
from gensim_labels.readers._tables._document_headers import (
    CORPUS,
    corpus_role,
    is_about_another_thing,
)
from gensim_labels.readers._tables._kind import holds_documents
from gensim_labels.readers._tables._label_cells import FLAGS
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._tables._schema import key
from gensim_labels.readers._values import is_blank

_SAMPLE = 1000  # rows in which to look for gaps and for rare flags
_VERDICTS = {"accept", "reject", "ignore"}  # Prodigy's
_MAX_WORDS_IN_A_LABEL = 6
_LABEL_IDS = re.compile(r".*(id|uri|ui|code)s?")


def settle_roles(table: Table) -> None:
    """Let the cells decide what the header leaves open, and refuse what stays ambiguous."""
    columns = table.source.options.columns
    if isinstance(columns, list | tuple) or not table.header:
        return
    if columns is None and holds_documents(table.header) is False:
        raise wrong_kind(table.source.name, is_corpus=False, by_header=True)
    given, content = given_roles(table, CORPUS), Content(table)
    _drop_misfits(content, given)
    if table.unused():
        prefer_filled(content, CORPUS, ("title", "text", "labels", "year"))
    if "labels" not in given:
        _choose_labels(content)
    if "id" in table.roles and "id" not in given:
        _choose_id(table)
    if "labels" not in table.roles and "labels" not in given:
        _find_flags(table)
    _warn_of_missing_roles(table, given)
    _warn_of_left_out(content, given)
    table.first_rows = []


def _drop_misfits(content: Content, given: set[str]) -> None:
    """Take a role from a column whose content belies it, and let the next column try."""
    table = content.table
    misfits: list[int] = []
    while found := [
        at
        for role, columns in table.roles.items()
        for at in columns
        if role not in given and not _fits(content, at, role)
    ]:
        misfits += found
        table.roles = roles_without(table, CORPUS, misfits)


def _fits(content: Content, at: int, role: str) -> bool:
    """A header that is known as a whole is believed, and one that only has the right word not."""
    if role == "answer":
        return _VERDICTS.issuperset(map(str.lower, content.texts(at)))
    header = content.table.header[at]
    if CORPUS.knows(header) or corpus_role(header) != role or not content.texts(at):
        return True
    if role == "labels":
        return _may_be_labels(content, at)
    return role not in ("text", "title") or content.has_words(at)


def _may_be_labels(content: Content, at: int) -> bool:
    """Rule out sentences, scores and flags."""
    texts = content.texts(at)
    items = [item for text in texts for item in re.split(r"[|;,\n]", text)]
    if not items or all(text.lower() in FLAGS for text in texts):
        return False
    are_scores = all(re.fullmatch(r"\W*(0\.\d+|1\.0)\W*", item) for item in items)
    return not are_scores and median(map(length_in_words, items)) <= _MAX_WORDS_IN_A_LABEL


def _choose_labels(content: Content) -> None:
    """Numbered columns are joined, but of different kinds of label only one may be filled."""
    table = content.table
    if len(_kinds_of_labels(table)) > 1:
        columns = table.roles["labels"]
        table.roles["labels"] = list(filter(content.is_filled, columns)) or columns[:1]
    if len(_kinds_of_labels(table)) > 1:
        headers = table.headers("labels")
        advice = {"labels": headers[0]}
        raise table.source.error(
            f"the labels are ambiguous, as they may be in {examples(headers)}. Choose with "
            f"columns={advice}, or name several to join them.",
            option="columns",
            values=[advice],
        )


def _kinds_of_labels(table: Table) -> set[str]:
    keys = map(key, table.headers("labels"))
    return {re.sub(r"^(?:dc(?:terms)?subject|(emtree)).*|\d", r"\1", x) for x in keys} - {"accept"}


def _choose_id(table: Table) -> None:
    """Prefer a full column of ids to one with gaps, as Scopus's EID to its PubMed ID."""
    others = [at for at, name in table.unused().items() if CORPUS.knows(name) == "id"]
    if others and "PT" not in table.header:  # in Web of Science, "ID" holds keywords
        body = table.roles.get("text", []) + table.roles.get("title", [])
        rows = [cells for _, cells in islice(table.rows(), _SAMPLE)]
        rows = [cells for cells in rows if not all(is_blank(cells[at]) for at in body)]
        ids = table.roles["id"] + others
        table.roles["id"] = [min(ids, key=lambda at: sum(is_blank(x[at]) for x in rows))]


def _find_flags(table: Table) -> None:
    """Take two or more columns of yes and no for labels."""
    spare = table.unused()
    rows = [cells for _, cells in islice(table.rows(), _SAMPLE)] if len(spare) > 1 else []
    distinct = {at: {str(row[at]): row[at] for row in rows} for at in spare}
    values = {
        at: {text.strip().lower() for text, cell in cells.items() if not is_blank(cell)}
        for at, cells in distinct.items()
    }
    flags = [at for at in spare if values[at] <= FLAGS]
    if sum(bool(values[at]) for at in flags) > 1:
        table.roles["labels"] = flags
        if len(flags) < len(spare):
            taken = examples(table.headers("labels"))
            cause = f"took columns of yes and no for the labels ({taken}); see columns="
            table.source.warn(cause, option="columns")


def _warn_of_missing_roles(table: Table, given: set[str]) -> None:
    unused = table.unused().values()
    known = table.roles.keys() | given | ({"text"} if "title" in table.roles else set())
    for role in sorted({"labels", "text"} - known) if unused else ():
        named, none = {role: "HEADER"}, {role: None}
        table.source.warn(
            f"none of {examples(unused, 12)} is known as the {role}, so there will be none. "
            f"Pass columns={named}, or columns={none} if that is right.",
            option="columns",
            values=[named, none],
        )


def _warn_of_left_out(content: Content, given: set[str]) -> None:
    """Name the filled columns that look like more text or more labels."""
    table = content.table
    unused = dict(islice(table.unused().items(), 1000))
    if "text" not in given and table.roles.keys() & {"text", "title"}:
        texts = [name for at, name in unused.items() if _looks_like_text(content, at)]
        table.warn_left_out("text", texts, "hold text")
    if "labels" not in given and "labels" in table.roles:
        labels = [name for at, name in unused.items() if _looks_like_labels(content, at)]
        table.warn_left_out("labels", labels, "hold labels")


def _looks_like_text(content: Content, at: int) -> bool:
    header = content.table.header[at]
    # An object's keys are columns of their own.
    if is_about_another_thing(header) or any(isinstance(row[at], dict) for row in content.sample):
        return False
    role = corpus_role(header)
    if role == "text" and content.has_words(at):
        return median(map(length_in_words, content.texts(at))) > 2
    return role != "labels" and content.has_long_text(at)


def _looks_like_labels(content: Content, at: int) -> bool:
    table = content.table
    header = table.header[at]
    if corpus_role(header) != "labels":
        # Beside an empty column of labels, any column of lists may hold the real ones.
        has_lists = any("|" in text or ";" in text for text in content.texts(at))
        is_needed = has_lists and not any(map(content.is_filled, table.roles["labels"]))
        return is_needed and _may_be_labels(content, at)
    # Beside the labels' ids, their names add nothing.
    chosen = key(table.headers("labels")[0])
    is_twin = _LABEL_IDS.fullmatch(chosen) and key(header)[:4] in (chosen[:4], "labe")
    return not is_twin and _may_be_labels(content, at)
