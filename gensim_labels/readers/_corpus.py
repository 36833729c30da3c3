"""`read_corpus`: from any source to a stream of documents."""

from collections.abc import Callable, Iterable, Iterator, Set
from copy import copy
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers import _tables
from gensim_labels.readers._formats import (
    _bibtex,
    _catalogues,
    _documents,
    _fasttext,
    _fields,
    _json_documents,
    _marc,
    _marc_subjects,
    _pubmed,
    _ris,
)
from gensim_labels.readers._open import Columns, Options, Reread, Source, find_sources
from gensim_labels.readers._problems import wrong_kind
from gensim_labels.readers._sniffing import DOCUMENTS, JSON, VOCABULARIES, format_of
from gensim_labels.readers._tables._reporting import report_columns
from gensim_labels.taxonomy import Taxonomy

Years = int | range | Set[int] | tuple[int | None, int | None]

_READERS: dict[str, Callable[[Source], Iterable[Document]]] = {
    "fasttext": _fasttext.documents,
    "bibtex": partial(_fields.documents, _bibtex.bibtex, _bibtex.BIBTEX, "", may_have_mesh=True),
    "ris": partial(_fields.documents, _ris.ris, _ris.RIS, ";", may_have_mesh=True),
    "wos": partial(_fields.documents, _ris.web_of_science, _ris.WOS, ";"),
}


@dataclass
class Part:
    """The documents of one file or DataFrame. It can be sent to another process."""

    path: str
    source: Source
    documents: Iterable[Document]
    years: range | frozenset[int] | None

    def fingerprint(self) -> str:
        """Sum up all that decides the documents, other than the file's own content."""
        years = sorted(self.years) if isinstance(self.years, frozenset) else self.years
        current = getattr(self.documents, "current", b"")
        changes = [x.stat().st_mtime_ns for x in sorted(Path(self.path).rglob("*"))]  # of a folder
        return sha256(repr((self.source.options, years, changes)).encode() + current).hexdigest()

    def __iter__(self) -> Iterator[Document]:
        undated = 0
        for document in self.documents:
            if self.years is not None and document.year is None:
                undated += 1
            elif self.years is None or document.year in self.years:
                yield document
        if undated:
            self.source.warn(f"years= left out {undated:,} documents with no year", option="years")


class Corpus:
    """Documents that are read anew on each pass. `read_corpus` makes one.

    Attributes
    ----------
    paths : list of str
        The files, in reading order.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import read_corpus
    >>> _ = Path("notes.csv").write_text("text,labels\\nA fine blade,Saws\\n")
    >>> corpus = read_corpus("notes.csv")
    >>> corpus
    Corpus<notes.csv>
    >>> [document.labels for document in corpus]
    [('Saws',)]
    """

    _thesaurus: str | None = None
    _taxonomy: Taxonomy | None = None
    _plans: list[Iterable[Document]] | None = None

    def __init__(
        self,
        sources: list[Source],
        years: range | frozenset[int] | None,
        thesaurus: str | Taxonomy | None = None,
    ) -> None:
        self.paths = [x.path for x in sources if x.path == x.name]  # not standard input's copy
        self._sources, self._years = sources, years
        self._thesaurus = thesaurus.strip().lower() if isinstance(thesaurus, str) else None
        self._taxonomy = thesaurus if isinstance(thesaurus, Taxonomy) else None
        self._parts: list[Part] | None = None

    def __iter__(self) -> Iterator[Document]:
        for part in corpus_parts(self):
            yield from part

    def __repr__(self) -> str:
        name, others = Path(self._sources[0].name).name, len(self._sources) - 1
        return f"Corpus<{name} and {others:,} more>" if others else f"Corpus<{name}>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what the first pass found, as the files or their readers may change."""
        return vars(self) | {"_plans": None, "_parts": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _parts=None)  # a pickle of format 2 has them

    def for_taxonomy(self, taxonomy: Taxonomy) -> "Corpus":
        """Return this corpus with the MARC headings that suit a vocabulary. Models call this.

        Parameters
        ----------
        taxonomy : Taxonomy
            It chooses the thesaurus, unless `read_corpus` was given one, and each spelling.

        Returns
        -------
        Corpus
            The corpus itself, if it has no MARC records.

        Examples
        --------
        >>> from pathlib import Path
        >>> from gensim_labels import Label, Taxonomy, read_corpus
        >>> _ = Path("books.xml").write_text('''<collection><record>
        ...     <datafield tag="245"><subfield code="a">Baking</subfield></datafield>
        ...     <datafield tag="650" ind2="6"><subfield code="a">Pain.</subfield></datafield>
        ...     <datafield tag="650" ind2="0"><subfield code="a">Bread.</subfield></datafield>
        ... </record></collection>''')
        >>> taxonomy = Taxonomy([Label("1", "Bread"), Label("2", "Pain")])
        >>> [book.labels for book in read_corpus("books.xml").for_taxonomy(taxonomy)]
        [('Bread',)]
        """
        has_marc = any(isinstance(plan, _marc.MarcFile) for plan in self._planned(map))
        if not has_marc or self._taxonomy is not None or not len(taxonomy):
            return self
        suited = copy(self)
        suited._taxonomy, suited._plans = taxonomy, self._plans
        return suited

    def _planned(self, map: Callable[..., Iterable[Any]]) -> list[Iterable[Document]]:
        """Look through each file once, and settle what the files say of each other's records."""
        if self._plans is None:
            plans = list(map(_plan, self._sources))
            _pubmed.settle([plan for plan in plans if isinstance(plan, _pubmed.Citations)])
            _catalogues.settle([plan for plan in plans if isinstance(plan, _catalogues.Catalogue)])
            files = [plan for plan in plans if isinstance(plan, _documents.Files)]
            _documents.settle(files, other_sources=len(plans) - len(files))
            _marc.warn_if_numbers_repeat([x for x in plans if isinstance(x, _marc.MarcFile)])
            for plan in plans:
                if isinstance(plan, _tables.Documents):
                    report_columns(plan.table)
            self._plans = plans
        return self._plans

    def _with_thesaurus(self, plans: list[Iterable[Document]]) -> list[Iterable[Document]]:
        usages = [plan.usage for plan in plans if isinstance(plan, _marc.MarcFile)]
        if not usages:
            return plans
        choice = _marc_subjects.choose(usages, self._thesaurus, self._taxonomy)
        return [x.choosing(choice) if isinstance(x, _marc.MarcFile) else x for x in plans]


def corpus_parts(
    corpus: Corpus, map: Callable[..., Iterable[Any]] = map, taxonomy: Taxonomy | None = None
) -> list[Part]:
    """Return one part for each input; together they equal the corpus.

    The first call looks through each file, by `map(function, list)`, which may distribute.
    With a `taxonomy`, the parts are those of `corpus.for_taxonomy(taxonomy)`.
    """
    if taxonomy is not None:
        corpus._planned(map)
        corpus = corpus.for_taxonomy(taxonomy)
    if corpus._parts is None:
        plans = corpus._with_thesaurus(corpus._planned(map))
        pairs = zip(corpus._sources, plans, strict=True)
        corpus._parts = [Part(source.path, source, plan, corpus._years) for source, plan in pairs]
    return list(corpus._parts)


def is_on_disk(corpus: Corpus) -> bool:
    """Tell whether another process can read all of a corpus from its `paths`."""
    return len(corpus.paths) == len(corpus._sources)


def read_corpus(
    source: Any,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    years: Years | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    thesaurus: str | Taxonomy | None = None,
) -> Corpus:
    """Stream documents. Each file's format, compression and encoding are found from its content.

    The first pass starts by looking through every table, PubMed file and catalogue, so that
    revisions and deletions hold across files.

    Parameters
    ----------
    source : path, glob, folder, DataFrame, or a list of these
        A glob's files are read in the order of their names. "-" is standard input. A text, PDF,
        Word, HTML or EPUB file is one document, and a folder gives all such files below it.
    format : str, optional
        A name from docs/formats.md, such as "pubmed", "marc", "ris", "csv" or "jsonl".
    columns : list or dict, optional
        The role of each column of a file without a header, such as ``["labels", "text"]``, or a
        dict from role to header or field. The roles are id, title, text, labels and year.
    encoding : str, optional
        A code page such as "cp852", if the guess is wrong.
    years : (int, int), int, range or set, optional
        Keep only these years. A pair includes both ends; None leaves an end open.
    separator : str, optional
        What stands between the labels in a cell. With "", cells are not split.
    sheet : str or int, optional
        The sheet of a workbook that has several tables.
    thesaurus : str or Taxonomy, optional
        Whose headings to take from MARC records: a source code such as "lcsh", "mesh" or "gnd",
        "all", or a vocabulary, for the thesaurus that fits it best. By default a model's own
        taxonomy chooses, and without one the commonest thesaurus is read.

    Returns
    -------
    Corpus
        An iterable of `Document` that can be iterated again and pickled.

    Raises
    ------
    InputError
        Also while iterating, if the input is ambiguous, malformed, truncated or beyond a limit.

    Examples
    --------
    >>> import pandas as pd
    >>> from gensim_labels import read_corpus
    >>> table = pd.DataFrame({"Abstract": ["A fine blade"], "Tags": ["Saws|Tools"]})
    >>> [(document.text, document.labels) for document in read_corpus(table)]
    [('A fine blade', ('Saws', 'Tools'))]
    """
    if not isinstance(thesaurus, str | Taxonomy | None):
        message = f"thesaurus must be a code such as 'mesh', or a Taxonomy, not {thesaurus!r:.60}"
        raise InputError(message, option="thesaurus")
    sources = find_sources(source, Options(format, columns, encoding, separator, sheet))
    if not sources:
        raise InputError("The list of files is empty")
    sources = _worth_reading(sources)
    corpus = Corpus(sources, None if years is None else _as_years(years), thesaurus)
    # Fail at once where that is cheap.
    if any(x.path for x in sources):
        if corpus_format(sources[0]) == "folder":
            _documents.Folder(sources[0])
    else:
        corpus_parts(corpus)
    return corpus


def file_formats(patterns: list[str], **options: Any) -> dict[str, str]:
    """Give the format of each file that the paths or globs name, which may be a vocabulary's."""
    formats = {}
    for source in _worth_reading(find_sources(patterns, Options(**options))):
        format = _documents.document_format(source)
        if format == "text" and _documents.may_list_terms(source):
            format = None
        formats[source.name] = format or format_of(source)
    return formats


def _worth_reading(sources: list[Source]) -> list[Source]:
    return _documents.without_stray_files(_documents.without_subject_files(sources))


def _as_years(years: Any) -> range | frozenset[int]:
    year = partial(checks.integer, "A year", low=0, high=9999)
    if isinstance(years, range):
        return years
    if not isinstance(years, list | tuple):
        return frozenset(map(year, years if isinstance(years, Set) else [years]))
    if len(years) == 2:
        first = 0 if years[0] is None else year(years[0])
        last = 9999 if years[1] is None else year(years[1])
        if first <= last:
            return range(first, last + 1)
    raise InputError(
        f"years must be (first, last), one year, a range or a set, not {years!r}", option="years"
    )


def corpus_format(source: Source) -> str:
    if source.options.format == "bioasq":
        return "json"
    format = _documents.document_format(source) or format_of(source)
    if format in (*VOCABULARIES, "taxonomy"):
        raise wrong_kind(source.name, is_corpus=False)
    return format


def _plan(source: Source) -> Iterable[Document]:
    format = corpus_format(source)
    if format == "folder":
        return _documents.Folder(source)
    if format in DOCUMENTS:
        return _documents.Files([_documents.DocumentFile(source, format, id=None)])
    if format in _READERS:
        return Reread(_READERS[format], source)
    if format in ("pubmed", "medline"):
        return _pubmed.Citations(source, is_xml=format == "pubmed")
    if format == "marc":
        return _marc.MarcFile(source)
    if format == "dublincore":
        return _catalogues.DublinCore(source)
    if format in JSON:
        return _json_documents.plan(source)
    return _tables.read_documents(source, format)
