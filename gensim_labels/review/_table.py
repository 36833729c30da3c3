"""Find a review's rows, in the workbook of `_workbook` or in its first sheet saved as CSV."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gensim_labels._utils.files import PathLike
from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers import find_sheets
from gensim_labels.taxonomy import Label, Taxonomy

CUT = " [...]"  # ends a text that goes on in another sheet, and a title made of a text's start
YES, NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
BETWEEN_SYNONYMS = " | "

Row = tuple[int, dict[str, str]]  # its number, and its cells by header


class Text(NamedTuple):
    """What a review holds of a document."""

    document: Document  # without labels
    row: int
    is_whole: bool
    existing: str  # the labels that its record had


@dataclass
class ReviewTable:
    path: str
    rows: list[Row]
    parts: list[Row]  # of the sheet that has the full texts

    def counts(self) -> dict[str, int]:
        """Count the rows as they are written, without looking any label up."""
        rows = [row for _, row in self.rows]
        words = Counter(cell(row, "decision").casefold() for row in rows)
        filled = [row for row in rows if cell(row, "decision") or cell(row, "add")]
        suggestions = [row for row in rows if cell(row, "score")]
        texts = self.texts().values()
        return {
            "documents": len(texts),
            "documents with existing subjects": sum(bool(text.existing) for text in texts),
            "documents with decisions": len(set(map(document_id, filled)) - {""}),
            "suggestions": len(suggestions),
            "yes": sum(words[word] for word in YES),
            "no": sum(words[word] for word in NO),
            "undecided": sum(not cell(row, "decision") for row in suggestions),
            "rows that add labels": sum(bool(cell(row, "add")) for row in rows),
        }

    def texts(self) -> dict[str, Text]:
        """Return each document that has a row, by id."""
        firsts: dict[str, Row] = {}  # a row that a reviewer has added lacks the text
        for number, row in self.rows:
            id = document_id(row)
            if id and (id not in firsts or not firsts[id][1].get("text")):
                firsts[id] = number, row
        parts: dict[str, list[dict[str, str]]] = defaultdict(list)
        for _, row in self.parts:
            parts[document_id(row)].append(row)
        return {id: _text(id, first, parts[id]) for id, first in firsts.items()}


def read_table(path: PathLike) -> ReviewTable:
    sheets = find_sheets(path, lambda header: _lists_suggestions(header) or _lists_texts(header))
    texts = [sheet for sheet in sheets if _lists_texts(sheet.header)]
    suggestions = [sheet for sheet in sheets if not _lists_texts(sheet.header)]
    if not suggestions:
        raise InputError(f"{path} is not a review: it needs the columns document, label, decision")
    if any("decision" not in sheet.header for sheet in suggestions):
        raise InputError(f"{path} lists suggestions, but has no column 'decision'")
    return ReviewTable(
        str(path),
        rows=[row for sheet in suggestions for row in sheet.rows()],
        parts=[row for sheet in texts for row in sheet.rows()],
    )


def listed_vocabulary(tables: Iterable[ReviewTable]) -> Taxonomy:
    """Return the labels that reviews list or suggest, for use without their model."""
    rows: dict[str, dict[str, str]] = {}
    for table in tables:
        listed = [row for sheet in find_sheets(table.path, _lists_labels) for row in sheet.rows()]
        suggested = [(number, row) for number, row in table.rows if cell(row, "score")]
        for _, row in listed or suggested:
            rows.setdefault(cell(row, "label"), row)
    return Taxonomy(
        Label(
            id,
            cell(row, "name"),
            synonyms=cell(row, "synonyms").split(BETWEEN_SYNONYMS),
            notations=cell(row, "notation").split("; "),
        )
        for id, row in rows.items()
        if id
    )


def cell(row: dict[str, str], header: str) -> str:
    return row.get(header, "").strip()


def document_id(row: dict[str, str]) -> str:
    return plain_cell(cell(row, "document"))


def is_review(path: PathLike) -> bool:
    """Tell a file of suggested labels from a corpus, whose labels all count as right."""
    return bool(find_sheets(path, _lists_suggestions))


def suggests_only(path: PathLike) -> bool:
    """Tell the table of `predict` from a review."""
    return all("decision" not in sheet.header for sheet in find_sheets(path, _lists_suggestions))


def holds_decisions(path: PathLike) -> bool:
    """Tell whether anyone has filled in a column "decision" or "add" of the file."""
    for sheet in find_sheets(path, _asks_for_decisions):
        for _, row in sheet.rows():
            if row.get("decision", "").strip() or row.get("add", "").strip():
                return True
    return False


def _text(id: str, first: Row, parts: list[dict[str, str]]) -> Text:
    number, row = first
    if parts:
        parts.sort(key=lambda part: part.get("part", "").zfill(9))
        text = "".join(part.get("text", "") for part in parts)
        document = Document(text, id=id, title=parts[0].get("title", ""))
        return Text(document, number, True, cell(parts[0], "existing"))
    title, text = cell(row, "title"), cell(row, "text")
    title = "" if title.endswith(CUT.strip()) else title
    is_whole = not text.endswith(CUT.strip()) and "text" in row and bool(title or text)
    return Text(Document(text, id=id, title=title), number, is_whole, cell(row, "existing"))


def _lists_labels(header: list[str]) -> bool:
    return {"name", "notation", "label"} <= set(header) and "document" not in header


def _lists_suggestions(header: list[str]) -> bool:
    names_a_label = "label" in header or "name" in header
    judges_it = "decision" in header or "score" in header
    return "document" in header and names_a_label and judges_it


def _asks_for_decisions(header: list[str]) -> bool:
    is_table = len(set(header) - {""}) > 2  # the instructions have these words too, in two columns
    return is_table and ("decision" in header or "add" in header)


def _lists_texts(header: list[str]) -> bool:
    return {"document", "part", "text"} <= set(header)
