"""What the pictures have in common: new axes, colours and the form of a name."""

import textwrap
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase

from gensim_labels.errors import InputError

FONT_SIZE = 9.0
SMALLEST_FONT = 7.0
INK = "#222222"
GREY = "#c4c4c4"
# Dark enough to read as text on white. The most distinct come first.
COLOURS = [
    *("#1f6fb4", "#e8710a", "#2a9134", "#d1262c", "#8250c4", "#8c564b", "#dd4fb0", "#0aa3b5"),
    *("#9a9a00", "#14276b", "#c28e00", "#00664f", "#8a0f4d", "#6c8fe8", "#ee6f62", "#555555"),
    *("#62ad1f", "#b07ad9", "#4f5d0b", "#3c8080"),
]
# A name is not a formula, whatever dollar signs or underscores it holds.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return the caller's axes, or those of a new figure of this size in inches."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def pixels_per_point(renderer: RendererBase) -> float:
    return cast(float, renderer.points_to_pixels(1.0))


def wrapped(name: str, width: int = 26) -> str:
    return textwrap.fill(name, width, max_lines=3, placeholder="…")
