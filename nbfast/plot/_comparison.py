"""Plots of a `Comparison`."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from nbfast._base.options import public
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import AS_TYPED, shorten, shorten_apart

if TYPE_CHECKING:
    from nbfast._comparison.findings import Comparison


@public(canvas.get_axes)
def critical_difference(result: "Comparison", *, judge: str | None = None, ax: Axes | None = None) -> Axes:
    """The methods by mean rank. A bar joins those that Nemenyi's test cannot tell apart at 5%.

    Parameters
    ----------
    result
        From `nbfast.compare`.
    judge
        Whose scores count. By default, the mean of all judges'.
    """
    if len(ranks := result.ranks(judge)) == 0 or ranks.shape[1] < 2:
        raise ValueError("ranks need two methods, and a dataset on which none failed")
    means, critical = ranks.mean().sort_values(), result.critical_difference()
    n, half = len(means), (len(means) + 1) // 2
    ax, ends = canvas.get_axes(ax, 9, 1.6 + 0.25 * n), np.searchsorted(means, means + critical, "right") - 1
    bars = [
        (means.iloc[i], means.iloc[end]) for i, end in enumerate(ends) if end > max(i, ends[i - 1] * (i > 0))
    ]
    for level, (start, stop) in enumerate(bars, 1):
        ax.plot([start - 0.03, stop + 0.03], [level / 2] * 2, color="C1", linewidth=3, zorder=3)
    for i, (name, mean) in enumerate(zip(shorten_apart(means.index, 1), means, strict=True)):
        side, depth = 0.9 if i < half else n + 0.1, min(i, n - 1 - i) + len(bars) / 2 + 1
        ax.plot([mean, mean, side], [0, depth, depth], color=canvas.NEUTRAL, linewidth=1, clip_on=False)
        align = "right" if i < half else "left"
        ax.text(side, depth, f" {name} ({mean:.2f}) ", ha=align, va="center", **AS_TYPED)
    ax.set(xlim=(1, n), ylim=(half + len(bars) / 2 + 0.5, 0), xticks=range(1, n + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    p = result.friedman(judge)[1]
    test = f"critical difference {critical:.2f}" + f", Friedman's p = {p:.2g}" * (not np.isnan(p))
    ax.set_title(f"Mean rank on {len(ranks)} datasets; {test}", fontsize="medium")
    return ax


@public(critical_difference, canvas.get_axes)
def held_out_sweep(result: "Comparison", *, judge: str | None = None, ax: Axes | None = None) -> Axes:
    """Each swept method's held-out score against the radius, as a mean over the datasets that all have."""
    sweep = result.sweep[result.sweep["dataset"].isin(result.ranks(judge).index)]
    if sweep.empty:
        raise ValueError("no radius was swept; give compare a list of them")
    by_method = (sweep if judge is None else sweep[sweep["judge"] == judge]).groupby("method", sort=False)
    ax = canvas.get_axes(ax, 8)
    means = (rows.pivot_table("score", "radius", "dataset").mean(axis=1) for _, rows in by_method)
    lines = [ax.plot(mean.index, mean, marker="o")[0] for mean in means]
    ax.set_xlabel("radius, or number of neighbors")
    ax.set_ylabel(f"held-out {shorten(result.scoring)}", **AS_TYPED)
    ax.grid(alpha=0.3)
    canvas.add_side_legend(ax, lines, shorten_apart(name for name, _ in by_method))
    return ax
