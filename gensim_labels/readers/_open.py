"""From what the caller named to bytes and text. Libraries unpack and decode."""

import atexit
import glob
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.files import as_path
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.readers import _problems
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import MAX_RECORD, MAX_WRAPPINGS, RECORD_TOO_LONG, TRUNCATED

BLOCK = 1 << 17
STDIN = "standard input"
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\(\xb5/\xfd|[P-_]\*M\x18)|(?P<zip>PK\x03\x04)"
)
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e)[^/]*$)|/$", re.I)
# What Windows and spreadsheets save. Among all that chardet knows, short texts get rare ones.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251 "
    "cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp932 cp949 gb18030 big5 euc-jp koi8-r"
)


class Reread:
    """The items of `function(*args)`, made anew on each pass. It can be pickled."""

    def __init__(self, function: Callable[..., Iterable[Any]], *args: Any) -> None:
        self._call = partial(function, *args)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._call())


@dataclass
class Source:
    """A file that can be read again and again, with the caller's options."""

    path: str
    options: Options
    name: str  # for messages
    _announced: bool = False

    def error(self, cause: object, line: int | None = None) -> InputError:
        return _problems.problem(self.name, cause, line)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Yield the unpacked bytes as a stream. The file's name has no say."""
        with ExitStack() as stack:
            stream: Any = stack.enter_context(Path(self.path).open("rb"))
            for _ in range(MAX_WRAPPINGS + 1):
                if (inner := self._unpack(stream)) is None:
                    yield stream
                    return
                stream = io.BufferedReader(_Unpacking(stack.enter_context(inner), self))
            raise self.error(f"it is packed more than the limit of {MAX_WRAPPINGS} times")

    def blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, size), b"")

    def head(self) -> bytes:
        return next(self.blocks(), b"")

    def preview(self) -> str:
        """Give the start of the text, to tell its format."""
        text = self.head().decode(self._encoding, "replace")
        return _unfenced(re.sub(r"\r\n?", "\n", text).lstrip("\ufeff"))

    def encoding(self) -> str:
        """Give the text's encoding. A guess is announced once."""
        name = self._encoding
        if not (self._announced or self.options.encoding or name.lower().startswith("utf")):
            warn(f"{self.name} is not UTF-8 and was read as {name}. If wrong, pass encoding=.")
        self._announced = True
        return name

    def chunks(self, *, whole_lines: bool = True) -> Iterator[tuple[int, str]]:
        """Yield the text in pieces, each with the number of its first line."""
        line, blank = 1, 0
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding(), "surrogateescape")
            while chunk := self._read(text, line, MAX_RECORD if whole_lines else 0):
                blank = blank + len(chunk) if chunk.isspace() else 0
                if blank > MAX_RECORD or len(chunk) >= BLOCK + MAX_RECORD:
                    raise self.error(RECORD_TOO_LONG, line)
                if "\0" * 4096 in chunk:  # a hole in a download; fewer are padding
                    raise self.error(f"it has a stretch of zero bytes, so {TRUNCATED}", line)
                # Joined files keep their byte-order marks, and DOS ends a file with Ctrl-Z.
                chunk = chunk.replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")
                yield line, _unfenced(chunk) if line == 1 else chunk
                line += chunk.count("\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield numbered lines. Only the last can lack its "\\n". Vast blank runs are skipped."""
        for first, chunk in self.chunks():
            if len(chunk) < BLOCK or not chunk.isspace():
                yield from enumerate(re.findall(r".*\n|.+", chunk), first)

    @cached_property
    def _encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        import chardet

        # Plain ASCII says nothing, so the sample starts where that ends.
        pages = dropwhile(bytes.isascii, islice(self.blocks(4096), MAX_RECORD // 4096))
        sample = b"".join(islice(pages, 16)) or self.head()[:4096]
        name = chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"]
        return "utf-8" if name is None or name == "ascii" else name

    def _read(self, text: io.TextIOWrapper, line: int, rest_of_line: int) -> str:
        chunk = ""
        try:
            chunk = text.read(BLOCK) + text.readline(rest_of_line)
            if not chunk.isascii():
                chunk.encode()  # it fails at the first byte that was not decoded
        except UnicodeError as error:
            line += chunk.count("\n", 0, getattr(error, "start", 0))
            cause = f"this is not {self._encoding} text: pass encoding=, or else {TRUNCATED}"
            raise self.error(cause, line) from None
        return chunk

    def _unpack(self, stream: Any) -> Any:
        """Open one layer of compression, or give None if there is none."""
        from xopen import xopen

        packing: Any = (magic := _MAGIC.match(stream.peek(16))) and magic.lastgroup
        if packing != "zip":
            return packing and xopen(stream, "rb", format=packing, threads=0)
        try:
            archive = zipfile.ZipFile(stream)
            names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
            if len(names) == 1 and names != ["xl/workbook.xml"]:
                return archive.open(names[0])
        except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as error:
            raise self.error(f"the archive is locked, damaged or truncated ({error})") from None
        if "xl/workbook.xml" in names:
            stream.seek(0)
            return None
        if "content.xml" in names or "[Content_Types].xml" in names:
            raise self.error("this kind of office file is not read; save it as .xlsx, CSV or text")
        raise self.error(f"the archive holds {len(names)} files ({examples(names)}); unpack it")


class _Unpacking(io.RawIOBase):
    """A decompressor whose errors, of a different class in each library, name the file."""

    def __init__(self, stream: Any, source: Source) -> None:
        self.seekable = stream.seekable  # type: ignore[method-assign]
        self.seek = partial(self._checked, stream.seek)  # type: ignore[method-assign]
        self.readinto = partial(self._checked, stream.readinto)  # type: ignore[method-assign]
        self._source = source

    def readable(self) -> bool:
        return True

    def _checked(self, function: Callable[..., int], *args: Any) -> int:
        try:
            return function(*args)
        except Exception as error:
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            raise self._source.error(f"it is damaged ({error}), or {TRUNCATED}") from None


def _unfenced(text: str) -> str:
    """Drop the code fence round a short text that was copied from Markdown."""
    fenced = re.fullmatch(r"\s*+```\w*(\n.*\n)```\s*", text, re.S)
    return fenced[1] if fenced else text


def names_files(given: Any) -> bool:
    is_stdin = given is sys.stdin or given is getattr(sys.stdin, "buffer", sys.stdin)
    return is_stdin or isinstance(given, str | os.PathLike)


def find_sources(given: Any, options: Options) -> list[Source]:
    """Give a file or folder, standard input, or the files that match a glob, in natural order."""
    if not isinstance(given, str | os.PathLike) or given in ("-", "/dev/stdin"):
        return [Source(_saved(sys.stdin), options, STDIN)]
    if re.match(r"[a-z][a-z0-9+]+://", os.fspath(given)):
        raise InputError(f"{given}: only local files are read; download it first")
    path = as_path(given).absolute()
    if path.is_file() or path.is_dir():
        return [Source(str(path), options, str(path))]
    if path.exists():
        raise InputError(f"{given} is a pipe or a device. Send it to standard input, and pass '-'.")
    # The leading folders that exist are meant as written, brackets and all.
    base = next(folder for folder in path.parents if folder.is_dir())
    names = glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    found = [base / name for name in sorted(names, key=natural_order)]
    # NLM keeps a checksum beside each file, which "pubmed*" would match.
    files = [str(file) for file in found if file.is_file() and file.suffix != ".md5"]
    if not files:
        raise _problems.MissingFile(f"No such file: {given}")
    return [Source(file, options, file) for file in files]


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


@cache
def _saved(stdin: Any) -> str:
    """Copy standard input to a file, as it is read more than once."""
    with tempfile.NamedTemporaryFile(prefix="gensim_labels-", delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        shutil.copyfileobj(
            getattr(stdin, "buffer", None) or io.BytesIO(stdin.read().encode()), file
        )
    return file.name
