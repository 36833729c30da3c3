"""Open a file's bytes, whatever they were packed with and whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers._limits import MAX_WRAPPINGS
from gensim_labels.readers._problems import TRUNCATED, problem

ZIP = b"PK\x03\x04"
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e)[^/]*$)|/$", re.I)


@contextmanager
def unpacked(path: str) -> Iterator[Any]:
    """Yield a binary stream. Damage that shows while it is read becomes an `InputError`."""
    with Path(path).open("rb") as file, ExitStack() as stack:
        try:
            stream: Any = file
            for _ in range(MAX_WRAPPINGS + 1):
                if (inner := _unwrap(stream, path, stack)) is None:
                    break
                stream = stack.enter_context(inner)
            else:
                raise problem(path, f"it is packed more than the limit of {MAX_WRAPPINGS} times")
            yield stream
        except EOFError:
            raise problem(path, TRUNCATED) from None
        except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise problem(path, f"the file is damaged or truncated ({error})") from None


@contextmanager
def seekable(path: str) -> Iterator[Any]:
    """Like `unpacked`, for formats that are read from their end."""
    with unpacked(path) as stream:
        yield stream if stream.seekable() else io.BytesIO(stream.read())


def _unwrap(stream: Any, path: str, stack: ExitStack) -> Any:
    magic = stream.peek(16)[:16]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream, mode="rb")
    if _BZIP2.match(magic):
        return bz2.BZ2File(stream)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(stream)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        import pyarrow  # unlike the zstandard package's stream, its own notices truncation

        return io.BufferedReader(pyarrow.CompressedInputStream(stream, "zstd"))
    if magic.startswith(ZIP):
        return _only_member(stack.enter_context(zipfile.ZipFile(stream)), stream, path)
    return None


def _only_member(archive: zipfile.ZipFile, stream: Any, path: str) -> Any:
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        stream.seek(0)
        return None
    if "content.xml" in names or "[Content_Types].xml" in names:
        raise problem(path, "this kind of office file is not read; save it as .xlsx or CSV")
    names = [name for name in names if not _NOT_DATA.search(name)]
    if len(names) != 1:
        raise problem(path, f"the archive holds {len(names)} files ({examples(names)}); unpack it")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise problem(path, f"the archive cannot be opened ({error}); unpack it") from None
