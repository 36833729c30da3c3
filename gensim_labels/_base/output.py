"""Stream a corpus's suggested labels to JSON Lines or a table."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from smart_open import open as open_compressed
from smart_open.compression import get_supported_extensions

from gensim_labels._base.display import Names
from gensim_labels._base.prediction import DEFAULT_TOPN, LabelPredictor
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.snapshots import snapshot
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels._utils.terminal import one_line, printable
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

TEXT_FORMATS = ("jsonl", "csv", "tsv")
FORMATS = (*TEXT_FORMATS, "xlsx", "parquet")
_OTHER_ENDINGS = {"tab": "tsv", "pq": "parquet", "json": "jsonl", "ndjson": "jsonl"}
_HEADER = ("document", "rank", "label", "name", "score", "notation")
# A batch holds at most this many documents, and about this many suggestions.
_BATCH_DOCUMENTS, _BATCH_SUGGESTIONS = 1024, 200_000
_OPENING = 300  # letters and digits, which even a review's excerpt of a text has


@dataclass
class Tagged:
    id: str
    labels: list[tuple[str, str, Any]]  # id, name and score, which a person's own label lacks
    document: Document = Document()  # noqa: RUF009 (it is frozen)


def require_predictor(model: Any) -> LabelPredictor:
    if not hasattr(model, "predict_one"):
        raise InputError(f"A {type(model).__name__} does not tag text; use a Tagger or an AiTextML")
    return model


def tag_part(
    model: LabelPredictor,
    part: Iterable[Document],
    options: Mapping[str, Any],
    names: Names | None = None,
) -> Iterator[Tagged]:
    """Tag one file's documents."""
    model = snapshot(model)
    names = names or Names(model.taxonomy)
    documents = with_ids(part)
    size = _batch_size(_most_suggestions(options) or len(model.taxonomy))
    while batch := list(islice(documents, size)):
        rankings = model.predict([document for _, document in batch], **options)
        size = _batch_size(max(map(len, rankings)))  # it shows how many reach a threshold
        for (id, document), ranking in zip(batch, rankings, strict=True):
            yield Tagged(id, [(label, names[label], score) for label, score in ranking], document)


def _most_suggestions(options: Mapping[str, Any]) -> int | None:
    topn = options.get("topn", "auto")
    if topn != "auto":
        return topn
    return DEFAULT_TOPN if options.get("threshold") is None else None


def _batch_size(suggestions_each: int) -> int:
    return max(1, min(_BATCH_DOCUMENTS, _BATCH_SUGGESTIONS // max(suggestions_each, 1)))


def with_ids(part: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """Name a document that has no id by its file and its number there."""
    prefix = id_prefix(part)
    return ((x.id or f"{prefix}{number}", x) for number, x in enumerate(part, 1))


def id_prefix(part: Any) -> str:
    is_a_file = hasattr(part, "source") and getattr(part, "path", None)
    return f"{Path(part.source.name).name}:" if is_a_file else ""


class DistinctIds:
    """Two files may use one id, and the id is all that ties a decision to its text."""

    def __init__(self) -> None:
        self.taken: dict[str, int] = {}  # how often each was asked for

    def add(self, id: str) -> str:
        id = distinct = visible_id(id)
        while distinct in self.taken:
            self.taken[id] += 1
            distinct = f"{id} ({self.taken[id]})"
        self.taken[distinct] = 1
        return distinct


def visible_id(id: str) -> str:
    """Return an id as a cell shows it."""
    return " ".join("".join(x if x.isprintable() else " " for x in id).split())


def opening(document: Document) -> str:
    """Return a text's first letters and digits, which stay the same in a trip through a sheet."""
    return "".join(islice(filter(str.isalnum, document.full_text), _OPENING))


def ending_of(path: PathLike) -> str:
    """Return ".csv" for "tags.CSV" and for "tags.csv.gz"."""
    name = Path(str(path).lower())
    return (Path(name.stem) if name.suffix in get_supported_extensions() else name).suffix


def format_of(path: PathLike, default: str) -> str:
    """Return the format that a file's name promises, or `default` if it has no ending.

    Programs open a file by its ending, so one that we cannot write is refused.
    """
    ending = ending_of(path)
    format = _OTHER_ENDINGS.get(ending[1:], ending[1:]) or default
    if format not in FORMATS:
        raise InputError(f"Cannot write {path}: the formats are {', '.join(FORMATS)}")
    if format in ("xlsx", "parquet") and Path(path).suffix.lower() != ending:
        raise InputError(f"Cannot write {path}: {format} is compressed already")
    return format


def write_tags(tagged: Iterable[Tagged], file: TextIO, format: str, taxonomy: Taxonomy) -> int:
    """Write one of the text formats to an open file, and return the number of documents."""
    counted, notations = _Counted(tagged), notations_of(taxonomy)
    if format == "jsonl":
        _write_json_lines((_record(one, notations) for one in counted), file)
    else:
        _write_delimited(_header(notations), _rows(counted, notations), file, format)
    return counted.count


def save_tags(tagged: Iterable[Tagged], path: PathLike, format: str, taxonomy: Taxonomy) -> int:
    """Write a whole file or none, compressed if its suffix asks for that."""
    if format in TEXT_FORMATS:
        with replacing(path) as scratch, _opened(scratch, format) as file:
            return write_tags(tagged, file, format, taxonomy)
    counted, notations = _Counted(tagged), notations_of(taxonomy)
    save = _save_workbook if format == "xlsx" else _save_parquet
    save(_header(notations), _rows(counted, notations), path)
    return counted.count


def notations_of(taxonomy: Taxonomy) -> dict[str, str]:
    """Return the notations of each label that has any. Without any, outputs have no such field."""
    return {label.id: "; ".join(label.notations) for label in taxonomy if label.notations}


def save_table(table: "pd.DataFrame", path: PathLike, title: str) -> None:
    """Write a DataFrame, without its index, in the format that the name asks for, or as CSV."""
    format = format_of(path, "csv")
    if format == "xlsx":
        from gensim_labels._utils.workbook import write_workbook

        write_workbook(path, {title: table})
        return
    with replacing(path) as scratch:
        if format == "parquet":
            table.to_parquet(scratch, index=False)
            return
        with _opened(scratch, format) as file:
            write_table(table, file, format)


def write_table(table: "pd.DataFrame", file: TextIO, format: str) -> None:
    """Write a DataFrame to an open file, in one of the text formats."""
    plain = table.astype(object).where(table.notna(), None)
    if format == "jsonl":
        _write_json_lines(plain.to_dict("records"), file)
    else:
        _write_delimited(list(plain.columns), plain.to_numpy(), file, format)


class _Counted:
    def __init__(self, items: Iterable[Tagged]) -> None:
        self.count, self._items = 0, items

    def __iter__(self) -> Iterator[Tagged]:
        for item in self._items:
            self.count += 1
            yield item


def _rounded(score: float | None) -> float | None:
    """Scores are computed in float32, so further digits would be noise."""
    return None if score is None else float(f"{score:.6g}")


def _record(one: Tagged, notations: Mapping[str, str]) -> dict[str, Any]:
    labels = [{"id": id, "name": name, "score": _rounded(score)} for id, name, score in one.labels]
    for label in labels if notations else ():
        label["notation"] = notations.get(str(label["id"]))
    return {"id": one.id, "labels": labels}


def _header(notations: Mapping[str, str]) -> Sequence[str]:
    return _HEADER if notations else _HEADER[:-1]


def _rows(tagged: Iterable[Tagged], notations: Mapping[str, str]) -> Iterator[tuple[Any, ...]]:
    width = len(_header(notations))
    for one in tagged:
        for rank, (id, name, score) in enumerate(one.labels, 1):
            yield (one.id, rank, id, name, _rounded(score), notations.get(id))[:width]
        if not one.labels:
            yield one.id, *[None] * (width - 1)


def _opened(path: Path, format: str) -> Any:
    # Without the byte order mark, Excel reads a CSV file in the system's legacy encoding.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    return open_compressed(path, "w", encoding=encoding, errors="backslashreplace", newline="")


def _write_json_lines(records: Iterable[Any], file: TextIO) -> None:
    for record in records:
        line = json.dumps(record, ensure_ascii=False)
        if printable(line) != line:  # JSON escapes only the ASCII controls by itself
            line = json.dumps(record)
        file.write(line + "\n")


def _write_delimited(
    header: Sequence[str], rows: Iterable[Iterable[Any]], file: TextIO, format: str
) -> None:
    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # cut and awk know no quoting, so a tab or a line break would shift their columns.
        text = " ".join(one_line(value).split()) if format == "tsv" else printable(value)
        return safe_cell(text)

    if format == "csv":
        writer = csv.writer(file)
    else:
        writer = csv.writer(file, "excel-tab", lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(cell, row) for row in rows)


def _save_workbook(header: Sequence[str], rows: Iterable[tuple[Any, ...]], path: PathLike) -> None:
    from gensim_labels._utils.workbook import DECIMAL, GENERAL, Column, new_workbook

    widths, formats = (22, 9, 36, 48, 10, 16), ("@", GENERAL, "@", "@", DECIMAL, "@")
    columns = map(Column, header, widths, formats)
    with new_workbook(path) as workbook:
        sheet = workbook.add_sheet("tags", list(columns))
        for row in rows:
            sheet.append(row, ruled=row[1] in (1, None))


def _save_parquet(header: Sequence[str], rows: Iterator[tuple[Any, ...]], path: PathLike) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    def cell(value: Any) -> Any:
        return value.encode(errors="backslashreplace") if isinstance(value, str) else value

    types = pa.string(), pa.int32(), pa.string(), pa.string(), pa.float64(), pa.string()
    schema = pa.schema(zip(header, types, strict=False))
    with replacing(path) as scratch, ParquetWriter(scratch, schema) as writer:
        while batch := list(islice(rows, _BATCH_SUGGESTIONS)):
            columns = [list(map(cell, column)) for column in zip(*batch, strict=True)]
            writer.write_table(pa.table(columns, schema=schema))
