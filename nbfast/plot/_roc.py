"""ROC curves by class."""

import numpy as np
from matplotlib.axes import Axes

from nbfast._base.arrays import LabelsLike, NumbersLike
from nbfast._base.options import public
from nbfast.metrics import roc_auc, roc_curve
from nbfast.metrics._classes import Label, find_positive, read_labels
from nbfast.metrics._scores import read_scores
from nbfast.plot import _canvas as canvas
from nbfast.plot._names import longest_line, shorten_apart

LINE_STYLES = ("-", "--", ":", "-.")
INSIDE_CURVES, INSIDE_CHARACTERS = 6, 24  # the largest legend that fits under the curves


@public(roc_auc, canvas.get_axes)
def roc_curves(
    y_true: LabelsLike,
    scores: NumbersLike,
    *,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    sample_weight: NumbersLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The ROC curve of each class against the rest, with its AUC in the legend.

    Two classes, a vector of scores, or `pos_label` give one curve; by default, that of the later class.
    A class that is absent from `y_true` has none.
    """
    truth = read_labels(y_true, "y_true")
    values, classes = read_scores(truth, scores, labels, "scores")
    if values.ndim == 2 and len(classes) == 2 and pos_label is None:
        pos_label = max(classes)  # the other class's curve would only mirror this one
    by_class = values.ndim == 2 and pos_label is None
    average = None if by_class else "auto"
    found = roc_auc(
        y_true, scores, labels=labels, pos_label=pos_label, average=average, sample_weight=sample_weight
    )
    if by_class:
        areas = {label: area for label, area in zip(classes, found, strict=True) if not np.isnan(area)}
    else:
        areas = {classes[classes.index(find_positive(pos_label, classes))]: found}

    names = shorten_apart(areas, 1)
    texts = [f"{name} ({area:.3f})" for name, area in zip(names, areas.values(), strict=True)]
    inside = len(texts) <= INSIDE_CURVES and longest_line(texts) <= INSIDE_CHARACTERS
    legend_width, legend_height = (0, 0) if inside else canvas.side_legend_size(texts)
    side = max(4.8, legend_height + 0.6)
    ax = canvas.get_axes(ax, side + 0.2 + legend_width, side)

    ax.plot([0, 1], [0, 1], color=canvas.NEUTRAL, linewidth=0.8, alpha=0.5)
    curves = []
    for label in areas:
        k = classes.index(label)
        column = values[:, k] if values.ndim == 2 else values
        fpr, tpr, _ = roc_curve(y_true, column, pos_label=label, sample_weight=sample_weight)
        color, lap = canvas.class_style(k)
        curves += ax.plot(fpr, tpr, color=color, linestyle=LINE_STYLES[lap % len(LINE_STYLES)])
    ax.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.grid(alpha=0.3)
    if inside:
        canvas.add_legend(ax, curves, texts, title="class (AUC)", loc="lower right", alignment="left")
    else:
        canvas.add_side_legend(ax, curves, texts, title="class (AUC)")
    return ax
