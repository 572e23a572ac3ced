"""How much each of a model's columns matters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nbfast._base.options import public
from nbfast.plot import _canvas as canvas

MOST_DRAWN = 40


@public(canvas.get_axes)
def importances(model: Any, *, ax: Axes | None = None) -> Axes:
    """A bar for each of a model's 40 most important columns.

    Parameters
    ----------
    model
        A fitted `NeighborhoodModel` or `NeighborhoodRegressor`.
    """
    if not hasattr(model, "explain"):
        raise TypeError(
            f"model must be a NeighborhoodModel or NeighborhoodRegressor, not {type(model).__name__}"
        )
    sizes, selection = model.feature_importances_, model.selection_
    sizes = sizes[list(selection.features)]
    shown = np.argsort(-sizes, kind="stable")[:MOST_DRAWN]
    ax = canvas.get_axes(ax, 7, max(3, 1.2 + 1.2 * canvas.ROW_INCHES * len(shown)))
    if not len(shown):
        return canvas.say_that_none_is_selected(ax)
    ax.barh(range(len(shown)), sizes[shown], height=0.7)
    moved = "probabilities" if hasattr(model, "classes_") else "prediction"
    ax.set(
        ylim=(max(len(shown), 4) - 0.5, -0.5), xlabel=f"how far the column moves a row's {moved}, on average"
    )
    canvas.name_ticks(ax.yaxis, [selection.names[i] for i in shown], canvas.size_in_points(ax)[1])
    ax.set_title("Importance" + f" ({len(shown)} of {len(sizes)} columns)" * (len(sizes) > len(shown)))
    return ax
