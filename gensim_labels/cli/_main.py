"""Parse the command line, run a subcommand, and turn what goes wrong into one line."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from gensim_labels._version import VERSION
from gensim_labels.cli import (
    _accept,
    _audit,
    _calibrate,
    _demo,
    _evaluate,
    _explain,
    _forget,
    _inspect,
    _learn,
    _mentions,
    _predict,
    _serve,
    _similar,
    _threshold,
    _train,
    _update,
)
from gensim_labels.cli._messages import PROGRAM, for_command, note, say
from gensim_labels.errors import DataWarning, InputError
from gensim_labels.readers import reporting_columns

# Each has `add_arguments(parser)` and `run(args)`, and its docstring is its help.
_COMMANDS = {
    "demo": _demo,
    "inspect": _inspect,
    "train": _train,
    "predict": _predict,
    "mentions": _mentions,
    "explain": _explain,
    "evaluate": _evaluate,
    "threshold": _threshold,
    "calibrate": _calibrate,
    "accept": _accept,
    "learn": _learn,
    "forget": _forget,
    "update": _update,
    "similar": _similar,
    "audit": _audit,
    "serve": _serve,
}
_FAILED, _INTERRUPTED, _BROKEN_PIPE = 1, 130, 141  # the last two are as a shell reports the signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `gensim-labels` command in this process.

    Parameters
    ----------
    argv : list of str, optional
        The arguments after the program's name. By default they are the process's own.

    Returns
    -------
    int
        The exit status: 0 if all went well.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels.cli import main
    >>> _ = Path("labels.csv").write_text("id,name\\nA,Asthma\\nD,Diet\\n")
    >>> main(["train", "--taxonomy", "labels.csv", "-o", "labels.model", "--quiet"])
    0
    """
    args = _parser().parse_args(argv)
    args.progress = False if args.quiet else None
    if args.verbose:
        logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", level=logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console can show every label's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), reporting_columns(partial(note, args)):
            warnings.simplefilter("default", DataWarning)
            warnings.showwarning = partial(_show_warning, args, set())
            _COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    except (InputError, KeyError, OSError, ImportError, MemoryError) as error:
        if args.verbose:
            raise
        say(f"error: {_describe(error, args)}")
        return _FAILED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="Index documents against a controlled vocabulary."
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        noise = command.add_mutually_exclusive_group()
        noise.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        noise.add_argument("-v", "--verbose", action="store_true", help="log, and show tracebacks")
    return parser


def _show_warning(
    args: argparse.Namespace, shown: set[str], warning: Any, *_: object, **__: object
) -> None:
    """A corpus may be read several times, and gives its warnings each time."""
    message = for_command(warning, args)
    if message not in shown:
        shown.add(message)
        say(f"warning: {message}")


def _describe(error: Exception, args: argparse.Namespace) -> str:
    if isinstance(error, KeyError) and error.args:
        return str(error.args[0])
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return for_command(error, args) or type(error).__name__
