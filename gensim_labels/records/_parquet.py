"""Write a Parquet file with its new subjects. The other columns keep their types and values."""

from dataclasses import replace
from typing import Any, BinaryIO

from gensim_labels.readers import TableRecords
from gensim_labels.records._columns import Change, Column, TablePlan
from gensim_labels.records._subjects import Feed


def write(table: TableRecords, feed: Feed, file: BinaryIO) -> None:
    from pyarrow.parquet import ParquetFile, ParquetWriter

    with table.source.open() as stream:
        schema = ParquetFile(stream).schema_arrow
    unfit = {at for at, field in enumerate(schema) if not _can_take_labels(field.type)}
    plan = TablePlan(table, feed, unfit)
    for column in plan.columns:
        schema = _with_room_for(schema, column)
    changes = {x.number: replace(x, cells=[]) for x in plan.changes() if x.entries}
    with table.source.open() as stream, ParquetWriter(file, schema) as writer:
        start = 1
        for batch in ParquetFile(stream).iter_batches():
            own = [changes.get(number) for number in range(start, start + len(batch))]
            writer.write_table(_edited(batch, own, plan, schema))
            start += len(batch)


def _edited(batch: Any, changes: list[Change | None], plan: TablePlan, schema: Any) -> Any:
    import pyarrow as pa

    arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
    for column in plan.columns:
        type = schema.field(column.header).type
        old = [None] * len(batch) if column.is_new else arrays[column.header].to_pylist()
        new = [
            plan.extended(column, cell, change, as_list=_is_list(type)) if change else cell
            for cell, change in zip(old, changes, strict=True)
        ]
        arrays[column.header] = pa.array(new, type)
    return pa.table(arrays, schema=schema)


def _is_list(type: Any) -> bool:
    import pyarrow as pa

    return pa.types.is_list(type) or pa.types.is_large_list(type)


def _can_take_labels(type: Any) -> bool:
    """Tell text and lists of text from numbers, such as the classes of Hugging Face."""
    import pyarrow as pa

    item = type.value_type if _is_list(type) else type
    return item in (pa.string(), pa.large_string(), pa.null())


def _with_room_for(schema: Any, column: Column) -> Any:
    """Add a new column to the schema, or give a type to one that holds nothing yet."""
    import pyarrow as pa

    field = pa.field(column.header, pa.list_(pa.string()))
    if column.is_new:
        return schema.append(field)
    at = schema.get_field_index(column.header)
    type = schema.field(at).type
    is_untyped = pa.null() == (type.value_type if _is_list(type) else type)
    return schema.set(at, field) if is_untyped else schema
