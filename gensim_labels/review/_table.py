"""Find a review's rows, in the workbook of `_workbook` or in its first sheet saved as CSV."""

from dataclasses import dataclass

from gensim_labels._utils.files import PathLike
from gensim_labels.errors import InputError
from gensim_labels.readers import find_sheets

CUT = " [...]"  # ends a text that goes on in another sheet, and a title made of a text's start

Row = tuple[int, dict[str, str]]  # its number, and its cells by header


@dataclass
class ReviewTable:
    path: str
    rows: list[Row]
    texts: list[Row]  # of the sheet that has the full texts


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
        texts=[row for sheet in texts for row in sheet.rows()],
    )


def is_review(path: PathLike) -> bool:
    """Tell a file of suggested labels from a corpus, whose labels all count as right."""
    return bool(find_sheets(path, _lists_suggestions))


def holds_decisions(path: PathLike) -> bool:
    """Tell whether anyone has filled in a column "decision" or "add" of the file."""
    for sheet in find_sheets(path, _asks_for_decisions):
        for _, row in sheet.rows():
            if row.get("decision", "").strip() or row.get("add", "").strip():
                return True
    return False


def _lists_suggestions(header: list[str]) -> bool:
    names_a_label = "label" in header or "name" in header
    judges_it = "decision" in header or "score" in header
    return "document" in header and names_a_label and judges_it


def _asks_for_decisions(header: list[str]) -> bool:
    is_table = len(set(header) - {""}) > 2  # the instructions have these words too, in two columns
    return is_table and ("decision" in header or "add" in header)


def _lists_texts(header: list[str]) -> bool:
    return {"document", "part", "text"} <= set(header)
