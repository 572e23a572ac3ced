"""What the plots share: the Axes, the look of each class, named ticks and legends."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties

from nbfast.plot._names import AS_TYPED, count_lines, longest_line, most_lines, shorten_apart

NEUTRAL = "0.35"
SMALLEST_FONT = 6.0
LINE_HEIGHT = 1.3  # in font sizes
LEGEND_LINE_HEIGHT = 1.4  # likewise
CHARACTER_WIDTH = 0.65  # likewise
ROW_INCHES = 0.19  # a line of a list of names
CHARACTER_INCHES = 0.07
MOST_INCHES = 14.0
LEGEND_LINES = 30
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "frameon": False}  # for a legend


def get_axes(ax: Axes | None, width: float = 6.4, height: float = 4.4) -> Axes:
    """The size, in inches, is for a new figure only.

    Parameters
    ----------
    ax
        The Axes to draw on. By default, those of a new figure.
    """
    if ax is None:
        import matplotlib.pyplot as plt  # not at the top: pyplot keeps global state, and picks a backend

        return plt.subplots(figsize=(width, height), layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, not {type(ax).__name__}")
    return ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def tick_font_size() -> float:
    return FontProperties(size=mpl.rcParams["ytick.labelsize"]).get_size_in_points()


def name_ticks(axis: Axis, names: Sequence[object], room: float, first: int = 0) -> None:
    """One name a position, fitted into `room` points: on one line, then smaller, then only every nth."""
    each = room / len(names) / LINE_HEIGHT
    size = max(SMALLEST_FONT, min(tick_font_size(), each))
    lines = 2 if each >= 2 * size else 1
    shown = range(0, len(names), math.ceil(size / each - 1e-9))
    texts = shorten_apart(names, lines)[:: shown.step]
    style = dict(AS_TYPED)
    if axis is axis.axes.xaxis and longest_line(texts) * CHARACTER_WIDTH * size > room / len(shown):
        # Slanted lines lie closer together than upright ones.
        can_slant = each * shown.step >= math.sqrt(2) * size * most_lines(texts)
        style.update(rotation=45 if can_slant else 90, ha="right", va="center", rotation_mode="anchor")
    elif axis is axis.axes.xaxis:
        style.update(rotation=0, ha="center", va="top")
    axis.set_ticks([first + i for i in shown], texts, fontsize=size, **style)


def class_style(k: int) -> tuple[str, int]:
    """A color of the current cycle, and how many times the cycle has come round."""
    return f"C{k}", k // len(mpl.rcParams["axes.prop_cycle"].by_key().get("color", "k"))


def add_legend(ax: Axes, handles: Sequence[Artist], texts: Sequence[str], **options: Any) -> None:
    for entry in ax.legend(handles, texts, **options).get_texts():
        entry.set(**AS_TYPED)


def side_legend_size(texts: Sequence[str]) -> tuple[float, float]:
    """About the inches that `add_side_legend` takes."""
    columns = _legend_columns(texts)
    return columns * (0.6 + CHARACTER_INCHES * longest_line(texts)), ROW_INCHES * count_lines(texts) / columns


def add_side_legend(
    ax: Axes, handles: Sequence[Artist], texts: Sequence[str], title: str | None = None
) -> None:
    columns = _legend_columns(texts)
    rows = math.ceil(count_lines(texts) / columns) + bool(title)
    fitting = size_in_points(ax)[1] / rows / LEGEND_LINE_HEIGHT
    size = max(SMALLEST_FONT, min(fitting, FontProperties(size="small").get_size_in_points()))
    layout = {"ncols": columns, "alignment": "left", "borderaxespad": 0, "labelspacing": 0.35}
    add_legend(ax, handles, texts, title=title, fontsize=size, title_fontsize=size, **layout, **BESIDE)


def _legend_columns(texts: Sequence[str]) -> int:
    return math.ceil(count_lines(texts) / LEGEND_LINES)


def say_that_none_is_selected(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "No column is selected:\nnone beats chance on held-out rows.", ha="center", va="center")
    ax.set_axis_off()
    return ax
