"""Turn a review's rows into each document's decisions."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from gensim_labels._base.model import label_resolver
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.spreadsheet import plain_cell
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.review._table import CUT, ReviewTable, Row, read_table
from gensim_labels.taxonomy import Label, Taxonomy, loose

_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Decisions:
    """What a reviewer decided on one document. Labels go by id.

    Parameters
    ----------
    document : Document
        Its labels are those that were accepted or added.
    rejected : tuple of str
        The labels to which the reviewer said no.
    undecided : tuple of str
        The labels whose rows were left empty.
    suggested : tuple of str
        All the labels that the model had put before the reviewer.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.review import Decisions
    >>> Decisions(Document("too much salt", ["diet"]), rejected=("asthma",)).rejected
    ('asthma',)
    """

    document: Document
    rejected: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()

    @property
    def accepted(self) -> tuple[str, ...]:
        """The ids of the labels that were accepted or added.

        Examples
        --------
        >>> from gensim_labels import Document
        >>> from gensim_labels.review import Decisions
        >>> Decisions(Document("too much salt", ["diet"])).accepted
        ('diet',)
        """
        return tuple(self.document.labels)


def read_review(path: PathLike, model: Any) -> list[Decisions]:
    """Read what people decided in a review.

    Parameters
    ----------
    path : str or Path
        A workbook of `write_review`, or its first sheet saved as CSV or TSV.
    model : Tagger, AiTextML or Label2Vec
        Its vocabulary gives the id of each label that was typed in.

    Returns
    -------
    list of Decisions
        One for each document that has any decision.

    Raises
    ------
    InputError
        With the rows that have an unknown label or decision, or that contradict each other.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.review import read_review
    >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
    >>> path = Path("review.csv")
    >>> _ = path.write_text("document,text,name,decision,add\\n1,less salt,Asthma,no,Diet\\n")
    >>> [decisions] = read_review(path, tagger)
    >>> decisions.accepted, decisions.rejected
    (('D',), ('A',))
    """
    resolver = label_resolver(model)
    return _Reader(read_table(path), resolver.taxonomy, resolver.open_vocabulary).read()


@dataclass
class _Rows:
    """One document's labels so far, as sets that keep their order."""

    accepted: dict[str, None] = field(default_factory=dict)
    rejected: dict[str, None] = field(default_factory=dict)
    undecided: dict[str, None] = field(default_factory=dict)
    suggested: dict[str, None] = field(default_factory=dict)

    def decisions(self, document: Document) -> Decisions:
        undecided = [id for id in self.undecided if id not in self.accepted | self.rejected]
        return Decisions(document, tuple(self.rejected), tuple(undecided), tuple(self.suggested))


class _Reader:
    """Turns a review's rows into documents with decisions. It reports all faults at once."""

    def __init__(self, table: ReviewTable, taxonomy: Taxonomy, open_vocabulary: bool) -> None:
        self._table = table
        self._taxonomy = taxonomy
        self._open_vocabulary = open_vocabulary
        self._problems: list[str] = []
        self._new: dict[str, None] = {}
        self._left_out: dict[str, list[int]] = defaultdict(list)  # rows, by the reason

    def read(self) -> list[Decisions]:
        """Return the documents with any decision, with the accepted labels as their own."""
        decisions: dict[str, _Rows] = defaultdict(_Rows)
        text_rows: dict[str, Row] = {}  # a row that a reviewer has added lacks the text
        for number, row in self._table.rows:
            id = _document_id(row)
            if not id:
                if any(_cell(row, x) for x in ("decision", "add", "name", "label")):
                    self._problems.append(f"row {number} does not say which document it is for")
                continue
            if id not in text_rows or not text_rows[id][1].get("text"):
                text_rows[id] = number, row
            self._add_row(decisions[id], number, row)
        parts: dict[str, list[dict[str, str]]] = defaultdict(list)
        for _, row in self._table.texts:
            parts[_document_id(row)].append(row)
        found = [
            one.decisions(self._document(id, one, text_rows[id], parts[id]))
            for id, one in decisions.items()
            if one.accepted or one.rejected
        ]
        self._report()
        return found

    def _add_row(self, decisions: _Rows, number: int, row: dict[str, str]) -> None:
        word = _cell(row, "decision").casefold()
        added = _cell(row, "add")
        if word and word not in _YES | _NO:
            self._problems.append(f"row {number} has the decision {word!r}; write yes or no")
        elif _cell(row, "label") or _cell(row, "name"):
            self._add_label(decisions, number, row, word)
        elif word in _YES and not added:
            self._left_out["say yes to no label"].append(number)
        for typed in self._split(added):
            id = self._typed_label(number, typed)
            if id is not None:
                self._decide(decisions, id, True, number)

    def _split(self, added: str) -> list[str]:
        """Return the labels in a cell of the column "add"."""
        if added in self._taxonomy:  # a name may hold a semicolon
            return [added]
        pieces = added.replace("\n", ";").split(";")
        return [piece.strip() for piece in pieces if piece.strip()]

    def _add_label(self, decisions: _Rows, number: int, row: dict[str, str], word: str) -> None:
        key, name = _cell(row, "label"), _cell(row, "name")
        is_suggestion = bool(_cell(row, "score"))
        if word:
            id = self._label_of_row(number, key, name, is_suggestion)
        else:
            if not is_suggestion and "score" in row:
                self._left_out["add a label, but have no decision"].append(number)
            label = self._taxonomy.get(key) or self._taxonomy.get(name)
            id = None if label is None else label.id
        if id is None:
            return
        if is_suggestion:
            decisions.suggested[id] = None
        if word:
            self._decide(decisions, id, word in _YES, number)
        else:
            decisions.undecided[id] = None

    def _decide(self, decisions: _Rows, id: str, accepted: bool, number: int) -> None:
        chosen = decisions.accepted if accepted else decisions.rejected
        opposite = decisions.rejected if accepted else decisions.accepted
        if id in opposite:
            self._problems.append(f"row {number} contradicts another row about {id!r}")
        chosen[id] = None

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
        label = self._taxonomy.get(key)
        if label is not None:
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
        self, id: str, decisions: _Rows, first: Row, parts: list[dict[str, str]]
    ) -> Document:
        number, row = first
        if parts:
            parts.sort(key=lambda part: part.get("part", "").zfill(9))
            title = parts[0].get("title", "")
            text = "".join(part.get("text", "") for part in parts)
        else:
            title, text = _cell(row, "title"), _cell(row, "text")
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
            listed = problems[:_PROBLEMS_SHOWN]
            if len(problems) > len(listed):
                listed.append(f"and {len(problems) - len(listed):,} more")
            raise InputError(f"{path}, {'; '.join(listed)}")
        for reason, rows in self._left_out.items():
            warn(f"{path}: left out {len(rows):,} rows that {reason}: {examples(rows)}")
        if self._new:
            warn(f"{path} brings {len(self._new):,} new labels: {examples(self._new)}")


def _cell(row: dict[str, str], header: str) -> str:
    return row.get(header, "").strip()


def _document_id(row: dict[str, str]) -> str:
    return plain_cell(_cell(row, "document"))


def _goes_by(label: Label, name: str) -> bool:
    return loose(name) in map(loose, [label.name, *label.synonyms, *label.names.values()])
