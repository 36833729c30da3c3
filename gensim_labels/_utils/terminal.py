"""Keep text from files from steering a terminal."""

import re

# The C0 and C1 controls, which begin escape sequences, and Unicode's own line breaks.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
_CONTROL = re.compile(rf"(?!\r\n)[{_CONTROLS}]")
_CONTROLS_AND_BREAKS = re.compile(rf"[\t\n{_CONTROLS}]+")


def printable(text: str) -> str:
    """Replace each control character with a space, but keep tabs and line breaks."""
    return _CONTROL.sub(" ", text)


def one_line(text: str) -> str:
    """Replace control characters with a space, so that a name keeps to its line and column."""
    return _CONTROLS_AND_BREAKS.sub(" ", text)
