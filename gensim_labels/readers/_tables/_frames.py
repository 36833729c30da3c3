"""Tables whose format names the columns: DataFrames and Parquet.

An index with a name, or of text, is a column too. It comes last, so that positions hold.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from gensim_labels.readers._open import Reread, Source
from gensim_labels.readers._problems import COLUMNS
from gensim_labels.readers._tables._layout import Row, Table, named_table
from gensim_labels.readers._tables._schema import Schema


def open_table(source: Source, schema: Schema) -> Table:
    source.unit, wanted = "row", set[int]()
    if not source.path:
        source.check(len(source.content.columns), COLUMNS)
    rows = (_parquet_rows, source, wanted) if source.path else (_frame_rows, source.content)
    return replace(named_table(source, schema, Reread(*rows)), wanted=wanted)


def _frame_rows(frame: Any) -> Iterator[Row]:
    names = [name[-1] if isinstance(name, tuple) else name for name in frame.columns]
    columns = [frame.iloc[:, at] for at in range(len(names))]
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        name = name or ("key" if values.inferred_type == "string" else None)
        if name and name not in names:
            names.append(name)
            columns.append(values)
    yield 0, names
    yield from enumerate(zip(*columns, strict=True), 1)


def _parquet_rows(source: Source, wanted: set[int]) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    with source.open() as file:
        reader = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        schema, numbers = reader.schema_arrow, count()
        names = schema.names
        # pandas notes an index of evenly spaced numbers, in place of storing it.
        notes = (schema.pandas_metadata or {}).get("index_columns", ())
        ranges = [x for x in notes if isinstance(x, dict) and x["name"] not in (None, *names)]
        is_key = [x.name == "__index_level_0__" and "string" in str(x.type) for x in schema]
        header = ["key" if told else name for told, name in zip(is_key, names, strict=True)]
        yield 0, header + [x["name"] for x in ranges]
        read = [name for at, name in enumerate(names) if at in wanted or not wanted]
        classes = _class_names(schema.metadata or {})
        for batch in reader.iter_batches(1024, columns=read, use_threads=False):
            for row, at in zip(batch.to_pylist(), numbers, strict=False):
                for name in classes.keys() & row.keys():
                    row[name] = _named(source, at + 1, row[name], classes[name])
                yield at + 1, [*map(row.get, names), *(x["start"] + at * x["step"] for x in ranges)]


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Return the names of the classes that Hugging Face stores as numbers, by column."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features") or {}
    names = {}
    for column, feature in features.items():
        # A list of classes is written as [feature], or as a Sequence or List with a "feature".
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and inner.get("_type") == "ClassLabel" and inner.get("names"):
            names[column] = inner["names"]
    return names


def _named(source: Source, row: int, cell: Any, names: list[str]) -> list[str]:
    """Return a list even of one class, so that a comma in its name splits nothing."""
    numbers = cell if isinstance(cell, list) else [cell]
    numbers = [number for number in numbers if number not in (None, -1)]  # -1 is a hidden label
    for number in numbers:
        if not isinstance(number, int) or not 0 <= number < len(names):
            raise source.error(f"the class {number!r} is none of its {len(names):,} names", row)
    return [names[number] for number in numbers]
