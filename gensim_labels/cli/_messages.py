"""Word the library's advice for the command line: `columns={'id': 'A'}` is `--columns id=A`."""

import argparse
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gensim_labels._utils.terminal import one_line, printable
from gensim_labels.errors import CollectedWarning, InputError, collected_warnings, warn

PROGRAM = "gensim-labels"

_IRREGULAR_FLAGS = {"k": "-k", "labels": "--label", "bands": "--band"}
# Any command may advise to train again with these.
_SET_IN_TRAINING = ("unlabelled",)


def for_command(problem: BaseException, args: argparse.Namespace, prefix: str = "") -> str:
    """Return an error's or warning's text, with its `option` spelled as this command takes it.

    `prefix` is "taxonomy_" for a message about the vocabulary's file.
    """
    message = str(problem)
    option = getattr(problem, "option", None)
    flag = None if option is None else _flag(prefix + option, args)
    if flag is None:
        return message
    if message.startswith(f"{option} "):
        return flag + message.removeprefix(f"{option}")
    # The space keeps a path such as data/years=2004 as it is.
    message = f" {message}".replace(f" {option}=", f" {flag}").removeprefix(" ")
    separator = "=" if flag.startswith("--set ") else " "
    for value in getattr(problem, "values", ()):
        message = message.replace(f"{flag}{value!r}", f"{flag}{separator}{_argument(value)}")
    return message


def _flag(option: str, args: argparse.Namespace) -> str | None:
    """Return the flag for a keyword argument, or None if the command has none."""
    if hasattr(args, option) or option in _SET_IN_TRAINING:
        return _IRREGULAR_FLAGS.get(option, "--" + option.replace("_", "-"))
    if args.command == "train" and not option.startswith("taxonomy_"):
        return f"--set {option}"
    return None


def _argument(value: object) -> str:
    """Spell a value as its flag takes it, in quotes that every shell knows."""
    if isinstance(value, Mapping):
        text = ",".join(f"{role}={header}" for role, header in value.items())
    elif isinstance(value, list | tuple):
        text = ",".join(map(str, value))
    else:
        text = str(value)
    return text if re.fullmatch(r"[\w=,.-]+", text) else f'"{text}"'


@contextmanager
def about_the_taxonomy(args: argparse.Namespace) -> Iterator[None]:
    """Let the advice of this block name the flags that begin with --taxonomy-."""
    messages: Sequence[CollectedWarning] = ()
    try:
        with collected_warnings() as messages:
            yield
    except InputError as error:
        error.args, error.option = (for_command(error, args, "taxonomy_"),), None
        raise
    finally:
        for message in messages:
            warn(for_command(message.warning, args, "taxonomy_"))


def note(args: argparse.Namespace, *lines: str) -> None:
    """Tell the user something that is not part of the output, unless --quiet was given."""
    if not args.quiet:
        print(*map(printable, lines), sep="\n", file=sys.stderr)


def say(message: str) -> None:
    """Print a warning or an error, as one line."""
    print(f"{PROGRAM}: {one_line(message)}", file=sys.stderr)
