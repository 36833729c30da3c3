"""Tables in any format: find the header, give each column a role, and read the rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._entries import Vocabulary
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import NoHeader, wrong_kind
from gensim_labels.readers._tables import _delimited, _document_table, _excel, _frames, _label_table
from gensim_labels.readers._tables._headers import CORPUS, VOCABULARY, Schema, holds_documents, key
from gensim_labels.readers._tables._layout import Table, named_table


def is_frame(value: Any) -> bool:
    return hasattr(value, "itertuples")


def read_labels(given: Any, format: str, options: Options) -> Vocabulary:
    return _label_table.read(_checked(given, format, VOCABULARY, options), options)


def read_documents(given: Any, format: str, options: Options) -> Iterable[Document]:
    table = _checked(given, format, CORPUS, options)
    _document_table.settle_roles(table, options)
    return _document_table.plan(table, options)


def _checked(given: Any, format: str, schema: Schema, options: Options) -> Table:
    try:
        table = _open(given, format, schema, options)
    except NoHeader:
        if options.columns is None and format != "frame":
            with suppress(NoHeader):
                _refuse_other_kind(given, format, is_corpus=schema is VOCABULARY)
        raise
    keys = set(map(key, table.header))
    has_own_text = "text" in (options.columns or ()) and table.headers("text") != ["document"]
    if keys >= {"document", "label", "score"} and keys & {"rank", "decision"} and not has_own_text:
        raise table.error(
            "it holds a model's predictions, whose documents are ids and whose labels are only "
            "suggested. Pass the documents' own file, or a review to `gensim-labels learn`."
        )
    return table


def _refuse_other_kind(source: Any, format: str, is_corpus: bool) -> None:
    """Where the columns make no sense, say so if they would as the other kind of table."""
    header = _open(source, format, CORPUS if is_corpus else VOCABULARY, source.options).header
    if not header or holds_documents(header) == is_corpus:
        raise wrong_kind(source.name, is_corpus=is_corpus, by_header=True) from None


def _open(given: Any, format: str, schema: Schema, options: Options) -> Table:
    if format == "xlsx":
        return _excel.open_table(given, schema)
    if format in ("frame", "parquet"):
        grid = _frames.frame_grid(given) if format == "frame" else _frames.parquet_grid(given)
        return named_table(grid, schema, options)
    if format == "terms":
        given = replace(given, options=replace(options, columns=["name"], shared=False))
    return _delimited.open_table(given, schema)
