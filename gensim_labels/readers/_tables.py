"""Open a table in any format."""

from gensim_labels.readers import _delimited, _excel, _frames
from gensim_labels.readers._headers import Schema
from gensim_labels.readers._source import Source
from gensim_labels.readers._table import Table


def open_table(source: Source, format: str, schema: Schema) -> Table:
    if format == "xlsx":
        return _excel.open_table(source, schema)
    if format == "parquet":
        return _frames.open_table(_frames.Parquet(source), schema, source.options)
    return _delimited.open_table(source, schema)
