"""Write names beside points so that none covers another.

Text is sized in points and the axes are not, so the places are chosen whenever the figure is
drawn. They then hold after a resize, a zoom, `tight_layout` or saving at another resolution.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text

from gensim_labels.errors import examples, warn
from gensim_labels.plots._placing import LEADER_FROM, arrange, nearest_edge
from gensim_labels.plots._style import (
    FONT_SIZE,
    INK,
    PLAIN_TEXT,
    SMALLEST_FONT,
    pixels_per_point,
    wrapped,
)

_PADDING = 2.5  # points
_FULLEST = 0.12  # the share of the axes that names may cover before they are made smaller
_PLATE = {"boxstyle": "round,pad=0.12", "fc": (1, 1, 1, 0.85), "ec": "none"}


class NameLayer(Artist):
    """The names of one axes. It draws first, to move them before they are drawn."""

    zorder = -np.inf

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax
        self._notes: list[Annotation] = []
        self._leaders: list[Line2D] = []
        self._lines = np.empty((0, 2))
        self._hidden: list[str] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    @classmethod
    def of(cls, ax: Axes) -> "NameLayer":
        """Return the layer of these axes, which is added on first use."""
        layers = [artist for artist in ax.artists if isinstance(artist, cls)]
        return layers[0] if layers else cls(ax)

    def add(self, name: str, point: np.ndarray) -> None:
        note = self._ax.annotate(
            wrapped(name, 22),
            (point[0], point[1]),
            xytext=(0, 0),
            textcoords="offset points",
            color=INK,
            ha="center",
            va="center",
            zorder=5,
            bbox=_PLATE,
            **PLAIN_TEXT,
        )
        leader = Line2D([], [], color="#777777", linewidth=0.5, zorder=4, in_layout=False)
        note.set_in_layout(False)
        self._ax.add_artist(leader)
        self._notes.append(note)
        self._leaders.append(leader)

    def avoid(self, start: np.ndarray, end: np.ndarray) -> None:
        """Keep names off this line where there is room."""
        self._lines = np.vstack([self._lines, np.linspace(start, end, 30)])

    def draw(self, renderer: RendererBase) -> None:
        if not self._notes:
            return
        scale = pixels_per_point(renderer)
        points = self._ax.transData.transform([note.xy for note in self._notes]) / scale
        lines = self._ax.transData.transform(self._lines) / scale
        frame = np.array(self._ax.bbox.extents) / scale
        legend = self._ax.get_legend()
        legend_boxes = [] if legend is None else [legend.get_window_extent(renderer).extents]
        taken = np.reshape(legend_boxes, (-1, 4)) / scale
        frame_area = (frame[2:] - frame[:2]).prod()
        in_view = ((points >= frame[:2]) & (points <= frame[2:])).all(axis=1)
        for font_size in (FONT_SIZE, (FONT_SIZE + SMALLEST_FONT) / 2, SMALLEST_FONT):
            sizes = np.array([_size(note, font_size, renderer) for note in self._notes])
            crowded = sizes[in_view].prod(axis=1).sum() > _FULLEST * frame_area
            if crowded and font_size > SMALLEST_FONT:
                continue
            centres = np.full_like(points, np.nan)
            centres[in_view] = arrange(points[in_view], sizes[in_view], frame, lines, taken)
            if np.isfinite(centres[in_view]).all():
                break
        self._move(points, centres, sizes, scale)
        left_out = in_view & np.isnan(centres[:, 0])
        self._report([self._notes[n].get_text() for n in np.flatnonzero(left_out)])

    def _move(
        self, points: np.ndarray, centres: np.ndarray, sizes: np.ndarray, scale: float
    ) -> None:
        to_data = self._ax.transData.inverted()
        for note, leader, point, centre, size in zip(
            self._notes, self._leaders, points, centres, sizes, strict=True
        ):
            placed = bool(np.isfinite(centre).all())
            edge = nearest_edge(point, centre, size)
            note.set_visible(placed)
            is_far = bool(np.hypot(*(edge - point)) > LEADER_FROM)
            leader.set_visible(placed and is_far)
            if placed:
                note.xyann = tuple(centre - point)
                leader.set_data(*to_data.transform(np.array([point, edge]) * scale).T)

    def _report(self, hidden: list[str]) -> None:
        if hidden and hidden != self._hidden:
            warn(
                f"There is no room for {len(hidden)} of {len(self._notes)} names: "
                f"{examples(' '.join(name.split()) for name in hidden)}. Use a larger figure."
            )
        self._hidden = hidden


def _size(note: Annotation, font_size: float, renderer: RendererBase) -> np.ndarray:
    """Set a name's font size, and return its width and height in points, with padding."""
    note.set_fontsize(font_size)
    note.set_visible(True)
    pixels = np.array(Text.get_window_extent(note, renderer).size)
    return pixels / pixels_per_point(renderer) + 2 * _PADDING
