"""The folder of tagged parts, and its record of what made them."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gensim_labels._utils.files import SCRATCH_PREFIX, replacing
from gensim_labels.errors import InputError

Task = tuple[Any, Path]  # a part of the corpus, and its output

_MANIFEST = "manifest.json"
_DIFFERENCES = {"model": "by another model", "options": "with other options"}


def output_paths(folder: Path, parts: Sequence[Any], format: str) -> list[Path]:
    """Name each output after its input. Inputs that share a name also get a hash of their path."""
    inputs = [Path(part.path).absolute() for part in parts]
    if any(path.parent.resolve() == folder.resolve() for path in inputs):
        raise InputError(f"{folder} holds the corpus; choose another folder for the output")
    uses = Counter(path.name.casefold() for path in inputs)
    names = [
        x.name if uses[x.name.casefold()] == 1 else f"{x.name}.{_digest(str(x))[:8]}"
        for x in inputs
    ]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"The corpus lists a file twice: {repeated[0]}")
    return [folder / f"{name}.{format}" for name in names]


def prepare(folder: Path, made_by: dict[str, Any], tasks: Sequence[Task]) -> list[Task]:
    """Refuse parts made in another way, delete stale ones, and give the tasks that are left.

    The record is written before any work, so a part that exists is finished and described by it.
    """
    record = _read(folder)
    known = {name: value for name, value in record["parts"].items() if (folder / name).exists()}
    for what, value in made_by.items():
        if known and record.get(what) != value:
            raise InputError(
                f"{folder} holds parts made {_DIFFERENCES[what]}. Empty it, or choose another."
            )
    for _, path in tasks:
        if path.exists() and path.name not in known:
            raise InputError(f"{path} is not listed in {_MANIFEST}, so it may be another model's")
    for part, path in tasks:
        signature = _signature(part)
        if known.get(path.name) != signature:
            path.unlink(missing_ok=True)
            known[path.name] = signature
    with replacing(folder / _MANIFEST) as scratch:
        scratch.write_text(json.dumps({**made_by, "parts": known}, indent=1), encoding="utf-8")
    return [(part, path) for part, path in tasks if not path.exists()]


def remove_scratch(folder: Path) -> None:
    """Delete what killed workers left half written."""
    for path in folder.glob(f"{SCRATCH_PREFIX}*"):
        path.unlink(missing_ok=True)


def _read(folder: Path) -> dict[str, Any]:
    path = folder / _MANIFEST
    try:
        record = json.loads(path.read_bytes())
        return {**record, "parts": dict(record["parts"])}
    except FileNotFoundError:
        return {"parts": {}}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or was not written by gensim_labels") from error


def _signature(part: Any) -> str:
    status = Path(part.path).stat()
    return _digest(f"{status.st_size} {status.st_mtime_ns} {part.fingerprint()}")


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]
