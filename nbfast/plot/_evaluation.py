"""One figure of what `evaluate` found."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from nbfast._base.arrays import Floats
from nbfast._base.options import public
from nbfast._evaluation.findings import Evaluation, Validation, describe_certainty, rounded
from nbfast._search.selection import MOST_SHOWN
from nbfast._targets.reading import read_classes
from nbfast.plot import _canvas as canvas
from nbfast.plot._confusion import confusion_matrix
from nbfast.plot._names import AS_TYPED, longest_line, shorten, shorten_apart
from nbfast.plot._roc import INSIDE_CURVES, roc_curves

FINAL, OTHER = "C0", "0.72"
MOST_NAMED = 500  # a figure for more would be too tall to draw
FEWEST_OTHERS = 5  # columns shown beside all those of the final subset


@public()
def evaluation(result: Evaluation, *, pos_label: Any = None, figure: Figure | None = None) -> Figure:
    """The held-out ROC curve and confusion matrix, or numbers; and how often each column was chosen.

    Parameters
    ----------
    result
        From `nbfast.evaluate`.
    pos_label
        Of two classes, the one whose ROC curve is drawn. By default, that of `result`.
    figure
        An empty Figure to draw on, which gets a size that suits the names. By default, a new one of pyplot's.
    """
    if not isinstance(result, Evaluation):
        raise TypeError(f"result must be an Evaluation, from nbfast.evaluate, not {type(result).__name__}")
    scores = result.held_out_decision if result.held_out_proba is None else result.held_out_proba
    lacks_scores = scores is None and result.classes is not None
    if result.labels is None or result.held_out_labels is None or lacks_scores:
        raise ValueError("this Evaluation is from a release that kept no predictions; run evaluate again")
    final = result.selection.features
    chosen = [j for j in np.argsort(-result.frequency, kind="stable") if result.frequency[j] or j in final]
    others = [j for j in chosen if j not in final][: max(FEWEST_OTHERS, MOST_SHOWN - len(final))]
    shown = [j for j in chosen if j in final or j in others]
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    classes = [] if result.classes is None else list(result.classes)
    names = [*shorten_apart(classes), *shorten_apart(result.names[j] for j in shown), ""]
    many, panels = len(classes) > INSIDE_CURVES, [1, 0.8] if scores is None else [1, 0.9, 0.8]
    width = 4.6 * sum(panels) + 2 * canvas.CHARACTER_INCHES * longest_line(names) + 5 * many
    figure.set_size_inches(width, max(5 + 2 * many, 2 + canvas.ROW_INCHES * min(len(shown), MOST_NAMED)))
    figure.set_layout_engine("constrained", h_pad=0.12)  # square panels can overshoot the default margin
    *left, right = figure.subplots(1, len(panels), width_ratios=panels)
    if chosen:
        _draw_frequency(right, result, shown, len(chosen))
    else:
        canvas.say_that_none_is_selected(right)
    if scores is None:
        _draw_numbers(left[0], result.labels, result.held_out_labels)
    else:
        _draw_classes(left, result, scores, result.pos_label if pos_label is None else pos_label)
    score = f"Held-out {shorten(result.scoring)} {result.held_out_score:.3f}"
    size = f"{len(final)} of {len(result.names)} columns selected, on {len(result.labels):,} rows"
    lines = [
        f"{score} over {len(result.selections)} folds; {size}",
        "; ".join(describe_certainty(result)),
        "" if scores is not None else f"RMSE {rounded(result.rmse)}; MAE {rounded(result.mae)}",
    ]
    figure.suptitle("\n".join(filter(None, lines)), **AS_TYPED)
    return figure


def draw_validation(result: Validation, figure: Figure) -> None:
    if result.classes is None or result.held_out_proba is None:
        figure.set_size_inches(7, 5.5)
        _draw_numbers(figure.subplots(), result.labels, result.held_out_labels)
        return
    many, names = len(result.classes) > INSIDE_CURVES, shorten_apart(list(result.classes))
    figure.set_size_inches(9 + canvas.CHARACTER_INCHES * longest_line(names) + 5 * many, 4.6 + 2 * many)
    figure.set_layout_engine("constrained", h_pad=0.12)
    _draw_classes(figure.subplots(1, 2), result, result.held_out_proba, result.pos_label)


def _draw_numbers(ax: Axes, true: Floats, predicted: Floats) -> None:
    size, alpha = np.clip([6000 / len(true), 300 / len(true)], [4, 0.25], [24, 0.8])
    ax.scatter(true, predicted, size, color=FINAL, alpha=alpha, linewidths=0, rasterized=len(true) > 5000)
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(ends, ends, color=canvas.NEUTRAL, linewidth=0.8, zorder=0)
    ax.set(xlim=ends, ylim=ends, xlabel="true", ylabel="predicted", title="Held-out predictions")
    ax.set_aspect("equal", anchor="N")
    ax.locator_params(nbins=5)
    ax.grid(alpha=0.3)


def _draw_classes(axes: list[Axes], result: Any, scores: Floats, pos_label: Any) -> None:
    rows = ~np.isnan(scores[:, 0])
    weights = None if result.weights is None else result.weights[rows]
    given = {"labels": result.classes, "sample_weight": weights}
    place = read_classes(np.concatenate([result.labels, result.classes])).find_positive(pos_label)
    positive = None if place is None else result.classes[place]
    if (result.labels == result.labels[0]).all():
        axes[0].text(0.5, 0.5, "Rows of one class have no ROC curve.", ha="center", va="center")
        axes[0].set_axis_off()
    else:
        roc_curves(result.labels[rows], scores[rows], **given, pos_label=positive, ax=axes[0])
        axes[0].set_title("ROC of all held-out rows together")
    axes[1].set_title("Held-out predictions")
    confusion_matrix(result.labels[rows], result.held_out_labels[rows], **given, ax=axes[1])


def _draw_frequency(ax: Axes, result: Evaluation, shown: list[int], n_chosen: int) -> None:
    colors = [FINAL if j in result.selection.features else OTHER for j in shown]
    ax.barh(range(len(shown)), result.frequency[shown], color=colors, height=0.7)
    ax.set(xlim=(0, 1), ylim=(max(len(shown), 6) - 0.5, -0.5), xlabel="share of the folds")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.name_ticks(ax.yaxis, [result.names[j] for j in shown], canvas.size_in_points(ax)[1])
    ax.set_title("Columns chosen" + (f" ({len(shown)} of {n_chosen})" if n_chosen > len(shown) else ""))
    keys = [Patch(color=FINAL), Patch(color=OTHER)]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.13), "ncols": 2, "frameon": False}
    canvas.add_legend(ax, keys, ["in the final subset", "not in it"], **place)
