"""Whether a model is as sure as it should be."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy import stats

from nbfast._base.arrays import Bools, Floats
from nbfast._base.options import public
from nbfast._evaluation.findings import Evaluation, Validation
from nbfast._targets.reading import read_classes
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import AS_TYPED, shorten

N_BINS = 10
MOST_MERGED = 30  # rows; a bin with fewer joins the next, in a table that has many


@public(canvas.get_axes)
def calibration(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """How often held-out rows were in a class, against its predicted probability.

    For a number, it draws how many held-out rows the prediction intervals held, against how many they should.
    A model that is right about its own certainty lies on the diagonal.

    Parameters
    ----------
    result
        From `nbfast.evaluate`.
    """
    if not isinstance(result, Evaluation | Validation):
        raise TypeError(f"result must be an Evaluation, from nbfast.evaluate, not {type(result).__name__}")
    if not can_draw(result):
        raise ValueError("this Evaluation has neither probabilities nor prediction intervals to draw")
    ax = canvas.get_axes(ax, 5.5, 5)
    ax.plot([0, 1], [0, 1], color=canvas.NEUTRAL, linewidth=0.8, zorder=0)
    (_draw_coverage if result.coverage else _draw_probabilities)(ax, result)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.3)
    return ax


def can_draw(result: Any) -> bool:
    return bool(result.coverage) or result.held_out_proba is not None


def _draw_coverage(ax: Axes, result: Any) -> None:
    ax.plot(*zip(*result.coverage, strict=True), "o-")
    asked, held = min(result.coverage, key=lambda pair: abs(pair[0] - 0.9))
    ax.set_title(f"Coverage: the {100 * asked:g}% interval holds {held:.0%} of the rows")
    ax.set(xlabel="share that the interval should hold", ylabel="share that it held")


def _draw_probabilities(ax: Axes, result: Any) -> None:
    weights = np.ones(len(result.labels)) if result.weights is None else result.weights
    rows = ~np.isnan(result.held_out_proba[:, 0]) & (weights > 0)
    proba, happened = result.held_out_proba[rows], result.labels[rows, None] == result.classes
    which = "each class"
    if result.pos_label is not None and len(result.classes) == 2:
        positive = [read_classes(result.classes).find_positive(result.pos_label)]
        proba, happened, which = (
            proba[:, positive],
            happened[:, positive],
            f"class {shorten(result.pos_label)}",
        )
    said, seen, sizes = _in_bins(proba.ravel(), happened.ravel(), weights[rows].repeat(proba.shape[1]))
    low, high = (stats.beta.ppf(end, seen * sizes + 0.5, (1 - seen) * sizes + 0.5) for end in (0.025, 0.975))
    ax.errorbar(said, seen, np.maximum([seen - low, high - seen], 0), fmt="o-", elinewidth=1, capsize=2)
    figures = {"slope": f"{result.calibration_slope:.2f}", "Brier score": f"{result.brier_score:.3f}"}
    shown = ", ".join(f"{name} {text}" for name, text in figures.items() if not math.isnan(float(text)))
    ax.set_title(": ".join(filter(None, ["Calibration", shown])))
    ax.set_xlabel(f"predicted probability of {which}", **AS_TYPED)
    ax.set_ylabel("share of such rows that are in it, with 95% intervals")


def _in_bins(proba: Floats, happened: Bools, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each bin's mean probability, its share that happened, and the rows of equal weight that it is worth.

    scikit-learn's curve takes no weights, and does not tell the sizes of its bins.
    """
    bins = np.minimum(proba * N_BINS, N_BINS - 1).astype(np.intp)
    fewest, merged, n_held = min(MOST_MERGED, len(bins) / N_BINS), np.zeros(N_BINS, np.intp), 0
    for k, count in enumerate(np.bincount(bins, minlength=N_BINS)[:-1]):
        is_full = (n_held := n_held + count) >= fewest
        merged[k + 1], n_held = merged[k] + is_full, n_held * (not is_full)
    bins = np.unique(merged[bins], return_inverse=True)[1]
    totals, said, seen, squares = (np.bincount(bins, weights * one) for one in (1, proba, happened, weights))
    return said / totals, seen / totals, totals**2 / squares
