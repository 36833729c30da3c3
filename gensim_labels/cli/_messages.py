"""Word the library's advice for the command line: `columns={'id': 'A'}` is `--columns id=A`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gensim_labels._utils.terminal import one_line
from gensim_labels.errors import InputError, collected_warnings, warn

PROGRAM = "gensim-labels"

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUE = rf"(?:\{{[^}}]*\}}|\[[^\]]*\]|{_QUOTED}|[\w…]+(?:\.\d+)?)"
# What stands between quotation marks, or in a path, is the user's own text.
_ADVICE = re.compile(rf"(?<!\w){_QUOTED}|(?<![\w/\\=-])(?P<name>[a-z_]+)=(?P<value>{_VALUE})?")
_NUMBER_CHECK = re.compile(r"^[a-z_]+(?= must be )")

_FILE_OPTIONS = {"format", "columns", "encoding", "separator", "sheet", "language", "hierarchy"}
_FLAGS = _FILE_OPTIONS | {
    *("years", "unknown_labels", "unlabelled", "vector_size", "epochs", "seed", "workers"),
    *("checkpoint", "encoder", "topn", "threshold", "precision", "recall", "confidence"),
    "max_bytes",
}
_SETTINGS = {"solver", "mode", "min_count", "alpha", "hierarchy_weight", "max_documents"}
_PHRASES = {
    "as a dict from role to header": "ROLE=HEADER,…",
    "as a dict or, if these are not headers, as a list": "as ROLE=HEADER,… or else as ROLE,…",
    "Use read_corpus": "Give it as the corpus",
    "Use read_taxonomy": "Give it as --taxonomy",
    "call read_corpus again": "run the command again",
    "give a list to join several": "repeat the role to join several",
    "load(path, --encoder …)": "--encoder",
    "; see help(Tagger)": "",
    "calibrate(corpus)": f"{PROGRAM} calibrate",
}
_LIST = re.compile(rf"\[{_QUOTED}(?:, (?:{_QUOTED}|None))+\]")


def for_command(message: str, prefix: str = "--") -> str:
    """Rewrite a message. `prefix` begins the flags for reading the file that it is about."""

    def flag(name: str) -> str:
        return (prefix if name in _FILE_OPTIONS else "--") + name.replace("_", "-")

    def rewritten(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name in _SETTINGS:
            return f"--set {name}={_argument(value) if value else '…'}"
        if name not in _FLAGS:
            return match[0]
        return f"{flag(name)} {_argument(value)}" if value else flag(name)

    message = _ADVICE.sub(rewritten, message)
    message = _NUMBER_CHECK.sub(lambda x: flag(x[0]) if x[0] in _FLAGS else x[0], message)
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    message = re.sub(r"(?<=if not, )\{[^}]*\}", lambda x: _argument(x[0]), message)
    return re.sub(rf"(?<=such as ){_LIST.pattern}", lambda x: _argument(x[0]), message)


def _argument(value: str) -> str:
    """Spell a Python literal as a shell takes it."""
    if value[0] in "{[":
        value = re.sub(r"""[{}\[\]'"]""", "", value).replace(": ", "=").replace(", ", ",")
    elif value[0] in "'\"":
        value = value[1:-1]
    return value if re.fullmatch(r"[\w=,.…-]+", value) else f'"{value}"'


@contextmanager
def about_the_taxonomy() -> Iterator[None]:
    """Let the advice of this block name the flags that begin with --taxonomy-."""
    messages: list[str] = []
    try:
        with collected_warnings() as messages:
            yield
    except InputError as error:
        error.args = (for_command(str(error), "--taxonomy-"),)
        raise
    finally:
        for message in messages:
            warn(for_command(message, "--taxonomy-"))


def say(message: str) -> None:
    print(f"{PROGRAM}: {one_line(message)}", file=sys.stderr)
