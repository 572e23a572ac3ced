"""The confusion matrix as a heat map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from nbfast import metrics
from nbfast._base.arrays import Floats, LabelsLike, NumbersLike
from nbfast._base.options import public
from nbfast.metrics._predictions import Predictions
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import longest_line, shorten_apart

CELL_INCHES = 0.32
SMALLEST_COUNT_FONT = 5.0
DARK = 0.55  # the share from which white text reads better than black


@public(Predictions, canvas.get_axes)
def confusion_matrix(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    sample_weight: NumbersLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The counts of `nbfast.metrics.confusion_matrix`, shaded by their share of the true class's row."""
    counts = metrics.confusion_matrix(y_true, y_pred, labels=labels, sample_weight=sample_weight)
    classes = Predictions(y_true, y_pred, labels, None).listed
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)

    side = float(np.clip(CELL_INCHES * len(classes), 3.2, canvas.MOST_INCHES - 3))
    margin = 0.7 + canvas.CHARACTER_INCHES * longest_line(shorten_apart(classes))
    ax = canvas.get_axes(ax, side + margin + 1, side + margin)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest", origin="upper")
    # In an inset, so that it takes no space from the caller's grid and is as tall as the matrix.
    bar = ax.inset_axes((1.03, 0, 0.04, 1))
    ax.figure.colorbar(image, cax=bar, label="share of the true class", format=PercentFormatter(1))
    ax.set(xlabel="predicted class", ylabel="true class")
    ax.grid(False)
    _name_classes(ax, classes)
    figure = ax.figure.figure  # the whole one, should `ax` be in a subfigure
    if engine := figure.get_layout_engine():
        for _ in range(2):  # long names take room from the cells, and give some back as they shrink
            engine.execute(figure)
            _name_classes(ax, classes)
    _write_counts(ax, counts, shares)
    return ax


def _name_classes(ax: Axes, classes: Sequence[object]) -> None:
    for axis in (ax.yaxis, ax.xaxis):
        canvas.name_ticks(axis, classes, min(canvas.size_in_points(ax)))


def _write_counts(ax: Axes, counts: NDArray[Any], shares: Floats) -> None:
    """Zeros stay blank so that the errors stand out, and so do all cells where they are too small to read."""
    cell = min(canvas.size_in_points(ax)) / len(counts)
    texts = {(i, j): _format_count(counts[i, j]) for i, j in np.argwhere(counts)}
    widest = max(map(len, texts.values()), default=1)
    fitting = cell / max(canvas.LINE_HEIGHT, (widest + 0.7) * canvas.CHARACTER_WIDTH)
    size = min(canvas.tick_font_size(), fitting)
    if size < SMALLEST_COUNT_FONT:
        return
    for (i, j), text in texts.items():
        color = "white" if shares[i, j] >= DARK else "black"
        ax.text(j, i, text, color=color, fontsize=size, ha="center", va="center", in_layout=False)


def _format_count(count: float) -> str:
    """A sum of weights keeps three digits, or its whole part."""
    return f"{count:.0f}" if 100 <= count < 1e9 else f"{count:.3g}"
