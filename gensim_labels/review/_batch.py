"""A batch of documents that people review in the page, with every decision kept on disk."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._base.prediction import Ranking
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.review._decisions import Decisions
from gensim_labels.taxonomy import Taxonomy

DATABASE, UPLOADS = "batch.sqlite", "files"

_VERSION = 1
_WAIT_SECONDS = 30  # for another process's write
_SCHEMA = f"""
PRAGMA user_version = {_VERSION};
CREATE TABLE batch (upload TEXT);
-- `position` is a document's place in the files, and `number` its place in the review.
CREATE TABLE documents (position INTEGER PRIMARY KEY, content TEXT, suggestions TEXT);
CREATE TABLE progress (
    number INTEGER PRIMARY KEY, position INTEGER,
    done INTEGER DEFAULT 0, changes INTEGER DEFAULT 0, changes_taught INTEGER DEFAULT 0
);
CREATE TABLE decisions (number INTEGER, label TEXT, accepted INTEGER, UNIQUE (number, label));
"""
_DECIDED = "number IN (SELECT number FROM decisions)"
_UNTAUGHT = f"changes > changes_taught AND {_DECIDED}"


class Upload(NamedTuple):
    """What a batch was made of."""

    files: list[str]  # their names, in reading order
    created: str  # ISO 8601
    notes: list[str]  # the warnings that reading them gave
    record_endings: list[str]  # in which they can be written back with subjects
    are_documents: bool  # whether each file is one document


@dataclass(frozen=True)
class Item:
    """One document in a review. Its `labels` are the subjects that its record came with."""

    number: int
    document: Document
    suggestions: dict[str, float]
    verdicts: dict[str, bool]  # whether each label that has a decision was accepted
    done: bool
    changes: int

    def in_terms_of(self, taxonomy: Taxonomy) -> "Item":
        """Follow the labels that have been replaced since, and leave out those that are gone."""

        def current(values: Mapping[str, Any]) -> dict[str, Any]:
            labels = ((taxonomy.get(id), value) for id, value in values.items())
            return {label.id: value for label, value in labels if label is not None}

        existing = tuple(current(dict.fromkeys(self.document.labels)))
        return replace(
            self,
            document=replace(self.document, labels=existing),
            suggestions=current(self.suggestions),
            verdicts=current(self.verdicts),
        )

    def decisions(self) -> Decisions:
        return decisions_on(self.document, self.suggestions, self.verdicts)


def decisions_on(
    document: Document, suggestions: Mapping[str, float], verdicts: Mapping[str, bool]
) -> Decisions:
    """Sum up a person's clicks. The labels that the document has already count as right."""
    accepted = dict.fromkeys([*document.labels, *(id for id in verdicts if verdicts[id])])
    return Decisions(
        replace(document, labels=tuple(accepted)),
        rejected=tuple(id for id in verdicts if id not in accepted),
        undecided=tuple(id for id in suggestions if id not in verdicts and id not in accepted),
        suggested=tuple(suggestions),
        existing=document.labels,
        scores=suggestions,
    )


def certainty(ranking: Ranking, *, are_probabilities: bool) -> float:
    """Return the F1 that the model expects of its best list, or else its best score.

    That is low both where it wavers between labels and where it has no idea.
    """
    scores = np.array([score for _, score in ranking])
    if not len(scores):
        return -np.inf
    if not are_probabilities:
        return float(scores.max())
    lengths = np.arange(1, len(scores) + 1)
    return float((2 * scores.cumsum() / (lengths + scores.sum())).max())


class Batch:
    """A folder with the uploaded files and an SQLite database. Processes may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name

    def fill(self, tagged: Iterable[tuple[Document, Ranking, float]]) -> None:
        """Make the database from each document with its suggestions and their `certainty`."""
        certainties = []
        with self._transaction(mode="rwc") as database:
            database.executescript(_SCHEMA)
            for position, (document, ranking, sure) in enumerate(tagged):
                content = json.dumps([document.id, document.title, document.text, document.labels])
                values = position, content, json.dumps(ranking)
                database.execute("INSERT INTO documents VALUES (?, ?, ?)", values)
                certainties.append(sure)
            least_certain_first = np.argsort(certainties, kind="stable").tolist()
            database.executemany(
                "INSERT INTO progress (number, position) VALUES (?, ?)",
                enumerate(least_certain_first, 1),
            )

    def set_upload(self, upload: Upload) -> None:
        with self._transaction() as database:
            database.execute("INSERT INTO batch VALUES (?)", [json.dumps(upload._asdict())])

    def upload(self) -> Upload:
        with self._transaction() as database:
            return Upload(**json.loads(database.execute("SELECT upload FROM batch").fetchone()[0]))

    def files(self) -> list[Path]:
        return [self.folder / UPLOADS / name for name in self.upload().files]

    def summary(self) -> dict[str, Any]:
        upload = self.upload()
        with self._transaction() as database:
            total, done, untaught = database.execute(
                f"SELECT count(*), sum(done), sum({_UNTAUGHT}) FROM progress"
            ).fetchone()
            [accepted] = database.execute(
                "SELECT count(*) FROM decisions WHERE accepted"
            ).fetchone()
        return {
            "id": self.id,
            "files": upload.files,
            "created": upload.created,
            "notes": upload.notes,
            "documents": total,
            "done": done,
            "accepted": accepted,
            "untaught": untaught,
        }

    def next_open(self, after: int = 0) -> int | None:
        """Return the number of the next document that is not done, going round at the end."""
        query = "SELECT number FROM progress WHERE NOT done ORDER BY number <= ?, number LIMIT 1"
        with self._transaction() as database:
            row = database.execute(query, [after]).fetchone()
        return row[0] if row else None

    def item(self, number: int) -> Item:
        found = self._items("number = ?", number)
        if not found:
            raise InputError(f"The batch has no document {number}")
        return found[0]

    def decided(self) -> list[Item]:
        """Return the documents that have any decision, in the order of the files."""
        return self._items(_DECIDED)

    def untaught(self) -> list[Item]:
        """Return the documents whose decisions have changed since the model was taught them."""
        return self._items(_UNTAUGHT)

    def decide(self, number: int, verdicts: Mapping[str, bool | None], done: bool | None) -> None:
        """Accept or reject labels, or with None take a decision back. It is on disk on return."""
        with self._transaction() as database:
            updated = database.execute(
                "UPDATE progress SET done = coalesce(?, done), changes = changes + ? "
                "WHERE number = ?",
                [done, bool(verdicts), number],
            )
            if not updated.rowcount:
                raise InputError(f"The batch has no document {number}")
            for label, accepted in verdicts.items():
                key = number, json.dumps(label)  # SQLite cannot hold every Python string
                database.execute("DELETE FROM decisions WHERE number = ? AND label = ?", key)
                if accepted is not None:
                    database.execute("INSERT INTO decisions VALUES (?, ?, ?)", [*key, accepted])

    def mark_taught(self, items: Iterable[Item]) -> None:
        """A decision that was made after `items` were read stays untaught."""
        with self._transaction() as database:
            database.executemany(
                "UPDATE progress SET changes_taught = ? WHERE number = ?",
                [(item.changes, item.number) for item in items],
            )

    def _items(self, condition: str, *values: Any) -> list[Item]:
        query = (
            "SELECT number, content, suggestions, done, changes "
            f"FROM progress JOIN documents USING (position) WHERE {condition} ORDER BY position"
        )
        with self._transaction() as database:
            database.execute("BEGIN")  # so that the decisions are those that `changes` counts
            return [_item(database, *row) for row in database.execute(query, values).fetchall()]

    @contextmanager
    def _transaction(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        address = f"{(self.folder / DATABASE).as_uri()}?mode={mode}"
        try:
            with (
                closing(sqlite3.connect(address, timeout=_WAIT_SECONDS, uri=True)) as database,
                database,
            ):
                if database.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
                    raise InputError(f"The batch {self.id} is from a later release")
                yield database
        except sqlite3.DatabaseError as error:  # such as a full disk, or a damaged file
            raise OSError(f"{self.folder / DATABASE}: {error}") from error


def _item(
    database: sqlite3.Connection,
    number: int,
    content: str,
    suggestions: str,
    done: int,
    changes: int,
) -> Item:
    id, title, text, labels = json.loads(content)
    query = "SELECT label, accepted FROM decisions WHERE number = ? ORDER BY rowid"
    verdicts = {json.loads(label): bool(yes) for label, yes in database.execute(query, [number])}
    document = Document(text, labels, id=id, title=title)
    scores = dict(json.loads(suggestions))
    return Item(number, document, scores, verdicts, bool(done), changes)
