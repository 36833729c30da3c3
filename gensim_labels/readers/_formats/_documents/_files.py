"""Documents from files and folders, each perhaps with its labels in Annif's .tsv or .key file."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, collected_warnings, examples, warn
from gensim_labels.readers._formats._documents import _epub, _html, _pdf, _word
from gensim_labels.readers._formats._documents._detection import (
    ENDINGS,
    document_format,
    has_known_ending,
    stem_and_ending,
)
from gensim_labels.readers._formats._documents._text import Extracted, plain_text, tidied
from gensim_labels.readers._open import Options, Source, natural_order
from gensim_labels.readers._sniffing import format_of
from gensim_labels.readers._values import as_id

_EXTRACTORS = {
    "text": lambda source: Extracted(plain_text(source)),
    "pdf": _pdf.extract,
    "docx": _word.extract,
    "html": _html.extract,
    "epub": _epub.extract,
}
_KEY_ENDINGS = (".tsv", ".key")
_SUBJECT_ENDINGS = (*_KEY_ENDINGS, ".annif")  # the last holds suggestions, and is never read
_NOT_A_DOCUMENT = re.compile(r"(?i)\.|~\$|__MACOSX$|(readme|licen[cs]e)\.m")  # ~$ is Word's lock


@dataclass
class DocumentFile:
    source: Source
    format: str
    id: str | None

    def read(self, *, may_be_empty: bool = False) -> Document:
        extracted = _EXTRACTORS[self.format](self.source)
        text, title = tidied(extracted)
        if not text and not title and not may_be_empty:
            raise self.source.error("the file is empty, or has no text")
        return self.source.document(None, text, self._labels(), id=self.id, title=title)

    def _labels(self) -> list[str]:
        path = key_file(Path(self.source.path))
        return [] if path is None else key_labels(path, self.source.options.encoding)[1]


@dataclass
class _Failures:
    """The files of a corpus that could not be read. The others go on, as long as there are any."""

    among: int
    paths: set[str] = field(default_factory=set)

    def add(self, source: Source, error: InputError) -> None:
        self.paths.add(source.path)
        if self.among == 1:
            raise error
        warn(f"Left out {error}", option=error.option, values=error.values)
        if len(self.paths) == self.among:
            raise InputError(f"None of the {self.among:,} files could be read") from error


class Files:
    """The documents of one source: a lone file, or a folder."""

    def __init__(self, files: list[DocumentFile]) -> None:
        self.files = files
        self.failures = _Failures(len(files))

    def __iter__(self) -> Iterator[Document]:
        for file in self.files:
            try:
                document = self._read(file)
            except InputError as error:
                self.failures.add(file.source, error)
            except OSError as error:
                self.failures.add(file.source, file.source.error(error.strerror or error))
            else:
                yield document

    def _read(self, file: DocumentFile) -> Document:
        return file.read()


class Folder(Files):
    """A tree of folders. A document's id is its path in the tree, without the ending."""

    def __init__(self, source: Source) -> None:
        self._source, root = source, Path(source.path)
        paths, others = _documents_among(list(_walk(root)))
        if not paths:
            example = str(root / "*.xml.gz")
            raise source.error(
                "this folder has no text, PDF, Word, HTML or EPUB file. For files of records, name "
                f"them, as in {example!r}."
            )
        files = [
            DocumentFile(Source(source.options, str(x), str(x)), ENDINGS[stem_and_ending(x)[1]], id)
            for x, id in zip(paths, _distinct_ids(paths, root), strict=True)
        ]
        super().__init__(files)
        self._others = [path.relative_to(root).as_posix() for path in others]

    def __iter__(self) -> Iterator[Document]:
        yield from super().__iter__()
        if self._others:
            self._source.warn(
                f"left out {len(self._others):,} files that are neither documents nor their "
                f"labels, or whose text is in a .txt file ({examples(self._others)})"
            )

    def _read(self, file: DocumentFile) -> Document:
        return file.read(may_be_empty=file.format == "text")  # as an empty row of a table is kept


def key_file(document: Path) -> Path | None:
    """Return the file beside a document that lists its labels, if there is one."""
    stem, _ = stem_and_ending(document)
    endings = (spelled for x in _KEY_ENDINGS for spelled in (x, x.upper()))
    candidates = (document.with_name(stem + ending) for ending in endings)
    return next((path for path in candidates if path != document and _lists_labels(path)), None)


def files_read_with(path: Path) -> list[Path]:
    """Return the documents in a folder and their key files, or a lone document's key file."""
    if not path.is_dir():
        keys = [key_file(path)] if stem_and_ending(path)[1] in ENDINGS else []
        return list(filter(None, keys))
    with collected_warnings():  # the reading itself gives them
        documents, _ = _documents_among(list(_walk(path)))
    return [*documents, *filter(None, map(key_file, documents))]


def _lists_labels(path: Path) -> bool:
    """`predict thesis.pdf -o thesis.tsv` leaves a table of suggestions under a key file's name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not file.read(64).startswith(b"document\trank\t")


def key_labels(path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return a key file's text and its labels."""
    text = plain_text(Source(Options(encoding=encoding), str(path), str(path)))
    # A line is a name, a URI and its name, or a name and how many indexers chose it.
    firsts = (line.strip().partition("\t")[0] for line in text.split("\n"))
    labels = (as_id(re.sub(r"^<(.*)>$", r"\1", first)) for first in firsts)
    return text, list(filter(None, labels))


def without_subject_files(sources: Sequence[Source]) -> list[Source]:
    """A glob such as "reports/*" also matches the files that hold its documents' labels."""
    places = {_place(x.path): x for x in sources if stem_and_ending(x.path)[1] in ENDINGS}

    def holds_subjects(source: Source) -> bool:
        if stem_and_ending(source.path)[1] not in _SUBJECT_ENDINGS:
            return False
        owner = places.get(_place(source.path))
        return owner is not None and document_format(owner) is not None

    return [source for source in sources if not holds_subjects(source)]


def without_stray_files(sources: Sequence[Source]) -> list[Source]:
    """A glob such as "reports/*" also matches pictures and slides, which must not stop the rest."""
    unknown = [x for x in sources if x.path and not has_known_ending(x.path)]
    named_as_documents = (x for x in sources if stem_and_ending(x.path)[1] in ENDINGS)
    if not unknown or not any(map(document_format, named_as_documents)):
        return list(sources)
    strays = set()
    for source in unknown:
        try:
            if document_format(source) is None:
                format_of(source)
        except InputError as error:
            warn(f"Left out {error}", option=error.option, values=error.values)
            strays.add(source.path)
    return [source for source in sources if source.path not in strays]


def settle(plans: Sequence[Files], other_sources: int) -> None:
    """Give a corpus's lone files distinct ids, and count its unreadable files together."""
    failures = _Failures(other_sources + len({x.source.path for p in plans for x in p.files}))
    for plan in plans:
        plan.failures = failures
    lone = [plan.files[0] for plan in plans if not isinstance(plan, Folder)]
    named = [file for file in lone if file.source.name == file.source.path]  # not standard input
    if not named:
        return
    paths = [Path(os.path.normpath(file.source.path)) for file in named]
    uses = Counter(stem_and_ending(path)[0] for path in paths)
    if max(uses.values()) == 1:
        ids = list(uses)
    else:
        ids = _distinct_ids(paths, Path(os.path.commonpath([path.parent for path in paths])))
    for file, id in zip(named, ids, strict=True):
        file.id = id


def _walk(root: Path) -> Iterator[Path]:
    def warn_of(error: OSError) -> None:
        warn(f"Left out {error.filename}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=warn_of):
        folders[:] = sorted((x for x in folders if not _NOT_A_DOCUMENT.match(x)), key=natural_order)
        links = [name for name in folders if Path(folder, name).is_symlink()]  # never followed
        own = [name for name in names + links if not _NOT_A_DOCUMENT.match(name)]
        own.sort(key=lambda name: (natural_order(stem_and_ending(name)[0]), name))
        yield from (Path(folder, name) for name in own)


def _documents_among(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Return the documents, and the other files but for those with the documents' labels."""
    endings = {path: stem_and_ending(path)[1] for path in paths}
    readable = [path for path in paths if endings[path] in ENDINGS and path.is_file()]
    # Annif's corpora keep each PDF beside the text that was extracted from it.
    extracted = {_place(path) for path in readable if endings[path] == ".txt"}
    documents = [x for x in readable if endings[x] == ".txt" or _place(x) not in extracted]
    places, taken = set(map(_place, documents)), set(documents)
    others = [
        path
        for path in paths
        if path not in taken and not (endings[path] in _SUBJECT_ENDINGS and _place(path) in places)
    ]
    return documents, others


def _place(path: str | Path) -> Path:
    """Return what a document and its labels' file share: their folder and stem."""
    return Path(path).parent / stem_and_ending(path)[0]


def _distinct_ids(paths: Sequence[Path], root: Path) -> list[str]:
    """Only files that differ in nothing else keep their ending."""
    uses = Counter(map(_place, set(paths)))
    named = (_place(path) if uses[_place(path)] == 1 else path for path in paths)
    return [path.relative_to(root).as_posix() for path in named]
