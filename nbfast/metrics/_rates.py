"""Precision, recall and the other rates, for one class or averaged over the classes."""

import numpy as np

from nbfast._base.arrays import LabelsLike
from nbfast._base.docstrings import with_options_of
from nbfast.metrics import _formulas
from nbfast.metrics._averaging import AVERAGES, Averaged, average_classes, check_average
from nbfast.metrics._classes import Label, find_positive, list_classes
from nbfast.metrics._formulas import Formula, check_zero_division, evaluate
from nbfast.metrics._numbers import NumbersLike
from nbfast.metrics._predictions import Outcomes, Predictions


@with_options_of(Predictions)
def precision(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    average: str | None = "auto",
    sample_weight: NumbersLike | None = None,
    zero_division: float = 0.0,
) -> Averaged:
    """tp / (tp + fp): the share of predicted positives that are positive."""
    return _rate(
        _formulas.precision, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@with_options_of(Predictions)
def recall(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    average: str | None = "auto",
    sample_weight: NumbersLike | None = None,
    zero_division: float = 0.0,
) -> Averaged:
    """tp / (tp + fn): the share of positives that are found, or the true positive rate."""
    return _rate(_formulas.recall, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@with_options_of(Predictions)
def specificity(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    average: str | None = "auto",
    sample_weight: NumbersLike | None = None,
    zero_division: float = 0.0,
) -> Averaged:
    """tn / (tn + fp): the share of negatives that are predicted negative."""
    return _rate(
        _formulas.specificity, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@with_options_of(Predictions)
def false_positive_rate(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    average: str | None = "auto",
    sample_weight: NumbersLike | None = None,
    zero_division: float = 0.0,
) -> Averaged:
    """fp / (tn + fp): the share of negatives that are predicted positive."""
    return _rate(
        _formulas.false_positive_rate,
        y_true,
        y_pred,
        labels,
        pos_label,
        average,
        sample_weight,
        zero_division,
    )


@with_options_of(Predictions)
def f_measure(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    *,
    beta: float = 1.0,
    labels: LabelsLike | None = None,
    pos_label: Label | None = None,
    average: str | None = "auto",
    sample_weight: NumbersLike | None = None,
    zero_division: float = 0.0,
) -> Averaged:
    """(1 + beta²) P R / (beta² P + R), of precision P and recall R."""
    formula = _formulas.make_f_measure(beta)
    return _rate(formula, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def _rate(
    formula: Formula,
    y_true: LabelsLike,
    y_pred: LabelsLike,
    labels: LabelsLike | None,
    pos_label: Label | None,
    average: str | None,
    sample_weight: NumbersLike | None,
    zero_division: float,
) -> Averaged:
    check_average(average, pos_label, (*AVERAGES, "micro"))
    zero_division = check_zero_division(zero_division)
    predictions = Predictions(y_true, y_pred, labels, sample_weight)
    if average == "auto" and (pos_label is not None or len(predictions.classes) <= 2):
        positive = find_positive(pos_label, predictions.classes)
        if labels is not None and positive not in predictions.listed:
            raise ValueError(
                f"the positive class {positive!r} is not in labels ({list_classes(predictions.listed)}); "
                "give another pos_label, or an average"
            )
        counts = Outcomes(*predictions.count_pairs(positive).astype(np.float64).reshape(4, 1))
        return float(evaluate(formula, counts, zero_division)[0])

    counts = predictions.outcomes()
    if average == "micro":
        return float(evaluate(formula, counts.pooled(), zero_division)[0])
    values = evaluate(formula, counts, zero_division)
    return values if average is None else average_classes(values, counts.support, average, zero_division)
