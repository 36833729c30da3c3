"""Tables in any format: find the header, give each column a role, and read the rows."""

from contextlib import suppress
from dataclasses import replace

from gensim_labels.readers._entries import Vocabulary
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import NoHeader, wrong_kind
from gensim_labels.readers._tables import (
    _delimited,
    _document_roles,
    _document_table,
    _excel,
    _frames,
    _label_table,
)
from gensim_labels.readers._tables._document_headers import CORPUS
from gensim_labels.readers._tables._document_table import Documents
from gensim_labels.readers._tables._hierarchy import kind_of_list, read_paths
from gensim_labels.readers._tables._kind import holds_documents
from gensim_labels.readers._tables._label_headers import VOCABULARY
from gensim_labels.readers._tables._layout import Table
from gensim_labels.readers._tables._schema import Schema, key

_OPENERS = {"xlsx": _excel.open_table, "frame": _frames.open_table, "parquet": _frames.open_table}


def read_labels(source: Source, format: str) -> Vocabulary:
    if format == "paths":
        return read_paths(source)
    if format == "terms":
        source.options = replace(source.options, columns=["name"], shared=False)
    try:
        return _label_table.read(_open(source, format, VOCABULARY))
    except NoHeader:
        may_be_list = format == "csv" and not source.options.columns
        kind = kind_of_list(source) if may_be_list else ""
        if not kind:
            raise
    return read_labels(source, kind)


def open_documents(source: Source, format: str) -> Table:
    return _open(source, format, CORPUS)


def read_documents(source: Source, format: str) -> Documents:
    table = open_documents(source, format)
    _document_roles.settle_roles(table)
    return _document_table.plan(table)


def _open(source: Source, format: str, schema: Schema) -> Table:
    open_table, columns = _OPENERS.get(format, _delimited.open_table), source.options.columns
    try:
        table = open_table(source, schema)
    except NoHeader:
        # Where the columns make no sense, say so if they would as the other kind of table.
        if columns is None and format != "frame":
            with suppress(NoHeader):
                is_corpus = schema is VOCABULARY
                header = open_table(source, CORPUS if is_corpus else VOCABULARY).header
                if not header or holds_documents(header) == is_corpus:
                    raise wrong_kind(source.name, is_corpus=is_corpus, by_header=True) from None
        raise
    keys = set(map(key, table.header))
    has_own_text = "text" in (columns or ()) and table.headers("text") != ["document"]
    if keys >= {"document", "label", "score"} and keys & {"rank", "decision"} and not has_own_text:
        raise source.error(
            "it holds a model's predictions, whose documents are ids and whose labels are only "
            "suggested. Pass the documents' own file, or a review to `gensim-labels learn`."
        )
    if table.remark:
        number, cells = table.remark
        table.source.warn(
            f"left out {cells!s:.80} as a title or units; see columns=", number, option="columns"
        )
    return table
