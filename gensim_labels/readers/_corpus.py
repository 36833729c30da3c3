"""`read_corpus`: from any source to a stream of documents."""

import os
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.readers import _revisions
from gensim_labels.readers._input._sniffing import TABLES, VOCABULARIES, format_of
from gensim_labels.readers._input._source import Source, find_files
from gensim_labels.readers._options import Columns, Options
from gensim_labels.readers._parsers import _json_documents
from gensim_labels.readers._parsers._fasttext import FastText
from gensim_labels.readers._problems import not_a_corpus
from gensim_labels.readers._tables import _document_table, _frames
from gensim_labels.readers._tables._headers import CORPUS
from gensim_labels.readers._tables._opening import open_table

Years = int | range | Set[int] | tuple[int | None, int | None]


@dataclass
class _Part:
    """The documents of one file or DataFrame. It can be sent to another process."""

    path: str | None
    documents: Iterable[Document]
    years: range | frozenset[int] | None
    options: Options

    def fingerprint(self) -> str:
        """Sum up all that decides the documents, other than the file's own content."""
        years = sorted(self.years) if isinstance(self.years, frozenset) else self.years
        current = getattr(self.documents, "current", b"")
        return sha256(repr((self.options, years)).encode() + current).hexdigest()

    def __iter__(self) -> Iterator[Document]:
        undated = 0
        for document in self.documents:
            if self.years is not None and document.year is None:
                undated += 1
            elif self.years is None or document.year in self.years:
                yield document
        if undated:
            warn(f"{self.path or 'DataFrame'}: years= left out {undated:,} documents with no year")


class Corpus:
    """Documents that are read anew on each pass. `read_corpus` makes one.

    Attributes
    ----------
    paths : list of str
        The files, in reading order.
    """

    def __init__(
        self, inputs: list[Any], options: Options, years: range | frozenset[int] | None
    ) -> None:
        self.paths = [given for given in inputs if isinstance(given, str)]
        self._inputs, self._options, self._years = inputs, options, years
        self._planned: list[_Part] | None = None

    def __iter__(self) -> Iterator[Document]:
        for part in self._parts():
            yield from part

    def __repr__(self) -> str:
        names = [Path(x).name if isinstance(x, str) else "DataFrame" for x in self._inputs]
        more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        return f"Corpus<{names[0]}{more}>"

    def _parts(self, map: Callable[..., Iterable[Any]] = map) -> list[_Part]:
        """Give one part for each input; together they equal the corpus.

        The first call looks through each file, by `map(function, list)`, which may distribute.
        """
        if self._planned is None:
            plans = list(map(_plan, [(given, self._options) for given in self._inputs]))
            settled = iter(_revisions.settle([x for x in plans if isinstance(x, _revisions.Index)]))
            self._planned = [
                _Part(
                    given if isinstance(given, str) else None,
                    next(settled) if isinstance(plan, _revisions.Index) else plan,
                    self._years,
                    self._options,
                )
                for given, plan in zip(self._inputs, plans, strict=True)
            ]
        return list(self._planned)


def corpus_parts(corpus: Corpus, map: Callable[..., Iterable[Any]] = map) -> list[_Part]:
    """Give one part for each input; together they equal the corpus.

    The first call looks through each file, by `map(function, list)`, which may distribute.
    """
    return corpus._parts(map)


def is_on_disk(corpus: Corpus) -> bool:
    """Tell whether another process can read all of a corpus from its `paths`."""
    return len(corpus.paths) == len(corpus._inputs)


def read_corpus(
    source: Any,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    years: Years | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
) -> Corpus:
    """Stream documents. Each file's format, compression and encoding are found from its content.

    The first pass starts by looking through every table and PubMed file, so that PubMed's
    revisions and deletions hold across files.

    Parameters
    ----------
    source : path, glob, DataFrame, or a list of these
        A glob's files are read in the order of their names.
    format : str, optional
        "pubmed", "medline", "fasttext", "csv", "tsv", "xlsx", "parquet", "json" or "jsonl".
    columns : list or dict, optional
        The role of each column of a file without a header, such as ``["labels", "text"]``, or a
        dict from role to header. The roles are id, title, text, labels and year.
    encoding : str, optional
    years : (int, int), int, range or set, optional
        Keep only these years. A pair includes both ends; None leaves an end open.
    separator : str, optional
        What stands between the labels in a cell. With "", cells are not split.
    sheet : str or int, optional
        The sheet of a workbook that has several tables.

    Returns
    -------
    Corpus
        An iterable of `Document` that can be iterated again and pickled.

    Raises
    ------
    InputError
        Also while iterating, if the input is ambiguous, malformed, truncated or beyond a limit.
    """
    options = Options(format, columns, encoding, separator=separator, sheet=sheet)
    inputs = list(_inputs(source))
    if not inputs:
        raise InputError("The list of files is empty")
    corpus = Corpus(inputs, options, None if years is None else _as_years(years))
    # Fail at once where that is cheap.
    if corpus.paths:
        _corpus_format(Source(corpus.paths[0], options))
    else:
        corpus._parts()
    return corpus


def _inputs(source: Any) -> Iterator[Any]:
    many = isinstance(source, list | tuple | Set | Iterator) and not hasattr(source, "read")
    if many and not isinstance(source, list | tuple):  # such as Path.glob, which has no order
        source = sorted(source, key=str)
    for given in source if many else [source]:
        if isinstance(given, str | os.PathLike):
            yield from find_files(given)
        elif _frames.is_frame(given):
            yield given.copy(deep=False)
        else:
            raise InputError(
                "Expected a path, a glob, a pandas DataFrame or a list of these, "
                f"not {type(given).__name__}"
            )


def _as_years(years: Any) -> range | frozenset[int]:
    def year(value: Any) -> int:
        return checks.integer("A year", value, 0, 9999)

    if isinstance(years, range):
        return years
    if isinstance(years, Set):
        return frozenset(map(year, years))
    if not isinstance(years, list | tuple):
        return frozenset([year(years)])
    if len(years) == 2:
        first, last = years
        if span := range(
            0 if first is None else year(first), 1 + (9999 if last is None else year(last))
        ):
            return span
    raise InputError(f"years must be (first, last), one year, a range or a set, not {years!r}")


def _corpus_format(source: Source) -> str:
    if source.options.format == "bioasq":
        return "json"
    if (format := format_of(source)) in VOCABULARIES:
        raise not_a_corpus(source.path)
    return format


def _plan(task: tuple[Any, Options]) -> Iterable[Document] | _revisions.Index:
    given, options = task
    if not isinstance(given, str):
        table = _frames.open_table(_frames.Frame(given), CORPUS, options)
        return _document_table.plan(table, options)
    source = Source(given, options)
    format = _corpus_format(source)
    if format in TABLES:
        return _document_table.plan(open_table(source, format, CORPUS), options)
    if format in _revisions.PARSERS:
        return _revisions.index(source, format)
    return FastText(source) if format == "fasttext" else _json_documents.plan(source)
