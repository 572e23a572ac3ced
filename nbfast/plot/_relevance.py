"""The plot of a `Relevance`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from nbfast._base.arrays import without
from nbfast._base.options import public
from nbfast._relevance.findings import Relevance
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import longest_line, shorten_apart

MOST_FOUND, MISSES = 40, 5
KINDS = {
    "alone": ("C0", "found alone"),
    "after": ("C2", "found after others"),
    "beside": ("C1", "found beside a partner"),
    None: ("0.72", "not found"),
}
TICKS = 0, 1, 2, 5, 10, 20, 50  # in powers of ten
MOST_DIGITS = 99


@public(canvas.get_axes)
def relevance(result: Relevance, *, ax: Axes | None = None) -> Axes:
    """The q-values of the surest columns found, and of the nearest misses.

    Parameters
    ----------
    result
        From `nbfast.relevance`, or a fitted selector's `relevance_`.
    """
    if not isinstance(result, Relevance):
        raise TypeError(f"result must be a Relevance, from nbfast.relevance, not {type(result).__name__}")
    shows, tested = {d.column: d.shows for d in result.discoveries}, without(result._order, result.untested)
    shown = list(tested[: MOST_FOUND if len(shows) > MOST_FOUND else len(shows) + MISSES])
    names = [result.names[j] for j in shown]
    width = 7 + canvas.CHARACTER_INCHES * longest_line(shorten_apart(names))
    ax = canvas.get_axes(ax, width, 2 + canvas.ROW_INCHES * len(shown))
    digits = -np.log10(np.maximum(result.q_values[shown], 10.0**-MOST_DIGITS))
    kinds, level = [KINDS[shows.get(j)] for j in shown], -np.log10(result.fdr)
    ax.barh(range(len(shown)), digits, color=[color for color, _ in kinds], height=0.7)
    line = ax.axvline(level, color=canvas.NEUTRAL, linestyle="--", linewidth=1)
    ax.set_xscale("symlog", linthresh=2)
    ax.set_xticks(TICKS, [f"1e-{power}" if power > 2 else f"{10.0**-power:g}" for power in TICKS])
    ax.set(xlim=(0, 1.1 * max(digits.max(), 2 * level)), ylim=(len(shown) - 0.5, -0.5), xlabel="q-value")
    canvas.name_ticks(ax.yaxis, names, canvas.size_in_points(ax)[1])
    part = f"; the surest {MOST_FOUND}" * (len(shows) > MOST_FOUND)
    ax.set_title(f"Found {len(shows):,} of {len(tested):,} columns{part}")
    present = dict(kinds)
    keys = [*(Patch(color=color) for color in present), line]
    texts = [*present.values(), f"false discovery rate {result.fdr:g}"]
    canvas.add_legend(ax, keys, texts, fontsize="small", **canvas.BESIDE)
    return ax
