"""`read_taxonomy`: from any source to a `Taxonomy`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import _codes, _tables
from gensim_labels.readers._entries import Vocabulary, combine
from gensim_labels.readers._formats import _json, _json_labels, _mesh, _obo, _rdf
from gensim_labels.readers._languages import keep_languages
from gensim_labels.readers._open import Columns, Options, Source, find_sources
from gensim_labels.readers._problems import LABELS, wrong_kind
from gensim_labels.readers._sniffing import CORPORA, DOCUMENTS, JSON, format_of
from gensim_labels.taxonomy import Taxonomy, language_code

_READERS = {
    "obo": _obo.read,
    "obographs": _rdf.read_obographs,
    "skos": _rdf.read,
    "owl": _rdf.read,
    "jsonld": _rdf.read,
    "mesh": _mesh.read,
    "bioasq": _mesh.read_bioasq,
    "json": _json_labels.read,
    "jsonl": _json_labels.read,
    "taxonomy": lambda source: Vocabulary.of(source.content),
}


def read_taxonomy(
    source: Any,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    language: str | Sequence[str] | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    hierarchy: str | None = None,
) -> Taxonomy:
    """Read a vocabulary. Its format, compression and encoding are found from the content.

    Parameters
    ----------
    source : path, DataFrame, networkx.DiGraph, a list of these, or a dict from language to one
        Several parts are joined by id, or by name where one has no ids. A part may also be a
        `Taxonomy`. A graph's edges run from parent to child. "-" is standard input.
    format : str, optional
        A name from docs/formats.md, such as "skos", "owl", "obo", "mesh", "terms" or "csv".
    columns : list or dict, optional
        The role of each column of a file without a header, such as ``["child", "parent"]``, or
        a dict from role to header, such as ``{"parent": "Belongs to"}``.
    encoding : str, optional
        A code page such as "cp852", if the guess is wrong.
    language : str or list of str, optional
        Whose names to keep, as "fi" or "finnish". The first gives `name`. The default is "en".
    separator : str, optional
        What stands between several values in one cell, or between the steps of a path.
    sheet : str or int, optional
        The sheet of a workbook that has several tables.
    hierarchy : "codes", optional
        A label without a parent gets the one with the longest code that is a prefix of its own.

    Returns
    -------
    Taxonomy
        Its `report` lists what was cut, dropped or missing.

    Raises
    ------
    InputError
        If the input is ambiguous, malformed, truncated or beyond a limit.

    Examples
    --------
    >>> import pandas as pd
    >>> from gensim_labels import read_taxonomy
    >>> table = pd.DataFrame({"id": ["1", "2"], "name": ["Tools", "Saws"], "parent": [None, "1"]})
    >>> read_taxonomy(table)["Saws"].parents
    ('1',)
    """
    spoken = _as_languages(list(source)) if isinstance(source, Mapping) else ()
    languages = _as_languages(language) or spoken
    options = Options(format, columns, encoding, separator, sheet, languages, hierarchy)
    parts = find_sources(list(source.values()) if spoken else source, options)
    name = ", ".join(part.name for part in parts)
    # A file for each language is a whole vocabulary, and no part of one.
    options = replace(options, shared=len(parts) > max(1, len(languages)))
    vocabularies = [_read(replace(part, options=options)) for part in parts]
    if spoken or (len(parts) == len(languages) > 1):
        vocabularies = _by_language(vocabularies, spoken or languages, languages, told=bool(spoken))
    vocabulary = combine(vocabularies)
    if not vocabulary.entries and not vocabulary.retired:
        raise InputError(f"There is no label in {name or 'an empty list'}")
    if hierarchy == "codes":
        _codes.link_codes(name, vocabulary)
    else:
        _codes.suggest_codes(name, vocabulary)
    try:
        keep_languages(vocabulary, languages)
        taxonomy = vocabulary.taxonomy()
    except InputError as error:
        raise InputError(f"{name}: {error}", option=error.option, values=error.values) from None
    for lost, what in (
        (list(dict(taxonomy.report.undefined_parents)), "parents that it does not define"),
        (taxonomy.report.cut_edges, "edges that close a cycle"),
    ):
        if lost:
            warn(f"{name}: left out {what} ({len(lost):,}: {examples(lost, 3)}); see its report")
    return taxonomy


def _as_languages(given: Any) -> tuple[str, ...]:
    names = [] if given in (None, "") else given if isinstance(given, list | tuple) else [given]
    return tuple(dict.fromkeys(map(language_code, names)))


def _read(source: Source) -> Vocabulary:
    format = format_of(source)
    if format in (*CORPORA, *DOCUMENTS):
        raise wrong_kind(source.name, is_corpus=True)
    # Counting refuses a vast list long before its labels would fill the memory.
    if format in ("csv", "tsv", "terms", "paths", "bioasq", "jsonl"):
        source.check(sum(block.count(b"\n") for block in source.blocks()), LABELS)
    if format in (*JSON, "obographs"):
        source.check(_json.longest_list(source, LABELS.most), LABELS)
    if format in _READERS:
        vocabulary = _READERS[format](source)
    else:
        vocabulary = _tables.read_labels(source, format)
    split = vocabulary.settle_heirs()
    if split:
        source.warn(
            "retired ids that have several replacements resolve to none of them "
            f"({len(split):,}: {examples(split, 3)})"
        )
    return vocabulary


def _by_language(
    parts: list[Vocabulary], spoken: Sequence[str], wanted: Sequence[str], told: bool
) -> list[Vocabulary]:
    """Give a file for each language its language, unless the files have their own tags."""
    if not told and any(entry.names for part in parts for entry in part.entries.values()):
        return parts
    if len(parts) != len(spoken):
        raise InputError(f"Give one file for each of the languages {examples(spoken)}")
    live = {id for part in parts for id in part.entries}
    for code, part in zip(spoken, parts, strict=True):
        part.retired = {old: heir for old, heir in part.retired.items() if old not in live}
        for entry in part.entries.values():
            entry.names = entry.names or ({code: entry.name} if entry.name else {})
        if part is not parts[0] and part.entries.keys().isdisjoint(parts[0].entries):
            raise InputError(f"The files for {spoken[0]!r} and {code!r} have no id in common")
    by_code = dict(zip(spoken, parts, strict=True))
    return [by_code[code] for code in wanted if code in by_code] or parts
