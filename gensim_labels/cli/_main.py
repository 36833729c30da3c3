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
    _audit,
    _calibrate,
    _demo,
    _evaluate,
    _explain,
    _inspect,
    _learn,
    _options,
    _predict,
    _serve,
    _similar,
    _threshold,
    _train,
    _update,
)
from gensim_labels.cli._messages import PROGRAM, for_command, say
from gensim_labels.errors import DataWarning, InputError
from gensim_labels.readers import reporting_columns

# Each has `add_arguments(parser)` and `run(args)`, and its docstring is its help.
_COMMANDS = {
    "demo": _demo,
    "inspect": _inspect,
    "train": _train,
    "predict": _predict,
    "explain": _explain,
    "evaluate": _evaluate,
    "threshold": _threshold,
    "calibrate": _calibrate,
    "learn": _learn,
    "update": _update,
    "similar": _similar,
    "audit": _audit,
    "serve": _serve,
}
_FAILED, _INTERRUPTED, _BROKEN_PIPE = 1, 130, 141  # the last two are as a shell reports the signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or the process's own, and give its exit status."""
    args = _parser().parse_args(argv)
    args.progress = False if args.quiet else None
    if args.verbose:
        logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", level=logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console can show every label's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), reporting_columns(partial(_options.note, args)):
            warnings.simplefilter("default", DataWarning)
            warnings.showwarning = partial(_show_warning, args)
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


def _show_warning(args: argparse.Namespace, warning: Any, *_: object, **__: object) -> None:
    say(f"warning: {for_command(warning, args)}")


def _describe(error: Exception, args: argparse.Namespace) -> str:
    if isinstance(error, KeyError) and error.args:
        return str(error.args[0])
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return for_command(error, args) or type(error).__name__
