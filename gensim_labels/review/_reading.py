"""Turn the rows of one review, or of several reviewers' copies, into each document's decisions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

from gensim_labels._base.model import label_resolver
from gensim_labels._base.output import opening
from gensim_labels._utils.files import PathLike
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.review._decisions import Decisions
from gensim_labels.review._table import (
    NO,
    YES,
    ReviewTable,
    Text,
    cell,
    document_id,
    read_table,
)
from gensim_labels.taxonomy import Label, Taxonomy, loose

_PROBLEMS_SHOWN = 5


def read_review(path: PathLike | Iterable[PathLike], model: Any) -> list[Decisions]:
    """Read what people decided in a review.

    Parameters
    ----------
    path : str or Path, or a list of these
        A workbook of `write_review`, or its first sheet saved as CSV or TSV. Several files are
        joined, so that a document which is in several reviewers' copies counts once.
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
    paths = [path] if isinstance(path, str) or not isinstance(path, Iterable) else path
    resolver = label_resolver(model)
    tables = list(map(read_table, paths))
    return joined(tables, resolver.taxonomy, open_vocabulary=resolver.open_vocabulary)


def joined(
    tables: Sequence[ReviewTable],
    taxonomy: Taxonomy,
    *,
    open_vocabulary: bool = False,
    needs_texts: bool = True,
) -> list[Decisions]:
    """Return the documents with any decision, or report all faults at once."""
    reader = _Reader(taxonomy, open_vocabulary)
    for table in tables:
        reader.read(table)
    return reader.finish(needs_texts)


class _Place(NamedTuple):
    path: str
    row: int


@dataclass
class _Rows:
    """One document's labels so far, in the order of their rows."""

    text: Text
    place: _Place  # of its text
    accepted: dict[str, _Place] = field(default_factory=dict)
    rejected: dict[str, _Place] = field(default_factory=dict)
    undecided: dict[str, None] = field(default_factory=dict)
    suggested: dict[str, float] = field(default_factory=dict)  # with the score, or NaN
    existing: dict[str, None] = field(default_factory=dict)

    def decisions(self) -> Decisions:
        decided = self.accepted | self.rejected
        kept = tuple(id for id in self.existing if id not in decided)
        document: Document = self.text.document
        return Decisions(
            replace(document, labels=(*self.accepted, *kept)),
            rejected=tuple(self.rejected),
            undecided=tuple(id for id in self.undecided if id not in decided and id not in kept),
            suggested=tuple(self.suggested),
            existing=tuple(id for id in self.existing if id not in self.accepted),
            scores={id: score for id, score in self.suggested.items() if not math.isnan(score)},
        )


class _Reader:
    def __init__(self, taxonomy: Taxonomy, open_vocabulary: bool) -> None:
        self._taxonomy = taxonomy
        self._open_vocabulary = open_vocabulary
        # Two batches may use one id for different texts.
        self._documents: dict[tuple[str, str], _Rows] = {}
        self._problems: list[tuple[str, str]] = []  # each with its file
        self._new: dict[str, dict[str, None]] = defaultdict(dict)  # labels, by file
        self._left_out: dict[tuple[str, str], list[int]] = defaultdict(list)  # by file and reason

    def read(self, table: ReviewTable) -> None:
        documents = {id: self._document(table.path, text) for id, text in table.texts().items()}
        for number, row in table.rows:
            place, id = _Place(table.path, number), document_id(row)
            if id:
                self._add_row(documents[id], place, row)
            elif any(cell(row, name) for name in ("decision", "add", "name", "label")):
                self._problem(place, " does not say which document it is for")

    def finish(self, needs_texts: bool) -> list[Decisions]:
        decided = [rows for rows in self._documents.values() if rows.accepted or rows.rejected]
        for rows in decided:
            if needs_texts and not rows.text.is_whole:
                self._problem(
                    rows.place,
                    f": the full text of the document {rows.text.document.id!r} is not in this "
                    "file. Check its id, and keep the sheet 'documents' by saving as .xlsx",
                )
        self._report()
        return [rows.decisions() for rows in decided]

    def _document(self, path: str, text: Text) -> _Rows:
        place, key = _Place(path, text.row), (str(text.document.id), opening(text.document))
        rows = self._documents.setdefault(key, _Rows(text, place))
        if text.is_whole and not rows.text.is_whole:
            rows.text, rows.place = text, place
        # A label that the vocabulary lacks is from another thesaurus, and is no new one.
        labels = map(self._taxonomy.get, self._split(text.existing))
        rows.existing.update((label.id, None) for label in labels if label is not None)
        return rows

    def _add_row(self, rows: _Rows, place: _Place, row: dict[str, str]) -> None:
        word, added = cell(row, "decision").casefold(), cell(row, "add")
        if word and word not in YES | NO:
            self._problem(place, f" has the decision {word!r}; write yes or no")
        elif cell(row, "label") or cell(row, "name"):
            self._add_label(rows, place, row, word)
        elif word in YES and not added:
            self._leave_out(place, "say yes to no label")
        for typed in self._split(added):
            id = self._typed_label(place, typed)
            if id is not None:
                self._decide(rows, id, True, place)

    def _split(self, text: str) -> list[str]:
        """Return the labels in a cell, which line breaks or semicolons part."""
        labels = []
        for line in text.split("\n"):
            labels += [line] if line.strip() in self._taxonomy else line.split(";")
        return [label.strip() for label in labels if label.strip()]

    def _add_label(self, rows: _Rows, place: _Place, row: dict[str, str], word: str) -> None:
        key, name = cell(row, "label"), cell(row, "name")
        is_suggestion = bool(cell(row, "score"))
        if word:
            id = self._label_of_row(place, key, name, is_suggestion)
        else:
            if not is_suggestion and "score" in row:
                self._leave_out(place, "add a label, but have no decision")
            label = self._taxonomy.get(key) or self._taxonomy.get(name)
            id = None if label is None else label.id
        if id is None:
            return
        if is_suggestion:
            rows.suggested.setdefault(id, _score(cell(row, "score")))
        if word:
            self._decide(rows, id, word in YES, place)
        else:
            rows.undecided[id] = None

    def _decide(self, rows: _Rows, id: str, is_accepted: bool, place: _Place) -> None:
        chosen = rows.accepted if is_accepted else rows.rejected
        other = (rows.rejected if is_accepted else rows.accepted).get(id)
        if other is not None:
            where = "" if other.path == place.path else f" of {other.path}"
            label = self._taxonomy.get(id)
            self._problem(
                place,
                f" contradicts row {other.row}{where} about {label.name if label else id!r} for "
                f"the document {rows.text.document.id!r}",
            )
        chosen.setdefault(id, place)

    def _label_of_row(self, place: _Place, key: str, name: str, suggested: bool) -> str | None:
        label = self._taxonomy.get(key)
        if label is None and suggested and key in self._taxonomy.retired:
            self._leave_out(place, "are about labels that have been retired")
            return None
        if label is None:
            # A spreadsheet may have made 7 of the id 007.
            named = self._taxonomy.get(name) if suggested else None
            return named.id if named else self._typed_label(place, key or name)
        other = self._taxonomy.get(name)
        if other is not None and other.id != label.id and not _goes_by(label, name):
            self._problem(
                place,
                f" has the name of {other.id!r} and the label {label.id!r}; "
                "put a label of your own in the column 'add'",
            )
        return label.id

    def _typed_label(self, place: _Place, key: str) -> str | None:
        label = self._taxonomy.get(key)
        if label is not None:
            return label.id
        if self._open_vocabulary:
            self._new[place.path][key] = None
            return key
        reason = f"No label {key!r}"
        if len(self._problems) < _PROBLEMS_SHOWN:  # finding what was meant is slow
            try:
                self._taxonomy[key]
            except KeyError as error:
                reason = error.args[0]
        self._problem(place, f": {reason}")
        return None

    def _problem(self, place: _Place, text: str) -> None:
        self._problems.append((place.path, f"row {place.row}{text}"))

    def _leave_out(self, place: _Place, reason: str) -> None:
        self._left_out[place.path, reason].append(place.row)

    def _report(self) -> None:
        if self._problems:
            shown = groupby(self._problems[:_PROBLEMS_SHOWN], key=lambda problem: problem[0])
            listed = [f"{path}, {'; '.join(text for _, text in own)}" for path, own in shown]
            if len(self._problems) > _PROBLEMS_SHOWN:
                listed.append(f"and {len(self._problems) - _PROBLEMS_SHOWN:,} more")
            raise InputError("; ".join(listed))
        for (path, reason), rows in self._left_out.items():
            warn(f"{path}: left out {len(rows):,} rows that {reason}: {examples(rows)}")
        for path, labels in self._new.items():
            warn(f"{path} brings {len(labels):,} new labels: {examples(labels)}")


def _score(text: str) -> float:
    with suppress(ValueError):
        return float(text.replace(",", "."))  # as a spreadsheet in German saves it
    return math.nan


def _goes_by(label: Label, name: str) -> bool:
    return loose(name) in map(loose, [label.name, *label.synonyms, *label.names.values()])
