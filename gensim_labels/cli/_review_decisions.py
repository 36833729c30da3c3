"""Read what reviewers decided, from the workbook of `_review_sheet` or its first sheet as CSV."""

import csv
import io
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import gensim_labels
from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Label, Taxonomy, loose

CUT = " [...]"  # ends a text that goes on in another sheet, and a title made of a text's start
MAX_BYTES = 2_000_000_000  # unpacked

_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
_TOP_ROWS, _TOP_BYTES = 20, 1 << 16  # where a header is sought
_PROBLEMS_SHOWN = 5

Cells = Iterable[Sequence[Any]]
Row = tuple[int, dict[str, str]]  # its number, and its cells by header


@dataclass
class ReviewTable:
    path: str
    rows: list[Row]
    texts: list[Row]  # of the sheet that has the full texts


@dataclass
class Decisions:
    """One document's rows, by label id."""

    accepted: dict[str, None] = field(default_factory=dict)
    rejected: dict[str, None] = field(default_factory=dict)
    undecided: dict[str, None] = field(default_factory=dict)


def find_reviews(arguments: Iterable[str]) -> tuple[list[ReviewTable], list[str]]:
    """Read the reviews among these files and globs. Also give the other files."""
    reviews, others = [], []
    for argument in arguments:
        is_glob = argument != "-" and not Path(argument).expanduser().exists()
        for path in gensim_labels.read_corpus(argument).paths if is_glob else [argument]:
            if (table := review_table(path)) is None:
                others.append(path)
            else:
                reviews.append(table)
    return reviews, others


def review_table(path: str) -> ReviewTable | None:
    """Read a review. Give None for any other file, which may be a corpus."""
    file = Path(path).expanduser()
    if not file.is_file():
        return None
    sheets = _workbook_sheets(file) if zipfile.is_zipfile(file) else _delimited_sheets(file)
    rows: list[Row] = []
    texts: list[Row] = []
    is_review = False
    for cells in sheets:
        header, body = _split_at_header(cells)
        if {"document", "part", "text"} <= header:
            texts += body
        elif _is_review(header):
            if "decision" not in header:
                raise InputError(f"{path} lists suggestions, but has no column 'decision'")
            rows, is_review = rows + list(body), True
    return ReviewTable(path, rows, texts) if is_review else None


def _is_review(header: set[str]) -> bool:
    return "document" in header and bool(
        header & {"label", "name"} and header & {"decision", "score"}
    )


def _split_at_header(cells: Cells) -> tuple[set[str], Iterator[Row]]:
    numbered = enumerate(cells, 1)
    for _, row in islice(numbered, _TOP_ROWS):
        header = [_text(cell).strip().casefold() for cell in row]
        if "document" in header and len(set(header) - {""}) > 2:
            body = ((n, dict(zip(header, map(_text, x), strict=False))) for n, x in numbered)
            return set(header), (x for x in body if any(map(str.strip, x[1].values())))
    return set(), iter(())


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).replace("_x000D_", "").replace("_x005F_", "_")


def _workbook_sheets(file: Path) -> Iterator[Cells]:
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{file} unpacks to more than the limit of {MAX_BYTES:,} bytes")
        with file.open("rb") as stream:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not keep
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            with closing(book):
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # some writers state a wrong size
                    top = list(islice(sheet.values, _TOP_ROWS))
                    header = _split_at_header(top)[0]
                    if _is_review(header) or "part" in header:
                        yield list(sheet.values)
    except InputError:
        raise
    except (LookupError, SyntaxError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{file}: the workbook is damaged ({error})") from None


def _delimited_sheets(file: Path) -> Iterator[Cells]:
    import chardet
    from smart_open import open as open_compressed

    def read(size: int) -> tuple[bytes, str]:
        with open_compressed(file, "rb") as stream:
            data = stream.read(size)
        return data, chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"

    def rows(text: str, delimiter: str) -> Iterator[list[str]]:
        for row in csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, strict=True, skipinitialspace=True
        ):
            yield [plain_cell(cell) for cell in row]

    try:
        data, encoding = read(_TOP_BYTES)
    except (OSError, EOFError):  # the corpus's reader has more to say about it
        return
    for delimiter in ",;\t|":
        header: set[str] = set()
        with suppress(csv.Error):
            header = _split_at_header(rows(data.decode(encoding, "replace"), delimiter))[0]
        if _is_review(header):
            data, encoding = read(MAX_BYTES)
            if not encoding.lower().startswith(("utf", "ascii")):
                warn(f"{file} is not UTF-8, and was read as {encoding}")
            try:
                yield list(rows(data.decode(encoding), delimiter))
            except (csv.Error, UnicodeError) as error:
                raise InputError(f"{file} is damaged or truncated: {error}") from None


class ReviewReader:
    """Turns a review's rows into documents with decisions. It reports all faults at once."""

    def __init__(self, table: ReviewTable, taxonomy: Taxonomy, open_vocabulary: bool) -> None:
        self._table, self._taxonomy, self._open_vocabulary = table, taxonomy, open_vocabulary
        self._problems: list[str] = []
        self._new: dict[str, None] = {}
        self._left_out: dict[str, list[int]] = defaultdict(list)  # rows, by the reason

    def read(self) -> list[tuple[Document, Decisions]]:
        """Give the documents with any decision, with the accepted labels as their own."""
        decisions: dict[str, Decisions] = defaultdict(Decisions)
        first_rows: dict[str, Row] = {}
        for number, row in self._table.rows:
            id = plain_cell(row.get("document", "").strip())
            if not id:
                if any(row.get(x, "").strip() for x in ("decision", "add", "name", "label")):
                    self._problems.append(f"row {number} does not say which document it is for")
                continue
            if not first_rows.setdefault(id, (number, row))[1].get("text"):
                first_rows[id] = number, row
            self._add_row(decisions[id], number, row)
        parts: dict[str, list[dict[str, str]]] = defaultdict(list)
        for _, row in self._table.texts:
            parts[plain_cell(row.get("document", "").strip())].append(row)
        found = [
            (self._document(id, one, first_rows[id], parts[id]), one)
            for id, one in decisions.items()
            if one.accepted or one.rejected
        ]
        self._report()
        return found

    def _add_row(self, decisions: Decisions, number: int, row: dict[str, str]) -> None:
        word = row.get("decision", "").strip().casefold()
        key, name = row.get("label", "").strip(), row.get("name", "").strip()
        if word and word not in _YES | _NO:
            self._problems.append(f"row {number} has the decision {word!r}; write yes or no")
        elif not key and not name:
            if word in _YES and not row.get("add", "").strip():
                self._left_out["say yes to no label"].append(number)
        elif not word:
            if not row.get("score", "").strip() and "score" in row:
                self._left_out["add a label, but have no decision"].append(number)
            if label := self._taxonomy.get(key or name):
                decisions.undecided[label.id] = None
        elif id := self._label_of_row(number, key, name, suggested=bool(row.get("score"))):
            self._decide(decisions, id, word in _YES, number)
        own = row.get("add", "").strip()
        whole = own in self._taxonomy  # a name may hold a semicolon
        for one in [own] if whole else own.replace("\n", ";").split(";"):
            if one.strip() and (id := self._typed_label(number, one.strip())):
                self._decide(decisions, id, True, number)

    def _decide(self, decisions: Decisions, id: str, accepted: bool, number: int) -> None:
        if id in (decisions.rejected if accepted else decisions.accepted):
            self._problems.append(f"row {number} contradicts another row about {id!r}")
        (decisions.accepted if accepted else decisions.rejected)[id] = None

    def _label_of_row(self, number: int, key: str, name: str, suggested: bool) -> str | None:
        label = self._taxonomy.get(key)
        if label is None and suggested and key in self._taxonomy.retired:
            self._left_out["are about labels that have been retired"].append(number)
            return None
        if label is None:
            # A spreadsheet may have made 7 of the id 007.
            named = self._taxonomy.get(name) if suggested else None
            return named.id if named else self._typed_label(number, key or name)
        other = self._taxonomy.get(name)
        if other is not None and other.id != label.id and not _goes_by(label, name):
            self._problems.append(
                f"row {number} has the name of {other.id!r} and the label {label.id!r}; "
                "put a label of your own in the column 'add'"
            )
        return label.id

    def _typed_label(self, number: int, key: str) -> str | None:
        if (label := self._taxonomy.get(key)) is not None:
            return label.id
        if self._open_vocabulary:
            self._new[key] = None
            return key
        reason = f"No label {key!r}"
        if len(self._problems) < _PROBLEMS_SHOWN:  # finding what was meant is slow
            try:
                self._taxonomy[key]
            except KeyError as error:
                reason = error.args[0]
        self._problems.append(f"row {number}: {reason}")
        return None

    def _document(
        self, id: str, decisions: Decisions, first: Row, parts: list[dict[str, str]]
    ) -> Document:
        number, row = first
        if parts:
            parts.sort(key=lambda part: part.get("part", "").zfill(9))
            title, text = parts[0].get("title", ""), "".join(x.get("text", "") for x in parts)
        else:
            title, text = row.get("title", "").strip(), row.get("text", "").strip()
            title = "" if title.endswith(CUT.strip()) else title
            if text.endswith(CUT.strip()) or "text" not in row or not (title or text):
                self._problems.append(
                    f"row {number}: the full text of the document {id!r} is not in this file. "
                    "Check its id, and keep the sheet 'documents' by saving as .xlsx"
                )
        return Document(text, list(decisions.accepted), id=id, title=title)

    def _report(self) -> None:
        path, problems = self._table.path, self._problems
        if problems:
            more = len(problems) - _PROBLEMS_SHOWN
            listed = problems[:_PROBLEMS_SHOWN] + [f"and {more:,} more"] * (more > 0)
            raise InputError(f"{path}, {'; '.join(listed)}")
        for reason, rows in self._left_out.items():
            warn(f"{path}: left out {len(rows):,} rows that {reason}: {examples(rows)}")
        if self._new:
            warn(f"{path} brings {len(self._new):,} new labels: {examples(self._new)}")


def _goes_by(label: Label, name: str) -> bool:
    return loose(name) in map(loose, [label.name, *label.synonyms, *label.names.values()])
