"""Classification metrics on NumPy alone: counts, rates, ROC curves and the hinge loss."""

from nbfast.metrics._counts import BinaryCounts, accuracy, binary_counts, confusion_matrix
from nbfast.metrics._hinge import hinge_loss
from nbfast.metrics._rates import f_measure, false_positive_rate, precision, recall, specificity
from nbfast.metrics._report import report
from nbfast.metrics._roc import roc_auc, roc_curve

__all__ = [
    "BinaryCounts",
    "accuracy",
    "binary_counts",
    "confusion_matrix",
    "f_measure",
    "false_positive_rate",
    "hinge_loss",
    "precision",
    "recall",
    "report",
    "roc_auc",
    "roc_curve",
    "specificity",
]
