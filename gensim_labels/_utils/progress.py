"""Show how far long work has come."""

import sys
import warnings
from contextlib import ExitStack
from typing import Any

from gensim_labels.errors import InputError

_DELAY_SECONDS = 2  # unless asked for, a bar appears only once the work has lasted


def progress_option(progress: Any) -> bool | None:
    if progress is not None and not isinstance(progress, bool):
        raise InputError(f"progress must be True, False or None, not {progress!r}")
    return progress


def progress_bar(what: str, total: int | None, progress: bool | None, unit: str = "docs") -> Any:
    """Return a tqdm bar. None shows it in a terminal or a notebook, once the work has lasted."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if progress is False or not (progress or watched):
        return _NoBar()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # without ipywidgets it warns, then draws a text bar
        from tqdm.auto import tqdm

    delay = 0 if progress else _DELAY_SECONDS
    scaled = total is None or total >= 1000  # or 3 of 16 would read 3.00/16.0
    return tqdm(
        desc=what, total=total, unit=f" {unit}", unit_scale=scaled, delay=delay, leave=False
    )


class _NoBar(ExitStack):
    """Even a disabled tqdm starts a monitor thread and takes locks."""

    def update(self, count: float = 1) -> None:
        pass
