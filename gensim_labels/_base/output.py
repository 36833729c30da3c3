"""Stream a corpus's suggested labels to JSON Lines or CSV."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from smart_open import open as open_compressed

from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.snapshots import snapshot
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError

if TYPE_CHECKING:
    from gensim_labels._base.prediction import LabelPredictor

FORMATS = ("jsonl", "csv")
# A batch holds at most this many documents, and about this many suggestions.
_BATCH_DOCUMENTS, _BATCH_SUGGESTIONS = 1024, 200_000


@dataclass
class Tagged:
    id: str
    labels: list[tuple[str, str, float]]  # id, name and score


def require_predictor(model: Any) -> "LabelPredictor":
    if not hasattr(model, "predict_one"):
        raise InputError(f"A {type(model).__name__} does not tag text; use a Tagger or an AiTextML")
    return model


def tag_part(
    model: "LabelPredictor", part: Iterable[Document], options: Mapping[str, Any]
) -> Iterator[Tagged]:
    """Tag one file's documents. One without an id is named by its file and its number there."""
    path = getattr(part, "path", None)
    prefix = f"{Path(path).name}:" if path else ""
    model = snapshot(model)
    labels = model.taxonomy
    longest = max(options.get("topn") or len(labels), 1)
    size = max(1, min(_BATCH_DOCUMENTS, _BATCH_SUGGESTIONS // longest))
    numbered = enumerate(part, 1)
    while batch := list(islice(numbered, size)):
        rankings = model.predict([document for _, document in batch], **options)
        for (number, document), ranking in zip(batch, rankings, strict=True):
            # Scores are float32, so further digits would be noise.
            found = [(id, labels[id].name, float(f"{score:.6g}")) for id, score in ranking]
            yield Tagged(document.id or f"{prefix}{number}", found)


def write_tags(tagged: Iterable[Tagged], file: TextIO, format: str) -> int:
    """Write to an open file, and give the number of documents."""
    write = _csv_writer(file) if format == "csv" else _jsonl_writer(file)
    count = 0
    for one in tagged:
        write(one)
        count += 1
    return count


def save_tags(tagged: Iterable[Tagged], path: PathLike, format: str) -> int:
    """Write a whole file or none, compressed if its suffix asks for that."""
    # Without the byte order mark, Excel reads a CSV file in the system's legacy encoding.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with (
        replacing(path) as scratch,
        open_compressed(
            scratch, "w", encoding=encoding, errors="backslashreplace", newline=""
        ) as f,
    ):
        return write_tags(tagged, f, format)


def _jsonl_writer(file: TextIO) -> Callable[[Tagged], None]:
    def write(one: Tagged) -> None:
        labels = [{"id": id, "name": name, "score": score} for id, name, score in one.labels]
        file.write(json.dumps({"id": one.id, "labels": labels}, ensure_ascii=False) + "\n")

    return write


def _csv_writer(file: TextIO) -> Callable[[Tagged], None]:
    writer = csv.writer(file)
    writer.writerow(["document", "rank", "label", "name", "score"])

    def write(one: Tagged) -> None:
        document = safe_cell(one.id)
        for rank, (id, name, score) in enumerate(one.labels, 1):
            writer.writerow([document, rank, safe_cell(id), safe_cell(name), score])
        if not one.labels:
            writer.writerow([document, "", "", "", ""])

    return write
