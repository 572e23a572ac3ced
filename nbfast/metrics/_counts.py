"""The confusion matrix, its two-class form, and accuracy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import LabelsLike, NumbersLike
from nbfast._base.limits import require_memory
from nbfast._base.options import public
from nbfast.metrics._classes import Label, find_positive
from nbfast.metrics._predictions import Predictions


@public()
class BinaryCounts(NamedTuple):
    """True and false positives (tp, fp) and negatives (tn, fn): integers, or sums of weights."""

    tp: float
    fp: float
    fn: float
    tn: float


@public(Predictions)
def confusion_matrix(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    sample_weight: NumbersLike | None = None,
) -> NDArray[Any]:
    """How many rows of class i were predicted as class j, at [i, j]: integers, or sums of weights.

    The classes are `labels` in its order, or else all that occur, sorted. A row whose true or predicted class
    is not listed is left out.
    """
    predictions = Predictions(y_true, y_pred, labels, sample_weight)
    size, weights = len(predictions.listed), predictions.weights
    require_memory(8 * size * size, f"a confusion matrix of {size:,} classes", "list fewer in labels")
    true = predictions.truth.indices_in(predictions.classes)
    predicted = predictions.predicted.indices_in(predictions.classes)
    cells = true * size + predicted
    if size < len(predictions.classes):
        cells[(true >= size) | (predicted >= size)] = size * size  # one spare cell takes what is left out
    return np.bincount(cells, weights, size * size + 1)[:-1].reshape(size, size)


@public(Predictions)
def binary_counts(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    pos_label: Label | None = None,
    sample_weight: NumbersLike | None = None,
) -> BinaryCounts:
    """The named tuple (tp, fp, fn, tn) of `pos_label` against the rest."""
    predictions = Predictions(y_true, y_pred, None, sample_weight)
    return BinaryCounts(*predictions.count_pairs(find_positive(pos_label, predictions.classes)).tolist())


@public(Predictions)
def accuracy(y_true: LabelsLike, y_pred: LabelsLike, *, sample_weight: NumbersLike | None = None) -> float:
    """The share of rows whose predicted label is right."""
    return Predictions(y_true, y_pred, None, sample_weight).accuracy()
