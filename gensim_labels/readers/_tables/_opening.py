"""Open a table in any format."""

from contextlib import suppress

from gensim_labels.readers._input._source import Source
from gensim_labels.readers._problems import NoHeader, not_a_corpus, not_a_vocabulary
from gensim_labels.readers._tables import _delimited, _excel, _frames
from gensim_labels.readers._tables._headers import CORPUS, VOCABULARY, Schema
from gensim_labels.readers._tables._kinds import holds_documents
from gensim_labels.readers._tables._table import Table


def open_table(source: Source, format: str, schema: Schema) -> Table:
    """Where the columns make no sense, say so if they would as the other kind of table."""
    try:
        return _open(source, format, schema)
    except NoHeader:
        if source.options.columns is None:
            with suppress(NoHeader):
                _refuse_other_kind(source, format, wants_documents=schema is CORPUS)
        raise


def _refuse_other_kind(source: Source, format: str, wants_documents: bool) -> None:
    header = _open(source, format, VOCABULARY if wants_documents else CORPUS).layout.header
    if not header or holds_documents(header) == (not wants_documents):
        refusal = not_a_corpus if wants_documents else not_a_vocabulary
        raise refusal(source.path, by_header=True) from None


def _open(source: Source, format: str, schema: Schema) -> Table:
    if format == "xlsx":
        return _excel.open_table(source, schema)
    if format == "parquet":
        return _frames.open_table(_frames.Parquet(source), schema, source.options)
    return _delimited.open_table(source, schema)
