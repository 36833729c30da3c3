"""The model file: a JSON header and raw arrays, as docs/model-file.md lays them out."""

import hashlib
import json
import math
import os
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from smart_open.compression import compression_wrapper, get_supported_extensions

from gensim_labels._storage import migrations
from gensim_labels._storage.compression import deflated, inflated
from gensim_labels._storage.fields import State, put_array, split_arrays
from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels._version import VERSION
from gensim_labels.errors import InputError, ModelFileError

PathOrFile = PathLike | IO[bytes]

_MAGIC = b"\x89gensim_labels\r\n"
_PREFIX = struct.Struct("<16sIQ")  # magic, format version, length of the header
_ALIGNMENT = 64
# Verifying larger mapped weights would read the whole file, which mapping is meant to avoid.
_MAX_VERIFIED_FLOAT_BYTES = 4 << 20
# Flat arrays of these sizes are compressed. Each process then has a copy, so larger ones are not.
_COMPRESSED_BYTES = range(64 << 10, 4 << 20)
_MAX_COMPRESSED_SHARE = 0.8  # of an array's size, or it stays as it is
_INESSENTIAL = ("workers", "examples_key")


class SavedFile(NamedTuple):
    name: str
    kind: str
    version: int
    state: State


def write_file(target: PathOrFile, kind: str, state: State) -> None:
    """Write to an open file, or replace a path whole, compressed if its suffix asks for that."""
    plain, found = split_arrays(state)
    stored = [_stored(place, array) for place, array in found]
    table = [entry for entry, _ in stored]
    contents = {"kind": kind, "written_by": VERSION, "state": plain, "arrays": table}
    header = zlib.compress(json.dumps(contents, default=_json_scalar).encode(), 3)
    with _opened_to_write(target) as file:
        file.write(_PREFIX.pack(_MAGIC, migrations.FORMAT_VERSION, len(header)) + header)
        end = _PREFIX.size + len(header)
        for _, array in stored:
            padding = -end % _ALIGNMENT
            file.write(bytes(padding))
            file.write(_bytes(array))
            end += padding + array.nbytes


def read_file(source: PathOrFile, mmap: str | None = None) -> SavedFile:
    """Read and verify a file. Its state is as that version wrote it."""
    if mmap not in (None, "r", "c"):
        raise InputError(f'mmap must be None, "r" or "c", not {mmap!r}')
    with _opened_to_read(source) as (name, file):
        version, header = _read_header(name, file)
        try:
            _read_arrays(name, file, header, mmap)
        except ModelFileError:
            raise
        except (KeyError, IndexError, TypeError, ValueError, zlib.error) as error:
            raise ModelFileError(f"{name} is damaged: its list of arrays is wrong") from error
    return SavedFile(name, header["kind"], version, header["state"])


def read_header(path: PathLike) -> State:
    """Return a file's `kind`, its list of `arrays`, and its `state` without them."""
    with _opened_to_read(path) as (name, file):
        return _read_header(name, file)[1]


def is_model_file(path: PathLike) -> bool:
    """Tell by its first bytes whether a file is one of ours."""
    path = as_path(path)
    if not path.is_file():
        return False
    with path.open("rb") as raw:
        if raw.peek().startswith(_MAGIC):
            return True
        try:
            return compression_wrapper(raw, "rb", filename=str(path)).read(len(_MAGIC)) == _MAGIC
        except Exception:  # each compression has errors of its own
            return False


def fingerprint(path: PathLike) -> str:
    """Tell saved models apart by their headers, which hold a checksum of each array.

    What does not change a trained model's answers is left out.
    """

    def essential(state: State) -> State:
        kept = ((key, value) for key, value in state.items() if key not in _INESSENTIAL)
        return {key: essential(value) if isinstance(value, dict) else value for key, value in kept}

    header = essential(read_header(path))
    return hashlib.sha256(json.dumps(header, sort_keys=True).encode()).hexdigest()


def _stored(place: list[str], array: np.ndarray) -> tuple[State, np.ndarray]:
    """Return an array's entry in the header, and what is written of it."""
    array = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
    entry: State = {"place": place}
    if array.ndim == 1 and array.nbytes in _COMPRESSED_BYTES:
        compressed = deflated(array)
        if compressed.nbytes <= _MAX_COMPRESSED_SHARE * array.nbytes:
            entry["inflates_to"], array = array.dtype.str, compressed
    entry |= {"dtype": array.dtype.str, "shape": array.shape, "crc32": zlib.crc32(_bytes(array))}
    return entry, array


@contextmanager
def _opened_to_write(target: Any) -> Iterator[IO[bytes]]:
    if hasattr(target, "write"):
        yield target
        return
    with (
        replacing(target) as scratch,
        scratch.open("wb") as raw,
        compression_wrapper(raw, "wb", filename=str(target)) as file,
    ):
        yield file


@contextmanager
def _opened_to_read(source: Any) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield a name and a plain file, which can be mapped. Others are unpacked to one first."""
    with ExitStack() as stack:
        if hasattr(source, "read"):
            name, stream = str(getattr(source, "name", "The open file")), source
        else:
            path = as_path(source)
            name, raw = str(path), stack.enter_context(path.open("rb"))
            # Format 1 was never compressed, whatever its suffix.
            if path.suffix not in get_supported_extensions() or raw.peek().startswith(_MAGIC):
                yield name, raw
                return
            stream = stack.enter_context(compression_wrapper(raw, "rb", filename=name))
        plain = stack.enter_context(tempfile.TemporaryFile(prefix="gensim_labels-"))
        try:
            shutil.copyfileobj(stream, plain)
        except Exception as error:  # each compression has errors of its own
            raise ModelFileError(f"{name} cannot be unpacked: {error}") from error
        plain.seek(0)
        yield name, plain


def _read_header(name: str, file: IO[bytes]) -> tuple[int, State]:
    prefix = file.read(_PREFIX.size)
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        hint = " It looks like a pickle, such as gensim's own." if prefix[0] == 0x80 else ""
        raise ModelFileError(f"{name} is not a gensim_labels model file.{hint}")
    if len(prefix) < _PREFIX.size:
        raise ModelFileError(f"{name} is truncated: it has {len(prefix)} bytes")
    _, version, length = _PREFIX.unpack(prefix)
    migrations.check_version(name, version)
    if _PREFIX.size + length > _size(file):
        raise ModelFileError(f"{name} is truncated: it ends inside its header")
    try:
        header = json.loads(zlib.decompress(file.read(length)))
        return version, {key: header[key] for key in ("kind", "state", "arrays")}
    except (zlib.error, ValueError, KeyError, TypeError) as error:
        raise ModelFileError(f"{name} is damaged: its header cannot be read") from error


def _read_arrays(name: str, file: IO[bytes], header: State, mmap: str | None) -> None:
    end, size = file.tell(), _size(file)
    for entry in header["arrays"]:
        dtype, shape = _number_type(name, entry["dtype"]), tuple(entry["shape"])
        start = end + -end % _ALIGNMENT
        end = start + dtype.itemsize * math.prod(shape)
        if end > size:
            raise ModelFileError(f"{name} is truncated: it has {size:,} bytes, and needs more")
        array = _read_array(file, dtype, shape, start, mmap)
        # Integers are always verified, since a wrong index could crash a kernel.
        skipped = mmap and dtype.kind == "f" and array.nbytes > _MAX_VERIFIED_FLOAT_BYTES
        if not skipped and zlib.crc32(_bytes(array)) != entry["crc32"]:
            raise ModelFileError(f"{name} is damaged: {'.'.join(entry['place'])} has changed")
        if "inflates_to" in entry:
            array = inflated(array, _number_type(name, entry["inflates_to"]))
            array.flags.writeable = mmap != "r"
        put_array(header["state"], entry["place"], array)


def _number_type(name: str, code: str) -> np.dtype:
    dtype = np.dtype(code)
    if dtype.kind not in "biuf":
        raise ModelFileError(f"{name} is damaged: it has an array of type {dtype}")
    return dtype


def _read_array(
    file: Any, dtype: np.dtype, shape: tuple[int, ...], start: int, mmap: Any
) -> np.ndarray:
    if mmap and math.prod(shape):
        return np.memmap(file, dtype, mmap, start, shape)
    array = np.empty(shape, dtype)
    file.seek(start)
    file.readinto(_bytes(array))
    return array


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _bytes(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _json_scalar(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise InputError(f"A model file cannot hold a {type(value).__name__}, such as {value!r:.60}")
