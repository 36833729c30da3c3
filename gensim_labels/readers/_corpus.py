"""`read_corpus`: from any source to a stream of documents."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.readers import _tables
from gensim_labels.readers._formats import (
    _bibtex,
    _dublin_core,
    _fasttext,
    _folder,
    _json_documents,
    _marc,
    _revisions,
    _ris,
)
from gensim_labels.readers._open import STDIN, Reread, Source, find_sources, names_files
from gensim_labels.readers._options import Columns, Options
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._sniffing import JSON, VOCABULARIES, format_of

Years = int | range | Set[int] | tuple[int | None, int | None]

_READERS = {
    "bibtex": _bibtex.documents,
    "dublincore": _dublin_core.documents,
    "fasttext": _fasttext.documents,
    "folder": _folder.documents,
    "marc": _marc.documents,
    "ris": _ris.documents,
    "wos": _ris.web_of_science,
}


@dataclass
class Part:
    """The documents of one file or DataFrame. It can be sent to another process."""

    path: str | None
    documents: Iterable[Document]
    years: range | frozenset[int] | None
    options: Options

    def fingerprint(self) -> str:
        """Sum up all that decides the documents, other than the file's own content."""
        years = sorted(self.years) if isinstance(self.years, frozenset) else self.years
        current = getattr(self.documents, "current", b"")
        inside = sorted(Path(self.path).glob("*")) if self.path else []  # if it is a folder
        changes = [file.stat().st_mtime_ns for file in inside]
        return sha256(repr((self.options, years, changes)).encode() + current).hexdigest()

    def __iter__(self) -> Iterator[Document]:
        undated = 0
        for document in self.documents:
            if self.years is not None and document.year is None:
                undated += 1
            elif self.years is None or document.year in self.years:
                yield document
        if undated:
            warn(f"{self.path or 'The corpus'}: years= left out {undated:,} documents with no year")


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
        self.paths = [path for given in inputs if (path := _path(given))]
        self._inputs, self._options, self._years = inputs, options, years
        self._parts: list[Part] | None = None

    def __iter__(self) -> Iterator[Document]:
        for part in corpus_parts(self):
            yield from part

    def __repr__(self) -> str:
        first, *others = self._inputs
        name = Path(first.name).name if isinstance(first, Source) else "DataFrame"
        return f"Corpus<{name} and {len(others):,} more>" if others else f"Corpus<{name}>"


def corpus_parts(corpus: Corpus, map: Callable[..., Iterable[Any]] = map) -> list[Part]:
    """Give one part for each input; together they equal the corpus.

    The first call looks through each file, by `map(function, list)`, which may distribute.
    """
    if corpus._parts is None:
        plans = list(map(_plan, [(given, corpus._options) for given in corpus._inputs]))
        corpus._parts = [
            Part(_path(given), documents, corpus._years, corpus._options)
            for given, documents in zip(corpus._inputs, _revisions.settle(plans), strict=True)
        ]
    return list(corpus._parts)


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
    source : path, glob, folder of .txt files, DataFrame, or a list of these
        A glob's files are read in the order of their names. "-" is standard input.
    format : str, optional
        A name from docs/formats.md, such as "pubmed", "marc", "ris", "csv" or "jsonl".
    columns : list or dict, optional
        The role of each column of a file without a header, such as ``["labels", "text"]``, or a
        dict from role to header or field. The roles are id, title, text, labels and year.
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
    options = Options(format, columns, encoding, separator, sheet)
    inputs = list(_inputs(source, options))
    if not inputs:
        raise InputError("The list of files is empty")
    corpus = Corpus(inputs, options, None if years is None else _as_years(years))
    # Fail at once where that is cheap.
    if files := [given for given in inputs if isinstance(given, Source)]:
        _corpus_format(files[0])
    else:
        corpus_parts(corpus)
    return corpus


def _inputs(source: Any, options: Options) -> Iterator[Any]:
    many = isinstance(source, list | tuple | Set | Iterator) and not hasattr(source, "read")
    if many and not isinstance(source, list | tuple):  # such as Path.glob, which has no order
        source = sorted(source, key=str)
    for given in source if many else [source]:
        if names_files(given):
            yield from find_sources(given, options)
        elif _tables.is_frame(given):
            yield given.copy(deep=False)
        else:
            raise InputError(
                "Expected a path, a glob, a pandas DataFrame or a list of these, "
                f"not {type(given).__name__}"
            )


def _path(given: Any) -> str | None:
    return given.path if isinstance(given, Source) and given.name != STDIN else None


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
        first = 0 if years[0] is None else year(years[0])
        last = 9999 if years[1] is None else year(years[1])
        if first <= last:
            return range(first, last + 1)
    raise InputError(f"years must be (first, last), one year, a range or a set, not {years!r}")


def _corpus_format(source: Source) -> str:
    format = "json" if source.options.format == "bioasq" else format_of(source)
    if format in VOCABULARIES:
        raise wrong_kind(source.name, is_corpus=False)
    if format == "folder":
        _folder.text_files(source)
    return format


def _plan(task: tuple[Any, Options]) -> Iterable[Document] | _revisions.Index:
    given, options = task
    format = _corpus_format(given) if isinstance(given, Source) else "frame"
    if format in _READERS:
        return Reread(_READERS[format], given)
    if format in _revisions.PARSERS:
        return _revisions.index(given, format)
    if format in JSON:
        return _json_documents.plan(given)
    return _tables.read_documents(given, format, options)
