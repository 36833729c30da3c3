"""The compiled kernels, built from ext/. They trust their arguments: callers validate."""

import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path


def _has_kernels(folder: Path) -> bool:
    return any(folder.glob(f"*{EXTENSION_SUFFIXES[0]}"))


def _signatures(folder: Path) -> dict[str, str]:
    return {stub.name: stub.read_text(encoding="utf-8") for stub in folder.glob("*.pyi")}


def _installed_kernels(here: Path) -> Path:
    """Find the kernels for a checkout, which hides the installed package from Python run in it."""
    folders = (Path(entry, "gensim_labels", "_ext") for entry in sys.path)
    installed = next(filter(_has_kernels, folders), None)
    if installed is not None and _signatures(installed) == _signatures(here):
        return installed
    problem = "none are installed" if installed is None else "the installed ones do not match it"
    raise ImportError(
        f"gensim_labels was imported from {here.parents[1]}, which holds no kernels compiled for "
        f"this Python, and {problem}. Run `pip install .` there, or `pip install -e .` to develop."
    )


if not _has_kernels(Path(__file__).parent):
    __path__.append(str(_installed_kernels(Path(__file__).parent)))
