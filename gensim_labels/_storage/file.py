"""The model file: a JSON header and raw arrays, without pickle. docs/model-file.md has the layout.

A state is a dict whose values are NumPy arrays, JSON values or further such dicts.
"""

import hashlib
import json
import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, ClassVar, Self

import numpy as np

from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels._version import VERSION
from gensim_labels.errors import InputError, ModelFileError

State = dict[str, Any]

FORMAT_VERSION = 1
_MAGIC = b"\x89gensim_labels\r\n"
_PREFIX = struct.Struct("<16sIQ")  # magic, format version, length of the header
_ALIGNMENT = 64


class Saveable:
    """Saves, loads and pickles through one versioned state."""

    _kind: ClassVar[str]
    _read_only = False

    def _get_state(self) -> State:
        raise NotImplementedError

    def _set_state(self, state: State) -> None:
        """Fill an object that `__init__` has not seen. Arrays may be mapped and read-only."""
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write one file. If that fails, a file already at `path` stays whole."""
        write_file(path, self._kind, self._get_state())

    @classmethod
    def load(cls, path: PathLike, *, mmap: str | None = None) -> Self:
        """Open a saved file. It holds no pickle, so loading runs no code from it.

        Parameters
        ----------
        path : str or Path
        mmap : {None, "r", "c"}
            Map the arrays instead of reading them, so that processes share them: "r" for
            queries only, "c" to allow training too. The file itself never changes.
        """
        kind, state = read_file(path, mmap)
        if kind != cls._kind:
            raise ModelFileError(f"{path} holds a {kind}, not a {cls._kind}; use {kind}.load")
        loaded = cls.__new__(cls)
        try:
            loaded._set_state(state)
        except (KeyError, IndexError, TypeError, InputError) as error:
            raise ModelFileError(f"{path} is not a complete {kind}: {error!r}") from error
        loaded._read_only = mmap == "r"
        return loaded

    def __getstate__(self) -> State:
        return {"format": FORMAT_VERSION, "state": self._get_state()}

    def __setstate__(self, pickled: State) -> None:
        _check_version("The pickle", pickled["format"])
        plain, arrays = _split(pickled["state"])
        for place, array in arrays:
            _put(plain, place, np.require(array, requirements=["W", "A", "E"]))
        self._set_state(plain)

    def _require_writable(self) -> None:
        if self._read_only:
            raise InputError(
                'This model was loaded with mmap="r" and is read-only. '
                'To train it, load it without mmap or with mmap="c".'
            )


def write_file(path: PathLike, kind: str, state: State) -> None:
    plain, found = _split(state)
    arrays = [np.asarray(array, array.dtype.newbyteorder("<"), order="C") for _, array in found]
    table = [
        {"place": place, "dtype": a.dtype.str, "shape": a.shape, "crc32": zlib.crc32(_bytes(a))}
        for (place, _), a in zip(found, arrays, strict=True)
    ]
    contents = {"kind": kind, "written_by": VERSION, "state": plain, "arrays": table}
    header = zlib.compress(json.dumps(contents, default=_json_scalar).encode(), 3)
    with replacing(path) as scratch, scratch.open("wb") as file:
        written = file.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header)) + header)
        for array in arrays:
            written += file.write(bytes(-written % _ALIGNMENT))
            written += file.write(_bytes(array))


def read_kind(path: PathLike) -> str:
    """Tell which class saved a file."""
    with as_path(path).open("rb") as file:
        return str(_read_header(as_path(path), file)["kind"])


def fingerprint(path: PathLike) -> str:
    """Tell saved models apart by their headers, which hold a checksum of each array.

    The number of workers is left out, as it does not change what a trained model answers.
    """

    def essential(state: State) -> State:
        kept = ((key, value) for key, value in state.items() if key != "workers")
        return {key: essential(value) if isinstance(value, dict) else value for key, value in kept}

    with as_path(path).open("rb") as file:
        header = _read_header(as_path(path), file)
    return hashlib.sha256(json.dumps(essential(header), sort_keys=True).encode()).hexdigest()


def read_file(path: PathLike, mmap: str | None = None) -> tuple[str, State]:
    if mmap not in (None, "r", "c"):
        raise InputError(f'mmap must be None, "r" or "c", not {mmap!r}')
    path = as_path(path)
    with path.open("rb") as file:
        header = _read_header(path, file)
        try:
            _read_arrays(path, file, header, mmap)
        except ModelFileError:
            raise
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise ModelFileError(f"{path} is damaged: its list of arrays is wrong") from error
    return header["kind"], header["state"]


def _read_arrays(path: Path, file: IO[bytes], header: State, mmap: str | None) -> None:
    for entry, dtype, start in _locate(path, file, header["arrays"]):
        array = _read_array(file, dtype, tuple(entry["shape"]), start, mmap)
        # Checking mapped weights would read them all. A wrong index could crash a kernel.
        checked = mmap is None or dtype.kind != "f"
        if checked and zlib.crc32(_bytes(array)) != entry["crc32"]:
            raise ModelFileError(f"{path} is damaged: {'.'.join(entry['place'])} has changed")
        _put(header["state"], entry["place"], array)


def _read_header(path: Path, file: IO[bytes]) -> dict[str, Any]:
    prefix = file.read(_PREFIX.size)
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        hint = " It looks like a pickle, such as gensim's own." if prefix[0] == 0x80 else ""
        raise ModelFileError(f"{path} is not a gensim_labels model file.{hint}")
    if len(prefix) < _PREFIX.size:
        raise ModelFileError(f"{path} is truncated: it has {len(prefix)} bytes")
    _, version, length = _PREFIX.unpack(prefix)
    _check_version(str(path), version)
    if _PREFIX.size + length > path.stat().st_size:
        raise ModelFileError(f"{path} is truncated: it ends inside its header")
    try:
        header = json.loads(zlib.decompress(file.read(length)))
        return {key: header[key] for key in ("kind", "state", "arrays")}
    except (zlib.error, ValueError, KeyError, TypeError) as error:
        raise ModelFileError(f"{path} is damaged: its header cannot be read") from error


def _check_version(source: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{source} has format version {version}, from a newer gensim_labels. This release "
            f"({VERSION}) reads up to version {FORMAT_VERSION}; upgrade to open it."
        )


def _locate(path: Path, file: IO[bytes], table: list[State]) -> Iterator[tuple[State, Any, int]]:
    end, size = file.tell(), path.stat().st_size
    for entry in table:
        dtype = np.dtype(entry["dtype"])
        if dtype.kind not in "biuf":
            raise ModelFileError(f"{path} is damaged: it has an array of type {dtype}")
        start = end + -end % _ALIGNMENT
        end = start + dtype.itemsize * math.prod(entry["shape"])
        if end > size:
            raise ModelFileError(f"{path} is truncated: it has {size:,} bytes, and needs more")
        yield entry, dtype, start


def _read_array(
    file: Any, dtype: np.dtype, shape: tuple[int, ...], start: int, mmap: Any
) -> np.ndarray:
    if mmap and math.prod(shape):
        return np.memmap(file, dtype, mmap, start, shape)
    array = np.empty(shape, dtype)
    file.seek(start)
    file.readinto(_bytes(array))
    return array


def _bytes(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _json_scalar(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A model file cannot hold a {type(value).__name__}")


def _split(state: Mapping[str, Any]) -> tuple[State, list[tuple[list[str], np.ndarray]]]:
    """Part a state into its JSON and its arrays, each with its path of keys."""
    plain, arrays = {}, []
    for key, value in state.items():
        if isinstance(value, np.ndarray):
            arrays.append(([key], value))
        elif isinstance(value, dict):
            plain[key], inner = _split(value)
            arrays += [([key, *place], array) for place, array in inner]
        else:
            plain[key] = value
    return plain, arrays


def _put(state: State, place: list[str], array: np.ndarray) -> None:
    for key in place[:-1]:
        state = state[key]
    state[place[-1]] = array
