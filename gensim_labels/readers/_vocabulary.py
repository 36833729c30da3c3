"""`read_taxonomy`: from any source to a `Taxonomy`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import _paths
from gensim_labels.readers._entries import Vocabulary, combine
from gensim_labels.readers._input._sniffing import CORPORA, TABLES, format_of
from gensim_labels.readers._input._source import Source, find_files
from gensim_labels.readers._options import Columns, Options
from gensim_labels.readers._parsers import _bioasq, _json_labels, _mesh, _obo, _skos
from gensim_labels.readers._problems import NoHeader, not_a_vocabulary
from gensim_labels.readers._tables import _frames, _label_table
from gensim_labels.readers._tables._headers import VOCABULARY
from gensim_labels.readers._tables._opening import open_table
from gensim_labels.taxonomy import Taxonomy

_READERS = {
    "obo": _obo.read,
    "skos": _skos.read,
    "mesh": _mesh.read,
    "bioasq": _bioasq.read,
    "paths": _paths.read,
    "json": _json_labels.read,
    "jsonl": _json_labels.read,
}


def read_taxonomy(
    source: Any,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    language: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
) -> Taxonomy:
    """Read a vocabulary. Its format, compression and encoding are found from the content.

    Parameters
    ----------
    source : path, DataFrame, networkx.DiGraph, or a list of these
        Several parts are joined by id, or by name where one has no ids. A part may also be a
        `Taxonomy`. A graph's edges run from parent to child.
    format : str, optional
        "obo", "skos", "mesh", "bioasq", "paths", "csv", "tsv", "xlsx", "parquet" or "json".
    columns : list or dict, optional
        The role of each column of a file without a header, such as ``["child", "parent"]``, or
        a dict from role to header, such as ``{"parent": "Belongs to"}``.
    encoding : str, optional
    language : str, optional
        The language tag to prefer in a multilingual vocabulary. The default is "en".
    separator : str, optional
        What stands between several values in one cell, or between the steps of a path.
    sheet : str or int, optional
        The sheet of a workbook that has several tables.

    Returns
    -------
    Taxonomy
        Its `report` lists what was cut, dropped or missing.

    Raises
    ------
    InputError
        If the input is ambiguous, malformed, truncated or beyond a limit.
    """
    options = Options(format, columns, encoding, language, separator, sheet)
    parts = list(_parts(source))
    name = ", ".join(
        part if isinstance(part, str) else f"the {type(part).__name__}" for part in parts
    )
    options = replace(options, shared=len(parts) > 1)
    vocabulary = combine([_read(part, options) for part in parts])
    if not vocabulary.entries and not vocabulary.retired:
        raise InputError(f"There is no label in {name or 'an empty list'}")
    try:
        taxonomy = vocabulary.taxonomy()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    _warn_of_lost_edges(name, taxonomy)
    return taxonomy


def _parts(source: Any) -> Iterator[Any]:
    for part in source if isinstance(source, list | tuple) else [source]:
        if isinstance(part, str | os.PathLike):
            yield from find_files(part)
        elif isinstance(part, Taxonomy) or _frames.is_frame(part) or hasattr(part, "adj"):
            yield part
        else:
            raise InputError(
                "Expected a path, a pandas DataFrame, a networkx graph or a list of these, "
                f"not {type(part).__name__}"
            )


def _read(part: Any, options: Options) -> Vocabulary:
    if isinstance(part, str):
        return _read_file(Source(part, options))
    if _frames.is_frame(part):
        table = _frames.open_table(_frames.Frame(part), VOCABULARY, options)
        return _label_table.read(table, options)
    return Vocabulary.of(part if isinstance(part, Taxonomy) else Taxonomy.from_networkx(part))


def _read_file(source: Source) -> Vocabulary:
    format, options = format_of(source), source.options
    if format in CORPORA:
        raise not_a_vocabulary(source.path)
    if format not in TABLES:
        return _READERS[format](source)
    try:
        table = open_table(source, format, VOCABULARY)
    except NoHeader:
        if format == "csv" and options.columns is None and _paths.is_list_of_paths(source):
            return _paths.read(source)
        raise
    return _label_table.read(table, options)


def _warn_of_lost_edges(name: str, taxonomy: Taxonomy) -> None:
    undefined = dict.fromkeys(parent for parent, _ in taxonomy.report.undefined_parents)
    for lost, what in (
        (undefined, "parents that it does not define"),
        (taxonomy.report.cut_edges, "edges that close a cycle"),
    ):
        if lost:
            warn(f"{name}: left out {what} ({len(lost):,}: {examples(lost, 3)}); see its report")
