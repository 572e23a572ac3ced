"""What the plots share: the Axes, the look of each class, and users' names as plain text."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
NEUTRAL = "0.35"
NAME_WIDTH = 32  # characters to a line
SMALLEST_FONT = 6.0
LINE_HEIGHT = 1.3  # in font sizes
ROW_INCHES = 0.19  # a line of a list of names
LEGEND_LINES = 30


def get_axes(ax: Axes | None, width: float = 6.4, height: float = 4.4) -> Axes:
    """The size, in inches, is for a new figure only."""
    if ax is None:
        import matplotlib.pyplot as plt  # not at the top: pyplot keeps global state, and picks a backend

        return plt.subplots(figsize=(width, height), layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, not {type(ax).__name__}")
    return ax


def shorten(name: object, lines: int = 2, width: int = NAME_WIDTH) -> str:
    """Wrapped; if that is not enough, the middle goes, as similar names tend to differ at an end."""
    text = str(name)
    if len(text) <= width and "\n" not in text:
        return text
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    text, room = " ".join(text.splitlines()), lines * width
    if len(text) > room:
        head = (room - 1) // 2
        text = f"{text[:head]}…{text[head + 1 - room :]}"
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def count_lines(texts: Sequence[str]) -> int:
    return sum(text.count("\n") + 1 for text in texts)


def size_in_points(ax: Axes) -> tuple[float, float]:
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def tick_font_size() -> float:
    return FontProperties(size=mpl.rcParams["ytick.labelsize"]).get_size_in_points()


def name_ticks(axis: Axis, names: Sequence[object], room: float, first: int = 0, **style: Any) -> None:
    """One name a position, fitted into `room` points: on one line, then smaller, then only every nth."""
    each = room / len(names) / LINE_HEIGHT
    size = max(SMALLEST_FONT, min(tick_font_size(), each))
    lines = 2 if each >= 2 * size else 1
    shown = range(0, len(names), math.ceil(size / each - 1e-9))
    texts = [shorten(names[i], lines) for i in shown]
    axis.set_ticks([first + i for i in shown], texts, fontsize=size, **AS_TYPED, **style)


def class_style(k: int) -> tuple[str, int]:
    """A color of the current cycle, and how many times the cycle has come round."""
    return f"C{k}", k // len(mpl.rcParams["axes.prop_cycle"].by_key().get("color", "k"))


def add_legend(ax: Axes, handles: Sequence[Artist], texts: Sequence[str], **options: Any) -> None:
    # Blank at first, as matplotlib before 3.10 drops an entry that starts with an underscore.
    legend = ax.legend(handles, [" "] * len(texts), **options)
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set(text=text, **AS_TYPED)


def side_legend_size(texts: Sequence[str]) -> tuple[float, float]:
    """About the inches that `add_side_legend` takes."""
    columns = _legend_columns(texts)
    longest = max(len(line) for text in texts for line in text.split("\n"))
    return columns * (0.6 + 0.07 * longest), ROW_INCHES * count_lines(texts) / columns


def add_side_legend(
    ax: Axes, handles: Sequence[Artist], texts: Sequence[str], title: str | None = None
) -> None:
    add_legend(
        ax,
        handles,
        texts,
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        borderaxespad=0,
        ncols=_legend_columns(texts),
        fontsize="small",
        title_fontsize="small",
        alignment="left",
        labelspacing=0.35,
        frameon=False,
    )


def _legend_columns(texts: Sequence[str]) -> int:
    return math.ceil(count_lines(texts) / LEGEND_LINES)
