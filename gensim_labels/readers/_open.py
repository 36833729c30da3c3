"""Find the files that the caller named, and open them as bytes or text, unpacked and decoded."""

import atexit
import glob
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, dropwhile, islice
from pathlib import Path
from typing import Any

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.files import as_path
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers._problems import RECORD, TRUNCATED, WRAPPINGS, Limit
from gensim_labels.taxonomy import Taxonomy

Columns = Sequence[str | None] | Mapping[str, str | int | Sequence[str | int] | None]
BLOCK = 1 << 17
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\(\xb5/\xfd|[P-_]\*M\x18)|(?P<zip>PK\x03\x04)"
)
WORD_BODY, EPUB_INDEX = "word/document.xml", "META-INF/container.xml"
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e)[^/]*$)|/$", re.I)


@dataclass(frozen=True)
class Options:
    format: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    languages: tuple[str, ...] = ()
    hierarchy: str | None = None
    # Among several parts of a vocabulary, `columns` is meant for those that need it.
    shared: bool = False

    def __post_init__(self) -> None:
        for name in ("format", "encoding", "separator"):
            value = getattr(self, name)
            if not isinstance(value, str | None):
                raise InputError(f"{name} must be text, not {value!r}", option=name)
        if not isinstance(self.sheet, str | int | None):
            raise InputError(
                f"sheet must be a name or a position, not {self.sheet!r}", option="sheet"
            )
        if not isinstance(self.columns, list | tuple | Mapping | None):
            wanted = "a list of roles, for a file without a header, or a dict from role to header"
            raise InputError(f"columns must be {wanted}, not {self.columns!r}", option="columns")
        if self.hierarchy not in (None, "codes"):
            raise InputError(
                f"hierarchy must be 'codes' or None, not {self.hierarchy!r}", option="hierarchy"
            )
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}") from None

    @property
    def language(self) -> str | None:
        """The language of names and descriptions."""
        return self.languages[0] if self.languages else None


class MissingFile(InputError, FileNotFoundError):
    """No file has this name."""


class Reread(partial):
    """The items of `function(*args)`, made anew on each pass. It can be pickled."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self())


@dataclass
class Source:
    """A file that can be read again and again, or an object in memory, and the caller's options."""

    options: Options
    name: str  # for messages
    path: str = ""
    content: Any = None  # a DataFrame, a graph or a Taxonomy
    unit: str = "line"

    def error(
        self,
        cause: object,
        line: int | None = None,
        *,
        option: str | None = None,
        values: Iterable[object] = (),
    ) -> InputError:
        """Name the file and the line. A `cause` that is an error keeps its option."""
        if isinstance(cause, InputError):
            option, values = cause.option, cause.values
        where = f"{self.name}, {self.unit} {line}" if line else self.name
        return InputError(f"{where}: {cause}", option=option, values=values)

    def warn(self, cause: str, line: int | None = None, **about: Any) -> None:
        warn(str(self.error(cause, line)), **about)

    def check(self, size: int, limit: Limit, line: int | None = None) -> None:
        if size > limit.most:
            raise self.error(limit, line)

    def document(self, line: int | None, *parts: Any, **named: Any) -> Document:
        try:
            return Document(*parts, **named)
        except InputError as error:
            raise self.error(error, line) from None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Yield the unpacked bytes as a stream. The file's name has no say."""
        with ExitStack() as stack:
            stream: Any = stack.enter_context(Path(self.path).open("rb"))
            try:
                layers = count(1)
                while (inner := self._unpack(stream)) is not None:
                    stream = stack.enter_context(inner)
                    self.check(next(layers), WRAPPINGS)
                yield stream
            except (InputError, ImportError, MemoryError, Warning):
                raise
            except Exception as error:  # each library that reads the stream has its own classes
                raise self.error(f"it is damaged ({error}), or {TRUNCATED}") from None

    def blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, size), b"")

    def head(self) -> bytes:
        return next(self.blocks(), b"")

    def preview(self) -> str:
        """Return the start of the text, to tell its format."""
        text = self.head().decode(self._encoding, "replace")
        return _unfenced(text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff"))

    @cached_property
    def encoding(self) -> str:
        """The text's encoding. A guess is announced, once."""
        if not (self.options.encoding or self._encoding.lower().startswith("utf")):
            guess = f"it is not UTF-8 and was read as {self._encoding}"
            self.warn(f"{guess}. If wrong, pass encoding=", option="encoding")
        return self._encoding

    def chunks(self, *, whole_lines: bool = True) -> Iterator[tuple[int, str]]:
        """Yield the text in pieces, each with the number of its first line."""
        line, blank, chunk = 1, 0, ""
        rest_of_line = RECORD.most if whole_lines else 0
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, "surrogateescape")
            try:
                while chunk := text.read(BLOCK) + text.readline(rest_of_line):
                    blank = blank + len(chunk) if chunk.isspace() else 0
                    self.check(max(blank, len(chunk) - BLOCK + 1), RECORD, line)
                    if "\0" * 4096 in chunk:  # a hole in a download; fewer are padding
                        raise self.error(f"it has a stretch of zero bytes, so {TRUNCATED}", line)
                    chunk.encode()  # it fails at the first byte that was not decoded
                    # Joined files keep their byte-order marks, and DOS ends a file with Ctrl-Z.
                    chunk = chunk.replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")
                    yield line, _unfenced(chunk) if line == 1 else chunk
                    line += chunk.count("\n")
            except UnicodeError as error:
                cause = f"this is not {self._encoding} text: pass encoding=, or else {TRUNCATED}"
                line += chunk.count("\n", 0, getattr(error, "start", 0))
                raise self.error(cause, line, option="encoding") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield numbered lines. Only the last can lack its "\\n". Vast blank runs are skipped."""
        for first, chunk in self.chunks():
            if len(chunk) < BLOCK or not chunk.isspace():
                yield from enumerate(re.findall(r"[^\n]*+\n|.+", chunk), first)

    @cached_property
    def _encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        import chardet

        # Plain ASCII says nothing, so the sample starts where that ends. No sample means UTF-8.
        pages = dropwhile(_is_plain, islice(self.blocks(4096), RECORD.most // 4096))
        sample = b"".join(islice(pages, 16))
        name = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
        if name is None:
            cause = f"it is not text, nor any format that can be read, or {TRUNCATED}"
            raise self.error(f"{cause}. If it is text, pass encoding=", option="encoding")
        return name

    def _unpack(self, stream: Any) -> Any:
        """Open one layer of compression, or give None if there is none."""
        from xopen import xopen

        magic = _MAGIC.match(stream.peek(16))
        if magic is None:
            return None
        packing: Any = magic.lastgroup
        if packing != "zip":
            return xopen(stream, "rb", format=packing, threads=0)
        archive = zipfile.ZipFile(stream)
        names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if not {"xl/workbook.xml", WORD_BODY, EPUB_INDEX}.isdisjoint(names):
            stream.seek(0)
            return None
        if len(names) == 1:
            return archive.open(names[0])
        if "content.xml" in names or "[Content_Types].xml" in names:
            raise self.error("this kind of office file is not read; save it as .xlsx or .docx")
        raise self.error(f"the archive holds {len(names)} files ({examples(names)}); unpack it")


def _is_plain(page: bytes) -> bool:
    """Tell ASCII, perhaps padded with zeros, from UTF-16, which has them between its letters."""
    return page.isascii() and page.rstrip(b"\0").count(0) <= len(page) // 100


def _unfenced(text: str) -> str:
    """Drop the code fence round a short text that was copied from Markdown."""
    fenced = re.fullmatch(r"\s*+```\w*(\n.*\n)```\s*", text, re.S)
    return fenced[1] if fenced else text


def find_sources(given: Any, options: Options) -> list[Source]:
    if isinstance(given, Set | Iterator) and not hasattr(given, "read"):
        given = sorted(given, key=str)  # such as Path.glob, which has no order
    parts = given if isinstance(given, list | tuple) else [given]
    return [source for part in parts for source in _sources(part, options)]


def _sources(given: Any, options: Options) -> Iterable[Source]:
    if isinstance(given, str | os.PathLike) and given not in ("-", "/dev/stdin"):
        return (Source(options, path, path) for path in _paths(given))
    if isinstance(given, str) or given is sys.stdin or given is getattr(sys.stdin, "buffer", ()):
        return [Source(options, "standard input", _saved(sys.stdin))]
    if hasattr(given, "itertuples"):
        return [Source(options, "DataFrame", content=given.copy(deep=False), unit="row")]
    if isinstance(given, Taxonomy) or hasattr(given, "adj"):
        return [Source(options, type(given).__name__, content=given)]
    raise InputError(
        "Expected a path, a glob, a pandas DataFrame, a networkx graph of labels or a list of "
        f"these, not {type(given).__name__}"
    )


def _paths(given: str | os.PathLike) -> list[str]:
    """Return a file or folder, or the files that match a glob, in natural order."""
    if re.match(r"[a-z][a-z0-9+]+://", os.fspath(given)):
        raise InputError(f"{given}: only local files are read; download it first")
    path = as_path(given).absolute()
    if path.is_file() or path.is_dir():
        return [str(path)]
    if path.exists():
        raise InputError(f"{given} is a pipe or a device. Send it to standard input, and pass '-'.")
    # The leading folders that exist are meant as written, brackets and all.
    base = next(folder for folder in path.parents if folder.is_dir())
    names = glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    found = [base / name for name in sorted(names, key=natural_order)]
    # NLM keeps a checksum beside each file, which "pubmed*" would match.
    files = [str(file) for file in found if file.is_file() and file.suffix != ".md5"]
    if files:
        return files
    raise MissingFile(f"No such file: {given}")


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


@cache
def _saved(stdin: Any) -> str:
    """Copy standard input to a file, as it is read more than once."""
    stream = getattr(stdin, "buffer", None) or io.BytesIO(stdin.read().encode())
    with tempfile.NamedTemporaryFile(prefix="gensim_labels-", delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        shutil.copyfileobj(stream, file)
    return file.name
