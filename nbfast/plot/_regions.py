"""The rough-set regions of a table with two columns."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from nbfast._base.arrays import Floats, LabelsLike, TableLike
from nbfast._base.checks import ColumnFinder
from nbfast._base.keywords import RadiusKeywords
from nbfast._base.options import public, takes
from nbfast._base.workers import Threads
from nbfast._data.columns import Columns
from nbfast._data.encoding import fit_encoding
from nbfast._data.labels import read_labelled
from nbfast._data.matching import match_exactly
from nbfast._functions.voting import approximations
from nbfast._methods.radius.neighborhood import Neighborhood
from nbfast._tables.table import Input
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import AS_TYPED, shorten, shorten_apart

MARKERS = "os^Dv<>p"
SPREAD = 0.3  # under a half, so that a mark still rounds to its value
FEW_VALUES = 20
TITLE_WIDTH = 44


@public(approximations, canvas.get_axes)
@takes(Neighborhood, Input, Threads)
def regions(
    X: TableLike,
    y: LabelsLike,
    *,
    beta: float = 1.0,
    ax: Axes | None = None,
    **options: Unpack[RadiusKeywords],
) -> Axes:
    """The rows of a two-column X by class: filled in the positive region, and hollow in the boundary."""
    columns = Columns(X)
    if columns.n_columns != 2:
        raise ValueError(f"X must have the two columns to draw, but has {columns.n_columns}")
    listed = ColumnFinder(columns.names).find("categorical_features", options["categorical_features"])
    found = approximations(X, y, beta=beta, **options | {"categorical_features": listed})
    labels, positive = read_labelled(y).labels, found.positive_region
    encoding, values = fit_encoding(columns, options["scale"], listed)
    categories = dict(encoding.levels)
    for j, known in encoding.categories.items():
        categories[j] = sorted(
            known, key=lambda one: (str(one), 0) if isinstance(one, str | bytes) else ("", one)
        )
        values[j] = columns.factor(j).lookup(match_exactly(categories[j], known))
    points = np.column_stack([_spread(values[j], j, j in categories) for j in range(2)])
    drawn = ~np.isnan(points).any(axis=1)

    texts = [f"positive region ({positive.sum():,})", f"boundary ({(~positive).sum():,})"]
    handles = [_key(canvas.NEUTRAL, "o"), _key(canvas.NEUTRAL, "o", filled=False)]
    if not drawn.all():
        texts.append(f"missing, not drawn ({(~drawn).sum():,})")
        handles.append(_key(canvas.NEUTRAL, ""))
    texts += shorten_apart(found.classes, 1)
    legend_width, legend_height = canvas.side_legend_size(texts)
    ax = canvas.get_axes(ax, 5.6 + legend_width, max(4.6, legend_height + 0.4))

    area = float(np.clip(12_000 / len(labels), 12, 30))  # smaller marks for more rows
    for k in range(len(found.classes)):
        color, lap = canvas.class_style(k)
        marker, rows = MARKERS[lap % len(MARKERS)], drawn & (labels == k)
        certain, doubtful = points[rows & positive].T, points[rows & ~positive].T
        marks: dict[str, Any] = {"s": area, "marker": marker, "linewidths": 0.8}
        ax.scatter(certain[0], certain[1], color=color, zorder=2.1, **marks)
        ax.scatter(doubtful[0], doubtful[1], facecolors="none", edgecolors=color, **marks)
        handles.append(_key(color, marker))
    for j, axis in enumerate((ax.xaxis, ax.yaxis)):
        axis.set_label_text(shorten(columns.names[j], width=TITLE_WIDTH), **AS_TYPED)
        if categories.get(j):
            canvas.name_ticks(axis, categories[j], canvas.size_in_points(ax)[j])
    canvas.add_side_legend(ax, handles, texts)
    return ax


def _spread(positions: Floats, seed: int, are_categories: bool) -> Floats:
    """Rows on a few whole numbers would hide each other."""
    known = np.unique(positions[~np.isnan(positions)])
    if not are_categories and (len(known) > FEW_VALUES or (known % 1 > 0).any()):
        return positions
    return positions + np.random.RandomState(seed).uniform(-SPREAD, SPREAD, len(positions))


def _key(color: str, marker: str, filled: bool = True) -> Line2D:
    return Line2D([], [], color=color, marker=marker, linestyle="", fillstyle="full" if filled else "none")
