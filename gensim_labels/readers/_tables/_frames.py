"""Tables whose format names the columns: DataFrames and Parquet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from gensim_labels.readers._input._compression import seekable
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._options import Options
from gensim_labels.readers._tables._headers import Schema
from gensim_labels.readers._tables._table import Grid, Row, Table, find_layout, no_layout


def is_frame(value: Any) -> bool:
    return hasattr(value, "itertuples")


@dataclass
class Frame:
    frame: Any
    name = "The DataFrame"
    unit = "row"

    def __iter__(self) -> Iterator[Row]:
        frame = self.frame
        names = [name[-1] if isinstance(name, tuple) else name for name in frame.columns]
        columns = [frame.iloc[:, at] for at in range(len(names))]
        # An index with a name, or of text, is a column too. It comes last, so that positions hold.
        for level, name in enumerate(frame.index.names):
            values = frame.index.get_level_values(level)
            name = name or ("key" if values.inferred_type == "string" else None)
            if name and name not in names:
                names.append(name)
                columns.append(values)
        yield 0, names
        yield from enumerate(zip(*columns, strict=True), 1)


@dataclass
class Parquet:
    source: Source
    wanted: frozenset[int] | None = None  # other columns are not even unpacked
    unit = "row"

    @property
    def name(self) -> str:
        return self.source.path

    def __iter__(self) -> Iterator[Row]:
        import pyarrow
        import pyarrow.parquet

        with seekable(self.source.path) as file:
            try:
                reader = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                names = reader.schema_arrow.names
                yield 0, names
                wanted = [
                    n for at, n in enumerate(names) if self.wanted is None or at in self.wanted
                ]
                numbers = count(1)
                for batch in reader.iter_batches(1024, columns=wanted, use_threads=False):
                    for row in batch.to_pylist():
                        yield next(numbers), [row.get(name) for name in names]
            except pyarrow.ArrowException as error:
                raise self.source.error(f"the file is damaged or truncated ({error})") from None


def open_table(grid: Grid, schema: Schema, options: Options) -> Table:
    header = list(islice(grid, 1))
    if (layout := find_layout(header, schema, options)) is None:
        raise no_layout(grid, header, schema, options)
    if isinstance(grid, Parquet):
        grid = replace(grid, wanted=frozenset().union(*layout.roles.values()))
    return Table(grid, layout)
