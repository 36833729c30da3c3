"""One input file, as text."""

import codecs
import glob
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gensim_labels._utils.files import PathLike, as_path
from gensim_labels.errors import InputError, warn
from gensim_labels.readers._input import _encoding
from gensim_labels.readers._input._compression import unpacked
from gensim_labels.readers._limits import MAX_RECORD, RECORD_TOO_LONG
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import TRUNCATED, MissingFile, problem

_BLOCK = 1 << 17


@dataclass
class Source:
    """A file that can be read again and again, with the caller's options."""

    path: str
    options: Options
    _guess: tuple[str, str] | None = None  # the encoding and its error handler

    def error(self, cause: object, line: int | None = None) -> InputError:
        return problem(self.path, cause, line)

    def head(self) -> bytes:
        with unpacked(self.path) as stream:
            return stream.read(_BLOCK)

    def preview(self) -> str:
        """Give the start of the text, decoded well enough to tell its format."""
        head = self.head()
        text = head.decode(self.options.encoding or _encoding.announced(head) or "utf-8", "replace")
        return re.sub(r"\r\n?", "\n", _unfenced(text))

    def chunks(self) -> Iterator[str]:
        """Yield the text in pieces, with "\\n" for every line end."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        blank = 0
        for number, chunk in enumerate(self._decoded()):
            chunk = newlines.decode(chunk if number else _unfenced(chunk))
            if "\0" in chunk:  # padding from a fixed-width export, unless a download left a hole
                if "\0" * 4096 in chunk:
                    raise self.error(f"it has a stretch of zero bytes, so {TRUNCATED}")
                chunk = chunk.replace("\0", "")
            blank = blank + len(chunk) if chunk.isspace() else 0
            if blank > MAX_RECORD:
                raise self.error(RECORD_TOO_LONG)
            yield chunk
        yield newlines.decode("", final=True)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield numbered lines. Only the last can lack its "\\n". Vast blank runs are skipped."""
        number, size = 0, 0
        begun: list[str] = []
        for chunk in self.chunks():
            *whole, rest = chunk.split("\n")
            if whole:
                whole[0] = "".join([*begun, whole[0]])
                begun, size = [], 0
            skipped = len(whole) - 1 if len(whole) > 1000 and chunk.isspace() else 0
            for line in whole[: len(whole) - skipped]:
                number += 1
                yield number, line.lstrip("\ufeff") + "\n"  # joined files keep their marks
            number += skipped
            begun.append(rest)
            if (size := size + len(rest)) > MAX_RECORD:
                raise self.error(RECORD_TOO_LONG, number + 1)
        if last := "".join(begun).removesuffix("\x1a"):  # DOS's end-of-file mark
            yield number + 1, last

    def _blocks(self) -> Iterator[bytes]:
        with unpacked(self.path) as stream:
            while block := stream.read(_BLOCK):
                yield block

    def _decoded(self) -> Iterator[str]:
        known = self.options.encoding or _encoding.announced(self.head())
        name, errors = self._guess or (known or "utf-8", "strict")
        decoder = codecs.getincrementaldecoder(name)(errors)
        line = 1
        for block in self._blocks():
            try:
                text = decoder.decode(block)
            except UnicodeError as error:
                at = line + block.count(b"\n", 0, getattr(error, "start", 0))
                if known or self._guess:
                    raise self.error(f"this is not {name} text; pass encoding=", at) from None
                name, errors = self._guess = self._guess_encoding(at)
                block = decoder.getstate()[0] + block
                decoder = codecs.getincrementaldecoder(name)(errors)
                try:
                    text = decoder.decode(block)
                except UnicodeError:
                    raise self.error(f"this is not {name} text; pass encoding=", at) from None
            line += text.count("\n")
            yield text
        yield self._finish(decoder, line)

    def _finish(self, decoder: codecs.IncrementalDecoder, line: int) -> str:
        try:
            return decoder.decode(b"", final=True)
        except UnicodeError:
            cause = f"the last character is unfinished: pass encoding=, or else {TRUNCATED}"
            raise self.error(cause, line) from None

    def _guess_encoding(self, line: int) -> tuple[str, str]:
        sample = _encoding.evidence(self._blocks())
        if _encoding.is_mostly_utf8(sample):
            warn(f"{self.path}, line {line}: bytes that are not UTF-8 were read as cp1252")
            return "utf-8", _encoding.MIXED
        if (name := _encoding.guess(sample)) is None:
            raise self.error(
                "the text is not UTF-8, and its encoding cannot be told from it. Pass encoding=, "
                'such as "cp1252", "cp1251", "mac_roman" or "shift_jis".',
                line,
            )
        warn(f"{self.path} is not UTF-8 and was read as {name}. If that is wrong, pass encoding=.")
        return name, "strict"


def _unfenced(start: str) -> str:
    """Drop the byte-order mark, and the code fence round a short text copied from Markdown."""
    start = start.lstrip("\ufeff")
    fenced = re.fullmatch(r"\s*```\w*(\r?\n.*\n)```\s*", start, re.S)
    return fenced[1] if fenced else start


def find_files(given: PathLike) -> list[str]:
    """Give the absolute path of a file, or those that match a pattern, in natural order."""
    path = as_path(given)
    if re.match(r"[a-z][a-z0-9+]+://", os.fspath(given)):
        raise InputError(f"{given}: only local files are read; download it first")
    if path.is_dir():
        raise InputError(f"{given} is a folder. Name its files, as in {str(path / '*.xml.gz')!r}.")
    if path.exists():
        if not path.is_file():
            raise InputError(f"{given} is a pipe or a device, which cannot be read twice; save it")
        return [str(path.absolute())]
    # The leading folders that exist are meant as written, brackets and all.
    base = next(folder for folder in path.absolute().parents if folder.is_dir())
    pattern = str(path.absolute().relative_to(base))
    found = [base / name for name in glob.glob(pattern, root_dir=base, recursive=True)]  # noqa: PTH207
    # NLM keeps a checksum beside each file, which "pubmed*" would match.
    files = [str(file) for file in found if file.is_file() and file.suffix != ".md5"]
    if not files:
        raise MissingFile(f"No such file: {given}")
    return sorted(files, key=_natural)


def _natural(path: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]
