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
    undecided : tuple of str
        The labels whose rows were left empty.
    suggested : tuple of str
        All the labels that the model had put before the reviewer.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.review import Decisions
    >>> Decisions(Document("too much salt", ["diet"]), rejected=("asthma",)).accepted
    ('diet',)
    """

    document: Document
    rejected: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()

    @property
    def accepted(self) -> tuple[str, ...]:
        """The labels that were accepted or added."""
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
    >>> from tempfile import TemporaryDirectory
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.review import read_review
    >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "review.csv")
    ...     _ = path.write_text("document,text,name,decision,add\\n1,less salt,Asthma,no,Diet\\n")
    ...     [decisions] = read_review(path, tagger)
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
        self._table, self._taxonomy, self._open_vocabulary = table, taxonomy, open_vocabulary
        self._problems: list[str] = []
        self._new: dict[str, None] = {}
        self._left_out: dict[str, list[int]] = defaultdict(list)  # rows, by the reason

    def read(self) -> list[Decisions]:
        """Return the documents with any decision, with the accepted labels as their own."""
        decisions: dict[str, _Rows] = defaultdict(_Rows)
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
            one.decisions(self._document(id, one, first_rows[id], parts[id]))
            for id, one in decisions.items()
            if one.accepted or one.rejected
        ]
        self._report()
        return found

    def _add_row(self, decisions: _Rows, number: int, row: dict[str, str]) -> None:
        word = row.get("decision", "").strip().casefold()
        key, name = row.get("label", "").strip(), row.get("name", "").strip()
        added = row.get("add", "").strip()
        if word and word not in _YES | _NO:
            self._problems.append(f"row {number} has the decision {word!r}; write yes or no")
        elif key or name:
            self._add_label(decisions, number, row, word)
        elif word in _YES and not added:
            self._left_out["say yes to no label"].append(number)
        is_one_label = added in self._taxonomy  # a name may hold a semicolon
        for typed in [added] if is_one_label else added.replace("\n", ";").split(";"):
            id = self._typed_label(number, typed.strip()) if typed.strip() else None
            if id is not None:
                self._decide(decisions, id, True, number)

    def _add_label(self, decisions: _Rows, number: int, row: dict[str, str], word: str) -> None:
        key, name = row.get("label", "").strip(), row.get("name", "").strip()
        is_suggestion = bool(row.get("score", "").strip())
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
        self, id: str, decisions: _Rows, first: Row, parts: list[dict[str, str]]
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
